//! The task that follows one pane: it reads the transcript, answers the hooks and enters the chat's messages.
//!
//! Ending it leaves the pane as it is.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::asking::Asking;
use super::folder::{Bookmark, ChatTurn, Claim, PaneFolder, Whereabouts};
use super::handle::Headless;
use super::runs::{Entry, Mark, PaneRuns};
use super::{Controls, Dialect, Input, Obstacle, PaneEvent, Status};
use crate::agent::literal::{SkillNames, Surroundings};
use crate::agent::{AgentError, AgentEvent, AgentEvents, HookCall, HookCalls, Prompt, PromptText, RunEnd};
use crate::base::model::{AgentState, ModelChoice, Time, TurnId};
use crate::base::process::PaneProcess;

const BUSY_TICK: Duration = Duration::from_millis(50);
const IDLE_TICK: Duration = Duration::from_secs(1);
const TRY_AGAIN: Duration = Duration::from_millis(300);
/// How long a message waits before the chat is told why.
const QUIET_WAIT: Duration = Duration::from_secs(5);
/// How long what we entered may take to show in the transcript of an agent that has nothing else to do.
const READ_PATIENCE: Duration = Duration::from_secs(60);
/// How far a transcript may lag behind what the agent does.
const LAG: Duration = Duration::from_secs(2);

/// A request from a `Pane` to its driver task.
pub enum DriverCommand {
    /// Names the turn that the next input begins.
    Expect(TurnId),
    Input(Prompt),
    Abort,
    TakeBack(oneshot::Sender<bool>),
    Compact(oneshot::Sender<Result<u64, AgentError>>),
}

/// The state that the driver publishes, so that the `Pane` can read it without asking.
#[derive(Default)]
pub struct Shared {
    pub state: AgentState,
    pub terminal_is_busy: bool,
}

/// What a driver starts from, whether its pane was opened or adopted.
pub struct DriverParts {
    pub pane_folder: PaneFolder,
    pub claim: Claim,
    pub agent: PaneProcess,
    pub dialect: Box<dyn Dialect>,
    pub controls: Box<dyn Controls>,
    pub shared: Arc<Mutex<Shared>>,
    pub runs: PaneRuns,
    /// Whether the agent is known to have worked. If so, its exit is no reason to think that the next one will fail.
    pub is_proven: bool,
}

struct Driver {
    parts: DriverParts,
    headless: Arc<Headless>,
    /// The agent's skills, if they have been listed for the message that is next.
    skills: Option<SkillNames>,
    events: mpsc::Sender<AgentEvent>,
    whereabouts: Option<Whereabouts>,
    expected: Option<TurnId>,
    /// The reply to a requested compaction, and whether the command has been entered.
    compaction: Option<(oneshot::Sender<Result<u64, AgentError>>, bool)>,
    /// Since when a message has waited, and whether the chat knows.
    held: Option<(Instant, bool)>,
    asking: Asking,
    /// Whether the agent has been seen past the dialogs of its start, or a person at the computer sees to them.
    has_started: bool,
    /// We have interrupted a run, which may have put its message back into the input.
    is_untidy: bool,
    busy_since: Option<Instant>,
    born: Instant,
    /// When the last run ended, or else when the driver started.
    idle_since: Time,
    /// The time of the last record, input or sign of work.
    last_stirred: Instant,
    next_key: Instant,
    next_check: Instant,
    /// When the screen is next searched for a retry.
    next_retry_look: Instant,
}

/// Spawns the driver, which ends when the returned sender is dropped.
pub fn start(
    parts: DriverParts,
    headless: Arc<Headless>,
    hooks: HookCalls,
) -> (mpsc::UnboundedSender<DriverCommand>, AgentEvents) {
    // Never full, so that the session sees at once whether anything has happened.
    let ((commands, inbox), (events, outbox)) = (mpsc::unbounded_channel(), mpsc::channel(Semaphore::MAX_PERMITS));
    let now = Instant::now();
    let driver = Driver {
        parts,
        headless,
        skills: None,
        events,
        whereabouts: None,
        expected: None,
        compaction: None,
        held: None,
        asking: Asking::default(),
        has_started: false,
        is_untidy: false,
        busy_since: None,
        born: now,
        idle_since: Time::now(),
        last_stirred: now,
        next_key: now,
        next_check: now,
        next_retry_look: now,
    };
    tokio::spawn(driver.run(inbox, hooks));
    (commands, outbox)
}

