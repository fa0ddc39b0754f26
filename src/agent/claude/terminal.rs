//! Starts Claude Code's terminal interface in a pane, reads its transcript and answers its hooks.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::{fs, io};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::effects::tool_use;
use super::frame::{Block, Content, Tokens};
use super::verdict::Verdict;
use super::{Past, history, sort};
use crate::agent::bridge::SERVER;
use crate::agent::literal::{SkillNames, Surroundings};
use crate::agent::pane::folder::{Bookmark, PaneFolder, Whereabouts};
use crate::agent::pane::keyboard::{Keyboard, Layout};
use crate::agent::pane::runs::Entry;
use crate::agent::pane::{Controls, Dialect, Place, Status, dialog_answer, not_opened, notice_command, shell_line};
use crate::agent::permission::{Events, request_permission};
use crate::agent::{AgentError, AgentEvent, Bridge, Launch, PromptText, RunEnd};
use crate::base::model::{ModelName, Pricing, Spent, Time, ToolEffect, Usage};
use crate::base::process::PaneProcess;

pub static LAYOUT: Layout = Layout {
    // Its lists and its past prompts have the same sign, but an ordinary space.
    prompt: "❯\u{a0}",
    shell_prompt: "!\u{a0}",
    shows_cursor: false,
    titles_when_ready: false,
    set_aside: "C-s",
    image: |path| path.display().to_string(),
};

/// The tools that open a dialog unless a hook answers them.
const QUESTIONS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];

/// The `Dialect` for Claude Code, with the counts that keep usage from being billed twice.
pub struct ClaudeDialect {
    folder: PathBuf,
    tally: Tally,
    /// The time of the first record that was read. What subagents did before it is the past.
    began: Option<Time>,
    /// How far each subagent's transcript has been read.
    subagents: HashMap<PathBuf, (Bookmark, Tally)>,
}

/// The last message of a transcript, and its output so far. Each block of a message has a record of its own, which
/// repeats all that the message has cost.
#[derive(Default)]
struct Tally(Option<String>, u64);

impl Tally {
    /// Returns what this record adds.
    fn count(&mut self, id: Option<String>, total: Usage) -> Usage {
        let Tally(earlier_id, earlier_output) = std::mem::replace(self, Tally(id, total.output));
        let more = Usage { output: total.output.saturating_sub(earlier_output), ..usage_of(Tokens::default()) };
        if earlier_id == self.0 { more } else { total }
    }
}

