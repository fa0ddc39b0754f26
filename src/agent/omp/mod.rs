//! The backend for Oh My Pi (omp), over its JSON-lines RPC.
//!
//! `driver` owns the process. It hands frames to `run`, which decides where a run begins and ends, and to `dialog`.
//! Tool calls are held up by an extension, which comes by the bridge to `gate`, as subagents cannot reach the RPC.
//! This file starts omp and holds the handle that talks to the driver.

mod cli;
mod credentials;
mod dialog;
mod driver;
mod effects;
mod errors;
mod extension;
pub mod form;
pub mod frame;
mod gate;
mod history;
mod kind;
mod provider;
mod reader;
mod request;
mod response;
mod retry;
mod run;
mod stats;
mod stored_keys;
mod terminal;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use self::driver::{Control, DriverCommand};
pub use self::extension::gate_arguments;
pub use self::gate::Gate;
pub use self::history::history_arguments;
pub use self::kind::OmpKind;
use self::request::{HostTool, OmpRequest};
use super::errors::{no_answer, spawn_error};
use super::exit::Exit;
use super::{Agent, AgentCommand, AgentError, AgentEvents, AgentSkill, Backend, Launch, Prompt, ToolSpec};
use crate::base::component::Components;
use crate::base::config::Program;
use crate::base::model::{
    AgentState, BorrowedTurn, Effort, ModelChoice, ModelName, PastConversation, Spending, Tier, Time,
};
use crate::base::process::{Spec, Stop, Supervisor, find_program};

const START_TIMEOUT: Duration = Duration::from_secs(90);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const COMPACT_TIMEOUT: Duration = Duration::from_secs(600);

/// The prefix of a role. In place of a model, omp also takes one of its roles, whose models its user has chosen.
const ROLE: char = '@';

/// The `Backend` that starts omp in its RPC mode.
pub struct Omp {
    supervisor: Arc<Supervisor>,
    program: Program,
    components: Components,
    /// The newest change among the sessions done by hand when omp last indexed them.
    indexed: tokio::sync::Mutex<Option<SystemTime>>,
}

/// What omp begins with.
enum Opening {
    History,
    HistoryOn(ModelName),
    NoHistory,
}

/// Returns omp's binary: the configured one, else the one on PATH, else the component. With none of them, it returns a
/// name that will not be found.
fn find_omp(program: &Program, components: &Components) -> PathBuf {
    program.bin.clone().or_else(|| find_program(&program.name)).or_else(|| components.omp()).unwrap_or("omp".into())
}

fn is_role(model: &ModelName) -> bool {
    model.provider.is_empty() && model.id.starts_with(ROLE)
}

impl Omp {
    pub fn new(supervisor: Arc<Supervisor>, program: Program, components: Components) -> Omp {
        Omp { supervisor, program, components, indexed: Default::default() }
    }

    fn bare_spec(&self) -> Spec {
        Spec::new(self.program())
    }

    fn spec(&self, launch: &Launch, opening: &Opening) -> std::io::Result<Spec> {
        let folder = std::path::absolute(&launch.folder)?;
        std::fs::create_dir_all(&folder)?;
        let mut args = launch.arguments(&self.program);
        // Without --allow-home, omp leaves a workspace that is the home directory for a temporary one.
        args.extend(["--mode", "rpc-ui", "--allow-home"].map(OsString::from));
        match opening {
            Opening::NoHistory => args.push("--no-session".into()),
            _ => args.extend(history_arguments(&folder, launch.lineage.as_ref())?),
        }
        if let Opening::HistoryOn(model) = opening {
            args.extend(["--model".into(), model.to_string().into()]);
        }
        args.extend(gate_arguments(&folder, &launch.bridge)?);
        if let Some(role) = launch.model_choice.model.as_ref().filter(|model| is_role(model)) {
            args.extend(extension::role_arguments(&folder, &role.id)?);
        }
        if !launch.instructions.is_empty() {
            // Text without a line break is first tried as a file name, and a leading dash looks like a flag.
            args.extend(["--append-system-prompt".into(), format!("\n{}", launch.instructions).into()]);
        }
        Ok(Spec { args, stdin: Stdio::piped(), stop: Stop::CloseStdin, ..launch.spec(self.program()) })
    }

    async fn open(&self, launch: &Launch, opening: Opening) -> Result<(OmpAgent, AgentEvents), AgentError> {
        let unwritable = |error| AgentError::Refused(format!("omp was not started: {error}"));
        let child =
            self.supervisor.spawn(self.spec(launch, &opening).map_err(unwritable)?).await.map_err(spawn_error)?;
        let exit = Arc::new(OnceLock::new());
        let (commands, events) = driver::start(child, Gate::new(launch), exit.clone());
        let agent = OmpAgent::new(commands, exit);
        let must_have_model = launch.provision.model.is_some() && launch.provision.model == launch.model_choice.model;
        match agent.prepare(&launch.tools, launch.model_choice.clone(), must_have_model).await {
            Ok(()) => Ok((agent, events)),
            Err(error) => Err(agent.exit.get().map_or(error, Exit::at_start)),
        }
    }

