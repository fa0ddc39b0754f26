//! Reads PowerPoint's old ppt files, from office_oxide's model of them.

use std::io::Cursor;

use office_oxide::ppt::{CharFormat, SlideText, TextRun, TextType};
use office_oxide::{Document, DocumentFormat};

use super::findings::Findings;
use super::writer::{Style, Writer};
use crate::library::extract::script::Script;
use crate::library::extract::symbols::Font;
use crate::library::extract::{ExtractError, Limit, Parsed, limits, office};

/// The subtype of an object from Equation Editor.
const EQUATION: u32 = 6;

pub fn read(bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let document = Document::from_reader(Cursor::new(bytes), DocumentFormat::Ppt).map_err(office::cause)?;
    let deck = document.as_ppt().ok_or(ExtractError::Damaged)?;
    Limit::Pages.check(deck.slides.len() <= limits::PAGES)?;
    let mut findings = Findings::default();
    findings.incomplete = document.damage().iter().any(|damage| damage.is_loss());
    let slides = deck.slides.iter().map(|one| slide(one, &mut findings)).collect();
    findings.into_slides(slides)
}

fn slide(slide: &SlideText, findings: &mut Findings) -> String {
    let (mut shapes, mut notes) = (Writer::default(), Writer::default());
    for text in &slide.text_runs {
        write(text, 0, if text.text_type == TextType::Notes { &mut notes } else { &mut shapes });
    }
    for table in &slide.tables {
        for row in &table.rows {
            for cell in row {
                cell.iter().for_each(|text| write(text, 1, &mut shapes));
                shapes.end_cell(1);
            }
            shapes.end_row(1, &[]);
        }
        shapes.end_table(1);
    }
    for _ in slide.ole_object_refs.iter().filter(|object| object.subtype == EQUATION) {
        shapes.aside(&findings.unread_equation());
    }
    super::slide(shapes.finish(), &notes.finish(), Vec::new())
}

fn write(text: &TextRun, depth: usize, writer: &mut Writer) {
    let mut spans = text.char_formats.iter().peekable();
    for (index, letter) in text.text.chars().enumerate() {
        while spans.next_if(|span| span.end <= index).is_some() {}
        let style = spans.peek().filter(|span| span.start <= index).map(|span| style(&span.format)).unwrap_or_default();
        match letter {
            '\r' | '\u{b}' => writer.sign("\n", Style::default()),
            _ => writer.text(letter.encode_utf8(&mut [0; 4]), style),
        }
    }
    if !writer.is_line_empty() {
        writer.end_paragraph(depth);
    }
}

fn style(format: &CharFormat) -> Style {
    let style = Style { script: format.position.map(|rise| Script::of_rise(rise.into())), ..Style::default() };
    style.in_font(format.typeface.as_deref().map_or(Font::Text, Font::named))
}
