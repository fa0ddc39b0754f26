//! An XML part as a tree. Unlike a strict parser's, the tree holds whatever came before a fault.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

/// Elements that lie deeper are left out, so that walking a tree cannot overflow the stack.
const MAX_DEPTH: usize = 250;

/// An XML element and its content. Elements and attributes are asked for by their names without a prefix, as programs
/// choose prefixes freely.
pub struct Element {
    tag: BytesStart<'static>,
    pub nodes: Vec<Node>,
}

/// One child of an element.
pub enum Node {
    Element(Element),
    Text(String),
}

/// Returns the root, and whether all of it could be read.
pub fn parse(xml: &str) -> (Option<Element>, bool) {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let mut open: Vec<Element> = Vec::new();
    let mut is_whole = true;
    loop {
        let text = match reader.read_event() {
            Ok(Event::Start(tag)) if open.len() == MAX_DEPTH => {
                is_whole = false;
                match reader.read_to_end(tag.name()) {
                    Ok(_) => continue,
                    Err(_) => break,
                }
            }
            Ok(Event::Start(tag)) => {
                open.push(Element { tag: tag.into_owned(), nodes: Vec::new() });
                continue;
            }
            Ok(Event::End(_)) => match close(&mut open) {
                Some(root) => return (Some(root), is_whole),
                None => continue,
            },
            Ok(Event::Text(text)) => text.xml10_content().into_owned(),
            Ok(Event::CData(text)) => text.xml10_content().into_owned(),
            Ok(Event::GeneralRef(name)) => unescaped(format!("&{};", &*name).into()).into_owned(),
            Ok(Event::Eof) | Err(_) => break,
            Ok(_) => continue,
        };
        match open.last_mut().map(|parent| &mut parent.nodes) {
            Some(nodes) => match nodes.last_mut() {
                Some(Node::Text(before)) => before.push_str(&text),
                _ => nodes.push(Node::Text(text)),
            },
            None => continue,
        }
    }
    ((0..open.len()).find_map(|_| close(&mut open)), false)
}

/// Closes the innermost element, and returns it if it is the root.
fn close(open: &mut Vec<Element>) -> Option<Element> {
    let mut element = open.pop()?;
    element.nodes.shrink_to_fit();
    let Some(parent) = open.last_mut() else { return Some(element) };
    parent.nodes.push(Node::Element(element));
    None
}

fn unescaped(raw: Cow<str>) -> Cow<str> {
    match unescape(&raw) {
        Ok(Cow::Owned(text)) => text.into(),
        _ => raw,
    }
}

impl Element {
    pub fn new(name: &str, nodes: Vec<Node>) -> Element {
        Element { tag: BytesStart::new(name.to_owned()), nodes }
    }

    pub fn name(&self) -> &str {
        self.tag.local_name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        let found = attributes.with_checks(false).flatten().find(|one| one.key.local_name().into_inner() == name);
        Some(unescaped(found?.value))
    }

    /// Returns `r:id`, which can stand beside a plain `id`.
    pub fn relationship(&self) -> Option<Cow<'_, str>> {
        let mut attributes = self.tag.attributes();
        Some(attributes.with_checks(false).flatten().find(|one| one.key.into_inner().ends_with(":id"))?.value)
    }

    pub fn is(&self, attribute: &str, value: &str) -> bool {
        self.attribute(attribute).is_some_and(|found| found == value)
    }

    pub fn number<T: FromStr>(&self, attribute: &str) -> Option<T> {
        self.attribute(attribute)?.trim().parse().ok()
    }

    pub fn switch(&self, attribute: &str) -> Option<bool> {
        self.attribute(attribute).map(|value| !matches!(&*value, "0" | "false" | "off"))
    }

    pub fn children(&self) -> impl Iterator<Item = &Element> {
        self.nodes.iter().filter_map(|node| match node {
            Node::Element(element) => Some(element),
            Node::Text(_) => None,
        })
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a Element> {
        self.children().filter(move |child| child.name() == name)
    }

    pub fn child(&self, name: &str) -> Option<&Element> {
        self.all(name).next()
    }

    pub fn at(&self, path: &[&str]) -> Option<&Element> {
        path.iter().try_fold(self, |element, name| element.child(name))
    }

    /// Returns the outermost elements of this name at any depth, in order.
    pub fn find(&self, name: &str) -> Vec<&Element> {
        let found = self.children().flat_map(|child| if child.name() == name { vec![child] } else { child.find(name) });
        found.collect()
    }

    /// Returns the `val` of a child, which is how Word states most properties.
    pub fn value(&self, child: &str) -> Option<Cow<'_, str>> {
        self.child(child)?.attribute("val")
    }

    pub(super) fn value_number<T: FromStr>(&self, child: &str) -> Option<T> {
        self.child(child)?.number("val")
    }

    /// Returns a property that is on when its element stands without a `val`.
    pub(super) fn value_switch(&self, child: &str) -> Option<bool> {
        self.child(child).map(|child| child.switch("val").unwrap_or(true))
    }

    /// Returns the text at any depth.
    pub fn text(&self) -> String {
        let texts = self.nodes.iter().map(|node| match node {
            Node::Element(element) => Cow::from(element.text()),
            Node::Text(text) => text.into(),
        });
        texts.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_comes_before_a_fault_is_kept() {
        let read = |xml: &str| {
            let (root, is_whole) = parse(xml);
            (root.map(|root| root.text()), is_whole)
        };
        assert_eq!(read("<a>1 &lt; &#x32;<b/> R&D</a>"), (Some("1 < 2 R&D".into()), true));
        assert_eq!(read("<a>one<b>two</c>three</a>"), (Some("onetwo".into()), false));
        assert_eq!(read(""), (None, false));
        let deep = format!("<a>{}lost{}kept</a>", "<b>".repeat(100_000), "</b>".repeat(100_000));
        assert_eq!(read(&deep), (Some("kept".into()), false));
    }
}
