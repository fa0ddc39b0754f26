//! The task that owns a Codex process. It never waits for the consumer of its events, or for Codex to read.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::frame::{Incoming, Notice, Place, Turn};
use super::gate::Gate;
use super::handle::{Handle, Seen, Shared};
use super::history::Bookmark;
use super::item::{Item, Kind, PassingQuestion};
use super::jobs::Jobs;
use super::limits::Report;
use super::meter::TokenUsage;
use super::run::{CodexRuns, ProposedPlan};
use super::server::Server;
use super::thread::Thread;
use crate::agent::image::Image;
use crate::agent::literal::SkillNames;
use crate::agent::permission::{Menu, request_permission};
use crate::agent::waiting::Waiting;
use crate::agent::{
    AgentError, AgentEvent, AgentEvents, HookCall, HookCalls, Launch, Permission, Prompt, PromptText, RunEnd,
};
use futures_util::TryFutureExt;

/// A Codex that takes longer than this to abort is shut down.
const ABORT_TIMEOUT: Duration = Duration::from_secs(8);
const CHANNEL_SIZE: usize = 16;
const AGREED: &str = "The user agrees. Carry out the plan.";

/// A request from the `Handle` to its driver task.
pub enum DriverCommand {
    Input(Prompt),
    Abort,
    Compact(oneshot::Sender<Result<(), AgentError>>),
    ShutDown,
}

/// What comes of our own requests.
enum Outcome {
    /// The turn that an input went to.
    Input(Result<String, AgentError>),
    Compaction(Result<IgnoredAny, AgentError>),
    Limits(Result<Report, AgentError>),
}

/// The id of something that waits for a person's answer.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Waiter {
    Demand(Value),
    Plan,
    Questions(String),
}

enum Word {
    Response(Option<Value>),
    OnPlan { word: Option<Permission>, in_plan_mode: bool },
    Answers(Vec<String>),
}

struct Driver {
    shared: Arc<Shared>,
    runs: CodexRuns,
    jobs: Jobs,
    gate: Arc<Gate>,
    hooks: FuturesUnordered<BoxFuture<'static, ()>>,
    waiting: Waiting<Waiter, Word>,
    outcomes: FuturesUnordered<BoxFuture<'static, Outcome>>,
    /// Commands wait here during an abort, which would end them too, and during a compaction.
    commands: VecDeque<DriverCommand>,
    compaction: Option<oneshot::Sender<Result<(), AgentError>>>,
    /// Each subagent's model, by thread.
    subagent_models: HashMap<String, String>,
    /// The bookmark that is still to be written, and its folder. Codex stores a thread only once it has a message.
    unwritten: Option<(Bookmark, PathBuf)>,
}

/// Spawns the driver. The handle's command channel closes once the process tree is gone.
pub fn start(mut server: Server, thread: Thread, launch: Launch) -> (Handle, AgentEvents) {
    let Thread { bookmark, catalogue, sandbox, model, effort, messages, is_subscribed } = thread;
    let (command_sender, mut commands) = mpsc::unbounded_channel();
    let ((events, event_receiver), (raise, raised)) = (mpsc::channel(CHANNEL_SIZE), mpsc::unbounded_channel());
    let shared = Arc::new(Shared {
        client: server.client.clone(),
        thread: bookmark.thread.clone(),
        workspace: launch.workspace.clone(),
        catalogue,
        seen: Mutex::new(Seen { model, effort, messages, ..Seen::default() }),
    });
    let mut driver = Driver {
        shared: shared.clone(),
        runs: CodexRuns::default(),
        jobs: Jobs::default(),
        gate: Arc::new(Gate::new(raise, sandbox, launch.workspace)),
        hooks: FuturesUnordered::new(),
        waiting: Waiting::default(),
        outcomes: FuturesUnordered::new(),
        commands: VecDeque::new(),
        compaction: None,
        subagent_models: HashMap::new(),
        unwritten: Some((bookmark, launch.folder)),
    };
    if is_subscribed {
        driver
            .outcomes
            .push(shared.client.request("account/rateLimits/read", Value::Null).map(Outcome::Limits).boxed());
    }
    tokio::spawn(async move {
        driver.serve(&mut server, &mut commands, launch.hooks, raised, &events).await;
        let (exit, last_words) = server.stop().await;
        let mut backlog = driver.end(last_words).speech.events;
        backlog.push(AgentEvent::Exited { detail: exit.detail() });
        drop(commands);
        backlog.deliver_all(&events).await;
    });
    (Handle { shared, commands: command_sender }, event_receiver)
}

