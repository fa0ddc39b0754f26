//! Types for approving tool calls: modes, rules, the reasons for asking, and the decisions.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ApprovalId, ChatId, Person, SessionId, Time, ToolEffect, ToolUse};

// The approval mode, which says which tool calls must be approved before they run.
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

/// A standing decision about tool calls, which settles them without a question.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Allow(Pattern),
    /// Asks about the calls that match, in every mode and whatever allows them.
    Ask(Pattern),
    /// Refuses the calls that match. It wins over everything, in every mode.
    Deny(Pattern),
    /// Writing beneath this folder is like writing in the workspace.
    Trust(PathBuf),
}

impl Rule {
    /// Whether it holds calls back, rather than letting them pass. The owner's rules of this kind bind every crew.
    pub fn restricts(&self) -> bool {
        matches!(self, Rule::Ask(_) | Rule::Deny(_))
    }
}

/// The tool calls that a rule matches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    /// One simple command that begins with these words.
    Command(Vec<String>),
    /// Any call of the tool with this name.
    Tool(String),
    /// Creating and editing files in the workspace.
    Edits,
    /// Overwriting this file, although no checkpoint has it.
    Overwrite(PathBuf),
}

/// A reason why a tool call needs approval.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// It changes something and the mode is `all`. Unlike the other concerns, a rule or an "allow for a while" window
    /// can cover this.
    Change,
    Deletes,
    /// It replaces the contents of a file that no checkpoint has.
    Overwrites(PathBuf),
    /// It moves a file or folder that no checkpoint has.
    Moves(PathBuf),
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
    /// It reads a private path outside the workspace, in a chat that is not the owner's own.
    ReadsOutside(PathBuf),
    Credentials(String),
    OwnHome,
    /// It controls wecrew or its tmux panes from a shell.
    DrivesWecrew,
    LeavesSandbox,
    Publishes,
    /// It runs a Windows shell or system tool, as WSL lets it.
    ReachesWindows,
    /// It calls an MCP tool that does not declare itself read-only.
    McpTool,
    /// An ask rule for the command that begins with these words matches it.
    AskRule(Vec<String>),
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
    /// It is set if the part deletes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery: Option<Recovery>,
}

/// How much of what a call deletes `/undo` would bring back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    All,
    Part,
    None,
    /// Which files it deletes cannot be told.
    Unknown,
    /// Nothing is there now.
    Absent,
}

impl Recovery {
    /// Returns what holds for two deletions together, of which either may be missing.
    pub fn of_both(one: Option<Recovery>, other: Option<Recovery>) -> Option<Recovery> {
        match one.zip(other) {
            None => one.or(other),
            Some(_) if one == other => one,
            Some((Recovery::Absent, only) | (only, Recovery::Absent)) => Some(only),
            Some((Recovery::All, Recovery::Unknown) | (Recovery::Unknown, Recovery::All)) => Some(Recovery::Unknown),
            Some(_) => Some(Recovery::Part),
        }
    }
}

impl Trigger {
    pub fn of(part: CallPart, concerns: Vec<Concern>) -> Trigger {
        Trigger { part, concerns, paths: Vec::new(), values: Vec::new(), recovery: None }
    }

    /// Returns whether these triggers, between them, show the whole call.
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
                || matches!(effect, ToolEffect::Shell { command, .. } | ToolEffect::Typed(command)
                    if commands.contains(&squeezed(command)))
        })
    }
}

/// The part of a tool call that a `Trigger` is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallPart {
    /// One pipeline as it is written. `place` is the folder or the machine where it runs, unless that is the workspace.
    Command {
        text: String,
        place: Option<PathBuf>,
    },
    /// The tool effect with this index in `ToolUse::effects`.
    #[serde(rename = "deed")]
    ToolEffect(usize),
    Whole,
}

/// What a tool call does to a path.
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

/// An entry of the audit log: a tool call that was not harmless, and what was decided about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Approval {
    pub id: ApprovalId,
    pub session: SessionId,
    pub call: ToolUse,
    /// The parts of the call that caused the question. It is empty if a rule or a window settled the call.
    pub triggers: Vec<Trigger>,
    pub asked_at: Time,
    /// Absent while it waits.
    pub decision: Option<Decision>,
    /// Who answered, and where.
    pub decided_by: Option<(Person, ChatId)>,
}
