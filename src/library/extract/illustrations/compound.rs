//! The pictures of a doc, ppt or xls file. All three keep them as OfficeArt records ([MS-ODRAW]).

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;

use office_oxide::cfb::{BlipFormat, BlipImage, CfbReader, extract_blip_images};
use office_oxide::doc::images::extract_images;
use office_oxide::ppt::PptDocument;

use super::Illustrations;
use crate::library::extract::scan::Scan;
use crate::library::extract::sheet::record::{Record, records};
use crate::library::extract::{Place, limits};

/// The kinds of record in an xls file that name a sheet, hold all pictures, and hold a sheet's shapes.
const BOUND_SHEET: u16 = 0x85;
const DRAWING_GROUP: u16 = 0xeb;
const DRAWING: u16 = 0xec;
/// The kinds of OfficeArt record that list the pictures, and a shape's properties.
const PICTURE_STORE: u16 = 0xf001;
const PROPERTIES: u16 = 0xf00b;
/// The property that gives the number of a shape's picture, counted from 1.
const PICTURE_NUMBER: [u8; 2] = [0x04, 0x41];
/// The streams of the embedded objects whose text is read with a doc file, which has one of them itself.
const READ_STREAMS: [&str; 6] =
    ["WordDocument", "Equation Native", "Workbook", "PowerPoint Document", "Package", "package_stream"];

pub fn find(bytes: &[u8]) -> Option<Illustrations> {
    let mut container = CfbReader::new(Cursor::new(bytes)).ok()?;
    let mut stream = |name| container.open_stream_by_path(name).ok();
    if let Some(main) = stream("WordDocument") {
        // Pictures in the line of text are in one stream, and floating ones in the other.
        let pictures = [stream("Data").unwrap_or_default(), main].map(|stream| extract_images(&stream));
        // Each such object has a metafile for its preview. Only their number matters, as none can be decoded.
        let objects = container.entries().iter().filter(|entry| READ_STREAMS.contains(&entry.name.as_str()));
        let mut previews = 1..objects.count();
        let shown = pictures.into_iter().flatten().filter(|picture| {
            !(matches!(picture.format, BlipFormat::Wmf | BlipFormat::Emf) && previews.next().is_some())
        });
        Some(Illustrations::of(vec![(Place::Whole, shown.filter_map(scan).collect())]))
    } else if let Some(book) = stream("Workbook") {
        in_workbook(&book)
    } else {
        stream("Pictures").filter(|pictures| !pictures.is_empty())?;
        let deck = PptDocument::from_reader(Cursor::new(bytes)).ok()?;
        let slides = (1..).map(Place::Slide).zip(deck.slides.iter().map(|slide| slide.image_refs.clone()));
        Some(share_out(deck.images().to_vec(), slides))
    }
}

fn in_workbook(stream: &[u8]) -> Option<Illustrations> {
    let (mut group, mut sheets) = (Vec::new(), BTreeMap::<usize, (Place, Vec<u8>)>::new());
    for mut record in records(stream) {
        match record.kind {
            BOUND_SHEET => {
                let (offset, length) = (record.long()?, record.skip(2)?.byte()?);
                sheets.insert(offset as usize, (Place::Sheet(record.string(length.into())?), Vec::new()));
            }
            DRAWING_GROUP => append(record, &mut group),
            DRAWING if let Some((_, (_, shapes))) = sheets.range_mut(..=record.offset).next_back() => {
                append(record, shapes);
            }
            _ => {}
        }
    }
    // The store follows the container's header and one other record.
    let (_, _, container) = art_records(&group).next()?;
    let (_, _, store) = art_records(container).find(|(kind, ..)| *kind == PICTURE_STORE)?;
    let sheets = sheets.into_values().map(|(place, shapes)| (place, picture_indices(&shapes)));
    Some(share_out(extract_blip_images(store), sheets))
}

fn append(mut record: Record, bytes: &mut Vec<u8>) {
    bytes.extend(record.rest());
    while record.next_piece().is_some() {
        bytes.extend(record.rest());
    }
}

/// Returns the kind, the instance and the body of each OfficeArt record, without entering containers.
fn art_records(mut bytes: &[u8]) -> impl Iterator<Item = (u16, usize, &[u8])> {
    std::iter::from_fn(move || {
        let (&[a, b, c, d, e, f, g, h], rest) = bytes.split_first_chunk()?;
        let body;
        (body, bytes) = rest.split_at(rest.len().min(u32::from_le_bytes([e, f, g, h]) as usize));
        Some((u16::from_le_bytes([c, d]), usize::from(u16::from_le_bytes([a, b]) >> 4), body))
    })
}

/// Returns the index in the store of each picture among a sheet's shapes.
fn picture_indices(mut shapes: &[u8]) -> Vec<usize> {
    let mut indices = Vec::new();
    while let Some((kind, count, body)) = art_records(shapes).next() {
        if kind == PROPERTIES {
            let properties = body.as_chunks::<6>().0.iter().take(count);
            let numbers = properties.filter(|property| property.starts_with(&PICTURE_NUMBER));
            indices.extend(
                numbers.filter_map(|&[_, _, a, b, c, d]| (u32::from_le_bytes([a, b, c, d]) as usize).checked_sub(1)),
            );
        }
        let is_container = shapes[0] & 0xf == 0xf;
        shapes = &shapes[8 + if is_container { 0 } else { body.len() }..];
    }
    indices
}

/// Gives each picture to the first place that shows it. The others, such as backgrounds, come last.
fn share_out(pictures: Vec<BlipImage>, places: impl Iterator<Item = (Place, Vec<usize>)>) -> Illustrations {
    let order: Vec<usize> = pictures.iter().map(|picture| picture.index).collect();
    let mut left: HashMap<usize, BlipImage> = order.iter().copied().zip(pictures).collect();
    let places = places.take(limits::PAGES).chain([(Place::Whole, order)]).map(|(place, indices)| {
        (place, indices.iter().filter_map(|index| left.remove(index)).filter_map(scan).collect())
    });
    Illustrations::of(places.collect())
}

fn scan(picture: BlipImage) -> Option<Scan> {
    // This is only the look of an equation, which the reader of the text gives or counts.
    let is_equation = picture.format == BlipFormat::Wmf && picture.data.windows(8).any(|word| word == b"MathType");
    match picture.format {
        _ if is_equation => None,
        BlipFormat::Dib => Some(Scan::bitmap(&picture.data)),
        _ => Some(Scan::picture(picture.data)),
    }
}
