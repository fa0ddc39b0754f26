//! The record on disk by which a process tree is found after it has lost its guardian.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::table::{self, Process};

pub const MARKER_PREFIX: &str = "WECREW_TREE_";

/// Whether this process descends from something that a wecrew has started.
pub fn is_started_by_wecrew() -> bool {
    std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(MARKER_PREFIX.as_bytes()))
}

/// A file that identifies one process tree. It is named after the tree's marker, and holds the child's identity.
#[derive(Clone)]
pub struct Record {
    pub path: PathBuf,
    /// The name of a variable in the tree's environment. It is a name and not a value, so that a tree within a tree
    /// bears both markers.
    pub marker: String,
}

impl Record {
    pub fn create(folder: &Path) -> io::Result<Record> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let marker = format!("{MARKER_PREFIX}{}", hex::encode_upper(random));
        let path = folder.join(&marker);
        fs::write(&path, "")?;
        Ok(Record { path, marker })
    }

    pub fn at(path: PathBuf) -> Option<Record> {
        let marker = path.file_name()?.to_str().filter(|name| name.starts_with(MARKER_PREFIX))?.to_owned();
        Some(Record { path, marker })
    }

    /// Writes the child's identity into the record, so that it is found even if it clears its environment.
    pub(super) fn note_child(&self, pid: i32) -> io::Result<()> {
        table::find(pid).map_or(Ok(()), |child| fs::write(&self.path, child.identity()))
    }

    /// Writes the identities of the tree's other processes after the child's, each on a line.
    #[cfg(any(target_os = "macos", test))]
    pub(super) fn note_members<'a>(&self, members: impl Iterator<Item = &'a str>) -> io::Result<()> {
        let lines: Vec<_> = [self.child()].into_iter().chain(members.map(str::to_owned)).collect();
        fs::write(&self.path, lines.join("\n"))
    }

    /// Returns the child's identity, or an empty text.
    pub(super) fn child(&self) -> String {
        fs::read_to_string(&self.path).unwrap_or_default().lines().next().unwrap_or_default().to_owned()
    }

    /// Whether this is the child itself, or the guardian above it.
    pub(super) fn is_at_top(&self, pid: i32) -> bool {
        let child = self.child();
        let mut noted = child.split(' ').filter_map(|word| table::find(word.parse().ok()?));
        noted.any(|process| process.identity() == child && [process.pid, process.parent].contains(&pid))
    }

    pub(super) fn kill_tree(&self) {
        let noted = fs::read_to_string(&self.path).unwrap_or_default();
        let is_noted = |process: &Process| noted.lines().any(|identity| identity == process.identity());
        table::kill_trees(|process| is_noted(process) || process.has_variable(&self.marker));
    }

    pub fn remove(&self) {
        // The guardian and the daemon both try. A record left over costs the next start one search.
        let _ = fs::remove_file(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command};

    use super::*;

    fn sleeper() -> Command {
        let mut command = Command::new("sleep");
        command.arg("60");
        command
    }

    /// Ends it with SIGTERM, so that the signal tells whether SIGKILL came first.
    fn was_killed(mut child: Child) -> bool {
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(child.id() as i32), nix::sys::signal::SIGTERM).unwrap();
        child.wait().unwrap().signal() == Some(9)
    }

    #[test]
    fn kills_those_noted_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let record = Record::create(folder.path()).unwrap();
        let (noted, stranger) = (sleeper().spawn().unwrap(), sleeper().spawn().unwrap());
        record.note_child(noted.id() as i32).unwrap();
        let member = sleeper().spawn().unwrap();
        record.note_members([&*table::find(member.id() as i32).unwrap().identity()].into_iter()).unwrap();
        assert!(record.is_at_top(noted.id() as i32) && !record.is_at_top(member.id() as i32));
        record.kill_tree();
        assert_eq!([noted, member, stranger].map(was_killed), [true, true, false]);
    }

    #[test]
    fn spares_a_process_that_only_has_the_same_pid() {
        let folder = tempfile::tempdir().unwrap();
        let record = Record::create(folder.path()).unwrap();
        let stranger = sleeper().spawn().unwrap();
        let another_start = table::find(stranger.id() as i32).unwrap().identity() + "0";
        fs::write(&record.path, another_start).unwrap();
        record.kill_tree();
        assert!(!was_killed(stranger));
    }
}
