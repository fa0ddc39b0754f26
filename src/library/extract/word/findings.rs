//! Collects what a reader notices in a file besides the text: damage, caveats, pictures and exceeded limits.

use std::collections::HashSet;

use super::xml::{self, Element};
use crate::library::extract::scan::{Kind, Scan};
use crate::library::extract::{Caveat, ExtractError, Limit, Parsed, Place, Section, limits};

/// This stands where an equation cannot be read.
const UNREAD_EQUATION: &str = "[equation]";

/// The notes from reading one file. A reader goes on past a fault and notes it here, so that a damaged file is read in
/// part.
#[derive(Default)]
pub struct Findings {
    pub incomplete: bool,
    pub caveats: Vec<Caveat>,
    pub scans: Vec<Scan>,
    /// The names of the pictures that have been met, as one may be shown any number of times.
    pub picture_names: HashSet<String>,
    /// The limit that the file has passed. Nothing more is unpacked after that.
    pub refusal: Option<Limit>,
    unread_equations: u32,
    unpacked: u64,
    repeated: usize,
}

impl Findings {
    /// Counts bytes that are unpacked, and tells whether the limit allows them.
    pub fn unpack(&mut self, bytes: u64) -> bool {
        self.unpacked = self.unpacked.saturating_add(bytes);
        self.keeps(Limit::Unpacked, self.unpacked <= limits::UNPACKED_BYTES)
    }

    /// Counts text that the file holds once and shows again, and tells whether the limit allows it.
    pub fn repeat(&mut self, bytes: usize) -> bool {
        self.repeated = self.repeated.saturating_add(bytes);
        self.keeps(Limit::Text, self.repeated <= limits::TEXT_BYTES)
    }

    fn keeps(&mut self, limit: Limit, is_kept: bool) -> bool {
        self.refusal = self.refusal.or((!is_kept).then_some(limit));
        self.refusal.is_none()
    }

    /// Passes on what was looked for, and notes if it is missing.
    pub fn expect<T>(&mut self, found: Option<T>) -> Option<T> {
        self.incomplete |= found.is_none();
        found
    }

    pub fn xml(&mut self, bytes: &[u8]) -> Option<Element> {
        let (text, _, has_faults) = encoding_rs::UTF_8.decode(bytes);
        let (root, is_whole) = xml::parse(&text);
        self.incomplete |= has_faults || !is_whole;
        root
    }

    /// Counts an equation that cannot be read, and returns the mark for its place.
    pub(super) fn unread_equation(&mut self) -> String {
        self.unread_equations += 1;
        UNREAD_EQUATION.to_owned()
    }

    /// Returns the mark for a picture's place. The others that a zip holds are left to `Illustrations` to count.
    pub fn picture(&mut self, file: Vec<u8>) -> Option<String> {
        Some(Scan::picture(file)).filter(|scan| scan.kind == Kind::Picture).map(|scan| self.mark(scan))
    }

    /// Leaves a scan to OCR, and returns the mark for its place.
    pub fn mark(&mut self, scan: Scan) -> String {
        let mark = scan.mark();
        self.scans.push(scan);
        mark
    }

    pub(super) fn into_document(self, text: String) -> Result<Parsed, ExtractError> {
        self.into_parsed([(Place::Whole, text)].into_iter())
    }

    pub(super) fn into_slides(self, slides: Vec<String>) -> Result<Parsed, ExtractError> {
        self.into_parsed((1..).map(Place::Slide).zip(slides))
    }

    fn into_parsed(mut self, parts: impl Iterator<Item = (Place, String)>) -> Result<Parsed, ExtractError> {
        if let Some(limit) = self.refusal {
            return Err(ExtractError::TooLarge(limit));
        }
        if self.unread_equations > 0 {
            self.caveats.push(Caveat::UnreadEquations(self.unread_equations));
        }
        let mut parsed = Parsed::new(parts.filter_map(|(place, text)| Section::new(place, &text)), self.incomplete);
        (parsed.extracted.caveats, parsed.scans) = (self.caveats, self.scans);
        Ok(parsed)
    }
}