impl Driver {
    /// Returns when Codex has gone, or is to be stopped.
    async fn serve(
        &mut self,
        server: &mut Server,
        commands: &mut mpsc::UnboundedReceiver<DriverCommand>,
        mut hooks: HookCalls,
        mut raised: mpsc::UnboundedReceiver<AgentEvent>,
        events: &mpsc::Sender<AgentEvent>,
    ) {
        loop {
            let give_up = self.runs.aborted_at().map(|at| at + ABORT_TIMEOUT);
            tokio::select! {
                command = commands.recv() => match command {
                    Some(DriverCommand::ShutDown) | None => return,
                    Some(command) => self.commands.push_back(command),
                },
                incoming = server.next(), if self.runs.speech.events.has_room() => match incoming {
                    Some(incoming) => self.on_incoming(incoming),
                    None => return,
                },
                () = self.runs.speech.events.deliver_one(events) => {}
                Some(call) = hooks.recv() => self.on_hook(call),
                Some(()) = self.hooks.next() => {}
                Some(event) = raised.recv() => self.runs.speech.events.push(event),
                (waiter, word) = self.waiting.next() => self.on_answer(waiter, word),
                Some(outcome) = self.outcomes.next() => self.on_outcome(outcome),
                () = sleep_until(give_up.unwrap_or_else(Instant::now)), if give_up.is_some() => {
                    return tracing::warn!("Codex does not abort, and is shut down");
                }
            }
            self.settle();
            self.run_commands().await;
        }
    }

    async fn run_commands(&mut self) {
        while self.runs.aborted_at().is_none()
            && self.compaction.is_none()
            && let Some(command) = self.commands.pop_front()
        {
            match command {
                DriverCommand::Input(Prompt { mut text, images }) => {
                    let images = Image::read_all(&images, &mut text).await;
                    let skills = self.skills_for(&text).await;
                    self.send_input(&text, &skills, images, Value::Null);
                }
                DriverCommand::Abort => self.abort(),
                DriverCommand::Compact(reply) if self.runs.is_idle() => {
                    let asked = self.shared.request("thread/compact/start", json!({}));
                    self.outcomes.push(asked.map(Outcome::Compaction).boxed());
                    self.compaction = Some(reply);
                }
                DriverCommand::Compact(reply) => drop(reply.send(Err(AgentError::Refused("Codex is at work".into())))),
                DriverCommand::ShutDown => {}
            }
        }
    }

    /// Lists the skills if the text may name one. They are listed afresh, as Codex notices a new skill at once.
    async fn skills_for(&mut self, text: &PromptText) -> SkillNames {
        if !text.may_name_skills('$') {
            return SkillNames::default();
        }
        let names = self.shared.skills().map_ok(|skills| skills.into_iter().map(|skill| skill.name).collect());
        SkillNames::listed(names).await
    }

