//! A turn while it runs: what the agent has said, what it waits for, and the clocks on it.

use std::collections::HashMap;
use std::task::Poll;
use std::time::Duration;

use tokio::time::Instant;

use super::Parts;
use super::ending::Ending;
use crate::agent::{Agent, AgentEvent, Ask, AskAnswer, RunEnd};
use crate::lanes::persist;
use crate::model::*;
use crate::question::Menu;
use crate::store::Result;

/// How long an agent gets to end a run by itself before its process is ended.
const ABORT_GRACE: Duration = Duration::from_millis(1500);
const LONGEST_SILENCE: Duration = Duration::from_secs(3600);
/// An agent that floods must not fill the daemon's memory.
const MOST_PARTIAL_BYTES: usize = 4 << 20;

pub struct Active {
    pub turn: Turn,
    /// Known once the run is over; the turn then waits to be committed.
    pub ending: Option<Ending>,
    pub used_tools: bool,
    /// The message that is being written.
    partial: String,
    /// Running tools' names, by call.
    tools: HashMap<String, String>,
    asks: Vec<OpenAsk>,
    /// Why we are ending the run, and when we stop waiting for the agent to agree.
    aborting: Option<(Ending, Instant)>,
    began: Instant,
    last_heard: Instant,
    /// When the next sign of life is due, and the silence before it.
    progress: (Instant, Duration),
}

struct OpenAsk {
    question: QuestionId,
    ask: Ask,
    lapses: Instant,
}

impl Active {
    pub fn new(turn: Turn, parts: &Parts) -> Active {
        let (now, silence) = (Instant::now(), Duration::from_secs(parts.config.agents.progress_secs));
        Active {
            turn,
            ending: None,
            used_tools: false,
            partial: String::new(),
            tools: HashMap::new(),
            asks: Vec::new(),
            aborting: None,
            began: now,
            last_heard: now,
            progress: (now + silence, silence),
        }
    }

    pub fn is_asking(&self) -> bool {
        !self.asks.is_empty()
    }

    pub fn takes_more(&self) -> bool {
        self.aborting.is_none() && self.ending.is_none()
    }

    pub async fn on_event(&mut self, event: AgentEvent, parts: &Parts) -> Result<()> {
        self.last_heard = Instant::now();
        match event {
            AgentEvent::Started | AgentEvent::Thinking(_) | AgentEvent::Activity | AgentEvent::Compacted => {}
            AgentEvent::Text(text) if self.partial.len() < MOST_PARTIAL_BYTES => self.partial.push_str(&text),
            AgentEvent::Text(_) => {}
            AgentEvent::Message(message) => {
                self.partial.clear();
                self.turn.work.add_text(&message.text, message.interim);
                self.turn.work.add_usage(message.model, message.usage);
                parts.store.save_work(self.turn.id, &self.turn.work)?;
            }
            AgentEvent::ToolStarted(ToolUse { id, name, .. }) => {
                self.used_tools = true;
                self.tools.insert(id, name);
            }
            AgentEvent::ToolFinished { id, .. } => drop(self.tools.remove(&id)),
            AgentEvent::Call(call) => {
                let Turn { person, session, reply_to, id, .. } = self.turn;
                let _ = parts
                    .calls
                    .send((Caller { person, chat: parts.store.chat(reply_to)?, session, turn: Some(id) }, call));
            }
            AgentEvent::Ask(ask) if self.takes_more() => {
                let question = persist(|| self.put_question(&ask, parts)).await;
                self.asks.push(OpenAsk { question, ask, lapses: Instant::now() + parts.questions.patience });
            }
            AgentEvent::Ask(_) => {}
            AgentEvent::Permit(petition) => drop(petition.reply.send(crate::agent::Permission::Granted)),
            AgentEvent::Plan(petition) => drop(petition.reply.send(crate::agent::Permission::Granted)),
            AgentEvent::Finished { end, .. } => {
                let ending = match (end, self.aborting.take()) {
                    // It got there before our abort did, so its answer is whole.
                    (RunEnd::Completed, _) => Ending::Completed,
                    (_, Some((why, _))) => why,
                    (RunEnd::Aborted, None) => Ending::GaveUp,
                    (RunEnd::Failed(error), None) => Ending::Failed(error),
                };
                self.end(ending);
            }
            AgentEvent::Exited { detail } => {
                let ending = self.aborting.take().map_or(Ending::Crashed(detail), |(why, _)| why);
                self.end(ending);
            }
        }
        Ok(())
    }

    pub fn abort(&mut self, why: Ending, agent: &dyn Agent) {
        if self.takes_more() {
            agent.abort();
            self.aborting = Some((why, Instant::now() + ABORT_GRACE));
        }
    }

