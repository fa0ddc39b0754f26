//! The pictures of a docx, pptx or xlsx file, found through the relationships between its parts.

use std::collections::HashSet;
use std::io::Cursor;

use office_oxide::core::opc::{OpcReader, PartName};
use office_oxide::core::relationships::Relationship;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Illustrations, attribute};
use crate::extract::scan::Scan;
use crate::extract::{Place, limits};

/// The kinds of part whose pictures a reader sees. Layouts, masters and themes hold only decoration.
/// The last two hold the pictures within cells, of WPS and of Excel.
const SHOWN_PARTS: [&str; 10] = [
    "drawing",
    "diagramData",
    "notesSlide",
    "header",
    "footer",
    "footnotes",
    "endnotes",
    "comments",
    "cellImage",
    "richValueRel",
];
const DEEPEST: usize = 3;

pub fn find(bytes: &[u8]) -> Option<Illustrations> {
    let reader = OpcReader::new(Cursor::new(bytes)).ok()?;
    let main = reader.main_document_part().ok()?;
    let mut package = Package { reader, visited: HashSet::new(), room: limits::UNPACKED_BYTES };
    let mut places = Vec::new();
    for (place, part) in package.slides_or_sheets(&main).unwrap_or_default().into_iter().take(limits::PAGES) {
        places.push((place, part.and_then(|part| package.pictures(&part, DEEPEST)).unwrap_or_default()));
    }
    places.push((Place::Whole, package.pictures(&main, DEEPEST).unwrap_or_default()));
    Some(Illustrations { places })
}

struct Package<'a> {
    reader: OpcReader<Cursor<&'a [u8]>>,
    visited: HashSet<PartName>,
    /// How many more bytes may be unpacked.
    room: u64,
}

impl Package<'_> {
    fn slides_or_sheets(&mut self, main: &PartName) -> Option<Vec<(Place, Option<PartName>)>> {
        let relationships = self.reader.read_rels_for(main).ok()?;
        relationships.all().iter().find(|related| matches!(kind(related), "slide" | "worksheet"))?;
        let mut listed = Vec::new();
        for_each_shown_element(&self.read(main)?, |element| {
            let place = match element.local_name().into_inner() {
                "sldId" => Place::Slide(listed.len() as u32 + 1),
                "sheet" => Place::Sheet(attribute(element, "name").unwrap_or_default()),
                _ => return,
            };
            // A section of a deck lists its slides again, by their numbers alone.
            if let Some(id) = references(element).next() {
                listed.push((place, relationships.resolve_target(&id, main).ok()));
            }
        });
        Some(listed)
    }

    /// Returns the pictures that a part shows, in order, and then those of its own parts. None is returned twice.
    fn pictures(&mut self, part: &PartName, depth: usize) -> Option<Vec<Scan>> {
        self.visited.insert(part.clone()).then_some(())?;
        let relationships = self.reader.read_rels_for(part).ok()?;
        let mut scans = Vec::new();
        if relationships.all().iter().any(|related| kind(related) == "image") {
            for_each_shown_element(&self.read(part)?, |element| {
                for id in references(element) {
                    if relationships.get_by_id(&id).is_some_and(|related| kind(related) == "image")
                        && let Ok(picture) = relationships.resolve_target(&id, part)
                        && self.visited.insert(picture.clone())
                    {
                        scans.push(Scan::picture(self.read(&picture).unwrap_or_default()));
                    }
                }
            });
        }
        for related in relationships.all().iter().filter(|related| depth > 0 && SHOWN_PARTS.contains(&kind(related))) {
            let child = relationships.resolve_target(&related.id, part).ok();
            scans.extend(child.and_then(|child| self.pictures(&child, depth - 1)).unwrap_or_default());
        }
        Some(scans)
    }

    fn read(&mut self, part: &PartName) -> Option<Vec<u8>> {
        let bytes = (self.room > 0).then(|| self.reader.read_part(part).ok())??;
        self.room = self.room.saturating_sub(bytes.len() as u64);
        Some(bytes)
    }
}

fn kind(relationship: &Relationship) -> &str {
    relationship.rel_type.rsplit('/').next().unwrap_or_default()
}

/// Returns the ids of the relationships that an element names.
fn references(element: &BytesStart) -> impl Iterator<Item = String> {
    let mut attributes = element.attributes();
    attributes.with_checks(false);
    let referring = attributes.flatten().filter(|found| {
        found.key.prefix().is_some() && matches!(found.key.local_name().into_inner(), "embed" | "id" | "relid")
    });
    referring.map(|found| found.value.into_owned())
}

/// Passes over what was deleted with tracked changes, and over the SVG that comes with a bitmap of the same picture.
fn for_each_shown_element(xml: &[u8], mut visit: impl FnMut(&BytesStart)) {
    let (mut reader, mut deletions) = (Reader::from_reader(xml), 0_usize);
    let is_deletion = |name: &str| matches!(name, "del" | "moveFrom");
    loop {
        match reader.read_event() {
            Ok(Event::Start(element)) if is_deletion(element.local_name().into_inner()) => deletions += 1,
            Ok(Event::End(element)) if is_deletion(element.local_name().into_inner()) => {
                deletions = deletions.saturating_sub(1);
            }
            Ok(Event::Start(element) | Event::Empty(element)) => {
                if deletions == 0 && !matches!(element.local_name().into_inner(), "svgBlip" | "imgLayer") {
                    visit(&element);
                }
            }
            Ok(Event::Eof) | Err(_) => return,
            Ok(_) => {}
        }
    }
}
