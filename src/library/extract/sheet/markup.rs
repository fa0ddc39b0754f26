//! The second pass over an xlsx file, for what office_oxide drops or garbles: struck-out runs, comments, text
//! boxes, the titles of charts, and whether a formula's result was ever worked out.

use std::collections::{HashMap, HashSet};
use std::io::Cursor;

use office_oxide::core::opc::{OpcReader, PartName};
use office_oxide::core::relationships::{Relationship, Relationships, TargetMode};
use office_oxide::xlsx::CellRef;

use super::grid::At;
use super::style::{Font, RichText, Style};
use super::walk::{Attributes, Step, walk};
use crate::library::extract::ExtractError;
use crate::library::extract::office::cause;
use crate::library::extract::script::{Look, Runs, Script};

/// An xlsx file that is open for reading the XML of its parts.
pub struct Package<'a> {
    reader: OpcReader<Cursor<&'a [u8]>>,
    workbook: PartName,
    links: Relationships,
}

/// What the markup of one sheet adds to its cells.
#[derive(Default)]
pub struct CellMarkup {
    pub rich: HashMap<At, RichText>,
    /// These formulas were worked out, and gave a text, which may be empty.
    pub text_results: HashSet<At>,
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Package<'a>, ExtractError> {
        let mut reader = OpcReader::new(Cursor::new(bytes)).map_err(failure)?;
        let workbook = reader.main_document_part().map_err(failure)?;
        let links = reader.read_rels_for(&workbook).map_err(failure)?;
        Ok(Package { reader, workbook, links })
    }

    /// Returns whether the file asks for its formulas to be worked out on opening, as one written by a script does.
    pub(super) fn wants_calculation(&mut self) -> Result<bool, ExtractError> {
        let mut is_wanted = false;
        if self.workbook.extension() == Some("xml") {
            walk(&self.reader.read_part(&self.workbook).map_err(failure)?, |step| {
                is_wanted |= matches!(step, Step::Open("calcPr", tag) if tag.is("fullCalcOnLoad", &["1", "true"]));
                Ok(())
            })?;
        }
        Ok(is_wanted)
    }

    /// Returns the shared strings that have runs, by their index.
    pub(super) fn rich_strings(&mut self) -> Result<HashMap<u32, RichText>, ExtractError> {
        let part = linked(&self.workbook, &self.links, "/sharedStrings").pop().ok_or(ExtractError::Damaged)?;
        let (mut strings, mut text, mut index) = (HashMap::new(), RichReader::default(), 0);
        walk(&self.reader.read_part(&part).map_err(failure)?, |step| {
            if let Step::Close("si") = step {
                strings.extend(Some((index, text.finish())).filter(|(_, rich)| has_fonts(rich)));
                index += 1;
            }
            text.take(&step);
            Ok(())
        })?;
        Ok(strings)
    }

    /// Reads a sheet's runs and text results. `link` is the id of the workbook's relationship to the sheet.
    pub(super) fn cell_markup(&mut self, link: &str) -> Result<CellMarkup, ExtractError> {
        let part = self.links.resolve_target(link, &self.workbook).map_err(failure)?;
        let (mut markup, mut text) = (CellMarkup::default(), RichReader::default());
        let (mut next_row, mut next, mut at, mut is_text_result) = (0u32, (0, 0), (0, 0), false);
        walk(&self.reader.read_part(&part).map_err(failure)?, |step| {
            match step {
                Step::Open("row", tag) => {
                    let row = tag.get("r").and_then(|row| row.parse::<u32>().ok()?.checked_sub(1)).unwrap_or(next_row);
                    (next, next_row) = ((row, 0), row.saturating_add(1));
                }
                Step::Open("c", tag) => {
                    at = tag.get("r").and_then(|name| position(&name)).unwrap_or(next);
                    next = (at.0, at.1 + 1);
                    is_text_result = tag.is("t", &["str"]);
                }
                Step::Open("v", _) if is_text_result => drop(markup.text_results.insert(at)),
                Step::Close("is") => markup.rich.extend(Some((at, text.finish())).filter(|(_, rich)| has_fonts(rich))),
                _ => text.take(&step),
            }
            Ok(())
        })?;
        Ok(markup)
    }

    /// Returns a sheet's comments, or none if they are only stand-ins for threads, which office_oxide reads well.
    pub fn comments(&mut self, link: &str) -> Result<Vec<(At, String)>, ExtractError> {
        let sheet = self.links.resolve_target(link, &self.workbook).map_err(failure)?;
        let links = self.reader.read_rels_for(&sheet).map_err(failure)?;
        let has_threads = !linked(&sheet, &links, "/threadedComment").is_empty();
        let (mut comments, mut text, mut at) = (Vec::new(), RichReader::default(), None);
        for part in
            linked(&sheet, &links, "/comments").iter().filter(|part| !has_threads && part.extension() == Some("xml"))
        {
            walk(&self.reader.read_part(part).map_err(failure)?, |step| {
                match step {
                    Step::Open("comment", tag) => at = tag.get("ref").and_then(|name| position(&name)),
                    Step::Close("comment") => {
                        comments.extend(at.zip(Some(Style::default().rich_text(&text.finish()).text)))
                    }
                    _ => text.take(&step),
                }
                Ok(())
            })?;
        }
        Ok(comments)
    }

    /// Returns the lines of a sheet's text boxes and shapes, and the titles in its charts.
    pub(super) fn drawings(&mut self, link: &str) -> Result<Vec<String>, ExtractError> {
        let sheet = self.links.resolve_target(link, &self.workbook).map_err(failure)?;
        let mut lines = Vec::new();
        for drawing in linked(&sheet, &self.reader.read_rels_for(&sheet).map_err(failure)?, "/drawing") {
            let charts = linked(&drawing, &self.reader.read_rels_for(&drawing).map_err(failure)?, "/chart");
            for part in [drawing].iter().chain(&charts) {
                lines.extend(paragraphs(&self.reader.read_part(part).map_err(failure)?)?);
            }
        }
        Ok(lines)
    }
}

