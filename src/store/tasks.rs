//! Stores tasks, their events, and the clocks that limit their time.

use std::time::Duration;

use rusqlite::{Row, params};

use super::columns::{Json, json, signed, unsigned};
use super::turns::{TURN, turn};
use super::{Result, Store, value};
use crate::base::model::{
    Audience, ChatId, Giver, Person, PersonId, SessionId, Task, TaskId, TaskKind, TaskProblem, TaskState, TicketId,
    Time, Turn, TurnId, WorktreeKind,
};
use crate::base::redact::{Redact, redact_known, redact_to_names};

const TASK: &str = "SELECT tasks.id, kind, giver, given_in, worker, person, role, chat, parent, ticket, depth, objective,
    deliverables, state, report, setback, reminders, created_at, changed_at, worktree FROM tasks JOIN people ON people.id = person";
const OPEN: &str = "state IN ('queued', 'working', 'blocked', 'needs_review')";
const UNFINISHED_TURN: &str = "('queued', 'urgent', 'held', 'running', 'asking')";

/// What it takes to store a task: who gives it to whom, what is wanted, and the time for each attempt.
pub struct NewTask {
    pub kind: TaskKind,
    pub giver: Option<Giver>,
    pub worker: SessionId,
    pub person: PersonId,
    pub chat: ChatId,
    pub parent: Option<TaskId>,
    pub ticket: Option<TicketId>,
    pub objective: String,
    pub deliverables: Vec<String>,
    pub time_allowed: Duration,
    pub worktree: Option<WorktreeKind>,
}

/// How much time an active task has left, and what it is waiting for.
pub struct Clock {
    pub task: TaskId,
    /// When the clock last started. It is absent while the clock is paused.
    pub from: Option<Time>,
    pub left: Duration,
    /// Whether the task waits for a person, for other tasks, for its worktree or acceptance commands, or in the hub's queue.
    pub waits_for_others: bool,
    /// When its worker fell silent, if nothing is under way that would lead to a result.
    pub idle_since: Option<Time>,
}

fn task(row: &Row) -> Result<Task> {
    let giver = row.get::<_, Option<_>>(2)?.zip(row.get(3)?);
    Ok(Task {
        id: row.get(0)?,
        kind: json(row, 1)?,
        giver: giver.map(|(session, turn)| Giver { session, turn }),
        worker: row.get(4)?,
        person: Person { id: row.get(5)?, role: row.get(6)? },
        chat: row.get(7)?,
        parent: row.get(8)?,
        ticket: row.get(9)?,
        depth: row.get(10)?,
        objective: row.get(11)?,
        deliverables: json(row, 12)?,
        state: row.get(13)?,
        report: row.get(14)?,
        problem: json(row, 15)?,
        reminders: row.get(16)?,
        created_at: row.get(17)?,
        changed_at: row.get(18)?,
        worktree: row.get(19)?,
    })
}

fn millis(span: Duration) -> i64 {
    signed(span.as_millis() as u64)
}

