//! A docx file's styles, as far as they change what the text says.

use std::collections::HashMap;

use crate::library::extract::script::Script;
use crate::library::extract::symbols::Font;
use crate::library::extract::word::writer::Style;
use crate::library::extract::word::xml::Element;

/// Styles are followed through this many parents, which also ends a circle of them.
const MAX_PARENTS: usize = 20;

/// The named styles by id, each with all that it inherits.
#[derive(Default)]
pub struct Styles {
    named: HashMap<String, Format>,
    default_paragraph: String,
}

/// What a style or a paragraph states.
#[derive(Clone, Copy, Default)]
pub struct Format {
    pub run: Style,
    pub list: Option<i32>,
    pub depth: Option<usize>,
}

impl Styles {
    /// Reads the styles part. `depths` has the list depth of each style that a list names.
    pub fn read(root: &Element, depths: &HashMap<String, usize>) -> Styles {
        let mut default_paragraph = String::new();
        let mut own = HashMap::new();
        for style in root.all("style") {
            let Some(id) = style.attribute("styleId") else { continue };
            if style.is("type", "paragraph") && style.switch("default") == Some(true) {
                default_paragraph = id.to_string();
            }
            let mut format = Format { run: run_style(style), ..Format::of_paragraph(style) };
            format.depth = format.depth.or(depths.get(&*id).copied());
            own.insert(id, (format, style.value("basedOn")));
        }
        let named = own.iter().map(|(id, style)| {
            let line = std::iter::successors(Some(style), |(_, parent)| own.get(parent.as_ref()?)).take(MAX_PARENTS);
            (id.to_string(), line.fold(Format::default(), |format, parent| format.over(parent.0)))
        });
        Styles { named: named.collect(), default_paragraph }
    }

    pub(super) fn of_paragraph(&self, paragraph: &Element) -> Format {
        let id = paragraph.child("pPr").and_then(|properties| properties.value("pStyle"));
        Format::of_paragraph(paragraph).over(self.named(id.as_deref().unwrap_or(&self.default_paragraph)))
    }

    /// Returns the style of a run, or that of a paragraph's mark if given the paragraph's properties.
    pub(super) fn of_run(&self, run: &Element) -> Style {
        let id = run.child("rPr").and_then(|properties| properties.value("rStyle"));
        run_style(run).over(id.map(|id| self.named(&id).run).unwrap_or_default())
    }

    fn named(&self, id: &str) -> Format {
        self.named.get(id).copied().unwrap_or_default()
    }
}

impl Format {
    fn of_paragraph(paragraph: &Element) -> Format {
        let numbering = paragraph.at(&["pPr", "numPr"]);
        Format {
            run: Style::default(),
            list: numbering.and_then(|numbering| numbering.value_number("numId")),
            depth: numbering.and_then(|numbering| numbering.value_number("ilvl")),
        }
    }

    fn over(self, base: Format) -> Format {
        Format { run: self.run.over(base.run), list: self.list.or(base.list), depth: self.depth.or(base.depth) }
    }
}

/// Reads the `rPr` within an element.
pub fn run_style(owner: &Element) -> Style {
    let Some(properties) = owner.child("rPr") else { return Style::default() };
    let font = |name, theme| {
        let fonts = properties.child("rFonts")?;
        fonts.attribute(theme).or_else(|| fonts.attribute(name)).map(|name| Font::named(&name))
    };
    Style {
        script: properties.value("vertAlign").map(|position| match &*position {
            "superscript" => Script::Super,
            "subscript" => Script::Sub,
            _ => Script::Normal,
        }),
        rise: properties.value_number("position"),
        is_struck: properties.value_switch("strike").max(properties.value_switch("dstrike")),
        is_hidden: properties.value_switch("vanish"),
        font: font("ascii", "asciiTheme"),
        high_font: font("hAnsi", "hAnsiTheme"),
    }
}
