//! Our `PreToolUse` hook, which Codex runs before every tool call, and which blocks the call if it fails.
//!
//! It is given on the command line, so the user's settings stay as they are. Codex runs a hook only once its hash is
//! trusted, and only Codex can say what the hash is.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::server::Client;
use crate::agent::{AgentError, Bridge, Permission};

const NO_HOOKS: &str = "Codex will not run wecrew's hook, so its tool calls cannot be held for approval. \
    Update Codex, and see that its requirements.toml allows hooks.";

#[derive(Deserialize)]
struct Listing {
    data: Vec<Folder>,
}

#[derive(Deserialize)]
struct Folder {
    hooks: Vec<Hook>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hook {
    key: String,
    source: String,
    command: Option<String>,
    current_hash: String,
    enabled: bool,
    trust_status: String,
}

/// Returns the values for `-c` that install the hook.
pub fn settings(bridge: &Bridge) -> [String; 3] {
    let (command, secs) = (toml::Value::from(command(bridge)), bridge.hook_timeout().as_secs());
    [
        "features.hooks=true".into(),
        format!(
            r#"hooks.PreToolUse=[{{hooks=[{{type="command",command={command},timeout={secs},onFailure="block"}}]}}]"#
        ),
        // What is typed into a terminal that it has opened would pass no hook.
        "features.unified_exec_tty=false".into(),
    ]
}

/// Returns the value of `hooks.state` that trusts our hook, and no other.
pub async fn trust(client: &Client, bridge: &Bridge, workspace: &Path) -> Result<Value, AgentError> {
    let hook = find(client, bridge, json!({"cwds": [workspace.to_string_lossy()]})).await?;
    Ok(json!({hook.key: {"enabled": true, "trusted_hash": hook.current_hash}}))
}

pub async fn check(client: &Client, bridge: &Bridge, thread: &str) -> Result<(), AgentError> {
    let hook = find(client, bridge, json!({"threadId": thread})).await?;
    (hook.enabled && hook.trust_status == "trusted").then_some(()).ok_or(AgentError::Refused(NO_HOOKS.into()))
}

/// Returns what the hook prints for a decision.
pub fn output(permission: &Permission) -> Value {
    match permission {
        Permission::Granted => json!({}),
        Permission::Refused(reason) => json!({"hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": reason,
        }}),
    }
}

async fn find(client: &Client, bridge: &Bridge, place: Value) -> Result<Hook, AgentError> {
    let listing: Listing = client.request("hooks/list", place).await.map_err(|error| match error {
        AgentError::Refused(why) => AgentError::Refused(format!("{NO_HOOKS} ({why})")),
        other => other,
    })?;
    let is_ours = |hook: &Hook| hook.source == "sessionFlags" && hook.command == Some(command(bridge));
    listing.data.into_iter().flat_map(|folder| folder.hooks).find(is_ours).ok_or(AgentError::Refused(NO_HOOKS.into()))
}

fn command(bridge: &Bridge) -> String {
    shlex::try_join(bridge.hook_command().iter().map(String::as_str)).expect("a path has no NUL")
}
