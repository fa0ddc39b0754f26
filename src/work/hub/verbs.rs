//! The table of the hub's operations.

use futures_util::future::BoxFuture;
use schemars::{Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::api_types::*;
use super::{Hub, HubError, HubResult};

/// One operation of the hub, with all that is needed to offer it over HTTP, on the command line and as an MCP tool.
pub struct Verb {
    /// Its `operationId`, which is also the name of its MCP tool without the prefix.
    pub name: &'static str,
    pub summary: &'static str,
    pub method: Method,
    /// Its HTTP path under `/api/hub`. `{taskId}` stands for that argument.
    pub path: &'static str,
    pub group: Group,
    /// Its word on the command line, then the arguments that are given there by position.
    pub usage: &'static str,
    pub arguments: fn(&mut SchemaGenerator) -> Schema,
    pub result: fn(&mut SchemaGenerator) -> Schema,
    pub(super) run: fn(&Hub, Value) -> BoxFuture<'_, HubResult<Value>>,
}

/// An operation's HTTP method. A `Get` operation changes nothing.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Get,
    Post,
}

/// Whom an operation is for, which decides where it is offered.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    /// For whoever gives tasks: `wecrew hub`, and the MCP tools.
    Hub,
    /// For a pull worker: `wecrew worker`.
    Worker,
}

macro_rules! verbs {
    ($($group:ident $usage:literal, $method:ident $path:literal,
       $name:ident($arguments:ty) $(.$wait:tt)? -> $result:ty, $summary:literal;)*) => {
        pub static VERBS: &[Verb] = &[$(Verb {
            name: stringify!($name),
            summary: $summary,
            method: Method::$method,
            path: $path,
            group: Group::$group,
            usage: $usage,
            arguments: <$arguments as schemars::JsonSchema>::json_schema,
            result: SchemaGenerator::subschema_for::<$result>,
            run: |hub, arguments| Box::pin(async move {
                let result: $result = hub.$name(hub.read::<$arguments>(arguments)?)$(.$wait)??;
                serde_json::to_value(result).map_err(|error| HubError::Invalid(error.to_string()))
            }),
        }),*];
    };
}

verbs! {
    Hub "health", Get "/health", health(Nothing).await -> Health,
        "Check that wecrew is running, and list WorkBuddy's sessions and what it lacks.";
    Hub "workspace workspace", Post "/workspaces", ensure_workspace(EnsureWorkspace).await -> Workspace,
        "Make or reuse a folder's session, with no model call. Choosing another affects only later tasks.";
    Hub "workspaces", Get "/workspaces", list_workspaces(Nothing) -> Workspaces,
        "List the folders that the hub knows, each with its session.";
    Hub "prepare", Post "/workers", prepare_worker(PrepareWorker) -> Worker,
        "Have a desktop agent that wecrew cannot drive take a folder's later tasks. Gives the text to paste there once.";
    Hub "send objective", Post "/tasks", send_task(SendTask) -> TaskView,
        "Give a task to a folder's session. Returns at once; wait for it next.";
    Hub "wait taskId", Get "/tasks/{taskId}/wait", wait(Wait).await -> TaskView,
        "Wait, 55 s at most, until a task needs you or has ended. If it is still queued or working, wait again.";
    Hub "get taskId", Get "/tasks/{taskId}", get_task(NamedTask) -> TaskView,
        "Read a task: its state, blockers, report, artifacts and cost.";
    Hub "messages taskId", Get "/tasks/{taskId}/messages", get_messages(NamedTask) -> Messages,
        "Read what was said to and by the worker, over all attempts.";
    Hub "artifacts taskId", Get "/tasks/{taskId}/artifacts", list_artifacts(ListArtifacts) -> ArtifactList,
        "List a task's artifacts, 200 at a time, if it has more than it shows.";
    Hub "list", Get "/tasks", list_tasks(ListTasks) -> TaskList,
        "List tasks, newest first.";
    Hub "continue taskId feedback", Post "/tasks/{taskId}/continue", continue_task(ContinueTask) -> TaskView,
        "Send back work that is finished, blocked or failed: a new attempt in the same session, on the first terms.";
    Hub "accept taskId", Post "/tasks/{taskId}/accept", accept_task(AcceptTask).await -> TaskView,
        "Accept finished work, once you have checked it yourself.";
    Hub "cancel taskId", Post "/tasks/{taskId}/cancel", cancel_task(NamedTask) -> TaskView,
        "Stop a task and all that it handed out. What it has changed stays changed.";
    Hub "respond taskId answer", Post "/tasks/{taskId}/respond", respond_task(RespondTask) -> TaskView,
        "Answer the worker's question. An approval is only the owner's to answer, in their chat.";
    Worker "claim", Post "/worker/claim", claim(Claim).await -> Claimed,
        "Take the next attempt with its lease, waiting 55 s at most for one.";
    Worker "progress", Post "/worker/progress", progress(Progress) -> Noted,
        "Say how far the attempt has come, and hear whether it has been cancelled.";
    Worker "report", Post "/worker/report", report(Report) -> Reported,
        "End the attempt with its result.";
}

impl Verb {
    pub fn named(name: &str) -> Option<&'static Verb> {
        VERBS.iter().find(|verb| verb.name == name)
    }

    pub fn parameters(&self) -> Vec<Parameter> {
        let mut generator = schemars::generate::SchemaSettings::draft2020_12()
            .with(|settings| settings.inline_subschemas = true)
            .into_generator();
        let whole = (self.arguments)(&mut generator).to_value();
        let required = whole["required"].as_array().map_or(&[][..], Vec::as_slice);
        let parameter = |(name, schema): (&String, &Value)| Parameter {
            name: name.clone(),
            is_required: required.iter().any(|one| one == name),
            schema: schema.clone(),
        };
        whole["properties"].as_object().into_iter().flatten().map(parameter).collect()
    }
}

/// One argument of an operation, described for the interfaces that have only text: a URL query and a command line.
pub struct Parameter {
    pub name: String,
    pub is_required: bool,
    pub schema: Value,
}

impl Parameter {
    pub fn takes(&self, kind: &str) -> bool {
        let taken = &self.schema["type"];
        taken == kind || taken.as_array().is_some_and(|kinds| kinds.iter().any(|one| one == kind))
    }

    /// Converts an argument's text to JSON.
    /// Text that is not the number it should be stays text, for the operation to refuse.
    pub fn value_of(&self, text: &str) -> Value {
        text.parse::<i64>().ok().filter(|_| self.takes("integer")).map_or_else(|| text.into(), Value::from)
    }
}

impl Hub {
    pub(super) fn read<T: DeserializeOwned>(&self, arguments: Value) -> HubResult<T> {
        serde_path_to_error::deserialize(arguments).map_err(|error| {
            HubError::Invalid(self.lang().hub_bad_arguments(&crate::base::text::clip(&error.to_string(), 400)))
        })
    }
}
