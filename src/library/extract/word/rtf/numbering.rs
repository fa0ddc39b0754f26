//! The definitions of an RTF file's lists.

use super::letters::Fonts;
use super::syntax::Group;
use crate::library::extract::numerals::Numerals;
use crate::library::extract::word::lists::{Instance, Level, Lists, Piece};

pub fn read(document: &Group, fonts: &Fonts) -> Lists {
    let fallback_length = document.number("uc").unwrap_or(1).max(0) as usize;
    let level = |group| level(group, fonts, fallback_length);
    let mut lists = Lists::default();
    for list in document.all("listtable").flat_map(|table| table.all("list")) {
        let levels = list.all("listlevel").map(level).enumerate().collect();
        lists.definitions.insert(list.number("listid").unwrap_or(0), levels);
    }
    for list in document.all("listoverridetable").flat_map(|table| table.all("listoverride")) {
        let mut instance = Instance { definition: list.number("listid").unwrap_or(0), ..Instance::default() };
        for (depth, change) in list.all("lfolevel").enumerate() {
            let own = change.find("listlevel");
            if change.number("listoverridestartat").is_some() {
                instance.starts.insert(depth, start(own.unwrap_or(change)));
            }
            instance.levels.extend(own.map(|own| (depth, level(own))));
        }
        lists.instances.insert(list.number("ls").unwrap_or(0), instance);
    }
    lists
}

fn level(level: &Group, fonts: &Fonts, fallback_length: usize) -> Level {
    let face = fonts.face(level.number("f"));
    let text = level.find("leveltext").map(|text| fonts.plain_text(text, face, fallback_length)).unwrap_or_default();
    // The pattern stands between its length and a semicolon.
    let pattern = text.strip_suffix(';').unwrap_or(&text).chars().skip(1);
    Level {
        numerals: Numerals::of_word_code(level.number("levelnfcn").or(level.number("levelnfc")).unwrap_or(0) as u8),
        start: start(level),
        pattern: pattern.map(Piece::of_code).collect(),
        font: face.font,
        is_legal: level.number("levellegal") == Some(1),
        restarted_by: (level.number("levelnorestart") == Some(1)).then_some(0),
    }
}

fn start(level: &Group) -> u32 {
    level.number("levelstartat").unwrap_or(1).max(0) as u32
}
