//! Drives omp's terminal interface through our extension `terminal.js`. That needs no key presses, and its journal
//! serves as the transcript.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use async_trait::async_trait;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use super::form::Form;
use super::frame::{Frame, RunFrame};
use super::{Gate, extension, history};
use crate::agent::image::Image;
use crate::agent::literal::{SkillNames, Surroundings};
use crate::agent::pane::folder::{Bookmark, Note, PaneFolder, Whereabouts};
use crate::agent::pane::runs::Entry;
use crate::agent::pane::{
    ANSWERED_IN_CHAT, Controls, Dialect, Input, Obstacle, Place, ask_in_chat, not_opened, notice_command,
};
use crate::agent::permission::{Events, UNANSWERED, request_permission};
use crate::agent::{AgentError, AgentEvent, Bridge, Launch, Permission, PromptText, RunEnd, ToolCall, ToolSpec};
use crate::base::model::{Effort, Spent};
use crate::base::process::PaneProcess;

pub const SOURCE: &str = include_str!("terminal.js");
const TAKE_PATIENCE: Duration = Duration::from_secs(1);

/// The `Dialect` that reads the journal of `terminal.js`, and gives it orders through a file.
pub struct OmpDialect {
    folder: PathBuf,
    gate: Gate,
    /// What a message that was cut short said, and why. It counts only if no other attempt follows.
    broken: Option<(String, RunEnd)>,
}

/// The argument of the extension.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Setup<'a> {
    folder: &'a Path,
    by_hand: bool,
    notice: Vec<String>,
    hook: Vec<String>,
    patience_ms: u64,
    tools: &'a [ToolSpec],
    effort: Option<Effort>,
}

/// A line of the journal that is not one of omp's own frames.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Record {
    Prompt { text: String },
    Thought { text: String },
    Woke,
    Compacted { tokens: Option<u64> },
    Done,
    End { tokens: Option<u64>, window: Option<u64> },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    Abort,
    Compact,
    Message(Vec<Value>),
}

impl Note for Order {
    const FILE: &str = "input.json";
}

struct Orders {
    pane_folder: PaneFolder,
    place: Place,
}

impl Setup<'_> {
    pub fn by_hand<'a>(panes: &'a Path, command: &[String], bridge: &Bridge) -> Setup<'a> {
        let (notice, hook, patience_ms) = (command.to_vec(), command.to_vec(), extension::patience_ms(bridge));
        Setup { folder: panes, by_hand: true, notice, hook, patience_ms, tools: &[], effort: None }
    }
}

impl OmpDialect {
    pub fn new(launch: &Launch) -> OmpDialect {
        OmpDialect { folder: launch.folder.clone(), gate: Gate::new(launch), broken: None }
    }

    fn write_extensions(&self, launch: &Launch, pane_folder: &PaneFolder) -> io::Result<Vec<OsString>> {
        let Launch { bridge, model_choice, tools, .. } = launch;
        fs::create_dir_all(&self.folder)?;
        let mut args = history::history_arguments(&self.folder, launch.lineage.as_ref())?;
        args.extend(extension::gate_arguments(&pane_folder.0, bridge)?);
        if let Some(model) = &model_choice.model {
            args.extend(extension::role_arguments(&pane_folder.0, &model.to_string())?);
        }
        let own = Setup::by_hand(&pane_folder.0, &bridge.hook_command(), bridge);
        let setup = Setup {
            by_hand: false,
            notice: notice_command(bridge, pane_folder),
            tools,
            effort: model_choice.effort,
            ..own
        };
        args.extend(extension::load(&pane_folder.0.join("pane.js"), SOURCE, json!(setup))?);
        Ok(args)
    }

    fn on_frame(&mut self, frame: Frame) -> Vec<Entry> {
        match frame {
            Frame::ToolStarted(call) => vec![Entry::ToolStarted(self.gate.tool_use(call))],
            Frame::Run(RunFrame::ToolFinished { id, output, failed }) => {
                vec![Entry::ToolFinished { id, output, failed }]
            }
            Frame::Run(RunFrame::SubagentUsage(model, usage)) => vec![Entry::SpentAside(Spent { model, usage })],
            Frame::Run(RunFrame::Assistant(message, end)) => {
                let mut entries = vec![Entry::Spent(message.model, message.usage)];
                self.broken = None;
                match end {
                    RunEnd::Completed => entries.extend(said(message.text)),
                    end => self.broken = Some((message.text, end)),
                }
                entries
            }
            _ => Vec::new(),
        }
    }
}

fn said(text: String) -> Option<Entry> {
    (!text.trim().is_empty()).then_some(Entry::Said(text))
}

impl Dialect for OmpDialect {
    fn arguments(&self, launch: &Launch, pane_folder: &PaneFolder) -> Result<Vec<OsString>, AgentError> {
        let mut args = self.write_extensions(launch, pane_folder).map_err(not_opened)?;
        args.extend([
            "--allow-home".into(),
            "--append-system-prompt".into(),
            format!("\n{}", launch.instructions).into(),
        ]);
        Ok(args)
    }

