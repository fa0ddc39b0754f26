//! Walks through a doc file's runs, in which control characters mark paragraphs, cells and fields.

use std::collections::HashMap;
use std::io::Cursor;

use office_oxide::cfb::CfbReader;

use super::file::File;
use super::format::{ParagraphFormat, RunFormat};
use super::styles::{self, Named};
use super::text::Run;
use crate::library::extract::symbols::{Font, tick_box};
use crate::library::extract::word::bytes::Bytes;
use crate::library::extract::word::embedded::Object;
use crate::library::extract::word::findings::Findings;
use crate::library::extract::word::lists::Lists;
use crate::library::extract::word::writer::Writer;

const ANCHOR: char = '\u{1}';
const CELL_END: char = '\u{7}';
const LINE_BREAK: char = '\u{b}';
const PAGE_BREAK: char = '\u{c}';
const COLUMN_BREAK: char = '\u{e}';
const FIELD_BEGIN: char = '\u{13}';
const FIELD_RESULT: char = '\u{14}';
const FIELD_END: char = '\u{15}';
const HARD_HYPHEN: char = '\u{1e}';

/// Turns a doc file's runs into text, with the file's fonts, styles and list counters.
pub struct Walk<'a> {
    data: Bytes<'a>,
    container: CfbReader<Cursor<&'a [u8]>>,
    fonts: Vec<Font>,
    styles: Vec<Named>,
    lists: Lists,
    findings: &'a mut Findings,
}

struct Paragraph<'a> {
    runs: &'a [Run<'a>],
    style: Named,
    ends_cell: bool,
    /// It lies in a cell that is merged with the one above.
    is_covered: bool,
}

impl<'a> Walk<'a> {
    pub fn new(file: &'a File, container: CfbReader<Cursor<&'a [u8]>>, findings: &'a mut Findings) -> Option<Walk<'a>> {
        let fonts = styles::fonts(file);
        let styles = styles::styles(file, &fonts)?;
        let lists = findings.expect(super::numbering::read(file, &fonts)).unwrap_or_default();
        Some(Walk { data: Bytes(&file.data), container, fonts, styles, lists, findings })
    }

    pub fn story(&mut self, runs: &[Run]) -> String {
        let mut writer = Writer::default();
        for Paragraph { runs, style: Named { paragraph, run: base }, ends_cell, is_covered } in self.paragraphs(runs) {
            if paragraph.ends_row {
                writer.end_row(paragraph.depth(), &paragraph.slots());
                continue;
            }
            let mut has_mark = true;
            for run in runs {
                let mut format = RunFormat { style: base, ..RunFormat::default() };
                for changes in [run.format, run.changes] {
                    format.apply(changes, &self.fonts, |index| self.style(index).run);
                }
                format.style.is_hidden = Some(format.is_deleted || format.style.hides());
                has_mark = !format.style.hides();
                self.run(&run.text, format, &mut writer);
            }
            let is_section_break = runs.last().is_some_and(|run| run.text.ends_with(PAGE_BREAK));
            if !writer.is_line_empty() || has_mark && !is_covered && !is_section_break {
                writer.label(|| self.lists.next(paragraph.list.into(), paragraph.list_depth.into()));
            }
            if has_mark {
                writer.end_paragraph(paragraph.depth().max(ends_cell.into()));
            }
            if ends_cell {
                writer.end_cell(paragraph.depth());
            }
        }
        writer.finish()
    }

    fn style(&self, index: u16) -> Named {
        self.styles.get(usize::from(index)).cloned().unwrap_or_default()
    }

    /// Splits a story into paragraphs. A row's last paragraph is the first to tell which of its cells are merged.
    fn paragraphs<'r>(&self, runs: &'r [Run<'r>]) -> Vec<Paragraph<'r>> {
        let mut paragraphs: Vec<Paragraph> = Vec::new();
        let mut open_rows: HashMap<usize, Vec<usize>> = HashMap::new();
        for runs in runs.split_inclusive(|run| run.ends_paragraph) {
            let Some(last) = runs.last() else { continue };
            let mut format = last.paragraph_format;
            let mut style = self.style(format.u16().unwrap_or(0));
            style.paragraph.apply(format, self.data);
            style.paragraph.apply(last.changes, self.data);
            let format: &ParagraphFormat = &style.paragraph;
            let ends_cell = last.text.ends_with(CELL_END) || format.ends_inner_cell;
            if format.ends_row {
                for (index, slot) in
                    open_rows.remove(&format.depth()).unwrap_or_default().into_iter().zip(format.slots())
                {
                    paragraphs[index].is_covered = slot.continues;
                }
            } else if ends_cell {
                open_rows.entry(format.depth()).or_default().push(paragraphs.len());
            }
            paragraphs.push(Paragraph { runs, style, ends_cell, is_covered: false });
        }
        paragraphs
    }

    fn run(&mut self, text: &str, format: RunFormat, writer: &mut Writer) {
        let style = format.style;
        let is_control = |letter: char| letter < ' ' && letter != '\t';
        for piece in text.split_inclusive(is_control) {
            let words = piece.trim_end_matches(is_control);
            match format.symbol {
                Some(sign) => writer.sign(&words.chars().map(|_| sign).collect::<String>(), style),
                None => writer.text(words, style),
            }
            match piece[words.len()..].chars().next() {
                Some(LINE_BREAK | COLUMN_BREAK) => writer.sign("\n", style),
                Some(PAGE_BREAK) if !writer.is_line_empty() => writer.sign("\n", style),
                Some(HARD_HYPHEN) => writer.sign("-", style),
                Some(FIELD_BEGIN) => writer.begin_field(),
                Some(FIELD_RESULT) => {
                    writer.begin_result();
                    if let Some(number) = format.location.filter(|_| !style.hides()) {
                        let stream = |name: &str| {
                            self.container.open_stream_by_path(&format!("ObjectPool/_{}/{name}", number as i32)).ok()
                        };
                        Object::of_streams(stream, self.findings).write(writer, style);
                    }
                }
                Some(FIELD_END) => writer.end_field(style),
                Some(ANCHOR) => {
                    if let Some(value) = format.location.and_then(|offset| form_value(self.data.at(offset as usize))) {
                        writer.form_value(value);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Reads the state of a tick box or a drop-down list. See [MS-DOC] 2.9.78.
fn form_value(data: Bytes) -> Option<String> {
    const UNSET: u16 = 25;
    let mut form = data.at(68);
    form.u32().filter(|version| *version == u32::MAX)?;
    let flags = form.take(6)?.u16()?;
    let skip_string = |form: &mut Bytes| form.string().and_then(|_| form.u16());
    skip_string(&mut form)?;
    let default = form.u16()?;
    let state = Some(flags >> 2 & 31).filter(|state| *state != UNSET).unwrap_or(default);
    match flags & 3 {
        1 => Some(tick_box(state != 0).to_owned()),
        2 => {
            (0..5).try_for_each(|_| skip_string(&mut form).map(drop))?;
            let count = form.take(6)?.at(2).u16()?;
            (0..count).map_while(|_| form.string()).nth(state.into())
        }
        _ => None,
    }
}
