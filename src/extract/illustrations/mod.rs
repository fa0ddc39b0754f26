//! Finds the pictures in an Office file, apart from its text, and marks each at the end of its slide or sheet.

mod office_xml;
mod open_document;

use std::collections::HashSet;
use std::io::Cursor;

use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;
use zip::ZipArchive;

use super::format::Format;
use super::scan::Scan;
use super::{Parsed, Place, Section, limits};

/// The pictures of a file.
#[derive(Default)]
pub struct Illustrations {
    /// Every slide or sheet in order, as one that has only pictures must find its place among those with text.
    places: Vec<(Place, Vec<Scan>)>,
}

impl Illustrations {
    /// What is damaged is passed over here, as the reader of the text reports it.
    pub fn find(format: &Format, bytes: &[u8]) -> Illustrations {
        let found = match format {
            Format::OfficeXml => open_zip(bytes).and_then(|_| office_xml::find(bytes)),
            Format::OpenText | Format::OpenSlides | Format::OpenSheets => {
                open_zip(bytes).and_then(|archive| open_document::find(format, archive))
            }
            _ => None,
        };
        found.unwrap_or_default()
    }

    /// A picture that the reader of the text has marked already stays where it is.
    pub fn add_to(self, parsed: &mut Parsed) {
        let mut marked: HashSet<_> = parsed.scans.iter().map(|scan| scan.id).collect();
        let (sections, mut next) = (&mut parsed.extracted.sections, 0);
        for (place, mut scans) in self.places {
            let found = sections[next..].iter().position(|section| section.place == place);
            next += found.map_or(0, |skipped| skipped + 1);
            scans.retain(|scan| marked.insert(scan.id));
            if scans.is_empty() {
                continue;
            }
            let marks = scans.iter().map(Scan::mark).collect::<Vec<_>>().join("\n");
            if found.is_some() {
                sections[next - 1].text.extend(["\n", &marks]);
            } else {
                sections.insert(next, Section { place, text: marks });
                next += 1;
            }
            parsed.scans.extend(scans);
        }
    }
}

/// Returns nothing for one that unpacks to too much, which the reader of the text is about to refuse.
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
