//! Decides where a run begins and ends, and what was said in it.
//!
//! A `result` ends one of Claude Code's turns, but a run only if all that we sent has been read: a steering message may
//! get a turn of its own, and a prompt may cross a wake-up. An unprompted run begins with the first model call, since
//! some turns make none and have nothing to say.

use std::mem::take;

use tokio::time::Instant;

use super::effects::tool_use;
use super::frame::{Block, Outcome, Said, Stage, Stream, Totals};
use super::meter::Meter;
use crate::agent::backlog::Backlog;
use crate::agent::errors::{of_model_call, tidy};
use crate::agent::{AgentError, AgentEvent, AgentMessage, RunEnd};
use crate::base::model::{ModelName, Outage, Retry, Spent, Usage};

/// Stands for the model in messages that Claude Code has written itself.
const NO_MODEL: &str = "<synthetic>";

/// The state machine that turns Claude Code's frames into events.
#[derive(Default)]
pub struct ClaudeRuns {
    pub events: Backlog,
    pub meter: Meter,
    pub has_jobs: bool,
    pub has_timers: bool,
    /// Whether this binary tells us when it reads an input.
    tells_stages: bool,
    model: String,
    current: Option<Run>,
}

#[derive(Default)]
struct Run {
    /// The ids of our inputs that it has not read yet.
    unread: Vec<String>,
    has_read: bool,
    /// Within one of its turns.
    working: bool,
    aborted_at: Option<Instant>,
    /// The finished blocks of the message that is being written, and the one that is not.
    blocks: Vec<String>,
    partial: String,
    /// The ids of the frames that those blocks came in.
    frames: Vec<String>,
    /// The text of each message that has been given out, with the ids of its frames, as it may yet be withdrawn.
    told: Vec<(Vec<String>, String)>,
    has_spoken: bool,
    /// The kind of the last failed model call.
    trouble: Option<String>,
    /// How its last turn ended.
    end: Option<RunEnd>,
}

impl ClaudeRuns {
    pub fn input_sent(&mut self, id: String) {
        self.begin().unread.push(id);
    }

    /// Marks the run as aborted, and returns whether there is one.
    pub fn abort(&mut self) -> bool {
        self.current.as_mut().map(|run| run.aborted_at = Some(Instant::now())).is_some()
    }

    pub fn aborted_at(&self) -> Option<Instant> {
        self.current.as_ref()?.aborted_at
    }

    /// Whether the model is at work on something that we sent.
    pub fn is_answering(&self) -> bool {
        self.current.as_ref().is_some_and(|run| run.working && (run.has_read || !self.tells_stages))
    }

    pub fn on_stage(&mut self, id: &str, stage: Stage) {
        self.tells_stages = true;
        let Some(run) = self.current.as_mut().filter(|_| stage != Stage::Waiting) else { return };
        if run.unread.extract_if(.., |unread| unread == id).count() == 0 {
            return;
        }
        if stage == Stage::Started {
            (run.has_read, run.working) = (true, true);
        } else if !run.working && run.unread.is_empty() {
            self.finish();
        }
    }

    pub fn on_model_call(&mut self) {
        self.begin().working = true;
        self.events.push(AgentEvent::Activity);
    }

    /// Emits an event, unless no run is under way.
    pub fn note(&mut self, event: AgentEvent) {
        if self.current.is_some() {
            self.events.push(event);
        }
    }

    pub fn on_stream(&mut self, event: Stream) {
        match (event, &mut self.current) {
            (Stream::MessageStart { message }, _) => {
                self.on_model_call();
                // What is left half written belongs to an attempt that it has given up.
                let abandoned = !take(&mut self.begin().partial).is_empty();
                self.emit_message(false);
                if abandoned {
                    self.events.push(AgentEvent::Message(AgentMessage { interim: true, ..AgentMessage::default() }));
                }
                self.model = message.model.unwrap_or_default();
                self.meter.begin_call();
                self.meter.count(message.usage.unwrap_or_default());
            }
            (Stream::ContentBlockDelta { delta }, Some(run)) => {
                run.partial.extend(delta.text.as_deref());
                let event = delta.text.map(AgentEvent::Text).or(delta.thinking.map(AgentEvent::Thinking));
                self.events.push(event.unwrap_or(AgentEvent::Activity));
            }
            (Stream::MessageDelta { usage, .. }, _) => self.meter.count(usage),
            (Stream::MessageStop, Some(run)) if run.partial.is_empty() => self.emit_message(false),
            _ => self.note(AgentEvent::Activity),
        }
    }

