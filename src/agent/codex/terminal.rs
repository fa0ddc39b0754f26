//! Starts Codex's terminal interface in a pane, reads its transcript and answers its hooks.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::effects::{self, HookedCall};
use super::history::{Bookmark, home};
use super::{commits, hook, tools_server};
use crate::agent::bridge::SERVER;
use crate::agent::errors::of_model_call;
use crate::agent::literal::{SkillNames, Surroundings};
use crate::agent::pane::folder::{self, PaneFolder, Whereabouts};
use crate::agent::pane::keyboard::{Keyboard, Layout};
use crate::agent::pane::runs::Entry;
use crate::agent::pane::{
    Controls, Dialect, Place, ask_in_chat, dialog_answer, not_opened, notice_command, shell_line,
};
use crate::agent::permission::{Events, request_permission};
use crate::agent::{AgentError, AgentEvent, Bridge, Launch, Permission, PromptText, RunEnd};
use crate::base::model::{Lineage, ModelName, Pricing, Spent, ToolEffect, ToolUse, Usage};
use crate::base::process::PaneProcess;
use crate::base::text::shell_word;

pub static LAYOUT: Layout = Layout {
    prompt: "› ",
    shell_prompt: "! ",
    shows_cursor: true,
    titles_when_ready: true,
    set_aside: "C-c",
    image: |path| shell_word(path),
};

/// How Codex names the command line as the source of a hook.
const FLAGS: &str = "/<session-flags>/config.toml";

/// The `Dialect` that reads Codex's rollout file as the transcript.
pub struct CodexDialect {
    folder: PathBuf,
    workspace: PathBuf,
    instructions: String,
    /// Whether a turn is under way. A compaction spends between turns.
    is_in_turn: bool,
}

/// One of our hooks, as it goes into Codex's settings.
pub struct Hook {
    pub event: &'static str,
    pub handler: Value,
}

#[derive(Deserialize)]
#[serde(tag = "type", content = "payload", rename_all = "snake_case")]
enum Record {
    EventMsg(Payload),
    ResponseItem(Payload),
    #[serde(rename = "token_usage_record")]
    Spent {
        model: String,
        usage: Tokens,
    },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Payload {
    ItemCompleted {
        item: Item,
    },
    FunctionCall {
        call_id: String,
        name: String,
        arguments: String,
    },
    CustomToolCall {
        call_id: String,
        name: String,
        input: String,
    },
    #[serde(alias = "custom_tool_call_output")]
    FunctionCallOutput {
        call_id: String,
        output: Value,
    },
    TokenCount {
        info: Counts,
    },
    TaskComplete {
        error: Option<Failure>,
    },
    TurnAborted {},
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Item {
    UserMessage { content: Vec<Part> },
    AgentMessage { content: Vec<Part> },
    Reasoning { summary_text: Vec<String> },
    ContextCompaction {},
}

#[derive(Deserialize)]
struct Part {
    text: Option<String>,
}

#[derive(Deserialize)]
struct Counts {
    last_token_usage: Tokens,
    model_context_window: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    total_tokens: u64,
    /// Includes those that were read from the cache or written to it.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    output_tokens: u64,
}

#[derive(Deserialize)]
struct Failure {
    message: String,
}

pub fn hooks(notice: &[String], gate: &[String], bridge: &Bridge) -> [Hook; 4] {
    let handler = |words, secs: u64| json!({"type": "command", "command": shell_line(words), "timeout": secs});
    let (notice, ask) = (handler(notice, 60), handler(gate, bridge.hook_timeout().as_secs()));
    let mut gate = ask.clone();
    gate["onFailure"] = "block".into();
    [
        Hook { event: "SessionStart", handler: notice.clone() },
        Hook { event: "UserPromptSubmit", handler: notice },
        Hook { event: "PreToolUse", handler: gate },
        Hook { event: "PermissionRequest", handler: ask },
    ]
}

impl Hook {
    /// Returns the entry of `hooks.state` that trusts this very hook. If Codex computes another hash, it asks in the
    /// terminal.
    pub fn trust(&self) -> Value {
        let mut identity = json!({"event_name": label(self.event), "hooks": [self.handler]});
        identity["hooks"][0]["async"] = false.into();
        identity.sort_all_objects();
        json!({"enabled": true, "trusted_hash": format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())))})
    }
}

/// Finds a thread's transcript. They are kept in folders by year, month and day.
fn rollout(folder: &Path, thread: &str, levels: u32) -> Option<PathBuf> {
    let mut paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    match levels.checked_sub(1) {
        Some(levels) => paths.find_map(|path| rollout(&path, thread, levels)),
        None => paths.find(|path| path.to_string_lossy().ends_with(&format!("-{thread}.jsonl"))),
    }
}

