//! Wraps the lines of a diff's picture into rows of columns.

use unicode_width::UnicodeWidthChar;

use super::lines::{Line, Style};
use super::{COLUMN, EDGE, WIDTH};
use crate::workspace::changes::patch::code_point;

const TAB_STOP: usize = 4;
/// The columns by which a line's further rows stand to the right of its first.
const HANG: usize = 2;
/// The most columns that a row leaves empty so as not to split a word.
const MOST_SLACK: usize = 16;

/// One row of the picture.
pub struct Row {
    pub style: Style,
    pub number: Option<usize>,
    /// Whether it begins its line.
    pub is_first: bool,
    /// The number of empty columns before its cells.
    pub indent: usize,
    pub cells: Vec<Cell>,
}

/// One character of a row.
#[derive(Clone, Copy)]
pub struct Cell {
    pub letter: char,
    pub columns: usize,
    pub is_highlighted: bool,
}

/// The strip at the left of the code, which holds the line's number and its sign.
#[derive(Clone, Copy)]
pub struct Gutter {
    pub digits: usize,
}

impl Gutter {
    pub fn of(lines: &[Line]) -> Gutter {
        Gutter { digits: lines.iter().filter_map(|line| line.number).max().unwrap_or(0).to_string().len() }
    }

    /// Returns the x at which the sign's column begins.
    pub fn sign_at(self) -> usize {
        EDGE + self.digits * COLUMN + COLUMN / 2
    }

    /// Returns the x at which the text of a row of this style begins.
    pub fn text_at(self, style: Style) -> usize {
        if matches!(style, Style::Code(_)) { EDGE + (self.digits + 2) * COLUMN } else { 2 * EDGE }
    }
}

/// Returns the number of columns that a character takes.
pub fn width(letter: char) -> usize {
    letter.width().unwrap_or(0)
}

/// Returns a line's rows. Those of code hang under its indentation, which may take up to half of the width.
pub fn wrap(line: &Line, gutter: Gutter, can_draw: impl Fn(char) -> bool) -> Vec<Row> {
    let columns = (WIDTH - EDGE - gutter.text_at(line.style)) / COLUMN;
    let cells = cells(line, can_draw);
    let own: usize = cells.iter().take_while(|cell| cell.letter.is_whitespace()).map(|cell| cell.columns).sum();
    let hanging = if matches!(line.style, Style::Code(_)) { (own + HANG).min(columns / 2) } else { 0 };
    let (mut rows, mut rest) = (Vec::new(), &cells[..]);
    while rows.is_empty() || !rest.is_empty() {
        let is_first = rows.is_empty();
        let indent = if is_first { 0 } else { hanging };
        let (taken, after) = rest.split_at(fitting(rest, columns - indent));
        let number = line.number.filter(|_| is_first);
        rows.push(Row { style: line.style, number, is_first, indent, cells: taken.to_vec() });
        rest = after;
    }
    rows
}

/// Returns a line's cells. A tab reaches to the next stop, and what cannot be drawn is written as its code point.
fn cells(line: &Line, can_draw: impl Fn(char) -> bool) -> Vec<Cell> {
    let (mut cells, mut column) = (Vec::new(), 0);
    for &(letter, is_highlighted) in &line.letters {
        let mut push = |letter| {
            let columns = if letter == '\t' { TAB_STOP - column % TAB_STOP } else { width(letter) };
            cells.push(Cell { letter, columns, is_highlighted });
            column += columns;
        };
        match letter {
            // This only asks for the symbol before it to be in colour.
            '\u{fe0f}' => {}
            _ if letter.is_whitespace() || can_draw(letter) => push(letter),
            _ => code_point(letter).chars().for_each(push),
        }
    }
    cells
}

/// Returns how many cells go into a row of that many columns. It ends after a space if it can, else between two words.
fn fitting(cells: &[Cell], columns: usize) -> usize {
    let within = |columns: usize| {
        let mut used = 0;
        let fits = |cell: &&Cell| {
            used += cell.columns;
            used <= columns
        };
        cells.iter().take_while(fits).count()
    };
    let most = within(columns).max(1);
    if most >= cells.len() {
        return cells.len();
    }
    let last_break = |is_break: fn(char, char) -> bool| {
        let fewest = within(columns.saturating_sub(MOST_SLACK)).max(1);
        (fewest..=most).rfind(|at| is_break(cells[at - 1].letter, cells[*at].letter))
    };
    let is_gap = |left: char, right: char| {
        (left == ' ' || width(left) > 1) && right != ' ' && !"，。、；：！？）》”\"',.;:)".contains(right)
    };
    last_break(is_gap).or_else(|| last_break(|left, _| left.is_ascii_punctuation() && left != '_')).unwrap_or(most)
}

#[cfg(test)]
mod tests {
    use super::super::words::plain;
    use super::*;
    use crate::base::model::Sign;

    fn wrapped(text: &str) -> Vec<String> {
        let line = Line { style: Style::Code(Sign::Added), number: Some(1), letters: plain(text) };
        let cell = |cell: &Cell| if cell.letter == '\t' { " ".repeat(cell.columns) } else { cell.letter.into() };
        let text = |row: &Row| " ".repeat(row.indent) + &row.cells.iter().map(cell).collect::<String>();
        wrap(&line, Gutter { digits: 3 }, |letter| letter != '🎉').iter().map(text).collect()
    }

    #[test]
    fn a_long_line_hangs_under_its_indentation() {
        assert_eq!(
            wrapped("\t\treturn send(customer, invoice, reminder_template, now)"),
            ["        return send(customer, invoice, ", "          reminder_template, now)"]
        );
        assert_eq!(wrapped(&"x".repeat(60)), ["x".repeat(50), format!("  {}", "x".repeat(10))]);
        assert_eq!(wrapped(&("长".repeat(25) + "。")), ["长".repeat(24), "  长。".to_owned()]);
        assert_eq!(wrapped(&(" ".repeat(60) + "x")), [" ".repeat(50), " ".repeat(35) + "x"]);
    }

    #[test]
    fn tabs_reach_their_stops_and_a_missing_symbol_is_named() {
        assert_eq!([wrapped("ab\tc🎉"), wrapped("")], [["ab  c‹U+1F389›"], [""]]);
    }
}
