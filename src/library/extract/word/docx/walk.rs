//! Walks through the paragraphs, runs and tables of a docx part.

use std::collections::HashSet;

use super::styles::Styles;
use crate::library::extract::symbols::{Font, tick_box};
use crate::library::extract::table::Slot;
use crate::library::extract::word::embedded;
use crate::library::extract::word::lists::Lists;
use crate::library::extract::word::math::omml;
use crate::library::extract::word::package::{Package, Part};
use crate::library::extract::word::writer::{Style, Writer};
use crate::library::extract::word::xml::Element;

/// Turns a docx file's parts into text, with the file's styles and list counters.
pub struct Walk {
    pub package: Package,
    styles: Styles,
    lists: Lists,
    /// The notes whose marks were deleted, by element name and id.
    deleted_notes: HashSet<(String, String)>,
}

/// What an element takes from those around it.
#[derive(Clone, Copy)]
struct Context<'a> {
    part: &'a Part,
    /// How many tables lie around it.
    depth: usize,
    style: Style,
}

impl Walk {
    pub fn new(package: Package, styles: Styles, lists: Lists) -> Walk {
        Walk { package, styles, lists, deleted_notes: HashSet::new() }
    }

    /// Reads a text that stands by itself: the body, a header, a note or a text box.
    pub fn story(&mut self, part: &Part, story: &Element) -> String {
        let mut writer = Writer::default();
        self.children(story, Context { part, depth: 0, style: Style::default() }, &mut writer);
        writer.finish()
    }

    pub(in crate::library::extract::word) fn is_deleted(&self, note: &str, id: &str) -> bool {
        self.deleted_notes.contains(&(note.to_owned(), id.to_owned()))
    }

    fn children(&mut self, parent: &Element, context: Context, writer: &mut Writer) {
        for child in parent.children() {
            self.element(child, context, writer);
        }
    }

    fn element(&mut self, element: &Element, context: Context, writer: &mut Writer) {
        let style = context.style;
        match element.name() {
            "p" => self.paragraph(element, context, writer),
            "tbl" => self.table(element, Context { depth: context.depth + 1, ..context }, writer),
            "r" => {
                self.children(element, Context { style: self.styles.of_run(element).over(style), ..context }, writer)
            }
            "t" | "instrText" => writer.text(&element.text(), style),
            "tab" | "ptab" => writer.sign("\t", style),
            "br" | "cr" => writer.sign("\n", style),
            "noBreakHyphen" => writer.sign("-", style),
            "sym" => writer.sign(&symbol(element).map(String::from).unwrap_or_default(), style),
            "oMath" | "oMathPara" => writer.equation(&omml::read(element), style),
            "fldChar" => field_mark(element, style, writer),
            "fldSimple" => {
                writer.begin_field();
                writer.sign(&element.attribute("instr").unwrap_or_default(), style);
                writer.begin_result();
                self.children(element, context, writer);
                writer.end_field(style);
            }
            "sdt" => match element.at(&["sdtPr", "checkbox"]) {
                Some(state) if element.text().trim().is_empty() && element.find("sym").is_empty() => {
                    writer.sign(tick_box(state.value_switch("checked") == Some(true)), style);
                    self.children(element, context, writer);
                }
                _ => self.children(element, context, writer),
            },
            "AlternateContent" => element.children().take(1).for_each(|first| self.children(first, context, writer)),
            "del" | "moveFrom" => self.deletion(element),
            "drawing" | "pict" | "object" if style.hides() => {}
            "txbxContent" | "textpath" | "blip" | "imagedata" | "chart" | "relIds" | "altChunk" => {
                writer.aside(&self.aside(element, context.part).unwrap_or_default());
                if element.name() == "altChunk" {
                    writer.end_paragraph(context.depth);
                }
            }
            "OLEObject" | "objectEmbed" => self.package.object(context.part, element).write(writer, style),
            // A pinyin guide would split the words that it stands over.
            "pPr" | "rPr" | "sdtPr" | "rt" => {}
            _ => self.children(element, context, writer),
        }
    }

