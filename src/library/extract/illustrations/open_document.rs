//! The pictures of an odt, odp or ods file.

use std::collections::HashSet;
use std::io::{BufReader, Cursor, Read};

use quick_xml::Reader;
use quick_xml::events::Event;
use zip::ZipArchive;

use super::{Illustrations, attribute};
use crate::library::extract::format::Format;
use crate::library::extract::scan::{Kind, Scan};
use crate::library::extract::{Place, limits};

/// The paths of the forms in which one frame offers its picture, such as an SVG and a PNG.
type Frame = Vec<String>;

pub fn find(format: &Format, mut archive: ZipArchive<Cursor<&[u8]>>) -> Option<Illustrations> {
    // This saves a second pass over a large sheet.
    archive.file_names().find(|name| name.starts_with("Pictures/") || name.starts_with("media/"))?;
    let frames = frames(format, archive.by_name("content.xml").ok()?.take(limits::UNPACKED_BYTES));
    let (mut seen, mut room) = (HashSet::new(), limits::UNPACKED_BYTES);
    let mut read = |path: String| {
        let (mut file, member) = (Vec::new(), archive.by_name(path.trim_start_matches("./")).ok()?);
        seen.insert(path).then_some(())?;
        // One that is damaged is counted as unread, like any other that cannot be decoded.
        let _ = member.take(room).read_to_end(&mut file);
        room -= file.len() as u64;
        Some(Scan::picture(file))
    };
    let mut best =
        |frame: Frame| frame.into_iter().filter_map(&mut read).min_by_key(|scan| scan.kind == Kind::Undecodable);
    let places = frames.into_iter().map(|(place, frames)| (place, frames.into_iter().filter_map(&mut best).collect()));
    Some(Illustrations::of(places.collect()))
}

fn frames(format: &Format, content: impl Read) -> Vec<(Place, Vec<Frame>)> {
    let (mut reader, mut buffer) = (Reader::from_reader(BufReader::new(content)), Vec::new());
    let mut places: Vec<(Place, Vec<Frame>)> = vec![(Place::Whole, Vec::new())];
    // An image that follows a table or an object in its frame is only a preview of that.
    let mut is_preview = false;
    while places.len() <= limits::PAGES + 1 {
        buffer.clear();
        let element = match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element) | Event::Empty(element)) => element,
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => continue,
        };
        let number = places.len() as u32;
        let Some((_, frames)) = places.last_mut() else { break };
        match (element.local_name().into_inner(), format) {
            ("page", Format::OpenSlides) => places.push((Place::Slide(number), Vec::new())),
            ("table", Format::OpenSheets) => {
                places.push((Place::Sheet(attribute(&element, "name").unwrap_or_default()), Vec::new()));
            }
            ("table" | "object", _) => is_preview = true,
            ("frame", _) => {
                is_preview = false;
                frames.push(Frame::new());
            }
            ("image", _) if !is_preview => {
                if let Some(frame) = frames.last_mut() {
                    frame.extend(attribute(&element, "href"));
                }
            }
            _ => {}
        }
    }
    places
}
