//! Puts a text together from the runs, fields, paragraphs and cells that a format's reader meets. It knows no format.

use std::mem::take;

use super::fields;
use super::math::{self, GAP};
use crate::library::extract::script::{Look, Runs, Script};
use crate::library::extract::symbols::{Font, is_symbol};
use crate::library::extract::table::{Lines, Slot, Table};

/// Tables that lie deeper within others are read as if they lay at this depth.
const MAX_DEPTH: usize = 100;
/// A run that is moved by this many half points is seen to be off the line.
const CLEAR_RISE: u32 = 4;

/// The formatting of a run. What is `None` is inherited.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style {
    pub script: Option<Script>,
    /// How far the run is raised, in half points.
    pub rise: Option<i32>,
    pub is_struck: Option<bool>,
    pub is_hidden: Option<bool>,
    /// The font of ASCII characters.
    pub font: Option<Font>,
    /// The font of the characters above ASCII.
    pub high_font: Option<Font>,
}

impl Style {
    pub fn over(self, base: Style) -> Style {
        Style {
            script: self.script.or(base.script),
            rise: self.rise.or(base.rise),
            is_struck: self.is_struck.or(base.is_struck),
            is_hidden: self.is_hidden.or(base.is_hidden),
            font: self.font.or(base.font),
            high_font: self.high_font.or(base.high_font),
        }
    }

    pub(super) fn in_font(self, font: Font) -> Style {
        Style { font: Some(font), high_font: Some(font), ..self }
    }

    pub fn hides(self) -> bool {
        self.is_hidden == Some(true)
    }

    fn read(self, letter: char) -> char {
        let (low, high) = (self.font.unwrap_or_default(), self.high_font.unwrap_or_default());
        match letter {
            '\u{2011}' => '-',
            _ if letter.is_ascii() || is_symbol(letter) && low != Font::Text => low.read(letter),
            _ => high.read(letter),
        }
    }
}

/// Builds the plain text of one body, header, note or shape, as a reader reports its content in order.
#[derive(Default)]
pub struct Writer {
    body: Frame,
    /// The cells that are open, outermost first.
    cells: Vec<Frame>,
    label: String,
    line: Runs,
    /// The last character of the line, and the rise of the line there.
    last: Option<(char, i32)>,
    /// What is anchored in the paragraph, such as a text box. It follows the paragraph, so as not to split a sentence.
    asides: String,
    fields: Vec<Field>,
    /// The instructions of those open fields that have not come to their results.
    instructions: Vec<Runs>,
    /// How many runs that are not blank have been written.
    runs: usize,
}

/// A body or a cell, with the table that is being read in it.
#[derive(Default)]
struct Frame {
    lines: Lines,
    row: Vec<Lines>,
    table: Table,
}

#[derive(Default)]
struct Field {
    /// The whole instruction, and how many runs had been written at its end.
    instruction: Option<(String, usize)>,
    form_value: Option<String>,
}

impl Writer {
    pub fn text(&mut self, text: &str, style: Style) {
        if style.hides() || text.is_empty() {
            return;
        }
        // An instruction is not drawn, so its letters are letters in any font.
        let is_instruction = !self.instructions.is_empty();
        let read = |letter: char| if is_instruction && letter.is_ascii() { letter } else { style.read(letter) };
        let text: String = text.chars().filter(|letter| *letter != '\u{ad}').map(read).collect();
        let rise = style.rise.unwrap_or(0);
        let (script, line_rise) = match (style.script.unwrap_or_default(), self.last) {
            // Some people raise an exponent by hand. Other runs are moved only to line them up.
            (Script::Normal, Some((before, line_rise)))
                if rise != 0 && rise.abs_diff(line_rise) >= CLEAR_RISE && is_exponent(before, &text) =>
            {
                (if rise > line_rise { Script::Super } else { Script::Sub }, line_rise)
            }
            (script, _) => (script, rise),
        };
        let look = Look { script, is_struck: style.is_struck == Some(true) };
        self.runs += usize::from(!text.trim().is_empty());
        match self.instructions.last_mut() {
            Some(instruction) => instruction.push(&text, look),
            None => {
                self.last = text.chars().next_back().map(|last| (last, line_rise)).or(self.last);
                self.line.push(&text, look);
            }
        }
    }

    /// Writes what is already in its final characters, whatever the run's font.
    pub fn sign(&mut self, text: &str, style: Style) {
        self.text(text, style.in_font(Font::Text));
    }

