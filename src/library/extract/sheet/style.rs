//! Applies a cell's style to its value, for Excel's file formats.

use std::rc::Rc;

use super::format::{Epoch, NumberFormat};
use super::grid::Cell;
use crate::library::extract::script::{Look, Runs, struck};
use crate::library::extract::symbols;

/// A cell's number format and font, with the workbook's epoch for dates.
#[derive(Clone, Default)]
pub struct Style {
    pub format: Rc<NumberFormat>,
    pub font: Font,
    pub epoch: Epoch,
}

/// What matters of a font: whether it is raised, lowered or struck out, and its name, which may be a symbol font's.
#[derive(Clone, Default)]
pub struct Font {
    pub look: Look,
    pub name: Rc<str>,
}

/// A text in runs. One without a font is in that of its cell.
pub type RichText = Vec<(Option<Font>, String)>;

impl Style {
    pub fn number(&self, value: f64) -> Cell {
        let cell = Cell::from(self.format.number(value, self.epoch));
        if self.font.look.is_struck { Cell { text: struck(&cell.text), ..cell } } else { cell }
    }

    pub fn text(&self, text: &str) -> Cell {
        self.runs([(&self.font, text)])
    }

    pub(super) fn rich_text(&self, text: &RichText) -> Cell {
        self.runs(text.iter().map(|(font, text)| (font.as_ref().unwrap_or(&self.font), text.as_str())))
    }

    fn runs<'a>(&self, runs: impl IntoIterator<Item = (&'a Font, &'a str)>) -> Cell {
        let mut joined = Runs::default();
        for (font, text) in runs {
            joined.push(&symbols::Font::named(&font.name).read_all(text), font.look);
        }
        match joined.finish() {
            text if text.is_empty() => Cell::text(text),
            text => Cell::text(self.format.text(text)),
        }
    }
}
