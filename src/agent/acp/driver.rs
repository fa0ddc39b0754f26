//! The task that owns an agent's process. It never waits for the consumer of its events, or for the agent to read.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use agent_client_protocol::Error;
use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, ImageContent, PromptRequest, PromptResponse, RequestPermissionRequest,
    RequestPermissionResponse, SessionUpdate, StopReason, ToolCallStatus,
};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, sleep, sleep_until};

use super::handle::Handle;
use super::known::Known;
use super::link::{self, Connection, Incoming};
use super::requests::{News, Requests};
use super::run::{AcpRuns, Compaction};
use crate::agent::exit::Exit;
use crate::agent::image::Image;
use crate::agent::lines::listen;
use crate::agent::{AgentError, AgentEvent, AgentEvents, Prompt, PromptText};
use crate::base::process::Child;

const CHANNEL_SIZE: usize = 16;
/// How long a request for permission waits for the input of its call. OpenCode sends the two in either order.
const INPUT_WITHIN: Duration = Duration::from_secs(3);

/// A request from the `Handle` to its driver task.
pub enum DriverCommand {
    Input(Prompt),
    /// Compacts the context with this command of the agent's own.
    Compact(String, Compaction),
    Abort,
    ShutDown,
}

/// Connects to the agent and spawns the driver. Once the process tree is gone, the handle's `exit` is set and its
/// command channel closes.
pub async fn start(mut child: Child, name: &str, known: Known) -> Result<(Handle, AgentEvents), AgentError> {
    let (command_sender, mut commands) = mpsc::unbounded_channel();
    let (events, event_receiver) = mpsc::channel(CHANNEL_SIZE);
    let ((incoming_sender, incoming), (connected, connection)) = (mpsc::channel(CHANNEL_SIZE), oneshot::channel());
    let (stdout, stderr) = listen(&mut child, link::LONGEST_LINE);
    let pipes = (child.stdin.take().expect("stdin is piped"), stdout);
    let link = tokio::spawn(link::serve(pipes, incoming_sender, connected));
    let connection = connection.await.map_err(|_| AgentError::Gone(format!("{name} closed its output")))?;
    let handle = Handle {
        name: name.to_owned(),
        connection: connection.clone(),
        commands: command_sender,
        known: watch::Sender::new(known),
        exit: Arc::default(),
        commands_due: OnceLock::new(),
        effort: Default::default(),
    };
    let (known, exit) = (handle.known.clone(), handle.exit.clone());
    let mut driver = Driver {
        connection,
        incoming,
        runs: AcpRuns::new(known.clone()),
        known,
        requests: Requests::default(),
        early: Vec::new(),
        queue: VecDeque::new(),
        response: None,
    };
    tokio::spawn(async move {
        driver.serve(&mut commands, &events).await;
        // This closes stdin, which is how the protocol ends.
        link.abort();
        child.stop();
        let status = child.wait().await;
        let stderr = stderr.last_words().await;
        let backlog = driver.runs.on_exit(exit.get_or_init(|| Exit { status, stderr }).detail());
        drop((commands, driver.requests, driver.early, driver.queue));
        backlog.deliver_all(&events).await;
    });
    Ok((handle, event_receiver))
}

struct Driver {
    connection: Connection,
    incoming: mpsc::Receiver<Incoming>,
    known: watch::Sender<Known>,
    runs: AcpRuns,
    requests: Requests,
    /// Requests for permission that wait for the input of their calls, each until a time.
    early: Vec<(Instant, RequestPermissionRequest, Responder<RequestPermissionResponse>)>,
    /// What is still to be sent, as the protocol takes one prompt at a time.
    queue: VecDeque<Work>,
    response: Option<BoxFuture<'static, Result<PromptResponse, Error>>>,
}

enum Work {
    Input(Prompt),
    /// Why calls were refused. It is sent as a prompt, as the protocol has no place for it.
    Reason(String),
    Compact(String, Compaction),
}

impl Driver {
    /// Returns when the agent has gone, or is to be stopped.
    async fn serve(
        &mut self,
        commands: &mut mpsc::UnboundedReceiver<DriverCommand>,
        events: &mpsc::Sender<AgentEvent>,
    ) {
        loop {
            let has_room = self.runs.events.has_room();
            let rests_at = self.runs.rests_at().filter(|_| has_room && self.requests.is_empty());
            tokio::select! {
                // A response must not overtake the updates that came before it.
                biased;
                command = commands.recv() => match command {
                    Some(DriverCommand::Input(prompt)) => self.queue.push_back(Work::Input(prompt)),
                    Some(DriverCommand::Compact(command, reply)) => self.queue.push_back(Work::Compact(command, reply)),
                    Some(DriverCommand::Abort) => self.abort(),
                    Some(DriverCommand::ShutDown) | None => return,
                },
                () = self.runs.events.deliver_one(events) => {}
                incoming = self.incoming.recv(), if has_room => match incoming {
                    Some(incoming) => self.on_incoming(incoming),
                    None => return,
                },
                Some(response) = OptionFuture::from(self.response.as_mut()), if has_room => {
                    self.response = None;
                    if response.is_err() && self.connection.is_incoming_closed() {
                        return;
                    }
                    // After an error, a queued reason would begin a run that nobody asked for.
                    self.queue.retain(|work| response.is_ok() || !matches!(work, Work::Reason(_)));
                    let goes_on = matches!(self.queue.front(), Some(Work::Input(_) | Work::Reason(_)));
                    self.runs.on_response(response, goes_on);
                }
                news = self.requests.next() => match news {
                    News::Ask(ask) => self.runs.events.push(AgentEvent::Ask(ask)),
                    News::Refused(reason) => self.on_refusal(reason),
                    News::Closed => {}
                },
                Some(()) = OptionFuture::from(rests_at.map(sleep_until)) => self.runs.rest(),
                Some(()) = OptionFuture::from(self.early.first().map(|(due, ..)| sleep_until(*due))) => {}
            }
            self.pass_on_requests();
            if self.response.is_none()
                && let Some(work) = self.queue.pop_front()
            {
                self.send(work).await;
            }
        }
    }

