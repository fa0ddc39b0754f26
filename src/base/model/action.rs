//! What a local skill does.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a local skill does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// A slash command, with its arguments filled in.
    Command(String),
    /// A program and its arguments.
    Run(Vec<String>),
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Action::Command(line) => f.write_str(line),
            Action::Run(words) => f.write_str(&words.join(" ")),
        }
    }
}
