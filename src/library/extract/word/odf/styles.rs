//! OpenDocument's styles, as far as they change what the text says.

use std::collections::HashMap;

use crate::library::extract::numerals::Numerals;
use crate::library::extract::script::Script;
use crate::library::extract::symbols::Font;
use crate::library::extract::word::lists::{LEVELS, Level, Piece};
use crate::library::extract::word::writer::Style;
use crate::library::extract::word::xml::Element;

/// Styles are followed through this many parents, which also ends a circle of them.
const MAX_PARENTS: usize = 20;

/// The fonts and the paragraph, text and list styles that a file declares, by name.
#[derive(Default)]
pub struct Styles {
    /// The styles of paragraphs and of runs, by family and then by name.
    named: [HashMap<String, Named>; 2],
    lists: HashMap<String, HashMap<usize, Level>>,
    fonts: HashMap<String, Font>,
    /// The name of the list style that numbers headings.
    pub outline: String,
}

/// Whether a style is for paragraphs or for runs of text. Each family has its own names.
#[derive(Clone, Copy)]
pub enum Family {
    Paragraph,
    Text,
}

struct Named {
    style: Style,
    list: Option<String>,
    parent: Option<String>,
}

impl Styles {
    /// Adds the styles of a part. They replace any of the same names.
    pub fn add(&mut self, part: &Element) {
        let groups = ["font-face-decls", "styles", "automatic-styles"].into_iter().filter_map(|name| part.child(name));
        for element in groups.flat_map(Element::children) {
            let name = element.attribute("name").unwrap_or_default().into_owned();
            match element.name() {
                "font-face" => {
                    _ = self.fonts.insert(name, Font::named(&element.attribute("font-family").unwrap_or_default()))
                }
                "style" if element.is("family", "paragraph") || element.is("family", "text") => {
                    let text = |name| element.attribute(name).map(String::from);
                    let named = Named {
                        style: self.own_style(element),
                        list: text("list-style-name"),
                        parent: text("parent-style-name"),
                    };
                    let family = if element.is("family", "text") { Family::Text } else { Family::Paragraph };
                    self.named[family as usize].insert(name, named);
                }
                "list-style" | "outline-style" => {
                    if element.name() == "outline-style" {
                        self.outline = name.clone();
                    }
                    self.lists.insert(name, element.children().filter_map(|level| self.read_level(level)).collect());
                }
                _ => {}
            }
        }
    }

    pub fn of(&self, family: Family, element: &Element) -> Style {
        self.line(family, element).fold(Style::default(), |style, parent| style.over(parent.style))
    }

    /// Returns the name of the list style that a paragraph's style asks for. An empty one turns numbers off.
    pub(super) fn list_of(&self, paragraph: &Element) -> Option<&str> {
        self.line(Family::Paragraph, paragraph).find_map(|named| named.list.as_deref())
    }

    pub fn level(&self, list_style: &str, depth: usize) -> Option<&Level> {
        self.lists.get(list_style)?.get(&depth)
    }

    /// Returns an element's style and then its parents.
    fn line(&self, family: Family, element: &Element) -> impl Iterator<Item = &Named> {
        let named = &self.named[family as usize];
        let own = element.attribute("style-name").and_then(|name| named.get(&*name));
        std::iter::successors(own, |style| named.get(style.parent.as_ref()?)).take(MAX_PARENTS)
    }

    fn own_style(&self, style: &Element) -> Style {
        let Some(properties) = style.child("text-properties") else { return Style::default() };
        let declared =
            properties.attribute("font-name").map(|name| self.fonts.get(&*name).copied().unwrap_or(Font::named(&name)));
        let font = declared.or_else(|| properties.attribute("font-family").map(|name| Font::named(&name)));
        let script = |position: &str| match position.split([' ', '%']).next().unwrap_or_default() {
            "super" => Script::Super,
            "sub" => Script::Sub,
            // Text of full size that is moved a little is only being lined up.
            rise => match rise.parse::<f32>().unwrap_or(0.0) {
                rise if rise.abs() < 25.0 && position.ends_with(" 100%") => Script::Normal,
                rise => Script::of_rise(rise),
            },
        };
        Style {
            script: properties.attribute("text-position").map(|position| script(&position)),
            rise: None,
            is_struck: properties.attribute("text-line-through-style").map(|line| line != "none"),
            is_hidden: properties.attribute("display").map(|display| display == "none"),
            font,
            high_font: font,
        }
    }

    fn read_level(&self, level: &Element) -> Option<(usize, Level)> {
        let depth = level.number::<usize>("level")?.checked_sub(1).filter(|depth| *depth < LEVELS)?;
        let letters = |name| level.attribute(name).unwrap_or_default().chars().map(Piece::Letter).collect::<Vec<_>>();
        let (numerals, pattern) = match (level.name(), level.attribute("num-format").unwrap_or_default()) {
            ("list-level-style-bullet", _) => (Numerals::Bullet, letters("bullet-char")),
            ("list-level-style-image", _) => (Numerals::Bullet, vec![Piece::Letter('•')]),
            (_, sample) => {
                let shown = level.number("display-levels").unwrap_or(1_usize).clamp(1, depth + 1);
                let numbers = (depth + 1 - shown..=depth).flat_map(|depth| [Piece::Letter('.'), Piece::Number(depth)]);
                let pattern = match level.attribute("num-list-format") {
                    // LibreOffice adds Word's kind of pattern, with a second % after each number.
                    Some(pattern) => Piece::parse(&(1..=9).fold(pattern.into_owned(), |pattern, number| {
                        pattern.replace(&format!("%{number}%"), &format!("%{number}"))
                    })),
                    None => [letters("num-prefix"), numbers.skip(1).collect(), letters("num-suffix")].concat(),
                };
                (Numerals::of_sample(&sample), pattern)
            }
        };
        let level = Level {
            numerals,
            start: level.number("start-value").unwrap_or(1),
            pattern,
            font: self.own_style(level).font.unwrap_or_default(),
            is_legal: level.switch("is-legal") == Some(true),
            restarted_by: None,
        };
        Some((depth, level))
    }
}
