//! Lays a page out line by line, with each field of a form at its place among the printed words.

use super::fields::Field;
use super::piece::Piece;

/// These are printed for a field to lie over.
const PLACEHOLDERS: [char; 5] = ['_', '＿', '□', '☐', ' '];
/// This stands for an empty field beside a filled one, so that no value is taken for its neighbour's.
const EMPTY: &str = "____";
/// A gap of more than this share of the font's size is a space.
const SPACE_WIDTH: f32 = 0.15;
/// A wider gap than this is one between cells.
const CELL_GAP: f32 = 0.9;
/// Columns of prose have lines of at least this many times the font's size.
const PROSE_WIDTH: f32 = 14.0;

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

pub fn lay_out(mut pieces: Vec<Piece>, mut fields: Vec<Field>) -> String {
    pieces.retain(|piece| !piece.letters.is_empty());
    let (turned, mut pieces): (Vec<_>, Vec<_>) = pieces.into_iter().partition(|piece| piece.is_turned);
    // pdf_oxide has put columns of prose one after the other. Anything else is read across.
    let mut lines = lines_of(&pieces);
    if !is_prose(&lines) {
        pieces.sort_by(|one, other| other.middle().total_cmp(&one.middle()));
        lines = lines_of(&pieces);
    }
    fields.sort_by(|one, other| other.top.total_cmp(&one.top));
    for field in fields {
        place(field, &mut lines);
    }
    let texts = lines.into_iter().map(Line::text).filter(|text| !text.is_empty());
    texts.chain(turned.iter().map(Piece::text)).collect::<Vec<_>>().join("\n")
}

fn lines_of(pieces: &[Piece]) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    for piece in pieces {
        match lines.last_mut() {
            Some(line) if (line.middle - piece.middle()).abs() < piece.size.max(line.pieces[0].size) * 0.55 => {
                line.pieces.push(piece.clone())
            }
            _ => lines.push(Line { middle: piece.middle(), pieces: vec![piece.clone()], fields: Vec::new() }),
        }
    }
    lines
}

fn is_prose(lines: &[Line]) -> bool {
    let is_long = |line: &&Line| {
        line.pieces.iter().map(|piece| (piece.right() - piece.left) / piece.size).sum::<f32>() > PROSE_WIDTH
    };
    lines.iter().filter(is_long).count() * 3 > lines.len() * 2
}

/// Adds a field to the nearest line that runs through its height, or else on a line of its own under the nearest above.
fn place(field: Field, lines: &mut Vec<Line>) {
    let middle = (field.bottom + field.top) / 2.0;
    let nearest = |is_candidate: &dyn Fn(&Line) -> bool, height: f32| {
        let candidates = lines.iter().enumerate().filter(|(_, line)| is_candidate(line));
        let distances = candidates.map(|(index, line)| (index, line.gap_to(&field) + (line.middle - height).abs()));
        distances.min_by(|one, other| one.1.total_cmp(&other.1)).map(|(index, _)| index)
    };
    let beside = nearest(&|line| (field.bottom - 1.0..field.top + 1.0).contains(&line.middle), middle);
    let above = nearest(&|line| line.middle > middle, field.top);
    match beside {
        Some(index) => lines[index].fields.push(field),
        None => {
            let first = above.map_or(0, |index| index + 1);
            let is_between =
                |line: &&Line| line.middle > middle && above.is_some_and(|index| line.middle <= lines[index].middle);
            let index = first + lines[first..].iter().take_while(is_between).count();
            lines.insert(index, Line { middle, pieces: Vec::new(), fields: vec![field] });
        }
    }
}

impl Line {
    fn gap_to(&self, field: &Field) -> f32 {
        let pieces = self.pieces.iter().map(|piece| (piece.left, piece.right()));
        let extents = pieces.chain(self.fields.iter().map(|other| (other.left, other.right)));
        extents.map(|(left, right)| (left - field.right).max(field.left - right).max(0.0)).fold(f32::MAX, f32::min)
    }

    fn text(mut self) -> String {
        self.pieces.sort_by(|one, other| one.left.total_cmp(&other.left));
        self.drop_repeated_fields();
        self.fields.sort_by(|one, other| one.left.total_cmp(&other.left));
        let mut fields = self.fields.iter().peekable();
        // `end` is the x at which the text so far ends, and `covered` that at which its last field does.
        let (mut text, mut end, mut covered) = (String::new(), f32::MIN, f32::MIN);
        let mut follows_field = false;
        for piece in &self.pieces {
            for (index, &(letter, right)) in piece.letters.iter().enumerate() {
                let left = piece.start_of(index);
                let is_placeholder = PLACEHOLDERS.contains(&letter);
                // A box may reach a little over the end of its label.
                let is_reached = |field: &&Field| field.left < if is_placeholder { right } else { left + 0.5 };
                while let Some(field) = fields.next_if(is_reached) {
                    push_field(&mut text, field);
                    (end, covered, follows_field) = (field.right, field.right, true);
                }
                if is_placeholder && (left < covered || follows_field && matches!(letter, '_' | '＿' | ' ')) {
                    continue;
                }
                match (left - end) / piece.size {
                    CELL_GAP.. => separate(&mut text, '\t'),
                    gap if gap > SPACE_WIDTH || follows_field => separate(&mut text, ' '),
                    _ => {}
                }
                text.push(letter);
                (end, follows_field) = (right, false);
            }
        }
        fields.for_each(|field| push_field(&mut text, field));
        text.trim().to_owned()
    }

    /// Drops a field whose value is printed under it too, and empty fields if none is filled.
    fn drop_repeated_fields(&mut self) {
        self.fields.retain(|field| {
            let is_under = |piece: &&Piece| piece.left >= field.left - 1.0 && piece.left < field.right;
            let printed: String = self.pieces.iter().filter(is_under).map(Piece::text).collect();
            field.text.is_empty() || printed.trim() != field.text
        });
        self.fields.dedup_by(|one, other| one.text == other.text && (one.left - other.left).abs() < 5.0);
        if self.fields.iter().all(|field| field.text.is_empty()) {
            self.fields.clear();
        }
    }
}

fn push_field(text: &mut String, field: &Field) {
    separate(text, ' ');
    text.push_str(if field.text.is_empty() { EMPTY } else { &field.text });
}

fn separate(text: &mut String, separator: char) {
    text.truncate(text.trim_end_matches(' ').len());
    text.push(separator);
}
