//! What we write to Claude Code, and the answers to our requests.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::frame::Totals;
use crate::agent::image::Image;
use crate::agent::{Launch, Prompt};

/// JavaScript fires a longer timer at once.
const LONGEST_TIMER: Duration = Duration::from_millis(i32::MAX as u64);

/// A control request that we send to Claude Code.
#[derive(Serialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum ClaudeRequest {
    #[serde(rename_all = "camelCase")]
    Initialize {
        hooks: Value,
        sdk_mcp_servers: Vec<&'static str>,
        append_system_prompt: String,
        /// False, or a resumed history would keep the system prompt that it began with, which may lack our part.
        system_prompt_snapshot: bool,
    },
    Interrupt {
        cancel_queued: bool,
    },
    SetModel {
        model: String,
    },
    ApplyFlagSettings {
        settings: Value,
    },
    GetSettings,
    /// Asks for the MCP servers and their tools.
    McpStatus,
    /// Asks for the size of the context. In full detail it would have the provider count every part.
    GetContextUsage {
        detail: &'static str,
    },
    /// Asks for the usage totals and rate limits. Without `skip_behaviors` it would read all recent transcripts.
    GetUsage {
        skip_behaviors: bool,
    },
}

impl ClaudeRequest {
    pub fn initialize(launch: &Launch) -> ClaudeRequest {
        let timeout = hook_timeout(launch).as_secs();
        ClaudeRequest::Initialize {
            hooks: json!({
                "PreToolUse": [{"hookCallbackIds": ["gate"], "timeout": timeout, "onFailure": "block"}],
                "UserPromptSubmit": [{"hookCallbackIds": ["prompt"]}],
                "Stop": [{"hookCallbackIds": ["stop"]}],
            }),
            sdk_mcp_servers: if launch.tools.is_empty() { Vec::new() } else { vec![crate::agent::bridge::SERVER] },
            append_system_prompt: launch.instructions.clone(),
            system_prompt_snapshot: false,
        }
    }
}

pub fn hook_timeout(launch: &Launch) -> Duration {
    launch.bridge.hook_timeout().min(LONGEST_TIMER)
}

/// Queues lines for Claude Code's stdin, so that nobody waits on a full pipe.
pub struct Outgoing(mpsc::UnboundedSender<Vec<u8>>);

impl Outgoing {
    pub fn new() -> (Outgoing, mpsc::UnboundedReceiver<Vec<u8>>) {
        let (sender, lines) = mpsc::unbounded_channel();
        (Outgoing(sender), lines)
    }

    /// Sends a request and returns its id, as do `prompt` and `compact`.
    pub fn request(&self, request: &ClaudeRequest) -> String {
        let id = uuid::Uuid::new_v4().to_string();
        self.write(json!({"type": "control_request", "request_id": id, "request": request}));
        id
    }

    pub async fn prompt(&self, Prompt { mut text, images }: Prompt) -> String {
        let images = Image::read_all(&images, &mut text).await;
        let is_command = text.as_command().is_some();
        let text = if is_command { text.for_claude_command() } else { text.for_composed_claude_frame() };
        let image = |Image { data, mime_type }| {
            let source = json!({"type": "base64", "media_type": mime_type, "data": data});
            json!({"type": "image", "source": source})
        };
        let content = if images.is_empty() {
            text.into()
        } else {
            let text = (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}));
            images.into_iter().map(image).chain(text).collect()
        };
        let mut frame = message(content);
        // Or it would run a leading `/command`, and read any `@path` into the prompt without asking our hook.
        frame["client_composed"] = (!is_command).into();
        self.say(frame)
    }

    pub fn compact(&self) -> String {
        self.say(message("/compact".into()))
    }

    pub fn respond(&self, id: &str, response: Value) {
        let response = json!({"subtype": "success", "request_id": id, "response": response});
        self.write(json!({"type": "control_response", "response": response}));
    }

    pub fn decline(&self, id: &str) {
        let response = json!({"subtype": "error", "request_id": id, "error": "wecrew does not serve this request"});
        self.write(json!({"type": "control_response", "response": response}));
    }

    fn say(&self, mut frame: Value) -> String {
        let id = uuid::Uuid::new_v4().to_string();
        frame["uuid"] = id.as_str().into();
        self.write(frame);
        id
    }

    fn write(&self, frame: Value) {
        // If it no longer reads, its exit follows.
        let _ = self.0.send(format!("{frame}\n").into_bytes());
    }
}

fn message(content: Value) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content}})
}

/// The answer to `initialize`: the models and commands that are available.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Offer {
    pub models: Vec<Model>,
    pub commands: Vec<SlashCommand>,
}

/// A model that can be chosen, with the id that its alias stands for.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Model {
    /// Mostly an alias, such as `opus`.
    pub value: String,
    resolved_model: Option<String>,
}

impl Model {
    pub fn id(&self) -> &str {
        self.resolved_model.as_ref().unwrap_or(&self.value)
    }
}

/// A built-in command or a skill, which a prompt calls with `/`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SlashCommand {
    pub name: String,
    pub description: String,
    /// The end of the description that says where the command comes from, as in ` (user)`.
    pub description_ending: String,
    pub builtin: bool,
    pub aliases: Vec<String>,
}

/// The answer to `get_settings`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub applied: Applied,
}

/// The model and effort that are in force.
#[derive(Default, Deserialize)]
pub struct Applied {
    pub model: Option<String>,
    pub effort: Option<Value>,
}

/// The answer to `get_context_usage`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Context {
    pub model: Option<String>,
    pub total_tokens: u64,
    pub max_tokens: u64,
    pub is_auto_compact_enabled: bool,
}

/// The answer to `get_usage`.
#[derive(Deserialize)]
pub struct Report {
    pub session: Spent,
    pub rate_limits: Option<BTreeMap<String, Value>>,
}

/// The conversation's totals in a `Report`.
#[derive(Deserialize)]
pub struct Spent {
    pub model_usage: Totals,
}
