//! Types that track the files in a workspace's outbox. Their paths are relative to the workspace.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ConversationId, SessionId, Time, TurnId};

/// The files that an outbox held as a turn began, none of which that turn has made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutboxListing {
    pub turn: TurnId,
    pub conversation: ConversationId,
    pub at: Time,
    pub files: BTreeMap<String, FileStamp>,
    /// False if there were too many to list.
    pub is_whole: bool,
}

/// The facts about a file that neither `chmod` nor a move changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileStamp {
    pub inode: u64,
    pub size: u64,
    pub modified_at: Time,
    /// Absent where the file system does not say.
    pub created_at: Option<Time>,
}

/// A file that an agent has written in an outbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deliverable {
    pub path: String,
    pub writer: TurnId,
    pub stamp: FileStamp,
    /// A hash of the content, which tells a file that was written again from one that was only touched.
    pub digest: String,
    /// It has yet to be queued for its chat.
    pub is_due: bool,
    /// The chat has been told why it cannot go.
    pub is_reported: bool,
}

/// The name of the outbox in a workspace.
pub const OUTBOX_FOLDER: &str = "outbox";

/// Returns the session whose folder in the outbox a path from the workspace is, or is in.
pub fn outbox_session(path: &Path) -> Option<SessionId> {
    let name = path.strip_prefix(OUTBOX_FOLDER).ok()?.iter().nth(1)?;
    name.to_str()?.strip_prefix("session-")?.parse().ok().map(SessionId)
}
