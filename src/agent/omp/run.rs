//! Decides where a run begins and ends.
//!
//! omp's `agent_end` is the end only if it is marked terminal and omp has read all that we sent. The mark is missing
//! both when a background job is pending and when omp is about to go on (a retry, a compaction, a reminder), and the
//! frame does not say which. So in every unclear case we look at omp's state a moment later, until it has either
//! started again or is seen to be idle.

use std::time::Duration;

use tokio::time::Instant;

use super::errors;
use super::frame::RunFrame;
use super::request::{OmpRequest, Outgoing};
use super::response::{Response, State};
use crate::agent::backlog::Backlog;
use crate::agent::{AgentError, AgentEvent, AgentMessage, RunEnd};
use crate::base::model::Spent;

const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(200);
/// How often omp must be seen idle when there is reason to think that it will go on.
const IDLE_LOOKS_IN_DOUBT: u32 = 5;

/// The state machine that turns omp's frames into events.
#[derive(Default)]
pub struct OmpRuns {
    pub events: Backlog,
    current: Option<Run>,
}

#[derive(Default)]
struct Run {
    /// The request ids of our inputs.
    inputs: Vec<String>,
    unread: usize,
    /// A turn's first prompt and its request id, kept in case omp is busy with a run of its own and refuses it.
    opening: Option<(String, OmpRequest)>,
    /// A prompt that was refused because omp was busy. It is sent again once omp is idle.
    postponed: Option<OmpRequest>,
    /// Between `agent_start` and `agent_end`.
    working: bool,
    retrying: bool,
    aborted_at: Option<Instant>,
    background: bool,
    /// Why an input was not taken.
    refusal: Option<AgentError>,
    /// A message that was cut short, and why. It is shown only if no other attempt follows.
    broken: Option<(AgentMessage, RunEnd)>,
    look: Look,
    idle_looks: u32,
}

#[derive(Default, PartialEq)]
enum Look {
    #[default]
    NotNeeded,
    Due(Instant),
    /// The id of our `get_state`.
    Asked(String),
}

impl Run {
    fn send(&mut self, input: OmpRequest, outgoing: &mut Outgoing) {
        let id = outgoing.request(&input);
        self.inputs.push(id.clone());
        self.idle_looks = 0;
        if let OmpRequest::Prompt { streaming_behavior: None, .. } = input {
            self.opening = Some((id, input));
        }
    }

    fn look_later(&mut self) {
        self.look = Look::Due(Instant::now() + LOOK_AGAIN_AFTER);
    }

    fn abort(&mut self, outgoing: &mut Outgoing) {
        outgoing.request(&OmpRequest::Abort);
        // omp takes requests in turn, so this is answered when the abort is done.
        self.look = Look::Asked(outgoing.request(&OmpRequest::GetState));
        self.idle_looks = 0;
    }
}

impl OmpRuns {
    pub fn send_input(&mut self, input: OmpRequest, outgoing: &mut Outgoing) {
        let run = self.begin();
        run.unread += 1;
        run.send(input, outgoing);
    }

    /// Sends one of omp's own commands. It may never enter the conversation, so it does not count as unread.
    pub fn send_command(&mut self, input: OmpRequest, outgoing: &mut Outgoing) {
        self.begin().send(input, outgoing);
    }

    pub fn abort(&mut self, outgoing: &mut Outgoing) {
        if let Some(run) = &mut self.current {
            run.aborted_at = Some(Instant::now());
            run.abort(outgoing);
        }
    }

    pub fn aborted_at(&self) -> Option<Instant> {
        self.current.as_ref()?.aborted_at
    }

    pub fn look_due(&self) -> Option<Instant> {
        if let Look::Due(at) = self.current.as_ref()?.look { Some(at) } else { None }
    }

    pub fn look(&mut self, outgoing: &mut Outgoing) {
        if let Some(run) = &mut self.current {
            run.look = Look::Asked(outgoing.request(&OmpRequest::GetState));
        }
    }

    pub fn on_frame(&mut self, frame: RunFrame, outgoing: &mut Outgoing) {
        match frame {
            RunFrame::AgentStart => self.on_start(outgoing),
            RunFrame::SubagentUsage(model, usage) => self.emit(AgentEvent::Spent(Spent { model, usage })),
            RunFrame::Assistant(message, end) => self.on_message(message, end),
            frame => self.on_frame_of_run(frame),
        }
    }

