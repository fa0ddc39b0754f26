//! Finds the pictures in an Office file, apart from its text. Those that the reader of the text has not marked where
//! they stand are marked at the end of their slide or sheet.

mod compound;
mod office_xml;
mod open_document;

use std::collections::{HashMap, HashSet};
use std::io::Cursor;

use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;
use regex_lite::{Captures, Regex};
use zip::ZipArchive;

use super::format::Format;
use super::scan::Scan;
use super::{Parsed, Place, Section, limits};

/// The pictures of a file.
#[derive(Default)]
pub struct Illustrations {
    /// Every slide or sheet in order, as one that has only pictures must find its place among those with text.
    places: Vec<(Place, Vec<Scan>)>,
    /// The marks of the pictures that WPS shows within cells, by the names that the cells' formulas give them.
    cells: HashMap<String, String>,
}

impl Illustrations {
    /// Finds a file's pictures. What is damaged is passed over here, as the reader of the text reports it.
    pub fn find(format: &Format, bytes: &[u8]) -> Illustrations {
        let found = match format {
            Format::OfficeXml => open_zip(bytes).and_then(|_| office_xml::find(bytes)),
            Format::OpenText | Format::OpenSlides | Format::OpenSheets => {
                open_zip(bytes).and_then(|archive| open_document::find(format, archive))
            }
            Format::Compound => compound::find(bytes),
            _ => None,
        };
        found.unwrap_or_default()
    }

    fn of(places: Vec<(Place, Vec<Scan>)>) -> Illustrations {
        Illustrations { places, ..Illustrations::default() }
    }

    /// Adds the pictures' marks and scans to the text. One that the reader of the text has marked stays where it is.
    pub fn add_to(self, parsed: &mut Parsed) {
        let mut marked: HashSet<_> = parsed.scans.iter().map(|scan| scan.id).collect();
        let in_cells = self.mark_cells(&mut parsed.extracted.sections);
        let (sections, mut next) = (&mut parsed.extracted.sections, 0);
        for (place, mut scans) in self.places {
            let found = sections[next..].iter().position(|section| section.place == place);
            next += found.map_or(0, |skipped| skipped + 1);
            scans.retain(|scan| marked.insert(scan.id));
            let marks = scans.iter().map(Scan::mark).filter(|mark| !in_cells.contains(mark));
            match marks.collect::<Vec<_>>().join("\n") {
                marks if marks.is_empty() => {}
                marks if found.is_some() => sections[next - 1].text.extend(["\n", &marks]),
                text => {
                    sections.insert(next, Section { place, text });
                    next += 1;
                }
            }
            parsed.scans.extend(scans);
        }
    }

    /// Replaces the formulas that stand for pictures in WPS's cells with their marks, and returns those.
    fn mark_cells(&self, sections: &mut [Section]) -> HashSet<String> {
        let mut used = HashSet::new();
        if self.cells.is_empty() {
            return used;
        }
        let formula = Regex::new(r#"=?(?:_xlfn\.)?DISPIMG\("(\w+)", ?\d\)"#).expect("a fixed pattern");
        for Section { text, .. } in sections {
            let marked = formula.replace_all(text, |found: &Captures| {
                let mark = self.cells.get(&found[1]).cloned();
                used.extend(mark.clone());
                mark.unwrap_or_else(|| found[0].to_owned())
            });
            *text = marked.into_owned();
        }
        used
    }
}

/// Opens a zip. Returns `None` also for one that unpacks to too much, which the reader of the text is about to refuse.
fn open_zip(bytes: &[u8]) -> Option<ZipArchive<Cursor<&[u8]>>> {
    let archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    (archive.decompressed_size().unwrap_or_default() <= limits::UNPACKED_BYTES.into()).then_some(archive)
}

/// Returns the value of the attribute with this name, whatever its prefix.
fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let mut attributes = element.attributes();
    let found = attributes.with_checks(false).flatten().find(|found| found.key.local_name().into_inner() == name)?;
    Some(found.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned())
}
