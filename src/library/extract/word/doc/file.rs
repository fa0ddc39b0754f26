//! The streams of a doc file, and the index at its start that says where everything lies. See [MS-DOC] 2.5.

use std::ops::Range;

use crate::library::extract::word::bytes::Bytes;

/// The `WordDocument`, table and `Data` streams of a doc file.
pub struct File {
    pub main: Vec<u8>,
    pub tables: Vec<u8>,
    pub data: Vec<u8>,
}

/// The structures in the table stream that are read, by their positions in the index.
#[derive(Clone, Copy)]
pub enum Structure {
    Styles = 1,
    RunPages = 12,
    ParagraphPages = 13,
    Fonts = 15,
    Pieces = 33,
    Lists = 73,
    ListInstances = 74,
}

/// The texts of a document, in the order in which their characters are numbered.
#[derive(Clone, Copy, PartialEq)]
pub enum Story {
    Body,
    Footnotes,
    Margins,
    Comments = 4,
    Endnotes,
    TextBoxes,
    MarginTextBoxes,
}

impl File {
    /// Returns the name of the table stream, or `None` if the file is from before Word 97 or has a password.
    pub(super) fn table_stream(main: &[u8]) -> Option<&'static str> {
        let (version, flags) = (Bytes(main).at(2).u16()?, Bytes(main).at(10).u16()?);
        (version >= 0xc0 && flags & 0x100 == 0).then_some(if flags & 0x200 != 0 { "1Table" } else { "0Table" })
    }

    pub(super) fn structure(&self, structure: Structure) -> Option<Bytes<'_>> {
        let length = self.entry(structure).at(4).size()?;
        self.onward_from(structure)?.take(length)
    }

    /// Returns all from a structure's start on, since the stated lengths of the lists leave out their levels.
    pub(super) fn onward_from(&self, structure: Structure) -> Option<Bytes<'_>> {
        let mut entry = self.entry(structure);
        let (start, length) = (entry.size()?, entry.size()?);
        Some(if length == 0 { Bytes::default() } else { Bytes(&self.tables).at(start) })
    }

    /// Returns the positions of a story's characters.
    pub fn range(&self, story: Story) -> Range<usize> {
        let length = |index: usize| Bytes(&self.main).at(76 + 4 * index).size().unwrap_or(0);
        let start = (0..story as usize).map(length).sum();
        start..start + length(story as usize)
    }

    fn entry(&self, structure: Structure) -> Bytes<'_> {
        Bytes(&self.main).at(154 + 8 * structure as usize)
    }
}

/// Splits a table of `n + 1` positions and `n` entries into each entry with its range.
pub fn ranges(table: Bytes<'_>, count: usize, entry_size: usize) -> impl Iterator<Item = (Range<usize>, Bytes<'_>)> {
    (0..count).map_while(move |index| {
        let mut positions = table.at(4 * index);
        Some((positions.size()?..positions.size()?, table.at(4 * (count + 1) + entry_size * index).take(entry_size)?))
    })
}

/// Like `ranges`, for a table whose length tells its number of entries.
pub fn all_ranges(table: Bytes<'_>, entry_size: usize) -> impl Iterator<Item = (Range<usize>, Bytes<'_>)> {
    ranges(table, table.0.len().saturating_sub(4) / (4 + entry_size), entry_size)
}
