//! Mends the figures that pdf_oxide gets wrong in ordinary text.
//!
//! It joins two whole numbers that stand close together with a decimal point, so the cells 12 and 5 become 12.5. It
//! takes the point out of a number that seems too wide. And it sets an exponent on the line, so 10⁵ becomes 105.
//! It also leaves the signs of a symbol font as their codes, so that 50 μg has no μ.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use pdf_oxide::layout::{TextChar, TextSpan};

use super::frame::Frame;
use super::piece::Piece;
use crate::library::extract::script::Script;
use crate::library::extract::symbols::Font;

/// pdf_oxide puts a point into a gap of at least this share of the font's size.
const INVENTED_POINT_WIDTH: f32 = 0.39;
/// A raised or lowered run is at most this large beside its number.
const SCRIPT_SIZE: f32 = 0.87;
/// So much of the text before an exponent serves to find it again.
const CONTEXT_CHARS: usize = 8;
/// Each mend searches the page's text, so a page that needs more is laid out afresh.
const MAX_MENDS: usize = 200;

/// A stretch of a page's text that must be replaced.
pub struct Mend {
    wrong: String,
    right: String,
}

/// The characters that are really drawn on a page, by their x and y in tenths of a point.
struct Glyphs(BTreeSet<(char, i32, i32)>);

/// Corrects the pieces, and returns the same corrections for pdf_oxide's text. `drawn` is slow, and seldom called.
pub fn mend(pieces: &mut [Piece], frame: Frame, drawn: impl FnOnce() -> Vec<TextChar>) -> Vec<Mend> {
    let glyphs = LazyCell::new(|| Glyphs::new(drawn(), frame));
    let mut mends = Vec::new();
    for Piece { letters, font, .. } in pieces.iter_mut() {
        // pdf_oxide knows the plain codes of Symbol. And a longer span may go on in another font than it names.
        let has_codes = *font != Font::Symbol && letters.iter().filter(|(letter, _)| *letter != ' ').count() == 1;
        for (letter, _) in letters {
            let sign = if has_codes { font.read(*letter) } else { font.symbol(*letter) };
            if sign != *letter {
                mends.push(Mend { wrong: std::mem::replace(letter, sign).into(), right: sign.into() });
            }
        }
    }
    for piece in pieces.iter_mut().filter(|piece| !piece.is_turned) {
        if let Some(point) = wide_point(piece).filter(|point| glyphs.lack(piece, *point)) {
            let wrong = piece.text();
            piece.letters[point].0 = ' ';
            mends.push(Mend { wrong, right: piece.text() });
        }
    }
    for (number, small) in small_neighbours(pieces) {
        let script = glyphs.script(&pieces[number], &pieces[small]);
        let (run, end) = (pieces[small].text(), pieces[small].right());
        let written = script.write(&run);
        if written != run {
            let letters = &mut pieces[number].letters;
            let before: String =
                letters[letters.len().saturating_sub(CONTEXT_CHARS)..].iter().map(|one| one.0).collect();
            mends.push(Mend { wrong: format!("{before}{run}"), right: format!("{before}{written}") });
            letters.extend(written.chars().map(|letter| (letter, end)));
            pieces[small].letters.clear();
        }
    }
    mends
}

/// Returns whether a number that is a span of its own stands in the text with a space for its point.
pub fn lost_a_point(spans: &[TextSpan], text: &str) -> bool {
    // Only a span that lacks the width of some character is taken for too wide.
    let unmeasured =
        spans.iter().filter(|span| span.char_widths.len() < span.text.len() && span.text.parse::<f64>().is_ok());
    unmeasured.filter(|span| span.text.contains('.')).any(|span| text.contains(&span.text.replace('.', " ")))
}

/// Returns the text with the mends made, or `None` if it is not certain where one of them belongs.
pub fn apply(mends: &[Mend], mended: &[Piece], mut text: String) -> Option<String> {
    let truth = LazyCell::new(|| mended.iter().map(Piece::text).collect::<String>());
    let mut counts = BTreeMap::new();
    for Mend { wrong, right } in mends {
        *counts.entry((wrong.trim(), right.trim())).or_insert(0) += 1;
    }
    if counts.len() > MAX_MENDS {
        return None;
    }
    for ((wrong, right), count) in counts {
        if text.matches(wrong).count() != count || truth.contains(wrong) {
            return None;
        }
        text = text.replace(wrong, right);
    }
    Some(text)
}

