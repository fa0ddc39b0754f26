//! Turns the tool calls that `gate.js` holds up into permission requests.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::effects::effects;
use crate::agent::{HookCall, Launch, Permission, PermissionRequest};
use crate::base::model::{ToolEffect, ToolUse};

/// How omp names our tools when it has them over MCP.
const OVER_MCP: &str = "mcp__wecrew_";

/// Works out the effects of omp's tool calls, and asks for permission for them.
#[derive(Clone)]
pub struct Gate {
    workspace: PathBuf,
    our_tools: Vec<String>,
}

/// A tool call as `gate.js` or a frame reports it.
#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub input: Value,
    /// The folder where the call runs. An isolated subagent has a folder of its own.
    pub cwd: Option<PathBuf>,
    /// Whether it is an MCP tool that declares itself read-only.
    #[serde(default)]
    pub read_only: bool,
}

impl Gate {
    pub fn new(launch: &Launch) -> Gate {
        let our_tools = launch.tools.iter().map(|tool| tool.name.clone()).collect();
        Gate { workspace: launch.workspace.clone(), our_tools }
    }

    pub fn tool_use(&self, Call { id, name, input, cwd, read_only }: Call) -> ToolUse {
        let is_ours = self.our_tools.iter().any(|tool| tool == name.strip_prefix(OVER_MCP).unwrap_or(&name));
        let elsewhere = cwd.filter(|cwd| *cwd != self.workspace);
        let effects = match (is_ours, read_only) {
            (true, _) => Vec::new(),
            (_, true) => vec![ToolEffect::Mcp { read_only }],
            _ => effects(&name, &input, elsewhere.as_deref()),
        };
        ToolUse { id, name, input, effects }
    }

    /// Turns a hook call into a permission request, whose answer a task sends back to the hook. A call that is not from
    /// the extension is dropped, which refuses it.
    pub fn request_permission(
        &self,
        HookCall { payload, reply: mut hook }: HookCall,
    ) -> Option<PermissionRequest<ToolUse>> {
        let subject = self.tool_use(serde_json::from_value(payload).ok()?);
        let (reply, permission) = oneshot::channel();
        tokio::spawn(async move {
            let verdict = tokio::select! {
                () = hook.closed() => return,
                permission = permission => match permission {
                    Ok(Permission::Granted) => json!({"allow": true}),
                    Ok(Permission::Refused(reason)) => json!({"allow": false, "reason": reason}),
                    Err(_) => return,
                },
            };
            let _ = hook.send(verdict);
        });
        Some(PermissionRequest { subject, reply })
    }
}
