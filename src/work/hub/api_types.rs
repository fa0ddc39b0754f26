//! The arguments and results of the hub's operations. Their comments become the schemas' descriptions, which are also
//! the command line's help and a part of every MCP client's prompt.

use std::borrow::Cow;
use std::path::PathBuf;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::base::model::{Artifact, HubEvent, TaskState};

macro_rules! arguments {
    ($($item:item)*) => {$(
        #[derive(Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        $item
    )*};
}

macro_rules! results {
    ($($item:item)*) => {$(
        #[derive(Serialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $item
    )*};
}

arguments! {
    pub struct Nothing {}

    pub struct EnsureWorkspace {
        /// The folder's absolute path.
        pub workspace: String,
        /// A session that works there, by id or name, to get its later tasks.
        pub session_id: Option<SessionRef>,
        /// omp, claude, codex… If its session has another, a new session gets its later tasks.
        pub agent: Option<String>,
    }

    pub struct PrepareWorker {
        /// The folder's absolute path. Needed once there are several.
        pub workspace: Option<String>,
        /// A pull worker that was prepared before, by id or name.
        pub session_id: Option<SessionRef>,
    }

    pub struct SendTask {
        /// What is to be done, and how to tell that it is. The worker knows nothing else.
        pub objective: String,
        /// Your name for it. Sending it again with the same content gives the same task.
        pub task_id: Option<String>,
        /// The folder's absolute path. Needed once there are several.
        pub workspace: Option<String>,
        /// A session for this task alone, by id or name.
        pub session_id: Option<SessionRef>,
        /// What holds for every attempt.
        #[serde(default)]
        pub constraints: Vec<String>,
        /// For each attempt. Default: 30 minutes.
        pub timeout_seconds: Option<u64>,
        #[serde(default)]
        pub detail: Detail,
    }

    pub struct NamedTask {
        pub task_id: String,
        #[serde(default)]
        pub detail: Detail,
    }

    pub struct Wait {
        pub task_id: String,
        /// Default: 50. At most 55.
        pub wait_seconds: Option<u64>,
        #[serde(default)]
        pub detail: Detail,
    }

    pub struct ListTasks {
        /// Only this folder's.
        pub workspace: Option<String>,
        /// Only those in this state.
        pub status: Option<TaskState>,
        /// Only those older than this task.
        pub before: Option<String>,
        /// Default: 20. At most 200.
        pub limit: Option<u32>,
        /// Default: brief.
        pub detail: Option<Detail>,
    }

    pub struct ContinueTask {
        pub task_id: String,
        /// What is wrong, or how to go on.
        pub feedback: String,
        #[serde(default)]
        pub detail: Detail,
    }

    pub struct AcceptTask {
        pub task_id: String,
        /// What you checked yourself, and what you saw.
        pub evidence: String,
        #[serde(default)]
        pub detail: Detail,
    }

    pub struct RespondTask {
        pub task_id: String,
        /// Words, or an option's text or number. Several numbers are parted by commas.
        pub answer: String,
        /// Needed when several questions are open.
        pub question_id: Option<i64>,
        #[serde(default)]
        pub detail: Detail,
    }

    pub struct Claim {
        /// The pull worker, by id or name.
        pub session_id: SessionRef,
        /// Default: 50. At most 55.
        pub wait_seconds: Option<u64>,
    }

    pub struct Progress {
        /// The pull worker, by id or name.
        pub session_id: SessionRef,
        /// From its claim.
        pub attempt_id: i64,
        /// From its claim.
        pub lease_token: String,
        /// What has been done so far.
        pub text: String,
    }

    pub struct Report {
        /// The pull worker, by id or name.
        pub session_id: SessionRef,
        /// From its claim.
        pub attempt_id: i64,
        /// From its claim.
        pub lease_token: String,
        pub status: Verdict,
        /// The result; if blocked, the question; if failed, the cause.
        pub text: String,
        /// The files that were made or changed.
        #[serde(default)]
        pub artifacts: Vec<String>,
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a session's id or name")]
pub enum SessionRef {
    Id(i64),
    Name(String),
}

/// The derived one has an `anyOf`, which some models' providers refuse.
impl JsonSchema for SessionRef {
    fn schema_name() -> Cow<'static, str> {
        "SessionRef".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["integer", "string"]})
    }
}

