//! OpenAI's responses, streamed. A tool in a namespace goes by `NAMESPACE__NAME`.

use regex_lite::Regex;
use serde_json::{Value, json};

use super::{Api, Request, Usage, list, text_of};

#[derive(Default)]
pub struct Responses {
    number: usize,
    /// Those that are complete.
    items: Vec<Value>,
    /// The text so far of the message that is being written.
    message: Option<String>,
}

impl Api for Responses {
    fn read(body: &Value) -> Request {
        // What Codex tells the model in the user's name is wrapped in a tag, or is the project's instructions.
        let not_typed = Regex::new(r"(?s)\A(</?image\b[^>]*>|<[a-z]+_[a-z_]+\b.*>|# AGENTS\.md .*)\z").unwrap();
        let mut request = Request {
            model: body["model"].as_str().unwrap_or_default().to_owned(),
            effort: body["reasoning"]["effort"].as_str().map(Into::into),
            system: text_of(&body["instructions"]),
            tools: list(&body["tools"]).flat_map(names_of).collect(),
            ..Request::default()
        };
        for item in list(&body["input"]) {
            let (kind, content) = (item["type"].as_str().unwrap_or_default(), &item["content"]);
            request.tools.extend(list(&item["tools"]).flat_map(names_of));
            request.images += list(content).filter(|block| block["type"] == "input_image").count();
            match item["role"].as_str() {
                Some("system" | "developer") => request.system += &(text_of(content) + "\n"),
                Some("user") => {
                    let texts = list(content).filter_map(|block| block["text"].as_str()).map(str::trim);
                    request.hear_user(&texts.filter(|text| !not_typed.is_match(text)).collect::<Vec<_>>().join("\n"));
                }
                // A subagent gets its task so, and the real server would encrypt the words.
                _ if kind == "agent_message" && item["recipient"] != "/root" => {
                    let words =
                        list(content).filter_map(|part| part["encrypted_content"].as_str().or(part["text"].as_str()));
                    request.hear_user(words.last().and_then(|words| words.lines().last()).unwrap_or_default());
                }
                _ if kind.ends_with("_call_output") => request.tool_results.push(text_of(&item["output"])),
                role if role.is_some() || kind.ends_with("_call") => request.hear_model(),
                _ => {}
            }
        }
        request
    }

    fn begin(&mut self, _: &Request, number: usize) -> String {
        self.number = number;
        event("created", json!({"response": {"id": format!("resp_{number}"), "status": "in_progress"}}))
    }

    fn text(&mut self, text: &str) -> String {
        let opening = if self.message.is_none() { self.item_event("added", &self.message_item("")) } else { "".into() };
        self.message.get_or_insert_default().push_str(text);
        opening + &event("output_text.delta", json!({"item_id": self.id("msg"), "content_index": 0, "delta": text}))
    }

    fn thinking(&mut self, text: &str) -> String {
        let closing = self.close_message();
        let id = self.id("rs");
        let item = |summary| json!({"type": "reasoning", "id": id, "summary": summary});
        closing
            + &self.item_event("added", &item(json!([])))
            + &event("reasoning_summary_text.delta", json!({"item_id": id, "summary_index": 0, "delta": text}))
            + &self.complete(item(json!([{"type": "summary_text", "text": text}])))
    }

    fn tool_call(&mut self, name: &str, arguments: &Value) -> String {
        let closing = self.close_message();
        let (namespace, name) = name.rsplit_once("__").map_or((None, name), |(space, name)| (Some(space), name));
        let mut item = json!({"id": self.id("fc"), "call_id": self.id("call"), "namespace": namespace, "name": name});
        match arguments {
            // Such a tool, `apply_patch` for one, takes plain text.
            Value::String(_) => (item["type"], item["input"]) = ("custom_tool_call".into(), arguments.clone()),
            _ => (item["type"], item["arguments"]) = ("function_call".into(), arguments.to_string().into()),
        }
        closing + &self.item_event("added", &item) + &self.complete(item)
    }

    fn end(&mut self, usage: Usage, is_cut: bool) -> String {
        let closing = self.close_message();
        let input = usage.input + usage.cached;
        let status = if is_cut { "incomplete" } else { "completed" };
        let response = json!({
            "id": format!("resp_{}", self.number),
            "status": status,
            "incomplete_details": is_cut.then(|| json!({"reason": "max_output_tokens"})),
            "output": self.items,
            "usage": {
                "input_tokens": input,
                "input_tokens_details": {"cached_tokens": usage.cached},
                "output_tokens": usage.output,
                "total_tokens": input + usage.output,
            },
        });
        closing + &event(status, json!({"response": response}))
    }
}

impl Responses {
    fn id(&self, kind: &str) -> String {
        format!("{kind}_{}_{}", self.number, self.items.len())
    }

    fn message_item(&self, text: &str) -> Value {
        let content = json!([{"type": "output_text", "text": text}]);
        json!({"type": "message", "id": self.id("msg"), "role": "assistant", "content": content})
    }

    fn close_message(&mut self) -> String {
        self.message.take().map(|text| self.complete(self.message_item(&text))).unwrap_or_default()
    }

    fn complete(&mut self, item: Value) -> String {
        let done = self.item_event("done", &item);
        self.items.push(item);
        done
    }

    fn item_event(&self, stage: &str, item: &Value) -> String {
        event(&format!("output_item.{stage}"), json!({"output_index": self.items.len(), "item": item}))
    }
}

fn event(kind: &str, mut fields: Value) -> String {
    fields["type"] = format!("response.{kind}").into();
    format!("event: response.{kind}\ndata: {fields}\n\n")
}

fn names_of(tool: &Value) -> Vec<String> {
    let name = tool["name"].as_str().or(tool["type"].as_str()).unwrap_or_default();
    match tool["tools"].as_array() {
        Some(members) => members.iter().flat_map(names_of).map(|member| format!("{name}__{member}")).collect(),
        None => vec![name.to_owned()],
    }
}
