//! Stores what concerns sessions as members of a crew: their names, parents and changes, and chats' policies.

use rusqlite::params;

use super::columns::json;
use super::sessions::{SESSION, session};
use super::{Result, Store, value};
use crate::base::model::{
    ChatId, ConversationId, CrewId, Name, Policy, Request, Session, SessionId, SessionKind, Tier, Time, TurnId, fold,
};

/// The owner's own crew and the groups', over which names are unique.
const OWNERS_CREWS: &str = "(SELECT 1 UNION SELECT crew FROM chats WHERE is_group)";

/// A session that has been added, changed or removed since a conversation was last told about its crew.
pub struct CrewChange {
    pub session: Session,
    pub other_name: Option<String>,
    pub is_removed: bool,
    pub revision: i64,
}

impl Store {
    /// Finds a session by name in the crew, or else in the owner's other crews if `crew` is one of the owner's.
    pub fn session_named_near(&self, crew: CrewId, name: &str) -> Result<Option<Session>> {
        let sql = format!(
            "{SESSION} WHERE ?1 IN {OWNERS_CREWS} AND crew IN {OWNERS_CREWS} AND folded_name = ?2 AND removed_at IS NULL"
        );
        match self.session_named(crew, name)? {
            None => self.maybe(&sql, params![crew, fold(name)], session),
            own => Ok(own),
        }
    }

    pub fn session_also_named(&self, crew: CrewId, name: &str) -> Result<Option<Session>> {
        let sql = format!("{SESSION} WHERE other_name = ? AND +crew = ? AND removed_at IS NULL ORDER BY id DESC");
        self.maybe(&sql, params![fold(name), crew], session)
    }

    pub fn rename_session(&self, id: SessionId, name: &Name) -> Result<()> {
        let sql = "UPDATE sessions SET other_name = folded_name, name = ?, folded_name = ? WHERE id = ?";
        self.run(sql, params![name.as_str(), fold(name.as_str()), id]).map(drop)
    }

    pub fn set_other_name(&self, id: SessionId, name: &Name) -> Result<()> {
        self.run("UPDATE sessions SET other_name = ? WHERE id = ?", params![fold(name.as_str()), id]).map(drop)
    }

    pub fn set_descent(&self, id: SessionId, kind: SessionKind, parent: Option<SessionId>, now: Time) -> Result<()> {
        let sql = "UPDATE sessions SET kind = ?, parent = ?, active_at = ? WHERE id = ?";
        self.run(sql, params![kind, parent, now, id]).map(drop)
    }

    /// Whether the session is unused: nothing is under way in it or for it, it has been idle from `since` on, and no
    /// chat is in it.
    pub fn is_deserted(&self, id: SessionId, since: Time) -> Result<bool> {
        let sql = "SELECT active_at <= ?2 AND NOT EXISTS (SELECT 1 FROM chats WHERE ?1 IN (session, steward) AND channel != 'web')
            AND NOT EXISTS (SELECT 1 FROM turns WHERE session = ?1
                AND (ended_at > ?2 OR unsettled OR state IN ('queued', 'urgent', 'held', 'running', 'asking')))
            AND NOT EXISTS (SELECT 1 FROM tasks WHERE state IN ('queued', 'working', 'blocked', 'needs_review') AND ?1 IN (giver, worker))
            FROM sessions WHERE id = ?1";
        self.one(sql, params![id, since], value)
    }

