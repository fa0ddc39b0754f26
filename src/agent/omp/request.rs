//! What we write to omp.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Serialize;
use tokio::sync::mpsc;

use crate::agent::image::Image;
use crate::agent::{Prompt, ToolSpec};
use crate::model::Effort;

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Request {
    NegotiateProtocol {
        protocol_version: u8,
    },
    SetHostTools {
        tools: Vec<HostTool>,
    },
    SetSubagentSubscription {
        level: &'static str,
    },
    Prompt {
        message: String,
        images: Vec<Content>,
        #[serde(skip_serializing_if = "Option::is_none")]
        streaming_behavior: Option<WhenBusy>,
    },
    Abort,
    GetState,
    GetAvailableModels,
    GetAvailableCommands,
    SetModel {
        provider: String,
        model_id: String,
    },
    SetThinkingLevel {
        level: Effort,
    },
    Compact,
}

/// Without this, a busy omp refuses a prompt. Its other choice, a follow-up, is of no use, because it outlives an abort
/// and runs after the next prompt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum WhenBusy {
    Steer,
}

impl Request {
    pub async fn prompt(prompt: Prompt, streaming_behavior: Option<WhenBusy>) -> Request {
        let mut message = escape_commands(&prompt.text);
        let images = Image::read_all(&prompt.images, &mut message).await;
        let images = images.into_iter().map(|Image { data, mime_type }| Content::Image { data, mime_type }).collect();
        Request::Prompt { message, images, streaming_behavior }
    }
}

/// omp runs a command when the very first character is a slash, and a skill when any word starts with `/skill:`.
/// `!` and `$` mean nothing over RPC.
pub fn escape_commands(text: &str) -> String {
    static SKILL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(^|[^!-~])/skill:").expect("a fixed pattern"));
    // A zero-width space is not white space to JavaScript.
    let text = SKILL.replace_all(text, "${1}\u{200b}/skill:");
    if text.starts_with('/') { format!(" {text}") } else { text.into_owned() }
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Content {
    Text { text: String },
    Image { data: String, mime_type: &'static str },
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HostTool {
    name: String,
    description: String,
    parameters: serde_json::Value,
    load_mode: &'static str,
}

impl From<&ToolSpec> for HostTool {
    fn from(tool: &ToolSpec) -> HostTool {
        let ToolSpec { name, description, parameters } = tool.clone();
        // In any other mode the tool is left out of the model's list.
        HostTool { name, description, parameters, load_mode: "essential" }
    }
}

/// An answer to something that omp asked.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Reply {
    ExtensionUiResponse(DialogReply),
    HostToolResult { result: ToolResult, is_error: bool },
}

impl Reply {
    pub const CANCELLED: Reply = Reply::ExtensionUiResponse(DialogReply::Cancelled(true));

    pub fn tool_result(result: Result<String, String>) -> Reply {
        let is_error = result.is_err();
        let (Ok(text) | Err(text)) = result;
        Reply::HostToolResult { result: ToolResult { content: [Content::Text { text }] }, is_error }
    }
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DialogReply {
    Value(String),
    Confirmed(bool),
    Cancelled(bool),
}

#[derive(Debug, PartialEq, Serialize)]
pub struct ToolResult {
    content: [Content; 1],
}

/// Queues lines for omp's stdin, so that nobody waits on a full pipe.
pub struct Outgoing {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    last_id: u64,
}

impl Outgoing {
    pub fn new() -> (Outgoing, mpsc::UnboundedReceiver<Vec<u8>>) {
        let (lines, receiver) = mpsc::unbounded_channel();
        (Outgoing { lines, last_id: 0 }, receiver)
    }

    /// Returns the id that the response will bear.
    pub fn request(&mut self, request: &Request) -> String {
        self.last_id += 1;
        let id = self.last_id.to_string();
        self.write(&id, request);
        id
    }

    pub fn reply(&self, id: &str, reply: &Reply) {
        self.write(id, reply);
    }

    fn write(&self, id: &str, body: &impl Serialize) {
        #[derive(Serialize)]
        struct Line<'a, T> {
            id: &'a str,
            #[serde(flatten)]
            body: T,
        }
        let mut line = serde_json::to_vec(&Line { id, body }).expect("plain data with text keys");
        line.push(b'\n');
        // If omp no longer reads, its exit is reported.
        let _ = self.lines.send(line);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chat_text_is_never_a_command() {
        for (text, sent) in [
            ("/share", " /share"),
            ("/etc/hosts 里有什么", " /etc/hosts 里有什么"),
            ("/skill:demo now", "\u{200b}/skill:demo now"),
            ("  /skill:demo", "  \u{200b}/skill:demo"),
            ("用\u{3000}/skill:a\n/skill:b", "用\u{3000}\u{200b}/skill:a\n\u{200b}/skill:b"),
            ("a/skill:b and /share", "a/skill:b and /share"),
            ("!ls $HOME", "!ls $HOME"),
        ] {
            assert_eq!(escape_commands(text), sent);
        }
    }

    #[tokio::test]
    async fn an_unusable_image_does_not_lose_the_text() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let request = Request::prompt(Prompt { text: "look".into(), images: vec![file.path().into()] }, None).await;
        let path = file.path().display();
        let message = format!("look\n[The image {path} could not be attached: it is not a PNG, JPEG, GIF or WebP]");
        assert_eq!(request, Request::Prompt { message, images: vec![], streaming_behavior: None });
    }

    #[test]
    fn a_reply_is_one_flat_line() {
        let (outgoing, mut lines) = Outgoing::new();
        outgoing.reply("u1", &Reply::CANCELLED);
        assert_eq!(
            lines.try_recv().unwrap(),
            b"{\"id\":\"u1\",\"type\":\"extension_ui_response\",\"cancelled\":true}\n"
        );
    }
}
