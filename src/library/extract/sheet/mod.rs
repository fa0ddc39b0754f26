//! Reads spreadsheets, with each cell as a person sees it.
//!
//! office_oxide opens Excel's files and gives their stored values. What it leaves out of them is read in a second pass,
//! and `format` then shows each value. An OpenDocument file stores the shown text itself.

mod biff;
mod format;
mod formula;
mod grid;
mod markup;
mod ods;
pub(super) mod record;
mod style;
mod walk;
mod xls;
mod xlsx;

pub use self::format::{Epoch, NumberFormat, Shown};
use self::grid::{Budget, Sheet};
use super::{Caveat, ExtractError, Limit, Parsed, Place, Section, limits};

struct Book {
    sheets: Vec<Sheet>,
    /// Some of the file was damaged or missing.
    incomplete: bool,
}

/// Reads xlsx, xlsm and xlsb.
pub fn read_xlsx(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    read(bytes, xlsx::read)
}

/// Reads xls, and WPS's et.
pub fn read_xls(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    read(bytes, xls::read)
}

pub fn read_ods(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    read(bytes, ods::read)
}

fn read(bytes: &[u8], reader: fn(&[u8], &mut Budget) -> Result<Book, ExtractError>) -> Result<Parsed, ExtractError> {
    let mut budget = Budget::new();
    let book = reader(bytes, &mut budget)?;
    Limit::Pages.check(book.sheets.len() <= limits::PAGES)?;
    let formulas: usize = book.sheets.iter().map(Sheet::count_formulas).sum();
    let mut sections = Vec::new();
    for sheet in book.sheets {
        sections.extend(Section::new(Place::Sheet(sheet.name.clone()), &sheet.into_text(&mut budget)?));
    }
    let mut parsed = Parsed::new(sections, book.incomplete);
    parsed.extracted.caveats.extend((formulas > 0).then_some(Caveat::UncomputedFormulas(formulas)));
    Ok(parsed)
}