    /// Whether the session is still needed: a chat is in it or waits for its answer, or it owes somebody a task.
    pub fn is_wanted(&self, id: SessionId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM chats WHERE ?1 IN (session, steward) AND channel != 'web')
            OR EXISTS (SELECT 1 FROM turns WHERE session = ?1 AND state IN ('queued', 'urgent', 'held', 'running', 'asking')
                AND audience IN ('chat', 'unless_quiet'))
            OR EXISTS (SELECT 1 FROM tasks WHERE state IN ('queued', 'working', 'blocked', 'needs_review') AND worker = ?1)";
        self.one(sql, [id], value)
    }

    pub fn errands(&self) -> Result<Vec<Session>> {
        self.all(&format!("{SESSION} WHERE kind = 'errand' AND removed_at IS NULL"), [], session)
    }

    /// Returns the changes to the crew's other sessions that the conversation has not been told of, newest first.
    pub fn crew_changes(&self, of: &Session, conversation: ConversationId, most: u32) -> Result<Vec<CrewChange>> {
        let sql = "SELECT sessions.id, other_name, removed_at NOT NULL, revision
            FROM conversations CROSS JOIN sessions INDEXED BY sessions_by_revision
            WHERE conversations.id = ? AND revision > heard AND crew = ? AND sessions.id != ? AND kind != 'errand'
            AND (removed_at IS NULL OR born <= heard) ORDER BY revision DESC LIMIT ?";
        self.all(sql, params![conversation, of.crew, of.id, most], |row| {
            let session = self.session(row.get(0)?)?;
            Ok(CrewChange { session, other_name: row.get(1)?, is_removed: row.get(2)?, revision: row.get(3)? })
        })
    }

    pub fn set_heard(&self, conversation: ConversationId, revision: i64) -> Result<()> {
        self.run("UPDATE conversations SET heard = ? WHERE id = ?", params![revision, conversation]).map(drop)
    }

    /// Returns the request texts of the session's last few turns, newest first.
    pub fn recent_talk(&self, session: SessionId, most: u32) -> Result<Vec<String>> {
        let sql =
            "SELECT request FROM turns WHERE session = ? AND started_at NOT NULL ORDER BY started_at DESC LIMIT ?";
        self.all(sql, params![session, most], |row| json(row, 0).map(|request: Request| request.text))
    }

    /// Returns the size of the session's context in tokens, and when that was last known.
    pub fn context_of(&self, session: SessionId) -> Result<Option<(u32, Time)>> {
        let sql = "SELECT state ->> 'context_tokens', state_at FROM conversations
            WHERE session = ? AND ended_at IS NULL AND state NOT NULL ORDER BY state_at DESC";
        self.maybe(sql, [session], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The session whose answer went out in that send.
    pub fn session_quoted(&self, chat: ChatId, external_id: &str) -> Result<Option<SessionId>> {
        let sql =
            "SELECT iif(count(DISTINCT session) = 1, session, NULL) FROM sends, json_each(parcel, '$.covers') AS cover
            JOIN deliveries ON deliveries.id = cover.value ->> 'delivery' JOIN turns ON turns.id = deliveries.turn
            WHERE sends.chat = ? AND external_id = ?";
        self.one(sql, params![chat, external_id], value)
    }

    pub fn policy(&self, chat: ChatId) -> Result<Policy> {
        self.one("SELECT steward, steward_tier, steward_calls, top_only FROM chats WHERE id = ?", [chat], |row| {
            Ok(Policy { steward: row.get(0)?, tier: row.get(1)?, calls: row.get(2)?, top_only: row.get(3)? })
        })
    }

    pub fn set_policy(&self, chat: ChatId, Policy { steward, tier, calls, top_only }: Policy) -> Result<()> {
        let sql = "UPDATE chats SET steward = ?, steward_tier = ?, steward_calls = ?, top_only = ? WHERE id = ?";
        self.run(sql, params![steward, tier, calls, top_only, chat]).map(drop)
    }

    /// Returns the session's tier as a steward, or `None` if it is no chat's steward.
    pub fn steward_tier(&self, session: SessionId) -> Result<Option<Tier>> {
        self.maybe("SELECT steward_tier FROM chats WHERE steward = ?", [session], value)
    }

    /// Counts a tool call, and returns the turn's total, this one included.
    pub fn count_tool_call(&self, turn: TurnId) -> Result<u32> {
        let sql = "UPDATE turns SET tool_calls = tool_calls + 1 WHERE id = ? RETURNING tool_calls";
        self.atomically(|| self.one(sql, [turn], value))
    }
}
