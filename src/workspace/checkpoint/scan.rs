//! Takes a checkpoint: lists a workspace, and stores the files that have changed since the last one.
//!
//! Everything is opened beneath the workspace's own handle, so no link can lead out of the workspace, however it changes meanwhile.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use cap_std::fs::Dir;

use super::ignore::{self, Repositories, Rules};
use super::limits::{ALWAYS_KEPT, DEEPEST, LARGEST_FILE, LARGEST_WORKSPACE, LONGEST_WAIT, MOST_FILES};
use super::listing::{list, relist};
use super::objects::{Import, id_of};
use super::snapshot::{Difference, Entry, Folder, Snapshot, State, WITHOUT_BLOB};
use super::{Error, Result, Workspace, manifest, read_contents};
use crate::base::model::{FileType, Time};

/// One pass over a workspace.
pub struct Scan<'a> {
    workspace: &'a Workspace,
    last: &'a Snapshot,
    /// Says which paths are to be recorded even if they are ignored.
    is_wanted: &'a dyn Fn(&Path) -> bool,
    repositories: &'a mut Repositories,
    /// The folders that have been listed ahead of the walk.
    listed: HashMap<&'a OsStr, Folder>,
    folders: Vec<(OsString, Folder)>,
    count: usize,
    began: Time,
    deadline: Instant,
}

