//! How a chat's sessions work together, and what they remember.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChatId, CrewId, SessionId, Tier};

/// A chat's settings for teamwork: its steward, and how much of the sessions' talk it is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    /// The session that passes the chat's work on, if the chat has one.
    pub steward: Option<SessionId>,
    pub tier: Tier,
    /// How many tool calls the steward may make in a turn, besides `dispatch`.
    pub calls: u32,
    /// What sessions say to each other is not shown.
    pub top_only: bool,
}

/// Identifies a memory by what it belongs to: a session, a chat, or a crew's workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Memory {
    Session(SessionId),
    Chat(ChatId),
    Workspace(CrewId, PathBuf),
}

// How a hand-over reaches a busy session. A doc comment here would go into every prompt.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    Steer,
    Interrupt,
}
