//! Hands a file's bytes to the reader of their format.

use std::path::Path;

use super::format::Format;
use super::illustrations::Illustrations;
use super::{ExtractError, Limit, Parsed, limits, office, pdf, plain, sheet, word};

/// Reads what is there as text. The name only settles what the bytes leave open.
pub fn parse(name: &Path, bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let format = Format::of(name, &bytes);
    let illustrations = Illustrations::find(&format, &bytes);
    let mut parsed = match format {
        Format::Pdf => pdf::read(&bytes)?,
        Format::OfficeXml => office::read_zip(bytes)?,
        Format::Compound => office::read_compound(bytes)?,
        Format::OpenText => word::odf::read_text(&bytes)?,
        Format::OpenSlides => word::odf::read_slides(&bytes)?,
        Format::Rtf => word::rtf::read(&bytes)?,
        Format::OpenSheets => sheet::read_ods(&bytes)?,
        Format::Picture => Parsed::of_picture(bytes)?,
        Format::Other => plain::read(name, &bytes)?,
        Format::Epub | Format::Archive => office::read_zip(bytes)?,
    };
    illustrations.add_to(&mut parsed);
    let text_bytes: usize = parsed.extracted.sections.iter().map(|section| section.text.len()).sum();
    Limit::Text.check(text_bytes <= limits::TEXT_BYTES)?;
    Ok(parsed)
}
