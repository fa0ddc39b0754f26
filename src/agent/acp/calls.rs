//! Follows a run's tool calls, which most agents describe bit by bit: first a bare name, and the input once it is whole.

use std::collections::HashMap;

use agent_client_protocol::v1::schema::{
    Meta, ToolCall, ToolCallId, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use serde_json::Value;

use super::dialect::{Dialect, gemini};
use super::effects::texts_of;

/// The keys under which agents put a tool's name in `_meta`.
const NAME_KEYS: [&str; 2] = ["toolName", "codebuddy.ai/toolName"];

/// The calls that have begun and not ended.
#[derive(Default)]
pub struct Calls(HashMap<ToolCallId, Open>);

struct Open {
    call: ToolCall,
    /// Whether the session has been told of it.
    is_announced: bool,
}

/// What the session is to be told after an update.
#[derive(Default)]
pub struct Change {
    pub started: Option<ToolCall>,
    pub finished: Option<ToolCall>,
}

impl Calls {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Takes in a whole call, which may be one that was sent before with less in it.
    pub fn on_call(&mut self, mut call: ToolCall, dialect: Dialect) -> Change {
        let (id, earlier) = (call.tool_call_id.clone(), self.0.remove(&call.tool_call_id));
        let (name, is_announced) = earlier.map(|open| (open.call.name, open.is_announced)).unwrap_or_default();
        call.name = call.name.take().or(name).or_else(|| name_of(&call.title, call.meta.as_ref(), dialect));
        if dialect == Dialect::Gemini {
            gemini::describe(&mut call);
        }
        let is_whole = has_input(call.raw_input.as_ref())
            || (call.raw_input.is_none() && call.status == ToolCallStatus::InProgress);
        self.0.insert(id.clone(), Open { call, is_announced });
        self.change(&id, is_whole)
    }

    pub fn on_update(&mut self, ToolCallUpdate { tool_call_id, fields, .. }: ToolCallUpdate) -> Change {
        let runs = fields.status == Some(ToolCallStatus::InProgress);
        self.0.entry(tool_call_id.clone()).and_modify(|open| open.call.update(fields));
        self.change(&tool_call_id, runs)
    }

    /// Whether a request for permission has come before the input of its call, and brings none itself.
    pub fn lacks_input(&self, asked: &ToolCallUpdate) -> bool {
        let takes_input = |kind| !matches!(kind, ToolKind::Other | ToolKind::Think | ToolKind::SwitchMode);
        let is_bare = |open: &Open| !open.is_announced && takes_input(open.call.kind);
        !has_input(asked.fields.raw_input.as_ref())
            && asked.fields.content.as_ref().is_none_or(Vec::is_empty)
            && self.0.get(&asked.tool_call_id).is_some_and(is_bare)
    }

    /// Returns the whole call that a request for permission is about, as the request may leave out what is known.
    pub fn on_request(&mut self, asked: ToolCallUpdate, dialect: Dialect) -> (ToolCall, Change) {
        let ToolCallUpdate { tool_call_id: id, mut fields, meta, .. } = asked;
        let mut call = self.0.get(&id).map_or_else(|| ToolCall::new(id.clone(), ""), |open| open.call.clone());
        let title = fields.title.clone().filter(|_| call.name.is_none() && dialect == Dialect::Kimi);
        call.name = name_of(&title.unwrap_or_default(), meta.as_ref(), dialect).or(call.name);
        keep_what_is_known(&mut fields, &call);
        call.update(fields);
        if dialect == Dialect::Gemini {
            gemini::describe(&mut call);
        }
        // Kimi Code gives a subagent's command only as text to show.
        if let (Dialect::Kimi, ToolKind::Execute, None) = (dialect, call.kind, &call.raw_input) {
            let texts: Vec<_> = texts_of(&call).collect();
            call.raw_input = texts.array_windows().find_map(|[command, next]| {
                Some(serde_json::json!({"command": command, "cwd": next.strip_prefix("Working directory\n")?}))
            });
        }
        self.0.entry(id.clone()).and_modify(|open| open.call = ToolCall::clone(&call).status(open.call.status));
        (call, self.change(&id, true))
    }

    /// Ends all calls, and returns those of which the session has been told.
    pub fn close_all(&mut self) -> Vec<ToolCall> {
        self.0.drain().filter_map(|(_, open)| open.is_announced.then_some(open.call)).collect()
    }

    fn change(&mut self, id: &ToolCallId, is_whole: bool) -> Change {
        let Some(open) = self.0.get_mut(id) else { return Change::default() };
        let is_done = matches!(open.call.status, ToolCallStatus::Completed | ToolCallStatus::Failed);
        let starts = (is_whole || is_done) && !std::mem::replace(&mut open.is_announced, true);
        let started = starts.then(|| open.call.clone());
        Change { started, finished: is_done.then(|| self.0.remove(id)).flatten().map(|open| open.call) }
    }
}

fn name_of(title: &str, meta: Option<&Meta>, dialect: Dialect) -> Option<String> {
    let given = NAME_KEYS.iter().find_map(|key| meta?.get(*key)?.as_str());
    given.or(Some(title).filter(|title| dialect.titles_are_names() && !title.is_empty())).map(str::to_owned)
}

/// Whether there is any input but the folder, which OpenCode fills in at once.
fn has_input(input: Option<&Value>) -> bool {
    input.is_some_and(|input| input.as_object().map_or(!input.is_null(), |keys| keys.keys().any(|key| key != "cwd")))
}

/// Changes a request's fields so that they only add to a call. OpenCode's say less than its updates do.
fn keep_what_is_known(fields: &mut ToolCallUpdateFields, known: &ToolCall) {
    fields.kind.take_if(|kind| *kind == ToolKind::Other);
    fields.locations.take_if(|locations| locations.is_empty());
    if let (Some(Value::Object(asked)), Some(Value::Object(known))) = (&mut fields.raw_input, &known.raw_input) {
        *asked = known.clone().into_iter().chain(std::mem::take(asked)).collect();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_request_that_comes_before_its_input_is_judged_with_it() {
        let (mut calls, dialect) = (Calls::default(), Dialect::OpenCode);
        let bare = json!({"toolCallId": "1", "title": "read", "kind": "read", "locations": [], "rawInput": {}});
        assert!(calls.on_call(from_value(bare.clone()).unwrap(), dialect).started.is_none());
        let asked: ToolCallUpdate = from_value(bare).unwrap();
        assert!(calls.lacks_input(&asked));

        let whole = json!({"toolCallId": "1", "status": "in_progress", "rawInput": {"filePath": ".env"}});
        assert!(calls.on_update(from_value(whole).unwrap()).started.is_some() && !calls.lacks_input(&asked));
        let (call, change) = calls.on_request(asked, dialect);
        assert_eq!((call.raw_input, change.started), (Some(json!({"filePath": ".env"})), None));
    }
}
