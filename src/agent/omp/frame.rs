//! Parses what omp writes to us, as far as we use it. Other fields are skipped without being built: each update of a
//! message repeats all of it, twice.

use serde::Deserialize;
use serde_json::from_str;
use serde_json::value::RawValue;

use super::gate::Call;
use super::response::Response;
use crate::agent::errors::of_model_call;
use crate::agent::{AgentError, AgentMessage, RunEnd};
use crate::base::model::{ModelName, Usage};

/// One message from omp's RPC output.
#[derive(Debug)]
pub enum Frame {
    Chunk(Chunk),
    Response(Response),
    Run(RunFrame),
    ToolStarted(Call),
    Dialog(Dialog),
    Form(FormDialog),
    ToolCall(HostToolCall),
    /// The dialog or tool call with this id needs no answer any more.
    Withdrawn(String),
}

/// A frame that reports the progress of a run, and needs no reply.
#[derive(Debug, PartialEq)]
pub enum RunFrame {
    AgentStart,
    AgentEnd {
        terminal: bool,
    },
    Text(String),
    Thinking(String),
    Activity,
    Compacted,
    /// What one of omp's own commands has printed.
    CommandOutput(String),
    /// A command has ended without calling the model.
    CommandDone,
    /// One of our inputs has entered the conversation.
    InputRead,
    Assistant(AgentMessage, RunEnd),
    SubagentUsage(Option<ModelName>, Usage),
    ToolFinished {
        id: String,
        output: String,
        failed: bool,
    },
    RetryStart,
    RetryEnd,
}

impl Frame {
    /// Parses one line. Returns `None` for a frame that we have no use for.
    pub fn parse(json: &str) -> serde_json::Result<Option<Frame>> {
        let head: Head = from_str(json)?;
        let run_frame = match head.kind {
            "rpc_chunk" => return Ok(Some(Frame::Chunk(from_str(json)?))),
            "response" => return Ok(Some(Frame::Response(from_str(json)?))),
            "host_tool_call" => return Ok(Some(Frame::ToolCall(from_str(json)?))),
            "host_tool_cancel" => return Ok(head.target_id.map(Frame::Withdrawn)),
            "extension_ui_request" => {
                return Ok(match head.method {
                    Some("cancel") => head.target_id.map(Frame::Withdrawn),
                    Some("select" | "confirm" | "input" | "editor") => Some(Frame::Dialog(from_str(json)?)),
                    Some("form") => Some(Frame::Form(from_str(json)?)),
                    _ => None,
                });
            }
            "command_output" => {
                RunFrame::CommandOutput(console::strip_ansi_codes(&from_str::<Printed>(json)?.text).into())
            }
            "prompt_result" => RunFrame::CommandDone,
            "agent_start" => RunFrame::AgentStart,
            "agent_end" => RunFrame::AgentEnd { terminal: head.is_terminal != Some(false) },
            "message_update" => match head.assistant_message_event {
                Some(Update { kind: "text_delta", delta }) => RunFrame::Text(delta),
                Some(Update { kind: "thinking_delta", delta }) => RunFrame::Thinking(delta),
                _ => RunFrame::Activity,
            },
            "message_end" => message_end(head.message)?,
            "subagent_event" => subagent_event(json)?,
            "tool_execution_start" => {
                let input = head.args.and_then(|args| from_str(args.get()).ok()).unwrap_or_default();
                let call = Call { id: head.tool_call_id, name: head.tool_name, input, ..Call::default() };
                return Ok(Some(Frame::ToolStarted(call)));
            }
            "tool_execution_end" => {
                let result = head.result.and_then(|result| from_str::<ToolResult>(result.get()).ok());
                let output = result.map(|result| result.content.text()).unwrap_or_default();
                RunFrame::ToolFinished { id: head.tool_call_id, output, failed: head.is_error == Some(true) }
            }
            "auto_retry_start" => RunFrame::RetryStart,
            "auto_retry_end" => RunFrame::RetryEnd,
            "auto_compaction_end" if head.has_compacted() => RunFrame::Compacted,
            "tool_execution_update" | "auto_compaction_start" | "auto_compaction_end" => RunFrame::Activity,
            _ => return Ok(None),
        };
        Ok(Some(Frame::Run(run_frame)))
    }
}

