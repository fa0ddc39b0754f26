//! Path helpers: expanding and abbreviating `~`, resolving `..`, and rewriting paths after a folder has moved.

use std::path::{Component, Path, PathBuf};

pub fn user_home() -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/".into())
}

/// Returns the path in an environment variable. An empty value counts as unset.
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

/// Returns the path with `~` for the user's home, which is shorter on a phone's screen.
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
    /// Returns the new location of a path inside the folder, or `None` for any other path.
    pub fn of_path(&self, path: &Path) -> Option<PathBuf> {
        let is_moved_already = self.to.starts_with(self.from) && path.starts_with(self.to);
        path.strip_prefix(self.from).ok().filter(|_| !is_moved_already).map(|rest| self.to.join(rest))
    }

    /// Rewrites the strings in a JSON or TOML text that are paths inside the folder. Returns `None` if it has none.
    pub fn of_text(&self, text: &str) -> Option<String> {
        let [old, new] = self.string_openings();
        let is_moved_already = self.to.starts_with(self.from) && text.contains(&new);
        (text.contains(&old) && !is_moved_already).then(|| text.replace(&old, &new))
    }

    /// Returns the old and the new folder with a trailing slash, which is how the paths inside them begin.
    pub fn prefixes(&self) -> [String; 2] {
        [self.from, self.to].map(|folder| folder.join("").to_string_lossy().into_owned())
    }

    /// Returns the `prefixes` as they begin a JSON string: escaped, and with the opening quote.
    pub fn string_openings(&self) -> [String; 2] {
        self.prefixes().map(|prefix| serde_json::Value::from(prefix).to_string().trim_end_matches('"').to_owned())
    }
}
