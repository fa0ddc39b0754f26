//! The task that serves one session: it owns the agent's process and runs the turns one after another.

use std::future::pending;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until};

use super::active::Active;
use super::ending::{Ending, conclude, explain, report_lost_job};
use super::news::{Step, announce};
use super::slots::Slot;
use super::waits::Waits;
use super::{AgentResult, Chore, Parts, Sessions, Signal, Timing, budget, material, prompt};
use crate::agent::{Agent, AgentError, AgentEvent, AgentEvents, Launch, Prompt};
use crate::briefing::Brief;
use crate::lanes::{STORE_RETRY, persist};
use crate::model::*;
use crate::outbox;
use crate::store::{NewTurn, Result};

/// An idle agent whose background job may still wake it is kept at least this long.
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(3600);

/// Everything that can happen to a session.
enum Event {
    Signal(Signal),
    Started(AgentResult<Live>),
    Agent(AgentEvent),
    ChoreDone,
    Alarm,
    /// A question has lapsed, or the agent has withdrawn it.
    WaitOver,
    /// It has been idle for too long, or its slot is needed.
    Unwanted,
}

enum Process {
    Down,
    Starting(ConversationId, BoxFuture<'static, AgentResult<Live>>),
    Up(Live),
}

struct Live {
    agent: Arc<dyn Agent>,
    /// The agent's, in the settings.
    name: String,
    events: AgentEvents,
    conversation: ConversationId,
    slot: Slot,
    last_used: Instant,
    /// A turn has left a job running.
    background: bool,
}

struct Runner {
    sessions: Arc<Sessions>,
    id: SessionId,
    process: Process,
    active: Option<Active>,
    waits: Waits,
    chores: Vec<Chore>,
    running_chores: FuturesUnordered<BoxFuture<'static, ()>>,
    /// The material for the next turn, which is gathered as a chore.
    brief: Option<(TurnId, oneshot::Receiver<Brief>)>,
    warm: bool,
    /// The process is to end as soon as no turn runs.
    recycle: bool,
    /// Likewise, but it is not started again, and chores may finish first.
    release: bool,
    /// It is not to be started again after `recycle`.
    killed: bool,
    /// Each with what it is to be told.
    stoppers: Vec<(oneshot::Sender<bool>, bool)>,
}

/// After a panic it starts afresh from the store, just as after a crash.
pub async fn serve(sessions: Arc<Sessions>, id: SessionId, mut signals: mpsc::UnboundedReceiver<Signal>) {
    while AssertUnwindSafe(Runner::new(sessions.clone(), id).run(&mut signals)).catch_unwind().await.is_err() {
        sleep(STORE_RETRY).await;
    }
}

impl Runner {
    fn new(sessions: Arc<Sessions>, id: SessionId) -> Runner {
        Runner {
            sessions,
            id,
            process: Process::Down,
            active: None,
            waits: Waits::default(),
            chores: Vec::new(),
            running_chores: FuturesUnordered::new(),
            brief: None,
            warm: false,
            recycle: false,
            release: false,
            killed: false,
            stoppers: Vec::new(),
        }
    }

    fn parts(&self) -> &Parts {
        &self.sessions.parts
    }

    async fn run(mut self, signals: &mut mpsc::UnboundedReceiver<Signal>) {
        persist(|| self.waits.withdraw_all(&self.sessions.parts, self.id)).await;
        loop {
            // Signals first, so that a turn does not overtake the command that was sent before it.
            if signals.is_empty() {
                if let Err(error) = self.advance().await {
                    tracing::error!("session {}: storage failed, will try again: {error}", self.id);
                    sleep(STORE_RETRY).await;
                    continue;
                }
                let at_rest =
                    matches!(self.process, Process::Down) && self.chores.is_empty() && self.running_chores.is_empty();
                if at_rest && self.sessions.retire(self.id, signals) {
                    return;
                }
            }
            let handled = match self.next_event(signals).await {
                Event::Signal(Signal::Quit(_gone)) => return self.quit().await,
                event => self.handle(event).await,
            };
            if let Err(error) = handled {
                tracing::error!("session {}: storage failed: {error}", self.id);
                sleep(STORE_RETRY).await;
            }
        }
    }

