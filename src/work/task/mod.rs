//! Tasks: work that is given to a session and has an outcome.
//!
//! Giving a task stores it and queues a turn that carries its id. The session manager runs that turn like any other,
//! but posts its answer nowhere. The loop in `settle` finds the ended turn in the store and, in one transaction, marks
//! it as settled and does what follows (`outcome`): a receipt for the giver, a pipeline's next step, a question for the
//! person. So each result is passed on once, whenever the daemon dies.
//!
//! A giver never waits inside a turn. It ends its turn, and its agent is as idle as any other, which is why a tree of
//! sessions cannot deadlock on `max_live`.

mod acceptance;
pub mod frames;
mod merging;
mod outcome;
pub mod output;
pub mod report;
mod review;
mod settle;
mod tickets;
mod worktrees;

use std::sync::Arc;
use std::time::Duration;

use crate::base::config::LiveConfig;
use crate::base::model::{
    Audience, Cause, Giver, Post, Purpose, Request, Session, SessionId, Task, TaskKind, TaskProblem, TaskState, Thread,
    Ticket, Time, Turn, TurnId, TurnState, Urgency, WorktreeKind,
};
use crate::base::redact::redact_known;
use crate::base::text::clip;
use crate::chat::delivery::SendQueue;
use crate::chat::question::Questions;
use crate::store::{NewTask, NewTurn, Result, Store};
use crate::work::memory::Memories;
use crate::work::session::Sessions;
use crate::work::team::Team;

/// The most characters that a chat is shown of what one session says to another.
const SHOWN_CHARS: usize = 300;

/// The service that gives tasks to sessions, watches their deadlines and passes their results on.
#[derive(Clone)]
pub struct Tasks {
    pub store: Store,
    pub sessions: Arc<Sessions>,
    pub send_queue: Arc<SendQueue>,
    pub questions: Questions,
    pub team: Team,
    pub memories: Memories,
    pub config: LiveConfig,
    pub checking: acceptance::Checking,
}

impl Tasks {
    /// Describes a plain hand-over from the agent of the turn `from`, in the name of that turn's person.
    /// `give` starts it.
    pub fn order(&self, from: &Turn, worker: SessionId, objective: &str) -> Result<NewTask> {
        let parent = from.thread.task.map(|task| self.store.task(task)).transpose()?;
        Ok(NewTask {
            kind: TaskKind::HandOver,
            giver: Some(Giver { session: from.session, turn: from.id }),
            worker,
            person: from.person.id,
            chat: from.reply_to,
            parent: parent.filter(is_under_way).map(|parent| parent.id),
            ticket: None,
            objective: objective.to_owned(),
            deliverables: Vec::new(),
            time_allowed: Duration::from_secs(self.config.get().team.timeout_secs),
            worktree: self.store.wants_worktree(worker)?.then_some(WorktreeKind::Helper),
        })
    }

    /// Stores a task and queues its first turn. Returns both.
    pub fn give(&self, new: &NewTask, frame: &str, urgency: Option<Urgency>) -> Result<(Task, TurnId)> {
        self.store.atomically(|| {
            let task = self.store.add_task(new, Time::now())?;
            let after = new.giver.map(|giver| self.store.turn(giver.turn)).transpose()?;
            let turn = self.attempt(&task, &Request::framed(frame, &new.objective), after.as_ref(), urgency)?;
            Ok((task, turn))
        })
    }

    /// Sends the worker more words from the giver: the answer to a `NEED:`, or else an addition.
    pub fn add_to(&self, task: &Task, from: &Turn, words: &str, urgency: Option<Urgency>) -> Result<()> {
        let frame = if is_asking(task) { frames::ANSWER } else { frames::ADDITION };
        if is_asking(task) {
            self.store.move_task(task.id, TaskState::Queued, None, words, Time::now())?;
        }
        self.attempt(task, &Request::framed(frame, words), Some(from), urgency).map(drop)
    }

    /// Cancels a task. Its giver hears of that as of any other result.
    pub fn withdraw(&self, task: &Task) -> Result<Task> {
        self.finish(task, Some(TaskProblem::Withdrawn))
    }

    /// Ends the tasks that the session has handed out, however far down, and those that it was given. Returns how many
    /// that is. Only those who wait for this session are told, since a receipt would set the stopped ones going again.
    pub fn stop_tree(&self, session: SessionId, may_stop: impl Fn(&Task) -> Result<bool>) -> Result<usize> {
        let before = self.store.open_tasks()?.len();
        let meant = |tasks: Vec<Task>| -> Result<Vec<Task>> {
            let under_way = tasks.into_iter().filter(is_under_way);
            under_way.filter_map(|task| may_stop(&task).map(|may| may.then_some(task)).transpose()).collect()
        };
        meant(self.store.open_tasks_given_by(session)?)?.iter().try_for_each(|given| self.cancel(given))?;
        while let Some(owed) = meant(self.store.open_tasks_of(session)?)?.first() {
            self.finish(owed, Some(TaskProblem::Stopped))?;
        }
        Ok(before.saturating_sub(self.store.open_tasks()?.len()))
    }

    /// Cancels the open tasks that `is_theirs` picks. It is for someone who has lost access to a chat.
    pub fn cancel_all_of(&self, is_theirs: impl Fn(&Task) -> Result<bool>) -> Result<()> {
        for task in self.store.open_tasks()? {
            if is_theirs(&task)? {
                self.cancel(&task)?;
            }
        }
        Ok(())
    }

