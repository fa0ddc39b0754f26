//! The text of one page. pdf_oxide lays it out, unless it would get a figure or a form wrong.

use pdf_oxide::PdfDocument;

use super::frame::Frame;
use super::piece::Piece;
use super::{fields, figures, rows};

pub fn text(document: &PdfDocument, index: usize) -> Option<String> {
    let laid_out = document.extract_text(index).ok()?;
    // These come from the cache that the call above filled.
    let spans = document.extract_spans(index).ok()?;
    let frame = Frame::of(document, index, &spans);
    let mut pieces: Vec<Piece> =
        spans.iter().filter(|span| !fields::is_annotation(span)).map(|span| Piece::new(span, frame)).collect();
    let mut fields = fields::of_page(document, index, &spans, frame);
    fields.extend(rows::take_written_on_blanks(&mut pieces));
    let mends = figures::mend(&mut pieces, frame, || document.extract_chars(index).unwrap_or_default());
    let is_usable = fields.is_empty() && !figures::lost_a_point(&spans, &laid_out);
    let mended = if is_usable { figures::apply(&mends, &pieces, laid_out) } else { None };
    Some(mended.unwrap_or_else(|| rows::lay_out(pieces, fields)))
}
