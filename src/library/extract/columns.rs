//! Lines up the cells of a table that has no ruling, so that an empty cell leaves the next one under its own heading.

use std::ops::Range;

use super::table::is_figure;

/// Rows that make more columns than this are no table.
const MOST_COLUMNS: usize = 64;
/// A table has at least this many rows of several cells.
const FEWEST_ROWS: usize = 3;

/// A stretch of a line's text, with wide gaps on both sides.
#[derive(Clone)]
pub struct Cell {
    pub text: String,
    pub left: f32,
    pub right: f32,
}

/// The cells of a line, from left to right.
pub type Row = Vec<Cell>;

struct Column {
    left: f32,
    right: f32,
    /// Whether the row of headings has a cell in it, and whether any other row has.
    has_heading: bool,
    has_body: bool,
}

/// Returns a line for each row, with tabs between its cells and one more for each column that it leaves empty.
pub fn write(rows: &[Row]) -> Vec<String> {
    let mut lines: Vec<String> = rows.iter().map(|row| line(row, &[])).collect();
    for table in tables(rows) {
        let columns = columns(&rows[table.clone()]);
        for index in table.filter(|index| rows[*index].len() > 1) {
            lines[index] = line(&rows[index], &columns);
        }
    }
    lines
}

/// Tells whether the rows hold a table with figures in it.
pub fn has_table_of_figures(rows: &[Row]) -> bool {
    let has_figure = |row: &&Row| row.len() > 1 && row.iter().any(|cell| is_figure(&cell.text));
    tables(rows).any(|table| rows[table].iter().filter(has_figure).count() > 1)
}

/// Returns the runs of rows that have several cells. One line alone, such as a subheading, does not end a run.
fn tables(rows: &[Row]) -> impl Iterator<Item = Range<usize>> {
    let split: Vec<usize> = (0..rows.len()).filter(|index| rows[*index].len() > 1).collect();
    let runs = split.chunk_by(|one, next| next - one <= 2).filter(|run| run.len() >= FEWEST_ROWS);
    runs.map(|run| run[0]..run[run.len() - 1] + 1).collect::<Vec<_>>().into_iter()
}

/// Returns a table's columns, each made of cells that overlap from row to row.
fn columns(table: &[Row]) -> Vec<Column> {
    let mut rows: Vec<(usize, &Row)> = table.iter().enumerate().filter(|(_, row)| row.len() > 1).collect();
    // The fullest rows come first, so that a cell which spans columns is known for one.
    rows.sort_by_key(|(_, row)| std::cmp::Reverse(row.len()));
    let (mut columns, fullest) = (Vec::<Column>::new(), rows.first().map_or(0, |(_, row)| row.len()));
    for (index, row) in rows {
        let is_heading = index == 0 && !row.iter().any(|cell| is_figure(&cell.text));
        for cell in row {
            let new = Column { left: cell.left, right: cell.right, has_heading: is_heading, has_body: !is_heading };
            let first = columns.partition_point(|column| column.right < cell.left);
            match columns[first..].iter().take_while(|column| column.left <= cell.right).count() {
                0 if columns.len() == MOST_COLUMNS => return Vec::new(),
                0 => columns.insert(first, new),
                1 => columns[first].take_in(&new),
                _ => {}
            }
        }
    }
    // A heading that is set to the left misses figures that are set to the right.
    let mut spare = columns.len().saturating_sub(fullest);
    columns.dedup_by(|next, column| {
        let is_pair = spare > 0 && column.has_heading != next.has_heading && column.has_body != next.has_body;
        if is_pair {
            column.take_in(next);
            spare -= 1;
        }
        is_pair
    });
    columns
}

impl Column {
    fn take_in(&mut self, other: &Column) {
        (self.left, self.right) = (self.left.min(other.left), self.right.max(other.right));
        self.has_heading |= other.has_heading;
        self.has_body |= other.has_body;
    }
}

fn line(row: &Row, columns: &[Column]) -> String {
    let (mut text, mut tabs) = (String::new(), 0);
    for (index, cell) in row.iter().enumerate() {
        let column = columns.partition_point(|column| column.right < cell.left).max(tabs + usize::from(index > 0));
        text.extend(std::iter::repeat_n('\t', column - tabs));
        text.push_str(&cell.text);
        tabs = column;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Lines up typed rows, in which each word is a cell at the place where it is typed.
    fn lined_up(typed: &[&str]) -> String {
        let word = regex_lite::Regex::new(r"\S+").unwrap();
        let cell = |found: regex_lite::Match| Cell {
            text: found.as_str().into(),
            left: found.start() as f32,
            right: found.end() as f32 - 0.5,
        };
        let rows: Vec<Row> = typed.iter().map(|line| word.find_iter(line).map(cell).collect()).collect();
        write(&rows).join("/").replace('\t', "|")
    }

    #[test]
    fn an_empty_cell_keeps_its_place() {
        let expected = "day|in|out|left/1|500||1500/2||200|1300";
        assert_eq!(lined_up(&["day in   out  left", "1   500       1500", "2        200  1300"]), expected);
        let to_the_right =
            ["day in     out     left", "1      500               1500", "2              200       1300"];
        assert_eq!(lined_up(&to_the_right), expected);
        assert_eq!(lined_up(&["a  5     9", "note", "b     7  2", "      1  1"]), "a|5||9/note/b||7|2/||1|1");
    }

    #[test]
    fn a_heading_over_two_columns_does_not_join_them() {
        let table = ["name amounts  sum", "a    1    2   3", "b         4   4"];
        assert_eq!(lined_up(&table), "name|amounts||sum/a|1|2|3/b||4|4");
    }

    #[test]
    fn two_lines_are_no_table() {
        assert_eq!(lined_up(&["from    to", "    at       on"]), "from|to/at|on");
    }
}