impl<'a> Scan<'a> {
    pub fn new(
        workspace: &'a Workspace,
        last: &'a Snapshot,
        repositories: &'a mut Repositories,
        is_wanted: &'a dyn Fn(&Path) -> bool,
    ) -> Scan<'a> {
        let (began, deadline) = (Time::now(), Instant::now() + LONGEST_WAIT);
        Scan {
            workspace,
            last,
            is_wanted,
            repositories,
            listed: HashMap::new(),
            folders: Vec::new(),
            count: 0,
            began,
            deadline,
        }
    }

    /// Returns what a checkpoint would hold, but reads and stores no file.
    pub fn list(mut self) -> Result<Snapshot> {
        self.walk_all()?;
        Ok(self.into_snapshot())
    }

    pub fn record(mut self) -> Result<Snapshot> {
        let (root, Scan { workspace, last, .. }) = (self.walk_all()?, &self);
        let (workspace, last) = (*workspace, *last);
        let mut import = workspace.archive.objects.import();
        self.read_new(&root, &mut import)?;
        let mut snapshot = self.into_snapshot();
        let differences = last.differences(&snapshot);
        let is_same = |one: &Difference| {
            one.old.zip(one.new).is_some_and(|(old, new)| old.version().is_none() && old.state == new.state)
        };
        let commit = if last.folders.is_empty() || !differences.iter().all(is_same) {
            let edits: Vec<_> = differences.iter().map(Difference::edit).collect();
            import.commit(last.commit.tree, &edits, &manifest::describe(&workspace.root, &snapshot))?
        } else {
            last.commit
        };
        snapshot.commit = commit;
        Ok(snapshot)
    }

    fn walk_all(&mut self) -> Result<Dir> {
        let (root, rules) = (self.workspace.open()?, Rules::above(self.workspace, self.repositories));
        self.listed = relist(&root, self.last, self.began);
        let top = self.listing(&root, Path::new(""))?;
        self.walk(&root, Path::new(""), top, rules)?;
        self.leave_out_large_files().map(|()| root)
    }

    fn listing(&mut self, root: &Dir, path: &Path) -> io::Result<Folder> {
        self.listed.remove(path.as_os_str()).map_or_else(|| list(root, path, None, self.began), Ok)
    }

    fn walk(&mut self, root: &Dir, path: &Path, mut folder: Folder, mut rules: Rules) -> Result<()> {
        self.count += folder.entries.len();
        if self.count > MOST_FILES {
            return Err(Error::TooLarge);
        }
        self.check_time()?;
        let has = |name: &str| folder.entry(name.as_ref()).is_some();
        rules.enter(self.workspace, self.repositories, ignore::Folder { path, root, has: &has });
        folder.rules = rules.fingerprint;

        let last = self.last.folders.get(path.as_os_str());
        let mut known = last.iter().flat_map(|last| &last.entries).peekable();
        for entry in &mut folder.entries {
            while known.next_if(|known| known.name < entry.name).is_some() {}
            let (known, is_folder) =
                (known.next_if(|known| known.name == entry.name), entry.stamp.is(FileType::Folder));
            let has_verdict = |known: &&Entry| {
                known.stamp.is(FileType::Folder) == is_folder
                    && last.is_some_and(|last| last.rules == rules.fingerprint)
            };
            entry.is_ignored = match known.filter(has_verdict) {
                Some(known) => known.is_ignored,
                None => rules.ignores(self.workspace, &path.join(&entry.name), is_folder),
            };
            entry.state = self.state_of(path, entry, known, &rules);
            if is_folder && entry.state == WITHOUT_BLOB {
                let inner = path.join(&entry.name);
                match self.listing(root, &inner).ok().filter(|_| inner.iter().count() < DEEPEST) {
                    Some(listed) => {
                        self.walk(root, &inner, listed, rules.beneath(entry.name.as_ref(), entry.is_ignored))?
                    }
                    None => entry.state = State::Unread,
                }
            }
        }
        self.folders.push((path.into(), folder));
        Ok(())
    }

    fn state_of(&self, folder: &Path, entry: &Entry, known: Option<&Entry>, rules: &Rules) -> State {
        let (Entry { name, stamp, .. }, Workspace { root, home, .. }) = (entry, self.workspace);
        // git stores nothing under these names.
        let is_gits =
            name.eq_ignore_ascii_case(".git") || stamp.is(FileType::Link) && name.eq_ignore_ascii_case(".gitmodules");
        let is_home = || home.file_name() == Some(name) && root.join(folder).join(name) == *home;
        match known {
            _ if is_gits || stamp.is(FileType::Special) || stamp.is(FileType::Folder) && is_home() => State::Foreign,
            _ if entry.is_ignored && !rules.tracks(name.as_ref()) && !(self.is_wanted)(&folder.join(name)) => {
                State::Ignored
            }
            Some(known) if known.stamp == *stamp && !known.is_fresh && known.version().is_some() => known.state,
            _ => WITHOUT_BLOB,
        }
    }

    fn leave_out_large_files(&mut self) -> Result<()> {
        let is_file = |entry: &Entry| entry.stamp.is(FileType::File) && entry.version().is_some();
        let sizes =
            || self.folders.iter().flat_map(|(_, it)| &it.entries).filter(|it| is_file(it)).map(|it| it.stamp.size);
        let limits = std::iter::successors(Some(LARGEST_FILE), |limit| Some(limit / 2));
        let fits = |limit: &u64| sizes().filter(|size| size <= limit).sum::<u64>() <= LARGEST_WORKSPACE;
        let limit = limits.take_while(|limit| *limit >= ALWAYS_KEPT).find(fits).ok_or(Error::TooLarge)?;
        for entry in self.folders.iter_mut().flat_map(|(_, folder)| &mut folder.entries) {
            if entry.stamp.size > limit && is_file(entry) {
                entry.state = State::Unread;
            }
        }
        Ok(())
    }

    fn read_new(&mut self, root: &Dir, import: &mut Import) -> Result<()> {
        let mut folders = std::mem::take(&mut self.folders);
        for (path, folder) in &mut folders {
            let is_new = |entry: &&mut Entry| entry.state == WITHOUT_BLOB && !entry.stamp.is(FileType::Folder);
            for entry in folder.entries.iter_mut().filter(is_new) {
                self.check_time()?;
                let path = Path::new(path).join(&entry.name);
                let Ok(bytes) = read_contents(root, &path, FileType::of(entry.stamp.mode)) else {
                    entry.state = State::Unread;
                    continue;
                };
                let id = id_of(&bytes);
                if self.last.version(&path).is_none_or(|last| last.id != id) {
                    import.add(&bytes)?;
                }
                entry.state = State::Recorded(id);
                entry.is_fresh = entry.stamp.changed_by() >= self.began;
            }
        }
        self.folders = folders;
        Ok(())
    }

    fn check_time(&self) -> Result<()> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Error::TooSlow) }
    }

    fn into_snapshot(self) -> Snapshot {
        let shared = |(path, folder): (OsString, Folder)| {
            let same = self.last.folders.get(&path).filter(|last| ***last == folder).cloned();
            (path, same.unwrap_or_else(|| Arc::new(folder)))
        };
        Snapshot { folders: self.folders.into_iter().map(shared).collect(), ..Snapshot::default() }
    }
}
