//! What may run without asking, and why something may not.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ApprovalId, ChatId, Person, SessionId, Time, ToolEffect, ToolUse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Asks for nothing.
    Off,
    /// Asks for what is dangerous.
    Danger,
    /// Asks for every change.
    All,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Allow(Pattern),
    /// It wins over everything, in every mode.
    Deny(Pattern),
    /// Writing beneath this folder is like writing in the workspace.
    Trust(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// One simple command that begins with these words.
    Command(Vec<String>),
    /// Any call of the tool with this name.
    Tool(String),
    /// Creating and editing files in the workspace.
    Edits,
}

/// Why a call asks.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// It changes something and the mode is `all`. Unlike the rest, a window or a rule can cover this.
    Change,
    Deletes,
    /// A forced push, a hard reset, or the like.
    DiscardsHistory,
    /// DROP, TRUNCATE, or the like.
    DestroysData,
    /// sudo or the like.
    Elevates,
    RunsDownload,
    /// Disks, services, shutting down, other people's processes.
    ChangesSystem,
    WritesOutside(PathBuf),
    /// In a chat that is not the owner's own.
    ReadsOutside(PathBuf),
    Credentials(String),
    OwnHome,
    /// wecrew or its tmux panes, from a shell.
    DrivesWecrew,
    LeavesSandbox,
    Publishes,
    /// What it would run cannot be told from its text.
    Unreadable,
}

/// A part of a call that causes a question, with all that is needed to judge it without the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trigger {
    pub part: CallPart,
    /// The gravest is first.
    pub concerns: Vec<Concern>,
    /// What it writes and deletes, and what it reads if that is asked about.
    pub paths: Vec<(Touch, PathBuf)>,
    pub values: Vec<Substitution>,
}

impl Trigger {
    pub fn of(part: CallPart, concerns: Vec<Concern>) -> Trigger {
        Trigger { part, concerns, paths: Vec::new(), values: Vec::new() }
    }

    /// Whether these triggers leave nothing of the call unshown.
    pub fn cover(triggers: &[Trigger], call: &ToolUse) -> bool {
        let squeezed = |text: &str| text.replace(char::is_whitespace, "");
        let (mut effects, mut commands) = (HashSet::new(), HashSet::new());
        for trigger in triggers {
            match &trigger.part {
                CallPart::Command { text, .. } => commands.insert(squeezed(text)),
                CallPart::ToolEffect(at) => effects.insert(*at),
                CallPart::Whole => return true,
            };
        }
        call.effects.iter().enumerate().all(|(at, effect)| {
            effects.contains(&at)
                || matches!(effect, ToolEffect::Shell { command, .. } if commands.contains(&squeezed(command)))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallPart {
    /// One pipeline as it is written. `place` is the folder or the machine where it runs, unless that is the workspace.
    Command {
        text: String,
        place: Option<PathBuf>,
    },
    /// The deed with this index.
    ToolEffect(usize),
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Touch {
    Read,
    Write,
    Delete,
}

/// What another part of the call has put into a variable, a file or the input that a command uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Substitution {
    pub name: String,
    pub text: String,
}

/// One way of answering an approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Grant {
    Once,
    Refuse,
    ForAWhile,
    Always(Vec<Rule>),
}

/// What became of a call that was not harmless.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Answered {
        grant: Grant,
        reason: String,
    },
    InWindow,
    ByRule(Rule),
    Lapsed {
        delivered: bool,
    },
    /// The agent stopped waiting, or it or the daemon went away.
    Withdrawn,
    /// What it would have asked about was more than a chat can show, so nobody was asked.
    TooLong,
}

impl Decision {
    pub fn allows(&self) -> bool {
        match self {
            Decision::Answered { grant, .. } => *grant != Grant::Refuse,
            Decision::InWindow => true,
            Decision::ByRule(rule) => !matches!(rule, Rule::Deny(_)),
            Decision::Lapsed { .. } | Decision::Withdrawn | Decision::TooLong => false,
        }
    }
}

/// A line of the audit.
#[derive(Clone, Debug, PartialEq)]
pub struct Approval {
    pub id: ApprovalId,
    pub session: SessionId,
    pub call: ToolUse,
    /// None if a rule or a window settled it.
    pub triggers: Vec<Trigger>,
    pub asked_at: Time,
    /// Absent while it waits.
    pub decision: Option<Decision>,
    /// Who answered, and where.
    pub decided_by: Option<(Person, ChatId)>,
}
