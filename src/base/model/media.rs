//! Types for requests to edit the video and audio that users send.

use serde::{Deserialize, Serialize};

use super::{AttachmentId, ChatId, MediaJobId};

/// A stored request for an edit, with the chat that gets the result.
#[derive(Clone, Debug, PartialEq)]
pub struct MediaJob {
    pub id: MediaJobId,
    pub chat: ChatId,
    pub request: EditRequest,
}

/// The clips to edit, and the user's instructions for them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EditRequest {
    pub clips: Vec<AttachmentId>,
    /// As they were typed: an instruction, then any that followed it up.
    pub instructions: Vec<String>,
}
