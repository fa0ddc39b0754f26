//! The second pass over an xls file, for what office_oxide keeps to itself or drops: format codes, fonts, the runs of
//! strings, text boxes, and formulas that were never worked out.

use std::collections::HashMap;
use std::rc::Rc;

use super::format::{Epoch, NumberFormat};
use super::formula;
use super::grid::At;
use super::record::{Record, records};
use super::style::{Font, RichText, Style};
use crate::library::extract::script::{Look, Runs, Script};

const FORMULA: u16 = 0x06;
const END: u16 = 0x0a;
const DATE_1904: u16 = 0x22;
const FONT: u16 = 0x31;
const OBJECT: u16 = 0x5d;
const SHEET_NAME: u16 = 0x85;
const STYLE: u16 = 0xe0;
const STRINGS: u16 = 0xfc;
const STRING_CELL: u16 = 0xfd;
const OBJECT_TEXT: u16 = 0x1b6;
/// This names the engine that last worked the formulas out.
const CALCULATED_BY: u16 = 0x1c1;
const FORMAT: u16 = 0x41e;
const BEGIN: u16 = 0x809;

const EXCEL_97: u16 = 0x600;
const COMMENT_OBJECT: u16 = 0x19;
/// The results that stand for a formula that was never computed. Apache POI stores 0, and xlwt an empty text.
const STAND_INS: [[u8; 8]; 2] = [[0; 8], [3, 0, 0, 0, 0, 0, 0xff, 0xff]];

/// What the second pass finds in an xls workbook, to add to office_oxide's values.
#[derive(Default)]
pub struct Extras {
    pub styles: Vec<Style>,
    /// The shared strings that have runs, by their index.
    pub rich_strings: HashMap<u32, RichText>,
    pub sheets: HashMap<String, SheetExtras>,
}

/// What the second pass finds in one sheet.
#[derive(Default)]
pub struct SheetExtras {
    /// The cells that hold one of the `rich_strings`, and its index.
    pub rich: HashMap<At, u32>,
    pub uncomputed: Vec<(At, String)>,
    pub text_boxes: Vec<String>,
}

#[derive(Default)]
struct SecondPass {
    extras: Extras,
    /// Excel 95 and older have strings in a code page, and formulas of another kind.
    is_old: bool,
    epoch: Epoch,
    fonts: Vec<Font>,
    codes: HashMap<u16, String>,
    /// The font and the format of each style.
    styles: Vec<(u16, u16)>,
    /// The name of the sheet that begins at each offset.
    names: HashMap<usize, String>,
    sheet: SheetExtras,
    is_in_comment: bool,
    was_calculated: bool,
}

impl Extras {
    pub fn read(stream: &[u8]) -> Extras {
        let (mut pass, mut open) = (SecondPass::default(), Vec::new());
        for mut record in records(stream) {
            match record.kind {
                BEGIN if record.offset == 0 => pass.is_old = record.word() != Some(EXCEL_97),
                // A chart begins and ends inside its sheet.
                BEGIN => open.push(record.offset),
                END => {
                    if let Some(name) = open.pop().and_then(|offset| pass.names.remove(&offset)) {
                        pass.extras.sheets.insert(name, std::mem::take(&mut pass.sheet));
                    }
                }
                // A record that is too short is passed over.
                _ if open.len() <= 1 => drop(pass.take(&mut record)),
                _ => {}
            }
        }
        pass.finish()
    }
}

impl SecondPass {
    fn take(&mut self, record: &mut Record) -> Option<()> {
        match record.kind {
            DATE_1904 => self.epoch = if record.word()? == 1 { Epoch::Of1904 } else { Epoch::Of1900 },
            FONT => self.fonts.push(font(record).unwrap_or_default()),
            STYLE => self.styles.push((record.word()?, record.word()?)),
            FORMAT if self.is_old => {
                let id = record.word()?;
                self.codes.insert(id, String::from_utf8_lossy(record.skip(1)?.rest()).into_owned());
            }
            _ if self.is_old => {}
            FORMAT => {
                let (id, length) = (record.word()?, record.word()?);
                self.codes.insert(id, record.string(length.into())?);
            }
            SHEET_NAME => {
                let (offset, length) = (record.long()?, record.skip(2)?.byte()?);
                self.names.insert(offset as usize, record.string(length.into())?);
            }
            STRINGS => (0..record.skip(4)?.long()?).try_for_each(|index| self.take_string(index, record))?,
            STRING_CELL => {
                let (at, index) = (position(record)?, record.long()?);
                self.sheet.rich.extend(self.extras.rich_strings.contains_key(&index).then_some((at, index)));
            }
            CALCULATED_BY => self.was_calculated = true,
            FORMULA if !self.was_calculated => {
                let at = position(record)?;
                self.was_calculated = !STAND_INS.contains(&record.bytes()?);
                let length = record.skip(6)?.word()?;
                let text = record.rest().get(..length.into()).and_then(formula::text);
                self.sheet.uncomputed.push((at, text.unwrap_or_else(|| "?".to_owned())));
            }
            OBJECT => self.is_in_comment = record.skip(4)?.word()? == COMMENT_OBJECT,
            OBJECT_TEXT if !self.is_in_comment => self.take_text_box(record)?,
            _ => {}
        }
        Some(())
    }

