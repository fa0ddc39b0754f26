//! Runs an agent's own terminal interface in a tmux pane, as one more `Agent`.
//!
//! A pane outlives the daemon, so all that is known of it is in its `PaneFolder`. The `driver` follows its transcript,
//! and `runs` sorts that into the chat's turns and those typed in the terminal. What differs between agents is their
//! `Dialect`.

mod asking;
mod by_hand;
mod dialog;
mod driver;
pub(super) mod folder;
mod handle;
pub(super) mod keyboard;
mod panes;
mod retry_line;
pub(super) mod runs;
pub mod sync;
mod tmux;

use std::ffi::OsString;
use std::io;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::asking::DialogQuestion;
pub use self::by_hand::{is_claimed, on_hook_by_hand, on_hook_in_pane};
use self::dialog::Dialog;
pub use self::dialog::DialogAnswer;
use self::folder::{Bookmark, PaneFolder, Whereabouts};
pub use self::handle::Pane;
pub use self::panes::{Opening, Panes};
use self::runs::Entry;
pub use self::tmux::{Place, TMUX};
use super::exit::{Exit, read_tail};
use super::literal::{SkillNames, Surroundings};
use super::permission::{Events, Menu, UNANSWERED};
use super::{AgentError, AgentMessage, Bridge, Launch, Permission, Prompt, PromptText, RunEnd};
use crate::base::model::{Spent, Time};
use crate::base::process::{PaneCommand, PaneProcess};

/// An event that only an agent in a pane has.
#[derive(Debug)]
pub enum PaneEvent {
    /// A run that was typed in the terminal has ended. Nothing else is reported of it, but for its permission requests.
    Turn(TerminalTurn, RunEnd),
    /// The chat's message cannot be entered yet.
    Waiting(Obstacle),
    /// A dialog holds up the agent's start or the chat's turn.
    Dialog(DialogQuestion),
    /// The pane closed before the agent had heard of the turn, which can therefore run elsewhere.
    Returned,
}

/// What a person asked by typing in the pane, and what the agent answered and spent.
#[derive(Debug, Default)]
pub struct TerminalTurn {
    pub began: Time,
    pub request: String,
    pub messages: Vec<AgentMessage>,
    /// Usage that belongs to no message.
    pub spent: Vec<Spent>,
}

/// Why a message from the chat cannot be entered into a pane yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    TerminalTurn,
    Dialog,
    /// Somebody is writing in the input.
    Draft,
    /// The agent is starting, or another program has its terminal.
    NotReady,
}

/// One kind of agent's terminal interface.
pub trait Terminal: Sync {
    fn dialect(&self, launch: &Launch) -> Box<dyn Dialect>;

    /// Whether a model choice must be resolved by the headless agent first, as the terminal takes only exact names.
    fn needs_exact_model(&self) -> bool {
        false
    }

    /// Returns the changes to the agent's own settings that make one started by hand run `command` as its hook. With
    /// nothing wanted, they take our entries out.
    fn plan_sync(&self, command: &[String], wanted: Option<&sync::Wanted>)
    -> anyhow::Result<Vec<Option<sync::Change>>>;
}

/// How to start, read and answer one agent in one pane.
pub trait Dialect: Send + Sync {
    /// Returns the arguments to start the agent with, which follow those in the settings.
    fn arguments(&self, launch: &Launch, pane_folder: &PaneFolder) -> Result<Vec<OsString>, AgentError>;

    fn controls(&self, pane_folder: &PaneFolder, place: Place, agent: PaneProcess) -> Box<dyn Controls>;

    /// Returns the text as it is to be entered, escaped so that the agent acts on none of it.
    fn escape(&self, text: &PromptText, surroundings: &Surroundings, skills: &SkillNames) -> String;

    /// The sign before a skill's name, if `escape` needs to know the names.
    fn skill_sign(&self) -> Option<char> {
        None
    }

    /// As [`Agent::reads_mentioned_files`](super::Agent::reads_mentioned_files).
    fn reads_mentioned_files(&self) -> bool {
        true
    }

    /// Whether its retries show only on its screen.
    fn shows_retries_on_screen(&self) -> bool {
        true
    }

    /// Parses one line of the transcript.
    fn parse(&mut self, line: &[u8], read: &Bookmark) -> Vec<Entry>;

    /// Returns what subagents have spent since the last call, for an agent whose own transcript leaves that out.
    fn spent_by_subagents(&mut self, _read: &Bookmark) -> Vec<Entry> {
        Vec::new()
    }

    /// Records the agent's current history as the conversation's, so that it goes on from there, in a pane or not.
    fn remember(&self, whereabouts: &Whereabouts) -> io::Result<()>;

