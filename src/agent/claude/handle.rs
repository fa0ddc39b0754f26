//! A running Claude Code, as the session sees it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::driver::{Control, DriverCommand, Seen};
use super::frame::Totals;
use super::limits;
use super::request::{ClaudeRequest, Context, Offer, Report, Settings};
use crate::agent::errors::{no_answer, tidy};
use crate::agent::exit::Exit;
use crate::agent::{Agent, AgentCommand, AgentError, AgentSkill, Prompt};
use crate::base::model::{Ability, AgentState, Effort, ModelChoice, ModelName};

const START_TIMEOUT: Duration = Duration::from_secs(90);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// How long to wait for a usage report. With a subscription it is fetched from the provider, and a prompt is waiting.
const REPORT_TIMEOUT: Duration = Duration::from_secs(8);
const COMPACT_TIMEOUT: Duration = Duration::from_secs(600);

/// The `Agent` that sends commands to a Claude Code driver task.
pub struct Handle {
    /// The agent's name in the settings.
    pub name: String,
    pub commands: mpsc::UnboundedSender<DriverCommand>,
    pub seen: Arc<Seen>,
    pub offer: Offer,
}

impl Handle {
    pub async fn prepare(
        &mut self,
        initialize: ClaudeRequest,
        model_choice: ModelChoice,
        resumed: bool,
    ) -> Result<(), AgentError> {
        self.offer = self.request(initialize, START_TIMEOUT).await?;
        if resumed {
            self.read_report().await;
        } else {
            self.send(DriverCommand::BeginAt(Totals::new()));
        }
        // Not by flags: with a model that has vanished, it would start and then fail every turn.
        if let Some(model) = model_choice.model {
            let wanted = model.to_string();
            let id = self.offer.models.iter().find(|known| known.value == wanted).map_or(&*wanted, |known| known.id());
            // Each change leaves a note in the history.
            if self.settings().await?.applied.model.as_deref() != Some(id) {
                self.set_model(&model).await.or_else(|error| self.shrug_off(error))?;
            }
        }
        if let Some(effort) = model_choice.effort {
            self.set_effort(effort).await.or_else(|error| self.shrug_off(error))?;
        }
        Ok(())
    }

    async fn read_report(&self) {
        match self.request::<Report>(ClaudeRequest::GetUsage { skip_behaviors: true }, REPORT_TIMEOUT).await {
            Ok(Report { session, rate_limits }) => {
                *self.seen.limits.lock() = limits::of_report(&rate_limits.unwrap_or_default());
                self.send(DriverCommand::BeginAt(session.model_usage));
            }
            Err(error) => tracing::warn!(agent = self.name, %error, "the first turn's cost will be an estimate"),
        }
    }

    async fn settings(&self) -> Result<Settings, AgentError> {
        self.request(ClaudeRequest::GetSettings, REQUEST_TIMEOUT).await.or_else(|error| self.shrug_off(error))
    }

    /// Logs an error and returns the default, as not every binary serves every request. It fails if the agent is gone.
    fn shrug_off<T: Default>(&self, error: AgentError) -> Result<T, AgentError> {
        if let AgentError::Gone(_) = error {
            return Err(error);
        }
        tracing::warn!(agent = self.name, %error, "a request was turned down");
        Ok(T::default())
    }

    async fn request<T: DeserializeOwned>(&self, request: ClaudeRequest, patience: Duration) -> Result<T, AgentError> {
        let (reply, response) = oneshot::channel();
        self.send(DriverCommand::ClaudeRequest(request, reply));
        let response = self.wait(response, patience).await?;
        match response.error {
            Some(error) => Err(AgentError::Refused(tidy(&error))),
            None => T::deserialize(response.response).map_err(|error| AgentError::Refused(tidy(&error.to_string()))),
        }
    }

    async fn wait<T>(&self, answer: oneshot::Receiver<T>, patience: Duration) -> Result<T, AgentError> {
        let answer = timeout(patience, answer).await.map_err(|_| no_answer(&self.name, patience))?;
        answer.map_err(|_| Exit::gone(self.seen.exit.get()))
    }

