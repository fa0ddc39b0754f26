//! The task that owns an omp process. It never waits for the consumer of its events, or for omp to read.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::dialog::Dialogs;
use super::frame::Frame;
use super::gate::Gate;
use super::reader::{LONGEST_LINE, read_frames};
use super::request::{OmpRequest, Outgoing, WhenBusy};
use super::response::Response;
use super::run::OmpRuns;
use crate::agent::backlog::Backlog;
use crate::agent::exit::{DRAIN_TIMEOUT, Exit};
use crate::agent::lines::{listen, write_lines};
use crate::agent::{AgentEvent, AgentEvents, Ask, HookCalls, Prompt};
use crate::base::process::Child;

/// An omp that takes longer than this to abort is shut down.
const ABORT_TIMEOUT: Duration = Duration::from_secs(8);
const CHANNEL_SIZE: usize = 16;

/// A request from the agent's handle to its driver task.
pub enum DriverCommand {
    Control(Control),
    OmpRequest(OmpRequest, oneshot::Sender<Response>),
    /// Has the driver take the calls of hooks, once omp has started.
    Serve(HookCalls),
    ShutDown,
}

/// A command that starts, steers or aborts a run. These are carried out in order.
pub enum Control {
    Input(Prompt, Option<WhenBusy>),
    Abort,
}

/// Spawns the driver. Once the process tree is gone, `exit` is set and the command channel closes.
pub fn start(
    mut child: Child,
    gate: Gate,
    exit: Arc<OnceLock<Exit>>,
) -> (mpsc::UnboundedSender<DriverCommand>, AgentEvents) {
    let (command_sender, mut commands) = mpsc::unbounded_channel();
    let (events, event_receiver) = mpsc::channel(CHANNEL_SIZE);
    let (frame_sender, frames) = mpsc::channel(CHANNEL_SIZE);
    let (outgoing, lines) = Outgoing::new();
    let writer = tokio::spawn(write_lines(child.stdin.take().expect("stdin is piped"), lines));
    let (stdout, stderr) = listen(&mut child, LONGEST_LINE);
    let reader = tokio::spawn(read_frames(stdout, frame_sender));
    let mut driver = Driver {
        frames,
        outgoing,
        gate,
        hooks: mpsc::unbounded_channel().1,
        runs: OmpRuns::default(),
        dialogs: Dialogs::default(),
        requests: HashMap::new(),
        controls: VecDeque::new(),
    };
    tokio::spawn(async move {
        driver.serve(&mut child, &mut commands, &events).await;
        // This closes stdin, which is how omp likes to be stopped.
        writer.abort();
        child.stop();
        driver.read_to_the_end(&mut child).await;
        reader.abort();
        let status = child.wait().await;
        let stderr = stderr.last_words().await;
        let backlog = driver.end(exit.get_or_init(|| Exit { status, stderr }));
        drop(commands);
        backlog.deliver_all(&events).await;
    });
    (command_sender, event_receiver)
}

struct Driver {
    frames: mpsc::Receiver<Frame>,
    outgoing: Outgoing,
    gate: Gate,
    hooks: HookCalls,
    runs: OmpRuns,
    dialogs: Dialogs,
    requests: HashMap<String, oneshot::Sender<Response>>,
    /// Controls wait here while an abort is under way, which would end them too.
    controls: VecDeque<Control>,
}

