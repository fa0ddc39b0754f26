//! Starts an agent only to see whether it could answer. No model is called.

use crate::agent::{AgentError, Backend, HookRouter, Launch};
use crate::app::daemon;
use crate::base::config::{Config, Home};
use crate::base::model::{ModelChoice, ModelName, SessionId};

/// What an agent that could answer says of itself.
pub struct Ready {
    pub model: Option<ModelName>,
    /// How many models it may use.
    pub models: usize,
}

pub async fn try_agent(backend: &dyn Backend, home: &Home, config: &Config) -> Result<Ready, AgentError> {
    let unusable = |error: std::io::Error| AgentError::Gone(error.to_string());
    let scratch = tempfile::tempdir().map_err(unusable)?;
    let launch = Launch {
        session: SessionId(0),
        workspace: scratch.path().to_owned(),
        folder: scratch.path().join("conversation"),
        lineage: None,
        confinement: None,
        model_choice: ModelChoice::default(),
        provision: Default::default(),
        instructions: String::new(),
        tools: Vec::new(),
        bridge: daemon::bridge(home, config).map_err(unusable)?,
        hooks: HookRouter::default().connect(SessionId(0)),
    };
    let (agent, _events) = backend.start(launch).await?;
    let (state, models) = (agent.state().await, agent.models().await);
    agent.shut_down().await;
    // On one of wecrew's providers it needs no login of its own.
    if config.providers.is_empty() {
        backend.check_login().await?;
    }
    let models = match models {
        Ok(models) if models.is_empty() => {
            return Err(AgentError::NotSignedIn(config.language.no_model_is_available()));
        }
        Err(AgentError::Lacks(_)) => 1,
        models => models?.len(),
    };
    Ok(Ready { model: state?.model, models })
}
