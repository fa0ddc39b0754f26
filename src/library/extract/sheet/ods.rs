//! OpenDocument spreadsheets. Each cell holds its text as it was shown, so no format needs to be applied.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::mem::take;
use std::ops::Range;

use zip::ZipArchive;

use super::Book;
use super::grid::{At, Budget, Cell, Kind, Sheet};
use super::walk::{Attributes, Step, walk};
use crate::library::extract::script::{Look, Runs, Script};
use crate::library::extract::{ExtractError, Limit, limits};

/// These are drawn over the cells, and their paragraphs belong to none.
const SHAPES: [&str; 12] = [
    "frame",
    "custom-shape",
    "g",
    "rect",
    "ellipse",
    "circle",
    "line",
    "connector",
    "caption",
    "polygon",
    "polyline",
    "path",
];

#[derive(Clone, Copy, Default)]
struct Style {
    script: Option<Script>,
    is_struck: Option<bool>,
    is_hidden: bool,
}

/// The cell that is being read.
#[derive(Default)]
struct OpenCell {
    /// The stored value, for when there is no shown text.
    value: Option<String>,
    formula: Option<String>,
    is_figure: bool,
    look: Look,
    repeats: u32,
    lines: Vec<String>,
}

#[derive(Default)]
struct Reader {
    sheets: Vec<Sheet>,
    styles: HashMap<String, Style>,
    open_style: String,
    at: At,
    row_repeats: u32,
    /// The filled cells of the open row, by their columns.
    row: Vec<(Range<u32>, Cell)>,
    cell: OpenCell,
    /// The look of the open paragraph, and of each span in it.
    looks: Vec<Look>,
    line: Runs,
    comment: Option<Vec<String>>,
    /// The number of elements that are open, from a shape inwards.
    shape_depth: usize,
    is_phonetic: bool,
}

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Book, ExtractError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|_| ExtractError::Damaged)?;
    Limit::Unpacked.check(archive.decompressed_size().unwrap_or_default() <= limits::UNPACKED_BYTES.into())?;
    let mut part = |name| {
        let mut xml = Vec::new();
        let entry = archive.by_name(name).map_err(|_| ExtractError::Damaged)?;
        // The sizes that an archive declares may be false.
        entry.take(limits::UNPACKED_BYTES + 1).read_to_end(&mut xml).map_err(|_| ExtractError::Damaged)?;
        Limit::Unpacked.check(xml.len() as u64 <= limits::UNPACKED_BYTES).map(|()| xml)
    };
    if part("META-INF/manifest.xml").is_ok_and(|list| String::from_utf8_lossy(&list).contains("encryption-data")) {
        return Err(ExtractError::Locked);
    }
    let mut reader = Reader::default();
    match walk(&part("content.xml")?, |step| reader.take(step, budget)) {
        Err(error) if error != ExtractError::Damaged => Err(error),
        outcome => Ok(Book { sheets: reader.sheets, incomplete: outcome.is_err() }),
    }
}

impl Reader {
    fn take(&mut self, step: Step, budget: &mut Budget) -> Result<(), ExtractError> {
        match step {
            Step::Open(..) if self.shape_depth > 0 => self.shape_depth += 1,
            Step::Close(_) if self.shape_depth > 0 => self.shape_depth -= 1,
            Step::Open(name, _) if SHAPES.contains(&name) => self.shape_depth = 1,
            Step::Open(name, tag) => self.open(name, tag)?,
            Step::Close(name) => self.close(name, budget)?,
            Step::Text(_) => {}
        }
        self.take_text(step);
        Ok(())
    }

    fn open(&mut self, name: &str, tag: Attributes) -> Result<(), ExtractError> {
        let count = |name| tag.get(name).and_then(|count| count.parse::<u32>().ok()).unwrap_or(1).max(1);
        match name {
            "style" => self.open_style = tag.get("name").unwrap_or_default(),
            "text-properties" => {
                let style = self.styles.entry(self.open_style.clone()).or_default();
                style.script = tag.get("text-position").map(|position| script(&position));
                let line = tag.get("text-line-through-style").or_else(|| tag.get("text-line-through-type"));
                style.is_struck = line.map(|line| line != "none");
            }
            "table-properties" => {
                self.styles.entry(self.open_style.clone()).or_default().is_hidden = tag.is("display", &["false"]);
            }
            "table" => {
                Limit::Pages.check(self.sheets.len() < limits::PAGES)?;
                self.sheets.push(Sheet::new(&tag.get("name").unwrap_or_default(), self.style(tag).is_hidden));
                self.at = (0, 0);
            }
            "table-row" => self.row_repeats = count("number-rows-repeated"),
            "table-cell" | "covered-table-cell" => {
                let stored = ["value", "date-value", "time-value", "boolean-value", "string-value"];
                self.cell = OpenCell {
                    value: stored.into_iter().find_map(|name| tag.get(name)),
                    formula: tag.get("formula"),
                    is_figure: tag.is("value-type", &["float", "currency", "percentage", "time"]),
                    look: self.style(tag).over(Look::default()),
                    repeats: count("number-columns-repeated"),
                    lines: Vec::new(),
                };
                let (rows, columns) = (count("number-rows-spanned") - 1, count("number-columns-spanned") - 1);
                if let Some(sheet) = self.sheets.last_mut().filter(|_| rows > 0 || columns > 0) {
                    sheet.merges.push((self.at, (self.at.0.saturating_add(rows), self.at.1.saturating_add(columns))));
                }
            }
            "annotation" => self.comment = Some(Vec::new()),
            _ => {}
        }
        Ok(())
    }

