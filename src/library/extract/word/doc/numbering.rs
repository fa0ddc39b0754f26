//! The definitions of a doc file's lists. See [MS-DOC] 2.9.200 and 2.9.201.

use super::file::{File, Structure};
use super::format::RunFormat;
use crate::library::extract::numerals::Numerals;
use crate::library::extract::symbols::Font;
use crate::library::extract::word::bytes::Bytes;
use crate::library::extract::word::lists::{Instance, Level, Lists, Piece};
use crate::library::extract::word::writer::Style;

pub fn read(file: &File, fonts: &[Font]) -> Option<Lists> {
    let mut lists = Lists::default();
    let mut table = file.onward_from(Structure::Lists)?;
    let count = usize::from(table.u16().unwrap_or(0));
    for header in table.take(28 * count)?.0.chunks(28).map(Bytes) {
        let depths = if header.at(26).u8()? & 1 != 0 { 1 } else { 9 };
        let levels = (0..depths).map(|depth| Some((depth, level(&mut table, fonts)?)));
        lists.definitions.insert(header.at(0).u32()? as i32, levels.collect::<Option<_>>()?);
    }

    let mut table = file.onward_from(Structure::ListInstances)?;
    let count = table.size().unwrap_or(0);
    for (id, header) in (1..).zip(table.take(16 * count)?.0.chunks(16).map(Bytes)) {
        let mut instance = Instance { definition: header.at(0).u32()? as i32, ..Instance::default() };
        table = table.at(4);
        for _ in 0..header.at(12).u8()? {
            let (mut start, flags) = (table.u32()?, table.u32()?);
            let depth = flags as usize & 15;
            if flags & 0x20 != 0 {
                let level = level(&mut table, fonts)?;
                start = level.start;
                instance.levels.insert(depth, level);
            }
            if flags & 0x10 != 0 {
                instance.starts.insert(depth, start);
            }
        }
        lists.instances.insert(id, instance);
    }
    Some(lists)
}

fn level(table: &mut Bytes, fonts: &[Font]) -> Option<Level> {
    let header = table.take(28)?;
    let byte = |offset: usize| header.0[offset];
    table.take(byte(25).into())?;
    let mut run = RunFormat::default();
    run.apply(table.take(byte(24).into())?, fonts, |_| Style::default());
    Some(Level {
        numerals: Numerals::of_word_code(byte(4)),
        start: header.at(0).u32()?,
        pattern: table.string()?.chars().map(Piece::of_code).collect(),
        font: run.style.font.unwrap_or_default(),
        is_legal: byte(5) & 4 != 0,
        restarted_by: (byte(5) & 8 != 0).then_some(byte(26).into()),
    })
}