    pub fn end(&mut self, ending: Ending) {
        self.turn.work.add_text(&std::mem::take(&mut self.partial), false);
        self.ending.get_or_insert(ending);
    }

    /// Whether the agent ignored an abort.
    pub fn is_wedged(&self) -> bool {
        self.aborting.is_some()
    }

    pub fn on_answer(&mut self, question: QuestionId, choice: Choice, parts: &Parts) -> Result<()> {
        let Some(open) = self.asks.extract_if(.., |open| open.question == question).next() else { return Ok(()) };
        let _ = open.ask.reply.send(match choice {
            Choice::Option(index) => AskAnswer::Option(index),
            Choice::Text(text) => AskAnswer::Text(text),
        });
        self.after_question(parts)
    }

    /// Returns when a clock runs out or the agent withdraws a question; `on_alarm` then deals with it.
    pub async fn alarm(&mut self, parts: &Parts) {
        let due = match &self.aborting {
            Some((_, give_up)) => *give_up,
            None => match self.asks.iter().map(|open| open.lapses).min() {
                Some(lapses) => lapses,
                None => self.stalls_at(parts).map_or(self.progress.0, |stalls| stalls.min(self.progress.0)),
            },
        };
        let withdrawn = std::future::poll_fn(|context| {
            let any = self.asks.iter_mut().any(|open| open.ask.reply.poll_closed(context).is_ready());
            if any { Poll::Ready(()) } else { Poll::Pending }
        });
        let _ = tokio::time::timeout_at(due, withdrawn).await;
    }

    pub fn on_alarm(&mut self, agent: &dyn Agent, parts: &Parts) -> Result<()> {
        let now = Instant::now();
        if let Some(at) = self.asks.iter().position(|open| open.ask.reply.is_closed() || open.lapses <= now) {
            let question = parts.store.question(self.asks[at].question)?;
            parts.questions.lapse(&question)?;
            if !self.asks.remove(at).ask.reply.is_closed() {
                let (title, delivered) = (question.gist().to_owned(), question.delivered_at.is_some());
                self.abort(Ending::Unanswered { title, delivered }, agent);
            }
            return self.after_question(parts);
        }
        match &self.aborting {
            Some((why, give_up)) if *give_up <= now => self.end(why.clone()),
            Some(_) => {}
            None if self.is_asking() => {}
            None if self.stalls_at(parts).is_some_and(|stalls| stalls <= now) => self.abort(Ending::Stalled, agent),
            None if self.progress.0 <= now => self.show_progress(parts)?,
            None => {}
        }
        Ok(())
    }

    fn stalls_at(&self, parts: &Parts) -> Option<Instant> {
        self.tools.is_empty().then(|| self.last_heard + Duration::from_secs(parts.config.agents.stall_secs))
    }

    fn show_progress(&mut self, parts: &Parts) -> Result<()> {
        let silence = (self.progress.1 * 3).min(LONGEST_SILENCE.max(self.progress.1));
        self.progress = (Instant::now() + silence, silence);
        let (lang, so_far) = (parts.config.language, parts.config.language.span(self.began.elapsed()));
        let text = match self.tools.values().min() {
            Some(tool) => lang.still_running_tool(&so_far, tool),
            None => lang.still_working(&so_far),
        };
        parts.courier.post(self.turn.reply_to, &Post::text(Purpose::Progress, text)).map(drop)
    }

    fn put_question(&mut self, ask: &Ask, parts: &Parts) -> Result<QuestionId> {
        let subject = Subject::Ask { session: self.turn.session, free_text: ask.free_text };
        // What it said just before is usually what the question is about.
        let said = self.turn.work.text();
        let asks = parts.config.language.agent_asks(&parts.store.session(self.turn.session)?.name, &ask.title);
        let title = crate::redact::redact_known(format!("{said}\n\n{asks}").trim_start());
        let unsaid = Work { spent: self.turn.work.spent.clone(), ..Work::default() };
        let question = parts.store.atomically(|| {
            parts.store.save_work(self.turn.id, &unsaid)?;
            parts.store.set_turn_state(self.turn.id, TurnState::Asking)?;
            parts.questions.ask(self.turn.reply_to, Menu { subject, title, options: ask.options.clone() }, None)
        })?;
        self.turn.work = unsaid;
        Ok(question)
    }

    fn after_question(&mut self, parts: &Parts) -> Result<()> {
        self.last_heard = Instant::now();
        self.progress.0 = self.last_heard + self.progress.1;
        parts.courier.wake(self.turn.reply_to);
        if self.is_asking() { Ok(()) } else { parts.store.set_turn_state(self.turn.id, TurnState::Running) }
    }
}
