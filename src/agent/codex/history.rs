//! Records which of Codex's threads a conversation is. The history itself stays where Codex keeps it.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::server::Client;
use crate::agent::AgentError;
use crate::base::model::{PastConversation, Time};
use crate::base::paths::{path_variable, user_home};

const FILE: &str = "codex.json";

/// The record of a conversation's thread, kept in the conversation's folder.
#[derive(Clone, Deserialize, Serialize)]
pub struct Bookmark {
    pub thread: String,
    /// The instructions that the thread has been given by us.
    pub instructions: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    id: String,
    cwd: PathBuf,
    name: Option<String>,
    preview: String,
    /// In seconds.
    updated_at: i64,
}

impl Bookmark {
    pub fn read(folder: &Path) -> Option<Bookmark> {
        serde_json::from_slice(&std::fs::read(folder.join(FILE)).ok()?).ok()
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        crate::base::disk::record(&folder.join(FILE), &serde_json::to_string(self)?)
    }
}

/// Returns the folder of the owner's Codex.
pub fn home() -> PathBuf {
    path_variable("CODEX_HOME").unwrap_or_else(|| user_home().join(".codex"))
}

pub async fn recent(client: Client, most: usize) -> Result<Vec<PastConversation>, AgentError> {
    // No providers means all of them. The sources leave out subagents.
    let sources = ["cli", "vscode", "exec", "appServer"];
    let wanted = json!({"sortKey": "updated_at", "modelProviders": [], "sourceKinds": sources});
    let past = |Listed { id, cwd, name, preview, updated_at }| PastConversation {
        id,
        workspace: cwd,
        title: name.unwrap_or(preview),
        changed_at: Time(updated_at.saturating_mul(1000)),
    };
    Ok(client.list("thread/list", wanted, most).await?.into_iter().map(past).collect())
}
