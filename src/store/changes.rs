//! What turns did to files.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Store};
use crate::model::*;

impl Store {
    pub fn save_changes(&self, turn: &Turn, changes: &Changes, now: Time) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?)";
        self.run(sql, params![turn.id, turn.session, now, Json(changes)]).map(drop)
    }

    /// Of the session's last turn that made any.
    pub fn latest_changes(&self, session: SessionId) -> Result<Option<(Time, Changes)>> {
        let sql = "SELECT made_at, changes FROM changes WHERE session = ? ORDER BY made_at DESC, turn DESC LIMIT 1";
        self.maybe(sql, [session], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    /// Returns those of the session's last turn that made any and was asked for in one of that crew's chats.
    pub fn latest_changes_for(&self, session: SessionId, crew: CrewId) -> Result<Option<(Time, Changes)>> {
        let sql = "SELECT made_at, changes FROM changes JOIN turns ON turns.id = turn JOIN chats ON chats.id = reply_to
            WHERE changes.session = ? AND chats.crew = ? ORDER BY made_at DESC, turn DESC LIMIT 1";
        self.maybe(sql, params![session, crew], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub fn changes_of(&self, turn: TurnId) -> Result<Option<Changes>> {
        self.maybe("SELECT changes FROM changes WHERE turn = ?", [turn], |row| json(row, 0))
    }
}