impl Driver {
    /// Returns when omp has gone, or is to be stopped.
    async fn serve(
        &mut self,
        child: &mut Child,
        commands: &mut mpsc::UnboundedReceiver<DriverCommand>,
        events: &mpsc::Sender<AgentEvent>,
    ) {
        loop {
            let (look_due, aborted_at) = (self.runs.look_due(), self.runs.aborted_at());
            tokio::select! {
                command = commands.recv() => match command {
                    Some(DriverCommand::Control(control)) => self.controls.push_back(control),
                    Some(DriverCommand::OmpRequest(request, reply)) => {
                        self.requests.insert(self.outgoing.request(&request), reply);
                    }
                    Some(DriverCommand::Serve(hooks)) => self.hooks = hooks,
                    Some(DriverCommand::ShutDown) | None => return,
                },
                frame = self.frames.recv(), if self.runs.events.has_room() => match frame {
                    Some(frame) => self.on_frame(frame),
                    None => return,
                },
                Some(hook) = self.hooks.recv() => {
                    if let Some(retry) = super::retry::reported_in(&hook.payload) {
                        self.runs.emit(AgentEvent::Retrying(retry));
                    } else if let Some(request) = self.gate.request_permission(hook).filter(|_| aborted_at.is_none()) {
                        // The frame that says it has started may come after its dialog.
                        self.dialogs.expect(&request.subject);
                        self.runs.emit(AgentEvent::Permit(request));
                    }
                }
                () = self.runs.events.deliver_one(events) => {}
                outcome = self.dialogs.next_outcome() => {
                    let next = self.dialogs.reply(outcome, &self.outgoing);
                    self.ask(next);
                }
                () = until(look_due) => self.runs.look(&mut self.outgoing),
                () = until(aborted_at.map(|at| at + ABORT_TIMEOUT)) => {
                    return tracing::warn!("omp does not abort, and is shut down");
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
                Control::Input(prompt, _) if prompt.text.as_command().is_some() => {
                    self.runs.send_command(OmpRequest::prompt(prompt, None).await, &mut self.outgoing)
                }
                Control::Input(prompt, when_busy) => {
                    self.runs.send_input(OmpRequest::prompt(prompt, when_busy).await, &mut self.outgoing)
                }
                Control::Abort => {
                    // In this order, or omp would carry on from a refused approval.
                    self.runs.abort(&mut self.outgoing);
                    self.dialogs.cancel_all(&self.outgoing);
                }
            }
        }
    }

    fn on_frame(&mut self, frame: Frame) {
        match frame {
            Frame::Run(frame) => self.runs.on_frame(frame, &mut self.outgoing),
            Frame::Response(response) => match self.requests.remove(&response.id) {
                Some(reply) => {
                    if response.is_compaction_done() {
                        self.runs.on_compaction_paid();
                    }
                    let _ = reply.send(response);
                }
                None => self.runs.on_response(response, &mut self.outgoing),
            },
            Frame::ToolStarted(call) => self.runs.emit(AgentEvent::ToolStarted(self.gate.tool_use(call))),
            Frame::Dialog(dialog) => {
                let ask = self.dialogs.open(dialog, &self.outgoing);
                self.ask(ask);
            }
            Frame::Form(form) => {
                let ask = self.dialogs.open_form(form, &self.outgoing);
                self.ask(ask);
            }
            // During an abort the call is dropped, which declines it.
            Frame::ToolCall(call) => {
                let call = self.dialogs.call(call);
                if self.runs.aborted_at().is_none() {
                    self.runs.emit(AgentEvent::Call(call));
                }
            }
            Frame::Withdrawn(id) => self.dialogs.withdraw(&id),
            Frame::Chunk(_) => {}
        }
    }

    /// Passes a question on. During an abort it is dropped, which declines it.
    fn ask(&mut self, question: Option<Ask>) {
        if let Some(question) = question.filter(|_| self.runs.aborted_at().is_none()) {
            self.runs.emit(AgentEvent::Ask(question));
        }
    }

    /// Reads omp's remaining output, which may hold an answer, or what the run cost.
    async fn read_to_the_end(&mut self, child: &mut Child) {
        let give_up = async {
            child.wait().await;
            tokio::time::sleep(DRAIN_TIMEOUT).await;
        };
        let read = async {
            while let Some(frame) = self.frames.recv().await {
                self.on_frame(frame);
            }
        };
        tokio::select! {
            () = give_up => {}
            () = read => {}
        }
    }

    /// Returns the events that are still to be delivered.
    fn end(mut self, exit: &Exit) -> Backlog {
        self.runs.on_exit(exit.detail());
        self.runs.events
    }
}

async fn until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => std::future::pending().await,
    }
}
