//! What a turn did to the files of its workspace.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub files: Vec<FileChange>,
    /// How many more there were.
    pub unlisted: usize,
}

impl Changes {
    pub fn count(&self) -> usize {
        self.files.len() + self.unlisted
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// From the workspace.
    pub path: String,
    pub kind: ChangeKind,
    pub detail: Detail,
}

impl FileChange {
    pub fn patch(&self) -> Option<&Patch> {
        if let Detail::Lines(patch) = &self.detail { Some(patch) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Edited,
    Added,
    Deleted,
    Moved { from: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Lines(Patch),
    /// It holds credentials, so it was not read.
    Secret,
    Binary,
    /// It is too large, or its earlier text was not at hand.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    pub added: usize,
    pub removed: usize,
    pub hunks: Vec<Hunk>,
    /// How many of the changed lines the hunks leave out.
    pub cut: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hunk {
    /// Where it begins in the new text, from 1.
    pub line: usize,
    pub lines: Vec<(Sign, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Kept,
    Added,
    Removed,
}
