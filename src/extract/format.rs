//! Tells formats apart by their first bytes, as endings lie.

use std::path::Path;

use image::ImageFormat;

#[derive(Debug, PartialEq)]
pub enum Format {
    Pdf,
    /// The container of docx, pptx and xlsx.
    Zip,
    /// The container of doc, ppt and xls, and of any Office file with a password.
    Compound,
    Picture,
    Other,
}

impl Format {
    pub fn of(path: &Path, bytes: &[u8]) -> Format {
        const PDF: &[u8] = b"%PDF-";
        // Viewers allow other bytes before the header, but a text may quote it too.
        let has_late_header = || bytes.windows(PDF.len()).take(1024).any(|window| window == PDF);
        if bytes.starts_with(b"PK\x03\x04") {
            Format::Zip
        } else if bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            Format::Compound
        } else if is_picture(bytes) {
            Format::Picture
        } else if bytes.starts_with(PDF) || ending(path) == "pdf" && has_late_header() {
            Format::Pdf
        } else {
            Format::Other
        }
    }
}

/// In lower case, and empty if there is none.
pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn is_picture(bytes: &[u8]) -> bool {
    match image::guess_format(bytes) {
        // Its mark is only "BM", with which a text may begin as well.
        Ok(ImageFormat::Bmp) => bytes.get(15..18) == Some(&[0; 3]),
        Ok(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP | ImageFormat::Gif) => true,
        _ => false,
    }
}
