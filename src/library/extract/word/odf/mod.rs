//! Reads OpenDocument texts and presentations. Tracked changes are read as accepted, and hidden text is left out.

mod archive;
mod numbering;
mod styles;
mod table;
mod walk;

use self::archive::Archive;
use self::walk::Walk;
use super::xml::Element;
use super::{distinct, joined};
use crate::library::extract::{ExtractError, Limit, Parsed, limits};

pub fn read_text(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    let (mut walk, common, content) = open(bytes)?;
    // Each part has automatic styles of its own, under the same names.
    let mut margins = |kind| {
        let pages = common.iter().flat_map(|part| part.find("master-page"));
        let shown =
            pages.flat_map(Element::children).filter(|one| one.name().starts_with(kind) && !one.is("display", "false"));
        distinct(shown.map(|margin| walk.story(margin)).collect())
    };
    let (headers, footers) = (margins("header"), margins("footer"));
    walk.begin_content(&content);
    let body = content.child("body").map(|body| walk.story(body));
    let texts = headers.chain(body).chain(footers).chain(walk.notes);
    walk.archive.findings.into_document(joined(texts, "\n"))
}

pub fn read_slides(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    let (mut walk, _, content) = open(bytes)?;
    walk.begin_content(&content);
    let pages = content.find("page");
    Limit::Pages.check(pages.len() <= limits::PAGES)?;
    let slides = pages.into_iter().map(|page| {
        let shapes = walk.story(page);
        let notes = page.child("notes").map(|notes| walk.story(notes)).unwrap_or_default();
        super::slide(shapes, &notes, std::mem::take(&mut walk.notes))
    });
    let slides = slides.collect();
    walk.archive.findings.into_slides(slides)
}

/// Returns a walk that knows the common styles, the part that holds those, and the content.
fn open(bytes: &[u8]) -> Result<(Walk<'_>, Option<Element>, Element), ExtractError> {
    let mut archive = Archive::open(bytes)?;
    let common = archive.xml("styles.xml");
    let content = archive.xml("content.xml");
    let content = content.ok_or(archive.findings.refusal.map_or(ExtractError::Damaged, ExtractError::TooLarge))?;
    let mut walk = Walk::new(archive);
    common.iter().for_each(|part| walk.styles.add(part));
    Ok((walk, common, content))
}
