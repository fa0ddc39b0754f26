//! Tells Word, PowerPoint and Excel files apart by what their containers hold.

use std::io::Cursor;

use office_oxide::cfb::CfbReader;
use office_oxide::core::Error as PackageError;
use office_oxide::doc::DocError;
use office_oxide::docx::DocxError;
use office_oxide::ppt::PptError;
use office_oxide::pptx::PptxError;
use office_oxide::xls::XlsError;
use office_oxide::xlsx::XlsxError;
use office_oxide::{DocumentFormat, OfficeError};
use zip::ZipArchive;

use super::{ExtractError, Limit, Parsed, limits, sheet, word};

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
    match format {
        DocumentFormat::Docx => word::docx::read(bytes),
        DocumentFormat::Pptx => word::pptx::read(bytes),
        _ => sheet::read_xlsx(&bytes),
    }
}

pub fn read_compound(bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let container = CfbReader::new(Cursor::new(&bytes)).map_err(|_| ExtractError::Damaged)?;
    let holds = |name| container.has_root_entry(name);
    if holds("EncryptedPackage") {
        Err(ExtractError::Locked)
    } else if holds("WordDocument") {
        word::doc::read(bytes)
    } else if holds("Workbook") || holds("Book") {
        sheet::read_xls(&bytes)
    } else if holds("PowerPoint Document") {
        word::ppt::read(bytes)
    } else if holds("__properties_version1.0") {
        Err(ExtractError::OutlookMessage)
    } else if container.entries().is_empty() || !container.warnings().is_empty() {
        Err(ExtractError::Damaged)
    } else {
        Err(ExtractError::Unknown)
    }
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
