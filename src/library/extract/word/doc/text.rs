//! A doc file's characters, which lie in pieces, and the pages that give each its formatting. See [MS-DOC] 2.4.

use std::ops::Range;
use std::rc::Rc;

use super::file::{File, Structure, all_ranges, ranges};
use crate::library::extract::word::bytes::Bytes;

const PAGE_BYTES: usize = 512;

/// The index of a doc file's characters and formatting, from which runs are read.
pub struct Text<'a> {
    main: Bytes<'a>,
    pieces: Vec<Piece>,
    /// The formatting of runs and of paragraphs, each with its range of bytes in the main stream.
    runs: Vec<(Range<usize>, Bytes<'a>)>,
    paragraphs: Vec<(Range<usize>, Bytes<'a>)>,
}

struct Piece {
    positions: Range<usize>,
    offset: usize,
    /// A character takes one byte or two.
    width: usize,
    /// The formatting that a quick save laid over the piece.
    changes: Rc<[u8]>,
}

/// Characters with one formatting. Only the last can end a paragraph.
pub struct Run<'a> {
    pub text: String,
    pub ends_paragraph: bool,
    pub format: Bytes<'a>,
    /// The number of the paragraph's style and then its formatting, which count only at the paragraph's end.
    pub paragraph_format: Bytes<'a>,
    pub changes: Bytes<'a>,
}

impl<'a> Text<'a> {
    pub fn read(file: &'a File) -> Option<Text<'a>> {
        let pieces = pieces(file.structure(Structure::Pieces)?)?;
        // Pieces that overlap could make a small file endless.
        let bytes: usize = pieces.iter().map(|piece| piece.positions.len() * piece.width).sum();
        let is_sound = bytes <= 2 * file.main.len() && pieces.is_sorted_by_key(|piece| piece.positions.end);
        let runs = pages(file, Structure::RunPages, 1, |mut entry| entry.short_block())?;
        let paragraphs = pages(file, Structure::ParagraphPages, 13, |mut entry| {
            let length = match usize::from(entry.u8()?) {
                0 => 2 * usize::from(entry.u8()?),
                words => 2 * words - 1,
            };
            entry.take(length)
        })?;
        is_sound.then_some(Text { main: Bytes(&file.main), pieces, runs, paragraphs })
    }

    /// Returns the runs at these positions, or `None` if some are missing from the file.
    pub fn runs(&self, positions: Range<usize>) -> Option<Vec<Run<'_>>> {
        let mut runs = Vec::new();
        let mut left = positions.len();
        for piece in &self.pieces {
            let (start, end) = (positions.start.max(piece.positions.start), positions.end.min(piece.positions.end));
            let offset_of = |position: usize| piece.offset + (position - piece.positions.start) * piece.width;
            if start >= end {
                continue;
            }
            left = left.checked_sub(end - start)?;
            let (mut offset, end) = (offset_of(start), offset_of(end));
            while offset < end {
                let (format, format_end) = covering(&self.runs, offset);
                let letters = self.main.0.get(offset..end)?.chunks(piece.width);
                let most = (format_end.min(end) - offset).div_ceil(piece.width);
                let is_mark = |letter: &[u8]| matches!(letter, [7 | 12 | 13] | [7 | 12 | 13, 0]);
                let length = piece.width * letters.take(most).position(is_mark).map_or(most, |index| index + 1);
                let bytes = self.main.at(offset).take(length)?;
                let text = match piece.width {
                    1 => encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes.0).0.into_owned(),
                    _ => bytes.utf16(),
                };
                offset += length;
                let (paragraph_format, paragraph_end) = covering(&self.paragraphs, offset - piece.width);
                // One character serves as a page break within a paragraph and as a section break at its end.
                let ends_paragraph =
                    text.ends_with(['\r', '\u{7}']) || text.ends_with('\u{c}') && paragraph_end == offset;
                runs.push(Run { text, ends_paragraph, format, paragraph_format, changes: Bytes(&piece.changes) });
            }
        }
        (left == 0).then_some(runs)
    }
}

/// Returns the formatting at an offset, and the offset at which it ends.
fn covering<'a>(formats: &[(Range<usize>, Bytes<'a>)], offset: usize) -> (Bytes<'a>, usize) {
    match formats.get(formats.partition_point(|format| format.0.end <= offset)) {
        Some((range, format)) if range.contains(&offset) => (*format, range.end),
        Some((range, _)) if range.start > offset => (Bytes::default(), range.start),
        _ => (Bytes::default(), usize::MAX),
    }
}

fn pieces(mut table: Bytes) -> Option<Vec<Piece>> {
    let mut changes: Vec<Rc<[u8]>> = Vec::new();
    while table.u8()? == 1 {
        changes.push(table.block()?.0.into());
    }
    let length = table.size()?;
    let pieces = all_ranges(table.take(length)?, 8).map(|(positions, entry)| {
        let (offset, change) = (entry.at(2).size()?, entry.at(6).u16()?);
        let (offset, width) = if offset & 1 << 30 != 0 { ((offset & !(3 << 30)) / 2, 1) } else { (offset, 2) };
        let changes = match change & 1 {
            1 => changes.get(usize::from(change >> 1)).cloned().unwrap_or_default(),
            _ => super::format::short_change(change).into(),
        };
        Some(Piece { positions, offset, width, changes })
    });
    pieces.collect()
}

fn pages<'a>(
    file: &'a File,
    index: Structure,
    entry_size: usize,
    format: impl Fn(Bytes<'a>) -> Option<Bytes<'a>>,
) -> Option<Vec<(Range<usize>, Bytes<'a>)>> {
    let mut formats = Vec::new();
    for (_, mut number) in all_ranges(file.structure(index)?, 4).take(file.main.len() / PAGE_BYTES) {
        let page = Bytes(&file.main).at((number.size()? & 0x3f_ffff) * PAGE_BYTES).take(PAGE_BYTES)?;
        for (range, mut entry) in ranges(page, page.at(PAGE_BYTES - 1).u8()?.into(), entry_size) {
            let start = Some(2 * usize::from(entry.u8()?)).filter(|start| *start > 0);
            formats.push((range, start.and_then(|start| format(page.at(start))).unwrap_or_default()));
        }
    }
    formats.sort_by_key(|format| format.0.end);
    Some(formats)
}