    async fn next_event(&mut self, signals: &mut mpsc::UnboundedReceiver<Signal>) -> Event {
        let parts = &self.sessions.parts;
        let is_idle = self.active.is_none() && self.running_chores.is_empty() && !self.waits.any();
        let process = async {
            match &mut self.process {
                Process::Down => pending().await,
                Process::Starting(_, start) => Event::Started(start.await),
                Process::Up(Live { events, slot, last_used, background, .. }) => {
                    let patience = Duration::from_secs(parts.config.agents.idle_secs);
                    let patience = if *background { patience.max(BACKGROUND_PATIENCE) } else { patience };
                    tokio::select! {
                        biased;
                        event = events.recv() => Event::Agent(event.unwrap_or(AgentEvent::Exited { detail: String::new() })),
                        () = slot.wanted_back(), if is_idle => Event::Unwanted,
                        () = sleep_until(*last_used + patience), if is_idle => Event::Unwanted,
                    }
                }
            }
        };
        let alarm = async {
            match &self.active {
                Some(active) => active.alarm(parts).await,
                None => pending().await,
            }
        };
        tokio::select! {
            biased;
            Some(signal) = signals.recv() => Event::Signal(signal),
            Some(()) = self.running_chores.next() => Event::ChoreDone,
            () = alarm => Event::Alarm,
            () = self.waits.alarm() => Event::WaitOver,
            event = process => event,
        }
    }

    async fn handle(&mut self, event: Event) -> Result<()> {
        let parts = &self.sessions.clone().parts;
        match event {
            Event::Signal(Signal::Look | Signal::Quit(_)) => {}
            Event::Signal(Signal::Warm) => self.warm = true,
            Event::Signal(Signal::Stop(stopper)) => {
                let other_work = matches!(self.process, Process::Up(Live { background: true, .. }))
                    || !self.running_chores.is_empty();
                self.stoppers.push((stopper, other_work));
                self.recycle |= other_work;
                self.chores.retain(|chore| chore.timing == Timing::AtOnce);
                self.abort(Ending::Stopped);
            }
            Event::Signal(Signal::Recycle) => {
                self.recycle = true;
                self.abort(Ending::Stopped);
            }
            Event::Signal(Signal::Kill) => (self.recycle, self.killed) = (true, true),
            Event::Signal(Signal::Release) => self.release = true,
            Event::Signal(Signal::Answer(question, choice)) => self.waits.on_answer(parts, question, choice)?,
            Event::Signal(Signal::Chore(chore)) => self.chores.push(chore),
            Event::Started(Ok(live)) => {
                self.process = Process::Up(live);
                self.note_state();
            }
            Event::Started(Err(error)) => self.on_failed_start(error)?,
            Event::Agent(event) => self.on_agent_event(event).await?,
            Event::ChoreDone if self.brief.is_some() => {}
            Event::ChoreDone => self.note_state(),
            Event::Alarm => {
                if let (Some(active), Process::Up(live)) = (&mut self.active, &self.process) {
                    active.on_alarm(&*live.agent, parts)?;
                }
            }
            Event::WaitOver => {
                if let Some(why) = self.waits.on_alarm(parts)? {
                    self.abort(why);
                }
            }
            Event::Unwanted => self.shut_down().await,
        }
        Ok(())
    }

    /// Does whatever can be done now. After an error it can be called again and loses nothing.
    async fn advance(&mut self) -> Result<()> {
        if self.active.as_ref().is_some_and(|active| active.ending.is_some()) {
            self.end_turn().await?;
        }
        if let Some(active) = &mut self.active {
            active.set_asking(self.waits.any(), &self.sessions.parts)?;
            self.start_chores(|chore| chore.timing == Timing::AtOnce);
        } else {
            self.between_turns().await?;
        }
        if let Process::Up(live) = &self.process {
            match &self.active {
                _ if self.waits.any() => live.slot.set_asking(),
                None if self.running_chores.is_empty() => live.slot.set_idle(),
                _ => live.slot.set_busy(),
            }
        }
        self.steer()
    }