    /// Returns what a hook is to print, or `None` to refuse. Questions in a run that was typed in the terminal are left
    /// to the terminal.
    fn answer(&self, payload: Value, for_chat: bool, events: Events) -> BoxFuture<'static, Option<Value>>;

    /// Returns the agent's status, if the agent itself reports one.
    fn status(&self, _whereabouts: Option<&Whereabouts>) -> Option<Status> {
        None
    }
}

/// What an agent in a pane reports that it is doing.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Starting,
    Idle,
    Busy,
    Dialog,
}

/// Enters input into an agent in a pane, and interrupts it.
#[async_trait]
pub trait Controls: Send + Sync {
    async fn is_ready(&self) -> bool;

    /// Enters a message or a command. After an error the agent has received nothing, and it can be tried again.
    async fn enter(&mut self, input: Input<'_>) -> Result<(), Obstacle>;

    async fn interrupt(&mut self);

    /// Clears what an interrupt has left in the input.
    async fn tidy_up(&mut self) {}

    /// Returns the dialog that is on the screen.
    async fn dialog(&self) -> Option<Dialog> {
        None
    }

    /// Presses the keys for an answer, but only for as long as that very dialog is on the screen.
    async fn answer_dialog(&mut self, _dialog: &Dialog, _answer: DialogAnswer) {}

    /// Whether somebody has the pane's tmux session before them.
    async fn is_watched(&self) -> bool {
        false
    }
}

/// What `Controls::enter` gives to the agent.
pub enum Input<'a> {
    /// A prompt, with the dialect's `escape` for its text.
    Message(&'a Prompt, &'a (dyn Fn(&PromptText) -> String + Sync)),
    Compact,
}

/// One question in the input of omp's or Codex's tool for asking the user.
#[derive(Deserialize)]
struct Question {
    question: String,
    options: Option<Vec<Label>>,
    #[serde(default)]
    multi: bool,
    #[serde(default, alias = "isSecret")]
    is_secret: bool,
}

#[derive(Deserialize)]
struct Label {
    label: String,
    #[serde(default)]
    description: String,
}

pub const ANSWERED_IN_CHAT: &str = "The dialog was not opened, as the user has answered in the chat:";

/// Asks the questions of an omp or Codex tool call in the chat. Their hooks cannot supply a tool's result. So the call,
/// which would open a dialog, is refused with the answers.
pub async fn ask_in_chat(input: &Value, events: &Events) -> Permission {
    let mut lines = vec![ANSWERED_IN_CHAT.to_owned()];
    let questions = Vec::<Question>::deserialize(&input["questions"]).unwrap_or_default();
    for Question { question, options, multi, .. } in questions.into_iter().filter(|question| !question.is_secret) {
        let labels = options.into_iter().flatten().map(|option| (option.label, option.description)).collect();
        let Some(answer) = Menu { title: question.clone(), labels, several: multi }.ask(events).await else { break };
        lines.push(format!("{question} {answer}"));
    }
    Permission::Refused(if lines.len() > 1 { lines.join("\n") } else { UNANSWERED.into() })
}

/// Returns what a `PermissionRequest` hook of Claude Code or Codex prints.
pub fn dialog_answer(permission: Option<Permission>) -> Value {
    let decision = match permission.unwrap_or(Permission::Refused(UNANSWERED.into())) {
        Permission::Granted => json!({"behavior": "allow"}),
        Permission::Refused(reason) => json!({"behavior": "deny", "message": reason}),
    };
    json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}})
}

/// Returns the hook command that keeps a pane folder's `Whereabouts` up to date.
pub fn notice_command(bridge: &Bridge, pane_folder: &PaneFolder) -> Vec<String> {
    vec![bridge.program.to_string_lossy().into_owned(), "notice".into(), pane_folder.0.to_string_lossy().into_owned()]
}

/// Quotes a command for a shell. With `exec`, the hook is the agent's own child.
pub fn shell_line(words: &[String]) -> String {
    format!("exec {}", shlex::try_join(words.iter().map(String::as_str)).expect("a path has no NUL"))
}

/// Returns how the pane's agent exited, if a pane guardian has seen that.
pub async fn exit_of(pane_folder: &PaneFolder) -> Option<Exit> {
    let (status, stderr) = PaneCommand::outcome(&pane_folder.0)?;
    Some(Exit { status, stderr: read_tail(tokio::fs::File::open(stderr).await.ok()?).await })
}

pub fn not_opened(error: io::Error) -> AgentError {
    AgentError::Refused(format!("its pane could not be opened: {error}"))
}