/// Returns an event's name as it is spelt in `hooks.state`.
pub fn label(event: &str) -> String {
    let word_begins =
        |(at, letter): (usize, char)| (at > 0 && letter.is_uppercase()).then_some('_').into_iter().chain([letter]);
    event.char_indices().flat_map(word_begins).collect::<String>().to_lowercase()
}

pub fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Object(fields) => {
            toml_edit::Value::from_iter(fields.iter().map(|(key, value)| (key.as_str(), inline(value))))
        }
        Value::Array(items) => items.iter().map(inline).collect(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().unwrap_or(i64::MAX).into(),
        text => text.as_str().unwrap_or_default().into(),
    }
}

impl CodexDialect {
    pub fn new(launch: &Launch) -> CodexDialect {
        let (folder, workspace) = (launch.folder.clone(), launch.workspace.clone());
        CodexDialect { folder, workspace, instructions: launch.instructions.clone(), is_in_turn: false }
    }

    fn call(&self, id: String, name: String, input: Value) -> Entry {
        let effects = match input["cmd"].as_str() {
            Some(script) => effects::of_script(script, &self.workspace),
            None => effects::of_tool(&name, &input, &self.workspace),
        };
        Entry::ToolStarted(ToolUse { id, name, input, effects })
    }

    fn on_payload(&mut self, payload: Payload) -> Vec<Entry> {
        let text = |parts: Vec<Part>| parts.into_iter().filter_map(|part| part.text).collect::<Vec<_>>().join("\n");
        let entry = match payload {
            Payload::ItemCompleted { item: Item::UserMessage { content } } => Entry::Prompt(text(content)),
            Payload::ItemCompleted { item: Item::AgentMessage { content } } => Entry::Said(text(content)),
            Payload::ItemCompleted { item: Item::Reasoning { summary_text } } => {
                Entry::Thought(summary_text.join("\n"))
            }
            Payload::ItemCompleted { item: Item::ContextCompaction {} } => Entry::Compacted,
            Payload::FunctionCall { call_id, name, arguments } => {
                self.call(call_id, name, serde_json::from_str(&arguments).unwrap_or_default())
            }
            Payload::CustomToolCall { call_id, name, input } => self.call(call_id, name, json!({"command": input})),
            Payload::FunctionCallOutput { call_id: id, output } => {
                let output =
                    output.as_str().map(str::to_owned).or_else(|| serde_json::from_value(output).ok().map(text));
                Entry::ToolFinished { id, output: output.unwrap_or_default(), failed: false }
            }
            Payload::TokenCount { info } => {
                Entry::Context { tokens: Some(info.last_token_usage.total_tokens), window: info.model_context_window }
            }
            Payload::TaskComplete { error: None } => Entry::End(RunEnd::Completed),
            Payload::TaskComplete { error: Some(Failure { message }) } => {
                Entry::End(RunEnd::Failed(of_model_call(None, message.trim_start_matches("unexpected status "))))
            }
            Payload::TurnAborted {} => Entry::End(RunEnd::Aborted),
        };
        match &entry {
            Entry::Prompt(_) | Entry::Said(_) | Entry::ToolStarted(_) => self.is_in_turn = true,
            Entry::End(_) => self.is_in_turn = false,
            _ => {}
        }
        // A subagent keeps its usage in a transcript of its own, which is not read.
        let delegates = matches!(&entry, Entry::ToolStarted(call) if call.effects.contains(&ToolEffect::Delegate));
        [entry].into_iter().chain(delegates.then(|| Entry::SpentAside(Spent::unknown()))).collect()
    }
}

