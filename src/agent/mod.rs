//! The backends, each of which drives one kind of coding agent and yields the same events.

mod acp;
mod backlog;
mod bridge;
pub mod cfgsync;
pub mod claude;
pub mod codex;
mod command;
mod confined;
mod errors;
mod exit;
mod history_copy;
mod image;
mod kind;
mod lines;
mod literal;
mod mcp;
pub mod omp;
pub mod pane;
mod permission;
mod provider;
mod registry;
mod todo;
pub mod versions;
mod waiting;
pub mod workbuddy;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::{mpsc, oneshot};

pub use self::bridge::{Bridge, HookCall, HookCalls, HookRouter};
pub use self::command::AgentCommand;
pub use self::confined::confine;
pub use self::history_copy::copy_history;
pub use self::kind::BackendKind;
pub use self::literal::PromptText;
pub use self::provider::{Provider, Provision, usual_variables};
pub use self::registry::{Backends, all_kinds, kind_of};
pub use self::todo::{TodoItem, TodoList, TodoStage};
use crate::base::config::Program;
use crate::base::model::{
    Ability, AgentState, ApprovalGap, BorrowedTurn, Effort, Lineage, ModelChoice, ModelName, PastConversation, Retry,
    SessionId, Spending, Spent, Tier, Time, ToolUse, Usage,
};
use crate::base::process::{Confinement, Spec};

/// Starts one configured agent program, and finds its past conversations.
#[async_trait]
pub trait Backend: Send + Sync {
    /// Returns the program as configured, which may not exist.
    fn program(&self) -> PathBuf;

    /// Returns the model and effort for a tier that the settings do not define.
    fn tier(&self, tier: Tier) -> ModelChoice;

    /// Starts an agent, and returns once it can take a prompt. Dropping the future ends whatever it has started.
    async fn start(&self, launch: Launch) -> Result<(Arc<dyn Agent>, AgentEvents), AgentError>;

    /// Returns what the user spent outside wecrew, from the agent's own statistics.
    async fn spending_by_hand(
        &self,
        _from: Time,
        _to: Time,
        _ours: &[BorrowedTurn],
    ) -> Result<Vec<Spending>, AgentError> {
        Ok(Vec::new())
    }

    /// Lists the newest conversations in the agent's own storage on this computer, newest first.
    async fn recent(&self, most: usize) -> Result<Vec<PastConversation>, AgentError>;

    /// Returns the `PastConversation::id` of the history that belongs to a conversation's folder, once there is any.
    fn history(&self, folder: &Path) -> Option<String>;

    /// Fails if the agent has no account or key, where starting it and listing its models would not show that.
    async fn check_login(&self) -> Result<(), AgentError> {
        Ok(())
    }

    /// Returns the arguments with which its program signs a person in at a terminal. Most ask by themselves.
    fn login_arguments(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns what its agent runs without asking, so that approvals do not hold for it.
    fn approval_gap(&self) -> Option<ApprovalGap> {
        None
    }

    /// Whether a fork of a history works in another folder than the history's own.
    fn forks_across_folders(&self) -> bool {
        true
    }

    /// Uploads a history to the agent's public share service, and returns its address.
    async fn publish(&self, _history: String) -> Result<String, AgentError> {
        Err(AgentError::Lacks(Ability::Publishing))
    }

    /// Returns the command that opens a history in the agent's own terminal interface.
    fn resume_command(&self, history: &str) -> Result<Vec<OsString>, AgentError>;
}

/// The channel on which a session receives all that its agent does.
pub type AgentEvents = mpsc::Receiver<AgentEvent>;

/// Everything that a backend needs to start an agent for one conversation.
pub struct Launch {
    /// The session whose rights the process and its descendants have.
    pub session: SessionId,
    pub confinement: Option<Confinement>,
    pub workspace: PathBuf,
    /// This conversation's own folder. It holds the history, or says where that is, and that history is resumed.
    pub folder: PathBuf,
    /// The history to fork or resume. It counts only while the folder has no history.
    pub lineage: Option<Lineage>,
    /// The model and effort to start with. A model that the agent does not have must not keep it from starting, unless
    /// that is its provider's.
    pub model_choice: ModelChoice,
    /// What puts it on a provider other than its own.
    pub provision: Provision,
    /// Added to the system prompt.
    pub instructions: String,
    pub tools: Vec<ToolSpec>,
    /// The commands that reach the daemon, for what the agent's own protocol cannot carry.
    pub bridge: Bridge,
    /// What the agent's descendants send through `Bridge::hook_command`.
    pub hooks: HookCalls,
}

impl Launch {
    /// Returns the base `Spec` for every process of a session, so that each has that session's rights and no more.
    pub fn spec(&self, program: PathBuf) -> Spec {
        let (cwd, confinement) = (Some(self.workspace.clone()), self.confinement.clone());
        Spec { cwd, env: self.variables(), session: Some(self.session), confinement, ..Spec::new(program) }
    }