/// Returns the position of a point that follows nothing but digits, and is wide enough to have been a gap.
fn wide_point(piece: &Piece) -> Option<usize> {
    let point = piece.letters.iter().position(|(letter, _)| !letter.is_ascii_digit()).filter(|point| *point > 0)?;
    let (letter, right) = piece.letters[point];
    let is_between_digits = letter == '.' && piece.letters.get(point + 1)?.0.is_ascii_digit();
    (is_between_digits && right - piece.start_of(point) > piece.size * INVENTED_POINT_WIDTH).then_some(point)
}

/// Returns each piece that ends in a digit and is touched by a smaller or shifted one, and that one.
fn small_neighbours(pieces: &[Piece]) -> Vec<(usize, usize)> {
    let ends_in_digit = |index: &usize| pieces[*index].letters.last().is_some_and(|(last, _)| last.is_ascii_digit());
    let mut numbers: Vec<usize> = (0..pieces.len()).filter(ends_in_digit).collect();
    numbers.sort_by(|one, other| pieces[*one].right().total_cmp(&pieces[*other].right()));
    let pairs = pieces.iter().enumerate().filter(|(_, piece)| !piece.is_blank() && !piece.is_turned).filter_map(
        |(index, small)| {
            let reach = small.size * 0.3;
            let near = &numbers[numbers.partition_point(|number| pieces[*number].right() < small.left - reach)..];
            let mut near = near.iter().take_while(|number| pieces[**number].right() <= small.left + reach);
            let number = near.find(|number| {
                let number = &pieces[**number];
                let stands_out = small.size <= number.size * SCRIPT_SIZE
                    || (small.rise - number.rise).abs() > 0.2 && number.rise == 0.0;
                stands_out && (small.baseline - number.baseline).abs() < number.size * 0.7
            })?;
            Some((*number, index))
        },
    );
    pairs.collect()
}

impl Glyphs {
    fn new(drawn: Vec<TextChar>, frame: Frame) -> Glyphs {
        let places = drawn.iter().map(|glyph| (glyph.char, frame.turn(glyph.origin_x, glyph.origin_y)));
        Glyphs(places.map(|(letter, (x, y))| (letter, tenths(x), tenths(y))).collect())
    }

    /// Returns the baseline of a character that begins between two x, near the line of a piece.
    fn baseline(&self, letter: char, from: f32, to: f32, piece: &Piece) -> Option<f32> {
        let column = self
            .0
            .range((letter, tenths(from), i32::MIN)..)
            .take_while(|glyph| (glyph.0, glyph.1) <= (letter, tenths(to)));
        let offsets = column.map(|glyph| glyph.2 as f32 / 10.0 - piece.baseline);
        let nearest = offsets.min_by(|one, other| one.abs().total_cmp(&other.abs()))?;
        (nearest.abs() < piece.size).then_some(piece.baseline + nearest)
    }

    fn first_of(&self, piece: &Piece) -> Option<f32> {
        self.baseline(piece.letters.first()?.0, piece.left - 1.0, piece.left + 1.0, piece)
    }

    /// Returns whether a piece is drawn where it says, but without the point at this position.
    fn lack(&self, piece: &Piece, point: usize) -> bool {
        self.first_of(piece).is_some() && self.baseline('.', piece.left, piece.letters[point].1, piece).is_none()
    }

    /// Returns whether `small` is raised or lowered beside `number`. pdf_oxide moves a raised run down to the line, so
    /// only its glyphs tell where it was.
    fn script(&self, number: &Piece, small: &Piece) -> Script {
        let baseline = self.first_of(small).unwrap_or(small.baseline);
        match (baseline - number.baseline + small.rise * small.size) / number.size {
            0.15.. => Script::Super,
            ..-0.07 => Script::Sub,
            _ => Script::Normal,
        }
    }
}

fn tenths(points: f32) -> i32 {
    (points * 10.0).round() as i32
}