    fn take_string(&mut self, index: u32, record: &mut Record) -> Option<()> {
        let (length, flags) = (record.word()?, record.byte()?);
        let runs = if flags & 8 == 0 { 0 } else { record.word()? };
        let phonetic_bytes = if flags & 4 == 0 { 0 } else { record.long()? };
        let units = record.units(length.into(), flags)?;
        let starts: Vec<_> = (0..runs).map(|_| record.word().zip(record.word())).collect::<Option<_>>()?;
        if !starts.is_empty() {
            self.extras.rich_strings.insert(index, self.in_runs(&units, &starts));
        }
        record.skip(phonetic_bytes as usize).map(drop)
    }

    fn take_text_box(&mut self, record: &mut Record) -> Option<()> {
        let (length, run_bytes) = (record.skip(10)?.word().filter(|length| *length > 0)?, record.word()?);
        record.next_piece()?;
        let flags = record.byte()?;
        let units = record.units(length.into(), flags)?;
        let run =
            |_| record.bytes().map(|[a, b, c, d, _, _, _, _]| (u16::from_le_bytes([a, b]), u16::from_le_bytes([c, d])));
        let starts: Vec<_> = (0..run_bytes / 8).map_while(run).collect();
        let mut runs = Runs::default();
        for (font, text) in self.in_runs(&units, &starts) {
            runs.push(&text, font.unwrap_or_default().look);
        }
        self.sheet.text_boxes.push(runs.finish());
        Some(())
    }

    /// Cuts a string where each of its runs starts. A start is a position and the index of a font.
    fn in_runs(&self, units: &[u16], starts: &[(u16, u16)]) -> RichText {
        let (mut runs, mut font, mut from) = (Vec::new(), None, 0);
        for &(start, next_font) in starts.iter().chain(&[(u16::MAX, 0)]) {
            let to = usize::from(start).clamp(from, units.len());
            runs.push((font, String::from_utf16_lossy(&units[from..to])));
            (font, from) = (Some(self.font(next_font)), to);
        }
        runs
    }

    fn font(&self, index: u16) -> Font {
        // The numbering of fonts leaves out 4.
        self.fonts.get(usize::from(if index > 4 { index - 1 } else { index })).cloned().unwrap_or_default()
    }

    fn finish(mut self) -> Extras {
        let mut formats = HashMap::new();
        for &(font, id) in &self.styles {
            let parse = || Rc::new(NumberFormat::new(id.into(), self.codes.get(&id).map(String::as_str)));
            let format = formats.entry(id).or_insert_with(parse).clone();
            self.extras.styles.push(Style { format, font: self.font(font), epoch: self.epoch });
        }
        if self.was_calculated {
            self.extras.sheets.values_mut().for_each(|sheet| sheet.uncomputed.clear());
        }
        self.extras
    }
}

/// Reads the row, the column and the style with which the record of a cell begins.
fn position(record: &mut Record) -> Option<At> {
    let at = (record.word()?.into(), record.word()?.into());
    record.skip(2).map(|_| at)
}

fn font(record: &mut Record) -> Option<Font> {
    let is_struck = record.skip(2)?.word()? & 8 != 0;
    let script = match record.skip(4)?.word()? {
        1 => Script::Super,
        2 => Script::Sub,
        _ => Script::Normal,
    };
    let length = record.skip(4)?.byte()?;
    Some(Font { look: Look { script, is_struck }, name: record.string(length.into()).unwrap_or_default().into() })
}
