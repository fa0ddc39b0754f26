//! Types for outgoing messages: posts, their state in the send queue, and the channels' limits on sending.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{DeliveryId, FileKind, SendId, Time, TurnId};

/// The content of one send.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outbound {
    Text(String),
    File(OutFile),
}

/// A file that is to be sent to a chat.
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

/// A channel's cap on sends: at most `sends` of them, within `window` of the user's last message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub sends: u32,
    pub window: Duration,
}

/// Why something is sent, which decides its priority when the allowance of sends is short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// A question. Something waits on the person's response, so it goes to the front of the queue.
    Question,
    /// An agent's Markdown or file.
    Answer,
    /// Our own reply to what the person just wrote.
    Reply,
    /// News that nobody asked for. It does not use the sends that are reserved for a running turn.
    Notice,
    /// A sign of life, dropped unless it can go at once.
    Progress,
}

/// Something to be sent, in as many sends as it takes.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub purpose: Purpose,
    pub content: Outbound,
    pub footer: Option<String>,
    pub turn: Option<TurnId>,
    pub origin: Option<Origin>,
}

impl Post {
    pub fn text(purpose: Purpose, text: impl Into<String>) -> Post {
        Post { purpose, content: Outbound::Text(text.into()), footer: None, turn: None, origin: None }
    }

    pub fn with_footer(self, footer: impl Into<Option<String>>) -> Post {
        Post { footer: footer.into(), ..self }
    }
}

/// The file in an outbox that a post is a copy of. It is removed once the post is sent, unless it has changed.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub path: PathBuf,
    pub changed_at: Time,
}

/// A `Post` as it is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Delivery {
    pub id: DeliveryId,
    pub post: Post,
    pub state: DeliveryState,
    pub form: Form,
    /// The text that is still to go, once some has gone.
    pub rest: Option<String>,
    pub created_at: Time,
}

/// How far a delivery has got in the send queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryState {
    Waiting,
    Sent,
    /// It may not have arrived. It is sent again only on request, unless it puts a question that is still open.
    Unconfirmed,
    /// The server refuses it, so it has been set aside and does not block the queue.
    Parked,
    Dropped,
}

/// The form in which the rest of a text is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    Text,
    /// As one Word file that holds all of it.
    Document,
    /// As text however long that takes, since the Word file was refused.
    TextOnly,
}

/// The content of one call to the server. It is stored before the call is made, so that after a crash the very same
/// call is repeated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Payload {
    pub content: Outbound,
    pub covers: Vec<Cover>,
    /// It tells the person that more is waiting.
    pub tells_of_more: bool,
    /// The unconfirmed deliveries that it tells the person of.
    #[serde(default)]
    pub mentions: Vec<DeliveryId>,
    /// For a file, what its upload gave.
    #[serde(default)]
    pub upload: Uploaded,
}

/// What a channel needs in order to announce a file that its server has. Only that channel reads it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Uploaded(pub serde_json::Value);

/// An unconfirmed delivery about which something remains to be done.
#[derive(Clone, Debug, PartialEq)]
pub struct Doubt {
    pub delivery: DeliveryId,
    pub since: Time,
    /// The `Allowance::epoch` of that time.
    pub epoch: i64,
    pub is_open_question: bool,
    /// How often its question has been put again.
    pub repeats: u32,
}

/// A delivery that a payload carries in whole or in part, and what is left of it once the server has taken the payload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cover {
    pub delivery: DeliveryId,
    /// The text that is then still to go, and in which form. If absent, all of the delivery has gone.
    pub rest: Option<(String, Form)>,
}

/// A payload as it is stored while it is being sent, with the client id that each retry repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredSend {
    pub id: SendId,
    pub client_id: String,
    pub payload: Payload,
    /// How often it has ended without our learning whether it arrived.
    pub doubts: u32,
}

/// A chat's use of its quota of sends since the user's last message.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Allowance {
    /// Counts the user's messages, to tell one allowance from the next.
    pub epoch: i64,
    pub opened_at: Option<Time>,
    pub used: u32,
    pub refused: bool,
    /// After a refusal, when one more send may be tried.
    pub retry_at: Option<Time>,
    pub told_of_more: bool,
    pub last_sent_at: Option<Time>,
    /// The cap that the server proved to have, and when.
    pub learned: Option<(u32, Time)>,
}
