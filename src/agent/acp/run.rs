//! Turns an agent's updates into events. A run is one prompt, and those that had to wait for it.

use std::sync::LazyLock;
use std::time::Duration;

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    self as wire, CompactionStatus, ContentBlock, MessageId, Meta, PromptResponse, SessionNotification, SessionUpdate,
    StopReason, ToolCall, ToolCallStatus, ToolCallUpdate,
};
use regex_lite::Regex;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use super::calls::{Calls, Change};
use super::choices::Choices;
use super::dialect::{Dialect, gemini};
use super::effects::{text_of, tool_use};
use super::failure::{self, Arrival, of_prompt};
use super::known::Known;
use super::usage::{self, cost, tokens};
use crate::agent::backlog::Backlog;
use crate::agent::errors::tidy;
use crate::agent::{AgentError, AgentEvent, AgentMessage, RunEnd, TodoItem, TodoStage};
use crate::base::model::{Pricing, Spent, Usage};

/// The silence after which an unprompted run has ended, as the protocol marks no end for one.
const REST_AFTER: Duration = Duration::from_secs(3);
const LONGEST_MESSAGE: usize = 16 << 20;
/// The keys of `_meta` that mark a subagent's words.
const SUBAGENT_KEYS: [&str; 2] = ["parentToolCallId", "codebuddy.ai/parentToolCallId"];

/// The channel on which the outcome of a requested compaction is sent.
pub type Compaction = oneshot::Sender<Result<(), AgentError>>;

/// The state machine that turns an ACP agent's updates and responses into events.
pub struct AcpRuns {
    pub events: Backlog,
    known: watch::Sender<Known>,
    current: Option<Run>,
    /// Whether an update may begin an unprompted run. It may not after an abort, nor before a prompt has been answered,
    /// or a replayed history would be taken for new output.
    may_wake: bool,
    /// The agent's running sum, if it has told it since we last took the cost.
    cost_usd: Option<f64>,
    has_instructions: bool,
}

#[derive(Default)]
struct Run {
    text: String,
    message: Option<MessageId>,
    /// How many pieces `text` came in.
    pieces: usize,
    tools: Calls,
    /// What the responses to its prompts have reported.
    usage: Usage,
    /// What updates have reported since the last message. It is passed on with the next, so that the brakes see it.
    step_usage: Usage,
    has_step_usage: bool,
    aborting: bool,
    /// When the run ends if the agent stays silent. It is set only while no prompt is under way.
    rests_at: Option<Instant>,
    /// Set if the run is a compaction, of which nothing is shown.
    compaction: Option<Compaction>,
}

impl AcpRuns {
    pub fn new(known: watch::Sender<Known>) -> AcpRuns {
        let events = Backlog::default();
        AcpRuns { events, known, current: None, may_wake: false, cost_usd: None, has_instructions: false }
    }

    /// Returns our instructions for an agent that takes no system prompt: once in each process, and again after a
    /// compaction.
    pub fn instructions(&mut self) -> Option<String> {
        let is_due = !std::mem::replace(&mut self.has_instructions, true);
        self.known.borrow().instructions.clone().filter(|_| is_due)
    }

    pub fn prompted(&mut self, compaction: Option<Compaction>) {
        if compaction.is_some() {
            self.finish(RunEnd::Completed);
            self.known.send_modify(|known| known.record.context_tokens = 0);
            self.current = Some(Run { compaction, ..Run::default() });
        } else {
            self.end_message(false);
            self.begin().rests_at = None;
            if self.known.borrow().record.messages == 0 {
                self.known.borrow().save();
            }
        }
    }

    pub fn abort(&mut self, is_prompted: bool) {
        self.may_wake = false;
        match &mut self.current {
            Some(run) if is_prompted => run.aborting = true,
            _ => self.finish(RunEnd::Aborted),
        }
    }

    pub fn is_aborting(&self) -> bool {
        self.current.as_ref().is_some_and(|run| run.aborting)
    }

    pub fn open_tools(&self) -> usize {
        self.current.as_ref().map_or(0, |run| run.tools.count())
    }

    pub fn rests_at(&self) -> Option<Instant> {
        self.current.as_ref().filter(|run| run.tools.count() == 0)?.rests_at
    }

    pub fn rest(&mut self) {
        self.finish(RunEnd::Completed);
    }

    /// Whether a request for permission has to wait for the input of its call.
    pub fn lacks_input(&self, asked: &ToolCallUpdate) -> bool {
        self.current.as_ref().is_some_and(|run| run.tools.lacks_input(asked))
    }

