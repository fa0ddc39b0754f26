//! Channels turn a wire format into `Inbound` and carry `Outbound`. They have never heard of sessions or agents.

mod download;
pub mod terminal;
pub mod wecom;
pub mod weixin;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio::sync::{mpsc, oneshot};

use crate::base::model::{
    ChannelKind, Chat, ChatId, Inbound, Limits, OutFile, Person, PersonId, Question, QuestionId, RemoteFile, Secret,
    Time, TurnId, Uploaded,
};
use crate::base::text::Lang;

/// An absence longer than this is told to the person.
const AWAY: Duration = Duration::from_secs(5 * 60);

#[async_trait]
pub trait Channel: Send + Sync {
    fn limits(&self) -> Limits;

    /// Makes Markdown fit to be read here.
    fn render(&self, markdown: &str) -> String;

    /// Keeps every character of a text in sight, where the channel would read some as markup.
    fn literal(&self, text: &str) -> String {
        crate::base::text::code_block(text)
    }

    /// Tries once to send a text. A repeat of the same send carries the same `client_id`.
    async fn send(&self, chat: &Chat, client_id: &str, text: &str) -> SendOutcome;

    /// Tries once to give a file to the server, which shows nothing yet. It fails as `Rejected`, `Unreachable` or `Offline`.
    async fn upload(&self, chat: &Chat, file: &OutFile) -> Result<Uploaded, SendOutcome>;

    /// Like `send`, for a file that has been uploaded.
    async fn send_file(&self, chat: &Chat, client_id: &str, file: &OutFile, upload: &Uploaded) -> SendOutcome;

    /// Saves the file's plain bytes at `to`.
    async fn fetch(&self, file: &RemoteFile, to: &Path, max_bytes: u64) -> Result<Fetched, FetchError>;

    /// Shows or clears the typing indicator, which then stays so until the next call.
    fn set_typing(&self, chat: &Chat, on: bool);

    fn drafts(&self) -> Option<&dyn Drafts> {
        None
    }

    /// Follows a question's numbered menu with buttons, where the channel has them.
    async fn offer_buttons(&self, _: &Chat, _: &Question) {}

    fn health(&self) -> Vec<Health>;
}

/// A channel's way of showing a turn while it runs. None of it is stored, since the answer says all that matters.
#[async_trait]
pub trait Drafts: Send + Sync {
    fn show(&self, chat: ChatId, person: PersonId, turn: TurnId, draft: Draft);

    fn is_showing(&self, chat: ChatId) -> bool;

    fn end(&self, turn: TurnId, answer_follows: bool);

    /// Sends the answer in the draft's place. `None` if it has to be sent like anything else.
    async fn replace(&self, turn: TurnId, answer: &str) -> Option<SendOutcome>;
}

/// Both parts are Markdown, and short enough for one message together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub steps: String,
    pub text: String,
}

#[derive(Debug, PartialEq)]
pub struct Fetched {
    pub size: u64,
    /// Where only the file's server knows it. It is not yet safe to use in a path.
    pub name: Option<String>,
}

#[derive(Clone)]
pub struct Channels {
    pub weixin: Arc<dyn Channel>,
    pub wecom: Arc<dyn Channel>,
    pub terminal: Arc<dyn Channel>,
}

impl Channels {
    pub fn of(&self, chat: &Chat) -> &dyn Channel {
        match chat.channel {
            ChannelKind::Weixin => &*self.weixin,
            ChannelKind::Wecom => &*self.wecom,
            ChannelKind::Terminal => &*self.terminal,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SendOutcome {
    /// Taken. The id, where the channel has ids, is what a later quote refers to.
    Accepted(Option<String>),
    /// The server has read it, but gave neither the id nor the ack that a delivered message gets.
    Unconfirmed,
    /// The allowance is spent or its window has closed. Retrying makes that worse.
    Refused,
    /// This content will never be taken.
    Rejected(String),
    /// It did not get there; try again later.
    Unreachable(String),
    /// The exchange broke off, and nothing shows that the server took it.
    CutOff(String),
    /// Something other than the server answered, such as a gateway with its error page.
    Intercepted,
    /// It went out, and no answer came in time.
    TimedOut,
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

/// News from a channel.
#[derive(Clone, Debug, PartialEq)]
pub enum ChannelEvent {
    /// Its messages are stored.
    Received(ChatId),
    /// Someone has written there, and the store will not take it. `at_risk` are the messages that are only in memory.
    Unstored { chat: ChatId, reply_token: Option<Secret>, at_risk: Vec<Inbound> },
    /// Sends to this chat can succeed again.
    Online(ChatId),
    /// We were not listening between these times, and the server promises no replay.
    WasAway { chat: ChatId, from: Time, to: Time },
}

pub type ChannelEvents = mpsc::UnboundedSender<ChannelEvent>;

/// A button has been pressed under a question.
pub struct ButtonPress {
    pub chat: ChatId,
    pub person: Person,
    pub question: QuestionId,
    /// Counted from zero.
    pub options: Vec<usize>,
    pub verdict: oneshot::Sender<Verdict>,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Taken { question: String, option: String },
    Closed,
    NotTheirs,
    NoSuchOption,
}

/// One row of `wecrew status`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub channel: ChannelKind,
    /// The chat's address; absent while nobody is bound.
    pub account: Option<String>,
    pub state: Link,
    /// Failed tries since it was last connected, where they are counted.
    pub attempts: Option<u32>,
    pub last_error: Option<String>,
    /// The address in the QR code that is waiting to be scanned.
    pub qr_url: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    WaitingForScan,
    WaitingForCode,
    Connecting,
    Connected,
    Retrying,
    Expired,
    /// The credentials are wrong or missing.
    Refused,
    /// Another program has taken the connection, and we stay off until told.
    Kicked,
}

impl Link {
    pub fn describe(self, lang: Lang) -> String {
        match self {
            Link::Connected => lang.link_connected(),
            Link::WaitingForScan => lang.link_waiting_for_scan(),
            Link::WaitingForCode => lang.pairing_digits_wanted(),
            Link::Retrying => lang.link_retrying(),
            Link::Expired => lang.link_expired(),
            Link::Connecting => lang.link_connecting(),
            Link::Refused => lang.link_refused(),
            Link::Kicked => lang.link_kicked(),
        }
    }
}