    fn on_incoming(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Update(notice) => {
                if let SessionUpdate::ToolCallUpdate(update) = &notice.update
                    && matches!(update.fields.status, Some(ToolCallStatus::Completed | ToolCallStatus::Failed))
                {
                    self.requests.withdraw_for(&update.tool_call_id);
                }
                self.runs.on_update(notice);
            }
            Incoming::Permission(request, responder) => {
                self.early.push((Instant::now() + INPUT_WITHIN, request, responder));
            }
            Incoming::Form(request, responder) => {
                self.runs.end_message(true);
                self.requests.form(request, responder);
            }
        }
    }

    /// Hands the session the requests for permission whose calls are described, or will not be.
    fn pass_on_requests(&mut self) {
        let (runs, now) = (&self.runs, Instant::now());
        let is_due = |(due, request, _): &mut (Instant, RequestPermissionRequest, _)| {
            *due <= now || runs.is_aborting() || !runs.lacks_input(&request.tool_call)
        };
        for (_, request, responder) in self.early.extract_if(.., is_due).collect::<Vec<_>>() {
            let call = self.runs.complete(request.tool_call);
            let event = self.requests.permission(&call, request.options, responder, &self.known.borrow());
            self.runs.events.push(event);
        }
        if self.runs.is_aborting() {
            self.requests.withdraw_all();
        }
    }

    /// Queues the reason for a refusal as the next prompt. The model is to hear why before it tries another way, so its
    /// turn is cut short where that harms nothing.
    fn on_refusal(&mut self, reason: String) {
        if self.response.is_none() {
            return;
        }
        match self.queue.front_mut() {
            Some(Work::Reason(earlier)) if earlier.contains(&reason) => {}
            Some(Work::Reason(earlier)) => *earlier += &format!("\n{reason}"),
            _ => self.queue.push_front(Work::Reason(reason)),
        }
        if self.requests.is_empty() && self.runs.open_tools() <= 1 {
            self.cancel();
        }
    }

    fn abort(&mut self) {
        self.queue.retain(|work| matches!(work, Work::Compact(..)));
        self.cancel();
        self.requests.withdraw_all();
        self.runs.abort(self.response.is_some());
    }

    fn cancel(&self) {
        let session = self.known.borrow().record.session.clone();
        // If the agent no longer reads, its exit is reported.
        let _ = self.connection.send_notification(CancelNotification::new(session));
    }

    async fn send(&mut self, work: Work) {
        let (blocks, compaction) = match work {
            Work::Input(prompt) => (self.blocks(prompt).await, None),
            Work::Reason(text) => (self.blocks(Prompt::of(text)).await, None),
            Work::Compact(command, reply) => (vec![command.into()], Some(reply)),
        };
        self.runs.prompted(compaction);
        let request = PromptRequest::new(self.known.borrow().record.session.clone(), blocks);
        let (sent, pause) = (self.connection.send_request(request), self.known.borrow().dialect.pause_after_cancel());
        let response = async move {
            let response = sent.block_task().await;
            if response.as_ref().is_ok_and(|it| it.stop_reason == StopReason::Cancelled) {
                sleep(pause).await;
            }
            response
        };
        self.response = Some(response.boxed());
    }

    async fn blocks(&mut self, Prompt { mut text, images }: Prompt) -> Vec<ContentBlock> {
        let sees_images = self.known.borrow().capabilities.prompt_capabilities.image;
        let images = if sees_images {
            Image::read_all(&images, &mut text).await
        } else {
            images.iter().for_each(|path| text.add(Image::left_out(path, "this agent takes no images")));
            Vec::new()
        };
        let instructions =
            self.runs.instructions().map(|text| format!("<system-reminder>\n{text}\n</system-reminder>"));
        let known = self.known.borrow();
        let block = |text: PromptText| ContentBlock::from(text.for_acp(&known.workspace, &known.skill_names()));
        let mut blocks = vec![block(text)];
        blocks.extend(
            images.into_iter().map(|image| ContentBlock::Image(ImageContent::new(image.data, image.mime_type))),
        );
        blocks.extend(instructions.map(|text| block(text.into())));
        blocks
    }
}
