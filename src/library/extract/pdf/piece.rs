//! A run of text at its place on a page, in points from the bottom left.

use pdf_oxide::layout::TextSpan;

use super::frame::Frame;
use crate::library::extract::symbols::Font;

/// A gap of more than this share of the font's size parts two words.
pub const SPACE_WIDTH: f32 = 0.15;

/// A span or a word of a page's text, with the position of each character.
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
    /// A space is written before it.
    pub follows_space: bool,
    pub font: Font,
    /// The x at which each character is really drawn, if that is known. `letters` leaves out the gaps between them.
    starts: Vec<f32>,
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
        let is_upright = frame.is_upright() && span.page_rotation_applied == 0;
        let starts = Some(&span.char_x_offsets).filter(|xs| is_upright && xs.len() == count && xs.is_sorted());
        Piece {
            letters: letters.collect(),
            left,
            baseline,
            size: span.font_size,
            rise: span.text_rise,
            is_turned: origin.is_none(),
            follows_space: false,
            // The name of a font's subset has a prefix, as in `ABCDEF+Wingdings-Regular`.
            font: Font::named(span.font_name.rsplit('+').next().unwrap_or_default().trim_end_matches("-Regular")),
            starts: starts.cloned().unwrap_or_default(),
        }
    }

    /// Cuts it at each space and gap, as one span may run through several cells of a table.
    pub fn words(&self) -> Vec<Piece> {
        if self.is_turned {
            return if self.is_blank() { Vec::new() } else { vec![self.clone()] };
        }
        let (mut words, mut follows_space, mut end) = (Vec::<Piece>::new(), false, self.left);
        for (index, &(letter, right)) in self.letters.iter().enumerate() {
            let left = self.starts.get(index).copied().unwrap_or(end);
            let widest = self.starts.get(index + 1).map_or(f32::MAX, |next| next - left);
            // A span that lacks its widths has them shared out evenly, which is too little for Chinese.
            let is_square = is_wide(letter) && index + 1 < self.starts.len();
            end = left + if is_square { self.size } else { right - self.start_of(index) }.min(widest);
            match words.last_mut() {
                _ if letter.is_whitespace() => follows_space = true,
                Some(word) if !follows_space && left - word.right() <= SPACE_WIDTH * self.size => {
                    word.letters.push((letter, end));
                }
                _ => words.push(Piece {
                    letters: vec![(letter, end)],
                    left,
                    follows_space: std::mem::take(&mut follows_space),
                    starts: Vec::new(),
                    ..*self
                }),
            }
        }
        words
    }

    pub fn text(&self) -> String {
        self.letters.iter().map(|(letter, _)| letter).collect()
    }

    pub fn right(&self) -> f32 {
        self.letters.last().map_or(self.left, |(_, right)| *right)
    }

    /// Returns the x at which a character begins.
    pub(super) fn start_of(&self, index: usize) -> f32 {
        index.checked_sub(1).map_or(self.left, |before| self.letters[before].1)
    }

    pub(super) fn centre_of(&self, index: usize) -> f32 {
        self.start_of(index).midpoint(self.letters[index].1)
    }

    /// Returns the y of the middle of its letters.
    pub(in crate::library) fn middle(&self) -> f32 {
        self.baseline + self.size * 0.35
    }

    pub fn is_blank(&self) -> bool {
        self.letters.iter().all(|(letter, _)| letter.is_whitespace())
    }
}

/// Tells whether a character is Chinese or Japanese, or one of their punctuation marks.
pub fn is_wide(letter: char) -> bool {
    matches!(letter, '\u{2e80}'..='\u{9fff}' | '\u{ff00}'..='\u{ff60}')
}
