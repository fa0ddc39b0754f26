//! Paints the rows of a diff's picture.

use std::ops::Range;

use image::RgbImage;

use super::glyphs::Glyphs;
use super::lines::Style;
use super::rows::{Gutter, Row};
use super::{COLUMN, EDGE, MOST_HEIGHT, ROW, WIDTH};
use crate::base::model::Sign;
use crate::workspace::changes::render::symbol;

type Colour = [u8; 3];

const WHITE: Colour = [0xff, 0xff, 0xff];
const BLACK: Colour = [0x1f, 0x23, 0x28];
const GREY: Colour = [0x6e, 0x77, 0x81];
const BLUE: Colour = [0x09, 0x69, 0xda];
const SLATE: Colour = [0x32, 0x3c, 0x4a];
const PALE_BLUE: Colour = [0xdd, 0xe8, 0xf6];
const GREEN: Colour = [0x11, 0x63, 0x29];
const RED: Colour = [0xb3, 0x1d, 0x28];
const ADDED_LINE: Colour = [0xe0, 0xfa, 0xe6];
const REMOVED_LINE: Colour = [0xff, 0xeb, 0xe9];
pub const ADDED_WORD: Colour = [0x96, 0xe6, 0xaa];
pub const REMOVED_WORD: Colour = [0xff, 0xb4, 0xb0];

/// Returns the picture, or `None` if it would be too high.
pub fn paint(rows: &[Row], gutter: Gutter, glyphs: &Glyphs) -> Option<RgbImage> {
    let total = Some(rows.iter().map(|row| height(row.style)).sum::<usize>()).filter(|total| *total <= MOST_HEIGHT)?;
    let mut pixels = Vec::with_capacity(WIDTH * total * 3);
    for row in rows {
        let mut band = Band { pixels: vec![WHITE; WIDTH * height(row.style)], glyphs };
        band.draw(row, gutter);
        pixels.extend_from_slice(band.pixels.as_flattened());
    }
    RgbImage::from_raw(WIDTH as u32, total as u32, pixels)
}

fn height(style: Style) -> usize {
    match style {
        Style::Skip | Style::Space => 18,
        Style::Title | Style::Note => ROW + 12,
        Style::Heading | Style::Code(_) => ROW,
    }
}

/// The pixels of one row.
struct Band<'a> {
    pixels: Vec<Colour>,
    glyphs: &'a Glyphs,
}

impl Band<'_> {
    fn draw(&mut self, row: &Row, gutter: Gutter) {
        let (paper, highlight, ink, margin_ink) = match row.style {
            Style::Code(Sign::Added) => (ADDED_LINE, ADDED_WORD, BLACK, GREEN),
            Style::Code(Sign::Removed) => (REMOVED_LINE, REMOVED_WORD, BLACK, RED),
            Style::Code(Sign::Kept) | Style::Heading | Style::Space => (WHITE, WHITE, BLACK, GREY),
            Style::Note => (WHITE, WHITE, GREY, GREY),
            Style::Title => (SLATE, SLATE, WHITE, WHITE),
            Style::Skip => (PALE_BLUE, PALE_BLUE, GREY, GREY),
        };
        self.fill(0..WIDTH, paper);
        if let Some(number) = row.number {
            let digits = format!("{number:>0$}", gutter.digits);
            digits.chars().enumerate().for_each(|(at, digit)| self.write(digit, EDGE + at * COLUMN, GREY));
        }
        if let (Style::Code(sign), true) = (row.style, row.is_first) {
            self.write(symbol(sign), gutter.sign_at(), margin_ink);
        }
        let mut x = gutter.text_at(row.style) + row.indent * COLUMN;
        for cell in &row.cells {
            let end = x + cell.columns * COLUMN;
            if cell.is_highlighted {
                self.fill(x..end, highlight);
            }
            match cell.letter {
                // Without an arrow, a tab that took the place of spaces would look like them.
                '\t' if cell.is_highlighted => self.write('→', x, GREY),
                // This mostly stands for a part of a long line, and is easy to miss.
                '…' if matches!(row.style, Style::Code(_)) && !cell.is_highlighted => {
                    self.fill(x..end, PALE_BLUE);
                    self.write('…', x, BLUE);
                }
                letter => self.write(letter, x, ink),
            }
            x = end;
        }
    }

    fn fill(&mut self, xs: Range<usize>, colour: Colour) {
        for line in self.pixels.chunks_mut(WIDTH) {
            line.get_mut(xs.clone()).unwrap_or_default().fill(colour);
        }
    }

    /// Draws a character whose column begins at `left`. What reaches beyond the band is left out.
    fn write(&mut self, letter: char, left: usize, colour: Colour) {
        let top = (self.pixels.len() / WIDTH).saturating_sub(ROW) / 2;
        for &(x, y, ink) in self.glyphs.get(letter).into_iter().flatten() {
            let place = left.checked_add_signed(x.into()).filter(|x| *x < WIDTH).zip(top.checked_add_signed(y.into()));
            let Some(pixel) = place.and_then(|(x, y)| self.pixels.get_mut(y * WIDTH + x)) else { continue };
            for (old, new) in pixel.iter_mut().zip(colour) {
                *old = ((u16::from(*old) * u16::from(255 - ink) + u16::from(new) * u16::from(ink)) / 255) as u8;
            }
        }
    }
}
