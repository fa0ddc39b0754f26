//! Stores the hub's workspaces, and its tasks with their events and artifacts.

use std::path::{Path, PathBuf};

use rusqlite::{Row, params};

use super::columns::{Json, count, json, path, path_text, signed};
use super::questions::{QUESTION, question};
use super::turns::{TURN, turn};
use super::{Result, Store, ledger, value};
use crate::base::model::{
    Artifact, HubEvent, HubTask, Question, QuestionId, SessionId, TaskId, TaskState, Terms, Time, Turn, Usage,
};

const HUB_TASK: &str = "SELECT task, key, workspace, terms, unlisted, result, checks FROM hub_tasks";
const EVENT: &str = "SELECT id, key, at, state, note FROM task_events JOIN hub_tasks USING (task)";
/// A recursive query for the task `?1` and all its descendants.
const TREE: &str =
    "WITH RECURSIVE tree (task) AS (SELECT ?1 UNION SELECT id FROM tasks JOIN tree ON parent = tree.task)";

/// Selects one page of the hub's tasks, optionally by workspace and state.
pub struct TaskFilter<'a> {
    pub workspace: Option<&'a Path>,
    pub state: Option<TaskState>,
    pub before: Option<TaskId>,
    pub most: u32,
}

fn hub_task(row: &Row) -> Result<HubTask> {
    Ok(HubTask {
        task: row.get(0)?,
        key: row.get(1)?,
        workspace: path(row, 2)?,
        terms: json(row, 3)?,
        unlisted: count(row, 4)?,
        result: json(row, 5)?,
        checks: json(row, 6)?,
    })
}

fn artifact(row: &Row) -> Result<Artifact> {
    Ok(Artifact { path: path(row, 0)?, kind: row.get(1)? })
}

fn event(row: &Row) -> Result<HubEvent> {
    Ok(HubEvent { id: row.get(0)?, task_id: row.get(1)?, at: row.get(2)?, status: row.get(3)?, note: row.get(4)? })
}

impl Store {
    pub fn hub_workspaces(&self) -> Result<Vec<(PathBuf, SessionId)>> {
        self.all("SELECT path, session FROM hub_workspaces ORDER BY path", [], |row| Ok((path(row, 0)?, row.get(1)?)))
    }

    pub fn hub_session(&self, workspace: &Path) -> Result<Option<SessionId>> {
        self.maybe("SELECT session FROM hub_workspaces WHERE path = ?", [path_text(workspace)], value)
    }

    pub fn set_hub_session(&self, workspace: &Path, session: SessionId) -> Result<()> {
        self.run("INSERT OR REPLACE INTO hub_workspaces VALUES (?, ?)", params![path_text(workspace), session])
            .map(drop)
    }

    pub fn add_hub_task(&self, task: TaskId, key: &str, workspace: &Path, terms: &Terms) -> Result<()> {
        let sql = "INSERT INTO hub_tasks (task, key, workspace, terms) VALUES (?, ?, ?, ?)";
        self.run(sql, params![task, key, path_text(workspace), Json(terms)]).map(drop)
    }

    pub fn hub_task(&self, task: TaskId) -> Result<Option<HubTask>> {
        self.maybe(&format!("{HUB_TASK} WHERE task = ?"), [task], hub_task)
    }

    pub fn hub_task_named(&self, key: &str) -> Result<Option<HubTask>> {
        self.maybe(&format!("{HUB_TASK} WHERE key = ?"), [key], hub_task)
    }

    /// Returns the hub tasks that pass the filter, newest first.
    pub fn hub_tasks(&self, TaskFilter { workspace, state, before, most }: TaskFilter) -> Result<Vec<HubTask>> {
        let sql = format!(
            "{HUB_TASK} JOIN tasks ON id = task WHERE workspace = coalesce(?, workspace) AND state = coalesce(?, state)
             AND task < ? ORDER BY task DESC LIMIT ?"
        );
        self.all(&sql, params![workspace.map(path_text), state, before.unwrap_or(TaskId(i64::MAX)), most], hub_task)
    }

    /// The hub's task for whose sake the turn runs, however many hand-overs lie between.
    pub fn hub_task_of(&self, turn: &Turn) -> Result<Option<TaskId>> {
        let Some(task) = turn.thread.task else { return Ok(None) };
        let sql = "WITH RECURSIVE line (task) AS (SELECT ? UNION SELECT parent FROM tasks JOIN line ON id = line.task)
                   SELECT task FROM line JOIN hub_tasks USING (task)";
        self.maybe(sql, [task], value)
    }

    /// Adds a note to the events of the hub task for which the turn runs. Does nothing if there is none.
    pub fn tell_hub(&self, turn: &Turn, note: &str, now: Time) -> Result<()> {
        self.hub_task_of(turn)?.map_or(Ok(()), |task| self.add_task_event(task, note, now))
    }

