//! Types for reading history: the messages between a session and its peers, tool calls, and read-only links.

use serde::{Deserialize, Serialize};

use super::{
    ApprovalId, CallId, ChatId, ConversationId, DeliveryId, LineId, MessageId, QuestionId, SessionId, Time, TurnId,
};

/// Whom a session talks with. Written `c2`, `s5` or `hub`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Peer {
    Chat(ChatId),
    Session(SessionId),
    /// The programs that give tasks through the hub.
    Hub,
}

impl From<Peer> for String {
    fn from(peer: Peer) -> String {
        match peer {
            Peer::Chat(id) => format!("c{id}"),
            Peer::Session(id) => format!("s{id}"),
            Peer::Hub => "hub".into(),
        }
    }
}

impl TryFrom<String> for Peer {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Peer, Self::Error> {
        match text.split_at_checked(1).map(|(kind, id)| (kind, id.parse::<u32>())) {
            Some(("c", Ok(id))) => Ok(Peer::Chat(ChatId(id.into()))),
            Some(("s", Ok(id))) => Ok(Peer::Session(SessionId(id.into()))),
            _ if text == "hub" => Ok(Peer::Hub),
            _ => Err("a peer is hub, c and a chat's number, or s and a session's"),
        }
    }
}

/// All that has passed between a session and one peer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Talk {
    pub session: SessionId,
    pub peer: Peer,
}

impl Talk {
    /// Returns the same talk as the peer sees it, if the peer is a session too.
    pub fn turned(self) -> Option<Talk> {
        let Peer::Session(session) = self.peer else { return None };
        Some(Talk { session, peer: Peer::Session(self.session) })
    }
}

/// One message of a talk.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub id: LineId,
    pub talk: Talk,
    pub said: Said,
    pub at: Time,
}

/// The kind of a `Line`, with the row that holds its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Said {
    Request(TurnId),
    Answer(TurnId),
    Question(QuestionId),
    /// A message that wecrew handled itself: one from the page, or one that brought a file.
    Command(MessageId),
    /// What wecrew said on the page, or a file that it sent outside any turn.
    Reply(DeliveryId),
}

/// A tool call in brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CallSummary {
    pub id: CallId,
    pub turn: TurnId,
    pub name: String,
    pub gist: String,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub failed: bool,
}

/// The one thing that a read-only link shows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    /// A conversation up to that time, as far as it was in that chat. A link from the first release names no chat.
    Conversation(ConversationId, Time, #[serde(default)] Option<ChatId>),
    /// A turn, with its tool calls and its changes.
    Turn(TurnId),
    Approval(ApprovalId),
}
