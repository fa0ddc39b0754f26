//! Reads Excel's old xls workbooks, and WPS's et files, which have the same format.

use std::io::Cursor;

use office_oxide::cfb::CfbReader;
use office_oxide::xls::{CellValue, XlsDocument};

use super::Book;
use super::biff::Extras;
use super::grid::{Budget, Cell, Sheet};
use super::style::Style;
use crate::library::extract::ExtractError;
use crate::library::extract::office::cause;

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Book, ExtractError> {
    let book = XlsDocument::from_reader(Cursor::new(bytes)).map_err(|error| cause(error.into()))?;
    let mut container = CfbReader::new(Cursor::new(bytes)).map_err(|_| ExtractError::Damaged)?;
    let stream = container.open_stream("Workbook").or_else(|_| container.open_stream("Book"));
    let mut extras = Extras::read(&stream.map_err(|_| ExtractError::Damaged)?);
    let plain = Style::default();

    let mut sheets = Vec::new();
    for source in &book.sheets {
        let more = extras.sheets.remove(&source.name).unwrap_or_default();
        let mut sheet = Sheet::new(&source.name, source.hidden);
        for (row, (values, styles)) in (0..).zip(source.rows.iter().zip(&source.xf)) {
            for (column, (value, style)) in (0..).zip(values.iter().zip(styles)) {
                let style = extras.styles.get(usize::from(*style)).unwrap_or(&plain);
                let rich = more.rich.get(&(row, column)).and_then(|index| extras.rich_strings.get(index));
                let cell = match value {
                    CellValue::Empty => continue,
                    CellValue::Number(number) => style.number(*number),
                    CellValue::String(text) => rich.map_or_else(|| style.text(text), |rich| style.rich_text(rich)),
                    CellValue::Bool(value) => Cell::truth(*value),
                    CellValue::Error(_) => Cell::text(value.as_text()),
                };
                sheet.put((row, column), cell, budget)?;
            }
        }
        for (at, formula) in more.uncomputed {
            sheet.put(at, Cell::formula(&formula), budget)?;
        }
        let at = |row: u16, column: u16| (row.into(), column.into());
        let merges = source.merged_cells.iter();
        sheet.merges = merges.map(|&(top, bottom, left, right)| (at(top, left), at(bottom, right))).collect();
        sheet.comments = source.comments.iter().map(|note| (at(note.row, note.col), note.text.clone())).collect();
        sheet.drawings = [more.text_boxes, source.chart_text.clone()].concat();
        sheets.push(sheet);
    }
    Ok(Book { sheets, incomplete: book.truncated() })
}
