//! Walks a page's elements in order, and writes their text in lines.

use ego_tree::iter::Edge;
use scraper::{ElementRef, Html, Node};

use super::list::List;
use super::style::Classes;
use super::table::Table;
use crate::library::extract::script::{Look, Runs, Script};
use crate::library::extract::symbols::Font;
use crate::library::extract::{ExtractError, limits};

/// The deepest nesting of tables. Each copies the text of those within it, so any deeper ones are read as plain lines.
const DEEPEST_TABLE: usize = 32;
const DEEPEST_INDENT: usize = 8;

/// Returns the mark that stands for a picture's words, if the picture is at hand.
type Marks<'a> = &'a dyn Fn(ElementRef<'a>) -> Option<&'a str>;

pub fn text<'a>(page: &'a Html, classes: &'a Classes, marks: Marks<'a>) -> Result<String, ExtractError> {
    let mut flow = Flow { room: limits::TEXT_BYTES, ..Flow::default() };
    let mut unseen = None;
    // There is no recursion here, as a page may nest its elements to any depth.
    for edge in page.tree.root().traverse() {
        match edge {
            Edge::Close(node) if unseen == Some(node.id()) => unseen = None,
            _ if unseen.is_some() => {}
            Edge::Open(node) => match (node.value(), ElementRef::wrap(node)) {
                (Node::Text(text), _) => flow.write(text),
                (_, Some(element)) if is_unseen(element, classes) => unseen = Some(node.id()),
                (_, Some(element)) => flow.open(element, classes, marks(element)),
                _ => {}
            },
            Edge::Close(node) => ElementRef::wrap(node).map_or(Ok(()), |element| flow.close(element))?,
        }
    }
    Ok(flow.lines.runs.finish())
}

#[derive(Default)]
struct Flow {
    /// The lines of the innermost open cell, or else of the page.
    lines: Lines,
    /// The lines of the enclosing cells and of the page, which resume when the open cell ends.
    outer_lines: Vec<Lines>,
    elements: Vec<Open>,
    tables: Vec<Table>,
    /// The number of open tables that are too deep to be in `tables`.
    deeper_tables: usize,
    lists: Vec<List>,
    /// An item's number, which waits for the item's first word.
    marker: String,
    room: usize,
}

/// An element that has begun and not ended.
#[derive(Clone, Copy, Default)]
struct Open {
    look: Look,
    keeps_spaces: bool,
    is_block: bool,
    is_apart: bool,
    has_boxes: bool,
    font: Font,
    closing: &'static str,
}

#[derive(Default)]
struct Lines {
    runs: Runs,
    is_within_line: bool,
    /// White space has been passed since the last word.
    owes_space: bool,
}

impl Flow {
    fn open(&mut self, element: ElementRef, classes: &Classes, picture: Option<&str>) {
        let (name, style) = (element.value().name(), classes.style_of(element.value()));
        let outer = self.elements.last().copied().unwrap_or_default();
        let (opening, script, closing) = notation(element);
        let is_block = style.is_block || is_block(name);
        let script = script.or(style.script.filter(|_| !is_block)).unwrap_or(outer.look.script);
        let look = Look { script, is_struck: outer.look.is_struck || style.is_struck };
        let (keeps_spaces, is_apart) = (outer.keeps_spaces || style.keeps_spaces, style.is_apart || outer.has_boxes);
        let (font, has_boxes) = (style.font.unwrap_or(outer.font), style.has_boxes);
        self.elements.push(Open { look, keeps_spaces, is_block, is_apart, has_boxes, font, closing });
        self.lines.owes_space |= is_apart;
        if is_block {
            self.lines.end_line();
        }
        self.write(opening);
        match name {
            "br" => self.lines.break_line(),
            "ol" | "ul" | "menu" => self.lists.push(List::new(element, style.marker)),
            "li" => {
                if self.marker.is_empty() {
                    self.marker = "  ".repeat(self.lists.len().saturating_sub(1).min(DEEPEST_INDENT));
                }
                self.marker.extend(self.lists.last_mut().map(|list| list.item(element, style.marker)));
            }
            "table" if self.tables.len() == DEEPEST_TABLE => self.deeper_tables += 1,
            "table" => {
                if let Some(outer) = self.tables.last_mut() {
                    outer.is_layout = true;
                }
                self.tables.push(Table::default());
            }
            "td" | "th" if !self.tables.is_empty() && self.deeper_tables == 0 => {
                self.outer_lines.push(std::mem::take(&mut self.lines))
            }
            "img" | "image" => {
                self.write(element.attr("alt").unwrap_or_default());
                self.put(picture.unwrap_or_default(), Look::default());
            }
            "input" => self.write(&format!(" {} ", filled_in(element))),
            _ => {}
        }
    }

