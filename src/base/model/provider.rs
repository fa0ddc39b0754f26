//! Types for a model's provider that fails.

use serde::{Deserialize, Serialize};

use super::Time;

/// A failed model call that the agent is about to try again.
#[derive(Clone, Debug, PartialEq)]
pub struct Retry {
    pub reason: Outage,
    /// How many calls have failed in a row.
    pub attempt: u32,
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
