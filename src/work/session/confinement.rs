//! Gets the agent of a guest, a member or a group ready to start: confined, or with the owner's rights for a trusted
//! member.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{SessionParts, Sessions, budget, prices};
use crate::agent::{self, AgentError, Launch, Provider};
use crate::base::config::{Price, Program};
use crate::base::model::{
    Conversation, ConversationId, CrewId, Exemption, Gap, Lineage, ModelName, OWNER_CREW, Period, RunsAs, SessionId,
    Subject, Time, Usage,
};
use crate::base::process::{Confinement, gaps};
use crate::chat::question::Menu;
use crate::policy::guest::{Crew, Unfit};
use crate::policy::relay::Account;
use crate::store::Result;

/// A pending start of an agent outside the owner's crew. It holds all that is needed from the store, so that the rest
/// can be done off the daemon's thread.
pub struct Preparation {
    sessions: Arc<Sessions>,
    conversation: Conversation,
    crew: Crew,
    runs_as: RunsAs,
    /// The conversations whose histories are in the other home: this one, or the one that it is a fork of.
    elsewhere: Vec<Conversation>,
    /// The providers that the crew's sessions are on.
    providers: Vec<Provider>,
}

/// The relay's view of a crew's budget.
struct CrewAccount {
    sessions: Arc<Sessions>,
    crew: CrewId,
}

impl Sessions {
    /// Returns the confinement for a command in a crew's workspace, or why it cannot run.
    pub(in crate::work) fn confinement_in(
        self: &Arc<Self>,
        crew: CrewId,
        workspace: &Path,
    ) -> Result<std::result::Result<Confinement, Unfit>> {
        Ok(self.parts.guests.for_command(&self.confined_crew(crew)?, workspace).map(|(confinement, _)| confinement))
    }

    fn confined_crew(self: &Arc<Self>, id: CrewId) -> Result<Crew> {
        let account = Arc::new(CrewAccount { sessions: self.clone(), crew: id });
        Ok(Crew { id, tolerated: self.parts.store.tolerated_gaps(id)?, account })
    }
}

impl Preparation {
    /// Reads what the start needs from the store. Returns `None` for the owner's own sessions.
    pub fn of(sessions: &Arc<Sessions>, conversation: &Conversation, runs_as: RunsAs) -> Result<Option<Preparation>> {
        let store = &sessions.parts.store;
        let crew = store.session(conversation.session)?.crew;
        if crew == OWNER_CREW {
            return Ok(None);
        }
        let parent = match &conversation.lineage {
            Some(Lineage::Fork(folder)) => folder.file_name().and_then(|name| name.to_str()?.parse().ok()),
            _ => None,
        };
        let mut elsewhere = Vec::new();
        for id in [conversation.id].into_iter().chain(parent.map(ConversationId)) {
            if store.ran_as(id)?.is_some_and(|before| before != runs_as) {
                elsewhere.push(store.conversation(id)?);
            }
        }
        let (config, home) = (sessions.parts.config.get(), &sessions.parts.home);
        let names = store.providers_in_use(crew)?;
        let providers = names.iter().filter_map(|name| Provider::named(name, &config, home).ok()).collect();
        let (crew, sessions, conversation) = (sessions.confined_crew(crew)?, sessions.clone(), conversation.clone());
        Ok(Some(Preparation { sessions, conversation, crew, runs_as, elsewhere, providers }))
    }

    /// Returns the launch with its confinement, once the history is where the agent will look for it. A confined
    /// agent's provider comes back with the relay's address and token in place of its own.
    pub async fn finish(
        self,
        launch: Launch,
        provider: Option<Provider>,
    ) -> std::result::Result<(Launch, Option<Provider>), AgentError> {
        let (store, conversation, runs_as) = (self.sessions.parts.store.clone(), self.conversation.id, self.runs_as);
        let failed = |error: &dyn std::fmt::Display| AgentError::Gone(format!("it could not be confined: {error}"));
        let prepared = match tokio::task::spawn_blocking(|| self.prepare(launch, provider))
            .await
            .map_err(|error| failed(&error))?
        {
            Ok(prepared) => prepared,
            Err(Unfit::Refused(why)) => return Err(AgentError::NotAllowed(why)),
            Err(Unfit::Io(error)) => return Err(failed(&error)),
        };
        store.set_ran_as(conversation, runs_as).map_err(|error| failed(&error))?;
        Ok(prepared)
    }

