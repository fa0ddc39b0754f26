//! Stores the jobs on files that sessions do between turns, and the notes that tell their agents of them.

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::{Result, Store, value};
use crate::base::model::{FileJob, FileJobId, FileOrder, Journal, SessionId, TaskId, Time, Turn, TurnId};

const JOB: &str = "SELECT id, session, chat, action, task, is_begun, journal, person FROM file_jobs";

fn job(row: &Row) -> Result<FileJob> {
    let order = FileOrder {
        session: row.get(1)?,
        person: row.get(7)?,
        chat: row.get(2)?,
        action: json(row, 3)?,
        task: row.get(4)?,
    };
    Ok(FileJob { id: row.get(0)?, order, was_begun: row.get(5)?, journal: json(row, 6)? })
}

impl Store {
    /// Queues a job. It goes ahead of the session's waiting turns, unless its action waits for those.
    pub fn add_file_job(&self, FileOrder { session, person, chat, action, task }: &FileOrder) -> Result<()> {
        let sql = "INSERT INTO file_jobs (session, chat, action, task, person, after_turn)
            SELECT ?1, ?2, ?3, ?4, ?6, max(id) FROM turns WHERE session = ?1 AND state IN ('queued', 'urgent') AND ?5";
        self.run(sql, params![session, chat, Json(action), task, action.waits_for_queue(), person]).map(drop)
    }

    /// Returns the session's unfinished jobs in their order, without those that wait for the turn `next`.
    pub fn due_file_jobs(&self, session: SessionId, next: Option<TurnId>) -> Result<Vec<FileJob>> {
        let sql = format!("{JOB} WHERE ended_at IS NULL AND session = ? AND coalesce(after_turn < ?, 1) ORDER BY id");
        self.all(&sql, params![session, next], job)
    }

    pub fn begin_file_job(&self, id: FileJobId) -> Result<()> {
        self.run("UPDATE file_jobs SET is_begun = 1 WHERE id = ?", [id]).map(drop)
    }

    pub fn save_journal(&self, id: FileJobId, journal: &Journal, now: Time) -> Result<()> {
        self.run("UPDATE file_jobs SET journal = ?, journaled_at = ? WHERE id = ?", params![Json(journal), now, id])
            .map(drop)
    }

    pub fn mark_journal_done(&self, id: FileJobId, journal: &Journal) -> Result<()> {
        self.run("UPDATE file_jobs SET journal = ? WHERE id = ?", params![Json(journal), id]).map(drop)
    }

    /// Ends a job. With an outcome, its task is yet to be told that.
    pub fn end_file_job(&self, id: FileJobId, outcome: Option<&str>, now: Time) -> Result<()> {
        let sql =
            "UPDATE file_jobs SET ended_at = ?, outcome = ?2, unsettled = ?2 NOT NULL AND task NOT NULL WHERE id = ?";
        self.run(sql, params![now, outcome, id]).map(drop)
    }

    /// Finds a job that has ended and whose task has not heard of that.
    pub fn unsettled_file_job(&self) -> Result<Option<(FileJobId, TaskId)>> {
        self.maybe("SELECT id, task FROM file_jobs WHERE unsettled", [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn settle_file_job(&self, id: FileJobId) -> Result<()> {
        self.run("UPDATE file_jobs SET unsettled = 0 WHERE id = ?", [id]).map(drop)
    }

    pub fn has_open_file_job(&self, task: TaskId) -> Result<bool> {
        self.one(
            "SELECT EXISTS (SELECT 1 FROM file_jobs WHERE task = ? AND (ended_at IS NULL OR unsettled))",
            [task],
            value,
        )
    }

    /// Returns how the latest merge of the task's work went.
    pub fn merge_outcome(&self, task: TaskId) -> Result<Option<String>> {
        self.maybe("SELECT outcome FROM file_jobs WHERE task = ? AND outcome NOT NULL ORDER BY id DESC", [task], value)
    }

    /// Returns the journals of the jobs that have written files since then, each with when it began and ended.
    pub fn journals_since(&self, from: Time) -> Result<Vec<(Journal, Time, Option<Time>)>> {
        let sql = "SELECT journal, journaled_at, ended_at FROM file_jobs WHERE (ended_at IS NULL OR ended_at >= ?) AND journal NOT NULL";
        self.all(sql, [from], |row| Ok((json(row, 0)?, row.get(1)?, row.get(2)?)))
    }

    pub fn forget_file_jobs_before(&self, cutoff: Time) -> Result<()> {
        self.run("DELETE FROM file_jobs WHERE ended_at < ? AND NOT unsettled", [cutoff]).map(drop)
    }

    pub fn add_file_note(&self, session: SessionId, text: &str) -> Result<()> {
        self.run("INSERT INTO file_notes VALUES (?, ?, NULL)", params![session, text]).map(drop)
    }

    /// Returns the notes that are due with this turn's prompt. It gets them again if it has to start over.
    pub fn take_file_notes(&self, turn: &Turn) -> Result<Vec<String>> {
        self.run("DELETE FROM file_notes WHERE session = ? AND told_in != ?", params![turn.session, turn.id])?;
        self.run("UPDATE file_notes SET told_in = ? WHERE session = ?", params![turn.id, turn.session])?;
        self.all("SELECT text FROM file_notes WHERE session = ? ORDER BY rowid", [turn.session], value)
    }
}