impl Driver {
    async fn run(mut self, mut commands: mpsc::UnboundedReceiver<DriverCommand>, mut hooks: HookCalls) {
        let ((raise, mut raised), mut answering) = (mpsc::unbounded_channel(), JoinSet::new());
        let mut tick = Duration::ZERO;
        loop {
            let mut hook = None;
            tokio::select! {
                biased;
                command = commands.recv() => match command {
                    Some(command) => self.on_command(command).await,
                    None => return,
                },
                Some(call) = hooks.recv() => hook = Some(call),
                Some(event) = raised.recv() => self.parts.runs.events.push(event),
                Some(_) = answering.join_next() => {}
                () = sleep(tick) => {}
            }
            let has_gone = self.has_gone();
            self.catch_up();
            if let Some(HookCall { payload, mut reply }) = hook {
                for entry in self.parts.dialect.spent_by_subagents(&self.parts.claim.read) {
                    self.on_entry(entry);
                }
                let answer = self.parts.dialect.answer(payload, self.parts.runs.is_for_chat(), raise.clone());
                answering.spawn(async move {
                    tokio::select! {
                        Some(answer) = answer => drop(reply.send(answer)),
                        () = reply.closed() => {}
                    }
                });
            }
            if has_gone {
                return self.on_exit(commands).await;
            }
            self.watch_the_clock();
            self.watch_retries().await;
            self.follow_dialog(!answering.is_empty()).await;
            self.publish();
            self.use_controls().await;
            let runs = &self.parts.runs;
            tick =
                if runs.is_owing() || runs.is_working() || self.compaction.is_some() { BUSY_TICK } else { IDLE_TICK };
        }
    }

    async fn on_command(&mut self, command: DriverCommand) {
        let runs = &mut self.parts.runs;
        match command {
            DriverCommand::Expect(turn) => {
                (self.expected, self.held, self.busy_since) = (Some(turn), None, None);
                self.asking.ask_again_if_dropped();
                self.parts.is_proven |= self.born.elapsed() > READ_PATIENCE;
            }
            DriverCommand::Input(prompt) => {
                runs.add(prompt);
                self.skills = None;
            }
            DriverCommand::Abort if runs.is_owing() => runs.abort(),
            DriverCommand::Abort if runs.is_for_terminal() => self.parts.controls.interrupt().await,
            DriverCommand::Abort => {}
            DriverCommand::TakeBack(reply) => drop(reply.send(runs.take_back())),
            DriverCommand::Compact(reply) => self.compaction = Some((reply, false)),
        }
    }

    fn has_gone(&mut self) -> bool {
        if Instant::now() < self.next_check {
            return false;
        }
        self.next_check = Instant::now() + TRY_AGAIN;
        !self.parts.agent.is_alive()
    }

    /// Reads the transcript to its end, and then the one that the agent has moved on to.
    fn catch_up(&mut self) {
        let found = self.parts.pane_folder.read::<Whereabouts>();
        self.read_on();
        let Some(found) = found.filter(|found| self.whereabouts.as_ref() != Some(found)) else { return };
        if let Err(error) = self.parts.dialect.remember(&found) {
            tracing::error!("session {}: could not note which history is its own: {error}", self.parts.claim.session);
        }
        self.on_entry(Entry::Context { tokens: None, window: found.context_window });
        if found.bookmark.transcript != self.parts.claim.read.transcript {
            if self.parts.runs.is_working() {
                self.on_entry(Entry::End(RunEnd::Aborted));
            }
            let DriverParts { claim, runs, .. } = &mut self.parts;
            // The context has gone with the old conversation, so this is reported as a compaction.
            runs.events.extend((claim.read != Bookmark::default()).then_some(AgentEvent::Compacted));
            claim.read = found.bookmark.clone();
            claim.last_chat.iter_mut().for_each(|turn| turn.offset = found.bookmark.offset);
            self.save();
            self.read_on();
        }
        self.whereabouts = Some(found);
    }

    fn read_on(&mut self) {
        let Some(mut reader) = self.parts.claim.read.open() else { return };
        self.last_stirred = Instant::now();
        while let Some(line) = self.parts.claim.read.next_line(&mut reader) {
            for entry in self.parts.dialect.parse(&line, &self.parts.claim.read) {
                self.on_entry(entry);
            }
        }
    }

