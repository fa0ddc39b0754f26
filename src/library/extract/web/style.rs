//! The few CSS properties that change what a text says.

use std::collections::HashMap;

use scraper::node::Element;

use super::list::Marker;
use crate::library::extract::script::Script;
use crate::library::extract::symbols::Font;

/// How an element is shown, as its tag, its classes and its `style` attribute say.
#[derive(Clone, Copy, Default)]
pub struct Style {
    pub is_struck: bool,
    pub script: Option<Script>,
    pub marker: Option<Marker>,
    pub keeps_spaces: bool,
    pub is_block: bool,
    pub is_hidden: bool,
    /// It is set off from its neighbours: it floats, is a cell, or is hidden by a rule that may not apply.
    pub is_apart: bool,
    /// Each of its children is a box of its own.
    pub has_boxes: bool,
    pub font: Option<Font>,
}

/// The styles that a page gives by class, as editors write them: `.old` or `span.old`. Other selectors are passed over.
#[derive(Default)]
pub struct Classes(HashMap<String, Style>);

impl Classes {
    pub fn learn(&mut self, sheet: &str) {
        let uncommented = sheet.split("/*").enumerate().map(|(index, piece)| match index {
            0 => piece,
            _ => piece.split_once("*/").unwrap_or_default().1,
        });
        let sheet = uncommented.collect::<String>().replace("<!--", "");
        for (before, declarations) in sheet.split('}').filter_map(|rule| rule.rsplit_once('{')) {
            // A rule may hide only in print or on a small screen, so what it hides is read.
            let style = Style::of(declarations);
            let style = Style { is_hidden: false, is_apart: style.is_apart || style.is_hidden, ..style };
            let selectors = before.rsplit([';', '{']).next().unwrap_or_default().split(',');
            for selector in selectors {
                let known = self.0.entry(selector.trim().to_lowercase()).or_default();
                *known = known.under(style);
            }
        }
    }

    pub fn style_of(&self, element: &Element) -> Style {
        let classes = element.attr("class").unwrap_or_default().split_ascii_whitespace();
        let selectors = classes.flat_map(|class| ["", element.name()].map(|name| format!("{name}.{class}")));
        let by_class = selectors.filter_map(|selector| self.0.get(&selector.to_lowercase()).copied());
        by_class.chain(element.attr("style").map(Style::of)).fold(Style::of_tag(element), Style::under)
    }
}

impl Style {
    fn of_tag(element: &Element) -> Style {
        let plain = Style { is_hidden: element.attr("hidden").is_some(), ..Style::default() };
        match element.name() {
            "s" | "strike" | "del" => Style { is_struck: true, ..plain },
            "font" => Style { font: element.attr("face").map(Font::named), ..plain },
            "sup" => Style { script: Some(Script::Super), ..plain },
            "sub" => Style { script: Some(Script::Sub), ..plain },
            "pre" | "textarea" | "xmp" | "listing" | "plaintext" => Style { keeps_spaces: true, ..plain },
            "ol" | "ul" | "li" => Style { marker: element.attr("type").and_then(Marker::named), ..plain },
            _ => plain,
        }
    }

    fn of(declarations: &str) -> Style {
        let (mut style, mut is_small, mut shift) = (Style::default(), false, None);
        for (property, value) in declarations.to_lowercase().split(';').filter_map(|one| one.split_once(':')) {
            let mut words = value.split([' ', '\t', '\r', '\n', '!']).filter(|word| !word.is_empty());
            match (property.trim(), words.clone().next().unwrap_or_default()) {
                ("text-decoration" | "text-decoration-line", _) => style.is_struck = value.contains("line-through"),
                ("vertical-align", "super") => style.script = Some(Script::Super),
                ("vertical-align", "sub") => style.script = Some(Script::Sub),
                ("vertical-align", "top" | "text-top") => shift = Some(Script::Super),
                ("vertical-align" | "bottom", length) => shift = raised_by(amount(length)).or(shift),
                ("top", length) => shift = raised_by(-amount(length)).or(shift),
                ("font-size", size) => is_small = is_smaller(size),
                ("list-style" | "list-style-type", _) => style.marker = words.find_map(Marker::named),
                ("white-space", "pre" | "pre-wrap" | "pre-line" | "break-spaces") => style.keeps_spaces = true,
                ("display", "block") => style.is_block = true,
                ("display", "flex" | "inline-flex" | "grid" | "inline-grid") => style.has_boxes = true,
                ("display", "table-cell") | ("float", "left" | "right") => style.is_apart = true,
                ("font-family", _) => style.font = Some(Font::named(value.trim())),
                ("display", "none") => style.is_hidden = true,
                _ => {}
            }
        }
        // LibreOffice and calibre write an exponent as smaller text that is moved off the line.
        Style { script: style.script.or(shift.filter(|_| is_small)), ..style }
    }

    /// Returns this style with a later one laid over it.
    fn under(self, later: Style) -> Style {
        Style {
            is_struck: self.is_struck || later.is_struck,
            script: later.script.or(self.script),
            marker: later.marker.or(self.marker),
            keeps_spaces: self.keeps_spaces || later.keeps_spaces,
            is_block: self.is_block || later.is_block,
            is_hidden: self.is_hidden || later.is_hidden,
            is_apart: self.is_apart || later.is_apart,
            has_boxes: self.has_boxes || later.has_boxes,
            font: later.font.or(self.font),
        }
    }
}

/// Returns the number in a length, or 0 if there is none.
fn amount(length: &str) -> f32 {
    length.trim_end_matches(|letter: char| letter.is_ascii_alphabetic() || letter == '%').parse().unwrap_or_default()
}

fn raised_by(amount: f32) -> Option<Script> {
    (amount != 0.0).then_some(if amount > 0.0 { Script::Super } else { Script::Sub })
}

fn is_smaller(font_size: &str) -> bool {
    let whole = if font_size.ends_with('%') { 100.0 } else { 1.0 };
    font_size == "smaller" || (0.1..0.9).contains(&(amount(font_size) / whole))
}
