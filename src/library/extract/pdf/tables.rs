//! Writes out a page's ruled tables, cell by cell.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::fields::Field;
use super::grid::Grid;
use super::piece::{Piece, is_wide};
use super::rows::{self, TextLine};
use crate::library::extract::table::{Lines, Slot, Table, is_figure};

/// A grid with text in less than one of so many cells belongs to a chart.
const SPARSEST: usize = 12;
/// A line that leaves less than this many points of its cell free may have been wrapped.
const FULL_WITHIN: f32 = 20.0;
/// Lines of two cells are level if their middles are this many points apart at most.
const LEVEL_WITHIN: f32 = 4.0;

/// Takes what lies in a grid off the page, and returns it as the text of a table at its place.
pub fn take(grid: &Grid, words: &mut Vec<Piece>, fields: &mut Vec<Field>) -> Option<Field> {
    let cell_of_word = |word: &Piece| grid.cell_at(word.left.midpoint(word.right()), word.middle());
    let cell_of_field = |it: &Field| grid.cell_at(it.left.midpoint(it.right), it.bottom.midpoint(it.top));
    let mut contents: BTreeMap<(usize, usize), (Vec<Piece>, Vec<Field>)> = BTreeMap::new();
    for (cell, word) in words.iter().filter_map(|word| Some((cell_of_word(word)?, word))) {
        contents.entry(cell).or_default().0.push(word.clone());
    }
    let count =
        (0..).zip(&grid.cells).map(|(row, cells)| (0..).zip(cells).filter(|(at, it)| **it == (row, *at)).count());
    if contents.len() < 2 || contents.len() * SPARSEST < count.sum() {
        return None;
    }
    words.retain(|word| cell_of_word(word).is_none());
    for field in fields.extract_if(.., |field| cell_of_field(field).is_some()) {
        contents.entry(cell_of_field(&field)?).or_default().1.push(field);
    }

    let mut table = Table::default();
    for (row, cells) in grid.cells.iter().enumerate() {
        let (mut slots, mut texts, mut column) = (Vec::new(), Vec::new(), 0);
        for run in cells.chunk_by(PartialEq::eq) {
            let (words, fields) = contents.remove(&run[0]).unwrap_or_default();
            let mut lines = rows::lay_out(words, fields, Vec::new());
            join_wrapped_figures(&mut lines, grid.xs[column + run.len()] - grid.xs[column]);
            slots.push(Slot { left: column as i64, continues: run[0].0 < row });
            texts.push(lines);
            column += run.len();
        }
        for cells in rows_within(&texts).into_iter().filter(|cells| cells.iter().any(|text| !text.is_empty())) {
            table.push_row(cells.into_iter().map(|text| Lines { text, has_table: false }).collect(), &slots);
        }
    }
    let mut written = Lines::default();
    table.write(&mut written);
    let (left, top, right, bottom) = (grid.xs[0], grid.ys[0], *grid.xs.last()?, *grid.ys.last()?);
    Some(Field { text: written.text.trim_end().to_owned(), left, bottom, right, top })
}

/// Rejoins a figure such as 1,234,567.89 that a narrow column has broken over several lines.
fn join_wrapped_figures(lines: &mut Vec<TextLine>, room: f32) {
    static LONG_FIGURE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[-(¥￥$]?(\d{1,3}(,\d{3})+(\.\d+)?|\d+\.\d+|\d{12,})[)%]?$").expect("the pattern is valid")
    });
    let whole: String = lines.iter().map(TextLine::text).collect();
    let Some((_, broken)) = lines.split_last() else { return };
    let is_full = |line: &TextLine| room - line.width() < FULL_WITHIN || line.text() == "-";
    if !broken.is_empty() && broken.iter().all(is_full) && LONG_FIGURE.is_match(&whole) {
        lines.truncate(1);
        lines[0].cells.truncate(1);
        lines[0].cells[0].text = whole;
    }
}

/// Returns the texts of a row's cells. An invoice rules no lines between its items, so where a cell has one figure
/// under another, each line is a row.
fn rows_within(cells: &[Vec<TextLine>]) -> Vec<Vec<String>> {
    if let [alone] = cells {
        return vec![vec![rows::write(alone.clone())]];
    }
    let has_stack = |lines: &Vec<TextLine>| lines.iter().filter(|line| is_figure(&line.text())).count() > 1;
    if !cells.iter().any(has_stack) || cells.iter().filter(|lines| lines.len() > 1).count() < 2 {
        return vec![cells.iter().map(|lines| run_together(lines.iter())).collect()];
    }
    let mut lines: Vec<_> =
        cells.iter().enumerate().flat_map(|(at, it)| it.iter().map(move |line| (at, line))).collect();
    lines.sort_by(|one, other| other.1.middle.total_cmp(&one.1.middle));
    let row = |level: &[(usize, &TextLine)]| {
        let text = |column| run_together(level.iter().filter(|(at, _)| *at == column).map(|(_, line)| *line));
        (0..cells.len()).map(text).collect()
    };
    lines.chunk_by(|one, next| one.1.middle - next.1.middle <= LEVEL_WITHIN).map(row).collect()
}

/// Joins the lines of a cell. Chinese wraps anywhere, and so gets no space.
fn run_together<'a>(lines: impl Iterator<Item = &'a TextLine>) -> String {
    lines.map(TextLine::text).fold(String::new(), |mut text, line| {
        if !(text.is_empty() || text.ends_with(is_wide) && line.starts_with(is_wide)) {
            text.push(' ');
        }
        text + &line
    })
}
