//! Reads the chapters of an EPUB, in reading order.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion};

use super::archive::{self, Zip};
use super::bundle::Bundle;
use super::format::Format;
use super::{ExtractError, Limit, limits, web};
use crate::base::encoding::decode;

struct Book<'a> {
    zip: Zip<'a>,
    /// Each member's index, by its path.
    members: HashMap<String, usize>,
}

/// An element's attributes, by their names without a prefix.
type Attributes = HashMap<String, String>;

pub fn read(bundle: &mut Bundle, bytes: &[u8]) -> Result<(), ExtractError> {
    let mut zip = archive::open(bytes)?;
    let members = archive::names(&mut zip).into_iter().map(|(index, name)| (name, index)).collect();
    let mut book = Book { zip, members };
    let chapters = book.chapters(bundle)?;
    Limit::Pages.check(chapters.len() <= limits::PAGES)?;
    // A book without DRM lists its fonts here too.
    let encryption = book.file(bundle, "META-INF/encryption.xml")?.unwrap_or_default();
    let locked = elements(&encryption, "CipherReference");
    let locked: HashSet<_> = locked.iter().filter_map(|one| Some(resolve("", one.get("URI")?))).collect();
    for path in &chapters {
        bundle.within(path, |bundle| match locked.contains(path) {
            true => Err(ExtractError::Locked),
            false => book.read_chapter(bundle, path),
        })?;
    }
    Ok(())
}

impl Book<'_> {
    /// Returns the paths in the package's spine.
    fn chapters(&mut self, bundle: &mut Bundle) -> Result<Vec<String>, ExtractError> {
        let container = self.file(bundle, "META-INF/container.xml")?.unwrap_or_default();
        let roots = elements(&container, "rootfile");
        let path = resolve("", roots.iter().find_map(|root| root.get("full-path")).ok_or(ExtractError::Damaged)?);
        let package = self.file(bundle, &path)?.unwrap_or_default();
        let items = elements(&package, "item");
        let addresses: HashMap<_, _> = items.iter().filter_map(|item| item.get("id").zip(item.get("href"))).collect();
        let spine = elements(&package, "itemref");
        // An entry that leads nowhere keeps its id, by which it is then named as damaged.
        let ids = spine.iter().filter_map(|entry| entry.get("idref"));
        let chapters: Vec<_> = ids.map(|id| resolve(&path, addresses.get(id).unwrap_or(&id))).collect();
        if chapters.is_empty() { Err(ExtractError::Damaged) } else { Ok(chapters) }
    }

    fn read_chapter(&mut self, bundle: &mut Bundle, path: &str) -> Result<(), ExtractError> {
        let page = self.file(bundle, path)?.ok_or(ExtractError::Damaged)?;
        // A comic has its pictures in the spine.
        if Format::of(path.as_ref(), &page) == Format::Picture {
            return bundle.take(super::Parsed::of_picture(page)?);
        }
        Limit::Text.check(page.len() <= limits::TEXT_BYTES)?;
        let parsed = web::read(&page, None, &mut |address| match self.file(bundle, &resolve(path, address)) {
            Err(limit @ ExtractError::TooLarge(Limit::Unpacked)) => Err(limit),
            // A picture that is left empty is counted as unreadable.
            found => Ok(found.unwrap_or(Some(Vec::new()))),
        })?;
        bundle.take(parsed)
    }

    fn file(&mut self, bundle: &mut Bundle, path: &str) -> Result<Option<Vec<u8>>, ExtractError> {
        self.members.get(path).map(|index| archive::member(bundle, &mut self.zip, *index)).transpose()
    }
}

/// Returns the elements of this name, up to the first fault in the XML.
fn elements(xml: &[u8], name: &str) -> Vec<Attributes> {
    let xml = decode(xml, None).text;
    let (mut reader, mut found) = (Reader::from_str(&xml), Vec::new());
    reader.config_mut().check_end_names = false;
    reader.config_mut().allow_dangling_amp = true;
    loop {
        match reader.read_event() {
            Ok(Event::Start(element) | Event::Empty(element)) if element.local_name().into_inner() == name => {
                let mut attributes = element.attributes();
                let pairs = attributes.with_checks(false).flatten().filter_map(|attribute| {
                    let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?.into_owned();
                    Some((attribute.key.local_name().into_inner().to_owned(), value))
                });
                found.push(pairs.collect());
            }
            Ok(Event::Eof) | Err(_) => return found,
            Ok(_) => {}
        }
    }
}

/// Returns the member to which an address in the member `base` leads.
fn resolve(base: &str, address: &str) -> String {
    let address = percent_decode_str(address.split('#').next().unwrap_or_default()).decode_utf8_lossy();
    let mut parts: Vec<&str> = if address.starts_with('/') { Vec::new() } else { base.split('/').collect() };
    parts.pop();
    for part in address.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