    async fn between_turns(&mut self) -> Result<()> {
        let parts = &self.sessions.clone().parts;
        if let Some(cut_off) = parts.store.running_turn(self.id)? {
            conclude(parts, &cut_off, &Ending::CutOff).await?;
        }
        if self.recycle {
            self.warm = !std::mem::take(&mut self.killed) && (self.warm || matches!(self.process, Process::Up(_)));
            self.shut_down().await;
            self.recycle = false;
        }
        for (stopper, other_work) in self.stoppers.drain(..) {
            let _ = stopper.send(other_work);
        }
        if !self.running_chores.is_empty() {
            self.start_chores(|chore| chore.timing == Timing::AtOnce);
            return Ok(());
        }

        if std::mem::take(&mut self.release) {
            self.shut_down().await;
        }

        let mut next = parts.store.next_turn(self.id)?;
        if next.is_some()
            && let Some(objection) = budget::objection(parts, self.id)?
        {
            self.hold_because(&objection)?;
            next = None;
        }
        let is_due = |chore: &Chore| match (chore.timing, &next) {
            (Timing::After(Some(earlier)), Some(next)) => next.id > earlier,
            _ => true,
        };
        let due = self.chores.iter().find(|chore| is_due(chore)).map(|chore| chore.conversation);
        let Some(conversation) = due
            .or(next.as_ref().map(|turn| turn.conversation))
            .map_or_else(|| self.take_warm_wish(), |id| Ok(Some(id)))?
        else {
            return Ok(());
        };
        match &self.process {
            Process::Starting(starting, _) if *starting == conversation => {}
            // What it has already said belongs to a run of its own, and must not pass for the next turn's.
            Process::Up(live) if !live.events.is_empty() => {}
            Process::Up(live) if live.conversation == conversation => match next {
                _ if due.is_some() => self.start_chores(|chore| is_due(chore) && chore.conversation == conversation),
                Some(turn) => self.start_turn(turn)?,
                None => {}
            },
            _ => {
                self.shut_down().await;
                self.process = Process::Starting(conversation, self.launch(conversation)?);
            }
        }
        Ok(())
    }

    /// Warming is worth an idle agent's slot, but not a place in the line.
    fn take_warm_wish(&mut self) -> Result<Option<ConversationId>> {
        let has_room = self.sessions.has_room_for(self.id);
        let wanted = std::mem::take(&mut self.warm) && has_room && !self.parts().store.is_removed(self.id)?;
        wanted.then(|| self.sessions.conversation(self.id).map(|conversation| conversation.id)).transpose()
    }

    fn launch(&self, id: ConversationId) -> Result<BoxFuture<'static, AgentResult<Live>>> {
        let (sessions, parts) = (self.sessions.clone(), self.parts());
        let (session, conversation) = (parts.store.session(self.id)?, parts.store.conversation(id)?);
        let is_default = session.workspace.as_ref() != Some(&conversation.workspace);
        let name = sessions.agent_name(&conversation);
        let launch = Launch {
            session: self.id,
            folder: parts.home.conversation_folder(&conversation),
            lineage: conversation.lineage,
            setting: if session.agent == conversation.agent { session.setting } else { Setting::default() },
            bridge: parts.bridge.clone(),
            hooks: parts.switchboard.connect(self.id),
            instructions: prompt::instructions(self.id, &conversation.workspace),
            tools: parts.tools.clone(),
            workspace: conversation.workspace,
        };
        Ok(Box::pin(async move {
            let slot = sessions.slots.acquire(launch.session).await;
            // A folder that the user chose and that has vanished is reported by the backend, not made again.
            let made = if is_default { std::fs::create_dir_all(&launch.workspace) } else { Ok(()) };
            if let Err(error) = made.and_then(|()| outbox::prepare(&launch.workspace)) {
                tracing::warn!("no outbox in {}: {error}", launch.workspace.display());
            }
            let (agent, events) = sessions.parts.backends.named(&name)?.start(launch).await?;
            Ok(Live { agent, name, events, conversation: id, slot, last_used: Instant::now(), background: false })
        }))
    }

