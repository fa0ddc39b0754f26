//! The messaging services that wecrew talks through. A channel turns a wire format into `Inbound`, and sends texts and files.
//!
//! Each has a folder here that implements [`Channel`], and a line in [`TYPES`].

mod abilities;
mod download;
mod health;
mod page;
mod registry;
pub mod shapes;
mod terminal;
pub mod wecom;
pub mod weixin;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

pub use self::abilities::{Accounts, BindEvent, Draft, Drafts, OrganisationBot};
pub use self::health::{Health, Link};
pub use self::page::UPLOAD_PREFIX;
pub use self::registry::{ChannelParts, ChannelType, Channels};
use crate::base::model::{
    Chat, ChatId, Inbound, Limits, OutFile, Person, Question, QuestionId, RemoteFile, Secret, Time, Uploaded,
};

/// When a channel has not been listening for longer than this, the person is told.
const AWAY: Duration = Duration::from_secs(5 * 60);

/// Every type of channel. A new one gets a line here. The terminal and the page have none, as they are always
/// there.
pub const TYPES: &[ChannelType] = &[weixin::TYPE, wecom::TYPE];

/// One way of talking to people. The defaults describe a channel that carries only text, without limits.
#[async_trait]
pub trait Channel: Send + Sync {
    /// Returns whether the settings had it on when the daemon started.
    fn is_on(&self) -> bool;

    /// Begins to listen, in tasks of its own.
    fn start(self: Arc<Self>) {}

    /// Tells its server that it is stopping. It takes at most a second.
    async fn stop(&self) {}

    /// Says what kind of chat this is, as in "your WeChat" or "guest".
    fn label(&self, chat: &Chat) -> String;

    /// Returns a line for the terminal about how it is set up.
    fn note_at_start(&self) -> Option<String> {
        None
    }

    fn limits(&self) -> Limits {
        Limits { piece_chars: usize::MAX, gap: Duration::ZERO, quota: None }
    }

    /// Rewrites Markdown so that this channel shows it properly.
    fn render(&self, markdown: &str) -> String {
        markdown.to_owned()
    }

    /// Wraps a text so that every character shows, even those that the channel would read as markup.
    fn literal(&self, text: &str) -> String {
        crate::base::text::code_block(text)
    }

    /// Returns whether a picture that is sent shows in the chat itself.
    fn shows_pictures(&self) -> bool {
        false
    }

    /// Tries once to send a text. A repeat of the same send carries the same `client_id`.
    async fn send(&self, chat: &Chat, client_id: &str, text: &str) -> SendOutcome;

    /// Tries once to upload a file, which shows nothing in the chat yet. It fails as `Rejected`,
    /// `Unreachable` or `Offline`.
    async fn upload(&self, _: &Chat, _: &OutFile) -> Result<Uploaded, SendOutcome> {
        Ok(Uploaded::default())
    }

    /// Tries once to send a file that has been uploaded.
    async fn send_file(&self, _: &Chat, _client_id: &str, _: &OutFile, _: &Uploaded) -> SendOutcome {
        SendOutcome::Rejected("this channel carries no files".into())
    }

    /// Saves the file's plain bytes at `to`.
    async fn fetch(&self, _: &RemoteFile, _to: &Path, _max_bytes: u64) -> Result<Fetched, FetchError> {
        Err(FetchError::Failed("this channel has no attachments".into()))
    }

    /// Shows or clears the typing indicator, which then stays so until the next call.
    fn set_typing(&self, _: &Chat, _on: bool) {}

    /// Follows a question's numbered menu with buttons, where the channel has them.
    async fn offer_buttons(&self, _: &Chat, _: &Question) {}

    fn health(&self) -> Vec<Health> {
        Vec::new()
    }

    fn drafts(&self) -> Option<&dyn Drafts> {
        None
    }

    fn accounts(self: Arc<Self>) -> Option<Arc<dyn Accounts>> {
        None
    }

    fn organisation_bot(self: Arc<Self>) -> Option<Arc<dyn OrganisationBot>> {
        None
    }
}

/// An attachment that has been downloaded and saved.
#[derive(Debug, PartialEq)]
pub struct Fetched {
    pub size: u64,
    /// The file name that the server gave, for channels whose messages carry none. It is not yet safe to use in a path.
    pub name: Option<String>,
}

/// The result of one try at a send. It decides whether the send queue moves on, retries or holds back.
#[derive(Clone, Debug, PartialEq)]
pub enum SendOutcome {
    /// The server took it. The id, where the channel has ids, is what a later quote refers to.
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

/// Why an attachment could not be downloaded.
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

/// Something that a channel reports to the daemon.
#[derive(Clone, Debug, PartialEq)]
pub enum ChannelEvent {
    /// New messages of this chat have been stored.
    Received(ChatId),
    /// Messages have come in this chat, and storing them fails. `at_risk` are those that are only in memory.
    Unstored { chat: ChatId, reply_token: Option<Secret>, at_risk: Vec<Inbound> },
    /// Sends to this chat can succeed again.
    Online(ChatId),
    /// We were not listening between these times, and the server promises no replay.
    WasAway { chat: ChatId, from: Time, to: Time },
}

/// The queue on which channels report their events to the inbox.
pub type ChannelEvents = mpsc::UnboundedSender<ChannelEvent>;

/// A button has been pressed under a question.
pub struct ButtonPress {
    pub chat: ChatId,
    pub person: Person,
    pub question: QuestionId,
    /// The positions of the chosen options, counted from zero.
    pub options: Vec<usize>,
    pub verdict: oneshot::Sender<Verdict>,
}

/// Whether a button press answered its question, for the channel to show on the card.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    Taken { question: String, option: String },
    Closed,
    NotTheirs,
    NoSuchOption,
}