    /// Returns the whole call that a request for permission is about.
    pub fn complete(&mut self, asked: ToolCallUpdate) -> ToolCall {
        self.end_message(true);
        let (dialect, mut none) = (self.known.borrow().dialect, Calls::default());
        let (call, change) = self.current.as_mut().map_or(&mut none, |run| &mut run.tools).on_request(asked, dialect);
        self.tell(change);
        call
    }

    pub fn on_update(&mut self, SessionNotification { session_id, update, .. }: SessionNotification) {
        let ours = self.known.borrow().record.session.clone();
        match update {
            // Another session's update is a subagent's. Our own id is not known yet while the session is being opened.
            _ if !ours.is_empty() && *session_id.0 != *ours => self.show(AgentEvent::Activity),
            SessionUpdate::AvailableCommandsUpdate(update) => {
                self.known.send_modify(|known| known.commands = Some(update.available_commands));
            }
            SessionUpdate::ConfigOptionUpdate(update) => {
                self.known.send_modify(|known| known.choices = Choices(update.config_options));
            }
            SessionUpdate::AgentMessageChunk(chunk) | SessionUpdate::AgentThoughtChunk(chunk) if !is_shown(&chunk) => {
                self.on_step_usage(chunk.meta.as_ref());
                self.show(AgentEvent::Activity);
            }
            SessionUpdate::UsageUpdate(wire::UsageUpdate { used, size, cost, meta, .. }) => {
                self.on_step_usage(meta.as_ref());
                self.known
                    .send_modify(|Known { record, .. }| (record.context_tokens, record.context_window) = (used, size));
                self.cost_usd = cost.filter(|cost| cost.currency == "USD").map(|cost| cost.amount).or(self.cost_usd);
            }
            SessionUpdate::CompactionUpdate(update) if update.status == CompactionStatus::Completed => {
                self.has_instructions = false;
                self.events.push(AgentEvent::Compacted);
            }
            update @ (SessionUpdate::AgentMessageChunk(_) | SessionUpdate::ToolCall(_))
                if self.current.is_none() && self.may_wake =>
            {
                self.begin().rests_at = Some(Instant::now());
                self.on_update_of_run(update);
            }
            update => self.on_update_of_run(update),
        }
    }

    /// Handles the response to a prompt. With `goes_on`, another prompt of the same run follows at once.
    pub fn on_response(&mut self, response: Result<PromptResponse, Error>, goes_on: bool) {
        let Some(run) = &mut self.current else { return };
        let usage = response.as_ref().ok().and_then(|response| response.usage.as_ref()).map(tokens);
        if let Some(model) = response.as_ref().ok().and_then(|response| gemini::model_in(response.meta.as_ref())) {
            self.known.send_modify(|known| known.last_model = Some(model));
        }
        let reports_usage = self.known.borrow().is_omp || self.known.borrow().record.reports_usage;
        let lacks_usage = reports_usage && usage.is_none() && !run.has_step_usage;
        let arrival = Arrival { is_whole: run.pieces == 1, lacks_usage };
        run.usage += usage.unwrap_or_default();
        let end = match response.map(|response| response.stop_reason) {
            _ if run.aborting => RunEnd::Aborted,
            Err(error) => RunEnd::Failed(of_prompt(&error)),
            Ok(StopReason::Cancelled) => RunEnd::Aborted,
            Ok(StopReason::EndTurn) if let Some(error) = failure::in_text(&run.text, arrival) => {
                run.text.clear();
                RunEnd::Failed(error)
            }
            Ok(StopReason::EndTurn) => RunEnd::Completed,
            Ok(StopReason::MaxTokens) => RunEnd::Failed(AgentError::AnswerCut),
            Ok(reason) => RunEnd::Failed(AgentError::Provider(format!("it stopped early ({reason:?})"))),
        };
        self.may_wake = !run.aborting;
        if let Some(reply) = run.compaction.take() {
            let Run { text: said, step_usage, .. } = self.current.take().unwrap_or_default();
            if !step_usage.is_empty() {
                self.events.push(AgentEvent::Spent(Spent { model: self.known.borrow().model(), usage: step_usage }));
            }
            return drop(reply.send(self.on_compacted(end, &said)));
        }
        let goes_on = goes_on && !run.aborting && !matches!(end, RunEnd::Failed(_));
        self.known.send_modify(|known| known.record.messages += 2);
        if goes_on {
            self.close_tools();
            self.end_message(end == RunEnd::Aborted);
        } else {
            self.finish(end);
        }
    }

