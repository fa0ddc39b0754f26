//! Hands a file's bytes to the reader of their format.

use std::path::Path;

use super::bundle::Bundle;
use super::format::Format;
use super::{ExtractError, Parsed, archive, epub, mail, plain};

/// Reads a file without OCR. The name decides the format only where the bytes leave it open.
pub fn parse(name: &Path, bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let mut bundle = Bundle::default();
    read_into(&mut bundle, Format::of(name, &bytes), name, bytes, None)?;
    bundle.finish()
}

/// Reads the file itself, or one of its members. `charset` is the one that a mail declares for an attachment.
pub fn read_into(
    bundle: &mut Bundle,
    format: Format,
    name: &Path,
    bytes: Vec<u8>,
    charset: Option<&str>,
) -> Result<(), ExtractError> {
    let parsed = match format {
        Format::Archive => return archive::read(bundle, &bytes),
        Format::Epub => return epub::read(bundle, &bytes),
        Format::Mail => return mail::read(bundle, &bytes),
        Format::Mailbox => return mail::read_mailbox(bundle, &bytes),
        Format::Picture => Parsed::of_picture(bytes)?,
        Format::Other => plain::read(name, &bytes, charset)?,
        document => read_document(document, bytes)?,
    };
    bundle.take(parsed)
}

/// Reads a PDF or an office file, and marks the pictures in it.
#[cfg(feature = "documents")]
fn read_document(format: Format, bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    use super::illustrations::Illustrations;
    use super::{office, pdf, sheet, word};

    let illustrations = Illustrations::find(&format, &bytes);
    let mut parsed = match format {
        Format::Pdf => pdf::read(&bytes)?,
        Format::OfficeXml => office::read_zip(bytes)?,
        Format::Compound => office::read_compound(bytes)?,
        Format::OpenText => word::odf::read_text(&bytes)?,
        Format::OpenSlides => word::odf::read_slides(&bytes)?,
        Format::Rtf => word::rtf::read(&bytes)?,
        Format::OpenSheets => sheet::read_ods(&bytes)?,
        _ => return Err(ExtractError::Unknown),
    };
    illustrations.add_to(&mut parsed);
    Ok(parsed)
}

#[cfg(not(feature = "documents"))]
fn read_document(_: Format, _: Vec<u8>) -> Result<Parsed, ExtractError> {
    Err(ExtractError::NotBuiltIn)
}
