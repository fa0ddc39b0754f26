//! The way back to the daemon for whatever an agent starts: its hooks, its extensions and our MCP server.
//!
//! Both commands are wecrew itself, reaching the control socket, which tells the session by the caller's ancestry.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::base::model::SessionId;

/// The name under which agents know the MCP server with our tools.
pub const SERVER: &str = "wecrew";

/// Between one time-out and the next further out, so that the innermost always speaks first.
const MARGIN: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub struct Bridge {
    pub program: PathBuf,
    pub home: PathBuf,
    /// How long the daemon waits for a person.
    pub patience: Duration,
}

impl Bridge {
    /// Reads one JSON value and prints the reply to its `HookCall`. Failing that, it gives the cause on stderr and exits
    /// with 2, well within `hook_timeout`.
    pub(super) fn hook_command(&self) -> Vec<String> {
        let mut words = self.command("hook");
        words.extend(["--within".into(), (self.patience + MARGIN).as_secs().to_string()]);
        words
    }

    /// For agents that let a call pass when its hook times out.
    pub(super) fn hook_timeout(&self) -> Duration {
        self.patience + 2 * MARGIN
    }

    /// An MCP server on stdio with the agent tools. Its calls do not come by the backend.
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

/// Dropping `reply` makes the hook fail. Its receiver is dropped when the hook has been killed.
#[derive(Debug)]
pub struct HookCall {
    pub payload: Value,
    pub reply: oneshot::Sender<Value>,
}

pub type HookCalls = mpsc::UnboundedReceiver<HookCall>;

/// Puts each session's hooks through to its newest agent.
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

    /// Nothing if no agent of that session answers.
    pub async fn call(&self, session: SessionId, payload: Value) -> Option<Value> {
        let (reply, answer) = oneshot::channel();
        self.0.lock().get(&session)?.send(HookCall { payload, reply }).ok()?;
        answer.await.ok()
    }
}
