//! Runs a turn from its prompt to its end, and handles what the agent asks for on the way.

use std::path::PathBuf;

use futures_util::FutureExt;
use tokio::sync::oneshot;

use super::{Live, Process, Runner, own_commands};
use crate::agent::pane::PaneEvent;
use crate::agent::{AgentEvent, Prompt, PromptText};
use crate::base::model::{
    Audience, Caller, Cause, ConversationId, Request, SessionKind, Thread, Time, Turn, TurnState,
};
use crate::library::briefing::Brief;
use crate::store::{NewTurn, Result, persist};
use crate::work::session::active::Active;
use crate::work::session::brake::{self, Sign};
use crate::work::session::ending::{Ending, conclude_and};
use crate::work::session::news::{Step, announce};
use crate::work::session::outage::Failure;
use crate::work::session::{budget, material, mentions, notes, prompt, starting, unasked, unknown_tools};

impl Runner {
    pub(super) fn prompt_for(&self, turn: &Turn, words: PromptText) -> Result<Option<Prompt>> {
        let (store, lang) = (&self.parts().store, self.parts().config.get().language);
        let speaker = store.speaker_in_group(turn)?;
        Ok(prompt::for_turn(turn, words, speaker.as_deref(), &store.attachments_of_turn(turn.id)?, lang))
    }

    pub(super) async fn start_turn(&mut self, turn: Turn) -> Result<()> {
        self.finish_between_turns().await?;
        let Process::Up(live) = &self.process else { return Ok(()) };
        if let Some(called) = own_commands::called_by(&turn, &*live.agent).await {
            return self.start_command(turn, live.agent.clone(), called).await;
        }
        let (words, reads) = mentions::judge(self.parts(), &turn, &*live.agent)?;
        let Some(prompt) = self.prompt_for(&turn, words)? else { return Ok(()) };
        let (agent, name, store) = (live.agent.clone(), live.name.clone(), self.parts().store.clone());
        let ready = self.brief.take().filter(|(id, _)| *id == turn.id).and_then(|(_, mut brief)| brief.try_recv().ok());
        if ready.is_none()
            && let Some(gathering) = material::gather(self.parts(), &turn, agent.clone())?
        {
            let (sender, brief) = oneshot::channel();
            self.running_jobs.push(gathering.map(|brief| drop(sender.send(brief))).boxed());
            self.brief = Some((turn.id, brief));
            return Ok(());
        }
        let Brief { text, chunks, whole, focus, .. } = ready.unwrap_or_default();
        // "Started" is committed before the agent hears of it, so that a crash can never make it run twice.
        let workspace = store.conversation(turn.conversation)?.workspace;
        let (turn, notes) = store.atomically(|| {
            if store.conversation(turn.conversation)?.agent.is_none() {
                store.set_agent(turn.session, &name, Time::now())?;
            }
            store.note_given(&turn, &chunks, &whole, focus)?;
            mentions::record(self.parts(), &turn, &reads)?;
            self.sessions.warn_of_collision(&turn, &workspace)?;
            let notes = notes::take(self.parts(), &turn)?;
            store.save_notes(turn.id, format!("{text}\n\n{notes}").trim())?;
            Result::Ok((store.start_turn(turn.id, Time::now())?, prompt::tagged(&notes)))
        })?;
        starting::prepare(self.parts(), &turn).await;
        // Meanwhile a job may have woken the agent, and what it says then must not pass for this turn's answer. Or its
        // pane may have closed, which is no crash of this turn.
        if let Process::Up(live) = &self.process
            && (live.background && !live.events.is_empty() || live.pane.is_some() && live.events.is_closed())
        {
            persist(|| store.requeue_turn(&turn)).await;
            return Ok(());
        }
        let mut whole = PromptText::from(text);
        whole.add(prompt.text);
        whole.add(notes);
        let id = turn.id;
        self.begin(turn, workspace);
        if let Some(active) = self.active.as_mut().filter(|_| !agent.asks_before_every_call()) {
            active.watch.ready().await;
        }
        self.pane().inspect(|pane| pane.expect(id));
        agent.prompt(Prompt { text: whole, ..prompt });
        Ok(())
    }

    /// Adds a turn in which the agent writes a brief for a fresh context, if its context is too large. The turn is made
    /// at the moment when it can start, so that it is ahead of whatever waits.
    pub(super) fn brief_turn(&self) -> Result<Option<Turn>> {
        let (parts, Process::Up(live @ Live { pane: None, background: false, .. })) = (self.parts(), &self.process)
        else {
            return Ok(None);
        };
        let (store, now) = (&parts.store, Time::now());
        if !live.events.is_empty()
            || !store.is_brief_due(live.conversation, parts.config.get().team.max_context_tokens)?
            || budget::objection(parts, self.id)?.is_some()
            || store.session(self.id)?.kind == SessionKind::Errand
        {
            return Ok(None);
        }
        let last =
            store.latest_turn(self.id, now)?.filter(|last| last.cause != Cause::Brief && last.state == TurnState::Done);
        let Some(last) = last.filter(|last| last.conversation == live.conversation) else { return Ok(None) };
        let new = NewTurn {
            conversation: &store.conversation(live.conversation)?,
            person: last.person.id,
            reply_to: last.reply_to,
            cause: Cause::Brief,
            request: &Request::framed(prompt::WRITE_A_BRIEF, ""),
            state: TurnState::Queued,
            thread: Thread { audience: Audience::Nobody, root: Some(last.root()), ..Thread::default() },
        };
        store.turn(store.add_turn(new, now)?).map(Some)
    }

