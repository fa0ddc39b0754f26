//! Stores agents' tool calls, for people to look at.

use rusqlite::{Row, params};

use super::columns::{Json, count, json};
use super::{Result, Store, value};
use crate::base::model::{ApprovalId, CallId, CallSummary, Time, ToolUse, TurnId};

const SUMMARY: &str = "SELECT id, turn, name, gist, started_at, ended_at, failed FROM calls";

fn summary(row: &Row) -> Result<CallSummary> {
    Ok(CallSummary {
        id: row.get(0)?,
        turn: row.get(1)?,
        name: row.get(2)?,
        gist: row.get(3)?,
        started_at: row.get(4)?,
        ended_at: row.get(5)?,
        failed: row.get(6)?,
    })
}

impl Store {
    /// Stores a tool call unless it is stored already, as when a pane's transcript is read again.
    pub fn add_call(&self, turn: TurnId, call: &ToolUse, gist: &str, now: Time) -> Result<()> {
        let sql = "INSERT INTO calls (turn, key, name, gist, started_at, call) SELECT ?1, ?2, ?3, ?4, ?5, ?6
            WHERE NOT EXISTS (SELECT 1 FROM calls WHERE turn = ?1 AND key = ?2 AND call = ?6)";
        self.run(sql, params![turn, call.id, call.name, gist, now, Json(call)]).map(drop)
    }

    pub fn end_call(&self, turn: TurnId, key: &str, output: &str, failed: bool, now: Time) -> Result<()> {
        let sql =
            "UPDATE calls SET output = ?, failed = ?, ended_at = ? WHERE turn = ? AND key = ? AND ended_at IS NULL";
        self.run(sql, params![output, failed, now, turn, key]).map(drop)
    }

    pub fn call_count(&self, turn: TurnId) -> Result<usize> {
        self.one("SELECT count(*) FROM calls WHERE turn = ?", [turn], |row| count(row, 0))
    }

    /// Returns the turn's tool calls, the newest first.
    pub fn calls_of(&self, turn: TurnId, most: u32) -> Result<Vec<CallSummary>> {
        self.all(&format!("{SUMMARY} WHERE turn = ? ORDER BY id DESC LIMIT ?"), params![turn, most], summary)
    }

    /// Returns a tool call with its input and its result.
    pub fn call(&self, id: CallId) -> Result<(CallSummary, ToolUse, Option<String>)> {
        let summary = self.one(&format!("{SUMMARY} WHERE id = ?"), [id], summary)?;
        self.one("SELECT call, output FROM calls WHERE id = ?", [id], |row| Ok((summary, json(row, 0)?, row.get(1)?)))
    }

    /// Returns the approval's turn if it has one, and its call if the agent reported that under the same id. An agent may reuse an
    /// id.
    pub fn call_of_approval(&self, id: ApprovalId) -> Result<(Option<TurnId>, Option<CallId>)> {
        let sql =
            "SELECT turn, (SELECT min(id) FROM calls WHERE turn = approvals.turn AND key = approvals.call ->> 'id'
                AND coalesce(ended_at, asked_at) >= asked_at)
            FROM approvals WHERE id = ?";
        self.one(sql, [id], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn approval_of_call(&self, turn: TurnId, key: &str) -> Result<Option<ApprovalId>> {
        self.one("SELECT max(id) FROM approvals WHERE turn = ? AND call ->> 'id' = ?", params![turn, key], value)
    }

    /// Deletes old tool calls, shell commands and records of changed files, a few at a time so that nobody waits long for the store.
    /// Each session's last changes are kept, for `/diff`.
    pub fn forget_calls_before(&self, cutoff: Time) -> Result<()> {
        let calls = "DELETE FROM calls WHERE id IN (SELECT id FROM calls ORDER BY id LIMIT 200) AND started_at < ?";
        let changes = "DELETE FROM changes WHERE turn IN (SELECT turn FROM changes AS old WHERE made_at < ?
            AND made_at < (SELECT max(made_at) FROM changes WHERE session = old.session) LIMIT 50)";
        while self.run(calls, [cutoff])? + self.run(changes, [cutoff])? > 0 {}
        self.run("DELETE FROM shell_runs WHERE ended_at < ?", [cutoff]).map(drop)
    }
}
