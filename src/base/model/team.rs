//! How a chat's sessions work together, what they remember, and what their agents may ask for.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChatId, CrewId, SessionId, Tier};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    /// The session that passes the chat's work on, if the chat has one.
    pub steward: Option<SessionId>,
    pub tier: Tier,
    /// The steward's tool calls in a turn, besides `dispatch`.
    pub calls: u32,
    /// What sessions say to each other is not shown.
    pub top_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PolicyChange {
    Steward(bool),
    Tier(Tier),
    Calls(u32),
    TopOnly(bool),
}

/// Whose memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memory {
    Session(SessionId),
    Chat(ChatId),
    Workspace(CrewId, PathBuf),
}

/// What a person decides about an item of `/todo`.
#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    Accept(String),
    Rework(String),
    Cancel,
}

// The arguments of agent tools. Their comments go into every prompt.

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeSelf {
    pub name: Option<String>,
    pub role: Option<String>,
    pub workspace: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spawn {
    pub name: String,
    pub role: Option<String>,
    /// Session whose context to copy, or "self". Default: blank.
    pub clone: Option<String>,
    /// omp, claude, codex…
    pub agent: Option<String>,
    /// mini, light, standard, hard, ultra, or a model's name.
    pub model: Option<String>,
    pub chat: Option<String>,
    pub workspace: Option<String>,
    /// Handed over at once.
    pub task: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HandOver {
    pub to: String,
    pub task: Option<String>,
    /// If it is busy. Default: wait.
    pub urgent: Option<Urgency>,
    /// Take back what you gave it.
    pub withdraw: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    Steer,
    Interrupt,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Member {
    /// A session; an unknown name makes a blank helper.
    pub to: String,
    pub task: String,
    /// Files that it must leave.
    pub deliverables: Option<Vec<String>>,
    pub agent: Option<String>,
    /// For a new helper.
    pub model: Option<String>,
    /// Always a new blank helper.
    pub reviewer: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UseTicket {
    /// Opens one.
    pub title: Option<String>,
    /// An open one, to add to or close.
    pub id: Option<i64>,
    pub members: Option<Vec<Member>>,
    /// The conclusion. Removes its helpers.
    pub close: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunPipeline {
    pub goal: String,
    pub steps: Vec<StepOrder>,
    pub rounds: Option<u32>,
    /// Stop condition, judged by the last step.
    pub until: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepOrder {
    pub to: String,
    pub task: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    pub task: String,
    /// A session or a new name. Default: the proposed one.
    pub to: Option<String>,
    /// It needs a team, so a strong lead gets it.
    pub team: Option<bool>,
    /// Delivered work that the person has just accepted.
    pub accept: Option<i64>,
    /// Or sent back, with `task` as the feedback.
    pub rework: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    pub text: String,
    /// Default: own. Shared ones are merged in later.
    pub scope: Option<MemoryScope>,
    /// Rewrite your own instead of adding to it.
    pub replace: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryScope {
    Own,
    Chat,
    Workspace,
}
