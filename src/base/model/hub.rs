//! What the hub keeps about a task, besides the task itself.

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
    /// Changed files that were too many to list.
    pub unlisted: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub objective: String,
    pub constraints: Vec<String>,
    pub timeout_secs: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Artifact {
    /// Absolute.
    pub path: PathBuf,
    pub kind: ArtifactKind,
}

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
