//! Lays a page out line by line, with each field of a form and each ruled table at its place among the printed words.

use super::fields::Field;
use super::order::{self, CELL_GAP};
use super::piece::{Piece, SPACE_WIDTH, is_wide};
use crate::library::extract::columns::{self, Cell, Row};

/// The characters that a form prints where a field is to lie.
const PLACEHOLDERS: [char; 4] = ['_', '＿', '□', '☐'];
/// This stands for an empty field beside a filled one, so that no value is taken for its neighbour's.
const EMPTY: &str = "____";
const CHINESE_SPACE_WIDTH: f32 = 0.4;

/// A line that has been laid out.
#[derive(Clone)]
pub struct TextLine {
    pub middle: f32,
    /// The line's cells. There is at least one.
    pub cells: Row,
}

struct Line {
    middle: f32,
    pieces: Vec<Piece>,
    fields: Vec<Field>,
}

/// Takes out the text that is printed over a row of underscores, as in a form that was flattened.
pub fn take_written_on_blanks(pieces: &mut Vec<Piece>) -> Vec<Field> {
    let is_rule = |letter: &(char, f32)| matches!(letter.0, '_' | '＿');
    let mut blanks = Vec::new();
    for piece in pieces.iter() {
        let runs = piece.letters.chunk_by(|one, next| is_rule(one) && is_rule(next)).filter(|run| run.len() > 3);
        blanks.extend(runs.map(|run| (piece.baseline, run[0].1 - piece.size / 2.0..run[run.len() - 2].1)));
    }
    let is_on_blank = |piece: &mut Piece| {
        let is_here = |(baseline, width): &(f32, std::ops::Range<f32>)| {
            (piece.baseline - baseline).abs() < piece.size * 0.6 && width.contains(&piece.left)
        };
        blanks.iter().any(is_here) && !piece.is_blank() && !piece.letters.iter().any(is_rule)
    };
    let written = pieces.extract_if(.., is_on_blank).map(|piece| {
        Field::new(
            &piece.text(),
            (piece.left, piece.baseline - piece.size * 0.4),
            (piece.right(), piece.baseline + piece.size),
        )
    });
    written.collect()
}

/// Arranges words, fields and tables into lines. `tables` are written as they are, each on lines of its own.
pub fn lay_out(words: Vec<Piece>, mut fields: Vec<Field>, mut tables: Vec<Field>) -> Vec<TextLine> {
    let (turned, words): (Vec<_>, Vec<_>) = words.into_iter().partition(|word| word.is_turned);
    let line = |pieces: Vec<Piece>| Line { middle: pieces[0].middle(), pieces, fields: Vec::new() };
    let mut lines: Vec<Line> = order::lines(words).into_iter().map(line).collect();
    fields.sort_by(|one, other| other.top.total_cmp(&one.top));
    for field in fields {
        place(field, &mut lines);
    }
    tables.sort_by(|one, other| other.top.total_cmp(&one.top).then(one.left.total_cmp(&other.left)));
    for table in tables {
        let index = place_below(&table, table.top, &lines);
        lines.insert(index, Line { middle: table.top, pieces: Vec::new(), fields: vec![table] });
    }
    let turned = turned.into_iter().map(|word| TextLine {
        middle: word.middle(),
        cells: vec![Cell { text: word.text(), left: word.left, right: word.right() }],
    });
    let lines = lines.into_iter().map(|line| TextLine { middle: line.middle, cells: line.cells() });
    lines.filter(|line| !line.cells.is_empty()).chain(turned).collect()
}

/// Tells whether the lines hold a table of figures that has no ruling.
pub fn is_table(lines: &[TextLine]) -> bool {
    columns::has_table_of_figures(&lines.iter().map(|line| line.cells.clone()).collect::<Vec<_>>())
}

pub fn write(lines: Vec<TextLine>) -> String {
    let rows: Vec<Row> = lines.into_iter().map(|line| line.cells).collect();
    columns::write(&rows).join("\n")
}

