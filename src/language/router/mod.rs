//! Decides what a message is: an answer to a question, a command, or words for the agent. Pure.

mod answer;
mod arguments;
pub mod commands;
pub mod names;
mod team;

use crate::base::model::{Action, Operation, Question, Time};
pub use answer::choice;
use commands::Command;

#[derive(Debug, PartialEq)]
pub enum Route {
    Run(Operation),
    Agent {
        text: String,
        urgent: bool,
    },
    /// Neither an answer nor a command. A skill may take it; else it is for an agent.
    Plain(String),
    /// It looks like an answer, but to which of the open questions is not clear.
    WhichQuestion,
    /// It names a question but none of its options.
    NoSuchOption(Box<Question>),
    Lapsed(Box<Question>),
    Misused(&'static Command),
    /// Its arguments are longer than [`commands::MOST_ARGUMENT_CHARS`].
    TooLong(&'static Command),
    Unknown {
        typed: String,
        nearest: &'static Command,
    },
}

impl Route {
    pub fn of(action: &Action) -> Option<Route> {
        match action {
            Action::Command(line) => commands::parse(line),
            Action::Run(command) => Some(Route::Run(Operation::RunSkill(command.clone()))),
        }
    }

    pub fn may_answer(&self, asked: &Question) -> bool {
        match self {
            Route::Run(Operation::Answer { question, .. }) | Route::NoSuchOption(question) => question.id == asked.id,
            Route::WhichQuestion => true,
            _ => false,
        }
    }
}

/// The questions of a chat that a message may be an answer to.
#[derive(Default)]
pub struct Open {
    pub waiting: Vec<Question>,
    pub just_lapsed: Vec<Question>,
}

pub fn route(text: &str, written_at: Time, open: &Open) -> Route {
    let text = trim(text);
    answer::by_number(text, written_at, open)
        .or_else(|| commands::parse(text))
        .or_else(|| answer::in_words(text, written_at, open))
        .unwrap_or_else(|| Route::Plain(text.to_owned()))
}

fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}
