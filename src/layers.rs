//! Holds the imports between the top folders to one direction.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

/// Each folder may use only itself and those before it.
const ORDER: [&str; 12] =
    ["base", "store", "language", "policy", "chat", "agent", "library", "workspace", "work", "ops", "front", "app"];

/// What a folder may not use although it comes earlier, with the reason.
const BARRED: &[(&str, &str, &str)] = &[
    ("agent", "crate::store", "backends keep nothing in wecrew's database"),
    ("agent", "crate::chat", "backends know no chats"),
    ("library", "crate::chat", "the library knows no chats"),
    ("work", "channel::we", "only `app` may go past the `Channel` trait"),
    ("ops", "channel::we", "only `app` may go past the `Channel` trait"),
    ("front", "channel::we", "only `app` may go past the `Channel` trait"),
];

fn source() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { rust_files(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")).collect()
}

#[test]
fn each_folder_uses_only_those_before_it() {
    // A grouped import, or a way up to the root by `super`, would hide the folder's name.
    let path = Regex::new(r"\bcrate::(\w+|\{)").unwrap();
    let mut faults = Vec::new();
    for (place, layer) in ORDER.iter().enumerate() {
        for file in rust_files(&source().join(layer)) {
            let (text, name) = (std::fs::read_to_string(&file).unwrap(), file.strip_prefix(source()).unwrap());
            let later = path.captures_iter(&text).filter(|used| !ORDER[..=place].contains(&&used[1]));
            faults.extend(later.map(|used| format!("{} uses {}", name.display(), &used[0])));
            let to_root = "super::".repeat(name.iter().count() - usize::from(name.ends_with("mod.rs")));
            let climbs = ORDER.iter().filter(|other| text.contains(&format!("{to_root}{other}::")));
            faults.extend(climbs.map(|other| format!("{} reaches {other} by `super`", name.display())));
            let barred = BARRED.iter().filter(|(of, path, _)| of == layer && text.contains(path));
            faults.extend(barred.map(|(_, path, why)| format!("{} uses {path}, but {why}", name.display())));
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn every_folder_has_a_place_in_the_order() {
    for folder in source().read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        assert!(ORDER.iter().any(|layer| folder.ends_with(layer)), "{}", folder.display());
    }
}
