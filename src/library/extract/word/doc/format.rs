//! The formatting of a doc file's runs, paragraphs and rows, which is a list of coded changes. See [MS-DOC] 2.6.

use crate::library::extract::script::Script;
use crate::library::extract::symbols::Font;
use crate::library::extract::table::Slot;
use crate::library::extract::word::bytes::Bytes;
use crate::library::extract::word::writer::Style;

const DELETED: u16 = 0x0800;
const STRUCK: u16 = 0x0837;
const HIDDEN: u16 = 0x083c;
const SCRIPT: u16 = 0x2a48;
const DOUBLY_STRUCK: u16 = 0x2a53;
const RISE: u16 = 0x4845;
const RUN_STYLE: u16 = 0x4a30;
const FONT: u16 = 0x4a4f;
const HIGH_FONT: u16 = 0x4a51;
const LOCATION: u16 = 0x6a03;
const SYMBOL: u16 = 0x6a09;

const IN_TABLE: u16 = 0x2416;
const ENDS_ROW: u16 = 0x2417;
const ENDS_INNER_CELL: u16 = 0x244b;
const ENDS_INNER_ROW: u16 = 0x244c;
const LIST_DEPTH: u16 = 0x260a;
const LIST: u16 = 0x460b;
const ELSEWHERE: u16 = 0x6646;
const TABLE_ELSEWHERE: u16 = 0x646b;
const TABLE_DEPTH: u16 = 0x6649;
const TAB_STOPS: u16 = 0xc615;
const CELLS: u16 = 0xd608;
const MERGED_DOWN: u16 = 0xd62b;
const NEW_CELLS: u16 = 0x7621;
const CELL_WIDTHS: u16 = 0x7623;

const MAX_CELLS: usize = 64;

/// The character formatting that results from applying a run's coded changes.
#[derive(Clone, Copy, Default)]
pub struct RunFormat {
    pub style: Style,
    pub is_deleted: bool,
    /// The sign that the run's one character stands for.
    pub symbol: Option<char>,
    /// The offset of a form field's data, or the number of an object.
    pub location: Option<u32>,
}

impl RunFormat {
    /// Applies a list of coded changes. `named` gives what a character style states.
    pub fn apply(&mut self, format: Bytes, fonts: &[Font], named: impl Fn(u16) -> Style) {
        let font = |index: Option<u16>| fonts.get(usize::from(index?)).copied();
        let mut base = self.style;
        let mut own = Style::default();
        for (code, mut value) in changes(format) {
            // A switch may be on, off, as in the style, or the opposite of that.
            let switch = |inherited: Option<bool>| match value.0.first() {
                Some(0x80) => None,
                Some(0x81) => Some(inherited != Some(true)),
                state => Some(state == Some(&1)),
            };
            match code {
                DELETED => self.is_deleted = switch(None) == Some(true),
                STRUCK | DOUBLY_STRUCK => own.is_struck = own.is_struck.max(switch(base.is_struck)),
                HIDDEN => own.is_hidden = switch(base.is_hidden),
                SCRIPT => {
                    own.script = [Script::Normal, Script::Super, Script::Sub].get(usize::from(value.0[0])).copied()
                }
                RISE => own.rise = value.u16().map(|rise| (rise as i16).into()),
                RUN_STYLE => base = value.u16().map(&named).unwrap_or_default().over(self.style),
                FONT => own.font = font(value.u16()),
                HIGH_FONT => own.high_font = font(value.u16()),
                LOCATION => self.location = value.u32(),
                SYMBOL => {
                    let font = font(value.u16()).unwrap_or_default();
                    self.symbol = value.u16().and_then(|code| char::from_u32(code.into())).map(|code| font.read(code));
                }
                _ => {}
            }
        }
        self.style = own.over(base);
    }
}

/// A paragraph's place in lists and tables.
#[derive(Clone, Default)]
pub struct ParagraphFormat {
    pub list: u16,
    pub list_depth: u8,
    is_in_table: bool,
    table_depth: usize,
    pub ends_inner_cell: bool,
    pub ends_row: bool,
    /// The left edge of the row that it ends, and the width of each cell with whether it continues the one above.
    left: i64,
    cells: Vec<(i64, bool)>,
}