    fn close(&mut self, element: ElementRef) -> Result<(), ExtractError> {
        let open = self.elements.last().copied().unwrap_or_default();
        self.write(open.closing);
        self.elements.pop();
        self.lines.owes_space |= open.is_apart;
        let table = self.tables.last_mut().filter(|_| self.deeper_tables == 0);
        match (element.value().name(), table) {
            ("ol" | "ul" | "menu", _) => drop(self.lists.pop()),
            ("li", _) => self.marker.clear(),
            ("table", None) => self.deeper_tables = self.deeper_tables.saturating_sub(1),
            ("table", Some(_)) => drop(self.tables.pop()),
            ("thead" | "tbody" | "tfoot", Some(table)) => table.end_group(),
            ("td" | "th", Some(table)) => {
                let cell = std::mem::replace(&mut self.lines, self.outer_lines.pop().unwrap_or_default());
                table.add_cell(element.value(), &cell.runs.finish());
            }
            ("tr", Some(table)) => {
                let row = table.end_row(&mut self.room)?;
                self.put(row.trim_end(), Look::default());
            }
            _ => {}
        }
        if open.is_block {
            self.lines.end_line();
        }
        Ok(())
    }

    /// Writes text as the innermost element sets it.
    fn write(&mut self, text: &str) {
        let Open { look, keeps_spaces, font, .. } = self.elements.last().copied().unwrap_or_default();
        if keeps_spaces {
            return self.put(&font.read_all(text), look);
        }
        for (index, word) in text.split(|letter: char| letter.is_ascii_whitespace()).enumerate() {
            self.lines.owes_space |= index > 0;
            self.put(&font.read_all(&word.replace('\u{a0}', " ")), look);
        }
    }

    /// Writes text as it is, after any space or item number that is owed.
    fn put(&mut self, text: &str, look: Look) {
        if text.is_empty() {
            return;
        }
        let lines = &mut self.lines;
        if std::mem::take(&mut lines.owes_space) && lines.is_within_line {
            lines.runs.push(" ", look);
        }
        lines.runs.push(&std::mem::take(&mut self.marker), Look::default());
        lines.runs.push(text, look);
        lines.is_within_line = !text.ends_with('\n');
    }
}

impl Lines {
    fn end_line(&mut self) {
        if self.is_within_line {
            self.break_line();
        }
    }

    fn break_line(&mut self) {
        self.runs.push("\n", Look::default());
        self.is_within_line = false;
    }
}

fn is_block(name: &str) -> bool {
    const BLOCKS: &str = "address article aside blockquote caption center dd details dialog div dl dt fieldset figcaption \
        figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu mtr nav ol p pre section summary table \
        td textarea th tr ul";
    BLOCKS.split(' ').any(|block| block == name)
}

fn is_unseen(element: ElementRef, classes: &Classes) -> bool {
    match element.value().name() {
        "head" | "title" | "script" | "style" | "template" | "noscript" | "noframes" | "noembed" | "iframe" | "xml"
        | "datalist" | "rp" | "annotation" | "annotation-xml" => true,
        "option" => element.attr("selected").is_none(),
        // A hidden block is often a tab or a fold that can be opened. Hidden words would run into those around them.
        name => !is_block(name) && classes.style_of(element.value()).is_hidden,
    }
}

/// Returns what is written before an element of a formula or a ruby note, where it stands, and what is written after.
fn notation(element: ElementRef) -> (&'static str, Option<Script>, &'static str) {
    let parent = element.parent().and_then(ElementRef::wrap).map_or("", |parent| parent.value().name());
    let position = || element.prev_siblings().filter(|node| node.value().is_element()).take(2).count();
    let is_single = matches!(element.value().name(), "mn" | "mi");
    match (parent, element.value().name()) {
        ("mfrac", "msqrt") if position() == 0 => (" √(", None, ")/"),
        (_, "msqrt") => ("√(", None, ")"),
        ("mfrac", _) if position() == 0 && is_single => (" ", None, "/"),
        ("mfrac", _) if position() == 0 => (" (", None, ")/"),
        ("mfrac", _) if is_single => ("", None, " "),
        ("mfrac", _) | (_, "rt") => ("(", None, ")"),
        ("msub" | "msubsup" | "munder" | "munderover", _) if position() == 1 => ("", Some(Script::Sub), ""),
        ("msup" | "msubsup" | "munderover", _) if position() > 0 => ("", Some(Script::Super), ""),
        ("mroot", _) if position() == 0 => ("root(", None, ", "),
        ("mroot", _) => ("", None, ")"),
        (_, "mtd" | "option" | "button") => (" ", None, " "),
        _ => ("", None, ""),
    }
}

/// Returns what a form's field shows.
fn filled_in(input: ElementRef<'_>) -> &str {
    match input.attr("type").unwrap_or_default().to_ascii_lowercase().as_str() {
        "checkbox" | "radio" if input.attr("checked").is_some() => "☑",
        "checkbox" | "radio" => "☐",
        "hidden" | "password" => "",
        _ => input.attr("value").unwrap_or_default(),
    }
}
