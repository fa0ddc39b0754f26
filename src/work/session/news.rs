//! Broadcasts what running turns are doing, for live displays. Nothing depends on the events being received.

use super::SessionParts;
use crate::agent::AgentEvent;
use crate::base::model::{ToolUse, Turn, TurnId};

/// A broadcast event: one step of a running turn.
#[derive(Clone, Debug)]
pub struct TurnNews {
    pub turn: TurnId,
    pub step: Step,
}

/// Something that happened in a turn, from its start to its end.
#[derive(Clone, Debug)]
pub enum Step {
    Began,
    /// More of the message that is being written.
    Text(String),
    Thinking(String),
    /// A whole message, which replaces the `Text` that led up to it.
    Message(String),
    ToolStarted(ToolUse),
    ToolFinished {
        id: String,
        failed: bool,
    },
    /// The turn has ended, and its result and its posts are stored.
    Ended,
}

pub fn announce(parts: &SessionParts, turn: &Turn, step: Step) {
    let _ = parts.news.send(TurnNews { turn: turn.id, step });
}

pub fn publish(parts: &SessionParts, turn: &Turn, event: &AgentEvent) {
    let step = match event {
        _ if parts.news.receiver_count() == 0 => return,
        AgentEvent::Text(text) => Step::Text(text.clone()),
        AgentEvent::Thinking(text) => Step::Thinking(text.clone()),
        AgentEvent::Message(message) => Step::Message(message.text.clone()),
        AgentEvent::ToolStarted(call) => Step::ToolStarted(call.clone()),
        AgentEvent::ToolFinished { id, failed, .. } => Step::ToolFinished { id: id.clone(), failed: *failed },
        _ => return,
    };
    announce(parts, turn, step);
}
