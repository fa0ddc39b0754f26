//! The session manager: queues, turns, eviction and recovery.
//!
//! A session's queue is its stored turns. While it has any, or a live agent, one `Runner` task serves it. The methods
//! here change the store and then signal that task, so they can be part of the caller's transaction.

mod active;
mod artifacts;
mod brake;
mod budget;
mod changed_files;
mod collisions;
mod confinement;
mod ending;
mod explain;
mod file_jobs;
mod gate;
mod isolation;
mod material;
mod mentions;
mod models;
pub mod news;
mod notes;
mod outage;
pub mod own_commands;
mod prices;
mod progress;
mod prompt;
mod providers;
mod pulled;
mod queue;
mod record;
mod retelling;
mod retries;
mod runner;
mod servers;
pub mod shell;
mod slots;
mod starting;
mod tools;
mod unasked;
mod unknown_tools;
mod unsaved;
mod waits;
mod workload;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{broadcast, mpsc, oneshot};

pub use explain::explain;
pub use providers::{Context, Moved, WorkInHand};
pub use queue::Place;
pub use tools::ToolScope;

use crate::agent::pane::Panes;
use crate::agent::{Agent, AgentError, Backend, Backends, Bridge, HookRouter, ToolCall, ToolSpec};
use crate::base::config::{Config, Home, LiveConfig};
use crate::base::model::{
    Caller, Choice, Conversation, ConversationId, CrewId, OWNER_CREW, Post, QuestionId, Session, SessionId, Time, Turn,
    TurnId,
};
use crate::base::process::Supervisor;
use crate::chat::channel::Channels;
use crate::chat::delivery::SendQueue;
use crate::chat::question::Questions;
use crate::library::briefing::Briefer;
use crate::policy::guest::Guests;
use crate::policy::tokens::Tokens;
use crate::store::{Result, Store};
use crate::workspace::checkpoint::Checkpoints;
use crate::workspace::outbox::Outbox;

/// The services that the session manager and its runners use.
pub struct SessionParts {
    pub config: LiveConfig,
    pub home: Home,
    pub store: Store,
    pub send_queue: Arc<SendQueue>,
    pub channels: Channels,
    pub questions: Questions,
    pub outbox: Outbox,
    pub checkpoints: Checkpoints,
    pub supervisor: Arc<Supervisor>,
    pub briefer: Briefer,
    pub backends: Backends,
    pub guests: Guests,
    pub tokens: Tokens,
    pub panes: Panes,
    pub workload: workload::Workload,
    pub bridge: Bridge,
    pub hook_router: Arc<HookRouter>,
    /// Gives the tools to offer an agent.
    pub tools: fn(&ToolScope) -> Vec<ToolSpec>,
    /// Receives the calls that agents make to `tools`.
    pub calls: mpsc::UnboundedSender<(Caller, ToolCall)>,
    pub news: broadcast::Sender<news::TurnNews>,
}

/// The session manager. It starts a runner for each session that has work, and passes signals to it.
pub struct Sessions {
    parts: SessionParts,
    slots: Arc<slots::Slots>,
    /// The channel to each session's runner. `None` once the daemon is stopping.
    runners: Mutex<Option<HashMap<SessionId, mpsc::UnboundedSender<Signal>>>>,
}

enum Signal {
    /// The store has changed.
    Look,
    /// Have the agent ready for the current conversation.
    Warm,
    /// End the running turn and all that it left running. The reply comes when that is done, and says whether a
    /// background job, an agent job or a turn typed at the terminal was ended.
    Stop(oneshot::Sender<bool>),
    /// End this turn, if it is the one that runs, and go on with the queue.
    Interrupt(TurnId),
    /// End the running turn and the process.
    Recycle,
    /// End the process once no turn runs, and leave it down.
    Kill,
    /// End the process when it is between turns.
    Release,
    /// The daemon is stopping. The sender is dropped when the agent is gone.
    Quit(oneshot::Sender<()>),
    Answer(QuestionId, Choice),
    AgentJob(AgentJob),
    /// Say how far the running turn has got. With no turn, the sender is dropped.
    Glimpse(oneshot::Sender<progress::Glimpse>),
}

/// Something to do with the agent other than a turn. No turn starts while one is under way.
struct AgentJob {
    conversation: ConversationId,
    timing: Timing,
    run: AgentJobFn,
}

type AgentJobFn = Box<dyn FnOnce(AgentResult<Arc<dyn Agent>>) -> BoxFuture<'static, ()> + Send>;

/// The result of a call to an agent or its backend.
pub type AgentResult<T> = std::result::Result<T, AgentError>;

