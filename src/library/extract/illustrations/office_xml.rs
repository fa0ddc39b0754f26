//! The pictures of a docx, pptx or xlsx file, found through the relationships between its parts.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;

use office_oxide::core::opc::{OpcReader, PartName};
use office_oxide::core::relationships::Relationship;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::{Illustrations, attribute};
use crate::library::extract::scan::Scan;
use crate::library::extract::{Place, limits};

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
/// The programs whose embedded objects are read as text, or counted, by the reader of the document.
const READ_PROGRAMS: [&str; 4] = ["equation", "excel", "word", "powerpoint"];
const DEEPEST: usize = 3;

pub fn find(bytes: &[u8]) -> Option<Illustrations> {
    let reader = OpcReader::new(Cursor::new(bytes)).ok()?;
    let main = reader.main_document_part().ok()?;
    let (visited, marks, cells) = Default::default();
    let mut package = Package { reader, visited, marks, cells, room: limits::UNPACKED_BYTES };
    let mut places = Vec::new();
    for (place, part) in package.slides_or_sheets(&main).unwrap_or_default().into_iter().take(limits::PAGES) {
        places.push((place, part.and_then(|part| package.pictures(&part, DEEPEST)).unwrap_or_default()));
    }
    places.push((Place::Whole, package.pictures(&main, DEEPEST).unwrap_or_default()));
    Some(Illustrations { places, cells: package.cells })
}

struct Package<'a> {
    reader: OpcReader<Cursor<&'a [u8]>>,
    visited: HashSet<PartName>,
    /// The marks of the pictures that have been found.
    marks: HashMap<PartName, String>,
    /// See [`Illustrations::cells`].
    cells: HashMap<String, String>,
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
            let mut name = None;
            for_each_shown_element(&self.read(part)?, |element| {
                if element.local_name().into_inner() == "cNvPr" {
                    name = attribute(element, "name").filter(|name| name.starts_with("ID_"));
                }
                let is_picture = |id: &String| relationships.get_by_id(id).is_some_and(|it| kind(it) == "image");
                for id in references(element).filter(is_picture) {
                    let Ok(picture) = relationships.resolve_target(&id, part) else { continue };
                    if !self.marks.contains_key(&picture) {
                        let scan = Scan::picture(self.read(&picture).unwrap_or_default());
                        self.marks.insert(picture.clone(), scan.mark());
                        scans.push(scan);
                    }
                    self.cells.extend(name.take().zip(self.marks.get(&picture).cloned()));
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

/// Visits the elements of a part, but for those whose pictures say nothing new: what was deleted with tracked changes,
/// the SVG that comes with a bitmap of the same picture, and the preview of an object whose own text is read.
fn for_each_shown_element(xml: &[u8], mut visit: impl FnMut(&BytesStart)) {
    let (mut reader, mut object_end) = (Reader::from_reader(xml), 0);
    loop {
        let start = reader.buffer_position();
        let (element, is_open) = match reader.read_event() {
            Ok(Event::Start(element)) => (element, true),
            Ok(Event::Empty(element)) => (element, false),
            Ok(Event::Eof) | Err(_) => return,
            Ok(_) => continue,
        };
        let is_skipped = match element.local_name().into_inner() {
            "del" | "moveFrom" | "svgBlip" | "imgLayer" => true,
            // Word names an object's program only after its preview.
            "object" | "oleObj" if is_open && start >= object_end => {
                let mut ahead = Reader::from_reader(xml.get(reader.buffer_position() as usize..).unwrap_or_default());
                ahead.config_mut().allow_unmatched_ends = true;
                object_end =
                    ahead.read_to_end(element.name()).map_or(u64::MAX, |span| reader.buffer_position() + span.end);
                xml.get(start as usize..object_end as usize).is_some_and(is_read_as_text)
            }
            _ => false,
        };
        if !is_skipped {
            visit(&element);
        } else if is_open && reader.read_to_end(element.name()).is_err() {
            return;
        }
    }
}

fn is_read_as_text(object: &[u8]) -> bool {
    let object = String::from_utf8_lossy(object).to_lowercase();
    READ_PROGRAMS.iter().any(|program| object.contains(&format!("progid=\"{program}.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deleted_pictures_and_previews_of_what_is_read_are_passed_over() {
        let xml = r#"<body><a:blip r:embed="shown"><asvg:svgBlip r:embed="svg"/></a:blip>
            <w:del/><w:del><a:blip r:embed="deleted"/></w:del>
            <w:object><v:imagedata r:id="equation"/><o:OLEObject ProgID="Equation.DSMT4"/></w:object>
            <w:object><v:imagedata r:id="chart"/><o:OLEObject ProgID="Visio.Drawing.15"/></w:object>
            <p:oleObj progId="Excel.Sheet.12"><a:blip r:embed="sheet"/></p:oleObj><a:blip r:embed="last"/></body>"#;
        let mut found = Vec::new();
        for_each_shown_element(xml.as_bytes(), |element| found.extend(references(element)));
        assert_eq!(found, ["shown", "chart", "last"]);
    }
}