    fn paragraph(&mut self, paragraph: &Element, context: Context, writer: &mut Writer) {
        let format = self.styles.of_paragraph(paragraph);
        self.children(paragraph, Context { style: format.run, ..context }, writer);

        let properties = paragraph.child("pPr");
        let has = |path: &[&str]| properties.and_then(|properties| properties.at(path)).is_some();
        let mark = properties.map(|properties| self.styles.of_run(properties)).unwrap_or_default().over(format.run);
        let has_mark = !(mark.hides() || has(&["rPr", "del"]) || has(&["rPr", "moveFrom"]));
        // A bare section break has no number either.
        let is_seen = !writer.is_line_empty() || has_mark && !has(&["sectPr"]);
        if let Some(list) = format.list.filter(|list| *list != 0 && is_seen) {
            writer.label(|| self.lists.next(list, format.depth.unwrap_or(0)));
        }
        if has_mark {
            writer.end_paragraph(context.depth);
        }
    }

    fn table(&mut self, table: &Element, context: Context, writer: &mut Writer) {
        for row in table.find("tr") {
            if row.at(&["trPr", "del"]).is_some() {
                self.deletion(row);
                continue;
            }
            let columns = |owner: Option<&Element>, name| Some(i64::from(owner?.value_number::<u16>(name)?));
            let mut left = columns(row.child("trPr"), "gridBefore").unwrap_or(0);
            let mut slots = Vec::new();
            for cell in row.find("tc").into_iter().filter(|cell| cell.at(&["tcPr", "cellDel"]).is_none()) {
                let continues = cell.at(&["tcPr", "vMerge"]).is_some_and(|merge| !merge.is("val", "restart"));
                // The empty paragraph of a merged cell is not numbered.
                if !continues || !cell.text().trim().is_empty() {
                    self.children(cell, context, writer);
                }
                writer.end_cell(context.depth);
                slots.push(Slot { left, continues });
                left += columns(cell.child("tcPr"), "gridSpan").unwrap_or(1).max(1);
            }
            writer.end_row(context.depth, &slots);
        }
        writer.end_table(context.depth);
    }

    fn aside(&mut self, element: &Element, part: &Part) -> Option<String> {
        match element.name() {
            "textpath" => element.attribute("string").map(String::from),
            "blip" | "imagedata" => self.package.picture(part, element),
            "chart" => self.package.chart(part, element),
            "relIds" => self.package.diagram(part, element),
            "altChunk" => {
                let name = part.target(&element.relationship()?)?;
                let bytes = self.package.bytes(&name)?;
                Some(embedded::read_file(name.filename(), bytes, &mut self.package.findings))
            }
            _ => Some(self.story(part, element)),
        }
    }

    fn deletion(&mut self, deleted: &Element) {
        for (note, mark) in [("footnote", "footnoteReference"), ("endnote", "endnoteReference")] {
            let ids = deleted.find(mark).into_iter().filter_map(|mark| mark.attribute("id"));
            self.deleted_notes.extend(ids.map(|id| (note.to_owned(), id.into_owned())));
        }
    }
}

fn symbol(symbol: &Element) -> Option<char> {
    let code = char::from_u32(u32::from_str_radix(&symbol.attribute("char")?, 16).ok()?)?;
    Some(Font::named(&symbol.attribute("font").unwrap_or_default()).read(code))
}

fn field_mark(mark: &Element, style: Style, writer: &mut Writer) {
    match mark.attribute("fldCharType").as_deref() {
        Some("begin") => {
            writer.begin_field();
            if let Some(value) = mark.child("ffData").and_then(form_value) {
                writer.form_value(value);
            }
        }
        Some("separate") => writer.begin_result(),
        _ => writer.end_field(style),
    }
}

fn form_value(form: &Element) -> Option<String> {
    if let Some(state) = form.child("checkBox") {
        return Some(tick_box(state.value_switch("checked").or(state.value_switch("default")) == Some(true)).into());
    }
    let list = form.child("ddList")?;
    let chosen = list.value_number("result").or(list.value_number("default")).unwrap_or(0);
    list.all("listEntry").nth(chosen)?.attribute("val").map(String::from)
}
