//! A turn from its prompt to its end, and what the agent asks for on the way.

use std::path::PathBuf;

use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::{Process, Runner};
use crate::agent::{AgentEvent, Prompt};
use crate::briefing::Brief;
use crate::changes::{Watch, Workspace};
use crate::lanes::persist;
use crate::model::*;
use crate::session::active::Active;
use crate::session::ending::{Ending, conclude};
use crate::session::news::{Step, announce};
use crate::session::{material, prompt};
use crate::store::{NewTurn, Result};

impl Runner {
    fn prompt_for(&self, turn: &Turn) -> Result<Option<Prompt>> {
        let (store, lang) = (&self.parts().store, self.parts().config.language);
        let speaker = store.speaker_in_group(turn)?;
        Ok(prompt::for_turn(turn, speaker.as_deref(), &store.attachments_of_turn(turn.id)?, lang))
    }

    pub(super) fn start_turn(&mut self, turn: Turn) -> Result<()> {
        let (Process::Up(live), Some(mut prompt)) = (&self.process, self.prompt_for(&turn)?) else { return Ok(()) };
        let (agent, name, store) = (live.agent.clone(), live.name.clone(), self.parts().store.clone());
        let ready = self.brief.take().filter(|(id, _)| *id == turn.id).and_then(|(_, mut brief)| brief.try_recv().ok());
        if ready.is_none()
            && let Some(gathering) = material::gather(self.parts(), &turn, agent.clone())?
        {
            let (sender, brief) = oneshot::channel();
            self.running_chores.push(gathering.map(|brief| drop(sender.send(brief))).boxed());
            self.brief = Some((turn.id, brief));
            return Ok(());
        }
        let Brief { text, chunks, whole, focus, .. } = ready.unwrap_or_default();
        if !text.is_empty() {
            prompt.text = format!("{text}\n\n{}", prompt.text);
        }
        // "Started" is committed before the agent hears of it, so that a crash can never make it run twice.
        let workspace = store.conversation(turn.conversation)?.workspace;
        let turn = store.atomically(|| {
            if store.conversation(turn.conversation)?.agent.is_none() {
                store.set_agent(turn.session, &name, Time::now())?;
            }
            store.note_given(&turn, &chunks, &whole, focus).and_then(|()| store.start_turn(turn.id, Time::now()))
        })?;
        let id = turn.id;
        self.begin(turn, workspace);
        self.pane().inspect(|pane| pane.expect(id));
        agent.prompt(prompt);
        Ok(())
    }

    pub(super) fn begin(&mut self, turn: Turn, workspace: PathBuf) {
        tracing::info!("session {}: turn {} started", self.id, turn.id);
        self.parts().courier.wake(turn.reply_to);
        announce(self.parts(), &turn, Step::Began);
        let workspace = Workspace {
            root: workspace,
            home: self.parts().home.root().to_owned(),
            supervisor: (turn.person.role == Role::Owner).then(|| self.parts().supervisor.clone()),
        };
        let watch = Watch::begin(workspace, self.too_large_to_watch);
        self.active = Some(Active::new(turn, watch, self.pane().is_some(), self.parts()));
    }

    pub(super) fn steer(&self) -> Result<()> {
        let (Some(active), Process::Up(live)) =
            (self.active.as_ref().filter(|active| active.takes_more()), &self.process)
        else {
            return Ok(());
        };
        let urgent = self.parts().store.turns_in(self.id, TurnState::Urgent)?;
        for input in
            urgent.iter().filter(|input| active.turn.takes_input(input.conversation, input.reply_to, input.person))
        {
            let Some(prompt) = self.prompt_for(input)? else { break };
            self.parts().store.merge_turn(input.id, active.turn.id)?;
            live.agent.steer(prompt);
        }
        Ok(())
    }

