//! Reads Excel's zipped workbooks: xlsx, xlsm and xlsb.

use std::collections::HashMap;
use std::io::Cursor;
use std::rc::Rc;

use jiff::civil::{Date, date};
use office_oxide::xlsx::{self, CellValue, DateTimeValue, SheetState, Worksheet, XlsxDocument};

use super::Book;
use super::format::{Epoch, NumberFormat};
use super::grid::{At, Budget, Cell, Kind, Sheet};
use super::markup::{CellMarkup, Package, position, unescaped};
use super::style::{Font, RichText, Style};
use crate::library::extract::office::cause;
use crate::library::extract::script::Look;
use crate::library::extract::{ExtractError, Limit, limits};

/// What the cells of all sheets draw on.
struct Shared<'a> {
    book: &'a XlsxDocument,
    styles: Vec<Style>,
    plain: Style,
    rich_strings: HashMap<u32, RichText>,
    /// A stored 0 means that a formula was not computed. XlsxWriter and its like store it for every formula, and leave
    /// the work to Excel.
    zero_is_no_result: bool,
}

/// The second pass, which may fail where office_oxide finds a way. The reading then counts as incomplete.
struct SecondPass<'a> {
    package: Result<Package<'a>, ExtractError>,
    has_failed: bool,
}

pub fn read(bytes: &[u8], budget: &mut Budget) -> Result<Book, ExtractError> {
    // The sizes that an archive declares may be false.
    office_oxide::limits::set_max_package_bytes(limits::UNPACKED_BYTES);
    let book = XlsxDocument::from_reader(Cursor::new(bytes)).map_err(|error| cause(error.into()))?;
    Limit::Pages.check(book.worksheets.len() <= limits::PAGES)?;
    let mut second = SecondPass { package: Package::open(bytes), has_failed: false };
    let has_rich_strings = book.shared_strings.strings.iter().any(|string| string.rich_text.is_some());
    let has_formulas = book.worksheets.iter().flat_map(cells).any(|cell| cell.formula().is_some());
    let epoch = if book.workbook.date1904 { Epoch::Of1904 } else { Epoch::Of1900 };
    let shared = Shared {
        book: &book,
        styles: styles(&book, epoch),
        plain: Style::default(),
        rich_strings: second.read(has_rich_strings, Package::rich_strings)?,
        zero_is_no_result: second.read(has_formulas, Package::wants_calculation)?,
    };
    let links: HashMap<&str, &str> = book.workbook.sheets.iter().map(|info| (&*info.name, &*info.rel_id)).collect();

    let mut sheets = Vec::new();
    for source in &book.worksheets {
        let link = links.get(source.name.as_str()).copied().unwrap_or_default();
        let needs_markup = cells(source).any(|cell| cell.rich_runs().is_some() || lacks_result(cell));
        let markup = second.read(needs_markup, |package| package.cell_markup(link))?;
        let mut sheet = Sheet::new(&unescaped(&source.name), source.state != SheetState::Visible);
        for (row, cell) in source.rows.iter().flat_map(|row| row.cells.iter().map(move |cell| (row, cell))) {
            // A cell that does not name its place gets its row's number from office_oxide, which counts from 1.
            let at = (cell.reference.row - u32::from(cell.reference.row == row.index.max(1)), cell.reference.col);
            if let Some(shown) = shared.show(cell, at, &markup) {
                sheet.put(at, shown, budget)?;
            }
        }
        let corners = source.merged_cells.iter().filter_map(|range| range.split_once(':'));
        sheet.merges = corners.filter_map(|(first, last)| position(first).zip(position(last))).collect();
        sheet.comments = second.read(!source.comments.is_empty(), |package| package.comments(link))?;
        if sheet.comments.is_empty() {
            let threads = source.comments.iter();
            sheet.comments.extend(threads.filter_map(|note| Some((position(&note.cell_ref)?, unescaped(&note.text)))));
        }
        sheet.drawings = match &source.chart_text[..] {
            [] => second
                .read(second.package.is_ok() || !source.text_shapes.is_empty(), |package| package.drawings(link))?,
            chart => chart.iter().map(|text| text.to_string()).collect(),
        };
        // A margin may name the unit of every figure. Page numbers and dates are filled in only in print.
        let margins = source.header_footer.active(&sheet.name).into_iter().flatten();
        let parts = margins.flat_map(|margin| margin.split(['\t', '\n']).map(unescaped).collect::<Vec<_>>());
        sheet.drawings.extend(parts.filter(|part| !part.contains("&[") && !["", &sheet.name].contains(&part.trim())));
        sheets.push(sheet);
    }
    let is_cut = book.worksheets.iter().any(|sheet| sheet.damage.is_some() || sheet.formulas_dropped > 0);
    let lacks_parts = !book.unreadable_sheets.is_empty() || !book.unreadable_parts.is_empty();
    Ok(Book { sheets, incomplete: is_cut || lacks_parts || second.has_failed })
}

