//! The changes that a turn made to the files of its workspace, with their diffs.

use serde::{Deserialize, Serialize};

/// The list of files that one turn changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub files: Vec<FileChange>,
    /// How many more files changed than `files` lists.
    pub unlisted: usize,
    /// How many files changed that may just as well be someone else's work. They are not among the others.
    #[serde(default)]
    pub undecided: usize,
}

impl Changes {
    pub fn count(&self) -> usize {
        self.files.len() + self.unlisted
    }

    /// Adds a later turn's changes. A file that both changed is listed once, with both diffs one after the other.
    pub fn add(&mut self, later: Changes) {
        (self.unlisted, self.undecided) = (self.unlisted + later.unlisted, self.undecided + later.undecided);
        for file in later.files {
            match self.files.iter_mut().find(|earlier| earlier.path == file.path) {
                Some(earlier) => earlier.add(file),
                None => self.files.push(file),
            }
        }
    }

    pub fn followed_by(mut self, later: Changes) -> Changes {
        self.add(later);
        self
    }
}

/// One changed file: what happened to it, its diff, and why the change counts as the turn's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// Relative to the workspace.
    pub path: String,
    pub kind: ChangeKind,
    pub detail: Detail,
    #[serde(default)]
    pub evidence: Evidence,
}

/// Why a change counts as the turn's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evidence {
    /// The file changed only while the call with this key ran, which named it.
    Call(String),
    /// It changed only while calls ran that named it.
    Calls,
    /// It changed while one of the turn's commands ran, but a person may have saved it just then.
    Likely,
    /// Who changed the file is not on record: the change is no turn's, or the first release stored it.
    #[default]
    Unrecorded,
}

impl FileChange {
    /// Adds a later change of the same file, whose diff follows this one's.
    pub fn add(&mut self, later: FileChange) {
        if later.kind == ChangeKind::Deleted || self.kind == ChangeKind::Deleted {
            self.kind = ChangeKind::between(true, later.kind != ChangeKind::Deleted);
        }
        match (&mut self.detail, later.detail) {
            (Detail::Lines(patch), Detail::Lines(more)) => {
                (patch.added, patch.removed) = (patch.added + more.added, patch.removed + more.removed);
                patch.cut += more.cut;
                patch.hunks.extend(more.hunks);
            }
            (detail @ Detail::Lines(_), other) => *detail = other,
            _ => {}
        }
    }

    /// Returns whether the turn's calls named the file. Whoever has a link to the turn sees only those.
    pub fn is_named(&self) -> bool {
        matches!(self.evidence, Evidence::Call(_) | Evidence::Calls)
    }

    pub fn patch(&self) -> Option<&Patch> {
        if let Detail::Lines(patch) = &self.detail { Some(patch) } else { None }
    }
}

/// What happened to a changed file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Edited,
    Added,
    Deleted,
    Moved { from: String },
}

impl ChangeKind {
    /// Returns the kind of a change, given whether the file was there before it and is there after it.
    pub fn between(was_there: bool, is_there: bool) -> ChangeKind {
        match (was_there, is_there) {
            (false, _) => ChangeKind::Added,
            (true, true) => ChangeKind::Edited,
            (true, false) => ChangeKind::Deleted,
        }
    }
}

/// A changed file's diff, or the reason why there is none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Lines(Patch),
    /// It holds credentials, so it was not read.
    Secret,
    Binary,
    /// Someone else changed it during the turn too, so its lines are not all the turn's.
    Mixed,
    /// It is too large to compare.
    Unknown,
}

/// The line diff of one file, with its counts of added and removed lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub added: usize,
    pub removed: usize,
    pub hunks: Vec<Hunk>,
    /// How many of the changed lines the hunks leave out.
    pub cut: usize,
    /// A change of the whole file's encoding or line endings, such as `CRLF → LF`, which no line shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversion: Option<String>,
}

/// A stretch of a diff: changed lines, and the unchanged ones around them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    /// Where it begins in the new text, from 1.
    pub line: usize,
    pub lines: Vec<(Sign, String)>,
}

/// Whether a line of a diff is context, added or removed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Kept,
    Added,
    Removed,
}
