//! A sheet as every format's reader hands it over, and its text: a line for each row, with tabs between the cells.

use std::collections::BTreeMap;

use office_oxide::xlsx::CellRef;

use super::format::Shown;
use crate::library::extract::table::{LABEL_CHARS, MERGED};
use crate::library::extract::{ExtractError, Limit, limits};

/// A row and a column, counted from 0.
pub type At = (u32, u32);

/// A sheet's filled cells, merges, comments and drawings, in the same form for every file format.
#[derive(Default)]
pub struct Sheet {
    pub name: String,
    pub is_hidden: bool,
    /// The first and the last cell of each merged range.
    pub merges: Vec<(At, At)>,
    pub comments: Vec<(At, String)>,
    /// The words of text boxes, shapes, charts and page margins.
    pub drawings: Vec<String>,
    cells: BTreeMap<At, Cell>,
}

/// A cell's text as it is shown, and what kind of value it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub text: String,
    pub kind: Kind,
}

/// What a cell holds. It decides how a merged cell is repeated, and which cells count as uncomputed formulas.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A word or a date.
    Label,
    Figure,
    /// A formula that has no stored result.
    Formula,
}

/// The bytes of text that a workbook may still give. Shared strings, merges and repeats let a small file ask for any
/// number.
pub struct Budget(usize);

impl Sheet {
    pub fn new(name: &str, is_hidden: bool) -> Sheet {
        Sheet { name: name.to_owned(), is_hidden, ..Sheet::default() }
    }

    pub fn put(&mut self, at: At, cell: Cell, budget: &mut Budget) -> Result<(), ExtractError> {
        budget.spend(cell.text.len() + 1)?;
        let text = one_line(cell.text);
        if !text.is_empty() {
            self.cells.insert(at, Cell { text, ..cell });
        }
        Ok(())
    }

    pub(super) fn count_formulas(&self) -> usize {
        self.cells.values().filter(|cell| cell.kind == Kind::Formula).count()
    }

    pub(super) fn into_text(mut self, budget: &mut Budget) -> Result<String, ExtractError> {
        self.spread_merged_cells(budget)?;
        let mut text = String::new();
        let mut last: Option<At> = None;
        for (&(row, column), cell) in &self.cells {
            let (breaks, tabs) = match last {
                None => (0, column),
                Some((last_row, last_column)) if last_row == row => (0, column - last_column),
                Some((last_row, _)) => ((row - last_row).min(2), column),
            };
            budget.spend((tabs as usize).saturating_sub(1))?;
            text.extend([&"\n".repeat(breaks as usize), &"\t".repeat(tabs as usize), &cell.text].map(String::as_str));
            last = Some((row, column));
        }
        let comments = self.comments.into_iter().map(|((row, column), comment)| {
            format!("{}{}: {}", CellRef::col_name(column), u64::from(row) + 1, one_line(comment))
        });
        for note in comments.chain(self.drawings) {
            budget.spend(note.len() + 1)?;
            text.extend(["\n", note.trim()]);
        }
        Ok(if self.is_hidden && !text.trim().is_empty() { format!("[Hidden sheet]\n{text}") } else { text })
    }

    /// Repeats each merged cell in those of its rows that hold anything, and a heading over each of its columns.
    fn spread_merged_cells(&mut self, budget: &mut Budget) -> Result<(), ExtractError> {
        for (first, last) in &self.merges {
            // Values may lie under a merged cell, where nobody sees them.
            for row in self.filled_rows(first.0, last.0).collect::<Vec<_>>() {
                budget.spend(1)?;
                let covered =
                    self.cells.range((row, first.1)..).map(|(at, _)| *at).take_while(|at| *at <= (row, last.1));
                for at in covered.filter(|at| at != first).collect::<Vec<_>>() {
                    self.cells.remove(&at);
                }
            }
        }
        let mut copies = Vec::new();
        for &(first, last) in &self.merges {
            let Some(cell) = self.cells.get(&first) else { continue };
            let is_short = cell.text.chars().nth(LABEL_CHARS).is_none();
            let is_label = is_short && cell.kind == Kind::Label;
            let text = match is_short {
                true if is_label => cell.text.clone(),
                true => format!("{MERGED} {}", cell.text),
                false => MERGED.to_owned(),
            };
            let below = self.filled_rows(first.0, last.0).skip(1).map(|row| (row, first.1));
            let columns = if is_label { self.columns_headed(first, last, budget)? } else { Vec::new() };
            for at in below.chain(columns.into_iter().map(|column| (first.0, column))) {
                budget.spend(text.len() + 1)?;
                copies.push((at, Cell { text: text.clone(), kind: Kind::Label }));
            }
        }
        self.cells.extend(copies);
        Ok(())
    }

