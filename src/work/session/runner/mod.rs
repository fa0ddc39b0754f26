//! The task that serves one session: it owns the agent's process and runs the turns one after another.

mod checkpoints;
mod file_jobs;
mod outages;
mod own_commands;
mod pausing;
mod process;
mod tmux;
mod turns;

use std::future::pending;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until};

use super::active::Active;
use super::ending::{Ending, report_lost_context};
use super::slots::Slot;
use super::waits::Waits;
use super::{AgentJob, AgentResult, SessionParts, Sessions, Signal, Timing, budget};
use crate::agent::pane::Pane;
use crate::agent::{Agent, AgentEvent, AgentEvents, PermissionRequest, TodoList};
use crate::base::model::{ConversationId, Role, RunsAs, SessionId, Time, ToolUse, Turn, TurnId};
use crate::library::briefing::Brief;
use crate::store::{Result, STORE_RETRY, persist};
use crate::workspace::changes::Watch;

/// An idle agent whose background job may still wake it is kept at least this long.
const BACKGROUND_PATIENCE: Duration = Duration::from_secs(3600);

/// After so many turns, an agent with more to do goes to the back of the line if others wait for its slot.
const FAIR_TURNS: u32 = 3;

/// Everything that can happen to a session.
enum Event {
    Signal(Signal),
    Started(AgentResult<Live>),
    Agent(AgentEvent),
    JobDone,
    FileJobDone,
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
    /// The agent's name in the settings.
    name: String,
    events: AgentEvents,
    conversation: ConversationId,
    runs_as: RunsAs,
    slot: Slot,
    last_used: Instant,
    turns: u32,
    /// A turn has left a job running.
    background: bool,
    /// The same agent, if it is in a pane.
    pane: Option<Arc<Pane>>,
    todos: TodoList,
}

impl Live {
    fn new(agent: Arc<dyn Agent>, name: String, events: AgentEvents, conversation: ConversationId, slot: Slot) -> Live {
        let (last_used, runs_as, todos) = (Instant::now(), RunsAs::Owner, TodoList::default());
        Live {
            agent,
            name,
            events,
            conversation,
            runs_as,
            slot,
            last_used,
            turns: 0,
            background: false,
            pane: None,
            todos,
        }
    }

    fn has_had_its_share(&self) -> bool {
        self.turns >= FAIR_TURNS && !self.background && self.pane.is_none() && self.slot.has_line()
    }

    fn in_pane(pane: Arc<Pane>, events: AgentEvents, conversation: ConversationId, slot: Slot) -> Live {
        let live = Live::new(pane.clone(), pane.agent.clone(), events, conversation, slot);
        Live { pane: Some(pane), ..live }
    }
}

