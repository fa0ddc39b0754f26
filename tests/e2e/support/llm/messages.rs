//! Anthropic's messages, streamed.

use std::sync::Arc;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use regex_lite::Regex;
use serde_json::{Value, json};

use super::{Api, Request, Shared, Usage, list, text_of};

#[derive(Default)]
pub struct Messages {
    number: usize,
    blocks: usize,
    /// Texts in a row are one block, as they are from a real model.
    in_text: bool,
    called: bool,
}

/// A request that is not streamed is Claude Code finding out whether a model exists. No script sees it.
pub async fn answer(shared: State<Arc<Shared>>, Json(body): Json<Value>) -> Response {
    let model = body["model"].as_str().unwrap_or_default();
    if !model.starts_with("claude-") && !model.starts_with("mock-") {
        let error =
            json!({"type": "error", "error": {"type": "not_found_error", "message": format!("model: {model}")}});
        return (StatusCode::NOT_FOUND, Json(error)).into_response();
    }
    if body["stream"] == true {
        return super::answer::<Messages>(shared, Json(body)).await;
    }
    let mut reply = message(0, model);
    (reply["content"], reply["stop_reason"]) = (json!([{"type": "text", "text": "Hi"}]), json!("end_turn"));
    Json(reply).into_response()
}

impl Api for Messages {
    fn read(body: &Value) -> Request {
        let image_label = Regex::new(r"^\[Image[: ][^\]]*\]$").unwrap();
        let mut request = Request {
            model: body["model"].as_str().unwrap_or_default().to_owned(),
            effort: body["output_config"]["effort"].as_str().map(Into::into),
            system: text_of(&body["system"]),
            tools: list(&body["tools"]).filter_map(|tool| tool["name"].as_str()).map(Into::into).collect(),
            ..Request::default()
        };
        for message in list(&body["messages"]) {
            let content = &message["content"];
            match message["role"].as_str() {
                Some("system") => request.system += &format!("\n{}", text_of(content)),
                Some("assistant") => request.hear_model(),
                _ => {
                    request.hear_user(content.as_str().unwrap_or_default());
                    for block in list(content) {
                        match (block["type"].as_str(), block["text"].as_str()) {
                            (Some("image"), _) => request.images += 1,
                            (Some("tool_result"), _) => request.tool_results.push(text_of(&block["content"])),
                            (_, Some(text)) if !image_label.is_match(text) => request.hear_user(text),
                            _ => {}
                        }
                    }
                }
            }
        }
        request
    }

    fn begin(&mut self, request: &Request, number: usize) -> String {
        self.number = number;
        event("message_start", json!({"message": message(number, &request.model)}))
    }

    fn text(&mut self, text: &str) -> String {
        let start = if self.in_text { String::new() } else { self.start(json!({"type": "text", "text": ""})) };
        self.in_text = true;
        start + &self.delta(json!({"type": "text_delta", "text": text}))
    }

    fn thinking(&mut self, text: &str) -> String {
        self.start(json!({"type": "thinking", "thinking": "", "signature": ""}))
            + &self.delta(json!({"type": "thinking_delta", "thinking": text}))
            + &self.delta(json!({"type": "signature_delta", "signature": "c2NyaXB0ZWQ="}))
    }

    fn tool_call(&mut self, name: &str, arguments: &Value) -> String {
        self.called = true;
        let id = format!("toolu_{}_{}", self.number, self.blocks);
        self.start(json!({"type": "tool_use", "id": id, "name": name, "input": {}}))
            + &self.delta(json!({"type": "input_json_delta", "partial_json": arguments.to_string()}))
    }

    fn promise_tool_call(&mut self) {
        self.called = true;
    }

    fn end(&mut self, usage: Usage, is_cut: bool) -> String {
        let reason = if self.called { "tool_use" } else { "end_turn" };
        let delta = json!({"stop_reason": if is_cut { "max_tokens" } else { reason }, "stop_sequence": null});
        let usage = json!({
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": 0,
        });
        self.stop()
            + &event("message_delta", json!({"delta": delta, "usage": usage}))
            + &event("message_stop", json!({}))
    }
}

impl Messages {
    fn start(&mut self, block: Value) -> String {
        let events = self.stop() + &event("content_block_start", json!({"index": self.blocks, "content_block": block}));
        self.blocks += 1;
        self.in_text = false;
        events
    }

    fn delta(&self, delta: Value) -> String {
        event("content_block_delta", json!({"index": self.blocks - 1, "delta": delta}))
    }

    fn stop(&self) -> String {
        let open = self.blocks.checked_sub(1);
        open.map(|index| event("content_block_stop", json!({"index": index}))).unwrap_or_default()
    }
}

fn message(number: usize, model: &str) -> Value {
    json!({
        "id": format!("msg_{number}"),
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "usage": {"input_tokens": 0, "output_tokens": 0},
    })
}

fn event(kind: &str, mut fields: Value) -> String {
    fields["type"] = kind.into();
    format!("event: {kind}\ndata: {fields}\n\n")
}