    /// Returns the variables that the agent gets over the daemon's.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        self.provision.env.iter().map(|(name, value)| (name.into(), value.into())).collect()
    }

    /// Returns the arguments that come before the backend's own: those of the settings, then the provider's.
    pub fn arguments(&self, program: &Program) -> Vec<OsString> {
        program.args.iter().map(OsString::from).chain(self.provision.args.clone()).collect()
    }
}

/// One of wecrew's tools, as it is described to a model.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    /// JSON Schema.
    pub parameters: serde_json::Value,
}

/// A running agent. `prompt` and `abort` only queue their request; what comes of it arrives as events.
/// Dropping the last handle ends the process tree.
#[async_trait]
pub trait Agent: Send + Sync {
    /// Begins a run, which ends in exactly one `Finished` or `Exited`. The text is never taken for a command, unless
    /// it is a [`PromptText::command`].
    fn prompt(&self, prompt: Prompt);

    /// Whether it reads a file by itself when [`PromptText::with_owners_files`] has let the mention through.
    fn reads_mentioned_files(&self) -> bool {
        false
    }

    /// Whether every tool call waits for a `Permit`. If not, files may change before we hear of the call.
    fn asks_before_every_call(&self) -> bool {
        true
    }

    /// Puts the text into the run that is under way. Only the agent knows whether that run has just ended, and then a
    /// new one begins, announced by `Started`. Most agents steer by any prompt that comes during a run.
    fn steer(&self, prompt: Prompt) {
        self.prompt(prompt);
    }

    /// Ends the run with its tools, open questions and anything steered but not yet read.
    fn abort(&self);

    async fn state(&self) -> Result<AgentState, AgentError>;

    /// Lists the models of the providers that are signed in.
    async fn models(&self) -> Result<Vec<ModelName>, AgentError>;

    async fn skills(&self) -> Result<Vec<AgentSkill>, AgentError>;

    /// Lists the names by which a prompt can call a skill, which may be more than those that people are shown.
    async fn skill_names(&self) -> Result<Vec<String>, AgentError> {
        Ok(self.skills().await?.into_iter().map(|skill| skill.name).collect())
    }

    /// Lists the commands and skills that [`PromptText::command`] can run. Where an agent takes no command from us, its
    /// model is asked to use the skill.
    async fn commands(&self) -> Result<Vec<AgentCommand>, AgentError> {
        let command = |skill| AgentCommand::of_skill(skill, |name| format!("Use your skill \"{name}\"."));
        Ok(self.skills().await?.into_iter().map(command).collect())
    }

    /// Returns the shell commands that it runs by itself while it loads a command, or `None` if they cannot be told.
    fn inline_commands(&self, _: &AgentCommand, _arguments: &str, _workspace: &Path) -> Option<Vec<String>> {
        Some(Vec::new())
    }

    async fn set_model(&self, model: &ModelName) -> Result<(), AgentError>;

    async fn set_effort(&self, effort: Effort) -> Result<(), AgentError>;

    /// Compacts the context, and returns the number of tokens that it had before.
    async fn compact(&self) -> Result<u64, AgentError>;

    /// Stops the agent in its preferred way, and returns when its whole process tree is gone: within 2 s.
    async fn shut_down(&self);
}

/// A skill that a running agent reports it has.
pub struct AgentSkill {
    pub name: String,
    pub description: String,
}

/// The tag that opens a part of a prompt that the daemon wrote, and not a person.
pub const OWN_WORDS: &str = "<wecrew>\n";

/// One message for an agent, with its attached images.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub text: PromptText,
    /// Files, which the backend reads and gives to the agent as images.
    pub images: Vec<PathBuf>,
}

impl Prompt {
    pub fn of(text: impl Into<PromptText>) -> Prompt {
        Prompt { text: text.into(), images: Vec::new() }
    }
}

