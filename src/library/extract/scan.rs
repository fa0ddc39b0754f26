//! Scans, which are what only OCR can read: a picture file, a picture in a document, or a scanned page.
//!
//! A parser leaves a mark in its text where the words of a scan belong, and lists the scan in `Parsed::scans`. So the
//! reader of an archive or a mail need only pass on each member's text and scans. `ocr_text` fills in the marks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{ExtractError, Parsed, Place, Section, picture};

/// A mark is Unicode's object replacement character, followed by the scan's id.
const MARK: char = '\u{fffc}';
const ID_DIGITS: usize = 16;

/// A picture that is thinner than this many pixels is a rule or a spacer.
const THINNEST: u32 = 10;
/// A roughly square picture of up to this many pixels across is an icon.
const LARGEST_ICON: u32 = 128;

/// A digest of the content, by which a second worker finds a scan again, and by which repeats are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ScanId(u64);

/// A picture or a PDF page that is left for OCR.
#[derive(Serialize, Deserialize)]
pub struct Scan {
    pub id: ScanId,
    pub kind: Kind,
    /// The picture, or the PDF of which this is a page. It never leaves the worker.
    #[serde(skip)]
    pub file: Arc<Vec<u8>>,
}

/// What a scan is, which decides whether it goes through OCR.
#[derive(PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Picture,
    /// A picture that is too small to be worth reading, unless it is the whole file.
    Icon,
    /// A picture that is damaged, too large, or in a format such as EMF.
    Undecodable,
    /// A page of a PDF, with the little real text that it has.
    Page {
        number: u32,
        real_text: String,
    },
}

impl ScanId {
    fn of(bytes: &[u8]) -> ScanId {
        ScanId(Sha256::digest(bytes).iter().take(8).fold(0, |id, byte| id << 8 | u64::from(*byte)))
    }
}

impl Scan {
    pub fn picture(file: Vec<u8>) -> Scan {
        let sides = picture::size(&file).map(|(width, height)| (width.min(height), width.max(height)));
        let kind = match sides {
            Ok((short, long)) if short < THINNEST || (long <= LARGEST_ICON && long < short * 2) => Kind::Icon,
            Ok(_) => Kind::Picture,
            Err(_) => Kind::Undecodable,
        };
        Scan { id: ScanId::of(&file), kind, file: file.into() }
    }

    /// Takes a Windows bitmap without the header of a BMP file, as old Office files and RTF keep them.
    pub(super) fn bitmap(bitmap: &[u8]) -> Scan {
        Scan::picture(picture::bmp_file(bitmap).unwrap_or_else(|| bitmap.to_vec()))
    }

    /// Returns the placeholder that stands in a section's text until the scan's words replace it.
    pub fn mark(&self) -> String {
        format!("{MARK}{:0ID_DIGITS$x}", self.id.0)
    }
}

/// Returns the text with each mark replaced by what `words` gives. One for which it gives nothing was no mark of ours.
pub fn replace_marks(text: &str, mut words: impl FnMut(ScanId) -> Option<String>) -> String {
    let mut pieces = text.split(MARK);
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let found = piece.split_at_checked(ID_DIGITS).and_then(|(digits, rest)| {
            let id = ScanId(u64::from_str_radix(digits, 16).ok()?);
            Some((words(id)?, rest))
        });
        let (words, rest) = found.unwrap_or((MARK.into(), piece));
        replaced.extend([&words, rest]);
    }
    replaced
}

impl Parsed {
    pub(super) fn of_picture(file: Vec<u8>) -> Result<Parsed, ExtractError> {
        picture::size(&file)?;
        let scan = Scan::picture(file);
        let mut parsed = Parsed::new(Section::new(Place::Whole, &scan.mark()), false);
        parsed.extracted.is_image = true;
        parsed.scans.push(scan);
        Ok(parsed)
    }

    /// Leaves these pages to OCR. The sections must be the pages of this PDF.
    pub(super) fn with_scanned_pages(mut self, pdf: &[u8], numbers: BTreeSet<u32>) -> Parsed {
        if numbers.is_empty() {
            return self;
        }
        let (file, ScanId(digest)) = (Arc::new(pdf.to_vec()), ScanId::of(pdf));
        let numbered = self.extracted.sections.drain(..).filter_map(|section| match section.place {
            Place::Page(number) => Some((number, section.text)),
            _ => None,
        });
        let mut pages: BTreeMap<u32, String> = numbered.collect();
        for number in numbers {
            let kind = Kind::Page { number, real_text: pages.remove(&number).unwrap_or_default() };
            let scan = Scan { id: ScanId(digest.wrapping_add(number.into())), kind, file: file.clone() };
            pages.insert(number, scan.mark());
            self.scans.push(scan);
        }
        self.extracted.sections.extend(pages.into_iter().map(|(n, text)| Section { place: Place::Page(n), text }));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_marks_are_replaced() {
        let scan = Scan::picture(b"EMF".to_vec());
        let strangers = "\u{fffc}短\u{fffc}0000000000000001\u{fffc}一二三四五六七";
        let words = |id| (id == scan.id).then(|| "字".to_owned());
        assert_eq!(replace_marks(&format!("a{}1{strangers}", scan.mark()), words), format!("a字1{strangers}"));
    }
}
