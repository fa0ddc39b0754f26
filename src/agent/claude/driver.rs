//! The task that owns a Claude Code process. It never waits for the consumer of its events, or for the agent to read.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::process::ChildStdout;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::effects::tool_use;
use super::frame::{Block, Demand, Frame, Hook, Outcome, Response, Said, Stage, Stream, System, Totals};
use super::gate::{Gate, refusal};
use super::request::{ClaudeRequest, Outgoing, Report, hook_timeout};
use super::run::{ClaudeRuns, sort};
use super::{history, tools};
use crate::agent::exit::{DRAIN_TIMEOUT, Exit};
use crate::agent::lines::{Lines, listen, write_lines};
use crate::agent::waiting::Waiting;
use crate::agent::{AgentError, AgentEvent, AgentEvents, HookCalls, Launch, Prompt, ToolSpec, mcp};
use crate::base::model::RateWindow;
use crate::base::process::Child;

/// A Claude Code that takes longer than this to abort is shut down.
const ABORT_TIMEOUT: Duration = Duration::from_secs(8);
/// With a subscription, each report of usage is a request to the provider, so one is asked for only after this long,
/// or after so many tokens. With a key it is asked for after every step.
const REPORT_GAP: Duration = Duration::from_secs(60);
const REPORT_GAP_TOKENS: u64 = 100_000;
const CHANNEL_SIZE: usize = 16;
const LONGEST_LINE: usize = 64 << 20;
const NO_HOOKS: &str =
    "It runs no hooks, so its tool calls cannot be held for approval. Remove --bare or CLAUDE_CODE_SIMPLE.";

/// A request from the `Handle` to its driver task.
pub enum DriverCommand {
    Control(Control),
    ClaudeRequest(ClaudeRequest, oneshot::Sender<Response>),
    /// What the history had spent before this process.
    BeginAt(Totals),
    ShutDown,
}

/// A prompt, compaction or abort. These are carried out in order.
pub enum Control {
    Input(Prompt),
    Compact(oneshot::Sender<Result<u64, AgentError>>),
    Abort,
}

/// The state that the driver tracks for the handle, as the process cannot be asked for it.
#[derive(Default)]
pub struct Seen {
    pub messages: Mutex<u64>,
    pub limits: Mutex<Vec<RateWindow>>,
    /// How the process ended. Set before the driver stops taking commands.
    pub exit: OnceLock<Exit>,
}

struct Driver {
    lines: Lines<ChildStdout>,
    outgoing: Outgoing,
    runs: ClaudeRuns,
    gate: Gate,
    /// The events that the gate and our tools raise.
    raised: mpsc::UnboundedReceiver<AgentEvent>,
    demands: Waiting<String, Value>,
    requests: HashMap<String, oneshot::Sender<Response>>,
    /// Controls wait here while an abort is under way, which would end them too.
    controls: VecDeque<Control>,
    compaction: Option<Compaction>,
    /// The id of our request for totals in the middle of a turn, and when we last made one.
    report: Option<String>,
    reported_at: Option<Instant>,
    hooks_work: bool,
    /// Set once it has gone to the model without calling our hook.
    ungated: bool,
    folder: PathBuf,
    tools: Vec<ToolSpec>,
    seen: Arc<Seen>,
}

struct Compaction {
    id: String,
    /// Whether the command is still unread. Until it is read, a `result` is that of a wake-up.
    queued: bool,
    tokens_before: Option<u64>,
    reply: oneshot::Sender<Result<u64, AgentError>>,
}

