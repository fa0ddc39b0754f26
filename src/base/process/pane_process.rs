//! Tracks an agent that is not our child and outlives us, as in a tmux pane. A record in its pane folder identifies it.

use std::path::Path;
use std::{fs, io};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::record::Record;
use super::table::{self, Process};

/// A handle on an agent's process in a tmux pane, by which it can be found and stopped even after a restart.
#[derive(Clone)]
pub struct PaneProcess(pub(super) Record);

impl PaneProcess {
    /// Creates the record for an agent that a pane guardian is about to start.
    pub fn expect(folder: &Path) -> io::Result<PaneProcess> {
        Record::create(folder).map(PaneProcess)
    }

    /// Creates the record for an agent that runs already.
    pub fn note(folder: &Path, pid: i32) -> io::Result<PaneProcess> {
        let record = Record::create(folder)?;
        record.note_child(pid).map(|()| PaneProcess(record))
    }

    pub fn recorded_in(folder: &Path) -> Option<PaneProcess> {
        fs::read_dir(folder).ok()?.flatten().find_map(|entry| Record::at(entry.path())).map(PaneProcess)
    }

    /// Returns whether its pane guardian has yet to start.
    pub fn is_expected(&self) -> bool {
        self.0.path.metadata().is_ok_and(|about| about.len() == 0)
    }

    pub fn is_alive(&self) -> bool {
        self.process().is_some()
    }

    /// Whether what is typed on this terminal goes to it, rather than to a shell or an editor.
    pub fn has_terminal(&self, terminal: &Path) -> bool {
        self.process().is_some_and(|process| process.is_in_foreground_of(terminal))
    }

    pub fn ask_to_stop(&self) {
        if let Some(process) = self.process() {
            // It may have gone since.
            let _ = kill(Pid::from_raw(process.pid), Signal::SIGTERM);
        }
    }

    /// Kills it and removes its record. If a pane guardian started it, whatever it has left running is killed too.
    pub fn kill(&self) {
        self.0.kill_tree();
        self.0.remove();
    }

    pub(super) fn is_among(&self, lineage: &[Process]) -> bool {
        let identity = self.identity();
        lineage.iter().any(|process| process.identity() == identity || process.has_variable(&self.0.marker))
    }

    fn identity(&self) -> String {
        self.0.child()
    }

    fn process(&self) -> Option<Process> {
        let identity = self.identity();
        let pid = identity.split(' ').find_map(|word| word.parse().ok())?;
        table::find(pid).filter(|process| process.identity() == identity && !process.has_exited())
    }
}
