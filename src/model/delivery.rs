//! What goes out.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::FileKind;

/// The content of one send.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outbound {
    Text(String),
    File(OutFile),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutFile {
    pub kind: FileKind,
    /// The name that the receiver sees.
    pub name: String,
    /// Our own copy, in the spool.
    pub path: PathBuf,
}

/// How much a channel lets us send.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub piece_chars: usize,
    pub gap: Duration,
    pub quota: Option<Quota>,
}

/// So many sends within so long of the user's last message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub sends: u32,
    pub window: Duration,
}