/// Spawns the driver. Once the process tree is gone, `Seen::exit` is set and the command channel closes.
pub fn start(mut child: Child, launch: Launch, seen: Arc<Seen>) -> (mpsc::UnboundedSender<DriverCommand>, AgentEvents) {
    let (command_sender, mut commands) = mpsc::unbounded_channel();
    let (events, event_receiver) = mpsc::channel(CHANNEL_SIZE);
    let (raise, raised) = mpsc::unbounded_channel();
    let (outgoing, lines) = Outgoing::new();
    let writer = tokio::spawn(write_lines(child.stdin.take().expect("stdin is piped"), lines));
    let (lines, stderr) = listen(&mut child, LONGEST_LINE);
    let mut driver = Driver {
        lines,
        outgoing,
        runs: ClaudeRuns::default(),
        gate: Gate::new(raise, hook_timeout(&launch)),
        raised,
        demands: Waiting::default(),
        requests: HashMap::new(),
        controls: VecDeque::new(),
        compaction: None,
        report: None,
        reported_at: None,
        hooks_work: false,
        ungated: false,
        folder: launch.folder,
        tools: launch.tools,
        seen: seen.clone(),
    };
    tokio::spawn(async move {
        driver.serve(&mut child, &mut commands, launch.hooks, &events).await;
        // Stdin stays open meanwhile: at its end, a call that waits for our hook might go ahead.
        child.stop();
        driver.read_to_the_end(&mut child).await;
        let status = child.wait().await;
        let stderr = stderr.last_words().await;
        writer.abort();
        let exit = seen.exit.get_or_init(|| Exit { status, stderr });
        driver.runs.on_exit(if driver.ungated { NO_HOOKS.into() } else { exit.detail() });
        let backlog = std::mem::take(&mut driver.runs.events);
        drop((driver, commands));
        backlog.deliver_all(&events).await;
    });
    (command_sender, event_receiver)
}

impl Driver {
    /// Returns when the process has gone, or is to be stopped.
    async fn serve(
        &mut self,
        child: &mut Child,
        commands: &mut mpsc::UnboundedReceiver<DriverCommand>,
        mut hooks: HookCalls,
        events: &mpsc::Sender<AgentEvent>,
    ) {
        while !self.ungated {
            let give_up = self.runs.aborted_at().map(|at| at + ABORT_TIMEOUT);
            tokio::select! {
                command = commands.recv() => match command {
                    Some(DriverCommand::Control(control)) => self.controls.push_back(control),
                    Some(DriverCommand::ClaudeRequest(request, reply)) => {
                        self.requests.insert(self.outgoing.request(&request), reply);
                    }
                    Some(DriverCommand::BeginAt(totals)) => self.runs.meter.begin_at(totals),
                    Some(DriverCommand::ShutDown) | None => return,
                },
                line = self.lines.next(), if self.runs.events.has_room() => match line {
                    Some(line) => self.on_line(&line),
                    None => return,
                },
                () = self.runs.events.deliver_one(events) => {}
                Some(event) = self.raised.recv() => self.runs.events.push(event),
                (id, response) = self.demands.next() => self.outgoing.respond(&id, response),
                // Hooks of ours in the user's own settings have nothing to add here.
                Some(call) = hooks.recv() => drop(call.reply.send(json!({}))),
                () = sleep_until(give_up.unwrap_or_else(Instant::now)), if give_up.is_some() => {
                    return tracing::warn!("Claude Code does not abort, and is shut down");
                }
                _ = child.wait() => return,
            }
            self.run_controls().await;
        }
    }

    async fn run_controls(&mut self) {
        while self.runs.aborted_at().is_none()
            && let Some(control) = self.controls.pop_front()
        {
            match control {
                Control::Input(prompt) => {
                    self.runs.input_sent(self.outgoing.prompt(prompt).await);
                    *self.seen.messages.lock() += 1;
                }
                Control::Compact(reply) => {
                    let id = self.outgoing.compact();
                    self.compaction = Some(Compaction { id, queued: false, tokens_before: None, reply });
                }
                Control::Abort if self.runs.abort() => {
                    // In this order, or it would carry on from a refused call.
                    self.interrupt();
                    self.demands.withdraw_all().iter().for_each(|id| self.outgoing.respond(id, refusal()));
                }
                Control::Abort => {}
            }
        }
    }

    fn interrupt(&self) {
        self.outgoing.request(&ClaudeRequest::Interrupt { cancel_queued: true });
    }

