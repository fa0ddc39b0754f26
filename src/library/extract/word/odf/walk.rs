//! Walks through the paragraphs, lists and frames of an OpenDocument part.

use std::collections::HashMap;

use super::archive::Archive;
use super::numbering::{Count, Numbering};
use super::styles::{Family, Styles};
use crate::library::extract::symbols::tick_box;
use crate::library::extract::word::comment;
use crate::library::extract::word::embedded::Object;
use crate::library::extract::word::math::mathml;
use crate::library::extract::word::writer::{Style, Writer};
use crate::library::extract::word::xml::{Element, Node};

/// The longest run of spaces that is written, as a longer one says nothing more.
const MAX_SPACES: usize = 40;

/// Turns an OpenDocument file's elements into text, and collects its footnotes and comments.
pub struct Walk<'a> {
    pub archive: Archive<'a>,
    pub styles: Styles,
    /// The footnotes and comments so far.
    pub notes: Vec<String>,
    numbering: Numbering,
    /// What each of the form's controls shows, by id.
    controls: HashMap<String, String>,
    /// An object is being read. Objects within it are not, as one could refer to itself.
    is_in_object: bool,
}

/// What an element takes from those around it.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// How many tables lie around it.
    pub depth: usize,
    /// The style in force. It is `Some` within a paragraph, where white space between elements is text.
    style: Option<Style>,
    list: Option<List<'a>>,
}

#[derive(Clone, Copy)]
struct List<'a> {
    count: Count,
    depth: usize,
    style: Option<&'a str>,
}

