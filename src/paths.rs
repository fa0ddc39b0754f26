//! Paths as a person writes and reads them.

use std::path::{Path, PathBuf};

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

/// The short form for a phone's screen.
pub fn tidy_path(path: &Path) -> String {
    match path.strip_prefix(user_home()) {
        Ok(rest) if rest.as_os_str().is_empty() => "~".to_owned(),
        Ok(rest) => format!("~/{}", rest.display()),
        Err(_) => path.display().to_string(),
    }
}