/// When a job given to `Sessions::with_agent` may run.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    /// Beside the running turn, if there is one.
    AtOnce,
    /// Between turns, and not before this one has run.
    After(Option<TurnId>),
}

impl Sessions {
    pub fn new(parts: SessionParts) -> Arc<Sessions> {
        let slots = slots::Slots::new(parts.config.get().agents.max_live);
        Arc::new(Sessions { parts, slots, runners: Mutex::new(Some(HashMap::new())) })
    }

    /// Resumes what the last daemon left: each runner reports a turn that was cut off, then runs those that had not
    /// begun.
    pub fn recover(self: &Arc<Self>) -> Result<()> {
        self.recover_shell_runs()?;
        let store = &self.parts.store;
        let left =
            [store.sessions_with_open_turns()?, store.sessions_with_questions()?, store.sessions_with_file_work()?];
        self.parts.panes.recover().into_iter().chain(left.concat()).for_each(|session| self.look(session));
        self.recover_waits()
    }

    /// Stops all runners, and returns when every agent is gone. Running turns are cut off, and reported as such.
    pub async fn quit(&self) {
        let runners = self.runners.lock().take().unwrap_or_default();
        let told = runners.values().map(|runner| {
            let (sender, gone) = oneshot::channel();
            let _ = runner.send(Signal::Quit(sender));
            gone
        });
        futures_util::future::join_all(told).await;
    }

    pub fn running_turns(&self) -> tokio::sync::watch::Receiver<usize> {
        self.parts.workload.running()
    }

    /// Keeps turns from beginning until `unpause` is called.
    pub fn pause(&self) {
        self.parts.workload.set_paused(true);
    }

    pub(super) fn unpause(self: &Arc<Self>) -> Result<()> {
        self.parts.workload.set_paused(false);
        let waiting = [self.parts.store.sessions_with_open_turns()?, self.parts.store.sessions_with_file_work()?];
        waiting.concat().into_iter().for_each(|session| self.look(session));
        Ok(())
    }

    pub fn follow_settings(&self, old: &Config) {
        let agents = &self.parts.config.get().agents;
        self.slots.resize(agents.max_live);
        // An agent that was started ahead of a first message would still be the old default.
        if agents.default != old.agents.default {
            self.release_all();
        }
        self.signal_all(|| Signal::Look);
    }

    pub fn workspace(&self, session: &Session) -> PathBuf {
        session.workspace.clone().unwrap_or_else(|| self.default_workspace(session.crew))
    }

    pub fn default_workspace(&self, crew: CrewId) -> PathBuf {
        match crew {
            OWNER_CREW => self.parts.config.get().workspace.clone(),
            guests => self.parts.home.guest_workspace(guests),
        }
    }

    /// Returns the conversation that a message sent now would go to.
    pub fn conversation(&self, session: SessionId) -> Result<Conversation> {
        let store = &self.parts.store;
        store.conversation_in(session, &self.workspace(&store.session(session)?), Time::now())
    }

    pub fn agent_name(&self, conversation: &Conversation) -> String {
        self.parts.backends.name_for(conversation.agent.as_deref())
    }

    pub fn backend(&self, conversation: &Conversation) -> AgentResult<Arc<dyn Backend>> {
        self.parts.backends.named(&self.agent_name(conversation))
    }

    pub fn questions(&self) -> &Questions {
        &self.parts.questions
    }

    pub fn panes(&self) -> &Panes {
        &self.parts.panes
    }

    /// Whether the conversation's agent should run in a tmux pane. Only the owner's own do, as whoever sits at a pane
    /// has the whole computer.
    pub fn belongs_in_pane(&self, conversation: &Conversation) -> Result<bool> {
        let (SessionParts { store, config, panes, .. }, id) = (&self.parts, conversation.session);
        Ok(store.is_in_pane(id)?.unwrap_or(config.get().tmux.always)
            && store.session(id)?.crew == OWNER_CREW
            && !store.is_removed(id)?
            && panes.check(&self.agent_name(conversation)).is_ok())
    }

    /// Builds the post for the answer of a turn that was sent to no chat, and is to be shown in one after all.
    pub(super) fn signed_answer(&self, turn: &Turn, text: String) -> Result<Post> {
        ending::signed_answer(&self.parts, turn, text, changed_files::lines(&self.parts, turn, None)?)
    }

