//! What a token for the HTTP server lets its holder do.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{SessionId, Shown};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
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

impl TokenKind {
    pub fn lifetime(self) -> Duration {
        match self {
            TokenKind::Owner => Duration::MAX,
            TokenKind::Login => Duration::from_mins(10),
            TokenKind::Browser => Duration::from_hours(30 * 24),
            TokenKind::Agent(_) => Duration::from_hours(24),
            TokenKind::Shared(_) => Duration::from_hours(7 * 24),
        }
    }
}