    /// From version 19 on, omp does not start on a history whose model is gone, as a provider's is after a switch. It
    /// is then told to use the model that it takes for a new conversation.
    async fn open_on_any_model(&self, launch: &Launch) -> Result<(OmpAgent, AgentEvents), AgentError> {
        match self.open(launch, Opening::History).await {
            Err(AgentError::Gone(why)) if why.contains("Could not restore model") => {
                let (fresh, _) = self.open(launch, Opening::NoHistory).await?;
                let model = fresh.last_state.lock().model.clone();
                fresh.shut_down().await;
                self.open(launch, Opening::HistoryOn(model.ok_or(AgentError::Gone(why))?)).await
            }
            opened => opened,
        }
    }
}

#[async_trait]
impl Backend for Omp {
    fn program(&self) -> PathBuf {
        find_omp(&self.program, &self.components)
    }

    fn login_arguments(&self) -> &'static [&'static str] {
        &["login"]
    }

    fn tier(&self, tier: Tier) -> ModelChoice {
        let role = match tier {
            Tier::Mini | Tier::Light => "@smol",
            Tier::Standard => "@default",
            Tier::Hard | Tier::Ultra => "@slow",
        };
        ModelChoice { model: Some(ModelName::parse(role)), effort: Some(tier.effort()) }
    }

    async fn recent(&self, most: usize) -> Result<Vec<PastConversation>, AgentError> {
        let listing = tokio::task::spawn_blocking(move || history::recent(&cli::places().0, most));
        listing.await.map_err(|error| AgentError::Refused(error.to_string()))
    }

    async fn start(&self, launch: Launch) -> Result<(Arc<dyn Agent>, AgentEvents), AgentError> {
        let opened = timeout(START_TIMEOUT, self.open_on_any_model(&launch)).await;
        let (agent, events) = opened.unwrap_or_else(|_| Err(no_answer("omp", START_TIMEOUT)))?;
        agent.send(DriverCommand::Serve(launch.hooks));
        Ok((Arc::new(agent), events))
    }

    async fn spending_by_hand(&self, from: Time, to: Time, ours: &[BorrowedTurn]) -> Result<Vec<Spending>, AgentError> {
        self.read_statistics(from, to, ours.to_vec()).await
    }

    fn history(&self, folder: &Path) -> Option<String> {
        history::transcript(folder).map(|file| file.to_string_lossy().into_owned())
    }

    async fn publish(&self, history: String) -> Result<String, AgentError> {
        self.upload(history.into()).await
    }

    fn resume_command(&self, history: &str) -> Result<Vec<OsString>, AgentError> {
        Ok(vec![self.program().into(), "--resume".into(), history.into()])
    }
}

struct OmpAgent {
    commands: mpsc::UnboundedSender<DriverCommand>,
    /// How the process ended. Set before the driver stops taking commands.
    exit: Arc<OnceLock<Exit>>,
    /// Held during a compaction. omp answers nothing else then, which must not be mistaken for a hang.
    compacting: tokio::sync::Mutex<()>,
    last_state: Mutex<AgentState>,
    /// The chosen effort, kept because a change of model resets omp to that model's own.
    effort: Mutex<Option<Effort>>,
}

impl OmpAgent {
    fn new(commands: mpsc::UnboundedSender<DriverCommand>, exit: Arc<OnceLock<Exit>>) -> OmpAgent {
        let (compacting, last_state, effort) = Default::default();
        OmpAgent { commands, exit, compacting, last_state, effort }
    }

    /// `must_have_model` says that the model is a provider's. Without it omp would quietly stay on its own provider.
    async fn prepare(
        &self,
        tools: &[ToolSpec],
        model_choice: ModelChoice,
        must_have_model: bool,
    ) -> Result<(), AgentError> {
        self.request::<IgnoredAny>(OmpRequest::NegotiateProtocol { protocol_version: 2 }, START_TIMEOUT).await?;
        let tools = tools.iter().map(HostTool::from).collect();
        self.request::<IgnoredAny>(OmpRequest::SetHostTools { tools }, REQUEST_TIMEOUT).await?;
        // What subagents spend shows only in their own events.
        self.request::<IgnoredAny>(OmpRequest::SetSubagentSubscription { level: "events" }, REQUEST_TIMEOUT).await?;
        let current = self.state().await?.model;
        // Not --model: that matches loosely, and omp does not start if the model has vanished.
        if let Some(model) = model_choice.model.filter(|model| current.as_ref() != Some(model) && !is_role(model)) {
            match self.set_model(&model).await {
                Err(gone @ AgentError::Gone(_)) => return Err(gone),
                Err(error) if must_have_model => return Err(error),
                Err(error) => tracing::warn!(%model, %error, "omp keeps its own model"),
                Ok(()) => {}
            }
        }
        match model_choice.effort {
            Some(effort) => self.set_effort(effort).await,
            None => Ok(()),
        }
    }

