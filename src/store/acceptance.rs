//! Stores what comes of a hub task's attempt before its caller sees it: its output, and its acceptance commands' runs.

use rusqlite::params;
use serde_json::Value;

use super::columns::Json;
use super::{Result, Store, value};
use crate::base::model::{Check, SessionId, ShellRunId, TaskId, TaskState};

impl Store {
    pub fn save_result(&self, task: TaskId, result: &Value) -> Result<()> {
        self.run("UPDATE hub_tasks SET result = ? WHERE task = ?", params![Json(result), task]).map(drop)
    }

    pub fn begin_checking(&self, task: TaskId) -> Result<()> {
        self.run("UPDATE hub_tasks SET is_checking = 1, checks = '[]' WHERE task = ?", [task]).map(drop)
    }

    /// Follows a task's move to another state. That ends its checking, and a new attempt has no results yet.
    pub(super) fn end_checking(&self, task: TaskId, to: TaskState) -> Result<()> {
        let sql = "UPDATE hub_tasks SET is_checking = 0, result = iif(?1, NULL, result), checks = iif(?1, '[]', checks)
                   WHERE task = ?2";
        self.run(sql, params![to == TaskState::Queued, task]).map(drop)
    }

    pub fn tasks_being_checked(&self) -> Result<Vec<TaskId>> {
        let sql = "SELECT id FROM tasks CROSS JOIN hub_tasks ON task = id WHERE state = 'working' AND is_checking";
        self.all(sql, [], value)
    }

    /// Whether the session's next turn must wait, as acceptance commands run or may be about to. They are to see the
    /// files as the attempt left them.
    pub fn awaits_checks(&self, session: SessionId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM tasks CROSS JOIN hub_tasks ON hub_tasks.task = tasks.id
            WHERE tasks.state = 'working' AND worker = ? AND json_array_length(terms, '$.acceptance') > 0
            AND (is_checking OR EXISTS (SELECT 1 FROM turns WHERE turns.task = tasks.id AND unsettled AND turns.state = 'done')))";
        self.one(sql, [session], value)
    }

    /// Stores the acceptance commands that have been begun, and the shell run of the last.
    pub fn save_checks(&self, task: TaskId, checks: &[Check], run: Option<ShellRunId>) -> Result<()> {
        self.run("UPDATE hub_tasks SET checks = ?, check_run = ? WHERE task = ?", params![Json(checks), run, task])
            .map(drop)
    }
}