    pub(super) fn begin(&mut self, turn: Turn, workspace: PathBuf) {
        tracing::info!("session {}: turn {} started", self.id, turn.id);
        self.parts().send_queue.wake(turn.reply_to);
        announce(self.parts(), &turn, Step::Began);
        let watch = self.watch(&turn, &workspace);
        if let Process::Up(live) = &mut self.process {
            live.turns += 1;
            live.todos.clear_if_done();
        }
        self.active = Some(Active::new(turn, watch, self.pane().is_some(), self.parts()));
    }

    pub(super) async fn steer(&mut self) -> Result<()> {
        if !self.active.as_ref().is_some_and(Active::takes_more) || self.held_prompt.is_some() {
            return Ok(());
        }
        let store = self.parts().store.clone();
        for input in store.turns_in(self.id, TurnState::Urgent)? {
            let prompt = self.prompt_for(&input, mentions::without_files(&input))?;
            let (Some(Active { turn, .. }), Process::Up(live)) = (&mut self.active, &self.process) else { break };
            if turn.takes_input(input.conversation, input.reply_to, input.person) && !input.request.may_be_command {
                let Some(prompt) = prompt else { break };
                store.merge_turn(&input, turn, Time::now())?;
                store.synced().await;
                live.agent.steer(prompt);
            }
        }
        Ok(())
    }

    pub(super) async fn on_agent_event(&mut self, event: AgentEvent) -> Result<()> {
        let Some(event) = self.unless_held(event).await else { return Ok(()) };
        let ends_interval = matches!(event, AgentEvent::Started | AgentEvent::Exited { .. });
        if ends_interval && let Err(error) = self.finish_between_turns().await {
            tracing::error!("session {}: storage failed: {error}", self.id);
        }
        match (&event, &mut self.process) {
            (AgentEvent::Exited { detail }, _) => {
                tracing::warn!("session {}: the agent exited: {detail}", self.id);
                self.process = Process::Down;
                persist(|| self.waits.withdraw_all(&self.sessions.parts, self.id)).await;
            }
            (AgentEvent::Compacted, Process::Up(live)) => {
                persist(|| self.sessions.parts.store.forget_given(live.conversation)).await;
            }
            (AgentEvent::Pane(news), _) => {
                persist(|| self.on_pane_event(news)).await;
                if let PaneEvent::Turn(..) = news {
                    self.finish_between_turns().await?;
                }
            }
            (AgentEvent::Finished { background, .. }, Process::Up(live)) => {
                live.background = *background;
                self.active.iter_mut().for_each(|active| active.turn.work.left_job = *background);
            }
            (AgentEvent::Started, Process::Up(live))
                if let Some(active) = self.active.as_mut().filter(|active| active.is_paused()) =>
            {
                active.has_stray_run = true;
                live.agent.abort();
            }
            (AgentEvent::Started, Process::Up(live)) if self.active.is_none() => {
                let conversation = live.conversation;
                // Without a turn, all that it goes on to say would be dropped.
                persist(|| self.begin_unprompted(conversation)).await;
            }
            _ => {}
        }
        let mut step = None;
        if let Process::Up(live) = &mut self.process {
            live.todos.follow(&event);
            unknown_tools::note(&event, &live.name);
            if let Some(active) = self.active.as_mut().filter(|_| !live.agent.asks_before_every_call()) {
                step = active.lookout.hear(&event);
            }
        }
        let sign = Sign::of(&event, self.parts().config.get().language);
        if self.active.is_none() {
            self.brake_background(&event).await?;
        }
        match (event, &mut self.active) {
            (event @ AgentEvent::Pane(PaneEvent::Dialog(_)), _) => self.on_request(event).await,
            (event @ (AgentEvent::Call(_) | AgentEvent::Ask(_) | AgentEvent::Permit(_) | AgentEvent::Plan(_)), _) => {
                self.apply_brake(sign).await;
                self.on_request(event).await
            }
            (event, Some(active)) => {
                let taken = active.on_event(event, &self.sessions.parts);
                if let (Some(step), Process::Up(live)) = (step, &mut self.process) {
                    let (agent, parts) = (&live.name, &self.sessions.parts);
                    persist(|| unasked::look_at(&step, agent, active, parts)).await;
                }
                self.apply_brake(sign).await;
                taken
            }
            (_, None) => Ok(()),
        }
    }

    /// Applies the brake to the active turn.
    /// Nothing is known of the budget while storage fails, so the agent's requests wait.
    async fn apply_brake(&mut self, sign: Option<Sign>) {
        if let (Some(sign), Some(active), Process::Up(live)) = (sign, &mut self.active, &mut self.process) {
            let (agent, parts) = (&*live.agent, &self.sessions.parts);
            persist(|| active.apply_brake(&sign, agent, parts)).await;
        }
    }