    fn on_line(&mut self, line: &str) {
        match Frame::parse(line).unwrap_or(Frame::Other) {
            Frame::ControlRequest { request_id, request } => self.on_demand(request_id, request),
            Frame::ControlResponse { response } if self.report.as_ref() == Some(&response.request_id) => {
                self.report = None;
                if let Ok(Report { session, .. }) = serde_json::from_value(response.response) {
                    self.runs.on_totals(session.model_usage);
                }
            }
            Frame::ControlResponse { response } => {
                if let Some(reply) = self.requests.remove(&response.request_id) {
                    let _ = reply.send(response);
                }
            }
            Frame::ControlCancelRequest { request_id } => self.demands.withdraw(&request_id),
            Frame::CommandLifecycle { command_uuid, state } => self.on_stage(&command_uuid, state),
            Frame::System(system) => self.on_system(system),
            Frame::StreamEvent { event, parent_tool_use_id: None } => {
                let is_new = matches!(event, Stream::MessageStart { .. });
                if event.ends_in_tool_call() {
                    self.ask_for_totals();
                }
                self.runs.on_stream(event);
                if is_new {
                    *self.seen.messages.lock() += 1;
                    self.check_hooks();
                }
            }
            Frame::Assistant(said) => self.runs.on_assistant(said),
            Frame::User(said) => self.on_results(said),
            Frame::Result(outcome) => self.on_outcome(outcome),
            Frame::RateLimitEvent { rate_limit_info } => {
                if let Some(resets_at) = rate_limit_info.refuses_until() {
                    self.runs.note(AgentEvent::LimitReached { resets_at });
                }
                rate_limit_info.apply(&mut self.seen.limits.lock())
            }
            Frame::StreamEvent { .. } | Frame::Other => self.runs.note(AgentEvent::Activity),
        }
    }

    fn on_demand(&mut self, id: String, demand: Demand) {
        match demand {
            Demand::HookCallback { input: Hook::UserPromptSubmit { transcript_path } } => {
                self.hooks_work = true;
                if let Err(error) = history::remember(&self.folder, &transcript_path) {
                    tracing::error!("cannot note the transcript in {}: {error}", self.folder.display());
                }
                self.outgoing.respond(&id, json!({}));
            }
            Demand::HookCallback { input: Hook::Stop { session_crons } } => {
                self.runs.has_timers = !session_crons.is_empty();
                self.outgoing.respond(&id, json!({}));
            }
            Demand::McpMessage { message } => {
                self.demands.add(id, tools::serve(message, &self.tools, &self.gate.events))
            }
            Demand::Other => self.outgoing.decline(&id),
            Demand::Unreadable => self.outgoing.respond(&id, refusal()),
            _ if self.runs.aborted_at().is_some() => self.outgoing.respond(&id, refusal()),
            Demand::HookCallback { input: Hook::PreToolUse { tool_use_id, tool_name, tool_input, cwd } } => {
                let mut call = tool_use(tool_use_id, tool_name, tool_input, cwd.as_deref());
                let (gate, status) = (self.gate.clone(), mcp::is_call(&call).then(|| self.ask_for_mcp_status()));
                self.demands.add(id, async move {
                    if let Some(status) = status
                        && let Ok(Ok(status)) = timeout(mcp::PATIENCE, status).await
                    {
                        tools::read_only_hints(&status.response).apply(&mut call);
                    }
                    gate.on_hook(call, cwd).await
                });
            }
            Demand::CanUseTool(doubt) => self.demands.add(id, self.gate.clone().on_doubt(doubt)),
        }
    }

    fn ask_for_mcp_status(&mut self) -> oneshot::Receiver<Response> {
        let (reply, status) = oneshot::channel();
        self.requests.insert(self.outgoing.request(&ClaudeRequest::McpStatus), reply);
        status
    }

    fn on_stage(&mut self, id: &str, stage: Stage) {
        if let Some(compaction) = self.compaction.as_mut().filter(|compaction| compaction.id == id) {
            compaction.queued = stage == Stage::Waiting;
        }
        self.runs.on_stage(id, stage);
    }