impl Dialect for CodexDialect {
    fn arguments(&self, launch: &Launch, pane_folder: &PaneFolder) -> Result<Vec<OsString>, AgentError> {
        let Launch { bridge, model_choice, instructions, .. } = launch;
        let past = match (Bookmark::read(&launch.folder), &launch.lineage) {
            (Some(own), _) => Some(("resume", own.thread)),
            (None, Some(Lineage::Fork(folder))) => Bookmark::read(folder).map(|other| ("fork", other.thread)),
            (None, Some(Lineage::Resume(id))) => Some(("resume", id.clone())),
            (None, None) => None,
        };
        let is_elsewhere = |thread: &str| {
            let was_on_ours =
                rollout(&home().join("sessions"), thread, 3).is_some_and(|file| super::provider::is_used_by(&file));
            was_on_ours != super::provider::is_defined(&launch.provision)
        };
        let past = past.map(|(verb, thread)| (if is_elsewhere(&thread) { "fork" } else { verb }, thread));
        // Its hooks first say where it is when it gets a message, and a compaction may come before that.
        if let Some(("resume", thread)) = &past
            && let Some(transcript) = rollout(&home().join("sessions"), thread, 3)
        {
            let bookmark = folder::Bookmark::at_end_of(transcript);
            pane_folder
                .write(&Whereabouts { history: thread.clone(), bookmark, context_window: None, folder: None })
                .map_err(not_opened)?;
        }
        let hooks = hooks(&notice_command(bridge, pane_folder), &bridge.hook_command(), bridge);
        let trusted = hooks.iter().map(|hook| (format!("{FLAGS}:{}:0:0", label(hook.event)), hook.trust())).collect();
        let mut settings = vec![
            ("hooks.state".to_owned(), Value::Object(trusted)),
            ("features.hooks".into(), true.into()),
            // What is typed into a terminal that it has opened would pass no hook.
            ("features.unified_exec_tty".into(), false.into()),
            ("features.default_mode_request_user_input".into(), true.into()),
            ("approvals_reviewer".into(), "user".into()),
            ("check_for_update_on_startup".into(), false.into()),
            ("developer_instructions".into(), instructions.as_str().into()),
            (format!("mcp_servers.{SERVER}"), tools_server(bridge)),
        ];
        settings.extend(hooks.map(|hook| (format!("hooks.{}", hook.event), json!([{"hooks": [hook.handler]}]))));
        settings.extend(commits::for_terminal(&launch.workspace));
        settings.extend(model_choice.effort.map(|effort| ("model_reasoning_effort".into(), effort.name().into())));

        let mut words: Vec<String> = past.into_iter().flat_map(|(verb, thread)| [verb.to_owned(), thread]).collect();
        // Its shared server would run the tools outside the pane, without the session's rights.
        words.push("--no-daemon".into());
        words.extend(model_choice.model.iter().map(|model| format!("--model={model}")));
        words.extend(settings.iter().flat_map(|(key, value)| ["-c".into(), format!("{key}={}", inline(value))]));
        Ok(words.into_iter().map(Into::into).collect())
    }

    fn controls(&self, _: &PaneFolder, place: Place, agent: PaneProcess) -> Box<dyn Controls> {
        Box::new(Keyboard::new(&LAYOUT, place, agent))
    }

    fn escape(&self, text: &PromptText, _: &Surroundings, skills: &SkillNames) -> String {
        text.for_codex_terminal(skills)
    }

    fn skill_sign(&self) -> Option<char> {
        Some('$')
    }

    fn reads_mentioned_files(&self) -> bool {
        false
    }

    fn parse(&mut self, line: &[u8], _: &folder::Bookmark) -> Vec<Entry> {
        match serde_json::from_slice(line) {
            Ok(Record::EventMsg(payload) | Record::ResponseItem(payload)) => self.on_payload(payload),
            Ok(Record::Spent { model, usage }) => {
                let (cache_read, cache_write) = (usage.cached_input_tokens, usage.cache_write_input_tokens);
                let input = usage.input_tokens.saturating_sub(cache_read).saturating_sub(cache_write);
                let (output, pricing) = (usage.output_tokens, Pricing::Unknown);
                let usage = Usage { input, output, cache_read, cache_write, cost_usd: 0.0, pricing };
                let model = Some(ModelName::parse(&model));
                vec![if self.is_in_turn {
                    Entry::Spent(model, usage)
                } else {
                    Entry::SpentAside(Spent { model, usage })
                }]
            }
            Err(_) => Vec::new(),
        }
    }

    fn remember(&self, whereabouts: &Whereabouts) -> io::Result<()> {
        match Bookmark::read(&self.folder) {
            Some(known) if known.thread == whereabouts.history => Ok(()),
            _ => Bookmark { thread: whereabouts.history.clone(), instructions: self.instructions.clone() }
                .write(&self.folder),
        }
    }

    fn answer(&self, mut payload: Value, for_chat: bool, events: Events) -> BoxFuture<'static, Option<Value>> {
        let answer = async move {
            if payload["hook_event_name"] == "PreToolUse" {
                let call = HookedCall::deserialize(payload).ok()?.tool_use();
                return Some(hook::output(&match call.name.as_str() {
                    "request_user_input" if for_chat => ask_in_chat(&call.input, &events).await,
                    _ => request_permission(AgentEvent::Permit, call, &events).await?,
                }));
            }
            // The call has passed the gate, and now Codex's own dialog is due. That comes without the call's id.
            payload.as_object_mut()?.entry("tool_use_id").or_insert("".into());
            let mut call = HookedCall::deserialize(payload).ok()?.tool_use();
            if call.name.starts_with("mcp__") {
                return Some(dialog_answer(Some(Permission::Granted)));
            }
            call.effects
                .push(ToolEffect::Escalate(call.input["description"].as_str().unwrap_or("(Codex sandbox)").into()));
            Some(dialog_answer(request_permission(AgentEvent::Permit, call, &events).await))
        };
        answer.boxed()
    }
}
