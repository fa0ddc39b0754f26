//! Reads omp's answers to our requests.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::from_str;
use serde_json::value::RawValue;

use super::errors;
use super::frame::{Number, count};
use crate::agent::AgentError;
use crate::base::model::{AgentState, Effort, ModelName};

/// omp's answer to the request that had the same id.
#[derive(Debug, Deserialize)]
pub struct Response {
    #[serde(default)]
    pub id: String,
    command: Option<String>,
    success: bool,
    error: Option<String>,
    data: Option<Box<RawValue>>,
}

impl Response {
    pub(super) fn is_compaction_done(&self) -> bool {
        self.success && self.command.as_deref() == Some("compact")
    }

    /// Whether it says that a prompt was a command, which has ended without calling the model.
    pub(super) fn is_command_done(&self) -> bool {
        let data = self.data.as_deref().filter(|_| self.command.as_deref() == Some("prompt"));
        data.and_then(|data| from_str::<serde_json::Value>(data.get()).ok())
            .is_some_and(|it| it["agentInvoked"] == false)
    }

    pub fn into_data<T: DeserializeOwned>(self) -> Result<T, AgentError> {
        if !self.success {
            return Err(errors::of_request(&self.error.unwrap_or_default()));
        }
        from_str(self.data.as_deref().map_or("null", RawValue::get))
            .map_err(|error| errors::of_request(&format!("omp's response was not understood: {error}")))
    }
}

/// The answer to `get_state`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    model: Option<Model>,
    thinking_level: Option<String>,
    is_streaming: bool,
    is_compacting: bool,
    pub queued_message_count: u64,
    message_count: u64,
    auto_compaction_enabled: bool,
    context_usage: Option<ContextUsage>,
}

#[derive(Deserialize)]
struct Model {
    #[serde(flatten)]
    name: ModelName,
    #[serde(default)]
    input: Vec<String>,
}

impl State {
    pub fn is_busy(&self) -> bool {
        self.is_streaming || self.is_compacting
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ContextUsage {
    tokens: Number,
    context_window: Number,
}

impl From<State> for AgentState {
    fn from(state: State) -> AgentState {
        let context = state.context_usage.unwrap_or_default();
        AgentState {
            effort: match state.thinking_level.as_deref() {
                Some("minimal" | "low") => Some(Effort::Low),
                Some("medium") => Some(Effort::Medium),
                Some("high") => Some(Effort::High),
                Some("xhigh" | "max") => Some(Effort::Max),
                _ => None,
            },
            lacks: Vec::new(),
            limits: Vec::new(),
            sees_images: state.model.as_ref().is_some_and(|model| model.input.iter().any(|kind| kind == "image")),
            model: state.model.map(|model| model.name),
            messages: state.message_count,
            context_tokens: count(context.tokens),
            context_window: count(context.context_window),
            auto_compaction: Some(state.auto_compaction_enabled),
        }
    }
}

/// The answer to `get_available_commands`.
#[derive(Deserialize)]
pub struct Commands {
    pub commands: Vec<SlashCommand>,
}

/// A command that omp offers. A skill's name begins with `skill:`.
#[derive(Deserialize)]
pub struct SlashCommand {
    pub name: String,
    pub description: Option<String>,
    pub source: Option<String>,
}

/// The answer to `get_available_models`.
#[derive(Deserialize)]
pub struct Models {
    pub models: Vec<ModelName>,
}

/// The answer to `compact`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compacted {
    pub tokens_before: u64,
}
