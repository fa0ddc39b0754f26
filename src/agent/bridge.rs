//! Connects an agent's hooks, its extensions and our MCP server to the daemon.
//!
//! The hook command and the MCP server are both wecrew itself. They call the control socket, which identifies the
//! session by the caller's ancestor processes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::base::model::SessionId;

/// The name under which agents know the MCP server with our tools.
pub const SERVER: &str = "wecrew";

/// The gap between nested time-outs, so that the innermost always fires first.
const MARGIN: Duration = Duration::from_secs(60);

/// Builds the command lines by which an agent's child processes call the daemon.
#[derive(Clone, Debug)]
pub struct Bridge {
    pub program: PathBuf,
    pub home: PathBuf,
    /// How long the daemon waits for a person.
    pub patience: Duration,
}

impl Bridge {
    /// Returns the command that a hook runs. It reads one JSON value and prints the reply to its `HookCall`. Failing
    /// that, it gives the cause on stderr and exits with 2, well within `hook_timeout`.
    pub(super) fn hook_command(&self) -> Vec<String> {
        let mut words = self.command("hook");
        words.extend(["--within".into(), (self.patience + MARGIN).as_secs().to_string()]);
        words
    }

    /// Returns the time-out to set on a hook. It outlasts the hook command, as some agents let a call pass when its
    /// hook times out.
    pub(super) fn hook_timeout(&self) -> Duration {
        self.patience + 2 * MARGIN
    }

    /// Returns the command that serves the agent tools over MCP on stdio. Its calls do not go through the backend.
    pub(super) fn tools_command(&self) -> Vec<String> {
        self.command("tools")
    }

    /// Returns our MCP server as an entry of `mcpServers`.
    pub(super) fn mcp_server(&self) -> serde_json::Value {
        let command = self.tools_command();
        serde_json::json!({"type": "stdio", "command": command[0], "args": command[1..]})
    }

    fn command(&self, name: &str) -> Vec<String> {
        let [program, home] = [&self.program, &self.home].map(|path| path.to_string_lossy().into_owned());
        vec![program, name.into(), "--home".into(), home]
    }
}

/// One run of a hook, which waits for the JSON that it is to print. Dropping `reply` makes the hook fail. Its receiver
/// is dropped when the hook has been killed.
#[derive(Debug)]
pub struct HookCall {
    pub payload: Value,
    pub reply: oneshot::Sender<Value>,
}

/// The channel on which a driver receives its session's hook calls.
pub type HookCalls = mpsc::UnboundedReceiver<HookCall>;

/// Routes each session's hook calls to its newest agent.
#[derive(Default)]
pub struct HookRouter(Mutex<HashMap<SessionId, mpsc::UnboundedSender<HookCall>>>);

impl HookRouter {
    pub fn connect(&self, session: SessionId) -> HookCalls {
        let (sender, calls) = mpsc::unbounded_channel();
        let mut lines = self.0.lock();
        lines.retain(|_, line| !line.is_closed());
        lines.insert(session, sender);
        calls
    }

    /// Sends a hook's payload to the session's agent and returns the reply, or `None` if no agent answers.
    pub async fn call(&self, session: SessionId, payload: Value) -> Option<Value> {
        let (reply, answer) = oneshot::channel();
        self.0.lock().get(&session)?.send(HookCall { payload, reply }).ok()?;
        answer.await.ok()
    }
}