/// The fields of the frames that come often, so that those are read in one pass.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Head<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    method: Option<&'a str>,
    target_id: Option<String>,
    is_terminal: Option<bool>,
    assistant_message_event: Option<Update<'a>>,
    message: Option<&'a RawValue>,
    tool_call_id: String,
    tool_name: String,
    args: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    is_error: Option<bool>,
    aborted: Option<bool>,
    skipped: Option<bool>,
    error_message: Option<&'a RawValue>,
}

impl Head<'_> {
    /// Whether a compaction took place. omp reports the end of one even if it was aborted, skipped or failed.
    fn has_compacted(&self) -> bool {
        self.aborted != Some(true)
            && self.skipped != Some(true)
            && (self.result.is_some() || self.error_message.is_none())
    }
}

#[derive(Deserialize)]
struct Printed {
    text: String,
}

#[derive(Deserialize)]
struct ToolResult {
    content: Content,
}

#[derive(Deserialize)]
struct Update<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    #[serde(default)]
    delta: String,
}

fn message_end(message: Option<&RawValue>) -> serde_json::Result<RunFrame> {
    #[derive(Deserialize)]
    struct Author<'a> {
        role: &'a str,
    }
    let json = message.map_or("", RawValue::get);
    Ok(match from_str::<Author>(json)?.role {
        "user" => RunFrame::InputRead,
        "assistant" => from_str::<Assistant>(json)?.into(),
        _ => RunFrame::Activity,
    })
}

fn subagent_event(json: &str) -> serde_json::Result<RunFrame> {
    #[derive(Deserialize)]
    struct Envelope<'a> {
        #[serde(borrow)]
        payload: Payload<'a>,
    }
    #[derive(Deserialize)]
    struct Payload<'a> {
        #[serde(borrow)]
        event: Head<'a>,
    }
    let event = from_str::<Envelope>(json)?.payload.event;
    if event.kind == "message_end"
        && let RunFrame::Assistant(message, _) = message_end(event.message)?
    {
        return Ok(RunFrame::SubagentUsage(message.model, message.usage));
    }
    Ok(RunFrame::Activity)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Assistant {
    content: Vec<Block>,
    provider: Option<String>,
    model: Option<String>,
    usage: Option<WireUsage>,
    stop_reason: Option<String>,
    error_status: Option<u16>,
    error_message: Option<String>,
}

/// The body of a message or a tool's result: plain text, or a list of blocks.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Plain(String),
    Blocks(Vec<Block>),
}

impl Content {
    pub fn text(self) -> String {
        match self {
            Content::Plain(text) => text,
            Content::Blocks(blocks) => text_of(&blocks),
        }
    }
}

fn text_of(blocks: &[Block]) -> String {
    let texts = blocks.iter().filter(|block| block.kind == "text").filter_map(|block| block.text.as_deref());
    texts.collect::<Vec<_>>().join("\n\n")
}

/// One part of a message, such as text, reasoning or a tool call.
#[derive(Deserialize)]
pub struct Block {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
}

impl From<Assistant> for RunFrame {
    fn from(wire: Assistant) -> RunFrame {
        let calls_tool = wire.content.iter().any(|block| block.kind == "toolCall");
        let end = match wire.stop_reason.as_deref() {
            // A call that was cut fails, and the model goes on from there.
            Some("length") if !calls_tool => RunEnd::Failed(AgentError::AnswerCut),
            Some("aborted") => RunEnd::Aborted,
            Some("error") => RunEnd::Failed(of_model_call(wire.error_status, &wire.error_message.unwrap_or_default())),
            _ => RunEnd::Completed,
        };
        let text = text_of(&wire.content);
        let interim = text.trim().is_empty() || calls_tool;
        let model = wire.provider.zip(wire.model).map(|(provider, id)| ModelName { provider, id });
        let usage = wire.usage.map(Usage::from).unwrap_or_default();
        RunFrame::Assistant(AgentMessage { text, interim, model, usage }, end)
    }
}

/// A JavaScript number, with NaN written as null. An invalid count must not lose the answer that it comes with.
pub type Number = Option<f64>;

