//! The things that a turn is made of: messages and tool calls.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::effects;
use crate::agent::AgentEvent;
use crate::base::model::{ToolEffect, ToolUse};

/// One step of a turn, as `item/started` and `item/completed` report it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub id: String,
    status: Option<String>,
    #[serde(flatten)]
    pub kind: Kind,
}

/// The type of an `Item`, with the fields of that type.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Kind {
    UserMessage,
    /// A message from the model. If it has questions, the model goes on without waiting for their answers.
    AgentMessage {
        text: String,
        phase: Option<String>,
        questions: Option<Vec<PassingQuestion>>,
    },
    Plan {
        text: String,
    },
    ContextCompaction,
    CommandExecution {
        command: String,
        cwd: PathBuf,
        aggregated_output: Option<String>,
        process_id: Option<String>,
    },
    FileChange {
        changes: Vec<Change>,
    },
    McpToolCall {
        server: String,
        tool: String,
        arguments: Value,
        result: Option<Value>,
        error: Option<Value>,
    },
    CollabAgentToolCall {
        tool: String,
        prompt: Option<String>,
        model: Option<String>,
        receiver_thread_ids: Vec<String>,
    },
    SubAgentActivity {
        agent_thread_id: String,
        model: Option<String>,
    },
    WebSearch {
        query: String,
    },
    ImageView {
        path: PathBuf,
    },
    ImageGeneration,
    Sleep,
    #[serde(other)]
    Other,
}

/// A question that the model asks without waiting for the answer.
#[derive(Deserialize)]
pub struct PassingQuestion {
    pub title: String,
    pub options: Option<Vec<String>>,
}

/// What a patch does to one file.
#[derive(Deserialize)]
pub struct Change {
    path: PathBuf,
    kind: ChangeKind,
    diff: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum ChangeKind {
    Add,
    Delete,
    Update { move_path: Option<PathBuf> },
}

impl Item {
    pub(in crate::agent) fn tool_use(&self) -> Option<ToolUse> {
        let (name, input, effects) = match &self.kind {
            Kind::CommandExecution { command, cwd, .. } => {
                return Some(effects::command(self.id.clone(), command, cwd));
            }
            Kind::FileChange { changes } => {
                let diffs = changes.iter().map(|change| (change.path.to_string_lossy(), change.diff.as_str()));
                ("apply_patch".into(), diffs.collect(), changes.iter().flat_map(Change::effects).collect())
            }
            Kind::McpToolCall { server, tool, arguments, .. } => {
                let name = format!("mcp__{server}__{tool}");
                let effects = effects::of_tool(&name, arguments, Path::new(""));
                (name, arguments.clone(), effects)
            }
            Kind::CollabAgentToolCall { tool, prompt, .. } => {
                let effects = (tool == "spawnAgent").then_some(ToolEffect::Delegate);
                (tool.clone(), json!({"prompt": prompt}), effects.into_iter().collect())
            }
            Kind::WebSearch { query } => {
                ("web_search".into(), json!({"query": query}), vec![ToolEffect::Fetch(query.into())])
            }
            Kind::ImageView { path } => {
                ("view_image".into(), json!({"path": path}), vec![ToolEffect::Read(path.clone())])
            }
            Kind::ImageGeneration => ("image_generation".into(), Value::Null, Vec::new()),
            Kind::Sleep => ("sleep".into(), Value::Null, Vec::new()),
            _ => return None,
        };
        Some(ToolUse { id: self.id.clone(), name, input, effects })
    }

    pub fn tool_result(&self) -> Option<AgentEvent> {
        let id = self.tool_use()?.id;
        let output = match &self.kind {
            Kind::CommandExecution { aggregated_output, .. } => aggregated_output.clone().unwrap_or_default(),
            Kind::McpToolCall { result, error, .. } => {
                let blocks = result.iter().filter_map(|result| result["content"].as_array()).flatten();
                let texts = blocks.map(|block| &block["text"]).chain(error.iter().map(|error| &error["message"]));
                texts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
            }
            _ => String::new(),
        };
        Some(AgentEvent::ToolFinished {
            id,
            output,
            failed: matches!(self.status.as_deref(), Some("failed" | "declined")),
        })
    }

    /// Returns the threads of the subagents that it has started, each with its model.
    pub(in crate::agent) fn subagents(&self) -> Vec<(&str, &str)> {
        match &self.kind {
            Kind::CollabAgentToolCall { model: Some(model), receiver_thread_ids, .. } => {
                receiver_thread_ids.iter().map(|thread| (thread.as_str(), model.as_str())).collect()
            }
            Kind::SubAgentActivity { agent_thread_id, model: Some(model) } => vec![(agent_thread_id, model)],
            _ => Vec::new(),
        }
    }
}

impl Change {
    fn effects(&self) -> Vec<ToolEffect> {
        match &self.kind {
            ChangeKind::Delete => vec![ToolEffect::Delete(self.path.clone())],
            ChangeKind::Update { move_path: Some(to) } => effects::of_move(self.path.clone(), to.clone()).into(),
            ChangeKind::Add | ChangeKind::Update { .. } => vec![ToolEffect::Write(self.path.clone())],
        }
    }
}
