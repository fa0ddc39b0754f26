//! Types for the hub, through which programs submit tasks: a task's terms, artifacts and events.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{TaskId, TaskState, Time};

/// A task as its caller gave it.
#[derive(Clone, Debug, PartialEq)]
pub struct HubTask {
    pub task: TaskId,
    /// The caller's name for it.
    pub key: String,
    pub workspace: PathBuf,
    pub terms: Terms,
    /// How many changed files were left out because there were too many to list.
    pub unlisted: usize,
    /// The output of its last attempt, if it asked for any and that fits.
    pub result: Option<Value>,
    /// The acceptance commands that have been begun since its last attempt.
    pub checks: Vec<Check>,
}

impl HubTask {
    /// Whether it has acceptance commands, and each has passed.
    pub fn has_passed(&self) -> bool {
        let passed = self.checks.iter().filter(|check| check.outcome == CheckOutcome::Passed).count();
        passed > 0 && passed == self.terms.acceptance.len()
    }
}

/// What the caller of a hub task asks for: the objective, its constraints, a time limit and what counts as done.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub objective: String,
    pub constraints: Vec<String>,
    pub timeout_secs: Option<u64>,
    #[serde(default)]
    pub worktree: bool,
    #[serde(default)]
    pub output: Option<OutputKind>,
    /// The JSON Schema that the output must fit.
    #[serde(default)]
    pub schema: Option<Value>,
    /// Shell commands to run after each attempt.
    #[serde(default)]
    pub acceptance: Vec<String>,
}

// The form in which a caller wants a task's result.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum OutputKind {
    Text,
    Json,
}

// One run of an acceptance command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub command: String,
    pub outcome: CheckOutcome,
    pub exit_code: Option<i32>,
    /// The end of what it printed, or why it was not run.
    pub output: String,
}

// How an acceptance command has ended.
/// `cut_off`: it was stopped, or wecrew went away while it ran.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckOutcome {
    Running,
    Passed,
    Failed,
    TimedOut,
    NotRun,
    CutOff,
}

// A file that a hub task changed or produced.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Artifact {
    /// Absolute.
    pub path: PathBuf,
    pub kind: ArtifactKind,
}

// How a file came to be an artifact of a hub task.
/// `outbox`: left in the workspace's outbox. `reported`: named by a pull worker.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ArtifactKind {
    Added,
    Edited,
    Deleted,
    Outbox,
    Reported,
}

// An entry in the hub's event log: a task's status at some time, with a note.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Event")]
pub struct HubEvent {
    /// Rises over all tasks.
    pub id: i64,
    pub task_id: String,
    /// Unix milliseconds.
    #[schemars(with = "i64")]
    pub at: Time,
    pub status: TaskState,
    /// A report, feedback, evidence, a question or progress. It may be empty.
    pub note: String,
}