    pub(super) fn equation(&mut self, text: &str, style: Style) {
        let style = Style { script: None, rise: None, ..style };
        self.sign(&format!("{GAP}{text}{GAP}"), style);
    }

    pub(super) fn aside(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.asides.extend([text.trim_matches('\n'), "\n"]);
        }
    }

    /// Opens a field. What follows is its instruction.
    pub(super) fn begin_field(&mut self) {
        self.fields.push(Field::default());
        self.instructions.push(Runs::default());
    }

    /// Gives the open field the state of its tick box or the entry chosen from its list.
    pub(super) fn form_value(&mut self, value: String) {
        if let Some(field) = self.fields.last_mut() {
            field.form_value = Some(value);
        }
    }

    /// Ends the open field's instruction. What follows is its result.
    pub(super) fn begin_result(&mut self) {
        if let Some(field) = self.fields.last_mut().filter(|field| field.instruction.is_none()) {
            field.instruction = Some((self.instructions.pop().unwrap_or_default().finish(), self.runs));
        }
    }

    /// Closes a field. If the file holds no result, what Word draws in its place is written.
    pub(super) fn end_field(&mut self, style: Style) {
        self.begin_result();
        if let Some(Field { instruction: Some((instruction, runs)), form_value }) = self.fields.pop()
            && runs == self.runs
            && let Some(shown) = form_value.or_else(|| fields::shown(&instruction))
        {
            self.sign(&shown, style);
        }
    }

    /// Gives the paragraph its number or bullet. Paragraphs whose marks were deleted are one, and are counted once.
    pub fn label(&mut self, count: impl FnOnce() -> String) {
        if self.label.is_empty() {
            self.label = count();
        }
    }

    /// Ends a paragraph that lies within `depth` tables.
    pub fn end_paragraph(&mut self, depth: usize) {
        let (label, asides) = (take(&mut self.label), take(&mut self.asides));
        let line = math::settle(&take(&mut self.line).finish());
        self.last = None;
        let frame = self.frame(depth);
        frame.end_table();
        let label = label.trim();
        frame.lines.text.extend([label, if label.is_empty() { "" } else { " " }, &line, "\n", &asides]);
    }

    /// Ends a cell whose paragraphs lay at `depth`.
    pub fn end_cell(&mut self, depth: usize) {
        let depth = depth.clamp(1, MAX_DEPTH);
        if !self.is_line_empty() {
            self.end_paragraph(depth);
        }
        self.frame(depth);
        self.close_cell();
    }

    /// Ends a row whose cells' paragraphs lay at `depth`.
    pub fn end_row(&mut self, depth: usize, slots: &[Slot]) {
        let frame = self.frame(depth.clamp(1, MAX_DEPTH) - 1);
        frame.table.push_row(take(&mut frame.row), slots);
    }

    /// Ends a table, which a paragraph after it would do as well.
    pub fn end_table(&mut self, depth: usize) {
        self.frame(depth.clamp(1, MAX_DEPTH) - 1).end_table();
    }

    pub(super) fn is_line_empty(&self) -> bool {
        self.last.is_none() && self.asides.is_empty()
    }

    pub fn finish(mut self) -> String {
        // A field that is never closed must not swallow the rest of the text.
        for instruction in take(&mut self.instructions) {
            self.aside(&instruction.finish());
        }
        self.end_paragraph(0);
        let mut text = self.body.lines.text;
        text.truncate(text.trim_end().len());
        text
    }

    /// Returns the body or cell at a depth, having closed any cells within it.
    fn frame(&mut self, depth: usize) -> &mut Frame {
        let depth = depth.min(MAX_DEPTH);
        while self.cells.len() > depth {
            self.close_cell();
        }
        self.cells.resize_with(depth, Frame::default);
        self.cells.last_mut().unwrap_or(&mut self.body)
    }

    fn close_cell(&mut self) {
        if let Some(mut cell) = self.cells.pop() {
            cell.end_table();
            self.cells.last_mut().unwrap_or(&mut self.body).row.push(cell.lines);
        }
    }
}

impl Frame {
    fn end_table(&mut self) {
        if !self.row.is_empty() {
            self.table.push_row(take(&mut self.row), &[]);
        }
        take(&mut self.table).write(&mut self.lines);
    }
}

fn is_exponent(before: char, text: &str) -> bool {
    let is_part = |letter: char| letter.is_ascii_digit() || "+-−".contains(letter);
    let text = text.trim_end();
    (before.is_ascii_alphabetic() || before == ')' || is_part(before)) && text.len() <= 5 && text.chars().all(is_part)
}
