//! Edits of the video and audio that users send.

use serde::{Deserialize, Serialize};

use super::{AttachmentId, ChatId, MediaJobId};

#[derive(Clone, Debug, PartialEq)]
pub struct MediaJob {
    pub id: MediaJobId,
    pub chat: ChatId,
    pub request: EditRequest,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EditRequest {
    pub clips: Vec<AttachmentId>,
    /// As they were typed: an instruction, then any that followed it up.
    pub instructions: Vec<String>,
}
