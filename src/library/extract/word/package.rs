//! The zip of a docx or pptx file: its parts, and the charts, diagrams and objects that they refer to.

use std::io::Cursor;

use office_oxide::core::Error;
use office_oxide::core::opc::{OpcReader, PartName};
use office_oxide::core::relationships::{Relationships, TargetMode};

use super::embedded::Object;
use super::findings::Findings;
use super::joined;
use super::xml::Element;
use crate::library::extract::{ExtractError, Limit, limits, office};

/// An open docx or pptx file, with the findings from reading it.
pub struct Package {
    zip: OpcReader<Cursor<Vec<u8>>>,
    pub findings: Findings,
}

/// One parsed XML file of a package, with its relationships to other parts.
pub struct Part {
    pub root: Element,
    name: PartName,
    links: Relationships,
}

impl Part {
    /// Returns the parts of a kind that this one refers to. A kind is the last word of a relationship's type.
    pub fn related<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = PartName> + 'a {
        let links = self.links.all().iter().filter(move |link| link.rel_type.rsplit('/').next() == Some(kind));
        links.filter_map(|link| self.target(&link.id))
    }

    /// Returns the part with this relationship id, unless it lies outside the file.
    pub fn target(&self, id: &str) -> Option<PartName> {
        self.links.get_by_id(id).filter(|link| link.target_mode == TargetMode::Internal)?;
        self.links.resolve_target(id, &self.name).ok()
    }
}

impl Package {
    /// Returns the package with its main part.
    pub fn open(bytes: Vec<u8>) -> Result<(Package, Part), ExtractError> {
        // The sizes that an archive declares may be false.
        office_oxide::limits::set_max_package_bytes(limits::UNPACKED_BYTES);
        let zip = OpcReader::new(Cursor::new(bytes)).map_err(|error| office::cause(error.into()))?;
        let name = zip.main_document_part().map_err(|_| ExtractError::Damaged)?;
        let mut package = Package { zip, findings: Findings::default() };
        match package.part(name) {
            Some(main) => Ok((package, main)),
            None => Err(package.findings.refusal.map_or(ExtractError::Damaged, ExtractError::TooLarge)),
        }
    }

    pub fn close(mut self) -> Findings {
        self.findings.incomplete |= !self.zip.crc_mismatched_parts().is_empty();
        self.findings
    }

    pub fn part(&mut self, name: PartName) -> Option<Part> {
        let bytes = self.bytes(&name)?;
        let root = self.findings.xml(&bytes)?;
        let links = self.findings.expect(self.zip.read_rels_for(&name).ok()).unwrap_or_else(Relationships::empty);
        Some(Part { root, name, links })
    }

    /// Returns the first part of a kind. Programs leave relationships to parts that they have dropped, at no loss.
    pub fn related(&mut self, from: &Part, kind: &str) -> Option<Part> {
        self.part(from.related(kind).find(|name| self.zip.has_part(name))?)
    }

    pub fn bytes(&mut self, name: &PartName) -> Option<Vec<u8>> {
        if self.findings.refusal.is_some() {
            return None;
        }
        let read = self.zip.read_part(name);
        if let Err(Error::DecompressionLimit { .. } | Error::PackageLimit(_)) = read {
            self.findings.refusal = Some(Limit::Unpacked);
        }
        self.findings.expect(read.ok()).filter(|bytes| self.findings.unpack(bytes.len() as u64))
    }

    /// Reads the titles and values of the chart that an element refers to.
    pub(in crate::library::extract) fn chart(&mut self, from: &Part, chart: &Element) -> Option<String> {
        Some(super::chart::read(&self.part(from.target(&chart.relationship()?)?)?.root))
    }

    /// Reads the SmartArt diagram that a `relIds` element refers to.
    pub(super) fn diagram(&mut self, from: &Part, ids: &Element) -> Option<String> {
        let data = self.part(from.target(&ids.attribute("dm")?)?)?;
        Some(joined(data.root.find("t").into_iter().map(super::pptx::plain_body), "\n"))
    }

    /// Returns the mark for the picture that a `blip` or `imagedata` element shows, the first time that it is met.
    pub fn picture(&mut self, from: &Part, picture: &Element) -> Option<String> {
        let name = from.target(&picture.attribute("embed").or_else(|| picture.relationship())?)?;
        (self.zip.has_part(&name) && self.findings.picture_names.insert(name.as_str().into())).then_some(())?;
        let file = self.bytes(&name)?;
        self.findings.picture(file)
    }

    pub fn object(&mut self, from: &Part, object: &Element) -> Object {
        let class = object.attribute("ProgID").or_else(|| object.attribute("progId")).unwrap_or_default();
        let bytes = object.relationship().and_then(|id| self.bytes(&from.target(&id)?));
        Object::of_bytes(&class, bytes.unwrap_or_default(), &mut self.findings)
    }
}
