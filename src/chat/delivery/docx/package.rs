//! Builds the ZIP archive around a Word file's text. docx-rs makes its page, styles, settings and other parts.

use std::io::{self, BufWriter, Cursor, Read, Write};

use anyhow::Context;
use docx_rs::{Docx, PageMargin, RunFonts, Style, StyleType};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// A5 in twentieths of a point: a viewer that fits the page to a phone's width still shows readable type.
const PAGE: (u32, u32) = (8391, 11906);
const MARGIN: i32 = 480;
pub const TEXT_WIDTH: usize = PAGE.0 as usize - 2 * MARGIN as usize;
/// The sizes of the six headings, in half points.
const HEADING_SIZES: [usize; 6] = [36, 32, 28, 26, 24, 24];
const MAIN_PART: &str = "word/document.xml";

/// Returns a Word file whose paragraphs and tables come from `write_body`. They are compressed as they are written.
pub fn pack(write_body: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<Vec<u8>> {
    let mut blank = Cursor::new(Vec::new());
    blank_document().build().pack(&mut blank)?;
    let (mut blank, mut file) = (ZipArchive::new(blank)?, ZipWriter::new(Cursor::new(Vec::new())));
    // docx-rs stores its parts uncompressed, so each is packed again.
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
    for index in 0..blank.len() {
        let mut part = blank.by_index(index)?;
        if part.is_file() && part.name() != MAIN_PART {
            file.start_file(part.name(), options)?;
            io::copy(&mut part, &mut file)?;
        }
    }

    let mut frame = String::new();
    blank.by_name(MAIN_PART)?.read_to_string(&mut frame)?;
    let (head, tail) = frame.split_at(frame.find("<w:sectPr").context("the blank document has no section")?);
    file.start_file(MAIN_PART, options)?;
    let mut main = BufWriter::with_capacity(1 << 16, &mut file);
    main.write_all(head.as_bytes())?;
    write_body(&mut main)?;
    main.write_all(tail.as_bytes())?;
    main.into_inner().map_err(io::IntoInnerError::into_error)?;
    Ok(file.finish()?.into_inner())
}

fn blank_document() -> Docx {
    let margin =
        PageMargin { top: MARGIN, left: MARGIN, bottom: MARGIN, right: MARGIN, header: 0, footer: 0, gutter: 0 };
    let fonts = RunFonts::new().ascii("Calibri").hi_ansi("Calibri").east_asia("Microsoft YaHei");
    let docx = Docx::new().page_size(PAGE.0, PAGE.1).page_margin(margin).default_size(24).default_fonts(fonts);
    HEADING_SIZES.iter().enumerate().fold(docx, |docx, (depth, &size)| {
        let style = Style::new(format!("Heading{}", depth + 1), StyleType::Paragraph);
        docx.add_style(style.name(format!("heading {}", depth + 1)).size(size).bold().outline_lvl(depth))
    })
}
