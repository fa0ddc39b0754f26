//! OpenAI's chat completions, streamed.

use serde_json::{Value, json};

use super::{Api, Request, Usage, list, text_of};

#[derive(Default)]
pub struct Chat {
    number: usize,
    model: String,
    tool_calls: usize,
}

impl Api for Chat {
    fn read(body: &Value) -> Request {
        let mut request = Request {
            model: body["model"].as_str().unwrap_or_default().to_owned(),
            effort: body["reasoning_effort"].as_str().or(body["reasoning"]["effort"].as_str()).map(Into::into),
            tools: list(&body["tools"]).filter_map(|tool| tool["function"]["name"].as_str()).map(Into::into).collect(),
            ..Request::default()
        };
        for message in list(&body["messages"]) {
            let content = &message["content"];
            let text = text_of(content);
            request.images += list(content).filter(|block| block["type"] == "image_url").count();
            match message["role"].as_str() {
                Some("system" | "developer") => request.system += &(text + "\n"),
                Some("assistant") => request.hear_model(),
                Some("tool") => request.tool_results.push(text),
                _ => request.hear_user(&text),
            }
        }
        request
    }

    fn begin(&mut self, request: &Request, number: usize) -> String {
        (self.number, self.model) = (number, request.model.clone());
        self.delta(json!({"role": "assistant", "content": ""}))
    }

    fn text(&mut self, text: &str) -> String {
        self.delta(json!({"content": text}))
    }

    fn thinking(&mut self, text: &str) -> String {
        self.delta(json!({"reasoning_content": text}))
    }

    fn tool_call(&mut self, name: &str, arguments: &Value) -> String {
        let index = self.tool_calls;
        self.tool_calls += 1;
        self.delta(json!({"tool_calls": [{
            "index": index,
            "id": format!("call_{}_{index}", self.number),
            "type": "function",
            "function": {"name": name, "arguments": arguments.to_string()},
        }]}))
    }

    fn end(&mut self, usage: Usage, is_cut: bool) -> String {
        let reason = match self.tool_calls {
            _ if is_cut => "length",
            0 => "stop",
            _ => "tool_calls",
        };
        let prompt = usage.input + usage.cached;
        let usage = json!({
            "prompt_tokens": prompt,
            "completion_tokens": usage.output,
            "total_tokens": prompt + usage.output,
            "prompt_tokens_details": {"cached_tokens": usage.cached},
        });
        self.event(json!({"index": 0, "delta": {}, "finish_reason": reason}), usage) + "data: [DONE]\n\n"
    }
}

impl Chat {
    fn delta(&self, delta: Value) -> String {
        self.event(json!({"index": 0, "delta": delta, "finish_reason": null}), Value::Null)
    }

    fn event(&self, choice: Value, usage: Value) -> String {
        let chunk = json!({
            "id": format!("chatcmpl-{}", self.number),
            "object": "chat.completion.chunk",
            "created": jiff::Timestamp::now().as_second(),
            "model": self.model,
            "choices": [choice],
            "usage": usage,
        });
        format!("data: {chunk}\n\n")
    }
}
