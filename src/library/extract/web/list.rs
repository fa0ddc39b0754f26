//! The numbers and bullets that a browser puts before the items of a list.

use scraper::ElementRef;

use crate::library::extract::numerals::Numerals;

/// The kind of number or bullet that stands before an item.
#[derive(Clone, Copy)]
pub struct Marker(Numerals);

/// An open HTML list, which counts its items.
pub struct List {
    marker: Marker,
    next: i64,
    step: i64,
}

impl Marker {
    /// Reads a value of the `type` attribute, or of `list-style-type`.
    pub fn named(name: &str) -> Option<Marker> {
        Some(Marker(match name {
            "1" | "decimal" => Numerals::Decimal,
            "decimal-leading-zero" => Numerals::Padded(2),
            "a" | "lower-alpha" | "lower-latin" => Numerals::Letters('a'),
            "A" | "upper-alpha" | "upper-latin" => Numerals::Letters('A'),
            "i" | "lower-roman" => Numerals::LowerRoman,
            "I" | "upper-roman" => Numerals::UpperRoman,
            "cjk-ideographic" | "simp-chinese-informal" | "trad-chinese-informal" => Numerals::COUNTING,
            "simp-chinese-formal" => Numerals::LEGAL,
            "trad-chinese-formal" => Numerals::TRADITIONAL_LEGAL,
            "cjk-heavenly-stem" => Numerals::STEMS,
            "cjk-earthly-branch" => Numerals::BRANCHES,
            "disc" | "circle" | "square" => Numerals::Bullet,
            "none" => Numerals::None,
            _ => return None,
        }))
    }

    fn write(self, number: i64) -> String {
        let written = match (self.0, u32::try_from(number)) {
            (Numerals::None, _) => return String::new(),
            (Numerals::Bullet, _) => return "• ".to_owned(),
            (numerals, Ok(number)) => numerals.write(number),
            (_, Err(_)) => number.to_string(),
        };
        if written.is_ascii() { format!("{written}. ") } else { format!("{written}、") }
    }
}

impl List {
    pub fn new(element: ElementRef, marker: Option<Marker>) -> List {
        let usual = Marker(if element.value().name() == "ol" { Numerals::Decimal } else { Numerals::Bullet });
        let (first, step) = match element.attr("reversed") {
            Some(_) => (element.child_elements().filter(|child| child.value().name() == "li").count() as i64, -1),
            None => (1, 1),
        };
        List { marker: marker.unwrap_or(usual), next: number(element, "start").unwrap_or(first), step }
    }

    /// Counts an item, and returns what stands before it.
    pub fn item(&mut self, element: ElementRef, marker: Option<Marker>) -> String {
        let number = number(element, "value").unwrap_or(self.next);
        self.next = number.saturating_add(self.step);
        marker.unwrap_or(self.marker).write(number)
    }
}

fn number(element: ElementRef, attribute: &str) -> Option<i64> {
    element.attr(attribute)?.trim().parse().ok()
}