    /// Handles a question, plan, permission request or tool call from the agent.
    /// Between turns, it acts for whoever its last turn was for.
    async fn on_request(&mut self, request: AgentEvent) -> Result<()> {
        let parts = &self.sessions.parts;
        // Somebody may work at the pane of a paused turn.
        let is_at_terminal =
            |active: &Active| active.is_paused() && self.pane().is_some_and(|pane| pane.terminal_is_busy());
        let has_agent = matches!(self.process, Process::Up(_));
        let mut last =
            if has_agent && self.active.as_ref().is_none_or(is_at_terminal) { self.last_turn()? } else { None };
        let active = self.active.as_mut().filter(|active| active.takes_more());
        let (turn, watch) = active.map(|active| (&mut active.turn, &active.watch)).unzip();
        let Some(turn) = turn.or(last.as_mut()) else { return Ok(()) };
        match request {
            // Dropping the request refuses it.
            AgentEvent::Ask(_) | AgentEvent::Plan(_) | AgentEvent::Permit(_) if self.waits.is_full() => {}
            AgentEvent::Ask(ask) => self.waits.ask(parts, turn, ask).await,
            AgentEvent::Pane(PaneEvent::Dialog(dialog)) => self.waits.dialog(parts, turn, dialog).await,
            AgentEvent::Plan(plan) => self.waits.plan(parts, turn, plan).await,
            AgentEvent::Permit(call) => self.waits.permit(parts, turn, call, watch.or(self.between.as_ref())).await,
            AgentEvent::Call(call) => {
                let caller = Caller::agent(turn, &parts.store.session(self.id)?, parts.store.chat(turn.reply_to)?);
                let _ = parts.calls.send((caller, call));
            }
            _ => {}
        }
        Ok(())
    }

    /// Begins a turn for an agent that has woken by itself. What it says goes where its last answer went.
    fn begin_unprompted(&mut self, conversation: ConversationId) -> Result<()> {
        let (store, now) = (self.parts().store.clone(), Time::now());
        let Some(last) = store.latest_turn(self.id, now)? else { return Ok(()) };
        let conversation = store.conversation(conversation)?;
        let task = last.thread.task.map(|task| store.task(task)).transpose()?.filter(|task| task.state.is_active());
        let thread = match (task, last.thread.audience) {
            (Some(_), _) | (None, Audience::UnlessQuiet) => Thread { sender: None, ..last.thread },
            (None, _) => Thread::default(),
        };
        let new = NewTurn {
            conversation: &conversation,
            person: last.person.id,
            reply_to: last.reply_to,
            cause: Cause::Agent,
            request: &Request::default(),
            state: TurnState::Running,
            thread: Thread { root: Some(last.root()), ..thread },
        };
        // The last turn's spending carries over, as nobody has asked for more. So an agent cannot evade the limit of a
        // turn by waking itself again and again.
        let carried = brake::counted(&last, self.parts())?.total() - last.work.counted_from_usd;
        let mut turn = store.atomically(|| store.start_turn(store.add_turn(new, now)?, now))?;
        turn.work.counted_from_usd = -carried;
        self.begin(turn, conversation.workspace);
        Ok(())
    }

    pub(super) fn abort(&mut self, why: Ending) {
        match (&mut self.active, &self.process) {
            (Some(active), _) if active.is_paused() || self.held_prompt.is_some() => active.end(why),
            (Some(active), Process::Up(live)) => active.abort(why, &*live.agent),
            _ => {}
        }
    }

    pub(super) async fn end_turn(&mut self) -> Result<()> {
        let Some(active @ Active { ending: Some(ending), .. }) = &self.active else { return Ok(()) };
        // An agent's abort spares the processes that its tools have detached; only ending the whole tree stops them.
        let broken_off = !self.stoppers.is_empty() || matches!(ending, Ending::Stopped | Ending::Stalled);
        let is_unsound = (broken_off && active.used_tools) || *ending == Ending::Flooded;
        self.recycle |= active.is_wedged() || (is_unsound && self.pane().is_none());
        if *ending != Ending::Completed {
            self.waits.withdraw_all(&self.sessions.parts, self.id)?;
        }
        // A daemon that is stopping has no time to spare, so the next one takes the last checkpoint.
        let found = if *ending == Ending::CutOff { None } else { Some(active.watch.finish(&active.turn).await?) };
        let is_try = !active.retries.has_answered && self.sessions.carries_on_by_itself(active.turn.id)?;
        let failure = Failure::of(ending, &active.retries, is_try);
        // Of a try that fails as the last did, the chat hears only when the next will be.
        let ending = if is_try && failure.is_some() { &Ending::Stopped } else { ending };
        let (sessions, turn) = (&self.sessions, &active.turn);
        let then = || sessions.after_turn(turn, ending, failure.as_ref());
        conclude_and(&sessions.parts, turn, ending, found.as_ref(), then).await?;
        (self.active, self.held, self.held_prompt) = (None, None, None);
        self.note_state();
        Ok(())
    }
}
