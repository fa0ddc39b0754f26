//! Gathers the files within a file: the members of a zip, a mail's attachments, the chapters of a book.
//!
//! One `Bundle` serves the whole file, however its containers nest, so that the limits hold for their sum.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use zip::ZipArchive;

use super::format::Format;
use super::{Caveat, ExtractError, Limit, Parsed, Place, Section, dispatch, limits};
use crate::base::model::Unread;

/// A caveat names this many members, and counts the rest.
const MOST_NAMES: usize = 5;
const LONGEST_NAME: usize = 200;

/// The text gathered so far from a file and its members, with the totals that count towards the limits.
#[derive(Default)]
pub struct Bundle {
    parsed: Parsed,
    /// The names that lead to the member that is being read. It is empty for the file itself.
    trail: Vec<String>,
    unpacked_bytes: u64,
    text_bytes: usize,
    pages: usize,
}

impl Bundle {
    /// Reads a member in whatever format it has. `charset` is the one that a mail declares for it.
    pub fn add(&mut self, name: &str, bytes: Vec<u8>, charset: Option<&str>) -> Result<(), ExtractError> {
        self.within(name, |bundle| {
            let format = Format::of(Path::new(name), &bytes);
            if format.is_container() && bundle.trail.len() > limits::NESTING {
                bundle.note(Caveat::Unread(Unread::TooDeep));
                return Ok(());
            }
            if matches!(format, Format::OfficeXml | Format::OpenText | Format::OpenSlides | Format::OpenSheets) {
                let size = ZipArchive::new(Cursor::new(&bytes)).ok().and_then(|archive| archive.decompressed_size());
                bundle.unpack(size.unwrap_or_default().try_into().unwrap_or(u64::MAX))?;
            }
            dispatch::read_into(bundle, format, Path::new(name), bytes, charset)
        })
    }

    /// Runs `read` for the member of this name. If it fails, the member is named in a caveat. Only a limit on the whole
    /// file is returned as an error.
    pub fn within(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Bundle) -> Result<(), ExtractError>,
    ) -> Result<(), ExtractError> {
        let seen = name.chars().rev().filter(|letter| !letter.is_control()).take(LONGEST_NAME).collect::<Vec<_>>();
        self.trail.push(seen.iter().rev().collect());
        let cause = match catch_unwind(AssertUnwindSafe(|| read(self))).unwrap_or(Err(ExtractError::Damaged)) {
            Ok(()) | Err(ExtractError::Empty) => None,
            Err(ExtractError::TooLarge(Limit::File | Limit::Pixels)) => Some(Unread::TooLarge),
            Err(limit @ ExtractError::TooLarge(_)) => return Err(limit),
            Err(ExtractError::Locked) => Some(Unread::Locked),
            Err(ExtractError::Unknown | ExtractError::OutlookMessage) => Some(Unread::Unsupported),
            Err(_) => Some(Unread::Damaged),
        };
        if let Some(cause) = cause {
            self.note(Caveat::Unread(cause));
        }
        self.trail.pop();
        Ok(())
    }

    /// Adds what was parsed, as the content of the present member.
    pub fn take(&mut self, parsed: Parsed) -> Result<(), ExtractError> {
        let Parsed { extracted, scans } = parsed;
        for Section { place, text } in extracted.sections {
            self.pages += usize::from(place != Place::Whole);
            self.text_bytes += text.len();
            let place = if self.trail.is_empty() { place } else { Place::Member(self.trail.join("/"), place.into()) };
            match self.parsed.extracted.sections.last_mut() {
                // A mail's headers and its body are read one after the other.
                Some(last) if last.place == place => last.text.extend(["\n\n", &text]),
                _ => self.parsed.extracted.sections.push(Section { place, text }),
            }
        }
        self.parsed.scans.extend(scans);
        self.parsed.extracted.is_image = extracted.is_image && self.trail.is_empty();
        extracted.caveats.into_iter().for_each(|caveat| self.note(caveat));
        if extracted.incomplete {
            self.note_damage();
        }
        Limit::Pages.check(self.pages <= limits::PAGES)?;
        Limit::Text.check(self.text_bytes <= limits::TEXT_BYTES)
    }

    /// Records that only part of the present member could be read.
    fn note_damage(&mut self) {
        match self.trail.is_empty() {
            true => self.parsed.extracted.incomplete = true,
            false => self.note(Caveat::Unread(Unread::InPart)),
        }
    }

    /// Counts bytes that come out of a container.
    pub fn unpack(&mut self, bytes: u64) -> Result<(), ExtractError> {
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(bytes);
        Limit::Unpacked.check(self.unpacked_bytes <= limits::UNPACKED_BYTES)
    }

    /// Returns the whole reading. A file whose members gave nothing is refused for their cause.
    pub fn finish(self) -> Result<Parsed, ExtractError> {
        let has = |cause| {
            let is_it = |caveat: &Caveat| matches!(caveat, Caveat::OfMembers { caveat, .. } if **caveat == Caveat::Unread(cause));
            self.parsed.extracted.caveats.iter().any(is_it)
        };
        match () {
            () if !self.parsed.extracted.sections.is_empty() => Ok(self.parsed),
            () if has(Unread::Locked) => Err(ExtractError::Locked),
            () if has(Unread::Damaged) || has(Unread::InPart) => Err(ExtractError::Damaged),
            () if has(Unread::TooLarge) || has(Unread::TooDeep) || has(Unread::Unsupported) => {
                Err(ExtractError::NoReadableMember)
            }
            () => Ok(self.parsed),
        }
    }

    /// Records a caveat of the present member. Members that share one are listed together.
    fn note(&mut self, new: Caveat) {
        let (caveats, path) = (&mut self.parsed.extracted.caveats, self.trail.join("/"));
        if self.trail.is_empty() {
            caveats.extend((!caveats.contains(&new)).then_some(new));
            return;
        }
        let shared = caveats.iter_mut().find_map(|known| match known {
            Caveat::OfMembers { names, count, caveat } if **caveat == new => Some((names, count)),
            _ => None,
        });
        match shared {
            Some((names, _)) if names.contains(&path) => {}
            Some((names, count)) => {
                *count += 1;
                names.extend((names.len() < MOST_NAMES).then_some(path));
            }
            None => caveats.push(Caveat::OfMembers { names: vec![path], count: 1, caveat: new.into() }),
        }
    }
}
