//! Kinds of argument that several commands take.

use crate::base::model::{Period, fold};
use crate::language::slash::non_empty;

/// A new value for something that can also be cleared.
#[derive(Debug)]
pub enum Change {
    To(String),
    Clear,
}

impl Change {
    /// Reads a value, or `-` for none. Returns nothing for an empty text.
    pub fn parse(text: &str) -> Option<Change> {
        non_empty(text).map(|text| if fold(&text) == "-" { Change::Clear } else { Change::To(text) })
    }
}

pub fn period_or(text: &str, default: Period) -> Option<Period> {
    if text.is_empty() { Some(default) } else { Period::parse(text) }
}

/// Reads "on" or "off", from a folded word.
pub fn switch(word: &str) -> Option<bool> {
    match word {
        "on" | "开" => Some(true),
        "off" | "关" => Some(false),
        _ => None,
    }
}
