//! The arguments and results of the hub's operations. Their comments become the schemas' descriptions, which are also
//! the command line's help and a part of every MCP client's prompt.

use std::borrow::Cow;
use std::path::PathBuf;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::model::{Artifact, Check, HubEvent, OutputKind, TaskState};

pub const LONGEST_ATTEMPT_SECS: u64 = 7 * 24 * 3600;
pub const MOST_ACCEPTANCE_COMMANDS: usize = 20;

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
    // The arguments of an operation that takes none.
    pub struct Nothing {}

    // The arguments of `ensure_workspace`, which picks or makes the session for a folder.
    pub struct EnsureWorkspace {
        /// The folder's absolute path.
        pub workspace: String,
        /// A session that works there, to get its later tasks: its id, its name, or its id in WorkBuddy.
        pub session_id: Option<SessionRef>,
        /// omp, claude, codex, workbuddy… If its session has another, a new session gets its later tasks.
        pub agent: Option<String>,
    }

    // The arguments of `prepare_worker`, which gives a folder's later tasks to a pull worker.
    pub struct PrepareWorker {
        /// The folder's absolute path. Needed once there are several.
        pub workspace: Option<String>,
        /// A pull worker that was prepared before, by id or name.
        pub session_id: Option<SessionRef>,
    }

    // The arguments of `send_task`: the work, where it is done, and on what terms.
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
        #[schemars(range(min = 1, max = LONGEST_ATTEMPT_SECS))]
        pub timeout_seconds: Option<u64>,
        /// Do it in a git worktree of its own, which is merged when you accept it.
        #[serde(default)]
        pub worktree: bool,
        /// Have its output as `result`. Output that does not fit is sent back once, and then fails the task.
        pub output: Option<OutputKind>,
        /// A JSON Schema that the output must fit. It makes json the default output.
        pub output_schema: Option<Map<String, Value>>,
        /// Shell commands that are run in the workspace after each attempt. Their results are its `checks`.
        #[serde(default)]
        #[schemars(length(max = MOST_ACCEPTANCE_COMMANDS))]
        pub acceptance_commands: Vec<String>,
        #[serde(default)]
        pub detail: Detail,
    }

    // The arguments of the operations that need only a task's id, such as `get_task`.
    pub struct NamedTask {
        pub task_id: String,
        #[serde(default)]
        pub detail: Detail,
    }

    // The arguments of `wait`, which long-polls until a task needs its caller or has ended.
    pub struct Wait {
        pub task_id: String,
        /// Default: 50. At most 55.
        pub wait_seconds: Option<u64>,
        #[serde(default)]
        pub detail: Detail,
    }

    // The filters and the paging of `list_tasks`.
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

    // The task and the paging of `list_artifacts`.
    pub struct ListArtifacts {
        pub task_id: String,
        /// Only those whose path sorts after this one.
        pub after: Option<String>,
    }

    // The arguments of `continue_task`, which sends a task back for a new attempt.
    pub struct ContinueTask {
        pub task_id: String,
        /// What is wrong, or how to go on.
        pub feedback: String,
        #[serde(default)]
        pub detail: Detail,
    }

    // The arguments of `accept_task`, which closes a task that the caller has reviewed.
    pub struct AcceptTask {
        pub task_id: String,
        /// What you checked yourself, and what you saw. Needed unless its acceptance commands have passed.
        pub evidence: Option<String>,
        #[serde(default)]
        pub detail: Detail,
    }

    // The arguments of `respond_task`, which answers the worker's question.
    pub struct RespondTask {
        pub task_id: String,
        /// Words, or an option's text or number. Several numbers are parted by commas.
        pub answer: String,
        /// Needed when several questions are open.
        pub question_id: Option<i64>,
        #[serde(default)]
        pub detail: Detail,
    }

    // A pull worker's request for its next attempt.
    pub struct Claim {
        /// The pull worker, by id or name.
        pub session_id: SessionRef,
        /// Default: 50. At most 55.
        pub wait_seconds: Option<u64>,
    }

    // A pull worker's note on an attempt that is under way.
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

    // A pull worker's result, which ends its attempt.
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

/// A session as a caller names it: by its id or by its name.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a session's id or name")]
pub enum SessionRef {
    Id(i64),
    Name(String),
}