    fn prepare(
        self,
        mut launch: Launch,
        mut provider: Option<Provider>,
    ) -> std::result::Result<(Launch, Option<Provider>), Unfit> {
        let SessionParts { config, home, guests, .. } = &self.sessions.parts;
        let (config, name) = (config.get(), self.sessions.agent_name(&self.conversation));
        let (Some(program), Ok(backend)) = (config.agents.named(&name), self.sessions.backend(&self.conversation))
        else {
            return Err(Unfit::Refused(config.language.agent_missing(&name)));
        };
        if self.runs_as == RunsAs::Crew {
            self.check_consent()?;
            let found = Program { bin: Some(backend.program()), ..program.clone() };
            let name = provider.as_ref().map(|own| own.name.clone());
            let others = self.providers.iter().filter(|other| Some(&other.name) != name.as_ref()).cloned();
            let mut all: Vec<_> = others.chain(provider).collect();
            // In one order for all its agents, as the relay tells like names apart by their order.
            all.sort_by(|a, b| a.name.cmp(&b.name));
            launch.confinement = Some(agent::confine(guests, &self.crew, &found, &launch, &mut all)?);
            provider = all.into_iter().find(|one| Some(&one.name) == name.as_ref());
        }
        for history in self.elsewhere.iter().filter_map(|past| backend.history(&home.conversation_folder(past))) {
            agent::copy_history(program, &history, &home.guest_home(self.crew.id), self.runs_as)?;
        }
        Ok((launch, provider))
    }

    /// Fails, and asks the owner, if confinement on this computer has gaps that the owner has not agreed to.
    fn check_consent(&self) -> std::result::Result<(), Unfit> {
        let gaps = gaps();
        if gaps.iter().all(|gap| self.crew.tolerated.contains(gap)) {
            return Ok(());
        }
        let parts = &self.sessions.parts;
        let asked = parts.store.atomically(|| ask_for_consent(parts, self.conversation.session, gaps));
        asked.map_err(std::io::Error::other)?;
        Err(Unfit::Refused(parts.config.get().language.waits_for_consent()))
    }
}

fn ask_for_consent(parts: &SessionParts, session: SessionId, gaps: Vec<Gap>) -> Result<()> {
    let (SessionParts { store, questions, .. }, lang) = (parts, parts.config.get().language);
    let (crew, owners) = (store.session(session)?.crew, store.default_chat()?);
    let chat = store.chats()?.into_iter().find(|chat| chat.crew == crew);
    let who =
        chat.map(|chat| format!("{}（{}）", chat.name, parts.channels.of(&chat).label(&chat))).unwrap_or_default();
    let title = lang.consent_to_gaps(&who, &lang.gaps(&gaps), &lang.how_to_close(&gaps));
    let subject = Subject::Exemption(Exemption::Gaps { session, gaps });
    if questions.open(owners)?.waiting.iter().all(|question| question.subject != subject) {
        questions.ask(owners, Menu { subject, title, options: vec![lang.run_as_it_is(), lang.do_not_run()] }, None)?;
    }
    Ok(())
}

impl Account for CrewAccount {
    fn objection(&self) -> Option<String> {
        let parts = &self.sessions.parts;
        budget::objection_to_relaying(parts, self.crew)
            .unwrap_or_else(|_| Some(parts.config.get().language.internal_error()))
    }

    fn book(&self, model: &ModelName, usage: Usage, endpoints_prices: &BTreeMap<String, Price>) {
        let SessionParts { store, config, .. } = &self.sessions.parts;
        let own = endpoints_prices.clone().into_iter().chain(config.get().prices.clone()).collect();
        let (usage, today) = (prices::estimate(usage, Some(model), &own), Period::Today.bounds(Time::now()).0);
        if let Err(error) = store.add_relayed(self.crew, today, usage) {
            tracing::error!("storage failed, so a relayed call is not counted: {error}");
        }
    }
}
