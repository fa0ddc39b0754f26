//! Lists the lines of a diff's picture, before they are wrapped.

use super::words::{Letters, highlighted, plain};
use super::{COLUMN, MOST_HEIGHT, ROW, WIDTH};
use crate::base::model::{Changes, Hunk, Sign};
use crate::base::text::Lang;
use crate::workspace::changes::render;

/// One line of the picture.
pub struct Line {
    pub style: Style,
    /// Its number in the new text.
    pub number: Option<usize>,
    pub letters: Letters,
}

/// What a line is, which decides how it looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Heading,
    /// A file's heading.
    Title,
    Code(Sign),
    Note,
    /// The band between two hunks.
    Skip,
    /// The blank space between two files.
    Space,
}

/// Returns the lines, or `None` if they plainly cannot fit, so that no time is spent on their words or on fonts.
pub fn of(heading: &str, changes: &Changes, lang: Lang) -> Option<Vec<Line>> {
    let hunks = changes.files.iter().filter_map(|file| file.patch()).flat_map(|patch| &patch.hunks);
    let fewest_rows = hunks.flat_map(|hunk| &hunk.lines).map(|(_, text)| text.chars().count() * COLUMN / WIDTH + 1);
    if (fewest_rows.sum::<usize>() + changes.files.len()) * ROW > MOST_HEIGHT {
        return None;
    }
    let line = |style, text: &str| Line { style, number: None, letters: plain(&render::code(text)) };
    let mut lines = vec![line(Style::Space, ""), line(Style::Heading, heading), line(Style::Space, "")];
    for file in &changes.files {
        lines.push(line(Style::Title, &render::title(file, lang)));
        for (at, hunk) in file.patch().into_iter().flat_map(|patch| &patch.hunks).enumerate() {
            lines.extend((at > 0).then(|| line(Style::Skip, "")));
            lines.extend(numbered(hunk));
        }
        lines.extend(render::notes(file, lang).iter().map(|note| line(Style::Note, note)));
        lines.push(line(Style::Space, ""));
    }
    lines.extend(render::closing_notes(changes, lang).iter().map(|note| line(Style::Note, note)));
    lines.push(line(Style::Space, ""));
    Some(lines)
}

fn numbered(hunk: &Hunk) -> Vec<Line> {
    let texts: Vec<_> = hunk.lines.iter().map(|(sign, text)| (*sign, render::code(text))).collect();
    let mut numbers = hunk.line..;
    let line = |((sign, _), letters): (&(Sign, String), Letters)| {
        let number = if *sign == Sign::Removed { None } else { numbers.next() };
        Line { style: Style::Code(*sign), number, letters }
    };
    texts.iter().zip(highlighted(&texts)).map(line).collect()
}
