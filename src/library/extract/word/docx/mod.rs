//! Reads Word's docx files. Tracked changes are read as accepted, and hidden text is left out.

mod numbering;
mod styles;
mod walk;

use self::styles::Styles;
use self::walk::Walk;
use super::package::{Package, Part};
use super::xml::Element;
use super::{comment, distinct, joined};
use crate::library::extract::{ExtractError, Parsed};

pub fn read(bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let (mut package, main) = Package::open(bytes)?;
    let (lists, depths) =
        package.related(&main, "numbering").map(|part| numbering::read(&part.root)).unwrap_or_default();
    let styles = package.related(&main, "styles").map(|part| Styles::read(&part.root, &depths)).unwrap_or_default();
    let settings = package.related(&main, "settings");
    let has_even_pages = settings.and_then(|part| part.root.value_switch("evenAndOddHeaders")) == Some(true);

    let mut walk = Walk::new(package, styles, lists);
    let body = walk.story(&main, &main.root);
    let mut texts = margins(&mut walk, &main, "headerReference", has_even_pages);
    texts.push(body);
    texts.extend(margins(&mut walk, &main, "footerReference", has_even_pages));
    for kind in ["footnotes", "endnotes", "comments"] {
        let Some(part) = walk.package.related(&main, kind) else { continue };
        for note in part.root.children() {
            if note.attribute("id").is_some_and(|id| walk.is_deleted(note.name(), &id)) {
                continue;
            }
            let text = walk.story(&part, note);
            texts.push(if kind == "comments" { comment(note.attribute("author").as_deref(), &text) } else { text });
        }
    }
    walk.package.close().into_document(joined(texts, "\n"))
}

/// Reads the headers or the footers that some page shows.
fn margins(walk: &mut Walk, main: &Part, reference: &str, has_even_pages: bool) -> Vec<String> {
    let sections = main.root.find("sectPr");
    // A section without a header of its own has that of the section before it.
    let has_title_page = sections.iter().any(|section| section.value_switch("titlePg") == Some(true));
    let is_shown =
        |link: &&Element| (has_title_page || !link.is("type", "first")) && (has_even_pages || !link.is("type", "even"));
    let links = sections.iter().flat_map(|section| section.all(reference)).filter(is_shown);
    let texts = distinct(links.filter_map(|link| Some(link.relationship()?.into_owned())).collect()).filter_map(|id| {
        let part = walk.package.part(main.target(&id)?)?;
        Some(walk.story(&part, &part.root))
    });
    distinct(texts.collect()).collect()
}