    pub(super) async fn on_agent_event(&mut self, event: AgentEvent) -> Result<()> {
        match (&event, &mut self.process) {
            (AgentEvent::Exited { detail }, _) => {
                tracing::warn!("session {}: the agent exited: {detail}", self.id);
                self.process = Process::Down;
                persist(|| self.waits.withdraw_all(&self.sessions.parts, self.id)).await;
            }
            (AgentEvent::Permit(_), _) if let Some(active) = &self.active => active.watch.ready().await,
            (AgentEvent::Compacted, Process::Up(live)) => {
                persist(|| self.sessions.parts.store.forget_given(live.conversation)).await;
            }
            (AgentEvent::Desk(news), _) => persist(|| self.on_desk_news(news)).await,
            (AgentEvent::Finished { background, .. }, Process::Up(live)) => live.background = *background,
            (AgentEvent::Started, Process::Up(live)) if self.active.is_none() => {
                let conversation = live.conversation;
                // Without a turn, all that it goes on to say would be dropped.
                persist(|| self.begin_unprompted(conversation)).await;
            }
            _ => {}
        }
        match (event, &mut self.active) {
            (event @ (AgentEvent::Call(_) | AgentEvent::Ask(_) | AgentEvent::Permit(_) | AgentEvent::Plan(_)), _) => {
                self.on_request(event).await
            }
            (event, Some(active)) => active.on_event(event, &self.sessions.parts),
            (_, None) => Ok(()),
        }
    }

    /// Between turns, an agent acts for whoever its last turn was for.
    async fn on_request(&mut self, request: AgentEvent) -> Result<()> {
        let parts = &self.sessions.parts;
        let mut last = if self.active.is_none() { self.last_turn()? } else { None };
        let active = self.active.as_mut().filter(|active| active.takes_more()).map(|active| &mut active.turn);
        let Some(turn) = active.or(last.as_mut()) else { return Ok(()) };
        match request {
            AgentEvent::Ask(ask) => self.waits.ask(parts, turn, ask).await,
            AgentEvent::Plan(plan) => self.waits.plan(parts, turn, plan).await,
            AgentEvent::Permit(call) => self.waits.permit(parts, turn, call).await,
            AgentEvent::Call(call) => {
                let chat = parts.store.chat(turn.reply_to)?;
                let _ = parts
                    .calls
                    .send((Caller { person: turn.person, chat, session: self.id, turn: Some(turn.id) }, call));
            }
            _ => {}
        }
        Ok(())
    }

    /// What the agent says when it wakes by itself goes where its last answer went.
    fn begin_unprompted(&mut self, conversation: ConversationId) -> Result<()> {
        let (store, now) = (self.parts().store.clone(), Time::now());
        let Some(last) = store.latest_turn(self.id, now)? else { return Ok(()) };
        let conversation = store.conversation(conversation)?;
        let new = NewTurn {
            conversation: &conversation,
            person: last.person.id,
            reply_to: last.reply_to,
            cause: Cause::Agent,
            request: &Request::default(),
            state: TurnState::Running,
        };
        let turn = store.atomically(|| store.start_turn(store.add_turn(new, now)?, now))?;
        self.begin(turn, conversation.workspace);
        Ok(())
    }

    pub(super) fn abort(&mut self, why: Ending) {
        if let (Some(active), Process::Up(live)) = (&mut self.active, &self.process) {
            active.abort(why, &*live.agent);
        }
    }

    pub(super) async fn end_turn(&mut self) -> Result<()> {
        let Some(active @ Active { ending: Some(ending), .. }) = &self.active else { return Ok(()) };
        // An agent's abort spares what its tools have detached; only the end of the whole tree does not.
        let broken_off = !self.stoppers.is_empty() || matches!(ending, Ending::Stopped | Ending::Stalled);
        self.recycle |= active.is_wedged() || (broken_off && active.used_tools && self.pane().is_none());
        if *ending != Ending::Completed {
            self.waits.withdraw_all(&self.sessions.parts, self.id)?;
        }
        // A daemon that is stopping has no time to spare.
        let changes = if active.used_tools && *ending != Ending::CutOff { active.watch.finish().await } else { None };
        self.too_large_to_watch = active.watch.is_in_doubt();
        conclude(self.parts(), &active.turn, ending, changes.as_ref()).await?;
        self.active = None;
        self.note_state();
        Ok(())
    }
}