    fn on_system(&mut self, system: System) {
        let compaction = self.compaction.as_mut().filter(|compaction| !compaction.queued);
        match (system, compaction) {
            (System::Status { status }, None) if status.as_deref() == Some("requesting") => {
                self.runs.on_model_call();
                self.check_hooks();
            }
            (System::CompactBoundary { compact_metadata }, compaction) => {
                // Only the summary is left.
                *self.seen.messages.lock() = 1;
                match compaction {
                    Some(compaction) => compaction.tokens_before = Some(compact_metadata.pre_tokens),
                    None => self.runs.events.push(AgentEvent::Compacted),
                }
            }
            (System::ApiRetry { attempt, retry_delay_ms, error_status }, _) => {
                self.runs.note(AgentEvent::Retrying(super::run::retry(error_status, attempt, retry_delay_ms)))
            }
            (System::BackgroundTasksChanged { tasks }, _) => {
                self.runs.has_jobs = tasks.iter().any(|task| !task.ambient)
            }
            (System::ModelRefusalFallback { retracted_message_uuids }, _) => {
                self.runs.withdraw(&retracted_message_uuids)
            }
            _ => self.runs.note(AgentEvent::Activity),
        }
    }

    /// Notes if the model is at work though our hook was never called. Claude Code accepts hooks even in a mode that
    /// never calls them. The first prompt shows that, before any tool can run.
    fn check_hooks(&mut self) {
        self.ungated |= !self.hooks_work && self.runs.is_answering();
    }

    /// Asks for the usage totals if that is due. Claude Code gives them by itself only at the end of a turn, which a
    /// long one may never reach.
    fn ask_for_totals(&mut self) {
        let is_due = self.seen.limits.lock().is_empty()
            || self.reported_at.is_none_or(|at| at.elapsed() >= REPORT_GAP)
            || self.runs.meter.unbilled_tokens() >= REPORT_GAP_TOKENS;
        if is_due && self.report.is_none() {
            self.report = Some(self.outgoing.request(&ClaudeRequest::GetUsage { skip_behaviors: true }));
            self.reported_at = Some(Instant::now());
        }
    }

    fn on_results(&mut self, said: Said) {
        if said.parent_tool_use_id.is_some() {
            self.ask_for_totals();
        }
        for block in said.message.content.into_blocks() {
            let Block::ToolResult { tool_use_id: id, content, is_error } = block else { continue };
            self.gate.forget(&id);
            *self.seen.messages.lock() += u64::from(said.parent_tool_use_id.is_none());
            let (output, failed) = (content.unwrap_or_default().text(), is_error.unwrap_or_default());
            self.runs.note(AgentEvent::ToolFinished { id, output, failed });
        }
    }

    fn on_outcome(&mut self, outcome: Outcome) {
        // The answer to an open request for totals might be older than these.
        self.report = None;
        let Some(compaction) = self.compaction.take_if(|compaction| !compaction.queued) else {
            return self.runs.on_outcome(outcome);
        };
        // It does not mark a failed command as an error.
        let text = outcome.result.unwrap_or_else(|| outcome.errors.join("\n"));
        let failure = || match ["No messages", "Not enough messages"].iter().any(|words| text.contains(words)) {
            true => AgentError::NothingToCompact,
            false => sort(None, outcome.api_error_status, &text),
        };
        let _ = compaction.reply.send(compaction.tokens_before.ok_or_else(failure));
    }

    /// Reads the remaining output, which may hold an answer, or what the run cost.
    async fn read_to_the_end(&mut self, child: &mut Child) {
        let give_up = async {
            child.wait().await;
            sleep(DRAIN_TIMEOUT).await;
        };
        let read = async {
            while let Some(line) = self.lines.next().await {
                if !self.ungated {
                    self.on_line(&line);
                }
            }
        };
        tokio::select! {
            () = give_up => {}
            () = read => {}
        }
    }
}
