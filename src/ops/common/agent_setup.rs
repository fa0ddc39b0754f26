//! Chooses a session's agent and model, and gives it a history to continue from.

use std::path::Path;
use std::sync::Arc;

use crate::agent::{AgentError, Backend, Backends};
use crate::base::config::Home;
use crate::base::model::{
    Ability, Conversation, Effort, Lineage, ModelChoice, ModelName, Session, SessionId, Tier, Time, fold,
};
use crate::base::process::find_program;
use crate::base::text::Lang;
use crate::ops::{OpResult, agent_error, refuse};
use crate::store::Store;
use crate::work::session::Sessions;

uses! {
    /// Sets a session's agent, model and tier, and finds or forks the agent's history.
    pub struct AgentSetup {
        store: Store,
        sessions: Arc<Sessions>,
        backends: Backends,
        home: Home,
        lang: Lang,
    }
}

impl AgentSetup {
    /// Returns the backend of a conversation and its name for the history, which must exist.
    pub fn history(&self, conversation: &Conversation) -> OpResult<(Arc<dyn Backend>, String)> {
        let backend = self.sessions.backend(conversation).map_err(|error| agent_error(self.lang, error))?;
        let history = backend.history(&self.home.conversation_folder(conversation));
        history.map_or_else(|| refuse(self.lang.nothing_to_share()), |history| Ok((backend, history)))
    }

    pub fn choose_agent(&self, session: SessionId, name: &str) -> OpResult<()> {
        if self.backends.is_workbuddy(name) {
            return self.sessions.give_to_workbuddy(session)?.or_else(refuse);
        }
        if let Some(why) = self.sessions.objection_to_agent(session, name)? {
            return refuse(why);
        }
        let program = self.backends.named(name).map_err(|error| agent_error(self.lang, error))?.program();
        if find_program(&program).is_none() {
            return refuse(self.lang.agent_missing(&program.to_string_lossy()));
        }
        Ok(self.store.set_agent(session, name, Time::now())?)
    }

    pub fn copy_context(&self, source: &Session, copy: SessionId) -> OpResult<()> {
        let conversation = self.sessions.conversation(source.id)?;
        if conversation.lacks(Ability::Fork) {
            return Err(agent_error(self.lang, AgentError::Lacks(Ability::Fork)));
        }
        let backend = self.sessions.backend(&conversation).map_err(|error| agent_error(self.lang, error))?;
        let folder = self.home.conversation_folder(&conversation);
        if backend.history(&folder).is_none() {
            return refuse(self.lang.nothing_to_fork());
        }
        self.store.set_agent(copy, &self.sessions.agent_name(&conversation), Time::now())?;
        self.store.set_model_choice(copy, &source.model_choice)?;
        self.store.copy_provider(source.id, copy)?;
        Ok(self.store.set_lineage(self.sessions.conversation(copy)?.id, &Lineage::Fork(folder))?)
    }

    /// Returns whether an open conversation in the workspace already uses this history. Two agents writing one history
    /// would corrupt it.
    pub fn is_in_use(&self, id: &str, workspace: &Path) -> OpResult<bool> {
        let has_it = |conversation: &Conversation| {
            let folder = self.home.conversation_folder(conversation);
            let history = self.sessions.backend(conversation).ok().and_then(|backend| backend.history(&folder));
            history.as_deref() == Some(id) || conversation.lineage == Some(Lineage::Resume(id.to_owned()))
        };
        Ok(self.store.open_conversations_in(workspace)?.iter().any(has_it))
    }

    /// Sets the session's model and effort from a tier, for the next start of its agent. Returns a line that says what
    /// the tier means for that agent.
    pub fn choose_tier(&self, session: SessionId, tier: Tier) -> OpResult<String> {
        let agent = self.backends.name_for(self.store.session(session)?.agent.as_deref());
        let model_choice = self.sessions.tier_choice(&agent, tier).map_err(|error| agent_error(self.lang, error))?;
        self.store.set_agent(session, &agent, Time::now())?;
        self.store.set_model_choice(session, &model_choice)?;
        let model = model_choice.model.map_or_else(|| self.lang.default_model(), |model| model.to_string());
        Ok(self
            .lang
            .tier_line(tier.name(), format!("{model} {}", model_choice.effort.map_or("", Effort::name)).trim_end()))
    }

    /// Edits the session's `ModelChoice`. A choice is meant for one agent, so this also ties the session to that agent.
    pub fn change_model_choice(
        &self,
        id: SessionId,
        change: impl FnOnce(&mut ModelChoice),
    ) -> crate::store::Result<()> {
        let Session { agent, mut model_choice, .. } = self.store.session(id)?;
        change(&mut model_choice);
        self.store.set_agent(id, &self.backends.name_for(agent.as_deref()), Time::now())?;
        self.store.set_model_choice(id, &model_choice)
    }
}

/// Returns the models that `wanted` matches: by the whole name, or else by the id alone, or else by any part.
pub fn matching<'a>(models: &'a [ModelName], wanted: &str) -> Vec<&'a ModelName> {
    let wanted = fold(wanted);
    let tests: [&dyn Fn(&ModelName) -> bool; 3] =
        [&|model| fold(&model.to_string()) == wanted, &|model| fold(&model.id) == wanted, &|model| {
            fold(&model.to_string()).contains(&wanted)
        }];
    let found = tests.map(|test| models.iter().filter(|model| test(model)).collect::<Vec<_>>());
    found.into_iter().find(|models| !models.is_empty()).unwrap_or_default()
}