    /// Returns the further columns whose own headings stand under a merged cell. A title, alone in its row, heads none.
    fn columns_headed(&self, first: At, last: At, budget: &mut Budget) -> Result<Vec<u32>, ExtractError> {
        let row = |row: u32, from: u32| self.cells.range((row, from)..=(row, u32::MAX));
        let under: Vec<_> = row(last.0.saturating_add(1), first.1).take_while(|(at, _)| at.1 <= last.1).collect();
        budget.spend(under.len())?;
        let is_title = first.1 == 0 && row(first.0, 0).nth(1).is_none();
        let is_heading =
            !is_title && under.first().is_some_and(|(at, cell)| at.1 == first.1 && cell.kind == Kind::Label);
        Ok(under.iter().skip(1).filter(|_| is_heading).map(|(at, _)| at.1).collect())
    }

    fn filled_rows(&self, first: u32, last: u32) -> impl Iterator<Item = u32> {
        let next_from = |row: u32| self.cells.range((row, 0)..).next().map(|(at, _)| at.0);
        std::iter::successors(next_from(first), move |row| next_from(row.checked_add(1)?))
            .take_while(move |row| *row <= last)
    }
}

impl Cell {
    /// Returns a cell of text. An amount that was typed as text is a figure still, but a code such as 007 is not.
    pub fn text(text: String) -> Cell {
        let bare = text.trim().trim_start_matches(['¥', '￥', '$', '-']).trim_end_matches(['元', '万']);
        let is_code = bare.starts_with('0') && !bare.starts_with("0.") || bare.len() > 10 && !bare.contains([',', '.']);
        let is_amount = !is_code
            && bare.starts_with(|first: char| first.is_ascii_digit())
            && bare.replace(',', "").parse::<f64>().is_ok();
        Cell { kind: if is_amount { Kind::Figure } else { Kind::Label }, text }
    }

    pub(in crate::library::extract) fn truth(value: bool) -> Cell {
        Cell::text(if value { "TRUE" } else { "FALSE" }.to_owned())
    }

    pub fn formula(formula: &str) -> Cell {
        Cell { text: format!("={}", formula.trim_start_matches('=')), kind: Kind::Formula }
    }
}

impl From<Shown> for Cell {
    fn from(shown: Shown) -> Cell {
        match shown {
            Shown::Figure(text) => Cell { text, kind: Kind::Figure },
            Shown::Moment(text) => Cell { text, kind: Kind::Label },
        }
    }
}

impl Budget {
    pub fn new() -> Budget {
        Budget(limits::TEXT_BYTES)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), ExtractError> {
        self.0 = self.0.checked_sub(bytes).ok_or(ExtractError::TooLarge(Limit::Text))?;
        Ok(())
    }
}

/// Puts a space for each break or tab, which would else begin a row or a cell.
fn one_line(text: String) -> String {
    let is_break = |letter| matches!(letter, '\t'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    if !text.contains(is_break) && text.trim().len() == text.len() {
        return text;
    }
    text.split(is_break).map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(rows: &str, merges: &[(At, At)]) -> Result<String, ExtractError> {
        let (mut sheet, mut budget) = (Sheet { merges: merges.to_vec(), ..Sheet::default() }, Budget::new());
        for (row, line) in (0..).zip(rows.lines()) {
            for (column, text) in (0..).zip(line.split('|')) {
                sheet.put((row, column), Cell::text(text.to_owned()), &mut budget)?;
            }
        }
        sheet.into_text(&mut budget).map(|text| text.replace('\t', "|"))
    }

    #[test]
    fn a_merged_label_is_repeated_and_a_merged_figure_is_marked() {
        let merges = [((0, 0), (2, 0)), ((0, 2), (1, 2))];
        let expected = "销售部|甲|500\n销售部|乙|(merged) 500\n销售部|丙|7";
        assert_eq!(text("销售部|甲|500\n旧值|乙|500\n|丙|7", &merges).unwrap(), expected);
    }

    #[test]
    fn a_heading_stands_over_each_of_its_columns_but_a_title_or_a_total_only_once() {
        let merges = [((0, 0), (1, 2)), ((2, 1), (2, 2)), ((4, 0), (4, 1))];
        let expected = "年报\n\n部门|上半年|上半年\n|一月|二月\n合计||9";
        assert_eq!(text("年报\n\n部门|上半年\n|一月|二月\n合计||9", &merges).unwrap(), expected);
    }

    #[test]
    fn a_merge_costs_only_the_cells_that_are_filled() {
        assert_eq!(text("甲", &[((0, 0), (u32::MAX, u32::MAX)), ((5, 5), (0, 0))]).unwrap(), "甲");
    }

    #[test]
    fn breaks_and_tabs_stay_inside_their_cell() {
        assert_eq!(text("|12\r34\t56 |x", &[]).unwrap(), "|12 34 56|x");
    }
}
