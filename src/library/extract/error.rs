//! The reasons why a file gave no text, and their messages.

use std::io;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::limits;
use crate::base::text::{Lang, file_size};

/// Why a file gave no text. `explain` words it for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExtractError {
    NeedsOcr,
    Locked,
    Damaged,
    Empty,
    /// OCR found lines of text, but could make out none.
    Illegible,
    OnlyUnreadablePictures,
    Unknown,
    OutlookMessage,
    /// This binary was built without the `documents` feature.
    NotBuiltIn,
    /// It is an archive of files that are each unsupported or past a limit.
    NoReadableMember,
    TooLarge(Limit),
    TooSlow(Duration),
    NotAFile,
    Unreadable(String),
    OcrBroken(String),
    /// The worker did not start, or was killed.
    Interrupted(String),
}

/// Which of the size limits in `limits` a file exceeded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Limit {
    File,
    Pages,
    Unpacked,
    Pixels,
    Text,
    Memory,
}

impl ExtractError {
    /// Whether the file is sound as far as is known, and only of a kind or a size that the library does not take.
    pub fn is_beyond_the_library(&self) -> bool {
        use ExtractError::*;
        matches!(self, Unknown | OutlookMessage | NotBuiltIn | NoReadableMember | TooLarge(_) | TooSlow(_))
    }

    /// Returns the cause and the remedy. It does not name the file.
    pub fn explain(&self, lang: Lang) -> String {
        match self {
            ExtractError::NeedsOcr => lang.document_needs_ocr(),
            ExtractError::Locked => lang.document_locked(),
            ExtractError::Damaged => lang.document_damaged(),
            ExtractError::Empty => lang.document_empty(),
            ExtractError::Illegible => lang.document_illegible(),
            ExtractError::OnlyUnreadablePictures => lang.document_has_only_unreadable_pictures(),
            ExtractError::Unknown => lang.document_unknown(),
            ExtractError::NotBuiltIn => lang.built_without("documents"),
            ExtractError::OutlookMessage => lang.document_is_outlook_message(),
            ExtractError::NoReadableMember => lang.document_has_no_readable_member(),
            ExtractError::TooLarge(Limit::File) => lang.document_too_large(&file_size(limits::FILE_BYTES)),
            ExtractError::TooLarge(Limit::Pages) => lang.document_too_many_pages(limits::PAGES),
            ExtractError::TooLarge(Limit::Unpacked) => {
                lang.document_unpacks_too_far(&file_size(limits::UNPACKED_BYTES))
            }
            ExtractError::TooLarge(Limit::Pixels) => lang.picture_too_large(limits::PIXELS / 1_000_000),
            ExtractError::TooLarge(Limit::Text) => lang.document_too_much_text(&file_size(limits::TEXT_BYTES as u64)),
            ExtractError::TooLarge(Limit::Memory) => lang.document_too_much_memory(&file_size(limits::WORKER_BYTES)),
            ExtractError::TooSlow(limit) => lang.document_too_slow(&lang.span(*limit)),
            ExtractError::NotAFile => lang.document_not_a_file(),
            ExtractError::Unreadable(cause) => lang.document_unreadable(cause),
            ExtractError::OcrBroken(cause) => lang.ocr_broken(cause),
            ExtractError::Interrupted(cause) => lang.reading_interrupted(cause),
        }
    }
}

impl Limit {
    pub(super) fn check(self, is_kept: bool) -> Result<(), ExtractError> {
        if is_kept { Ok(()) } else { Err(ExtractError::TooLarge(self)) }
    }
}

impl From<io::Error> for ExtractError {
    fn from(error: io::Error) -> ExtractError {
        match error.kind() {
            io::ErrorKind::OutOfMemory => ExtractError::TooLarge(Limit::Memory),
            _ => ExtractError::Unreadable(error.to_string()),
        }
    }
}
