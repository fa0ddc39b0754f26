//! Everything that wecrew can do. Slash commands, agent tools and the command line are ways to build one of these.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Chat, Choice, FileKind, Person, Question, SessionId, TurnId};

#[derive(Clone, Debug, PartialEq)]
pub enum Operation {
    Ping,
    Help {
        topic: Option<String>,
    },
    Id,
    Status,
    Sessions {
        name: Option<String>,
    },
    SessionNew {
        name: String,
        description: String,
    },
    SessionSwitch {
        name: String,
    },
    SessionRemove {
        name: String,
    },
    /// The words begin with a session's name, or else describe the current session.
    SessionDescribe {
        words: String,
    },
    New {
        first_message: Option<String>,
    },
    Stop,
    /// Puts what is queued into the running turn.
    Now,
    Continue,
    Restart,
    Compact,
    Model {
        name: Option<String>,
    },
    Pwd,
    Cd {
        target: String,
    },
    Projects,
    Outbox,
    Pending,
    PendingRetry,
    PendingClear,
    More,
    Answer {
        question: Box<Question>,
        choice: Choice,
    },
    Send {
        chat: String,
        text: String,
    },
    SendFile(SendFile),
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
pub struct SendFile {
    /// A file inside the workspace.
    pub path: PathBuf,
    /// Default: by the file's content.
    pub kind: Option<FileKind>,
    pub caption: Option<String>,
    /// A chat's name or id. Default: the chat that asked.
    pub chat: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Right {
    /// Anyone who is heard at all, within their own crew.
    Crew,
    /// It reaches beyond the crew's workspace.
    Owner,
}

impl Operation {
    pub fn right(&self) -> Right {
        match self {
            Operation::Cd { .. } | Operation::Projects => Right::Owner,
            _ => Right::Crew,
        }
    }

    /// Whether running it again after a crash can do no harm. Only those that wait for something can be cut off.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Operation::Compact | Operation::Stop | Operation::Restart | Operation::SendFile(_))
    }
}

/// For whom, and from where, an operation runs.
#[derive(Clone, Debug)]
pub struct Caller {
    pub person: Person,
    pub chat: Chat,
    pub session: SessionId,
    /// The turn whose agent is calling.
    pub turn: Option<TurnId>,
}

impl Caller {
    pub fn in_chat(chat: Chat) -> Caller {
        Caller { person: chat.person, session: chat.session, turn: None, chat }
    }
}
