//! Turns a file into text.
//!
//! Every parser runs in a worker, a child that does one job under limits and exits. The first job reads what is
//! there as text, and marks what is only a picture (`scan`). Further jobs put those through OCR, a few each (`rounds`).

mod archive;
mod bundle;
#[cfg(feature = "documents")]
mod columns;
mod dispatch;
mod epub;
mod error;
mod format;
#[cfg(feature = "documents")]
mod illustrations;
mod limits;
mod mail;
mod numerals;
#[cfg(feature = "ocr")]
mod ocr;
mod ocr_text;
#[cfg(feature = "documents")]
mod office;
#[cfg(feature = "documents")]
mod pdf;
mod picture;
mod plain;
mod rounds;
mod runner;
mod scan;
mod script;
#[cfg(feature = "documents")]
mod sheet;
mod strips;
mod symbols;
mod table;
mod web;
#[cfg(feature = "documents")]
mod word;
mod worker;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::error::{ExtractError, Limit};
pub use self::limits::FILE_BYTES;
use self::runner::Runner;
use self::scan::Scan;
pub use self::strips::strips_of;
pub use self::worker::run_worker_if_asked;
use self::worker::{Job, OcrFiles};
use crate::base::component::{Component, Components};
use crate::base::model::Unread;
pub use crate::base::model::{Caveat, Place};
use crate::base::process::Supervisor;
use crate::base::text::Lang;

/// Reads files in worker processes. Its clones share one limit on the number of workers.
#[derive(Clone)]
pub struct Extractor {
    runner: Arc<Runner>,
    components: Components,
}

/// Whether a reading waits for OCR of all the pictures in a document.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Someone waits, so pictures that would take long are left for a thorough reading.
    Prompt,
    Thorough,
}

/// A file's text, with a record of what could not be read or may be wrong.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extracted {
    /// The text. No section is blank, and only a picture without words has no sections.
    pub sections: Vec<Section>,
    pub is_image: bool,
    /// Scanned pages left unread, for want of OCR.
    pub pages_without_text: u32,
    /// The file is damaged or cut short, so only part was read.
    pub incomplete: bool,
    pub caveats: Vec<Caveat>,
}

/// The text of one place in a file: a page, a slide, a sheet, a member or the whole file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub place: Place,
    /// Paragraphs are separated by line breaks, the cells of a row by tabs.
    pub text: String,
}

/// What a file gives without OCR.
#[derive(Default, Serialize, Deserialize)]
struct Parsed {
    extracted: Extracted,
    /// The pictures and pages left for OCR. Each has its mark somewhere in the sections' text.
    scans: Vec<Scan>,
}

impl Extractor {
    pub fn new(supervisor: Arc<Supervisor>, components: Components) -> Extractor {
        Extractor { runner: Arc::new(Runner::new(supervisor)), components }
    }

    pub fn has_ocr(&self) -> bool {
        self.components.is_installed(Component::Ocr)
    }

    /// Extracts a file's text, with OCR if that is installed. Dropping the future ends the work.
    pub async fn read(&self, path: &Path, pace: Pace) -> Result<Extracted, ExtractError> {
        let parsed: Parsed = self.runner.run(path, Job::Parse).await?;
        let outcomes = match self.ocr_files() {
            Some(files) if !parsed.scans.is_empty() => {
                rounds::read_scans(&self.runner, path, files, &parsed, pace).await?
            }
            _ => HashMap::new(),
        };
        ocr_text::fill_in(parsed, &outcomes)
    }

    /// Cuts an attachment into strips, for `strips_of` to find, if it is a picture too long for a model to see whole.
    /// Returns whether it was.
    pub async fn cut_into_strips(&self, path: &Path) -> Result<bool, ExtractError> {
        if !infer::get_from_path(path)?.is_some_and(|kind| kind.matcher_type() == infer::MatcherType::Image) {
            return Ok(false);
        }
        let strips: Vec<String> = self.runner.run(path, Job::Cut).await?;
        strips::keep(path, &strips)?;
        Ok(!strips.is_empty())
    }