    /// Removes a session with its tasks and tickets. Returns the turns that it had not begun.
    pub fn dismiss(&self, session: &Session) -> Result<Vec<Turn>> {
        self.stop_tree(session.id, |_| Ok(true))?;
        let dropped = self.team.remove(session)?;
        self.close_tickets(|ticket| Ok(ticket.opener.session == session.id), "")?;
        Ok(dropped)
    }

    /// Queues a turn for the worker. It spends the budget of the turn that it comes `after`.
    fn attempt(
        &self,
        task: &Task,
        request: &Request,
        after: Option<&Turn>,
        urgency: Option<Urgency>,
    ) -> Result<TurnId> {
        let given_in = task.giver.map(|giver| self.store.turn(giver.turn)).transpose()?;
        let is_awaited = given_in.is_some_and(|turn| turn.thread.audience != Audience::Nobody);
        let running = self.store.running_turn(task.worker)?.filter(|running| running.cause != Cause::Brief);
        if let (Some(running), Some(Urgency::Interrupt)) = (&running, urgency) {
            self.interrupt(running, task)?;
        }
        let sender = after.map(|turn| turn.session).filter(|sender| *sender != task.worker);
        if let Some(sender) = sender {
            self.show(task, sender, task.worker, &request.text)?;
        }
        self.provide_worktree(task)?;
        self.sessions.enqueue(NewTurn {
            conversation: &self.sessions.conversation(task.worker)?,
            person: task.person.id,
            reply_to: task.chat,
            cause: Cause::Task,
            request,
            state: if urgency.is_some() && running.is_some() { TurnState::Urgent } else { TurnState::Queued },
            thread: Thread {
                audience: if is_awaited { Audience::Giver } else { Audience::Nobody },
                task: Some(task.id),
                sender,
                root: after.map(Turn::root),
            },
        })
    }

    fn interrupt(&self, running: &Turn, by: &Task) -> Result<()> {
        self.sessions.interrupt(running);
        if running.thread.task == Some(by.id) {
            // The task goes on, with the new words.
            self.store.settle_turn(by.id, running.id)?;
        } else if running.thread.audience.is_chat() {
            let text =
                self.config.get().language.interrupted(&self.name(running.session)?, &clip(&running.request.text, 40));
            self.send_queue.post(running.reply_to, &Post::text(Purpose::Notice, text))?;
        }
        Ok(())
    }

    /// Cancels a task without telling its giver.
    fn cancel(&self, task: &Task) -> Result<()> {
        if !self.store.task(task.id)?.state.is_open() {
            return Ok(());
        }
        self.halt(&self.store.move_task(
            task.id,
            TaskState::Cancelled,
            Some(&TaskProblem::Withdrawn),
            "",
            Time::now(),
        )?)?;
        // A ticket with nothing under way is closed here, as its opener is not told and would never close it.
        match task.ticket {
            Some(ticket) if !self.store.tasks_of_ticket(ticket)?.iter().any(is_under_way) => {
                self.close_ticket(&self.store.ticket(ticket)?, "").map(drop)
            }
            _ => Ok(()),
        }
    }

    /// Ends all that goes on for a task: its turns, its review question, its subtasks and its tickets.
    fn halt(&self, task: &Task) -> Result<()> {
        for turn in self.store.turns_to_come(task.id)? {
            match turn.state {
                TurnState::Queued | TurnState::Urgent => self.store.set_turn_state(turn.id, TurnState::Dropped)?,
                // A running turn is interrupted, unless a person's message has gone into it.
                TurnState::Running | TurnState::Asking if !turn.thread.audience.is_chat() => {
                    self.sessions.interrupt(&turn)
                }
                _ => {}
            }
            self.store.settle_turn(task.id, turn.id)?;
        }
        self.send_queue.wake(task.chat);
        self.withdraw_question(task)?;
        self.store.open_children(task.id)?.iter().try_for_each(|child| self.cancel(child))?;
        let is_its_own = |ticket: &Ticket| Ok(self.store.turn(ticket.opener.turn)?.thread.task == Some(task.id));
        // A blocked task may go on and then needs its helpers, so its tickets stay open.
        if task.state == TaskState::Blocked {
            return Ok(());
        }
        self.tidy_worktree(task)?;
        self.close_tickets(is_its_own, report::after(&task.report, "RESULT").unwrap_or_default())
    }

    fn show(&self, task: &Task, from: SessionId, to: SessionId, words: &str) -> Result<()> {
        if self.store.policy(task.chat)?.top_only {
            return Ok(());
        }
        let text = format!(".{} → .{}\n{}", self.name(from)?, self.name(to)?, clip(&redact_known(words), SHOWN_CHARS));
        self.send_queue.post(task.chat, &Post::text(Purpose::Notice, text)).map(drop)
    }

    fn name(&self, session: SessionId) -> Result<String> {
        self.store.session(session).map(|session| session.name)
    }
}

pub fn is_under_way(task: &Task) -> bool {
    task.state.is_active() || is_asking(task)
}

pub fn is_asking(task: &Task) -> bool {
    task.state == TaskState::Blocked && matches!(task.problem, Some(TaskProblem::Need(_)))
}