impl ParagraphFormat {
    /// Applies a list of coded changes. `data` is the stream that holds formatting which is too long for a page.
    pub fn apply(&mut self, format: Bytes, data: Bytes) {
        for (code, mut value) in changes(format) {
            let is_on = value.0.first() == Some(&1);
            match code {
                LIST => self.list = value.u16().map_or(0, |list| (list as i16).unsigned_abs()),
                LIST_DEPTH => self.list_depth = value.0[0],
                IN_TABLE => self.is_in_table = is_on,
                TABLE_DEPTH => self.table_depth = value.size().unwrap_or(0),
                ENDS_INNER_CELL => self.ends_inner_cell = is_on,
                ENDS_ROW | ENDS_INNER_ROW => self.ends_row |= is_on,
                ELSEWHERE | TABLE_ELSEWHERE => {
                    let format = value.size().and_then(|offset| data.at(offset).block());
                    self.apply(format.unwrap_or_default(), Bytes::default());
                }
                _ => _ = self.apply_to_cells(code, value),
            }
        }
    }

    fn apply_to_cells(&mut self, code: u16, mut value: Bytes) -> Option<()> {
        let first = usize::from(value.u8()?);
        match code {
            CELLS => {
                let edge = |index: usize| value.at(2 * index).u16().map(|edge| i64::from(edge as i16));
                let flags = |index: usize| value.at(2 * (first + 1) + 20 * index).u16().unwrap_or(0);
                let cell = |index| Some((edge(index + 1)? - edge(index)?, flags(index) >> 5 & 3 == 1));
                (self.left, self.cells) = (edge(0)?, (0..first).map_while(cell).collect());
            }
            NEW_CELLS if first <= self.cells.len() => {
                let (count, width) = (value.u8()?, value.u16()?);
                self.cells.splice(first..first, std::iter::repeat_n((width.into(), false), count.into()));
                self.cells.truncate(MAX_CELLS);
            }
            CELL_WIDTHS => {
                let (end, width) = (value.u8()?, value.u16()?);
                self.cells.get_mut(first..end.into())?.iter_mut().for_each(|cell| cell.0 = width.into());
            }
            MERGED_DOWN => self.cells.get_mut(first)?.1 = value.u8()? == 1,
            _ => {}
        }
        Some(())
    }

    /// Returns how many tables lie around the paragraph.
    pub fn depth(&self) -> usize {
        self.table_depth.max(self.is_in_table.into())
    }

    pub fn slots(&self) -> Vec<Slot> {
        let slots = self.cells.iter().scan(self.left, |left, (width, continues)| {
            *left += width;
            Some(Slot::at_twips(*left - width, *continues))
        });
        slots.collect()
    }
}

/// Writes out the one change that a piece can hold within itself.
pub fn short_change(packed: u16) -> Vec<u8> {
    let code = match packed >> 1 & 0x7f {
        0x0c => LIST_DEPTH,
        0x18 => IN_TABLE,
        0x19 => ENDS_ROW,
        0x41 => DELETED,
        0x57 => STRUCK,
        0x5c => HIDDEN,
        0x68 => SCRIPT,
        0x73 => DOUBLY_STRUCK,
        _ => return Vec::new(),
    };
    [&code.to_le_bytes()[..], &[(packed >> 8) as u8]].concat()
}

/// Returns each change's code and value. The code's top bits tell the length of the value.
fn changes(mut format: Bytes<'_>) -> impl Iterator<Item = (u16, Bytes<'_>)> {
    std::iter::from_fn(move || {
        let code = format.u16()?;
        let length = match code >> 13 {
            0 | 1 => 1,
            2 | 4 | 5 => 2,
            3 => 4,
            7 => 3,
            _ if code == CELLS => usize::from(format.u16()?).checked_sub(1)?,
            _ => match format.u8()? {
                255 if code == TAB_STOPS => {
                    let removed = 1 + 4 * usize::from(format.at(0).u8()?);
                    removed + 1 + 3 * usize::from(format.at(removed).u8()?)
                }
                length => length.into(),
            },
        };
        Some((code, format.take(length)?))
    })
}
