//! The text of one page. pdf_oxide lays it out, unless it would get a figure, a form or a table wrong.

use pdf_oxide::PdfDocument;

use super::frame::Frame;
use super::piece::Piece;
use super::rules::Rules;
use super::{fields, figures, grid, rows, strikes, tables};

pub fn text(document: &PdfDocument, index: usize) -> Option<String> {
    let spans = document.extract_spans(index).ok()?;
    // Only pdf_oxide knows the order of vertical and right-to-left scripts.
    let is_right_to_left = |letter| ('\u{590}'..='\u{8ff}').contains(&letter);
    let others = spans.iter().filter(|span| span.wmode != 0 || span.text.contains(is_right_to_left));
    if others.count() * 2 > spans.len() {
        return document.extract_text(index).ok();
    }
    let frame = Frame::of(document, index, &spans);
    let mut pieces: Vec<Piece> =
        spans.iter().filter(|span| !fields::is_annotation(span)).map(|span| Piece::new(span, frame)).collect();
    let mut fields = fields::of_page(document, index, &spans, frame);
    fields.extend(rows::take_written_on_blanks(&mut pieces));
    let mends = figures::mend(&mut pieces, frame, || document.extract_chars(index).unwrap_or_default());

    let (rules, mut words) =
        (Rules::of_page(document, index, frame), pieces.iter().flat_map(Piece::words).collect::<Vec<_>>());
    let has_strikes = strikes::mark(&mut words, &rules.level);
    let tables: Vec<_> =
        grid::find(&rules).iter().filter_map(|grid| tables::take(grid, &mut words, &mut fields)).collect();
    let is_plain = fields.is_empty() && tables.is_empty() && !has_strikes;
    let lines = rows::lay_out(words, fields, tables);
    if is_plain && !rows::is_table(&lines) {
        let laid_out = document.extract_text(index).ok()?;
        if !figures::lost_a_point(&spans, &laid_out)
            && let Some(mended) = figures::apply(&mends, &pieces, laid_out)
        {
            return Some(mended);
        }
    }
    Some(rows::write(lines))
}