/// Returns the position of a cell from a name such as `B7`.
pub fn position(name: &str) -> Option<At> {
    CellRef::parse(name).map(|cell| (cell.row, cell.col))
}

/// Decodes the `_x000D_` by which Excel writes a UTF-16 unit that XML cannot hold.
pub fn unescaped(text: &str) -> String {
    if !text.contains("_x") {
        return text.to_owned();
    }
    let (mut units, mut rest) = (Vec::new(), text);
    while let Some(letter) = rest.chars().next() {
        let digits = rest.get(..7).and_then(|escape| escape.strip_prefix("_x")?.strip_suffix('_'));
        match digits.and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
            Some(unit) => {
                units.push(unit);
                rest = &rest[7..];
            }
            None => {
                units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
                rest = &rest[letter.len_utf8()..];
            }
        }
    }
    String::from_utf16_lossy(&units)
}

fn failure(error: office_oxide::core::Error) -> ExtractError {
    cause(error.into())
}

fn linked(source: &PartName, links: &Relationships, kind: &str) -> Vec<PartName> {
    let is_wanted = |link: &&Relationship| link.rel_type.ends_with(kind) && link.target_mode == TargetMode::Internal;
    links.all().iter().filter(is_wanted).filter_map(|link| links.resolve_target(&link.id, source).ok()).collect()
}

/// Collects the runs of one string, without the phonetic guide that may follow them.
#[derive(Default)]
struct RichReader {
    runs: RichText,
    font: Option<Font>,
    is_in_text: bool,
    is_phonetic: bool,
}

impl RichReader {
    fn take(&mut self, step: &Step) {
        match (step, &mut self.font) {
            (Step::Open("rPr", _), _) => self.font = Some(Font::default()),
            (Step::Close("r"), _) => self.font = None,
            (Step::Open("strike", tag), Some(font)) => font.look.is_struck = !tag.is("val", &["0", "false"]),
            (Step::Open("rFont", tag), Some(font)) => font.name = tag.get("val").unwrap_or_default().into(),
            (Step::Open("vertAlign", tag), Some(font)) => {
                font.look.script = match tag.get("val").as_deref() {
                    Some("superscript") => Script::Super,
                    Some("subscript") => Script::Sub,
                    _ => Script::Normal,
                };
            }
            (Step::Open("rPh", _), _) => self.is_phonetic = true,
            (Step::Close("rPh"), _) => self.is_phonetic = false,
            (Step::Open("t", _), font) if !self.is_phonetic => {
                self.runs.push((font.clone(), String::new()));
                self.is_in_text = true;
            }
            (Step::Close("t"), _) => self.is_in_text = false,
            (Step::Text(text), _) if self.is_in_text => self.runs.last_mut().into_iter().for_each(|run| run.1 += text),
            _ => {}
        }
    }

    /// Returns the string, and begins the next.
    fn finish(&mut self) -> RichText {
        std::mem::take(self).runs.into_iter().map(|(font, text)| (font, unescaped(&text))).collect()
    }
}

fn has_fonts(text: &RichText) -> bool {
    text.iter().any(|(font, _)| font.is_some())
}

/// Returns the paragraphs of a part in DrawingML.
fn paragraphs(xml: &[u8]) -> Result<Vec<String>, ExtractError> {
    let (mut lines, mut line, mut look) = (Vec::new(), Runs::default(), Look::default());
    // A fallback repeats a shape for older programs. For an equation it is better, as it has it on one line.
    let (mut is_in_text, mut is_repeat, mut has_equation, mut lines_before) = (false, false, false, 0);
    walk(xml, |step| {
        match step {
            Step::Open("Choice", _) => lines_before = lines.len(),
            Step::Open("oMath", _) => has_equation = true,
            Step::Open("Fallback", _) if std::mem::take(&mut has_equation) => lines.truncate(lines_before),
            Step::Open("Fallback", _) => is_repeat = true,
            Step::Close("Fallback") => is_repeat = false,
            _ if is_repeat => {}
            Step::Open("r" | "fld", _) => look = Look::default(),
            Step::Open("rPr", tag) => look = drawn_look(tag),
            Step::Open("t", _) => is_in_text = true,
            Step::Close("t") => is_in_text = false,
            Step::Text(text) if is_in_text => line.push(text, look),
            Step::Open("br", _) => line.push("\n", Look::default()),
            Step::Close("p") => lines.push(unescaped(&std::mem::take(&mut line).finish())),
            _ => {}
        }
        Ok(())
    })?;
    lines.retain(|line| !line.trim().is_empty());
    Ok(lines)
}

fn drawn_look(tag: Attributes) -> Look {
    let script = match tag.get("baseline").and_then(|rise| rise.trim_end_matches('%').parse::<i32>().ok()) {
        Some(1..) => Script::Super,
        Some(..=-1) => Script::Sub,
        _ => Script::Normal,
    };
    Look { script, is_struck: tag.is("strike", &["sngStrike", "dblStrike"]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_decoded_once() {
        assert_eq!(unescaped("甲_x000D_乙_x005F_x0041_ max_x_1 _xD83D__xDE00_"), "甲\r乙_x0041_ max_x_1 😀");
    }
}
