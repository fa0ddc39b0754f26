//! Types for the documents in a crew's library, and for warnings about how their text was read.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ChunkId, DocumentId, Time};

/// The version of the code that reads files. Raise it in a release that reads any file better, and stored documents are
/// read again.
pub const READER: u32 = 1;

/// Where in a file a text stands. Numbers begin at 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    Whole,
    Page(u32),
    Slide(u32),
    Sheet(String),
    /// A place in the file of this path, which is a member of an archive, an attachment, or a chapter of a book.
    Member(String, Box<Place>),
}

/// Something that a person should know before trusting the text that was read from a file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Caveat {
    /// The text was not UTF-8, and was read in the encoding of this name.
    Encoding(String),
    /// So many cells of a workbook have a formula but no result, and are given as the formula.
    UncomputedFormulas(usize),
    /// This many pictures in the document were not read, as OCR is not installed.
    PicturesNeedOcr(u32),
    /// This many pictures in the document are yet to be read, in the background.
    PicturesPostponed(u32),
    /// This many pictures in the document are damaged, or in a format that cannot be decoded.
    PicturesUnreadable(u32),
    /// This many pictures were past the limit for one file.
    TooManyPictures(u32),
    /// OCR was unsure of the words in these places, or left some out as illegible.
    HardToRead(Vec<Place>),
    /// So many equations could not be read, and stand in the text as `[equation]`.
    UnreadEquations(u32),
    /// Only the bare words of a Word file were read, without list numbers, superscripts or struck-out marks.
    FormattingUnread,
    /// Some bytes were not valid in the text's encoding, and were replaced.
    BadBytes,
    /// The text of a member is missing. It is only found within `OfMembers`.
    Unread(Unread),
    /// A caveat that holds for `count` members of an archive or a mail, of which the first few are named.
    OfMembers { names: Vec<String>, count: u32, caveat: Box<Caveat> },
}

/// Why a member of an archive or a mail was not read.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unread {
    Locked,
    Damaged,
    /// It is damaged, but some of it was read.
    InPart,
    Unsupported,
    TooLarge,
    TooDeep,
}

/// A file in a crew's library. The name, path and time are those of its newest upload.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub id: DocumentId,
    pub name: String,
    pub path: PathBuf,
    pub added_at: Time,
    pub state: DocumentState,
    /// It has pictures or scanned pages that OCR has yet to read.
    pub wants_ocr: bool,
    pub is_image: bool,
    pub chars: usize,
    pub chunks: usize,
    pub pages_without_text: u32,
    pub incomplete: bool,
    /// Every chunk has vectors of the present model.
    pub embedded: bool,
    pub caveats: Vec<Caveat>,
    /// An older reader made its text, which may therefore be misread.
    pub is_outdated: bool,
}

/// A sheet of a workbook, or a file of separated values.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub place: Place,
    pub columns: Vec<String>,
    /// The number of rows below the header.
    pub rows: usize,
    /// The names and categories in its cells, simplified, each once and on a line of its own.
    pub labels: String,
}

/// Whether a document's text has been read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DocumentState {
    Ready,
    WaitingForOcr,
    /// It waited for OCR, which then could not read it.
    Unreadable,
}

impl ChunkId {
    /// The number of ids that each document has, which is far more than the largest readable file needs.
    const PER_DOCUMENT: i64 = 1 << 24;

    /// Returns the id of a document's chunk. Chunks are numbered from 0, so a document's are one range of ids, however
    /// they were written.
    pub fn of(document: DocumentId, number: usize) -> ChunkId {
        ChunkId(document.0 * Self::PER_DOCUMENT + number as i64)
    }

    pub fn document(self) -> DocumentId {
        DocumentId(self.0 / Self::PER_DOCUMENT)
    }

    pub fn number(self) -> usize {
        self.0.rem_euclid(Self::PER_DOCUMENT) as usize
    }
}
