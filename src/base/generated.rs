//! The well-known names of folders and files that tools generate.

use std::ffi::OsStr;

/// Names that only ever hold what a tool has cached or downloaded.
const CACHES: &str = "__pycache__ node_modules .venv .pytest_cache .mypy_cache .ruff_cache .tox .nox .gradle .next .nuxt \
    .svelte-kit .turbo .parcel-cache .vite .dart_tool .eslintcache .DS_Store DerivedData";
/// Names that builds write to. A project may keep sources under one, so they count only where they are ignored.
const OUTPUTS: &str =
    "target build dist out bin obj coverage htmlcov .coverage .nyc_output .cache .output .build venv Pods";
/// The endings of what compilers and packagers leave among the sources.
const OUTPUT_ENDINGS: &str = "o class pyo egg-info tsbuildinfo";

/// Whether a file or folder of this name is a tool's cache, in any project.
pub fn is_cache(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| among(name, CACHES) || name.ends_with(".pyc"))
}

/// Whether an ignored file or folder of this name is a cache or a build's output.
pub fn is_generated(name: &OsStr) -> bool {
    is_cache(name)
        || name.to_str().is_some_and(|name| {
            among(name, OUTPUTS) || name.rsplit_once('.').is_some_and(|(_, ending)| among(ending, OUTPUT_ENDINGS))
        })
}

fn among(name: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == name)
}