    /// Returns the events that are still to be delivered.
    pub fn on_exit(mut self, detail: String) -> Backlog {
        if self.current.as_ref().is_some_and(|run| run.compaction.is_none()) {
            self.settle();
        }
        self.events.push(AgentEvent::Exited { detail });
        self.events
    }

    pub fn end_message(&mut self, interim: bool) {
        let has_any = |run: &&mut Run| !run.text.is_empty() || !run.step_usage.is_empty();
        if let Some(run) = self.current.as_mut().filter(|run| has_any(run) && run.compaction.is_none()) {
            let (text, usage) = (std::mem::take(&mut run.text), std::mem::take(&mut run.step_usage));
            let (interim, model) = (interim || text.is_empty(), self.known.borrow().model());
            run.pieces = 0;
            self.events.push(AgentEvent::Message(AgentMessage { text, interim, model, usage }));
        }
    }

    fn on_step_usage(&mut self, meta: Option<&Meta>) {
        if let (Some(run), Some(usage)) = (&mut self.current, usage::in_meta(meta)) {
            run.step_usage += usage;
            run.has_step_usage = true;
        }
    }

    fn begin(&mut self) -> &mut Run {
        if self.current.is_none() {
            self.events.push(AgentEvent::Started);
        }
        self.current.get_or_insert_default()
    }

    fn show(&mut self, event: AgentEvent) {
        if self.current.as_ref().is_some_and(|run| run.compaction.is_none()) {
            self.events.push(event);
        }
    }

    fn on_update_of_run(&mut self, update: SessionUpdate) {
        let (Some(run), dialect) = (&mut self.current, self.known.borrow().dialect) else { return };
        run.rests_at = run.rests_at.map(|_| Instant::now() + REST_AFTER);
        match update {
            SessionUpdate::AgentMessageChunk(wire::ContentChunk {
                content: ContentBlock::Text(more),
                message_id,
                ..
            }) => {
                if message_id.is_some() && std::mem::replace(&mut run.message, message_id.clone()) != message_id {
                    self.end_message(false);
                }
                if let Some(run) = self.current.as_mut().filter(|run| run.text.len() < LONGEST_MESSAGE) {
                    run.text.push_str(&more.text);
                    run.pieces += 1;
                }
                self.show(AgentEvent::Text(more.text));
            }
            SessionUpdate::AgentThoughtChunk(wire::ContentChunk { content: ContentBlock::Text(more), .. }) => {
                self.show(AgentEvent::Thinking(more.text));
            }
            SessionUpdate::ToolCall(call) => {
                let change = run.tools.on_call(call, dialect);
                self.tell(change);
            }
            SessionUpdate::ToolCallUpdate(update) => {
                let change = run.tools.on_update(update);
                self.tell(change);
            }
            SessionUpdate::Plan(plan) => {
                let stage = |status| match status {
                    wire::PlanEntryStatus::InProgress => TodoStage::InProgress,
                    wire::PlanEntryStatus::Completed => TodoStage::Done,
                    _ => TodoStage::Open,
                };
                let items = plan.entries.into_iter().map(|it| TodoItem { text: it.content, stage: stage(it.status) });
                self.show(AgentEvent::Todos(items.collect()));
            }
            _ => self.show(AgentEvent::Activity),
        }
    }

    fn tell(&mut self, Change { started, finished: ended }: Change) {
        self.show(AgentEvent::Activity);
        if let Some(call) = started {
            self.end_message(true);
            let call = tool_use(&call, &self.known.borrow());
            self.show(AgentEvent::ToolStarted(call));
        }
        ended.into_iter().for_each(|call| self.show(finished(&call)));
    }

    /// Reports all open tool calls as finished, as a cancelled prompt leaves its calls without an end.
    fn close_tools(&mut self) {
        let open = self.current.as_mut().map(|run| run.tools.close_all()).unwrap_or_default();
        open.iter().for_each(|call| self.show(finished(call)));
    }

