//! Tracks a running turn: what the agent has said, and the turn's timers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::TryFutureExt;
use tokio::time::Instant;

use super::brake::{self, Brake, Reason, Sign};
use super::ending::Ending;
use super::progress::Glimpse;
use super::record::Record;
use super::retries::Retries;
use super::unasked::Lookout;
use super::{SessionParts, Sessions};
use crate::agent::{Agent, AgentEvent, RunEnd, TodoList};
use crate::base::model::{Audience, Time, ToolEffect, ToolUse, Turn, TurnState, Work};
use crate::base::redact::redact;
use crate::base::text::excerpt;
use crate::store::Result;
use crate::workspace::changes::Watch;

/// How long an agent gets to end a run by itself before its process is ended.
const ABORT_GRACE: Duration = Duration::from_millis(1500);
/// The same for a pane, which is slower: it is aborted by a key press, and answers through its transcript.
const ABORT_GRACE_IN_PANE: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(3600);
/// A turn that says more, or has more tools running, is a flood and is stopped.
const MOST_SAID_BYTES: usize = 1 << 20;
const MOST_RUNNING_TOOLS: usize = 1000;
/// The fixed size that each answer counts for in addition to its text, so that a flood of tiny ones is seen too.
const BYTES_PER_ANSWER: usize = 500;

/// How far the pause of a turn has got, and why it was paused.
#[derive(Clone)]
pub enum Pause {
    /// The agent has been told to abort.
    Stopping(Reason),
    Stopped(Reason),
    Asking(Reason),
    /// It may go on, once its agent is ready.
    GoingOn(Reason),
}

/// The in-memory state of the turn that a session is running.
pub struct Active {
    pub turn: Turn,
    /// How the turn ended. It is set once the run is over; the turn then waits to be committed.
    pub ending: Option<Ending>,
    pub pause: Option<Pause>,
    /// The agent has begun a run by itself during the pause, which is being aborted.
    pub has_stray_run: bool,
    pub used_tools: bool,
    /// It has started a subagent.
    pub has_delegated: bool,
    pub watch: Watch,
    pub retries: Retries,
    pub lookout: Lookout,
    /// The message that is being written.
    partial: String,
    /// Running tools' names, by call.
    tools: HashMap<String, String>,
    record: Record,
    brake: Brake,
    is_flooding: bool,
    asking: bool,
    /// Why we are ending the run, and when we stop waiting for the agent to agree.
    aborting: Option<(Ending, Instant)>,
    abort_grace: Duration,
    /// The agent has ignored an abort.
    is_wedged: bool,
    last_heard: Instant,
    /// When the next progress notice is due, and the interval that leads up to it.
    progress: (Instant, Duration),
    _counted: super::workload::Counted,
}

impl Active {
    pub fn new(turn: Turn, watch: Watch, in_pane: bool, parts: &SessionParts) -> Active {
        let (now, silence) = (Instant::now(), Duration::from_secs(parts.config.get().agents.progress_secs));
        Active {
            turn,
            ending: None,
            pause: None,
            has_stray_run: false,
            used_tools: false,
            has_delegated: false,
            watch,
            retries: Retries::default(),
            lookout: Lookout::default(),
            partial: String::new(),
            tools: HashMap::new(),
            record: Record::default(),
            brake: Brake::default(),
            is_flooding: false,
            asking: false,
            aborting: None,
            abort_grace: if in_pane { ABORT_GRACE_IN_PANE } else { ABORT_GRACE },
            is_wedged: false,
            last_heard: now,
            progress: (now + silence, silence),
            _counted: parts.workload.count(),
        }
    }

    /// Records whether the turn waits for a person. Its timers stand still while it does.
    pub fn set_asking(&mut self, asking: bool, parts: &SessionParts) -> Result<()> {
        if asking != self.asking {
            self.watch.calls.look();
            parts.store.set_turn_state(self.turn.id, if asking { TurnState::Asking } else { TurnState::Running })?;
            (self.asking, self.last_heard) = (asking, Instant::now());
            self.progress.0 = self.last_heard + self.progress.1;
            parts.send_queue.wake(self.turn.reply_to);
        }
        Ok(())
    }

    pub fn takes_more(&self) -> bool {
        self.aborting.is_none() && self.ending.is_none() && self.pause.is_none()
    }

    /// Whether its run has been stopped for a pause, and no other has begun.
    pub fn is_paused(&self) -> bool {
        !matches!(self.pause, None | Some(Pause::Stopping(_)))
    }

