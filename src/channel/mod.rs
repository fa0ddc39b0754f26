//! Channels turn a wire format into `Inbound` and carry `Outbound`. They have never heard of sessions or agents.

pub mod terminal;
pub mod weixin;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::model::{ChannelKind, Chat, ChatId, Limits, Outbound, RemoteFile, Time};

#[async_trait]
pub trait Channel: Send + Sync {
    fn limits(&self) -> Limits;

    /// Makes an agent's Markdown fit to be read here.
    fn render(&self, markdown: &str) -> String;

    /// One try. A repeat of the same send carries the same `client_id`.
    async fn send(&self, chat: &Chat, client_id: &str, content: &Outbound) -> SendOutcome;

    /// Saves the file's plain bytes at `to`, and returns their number.
    async fn fetch(&self, file: &RemoteFile, to: &Path, max_bytes: u64) -> Result<u64, FetchError>;

    /// Shows or clears the typing indicator, which then stays so until the next call.
    fn set_typing(&self, chat: &Chat, on: bool);

    fn health(&self) -> Vec<Health>;
}

#[derive(Clone)]
pub struct Channels {
    pub weixin: Arc<dyn Channel>,
    pub terminal: Arc<dyn Channel>,
}

impl Channels {
    pub fn of(&self, chat: &Chat) -> &dyn Channel {
        match chat.channel {
            ChannelKind::Weixin => &*self.weixin,
            ChannelKind::Terminal => &*self.terminal,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SendOutcome {
    /// Taken. The id, where the channel has ids, is what a later quote refers to.
    Accepted(Option<String>),
    /// Taken without the id that a delivered message gets.
    Unconfirmed,
    /// The allowance is spent or its window has closed. Retrying makes that worse.
    Refused,
    /// This content will never be taken.
    Rejected(String),
    /// It did not get there; try again later.
    Unreachable(String),
    /// It may or may not have got there.
    CutOff(String),
    /// Nobody can be reached until the channel reports `Online`.
    Offline,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum FetchError {
    #[error("too large")]
    TooLarge,
    /// The bytes do not decrypt, or are not the ones that were announced.
    #[error("damaged")]
    Damaged,
    #[error("{0}")]
    Failed(String),
}

/// News from a channel. What it speaks of is already stored.
#[derive(Clone, Debug, PartialEq)]
pub enum ChannelEvent {
    Received(ChatId),
    /// Sends to this chat can succeed again.
    Online(ChatId),
    /// We were not listening between these times, and the server promises no replay.
    WasAway {
        chat: ChatId,
        from: Time,
        to: Time,
    },
}

pub type ChannelEvents = tokio::sync::mpsc::UnboundedSender<ChannelEvent>;

/// One row of `wecrew status`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub channel: ChannelKind,
    /// The chat's address; absent while nobody is bound.
    pub account: Option<String>,
    pub state: Link,
    pub last_error: Option<String>,
    /// The address in the QR code that is waiting to be scanned.
    pub qr_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    WaitingForScan,
    WaitingForCode,
    Connected,
    Retrying,
    Expired,
}