/// `brief` keeps the state, blockers, artifacts and the report's last 2,000 characters.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Detail {
    Brief,
    #[default]
    Full,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Verdict {
    Completed,
    Blocked,
    Failed,
    Cancelled,
}

results! {
    pub struct Health {
        pub ok: bool,
        pub version: &'static str,
        pub workspaces: usize,
        /// Those that are queued, working, blocked or to be reviewed.
        pub open_tasks: usize,
        /// The id of the newest event, from which the event stream can go on.
        pub last_event: i64,
    }

    pub struct Workspace {
        pub workspace: PathBuf,
        /// The session that its next task goes to. Null: a new one will be made.
        pub session_id: Option<i64>,
        /// That session's name.
        pub session: Option<String>,
        /// `pull` for a pull worker.
        pub agent: Option<String>,
    }

    pub struct Workspaces {
        pub workspaces: Vec<Workspace>,
    }

    pub struct Worker {
        pub workspace: PathBuf,
        pub session_id: i64,
        pub session: String,
        /// To be pasted, once, into a conversation of the desktop agent.
        pub prompt: String,
    }

    /// Times are Unix milliseconds.
    #[schemars(rename = "Task")]
    pub struct TaskView {
        pub task_id: String,
        pub status: TaskState,
        /// As `/tasks` shows it in chat.
        pub number: i64,
        pub workspace: PathBuf,
        pub session_id: i64,
        pub session: String,
        /// In brief, only its beginning.
        pub objective: String,
        /// Counted from 1.
        pub attempt: usize,
        /// What it waits for, or what ended it.
        pub blockers: Vec<Blocker>,
        /// What the worker said last.
        pub report: String,
        /// Whether the report's beginning is left out.
        pub truncated: bool,
        pub artifacts: Vec<Artifact>,
        /// Changed files that were too many to list.
        pub unlisted_artifacts: usize,
        pub cost: Cost,
        /// What it was accepted on.
        pub evidence: Option<String>,
        pub created_at: i64,
        pub updated_at: i64,
        /// Null while its clock stands still.
        pub deadline: Option<i64>,
        /// Not in brief.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub constraints: Option<Vec<String>>,
        /// Not in brief.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub events: Option<Vec<HubEvent>>,
    }

    pub struct Blocker {
        pub kind: BlockerKind,
        pub text: String,
        /// Of a question on which a running agent waits.
        pub question_id: Option<i64>,
        pub options: Vec<String>,
    }

    /// With the work that it handed to other sessions.
    pub struct Cost {
        /// Null when it is unknown, as it is while a turn runs.
        pub usd: Option<f64>,
        pub pricing: Source,
        /// The part that is known.
        pub known_usd: f64,
        /// Those that were reported.
        pub tokens: u64,
    }

    pub struct TaskList {
        /// Newest first.
        pub tasks: Vec<TaskView>,
        /// Whether older ones match too.
        pub more: bool,
    }

    pub struct Messages {
        pub task_id: String,
        pub messages: Vec<Message>,
    }

    pub struct Message {
        /// Unix milliseconds.
        pub at: i64,
        pub role: Speaker,
        pub text: String,
        pub truncated: bool,
    }

    pub struct Lease {
        /// Null for work that came from a chat or another session.
        pub task_id: Option<String>,
        pub attempt_id: i64,
        pub session_id: i64,
        pub lease_token: String,
        pub prompt: String,
        pub workspace: PathBuf,
        /// Unix milliseconds.
        pub deadline: i64,
    }

    pub struct Noted {
        pub ok: bool,
        /// Stop, and report as `cancelled`.
        pub cancellation_requested: bool,
    }

    pub struct Reported {
        pub ok: bool,
        /// `returned` is for work that came from a chat or another session.
        #[schemars(schema_with = "state_of_any_work")]
        pub status: TaskState,
    }
}

fn state_of_any_work(types: &mut SchemaGenerator) -> Schema {
    json_schema!({"anyOf": [types.subschema_for::<TaskState>(), {"const": TaskState::Returned}]})
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Claimed {
    Task(Lease),
    /// Nothing came in time.
    Retry,
}

/// A `question` is the caller's to answer. An `approval` is the owner's, in their chat.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BlockerKind {
    Question,
    Approval,
    Deadline,
    Crash,
    Failure,
    Cancelled,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Reported,
    Estimated,
    Unknown,
}

/// `helper` is a session that the worker handed work to.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    Caller,
    Worker,
    Helper,
    Daemon,
}
