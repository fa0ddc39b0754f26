//! The zip of an OpenDocument file.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use crate::library::extract::word::findings::Findings;
use crate::library::extract::word::xml::Element;
use crate::library::extract::{ExtractError, Limit, limits};

/// An open OpenDocument zip, with the findings from reading it.
pub struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    pub findings: Findings,
}

impl Archive<'_> {
    pub fn open(bytes: &[u8]) -> Result<Archive<'_>, ExtractError> {
        let zip = ZipArchive::new(Cursor::new(bytes)).map_err(|_| ExtractError::Damaged)?;
        Limit::Unpacked.check(zip.decompressed_size().unwrap_or_default() <= limits::UNPACKED_BYTES.into())?;
        let mut archive = Archive { zip, findings: Findings::default() };
        let is_locked =
            archive.xml("META-INF/manifest.xml").is_some_and(|list| !list.find("encryption-data").is_empty());
        if is_locked { Err(ExtractError::Locked) } else { Ok(archive) }
    }

    pub fn xml(&mut self, name: &str) -> Option<Element> {
        let bytes = self.bytes(name)?;
        self.findings.xml(&bytes)
    }

    /// Returns the mark for the picture that an `image` element shows, the first time that it is met.
    pub fn picture(&mut self, image: &Element) -> Option<String> {
        let name = image.attribute("href").filter(|name| !name.contains("ObjectReplacements/"))?;
        self.findings.picture_names.insert(name.to_string()).then_some(())?;
        let file = self.bytes(&name)?;
        self.findings.picture(file)
    }

    /// Returns as much of a member as can be unpacked.
    pub fn bytes(&mut self, name: &str) -> Option<Vec<u8>> {
        let member = self.zip.by_name(name.trim_start_matches("./")).ok()?;
        let size = Some(member.size()).filter(|size| self.findings.unpack(*size))?;
        let mut bytes = Vec::new();
        // The size that an archive declares may be false.
        self.findings.incomplete |= member.take(size + 1).read_to_end(&mut bytes).ok() != Some(size as usize);
        Some(bytes)
    }
}
