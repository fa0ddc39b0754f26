//! For each session, the changes of the last turn that made any.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Store};
use crate::model::*;

impl Store {
    pub fn save_changes(&self, session: SessionId, changes: &Changes, now: Time) -> Result<()> {
        self.run("INSERT OR REPLACE INTO changes VALUES (?, ?, ?)", params![session, now, Json(changes)]).map(drop)
    }

    pub fn latest_changes(&self, session: SessionId) -> Result<Option<(Time, Changes)>> {
        self.maybe("SELECT made_at, changes FROM changes WHERE session = ?", [session], |row| {
            Ok((row.get(0)?, json(row, 1)?))
        })
    }
}
