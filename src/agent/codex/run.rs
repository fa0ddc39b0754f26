//! Decides where a run begins and ends.
//!
//! A run is one of Codex's turns, or several: an input joins the turn that is under way or begins another, and only the
//! response says which. That response may be seen before or after the news of the turn.

use std::collections::{HashMap, VecDeque};

use tokio::time::Instant;

use super::frame::Turn;
use super::speech::MessageBuffer;
use crate::agent::{AgentError, AgentEvent, RunEnd};
use crate::base::model::Spent;

const ENDED_KEPT: usize = 16;

/// The state machine that groups Codex's turns into runs.
#[derive(Default)]
pub struct CodexRuns {
    pub speech: MessageBuffer,
    current: Option<Run>,
    ended: VecDeque<String>,
}

#[derive(Default)]
struct Run {
    unanswered_inputs: usize,
    /// The open turns, each with whether it has started. Before that it cannot be interrupted.
    turns: HashMap<String, bool>,
    aborted_at: Option<Instant>,
    /// Why it will not count as completed.
    mishap: Option<RunEnd>,
    /// The plan that was proposed in plan mode.
    plan: Option<String>,
    awaits_word_on_plan: bool,
    is_review: bool,
}

/// A plan with which a turn has ended, and which needs a person's approval.
pub struct ProposedPlan {
    pub text: String,
    pub in_plan_mode: bool,
}

impl CodexRuns {
    pub fn is_idle(&self) -> bool {
        self.current.is_none()
    }

    pub fn aborted_at(&self) -> Option<Instant> {
        self.current.as_ref()?.aborted_at
    }

    /// Emits an event, unless no run is under way.
    pub fn note(&mut self, event: AgentEvent) {
        if self.current.is_some() {
            self.speech.events.push(event);
        }
    }

    pub fn input_sent(&mut self) {
        let run = self.begin();
        run.unanswered_inputs += 1;
        run.awaits_word_on_plan = false;
    }

    /// Marks the run as a review, whose cost Codex does not tell.
    pub fn review_begun(&mut self) {
        self.begin().is_review = true;
        self.note(AgentEvent::Spent(Spent::unknown()));
    }

    pub fn is_review(&self) -> bool {
        self.current.as_ref().is_some_and(|run| run.is_review)
    }

    pub fn input_answered(&mut self, turn: Result<String, AgentError>) {
        let Some(run) = &mut self.current else { return };
        run.unanswered_inputs = run.unanswered_inputs.saturating_sub(1);
        match turn {
            Ok(id) if self.ended.contains(&id) => {}
            Ok(id) => drop(run.turns.entry(id).or_default()),
            Err(error) => run.mishap = Some(RunEnd::Failed(error)),
        }
    }

    pub fn turn_started(&mut self, id: String) {
        self.begin().turns.insert(id, true);
    }

    pub fn turn_ended(&mut self, turn: Turn) {
        if let Some(run) = &mut self.current {
            run.turns.remove(&turn.id);
            run.mishap = turn.mishap().or(run.mishap.take());
        }
        self.ended.push_front(turn.id);
        self.ended.truncate(ENDED_KEPT);
    }

    pub fn plan_proposed(&mut self, text: String) {
        self.begin().plan = Some(text);
    }

    pub fn plan_dropped(&mut self) {
        self.current.iter_mut().for_each(|run| run.awaits_word_on_plan = false);
    }

    /// Marks the run as aborted, and returns the turns to interrupt.
    pub fn abort(&mut self) -> Vec<String> {
        let Some(run) = &mut self.current else { return Vec::new() };
        (run.aborted_at, run.awaits_word_on_plan) = (Some(Instant::now()), false);
        run.turns.iter().filter(|(_, started)| **started).map(|(id, _)| id.clone()).collect()
    }

    /// Ends the run if nothing is under way. If it has made a plan, that is returned, and the run lasts until it is
    /// decided.
    pub fn settle(&mut self, background: bool) -> Option<ProposedPlan> {
        let is_over = |run: &&mut Run| run.unanswered_inputs == 0 && run.turns.is_empty() && !run.awaits_word_on_plan;
        let run = self.current.as_mut().filter(is_over)?;
        let end = run.aborted_at.map(|_| RunEnd::Aborted).or(run.mishap.take()).unwrap_or(RunEnd::Completed);
        let in_plan_mode = run.plan.is_some();
        let plan = (end == RunEnd::Completed).then(|| run.plan.take().or_else(|| self.speech.take_plan())).flatten();
        self.speech.flush();
        run.awaits_word_on_plan = plan.is_some();
        if plan.is_none() {
            self.current = None;
            self.speech.events.push(AgentEvent::Finished { end, background });
        }
        plan.map(|text| ProposedPlan { text, in_plan_mode })
    }

    fn begin(&mut self) -> &mut Run {
        if self.current.is_none() {
            self.speech.events.push(AgentEvent::Started);
        }
        self.current.get_or_insert_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMPLETED: &str = "Finished { end: Completed, background: false }";

    fn end(runs: &mut CodexRuns, id: &str) {
        runs.turn_ended(Turn { root: None, id: id.into(), status: "completed".into(), error: None });
    }

    fn settled(runs: &mut CodexRuns) -> Vec<String> {
        runs.settle(false);
        let show = |event| match event {
            AgentEvent::Text(_) => None,
            AgentEvent::Message(message) => Some(message.text),
            other => Some(format!("{other:?}")),
        };
        runs.speech.events.drain().filter_map(show).collect()
    }

    #[test]
    fn an_input_that_just_misses_its_turn_keeps_the_run_going() {
        let runs = &mut CodexRuns::default();
        runs.turn_started("first".into());
        runs.input_sent();
        end(runs, "first");
        assert_eq!(settled(runs), ["Started"]);
        runs.input_answered(Ok("second".into()));
        assert_eq!((settled(runs), runs.abort()), (vec![], vec![]));
        end(runs, "second");
        assert_eq!(settled(runs), ["Finished { end: Aborted, background: false }"]);
    }

    #[test]
    fn a_response_that_is_seen_late_does_not_revive_its_turn() {
        let runs = &mut CodexRuns::default();
        runs.input_sent();
        runs.turn_started("only".into());
        end(runs, "only");
        runs.input_answered(Ok("only".into()));
        assert_eq!(settled(runs), ["Started", COMPLETED]);
    }

    #[test]
    fn an_attempt_that_is_retried_is_no_answer_and_text_that_is_cut_short_is_kept() {
        let runs = &mut CodexRuns::default();
        runs.turn_started("only".into());
        runs.speech.end_message("half".into(), None);
        runs.speech.on_retry();
        runs.speech.add_text("the beginning".into());
        runs.speech.tell_usage();
        end(runs, "only");
        assert_eq!(settled(runs), ["Started", "", "the beginning", COMPLETED]);
    }
}
