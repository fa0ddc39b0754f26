//! The domain model: the plain data types that all layers share. Nothing here does I/O.

mod action;
mod agent;
mod approval;
mod caller;
mod changes;
mod chat;
mod checkpoint;
mod confinement;
mod coverage;
mod delivery;
mod document;
mod file_job;
mod history;
mod hub;
mod ids;
mod inbound;
mod media;
mod outbox;
mod period;
mod provider;
mod question;
mod schedule;
mod secret;
mod session;
mod settings;
mod task;
mod team;
mod time;
mod token;
mod tool;
mod usage;
mod worktree;

pub use action::Action;
pub use agent::{Ability, ApprovalGap, Effort, HandStarted, Lineage, ModelChoice, PastConversation, RateWindow, Tier};
pub use approval::{
    Approval, CallPart, Concern, Decision, Grant, Mode, Pattern, Recovery, Rule, Substitution, Touch, Trigger,
};
pub use caller::Caller;
pub use changes::{ChangeKind, Changes, Detail, Evidence, FileChange, Hunk, Patch, Sign};
pub use chat::{
    Binding, CHAT_ALIASES, ChannelKind, Chat, Guest, Login, Membership, Newcomer, Person, Role, UseDocuments, Verbosity,
};
pub use checkpoint::{
    ChangeSet, Direction, Edits, FileEdit, FileType, Head, Heads, ObjectId, Resolution, StoredChangeSet, Version,
    any_path,
};
pub use confinement::{Exemption, Gap, RunsAs};
pub use coverage::Coverage;
pub use delivery::{
    Allowance, Cover, Delivery, DeliveryState, Doubt, Form, Limits, Origin, OutFile, Outbound, Payload, Post, Purpose,
    Quota, StoredSend, Uploaded,
};
pub use document::{Caveat, Document, DocumentState, Place, READER, Table, Unread};
pub use file_job::{FileAction, FileJob, FileOrder, Journal, OnConflict};
pub use history::{CallSummary, Line, Peer, Said, Shown, Talk};
pub use hub::{Artifact, ArtifactKind, Check, CheckOutcome, HubEvent, HubTask, OutputKind, Terms};
pub use ids::{
    ApprovalId, AttachmentId, BatchId, CallId, ChangeSetId, ChatId, ChunkId, ConversationId, CrewId, DeliveryId,
    DocumentId, FileJobId, LineId, MediaJobId, MessageId, OWNER, OWNER_CREW, PersonId, ProposalId, QuestionId, RuleId,
    ScheduleId, SendId, SessionId, ShellRunId, TERMINAL_CHAT, TaskId, TicketId, TurnId, WEB_CHAT, WorktreeId,
};
pub use inbound::{Attachment, Download, FileKind, Inbound, Message, Quote, RemoteFile, Screen, Unreadable};
pub use media::{EditRequest, MediaJob};
pub use outbox::{Deliverable, FileStamp, OUTBOX_FOLDER, OutboxListing, outbox_session};
pub use period::Period;
pub use provider::{Destination, Interruption, Outage, Remedy, Retry};
pub use question::{Choice, GivenAnswer, Question, Subject};
pub use schedule::{
    Consent, FileState, Job, LastResult, Progress, Reach, Run, Schedule, SchedulePlan, ScheduleVerb, Skip, Unclear,
    UseSchedule,
};
pub use secret::Secret;
pub use session::{
    Audience, Cause, Conversation, DEFAULT_SESSION, Name, Quoted, Request, Session, SessionKind, Spent, Thread,
    Trouble, Turn, TurnState, Work, fold, is_quiet,
};
pub use settings::{SettingEdit, Written};
pub use task::{Decider, Giver, Pipeline, PipelineStep, Task, TaskKind, TaskProblem, TaskState, Ticket};
pub use team::{Memory, Policy, Urgency};
pub use time::Time;
pub use token::TokenKind;
pub use tool::{ToolEffect, ToolUse};
pub use usage::{AgentState, BorrowedTurn, ModelName, Pricing, Spending, Usage};
pub use worktree::{Base, Setup, Worktree, WorktreeKind};

#[cfg(test)]
mod tests {
    use serde::de::DeserializeOwned;
    use serde_json::{Value, json};

    use super::*;

    fn survives<T: DeserializeOwned + serde::Serialize>(stored: Value) {
        let read: T = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(serde_json::to_value(read).unwrap(), stored);
    }

    #[test]
    fn stored_names_that_differ_from_the_codes_are_read_and_written() {
        survives::<Cause>(json!("desk"));
        survives::<CallPart>(json!({"deed": 1}));
        survives::<ToolUse>(json!({"id": "1", "name": "read", "input": null, "deeds": [{"read": "a.txt"}]}));
        survives::<HandStarted>(json!({"seat": "/a", "agent": "omp", "workspace": "/b", "history": "c", "pane": "%1"}));
        let reach = json!({"person": 1, "chat": null, "workspace": null, "check": "true"});
        survives::<Subject>(json!({"schedule_leave": {"schedule": 1, "reach": reach}}));
    }
}