    fn on_entry(&mut self, entry: Entry) {
        let mut shared = self.parts.shared.lock();
        let state = &mut shared.state;
        match &entry {
            Entry::Prompt(_) | Entry::Said(_) => (state.messages, self.parts.is_proven) = (state.messages + 1, true),
            Entry::Spent(Some(model), _) => state.model = Some(model.clone()),
            Entry::Context { tokens, window } => {
                state.context_tokens = tokens.unwrap_or(state.context_tokens);
                state.context_window = window.unwrap_or(state.context_window);
            }
            Entry::Compacted | Entry::CommandDone | Entry::End(_) => {
                let done = self.compaction.take_if(|(_, entered)| *entered);
                let before = (entry == Entry::Compacted).then_some(state.context_tokens);
                done.map(|(reply, _)| reply.send(before.ok_or(AgentError::NothingToCompact)));
            }
            _ => {}
        }
        drop(shared);
        let was_working = self.parts.runs.is_working();
        // A run typed in the terminal began up to a tick ago, but not before the session's previous turn.
        self.parts.runs.on_entry(entry, self.idle_since.max(Time::now() - IDLE_TICK));
        let DriverParts { claim, runs, .. } = &mut self.parts;
        if was_working && !runs.is_working() {
            self.idle_since = Time::now();
            claim.last_chat.take_if(|_| !runs.chat_spoke_last && !runs.is_owing());
            self.save();
        }
    }

    async fn watch_retries(&mut self) {
        let DriverParts { runs, dialect, pane_folder, .. } = &mut self.parts;
        if !runs.is_for_chat() || !dialect.shows_retries_on_screen() || Instant::now() < self.next_retry_look {
            return;
        }
        self.next_retry_look = Instant::now() + super::retry_line::LOOK_EVERY;
        if let Some(place) = pane_folder.read::<super::Place>()
            && let Ok(screen) = place.look().await
        {
            runs.events.extend(super::retry_line::read(&screen.lines).map(AgentEvent::Retrying));
        }
    }

    fn watch_the_clock(&mut self) {
        let (runs, quiet) = (&mut self.parts.runs, self.last_stirred.elapsed());
        if !runs.is_working() && runs.unread.is_empty() {
            return;
        }
        match (self.parts.dialect.status(self.whereabouts.as_ref()), runs.is_working()) {
            _ if self.asking.sees_dialog() => self.last_stirred = Instant::now(),
            (Some(Status::Busy | Status::Dialog), _) => self.last_stirred = Instant::now(),
            // Claude Code writes nothing more if it is interrupted before its first word.
            (Some(Status::Idle), true) if quiet > LAG => self.on_entry(Entry::End(self.parts.runs.silent_end())),
            (_, false) if quiet > if runs.is_aborting() { LAG } else { READ_PATIENCE } => runs.give_up(),
            _ => {}
        }
    }

    /// Asks the owner about a dialog that holds up the chat's turn, or the start of an agent that nobody sits at.
    async fn follow_dialog(&mut self, is_in_hook: bool) {
        let DriverParts { runs, controls, .. } = &mut self.parts;
        if !self.has_started && !runs.is_owing() {
            // Codex shows its input for a moment before its first dialog.
            let is_past = self.born.elapsed() > QUIET_WAIT && controls.is_ready().await;
            self.has_started = is_past
                || self.born.elapsed() > READ_PATIENCE && !self.asking.sees_dialog()
                || controls.is_watched().await;
        }
        self.has_started |= runs.is_working();
        // While a hook waits for the chat, Claude Code shows its own dialog about the same call.
        let holds_up_chat = runs.is_owing() && !runs.is_aborting() && !runs.is_for_terminal() && !is_in_hook;
        if !holds_up_chat && self.has_started {
            self.asking = Asking::default();
        } else if let Some(question) = self.asking.follow(&mut **controls).await {
            // The question says why the message waits.
            self.held = Some((Instant::now(), true));
            runs.events.push(AgentEvent::Pane(PaneEvent::Dialog(question)));
        }
    }

    async fn use_controls(&mut self) {
        if Instant::now() < self.next_key {
            return;
        }
        self.compaction.take_if(|(reply, _)| reply.is_closed());
        let DriverParts { runs, dialect, controls, .. } = &mut self.parts;
        if runs.is_aborting() {
            if runs.is_for_chat()
                && runs.is_working()
                && dialect.status(self.whereabouts.as_ref()) != Some(Status::Idle)
            {
                controls.interrupt().await;
                // Twice in a row, Escape opens a menu.
                (self.next_key, self.is_untidy) = (Instant::now() + LAG, true);
            }
        } else if std::mem::take(&mut self.is_untidy) {
            controls.tidy_up().await;
        } else if !runs.pending.is_empty() || matches!(self.compaction, Some((_, false))) {
            match self.enter().await {
                Ok(()) => self.last_stirred = Instant::now(),
                Err(obstacle) => self.on_obstacle(obstacle),
            }
        }
    }

