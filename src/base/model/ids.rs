//! Row numbers, one type for each kind of thing, so that they cannot be mixed up.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids!(
    ApprovalId,
    RuleId,
    AttachmentId,
    BatchId,
    CallId,
    ChangeSetId,
    ChatId,
    ChunkId,
    ConversationId,
    CrewId,
    DeliveryId,
    DocumentId,
    FileJobId,
    LineId,
    MediaJobId,
    MessageId,
    PersonId,
    ProposalId,
    QuestionId,
    ScheduleId,
    SendId,
    SessionId,
    ShellRunId,
    TaskId,
    TicketId,
    TurnId,
    WorktreeId
);

// The first migration makes these rows.
pub const OWNER: PersonId = PersonId(1);
pub const OWNER_CREW: CrewId = CrewId(1);
pub const TERMINAL_CHAT: ChatId = ChatId(1);
/// The web page's chat with the default session. Every other session has one of its own, and as a peer this stands for
/// them all.
pub const WEB_CHAT: ChatId = ChatId(0);