    /// Works out how a compaction went from what the agent said, as it tells that only in words.
    fn on_compacted(&mut self, end: RunEnd, said: &str) -> Result<(), AgentError> {
        static SIZES: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?:\d+ *(?:->|→)|Tokens after:) *(\d[\d,]*)").expect("a fixed pattern"));
        let says = |words: &[&str]| words.iter().any(|words| said.to_lowercase().contains(words));
        match end {
            // Qwen Code has thrown its summary away.
            RunEnd::Failed(AgentError::Provider(why)) if why.contains("not beneficial") => {
                return Err(AgentError::Refused(why));
            }
            RunEnd::Failed(error) => return Err(error),
            RunEnd::Aborted => return Err(AgentError::Gone("the compaction was cancelled".into())),
            _ if says(&["nothing to compact", "already compacted"]) => return Err(AgentError::NothingToCompact),
            _ if says(&["compaction failed", "compression failed"]) => return Err(AgentError::Refused(tidy(said))),
            RunEnd::Completed => self.has_instructions = false,
        }
        let after = SIZES.captures(said).and_then(|sizes| sizes[1].replace(',', "").parse().ok());
        // OpenCode reports the size of the request for the summary, which is that from before.
        let after = after.or((self.known.borrow().dialect == Dialect::OpenCode).then_some(0));
        self.known.send_modify(|Known { record, .. }| record.context_tokens = after.unwrap_or(record.context_tokens));
        self.known.borrow().save();
        Ok(())
    }

    fn finish(&mut self, end: RunEnd) {
        if self.current.is_some() {
            self.settle();
            self.events.push(AgentEvent::Finished { end, background: false });
        }
    }

    /// Ends the run with its last words and what it cost.
    fn settle(&mut self) {
        let Some(Run { text, mut usage, step_usage, has_step_usage, .. }) = self.current.take() else { return };
        // Where both are told, they are the same tokens.
        if has_step_usage {
            usage = step_usage;
        }
        let sum = self.cost_usd.take();
        self.known.send_modify(|Known { record, .. }| {
            (usage.cost_usd, usage.pricing) = cost(record.cost_usd, sum, usage.total());
            record.cost_usd = sum.or(record.cost_usd);
            record.reports_usage |= has_step_usage || usage.total() > 0 || sum.is_some();
            if !record.reports_usage {
                usage.pricing = Pricing::Unknown;
            }
        });
        let known = self.known.borrow();
        known.save();
        let (interim, model) = (text.is_empty(), known.model());
        self.events.push(AgentEvent::Message(AgentMessage { text, interim, model, usage }));
    }
}

/// Whether a chunk has anything for the chat. Qwen Code sends empty ones for their `_meta`.
fn is_shown(chunk: &wire::ContentChunk) -> bool {
    let is_subagents = chunk.meta.as_ref().is_some_and(|meta| SUBAGENT_KEYS.iter().any(|key| meta.contains_key(*key)));
    !is_subagents && !matches!(&chunk.content, ContentBlock::Text(more) if more.text.is_empty())
}

fn finished(call: &ToolCall) -> AgentEvent {
    let (id, failed) = (call.tool_call_id.to_string(), call.status != ToolCallStatus::Completed);
    AgentEvent::ToolFinished { id, output: text_of(call), failed }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn said(text: &str) -> Value {
        json!({"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}})
    }

    fn play(runs: &mut AcpRuns, updates: &[Value]) {
        for update in updates {
            runs.on_update(from_value(json!({"sessionId": "s", "update": update})).unwrap());
        }
    }

    fn shown(runs: &mut AcpRuns) -> Vec<String> {
        let show = |event| match event {
            AgentEvent::Message(message) if message.interim => Some(format!("({})", message.text)),
            AgentEvent::Message(message) => Some(message.text),
            AgentEvent::Started => Some("<".into()),
            AgentEvent::Finished { end, .. } => Some(format!("{end:?}>")),
            _ => None,
        };
        runs.events.drain().filter_map(show).collect()
    }

    #[test]
    fn a_replay_is_dropped_and_what_follows_a_turn_is_a_run_of_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let runs = &mut AcpRuns::new(watch::Sender::new(Known { folder: folder.path().into(), ..Known::default() }));
        play(runs, &[said("replayed")]);
        runs.prompted(None);
        let call = json!({"sessionUpdate": "tool_call", "toolCallId": "1", "title": "ls", "status": "completed"});
        play(runs, &[said("looking"), call, said("404 "), said("means not found")]);
        runs.on_response(Ok(PromptResponse::new(StopReason::EndTurn)), false);
        assert_eq!(shown(runs), ["<", "(looking)", "404 means not found", "Completed>"]);

        play(runs, &[said("the job is done")]);
        assert!(runs.rests_at().is_some());
        runs.rest();
        assert_eq!(shown(runs), ["<", "the job is done", "Completed>"]);
    }
}
