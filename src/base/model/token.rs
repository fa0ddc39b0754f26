//! The kinds of token that the HTTP server accepts, and their lifetimes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{SessionId, Shown};

/// Whom a token for the HTTP server stands for, which decides what its holder may do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    /// The owner's token, which is in the home's token file.
    Owner,
    /// A sign-in token, which is exchanged once for a `Browser` token.
    Login,
    /// The owner's token in a browser's cookie. It counts only together with its key.
    Browser,
    Agent(SessionId),
    /// The token in a read-only link.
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
