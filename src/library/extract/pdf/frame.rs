//! Finds which way up most of a page's text reads, as a wide table is often set sideways.

use pdf_oxide::PdfDocument;
use pdf_oxide::layout::TextSpan;

/// The rotation that makes most of a page's text read from left to right.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The page is turned clockwise by so many quarters.
    quarters: usize,
    /// The left, bottom, right and top of the page before that.
    page: (f32, f32, f32, f32),
}

impl Frame {
    pub fn of(document: &PdfDocument, index: usize, spans: &[TextSpan]) -> Frame {
        let weight = |turn: &usize| -> usize {
            spans.iter().filter(|span| quarters(span.rotation_degrees) == Some(*turn)).map(|span| span.text.len()).sum()
        };
        let quarters = (0..4).rev().max_by_key(weight).unwrap_or(0);
        Frame { quarters, page: document.get_page_media_box(index).unwrap_or_default() }
    }

    pub(super) fn is_upright(self) -> bool {
        self.quarters == 0
    }

    /// Returns where a point of the page comes to lie.
    pub fn turn(self, x: f32, y: f32) -> (f32, f32) {
        let (left, bottom, right, top) = self.page;
        match self.quarters {
            1 => (left + y - bottom, bottom + right - x),
            2 => (left + right - x, bottom + top - y),
            3 => (left + top - y, bottom + x - left),
            _ => (x, y),
        }
    }

    /// Returns where a span begins, or `None` if it does not run from left to right here.
    pub fn origin(self, span: &TextSpan) -> Option<(f32, f32)> {
        let area = span.bbox;
        quarters(span.rotation_degrees).filter(|turn| *turn == self.quarters)?;
        // If the page itself asks to be turned, pdf_oxide has turned the span's box already.
        match quarters(span.page_rotation_applied as f32)? {
            0 => Some(self.turn(area.x, area.y)),
            turn if turn != self.quarters => None,
            1 => Some((area.x, area.y + area.height)),
            2 => Some((area.x + area.width, area.y + area.height)),
            _ => Some((area.x + area.width, area.y)),
        }
    }
}

/// Returns the nearest number of quarter turns, if the angle is close to one.
fn quarters(degrees: f32) -> Option<usize> {
    let turns = degrees / 90.0;
    ((turns - turns.round()).abs() < 0.05).then_some(turns.round().rem_euclid(4.0) as usize)
}
