//! Reads an HTML page's words as a browser shows them. Mail bodies and the chapters of an EPUB are read here too.

mod flow;
mod list;
mod style;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use regex::{Captures, Regex};
use scraper::{ElementRef, Html};

use self::style::Classes;
use super::scan::Scan;
use super::{ExtractError, Parsed, Place, Section};
use crate::base::encoding::{Decoded, decode};

/// A page declares its charset within this many bytes.
const HEAD_BYTES: usize = 16 << 10;

/// Returns the picture or style sheet at an address, if it came in the same file as the page. Nothing is downloaded.
pub type Linked<'a> = &'a mut dyn FnMut(&str) -> Result<Option<Vec<u8>>, ExtractError>;

/// Reads a page. `declared` is the charset that the page was sent with, which comes before the page's own.
pub fn read(bytes: &[u8], declared: Option<&str>, linked: Linked) -> Result<Parsed, ExtractError> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]);
    let Decoded { text, caveats } = decode(bytes, declared.or_else(|| own_charset(&head)));
    let page = Html::parse_document(&with_end_tags(&text));
    let (mut classes, mut marks, mut scans) = (Classes::default(), HashMap::new(), Vec::new());
    for element in page.root_element().descendent_elements() {
        match element.value().name() {
            "style" => classes.learn(&element.text().collect::<String>()),
            "link" if element.attr("rel").is_some_and(|relation| relation.eq_ignore_ascii_case("stylesheet")) => {
                let sheet = linked(element.attr("href").unwrap_or_default())?.unwrap_or_default();
                classes.learn(&String::from_utf8_lossy(&sheet));
            }
            _ => {}
        }
        if let Some(address) = picture_address(element).filter(|address| !marks.contains_key(address)) {
            let file = if address.starts_with("data:") { embedded_picture(address) } else { linked(address)? };
            let scan = file.map(Scan::picture);
            marks.insert(address, scan.as_ref().map(Scan::mark));
            scans.extend(scan);
        }
    }
    let text = flow::text(&page, &classes, &|element| marks.get(picture_address(element)?)?.as_deref())?;
    let mut parsed = Parsed::new(Section::new(Place::Whole, &text), false);
    (parsed.extracted.caveats, parsed.scans) = (caveats, scans);
    Ok(parsed)
}

fn own_charset(head: &str) -> Option<&str> {
    static DECLARATION: LazyLock<regex_lite::Regex> = LazyLock::new(|| {
        regex_lite::Regex::new(r#"(?i)(?:<meta\s[^>]*charset|<\?xml\s[^>]*encoding)\s*=\s*["']?([\w:.-]+)"#)
            .expect("the pattern is valid")
    });
    Some(DECLARATION.captures(head)?.get(1)?.as_str())
}

/// Spells out XHTML's empty elements. An HTML parser takes `<title/>` or `<sup/>` to hold the rest of the page.
fn with_end_tags(html: &str) -> std::borrow::Cow<'_, str> {
    static EMPTY: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"<([A-Za-z][A-Za-z0-9:]*)([ \t\r\n][^<>]*)?/>").expect("the pattern is valid"));
    EMPTY.replace_all(html, |tag: &Captures| match &tag[1] {
        // `</br>` would be a second line break.
        name if name.eq_ignore_ascii_case("br") => "<br>".to_owned(),
        name => format!("<{name}{}></{name}>", tag.get(2).map_or("", |attributes| attributes.as_str())),
    })
}

fn picture_address(element: ElementRef<'_>) -> Option<&str> {
    match element.value().name() {
        "img" => element.attr("src"),
        // An EPUB wraps a full-page picture in SVG, where the attribute has a namespace.
        "image" => element.value().attrs().find_map(|(name, value)| (name == "href").then_some(value)),
        _ => None,
    }
}

fn embedded_picture(address: &str) -> Option<Vec<u8>> {
    let (kind, digits) = address.split_once(";base64,")?;
    let is_drawing = kind.contains("svg");
    // One that does not decode is left empty, and so counted as unreadable.
    let file = || STANDARD_PAD_INDIFFERENT.decode(digits.split_whitespace().collect::<String>()).unwrap_or_default();
    (!is_drawing).then(file)
}
