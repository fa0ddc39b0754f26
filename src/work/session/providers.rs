//! Moves a session to another provider or agent, and works out where it can go.

use std::sync::Arc;
use std::time::Duration;

use super::Sessions;
use crate::agent::{Provider, kind_of};
use crate::base::model::{Ability, Conversation, Destination, ModelChoice, OWNER_CREW, SessionId, Time, TurnState};
use crate::store::Result;

/// The most places that are offered when a provider fails, unless `fallback` lists more.
const MOST_OFFERED: usize = 4;
/// A move carries on a turn that was interrupted, unless that began longer ago than this and is not waiting.
const STILL_WANTED: Duration = Duration::from_secs(12 * 3600);

/// A value, or the reason for a refusal in the user's language.
pub(super) type Checked<T> = std::result::Result<T, String>;

/// What a move did.
pub struct Moved {
    pub context: Context,
    pub work: WorkInHand,
}

/// What became of the conversation in a move.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Empty,
    Kept,
    /// A fresh conversation begins with a brief of it.
    Briefed,
}

/// What became of the session's work in a move.
#[derive(Clone, Copy, PartialEq)]
pub enum WorkInHand {
    None,
    CarriedOn,
    /// A turn runs, and ends where it is unless its provider fails.
    Running,
}

impl Sessions {
    /// Returns where the session is now.
    pub fn destination(&self, session: SessionId) -> Result<Destination> {
        let agent = self.parts.backends.name_for(self.parts.store.session(session)?.agent.as_deref());
        Ok(Destination { agent, provider: self.parts.store.provider_of(session)? })
    }

    /// Lists every place for a session: its agent's own provider, that agent's others, and then the other agents'.
    pub fn destinations(&self, session: SessionId) -> Result<Vec<Destination>> {
        let (here, config) = (self.destination(session)?, self.parts.config.get());
        let named = config.providers.iter();
        let named = named.map(|(name, entry)| Destination { agent: entry.agent.clone(), provider: Some(name.clone()) });
        let others = self.parts.backends.installed().map(|(name, _)| name).filter(|name| *name != here.agent);
        // `/provider kimi` means the provider of that name, if there is one.
        let others =
            others.filter(|agent| config.providers.keys().all(|name| crate::base::model::fold(name) != *agent));
        let own = [here.agent.as_str()].into_iter().chain(others);
        let mut all: Vec<_> =
            own.map(|agent| Destination { agent: agent.into(), provider: None }).chain(named).collect();
        all.sort_by_key(|place| (place.agent != here.agent, (place.agent == here.agent) == place.provider.is_some()));
        Ok(all)
    }

    /// Lists the places to offer when the session's provider fails: its agent's `fallback`, or else any that will do.
    pub(super) fn ways_out(&self, session: SessionId) -> Result<Vec<Destination>> {
        let (here, config) = (self.destination(session)?, self.parts.config.get());
        let mut all = self.destinations(session)?;
        all.retain(|place| *place != here);
        let fallback = config.agents.named(&here.agent).map_or(&[][..], |program| &program.fallback);
        let listed = fallback.iter().filter_map(|name| all.iter().find(|it| it.provider.as_ref() == Some(name)));
        let mut listed: Vec<_> = listed.cloned().collect();
        if !listed.is_empty() {
            listed.extend(here.provider.is_some().then_some(Destination { provider: None, ..here }));
            return Ok(listed);
        }
        for place in all {
            if listed.len() < MOST_OFFERED && self.check(session, &place)?.is_ok() {
                listed.push(place);
            }
        }
        Ok(listed)
    }

    /// Names a place for a chat.
    pub fn label(&self, Destination { agent, provider }: &Destination) -> String {
        let config = self.parts.config.get();
        let Some(name) = provider else { return config.language.own_provider(agent) };
        let model = config.providers.get(name).and_then(|entry| entry.model.as_ref());
        config.language.named_provider(name, &model.map_or(agent.clone(), |model| format!("{agent} · {model}")))
    }

    /// Returns the place's provider, or why the session cannot go there.
    fn check(&self, session: SessionId, to: &Destination) -> Result<Checked<Option<Provider>>> {
        let config = self.parts.config.get();
        if self.parts.backends.installed().all(|(name, _)| name != to.agent) {
            return Ok(Err(config.language.agent_missing(&to.agent)));
        }
        if let Some(why) = self.objection_to_agent(session, &to.agent)? {
            return Ok(Err(why));
        }
        let provider = to.provider.as_ref().map(|name| self.read_provider(session, name, &to.agent)).transpose()?;
        Ok(provider.transpose())
    }