pub(super) fn count(number: Number) -> u64 {
    number.unwrap_or_default() as u64
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireUsage {
    input: Number,
    output: Number,
    cache_read: Number,
    cache_write: Number,
    cost: Option<Cost>,
}

#[derive(Deserialize)]
struct Cost {
    total: Number,
}

impl From<WireUsage> for Usage {
    fn from(wire: WireUsage) -> Usage {
        Usage {
            pricing: Default::default(),
            input: count(wire.input),
            output: count(wire.output),
            cache_read: count(wire.cache_read),
            cache_write: count(wire.cache_write),
            cost_usd: wire.cost.and_then(|cost| cost.total).unwrap_or_default(),
        }
    }
}

/// One Base64 piece of a frame that is too large for a line.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chunk {
    pub chunk_id: String,
    pub index: usize,
    pub count: usize,
    pub data: String,
}

/// omp's request to run one of wecrew's tools.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostToolCall {
    pub id: String,
    pub tool_name: String,
    #[serde(default)]
    pub arguments: serde_json::Value,
}

/// omp's request to show a question to the user.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    pub id: String,
    pub method: DialogMethod,
    #[serde(default)]
    pub title: String,
    pub message: Option<String>,
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default)]
    pub option_details: Vec<OptionDetail>,
    /// Milliseconds, after which omp stops waiting without a word.
    pub timeout: Number,
}

/// omp's request to have the user fill in a form.
#[derive(Debug, Deserialize)]
pub struct FormDialog {
    pub id: String,
    pub html: String,
    /// Milliseconds, after which omp takes the form's defaults.
    pub timeout: Number,
}

/// The kind of answer that a dialog takes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DialogMethod {
    Select,
    Confirm,
    Input,
    Editor,
}

/// The explanation of the dialog's option at the same index.
#[derive(Debug, Deserialize)]
pub struct OptionDetail {
    pub description: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run_frame(json: &str) -> RunFrame {
        match Frame::parse(&crate::agent::lines::mend(json.into())) {
            Ok(Some(Frame::Run(frame))) => frame,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_remark_before_a_tool_call_is_interim() {
        let json = r#"{"type":"message_end","message":{"role":"assistant","provider":"p","model":"m",
            "content":[{"type":"thinking","thinking":"hm"},{"type":"text","text":"calling"},{"type":"toolCall"}],
            "stopReason":"toolUse","usage":{"input":100,"output":20,"cacheRead":40,"cost":{"total":0.5}}}}"#;
        let message = AgentMessage {
            text: "calling".into(),
            interim: true,
            model: Some(ModelName { provider: "p".into(), id: "m".into() }),
            usage: Usage { input: 100, output: 20, cache_read: 40, cache_write: 0, cost_usd: 0.5, ..Usage::default() },
        };
        assert_eq!(run_frame(json), RunFrame::Assistant(message, RunEnd::Completed));
    }

    #[test]
    fn half_an_emoji_or_a_null_count_does_not_lose_the_answer() {
        let json = r#"{"type":"message_end","message":{"role":"assistant",
            "content":[{"type":"text","text":"a\ud83d \\ud83d"}],"usage":{"input":null,"cost":{"total":null}}}}"#;
        let message = AgentMessage { text: "a\u{fffd} \\ud83d".into(), ..AgentMessage::default() };
        assert_eq!(run_frame(json), RunFrame::Assistant(message, RunEnd::Completed));
    }

    #[test]
    fn thinking_is_not_text() {
        let update =
            |kind| format!(r#"{{"type":"message_update","assistantMessageEvent":{{"type":"{kind}","delta":"x"}}}}"#);
        assert_eq!(run_frame(&update("text_delta")), RunFrame::Text("x".into()));
        assert_eq!(run_frame(&update("thinking_delta")), RunFrame::Thinking("x".into()));
    }

    #[test]
    fn only_a_compaction_that_took_place_is_one() {
        for (fields, expected) in [
            (r#""result": {"tokensBefore": 9}, "aborted": false"#, RunFrame::Compacted),
            (r#""action": "shake", "aborted": false"#, RunFrame::Compacted),
            (r#""aborted": true"#, RunFrame::Activity),
            (r#""aborted": false, "skipped": true"#, RunFrame::Activity),
            (r#""aborted": false, "errorMessage": "Auto-compaction failed: 500""#, RunFrame::Activity),
        ] {
            let frame = Frame::parse(&format!(r#"{{"type": "auto_compaction_end", {fields}}}"#)).unwrap();
            assert!(matches!(frame, Some(Frame::Run(found)) if found == expected), "{fields}");
        }
    }
}
