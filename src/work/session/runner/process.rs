//! Starts and ends a session's agent.

use futures_util::future::BoxFuture;
use tokio::time::Instant;

use super::{Live, Process, Runner};
use crate::agent::pane::Opening;
use crate::agent::{AgentError, Launch};
use crate::base::model::{Conversation, ConversationId, ModelChoice, OWNER_CREW, RunsAs, SessionKind, Time, Turn};
use crate::store::Result;
use crate::store::persist;
use crate::work::session::confinement::Preparation;
use crate::work::session::ending::report_lost_job;
use crate::work::session::servers::LeftRunning;
use crate::work::session::{AgentResult, explain, prompt};
use crate::workspace::outbox;

impl Runner {
    /// Takes a pending `Signal::Warm`, and returns the conversation to start the agent for. Warming may evict an idle
    /// agent, but does not queue for a slot.
    pub(super) fn take_warm_wish(&mut self) -> Result<Option<ConversationId>> {
        let has_room = self.sessions.has_room_for(self.id);
        let wanted = std::mem::take(&mut self.warm) && has_room && !self.parts().store.is_removed(self.id)?;
        wanted.then(|| self.sessions.conversation(self.id).map(|conversation| conversation.id)).transpose()
    }

    /// Returns how the agent is to run for a turn. With no turn, it runs as it did for the last one.
    pub(super) fn runs_as(&self, turn: Option<&Turn>) -> Result<RunsAs> {
        let store = &self.parts().store;
        let crew = store.session(self.id)?.crew;
        if crew == OWNER_CREW {
            return Ok(RunsAs::Owner);
        }
        let person = match turn {
            Some(turn) => Some(turn.person),
            None => store.latest_turn(self.id, Time::now())?.map(|last| last.person),
        };
        // With no turn yet, the chat's person counts: in a private chat its member, and in a group a stand-in that is
        // never trusted.
        let of_chat = || Ok(store.chats()?.into_iter().find(|chat| chat.crew == crew).map(|chat| chat.person));
        person
            .map_or_else(of_chat, |person| Result::Ok(Some(person)))?
            .map_or(Ok(RunsAs::Crew), |it| store.runs_as(crew, it.id))
    }

