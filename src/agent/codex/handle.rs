//! A running Codex, as the session sees it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::driver::DriverCommand;
use super::models::{Catalogue, effort_of};
use super::server::{Client, Page};
use crate::agent::errors::no_answer;
use crate::agent::mcp::ReadOnlyHints;
use crate::agent::{Agent, AgentCommand, AgentError, AgentSkill, Prompt};
use crate::base::model::{Ability, AgentState, Effort, ModelName, RateWindow};

const COMPACT_TIMEOUT: Duration = Duration::from_secs(600);

/// The `Agent` that sends commands to a Codex driver task.
pub struct Handle {
    pub shared: Arc<Shared>,
    pub commands: mpsc::UnboundedSender<DriverCommand>,
}

/// What the handle and the driver both use.
pub struct Shared {
    pub client: Client,
    pub thread: String,
    pub workspace: PathBuf,
    pub catalogue: Catalogue,
    pub seen: Mutex<Seen>,
}

/// The state that we track ourselves, as the process cannot be asked for it.
#[derive(Clone, Default)]
pub struct Seen {
    pub model: String,
    /// Codex's name for the effort, before it is fitted to the model.
    pub effort: Option<String>,
    pub messages: u64,
    pub context_tokens: u64,
    pub context_window: u64,
    pub limits: Vec<RateWindow>,
}

#[derive(Deserialize)]
struct Skills {
    skills: Vec<Skill>,
}

#[derive(Deserialize)]
struct Skill {
    name: String,
    description: String,
    enabled: bool,
}

impl Shared {
    /// Sends a request about our thread.
    pub fn request<T: DeserializeOwned>(
        &self,
        method: &'static str,
        mut params: Value,
    ) -> impl Future<Output = Result<T, AgentError>> + use<T> {
        params["threadId"] = self.thread.as_str().into();
        self.client.request(method, params)
    }

    /// Lists which of the thread's MCP tools declare themselves read-only.
    pub async fn read_only_hints(&self) -> Result<ReadOnlyHints, AgentError> {
        const MOST_SERVERS: usize = 500;
        #[derive(Deserialize)]
        struct McpServer {
            name: String,
            tools: serde_json::Map<String, Value>,
        }
        let params = json!({"threadId": self.thread, "detail": "toolsAndAuthOnly"});
        let mut hints = ReadOnlyHints::default();
        for McpServer { name, tools } in self.client.list("mcpServerStatus/list", params, MOST_SERVERS).await? {
            for (tool, about) in tools {
                hints.add(&name, &tool, about["annotations"]["readOnlyHint"] == true);
            }
        }
        Ok(hints)
    }

    pub async fn skills(&self) -> Result<Vec<AgentSkill>, AgentError> {
        let folders = json!({"cwds": [self.workspace.to_string_lossy()], "forceReload": true});
        let found: Page<Skills> = self.client.request("skills/list", folders).await?;
        let enabled = found.data.into_iter().flat_map(|folder| folder.skills).filter(|skill| skill.enabled);
        Ok(enabled.map(|Skill { name, description, .. }| AgentSkill { name, description }).collect())
    }

    /// Returns the `collaborationMode` that ends plan mode.
    pub(super) fn default_mode(&self) -> Value {
        let Seen { model, effort, .. } = &*self.seen.lock();
        json!({"mode": "default", "settings": {"model": model, "reasoning_effort": self.fit(model, effort)}})
    }

    fn fit(&self, model: &str, effort: &Option<String>) -> Option<String> {
        effort.as_ref().map(|effort| self.catalogue.fit_effort(model, effort))
    }
}

impl Handle {
    fn send(&self, command: DriverCommand) {
        // If the driver has ended, `Exited` says so.
        let _ = self.commands.send(command);
    }

    /// Changes the thread's model or effort from the next turn on.
    async fn change(&self, change: impl Fn(&mut Seen)) -> Result<(), AgentError> {
        let mut wanted = self.shared.seen.lock().clone();
        change(&mut wanted);
        let settings = json!({"model": wanted.model, "effort": self.shared.fit(&wanted.model, &wanted.effort)});
        self.shared.request::<IgnoredAny>("thread/settings/update", settings).await?;
        change(&mut self.shared.seen.lock());
        Ok(())
    }
}

#[async_trait]
impl Agent for Handle {
    fn prompt(&self, prompt: Prompt) {
        self.send(DriverCommand::Input(prompt));
    }

    fn abort(&self) {
        self.send(DriverCommand::Abort);
    }

    async fn state(&self) -> Result<AgentState, AgentError> {
        let Seen { model, effort, messages, context_tokens, context_window, limits } = self.shared.seen.lock().clone();
        Ok(AgentState {
            model: Some(ModelName::parse(&model)),
            effort: self.shared.fit(&model, &effort).as_deref().and_then(effort_of),
            messages,
            context_tokens,
            context_window,
            auto_compaction: Some(true),
            sees_images: self.shared.catalogue.sees_images(&model),
            lacks: vec![Ability::Publishing],
            limits,
        })
    }

    async fn models(&self) -> Result<Vec<ModelName>, AgentError> {
        Ok(self.shared.catalogue.names())
    }

    async fn skills(&self) -> Result<Vec<AgentSkill>, AgentError> {
        self.shared.skills().await
    }

    async fn commands(&self) -> Result<Vec<AgentCommand>, AgentError> {
        let skills =
            self.skills().await?.into_iter().map(|skill| AgentCommand::of_skill(skill, |name| format!("${name}")));
        // Of its terminal's commands, the app server has only this one.
        Ok(skills.chain([AgentCommand::with_slash("review", "Review the uncommitted changes".into(), true)]).collect())
    }

    async fn set_model(&self, model: &ModelName) -> Result<(), AgentError> {
        let unknown = || AgentError::Refused(format!("Codex has no model {model}"));
        let id = self.shared.catalogue.resolve(model).ok_or_else(unknown)?;
        self.change(|seen| seen.model = id.clone()).await
    }

    async fn set_effort(&self, effort: Effort) -> Result<(), AgentError> {
        self.change(|seen| seen.effort = Some(effort.name().into())).await
    }

    async fn compact(&self) -> Result<u64, AgentError> {
        let Seen { messages, context_tokens, .. } = *self.shared.seen.lock();
        // Codex would have the model sum up nothing.
        if messages <= 1 {
            return Err(AgentError::NothingToCompact);
        }
        let (reply, done) = oneshot::channel();
        self.send(DriverCommand::Compact(reply));
        let done = timeout(COMPACT_TIMEOUT, done).await.map_err(|_| no_answer("Codex", COMPACT_TIMEOUT))?;
        done.unwrap_or_else(|_| Err(AgentError::Gone("Codex has exited".into()))).map(|()| context_tokens)
    }

    async fn shut_down(&self) {
        self.send(DriverCommand::ShutDown);
        self.commands.closed().await;
    }
}
