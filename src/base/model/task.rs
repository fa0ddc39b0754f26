//! Work that is given to a session and has an outcome: hand-overs, tickets' members, pipelines' steps and the hub's tasks.

use serde::{Deserialize, Serialize};

use super::{ChatId, Memory, Person, ProposalId, SessionId, TaskId, TicketId, Time, TurnId};

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    pub kind: TaskKind,
    /// Absent when a program or the daemon gave it.
    pub giver: Option<Giver>,
    pub worker: SessionId,
    pub person: Person,
    /// Where its approvals and files go.
    pub chat: ChatId,
    /// The task that its giver was working on.
    pub parent: Option<TaskId>,
    pub ticket: Option<TicketId>,
    /// 1 without a parent.
    pub depth: u32,
    pub objective: String,
    /// Files that must exist in the worker's workspace when it is done.
    pub deliverables: Vec<String>,
    pub state: TaskState,
    /// What the worker said last.
    pub report: String,
    pub setback: Option<TaskProblem>,
    /// Since its state last changed: to its worker, or in review to its person.
    pub reminders: u32,
    pub created_at: Time,
    pub changed_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Giver {
    pub session: SessionId,
    /// The turn that handed it out, whose chat and audience the receipt inherits.
    pub turn: TurnId,
}

/// Where the result goes.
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
    /// The worker owes a result.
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
}

/// Tasks that belong together.
#[derive(Clone, Debug, PartialEq)]
pub struct Ticket {
    pub id: TicketId,
    pub opener: Giver,
    pub title: String,
    /// Absent: its members work side by side.
    pub pipeline: Option<Pipeline>,
    pub opened_at: Time,
    /// With the time at which it was closed.
    pub conclusion: Option<(String, Time)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    pub steps: Vec<PipelineStep>,
    pub rounds: u32,
    /// The last step's worker judges it.
    pub until: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PipelineStep {
    pub worker: SessionId,
    pub task: String,
}
