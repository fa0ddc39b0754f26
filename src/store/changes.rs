//! Stores the changes that turns made to files, and finds the tool calls that may have made them.

use rusqlite::params;

use super::columns::{Json, json, path};
use super::{Result, Store};
use crate::base::model::{Changes, CrewId, Decision, SessionId, Time, ToolEffect, Turn, TurnId};

/// A tool call that another session ran during a turn, and that may account for some of the changed files.
pub struct OtherCall {
    pub workspace: std::path::PathBuf,
    pub effects: Vec<ToolEffect>,
    pub began: Time,
    pub ended: Option<Time>,
}

impl Store {
    /// Returns the calls of other sessions that ran at some time during that turn.
    pub fn calls_beside(&self, turn: &Turn) -> Result<Vec<OtherCall>> {
        let sql = "SELECT workspace, call -> 'deeds', calls.started_at, coalesce(calls.ended_at, turns.ended_at) AS ended
            FROM turns CROSS JOIN calls ON calls.turn = turns.id CROSS JOIN conversations ON conversations.id = conversation
            WHERE (turns.ended_at >= ?1 OR turns.state IN ('running', 'asking')) AND turns.session != ?2
                AND coalesce(ended, ?1) >= ?1";
        self.all(sql, params![turn.started_at.unwrap_or_default(), turn.session], |row| {
            Ok(OtherCall { workspace: path(row, 0)?, effects: json(row, 1)?, began: row.get(2)?, ended: row.get(3)? })
        })
    }

    /// Returns the key of each call of the turn that needed a decision, and when it was allowed if it was.
    pub fn decisions_on_calls(&self, turn: TurnId) -> Result<Vec<(String, Option<Time>)>> {
        let sql = "SELECT coalesce(call ->> 'id', ''), decision, decided_at FROM approvals WHERE turn = ?";
        self.all(sql, [turn], |row| {
            let is_allowed = json::<Option<Decision>>(row, 1)?.is_some_and(|decision| decision.allows());
            Ok((row.get(0)?, row.get::<_, Option<Time>>(2)?.filter(|_| is_allowed)))
        })
    }

    pub fn save_changes(&self, turn: &Turn, changes: &Changes, now: Time) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?)";
        self.run(sql, params![turn.id, turn.session, now, Json(changes)]).map(drop)
    }

    /// Returns the file changes of the session's last turn that made any.
    pub fn latest_changes(&self, session: SessionId) -> Result<Option<(Time, Changes)>> {
        let sql = "SELECT made_at, changes FROM changes WHERE session = ? ORDER BY made_at DESC, turn DESC LIMIT 1";
        self.maybe(sql, [session], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    /// Returns the file changes of the session's last turn that made any and was asked for in one of that crew's chats.
    pub fn latest_changes_for(&self, session: SessionId, crew: CrewId) -> Result<Option<(Time, Changes)>> {
        let sql = "SELECT made_at, changes FROM changes JOIN turns ON turns.id = turn JOIN chats ON chats.id = reply_to
            WHERE changes.session = ? AND chats.crew = ? ORDER BY made_at DESC, turn DESC LIMIT 1";
        self.maybe(sql, params![session, crew], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub fn changes_of(&self, turn: TurnId) -> Result<Option<Changes>> {
        self.maybe("SELECT changes FROM changes WHERE turn = ?", [turn], |row| json(row, 0))
    }
}