/// Something that an agent did or waits for, in the form that all backends share.
#[derive(Debug)]
pub enum AgentEvent {
    /// A run has begun, prompted or not.
    Started,
    /// More of the message that is being written.
    Text(String),
    /// More of the model's reasoning.
    Thinking(String),
    /// A sign of life with nothing to show, such as a compaction.
    Activity,
    /// A model call has failed, and will be tried again. It lasts until the model is next heard.
    Retrying(Retry),
    /// A subscription's limit is used up until then.
    LimitReached {
        resets_at: Time,
    },
    /// It has shortened its context by itself.
    Compacted,
    /// A message is complete; it replaces the `Text` that led up to it.
    Message(AgentMessage),
    /// The agent has taken back an earlier message with this text, and the model is asked again.
    Withdrawn(String),
    /// Usage that belongs to no message, such as a subagent's. It may come at any time, also between runs.
    Spent(Spent),
    /// Its whole to-do list, from an agent that keeps that by other means than a tool call.
    Todos(Vec<TodoItem>),
    ToolStarted(ToolUse),
    ToolFinished {
        id: String,
        output: String,
        failed: bool,
    },
    /// A tool call waits for permission. Every call that the backend can hold up comes this way once, including reads,
    /// subagents' calls and those between runs.
    Permit(PermissionRequest<ToolUse>),
    /// A plan waits for a person's approval. A refusal carries what they want changed.
    Plan(PermissionRequest<String>),
    /// The agent calls one of `Launch::tools`.
    Call(ToolCall),
    /// The agent waits for a person.
    Ask(Ask),
    Pane(pane::PaneEvent),
    /// The run has ended. With `background`, a job goes on, and the agent will wake by itself when that ends.
    Finished {
        end: RunEnd,
        background: bool,
    },
    /// The process is gone; always the last event.
    Exited {
        detail: String,
    },
}

/// A complete message from the model, with the usage that is billed with it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AgentMessage {
    pub text: String,
    /// A remark before a tool call rather than an answer.
    pub interim: bool,
    pub model: Option<ModelName>,
    pub usage: Usage,
}

/// A call of one of wecrew's tools. `reply` takes the result, or the text of an error.
#[derive(Debug)]
pub struct ToolCall {
    pub name: String,
    pub arguments: serde_json::Value,
    pub reply: oneshot::Sender<Result<String, String>>,
}

/// A tool call or a plan that waits for a decision. Dropping `reply` refuses. The backend drops its receiver when the
/// agent no longer waits.
#[derive(Debug)]
pub struct PermissionRequest<T> {
    pub subject: T,
    pub reply: oneshot::Sender<Permission>,
}

/// The answer to a `PermissionRequest`.
#[derive(Clone, Debug, PartialEq)]
pub enum Permission {
    Granted,
    /// Refused, with the reason for the model to read. The run goes on.
    Refused(String),
}

/// A question from the agent to a person. Dropping `reply` declines to answer. The backend drops its receiver when the
/// agent withdraws the question.
#[derive(Debug)]
pub struct Ask {
    pub title: String,
    pub options: Vec<String>,
    pub free_text: bool,
    /// More than one option may be picked.
    pub several: bool,
    pub reply: oneshot::Sender<AskAnswer>,
}

impl Ask {
    /// Formats an option's label and description for showing.
    fn option(label: &str, description: Option<&str>) -> String {
        let more = description.filter(|more| !more.is_empty() && *more != label);
        more.map_or_else(|| label.to_owned(), |more| format!("{label} — {more}"))
    }
}

/// A person's reply to an `Ask`: the indices of options, or typed text.
#[derive(Clone, Debug, PartialEq)]
pub enum AskAnswer {
    Option(usize),
    /// Several options, only where `Ask::several` allows it.
    Options(Vec<usize>),
    Text(String),
}

/// How a run ended. A run is an agent's work from `Started` to `Finished`.
#[derive(Clone, Debug, PartialEq)]
pub enum RunEnd {
    Completed,
    Aborted,
    Failed(AgentError),
}

/// Why an agent failed to start, run or serve a request. Every text in here is fit for a chat: short, without colour
/// codes, dump paths or secrets.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum AgentError {
    /// A program is missing: the agent's binary, or the interpreter that it needs.
    #[error("{program} was not found")]
    NotInstalled { program: String },
    /// It has no login or key, or the provider refused them.
    #[error("not signed in: {0}")]
    NotSignedIn(String),
    /// The provider answered 403, which mostly means that it does not serve the region that the call came from.
    #[error("forbidden: {0}")]
    Forbidden(String),
    /// The model stopped in the middle of its answer, at its limit on output.
    #[error("the answer was cut at the model's output limit")]
    AnswerCut,
    #[error("rate limited: {0}")]
    RateLimited(String),
    /// Any other failed model call.
    #[error("the model call failed: {0}")]
    Provider(String),
    #[error("there is nothing to compact")]
    NothingToCompact,
    #[error("this agent lacks {0:?}")]
    Lacks(Ability),
    /// The agent turned a request down.
    #[error("{0}")]
    Refused(String),
    /// wecrew refuses to start the agent. The text is a complete message in the user's language.
    #[error("{0}")]
    NotAllowed(String),
    /// It exited, or does not answer.
    #[error("the agent is gone: {0}")]
    Gone(String),
}
