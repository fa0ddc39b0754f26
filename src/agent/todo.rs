//! Follows an agent's own to-do list through the tool calls with which it keeps that list.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::AgentEvent;
use crate::base::model::ToolUse;
use crate::base::text::clip;

const MOST_ITEMS: usize = 200;
const MOST_ITEM_CHARS: usize = 200;

/// One thing that an agent has planned to do.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TodoItem {
    pub text: String,
    pub stage: TodoStage,
}

/// How far an agent has got with an item.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoStage {
    InProgress,
    #[serde(rename = "completed")]
    Done,
    #[serde(rename = "deleted")]
    Dropped,
    #[default]
    #[serde(other)]
    Open,
}

/// An agent's to-do list as it last stood.
#[derive(Default)]
pub struct TodoList {
    /// The items, each with Claude Code's id for it, if it has one.
    items: Vec<(Option<String>, TodoItem)>,
    /// The calls that will change the list if they succeed, by id.
    running: HashMap<String, ToolUse>,
}

/// An item in the arguments of Claude Code's `TodoWrite`, `TaskCreate` and `TaskUpdate`, or of Codex's `update_plan`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    #[serde(alias = "step", alias = "subject")]
    content: Option<String>,
    status: Option<TodoStage>,
    #[serde(rename = "taskId")]
    id: Option<String>,
}

impl TodoList {
    pub fn items(&self) -> impl Iterator<Item = &TodoItem> {
        self.items.iter().map(|(_, item)| item).filter(|item| item.stage != TodoStage::Dropped)
    }

    /// Whether a tool of this name changes the list.
    pub fn is_kept_by(tool: &str) -> bool {
        matches!(tool, "todo" | "TodoWrite" | "TaskCreate" | "TaskUpdate")
    }

    /// Forgets a list that is all done, as it belongs to earlier work.
    pub fn clear_if_done(&mut self) {
        self.running.clear();
        if self.items().all(|item| item.stage == TodoStage::Done) {
            self.items.clear();
        }
    }

    pub fn follow(&mut self, event: &AgentEvent) {
        match event {
            AgentEvent::Todos(items) => self.replace(items.clone()),
            AgentEvent::ToolStarted(call) if self.running.len() < MOST_ITEMS => {
                self.running.extend(TodoList::is_kept_by(&call.name).then(|| (call.id.clone(), call.clone())));
            }
            // Codex reports no item for this call, but its hook sees it.
            AgentEvent::Permit(request) if request.subject.name == "update_plan" => {
                self.replace(written(&request.subject.input["plan"]));
            }
            AgentEvent::ToolFinished { id, output, failed } => {
                if let Some(call) = self.running.remove(id).filter(|_| !failed) {
                    self.apply(&call, output);
                }
            }
            _ => {}
        }
    }

    /// Applies a call that has succeeded, with its result.
    pub fn apply(&mut self, call: &ToolUse, output: &str) {
        let Written { content, status, id } = Written::deserialize(&call.input).unwrap_or_default();
        match call.name.as_str() {
            "TodoWrite" => self.replace(written(&call.input["todos"])),
            "TaskCreate" if self.items.len() < MOST_ITEMS => {
                let id = output.split_once('#').and_then(|(_, rest)| rest.split_whitespace().next());
                self.items.extend(content.map(|text| (id.map(str::to_owned), item(&text, TodoStage::Open))));
            }
            "TaskUpdate" => {
                if let Some((_, known)) = self.items.iter_mut().rfind(|(known, _)| id.is_some() && *known == id) {
                    *known = item(content.as_ref().unwrap_or(&known.text), status.unwrap_or(known.stage));
                }
            }
            "todo" => self.replace(output.lines().filter_map(omp_item).collect()),
            _ => {}
        }
    }

    fn replace(&mut self, items: Vec<TodoItem>) {
        self.items = items.into_iter().take(MOST_ITEMS).map(|it| (None, item(&it.text, it.stage))).collect();
    }
}

fn item(text: &str, stage: TodoStage) -> TodoItem {
    TodoItem { text: clip(text, MOST_ITEM_CHARS), stage }
}

fn written(list: &Value) -> Vec<TodoItem> {
    let list = Vec::<Written>::deserialize(list).unwrap_or_default().into_iter();
    list.filter_map(|it| Some(TodoItem { text: it.content?, stage: it.status.unwrap_or_default() })).collect()
}

/// Reads a line of the whole list, which omp's tool prints after each change.
fn omp_item(line: &str) -> Option<TodoItem> {
    let line = line.strip_prefix("    - ")?;
    if let Some(text) = line.strip_prefix("[X] ") {
        return Some(item(text, TodoStage::Done));
    }
    let text = line.strip_prefix("[ ] ")?;
    let marks = [(" (in progress)", TodoStage::InProgress), (" (dropped)", TodoStage::Dropped), ("", TodoStage::Open)];
    marks.into_iter().find_map(|(mark, stage)| Some(item(text.strip_suffix(mark)?, stage)))
}
