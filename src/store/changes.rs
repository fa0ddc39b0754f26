//! Stores the changes that turns made to files, and finds the tool calls that may have made them.

use rusqlite::{Row, params};

use super::columns::{Json, json, path};
use super::{Result, Store};
use crate::base::model::{Changes, CrewId, Decision, SessionId, TaskId, Time, ToolEffect, Turn, TurnId};

/// A stored tool call, which may account for some of the changed files.
pub struct PastCall {
    pub key: String,
    pub workspace: std::path::PathBuf,
    pub effects: Vec<ToolEffect>,
    pub began: Time,
    pub ended: Option<Time>,
}

fn past_call(row: &Row) -> Result<PastCall> {
    let (workspace, effects) = (path(row, 0)?, json(row, 1)?);
    Ok(PastCall { key: row.get(4)?, workspace, effects, began: row.get(2)?, ended: row.get(3)? })
}

impl Store {
    /// Returns the calls that ran at some time since then, less those of one session.
    pub fn calls_since(&self, from: Time, except: Option<SessionId>) -> Result<Vec<PastCall>> {
        let sql = "SELECT workspace, call -> 'deeds', calls.started_at, coalesce(calls.ended_at, turns.ended_at) AS ended, key
            FROM turns CROSS JOIN calls ON calls.turn = turns.id CROSS JOIN conversations ON conversations.id = conversation
            WHERE (turns.ended_at >= ?1 OR turns.state IN ('running', 'asking')) AND turns.session IS NOT ?2
                AND coalesce(ended, ?1) >= ?1";
        self.all(sql, params![from, except], past_call)
    }

    pub fn calls_in(&self, turn: TurnId) -> Result<Vec<PastCall>> {
        let sql = "SELECT workspace, call -> 'deeds', calls.started_at, calls.ended_at, key
            FROM turns JOIN calls ON calls.turn = turns.id JOIN conversations ON conversations.id = conversation
            WHERE turns.id = ? ORDER BY calls.id";
        self.all(sql, [turn], past_call)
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

    /// Returns the latest changes that the session made or had its helpers make, each with the time when it was stored.
    /// A turn that handed work out counts as one with that work. With a crew, only what its chats asked for counts.
    pub fn latest_work(&self, session: SessionId, crew: Option<CrewId>) -> Result<Vec<(Time, Changes)>> {
        let sql = "WITH RECURSIVE tree (task) AS (
                SELECT id FROM tasks WHERE giver = ?1 AND worktree IS NOT 'reviewer'
                UNION SELECT id FROM tasks JOIN tree ON parent = tree.task WHERE worktree IS NOT 'reviewer'),
            own AS (
                SELECT turn, made_at, coalesce(root, turn) AS work, task IN tree AS is_helpers
                FROM changes JOIN turns ON turns.id = turn JOIN chats ON chats.id = reply_to
                WHERE (changes.session = ?1 OR task IN tree) AND chats.crew = coalesce(?2, chats.crew)),
            latest AS (SELECT turn, work FROM own ORDER BY made_at DESC, turn DESC LIMIT 1)
            SELECT own.made_at, changes FROM own JOIN latest USING (work) JOIN changes ON changes.turn = own.turn
            WHERE own.turn = latest.turn OR EXISTS (SELECT 1 FROM own WHERE work = latest.work AND is_helpers)
            ORDER BY own.made_at, own.turn";
        self.all(sql, params![session, crew], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    /// Returns what has been changed for the tasks that the turn's session gave in this chain of work, and by whom.
    pub fn changes_of_helpers(&self, turn: &Turn) -> Result<Vec<(SessionId, Changes)>> {
        let given = "SELECT tasks.id FROM turns JOIN tasks ON given_in = turns.id
            WHERE (turns.id = ?2 OR root = ?2) AND giver = ?1";
        self.changes_for_tasks(given, params![turn.session, turn.root()])
    }

    /// Returns what has been changed for a task, however far it was handed down, and by whom.
    pub fn changes_for_task(&self, task: TaskId) -> Result<Vec<(SessionId, Changes)>> {
        self.changes_for_tasks("SELECT ?1", [task])
    }

    fn changes_for_tasks(&self, tasks: &str, params: impl rusqlite::Params) -> Result<Vec<(SessionId, Changes)>> {
        let sql = format!(
            "WITH RECURSIVE tree (task) AS ({tasks} UNION SELECT id FROM tasks JOIN tree ON parent = tree.task)
             SELECT changes.session, changes FROM tree JOIN turns USING (task) JOIN changes ON turn = turns.id
             JOIN tasks ON tasks.id = task WHERE worktree IS NOT 'reviewer' ORDER BY made_at"
        );
        let mut by_session = Vec::<(SessionId, Changes)>::new();
        for (session, changes) in self.all(&sql, params, |row| Ok((row.get(0)?, json(row, 1)?)))? {
            match by_session.iter_mut().find(|(known, _)| *known == session) {
                Some((_, earlier)) => earlier.add(changes),
                None => by_session.push((session, changes)),
            }
        }
        Ok(by_session)
    }

    pub fn changes_of(&self, turn: TurnId) -> Result<Option<Changes>> {
        self.maybe("SELECT changes FROM changes WHERE turn = ?", [turn], |row| json(row, 0))
    }
}