#[derive(Deserialize)]
struct Call {
    hook_event_name: String,
    #[serde(default)]
    tool_use_id: String,
    tool_name: String,
    tool_input: Value,
    cwd: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    subtype: String,
    is_sidechain: bool,
    is_meta: bool,
    is_compact_summary: bool,
    is_api_error_message: bool,
    api_error_status: Option<u16>,
    error: Value,
    origin: Option<Origin>,
    message: Message,
    attachment: Attachment,
    compact_metadata: Compaction,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Option<String>,
    model: String,
    content: Content,
    usage: Tokens,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attachment {
    r#type: String,
    prompt: Value,
    origin: Option<Origin>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Compaction {
    post_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Origin {
    kind: String,
}

/// Returns the value of `hooks` for its settings.
pub fn hooks(notice: &[String], gate: &[String], bridge: &Bridge) -> Map<String, Value> {
    let notice = json!({"type": "command", "command": shell_line(notice)});
    let gate = json!({"type": "command", "command": shell_line(gate), "timeout": bridge.hook_timeout().as_secs()});
    let notices = ["SessionStart", "UserPromptSubmit", "Stop"].map(|event| (event, &notice));
    let all = notices.into_iter().chain(["PreToolUse", "PermissionRequest"].map(|event| (event, &gate)));
    all.map(|(event, hook)| (event.to_owned(), json!([{"hooks": [hook]}]))).collect()
}

impl ClaudeDialect {
    pub fn new(launch: &Launch) -> ClaudeDialect {
        ClaudeDialect { folder: launch.folder.clone(), tally: Tally::default(), began: None, subagents: HashMap::new() }
    }

    fn on_assistant(&mut self, Message { id, model, content, usage }: Message) -> Vec<Entry> {
        let total = usage_of(usage);
        let block = |block| match block {
            Block::Text { text } => Some(Entry::Said(text)),
            Block::Thinking { thinking } => Some(Entry::Thought(thinking)),
            Block::ToolUse { id, name, input } => Some(Entry::ToolStarted(tool_use(id, name, input, None))),
            _ => None,
        };
        let spent = Entry::Spent(Some(ModelName::parse(&model)), self.tally.count(id, total));
        let context = Entry::Context { tokens: Some(total.total()), window: None };
        content.into_blocks().into_iter().filter_map(block).chain([spent, context]).collect()
    }
}

impl Record {
    /// Parses a line of the transcript into its kind, its time and the record.
    fn parse(line: &[u8]) -> Option<(&str, Time, Record)> {
        #[derive(Deserialize)]
        struct Head<'a> {
            r#type: &'a str,
            timestamp: &'a str,
        }
        let Head { r#type: kind, timestamp } = serde_json::from_slice(line).ok()?;
        // Other kinds have fields of the same names, and some repeat the whole conversation.
        ["user", "assistant", "system", "attachment"].contains(&kind).then_some(())?;
        let at = Time(timestamp.parse::<jiff::Timestamp>().ok()?.as_millisecond());
        Some((kind, at, serde_json::from_slice(line).ok()?))
    }
}

fn usage_of(tokens: Tokens) -> Usage {
    let [input, output, cache_read, cache_write] =
        [tokens.input_tokens, tokens.output_tokens, tokens.cache_read_input_tokens, tokens.cache_creation_input_tokens]
            .map(Option::unwrap_or_default);
    Usage { input, output, cache_read, cache_write, cost_usd: 0.0, pricing: Pricing::Unknown }
}

fn on_user(content: Content, origin: Option<Origin>) -> Vec<Entry> {
    let (mut entries, mut texts) = (Vec::new(), Vec::new());
    for block in content.into_blocks() {
        match block {
            Block::Text { text } => texts.push(text),
            Block::ToolResult { tool_use_id: id, content, is_error } => {
                let output = content.map(Content::text).unwrap_or_default();
                entries.push(Entry::ToolFinished { id, output, failed: is_error == Some(true) });
            }
            _ => {}
        }
    }
    let text = texts.join("\n");
    entries.extend(match origin {
        Some(Origin { kind }) if kind == "human" => Some(Entry::Prompt(text)),
        Some(_) => Some(Entry::Woke),
        None if text.starts_with("[Request interrupted") => Some(Entry::End(RunEnd::Aborted)),
        None if text.starts_with("<local-command-std") => Some(Entry::CommandDone),
        None if text.is_empty() || text.starts_with('<') || !entries.is_empty() => None,
        None => Some(Entry::Prompt(text)),
    });
    entries
}

impl Dialect for ClaudeDialect {
    fn arguments(&self, launch: &Launch, pane_folder: &PaneFolder) -> Result<Vec<OsString>, AgentError> {
        let Launch { bridge, model_choice, instructions, .. } = launch;
        // Its view of agents would move the conversation to a process outside the pane.
        let hooks = hooks(&notice_command(bridge, pane_folder), &bridge.hook_command(), bridge);
        let settings = json!({"hooks": hooks, "disableAgentView": true, "env": launch.provision.settings_env});
        let file = pane_folder.0.join("settings.json");
        fs::write(&file, settings.to_string()).map_err(not_opened)?;
        let mut server = bridge.mcp_server();
        // Otherwise the model must search for them first.
        server["alwaysLoad"] = true.into();
        let servers = json!({"mcpServers": {SERVER: server}}).to_string();
        let mut words = ["--mcp-config", &servers, "--permission-mode", "default"].map(str::to_owned).to_vec();
        words.extend(["--append-system-prompt".into(), instructions.clone()]);
        words.extend(model_choice.model.iter().map(|model| format!("--model={model}")));
        words.extend(model_choice.effort.map(|effort| format!("--effort={}", effort.name())));
        words.extend(Past::of(launch)?.into_iter().flat_map(|past| past.args));
        Ok(words.into_iter().map(Into::into).chain(["--settings".into(), file.into()]).collect())
    }

    fn controls(&self, _: &PaneFolder, place: Place, agent: PaneProcess) -> Box<dyn Controls> {
        Box::new(Keyboard::new(&LAYOUT, place, agent))
    }

    fn escape(&self, text: &PromptText, surroundings: &Surroundings, skills: &SkillNames) -> String {
        text.for_claude_terminal(surroundings, skills)
    }

    fn skill_sign(&self) -> Option<char> {
        Some('/')
    }

    fn parse(&mut self, line: &[u8], read: &Bookmark) -> Vec<Entry> {
        let Some((kind, at, record)) = Record::parse(line).filter(|(_, at, _)| *at >= read.since) else {
            return Vec::new();
        };
        self.began.get_or_insert(at);
        let Record { message, attachment, origin, .. } = record;
        match (kind, record.subtype.as_str()) {
            _ if record.is_sidechain || record.is_compact_summary => Vec::new(),
            ("assistant", _) if record.is_api_error_message => {
                let error = sort(record.error.as_str(), record.api_error_status, &message.content.text());
                vec![Entry::End(RunEnd::Failed(error))]
            }
            ("assistant", _) if !message.model.starts_with('<') => self.on_assistant(message),
            ("user", _) if !record.is_meta || origin.is_some() => on_user(message.content, origin),
            ("attachment", _) if attachment.r#type == "queued_command" => {
                on_user(serde_json::from_value(attachment.prompt).unwrap_or_default(), attachment.origin)
            }
            ("system", "turn_duration") => {
                let mut entries = self.spent_by_subagents(read);
                entries.push(Entry::End(RunEnd::Completed));
                entries
            }
            ("system", "local_command") => vec![Entry::CommandDone],
            ("system", "compact_boundary") => {
                vec![Entry::Compacted, Entry::Context { tokens: record.compact_metadata.post_tokens, window: None }]
            }
            _ => Vec::new(),
        }
    }

    /// Reads the subagents' transcripts, which are in a folder beside the agent's.
    fn spent_by_subagents(&mut self, read: &Bookmark) -> Vec<Entry> {
        let Some(since) = self.began else { return Vec::new() };
        let files = fs::read_dir(read.transcript.with_extension("").join("subagents")).into_iter().flatten().flatten();
        let mut entries = Vec::new();
        for path in files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|end| end == "jsonl")) {
            let from_start =
                |path: &PathBuf| (Bookmark { transcript: path.clone(), offset: 0, since }, Tally::default());
            let (bookmark, tally) = self.subagents.entry(path).or_insert_with_key(from_start);
            let Some(mut reader) = bookmark.open() else { continue };
            while let Some(line) = bookmark.next_line(&mut reader) {
                if let Some(("assistant", at, Record { message, .. })) = Record::parse(&line)
                    && at >= since
                {
                    let (model, usage) = (ModelName::parse(&message.model), usage_of(message.usage));
                    entries
                        .push(Entry::SpentAside(Spent { model: Some(model), usage: tally.count(message.id, usage) }));
                }
            }
        }
        entries
    }