struct Runner {
    sessions: Arc<Sessions>,
    id: SessionId,
    process: Process,
    active: Option<Active>,
    /// The watch on calls that come while no turn runs.
    between: Option<Watch>,
    waits: Waits,
    agent_jobs: Vec<AgentJob>,
    running_jobs: FuturesUnordered<BoxFuture<'static, ()>>,
    /// The material for the next turn, which is gathered as one of the running agent jobs.
    brief: Option<(TurnId, oneshot::Receiver<Brief>)>,
    /// The file job that is under way, with the way to stop it. No turn starts meanwhile.
    file_job: Option<(Arc<Notify>, BoxFuture<'static, ()>)>,
    warm: bool,
    /// A request for permission that waits for the turn's first checkpoint. The agent's later events wait behind it.
    held: Option<PermissionRequest<ToolUse>>,
    /// The running turn's prompt, while the command that it calls waits for permission.
    held_prompt: Option<own_commands::HeldPrompt>,
    /// The process is to end as soon as no turn runs.
    recycle: bool,
    /// Like `recycle`, but the process is not started again, and agent jobs may finish first.
    release: bool,
    /// It is not to be started again after `recycle`.
    killed: bool,
    /// The replies owed to `Signal::Stop`, each with whether work other than a turn was ended.
    stoppers: Vec<(oneshot::Sender<bool>, bool)>,
}

/// Runs a session's runner until it retires. After a panic it starts afresh from the store, just as after a crash.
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
            between: None,
            waits: Waits::default(),
            agent_jobs: Vec::new(),
            running_jobs: FuturesUnordered::new(),
            brief: None,
            file_job: None,
            warm: false,
            held: None,
            held_prompt: None,
            recycle: false,
            release: false,
            killed: false,
            stoppers: Vec::new(),
        }
    }

    fn parts(&self) -> &SessionParts {
        &self.sessions.parts
    }

    async fn run(mut self, signals: &mut mpsc::UnboundedReceiver<Signal>) {
        persist(|| self.waits.withdraw_all(&self.sessions.parts, self.id)).await;
        persist(|| self.adopt()).await;
        loop {
            // Signals first, so that a turn does not overtake the command that was sent before it.
            if signals.is_empty() {
                if let Err(error) = self.advance().await {
                    tracing::error!("session {}: storage failed, will try again: {error}", self.id);
                    sleep(STORE_RETRY).await;
                    continue;
                }
                let has_work = self.active.is_some() || !self.agent_jobs.is_empty() || !self.running_jobs.is_empty();
                let at_rest = matches!(self.process, Process::Down) && !has_work && self.file_job.is_none();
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
        let checkpoint = self.held.is_some().then(|| self.current_watch().map(Watch::ready)).flatten();
        let parts = &self.sessions.parts;
        let is_idle = self.active.is_none() && self.running_jobs.is_empty() && !self.waits.any();
        let is_idle = is_idle && self.pane().is_none();
        let process = async {
            if let Some(checkpoint) = checkpoint {
                checkpoint.await;
            }
            if let Some(request) = self.held.take() {
                return Event::Agent(AgentEvent::Permit(request));
            }
            match &mut self.process {
                Process::Down => pending().await,
                Process::Starting(_, start) => Event::Started(start.await),
                Process::Up(Live { events, slot, last_used, background, .. }) => {
                    let patience = Duration::from_secs(parts.config.get().agents.idle_secs);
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
        let file_job = async {
            match &mut self.file_job {
                Some((_, job)) => job.await,
                None => pending().await,
            }
        };
        tokio::select! {
            biased;
            Some(signal) = signals.recv() => Event::Signal(signal),
            Some(()) = self.running_jobs.next() => Event::JobDone,
            () = file_job => Event::FileJobDone,
            () = alarm => Event::Alarm,
            () = self.waits.alarm() => Event::WaitOver,
            event = process => event,
        }
    }

    async fn handle(&mut self, event: Event) -> Result<()> {
        let parts = &self.sessions.clone().parts;
        match event {
            Event::Signal(Signal::Quit(_)) => {}
            Event::Signal(Signal::Look) => self.refuse_file_jobs()?,
            Event::Signal(Signal::Warm) => self.warm = true,
            Event::Signal(Signal::Stop(stopper)) => {
                let other_work =
                    matches!(self.process, Process::Up(Live { background: true, .. })) || !self.running_jobs.is_empty();
                let at_terminal = self.pane().filter(|pane| self.active.is_none() && pane.terminal_is_busy());
                let at_terminal = at_terminal.inspect(|pane| pane.abort()).is_some();
                let file_job = self.file_job.as_ref().inspect(|(stop, _)| stop.notify_one());
                self.stoppers.push((stopper, other_work || at_terminal || file_job.is_some()));
                self.recycle |= other_work;
                self.agent_jobs.retain(|agent_job| agent_job.timing == Timing::AtOnce);
                self.abort(Ending::Stopped);
            }
            Event::Signal(Signal::Recycle) => {
                self.recycle = true;
                self.abort(Ending::Stopped);
            }
            Event::Signal(Signal::Interrupt(turn)) => {
                if self.active.as_ref().is_some_and(|active| active.turn.id == turn) {
                    self.abort(Ending::Stopped);
                }
            }
            Event::Signal(Signal::Kill) => (self.recycle, self.killed) = (true, true),
            Event::Signal(Signal::Release) => self.release = self.pane().is_none(),
            Event::Signal(Signal::Answer(question, choice)) => {
                match self.waits.on_pause_answer(parts, question, &choice)? {
                    Some(true) => self.active.iter_mut().for_each(Active::allow_to_go_on),
                    Some(false) => self.abort(Ending::Stopped),
                    None => self.waits.on_answer(
                        parts,
                        question,
                        choice,
                        self.active.as_ref().map(|it| &it.watch).or(self.between.as_ref()),
                    )?,
                }
            }
            Event::Signal(Signal::AgentJob(agent_job)) => self.agent_jobs.push(agent_job),
            Event::Signal(Signal::Glimpse(reply)) => {
                if let (Some(active), Process::Up(live)) = (&self.active, &self.process) {
                    let _ = reply.send(active.glimpse(&live.todos));
                }
            }
            Event::Started(Ok(live)) => {
                let (conversation, agent) = (live.conversation, live.name.clone());
                self.process = Process::Up(live);
                self.note_state();
                super::unasked::tell_of_gap(parts, self.id, &agent)?;
                report_lost_context(parts, conversation)?;
            }
            Event::Started(Err(error)) => {
                // Only a paused turn is open while its agent starts.
                self.abort(Ending::Failed(error.clone()));
                self.on_failed_start(error)?;
            }
            Event::Agent(event) => self.on_agent_event(event).await?,
            Event::JobDone if self.brief.is_some() => {}
            Event::JobDone => self.note_state(),
            Event::FileJobDone => self.file_job = None,
            Event::Alarm => {
                if let (Some(active), Process::Up(live)) = (&mut self.active, &self.process) {
                    active.on_alarm(&*live.agent, &self.sessions)?;
                }
            }
            Event::WaitOver => {
                if let Some(why) = self.waits.on_alarm(parts)? {
                    self.abort(why);
                }
            }
            Event::Unwanted => {
                self.shut_down().await;
                self.rest_checkpoints(&self.sessions.workspace(&parts.store.session(self.id)?))?;
            }
        }
        Ok(())
    }

    /// Does whatever can be done now. After an error it can be called again and loses nothing.
    async fn advance(&mut self) -> Result<()> {
        self.send_held_prompt()?;
        self.follow_retries()?;
        self.advance_pause().await?;
        if self.active.as_ref().is_some_and(|active| active.ending.is_some()) {
            self.end_turn().await?;
        }
        if self.active.is_some() && self.pane().is_some() && self.is_misplaced()? {
            self.take_back_turn().await?;
        }
        if let Some(active) = &mut self.active {
            active.set_asking(self.waits.any(), &self.sessions.parts)?;
            self.start_jobs(|agent_job| agent_job.timing == Timing::AtOnce);
        } else {
            self.between_turns().await?;
        }
        if let Process::Up(live @ Live { pane: None, .. }) = &self.process {
            match &self.active {
                _ if self.waits.any() => live.slot.set_asking(),
                None if self.running_jobs.is_empty() => live.slot.set_idle(),
                _ => live.slot.set_busy(),
            }
        }
        self.steer().await
    }

    async fn between_turns(&mut self) -> Result<()> {
        let parts = &self.sessions.clone().parts;
        if let Process::Down = self.process {
            self.finish_between_turns().await?;
        }
        // The session has been given to WorkBuddy, which fetches its turns itself.
        if parts.store.is_pull_worker(self.id)? {
            self.agent_jobs.clear();
            self.stoppers.clear();
            self.shut_down().await;
            return Ok(());
        }
        self.finish_cut_off_turn().await?;
        if self.recycle {
            self.warm = !std::mem::take(&mut self.killed) && (self.warm || matches!(self.process, Process::Up(_)));
            self.shut_down().await;
            self.recycle = false;
        }
        for (stopper, other_work) in self.stoppers.drain(..) {
            let _ = stopper.send(other_work);
        }
        let (is_misplaced, terminal_is_busy) =
            (self.is_misplaced()?, self.pane().is_some_and(|pane| pane.terminal_is_busy()));
        if !self.running_jobs.is_empty() || self.file_job.is_some() || (is_misplaced && terminal_is_busy) {
            self.start_jobs(|agent_job| agent_job.timing == Timing::AtOnce);
            return Ok(());
        }

        if !parts.workload.is_paused() && self.start_file_job().await? {
            return Ok(());
        }

        self.warm |= is_misplaced;
        if std::mem::take(&mut self.release) || is_misplaced {
            self.shut_down().await;
        }

        if !parts.workload.is_paused()
            && let Some(brief) = self.brief_turn()?
        {
            return self.start_turn(brief).await;
        }
        let mut next = parts.store.next_turn(self.id)?.filter(|_| !parts.workload.is_paused());
        if next.is_some() && parts.store.awaits_checks(self.id)? {
            next = None;
        }
        if next.is_some()
            && let Some(objection) = budget::objection(parts, self.id)?
        {
            self.sessions.hold_because(self.id, &objection)?;
            next = None;
        }
        let is_due = |agent_job: &AgentJob| match (agent_job.timing, &next) {
            (Timing::After(Some(earlier)), Some(next)) => next.id > earlier,
            _ => true,
        };
        let due = self.agent_jobs.iter().find(|agent_job| is_due(agent_job)).map(|agent_job| agent_job.conversation);
        let Some(conversation) = due
            .or(next.as_ref().map(|turn| turn.conversation))
            .map_or_else(|| self.take_warm_wish(), |id| Ok(Some(id)))?
        else {
            return Ok(());
        };
        let runs_as = self.runs_as(next.as_ref().filter(|_| due.is_none()))?;
        match &self.process {
            Process::Starting(starting, _) if *starting == conversation => {}
            // What it has already said belongs to a run of its own, and must not pass for the next turn's.
            Process::Up(live) if !live.events.is_empty() => {}
            Process::Up(live)
                if (live.conversation, live.runs_as) == (conversation, runs_as)
                    && !self.would_promote_job(live, next.as_ref())?
                    && (next.is_none() || self.waits.any() || !live.has_had_its_share()) =>
            {
                match next {
                    _ if due.is_some() => {
                        self.start_jobs(|agent_job| is_due(agent_job) && agent_job.conversation == conversation)
                    }
                    Some(turn) => self.start_turn(turn).await?,
                    None => {}
                }
            }
            Process::Up(_) if terminal_is_busy && self.pane().is_some() => {}
            _ => {
                self.shut_down().await;
                self.process = Process::Starting(conversation, self.launch(conversation, runs_as)?);
            }
        }
        Ok(())
    }

    fn start_jobs(&mut self, may_start: impl Fn(&AgentJob) -> bool) {
        if let Process::Up(live) = &mut self.process
            && !self.recycle
        {
            let starting = self.agent_jobs.extract_if(.., |agent_job| may_start(agent_job));
            self.running_jobs.extend(starting.map(|agent_job| (agent_job.run)(Ok(live.agent.clone()))));
        }
    }

    /// Whether starting `next` would give someone else's background job the owner's rights. An agent acts for the
    /// person of its latest turn, so a member's job must end before the owner's turn begins.
    fn would_promote_job(&self, live: &Live, next: Option<&Turn>) -> Result<bool> {
        if !live.background || next.is_none_or(|next| next.person.role != Role::Owner) {
            return Ok(false);
        }
        Ok(self.parts().store.latest_turn(self.id, Time::now())?.is_some_and(|last| last.person.role != Role::Owner))
    }

    /// Cuts off the turn and ends the agent as the daemon stops.
    /// A pane instead goes on with its turn, which the next daemon takes up.
    async fn quit(mut self) {
        if self.pane().is_some() {
            if let Err(error) = self.take_back_turn().await {
                tracing::error!("session {}: storage failed: {error}", self.id);
            }
            return;
        }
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
