//! Types for incoming messages and their attachments, in a form that all channels share.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{AttachmentId, ChatId, MessageId, Person, PersonId, QuestionId, Secret, Time};
use crate::base::text::Lang;

/// An incoming message as a channel hands it over, before it is stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inbound {
    /// The channel's id for it. A second message with the same id in the same chat is dropped.
    pub external_id: Option<String>,
    /// When the person sent it, by our clock as nearly as the channel can tell.
    pub written_at: Time,
    /// Who wrote it. If absent, it is the chat's own person.
    pub speaker: Option<PersonId>,
    pub reply_token: Option<Secret>,
    /// What was typed, or the transcript of what was said.
    pub text: String,
    pub attachments: Vec<RemoteFile>,
    pub quote: Option<Quote>,
    pub unreadable: Option<Unreadable>,
    pub screen: Option<Screen>,
}

/// What the web page showed as a message was sent from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Screen {
    pub language: Lang,
    /// The open questions. The message can answer no other, as a stalled connection may have kept one out of sight.
    pub questions: Vec<QuestionId>,
}

impl Inbound {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.attachments.is_empty() && self.quote.is_none() && self.unreadable.is_none()
    }
}

/// A part of a message from which nothing could be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unreadable {
    VoiceWithoutTranscript,
    UnknownKind,
}

// Whether a chat shows a file as a picture, a video or a plain file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Image,
    Video,
    File,
}

/// A file that is still on the channel's server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RemoteFile {
    pub kind: FileKind,
    /// Its name as the sender gave it, which is not yet safe to use in a path.
    pub name: Option<String>,
    pub size: Option<u64>,
    /// Where it is and how to decrypt it. Only the channel that wrote this reads it.
    pub locator: Secret,
}

/// The earlier message that a message quotes. Newer phones send only its id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub external_id: Option<String>,
    /// The quoted words, or just the selected span of them.
    pub text: Option<String>,
    pub file: Option<RemoteFile>,
}

/// An `Inbound` as it is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub id: MessageId,
    pub speaker: Person,
    pub written_at: Time,
    pub text: String,
    pub quote: Option<Quote>,
    pub unreadable: Option<Unreadable>,
    pub screen: Option<Screen>,
    /// How often we have begun to handle it.
    pub attempts: u32,
    /// It set off something slow, and the daemon went away before that ended.
    pub cut_off: bool,
}

/// A file that came with a message, and the state of its download.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub id: AttachmentId,
    pub chat: ChatId,
    pub remote: RemoteFile,
    pub received_at: Time,
    pub download: Download,
}

impl Attachment {
    pub fn is_photo(&self) -> bool {
        self.remote.kind == FileKind::Image
    }
}

/// How far the download of an attachment has got.
#[derive(Clone, Debug, PartialEq)]
pub enum Download {
    Pending,
    Saved { path: PathBuf, size: u64 },
    Failed,
}
