//! Paths as a person writes and reads them.

use std::path::{Component, Path, PathBuf};

pub fn user_home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/".into())
}

/// An empty one counts as unset.
pub fn path_variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn expand_tilde(path: &Path) -> PathBuf {
    path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| user_home().join(rest).components().collect())
}

/// Resolves `..` in the text of a path, before any link in it, as agents do.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}

/// The short form for a phone's screen.
pub fn tidy_path(path: &Path) -> String {
    match path.strip_prefix(user_home()) {
        Ok(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
        Ok(rest) => format!("~/{}", rest.display()),
        Err(_) => path.display().to_string(),
    }
}

/// A folder's old and new place.
pub struct Move<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
}

impl Move<'_> {
    /// Where a path inside the folder is now. Nothing for any other path.
    pub fn of_path(&self, path: &Path) -> Option<PathBuf> {
        let is_moved_already = self.to.starts_with(self.from) && path.starts_with(self.to);
        path.strip_prefix(self.from).ok().filter(|_| !is_moved_already).map(|rest| self.to.join(rest))
    }

    /// JSON or TOML with its strings that are such paths changed. Nothing if it has none.
    pub fn of_text(&self, text: &str) -> Option<String> {
        let [old, new] = self.string_openings();
        let is_moved_already = self.to.starts_with(self.from) && text.contains(&new);
        (text.contains(&old) && !is_moved_already).then(|| text.replace(&old, &new))
    }

    /// How the paths inside it begin, before and after.
    pub fn prefixes(&self) -> [String; 2] {
        [self.from, self.to].map(|folder| folder.join("").to_string_lossy().into_owned())
    }

    /// The same for those paths as quoted strings.
    pub fn string_openings(&self) -> [String; 2] {
        self.prefixes().map(|prefix| serde_json::Value::from(prefix).to_string().trim_end_matches('"').to_owned())
    }
}
