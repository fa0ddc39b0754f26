//! Values from outside `config.toml`, which count wherever that file says nothing.

use std::sync::OnceLock;

static INSTALLED: OnceLock<Vec<Fallback>> = OnceLock::new();

/// A value for one key, which comes between the file's and the default.
pub struct Fallback {
    /// Where it comes from, as an error names it.
    pub source: String,
    pub key: &'static str,
    pub value: toml::Value,
}

impl Fallback {
    /// Sets them for the whole process, like the environment that they come from. Only the first call counts.
    pub fn install(all: Vec<Fallback>) {
        INSTALLED.get_or_init(|| all);
    }

    pub(super) fn installed() -> &'static [Fallback] {
        INSTALLED.get().map_or(&[], Vec::as_slice)
    }
}
