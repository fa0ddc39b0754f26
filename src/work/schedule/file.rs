//! Parses and edits a schedule's TOML file, and reads the folder of them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::model::PersonId;
use crate::base::text::{Lang, line_of};

pub const MOST_BYTES: u64 = 64 << 10;

/// The keys of a schedule's file as they are written, before any name is resolved or any value checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScheduleFile {
    pub when: String,
    pub prompt: Option<String>,
    pub remind: Option<String>,
    pub session: Option<String>,
    pub only_if_wrong: Option<bool>,
    pub check: Option<String>,
    pub paused: Option<bool>,
    pub workspace: Option<PathBuf>,
    /// The chat's name, or the id that `/id` shows.
    pub chat: Option<String>,
    /// Whom it runs for. If absent, the owner.
    /// It is in the file so that a copy of someone else's schedule does not become the owner's.
    pub person: Option<PersonId>,
}

impl ScheduleFile {
    /// Parses a file's text. The error names a line, and what is wrong there.
    pub fn parse(text: &str, lang: Lang) -> Result<ScheduleFile, String> {
        toml::from_str(text).map_err(|error| {
            lang.schedule_fault_at(
                line_of(text, error.span().unwrap_or_default().start),
                &lang.toml_fault(text, &error),
            )
        })
    }
}

/// Returns the file's text with `paused` set or removed, keeping comments and layout. Returns `None` if it is not TOML.
pub fn with_paused(text: &str, is_paused: bool) -> Option<String> {
    let mut document: toml_edit::DocumentMut = text.parse().ok()?;
    if is_paused {
        document["paused"] = toml_edit::value(true);
    } else {
        document.remove("paused");
    }
    Some(document.to_string())
}

/// Returns the file's text with a new `when`, keeping comments and layout. Returns `None` if it is not TOML.
pub fn with_when(text: &str, when: &str) -> Option<String> {
    let mut document: toml_edit::DocumentMut = text.parse().ok()?;
    let value = document.get_mut("when")?.as_value_mut()?;
    let comments = value.decor().clone();
    *value = when.into();
    *value.decor_mut() = comments;
    Some(document.to_string())
}

/// Returns the file's text with the keys of `wanted`, keeping the comments and layout of those that stay. Returns `None`
/// if it is not TOML.
pub fn with_keys(text: &str, wanted: &ScheduleFile) -> Option<String> {
    let (mut document, old): (toml_edit::DocumentMut, toml::Table) = (text.parse().ok()?, text.parse().ok()?);
    let (new, values) = (toml::to_string(wanted).ok()?, toml::Table::try_from(wanted).ok()?);
    document.retain(|key, _| values.contains_key(key));
    for (key, item) in new.parse::<toml_edit::DocumentMut>().ok()?.iter() {
        if old.get(key) != values.get(key) {
            let mut value = item.as_value()?.clone();
            if let Some(before) = document.get(key).and_then(toml_edit::Item::as_value) {
                *value.decor_mut() = before.decor().clone();
            }
            document[key] = value.into();
        }
    }
    Some(document.to_string())
}

pub fn path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.toml"))
}

/// Each file's text, by its name.
pub fn read_folder(folder: &Path) -> io::Result<BTreeMap<String, io::Result<String>>> {
    let mut files = BTreeMap::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml"));
        // Editors keep hidden files beside the one that is open.
        if let Some(name) = name.filter(|name| !name.is_empty() && !name.starts_with(['.', '~', '#']) && path.is_file())
        {
            files.insert(name.to_owned(), read(&path));
        }
    }
    Ok(files)
}

pub fn read(path: &Path) -> io::Result<String> {
    if path.metadata()?.len() > MOST_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    crate::base::disk::read(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "# 早会\r\nwhen = \"每天9点\"\r\nremind = '开会'\r\n";

    fn parse(text: &str) -> Result<ScheduleFile, String> {
        ScheduleFile::parse(text, Lang::En)
    }

    #[test]
    fn files_are_read_as_windows_editors_save_them() {
        let folder = tempfile::tempdir().unwrap();
        let marked = format!("\u{feff}{TEXT}");
        for (name, bytes) in [
            ("ansi.toml", encoding_rs::GBK.encode(TEXT).0.into_owned()),
            ("bom.toml", marked.clone().into_bytes()),
            ("wide.toml", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            (".bom.toml", Vec::new()),
            ("bom.toml~", Vec::new()),
        ] {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        let texts: Vec<_> = read_folder(folder.path()).unwrap().into_values().map(Result::unwrap).collect();
        assert_eq!(texts, [TEXT; 3]);
        assert_eq!(parse(TEXT).unwrap().remind.unwrap(), "开会");
    }

    #[test]
    fn pausing_keeps_comments_and_a_fault_has_its_line() {
        let paused = with_paused(TEXT, true).unwrap();
        assert!(paused.starts_with("# 早会") && parse(&paused).unwrap().paused == Some(true));
        assert_eq!(parse(&with_paused(&paused, false).unwrap()), parse(TEXT));
        let fault = |line| parse(&format!("{TEXT}{line}")).unwrap_err();
        assert!(fault("promt = 'x'").starts_with("line 4: unknown key `promt`"));
        assert_eq!(fault("chat＝'x'"), "line 4: the ＝ must be a plain =");
    }
}
