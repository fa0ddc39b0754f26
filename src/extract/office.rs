//! Word, PowerPoint and Excel files, new and old.

use std::io::Cursor;

use office_oxide::cfb::CfbReader;
use office_oxide::core::Error as PackageError;
use office_oxide::doc::DocError;
use office_oxide::docx::DocxError;
use office_oxide::ppt::PptError;
use office_oxide::pptx::PptxError;
use office_oxide::xls::XlsError;
use office_oxide::xlsx::XlsxError;
use office_oxide::{Document, DocumentFormat, DocumentIR, OfficeError};
use zip::ZipArchive;

use super::{ExtractError, Limit, Parsed, Place, Section, limits, sheet};

/// The words by which office_oxide's notes on damage, which it puts into the text in brackets, are known.
const NOTICE_WORDS: [&str; 5] = ["truncated", "unreadable", "cut short", "not shown", "skipped"];

pub fn read_zip(bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let archive = ZipArchive::new(Cursor::new(&bytes)).map_err(|_| ExtractError::Damaged)?;
    let format = archive.file_names().find_map(|name| match name.split_once(['/', '\\'])?.0 {
        "word" => Some(DocumentFormat::Docx),
        "ppt" => Some(DocumentFormat::Pptx),
        "xl" => Some(DocumentFormat::Xlsx),
        _ => None,
    });
    let format = format.filter(|_| archive.index_for_name("[Content_Types].xml").is_some());
    let format = format.ok_or(ExtractError::Unknown)?;
    Limit::Unpacked.check(archive.decompressed_size().unwrap_or_default() <= limits::UNPACKED_BYTES.into())?;
    if format == DocumentFormat::Xlsx { sheet::read_xlsx(&bytes) } else { read(bytes, format) }
}

pub fn read_compound(bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let container = CfbReader::new(Cursor::new(&bytes)).map_err(|_| ExtractError::Damaged)?;
    let holds = |name| container.has_root_entry(name);
    let format = if holds("EncryptedPackage") {
        return Err(ExtractError::Locked);
    } else if holds("WordDocument") {
        DocumentFormat::Doc
    } else if holds("Workbook") || holds("Book") {
        return sheet::read_xls(&bytes);
    } else if holds("PowerPoint Document") {
        DocumentFormat::Ppt
    } else if container.entries().is_empty() || !container.warnings().is_empty() {
        return Err(ExtractError::Damaged);
    } else {
        return Err(ExtractError::Unknown);
    };
    read(bytes, format)
}

fn read(bytes: Vec<u8>, format: DocumentFormat) -> Result<Parsed, ExtractError> {
    // The sizes that an archive declares may be false.
    office_oxide::limits::set_max_package_bytes(limits::UNPACKED_BYTES);
    let document = Document::from_reader(Cursor::new(bytes), format).map_err(cause)?;
    let (parts, incomplete) = parts(&document);
    Limit::Pages.check(parts.len() <= limits::PAGES)?;
    Limit::Text.check(parts.iter().map(|(_, text)| text.len()).sum::<usize>() <= limits::TEXT_BYTES)?;
    let sections = parts.into_iter().filter_map(|(place, text)| match incomplete {
        true => Section::new(place, &without_notices(&text)),
        false => Section::new(place, &text),
    });
    Ok(Parsed::new(sections, incomplete))
}

/// With whether something is missing.
fn parts(document: &Document) -> (Vec<(Place, String)>, bool) {
    let slides = (1..).map(Place::Slide);
    let parts = if let Some(deck) = document.as_pptx() {
        slides.zip((0..deck.slides.len()).map(|index| deck.slide_plain_text(index).unwrap_or_default())).collect()
    } else if let Some(deck) = document.as_ppt() {
        // Only this way gives the notes. After the slides come the masters.
        let sections = document.to_ir().sections.into_iter().take(deck.slides.len());
        let texts = sections.map(|one| DocumentIR { metadata: Default::default(), sections: vec![one] }.plain_text());
        slides.zip(texts).collect()
    } else {
        vec![(Place::Whole, document.plain_text())]
    };
    (parts, document.damage().iter().any(|damage| damage.is_loss()))
}

fn without_notices(text: &str) -> String {
    let is_notice = |line: &str| {
        line.starts_with('[') && line.ends_with(']') && NOTICE_WORDS.iter().any(|word| line.contains(word))
    };
    text.split_inclusive('\n').filter(|line| !is_notice(line.trim())).collect()
}

pub fn cause(error: OfficeError) -> ExtractError {
    match error {
        OfficeError::Doc(DocError::Encrypted)
        | OfficeError::Ppt(PptError::Encrypted)
        | OfficeError::Xls(XlsError::Encrypted | XlsError::EncryptionNotSupported(_)) => ExtractError::Locked,
        OfficeError::Doc(DocError::UnsupportedVersion(_)) | OfficeError::Xls(XlsError::UnsupportedVersion(_)) => {
            ExtractError::Unknown
        }
        OfficeError::Core(error)
        | OfficeError::Docx(DocxError::Core(error))
        | OfficeError::Pptx(PptxError::Core(error))
        | OfficeError::Xlsx(XlsxError::Core(error))
            if matches!(error, PackageError::DecompressionLimit { .. } | PackageError::PackageLimit(_)) =>
        {
            ExtractError::TooLarge(Limit::Unpacked)
        }
        _ => ExtractError::Damaged,
    }
}
