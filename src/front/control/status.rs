//! What `wecrew status` shows. Scripts read these fields, so they are only ever added to.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Server;
use crate::base::model::{ChannelKind, Chat, CrewId, DeliveryState, Role, TurnState};
use crate::chat::channel::Health;
use crate::store::{Result, SessionSummary};

/// A snapshot of the daemon, with its channels, chats and sessions.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub running: bool,
    pub pid: Option<u32>,
    pub version: Option<String>,
    /// The address of the HTTP server, when there is one.
    pub http: Option<String>,
    /// Why nothing can be stored, while that is so.
    pub storage_error: Option<String>,
    pub channels: Vec<Health>,
    pub chats: Vec<ChatStatus>,
    pub sessions: Vec<SessionStatus>,
}

/// A chat's identity, its current session, and counts of its undelivered messages.
#[derive(Debug, Serialize, Deserialize)]
pub struct ChatStatus {
    pub name: String,
    pub id: String,
    pub channel: ChannelKind,
    pub role: Role,
    pub group: bool,
    pub session: String,
    pub held: u32,
    pub unconfirmed: u32,
    pub sends_left: Option<u32>,
}

/// A session's activity, queue length and workspace.
#[derive(Debug, Serialize, Deserialize)]
pub struct SessionStatus {
    pub name: String,
    pub crew: CrewId,
    pub state: Activity,
    pub queued: u32,
    pub messages: u64,
    pub workspace: PathBuf,
}

/// What a session's agent is doing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    /// It has no process.
    Stopped,
    Idle,
    Busy,
    /// It waits for a person's answer.
    Waiting,
}

impl Server {
    /// Builds the status. Given a crew, it has only that crew's chats and sessions, and no channels, which may hold a
    /// QR code.
    pub(super) fn status(&self, only: Option<CrewId>) -> Result<Status> {
        let shown = |crew| only.is_none_or(|only| only == crew);
        let (chats, sessions) = (self.chats.all()?, self.store.all_sessions()?);
        Ok(Status {
            running: true,
            pid: Some(std::process::id()),
            version: Some(env!("CARGO_PKG_VERSION").into()),
            http: self.http.as_ref().ok().map(ToString::to_string),
            storage_error: self
                .store
                .blockage()
                .borrow()
                .as_ref()
                .map(|why| crate::chat::delivery::explain(why, self.lang)),
            channels: if only.is_none() { self.channels.health() } else { Vec::new() },
            chats: chats
                .into_iter()
                .filter(|chat| shown(chat.crew))
                .map(|chat| self.chat_status(chat))
                .collect::<Result<_>>()?,
            sessions: sessions
                .into_iter()
                .filter(|row| shown(row.session.crew))
                .map(|row| self.session_status(row))
                .collect::<Result<_>>()?,
        })
    }

    fn chat_status(&self, chat: Chat) -> Result<ChatStatus> {
        let count = |state| self.store.delivery_count(chat.id, state);
        Ok(ChatStatus {
            session: self.store.session(chat.session)?.name,
            held: count(DeliveryState::Waiting)? + count(DeliveryState::Parked)?,
            unconfirmed: count(DeliveryState::Unconfirmed)?,
            sends_left: self.send_queue.sends_left(&chat)?,
            name: chat.name,
            id: chat.address,
            channel: chat.channel,
            role: chat.person.role,
            group: chat.is_group,
        })
    }

    fn session_status(&self, SessionSummary { session, messages }: SessionSummary) -> Result<SessionStatus> {
        let state = match self.store.running_turn(session.id)?.map(|turn| turn.state) {
            Some(TurnState::Asking) => Activity::Waiting,
            Some(_) => Activity::Busy,
            None if self.sessions.is_live(session.id) => Activity::Idle,
            None => Activity::Stopped,
        };
        let (queued, workspace) = (self.store.queued_count(session.id)?, self.sessions.workspace(&session));
        Ok(SessionStatus { name: session.name, crew: session.crew, state, queued, messages, workspace })
    }
}
