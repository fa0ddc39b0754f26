//! Objects within a document: old equations, and whole files such as a workbook.

use std::cell::Cell;
use std::io::{Cursor, Write};
use std::path::Path;

use office_oxide::cfb::CfbReader;
use zip::ZipArchive;

use super::findings::Findings;
use super::joined;
use super::math::mtef;
use super::writer::{Style, Writer};
use crate::library::extract::{ExtractError, dispatch};

pub const COMPOUND_MARK: &[u8] = b"\xd0\xcf\x11\xe0";
/// The streams that an old Word, Excel or PowerPoint file is read from. The first four tell that it is one.
const STREAMS: [&str; 8] =
    ["Workbook", "Book", "WordDocument", "PowerPoint Document", "0Table", "1Table", "Data", "Current User"];
const MAX_DEPTH: u8 = 3;

thread_local! {
    /// How many files lie around the one that is being read. A file can be made to hold itself.
    static DEPTH: Cell<u8> = const { Cell::new(0) };
}

/// An embedded object, as the text that was read from it.
pub enum Object {
    Equation(String),
    File(String),
    /// It is of a kind that has no text to read, such as a drawing.
    Other,
}

impl Object {
    /// Reads an object that is stored as a file. `class` is the name of its program, such as `Equation.3`.
    pub(super) fn of_bytes(class: &str, bytes: Vec<u8>, findings: &mut Findings) -> Object {
        if bytes.starts_with(b"PK") {
            return Object::File(read_file("", bytes, findings));
        }
        let mut container = CfbReader::new(Cursor::new(bytes)).ok();
        let object = Object::of_streams(|name| container.as_mut()?.open_stream_by_path(name).ok(), findings);
        match object {
            Object::Other if class.starts_with("Equation") => Object::Equation(findings.unread_equation()),
            object => object,
        }
    }

    /// Reads an object from the streams of its storage.
    pub(super) fn of_streams(mut open: impl FnMut(&str) -> Option<Vec<u8>>, findings: &mut Findings) -> Object {
        let mut stream = |name| open(name).filter(|bytes| findings.unpack(bytes.len() as u64));
        if let Some(native) = stream("Equation Native") {
            return Object::Equation(mtef::read(&native).unwrap_or_else(|| findings.unread_equation()));
        }
        if let Some(file) = stream("Package").or_else(|| stream("package_stream")).or_else(|| compound(&mut stream)) {
            return Object::File(read_file("", file, findings));
        }
        // The class is named there. WPS's equations are of this kind.
        match stream("\u{1}CompObj") {
            Some(names) if names.windows(8).any(|name| name == b"Equation") => {
                Object::Equation(findings.unread_equation())
            }
            _ => Object::Other,
        }
    }

    pub fn write(self, writer: &mut Writer, style: Style) {
        match self {
            Object::Equation(text) => writer.equation(&text, style),
            Object::File(text) => writer.aside(&text),
            Object::Other => {}
        }
    }
}

/// Reads a file within the document, as it would be read alone.
pub fn read_file(name: &str, bytes: Vec<u8>, findings: &mut Findings) -> String {
    let size = ZipArchive::new(Cursor::new(&bytes)).ok().and_then(|archive| archive.decompressed_size());
    let depth = DEPTH.get();
    if depth == MAX_DEPTH || !findings.unpack(size.unwrap_or(0).try_into().unwrap_or(u64::MAX)) {
        findings.incomplete = true;
        return String::new();
    }
    DEPTH.set(depth + 1);
    // An archive goes on with its next member after a panic, so the depth must be restored then too.
    let parsed = std::panic::catch_unwind(|| dispatch::parse(Path::new(name), bytes));
    DEPTH.set(depth);
    match parsed.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(parsed) => {
            findings.incomplete |= parsed.extracted.incomplete;
            findings.caveats.extend(parsed.extracted.caveats);
            findings.caveats.dedup();
            findings.scans.extend(parsed.scans);
            let text = joined(parsed.extracted.sections.into_iter().map(|section| section.text), "\n");
            findings.repeat(text.len());
            text
        }
        Err(error) => {
            findings.incomplete |= !matches!(error, ExtractError::Unknown | ExtractError::Empty);
            String::new()
        }
    }
}

/// Makes a file of its own from the streams of an old Office document.
fn compound(stream: &mut impl FnMut(&'static str) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let main = STREAMS[..4].iter().find_map(|name| Some((name, stream(name)?)))?;
    let others = STREAMS[4..].iter().filter_map(|name| Some((name, stream(name)?)));
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).ok()?;
    for (name, bytes) in others.chain([main]) {
        file.create_stream(name).ok()?.write_all(&bytes).ok()?;
    }
    file.flush().ok()?;
    Some(file.into_inner().into_inner())
}
