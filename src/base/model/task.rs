//! Types for tasks: work that is given to a session and has an outcome. Hand-overs, tickets' members, pipelines' steps
//! and the hub's tasks are all tasks.

use serde::{Deserialize, Serialize};

use super::{Caller, ChatId, Memory, Person, PersonId, ProposalId, SessionId, TaskId, TicketId, Time, TurnId};

/// A piece of work that is given to a worker session, and tracked until it has an outcome.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    pub kind: TaskKind,
    /// The session that gave it. Absent when a program or the daemon gave it.
    pub giver: Option<Giver>,
    pub worker: SessionId,
    pub person: Person,
    /// Where its approvals and files go.
    pub chat: ChatId,
    /// The task that its giver was working on.
    pub parent: Option<TaskId>,
    pub ticket: Option<TicketId>,
    /// How deeply it is nested in other tasks: 1 if it has no parent.
    pub depth: u32,
    pub objective: String,
    /// Files that must exist in the worker's workspace when it is done.
    pub deliverables: Vec<String>,
    /// The kind of worktree that it is done in, if any. A reviewer's task has that kind even where there can be none.
    pub worktree: Option<super::WorktreeKind>,
    pub state: TaskState,
    /// What the worker said last.
    pub report: String,
    pub problem: Option<TaskProblem>,
    /// How many reminders have been sent since its state last changed: to its worker, or in review to its person.
    pub reminders: u32,
    pub created_at: Time,
    pub changed_at: Time,
}

impl Task {
    /// Returns its objective's first paragraph, which names it. The terms of a hub task follow that.
    pub fn opening(&self) -> &str {
        self.objective.trim_start().split("\n\n").next().unwrap_or_default()
    }

    /// Returns whether a person may start another attempt, with feedback or with the answer to its `NEED:`.
    pub fn can_be_sent_back(&self) -> bool {
        let has_ended = matches!(self.state, TaskState::NeedsReview | TaskState::Blocked | TaskState::Failed);
        let is_asking = matches!(self.problem, Some(TaskProblem::Need(_)));
        has_ended && (is_asking || matches!(self.kind, TaskKind::Dispatch | TaskKind::Hub))
    }
}

/// Who gave, answered, sent back, accepted or cancelled a task.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decider {
    Person {
        person: PersonId,
        chat: ChatId,
    },
    /// That session's agent.
    Session(SessionId),
    /// A program that uses the hub.
    Hub,
}

impl Decider {
    pub fn of(caller: &Caller) -> Decider {
        match caller.turn {
            Some(_) => Decider::Session(caller.session),
            None => Decider::Person { person: caller.person.id, chat: caller.chat.id },
        }
    }
}

/// The session that handed out a task or opened a ticket, and the turn in which it did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Giver {
    pub session: SessionId,
    /// The turn that handed it out, whose chat and audience the receipt inherits.
    pub turn: TurnId,
}

/// The kind of a task, which says where its result goes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskKind {
    /// Back to the giver, as a new turn.
    HandOver,
    /// On to the next step of its ticket's pipeline. Both count from zero.
    Step { round: u32, index: usize },
    /// To the person, for their yes or no.
    Dispatch,
    /// To the program that asks for it.
    Hub,
    /// Into a shared memory, if that still reads as `base`.
    Merge { memory: Memory, base: String, last: ProposalId },
}

// Where a task is in its life, from queued to closed.
/// A blocked task goes on only when someone says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskState {
    Queued,
    Working,
    Blocked,
    NeedsReview,
    Accepted,
    // Its result has been passed on, and nobody reviews it. The schema is the hub's, whose tasks are all reviewed.
    #[schemars(skip)]
    Returned,
    Failed,
    Cancelled,
}

impl TaskState {
    /// Returns whether the worker still owes a result.
    pub fn is_active(self) -> bool {
        matches!(self, TaskState::Queued | TaskState::Working)
    }

    pub fn is_open(self) -> bool {
        self.is_active() || matches!(self, TaskState::Blocked | TaskState::NeedsReview)
    }
}

/// Why a task has no proper result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskProblem {
    /// The worker asks this.
    Need(String),
    TimedOut,
    /// The daemon went away while it ran.
    CutOff,
    /// The agent's process died.
    Died(String),
    /// The model call failed, the agent did not start, or the budget is spent.
    Failed(String),
    /// Somebody stopped the worker.
    Stopped,
    Withdrawn,
    /// It said nothing, even when asked.
    Silent,
    /// It was sent back once, and these deliverables, or else its `RESULT:`, are still missing.
    Incomplete(Vec<String>),
    /// It was sent back once, and its output still does not fit, for this reason.
    Misfit(String),
    /// The app in which its worker runs could not be set to work, for this reason.
    Unreachable(String),
}

/// A group of tasks that one session opens for a common goal.
#[derive(Clone, Debug, PartialEq)]
pub struct Ticket {
    pub id: TicketId,
    pub opener: Giver,
    pub title: String,
    /// The order in which its members work. If absent, they work side by side.
    pub pipeline: Option<Pipeline>,
    pub opened_at: Time,
    /// Its conclusion and the time at which it was closed. Absent while it is open.
    pub conclusion: Option<(String, Time)>,
}

/// Steps that sessions carry out one after another, for at most `rounds` rounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub steps: Vec<PipelineStep>,
    pub rounds: u32,
    /// A condition for stopping early, which the last step's worker judges.
    pub until: Option<String>,
}

/// One step of a pipeline: the session that does it, and its instructions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PipelineStep {
    pub worker: SessionId,
    pub task: String,
}