impl<'a> Walk<'a> {
    pub fn new(archive: Archive<'a>) -> Walk<'a> {
        let (styles, notes, numbering, controls) = Default::default();
        Walk { archive, styles, notes, numbering, controls, is_in_object: false }
    }

    pub(super) fn begin_content(&mut self, content: &Element) {
        self.styles.add(content);
        let controls = content.find("form").into_iter().flat_map(Element::children);
        self.controls =
            controls.filter_map(|control| Some((control.attribute("id")?.into(), control_value(control)?))).collect();
    }

    /// Reads a text that stands by itself: the body, a slide, a header, a note or a text box.
    pub fn story(&mut self, story: &Element) -> String {
        let mut writer = Writer::default();
        self.children(story, Context::default(), &mut writer);
        writer.finish().trim_start_matches('\n').to_owned()
    }

    pub(super) fn children(&mut self, parent: &Element, context: Context, writer: &mut Writer) {
        for node in &parent.nodes {
            match (node, context.style) {
                (Node::Element(element), _) => self.element(element, context, writer),
                (Node::Text(text), Some(style)) => writer.text(&collapsed(text), style),
                (Node::Text(_), None) => {}
            }
        }
    }

    fn element(&mut self, element: &Element, context: Context, writer: &mut Writer) {
        let style = context.style.unwrap_or_default();
        match element.name() {
            "p" | "h" => {
                if element.name() == "h" && context.list.is_none() {
                    self.number_heading(element, writer);
                }
                self.paragraph(element, context, writer);
            }
            "span" => {
                let style = Some(self.styles.of(Family::Text, element).over(style));
                self.children(element, Context { style, ..context }, writer);
            }
            "list" => self.list(element, context, writer),
            "table" => self.table(element, Context { depth: context.depth + 1, ..Context::default() }, writer),
            "s" => writer.sign(&" ".repeat(element.number("c").unwrap_or(1).min(MAX_SPACES)), style),
            "tab" => writer.sign("\t", style),
            "line-break" => writer.sign("\n", style),
            "note" | "annotation" | "frame" if style.hides() => {}
            // A slide's number is stored as the word <number>.
            "frame" if element.is("class", "page-number") => {}
            "note" | "annotation" => {
                let text = self.story(element);
                let author = element.child("creator").map(Element::text);
                self.notes.push(if element.name() == "note" { text } else { comment(author.as_deref(), &text) });
            }
            "frame" | "g" | "custom-shape" | "rect" | "ellipse" | "caption" | "line" | "polygon" | "path"
            | "connector"
                if context.style.is_some() =>
            {
                match element.children().find(|child| child.name().starts_with("object")) {
                    Some(object) => self.object(object).write(writer, style),
                    None => writer.aside(&self.story(element)),
                }
            }
            "object" | "object-ole" => {
                self.object(element).write(writer, style);
                writer.end_paragraph(context.depth);
            }
            "image" => {
                if let Some(mark) = self.archive.picture(element) {
                    writer.aside(&mark);
                    writer.end_paragraph(context.depth);
                }
                self.children(element, context, writer);
            }
            "control" => {
                let value = element.attribute("control").and_then(|id| self.controls.remove(&*id));
                writer.sign(&value.unwrap_or_default(), style);
            }
            "fieldmark" => writer.sign(&field_value(element).unwrap_or_default(), style),
            "section" if element.is("display", "none") => {}
            "hidden-text" if element.switch("is-hidden") == Some(true) => {}
            "tracked-changes" | "notes" | "forms" | "number" | "ruby-text" | "binary-data" => {}
            // An index holds the patterns of its entries before the entries.
            name if name.ends_with("-source") => {}
            _ => self.children(element, context, writer),
        }
    }

    fn paragraph(&mut self, paragraph: &Element, context: Context, writer: &mut Writer) {
        let style = Some(self.styles.of(Family::Paragraph, paragraph));
        if !paragraph.all("hidden-paragraph").any(|field| field.switch("is-hidden") == Some(true)) {
            self.children(paragraph, Context { style, list: None, ..context }, writer);
        }
        writer.end_paragraph(context.depth);
    }

    fn number_heading(&mut self, heading: &Element, writer: &mut Writer) {
        if heading.switch("is-list-header") != Some(true) && self.styles.list_of(heading) != Some("") {
            let depth = heading.number("outline-level").unwrap_or(1_usize).saturating_sub(1);
            let start = heading.number("start-value").filter(|_| heading.switch("restart-numbering") == Some(true));
            let level = |depth| self.styles.level(&self.styles.outline, depth);
            writer.label(|| self.numbering.counters(Count::HEADINGS).next(depth, start, level));
        }
    }

    fn list(&mut self, element: &Element, context: Context, writer: &mut Writer) {
        let own_style = element.attribute("style-name");
        let list = match context.list {
            Some(outer) => List { depth: outer.depth + 1, style: own_style.as_deref().or(outer.style), ..outer },
            None => List { count: self.numbering.begin(element, &self.styles), depth: 0, style: own_style.as_deref() },
        };
        for item in element.children() {
            // An item that begins with a list only leads to a deeper level.
            let first = item.children().find(|child| matches!(child.name(), "p" | "h" | "list"));
            if let Some(first) = first.filter(|first| first.name() != "list" && item.name() == "list-item") {
                let overriding = item.attribute("style-override");
                let style = overriding.as_deref().or(list.style).or(self.styles.list_of(first)).unwrap_or_default();
                let level = |depth| self.styles.level(style, depth);
                writer
                    .label(|| self.numbering.counters(list.count).next(list.depth, item.number("start-value"), level));
            }
            self.children(item, Context { list: Some(list), ..context }, writer);
        }
    }

    /// Reads an equation, a chart with the table of its values, or a file from another program.
    fn object(&mut self, object: &Element) -> Object {
        let path = object.attribute("href").unwrap_or_default();
        if object.name() == "object-ole" {
            return Object::of_bytes("", self.archive.bytes(&path).unwrap_or_default(), &mut self.archive.findings);
        }
        let stored = if path.is_empty() || self.is_in_object {
            None
        } else {
            self.archive.xml(&format!("{}/content.xml", path.trim_end_matches('/')))
        };
        match stored.as_ref().or(object.child("math")) {
            Some(math) if math.name() == "math" => Object::Equation(mathml::read(math)),
            Some(document) => {
                self.is_in_object = true;
                let text = document.child("body").map(|body| self.story(body));
                self.is_in_object = false;
                Object::File(text.unwrap_or_default())
            }
            None => Object::Other,
        }
    }
}

/// Makes one space of each run of white space, as the format asks.
fn collapsed(text: &str) -> String {
    let mut letters: Vec<char> =
        text.chars().map(|letter| if letter.is_ascii_whitespace() { ' ' } else { letter }).collect();
    letters.dedup_by(|next, before| *next == ' ' && *before == ' ');
    letters.into_iter().collect()
}

fn control_value(control: &Element) -> Option<String> {
    let label = control.attribute("label").unwrap_or_default();
    match control.name() {
        "checkbox" => Some(format!("{}{label}", tick_box(control.is("current-state", "checked")))),
        "radio" => Some(format!("{}{label}", tick_box(control.switch("current-selected") == Some(true)))),
        _ => control.attribute("current-value").map(String::from),
    }
}

/// Reads a tick box or a drop-down list that came from a Word form.
fn field_value(field: &Element) -> Option<String> {
    let values =
        |name| field.children().filter(move |one| one.is("name", name)).filter_map(|one| one.attribute("value"));
    if field.attribute("type")?.ends_with("FORMCHECKBOX") {
        return Some(tick_box(values("Checkbox_Checked").any(|value| value == "true")).to_owned());
    }
    let chosen = values("Dropdown_Selected").next().and_then(|index| index.parse().ok()).unwrap_or(0);
    values("Dropdown_ListEntry").nth(chosen).map(String::from)
}