    fn on_failed_start(&mut self, error: AgentError) -> Result<()> {
        tracing::warn!("session {}: the agent did not start: {error}", self.id);
        self.process = Process::Down;
        self.running_chores.extend(self.chores.drain(..).map(|chore| (chore.run)(Err(error.clone()))));
        self.hold_because(&explain(&error, self.parts().config.language))
    }

    /// The messages are held rather than failed: they have not run, and can once the cause is mended.
    fn hold_because(&self, cause: &str) -> Result<()> {
        let Parts { store, courier, config, .. } = self.parts();
        store.atomically(|| {
            let waiting = [store.turns_in(self.id, TurnState::Urgent)?, store.turns_in(self.id, TurnState::Queued)?];
            let chats: std::collections::BTreeSet<ChatId> =
                waiting.iter().flatten().map(|turn| turn.reply_to).collect();
            let text = format!("{cause}\n{}", config.language.kept_for_later());
            chats.into_iter().try_for_each(|chat| courier.post(chat, &Post::text(Purpose::Reply, &text)).map(drop))?;
            self.sessions.hold_queue(self.id)
        })
    }

    fn prompt_for(&self, turn: &Turn) -> Result<Option<Prompt>> {
        Ok(prompt::for_turn(turn, &self.parts().store.attachments_of_turn(turn.id)?, self.parts().config.language))
    }

    fn start_turn(&mut self, turn: Turn) -> Result<()> {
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
        self.begin(store.atomically(|| {
            if store.conversation(turn.conversation)?.agent.is_none() {
                store.set_agent(turn.session, &name, Time::now())?;
            }
            store.note_given(&turn, &chunks, &whole, focus).and_then(|()| store.start_turn(turn.id, Time::now()))
        })?);
        agent.prompt(prompt);
        Ok(())
    }

    fn begin(&mut self, turn: Turn) {
        tracing::info!("session {}: turn {} started", self.id, turn.id);
        self.parts().courier.wake(turn.reply_to);
        announce(self.parts(), &turn, Step::Began);
        self.active = Some(Active::new(turn, self.parts()));
    }

    fn steer(&self) -> Result<()> {
        let (Some(active), Process::Up(live)) =
            (self.active.as_ref().filter(|active| active.takes_more()), &self.process)
        else {
            return Ok(());
        };
        let urgent = self.parts().store.turns_in(self.id, TurnState::Urgent)?;
        for input in urgent.iter().filter(|input| active.turn.takes_input(input.conversation, input.reply_to)) {
            let Some(prompt) = self.prompt_for(input)? else { break };
            self.parts().store.merge_turn(input.id, active.turn.id)?;
            live.agent.steer(prompt);
        }
        Ok(())
    }

    fn start_chores(&mut self, may_start: impl Fn(&Chore) -> bool) {
        if let Process::Up(live) = &mut self.process
            && !self.recycle
        {
            let starting = self.chores.extract_if(.., |chore| may_start(chore));
            self.running_chores.extend(starting.map(|chore| (chore.run)(Ok(live.agent.clone()))));
        }
    }