    pub(super) fn launch(&self, id: ConversationId, runs_as: RunsAs) -> Result<BoxFuture<'static, AgentResult<Live>>> {
        let (sessions, parts) = (self.sessions.clone(), self.parts());
        let (session, conversation) = (parts.store.session(self.id)?, parts.store.conversation(id)?);
        let is_default = session.workspace.as_ref() != Some(&conversation.workspace);
        let name = sessions.agent_name(&conversation);
        sessions.settle_brief(id)?;
        let (provider, own_model) = (sessions.start_on(&conversation)?, parts.store.own_model_of(id)?);
        let model_choice = self.model_choice_for(&conversation)?;
        let opening = sessions.belongs_in_pane(&conversation)?.then(|| Opening {
            agent: name.clone(),
            conversation: id,
            model_choice,
            title: session.name,
            state: conversation.state.clone(),
        });
        let is_new_helper = session.kind == SessionKind::Helper && conversation.state.is_none();
        let preparation = Preparation::of(&sessions, &conversation, runs_as)?;
        let mut launch = self.launch_of(conversation)?;
        let unchecked = launch.model_choice.model.clone().filter(|_| is_new_helper);
        Ok(Box::pin(async move {
            let mut provider = provider.map_err(AgentError::NotAllowed)?;
            let slot = match opening {
                Some(_) => sessions.slots.beside(launch.session),
                None => sessions.slots.acquire(launch.session).await,
            };
            // A folder that the user chose and that has vanished is reported by the backend, not made again.
            let made = if is_default { std::fs::create_dir_all(&launch.workspace) } else { Ok(()) };
            if let Err(error) = made.and_then(|()| outbox::prepare(&launch.workspace)) {
                tracing::warn!("no outbox in {}: {error}", launch.workspace.display());
            }
            if let Some(preparation) = preparation {
                (launch, provider) = preparation.finish(launch, provider).await?;
            }
            if let Some(provider) = provider {
                let unusable = |error| AgentError::Gone(format!("cannot use {}: {error}", launch.folder.display()));
                launch.provision = provider.provision(&launch.folder).map_err(unusable)?;
            }
            launch.model_choice.model = launch.model_choice.model.or(launch.provision.model.clone()).or(own_model);
            if let Some(opening) = opening {
                let (pane, events) = sessions.parts.panes.open(launch, opening).await?;
                return Ok(Live::in_pane(pane, events, id, slot));
            }
            let (agent, events) = sessions.parts.backends.named(&name)?.start(launch).await?;
            if let Some(model) = unchecked {
                sessions.check_model(session.id, &name, &*agent, &model).await;
            }
            Ok(Live { runs_as, ..Live::new(agent, name, events, id, slot) })
        }))
    }

    /// Builds the `Launch` for a conversation. It has the owner's rights until a `Preparation` confines it.
    pub(super) fn launch_of(&self, conversation: Conversation) -> Result<Launch> {
        let parts = self.parts();
        Ok(Launch {
            session: self.id,
            confinement: None,
            folder: parts.home.conversation_folder(&conversation),
            model_choice: self.model_choice_for(&conversation)?,
            provision: Default::default(),
            lineage: conversation.lineage,
            bridge: parts.bridge.clone(),
            hooks: parts.hook_router.connect(self.id),
            instructions: prompt::instructions(self.id, &conversation.workspace),
            tools: self.sessions.tools_for(self.id)?,
            workspace: conversation.workspace,
        })
    }

    pub(super) fn model_choice_for(&self, conversation: &Conversation) -> Result<ModelChoice> {
        let session = self.parts().store.session(self.id)?;
        let own = if session.agent == conversation.agent { session.model_choice } else { ModelChoice::default() };
        let tier = self.parts().store.steward_tier(self.id)?.filter(|_| own == ModelChoice::default());
        let agent = self.sessions.agent_name(conversation);
        Ok(tier.and_then(|tier| self.sessions.tier_choice(&agent, tier).ok()).unwrap_or(own))
    }

    pub(super) fn on_failed_start(&mut self, error: AgentError) -> Result<()> {
        tracing::warn!("session {}: the agent did not start: {error}", self.id);
        let was = std::mem::replace(&mut self.process, Process::Down);
        self.running_jobs.extend(self.agent_jobs.drain(..).map(|agent_job| (agent_job.run)(Err(error.clone()))));
        let agent = match was {
            Process::Starting(id, _) => Some(self.sessions.agent_name(&self.parts().store.conversation(id)?)),
            _ => None,
        };
        self.sessions.hold_because(self.id, &explain(&error, agent.as_deref(), self.parts().config.get().language))
    }

    /// Restarts the idle clock, and stores what `/status` shows once the agent is gone.
    pub(super) fn note_state(&mut self) {
        let Process::Up(live) = &mut self.process else { return };
        live.last_used = Instant::now();
        let (agent, conversation, store) = (live.agent.clone(), live.conversation, self.sessions.parts.store.clone());
        let (sessions, id) = (self.sessions.clone(), self.id);
        tokio::spawn(async move {
            let Ok(state) = agent.state().await else { return };
            if let Err(error) = store.save_agent_state(conversation, &state) {
                tracing::warn!("could not store an agent's state: {error}");
            }
            if state.context_tokens > sessions.parts.config.get().team.max_context_tokens {
                sessions.look(id);
            }
        });
    }

    pub(super) async fn shut_down(&mut self) {
        if self.waits.any() {
            persist(|| self.waits.withdraw_all(&self.sessions.parts, self.id)).await;
        }
        if let Process::Up(live) = std::mem::replace(&mut self.process, Process::Down) {
            live.slot.set_leaving();
            if live.background
                && !self.recycle
                && let Err(error) = report_lost_job(self.parts(), self.id)
            {
                tracing::error!("session {}: storage failed: {error}", self.id);
            }
            // A stop has said so in its own reply, and a lost job has been reported above.
            let is_told = !self.stoppers.is_empty() || (live.background && !self.recycle);
            let left = (!is_told).then(|| LeftRunning::servers(self.parts(), self.id));
            match live.pane {
                // Nothing will write to its history but its user, so it need not end.
                Some(pane) if pane.is_by_hand() && self.has_left(live.conversation).unwrap_or_default() => {
                    pane.let_go()
                }
                _ => live.agent.shut_down().await,
            }
            tracing::info!("session {}: the agent was stopped", self.id);
            if let Some(Err(error)) = left.map(|left| left.report_loss(self.parts())) {
                tracing::error!("session {}: storage failed: {error}", self.id);
            }
        }
    }
}
