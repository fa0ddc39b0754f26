//! Versions of files in wecrew's object store, and the sets of edits that `/undo` and `/redo` take back and forth.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ChangeSetId, CrewId, SessionId, Time, TurnId};

/// The name of a git object in wecrew's own store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct ObjectId(pub [u8; 20]);

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl From<ObjectId> for String {
    fn from(id: ObjectId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for ObjectId {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<ObjectId, Self::Error> {
        hex::FromHex::from_hex(text).map(ObjectId)
    }
}

/// One state of a file, link or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    /// The blob with the file's bytes or the link's target. A folder's is all zeros.
    pub id: ObjectId,
    /// The type and the permissions, as `stat` gives them.
    pub mode: u32,
}

/// The type of a folder's entry. Each value is that type's bits in a mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    File = 0o100_000,
    Link = 0o120_000,
    Folder = 0o040_000,
    /// A socket, a pipe or a device.
    Special = 0,
}

impl FileType {
    pub fn of(mode: u32) -> FileType {
        let usual = [FileType::File, FileType::Link, FileType::Folder];
        usual.into_iter().find(|kind| *kind as u32 == mode & 0o170_000).unwrap_or(FileType::Special)
    }
}

impl Version {
    pub fn is(self, kind: FileType) -> bool {
        FileType::of(self.mode) == kind
    }
}

/// The change of one path from one version to another. An absent version means that nothing is there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEdit {
    #[serde(with = "any_path")]
    pub path: PathBuf,
    pub old: Option<Version>,
    pub new: Option<Version>,
    /// It may hold someone else's work, so taking it back needs a yes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_doubtful: bool,
}

impl FileEdit {
    pub fn new(path: PathBuf, old: Option<Version>, new: Option<Version>) -> FileEdit {
        FileEdit { path, old, new, is_doubtful: false }
    }

    pub fn reversed(&self) -> FileEdit {
        FileEdit { old: self.new, new: self.old, ..self.clone() }
    }

    /// Whether it concerns only a folder, which is not worth a mention.
    pub fn is_of_folder(&self) -> bool {
        self.old.into_iter().chain(self.new).all(|version| version.is(FileType::Folder))
    }

    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

/// Edits to the files of one folder.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edits {
    /// The crew whose object store has the versions.
    pub crew: CrewId,
    pub folder: PathBuf,
    pub files: Vec<FileEdit>,
    /// The commits that keep those versions from being pruned.
    pub commits: Vec<ObjectId>,
}

impl Edits {
    /// Returns the edits that people are told of, which are all but those of folders.
    pub fn of_files(&self) -> impl Iterator<Item = &FileEdit> {
        self.files.iter().filter(|edit| !edit.is_of_folder())
    }
}

/// What one turn, merge or shell command did to a folder.
#[derive(Clone, Debug, PartialEq)]
pub struct ChangeSet {
    pub edits: Edits,
    /// The sessions that can undo it: the one that did the work, and those that handed it down.
    pub owners: Vec<SessionId>,
    /// The turn that began the chain of work. Sets with the same root are undone together.
    pub root: Option<TurnId>,
    /// The shell command that did it, if the owner ran one.
    pub command: Option<String>,
    pub heads: Heads,
    /// The files that changed too, but that no checkpoint has.
    pub unrecorded: Vec<String>,
    pub began_at: Time,
    pub ended_at: Time,
}

/// What a project's own repository has checked out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub commit: String,
    /// Absent if the commit is checked out by itself.
    pub branch: Option<String>,
}

/// What was checked out before and after some work. Each is absent where there was no repository or no commit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Heads {
    pub before: Option<Head>,
    pub after: Option<Head>,
}

/// Whether change sets are taken back or put in again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Undo,
    Redo,
}

impl Direction {
    pub fn opposite(self) -> Direction {
        if self == Direction::Undo { Direction::Redo } else { Direction::Undo }
    }
}

/// A person's answer about edits that cannot be merged.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// What is in the folder stays.
    Keep,
    Overwrite,
}

/// A stored change set with its id.
pub type StoredChangeSet = (ChangeSetId, ChangeSet);

/// Stores a path whether or not it is UTF-8, with percent escapes.
pub mod any_path {
    use std::ffi::OsString;
    use std::os::unix::ffi::{OsStrExt, OsStringExt};
    use std::path::{Path, PathBuf};

    use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
    use serde::{Deserialize, Deserializer, Serializer};

    const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

    pub fn encode(path: &Path) -> String {
        percent_encode(path.as_os_str().as_bytes(), ESCAPED).to_string()
    }

    pub fn decode(text: &str) -> PathBuf {
        OsString::from_vec(percent_decode_str(text).collect()).into()
    }

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&encode(path))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        String::deserialize(deserializer).map(|text| decode(&text))
    }
}