    pub fn events_of(&self, task: TaskId) -> Result<Vec<HubEvent>> {
        self.all(&format!("{EVENT} WHERE task = ? ORDER BY id"), [task], event)
    }

    pub fn hub_events(&self, after: i64, task: Option<TaskId>, most: u32) -> Result<Vec<HubEvent>> {
        let sql = format!("{EVENT} WHERE id > ? AND task = coalesce(?, task) ORDER BY id LIMIT ?");
        self.all(&sql, params![after, task, most], event)
    }

    pub fn last_event(&self) -> Result<i64> {
        self.one("SELECT coalesce(max(id), 0) FROM task_events", [], value)
    }

    /// Records the files that a task has changed. One that an attempt added and the next edited still counts as added.
    pub fn add_artifacts(&self, task: TaskId, artifacts: &[Artifact], unlisted: usize) -> Result<()> {
        self.atomically(|| {
            for Artifact { path, kind } in artifacts {
                self.run(
                    "INSERT INTO hub_artifacts VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET kind = ?3
                     WHERE (kind, ?3) != ('added', 'edited')",
                    params![task, path_text(path), kind],
                )?;
            }
            let sql = "UPDATE hub_tasks SET unlisted = unlisted + ? WHERE task = ?";
            self.run(sql, params![signed(unlisted as u64), task]).map(drop)
        })
    }

    /// Returns at most `most` of a task's artifacts by path, from after that path.
    pub fn artifacts(&self, task: TaskId, after: &str, most: usize) -> Result<Vec<Artifact>> {
        let sql = "SELECT path, kind FROM hub_artifacts WHERE task = ? AND path > ? ORDER BY path LIMIT ?";
        self.all(sql, params![task, after, signed(most as u64)], artifact)
    }

    pub fn artifact_count(&self, task: TaskId) -> Result<usize> {
        self.one("SELECT count(*) FROM hub_artifacts WHERE task = ?", [task], |row| count(row, 0))
    }

    pub fn artifact_at(&self, task: TaskId, path: &Path) -> Result<Option<Artifact>> {
        let sql = "SELECT path, kind FROM hub_artifacts WHERE task = ? AND path = ?";
        self.maybe(sql, params![task, path_text(path)], artifact)
    }

    /// Returns the usage of a task and its descendants. A turn that began and has reported no usage makes the sum
    /// unknown.
    pub fn cost_of_task(&self, task: TaskId) -> Result<Usage> {
        let sql = format!(
            "{TREE} SELECT coalesce(sum(input), 0), coalesce(sum(output), 0), coalesce(sum(cache_read), 0),
             coalesce(sum(cache_write), 0), total(cost_usd),
             coalesce(max(iif(model IS NULL AND coalesce(cost_usd, 0) = 0, 2, pricing)), 0)
             FROM turns LEFT JOIN ledger ON turn = turns.id WHERE started_at NOT NULL
             AND turns.id IN (SELECT coalesce(merged_into, id) FROM turns WHERE task IN tree)"
        );
        self.one(&sql, [task], |row| ledger::usage(row, 0))
    }

    /// Returns the task's turns, oldest first, each with when it was queued and when it ended.
    pub fn turns_of_task(&self, task: TaskId) -> Result<Vec<(Turn, Time, Option<Time>)>> {
        let turns = self.all(&format!("{TURN} WHERE task = ? ORDER BY turns.id"), [task], turn)?;
        let dated = |turn: Turn| {
            let sql = "SELECT created_at, ended_at FROM turns WHERE id = ?";
            self.one(sql, [turn.id], |row| Ok((turn, row.get(0)?, row.get(1)?)))
        };
        turns.into_iter().map(dated).collect()
    }

    /// Returns the open questions of the agents that work on the task or its descendants, and of its acceptance commands.
    pub fn questions_of_task(&self, task: TaskId) -> Result<Vec<Question>> {
        let sql = format!(
            "{TREE} {QUESTION} WHERE closed_at IS NULL AND (questions.session IN
             (SELECT session FROM turns WHERE task IN tree AND +state IN ('running', 'asking'))
             OR questions.id = (SELECT question FROM hub_tasks JOIN shell_runs ON shell_runs.id = check_run WHERE task = ?1))
             ORDER BY questions.id"
        );
        self.all(&sql, [task], question)
    }

    /// Leaves a question to the hub task's caller, and keeps it from the chat. Call it in the transaction that asks it.
    pub fn keep_for_hub(&self, question: QuestionId) -> Result<()> {
        self.run("UPDATE questions SET for_hub = 1 WHERE id = ?", [question])?;
        let sql = "UPDATE deliveries SET state = 'dropped' WHERE id = (SELECT delivery FROM questions WHERE id = ?)";
        self.run(sql, [question]).map(drop)
    }

    /// Returns when the task's time runs out, or `None` while its clock is paused.
    pub fn deadline(&self, task: TaskId) -> Result<Option<Time>> {
        self.one("SELECT clock_from + time_left FROM tasks WHERE id = ?", [task], value)
    }
}
