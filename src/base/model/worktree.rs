//! Git worktrees that wecrew makes, so that sessions can work in one repository at once.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{CrewId, FileEdit, ObjectId, SessionId, Time, WorktreeId};

/// A copy of a repository's working tree, on a branch of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Worktree {
    pub id: WorktreeId,
    pub crew: CrewId,
    /// The session that it was made for. Others may work in it too.
    pub session: SessionId,
    pub kind: WorktreeKind,
    /// What people call it: that session's name, with a number if that was taken.
    pub name: String,
    /// Its top folder.
    pub folder: PathBuf,
    /// The top folder of the working tree that it was made from, to which its work goes back.
    pub origin: PathBuf,
    /// The session's `workspace` before it moved here.
    pub came_from: Option<PathBuf>,
    pub branch: String,
    /// The commit that its branch began at.
    pub start: String,
    /// Absent while it is being made or removed, when it holds no work.
    pub base: Option<Base>,
}

impl Worktree {
    /// Returns the place in the origin that one of its own paths stands for.
    pub fn in_origin(&self, path: &Path) -> PathBuf {
        self.origin.iter().chain(path.strip_prefix(&self.folder).unwrap_or(Path::new(""))).collect()
    }
}

/// Why a worktree was made, which decides when it is merged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorktreeKind {
    /// A person asked for it, and merges it.
    Own,
    /// A ticket's member got it by default. It is merged when the member reports.
    Member,
    /// Like `Member`, but it was asked for, so the task does not run without it.
    Helper,
    /// Only the reviewer's promised files are taken from it.
    Reviewer,
    /// It is merged when the hub's task is accepted.
    Hub,
}

/// The state from which a worktree's work is reckoned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Base {
    /// The checkpoint of the worktree as it was made, and then those that hold the versions in `merged`.
    pub commits: Vec<ObjectId>,
    pub ready_at: Time,
    /// The files that have been merged since. Each one's `new` takes the place of its version in that checkpoint.
    /// A doubtful one has been given conflict markers in the worktree.
    pub merged: Vec<FileEdit>,
    /// The chat has been told that the worktree is kept for its work.
    pub is_reported: bool,
}

/// What a project asks to have done in each new worktree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    /// Ignored files and folders to copy, as paths from the repository's top.
    pub copy: Vec<String>,
    /// A shell command to run there.
    pub setup: Option<String>,
}