    fn remember(&self, whereabouts: &Whereabouts) -> io::Result<()> {
        history::remember(&self.folder, &whereabouts.bookmark.transcript)
    }

    fn answer(&self, payload: Value, for_chat: bool, events: Events) -> BoxFuture<'static, Option<Value>> {
        let answer = async move {
            let Call { hook_event_name, tool_use_id, tool_name, tool_input, cwd } = Call::deserialize(payload).ok()?;
            let mut call = tool_use(tool_use_id, tool_name, tool_input, cwd.as_deref());
            let is_question = QUESTIONS.contains(&call.name.as_str());
            Some(match hook_event_name.as_str() {
                "PreToolUse" if for_chat || !is_question => Verdict::seek(call, &events).await.for_hook(),
                // The call has passed the gate, yet a rule or a mode of its own opens a dialog.
                "PermissionRequest" if !is_question => {
                    call.effects.push(ToolEffect::Escalate("Claude Code: permissions".into()));
                    dialog_answer(request_permission(AgentEvent::Permit, call, &events).await)
                }
                _ => json!({}),
            })
        };
        answer.boxed()
    }

    /// Reads the status from the file that each of its processes keeps, in the home that also has the transcript.
    fn status(&self, whereabouts: Option<&Whereabouts>) -> Option<Status> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Process {
            session_id: String,
            status: String,
            started_at: u64,
        }
        let Some(Whereabouts { history, bookmark, .. }) = whereabouts else { return Some(Status::Starting) };
        let files = fs::read_dir(bookmark.transcript.ancestors().nth(3)?.join("sessions")).ok()?.flatten();
        let files = files.map(|file| file.path()).filter(|file| file.extension().is_some_and(|end| end == "json"));
        let all = files.filter_map(|file| serde_json::from_slice::<Process>(&fs::read(file).ok()?).ok());
        // One that was killed leaves its file behind.
        match all.filter(|one| one.session_id == *history).max_by_key(|one| one.started_at)?.status.as_str() {
            "idle" | "shell" => Some(Status::Idle),
            "busy" => Some(Status::Busy),
            "waiting" => Some(Status::Dialog),
            _ => None,
        }
    }
}
