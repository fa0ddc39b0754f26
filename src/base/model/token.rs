//! What a token for the HTTP server lets its holder do.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{SessionId, Shown};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pass {
    /// The one in the home's token file.
    Owner,
    /// It is exchanged, once, for a browser's.
    Login,
    /// The owner's, in a cookie. It counts only together with its key.
    Browser,
    Agent(SessionId),
    /// In a read-only link.
    Shared(Shown),
}

impl Pass {
    pub fn lifetime(self) -> Duration {
        match self {
            Pass::Owner => Duration::MAX,
            Pass::Login => Duration::from_mins(10),
            Pass::Browser => Duration::from_hours(30 * 24),
            Pass::Agent(_) => Duration::from_hours(24),
            Pass::Shared(_) => Duration::from_hours(7 * 24),
        }
    }
}
