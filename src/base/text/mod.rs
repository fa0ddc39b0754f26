//! The message catalogue: every sentence that a user reads, in Chinese and English.

use serde::{Deserialize, Serialize};

// The language of wecrew's messages. Each message of the catalogue is a method on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Lang {
    #[default]
    Zh,
    En,
}

impl Lang {
    pub fn other(self) -> Lang {
        if self == Lang::Zh { Lang::En } else { Lang::Zh }
    }

    /// Returns the text in this language. It is for the words of an enum, which stand in one `match`.
    fn pick(self, zh: &str, en: &str) -> String {
        if self == Lang::Zh { zh } else { en }.to_owned()
    }
}

/// A fixed text in both languages, for tables that keep their words beside their other facts.
#[derive(Clone, Copy, Debug)]
pub struct Words {
    pub zh: &'static str,
    pub en: &'static str,
}

impl Words {
    pub fn say(self, lang: Lang) -> String {
        lang.pick(self.zh, self.en)
    }
}

/// Defines one method on `Lang` for each message: `name(arguments) => "中文", "English";`.
macro_rules! messages {
    ($($name:ident($($argument:ident: $type:ty),*) => $zh:literal, $en:literal;)*) => {
        impl $crate::base::text::Lang {$(
            pub fn $name(self, $($argument: $type),*) -> String {
                match self {
                    Self::Zh => format!($zh),
                    Self::En => format!($en),
                }
            }
        )*}
    };
}

mod agents;
mod approvals;
mod calls;
mod changes;
mod chats;
mod checkpoints;
mod cli;
mod code;
mod commands;
mod components;
mod computer;
mod confinement;
mod diffs;
mod doctor;
mod extract;
mod files;
mod first_run;
mod format;
mod held;
mod help;
mod hub;
mod library;
mod login;
mod media;
mod memory;
mod options;
mod progress;
mod providers;
mod running;
mod schedules;
mod sending;
mod settings;
mod skills;
mod team;
mod tmux;
mod toml_hints;
mod turns;
mod uploads;
mod usage;
mod web;
mod wecom;
mod workbuddy;
mod worktrees;

pub use code::{code_block, escape_markdown, inline_code, visible};
pub use format::{clip, cost, excerpt, file_size, last_bytes, shell_word};
pub use toml_hints::line_of;
