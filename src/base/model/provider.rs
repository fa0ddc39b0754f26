//! Types for choosing a model's provider, and for one that fails.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{SessionId, Time, Turn, TurnId};

/// An agent with one of its providers, to which a session can move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Destination {
    pub agent: String,
    /// The provider's name in the settings. It is absent for the agent's own login.
    pub provider: Option<String>,
}

/// One option of the offer that comes when a provider fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    Move(Destination),
    Wait { resets_at: Option<Time> },
    Stop,
}

/// A turn that its provider's failure has ended, or one that tries such a turn again.
#[derive(Clone, Debug, PartialEq)]
pub struct Interruption {
    pub turn: TurnId,
    pub session: SessionId,
    /// The turns that were queued behind it, and are held until it carries on.
    pub held: Vec<TurnId>,
    /// When it carries on by itself, if the person has chosen that.
    pub due_at: Option<Time>,
    /// How often it has carried on by itself.
    pub tries: u32,
}

impl Interruption {
    pub fn of(turn: &Turn) -> Interruption {
        Interruption { turn: turn.id, session: turn.session, held: Vec::new(), due_at: None, tries: 0 }
    }
}

/// A failed model call that the agent is about to try again.
#[derive(Clone, Debug, PartialEq)]
pub struct Retry {
    pub reason: Outage,
    /// How many calls have failed in a row.
    pub attempt: u32,
    /// How long the agent waits before the next try, if it says.
    pub pause: Option<Duration>,
    /// When the provider says that its limit ends.
    pub resets_at: Option<Time>,
}

/// Why a provider does not answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outage {
    RateLimit,
    Overload,
    Network,
    /// Any other HTTP status.
    Status(u16),
    /// The agent does not say why.
    Unstated,
}

impl Outage {
    /// Classifies a failed call by its HTTP status. A call that has none never got a whole answer.
    pub fn of_status(status: Option<u16>) -> Outage {
        match status {
            Some(429) => Outage::RateLimit,
            Some(503 | 529) => Outage::Overload,
            None | Some(200) => Outage::Network,
            Some(other) => Outage::Status(other),
        }
    }
}
