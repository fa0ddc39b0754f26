//! File jobs: what wecrew itself does to a session's files between two turns, such as undoing or merging.

use serde::{Deserialize, Serialize};

use super::{
    ChangeSetId, ChatId, Direction, Edits, FileJobId, Resolution, SessionId, TaskId, WorktreeId, WorktreeKind,
};
use crate::base::model::PersonId;

/// A request for a file job.
#[derive(Clone, Debug, PartialEq)]
pub struct FileOrder {
    pub session: SessionId,
    /// Who asked for it, or for its task.
    pub person: PersonId,
    /// Where its result is told.
    pub chat: ChatId,
    pub action: FileAction,
    /// The task that it is done for, and that waits for it.
    pub task: Option<TaskId>,
}

/// A stored file job that has yet to end.
#[derive(Clone, Debug, PartialEq)]
pub struct FileJob {
    pub id: FileJobId,
    pub order: FileOrder,
    /// An earlier daemon began it.
    pub was_begun: bool,
    /// What an earlier daemon had begun to write for it.
    pub journal: Option<Journal>,
}

/// What a file job does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileAction {
    /// Undoes or redoes the session's latest work. An answer holds only for the change set that it was asked about.
    Turn {
        direction: Direction,
        answer: Option<(ChangeSetId, Resolution)>,
    },
    /// Moves the session into a new worktree.
    Enter(WorktreeKind),
    Merge {
        worktree: WorktreeId,
        conflicts: OnConflict,
    },
    Discard(WorktreeId),
    /// Removes a worktree that nobody needs any more, unless it has work that is not merged.
    Tidy(WorktreeId),
}

impl FileAction {
    /// Whether the turns that are queued already run before it.
    pub fn waits_for_queue(self) -> bool {
        matches!(self, FileAction::Enter(_) | FileAction::Merge { conflicts: OnConflict::Ask, .. })
    }
}

/// What a merge does about the files that conflict. The others are merged in any case.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OnConflict {
    Ask,
    /// Writes both versions into the worktree's copy, between markers, for its agent to resolve.
    Mark,
    Resolve(Resolution),
}

/// The edits that a file job has decided on. It is stored before any file is written, so that a crash can be made good.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Journal {
    pub rewrites: Vec<Edits>,
    /// The edits have been made and recorded, and only the removal of the worktree is left to do.
    pub is_done: bool,
    /// For an undo or a redo, the change sets that it turns.
    pub sets: Vec<ChangeSetId>,
    /// For a merge, how the worktree's base moves on if those edits succeed.
    pub base: Option<Edits>,
    /// For a merge, the worktree's edits that lost against the project's.
    pub dropped: Option<Edits>,
    /// For a merge, the files that have conflict markers in the worktree.
    pub marked: Vec<String>,
    /// The files in which another's edit is kept by a clean merge.
    pub merged: Vec<String>,
    /// The files that stay as they are.
    pub left: Vec<String>,
}