fn cells(sheet: &Worksheet) -> impl Iterator<Item = &xlsx::Cell> {
    sheet.rows.iter().flat_map(|row| &row.cells)
}

fn lacks_result(cell: &xlsx::Cell) -> bool {
    let is_blank = matches!(&cell.value, CellValue::String(text) if text.is_empty());
    cell.formula().is_some_and(|formula| !formula.is_empty()) && (is_blank || matches!(cell.value, CellValue::Empty))
}

fn styles(book: &XlsxDocument, epoch: Epoch) -> Vec<Style> {
    let Some(sheet) = &book.styles else { return Vec::new() };
    let mut formats = HashMap::new();
    let styles = (0..).zip(&sheet.cell_formats).map(|(index, style)| {
        let id = style.number_format_id;
        let parse = || Rc::new(NumberFormat::new(id, sheet.number_formats.get(&id).map(String::as_str)));
        let font = sheet.font_for(index).map(|font| Font {
            look: Look { is_struck: font.strike, ..Look::default() },
            name: font.name.as_deref().unwrap_or_default().into(),
        });
        Style { format: formats.entry(id).or_insert_with(parse).clone(), font: font.unwrap_or_default(), epoch }
    });
    styles.collect()
}

/// Shows a date that is stored in ISO 8601, as strict files have it, if its cell has the format of a date.
fn iso_date(stored: &DateTimeValue, style: &Style) -> Option<Cell> {
    let day =
        Date::new(stored.year.try_into().ok()?, stored.month.try_into().ok()?, stored.day.try_into().ok()?).ok()?;
    let seconds =
        f64::from(stored.hour * 3600 + stored.minute * 60 + stored.second) + f64::from(stored.millisecond) / 1e3;
    let days = f64::from(day.since(date(1899, 12, 30)).ok()?.get_days()) + seconds / 86_400.0;
    Some(Style { epoch: Epoch::Of1900, ..style.clone() }.number(days)).filter(|cell| cell.kind == Kind::Label)
}

impl Shared<'_> {
    fn show(&self, cell: &xlsx::Cell, at: At, markup: &CellMarkup) -> Option<Cell> {
        let style = self.styles.get(cell.style_index.unwrap_or(0) as usize).unwrap_or(&self.plain);
        let is_stand_in = self.zero_is_no_result && matches!(cell.value, CellValue::Number(0.0));
        if let Some(formula) =
            cell.formula().filter(|_| is_stand_in || lacks_result(cell) && !markup.text_results.contains(&at))
        {
            return Some(Cell::formula(formula));
        }
        let text = |rich: Option<&RichText>, plain: &str| {
            rich.map_or_else(|| style.text(&unescaped(plain)), |rich| style.rich_text(rich))
        };
        Some(match &cell.value {
            CellValue::Empty => return None,
            CellValue::Number(number) => style.number(*number),
            CellValue::String(plain) => text(markup.rich.get(&at), plain),
            CellValue::SharedString(index) => text(self.rich_strings.get(index), self.book.shared_strings.get(*index)?),
            CellValue::Boolean(value) => Cell::truth(*value),
            CellValue::Error(name) => Cell::text(name.clone()),
            CellValue::Date(date) => iso_date(date, style).unwrap_or_else(|| Cell::text(date.to_iso_string())),
        })
    }
}

impl<'a> SecondPass<'a> {
    fn read<T: Default>(
        &mut self,
        is_needed: bool,
        read: impl FnOnce(&mut Package<'a>) -> Result<T, ExtractError>,
    ) -> Result<T, ExtractError> {
        if !is_needed {
            return Ok(T::default());
        }
        match self.package.as_mut().map_err(|error| error.clone()).and_then(read) {
            Err(ExtractError::Damaged) => {
                self.has_failed = true;
                Ok(T::default())
            }
            outcome => outcome,
        }
    }
}
