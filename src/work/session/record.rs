//! Keeps a turn's tool calls for people to look at, bounded in size and without secrets.

use serde_json::Value;

use super::SessionParts;
use crate::agent::AgentEvent;
use crate::base::model::{ChatId, OWNER_CREW, Shown, Time, ToolEffect, ToolUse, Turn};
use crate::base::redact::{Redact, redact};
use crate::base::text::{Lang, clip};
use crate::store::Result;

/// The size limit for one text: a command, a file's content, a result. The middle of a longer one is left out.
const MOST_BYTES: usize = 64 << 10;
/// The size limit for one turn's record. Past it, the turn's calls run unrecorded.
const MOST_TURN_BYTES: usize = 64 << 20;
/// The fixed size that each call counts for, in addition to its texts.
const BYTES_PER_CALL: usize = 4 << 10;
const GIST_CHARS: usize = 160;

/// Stores one turn's tool calls, and counts their size against the turn's limit.
#[derive(Default)]
pub struct Record {
    bytes: usize,
    has_begun: bool,
}

impl Record {
    /// Stores the start or the end of a tool call. The turn matters more than its record, so a failure is only logged.
    pub fn note(&mut self, parts: &SessionParts, turn: &Turn, event: &AgentEvent) {
        let (store, lang) = (&parts.store, parts.config.get().language);
        if !std::mem::replace(&mut self.has_begun, true) {
            // The agent may have been given a new key since the last turn.
            crate::base::config::masking::remember_secrets(&parts.home);
        }
        let stored = match event {
            AgentEvent::ToolStarted(call) if self.bytes < MOST_TURN_BYTES => {
                let call = bounded_call(call, lang);
                self.bytes += BYTES_PER_CALL + call.input.to_string().len();
                store.add_call(turn.id, &call, &gist(&call, lang), Time::now())
            }
            AgentEvent::ToolFinished { id, output, failed } => {
                self.bytes += output.len().min(MOST_BYTES);
                store.end_call(turn.id, id, &bounded(&redact(output), lang), *failed, Time::now())
            }
            _ => return,
        };
        if let Err(error) = stored {
            tracing::warn!("turn {}: a tool call could not be stored: {error}", turn.id);
        }
    }
}

/// Returns a line with a link to the details page, if `http.public_url` is set. Only the owner's own chats get one, as
/// the page shows tools' input and output, and the page itself needs none.
pub fn details_link(parts: &SessionParts, chat: ChatId, shown: Shown) -> Result<Option<String>> {
    match &parts.config.get().http.public_url {
        Some(site) if parts.store.chat(chat).map(|chat| chat.crew == OWNER_CREW && !chat.is_page())? => {
            Ok(Some(parts.config.get().language.details_at(&parts.tokens.link(site, shown, Time::now())?)))
        }
        _ => Ok(None),
    }
}

fn gist(call: &ToolUse, lang: Lang) -> String {
    let text = match &call.effects[..] {
        [] | [ToolEffect::Unknown | ToolEffect::Mcp { .. } | ToolEffect::Delegate] => call.input.to_string(),
        [ToolEffect::Shell { command, .. } | ToolEffect::Typed(command)] => command.clone(),
        [ToolEffect::Read(path) | ToolEffect::Write(path)] => crate::base::paths::tidy_path(path),
        _ => lang.call(call),
    };
    clip(&text, GIST_CHARS)
}

/// Redacts a call and cuts it to size, in that order, as half of a secret would not be recognised.
fn bounded_call(call: &ToolUse, lang: Lang) -> ToolUse {
    let call = call.redacted();
    let mut input = bounded_value(call.input, lang);
    let whole = input.to_string();
    if whole.len() > 4 * MOST_BYTES {
        input = bounded(&whole, lang).into();
    }
    let effects = serde_json::to_value(&call.effects[..call.effects.len().min(100)]).unwrap_or_default();
    let effects = serde_json::from_value(bounded_value(effects, lang)).unwrap_or_default();
    ToolUse { id: call.id, name: clip(&call.name, GIST_CHARS), input, effects }
}

fn bounded_value(value: Value, lang: Lang) -> Value {
    match value {
        Value::String(text) => bounded(&text, lang).into(),
        Value::Array(items) => items.into_iter().map(|item| bounded_value(item, lang)).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, bounded_value(field, lang))).collect(),
        other => other,
    }
}

fn bounded(text: &str, lang: Lang) -> String {
    if text.len() <= MOST_BYTES {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(MOST_BYTES / 2), text.ceil_char_boundary(text.len() - MOST_BYTES / 2));
    format!("{}\n{}\n{}", &text[..head], lang.left_out(text[head..tail].chars().count()), &text[tail..])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::model::Secret;

    #[test]
    fn a_call_loses_its_secrets_and_the_middle_of_a_flood() {
        crate::base::redact::remember(&Secret::new("a-key-in-a-command"));
        let command = format!("echo a-key-in-a-command {} end", "长".repeat(MOST_BYTES));
        let effects = vec![ToolEffect::Shell { command: command.clone(), cwd: None }];
        let call = ToolUse { input: json!({"command": command}), effects, ..ToolUse::default() };
        let kept = bounded_call(&call, Lang::En);
        let command = kept.input["command"].as_str().unwrap();
        assert!(command.starts_with("echo *** 长") && command.contains("left out") && command.ends_with("长 end"));
        assert_eq!(kept.effects, [ToolEffect::Shell { command: command.into(), cwd: None }]);
        let many = ToolUse { input: json!(vec!["word"; 200_000]), ..ToolUse::default() };
        assert!(bounded_call(&many, Lang::En).input.to_string().len() < 2 * MOST_BYTES);
    }
}
