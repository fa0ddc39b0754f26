//! Lists what is in an outbox's dated folders.

use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, MetadataExt};

use crate::base::model::{FileStamp, OUTBOX_FOLDER, SessionId, Time, outbox_session};

/// A scan stops at this many entries, so that a huge folder cannot hold up every turn.
pub(super) const MOST_ENTRIES: usize = 20_000;
const DEEPEST: usize = 10;

/// A file or link that a scan has found in the outbox.
#[derive(Clone)]
pub struct Entry {
    /// Relative to the workspace.
    pub path: PathBuf,
    pub kind: EntryKind,
    pub size: u64,
    pub stamp: FileStamp,
    /// The inode's change time, which a move or a copy that keeps dates cannot put in the past.
    pub changed_at: Time,
    /// The session whose folder it is in. Absent for a loose file, which is in a dated folder but in no session's.
    pub session: Option<SessionId>,
}

/// Whether an entry is an ordinary file or a symbolic link, which is never sent.
#[derive(Clone, Copy)]
pub enum EntryKind {
    File,
    Link,
}

impl Entry {
    /// Returns the path in the form in which it is stored.
    pub(super) fn key(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}

/// Returns the entries, oldest first. It leaves out hidden files, repositories, whatever cannot be read, and the loose
/// files of an outbox that wecrew did not make.
pub fn scan(workspace: &Path) -> Vec<Entry> {
    scan_for(workspace, None)
}

/// Scans as `scan` does, and given a session, leaves out the other sessions' folders.
pub(super) fn scan_for(workspace: &Path, session: Option<SessionId>) -> Vec<Entry> {
    let mut found = Vec::new();
    if let Ok(root) = super::open(workspace)
        && root.symlink_metadata(OUTBOX_FOLDER).is_ok_and(|outbox| outbox.is_dir())
    {
        let takes_loose = super::folder::is_ours(workspace);
        let is_wanted =
            |path: &Path| outbox_session(path).map_or(takes_loose, |owner| session.is_none_or(|it| it == owner));
        walk(&root, Path::new(OUTBOX_FOLDER), &is_wanted, &mut found);
    }
    found.sort_by(|a, b| (a.changed_at, &a.path).cmp(&(b.changed_at, &b.path)));
    found
}

pub(super) fn is_date(name: &str) -> bool {
    name.len() == 10 && name.parse::<jiff::civil::Date>().is_ok()
}

pub(super) fn stamp(about: &Metadata) -> FileStamp {
    FileStamp {
        inode: about.ino(),
        size: about.len(),
        modified_at: Time::of_file(about.mtime(), about.mtime_nsec()),
        created_at: about.created().ok().map(|time| time.into_std().into()),
    }
}

fn walk(workspace: &Dir, folder: &Path, is_wanted: &dyn Fn(&Path) -> bool, found: &mut Vec<Entry>) {
    let depth = folder.components().count();
    for child in workspace.read_dir(folder).into_iter().flatten().flatten() {
        let (path, name) = (folder.join(child.file_name()), child.file_name().to_string_lossy().into_owned());
        if found.len() >= MOST_ENTRIES {
            return;
        }
        if name.starts_with('.') || !(if depth == 1 { is_date(&name) } else { is_wanted(&path) }) {
            continue;
        }
        let Ok(about) = workspace.symlink_metadata(&path) else { continue };
        let session = outbox_session(folder);
        if about.is_dir() {
            if depth < DEEPEST && workspace.symlink_metadata(path.join(".git")).is_err() {
                walk(workspace, &path, is_wanted, found);
            }
        } else if depth > 1 && (about.is_file() || about.is_symlink()) && session == outbox_session(&path) {
            found.push(Entry {
                kind: if about.is_file() { EntryKind::File } else { EntryKind::Link },
                size: about.len(),
                stamp: stamp(&about),
                changed_at: Time::of_file(about.ctime(), about.ctime_nsec()),
                session,
                path,
            });
        }
    }
}
