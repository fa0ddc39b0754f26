//! Read-only queries for overviews of sessions, spending and tasks.

use rusqlite::params;

use super::columns::{count, json, path};
use super::ledger::usage;
use super::{Result, Store, value};
use crate::base::model::{AgentState, SessionId, TaskId, TaskState, TicketId, Time, TurnId, Usage, fold};

/// The interval in which spending is summed. Every time zone's day begins on a quarter of an hour.
const QUARTER_HOUR_MILLIS: i64 = 15 * 60 * 1000;

/// A conversation as the list of a session's history shows it.
pub struct ConversationSummary {
    pub workspace: std::path::PathBuf,
    pub state: Option<AgentState>,
    pub began_at: Time,
    pub is_open: bool,
    pub turns: usize,
    pub first_turn: TurnId,
}

/// What one session used of one model in the quarter of an hour that begins at `at`.
pub struct TimedSpending {
    pub at: Time,
    pub session: SessionId,
    pub model: String,
    pub usage: Usage,
}

/// One event in a task's history: when it was, the task's state then, and a note.
pub struct TaskNote {
    pub at: Time,
    pub state: TaskState,
    pub note: String,
}

impl Store {
    /// Returns the sessions that exist, most recently used first, and then the most recently removed ones.
    pub fn recent_sessions(&self, present: u32, removed: u32) -> Result<Vec<SessionId>> {
        let sql = "SELECT * FROM (SELECT id FROM sessions WHERE removed_at IS NULL ORDER BY active_at DESC LIMIT ?)
            UNION ALL SELECT * FROM (SELECT id FROM sessions WHERE removed_at NOT NULL ORDER BY removed_at DESC LIMIT ?)";
        self.all(sql, [present, removed], value)
    }

    /// Returns the sessions whose name or description contains `part`, including removed ones.
    pub fn sessions_called(&self, part: &str, most: u32) -> Result<Vec<SessionId>> {
        let sql = "SELECT id FROM sessions WHERE instr(folded_name, ?1) OR instr(lower(description), ?1)
            ORDER BY removed_at NOT NULL, active_at DESC LIMIT ?2";
        self.all(sql, params![fold(part), most], value)
    }

    /// Returns the session's conversations that have any turn, the newest first.
    pub fn conversations_of(&self, session: SessionId, most: u32) -> Result<Vec<ConversationSummary>> {
        let sql = "SELECT workspace, state, created_at, ended_at IS NULL,
                (SELECT count(*) FROM turns WHERE conversation = own.id), (SELECT min(id) FROM turns WHERE conversation = own.id) AS first
            FROM conversations AS own WHERE session = ? AND first NOT NULL ORDER BY id DESC LIMIT ?";
        self.all(sql, params![session, most], |row| {
            Ok(ConversationSummary {
                workspace: path(row, 0)?,
                state: json(row, 1)?,
                began_at: row.get(2)?,
                is_open: row.get(3)?,
                turns: count(row, 4)?,
                first_turn: row.get(5)?,
            })
        })
    }

    /// Returns the spending of all crews, with one row for each quarter of an hour, session and model.
    pub fn spending_since(&self, from: Time) -> Result<Vec<TimedSpending>> {
        let sql = "SELECT at / ?1 * ?1, session, model, sum(input), sum(output), sum(cache_read), sum(cache_write), total(cost_usd), max(pricing)
            FROM ledger JOIN turns ON turns.id = turn
            WHERE crew IN (SELECT id FROM crews) AND at >= ?2 AND model NOT NULL GROUP BY 1, 2, 3";
        self.all(sql, params![QUARTER_HOUR_MILLIS, from], |row| {
            Ok(TimedSpending { at: row.get(0)?, session: row.get(1)?, model: row.get(2)?, usage: usage(row, 3)? })
        })
    }

    /// Returns tickets, the open ones first and then the newest.
    pub fn recent_tickets(&self, most: u32) -> Result<Vec<TicketId>> {
        self.all("SELECT id FROM tickets ORDER BY closed_at NOT NULL, id DESC LIMIT ?", [most], value)
    }

    /// Returns the tasks that belong to no ticket, the open ones first and then the newest. Merges are left out.
    pub fn recent_tasks(&self, most: u32) -> Result<Vec<TaskId>> {
        let sql = "SELECT id FROM tasks WHERE ticket IS NULL AND kind ->> 'merge' IS NULL
            ORDER BY state NOT IN ('queued', 'working', 'blocked', 'needs_review'), id DESC LIMIT ?";
        self.all(sql, [most], value)
    }

    pub fn task_notes(&self, task: TaskId) -> Result<Vec<TaskNote>> {
        self.all("SELECT at, state, note FROM task_events WHERE task = ? ORDER BY id", [task], |row| {
            Ok(TaskNote { at: row.get(0)?, state: row.get(1)?, note: row.get(2)? })
        })
    }

    /// Returns the worker's turns on the task, and the turns in which its giver heard how it went.
    pub fn turns_about(&self, task: TaskId) -> Result<Vec<TurnId>> {
        let sql = "SELECT id FROM turns WHERE task = ?1 AND cause ->> 'receipt' IS NULL
            UNION SELECT id FROM turns WHERE cause ->> 'receipt' NOT NULL AND cause ->> 'receipt' = +?1 ORDER BY 1";
        self.all(sql, [task], value)
    }
}