impl TextLine {
    pub fn text(&self) -> String {
        self.cells.iter().map(|cell| cell.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    pub fn width(&self) -> f32 {
        self.cells[self.cells.len() - 1].right - self.cells[0].left
    }
}

/// Adds a field to the nearest line that runs through its height, or else on a line of its own.
fn place(field: Field, lines: &mut Vec<Line>) {
    let middle = (field.bottom + field.top) / 2.0;
    match nearest(&field, middle, lines, |line| (field.bottom - 1.0..field.top + 1.0).contains(&line.middle)) {
        Some(index) => lines[index].fields.push(field),
        None => {
            let index = place_below(&field, middle, lines);
            lines.insert(index, Line { middle, pieces: Vec::new(), fields: vec![field] });
        }
    }
}

/// Returns where a new line at this height belongs: under the nearest line above the field.
fn place_below(field: &Field, height: f32, lines: &[Line]) -> usize {
    let above = nearest(field, field.top, lines, |line| line.middle >= height);
    let first = above.map_or(0, |index| index + 1);
    let is_between =
        |line: &&Line| line.middle >= height && above.is_some_and(|index| line.middle <= lines[index].middle);
    first + lines[first..].iter().take_while(is_between).count()
}

fn nearest(field: &Field, height: f32, lines: &[Line], is_candidate: impl Fn(&Line) -> bool) -> Option<usize> {
    let candidates = lines.iter().enumerate().filter(|(_, line)| is_candidate(line));
    let distances = candidates.map(|(index, line)| (index, line.gap_to(field) + (line.middle - height).abs()));
    distances.min_by(|one, other| one.1.total_cmp(&other.1)).map(|(index, _)| index)
}

impl Line {
    fn gap_to(&self, field: &Field) -> f32 {
        let pieces = self.pieces.iter().map(|piece| (piece.left, piece.right()));
        let extents = pieces.chain(self.fields.iter().map(|other| (other.left, other.right)));
        extents.map(|(left, right)| (left - field.right).max(field.left - right).max(0.0)).fold(f32::MAX, f32::min)
    }

    fn cells(mut self) -> Row {
        self.drop_repeated_fields();
        self.fields.sort_by(|one, other| one.left.total_cmp(&other.left));
        let (mut cells, mut fields) = (Row::new(), self.fields.iter().peekable());
        // `covered` is the x at which the last field ends.
        let (mut covered, mut follows_field) = (f32::MIN, false);
        for piece in &self.pieces {
            for (index, &(letter, right)) in piece.letters.iter().enumerate() {
                let left = piece.start_of(index);
                let is_placeholder = PLACEHOLDERS.contains(&letter);
                // A box may reach a little over the end of its label.
                let is_reached = |field: &&Field| field.left < if is_placeholder { right } else { left + 0.5 };
                while let Some(field) = fields.next_if(is_reached) {
                    push_field(&mut cells, field);
                    (covered, follows_field) = (field.right, true);
                }
                if is_placeholder && (left < covered || follows_field && matches!(letter, '_' | '＿')) {
                    continue;
                }
                match cells.last_mut().map(|cell| ((left - cell.right) / piece.size, cell)) {
                    Some((gap @ ..CELL_GAP, cell)) => {
                        let has_space = index == 0 && piece.follows_space;
                        let is_spaced = follows_field || needs_space(&cell.text, letter, gap, has_space);
                        cell.text.extend(is_spaced.then_some(' ').into_iter().chain([letter]));
                        cell.right = right;
                    }
                    _ => cells.push(Cell { text: letter.into(), left, right }),
                }
                follows_field = false;
            }
        }
        fields.for_each(|field| push_field(&mut cells, field));
        // Struck-out words in a row need only one pair of marks.
        cells.iter_mut().for_each(|cell| cell.text = cell.text.replace("~~~~", "").replace("~~ ~~", " "));
        cells
    }

    /// Drops a field whose value is printed under it too, and empty fields if none is filled.
    fn drop_repeated_fields(&mut self) {
        self.fields.retain(|field| {
            let is_under = |piece: &&Piece| piece.left >= field.left - 1.0 && piece.left < field.right;
            let printed: String = self.pieces.iter().filter(is_under).map(Piece::text).collect();
            field.text.is_empty() || printed != field.text.replace(' ', "")
        });
        self.fields.dedup_by(|one, other| one.text == other.text && (one.left - other.left).abs() < 5.0);
        if self.fields.iter().all(|field| field.text.is_empty()) {
            self.fields.clear();
        }
    }
}

/// Whether a space belongs before a letter. Chinese is set with small gaps around figures, and between all characters
/// if it is justified, and those are no spaces.
fn needs_space(before: &str, letter: char, gap: f32, has_space: bool) -> bool {
    let pair = [before.chars().next_back().unwrap_or(' '), letter];
    match pair.into_iter().any(is_wide) {
        true => gap > CHINESE_SPACE_WIDTH || has_space && !pair.iter().any(char::is_ascii_digit),
        false => gap > SPACE_WIDTH || has_space,
    }
}

fn push_field(cells: &mut Row, field: &Field) {
    let text = if field.text.is_empty() { EMPTY } else { &field.text };
    match cells.last_mut() {
        Some(cell) => {
            cell.text.extend([" ", text]);
            cell.right = field.right;
        }
        None => cells.push(Cell { text: text.to_owned(), left: field.left, right: field.right }),
    }
}