    /// Begins a pause if the turn must not go on after this sign.
    pub fn apply_brake(&mut self, sign: &Sign, agent: &dyn Agent, parts: &SessionParts) -> Result<()> {
        if self.takes_more()
            && let Some(reason) = self.brake.check(sign, &self.turn, self.has_delegated, parts)?
        {
            tracing::info!("session {}: turn {} is braked", self.turn.session, self.turn.id);
            self.abort(Ending::Stopped, agent);
            self.pause = Some(Pause::Stopping(reason));
        }
        Ok(())
    }

    /// Takes a person's yes to the question of the pause.
    pub fn allow_to_go_on(&mut self) {
        if let Some(Pause::Asking(reason)) = &self.pause {
            self.pause = Some(Pause::GoingOn(reason.clone()));
        }
    }

    /// Ends the pause, just before the agent is prompted again.
    pub fn go_on(&mut self, reason: &Reason, parts: &SessionParts) -> Result<()> {
        if let Reason::Cost(_) = reason {
            self.turn.work.counted_from_usd = brake::counted(&self.turn, parts)?.total();
            parts.store.save_work(self.turn.id, &self.turn.work)?;
        }
        (self.pause, self.brake, self.is_wedged) = (None, Brake::default(), false);
        self.last_heard = Instant::now();
        Ok(())
    }

    pub fn on_event(&mut self, event: AgentEvent, parts: &SessionParts) -> Result<()> {
        self.last_heard = Instant::now();
        self.retries.note(&event, self.last_heard);
        self.record.note(parts, &self.turn, &event);
        super::news::publish(parts, &self.turn, &event);
        match event {
            AgentEvent::Started | AgentEvent::Thinking(_) | AgentEvent::Activity | AgentEvent::Compacted => {}
            AgentEvent::Text(mut text) => {
                self.fit(&mut text);
                self.partial.push_str(&text);
            }
            AgentEvent::Pane(_) | AgentEvent::Retrying(_) | AgentEvent::LimitReached { .. } | AgentEvent::Todos(_) => {}
            // Only its cost still counts, which is stored when the turn ends.
            AgentEvent::Message(mut message) if self.is_flooding => {
                message.text.clear();
                super::prices::add_message(&mut self.turn.work, &message, &parts.config.get().prices);
            }
            AgentEvent::Message(mut message) => {
                self.partial.clear();
                self.fit(&mut message.text);
                super::prices::add_message(&mut self.turn.work, &message, &parts.config.get().prices);
                match message.usage.is_empty() {
                    true => parts.store.save_work(self.turn.id, &self.turn.work)?,
                    false => parts.store.save_usage(&self.turn, Time::now())?,
                }
            }
            AgentEvent::Withdrawn(text) => {
                self.turn.work.withdraw(&text);
                parts.store.save_work(self.turn.id, &self.turn.work)?;
            }
            AgentEvent::Spent(spent) => {
                super::prices::add_spent(&mut self.turn.work, spent, &parts.config.get().prices);
                parts.store.save_usage(&self.turn, Time::now())?;
            }
            AgentEvent::ToolStarted(call) => {
                self.watch.calls.note_start(&call);
                let ToolUse { id, name, effects, .. } = call;
                (self.used_tools, self.turn.work.used_tools) = (true, true);
                self.has_delegated |= effects.contains(&ToolEffect::Delegate);
                self.is_flooding |= self.tools.len() >= MOST_RUNNING_TOOLS;
                self.tools.extend((!self.is_flooding).then_some((id, name)));
            }
            AgentEvent::ToolFinished { id, output, failed } => {
                self.watch.calls.note_end(&id);
                if let Some(tool) = self.tools.remove(&id).filter(|_| failed) {
                    tracing::debug!("turn {}: {tool} failed: {}", self.turn.id, excerpt(&redact(&output)));
                }
            }
            AgentEvent::Call(_) | AgentEvent::Ask(_) | AgentEvent::Permit(_) | AgentEvent::Plan(_) => {}
            AgentEvent::Finished { .. } | AgentEvent::Exited { .. } if self.is_paused() => self.has_stray_run = false,
            AgentEvent::Finished { end: RunEnd::Aborted | RunEnd::Failed(_), .. } | AgentEvent::Exited { .. }
                if self.pause.is_some() =>
            {
                self.stop_for_pause();
            }
            AgentEvent::Finished { end, .. } => {
                let unreported = if end == RunEnd::Completed { self.brake.calls_left_to_guess() } else { 0 };
                let ending = match (end, self.aborting.take()) {
                    (RunEnd::Completed, _) if self.is_flooding => Ending::Flooded,
                    // It got there before our abort did, so its answer is whole.
                    (RunEnd::Completed, _) => Ending::Completed,
                    (_, Some((why, _))) => why,
                    (RunEnd::Aborted, None) => Ending::GaveUp,
                    (RunEnd::Failed(error), None) => Ending::Failed(error),
                };
                self.end(ending);
                if unreported > 0 {
                    parts.store.add_unreported_calls(self.turn.id, unreported)?;
                }
            }
            AgentEvent::Exited { detail } => {
                let ending = self.aborting.take().map_or(Ending::Crashed(detail), |(why, _)| why);
                self.end(ending);
            }
        }
        Ok(())
    }

