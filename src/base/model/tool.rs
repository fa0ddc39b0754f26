//! An agent's tool call, in a form that all backends share.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// A tool call as the agent made it, with the effects by which it is judged for approval.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolUse {
    pub id: String,
    /// The agent's own name for the tool.
    pub name: String,
    /// The arguments as the agent gave them. They are only ever shown.
    pub input: serde_json::Value,
    /// What the call would do. It is empty for the agent's own bookkeeping, its questions and our tools.
    #[serde(rename = "deeds")]
    pub effects: Vec<ToolEffect>,
}

/// What a call would do. A relative path is taken from the workspace, and `~` is the user's home.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolEffect {
    Shell {
        command: String,
        cwd: Option<PathBuf>,
    },
    /// Types a line into a program that is running, which may be a shell in any folder.
    Typed(String),
    /// Reads, lists or searches.
    Read(PathBuf),
    /// Creates or edits.
    Write(PathBuf),
    Delete(PathBuf),
    /// Runs a program's source, as a notebook does.
    Code {
        language: String,
        source: String,
    },
    /// Fetches an address, or searches the web for words.
    Fetch(String),
    /// Starts a subagent, whose calls are judged one by one.
    Delegate,
    /// Leaves the agent's own sandbox, or reaches the network from it. The text is the agent's reason.
    Escalate(String),
    /// Puts something on a server where others may see it, or where it runs by itself. The text says what.
    Publish(String),
    /// Calls a tool of an MCP server. `read_only` is set if the tool declares that, and its agent lets us see it.
    Mcp {
        read_only: bool,
    },
    /// A tool that we know nothing about.
    Unknown,
}
