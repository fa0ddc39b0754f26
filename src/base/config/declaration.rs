//! How a setting is declared: once, as a field of one of the structs under [`Config`](super::Config).
//!
//! ```text
//! /// Its meaning in English, as `/config` shows it
//! ///
//! /// More for the manual, if need be.
//! #[schemars(extend("setting" = at_once(Asks::Never, "Its meaning in Chinese")))]
//! #[default(10)]
//! pub send_cap: u32,
//! ```
//!
//! A field without a default has `#[schemars(example = …)]` instead. `keys` reads all this from the schema, and a test
//! writes the block in `docs/reference/settings.md` from it.

use serde::{Deserialize, Serialize};

/// What is declared about a setting besides its type, its default and its doc comment.
#[derive(Serialize, Deserialize)]
pub struct Declaration {
    pub asks: Asks,
    /// Whether a change takes effect without a reload.
    pub is_live: bool,
    /// Its meaning in Chinese.
    pub zh: String,
}

/// When a change of a setting needs the owner's approval.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Asks {
    Never,
    /// Approval is needed to raise or remove a limit, turn a switch on, add an item to a list, or pick an option that
    /// is listed before the current one.
    IfLooser,
    Always,
}

/// Declares a setting that is read each time it is used.
pub fn at_once(asks: Asks, zh: &str) -> Declaration {
    Declaration { asks, is_live: true, zh: zh.into() }
}

/// Declares a setting that is read when the daemon starts.
pub fn on_reload(asks: Asks, zh: &str) -> Declaration {
    Declaration { is_live: false, ..at_once(asks, zh) }
}