    async fn enter(&mut self) -> Result<(), Obstacle> {
        let DriverParts { runs, dialect, controls, claim, pane_folder, .. } = &mut self.parts;
        match dialect.status(self.whereabouts.as_ref()) {
            _ if runs.is_for_terminal() => return Err(Obstacle::TerminalTurn),
            Some(Status::Dialog | Status::Starting) => return Err(Obstacle::Dialog),
            // Either a turn typed in the terminal that the transcript does not show yet, or only a subagent in the
            // background.
            Some(Status::Busy)
                if !runs.is_working() && self.busy_since.get_or_insert_with(Instant::now).elapsed() < LAG =>
            {
                return Err(Obstacle::TerminalTurn);
            }
            // Two messages that wait together would be read as one.
            _ if !runs.unread.is_empty() => return Ok(()),
            _ => self.busy_since = None,
        }
        let Some(prompt) = runs.pending.front() else {
            controls.enter(Input::Compact).await?;
            self.compaction.iter_mut().for_each(|(_, entered)| *entered = true);
            if let Some((reply, _)) = self.compaction.take_if(|_| !pane_folder.has::<Whereabouts>()) {
                let _ = reply.send(Err(AgentError::NothingToCompact));
            }
            return Ok(());
        };
        if self.skills.is_none() && dialect.skill_sign().is_some_and(|sign| prompt.text.may_name_skills(sign)) {
            let list = self.headless.ask(ModelChoice::default(), |agent| async move { agent.skill_names().await });
            self.skills = Some(SkillNames::listed(list).await);
            // That takes a moment, in which somebody may have begun a turn in the terminal, or the chat have stopped
            // this one.
            return Ok(());
        }
        let current = self.whereabouts.as_ref().and_then(|whereabouts| whereabouts.folder.as_deref());
        let folders: Vec<_> = current.into_iter().chain([self.headless.workspace.as_path()]).collect();
        let surroundings = Surroundings { folders: &folders, may_move: runs.is_working() };
        let skills = self.skills.clone().unwrap_or_default();
        let escape = |text: &PromptText| dialect.escape(text, &surroundings, &skills);
        controls.enter(Input::Message(prompt, &escape)).await?;
        let mark = Mark::of(&escape(&prompt.text));
        if let Some(id) = self.expected.take() {
            claim.last_chat = Some(ChatTurn { id, offset: claim.read.offset, inputs: Vec::new() });
        }
        claim.last_chat.iter_mut().for_each(|turn| turn.inputs.push(mark.clone()));
        runs.entered(vec![mark]);
        save(pane_folder, claim);
        Ok(())
    }

    fn on_obstacle(&mut self, obstacle: Obstacle) {
        self.next_key = Instant::now() + TRY_AGAIN;
        let (since, told) = self.held.get_or_insert((Instant::now(), false));
        let is_news = since.elapsed() > QUIET_WAIT && !std::mem::replace(told, true);
        // `Activity` keeps the wait from counting as a stall.
        let event = if is_news { AgentEvent::Pane(PaneEvent::Waiting(obstacle)) } else { AgentEvent::Activity };
        self.parts.runs.events.push(event);
    }

    async fn on_exit(mut self, mut commands: mpsc::UnboundedReceiver<DriverCommand>) {
        let detail = super::exit_of(&self.parts.pane_folder).await.map(|exit| exit.detail());
        // A message that has only just been handed over must be given back too.
        while let Ok(command) = commands.try_recv() {
            self.on_command(command).await;
        }
        let runs = &mut self.parts.runs;
        runs.end(RunEnd::Aborted);
        if self.parts.is_proven && runs.take_back() {
            runs.events.push(AgentEvent::Pane(PaneEvent::Returned));
        }
        runs.events.push(AgentEvent::Exited { detail: detail.unwrap_or_else(|| "its pane was closed".into()) });
        self.publish();
    }

    fn publish(&mut self) {
        self.parts.shared.lock().terminal_is_busy = self.parts.runs.is_for_terminal();
        for event in self.parts.runs.events.drain(..) {
            let _ = self.events.try_send(event);
        }
    }

    fn save(&self) {
        save(&self.parts.pane_folder, &self.parts.claim);
    }
}

fn save(pane_folder: &PaneFolder, claim: &Claim) {
    // Once the pane folder has been given up or cleared, it is no longer ours to write.
    if pane_folder.has::<Claim>()
        && let Err(error) = pane_folder.write(claim)
    {
        tracing::error!("session {}: could not note how far its pane has been read: {error}", claim.session);
    }
}
