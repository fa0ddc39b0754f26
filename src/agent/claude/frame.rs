//! Parses what Claude Code writes. Nearly every field may be missing, as binaries and versions differ.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::base::model::{Pricing, Usage};

/// One line of Claude Code's stream-json output.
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
    /// Parses one line. A request that cannot be read is still returned, as it waits for its answer.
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

/// A control request from Claude Code, which waits for our response.
#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
pub enum Demand {
    HookCallback {
        input: Hook,
    },
    CanUseTool(CanUseTool),
    McpMessage {
        message: super::tools::Message,
    },
    #[serde(skip)]
    Unreadable,
    #[serde(other)]
    Other,
}

/// The input of one of the hooks that we register, by event.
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

/// A `can_use_tool` request, which comes where the terminal interface would open a permission dialog.
#[derive(Deserialize)]
pub struct CanUseTool {
    #[serde(default)]
    pub tool_use_id: String,
    pub tool_name: String,
    pub input: Value,
    #[serde(default, rename = "decision_reason_type")]
    pub ground: Option<AskReason>,
    /// Present if one of the user's `ask` rules covers the call, whatever the ground.
    pub matched_ask_rule: Option<IgnoredAny>,
    /// Present if a safety check objects to the call, or to any part of a compound command.
    pub classifier_approvable: Option<IgnoredAny>,
    #[serde(rename = "decision_reason")]
    pub reason: Option<String>,
}

/// The reason that Claude Code gives for asking about a call.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AskReason {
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

/// Claude Code's answer to one of our control requests.
#[derive(Deserialize)]
pub struct Response {
    pub request_id: String,
    #[serde(default)]
    pub response: Value,
    pub error: Option<String>,
}

/// How far Claude Code has got with one of our inputs.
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

/// A notice about the session's own state, such as a compaction.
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
    ApiRetry {
        #[serde(default)]
        attempt: u32,
        retry_delay_ms: Option<f64>,
        error_status: Option<u16>,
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

/// The size of the context before a compaction.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Compacted {
    pub pre_tokens: u64,
}

/// A job that runs in the background.
#[derive(Deserialize)]
pub struct Task {
    /// Whether it is only housekeeping, whose end does not wake the agent.
    #[serde(default)]
    pub ambient: bool,
}

/// One event of a model call's streamed response.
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

/// Why the model stopped writing a message.
#[derive(Default, Deserialize)]
pub struct Ending {
    stop_reason: Option<String>,
}

/// The next piece of a block's text or reasoning.
#[derive(Deserialize)]
pub struct Delta {
    pub text: Option<String>,
    pub thinking: Option<String>,
}

/// An `assistant` or `user` frame. One from the model holds a single block.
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

/// A message in the form of Anthropic's API.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    pub id: Option<String>,
    pub model: Option<String>,
    pub content: Content,
    pub usage: Option<Tokens>,
}

/// The body of a message or a tool's result: plain text, or a list of blocks.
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

/// One part of a message's content.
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

/// The token counts of one model call. The end of its stream gives again only those that have changed.
#[derive(Clone, Copy, Default, Deserialize)]
pub struct Tokens {
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
}

/// The `result` frame, which ends one of Claude Code's turns.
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

/// The usage by model since the conversation began, through resume and fork. It includes subagents.
pub type Totals = BTreeMap<String, Total>;

/// One model's running sums of tokens and cost.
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
