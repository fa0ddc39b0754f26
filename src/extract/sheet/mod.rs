//! Spreadsheets, one row to a line.

use std::io::Cursor;

use office_oxide::xls::{Sheet, XlsDocument};
use office_oxide::xlsx::XlsxDocument;

use super::office::cause;
use super::{ExtractError, Limit, Parsed, Place, Section, limits};

pub fn read_xlsx(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    // The sizes that an archive declares may be false.
    office_oxide::limits::set_max_package_bytes(limits::UNPACKED_BYTES);
    let book = XlsxDocument::from_reader(Cursor::new(bytes)).map_err(|error| cause(error.into()))?;
    Limit::Pages.check(book.worksheets.len() <= limits::PAGES)?;
    let is_cut = book.worksheets.iter().any(|sheet| sheet.damage.is_some());
    let sheets = book.worksheets.iter().enumerate();
    let sections =
        sheets.filter_map(|(index, sheet)| Section::new(Place::Sheet(sheet.name.clone()), &sheet_text(&book, index)));
    Ok(Parsed::new(sections, is_cut || !book.unreadable_sheets.is_empty() || !book.unreadable_parts.is_empty()))
}

pub fn read_xls(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    let book = XlsDocument::from_reader(Cursor::new(bytes)).map_err(|error| cause(error.into()))?;
    Limit::Pages.check(book.sheets.len() <= limits::PAGES)?;
    let section = |sheet: &Sheet| Section::new(Place::Sheet(sheet.name.clone()), &old_sheet_text(sheet));
    Ok(Parsed::new(book.sheets.iter().filter_map(section), book.truncated()))
}

fn sheet_text(book: &XlsxDocument, index: usize) -> String {
    let sheet = &book.worksheets[index];
    let mut lines = vec![book.sheet_plain_text(index).unwrap_or_default()];
    lines.extend(sheet.comments.iter().map(|comment| format!("{}: {}", comment.cell_ref, comment.text)));
    lines.extend(sheet.text_shapes.iter().map(|shape| shape.text.to_string()));
    lines.extend(sheet.chart_text.iter().map(|text| text.to_string()));
    lines.join("\n")
}

fn old_sheet_text(sheet: &Sheet) -> String {
    let rows = sheet.rows.iter().enumerate().map(|(row, cells)| {
        let shown = (0..cells.len()).map(|column| sheet.display_text(row, column).unwrap_or_default());
        shown.collect::<Vec<_>>().join("\t").trim_end().to_owned()
    });
    let comments = sheet.comments.iter().map(|comment| comment.text.to_string());
    rows.chain(comments).chain(sheet.chart_text.iter().cloned()).collect::<Vec<_>>().join("\n")
}
