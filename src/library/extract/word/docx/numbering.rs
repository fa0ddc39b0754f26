//! The definitions of a docx file's lists.

use std::collections::HashMap;

use super::styles::run_style;
use crate::library::extract::numerals::Numerals;
use crate::library::extract::word::lists::{Instance, Level, Lists, Piece};
use crate::library::extract::word::xml::Element;

/// Returns the lists, and the depth of each paragraph style that a level names.
pub fn read(root: &Element) -> (Lists, HashMap<String, usize>) {
    let mut lists = Lists::default();
    let mut depths = HashMap::new();
    // A definition may only point to a list style, whose levels are in another definition.
    let (mut of_style, mut pointers) = (HashMap::new(), HashMap::new());
    for definition in root.all("abstractNum") {
        let Some(id) = definition.number::<i32>("abstractNumId") else { continue };
        of_style.extend(definition.value("styleLink").map(|style| (style, id)));
        pointers.extend(definition.value("numStyleLink").map(|style| (id, style)));
        let levels = || definition.all("lvl").filter_map(|level| Some((level.number("ilvl")?, level)));
        depths.extend(levels().filter_map(|(depth, level)| Some((level.value("pStyle")?.into_owned(), depth))));
        lists.definitions.insert(id, levels().map(|(depth, element)| (depth, level(element))).collect());
    }
    for list in root.all("num") {
        let Some((id, definition)) = list.number("numId").zip(list.value_number("abstractNumId")) else { continue };
        let definition = *pointers.get(&definition).and_then(|style| of_style.get(style)).unwrap_or(&definition);
        let mut instance = Instance { definition, ..Instance::default() };
        for change in list.all("lvlOverride") {
            let Some(depth) = change.number("ilvl") else { continue };
            instance.starts.extend(change.value_number("startOverride").map(|start| (depth, start)));
            instance.levels.extend(change.child("lvl").map(|element| (depth, level(element))));
        }
        lists.instances.insert(id, instance);
    }
    (lists, depths)
}

fn level(level: &Element) -> Level {
    // Newer formats stand within a choice of alternatives.
    let numerals = level.find("numFmt").first().map(|format| match format.attribute("format") {
        Some(sample) => Numerals::of_sample(&sample),
        None => Numerals::of_word_name(&format.attribute("val").unwrap_or_default()),
    });
    let style = run_style(level);
    Level {
        numerals: numerals.unwrap_or_default(),
        start: level.value_number("start").unwrap_or(0),
        pattern: Piece::parse(&level.value("lvlText").unwrap_or_default()),
        font: style.font.or(style.high_font).unwrap_or_default(),
        is_legal: level.value_switch("isLgl") == Some(true),
        restarted_by: level.value_number("lvlRestart"),
    }
}