    async fn request<T: DeserializeOwned>(&self, request: OmpRequest, patience: Duration) -> Result<T, AgentError> {
        let (reply, response) = oneshot::channel();
        self.send(DriverCommand::OmpRequest(request, reply));
        let response = timeout(patience, response).await.map_err(|_| no_answer("omp", patience))?;
        let response = response.map_err(|_| Exit::gone(self.exit.get()))?;
        response.into_data()
    }

    fn send(&self, command: DriverCommand) {
        // If the driver has ended, `Exited` says so.
        let _ = self.commands.send(command);
    }
}

#[async_trait]
impl Agent for OmpAgent {
    fn prompt(&self, prompt: Prompt) {
        self.send(DriverCommand::Control(Control::Input(prompt, None)));
    }

    fn steer(&self, prompt: Prompt) {
        self.send(DriverCommand::Control(Control::Input(prompt, Some(request::WhenBusy::Steer))));
    }

    fn reads_mentioned_files(&self) -> bool {
        true
    }

    fn abort(&self) {
        self.send(DriverCommand::Control(Control::Abort));
    }

    async fn state(&self) -> Result<AgentState, AgentError> {
        if self.compacting.try_lock().is_ok() {
            let state: response::State = self.request(OmpRequest::GetState, REQUEST_TIMEOUT).await?;
            *self.last_state.lock() = state.into();
        }
        Ok(self.last_state.lock().clone())
    }

    async fn models(&self) -> Result<Vec<ModelName>, AgentError> {
        drop(self.compacting.lock().await);
        Ok(self.request::<response::Models>(OmpRequest::GetAvailableModels, REQUEST_TIMEOUT).await?.models)
    }

    async fn skills(&self) -> Result<Vec<AgentSkill>, AgentError> {
        drop(self.compacting.lock().await);
        let commands =
            self.request::<response::Commands>(OmpRequest::GetAvailableCommands, REQUEST_TIMEOUT).await?.commands;
        let skill = |command: response::SlashCommand| {
            let name = command.name.strip_prefix("skill:")?.to_owned();
            Some(AgentSkill { name, description: command.description.unwrap_or_default() })
        };
        Ok(commands.into_iter().filter_map(skill).collect())
    }

    async fn commands(&self) -> Result<Vec<AgentCommand>, AgentError> {
        drop(self.compacting.lock().await);
        let listed = self.request::<response::Commands>(OmpRequest::GetAvailableCommands, REQUEST_TIMEOUT).await?;
        let command = |response::SlashCommand { name, description, source }| {
            let is_builtin = !matches!(source.as_deref(), Some("skill" | "file")) || name == "init";
            AgentCommand::with_slash(&name, description.unwrap_or_default(), is_builtin)
        };
        Ok(listed.commands.into_iter().map(command).collect())
    }

    async fn set_model(&self, model: &ModelName) -> Result<(), AgentError> {
        drop(self.compacting.lock().await);
        let named = if model.provider.is_empty() { self.models().await? } else { Vec::new() };
        let model = named.iter().find(|known| known.id == model.id).unwrap_or(model);
        let request = OmpRequest::SetModel { provider: model.provider.clone(), model_id: model.id.clone() };
        self.request::<IgnoredAny>(request, REQUEST_TIMEOUT).await?;
        self.last_state.lock().model = Some(model.clone());
        let Some(effort) = *self.effort.lock() else { return Ok(()) };
        self.set_effort(effort).await
    }

    /// omp takes the nearest level that the model has.
    async fn set_effort(&self, effort: Effort) -> Result<(), AgentError> {
        drop(self.compacting.lock().await);
        self.request::<IgnoredAny>(OmpRequest::SetThinkingLevel { level: effort }, REQUEST_TIMEOUT).await?;
        *self.effort.lock() = Some(effort);
        Ok(())
    }

    async fn compact(&self) -> Result<u64, AgentError> {
        self.state().await?;
        let _compacting = self.compacting.lock().await;
        Ok(self.request::<response::Compacted>(OmpRequest::Compact, COMPACT_TIMEOUT).await?.tokens_before)
    }

    async fn shut_down(&self) {
        self.send(DriverCommand::ShutDown);
        self.commands.closed().await;
    }
}