    fn ocr_files(&self) -> Option<OcrFiles> {
        let (runtime, models) = self.components.onnx_runtime().zip(self.components.ocr_models())?;
        Some(OcrFiles { runtime, detection: models.detection, recognition: models.recognition })
    }
}

impl Extracted {
    /// Whether a thorough reading with OCR would give more.
    pub fn wants_ocr(&self) -> bool {
        let is_unread = |caveat: &Caveat| matches!(caveat, Caveat::PicturesNeedOcr(_) | Caveat::PicturesPostponed(_));
        self.pages_without_text > 0 || self.caveats.iter().any(is_unread)
    }
}

impl Section {
    /// Makes a section, with line breaks evened out and control characters dropped. Returns `None` if nothing is left.
    fn new(place: Place, raw: &str) -> Option<Section> {
        let is_break = |letter| matches!(letter, '\r' | '\u{b}' | '\u{c}' | '\u{2028}' | '\u{2029}');
        let is_kept = |letter: &char| *letter == '\t' || !(letter.is_control() || *letter == '\u{feff}');
        let mut text = String::with_capacity(raw.len());
        for line in raw.lines().flat_map(|line| line.trim_end().split(is_break)) {
            let start = text.len();
            text.extend(line.chars().filter(is_kept));
            text.truncate(start + text[start..].trim_end().len());
            if !(text.is_empty() || text.ends_with("\n\n")) {
                text.push('\n');
            }
        }
        text.truncate(text.trim_end().len());
        (!text.is_empty()).then_some(Section { place, text })
    }
}

impl Place {
    pub fn describe(&self, lang: Lang) -> Option<String> {
        match self {
            Place::Whole => None,
            Place::Page(number) => Some(lang.place_page(*number)),
            Place::Slide(number) => Some(lang.place_slide(*number)),
            Place::Sheet(name) => Some(lang.place_sheet(name)),
            Place::Member(path, place) => Some(match place.describe(lang) {
                Some(place) => lang.place_in_member(path, &place),
                None => path.clone(),
            }),
        }
    }
}

impl Caveat {
    /// A sentence for the person who sent the file. It does not name the file.
    pub fn explain(&self, lang: Lang) -> String {
        match self {
            Caveat::Encoding(name) => lang.document_read_as(name),
            Caveat::UncomputedFormulas(count) => lang.document_uncomputed_formulas(*count),
            Caveat::PicturesNeedOcr(count) => lang.pictures_need_ocr(*count),
            Caveat::PicturesPostponed(count) => lang.pictures_postponed(*count),
            Caveat::PicturesUnreadable(count) => lang.pictures_unreadable(*count),
            Caveat::TooManyPictures(count) => lang.too_many_pictures(*count, limits::PICTURES),
            Caveat::HardToRead(places) => {
                match places.iter().filter_map(|place| place.describe(lang)).collect::<Vec<_>>() {
                    named if named.is_empty() => lang.hard_to_read(),
                    named => lang.hard_to_read_at(&named.join(", ")),
                }
            }
            Caveat::UnreadEquations(count) => lang.document_unread_equations(*count),
            Caveat::FormattingUnread => lang.document_formatting_unread(),
            Caveat::BadBytes => lang.document_has_bad_bytes(),
            Caveat::Unread(Unread::Locked) => lang.member_locked(),
            Caveat::Unread(Unread::Damaged) => lang.member_damaged(),
            Caveat::Unread(Unread::InPart) => lang.document_partly_read(),
            Caveat::Unread(Unread::Unsupported) => lang.member_unsupported(),
            Caveat::Unread(Unread::TooLarge) => lang.member_too_large(),
            Caveat::Unread(Unread::TooDeep) => lang.member_too_deep(limits::NESTING),
            Caveat::OfMembers { names, count, caveat } => {
                let (listed, is_all) = (names.join(", "), names.len() == *count as usize);
                lang.labelled(&if is_all { listed } else { lang.members_among(&listed, *count) }, &caveat.explain(lang))
            }
        }
    }
}

impl Parsed {
    fn new(sections: impl IntoIterator<Item = Section>, incomplete: bool) -> Parsed {
        let extracted = Extracted { sections: sections.into_iter().collect(), incomplete, ..Extracted::default() };
        Parsed { extracted, scans: Vec::new() }
    }
}
