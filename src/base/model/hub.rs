//! Types for the hub, through which programs submit tasks: a task's terms, artifacts and events.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
}

/// What the caller of a hub task asks for: the objective, its constraints and a time limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub objective: String,
    pub constraints: Vec<String>,
    pub timeout_secs: Option<u64>,
    #[serde(default)]
    pub worktree: bool,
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
