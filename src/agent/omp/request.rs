//! The requests and replies that we write to omp.

use serde::Serialize;
use tokio::sync::mpsc;

use crate::agent::image::Image;
use crate::agent::{Prompt, ToolSpec};
use crate::base::model::Effort;

/// A command of omp's RPC, which omp answers with a `Response`.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum OmpRequest {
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

/// What a busy omp is to do with a prompt. Without this, it refuses. Its other choice, a follow-up, is of no use,
/// because it outlives an abort and runs after the next prompt.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum WhenBusy {
    Steer,
}

impl OmpRequest {
    pub async fn prompt(Prompt { mut text, images }: Prompt, streaming_behavior: Option<WhenBusy>) -> OmpRequest {
        let images = Image::read_all(&images, &mut text).await;
        let images = images.into_iter().map(|Image { data, mime_type }| Content::Image { data, mime_type }).collect();
        OmpRequest::Prompt { message: text.for_omp(), images, streaming_behavior }
    }
}

/// A block of text or an image, in a prompt or a tool's result.
#[derive(Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Content {
    Text { text: String },
    Image { data: String, mime_type: &'static str },
}

/// One of wecrew's tools, as `set_host_tools` declares it.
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

/// What a dialog returns to omp: a text, a yes or no, a form's values, or a cancellation.
#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DialogReply {
    Value(String),
    Confirmed(bool),
    Data(serde_json::Map<String, serde_json::Value>),
    Cancelled(bool),
}

/// The output of one of wecrew's tools, as one block of text.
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

    /// Sends a request, and returns the id that the response will bear.
    pub fn request(&mut self, request: &OmpRequest) -> String {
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

    #[tokio::test]
    async fn an_unusable_image_does_not_lose_the_text() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let request = OmpRequest::prompt(Prompt { text: "look".into(), images: vec![file.path().into()] }, None).await;
        let path = file.path().display();
        let message = format!("look\n\n[The image {path} could not be attached: it is not a PNG, JPEG, GIF or WebP]");
        assert_eq!(request, OmpRequest::Prompt { message, images: vec![], streaming_behavior: None });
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