    /// Sends an input with `turn/start`, which steers on a busy thread.
    fn send_input(&mut self, text: &PromptText, skills: &SkillNames, images: Vec<Image>, mode: Value) {
        #[derive(Deserialize)]
        struct Taken {
            turn: Turn,
        }
        let image =
            |Image { data, mime_type }| json!({"type": "image", "url": format!("data:{mime_type};base64,{data}")});
        let review = text.as_command().filter(|(call, _)| *call == "/review").map(|(_, words)| match words.trim() {
            "" => json!({"type": "uncommittedChanges"}),
            words => json!({"type": "custom", "instructions": words}),
        });
        let text = text.for_codex(skills);
        let input: Vec<_> = images.into_iter().map(image).chain([json!({"type": "text", "text": text})]).collect();
        let taken = match &review {
            Some(target) => self.shared.request("review/start", json!({"target": target})),
            None => self.shared.request("turn/start", json!({"input": input, "collaborationMode": mode})),
        };
        self.outcomes.push(taken.map(|taken| Outcome::Input(taken.map(|Taken { turn }| turn.id))).boxed());
        self.waiting.withdraw(&Waiter::Plan);
        self.runs.input_sent();
        if review.is_some() {
            self.runs.review_begun();
        }
    }

    fn send_text(&mut self, text: String) {
        self.commands.push_back(DriverCommand::Input(Prompt::of(text)));
    }

    fn abort(&mut self) {
        // In this order, or Codex would carry on from a refused call.
        let own = self.runs.abort().into_iter().map(|turn| (self.shared.thread.clone(), turn));
        own.chain(self.jobs.forget()).for_each(|(thread, turn)| self.interrupt(&thread, &turn));
        self.hooks.clear();
        for waiter in self.waiting.withdraw_all() {
            if let Waiter::Demand(id) = waiter {
                self.shared.client.respond(&id, None);
            }
        }
        self.settle();
    }

    /// Interrupts a turn and ends its commands, which an interrupt alone leaves running.
    fn interrupt(&self, thread: &str, turn: &str) {
        self.shared.client.tell("turn/interrupt", json!({"threadId": thread, "turnId": turn}));
        self.shared.client.tell("thread/backgroundTerminals/clean", json!({"threadId": thread}));
    }

    fn settle(&mut self) {
        if self.runs.aborted_at().is_some() {
            self.jobs.forget().iter().for_each(|(thread, turn)| self.interrupt(thread, turn));
        }
        if let Some(ProposedPlan { text, in_plan_mode }) = self.runs.settle(self.jobs.any()) {
            let events = self.gate.events.clone();
            let word = async move { request_permission(AgentEvent::Plan, text, &events).await };
            self.waiting.add(Waiter::Plan, word.map(move |word| Word::OnPlan { word, in_plan_mode }));
        }
    }

    fn on_hook(&mut self, call: HookCall) {
        // During an abort it is dropped, which blocks the call.
        if self.runs.aborted_at().is_none() {
            if call.payload["tool_name"].is_string() && call.payload["agent_id"].is_null() {
                self.runs.speech.before_tool();
            }
            let shared = self.shared.clone();
            self.hooks.push(self.gate.clone().on_hook(call, async move { shared.read_only_hints().await }).boxed());
        }
    }

    fn on_answer(&mut self, waiter: Waiter, word: Word) {
        match (waiter, word) {
            (Waiter::Demand(id), Word::Response(result)) => self.shared.client.respond(&id, result),
            (_, Word::OnPlan { word: Some(Permission::Granted), in_plan_mode }) => {
                let mode = if in_plan_mode { self.shared.default_mode() } else { Value::Null };
                self.send_input(&AGREED.into(), &SkillNames::default(), Vec::new(), mode);
            }
            (_, Word::OnPlan { word: Some(Permission::Refused(comment)), .. }) => self.send_text(comment),
            (_, Word::OnPlan { word: None, .. }) => self.runs.plan_dropped(),
            (_, Word::Answers(answers)) if !answers.is_empty() => self.send_text(answers.join("\n\n")),
            (_, Word::Answers(_) | Word::Response(_)) => {}
        }
    }

