//! Finds the files of a worktree that no checkpoint has, and that would be lost with it: ignored and very large ones.

use std::io;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::{Opened, copy};
use crate::base::generated::{is_cache, is_generated};
use crate::base::model::{FileType, Time};
use crate::workspace::checkpoint::{Result, Snapshot, Stamp, State, read_contents};
use crate::workspace::outbox;

/// The unrecorded files that were written in a worktree, less caches.
#[derive(Default)]
pub struct Leftovers {
    /// The origin has nothing at these paths.
    pub new: Vec<PathBuf>,
    /// The origin has other contents there, which no checkpoint would bring back.
    pub clashing: Vec<PathBuf>,
    /// Build output that the origin lacks. What it has another version of can be built again, and is in no list.
    pub output: Vec<PathBuf>,
}

struct Search<'a> {
    tree: Dir,
    origin: Dir,
    ready_at: Time,
    /// The files that a task has promised, which count even in build output.
    promised: &'a [PathBuf],
    found: Leftovers,
}

impl Opened {
    pub fn leftovers(&self, snapshot: &Snapshot, ready_at: Time, promised: &[PathBuf]) -> Result<Leftovers> {
        let (tree, origin) = (self.tree.open()?, self.origin.open()?);
        let mut search = Search { tree, origin, ready_at, promised, found: Leftovers::default() };
        for (folder, entry) in snapshot.entries().filter(|(_, entry)| entry.version().is_none()) {
            let (path, is_own_git) =
                (folder.join(&entry.name), folder.as_os_str().is_empty() && entry.state == State::Foreign);
            if !is_own_git && !outbox::is_own_file(&path) {
                search.visit(&path, entry.state == State::Ignored)?;
            }
        }
        Ok(search.found)
    }

    /// Copies files that the origin lacks.
    pub fn bring(&self, paths: &[PathBuf]) -> Result<()> {
        let (from, to) = (self.tree.open()?, self.origin.open()?);
        Ok(paths.iter().try_for_each(|path| copy::tree(&from, &to, path))?)
    }
}

impl Search<'_> {
    fn visit(&mut self, path: &Path, is_ignored: bool) -> io::Result<()> {
        let is_promised = self.promised.iter().any(|promised| promised.starts_with(path) || path.starts_with(promised));
        let Ok(about) = self.tree.symlink_metadata(path) else { return Ok(()) };
        let stamp = Stamp::of(&about);
        let is_output = is_ignored && path.iter().any(is_generated) && !is_promised;
        if is_output && path.iter().any(is_cache) || stamp.is(FileType::Special) {
            return Ok(());
        } else if about.is_dir() {
            return self
                .tree
                .read_dir(path)?
                .try_for_each(|inner| self.visit(&path.join(inner?.file_name()), is_ignored));
        } else if stamp.changed <= self.ready_at {
            return Ok(());
        }
        let Ok(theirs) = self.origin.symlink_metadata(path).map(|about| Stamp::of(&about)) else {
            if is_output { &mut self.found.output } else { &mut self.found.new }.push(path.to_owned());
            return Ok(());
        };
        if is_output {
            return Ok(());
        }
        let read = |folder: &Dir| read_contents(folder, path, FileType::of(stamp.mode)).ok();
        let is_same = theirs.size == stamp.size
            && (theirs.modified == stamp.modified
                || read(&self.tree).is_some_and(|own| Some(own) == read(&self.origin)));
        if !is_same && path.extension().is_none_or(|ending| ending != "log") {
            self.found.clashing.push(path.to_owned());
        }
        Ok(())
    }
}
