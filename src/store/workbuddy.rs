//! Stores the sessions in the WorkBuddy app that stand for conversations, and their wakes.

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::columns::{Json, json};
use super::{Result, Store, value};
use crate::base::model::{ConversationId, Time, TurnId};

const NATIVE: &str = "SELECT conversation, id, asked_at, is_made, wake FROM workbuddy_sessions";

/// A session in the app, which may have yet to be made.
pub struct NativeSession {
    pub conversation: ConversationId,
    pub id: String,
    /// When the app was asked to make it, if no answer to that is known.
    pub asked_at: Option<Time>,
    pub is_made: bool,
    pub wake: Option<Wake>,
}

/// A message that tells a session of the app to claim a turn.
#[derive(Clone, Serialize, Deserialize)]
pub struct Wake {
    pub id: String,
    pub turn: TurnId,
    /// When it was sent, or else when it was found to have arrived.
    pub at: Time,
    pub has_arrived: bool,
}

fn native(row: &Row) -> Result<NativeSession> {
    Ok(NativeSession {
        conversation: row.get(0)?,
        id: row.get(1)?,
        asked_at: row.get(2)?,
        is_made: row.get(3)?,
        wake: json(row, 4)?,
    })
}

impl Store {
    pub fn native_session_of(&self, conversation: ConversationId) -> Result<Option<NativeSession>> {
        self.maybe(&format!("{NATIVE} WHERE conversation = ?"), [conversation], native)
    }

    pub fn native_session(&self, id: &str) -> Result<Option<NativeSession>> {
        self.maybe(&format!("{NATIVE} WHERE id = ?"), [id], native)
    }

    pub fn native_session_ids(&self) -> Result<Vec<String>> {
        self.all("SELECT id FROM workbuddy_sessions", [], value)
    }

    /// Stores a native session, in place of its conversation's and of any other with its id.
    pub fn save_native_session(&self, native: &NativeSession) -> Result<()> {
        let NativeSession { conversation, id, asked_at, is_made, wake } = native;
        let sql = "REPLACE INTO workbuddy_sessions VALUES (?, ?, ?, ?, ?)";
        self.run(sql, params![conversation, id, asked_at, is_made, wake.as_ref().map(Json)]).map(drop)
    }
}