    fn on_outcome(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Input(turn) => self.runs.input_answered(turn),
            Outcome::Compaction(Ok(_)) => {}
            Outcome::Compaction(Err(error)) => drop(self.compaction.take().map(|reply| reply.send(Err(error)))),
            Outcome::Limits(Ok(report)) => report.apply(&mut self.shared.seen.lock().limits),
            Outcome::Limits(Err(error)) => tracing::warn!(%error, "Codex tells no subscription limits"),
        }
    }

    fn on_incoming(&mut self, incoming: Incoming) {
        match incoming {
            Incoming::Demand(id, ..) if self.runs.aborted_at().is_some() => self.shared.client.respond(&id, None),
            Incoming::Demand(id, place, demand) => {
                let result = self.gate.clone().on_demand(self.shared.client.clone(), place, demand);
                self.waiting.add(Waiter::Demand(id), result.map(Word::Response));
            }
            Incoming::Notice(_, Notice::Withdrawn { request_id }) => self.waiting.withdraw(&Waiter::Demand(request_id)),
            Incoming::Notice(_, Notice::Limits { rate_limits }) => {
                if let Some(resets_at) = rate_limits.used_up_until() {
                    self.runs.note(AgentEvent::LimitReached { resets_at });
                }
                rate_limits.apply(&mut self.shared.seen.lock().limits)
            }
            Incoming::Notice(Place { thread, .. }, notice) if thread == self.shared.thread => self.on_own(notice),
            Incoming::Notice(Place { thread, .. }, notice) if !thread.is_empty() => self.on_subagent(thread, notice),
            Incoming::Notice(..) => {}
        }
    }

    fn on_own(&mut self, notice: Notice) {
        match notice {
            Notice::TurnStarted { mut turn } => {
                // A review starts under the id of its reviewer's turn, and ends under its own.
                turn.id = turn.root.take().filter(|_| self.runs.is_review()).unwrap_or(turn.id);
                self.runs.speech.model = self.shared.seen.lock().model.clone();
                if self.runs.aborted_at().is_some() {
                    self.interrupt(&self.shared.thread, &turn.id);
                }
                if self.compaction.is_none() {
                    self.runs.turn_started(turn.id);
                }
            }
            Notice::TurnEnded { turn } => match (self.compaction.take(), turn.mishap()) {
                (None, _) => self.runs.turn_ended(turn),
                (Some(reply), None) => drop(reply.send(Ok(()))),
                (Some(reply), Some(RunEnd::Failed(error))) => drop(reply.send(Err(error))),
                (Some(reply), Some(_)) => drop(reply.send(Err(AgentError::Refused("it was interrupted".into())))),
            },
            Notice::Usage { token_usage } => self.on_usage(&token_usage),
            Notice::ItemStarted { item } => {
                self.jobs.item_started(&item);
                if let Some(call) = item.tool_use() {
                    self.runs.speech.before_tool();
                    self.runs.note(AgentEvent::ToolStarted(call));
                }
            }
            Notice::ItemEnded { item } => self.on_item(item),
            _ if self.runs.is_idle() => {}
            Notice::Text { delta } => self.runs.speech.add_text(delta),
            Notice::Thinking { delta } => self.runs.note(AgentEvent::Thinking(delta)),
            Notice::Error { will_retry: true, error } => {
                self.runs.speech.on_retry();
                self.runs.note(error.map_or(AgentEvent::Activity, |error| AgentEvent::Retrying(error.retry())));
            }
            _ => self.runs.note(AgentEvent::Activity),
        }
    }

    /// Updates the context size and the meter. What a compaction costs is reported with the next run.
    fn on_usage(&mut self, usage: &TokenUsage) {
        let (is_idle, mut seen) = (self.runs.is_idle(), self.shared.seen.lock());
        seen.context_tokens = usage.last.total_tokens;
        seen.context_window = usage.model_context_window.unwrap_or_default();
        let speech = &mut self.runs.speech;
        // The model is noted when a turn starts, so until then the figures are of the past.
        if speech.model.is_empty() {
            return speech.meter.begin_at(&self.shared.thread, usage);
        }
        speech.meter.count(&self.shared.thread, &speech.model, usage);
        if !is_idle {
            speech.tell_usage();
        }
    }

    fn on_item(&mut self, item: Item) {
        let news = self.jobs.item_ended(&item);
        self.wake_with(news);
        self.on_tool_end(&item);
        match item.kind {
            Kind::UserMessage => {
                self.shared.seen.lock().messages += 1;
                self.runs.speech.flush_if_complete();
                if let Some((bookmark, folder)) = self.unwritten.take()
                    && let Err(error) = bookmark.write(&folder)
                {
                    tracing::error!("cannot note the thread in {}: {error}", folder.display());
                    self.unwritten = Some((bookmark, folder));
                }
            }
            Kind::ContextCompaction => {
                // Only the summary is left.
                self.shared.seen.lock().messages = 1;
                self.runs.note(AgentEvent::Compacted);
            }
            _ if self.runs.is_idle() => {}
            Kind::AgentMessage { questions: Some(questions), .. } if !questions.is_empty() => {
                self.ask_in_passing(item.id, questions);
            }
            Kind::AgentMessage { text, phase, .. } => {
                self.shared.seen.lock().messages += 1;
                self.runs.speech.end_message(text, phase.as_deref());
            }
            Kind::Plan { text } => self.runs.plan_proposed(text),
            _ => {}
        }
    }

    /// Asks the questions that the model does not wait for. The answers are the user's next message, even if the turn
    /// is over by then.
    fn ask_in_passing(&mut self, id: String, questions: Vec<PassingQuestion>) {
        let events = self.gate.events.clone();
        self.waiting.add(Waiter::Questions(id), async move {
            let mut answers = Vec::new();
            for PassingQuestion { title, options } in questions {
                let labels = options.into_iter().flatten().map(|label| (label, String::new())).collect();
                let Some(answer) = Menu { title: title.clone(), labels, several: false }.ask(&events).await else {
                    break;
                };
                answers.push(format!("> {title}\n{answer}"));
            }
            Word::Answers(answers)
        });
    }

    fn on_subagent(&mut self, thread: String, notice: Notice) {
        match notice {
            Notice::TurnStarted { turn } => self.jobs.subagent_started(thread, turn.id),
            Notice::TurnEnded { .. } => {
                let news = self.jobs.subagent_ended(&thread);
                self.wake_with(news);
            }
            Notice::Usage { token_usage } => {
                let speech = &mut self.runs.speech;
                speech.meter.count(&thread, self.subagent_models.get(&thread).unwrap_or(&speech.model), &token_usage);
                speech.tell_usage();
            }
            Notice::ItemStarted { item } => {
                self.runs.note(item.tool_use().map_or(AgentEvent::Activity, AgentEvent::ToolStarted));
            }
            Notice::ItemEnded { item } => self.on_tool_end(&item),
            _ => self.runs.note(AgentEvent::Activity),
        }
    }

    fn on_tool_end(&mut self, item: &Item) {
        self.subagent_models.extend(item.subagents().into_iter().map(|(thread, model)| (thread.into(), model.into())));
        self.runs.note(item.tool_result().unwrap_or(AgentEvent::Activity));
    }

    /// Tells an idle Codex that a job has ended. During a run, it sees that for itself.
    fn wake_with(&mut self, news: Option<String>) {
        if let Some(news) = news.filter(|_| self.runs.is_idle()) {
            self.send_text(news);
        }
    }

    /// Handles Codex's last output. The turn that Codex breaks off as it exits does not end the run: `Exited` does.
    fn end(mut self, last_words: Vec<Incoming>) -> CodexRuns {
        last_words.into_iter().for_each(|incoming| self.on_incoming(incoming));
        self.runs.speech.flush();
        self.runs
    }
}
