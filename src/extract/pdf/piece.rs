//! A run of text at its place on a page, in points from the bottom left.

use pdf_oxide::layout::TextSpan;

use super::frame::Frame;

#[derive(Clone)]
pub struct Piece {
    /// Each character, and the x at which it ends.
    pub letters: Vec<(char, f32)>,
    pub left: f32,
    pub baseline: f32,
    pub size: f32,
    /// The file itself sets it above or below its baseline, by this share of its size.
    pub rise: f32,
    /// It does not run from left to right.
    pub is_turned: bool,
}

impl Piece {
    pub fn new(span: &TextSpan, frame: Frame) -> Piece {
        let origin = frame.origin(span);
        let (left, baseline) = origin.unwrap_or((span.bbox.x, span.bbox.y));
        let count = span.text.chars().count();
        let known = Some(&span.char_widths).filter(|widths| widths.len() == count);
        let width_of = |index: usize| known.map_or(span.bbox.width / count as f32, |widths| widths[index]);
        let letters = span.text.chars().enumerate().scan(left, |right, (index, letter)| {
            *right += width_of(index);
            Some((letter, *right))
        });
        Piece {
            letters: letters.collect(),
            left,
            baseline,
            size: span.font_size,
            rise: span.text_rise,
            is_turned: origin.is_none(),
        }
    }

    pub fn text(&self) -> String {
        self.letters.iter().map(|(letter, _)| letter).collect()
    }

    pub fn right(&self) -> f32 {
        self.letters.last().map_or(self.left, |(_, right)| *right)
    }

    /// Returns the x at which a character begins.
    pub fn start_of(&self, index: usize) -> f32 {
        index.checked_sub(1).map_or(self.left, |before| self.letters[before].1)
    }

    /// Returns the y of the middle of its letters.
    pub fn middle(&self) -> f32 {
        self.baseline + self.size * 0.35
    }

    pub fn is_blank(&self) -> bool {
        self.letters.iter().all(|(letter, _)| letter.is_whitespace())
    }
}