    /// Handles the responses to our inputs and `get_state` requests. Others are ignored.
    pub fn on_response(&mut self, response: Response, outgoing: &mut Outgoing) {
        let Some(run) = &mut self.current else { return };
        if matches!(&run.look, Look::Asked(id) if *id == response.id) {
            self.on_state(&response.into_data().unwrap_or_default(), outgoing);
        } else if response.is_command_done() {
            self.on_frame_of_run(RunFrame::CommandDone);
        } else if let Some(id) = run.inputs.iter().find(|id| **id == response.id)
            && let Err(refusal) = response.into_data::<serde::de::IgnoredAny>()
        {
            match run.opening.take_if(|(opening, _)| opening == id && errors::is_busy(&refusal)) {
                Some((_, prompt)) => run.postponed = Some(prompt),
                None => (run.unread, run.refusal) = (run.unread.saturating_sub(1), Some(refusal)),
            }
            if !run.working && run.look == Look::NotNeeded {
                run.look_later();
            }
        }
    }

    pub fn on_exit(&mut self, detail: String) {
        if let Some((message, _)) = self.current.take().and_then(|run| run.broken) {
            self.emit_message(message);
        }
        self.emit(AgentEvent::Exited { detail });
    }

    /// Reports an unknown cost, as omp does not tell what the summary of a compaction has cost.
    pub fn on_compaction_paid(&mut self) {
        self.emit(AgentEvent::Spent(Spent::unknown()));
    }

    pub fn emit(&mut self, event: AgentEvent) {
        self.events.push(event);
    }

    fn begin(&mut self) -> &mut Run {
        if self.current.is_none() {
            self.emit(AgentEvent::Started);
        }
        self.current.get_or_insert_default()
    }

    fn on_start(&mut self, outgoing: &mut Outgoing) {
        let run = self.begin();
        (run.working, run.retrying, run.idle_looks) = (true, false, 0);
        if run.aborted_at.is_some() {
            // After an abort omp starts again by itself, on what was steered but not yet read.
            run.abort(outgoing);
        } else {
            run.look = Look::NotNeeded;
            self.discard_broken();
            self.emit(AgentEvent::Activity);
        }
    }

    fn on_frame_of_run(&mut self, frame: RunFrame) {
        // omp also compacts just after a run has ended.
        if frame == RunFrame::Compacted {
            self.on_compaction_paid();
            return self.emit(AgentEvent::Compacted);
        }
        let Some(run) = &mut self.current else { return };
        let event = match frame {
            RunFrame::AgentEnd { terminal } => {
                (run.working, run.background) = (false, !terminal);
                match (run.aborted_at, terminal && run.unread == 0) {
                    (Some(_), _) => {}
                    (None, true) => self.finish(),
                    (None, false) => run.look_later(),
                }
                return;
            }
            RunFrame::CommandDone => {
                if !run.working && run.look == Look::NotNeeded {
                    run.look_later();
                }
                return;
            }
            RunFrame::CommandOutput(text) => AgentEvent::Message(AgentMessage { text, ..AgentMessage::default() }),
            RunFrame::InputRead => {
                run.unread = run.unread.saturating_sub(1);
                return;
            }
            RunFrame::RetryStart | RunFrame::RetryEnd => {
                run.retrying = frame == RunFrame::RetryStart;
                AgentEvent::Activity
            }
            RunFrame::Text(text) => {
                self.discard_broken();
                AgentEvent::Text(text)
            }
            RunFrame::Thinking(text) => AgentEvent::Thinking(text),
            RunFrame::ToolFinished { id, output, failed } => AgentEvent::ToolFinished { id, output, failed },
            _ => AgentEvent::Activity,
        };
        self.emit(event);
    }

    fn on_message(&mut self, message: AgentMessage, end: RunEnd) {
        let Some(run) = &mut self.current else { return self.emit_cost_of(message) };
        if run.aborted_at.is_some() && run.broken.is_some() && message.text.is_empty() {
            // A second abort must not wipe out the text that the first one cut short.
            return self.emit_cost_of(message);
        }
        self.discard_broken();
        match (end, &mut self.current) {
            (end @ (RunEnd::Aborted | RunEnd::Failed(_)), Some(run)) => run.broken = Some((message, end)),
            _ => self.emit_message(message),
        }
    }

    fn on_state(&mut self, state: &State, outgoing: &mut Outgoing) {
        let Some(run) = &mut self.current else { return };
        let aborting = run.aborted_at.is_some();
        if aborting && state.is_busy() {
            return run.abort(outgoing);
        }
        let busy = state.is_busy() || (run.retrying && !aborting);
        if let Some(prompt) = run.postponed.take_if(|_| !busy && !aborting) {
            run.send(prompt, outgoing);
            run.look = Look::NotNeeded;
            return;
        }
        run.idle_looks = if busy { 0 } else { run.idle_looks + 1 };
        let in_doubt = run.unread > 0 || state.queued_message_count > 0 || (run.broken.is_some() && !aborting);
        if run.idle_looks >= if in_doubt { IDLE_LOOKS_IN_DOUBT } else { 1 } {
            self.finish();
        } else {
            run.look_later();
        }
    }

