//! Lists what is in an outbox's dated folders.

use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, MetadataExt};

use super::FOLDER;
use crate::model::{SessionId, Time};

/// An agent that unpacks a whole project here should not bury the chat in it.
const MOST_ENTRIES: usize = 1000;
const DEEPEST: usize = 10;

pub struct Entry {
    /// Relative to the workspace.
    pub path: PathBuf,
    pub kind: EntryKind,
    pub size: u64,
    /// The inode's change time, which a move or a copy that keeps dates cannot put in the past.
    pub changed_at: Time,
    /// Absent for a loose file.
    pub session: Option<SessionId>,
}

pub enum EntryKind {
    File,
    Link,
}

/// Oldest first. Hidden files are left out, and so is whatever cannot be read.
pub fn scan(workspace: &Path) -> Vec<Entry> {
    let mut found = Vec::new();
    if let Ok(workspace) = super::open(workspace)
        && workspace.symlink_metadata(FOLDER).is_ok_and(|outbox| outbox.is_dir())
    {
        walk(&workspace, Path::new(FOLDER), &mut found);
    }
    found.sort_by(|a, b| (a.changed_at, &a.path).cmp(&(b.changed_at, &b.path)));
    found
}

pub(super) fn changed_at(seconds: i64, nanoseconds: i64) -> Time {
    Time(seconds * 1000 + nanoseconds / 1_000_000)
}

pub(super) fn is_date(name: &str) -> bool {
    name.len() == 10 && name.parse::<jiff::civil::Date>().is_ok()
}

fn walk(workspace: &Dir, folder: &Path, found: &mut Vec<Entry>) {
    let depth = folder.components().count();
    for child in workspace.read_dir(folder).into_iter().flatten().flatten() {
        let (name, Ok(about)) = (child.file_name(), child.metadata()) else { continue };
        let (path, name) = (folder.join(&name), name.to_string_lossy());
        let is_dated = about.is_dir() && is_date(&name);
        if found.len() >= MOST_ENTRIES || name.starts_with('.') || (depth == 1 && !is_dated) {
            continue;
        }
        if about.is_dir() && depth < DEEPEST {
            walk(workspace, &path, found);
        } else if about.is_file() || about.is_symlink() {
            let own_folder =
                folder.iter().nth(2).and_then(|name| name.to_str()?.strip_prefix("session-")?.parse().ok());
            found.push(Entry {
                kind: if about.is_file() { EntryKind::File } else { EntryKind::Link },
                size: about.len(),
                changed_at: changed_at(about.ctime(), about.ctime_nsec()),
                session: own_folder.map(SessionId),
                path,
            });
        }
    }
}
