//! Converts the types of `base::model` to and from SQLite's column values.

use std::path::{Path, PathBuf};

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer};

use super::{Error, Result};
use crate::base::model::{
    ApprovalId, ArtifactKind, AttachmentId, Audience, BatchId, CallId, ChangeSetId, ChannelKind, ChatId, ChunkId,
    ConversationId, CrewId, DeliveryId, DeliveryState, DocumentId, DocumentState, FileJobId, FileState, Form, LineId,
    MediaJobId, MessageId, PersonId, ProposalId, Purpose, QuestionId, Role, RuleId, RunsAs, ScheduleId, Secret, SendId,
    SessionId, SessionKind, ShellRunId, TaskId, TaskState, TicketId, Tier, Time, TurnId, TurnState, Unreadable,
    Verbosity, WorktreeId, WorktreeKind,
};

macro_rules! integers {
    ($($type:ident),*) => {$(
        impl ToSql for $type {
            fn to_sql(&self, column: Assign) -> Result<()> {
                self.0.to_sql(column)
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_i64().map($type)
            }
        }
    )*};
}

integers!(AttachmentId, BatchId, ChatId, ConversationId, CrewId, DeliveryId, MessageId, PersonId, QuestionId);
integers!(ApprovalId, ProposalId, RuleId, ScheduleId, TaskId, TicketId);
integers!(CallId, ChangeSetId, FileJobId, LineId, ShellRunId, WorktreeId);
integers!(ChunkId, DocumentId, MediaJobId, SendId, SessionId, TurnId, Time);

/// Implements the conversions for types that serialise to a string, which is stored bare so that SQL can compare it.
macro_rules! words {
    ($($type:ident),*) => {$(
        impl ToSql for $type {
            fn to_sql(&self, column: Assign) -> Result<()> {
                let word = serde_json::to_value(self).map_err(|error| Error::ToSqlConversionFailure(error.into()))?;
                word.as_str().to_sql(column)
            }
        }

        impl FromSql for $type {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                serde::Deserialize::deserialize(value.as_str()?.into_deserializer())
                    .map_err(|error: serde::de::value::Error| FromSqlError::other(error))
            }
        }
    )*};
}

words!(ChannelKind, DeliveryState, DocumentState, Form, Purpose, Role, Secret, TurnState, Unreadable, Verbosity);
words!(ArtifactKind, Audience, FileState, RunsAs, SessionKind, TaskState, Tier, WorktreeKind);

/// Wraps a value that is stored as JSON text. SQL's `NULL` is read as JSON's `null`.
pub struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> Result<()> {
        serde_json::to_string(&self.0).map_err(|error| Error::ToSqlConversionFailure(error.into()))?.into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let text = if value == ValueRef::Null { "null" } else { value.as_str()? };
        serde_json::from_str(text).map(Json).map_err(FromSqlError::other)
    }
}

pub fn json<T: DeserializeOwned>(row: &rusqlite::Row, column: usize) -> Result<T> {
    row.get(column).map(|Json(value)| value)
}

pub fn path(row: &rusqlite::Row, column: usize) -> Result<PathBuf> {
    row.get::<_, String>(column).map(PathBuf::from)
}

pub fn path_text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Converts a count to one of SQLite's integers, which are signed. One that is too large becomes the maximum.
pub fn signed(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

pub fn unsigned(row: &rusqlite::Row, column: usize) -> Result<u64> {
    row.get::<_, i64>(column).map(|count| count.max(0) as u64)
}

pub fn count(row: &rusqlite::Row, column: usize) -> Result<usize> {
    unsigned(row, column).map(|count| count as usize)
}
