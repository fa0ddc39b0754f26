//! The paragraphs of a shape or a cell, with their automatic numbers.

use crate::library::extract::numerals::Numerals;
use crate::library::extract::script::Script;
use crate::library::extract::symbols::Font;
use crate::library::extract::word::math::omml;
use crate::library::extract::word::writer::{Style, Writer};
use crate::library::extract::word::xml::Element;

const LEVELS: usize = 9;

/// What stands before a paragraph.
#[derive(Clone, PartialEq)]
pub enum Bullet {
    /// A number in the scheme of this name, counted from `start`.
    Number {
        scheme: String,
        start: u32,
    },
    TickBox(char),
    /// Nothing, or a bullet that says nothing.
    Plain,
}

/// The bullet of each level, where a list style states one.
#[derive(Clone, Default)]
pub struct Bullets([Option<Bullet>; LEVELS]);

impl Bullets {
    /// Returns these bullets with those of a list style laid over them.
    pub fn under(&self, style: Option<&Element>) -> Bullets {
        let own = |level: usize| Bullet::of(style?.child(&format!("lvl{}pPr", level + 1))?);
        Bullets(std::array::from_fn(|level| own(level).or_else(|| self.0[level].clone())))
    }
}

impl Bullet {
    fn of(properties: &Element) -> Option<Bullet> {
        properties.children().find_map(|bullet| match bullet.name() {
            "buAutoNum" => Some(Bullet::Number {
                scheme: bullet.attribute("type")?.chars().take(40).collect(),
                start: bullet.number("startAt").unwrap_or(1),
            }),
            "buChar" => {
                let sign =
                    font(properties, "buFont").unwrap_or_default().read(bullet.attribute("char")?.chars().next()?);
                Some(if "☐☑☒".contains(sign) { Bullet::TickBox(sign) } else { Bullet::Plain })
            }
            "buNone" | "buBlip" => Some(Bullet::Plain),
            _ => None,
        })
    }
}

/// Reads a text that has no placeholder to inherit from.
pub fn plain_body(body: &Element) -> String {
    let mut writer = Writer::default();
    write_body(body, &Bullets::default(), 0, &mut writer);
    writer.finish()
}

/// Writes a text that lies within `depth` tables.
pub fn write_body(body: &Element, inherited: &Bullets, depth: usize, writer: &mut Writer) {
    let bullets = inherited.under(body.child("lstStyle"));
    // Each level has its last bullet, and how many paragraphs in a row had it before.
    let mut counts: [Option<(Bullet, u32)>; LEVELS] = Default::default();
    for paragraph in body.all("p") {
        write_runs(paragraph, writer);
        if !writer.is_line_empty() {
            let properties = paragraph.child("pPr");
            let level = properties.and_then(|properties| properties.number("lvl")).unwrap_or(0).min(LEVELS - 1);
            let bullet = properties.and_then(Bullet::of).or_else(|| bullets.0[level].clone()).unwrap_or(Bullet::Plain);
            let before = counts[level].take().filter(|last| last.0 == bullet).map_or(0, |last| last.1 + 1);
            writer.label(|| match &bullet {
                Bullet::Number { scheme, start } => label(scheme, start.saturating_add(before)),
                Bullet::TickBox(sign) => sign.to_string(),
                Bullet::Plain => String::new(),
            });
            counts[level..].fill(None);
            counts[level] = Some((bullet, before));
        }
        writer.end_paragraph(depth);
    }
}

fn write_runs(parent: &Element, writer: &mut Writer) {
    for child in parent.children() {
        match child.name() {
            "r" | "fld" => write_run(child, writer),
            "br" => writer.sign("\n", Style::default()),
            "m" => writer.equation(&child.children().map(omml::read).collect::<String>(), Style::default()),
            "AlternateContent" => child.children().take(1).for_each(|first| write_runs(first, writer)),
            _ => {}
        }
    }
}

fn write_run(run: &Element, writer: &mut Writer) {
    let text = run.child("t").map(Element::text).unwrap_or_default();
    let Some(properties) = run.child("rPr") else { return writer.text(&text, Style::default()) };
    let baseline = properties.attribute("baseline").and_then(|rise| rise.trim_end_matches('%').parse().ok());
    let style = Style {
        script: baseline.map(Script::of_rise),
        is_struck: properties.attribute("strike").map(|strike| strike != "noStrike"),
        ..Style::default()
    };
    let symbols = font(properties, "sym").unwrap_or_default();
    let text: String = text.chars().map(|letter| symbols.symbol(letter)).collect();
    writer.text(&text, style.in_font(font(properties, "latin").unwrap_or_default()));
}

fn font(properties: &Element, name: &str) -> Option<Font> {
    Some(Font::named(&properties.child(name)?.attribute("typeface")?))
}

/// Writes a number in a scheme, whose name tells its numerals and then its punctuation, as in `alphaLcParenR`.
fn label(scheme: &str, number: u32) -> String {
    const NUMERALS: [(&str, Numerals); 7] = [
        ("alphaLc", Numerals::Letters('a')),
        ("alphaUc", Numerals::Letters('A')),
        ("romanLc", Numerals::LowerRoman),
        ("romanUc", Numerals::UpperRoman),
        ("circleNum", Numerals::Enclosed('①')),
        ("arabicDb", Numerals::FULL_WIDTH),
        ("ea1", Numerals::COUNTING),
    ];
    const PUNCTUATION: [(&str, &str, &str); 5] =
        [("ParenBoth", "(", ")"), ("ParenR", "", ")"), ("DbPeriod", "", "．"), ("Period", "", "."), ("Minus", "", "-")];
    let numerals = NUMERALS.iter().find(|known| scheme.starts_with(known.0)).map_or(Numerals::Decimal, |known| known.1);
    let (_, before, after) = PUNCTUATION.into_iter().find(|known| scheme.ends_with(known.0)).unwrap_or_default();
    format!("{before}{}{after}", numerals.write(number))
}
