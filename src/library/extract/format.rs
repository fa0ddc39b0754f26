//! Tells file formats apart, mainly by their first bytes, as extensions can be wrong.

use std::io::{Cursor, Read};
use std::path::Path;

use image::ImageFormat;
use zip::ZipArchive;

use super::mail;

/// The kind of a file, which decides the reader that gets it. `Other` is tried as text or HTML.
#[derive(Debug, PartialEq)]
pub enum Format {
    Pdf,
    /// A docx, pptx or xlsx file.
    OfficeXml,
    /// An odt file.
    OpenText,
    /// An odp or odg file.
    OpenSlides,
    /// An ods file.
    OpenSheets,
    Epub,
    /// A zip that is no document itself, or is too damaged to tell.
    Archive,
    /// The container of doc, ppt and xls, and of any Office file with a password.
    Compound,
    Rtf,
    /// A mail, or a page saved as MHTML.
    Mail,
    Mailbox,
    Picture,
    Other,
}

impl Format {
    pub fn of(path: &Path, bytes: &[u8]) -> Format {
        const PDF: &[u8] = b"%PDF-";
        // Viewers allow other bytes before the header, but a text may quote it too.
        let has_late_header = || bytes.windows(PDF.len()).take(1024).any(|window| window == PDF);
        if bytes.starts_with(b"PK\x03\x04") {
            of_zip(bytes).unwrap_or(Format::Archive)
        } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            Format::Compound
        } else if bytes.starts_with(br"{\rtf") {
            Format::Rtf
        } else if is_picture(bytes) {
            Format::Picture
        } else if bytes.starts_with(PDF) || ending(path) == "pdf" && has_late_header() {
            Format::Pdf
        } else if mail::is_mailbox(&ending(path), bytes) {
            Format::Mailbox
        } else if mail::is_mail(&ending(path), bytes) {
            Format::Mail
        } else {
            Format::Other
        }
    }

    /// Whether it can hold files of any format, its own included.
    pub(super) fn is_container(&self) -> bool {
        matches!(self, Format::Archive | Format::Mail | Format::Mailbox)
    }
}

/// Returns a path's extension in lower case, or an empty string if it has none.
pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Returns the kind of document that a zip is, if it is one.
fn of_zip(bytes: &[u8]) -> Option<Format> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let is_office_part = |name: &str| matches!(name.split_once(['/', '\\']), Some(("word" | "ppt" | "xl", _)));
    if archive.index_for_name("[Content_Types].xml").is_some() && archive.file_names().any(is_office_part) {
        return Some(Format::OfficeXml);
    }
    let mut media_type = String::new();
    archive.by_name("mimetype").ok()?.take(100).read_to_string(&mut media_type).ok()?;
    // A template has its document's type with an ending, such as `text-template`.
    match media_type.trim().trim_start_matches("application/vnd.oasis.opendocument.").split('-').next()? {
        "text" => Some(Format::OpenText),
        "presentation" | "graphics" => Some(Format::OpenSlides),
        "spreadsheet" => Some(Format::OpenSheets),
        "application/epub+zip" => Some(Format::Epub),
        _ => None,
    }
}

fn is_picture(bytes: &[u8]) -> bool {
    match image::guess_format(bytes) {
        // Its mark is only "BM", with which a text may begin as well.
        Ok(ImageFormat::Bmp) => bytes.get(15..18) == Some(&[0; 3]),
        Ok(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP | ImageFormat::Gif) => true,
        _ => false,
    }
}