    /// Takes back the messages that came in any of these frames.
    pub fn withdraw(&mut self, frames: &[String]) {
        let Some(run) = self.current.as_mut().filter(|_| !frames.is_empty()) else { return };
        let is_hit = |own: &[String]| own.iter().any(|frame| frames.contains(frame));
        if is_hit(&run.frames) {
            (run.blocks, run.frames) = Default::default();
        }
        for (_, text) in run.told.extract_if(.., |(own, _)| is_hit(own)) {
            self.events.push(AgentEvent::Withdrawn(text));
        }
    }

    pub fn on_assistant(&mut self, Said { message, parent_tool_use_id, error, uuid, supersedes }: Said) {
        self.withdraw(&supersedes);
        if message.model.as_deref() == Some(NO_MODEL) || error.is_some() {
            if let (Some(run), None) = (&mut self.current, parent_tool_use_id) {
                run.trouble = error;
            }
            return;
        }
        let is_own = parent_tool_use_id.is_none();
        if is_own {
            self.on_model_call();
            self.model = message.model.unwrap_or_default();
        }
        for block in message.content.into_blocks() {
            match (block, &mut self.current) {
                (Block::Text { text }, Some(run)) if is_own => {
                    run.partial.clear();
                    run.blocks.push(text);
                    run.frames.extend(uuid.clone());
                }
                (Block::ToolUse { id, name, input }, _) => {
                    if is_own {
                        self.emit_message(true);
                    }
                    self.note(AgentEvent::ToolStarted(tool_use(id, name, input, None)));
                }
                _ => self.note(AgentEvent::Activity),
            }
        }
    }

    pub fn on_outcome(&mut self, Outcome { is_error, result, errors, api_error_status, totals }: Outcome) {
        // What was spent outside a run stays on the meter for the next.
        let Some(run) = &mut self.current else { return };
        let (result, trouble) = (result.filter(|text| !text.is_empty()), run.trouble.take());
        run.working = false;
        run.end = Some(if is_error {
            // Errors that begin with `[ede_` are notes for its developers.
            let errors: Vec<String> = errors.into_iter().filter(|error| !error.starts_with("[ede_")).collect();
            RunEnd::Failed(sort(trouble.as_deref(), api_error_status, &result.unwrap_or_else(|| errors.join("\n"))))
        } else {
            // The result is the answer only if nothing else was said, as when a hook of the user's has refused the
            // prompt.
            let is_all = !run.has_spoken && run.blocks.is_empty() && run.partial.is_empty();
            run.blocks.extend(result.filter(|_| is_all));
            RunEnd::Completed
        });
        let is_over = run.unread.is_empty() || !self.tells_stages;
        self.settle(totals);
        if is_over {
            self.finish();
        }
    }

    /// Takes totals that we have asked for before the end of a turn.
    pub fn on_totals(&mut self, totals: Totals) {
        if !totals.is_empty() {
            for (model, usage) in self.meter.bill(totals, &self.model) {
                self.events.push(AgentEvent::Spent(Spent { model: Some(ModelName::parse(&model)), usage }));
            }
        }
    }

    pub fn on_exit(&mut self, detail: String) {
        self.settle(Totals::new());
        self.events.push(AgentEvent::Exited { detail });
    }

    fn begin(&mut self) -> &mut Run {
        if self.current.is_none() {
            self.events.push(AgentEvent::Started);
        }
        self.current.get_or_insert_default()
    }

    /// Emits all that a turn has said and spent.
    fn settle(&mut self, totals: Totals) {
        let Some(run) = &mut self.current else { return };
        run.blocks.push(take(&mut run.partial));
        self.emit_message(false);
        for (model, usage) in self.meter.bill(totals, &self.model) {
            let model = Some(ModelName::parse(&model));
            self.events.push(AgentEvent::Message(AgentMessage { text: String::new(), interim: true, model, usage }));
        }
    }

