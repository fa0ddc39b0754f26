//! Hands a file's bytes to the reader of their format.

use std::path::Path;

use super::format::Format;
use super::{ExtractError, Extracted, Limit, Parsed, limits, office, pdf, picture, plain, sheet};

/// Reads what is there as text. The name only settles what the bytes leave open.
pub fn parse(name: &Path, bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let parsed = match Format::of(name, &bytes) {
        Format::Pdf => pdf::read(&bytes)?,
        Format::OfficeXml => office::read_zip(bytes)?,
        Format::Compound => office::read_compound(bytes)?,
        Format::OpenText | Format::OpenSlides | Format::Rtf => return Err(ExtractError::Unknown),
        Format::Picture => {
            picture::check(&bytes)?;
            Parsed { extracted: Extracted { is_image: true, ..Extracted::default() }, ..Parsed::default() }
        }
        Format::OpenSheets => sheet::read_ods(&bytes)?,
        Format::Other => plain::read(name, &bytes)?,
        Format::Epub | Format::Archive => office::read_zip(bytes)?,
    };
    let text_bytes: usize = parsed.extracted.sections.iter().map(|section| section.text.len()).sum();
    Limit::Text.check(text_bytes <= limits::TEXT_BYTES)?;
    Ok(parsed)
}