    fn close(&mut self, name: &str, budget: &mut Budget) -> Result<(), ExtractError> {
        let Some(sheet) = self.sheets.last_mut() else { return Ok(()) };
        match name {
            "annotation" => sheet.comments.extend(self.comment.take().map(|lines| (self.at, lines.join("\n")))),
            "table-cell" | "covered-table-cell" => {
                let columns = self.at.1..self.at.1.saturating_add(self.cell.repeats);
                self.at.1 = columns.end;
                let cell = take(&mut self.cell).finish().filter(|_| !columns.is_empty());
                self.row.extend(cell.map(|cell| (columns, cell)));
            }
            "table-row" => {
                let rows = self.at.0..self.at.0.saturating_add(self.row_repeats);
                self.at = (rows.end, 0);
                for (columns, cell) in take(&mut self.row) {
                    Limit::Text.check(
                        rows.len().saturating_mul(columns.len()) <= limits::TEXT_BYTES / (cell.text.len() + 1),
                    )?;
                    for at in rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column))) {
                        sheet.put(at, cell.clone(), budget)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn take_text(&mut self, step: Step) {
        let is_note = self.shape_depth > 0 || self.comment.is_some();
        match (step, self.looks.last().copied()) {
            (Step::Open("p" | "h", _), _) => self.looks = vec![if is_note { Look::default() } else { self.cell.look }],
            (Step::Close("p" | "h"), Some(_)) => {
                self.looks.clear();
                let lines = match (&mut self.comment, self.sheets.last_mut()) {
                    (Some(comment), _) => comment,
                    (None, Some(sheet)) if is_note => &mut sheet.drawings,
                    _ => &mut self.cell.lines,
                };
                lines.extend(Some(take(&mut self.line).finish()).filter(|line| !is_note || !line.is_empty()));
            }
            (Step::Open("span", tag), Some(look)) => self.looks.push(self.style(tag).over(look)),
            (Step::Close("span"), _) => drop(self.looks.pop()),
            (Step::Open("ruby-text", _), _) => self.is_phonetic = true,
            (Step::Close("ruby-text"), _) => self.is_phonetic = false,
            (Step::Open("s" | "tab", _), Some(look)) => self.line.push(" ", look),
            (Step::Open("line-break", _), Some(look)) => self.line.push("\n", look),
            (Step::Text(text), Some(look)) if !self.is_phonetic => self.line.push(text, look),
            _ => {}
        }
    }

    fn style(&self, tag: Attributes) -> Style {
        tag.get("style-name").and_then(|name| self.styles.get(&name).copied()).unwrap_or_default()
    }
}

impl Style {
    fn over(self, outer: Look) -> Look {
        Look { script: self.script.unwrap_or(outer.script), is_struck: self.is_struck.unwrap_or(outer.is_struck) }
    }
}

impl OpenCell {
    fn finish(self) -> Option<Cell> {
        let shown = self.lines.join("\n");
        // A column that is too narrow shows ### for a number.
        let is_shown = !(self.lines.is_empty() || self.is_figure && shown.starts_with("##"));
        let is_negative = self.value.as_ref().is_some_and(|value| value.starts_with('-'));
        let is_only_red = is_negative
            && !shown.contains(['-', '−', '(', '（', '负'])
            && shown.contains(|it| ('1'..='9').contains(&it));
        let cell = match if is_shown { Some(shown) } else { self.value } {
            Some(text) if self.is_figure && is_only_red => Cell { text: format!("-{text}"), kind: Kind::Figure },
            Some(text) if self.is_figure => Cell { text, kind: Kind::Figure },
            Some(text) => Cell::text(text),
            None => {
                let formula = self.formula?.replace("[.", "").replace(":.", ":").replace(['[', ']'], "");
                Cell::formula(formula.strip_prefix("of:").unwrap_or(&formula))
            }
        };
        Some(cell).filter(|cell| !cell.text.trim().is_empty())
    }
}

fn script(position: &str) -> Script {
    let rise = position.split(' ').next().unwrap_or_default();
    match rise.trim_end_matches('%').parse::<f32>() {
        _ if rise == "super" => Script::Super,
        _ if rise == "sub" => Script::Sub,
        Ok(rise) if rise > 0.0 => Script::Super,
        Ok(rise) if rise < 0.0 => Script::Sub,
        _ => Script::Normal,
    }
}