    fn emit_message(&mut self, interim: bool) {
        let Some(run) = &mut self.current else { return };
        let (text, frames) = (take(&mut run.blocks).concat(), take(&mut run.frames));
        if !text.is_empty() {
            run.has_spoken = true;
            run.told.push((frames, text.clone()));
            let model = (!self.model.is_empty()).then(|| ModelName::parse(&self.model));
            self.events.push(AgentEvent::Message(AgentMessage { text, interim, model, usage: Usage::default() }));
        }
    }

    fn finish(&mut self) {
        let Some(run) = self.current.take() else { return };
        let end = match (run.end, run.aborted_at) {
            (Some(RunEnd::Completed), Some(_)) if run.has_spoken => RunEnd::Completed,
            (Some(end), None) => end,
            _ => RunEnd::Aborted,
        };
        self.events.push(AgentEvent::Finished { end, background: self.has_jobs || self.has_timers });
    }
}

/// Describes a failed call that Claude Code tries again.
pub fn retry(status: Option<u16>, attempt: u32, pause_ms: Option<f64>) -> Retry {
    let pause = pause_ms.and_then(|ms| std::time::Duration::try_from_secs_f64(ms / 1000.0).ok());
    Retry { reason: Outage::of_status(status), attempt, pause, resets_at: None }
}

pub fn sort(trouble: Option<&str>, status: Option<u16>, text: &str) -> AgentError {
    // Its advice is a command of its terminal interface, and it gives that for a 403 as well.
    let text = text.trim_end_matches(" · Please run /login").trim_start_matches("Please run /login · ");
    match trouble {
        Some("authentication_failed") if status != Some(403) => AgentError::NotSignedIn(tidy(text)),
        Some("max_output_tokens") => AgentError::AnswerCut,
        Some("rate_limit") => AgentError::RateLimited(tidy(text)),
        _ => of_model_call(status, text),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn turn(runs: &mut ClaudeRuns, text: &str) {
        runs.on_assistant(from_value(json!({"message": {"content": text}})).unwrap());
        runs.on_outcome(Outcome::default());
    }

    fn told(runs: &mut ClaudeRuns) -> Vec<String> {
        let show = |event| match event {
            AgentEvent::Activity | AgentEvent::Text(_) => None,
            AgentEvent::Message(message) => Some(message.text),
            AgentEvent::Finished { end, .. } => Some(format!("{end:?}")),
            other => Some(format!("{other:?}")),
        };
        runs.events.drain().filter_map(show).collect()
    }

    #[test]
    fn a_prompt_is_not_ended_by_the_wake_up_that_it_crossed() {
        let runs = &mut ClaudeRuns::default();
        runs.input_sent("1".into());
        runs.on_stage("1", Stage::Waiting);
        turn(runs, "job done");
        runs.on_stage("1", Stage::Started);
        turn(runs, "answer");
        assert_eq!(told(runs), ["Started", "job done", "answer", "Completed"]);
    }

    #[test]
    fn a_prompt_that_is_aborted_before_it_is_read_gets_no_result() {
        let runs = &mut ClaudeRuns::default();
        runs.input_sent("1".into());
        runs.abort();
        runs.on_stage("1", Stage::Cancelled);
        assert_eq!(told(runs), ["Started", "Aborted"]);
    }

    #[test]
    fn text_that_is_superseded_is_withdrawn_whether_or_not_it_was_given_out() {
        let runs = &mut ClaudeRuns::default();
        let mut say = |uuid: &str, supersedes: &[&str], is_whole: bool| {
            let frame = json!({"uuid": uuid, "supersedes": supersedes, "message": {"content": format!("text {uuid}")}});
            runs.on_assistant(from_value(frame).unwrap());
            if is_whole {
                runs.on_stream(Stream::MessageStop);
            }
        };
        say("1", &[], true);
        say("2", &[], true);
        say("3", &["2"], false);
        say("4", &["3"], true);
        assert_eq!(told(runs), ["Started", "text 1", "text 2", "Withdrawn(\"text 2\")", "text 4"]);
    }

    #[test]
    fn a_turn_without_a_model_call_is_no_run() {
        let runs = &mut ClaudeRuns::default();
        runs.on_outcome(Outcome::default());
        turn(runs, "woken");
        assert_eq!(told(runs), ["Started", "woken", "Completed"]);
    }
}