    fn finish(&mut self) {
        let Some(run) = self.current.take() else { return };
        let (message, broken_end) = run.broken.unzip();
        if let Some(message) = message {
            self.emit_message(message);
        }
        let end = match run.aborted_at {
            Some(_) => RunEnd::Aborted,
            None => broken_end.or(run.refusal.map(RunEnd::Failed)).unwrap_or(RunEnd::Completed),
        };
        self.emit(AgentEvent::Finished { end, background: run.background && run.aborted_at.is_none() });
    }

    /// Drops the message that was cut short, as another attempt follows. What it cost still counts. An answer that was
    /// only cut at the output limit keeps its text, since what follows may be the answer to something else.
    fn discard_broken(&mut self) {
        match self.current.as_mut().and_then(|run| run.broken.take()) {
            Some((message, RunEnd::Failed(AgentError::AnswerCut))) => self.emit_message(message),
            Some((message, _)) => self.emit_message(AgentMessage { text: String::new(), interim: true, ..message }),
            None => {}
        }
    }

    fn emit_message(&mut self, message: AgentMessage) {
        self.emit(AgentEvent::Message(message));
    }

    fn emit_cost_of(&mut self, AgentMessage { model, usage, .. }: AgentMessage) {
        self.emit(AgentEvent::Spent(Spent { model, usage }));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_str, json};

    use super::RunFrame::{AgentEnd, AgentStart, InputRead, RetryStart};
    use super::*;

    fn said(text: &str, end: RunEnd) -> RunFrame {
        RunFrame::Assistant(AgentMessage { text: text.into(), ..AgentMessage::default() }, end)
    }

    /// The events that come of `frames`, and of then finding omp idle for as long as we look.
    fn play(runs: &mut OmpRuns, frames: impl IntoIterator<Item = RunFrame>, looks: u32) -> Vec<String> {
        let (mut outgoing, _lines) = Outgoing::new();
        frames.into_iter().for_each(|frame| runs.on_frame(frame, &mut outgoing));
        (0..looks).for_each(|_| runs.on_state(&State::default(), &mut outgoing));
        let show = |event| match event {
            AgentEvent::Activity => None,
            AgentEvent::Message(message) => Some(message.text),
            other => Some(format!("{other:?}")),
        };
        runs.events.drain().filter_map(show).collect()
    }

    const COMPLETED: &str = "Finished { end: Completed, background: false }";

    #[test]
    fn a_background_job_does_not_hold_the_answer_back() {
        let frames = [AgentStart, said("started it", RunEnd::Completed), AgentEnd { terminal: false }];
        let finished = "Finished { end: Completed, background: true }";
        assert_eq!(play(&mut OmpRuns::default(), frames, 1), ["Started", "started it", finished]);
    }

    #[test]
    fn an_attempt_that_is_retried_is_no_answer() {
        let runs = &mut OmpRuns::default();
        let failed = said("half", RunEnd::Failed(AgentError::Provider("503".into())));
        assert_eq!(play(runs, [AgentStart, failed, RetryStart, AgentEnd { terminal: false }], 20), ["Started"]);
        let again = [AgentStart, said("whole", RunEnd::Completed), AgentEnd { terminal: true }];
        assert_eq!(play(runs, again, 0), ["", "whole", COMPLETED]);
    }

    #[test]
    fn a_prompt_that_crosses_a_wake_waits_for_its_end_and_is_not_steered_into_it() {
        let (runs, (mut outgoing, mut lines)) = (&mut OmpRuns::default(), Outgoing::new());
        let mut sent = || lines.try_recv().ok().map(|line| serde_json::from_slice::<Value>(&line).unwrap());
        let prompt = OmpRequest::Prompt { message: "next".into(), images: Vec::new(), streaming_behavior: None };
        runs.send_input(prompt, &mut outgoing);
        let first = sent().unwrap();
        assert_eq!(first.get("streamingBehavior"), None);
        let busy = json!({"id": first["id"], "success": false, "error": "Agent is already processing. Use steer()"});
        runs.on_response(from_str(&busy.to_string()).unwrap(), &mut outgoing);

        let wake = [AgentStart, said("job done", RunEnd::Completed), AgentEnd { terminal: true }];
        assert_eq!(play(runs, wake, 0), ["Started", "job done"]);
        assert_eq!(sent(), None);
        runs.on_state(&State::default(), &mut outgoing);
        assert_eq!(sent().unwrap()["message"], "next");
        let ours = [AgentStart, InputRead, said("answer", RunEnd::Completed), AgentEnd { terminal: true }];
        assert_eq!(play(runs, ours, 0), ["answer", COMPLETED]);
    }
}
