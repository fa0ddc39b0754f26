//! A running agent, as its session holds it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use agent_client_protocol::JsonRpcRequest;
use agent_client_protocol::v1::schema::SetSessionConfigOptionRequest;
use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, timeout, timeout_at};

use super::choices::{Choice, Choices};
use super::dialect::Origin;
use super::driver::DriverCommand;
use super::failure::of_request;
use super::known::Known;
use super::link::Connection;
use crate::agent::errors::no_answer;
use crate::agent::exit::Exit;
use crate::agent::{Agent, AgentCommand, AgentError, AgentSkill, Prompt};
use crate::base::model::{Ability, AgentState, Effort, ModelName};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const COMPACT_TIMEOUT: Duration = Duration::from_secs(600);
/// How long to wait for an agent's commands. It lists them shortly after a session has opened, or never.
const COMMANDS_WITHIN: Duration = Duration::from_secs(3);

/// The `Agent` for an ACP process. Prompts go through the driver, and other requests straight to the connection.
pub struct Handle {
    pub name: String,
    pub connection: Connection,
    pub commands: mpsc::UnboundedSender<DriverCommand>,
    pub known: watch::Sender<Known>,
    /// How the process ended. Set before the driver stops taking commands.
    pub exit: Arc<OnceLock<Exit>>,
    pub commands_due: OnceLock<Instant>,
    /// The chosen effort, kept because a change of model may reset it.
    pub effort: Mutex<Option<Effort>>,
}

impl Handle {
    pub fn known(&self) -> watch::Ref<'_, Known> {
        self.known.borrow()
    }

    pub fn learn(&self, change: impl FnOnce(&mut Known)) {
        self.known.send_modify(change);
    }

    pub async fn request<R: JsonRpcRequest>(&self, request: R) -> Result<R::Response, AgentError> {
        let response = timeout(REQUEST_TIMEOUT, self.connection.send_request(request).block_task()).await;
        match response.map_err(|_| no_answer(&self.name, REQUEST_TIMEOUT))? {
            Err(_) if self.connection.is_incoming_closed() || self.connection.termination().is_some() => {
                Err(self.gone().await)
            }
            response => response.map_err(|error| of_request(&error)),
        }
    }

    /// Returns the error for a failed start. An exit explains more than the request that it cut short.
    pub(in crate::agent) fn at_start(&self, error: AgentError) -> AgentError {
        self.exit.get().map_or(error, Exit::at_start)
    }

    async fn gone(&self) -> AgentError {
        self.shut_down().await;
        Exit::gone(self.exit.get())
    }

    pub(super) async fn wait_for_commands(&self) {
        let due = *self.commands_due.get_or_init(|| Instant::now() + COMMANDS_WITHIN);
        let _ = timeout_at(due, self.known.subscribe().wait_for(|known| known.commands.is_some())).await;
    }

    async fn choose(&self, choice: &Choice, value: &str) -> Result<(), AgentError> {
        if choice.current != value {
            let session = self.known().record.session.clone();
            let chosen = self.request(SetSessionConfigOptionRequest::new(session, choice.id.clone(), value)).await?;
            self.learn(|known| known.choices = Choices(chosen.config_options));
        }
        Ok(())
    }

    fn send(&self, command: DriverCommand) {
        // If the driver has ended, `Exited` says so.
        let _ = self.commands.send(command);
    }
}

#[async_trait]
impl Agent for Handle {
    fn asks_before_every_call(&self) -> bool {
        false
    }

    /// Queues a prompt. One that comes during a run is read once the agent would stop, as the protocol takes one prompt
    /// at a time.
    fn prompt(&self, prompt: Prompt) {
        self.send(DriverCommand::Input(prompt));
    }

    fn reads_mentioned_files(&self) -> bool {
        true
    }

    fn abort(&self) {
        self.send(DriverCommand::Abort);
    }

    async fn state(&self) -> Result<AgentState, AgentError> {
        self.wait_for_commands().await;
        Ok(self.known().state())
    }

    async fn models(&self) -> Result<Vec<ModelName>, AgentError> {
        let models = self.known().choices.models().ok_or(AgentError::Lacks(Ability::Models))?;
        Ok(models.values.iter().map(|value| models.model_name(value)).collect())
    }

    async fn skills(&self) -> Result<Vec<AgentSkill>, AgentError> {
        self.wait_for_commands().await;
        let known = self.known();
        let skills = known.commands.iter().flatten().filter(|it| known.dialect.origin(it) == Origin::Skill).map(|it| {
            AgentSkill { name: it.name.trim_start_matches("skill:").to_owned(), description: it.description.clone() }
        });
        Ok(skills.collect())
    }

    async fn commands(&self) -> Result<Vec<AgentCommand>, AgentError> {
        self.wait_for_commands().await;
        let known = self.known();
        let commands = known.commands.iter().flatten().map(|it| {
            AgentCommand::with_slash(&it.name, it.description.clone(), known.dialect.origin(it) == Origin::Builtin)
        });
        Ok(commands.collect())
    }

    fn inline_commands(&self, _: &AgentCommand, _: &str, _: &std::path::Path) -> Option<Vec<String>> {
        None
    }

    async fn set_model(&self, model: &ModelName) -> Result<(), AgentError> {
        let models = self.known().choices.models().ok_or(AgentError::Lacks(Ability::Models))?;
        let value = models.named(model).ok_or_else(|| AgentError::Refused(format!("Model not found: {model}")))?;
        self.choose(&models, value).await?;
        let Some(effort) = *self.effort.lock() else { return Ok(()) };
        match self.set_effort(effort).await {
            Err(AgentError::Lacks(_)) => Ok(()),
            done => done,
        }
    }

    async fn set_effort(&self, effort: Effort) -> Result<(), AgentError> {
        let efforts = self.known().choices.efforts().ok_or(AgentError::Lacks(Ability::Effort))?;
        if let Some(value) = efforts.nearest(effort) {
            self.choose(&efforts, value).await?;
        }
        *self.effort.lock() = Some(effort);
        Ok(())
    }

    async fn compact(&self) -> Result<u64, AgentError> {
        self.wait_for_commands().await;
        let command = self.known().compact_command().ok_or(AgentError::Lacks(Ability::Compaction))?;
        let (before, (reply, done)) = (self.known().record.context_tokens, oneshot::channel());
        self.send(DriverCommand::Compact(command, reply));
        match timeout(COMPACT_TIMEOUT, done).await {
            Ok(Ok(done)) => done.map(|()| before),
            Ok(Err(_)) => Err(self.gone().await),
            Err(_) => {
                self.abort();
                Err(no_answer(&self.name, COMPACT_TIMEOUT))
            }
        }
    }

    async fn shut_down(&self) {
        self.send(DriverCommand::ShutDown);
        self.commands.closed().await;
    }
}
