//! Traits for what only some channels can do. [`Channel`] returns each of them if it has that ability.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::mpsc;

use super::{Channel, SendOutcome};
use crate::base::model::{Chat, ChatId, Newcomer, PersonId, TurnId, UseDocuments};
use crate::store;

/// A channel's way of showing a turn while it runs. None of it is stored, since the answer says all that matters.
#[async_trait]
pub trait Drafts: Send + Sync {
    fn show(&self, chat: ChatId, person: PersonId, turn: TurnId, draft: Draft);

    fn is_showing(&self, chat: ChatId) -> bool;

    fn end(&self, turn: TurnId, answer_follows: bool);

    /// Sends the answer in the draft's place. Returns `None` if it has to be sent as an ordinary message.
    async fn replace(&self, turn: TurnId, answer: &str) -> Option<SendOutcome>;
}

/// A running turn's steps and its text so far. Both are Markdown, and short enough for one message together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub steps: String,
    pub text: String,
}

/// A channel on which each person binds an account of their own by scanning a code.
pub trait Accounts: Channel {
    /// Adds a binding. It gives up after three codes, or when the receiver is dropped.
    fn bind(self: Arc<Self>, who: Newcomer) -> mpsc::UnboundedReceiver<BindEvent>;

    /// Removes a binding. The chat and its history stay, and are theirs again when the same person scans.
    fn unbind(self: Arc<Self>, chat: ChatId) -> store::Result<()>;

    /// Hands the digits shown on the phone to the newest sign-in that asks for them. Returns false if none does.
    fn submit_code(&self, digits: &str) -> bool;
}

/// A step in binding an account.
#[derive(Clone, Debug, PartialEq)]
pub enum BindEvent {
    /// The address for a fresh QR code.
    Code(String),
    Say(String),
    Bound(ChatId),
    Failed(String),
}

/// A channel that is one bot in an organisation, whose members the owner lets in.
#[async_trait]
pub trait OrganisationBot: Channel {
    /// Returns a code that makes whoever sends it the owner. It replaces any earlier one.
    fn new_pairing_code(&self) -> Result<String, getrandom::Error>;

    /// Drops the connection, if there is one, and makes a new one at once. An error says why it cannot.
    fn reconnect(&self) -> Result<(), String>;

    /// Works on the organisation's online documents in that user's name. Either result is for an agent to read.
    async fn use_documents(&self, user: &str, chat: &Chat, request: &UseDocuments) -> Result<String, String>;
}