/// Written out because the derived schema has an `anyOf`, which some models' providers refuse.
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

// How a pull worker says that its attempt ended.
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
    // The result of `health`: the daemon's version and the hub's counts.
    pub struct Health {
        pub ok: bool,
        pub version: &'static str,
        pub workspaces: usize,
        /// Those that are queued, working, blocked or to be reviewed.
        pub open_tasks: usize,
        /// The id of the newest event, from which the event stream can go on.
        pub last_event: i64,
        pub workbuddy: WorkBuddy,
    }

    // The state of the WorkBuddy app.
    pub struct WorkBuddy {
        pub enabled: bool,
        pub version: Option<String>,
        pub running: bool,
        /// What it lacks now, each with its remedy. Empty if it can be reached.
        pub missing: Vec<String>,
        /// Its newest 100.
        pub sessions: Vec<WorkBuddySession>,
        pub unlisted_sessions: usize,
    }

    // A session in the WorkBuddy app.
    pub struct WorkBuddySession {
        /// `ensure_workspace` takes this as `sessionId`.
        pub id: String,
        pub workspace: PathBuf,
        pub status: String,
        /// The name of the session of wecrew's that uses it.
        pub session: Option<String>,
    }

    // A folder that the hub knows, with the session that gets its tasks.
    pub struct Workspace {
        pub workspace: PathBuf,
        /// The session that its next task goes to. Null: a new one will be made.
        pub session_id: Option<i64>,
        /// That session's name.
        pub session: Option<String>,
        /// `pull` for a pull worker.
        pub agent: Option<String>,
        /// That session's id in WorkBuddy, once it has been made there.
        pub native_session_id: Option<String>,
    }

    // The result of `list_workspaces`.
    pub struct Workspaces {
        pub workspaces: Vec<Workspace>,
    }

    // A pull worker's session, with the instructions that set its desktop agent going.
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
        /// The top folder of its worktree, until that is merged.
        pub worktree: Option<PathBuf>,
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
        /// The output that was asked for: a string for `text`, and any value for `json`. Null until there is some.
        pub result: Value,
        /// The runs of its acceptance commands since its last attempt.
        pub checks: Vec<Check>,
        /// The first 200 by path.
        pub artifacts: Vec<Artifact>,
        /// How many more there are. `list_artifacts` goes on.
        pub unlisted_artifacts: usize,
        pub cost: Cost,
        /// How its acceptance commands ended, and once it is accepted also the caller's words.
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

    // A question that a task waits on, or the problem that ended its attempt.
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

    // One page of the result of `list_tasks`.
    pub struct TaskList {
        /// Newest first.
        pub tasks: Vec<TaskView>,
        /// Whether older ones match too.
        pub more: bool,
    }

    // One page of the result of `list_artifacts`.
    pub struct ArtifactList {
        /// By path.
        pub artifacts: Vec<Artifact>,
        /// Whether the list goes on after the last.
        pub more: bool,
    }

    // What was said to and by a task's worker, over all attempts.
    pub struct Messages {
        pub task_id: String,
        pub messages: Vec<Message>,
    }

    // One request or answer in a task's `Messages`.
    pub struct Message {
        /// Unix milliseconds.
        pub at: i64,
        pub role: Speaker,
        pub text: String,
        pub truncated: bool,
    }

    // An attempt that a pull worker has claimed, with the token that its later calls must show.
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

    // The reply to `progress`, by which a pull worker learns of a cancellation.
    pub struct Noted {
        pub ok: bool,
        /// Stop, and report as `cancelled`.
        pub cancellation_requested: bool,
    }

    // The reply to `report`, with the state that the work is left in.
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

// The reply to `claim`: an attempt, or the advice to ask again.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Claimed {
    Task(Lease),
    /// Nothing came in time.
    Retry,
}

/// A `question` is the caller's to answer. An `approval` is the owner's, in their chat. `unreachable` is about WorkBuddy.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BlockerKind {
    Question,
    Approval,
    Deadline,
    Crash,
    Unreachable,
    Failure,
    Cancelled,
}

// Where a cost comes from: the agent's report, a price list, or nowhere.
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
