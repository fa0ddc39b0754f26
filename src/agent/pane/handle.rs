//! The handle by which a session drives an agent in a pane.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::driver::{self, DriverCommand, Shared};
use super::folder::{Claim, PaneFolder, Sighting};
use super::not_opened;
use crate::agent::errors::no_answer;
use crate::agent::{Agent, AgentError, AgentEvents, AgentSkill, Backend, Bridge, HookCalls, Launch, Prompt, Provision};
use crate::base::model::{Ability, AgentState, Effort, ModelChoice, ModelName, SessionId, TurnId};
use crate::base::process::{PaneProcess, Supervisor};

const STOP_PATIENCE: Duration = Duration::from_millis(1800);
const COMPACT_PATIENCE: Duration = Duration::from_secs(600);

/// An `Agent` that runs in a tmux pane. Unlike other agents, it goes on when this is dropped.
pub struct Pane {
    /// The agent's name in the settings.
    pub agent: String,
    /// The model and effort that it was started with, unless it was started by hand.
    pub model_choice: Option<ModelChoice>,
    commands: mpsc::UnboundedSender<DriverCommand>,
    shared: Arc<Mutex<Shared>>,
    pane_folder: PaneFolder,
    process: PaneProcess,
    headless: Arc<Headless>,
    reads_mentioned_files: bool,
    supervisor: Arc<Supervisor>,
}

/// Starts the same agent for a moment without a terminal and on no history, as a terminal cannot be asked for lists.
pub(super) struct Headless {
    pub backend: Arc<dyn Backend>,
    session: SessionId,
    pub workspace: PathBuf,
    bridge: Bridge,
    provision: Provision,
}

impl Headless {
    pub fn new(backend: Arc<dyn Backend>, launch: &Launch) -> Headless {
        Headless {
            backend,
            session: launch.session,
            workspace: launch.workspace.clone(),
            bridge: launch.bridge.clone(),
            provision: launch.provision.clone(),
        }
    }

    pub async fn ask<T, Answer>(
        &self,
        model_choice: ModelChoice,
        question: impl FnOnce(Arc<dyn Agent>) -> Answer,
    ) -> Result<T, AgentError>
    where
        Answer: Future<Output = Result<T, AgentError>>,
    {
        let (folder, (_caller, hooks)) = (tempfile::tempdir().map_err(not_opened)?, mpsc::unbounded_channel());
        let launch = Launch {
            session: self.session,
            confinement: None,
            workspace: self.workspace.clone(),
            folder: folder.path().to_owned(),
            lineage: None,
            model_choice,
            provision: self.provision.clone(),
            instructions: String::new(),
            tools: Vec::new(),
            bridge: self.bridge.clone(),
            hooks,
        };
        let (agent, _events) = self.backend.start(launch).await?;
        let answer = question(agent.clone()).await;
        agent.shut_down().await;
        answer
    }
}

impl Pane {
    pub(super) fn start(
        parts: driver::DriverParts,
        hooks: HookCalls,
        headless: Headless,
        supervisor: Arc<Supervisor>,
    ) -> (Arc<Pane>, AgentEvents) {
        let (shared, pane_folder, process) = (parts.shared.clone(), parts.pane_folder.clone(), parts.agent.clone());
        let (agent, model_choice) =
            (parts.claim.agent.clone(), (!pane_folder.has::<Sighting>()).then(|| parts.claim.model_choice.clone()));
        let (headless, reads_mentioned_files) = (Arc::new(headless), parts.dialect.reads_mentioned_files());
        let (commands, events) = driver::start(parts, headless.clone(), hooks);
        (
            Arc::new(Pane {
                agent,
                model_choice,
                commands,
                shared,
                pane_folder,
                process,
                headless,
                reads_mentioned_files,
                supervisor,
            }),
            events,
        )
    }

    /// Names the turn that the next prompt begins, so that another daemon can find it again.
    pub fn expect(&self, turn: TurnId) {
        self.send(DriverCommand::Expect(turn));
    }

    /// Withdraws the turn if nothing of it has been entered, and returns whether it did. No `Finished` comes then.
    pub async fn take_back(&self) -> bool {
        let (reply, taken) = oneshot::channel();
        self.send(DriverCommand::TakeBack(reply));
        taken.await.unwrap_or_default()
    }

    pub fn terminal_is_busy(&self) -> bool {
        self.shared.lock().terminal_is_busy
    }

    pub fn is_by_hand(&self) -> bool {
        self.model_choice.is_none()
    }

    /// Gives an agent that was started by hand back to its user.
    pub fn let_go(&self) {
        self.pane_folder.remove::<Claim>();
        self.supervisor.let_go(self.headless.session);
    }

    /// Notes a new model or effort in the state only, as the session then opens the pane again. It fails for an agent
    /// that was started by hand.
    fn change(&self, edit: impl FnOnce(&mut AgentState), ability: Ability) -> Result<(), AgentError> {
        self.model_choice.as_ref().map(|_| edit(&mut self.shared.lock().state)).ok_or(AgentError::Lacks(ability))
    }

    fn send(&self, command: DriverCommand) {
        // If the driver has ended, `Exited` says so.
        let _ = self.commands.send(command);
    }
}

#[async_trait]
impl Agent for Pane {
    fn prompt(&self, prompt: Prompt) {
        self.send(DriverCommand::Input(prompt));
    }

    fn reads_mentioned_files(&self) -> bool {
        self.reads_mentioned_files
    }

    /// Aborts the chat's turn. If there is none, it interrupts the turn that was typed in the terminal.
    fn abort(&self) {
        self.send(DriverCommand::Abort);
    }

    async fn state(&self) -> Result<AgentState, AgentError> {
        Ok(self.shared.lock().state.clone())
    }

    async fn models(&self) -> Result<Vec<ModelName>, AgentError> {
        self.headless.ask(ModelChoice::default(), |agent| async move { agent.models().await }).await
    }

    async fn skills(&self) -> Result<Vec<AgentSkill>, AgentError> {
        self.headless.ask(ModelChoice::default(), |agent| async move { agent.skills().await }).await
    }

    async fn set_model(&self, model: &ModelName) -> Result<(), AgentError> {
        self.change(|state| state.model = Some(model.clone()), Ability::Models)
    }

    async fn set_effort(&self, effort: Effort) -> Result<(), AgentError> {
        self.change(|state| state.effort = Some(effort), Ability::Effort)
    }

    async fn compact(&self) -> Result<u64, AgentError> {
        let (reply, compacted) = oneshot::channel();
        self.send(DriverCommand::Compact(reply));
        let compacted =
            timeout(COMPACT_PATIENCE, compacted).await.map_err(|_| no_answer(&self.agent, COMPACT_PATIENCE))?;
        compacted.unwrap_or_else(|_| Err(AgentError::Gone("its pane was closed".into())))
    }

    async fn shut_down(&self) {
        self.process.ask_to_stop();
        let began = Instant::now();
        while self.process.is_alive() && began.elapsed() < STOP_PATIENCE {
            sleep(Duration::from_millis(20)).await;
        }
        self.process.kill();
        self.let_go();
    }
}