    /// Reads a provider for a session's agent, or returns why that cannot run on it.
    fn read_provider(&self, session: SessionId, name: &str, agent: &str) -> Result<Checked<Provider>> {
        let (config, is_owners) = (self.parts.config.get(), self.parts.store.session(session)?.crew == OWNER_CREW);
        if config.providers.get(name).is_none_or(|entry| entry.agent != agent) {
            return Ok(Err(config.language.provider_is_gone(name)));
        }
        Ok(Provider::named(name, &config, &self.parts.home).and_then(|provider| {
            let fits = is_owners || provider.can_be_relayed();
            fits.then_some(provider).ok_or_else(|| config.language.provider_not_relayed(name))
        }))
    }

    /// Notes that a conversation's agent is about to start, and returns the provider to start it on.
    pub(super) fn start_on(&self, conversation: &Conversation) -> Result<Checked<Option<Provider>>> {
        let (store, agent) = (&self.parts.store, self.agent_name(conversation));
        let name = store.provider_for(conversation.id)?;
        let program = self.parts.config.get().agents.named(&agent).filter(|_| name.is_some()).map(|it| it.protocol);
        let last = conversation.state.as_ref().and_then(|state| state.model.clone());
        let own_model = program.and_then(|protocol| kind_of(protocol).usual_model(last));
        store.note_start_on(conversation.id, name.as_deref(), own_model.as_ref())?;
        self.provider_to_run_on(conversation)
    }

    pub(super) fn provider_to_run_on(&self, conversation: &Conversation) -> Result<Checked<Option<Provider>>> {
        let (name, agent) = (self.parts.store.provider_for(conversation.id)?, self.agent_name(conversation));
        Ok(name.map(|name| self.read_provider(conversation.session, &name, &agent)).transpose()?.transpose())
    }

    /// Moves a session, and carries on there what its provider's failure has interrupted.
    pub fn move_to(self: &Arc<Self>, session: SessionId, to: &Destination) -> Result<Checked<Moved>> {
        let (store, now) = (&self.parts.store, Time::now());
        let provider = match self.check(session, to)? {
            Ok(provider) => provider,
            Err(why) => return Ok(Err(why)),
        };
        let old = self.conversation(session)?;
        let is_kept = self.agent_name(&old) == to.agent && !old.lacks(Ability::Resume);
        store.set_agent(session, &to.agent, now)?;
        let own = store.set_provider(session, to.provider.as_deref())?;
        let model = own.model.filter(|_| !provider.is_some_and(|provider| provider.has_own_models()));
        store.set_model_choice(session, &ModelChoice { model, ..own })?;
        let has_past = store.has_history(&old)? || old.lineage.is_some();
        let has_brief = store.brief_of(old.id)?.is_some() || store.brief_owed_to(old.id)?.is_some();
        if !is_kept {
            store.end_conversation(old.id, now)?;
            let new = self.conversation(session)?.id;
            store.take_over(&old, new, None, now)?;
            store.owe_brief(new, old.id)?;
        }
        let work = self.carry_work_over(&old, is_kept)?;
        self.warm(session);
        let context = match is_kept {
            true if has_past => Context::Kept,
            false if store.has_history(&old)? => Context::Briefed,
            _ if has_brief => Context::Briefed,
            _ => Context::Empty,
        };
        Ok(Ok(Moved { context, work }))
    }

    /// Queues again what has ended for a provider's failure. A turn that is still retrying is its runner's to move.
    fn carry_work_over(self: &Arc<Self>, old: &Conversation, is_kept: bool) -> Result<WorkInHand> {
        let (store, mut work) = (&self.parts.store, WorkInHand::None);
        for own in store.interruptions_of(old.session)? {
            let turn = store.turn(own.turn)?;
            let is_fresh = turn.started_at.is_some_and(|began| Time::now().since(began) < STILL_WANTED);
            let has_ended = matches!(turn.state, TurnState::Failed | TurnState::Stopped);
            if own.due_at.is_some() || (has_ended && is_fresh && turn.conversation == old.id) {
                self.take_up(&turn, (!is_kept).then(|| self.conversation(old.session)).transpose()?)?;
                work = WorkInHand::CarriedOn;
            }
        }
        let is_running = work == WorkInHand::None && store.running_turn(old.session)?.is_some();
        Ok(if is_running { WorkInHand::Running } else { work })
    }
}