    async fn on_agent_event(&mut self, event: AgentEvent) -> Result<()> {
        match (&event, &mut self.process) {
            (AgentEvent::Exited { detail }, _) => {
                tracing::warn!("session {}: the agent exited: {detail}", self.id);
                self.process = Process::Down;
                persist(|| self.waits.withdraw_all(&self.sessions.parts, self.id)).await;
            }
            (AgentEvent::Compacted, Process::Up(live)) => {
                persist(|| self.sessions.parts.store.forget_given(live.conversation)).await;
            }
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
                self.on_request(event)
            }
            (event, Some(active)) => active.on_event(event, &self.sessions.parts),
            (_, None) => Ok(()),
        }
    }

    /// Between turns, an agent acts for whoever its last turn was for.
    fn on_request(&mut self, request: AgentEvent) -> Result<()> {
        let parts = &self.sessions.parts;
        let mut last = if self.active.is_none() { parts.store.latest_turn(self.id, Time::now())? } else { None };
        let active = self.active.as_mut().filter(|active| active.takes_more()).map(|active| &mut active.turn);
        let Some(turn) = active.or(last.as_mut()) else { return Ok(()) };
        match request {
            AgentEvent::Ask(ask) => self.waits.ask(parts, turn, ask),
            AgentEvent::Plan(plan) => self.waits.plan(parts, turn, plan),
            AgentEvent::Permit(call) => self.waits.permit(parts, turn, call),
            AgentEvent::Call(call) => {
                let chat = parts.store.chat(turn.reply_to)?;
                let _ = parts
                    .calls
                    .send((Caller { person: turn.person, chat, session: self.id, turn: Some(turn.id) }, call));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// What the agent says when it wakes by itself goes where its last answer went.
    fn begin_unprompted(&mut self, conversation: ConversationId) -> Result<()> {
        let (store, now) = (self.parts().store.clone(), Time::now());
        let Some(last) = store.latest_turn(self.id, now)? else { return Ok(()) };
        let new = NewTurn {
            conversation: &store.conversation(conversation)?,
            person: last.person.id,
            reply_to: last.reply_to,
            cause: Cause::Agent,
            request: &Request::default(),
            state: TurnState::Running,
        };
        let turn = store.atomically(|| store.start_turn(store.add_turn(new, now)?, now))?;
        self.begin(turn);
        Ok(())
    }

    fn abort(&mut self, why: Ending) {
        if let (Some(active), Process::Up(live)) = (&mut self.active, &self.process) {
            active.abort(why, &*live.agent);
        }
    }

    async fn end_turn(&mut self) -> Result<()> {
        let Some(active @ Active { ending: Some(ending), .. }) = &self.active else { return Ok(()) };
        // An agent's abort spares what its tools have detached; only the end of the whole tree does not.
        let broken_off = !self.stoppers.is_empty() || matches!(ending, Ending::Stopped | Ending::Stalled);
        self.recycle |= active.is_wedged() || (broken_off && active.used_tools);
        if *ending != Ending::Completed {
            self.waits.withdraw_all(&self.sessions.parts, self.id)?;
        }
        conclude(self.parts(), &active.turn, ending).await?;
        self.active = None;
        self.note_state();
        Ok(())
    }

    /// Restarts the idle clock, and stores what `/status` shows once the agent is gone.
    fn note_state(&mut self) {
        let Process::Up(live) = &mut self.process else { return };
        live.last_used = Instant::now();
        let (agent, conversation, store) = (live.agent.clone(), live.conversation, self.sessions.parts.store.clone());
        tokio::spawn(async move {
            if let Ok(state) = agent.state().await
                && let Err(error) = store.save_agent_state(conversation, &state)
            {
                tracing::warn!("could not store an agent's state: {error}");
            }
        });
    }

    async fn shut_down(&mut self) {
        if self.waits.any() {
            persist(|| self.waits.withdraw_all(&self.sessions.parts, self.id)).await;
        }
        if let Process::Up(live) = std::mem::replace(&mut self.process, Process::Down) {
            if live.background
                && !self.recycle
                && let Err(error) = report_lost_job(self.parts(), self.id)
            {
                tracing::error!("session {}: storage failed: {error}", self.id);
            }
            live.agent.shut_down().await;
            tracing::info!("session {}: the agent was stopped", self.id);
        }
    }

    async fn quit(mut self) {
        if let Some(active) = &mut self.active
            && active.ending.is_none()
        {
            active.end(Ending::CutOff);
        }
        // If this fails, the next start finds the turn still running and reports it all the same.
        if let Err(error) = self.end_turn().await {
            tracing::error!("session {}: storage failed: {error}", self.id);
        }
        self.shut_down().await;
    }
}
