//! Runs tickets, whose members work side by side, and pipelines, whose steps follow each other.

use super::outcome::abridged;
use super::{Tasks, frames, is_asking, report};
use crate::base::model::{Memory, SessionId, Task, TaskKind, Ticket, Time};
use crate::base::text::clip;
use crate::store::{NewTask, Result};

/// The most characters of a conclusion that go into a memory.
const FILED_CHARS: usize = 600;

impl Tasks {
    /// Closes a ticket, cancels its open tasks and removes the helpers that were made for it. Returns their names.
    pub fn close_ticket(&self, ticket: &Ticket, conclusion: &str) -> Result<Vec<String>> {
        if self.store.ticket(ticket.id)?.conclusion.is_some() {
            return Ok(Vec::new());
        }
        self.store.close_ticket(ticket.id, conclusion, Time::now())?;
        self.store.tasks_of_ticket(ticket.id)?.iter().try_for_each(|member| self.cancel(member))?;
        let mut removed = Vec::new();
        for helper in self.store.helpers_made_for(ticket.id)? {
            // One that somebody else has put to use in the meantime stays.
            if !self.store.is_wanted(helper.id)? {
                self.dismiss(&helper)?;
                removed.push(helper.name);
            }
        }
        if !conclusion.trim().is_empty() {
            self.file(ticket.opener.session, &ticket.title, conclusion);
        }
        Ok(removed)
    }

    pub(super) fn close_tickets(&self, which: impl Fn(&Ticket) -> Result<bool>, conclusion: &str) -> Result<()> {
        for ticket in self.store.open_tickets()? {
            if which(&ticket)? {
                self.close_ticket(&ticket, conclusion)?;
            }
        }
        Ok(())
    }

    /// Adds a dated conclusion to a session's memory.
    /// The store has it too, so a failure loses nothing and is only logged.
    pub(super) fn file(&self, session: SessionId, title: &str, conclusion: &str) {
        let line = format!("{} {}: {}", Time::now().local().date(), clip(title, 80), clip(conclusion, FILED_CHARS));
        if let Err(error) = self.memories.add(&Memory::Session(session), &line) {
            tracing::warn!("session {session}: cannot add to its memory: {error}");
        }
    }

    pub(super) fn tally(&self, task: &Task) -> Result<Option<String>> {
        let Some(ticket) = task.ticket.filter(|_| !is_asking(task)) else { return Ok(None) };
        let members = self.store.tasks_of_ticket(ticket)?;
        Ok(Some(frames::tally(ticket, members.iter().filter(|member| !member.state.is_open()).count(), members.len())))
    }

    pub fn begin_step(&self, ticket: &Ticket, round: u32, index: usize, before: Option<&Task>) -> Result<()> {
        let Some((pipeline, step)) = ticket.pipeline.as_ref().and_then(|it| Some((it, it.steps.get(index)?))) else {
            return Ok(());
        };
        let order = self.order(&self.store.turn(ticket.opener.turn)?, step.worker, &step.task)?;
        let before = before
            .map(|task| Ok::<_, crate::store::Error>((self.name(task.worker)?, abridged(&task.report))))
            .transpose()?;
        let frame = frames::step(ticket, pipeline, round, index, before.as_ref().map(|(by, said)| (&**by, &**said)));
        let new = NewTask { kind: TaskKind::Step { round, index }, ticket: Some(ticket.id), ..order };
        self.give(&new, &frame, None).map(drop)
    }

    pub(super) fn after_step(&self, task: &Task, round: u32, index: usize) -> Result<()> {
        let Some(ticket) = task.ticket.map(|id| self.store.ticket(id)).transpose()? else { return Ok(()) };
        let Some(pipeline) = &ticket.pipeline else { return Ok(()) };
        let is_last = index + 1 == pipeline.steps.len();
        let (next_round, next) = if is_last { (round + 1, 0) } else { (round, index + 1) };
        let why = if task.problem.is_some() {
            "this step has no result"
        } else if is_last && pipeline.until.is_some() && report::stops(&task.report) {
            "its stop condition holds"
        } else if next_round == pipeline.rounds {
            "its rounds are used up"
        } else if self.store.is_removed(pipeline.steps[next].worker)? {
            "the next step's session was removed"
        } else {
            return self.begin_step(&ticket, next_round, next, Some(task));
        };
        self.send_receipt(task, Some(format!("Pipeline {} ended in round {}: {why}.", ticket.id, round + 1)))?;
        self.close_ticket(&ticket, report::after(&task.report, "RESULT").unwrap_or(&task.report)).map(drop)
    }
}
