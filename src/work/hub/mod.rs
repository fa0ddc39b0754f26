//! The hub: other programs give tasks to the owner's sessions, and check what comes of them.
//!
//! Its tasks are those of `task`, under the caller's own names. Each operation is a row of `VERBS`, from which the HTTP
//! routes, their description, the command line and the MCP tools are all made.

mod api_types;
mod artifacts;
mod pulling;
mod tasks;
mod verbs;
mod view;
mod waking;
mod workbuddy;
mod workspaces;

use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use tokio::time::{Instant, timeout_at};

pub use api_types::{BlockerKind, Detail};
pub use verbs::{Group, Method, Parameter, VERBS, Verb};

use crate::agent::Backends;
use crate::base::config::{Home, LiveConfig};
use crate::base::model::{Caller, HubEvent, HubTask, Person, Role, Task, TaskKind};
use crate::base::process::Supervisor;
use crate::base::text::{Lang, excerpt};
use crate::store::{self, Store};
use crate::work::task::Tasks;

/// The longest that a call waits, so that its answer arrives within 55 s.
/// Agents' tool calls commonly time out at a minute.
const LONGEST_WAIT_SECS: u64 = 54;
const USUAL_WAIT_SECS: u64 = 50;
const EVENTS_AT_ONCE: u32 = 100;

/// The service that runs the operations in `VERBS`, and wakes pull workers.
#[derive(Clone)]
pub struct Hub {
    pub store: Store,
    pub tasks: Tasks,
    pub backends: Backends,
    pub supervisor: Arc<Supervisor>,
    pub config: LiveConfig,
    pub home: Home,
    pub workbuddy: workbuddy::Connection,
    pub lang: Lang,
}

/// Why a hub operation failed. Each text gives the cause and the remedy, in the user's language.
#[derive(Debug, thiserror::Error)]
pub enum HubError {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    NotFound(String),
    /// The request does not fit the current state of the task or the session.
    #[error("{0}")]
    Conflict(String),
    #[error("storage failed: {0}")]
    Store(#[from] store::Error),
}

/// The result of a hub operation.
pub type HubResult<T> = Result<T, HubError>;

impl Hub {
    /// Runs an operation for a caller. It is safe to cancel: an operation changes the store in one step, or not at all.
    /// `pid` is the calling process, where that is known.
    pub async fn call(&self, caller: &Caller, pid: Option<i32>, verb: &Verb, arguments: Value) -> HubResult<Value> {
        self.admit(caller)?;
        if verb.name == "claim" {
            self.admit_claim(&self.read(arguments.clone())?, pid)?;
        }
        let result = (verb.run)(self, arguments).await?;
        // The caller acts on the answer: after a power cut, a claimed turn must not be handed out again.
        if verb.method != Method::Get {
            self.store.synced().await;
        }
        Ok(result)
    }

    /// Streams the events after the id `after`, or else from now on, for one task or all. The stream ends only if
    /// storage fails, and can then be resumed.
    pub fn events(
        &self,
        caller: &Caller,
        after: Option<i64>,
        task_id: Option<&str>,
    ) -> HubResult<impl Stream<Item = HubEvent> + use<>> {
        self.admit(caller)?;
        let task = task_id.map(|key| self.find(key)).transpose()?.map(|(task, _)| task.id);
        let after = after.map_or_else(|| self.store.last_event(), Ok)?;
        let batches = stream::unfold((self.store.clone(), after), move |(store, after)| async move {
            let mut changes = store.changes();
            loop {
                let events = store.hub_events(after, task, EVENTS_AT_ONCE).ok()?;
                match events.last().map(|last| last.id) {
                    Some(last) => return Some((stream::iter(events), (store, last))),
                    None => changes.changed().await.ok()?,
                }
            }
        });
        Ok(batches.flatten())
    }

    /// Refuses all callers but the owner in person. A hub task has the owner's rights and a budget of its own, so an
    /// agent of ours could evade every limit by it.
    fn admit(&self, caller: &Caller) -> HubResult<()> {
        match caller {
            Caller { turn: None, person: Person { role: Role::Owner, .. }, .. } => Ok(()),
            _ => Err(HubError::Forbidden(self.lang().hub_not_for_agents())),
        }
    }

    async fn health(&self, _: api_types::Nothing) -> HubResult<api_types::Health> {
        let workbuddy = self.workbuddy_health().await?;
        Ok(api_types::Health {
            ok: true,
            version: env!("CARGO_PKG_VERSION"),
            workspaces: self.store.hub_workspaces()?.len(),
            open_tasks: self.store.open_tasks()?.iter().filter(|task| task.kind == TaskKind::Hub).count(),
            last_event: self.store.last_event()?,
            workbuddy,
        })
    }

    fn find(&self, key: &str) -> HubResult<(Task, HubTask)> {
        let unknown = || HubError::NotFound(self.lang().hub_no_such_task(&excerpt(key)));
        let hub_task = self.store.hub_task_named(key)?.ok_or_else(unknown)?;
        Ok((self.store.task(hub_task.task)?, hub_task))
    }

    /// Calls `look` after each change of the store until it finds something. Returns `None` if the time runs out.
    async fn until<T>(&self, patience: Duration, look: impl Fn() -> HubResult<Option<T>>) -> HubResult<Option<T>> {
        let (mut changes, end) = (self.store.changes(), Instant::now() + patience);
        loop {
            let found = look()?;
            if found.is_some() || Instant::now() >= end || timeout_at(end, changes.changed()).await.is_err() {
                return Ok(found);
            }
        }
    }

    fn filled<'a>(&self, argument: &str, text: &'a str) -> HubResult<&'a str> {
        let empty = || HubError::Invalid(self.lang().hub_empty(argument));
        Some(text.trim()).filter(|text| !text.is_empty()).ok_or_else(empty)
    }

    fn lang(&self) -> Lang {
        self.lang
    }
}

fn patience(seconds: Option<u64>) -> Duration {
    Duration::from_secs(seconds.unwrap_or(USUAL_WAIT_SECS).min(LONGEST_WAIT_SECS))
}
