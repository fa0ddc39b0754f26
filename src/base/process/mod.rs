//! Starts the daemon's child processes, and makes sure that their process trees end.
//!
//! A child is never the daemon's own. Between them sits a guardian: wecrew again, in a session of its own, joined to
//! the daemon by a socket. When the child exits, or the socket closes (the daemon asks, drops the child or dies), the
//! guardian gives the child a moment to stop the way it likes, then kills everything beneath itself.
//!
//! Should the guardian be killed, the daemon finds the tree by the marker in its environment. Should both be, the
//! tree's record is still on disk, and the next daemon sweeps it.
//!
//! An agent in a tmux pane is the exception: it is a `PaneProcess`, under a `pane_guardian`.

mod capture;
#[cfg(any(target_os = "macos", test))]
mod census;
mod child;
mod confinement;
mod guardian;
mod orphans;
pub mod own_copy;
mod pane_guardian;
mod pane_process;
mod record;
mod report;
mod selection;
mod servers;
mod supervisor;
pub mod table;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use nix::unistd::{AccessFlags, access};

pub use capture::Captured;
pub use child::Child;
pub use confinement::{Confinement, Gateway, Limits, STRANGER, can_isolate, gaps};
pub use guardian::run_guardian_if_asked;
pub use pane_guardian::PaneCommand;
pub use pane_process::PaneProcess;
pub use record::{MARKER_PREFIX, is_started_by_wecrew};
pub use selection::Selection;
pub use servers::Server;
pub use supervisor::{NO_SUCH_SESSION, Supervisor};

use crate::base::model::SessionId;

/// The description of a child to start: its command line, environment, streams and confinement.
pub struct Spec {
    /// A path, or a name to look up on PATH.
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// Its working folder. If absent, it is the daemon's own.
    pub cwd: Option<PathBuf>,
    /// Added to the daemon's environment.
    pub env: Vec<(OsString, OsString)>,
    pub stdin: Stdio,
    pub stdout: Stdio,
    pub stderr: Stdio,
    pub stop: Stop,
    /// The session whose rights the tree has.
    pub session: Option<SessionId>,
    pub confinement: Option<Confinement>,
}

impl Spec {
    /// Returns the defaults: no input to hang on, output piped, and stopped by SIGTERM.
    pub fn new(program: impl Into<PathBuf>) -> Spec {
        Spec {
            program: program.into(),
            args: Vec::new(),
            cwd: None,
            env: Vec::new(),
            stdin: Stdio::null(),
            stdout: Stdio::piped(),
            stderr: Stdio::piped(),
            stop: Stop::Terminate,
            session: None,
            confinement: None,
        }
    }
}

/// How a child likes to be stopped. Either way it is killed a second later.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// By closing its input. Whoever took `Child::stdin` must drop it.
    CloseStdin,
    Terminate,
}

/// Why a child could not be started.
#[derive(Debug, thiserror::Error)]
pub enum SpawnError {
    #[error("{} was not found, or is not executable", .0.display())]
    NotFound(PathBuf),
    #[error("the folder {} does not exist", .0.display())]
    NoFolder(PathBuf),
    #[error(
        "this computer cannot confine other people's programs, and the owner has not agreed to run them as they are"
    )]
    CannotConfine,
    #[error("the program could not be started: {0}")]
    Io(#[from] io::Error),
}

/// The absolute path of an executable file. As in a shell, only a name without a slash is looked up on PATH.
pub fn find_program(name_or_path: impl AsRef<Path>) -> Option<PathBuf> {
    let wanted = name_or_path.as_ref();
    let is_executable = |path: &PathBuf| path.is_file() && access(path, AccessFlags::X_OK).is_ok();
    let found = if wanted.components().count() > 1 {
        Some(wanted.to_owned()).filter(is_executable)
    } else {
        std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(wanted)).find(is_executable)
    };
    std::path::absolute(found?).ok()
}

/// Returns the path of wecrew's own binary, for starting it as a helper. It leads to the running binary even when the
/// installed file has been replaced or removed.
pub fn own_program() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { own_copy::of_this_process() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_executable_files_only() {
        let plain_file = tempfile::NamedTempFile::new().unwrap();
        assert!(find_program("sh").unwrap().is_absolute());
        assert_eq!(find_program("/bin/sh"), Some("/bin/sh".into()));
        for missing in [Path::new("no-such-program"), Path::new(""), Path::new("/bin"), plain_file.path()] {
            assert_eq!(find_program(missing), None, "{missing:?}");
        }
    }
}