impl Store {
    pub fn add_task(&self, new: &NewTask, now: Time) -> Result<Task> {
        let (giver, given_in) = new.giver.map(|giver| (giver.session, giver.turn)).unzip();
        let objective = if giver.is_some() { &redact_to_names(&new.objective) } else { &new.objective };
        self.atomically(|| {
            let id = self.insert(
                "INSERT INTO tasks (kind, giver, given_in, worker, person, chat, parent, ticket, objective, deliverables,
                 time_allowed, time_left, created_at, changed_at, worktree, depth)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?11, ?11, ?12, ?12, ?13, 1 + coalesce((SELECT depth FROM tasks WHERE id = ?7), 0))",
                params![Json(&new.kind), giver, given_in, new.worker, new.person, new.chat, new.parent, new.ticket, objective, Json(new.deliverables.redacted()), millis(new.time_allowed), now, new.worktree],
            )?;
            self.add_task_event(TaskId(id), "", now)?;
            self.task(TaskId(id))
        })
    }

    pub fn task(&self, id: TaskId) -> Result<Task> {
        self.one(&format!("{TASK} WHERE tasks.id = ?"), [id], task)
    }

    pub fn find_task(&self, id: TaskId) -> Result<Option<Task>> {
        self.maybe(&format!("{TASK} WHERE tasks.id = ?"), [id], task)
    }

    /// Returns all open tasks, the oldest first.
    pub fn open_tasks(&self) -> Result<Vec<Task>> {
        self.all(&format!("{TASK} WHERE {OPEN} ORDER BY tasks.id"), [], task)
    }

    /// Returns the tasks that stewards dispatched and that wait for the person's review or answer.
    pub fn tasks_in_review(&self) -> Result<Vec<Task>> {
        let sql = format!("{TASK} WHERE state IN ('needs_review', 'blocked') AND kind = ? ORDER BY tasks.id");
        self.all(&sql, [Json(TaskKind::Dispatch)], task)
    }

    /// Returns the blocked tasks that sessions gave, the longest blocked first.
    pub fn blocked_tasks(&self) -> Result<Vec<Task>> {
        self.all(&format!("{TASK} WHERE state = 'blocked' AND giver NOT NULL ORDER BY changed_at"), [], task)
    }

    pub fn open_tasks_given_by(&self, giver: SessionId) -> Result<Vec<Task>> {
        self.all(&format!("{TASK} WHERE {OPEN} AND giver = ? ORDER BY tasks.id"), [giver], task)
    }

    pub fn open_tasks_of(&self, worker: SessionId) -> Result<Vec<Task>> {
        self.all(&format!("{TASK} WHERE {OPEN} AND worker = ? ORDER BY tasks.id"), [worker], task)
    }

    pub fn open_children(&self, parent: TaskId) -> Result<Vec<Task>> {
        self.all(&format!("{TASK} WHERE parent = ? AND +{OPEN}"), [parent], task)
    }

    /// Returns the task's children that have returned a result since its attempt began.
    pub fn results_for(&self, parent: &Task) -> Result<Vec<Task>> {
        let sql = format!("{TASK} WHERE parent = ? AND +state = 'returned' AND changed_at >= ? ORDER BY tasks.id");
        self.all(&sql, params![parent.id, parent.changed_at], task)
    }

    pub fn tasks_of_ticket(&self, ticket: TicketId) -> Result<Vec<Task>> {
        self.all(&format!("{TASK} WHERE ticket = ? ORDER BY tasks.id"), [ticket], task)
    }

    /// Moves a task to another state, and records the event. Going back into the queue begins a new attempt, with all
    /// its time.
    pub fn move_task(
        &self,
        id: TaskId,
        to: TaskState,
        problem: Option<&TaskProblem>,
        note: &str,
        now: Time,
    ) -> Result<Task> {
        self.atomically(|| {
            self.run(
                "UPDATE tasks SET state = ?, setback = ?, changed_at = ?, reminders = 0, time_left = time_allowed,
                 clock_from = NULL, report = iif(?1 = 'queued', '', report) WHERE id = ?",
                params![to, problem.map(|it| Json(it.redacted())), now, id],
            )?;
            self.end_checking(id, to)?;
            self.add_task_event(id, note, now)?;
            self.task(id)
        })
    }

    pub(super) fn begin_task(&self, id: TaskId, now: Time) -> Result<()> {
        let sql = "UPDATE tasks SET state = 'working', changed_at = ? WHERE id = ? AND state = 'queued'";
        if self.run(sql, params![now, id])? > 0 { self.add_task_event(id, "", now) } else { Ok(()) }
    }

    /// Adds an event with this note and the task's present state and problem.
    pub fn add_task_event(&self, id: TaskId, note: &str, now: Time) -> Result<()> {
        let sql = "INSERT INTO task_events (task, at, state, setback, note)
            SELECT id, ?, state, setback, ? FROM tasks WHERE id = ?";
        self.run(sql, params![now, redact_known(note), id]).map(drop)
    }

    pub fn save_report(&self, id: TaskId, report: &str) -> Result<()> {
        self.run("UPDATE tasks SET report = ? WHERE id = ?", params![redact_known(report), id]).map(drop)
    }

    /// Stores the problem that an active task is to end with, once its work has been merged.
    pub fn save_problem(&self, id: TaskId, problem: Option<&TaskProblem>) -> Result<()> {
        self.run("UPDATE tasks SET setback = ? WHERE id = ?", params![problem.map(|it| Json(it.redacted())), id])
            .map(drop)
    }

    /// Returns the reviewers' tasks that have yet to be started.
    pub fn waiting_reviews(&self) -> Result<Vec<Task>> {
        let sql = format!(
            "{TASK} WHERE state = 'queued' AND worktree = ? AND NOT EXISTS (SELECT 1 FROM turns WHERE task = tasks.id)"
        );
        self.all(&sql, [WorktreeKind::Reviewer], task)
    }

    pub fn set_reminders(&self, id: TaskId, reminders: u32) -> Result<()> {
        self.run("UPDATE tasks SET reminders = ? WHERE id = ?", params![reminders, id]).map(drop)
    }

    /// Finds the oldest turn that has ended, by itself or with the one that it was merged into, and whose result its
    /// task has not taken yet. Returns the task, and the turn that has the result.
    pub fn unsettled_turn(&self) -> Result<Option<(TaskId, TurnId)>> {
        let sql = format!(
            "SELECT own.task, host.id FROM turns AS own JOIN turns AS host ON host.id = coalesce(own.merged_into, own.id)
             WHERE own.unsettled AND host.state NOT IN {UNFINISHED_TURN} ORDER BY own.id LIMIT 1"
        );
        self.maybe(&sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn settle_turn(&self, task: TaskId, turn: TurnId) -> Result<()> {
        self.run("UPDATE turns SET unsettled = 0 WHERE task = ? AND ? IN (id, merged_into)", params![task, turn])
            .map(drop)
    }

    pub fn join_task(&self, turn: TurnId, task: TaskId, audience: Audience) -> Result<()> {
        self.run("UPDATE turns SET task = ?, unsettled = 1, audience = ? WHERE id = ?", params![task, audience, turn])
            .map(drop)
    }

    pub fn latest_turn_of(&self, task: TaskId) -> Result<Option<Turn>> {
        self.maybe(&format!("{TURN} WHERE task = ? ORDER BY turns.id DESC"), [task], turn)
    }

    /// Returns the task's turns whose results it has not taken yet, oldest first.
    pub fn turns_to_come(&self, task: TaskId) -> Result<Vec<Turn>> {
        self.all(&format!("{TURN} WHERE task = ? AND unsettled ORDER BY turns.id"), [task], turn)
    }

    pub fn clocks(&self) -> Result<Vec<Clock>> {
        let sql = "SELECT id, clock_from, time_left,
            (state = 'queued' AND (giver IS NULL OR NOT EXISTS (SELECT 1 FROM turns WHERE task = tasks.id)))
            OR EXISTS (SELECT 1 FROM file_jobs WHERE task = tasks.id AND (ended_at IS NULL OR unsettled))
            OR EXISTS (SELECT 1 FROM turns WHERE session = worker AND state = 'asking')
            OR EXISTS (SELECT 1 FROM hub_tasks WHERE task = tasks.id AND is_checking)
            OR EXISTS (SELECT 1 FROM tasks AS child WHERE child.parent = tasks.id AND +child.state IN ('queued', 'working')),
            (SELECT iif(max(own.unsettled), NULL, max(host.ended_at)) FROM turns AS own
                JOIN turns AS host ON host.id = coalesce(own.merged_into, own.id) WHERE own.task = tasks.id)
            FROM tasks WHERE state IN ('queued', 'working')";
        self.all(sql, [], |row| {
            let waits_for_others: bool = row.get(3)?;
            Ok(Clock {
                task: row.get(0)?,
                from: row.get(1)?,
                left: Duration::from_millis(unsigned(row, 2)?),
                waits_for_others,
                idle_since: row.get::<_, Option<Time>>(4)?.filter(|_| !waits_for_others),
            })
        })
    }

    pub fn set_clock(&self, id: TaskId, from: Option<Time>, left: Duration) -> Result<()> {
        self.run("UPDATE tasks SET clock_from = ?, time_left = ? WHERE id = ?", params![from, millis(left), id])
            .map(drop)
    }

    /// Counts hand-overs against the turn's root turn, and returns how many have been spent, these included.
    pub fn spend_hand_overs(&self, turn: &Turn, count: u32) -> Result<u32> {
        let sql = "UPDATE turns SET hand_overs = hand_overs + ? WHERE id = ? RETURNING hand_overs";
        self.atomically(|| self.one(sql, params![count, turn.root()], value))
    }
}
