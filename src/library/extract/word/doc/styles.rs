//! A doc file's fonts and styles. See [MS-DOC] 2.9.271 and 2.9.286.

use super::file::{File, Structure};
use super::format::{ParagraphFormat, RunFormat};
use crate::library::extract::symbols::Font;
use crate::library::extract::word::bytes::Bytes;
use crate::library::extract::word::writer::Style;

/// Styles are followed through this many parents, which also ends a circle of them.
const MAX_PARENTS: usize = 20;

/// A style with all that it inherits.
#[derive(Clone, Default)]
pub struct Named {
    pub paragraph: ParagraphFormat,
    pub run: Style,
}

/// A style as it is stored.
struct Stored<'a> {
    parent: usize,
    paragraph: Bytes<'a>,
    run: Bytes<'a>,
}

pub fn fonts(file: &File) -> Vec<Font> {
    let mut table = file.structure(Structure::Fonts).unwrap_or_default().at(4);
    let names = std::iter::from_fn(|| table.short_block()).map(|font| font.at(39).utf16());
    names.map(|names| Font::named(names.split('\0').next().unwrap_or_default())).collect()
}

pub fn styles(file: &File, fonts: &[Font]) -> Option<Vec<Named>> {
    let mut table = file.structure(Structure::Styles)?;
    let mut header = table.block()?;
    let (count, fixed_size) = (header.u16()?, header.u16()?);
    let stored: Vec<_> =
        (0..count).map_while(|_| table.block()).map(|style| stored(style, fixed_size.into())).collect();
    let named = stored.iter().map(|style| {
        let line = std::iter::successors(style.as_ref(), |style| stored.get(style.parent)?.as_ref());
        let (mut paragraph, mut run) = (ParagraphFormat::default(), RunFormat::default());
        for style in line.take(MAX_PARENTS).collect::<Vec<_>>().into_iter().rev() {
            paragraph.apply(style.paragraph, Bytes::default());
            run.apply(style.run, fonts, |_| Style::default());
        }
        Named { paragraph, run: run.style }
    });
    Some(named.collect())
}

fn stored(style: Bytes, fixed_size: usize) -> Option<Stored> {
    let kind_and_parent = style.at(2).u16()?;
    let mut rest = style.at(fixed_size);
    rest.string().and_then(|_| rest.u16())?;
    let mut format = || {
        let format = rest.block().unwrap_or_default();
        rest = rest.at(format.0.len() % 2);
        format
    };
    let (paragraph, run) = match kind_and_parent & 15 {
        1 => (format().at(2), format()),
        2 => (Bytes::default(), format()),
        _ => return None,
    };
    Some(Stored { parent: usize::from(kind_and_parent >> 4), paragraph, run })
}