    fn controls(&self, pane_folder: &PaneFolder, place: Place, _: PaneProcess) -> Box<dyn Controls> {
        Box::new(Orders { pane_folder: pane_folder.clone(), place })
    }

    fn escape(&self, text: &PromptText, _: &Surroundings, _: &SkillNames) -> String {
        text.for_omp()
    }

    fn shows_retries_on_screen(&self) -> bool {
        false
    }

    fn parse(&mut self, line: &[u8], _: &Bookmark) -> Vec<Entry> {
        let line = String::from_utf8_lossy(line);
        match serde_json::from_str(&line) {
            Ok(Record::Prompt { text }) => vec![Entry::Prompt(text)],
            Ok(Record::Thought { text }) => vec![Entry::Thought(text)],
            Ok(Record::Woke) => vec![Entry::Woke],
            Ok(Record::Compacted { tokens }) => {
                vec![Entry::SpentAside(Spent::unknown()), Entry::Compacted, Entry::Context { tokens, window: None }]
            }
            Ok(Record::Done) => vec![Entry::CommandDone],
            Ok(Record::End { tokens, window }) => {
                let (text, end) = self.broken.take().unwrap_or((String::new(), RunEnd::Completed));
                said(text).into_iter().chain([Entry::Context { tokens, window }, Entry::End(end)]).collect()
            }
            Err(_) => Frame::parse(&line).ok().flatten().map(|frame| self.on_frame(frame)).unwrap_or_default(),
        }
    }

    fn remember(&self, whereabouts: &Whereabouts) -> io::Result<()> {
        history::adopt(&self.folder, whereabouts.history.as_ref())
    }

    fn answer(&self, mut payload: Value, for_chat: bool, events: Events) -> BoxFuture<'static, Option<Value>> {
        let gate = self.gate.clone();
        let answer = async move {
            if let Some(retry) = super::retry::reported_in(&payload) {
                if for_chat {
                    let _ = events.send(AgentEvent::Retrying(retry));
                }
                return Some(json!({}));
            }
            if let Some(name) = payload["tool"].as_str().map(str::to_owned) {
                let (reply, result) = oneshot::channel();
                let _ = events.send(AgentEvent::Call(ToolCall { name, arguments: payload["arguments"].take(), reply }));
                let result = result.await.ok()?;
                return Some(json!({"failed": result.is_err(), "text": result.unwrap_or_else(|why| why)}));
            }
            let call = gate.tool_use(serde_json::from_value(payload).ok()?);
            let permission = match call.name.as_str() {
                "ask" if for_chat => match call.input["html"].as_str() {
                    Some(html) => fill_in_chat(Form::parse(html), &events).await,
                    None => ask_in_chat(&call.input, &events).await,
                },
                _ => request_permission(AgentEvent::Permit, call, &events).await?,
            };
            Some(match permission {
                Permission::Granted => json!({"allow": true}),
                Permission::Refused(reason) => json!({"allow": false, "reason": reason}),
            })
        };
        answer.boxed()
    }
}

/// Asks a form's questions in the chat. As `ask_in_chat` does, it refuses the call with the answers.
async fn fill_in_chat(mut form: Form, events: &Events) -> Permission {
    loop {
        let (reply, answer) = oneshot::channel();
        let Some(question) = form.question(reply) else { break };
        let _ = events.send(AgentEvent::Ask(question));
        if answer.await.ok().and_then(|answer| form.answer(answer)).is_none() {
            return Permission::Refused(UNANSWERED.into());
        }
    }
    Permission::Refused(format!("{ANSWERED_IN_CHAT}\n{}", Value::from(form.data)))
}

impl Orders {
    async fn give(&self, order: Order) -> Result<(), Obstacle> {
        // An omp whose pane has just been closed would still take it.
        if !self.is_ready().await || self.place.look().await.is_err() || self.pane_folder.write(&order).is_err() {
            return Err(Obstacle::NotReady);
        }
        let began = Instant::now();
        while self.pane_folder.has::<Order>() && began.elapsed() < TAKE_PATIENCE {
            sleep(Duration::from_millis(10)).await;
        }
        if self.pane_folder.remove::<Order>() { Err(Obstacle::NotReady) } else { Ok(()) }
    }
}

#[async_trait]
impl Controls for Orders {
    async fn is_ready(&self) -> bool {
        self.pane_folder.has::<Whereabouts>()
    }

    async fn enter(&mut self, input: Input<'_>) -> Result<(), Obstacle> {
        let Input::Message(prompt, escape) = input else { return self.give(Order::Compact).await };
        let mut text = prompt.text.clone();
        let images = Image::read_all(&prompt.images, &mut text).await.into_iter();
        let images =
            images.map(|Image { data, mime_type }| json!({"type": "image", "data": data, "mimeType": mime_type}));
        self.give(Order::Message([json!({"type": "text", "text": escape(&text)})].into_iter().chain(images).collect()))
            .await
    }

    async fn interrupt(&mut self) {
        // The driver tries again.
        let _ = self.give(Order::Abort).await;
    }
}
