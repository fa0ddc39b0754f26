//! Draws changed files as one picture that a phone shows at full width.
//!
//! `lines` lists what is to be drawn, with the changed words that `words` finds. `glyphs` gets the characters' shapes
//! from the computer's fonts, `rows` wraps the lines to the picture's width, and `paint` makes the pixels.

mod glyphs;
mod lines;
mod paint;
mod rows;
mod words;

use std::io::Cursor;

use fontdb::Database;
use image::{ImageFormat, RgbImage};

use self::glyphs::Glyphs;
use crate::base::model::Changes;
use crate::base::text::Lang;

/// The width of most phones' screens. All sizes here are in pixels.
const WIDTH: usize = 1080;
/// The greatest height: between three and four screens. A phone's viewer may scale down, and so blur, a picture that
/// is higher than 8,192.
const MOST_HEIGHT: usize = 8000;
/// The width of a column. A Chinese character takes two.
const COLUMN: usize = 19;
const ROW: usize = 44;
/// The blank space at the left and the right edge.
const EDGE: usize = 12;

/// Returns the diffs as a PNG file, or `None` if they are too long for one or the fonts cannot draw them.
pub fn png(heading: &str, changes: &Changes, lang: Lang) -> Option<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    draw(heading, changes, lang, glyphs::installed_fonts)?.write_to(&mut file, ImageFormat::Png).ok()?;
    Some(file.into_inner())
}

fn draw(heading: &str, changes: &Changes, lang: Lang, fonts: fn() -> Database) -> Option<RgbImage> {
    let lines = lines::of(heading, changes, lang)?;
    let letters = lines.iter().flat_map(|line| &line.letters).map(|(letter, _)| *letter);
    let glyphs = Glyphs::load(&fonts(), letters.collect())?;
    let gutter = rows::Gutter::of(&lines);
    let rows: Vec<_> = lines.iter().flat_map(|line| rows::wrap(line, gutter, |letter| glyphs.has(letter))).collect();
    paint::paint(&rows, gutter, &glyphs)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::changes::render::tests::edit;

    fn added(text: &str, fonts: fn() -> Database) -> Option<RgbImage> {
        draw("All", &edit("", text), Lang::En, fonts)
    }

    fn fonts_where(is_wanted: fn(&str) -> bool) -> Database {
        let mut fonts = glyphs::installed_fonts();
        let others = fonts.faces().filter(|face| !is_wanted(&face.post_script_name));
        others.map(|face| face.id).collect::<Vec<_>>().into_iter().for_each(|id| fonts.remove_face(id));
        fonts
    }

    #[test]
    fn only_the_changed_word_is_highlighted() {
        let picture = draw("All", &edit("a = 1 + b\n", "a = 234 + b\n"), Lang::En, glyphs::installed_fonts).unwrap();
        let columns = |colour: [u8; 3]| {
            let has_it = |x: &u32| (0..picture.height()).any(|y| picture.get_pixel(*x, y).0 == colour);
            (0..picture.width()).filter(has_it).count() / COLUMN
        };
        assert_eq!((picture.width(), columns(paint::REMOVED_WORD), columns(paint::ADDED_WORD)), (1080, 1, 3));
    }

    #[test]
    fn what_is_too_high_is_not_drawn() {
        let height = |text: String| added(&text, glyphs::installed_fonts).map(|picture| picture.height());
        assert!(height("a\n".repeat(175)).is_some_and(|height| (7700..=8000).contains(&height)));
        assert_eq!(height("a\n".repeat(180)), None);
        assert_eq!(height(("a".repeat(60) + "\n").repeat(100)), None, "wrapped rows count");
    }

    #[test]
    fn letters_that_cannot_be_drawn_mean_no_picture() {
        let latin = || fonts_where(|name| name == "DejaVuSansMono");
        assert!(added("total 🎉", latin).is_some(), "a symbol is written as its code point");
        assert!(added("总价", latin).is_none());
        assert!(added("total", Database::new).is_none());
        assert!(added("总价 total", || fonts_where(|name| name.contains("CJK"))).is_some());
        assert!(added("مرحبا", glyphs::installed_fonts).is_none(), "its letters would have to be joined");
    }
}
