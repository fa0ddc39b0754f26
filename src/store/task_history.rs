//! Lists tasks and tickets, and keeps their history: what happened to each, and who decided it.

use std::ops::Range;

use rusqlite::params;
use serde::Serialize;

use super::columns::{Json, count, json, signed};
use super::{Error, Result, Store, value};
use crate::base::model::{
    Decider, LineId, OWNER_CREW, QuestionId, TaskId, TaskProblem, TaskState, TicketId, Time, TurnId,
};

/// The tasks that belong to no ticket, and the tickets. Merges of memory are left out.
const LISTED: &str = "SELECT id AS task, NULL AS ticket, changed_at AS at,
        state IN ('queued', 'working', 'blocked', 'needs_review') AS is_open
    FROM tasks WHERE ticket IS NULL AND kind ->> 'merge' IS NULL
    UNION ALL SELECT NULL, id, coalesce(closed_at, opened_at), closed_at IS NULL FROM tickets";

/// One event in a task's history.
pub struct TaskNote {
    pub at: Time,
    pub state: TaskState,
    pub problem: Option<TaskProblem>,
    pub note: String,
    pub decider: Option<Decider>,
}

/// An entry of the list of work.
pub enum Listed {
    Task(TaskId),
    Ticket(TicketId),
}

/// The part of the list of work that an entry is in.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ListPart {
    /// It waits for the owner.
    Waiting,
    Open,
    Ended,
}

impl Store {
    /// Runs `work` in a transaction, and records all that it does to tasks as the decider's doing.
    pub fn decided_by<T, E: From<Error>>(
        &self,
        decider: Decider,
        work: impl FnOnce() -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.atomically(|| {
            let (before, done) = (self.last_event()?, work()?);
            if self.last_event()? > before {
                let sql = "UPDATE task_events SET decider = ? WHERE id > ? AND decider IS NULL";
                self.run(sql, params![Json(decider), before])?;
            }
            Ok(done)
        })
    }

    /// Records who gave a task, unless that is known.
    pub fn credit_giving(&self, task: TaskId, giver: Decider) -> Result<()> {
        let sql = "UPDATE task_events SET decider = ?
            WHERE id = (SELECT min(id) FROM task_events WHERE task = ?) AND decider IS NULL";
        self.run(sql, params![Json(giver), task]).map(drop)
    }

    pub fn first_decider(&self, task: TaskId) -> Result<Option<Decider>> {
        let sql = "SELECT (SELECT decider FROM task_events WHERE task = ? ORDER BY id LIMIT 1)";
        self.one(sql, [task], |row| json(row, 0))
    }

    pub fn credit_closing(&self, ticket: TicketId, closer: Decider) -> Result<()> {
        self.run("UPDATE tickets SET closer = ? WHERE id = ?", params![Json(closer), ticket]).map(drop)
    }

    pub fn closer_of(&self, ticket: TicketId) -> Result<Option<Decider>> {
        self.one("SELECT closer FROM tickets WHERE id = ?", [ticket], |row| json(row, 0))
    }

    pub fn task_notes(&self, task: TaskId) -> Result<Vec<TaskNote>> {
        self.all(
            "SELECT at, state, setback, note, decider FROM task_events WHERE task = ? ORDER BY id",
            [task],
            |row| {
                let (problem, decider) = (json(row, 2)?, json(row, 4)?);
                Ok(TaskNote { at: row.get(0)?, state: row.get(1)?, problem, note: row.get(3)?, decider })
            },
        )
    }

    pub fn work_count(&self) -> Result<usize> {
        self.one(&format!("SELECT count(*) FROM ({LISTED})"), [], |row| count(row, 0))
    }

    /// Returns a range of the list of tasks and tickets. It begins with what an agent stands still for, and then what
    /// waits for the owner's ruling, the longest waiting first. The other open ones and the ended ones follow, newest
    /// first.
    pub fn list_of_work(&self, range: Range<usize>) -> Result<Vec<(ListPart, Listed)>> {
        let sql = format!(
            "WITH RECURSIVE asking (id) AS (
                SELECT task FROM questions JOIN chats ON chats.id = questions.chat
                JOIN turns ON turns.session = questions.session AND turns.state IN ('running', 'asking')
                WHERE closed_at IS NULL AND task NOT NULL AND (crew = ?1 OR subject -> 'approval' NOT NULL)
                UNION SELECT parent FROM tasks JOIN asking USING (id) WHERE parent NOT NULL),
            to_rule_on AS (
                SELECT tasks.id FROM tasks JOIN chats ON chats.id = chat
                WHERE state IN ('blocked', 'needs_review') AND crew = ?1)
            SELECT task, ticket, CASE
                WHEN NOT is_open THEN 3
                WHEN task IN asking OR ticket IN (SELECT ticket FROM tasks WHERE id IN asking) THEN 0
                WHEN task IN to_rule_on OR ticket IN (SELECT ticket FROM tasks WHERE id IN to_rule_on) THEN 1
                ELSE 2 END AS rank
            FROM ({LISTED}) ORDER BY rank, iif(rank < 2, at, -at), task, ticket LIMIT ?2 OFFSET ?3"
        );
        self.all(&sql, params![OWNER_CREW, signed(range.len() as u64), signed(range.start as u64)], |row| {
            let part = match count(row, 2)? {
                0 | 1 => ListPart::Waiting,
                2 => ListPart::Open,
                _ => ListPart::Ended,
            };
            let task = row.get::<_, Option<TaskId>>(0)?;
            Ok((part, task.map_or_else(|| row.get(1).map(Listed::Ticket), |task| Ok(Listed::Task(task)))?))
        })
    }

    /// Returns the tasks that were handed on for the sake of this one, however far down, the oldest first.
    pub fn descendants(&self, task: TaskId) -> Result<Vec<TaskId>> {
        let sql = "WITH RECURSIVE tree (task) AS (
                SELECT id FROM tasks WHERE parent = ? UNION SELECT id FROM tasks JOIN tree ON parent = tree.task)
            SELECT task FROM tree ORDER BY task";
        self.all(sql, [task], value)
    }

    /// Returns the turns in which a task's giver heard how it went.
    pub fn receipts_of(&self, task: TaskId) -> Result<Vec<TurnId>> {
        let sql = "SELECT id FROM turns WHERE cause ->> 'receipt' NOT NULL AND cause ->> 'receipt' = +?1 ORDER BY 1";
        self.all(sql, [task], value)
    }

    /// Returns the questions that the turn's session asked while the turn ran, each with its line.
    pub fn questions_during(&self, turn: TurnId) -> Result<Vec<(QuestionId, LineId)>> {
        let sql = "SELECT lines.question, lines.id FROM turns JOIN lines ON lines.session = turns.session
            WHERE turns.id = ? AND lines.question NOT NULL AND state != 'merged'
            AND (SELECT session FROM questions WHERE id = lines.question) NOT NULL
            AND lines.at BETWEEN started_at AND coalesce(ended_at, lines.at) ORDER BY lines.id";
        self.all(sql, [turn], |row| Ok((row.get(0)?, row.get(1)?)))
    }
}