    fn send(&self, command: DriverCommand) {
        // If the driver has ended, `Exited` says so.
        let _ = self.commands.send(command);
    }
}

#[async_trait]
impl Agent for Handle {
    /// A busy Claude Code reads it after the tool that is running, or else after its answer.
    fn prompt(&self, prompt: Prompt) {
        self.send(DriverCommand::Control(Control::Input(prompt)));
    }

    fn abort(&self) {
        self.send(DriverCommand::Control(Control::Abort));
    }

    async fn state(&self) -> Result<AgentState, AgentError> {
        let context = self.request(ClaudeRequest::GetContextUsage { detail: "summary" }, REQUEST_TIMEOUT).await;
        let context: Context = context.or_else(|error| self.shrug_off(error))?;
        let applied = self.settings().await?.applied;
        let effort = match applied.effort.as_ref().and_then(Value::as_str) {
            Some("xhigh") => Some(Effort::High),
            name => Effort::ALL.into_iter().find(|effort| Some(effort.name()) == name),
        };
        Ok(AgentState {
            model: applied.model.or(context.model).as_deref().map(ModelName::parse),
            effort,
            messages: *self.seen.messages.lock(),
            context_tokens: context.total_tokens,
            context_window: context.max_tokens,
            auto_compaction: Some(context.is_auto_compact_enabled),
            sees_images: true,
            lacks: vec![Ability::Publishing],
            limits: self.seen.limits.lock().clone(),
        })
    }

    async fn models(&self) -> Result<Vec<ModelName>, AgentError> {
        let mut models = Vec::new();
        for model in self.offer.models.iter().map(|model| ModelName::parse(model.id())) {
            if !models.contains(&model) {
                models.push(model);
            }
        }
        if models.is_empty() { Err(AgentError::Lacks(Ability::Models)) } else { Ok(models) }
    }

    async fn skills(&self) -> Result<Vec<AgentSkill>, AgentError> {
        let skills = self.offer.commands.iter().filter(|command| !command.builtin).map(|command| AgentSkill {
            name: command.name.clone(),
            description: command.description.trim_end_matches(&command.description_ending).to_owned(),
        });
        Ok(skills.collect())
    }

    async fn skill_names(&self) -> Result<Vec<String>, AgentError> {
        Ok(self.offer.commands.iter().map(|command| command.name.clone()).collect())
    }

    async fn commands(&self) -> Result<Vec<AgentCommand>, AgentError> {
        let commands = self.offer.commands.iter().map(|command| {
            let description = command.description.trim_end_matches(&command.description_ending).to_owned();
            let mut found = AgentCommand::with_slash(&command.name, description, command.builtin);
            found.names.extend(command.aliases.iter().cloned());
            found
        });
        Ok(commands.collect())
    }

    fn inline_commands(&self, command: &AgentCommand, arguments: &str, workspace: &Path) -> Option<Vec<String>> {
        if command.is_builtin {
            Some(Vec::new())
        } else {
            super::inline::commands_of(&command.call, arguments, workspace)
        }
    }

    async fn set_model(&self, model: &ModelName) -> Result<(), AgentError> {
        self.request::<IgnoredAny>(ClaudeRequest::SetModel { model: model.to_string() }, REQUEST_TIMEOUT)
            .await
            .map(drop)
    }

    async fn set_effort(&self, effort: Effort) -> Result<(), AgentError> {
        let request = ClaudeRequest::ApplyFlagSettings { settings: json!({"effortLevel": effort}) };
        match self.request::<IgnoredAny>(request, REQUEST_TIMEOUT).await {
            Err(AgentError::Refused(_)) => Err(AgentError::Lacks(Ability::Effort)),
            done => done.map(drop),
        }
    }

    async fn compact(&self) -> Result<u64, AgentError> {
        let (reply, outcome) = oneshot::channel();
        self.send(DriverCommand::Control(Control::Compact(reply)));
        self.wait(outcome, COMPACT_TIMEOUT).await?
    }

    async fn shut_down(&self) {
        self.send(DriverCommand::ShutDown);
        self.commands.closed().await;
    }
}
