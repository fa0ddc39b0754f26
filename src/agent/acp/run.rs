//! Turns an agent's updates into events. A run is one prompt, and those that had to wait for it.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use agent_client_protocol::Error;
use agent_client_protocol::v1::schema::{
    self as wire, CompactionStatus, ContentBlock, MessageId, PromptResponse, SessionNotification, SessionUpdate,
    StopReason, ToolCall, ToolCallId, ToolCallStatus, ToolCallUpdate,
};
use regex_lite::Regex;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use super::choices::Choices;
use super::effects::{text_of, tool_use};
use super::known::Known;
use super::link::of_prompt;
use crate::agent::backlog::Backlog;
use crate::agent::errors::{of_model_call, tidy};
use crate::agent::{AgentError, AgentEvent, AgentMessage, RunEnd, TodoItem, TodoStage};
use crate::base::model::{Pricing, Usage};

/// The silence after which an unprompted run has ended, as the protocol marks no end for one.
const REST_AFTER: Duration = Duration::from_secs(3);
const LONGEST_MESSAGE: usize = 16 << 20;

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
    tools: HashMap<ToolCallId, ToolCall>,
    usage: Usage,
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
        self.current.as_ref().map_or(0, |run| run.tools.len())
    }

    pub fn rests_at(&self) -> Option<Instant> {
        self.current.as_ref().filter(|run| run.tools.is_empty())?.rests_at
    }

    pub fn rest(&mut self) {
        self.finish(RunEnd::Completed);
    }

    /// Returns the whole call that a permission request is about. The request may leave out whatever the agent has
    /// already said of it.
    pub fn complete(&mut self, update: ToolCallUpdate) -> ToolCall {
        self.end_message(true);
        let known = self.current.as_ref().and_then(|run| run.tools.get(&update.tool_call_id)).cloned();
        let mut call = known.unwrap_or_else(|| ToolCall::new(update.tool_call_id, ""));
        call.update(update.fields);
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
            SessionUpdate::UsageUpdate(wire::UsageUpdate { used, size, cost, .. }) => {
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
        let is_failure = self.known.borrow().is_omp && usage.is_none() && run.compaction.is_none();
        run.usage += usage.unwrap_or_default();
        let end = match response.map(|response| response.stop_reason) {
            _ if run.aborting => RunEnd::Aborted,
            Err(error) => RunEnd::Failed(of_prompt(&error)),
            Ok(StopReason::Cancelled) => RunEnd::Aborted,
            Ok(StopReason::EndTurn) if is_failure && begins_with_status(&run.text) => {
                RunEnd::Failed(of_model_call(None, &std::mem::take(&mut run.text)))
            }
            Ok(StopReason::EndTurn) => RunEnd::Completed,
            Ok(StopReason::MaxTokens) => RunEnd::Failed(AgentError::AnswerCut),
            Ok(reason) => RunEnd::Failed(AgentError::Provider(format!("it stopped early ({reason:?})"))),
        };
        self.may_wake = !run.aborting;
        if let Some(reply) = run.compaction.take() {
            let said = self.current.take().unwrap_or_default().text;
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
        if let Some(run) = self.current.as_mut().filter(|run| !run.text.is_empty() && run.compaction.is_none()) {
            let (text, model) = (std::mem::take(&mut run.text), self.known.borrow().choices.model());
            self.events.push(AgentEvent::Message(AgentMessage { text, interim, model, usage: Usage::default() }));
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
        let Some(run) = &mut self.current else { return };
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
                }
                self.show(AgentEvent::Text(more.text));
            }
            SessionUpdate::AgentThoughtChunk(wire::ContentChunk { content: ContentBlock::Text(more), .. }) => {
                self.show(AgentEvent::Thinking(more.text));
            }
            SessionUpdate::ToolCall(call) => {
                let id = call.tool_call_id.clone();
                let started = tool_use(&call, &self.known.borrow());
                if run.tools.insert(id.clone(), call).is_none() {
                    self.end_message(true);
                    self.show(AgentEvent::ToolStarted(started));
                }
                self.close_if_done(&id);
            }
            SessionUpdate::ToolCallUpdate(ToolCallUpdate { tool_call_id, fields, .. }) => {
                run.tools.entry(tool_call_id.clone()).and_modify(|call| call.update(fields));
                self.show(AgentEvent::Activity);
                self.close_if_done(&tool_call_id);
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

    fn close_if_done(&mut self, id: &ToolCallId) {
        let Some(run) = &mut self.current else { return };
        let is_done = |call: &ToolCall| matches!(call.status, ToolCallStatus::Completed | ToolCallStatus::Failed);
        if run.tools.get(id).is_some_and(is_done)
            && let Some(call) = run.tools.remove(id)
        {
            self.show(finished(&call));
        }
    }

    /// Reports all open tool calls as finished, as a cancelled prompt leaves its calls without an end.
    fn close_tools(&mut self) {
        let open = self.current.as_mut().map(|run| std::mem::take(&mut run.tools)).unwrap_or_default();
        open.values().for_each(|call| self.show(finished(call)));
    }

    /// Works out how a compaction went from what the agent said, as it tells that only in words.
    fn on_compacted(&mut self, end: RunEnd, said: &str) -> Result<(), AgentError> {
        static SIZES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d+ *(?:->|→) *(\d+)").expect("a fixed pattern"));
        let says = |words: &[&str]| words.iter().any(|words| said.to_lowercase().contains(words));
        match end {
            RunEnd::Failed(error) => return Err(error),
            RunEnd::Aborted => return Err(AgentError::Gone("the compaction was cancelled".into())),
            _ if says(&["nothing to compact", "already compacted"]) => return Err(AgentError::NothingToCompact),
            _ if says(&["compaction failed", "compression failed"]) => return Err(AgentError::Refused(tidy(said))),
            RunEnd::Completed => self.has_instructions = false,
        }
        let after = SIZES.captures(said).and_then(|sizes| sizes[1].parse().ok());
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
        let Some(Run { text, mut usage, .. }) = self.current.take() else { return };
        let sum = self.cost_usd.take();
        self.known.send_modify(|Known { record, .. }| {
            (usage.cost_usd, usage.pricing) = cost(record.cost_usd, sum, usage.total());
            record.cost_usd = sum.or(record.cost_usd);
            record.reports_usage |= usage.total() > 0 || sum.is_some();
        });
        let known = self.known.borrow();
        known.save();
        let (interim, model) = (text.is_empty(), known.choices.model());
        self.events.push(AgentEvent::Message(AgentMessage { text, interim, model, usage }));
    }
}

fn finished(call: &ToolCall) -> AgentEvent {
    let (id, failed) = (call.tool_call_id.to_string(), call.status != ToolCallStatus::Completed);
    AgentEvent::ToolFinished { id, output: text_of(call), failed }
}

fn begins_with_status(text: &str) -> bool {
    text.split_whitespace().next().and_then(|word| word.parse().ok()).is_some_and(|status: u16| status >= 400)
}

/// Converts the agent's token counts. Agents disagree on whether the input includes the cached tokens, and the output
/// the thoughts. The total tells.
fn tokens(usage: &wire::Usage) -> Usage {
    let [cache_read, cache_write] =
        [usage.cached_read_tokens, usage.cached_write_tokens].map(Option::unwrap_or_default);
    let (input, output) = (usage.input_tokens, usage.output_tokens);
    let parts = Usage { input, output, cache_read, cache_write, ..Usage::default() };
    let input = if parts.total() > usage.total_tokens { input.saturating_sub(parts.cached()) } else { input };
    let unlisted = usage.total_tokens.saturating_sub(Usage { input, ..parts }.total());
    Usage { input, output: output.saturating_add(unlisted.min(usage.thought_tokens.unwrap_or_default())), ..parts }
}

/// Returns a run's cost, from the agent's running sum before and after it.
fn cost(before: Option<f64>, after: Option<f64>, tokens: u64) -> (f64, Pricing) {
    match (before, after) {
        (Some(before), Some(after)) if after >= before => (after - before, Pricing::Reported),
        // It counts from the start of its process.
        (Some(_), Some(after)) => (after.max(0.0), Pricing::Reported),
        // The next sum will include it.
        (Some(before), None) if before > 0.0 && tokens > 0 => (0.0, Pricing::Reported),
        _ if tokens == 0 => (0.0, Pricing::Reported),
        _ => (0.0, Pricing::Unknown),
    }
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

    #[test]
    fn counts_each_token_and_each_cent_once() {
        let counted = |input: u64, total: u64| {
            let usage = json!({"inputTokens": input, "outputTokens": 20, "cachedReadTokens": 40, "thoughtTokens": 5,
                "totalTokens": total});
            let usage = tokens(&from_value(usage).unwrap());
            (usage.input, usage.output)
        };
        assert_eq!([counted(100, 160), counted(140, 160), counted(100, 165)], [(100, 20), (100, 20), (100, 25)]);
        assert_eq!(cost(Some(1.0), Some(1.5), 9), (0.5, Pricing::Reported));
        assert_eq!(cost(Some(1.0), Some(0.25), 9), (0.25, Pricing::Reported));
        assert_eq!(cost(Some(1.0), None, 9), (0.0, Pricing::Reported));
        assert_eq!(cost(Some(0.0), None, 9), (0.0, Pricing::Unknown));
        assert_eq!(cost(None, Some(7.0), 9), (0.0, Pricing::Unknown));
    }
}
