//! A snapshot: the list of a workspace's files at one checkpoint, as it is held in memory.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use cap_std::fs::{Metadata, MetadataExt};
use serde::{Deserialize, Serialize};

use super::objects::Commit;
use crate::base::model::{FileEdit, FileType, ObjectId, Time, Version};

/// How far a file's time may lag behind the clock: by a tick of the kernel, or where only whole seconds are kept.
pub const TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// The state of a folder, and of a file that has yet to be read.
pub(super) const WITHOUT_BLOB: State = State::Recorded(ObjectId([0; 20]));

/// The files of a workspace at one checkpoint. Snapshots share the folders that have not changed between them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Snapshot {
    pub commit: Commit,
    /// Each folder that was entered, by its path from the workspace.
    pub(super) folders: BTreeMap<OsString, Arc<Folder>>,
}

/// What one folder holds.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Folder {
    /// Its own stamp as it was listed, if any change to its names is sure to change that.
    pub stamp: Option<Stamp>,
    /// A hash of the ignore rules that held there. While it stays, so does each entry's `is_ignored`.
    pub rules: u64,
    /// They are sorted by name.
    pub entries: Vec<Entry>,
}

/// One file, link or folder.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: OsString,
    pub stamp: Stamp,
    pub state: State,
    /// An ignore rule matches it. It is recorded all the same if git tracks it.
    pub(super) is_ignored: bool,
    /// It was written so shortly before it was read that a further write might not change its stamp.
    pub(super) is_fresh: bool,
}

/// What a checkpoint has of an entry.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum State {
    Recorded(ObjectId),
    Ignored,
    /// It is too large, or cannot be read.
    Unread,
    /// It is no part of the project: `.git`, wecrew's home, a socket or the like.
    Foreign,
}

/// What `stat` says of a file. Any write changes it. In a snapshot that was loaded from its commit, only the mode is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub mode: u32,
    pub inode: u64,
    pub size: u64,
    pub modified: Time,
    pub changed: Time,
    /// Its file system keeps no fractions of a second.
    is_coarse: bool,
}

/// A path whose entries differ between two snapshots.
pub struct Difference<'a> {
    pub path: PathBuf,
    pub old: Option<&'a Entry>,
    pub new: Option<&'a Entry>,
}

impl Stamp {
    pub fn of(about: &Metadata) -> Stamp {
        Stamp {
            mode: about.mode(),
            inode: about.ino(),
            size: about.len(),
            modified: Time::of_file(about.mtime(), about.mtime_nsec()),
            changed: Time::of_file(about.ctime(), about.ctime_nsec()),
            is_coarse: about.ctime_nsec() == 0,
        }
    }

    pub(super) fn of_mode(mode: u32) -> Stamp {
        Stamp { mode, ..Stamp::default() }
    }

    /// Returns the latest time at which the last change can have been made.
    pub fn changed_by(&self) -> Time {
        self.changed + if self.is_coarse { COARSE_TICK } else { TICK }
    }

    /// Whether a folder with this stamp at this time will get another when a name in it changes. That is not relied on
    /// where times are coarse, as on FAT and some network drives.
    pub(super) fn vouches_for_names(&self, now: Time) -> bool {
        !self.is_coarse && self.changed_by() < now
    }

    pub fn is(&self, kind: FileType) -> bool {
        FileType::of(self.mode) == kind
    }
}

impl Entry {
    pub fn version(&self) -> Option<Version> {
        let State::Recorded(id) = self.state else { return None };
        // No system heeds a link's permissions, and they cannot be set everywhere.
        Some(Version { id, mode: if self.stamp.is(FileType::Link) { FileType::Link as u32 } else { self.stamp.mode } })
    }
}

impl Folder {
    pub fn entry(&self, name: &OsStr) -> Option<&Entry> {
        self.entries.binary_search_by(|entry| entry.name.as_os_str().cmp(name)).ok().map(|at| &self.entries[at])
    }
}

impl Difference<'_> {
    pub fn edit(&self) -> FileEdit {
        FileEdit::new(self.path.clone(), self.old.and_then(Entry::version), self.new.and_then(Entry::version))
    }
}

impl Snapshot {
    pub fn entry(&self, path: &Path) -> Option<&Entry> {
        self.folders.get(path.parent()?.as_os_str())?.entry(path.file_name()?)
    }

    pub fn version(&self, path: &Path) -> Option<Version> {
        self.entry(path)?.version()
    }

    /// Returns why the checkpoint leaves out this path, or a folder above it, if it does.
    pub fn left_out(&self, path: &Path) -> Option<State> {
        let nearest = path.ancestors().find_map(|above| self.entry(above))?;
        nearest.version().is_none().then_some(nearest.state)
    }

    /// Lists all entries, each with its folder. A folder comes before what it holds.
    pub fn entries(&self) -> impl Iterator<Item = (&Path, &Entry)> {
        self.folders.iter().flat_map(|(path, folder)| folder.entries.iter().map(|entry| (Path::new(path), entry)))
    }

    /// Lists the paths whose entries differ in a later snapshot, in the order of `Path`.
    pub fn differences<'a>(&'a self, later: &'a Snapshot) -> Vec<Difference<'a>> {
        let mut found = Vec::new();
        let new_folders = later.folders.keys().filter(|path| !self.folders.contains_key(*path));
        for path in self.folders.keys().chain(new_folders) {
            let (old, new) = (self.folders.get(path), later.folders.get(path));
            if old.zip(new).is_some_and(|(old, new)| Arc::ptr_eq(old, new)) {
                continue;
            }
            let entries = |folder: Option<&'a Arc<Folder>>| folder.into_iter().flat_map(|folder| &folder.entries);
            let find = |folder: Option<&'a Arc<Folder>>, like: &Entry| folder?.entry(&like.name);
            for entry in entries(old).chain(entries(new).filter(|entry| find(old, entry).is_none())) {
                let (old, new) = (find(old, entry), find(new, entry));
                let gist = |entry: &Entry| (entry.state, entry.version().ok_or(entry.stamp));
                if old.map(gist) != new.map(gist) {
                    found.push(Difference { path: Path::new(path).join(&entry.name), old, new });
                }
            }
        }
        found.sort_by(|one, other| one.path.cmp(&other.path));
        found
    }

    /// Returns this snapshot with some paths as a later one has them. Its `commit` then no longer has all its files.
    pub fn updated(&self, paths: &[PathBuf], later: &Snapshot) -> Snapshot {
        let mut updated = self.clone();
        for path in paths.iter().flat_map(|path| path.ancestors()) {
            let Some((folder, entry)) = path.parent().zip(later.entry(path)) else { continue };
            let entries = &mut Arc::make_mut(updated.folders.entry(folder.into()).or_default()).entries;
            match entries.binary_search_by(|known| known.name.cmp(&entry.name)) {
                Ok(at) => entries[at] = entry.clone(),
                Err(at) => entries.insert(at, entry.clone()),
            }
        }
        updated
    }

    /// Lists the edits that lead to a later snapshot. A file that either one leaves out has none, as it was there all
    /// the same: ceasing to ignore `.env` does not create it.
    pub fn edits_to(&self, later: &Snapshot) -> Vec<FileEdit> {
        let is_known = |edit: &FileEdit| self.left_out(&edit.path).or(later.left_out(&edit.path)).is_none();
        self.differences(later).iter().map(Difference::edit).filter(is_known).collect()
    }
}