    /// Stops a session. Its queued turns are held at once. The future ends when the running turn and its tools have,
    /// and says whether work other than a turn was ended.
    pub fn stop(self: &Arc<Self>, session: SessionId) -> Result<impl Future<Output = bool> + use<>> {
        self.hold_queue(session, None)?;
        let (sender, stopped) = oneshot::channel();
        self.signal(session, Signal::Stop(sender));
        Ok(stopped.map(std::result::Result::unwrap_or_default))
    }

    pub fn interrupt(self: &Arc<Self>, turn: &Turn) {
        self.signal(turn.session, Signal::Interrupt(turn.id));
    }

    pub fn recycle(self: &Arc<Self>, session: SessionId) {
        self.signal(session, Signal::Recycle);
    }

    pub fn kill(self: &Arc<Self>, session: SessionId) {
        self.signal(session, Signal::Kill);
    }

    pub fn release(self: &Arc<Self>, session: SessionId) {
        self.signal(session, Signal::Release);
    }

    pub fn release_all(&self) {
        self.signal_all(|| Signal::Release);
    }

    /// Why no model may be called for this session, if none may.
    pub fn objection(&self, session: SessionId) -> Result<Option<String>> {
        budget::objection(&self.parts, session)
    }

    pub fn budget(&self, crew: CrewId) -> Result<Option<budget::Budget>> {
        budget::of(&self.parts, crew)
    }

    pub fn look(self: &Arc<Self>, session: SessionId) {
        self.signal(session, Signal::Look);
    }

    pub fn warm(self: &Arc<Self>, session: SessionId) {
        self.signal(session, Signal::Warm);
    }

    pub fn answer(self: &Arc<Self>, session: SessionId, question: QuestionId, choice: Choice) {
        self.signal(session, Signal::Answer(question, choice));
    }

    /// Whether its agent is running or starting.
    pub fn is_live(&self, session: SessionId) -> bool {
        self.slots.holds(session)
    }

    /// Whether any agent is running, or a turn has ended within the last minute.
    pub(super) fn may_have_been_at_work(&self, now: Time) -> Result<bool> {
        let is_any_live = self.runners.lock().as_ref().is_some_and(|runners| !runners.is_empty());
        Ok(is_any_live || self.parts.store.has_turn_ended_since(now - std::time::Duration::from_secs(60))?)
    }

    fn has_room_for(&self, session: SessionId) -> bool {
        self.is_live(session) || self.slots.has_room_for(session)
    }

    /// Runs a job with the session's agent, which is started if need be.
    /// The job is queued by this call, not when the future is awaited.
    pub fn with_agent<T, Job, Done>(
        self: &Arc<Self>,
        conversation: &Conversation,
        timing: Timing,
        job: Job,
    ) -> BoxFuture<'static, AgentResult<T>>
    where
        T: Send + 'static,
        Job: FnOnce(Arc<dyn Agent>) -> Done + Send + 'static,
        Done: Future<Output = AgentResult<T>> + Send,
    {
        let (sender, result) = oneshot::channel();
        let run = Box::new(move |agent: AgentResult<Arc<dyn Agent>>| {
            async move { drop(sender.send(async move { job(agent?).await }.await)) }.boxed()
        });
        self.signal(conversation.session, Signal::AgentJob(AgentJob { conversation: conversation.id, timing, run }));
        result.map(|result| result.unwrap_or_else(|_| Err(AgentError::Gone("it was stopped".into())))).boxed()
    }

    fn signal(self: &Arc<Self>, session: SessionId, signal: Signal) {
        match self.parts.store.is_pull_worker(session).unwrap_or_default() {
            true => self.signal_pulled(session, signal),
            false => self.signal_runner(session, signal),
        }
    }

    fn signal_runner(self: &Arc<Self>, session: SessionId, signal: Signal) {
        let mut runners = self.runners.lock();
        let Some(runners) = runners.as_mut() else { return };
        let runner = runners.entry(session).or_insert_with(|| {
            let (sender, signals) = mpsc::unbounded_channel();
            tokio::spawn(runner::serve(self.clone(), session, signals));
            sender
        });
        // A runner takes itself off the list before it ends.
        let _ = runner.send(signal);
    }

    fn signal_all(&self, signal: fn() -> Signal) {
        self.runners.lock().iter().flat_map(HashMap::values).for_each(|runner| drop(runner.send(signal())));
    }

    /// Unregisters a session's runner.
    /// Returns false if a signal has come in the meantime, which the runner must stay for.
    fn retire(&self, session: SessionId, signals: &mpsc::UnboundedReceiver<Signal>) -> bool {
        let mut runners = self.runners.lock();
        if let Some(runners) = runners.as_mut().filter(|_| signals.is_empty()) {
            runners.remove(&session);
        }
        signals.is_empty()
    }
}
