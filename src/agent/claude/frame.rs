//! What Claude Code writes. Nearly every field may be missing, as binaries and versions differ.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::base::model::{Pricing, Usage};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Frame {
    ControlRequest {
        request_id: String,
        request: Demand,
    },
    ControlResponse {
        response: Response,
    },
    ControlCancelRequest {
        request_id: String,
    },
    CommandLifecycle {
        command_uuid: String,
        state: Stage,
    },
    System(System),
    StreamEvent {
        event: Stream,
        parent_tool_use_id: Option<String>,
    },
    Assistant(Said),
    User(Said),
    Result(Outcome),
    RateLimitEvent {
        rate_limit_info: super::limits::Update,
    },
    #[serde(other)]
    Other,
}

impl Frame {
    /// A request that cannot be read is still one that waits for its answer.
    pub fn parse(line: &str) -> Option<Frame> {
        #[derive(Deserialize)]
        struct Envelope {
            r#type: String,
            request_id: Option<String>,
        }
        serde_json::from_str(line).ok().or_else(|| {
            let Envelope { r#type, request_id } = serde_json::from_str(line).ok()?;
            tracing::warn!(r#type, "could not read a frame from Claude Code");
            match r#type.as_str() {
                "control_request" => {
                    Some(Frame::ControlRequest { request_id: request_id?, request: Demand::Unreadable })
                }
                "result" => Some(Frame::Result(Outcome::default())),
                _ => None,
            }
        })
    }
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Demand {
    HookCallback {
        input: Hook,
    },
    CanUseTool(Doubt),
    McpMessage {
        message: super::tools::Message,
    },
    #[serde(skip)]
    Unreadable,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
pub enum Hook {
    UserPromptSubmit {
        transcript_path: PathBuf,
    },
    PreToolUse {
        tool_use_id: String,
        tool_name: String,
        tool_input: Value,
        cwd: Option<PathBuf>,
    },
    Stop {
        /// The times at which the model has asked to be woken.
        #[serde(default)]
        session_crons: Vec<IgnoredAny>,
    },
}

/// Where the terminal interface would open a dialog.
#[derive(Deserialize)]
pub struct Doubt {
    #[serde(default)]
    pub tool_use_id: String,
    pub tool_name: String,
    pub input: Value,
    #[serde(default, rename = "decision_reason_type")]
    pub ground: Option<Ground>,
    /// Present if one of the user's `ask` rules covers the call, whatever the ground.
    pub matched_ask_rule: Option<IgnoredAny>,
    /// Present if a safety check objects to the call, or to any part of a compound command.
    pub classifier_approvable: Option<IgnoredAny>,
    #[serde(rename = "decision_reason")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ground {
    /// An `ask` rule in the user's settings.
    Rule,
    /// A hook of the user's.
    Hook,
    /// Planning, which is the only mode but the default that it can get into.
    Mode,
    /// One of its own checks, as on a write to its settings or to `.git`.
    #[serde(rename = "safetyCheck")]
    SafetyCheck,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct Response {
    pub request_id: String,
    #[serde(default)]
    pub response: Value,
    pub error: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Started,
    Completed,
    #[serde(alias = "discarded", alias = "refused")]
    Cancelled,
    #[serde(other)]
    Waiting,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum System {
    Status {
        status: Option<String>,
    },
    CompactBoundary {
        #[serde(default)]
        compact_metadata: Compacted,
    },
    BackgroundTasksChanged {
        tasks: Vec<Task>,
    },
    /// The model has refused in the middle of an answer, and another one is asked.
    ModelRefusalFallback {
        #[serde(default)]
        retracted_message_uuids: Vec<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Compacted {
    pub pre_tokens: u64,
}

#[derive(Deserialize)]
pub struct Task {
    /// Housekeeping, which wakes nobody.
    #[serde(default)]
    pub ambient: bool,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Stream {
    MessageStart {
        message: Message,
    },
    ContentBlockDelta {
        delta: Delta,
    },
    MessageDelta {
        #[serde(default)]
        usage: Tokens,
        #[serde(default)]
        delta: Ending,
    },
    MessageStop,
    #[serde(other)]
    Other,
}

impl Stream {
    pub(super) fn ends_in_tool_call(&self) -> bool {
        matches!(self, Stream::MessageDelta { delta, .. } if delta.stop_reason.as_deref() == Some("tool_use"))
    }
}

#[derive(Default, Deserialize)]
pub struct Ending {
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
pub struct Delta {
    pub text: Option<String>,
    pub thinking: Option<String>,
}

/// One of the model's holds a single block.
#[derive(Deserialize)]
pub struct Said {
    pub message: Message,
    /// Present for a subagent.
    pub parent_tool_use_id: Option<String>,
    /// Such as `authentication_failed`.
    pub error: Option<String>,
    pub uuid: Option<String>,
    /// The `uuid`s of earlier frames that this one withdraws.
    #[serde(default)]
    pub supersedes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    pub content: Content,
    pub usage: Option<Tokens>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    Blocks(Vec<Block>),
}

impl Default for Content {
    fn default() -> Self {
        Content::Blocks(Vec::new())
    }
}

impl Content {
    pub(super) fn into_blocks(self) -> Vec<Block> {
        match self {
            Content::Text(text) => vec![Block::Text { text }],
            Content::Blocks(blocks) => blocks,
        }
    }

    pub fn text(self) -> String {
        let text = |block| if let Block::Text { text } = block { Some(text) } else { None };
        self.into_blocks().into_iter().filter_map(text).collect::<Vec<_>>().join("\n")
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Block {
    Text {
        text: String,
    },
    Thinking {
        #[serde(default)]
        thinking: String,
    },
    ToolUse {
        id: String,
        name: String,
        #[serde(default)]
        input: Value,
    },
    ToolResult {
        tool_use_id: String,
        content: Option<Content>,
        is_error: Option<bool>,
    },
    #[serde(other)]
    Other,
}

/// Of one model call. The end of its stream gives again only those that have changed.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Tokens {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
}

/// The end of one of its turns.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub is_error: bool,
    pub result: Option<String>,
    pub errors: Vec<String>,
    pub api_error_status: Option<u16>,
    #[serde(rename = "modelUsage")]
    pub totals: Totals,
}

/// By model, since the conversation began, through resume and fork. Subagents are in it.
pub type Totals = BTreeMap<String, Total>;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Total {
    input_tokens: u64,
    output_tokens: u64,
    cache_read_input_tokens: u64,
    cache_creation_input_tokens: u64,
    #[serde(rename = "costUSD")]
    cost_usd: f64,
    cost_basis: Option<String>,
}

impl Total {
    pub fn since(&self, earlier: &Total) -> Usage {
        let began_again = self.output_tokens < earlier.output_tokens || self.input_tokens < earlier.input_tokens;
        let earlier = if began_again { &Total::default() } else { earlier };
        // For a model that it does not know, it charges what its own default would cost.
        let is_guess = self.cost_basis.as_deref() == Some("unknown");
        Usage {
            input: self.input_tokens - earlier.input_tokens,
            output: self.output_tokens - earlier.output_tokens,
            cache_read: self.cache_read_input_tokens.saturating_sub(earlier.cache_read_input_tokens),
            cache_write: self.cache_creation_input_tokens.saturating_sub(earlier.cache_creation_input_tokens),
            cost_usd: if is_guess { 0.0 } else { (self.cost_usd - earlier.cost_usd).max(0.0) },
            pricing: if is_guess { Pricing::Unknown } else { Pricing::Reported },
        }
    }
}
