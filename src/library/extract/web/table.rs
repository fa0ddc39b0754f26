//! The rows of an HTML table, with every cell in its own column however the cells are merged.

use scraper::node::Element;

use crate::library::extract::table::LABEL_CHARS;
use crate::library::extract::table::MERGED;
use crate::library::extract::{ExtractError, Limit};

/// Browsers cut a `colspan` to this.
const MOST_COLUMNS: usize = 1000;

/// An open HTML table: the cells of the present row, and the cells above that span into it.
#[derive(Default)]
pub struct Table {
    cells: Vec<Cell>,
    /// For each column, how many more rows a cell from above covers, and what is written there.
    covered: Vec<(usize, String)>,
    is_past_first_row: bool,
    /// The present row has a table in it, so it lays out a page and its cells keep their lines.
    pub is_layout: bool,
}

struct Cell {
    text: String,
    rows: usize,
    columns: usize,
    is_heading: bool,
}

impl Table {
    pub(super) fn add_cell(&mut self, element: &Element, text: &str) {
        let span = |name| element.attr(name).and_then(|value| value.trim().parse::<usize>().ok()).unwrap_or(1);
        self.cells.push(Cell {
            text: text.trim().to_owned(),
            rows: if span("rowspan") == 0 { usize::MAX } else { span("rowspan") },
            columns: span("colspan").clamp(1, MOST_COLUMNS),
            is_heading: element.name() == "th" || !self.is_past_first_row,
        });
    }

    /// Returns the row's text. Repeats and padding are taken from `room`, as a small page can ask for any number.
    pub fn end_row(&mut self, room: &mut usize) -> Result<String, ExtractError> {
        let (cells, is_layout) = (std::mem::take(&mut self.cells), std::mem::take(&mut self.is_layout));
        while self.covered.pop_if(|(rows, _)| *rows == 0).is_some() {}
        if is_layout || (self.covered.is_empty() && matches!(cells[..], [Cell { rows: 1, .. }])) {
            self.covered.clear();
            return Ok(cells.into_iter().map(|cell| cell.text).collect::<Vec<_>>().join("\n"));
        }
        let mut copy = |text: &str| -> Result<String, ExtractError> {
            *room = room.checked_sub(text.len() + 1).ok_or(ExtractError::TooLarge(Limit::Text))?;
            Ok(text.to_owned())
        };
        let (mut row, mut cells) = (Vec::new(), cells.into_iter());
        while cells.len() > 0 || row.len() < self.covered.len() {
            if let Some((rows @ 1.., text)) = self.covered.get_mut(row.len()) {
                *rows -= 1;
                row.push(copy(text)?);
            } else if let Some(cell) = cells.next() {
                let (first, text) = (row.len(), cell.text.split(['\n', '\t']).collect::<Vec<_>>().join(" "));
                let (below, is_label) = repeated(&text);
                let beside = if cell.is_heading && is_label { below.as_str() } else { "" };
                row.push(text);
                for _ in 1..cell.columns {
                    row.push(copy(beside)?);
                }
                self.covered.resize(self.covered.len().max(row.len()), Default::default());
                for (index, column) in self.covered[first..row.len()].iter_mut().enumerate() {
                    *column = (cell.rows - 1, if index == 0 && cell.rows > 1 { below.clone() } else { String::new() });
                }
            } else {
                row.push(copy("")?);
            }
        }
        self.is_past_first_row = true;
        Ok(row.join("\t"))
    }

    /// Ends a `thead`, `tbody` or `tfoot`, out of which no cell reaches.
    pub(super) fn end_group(&mut self) {
        self.covered.clear();
    }
}

/// Returns what a merged cell says in its further rows, and whether that is a label.
fn repeated(text: &str) -> (String, bool) {
    let is_figure = text.contains(|letter: char| letter.is_ascii_digit()) && !text.contains(char::is_alphabetic);
    match text.chars().nth(LABEL_CHARS) {
        Some(_) => (MERGED.to_owned(), false),
        None if is_figure => (format!("{MERGED} {text}"), false),
        None => (text.to_owned(), true),
    }
}