    fn stop_for_pause(&mut self) {
        if let Some(Pause::Stopping(reason)) = self.pause.take() {
            self.turn.work.add_text(&std::mem::take(&mut self.partial), true);
            self.tools.clear();
            (self.pause, self.aborting) = (Some(Pause::Stopped(reason)), None);
        }
    }

    /// Cuts off what the turn has no room for.
    fn fit(&mut self, text: &mut String) {
        let said: usize = self.turn.work.answers.iter().map(|answer| answer.len() + BYTES_PER_ANSWER).sum();
        let room = MOST_SAID_BYTES.saturating_sub(said + self.partial.len());
        self.is_flooding |= text.len() > room;
        text.truncate(text.floor_char_boundary(room));
    }

    pub fn abort(&mut self, why: Ending, agent: &dyn Agent) {
        if self.takes_more() {
            agent.abort();
            self.aborting = Some((why, Instant::now() + self.abort_grace));
        } else if let (Some(Pause::Stopping(_)), Some((ending, _))) = (&self.pause, &mut self.aborting) {
            (*ending, self.pause) = (why, None);
        }
    }

    pub fn end(&mut self, ending: Ending) {
        self.turn.work.add_text(&std::mem::take(&mut self.partial), false);
        self.ending.get_or_insert(ending);
    }

    /// Whether the agent ignored an abort.
    pub fn is_wedged(&self) -> bool {
        self.is_wedged || self.aborting.is_some()
    }

    /// Returns when one of the turn's timers runs out; `on_alarm` then deals with it.
    pub async fn alarm(&self, parts: &SessionParts) {
        let due = match &self.aborting {
            Some((_, give_up)) => *give_up,
            None if self.is_paused() => return std::future::pending().await,
            None if self.is_flooding => return,
            None if self.asking => return std::future::pending().await,
            None => self.stalls_at(parts).map_or(self.progress.0, |stalls| stalls.min(self.progress.0)),
        };
        tokio::time::sleep_until(due).await;
    }

    pub fn on_alarm(&mut self, agent: &dyn Agent, sessions: &Arc<Sessions>) -> Result<()> {
        let (now, parts) = (Instant::now(), &sessions.parts);
        match &self.aborting {
            Some((_, give_up)) if *give_up <= now && self.pause.is_some() => {
                self.is_wedged = true;
                self.stop_for_pause();
            }
            Some((why, give_up)) if *give_up <= now => self.end(why.clone()),
            Some(_) => {}
            None if self.is_paused() => {}
            None if self.is_flooding => self.abort(Ending::Flooded, agent),
            None if self.asking => {}
            None if self.stalls_at(parts).is_some_and(|stalls| stalls <= now) => self.abort(Ending::Stalled, agent),
            None if self.progress.0 <= now => self.show_progress(sessions),
            None => {}
        }
        Ok(())
    }

    fn stalls_at(&self, parts: &SessionParts) -> Option<Instant> {
        self.tools.is_empty().then(|| self.last_heard + Duration::from_secs(parts.config.get().agents.stall_secs))
    }

    /// Sets the time of the next sign of life, and has this one given.
    fn show_progress(&mut self, sessions: &Arc<Sessions>) {
        let silence = (self.progress.1 * 3).min(LONGEST_SILENCE.max(self.progress.1));
        self.progress = (Instant::now() + silence, silence);
        if self.turn.thread.audience == Audience::Chat {
            let sign = sessions.clone().give_sign_of_life(self.turn.clone());
            tokio::spawn(sign.inspect_err(|error| tracing::warn!("a sign of life could not be stored: {error}")));
        }
    }

    pub fn glimpse(&self, todos: &TodoList) -> Glimpse {
        let Work { answers, remark, .. } = &self.turn.work;
        let partial = Some(&self.partial).filter(|partial| !partial.trim().is_empty());
        let said = partial.or(remark.as_ref()).or(answers.last()).map_or("", String::as_str);
        Glimpse {
            turn: self.turn.id,
            todos: todos.items().cloned().collect(),
            remark: said.trim_end().rsplit("\n\n").next().unwrap_or_default().to_owned(),
            retrying: self.retries.current(),
            changes: self.watch.so_far(),
        }
    }
}
