//! The pane guardian: the process that tmux runs in a pane, which starts the agent and cleans up after it. Unlike a
//! guardian, it ends with the pane and not with the daemon.
//!
//! It gives the agent the daemon's environment, which the tmux server does not have, and which must not be on a command
//! line. When the agent exits or the pane is closed, it kills what is left and notes how the agent ended.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};
use serde::{Deserialize, Serialize};

use super::guardian::{GRACE, catch_signals, is_told_to_stop, kill_the_rest, killed, reap};
use super::orphans::Orphans;
use super::pane_process::PaneProcess;
use super::record::Record;
use crate::base::config::SECRET_VARIABLES;

pub(super) const FLAG: &str = "--keeper";
const ORDER: &str = "order.json";
const STDERR: &str = "stderr";
const STATUS: &str = "status";
/// The variables that describe the pane, and so come from tmux instead of the daemon.
const TERMINAL_VARIABLES: [&str; 6] =
    ["TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];
/// How long it stays after being told to stop, so that the next agent can have the same pane and nobody is thrown out
/// of tmux.
const LINGER: Duration = Duration::from_secs(2);

/// The command that a pane guardian is to run.
#[derive(Serialize, Deserialize)]
pub struct PaneCommand {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
}

impl PaneCommand {
    /// Writes the order and the daemon's environment with `more` into the pane folder, and returns the arguments that
    /// start wecrew as its pane guardian. `PaneProcess::expect` must have been called for the folder.
    pub fn leave_in(self, folder: &Path, more: Vec<(OsString, OsString)>) -> io::Result<[OsString; 2]> {
        let is_passed = |name: &OsString| !TERMINAL_VARIABLES.iter().chain(&SECRET_VARIABLES).any(|held| name == held);
        let env: Vec<_> = std::env::vars_os().filter(|(name, _)| is_passed(name)).chain(more).collect();
        let file = File::options().write(true).create_new(true).mode(0o600).open(folder.join(ORDER))?;
        io::Write::write_all(&mut &file, &serde_json::to_vec(&(self, env))?)?;
        Ok([FLAG.into(), folder.into()])
    }

    /// Returns the agent's exit status and the file with its standard error, once it has ended.
    pub fn outcome(folder: &Path) -> Option<(ExitStatus, PathBuf)> {
        let raw = fs::read_to_string(folder.join(STATUS)).ok()?.parse().ok()?;
        Some((ExitStatus::from_raw(raw), folder.join(STDERR)))
    }
}

pub(super) fn keep(folder: &Path) -> io::Result<()> {
    let PaneProcess(record) = PaneProcess::recorded_in(folder).ok_or(io::ErrorKind::NotFound)?;
    let (signals, mut orphans) = (catch_signals()?, Orphans::adopt()?);
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_name(c"crew-keeper")?;
    // The pane guardian records itself rather than the agent, as the agent's orphans become its children.
    record.note_child(getpid().as_raw())?;
    let status = match start(folder, &record.marker) {
        Ok(child) => {
            let status = watch(child, &signals, &record, &mut orphans);
            kill_the_rest(&record, child, orphans);
            status.unwrap_or_else(killed)
        }
        Err(error) => fs::write(folder.join(STDERR), error.to_string()).map(|()| ExitStatus::from_raw(1 << 8))?,
    };
    fs::write(folder.join(STATUS), status.into_raw().to_string())?;
    record.remove();
    if is_told_to_stop() {
        std::thread::sleep(LINGER);
    }
    Ok(())
}

fn start(folder: &Path, marker: &str) -> io::Result<Pid> {
    let (PaneCommand { program, args, cwd }, env): (_, Vec<(OsString, OsString)>) =
        serde_json::from_slice(&fs::read(folder.join(ORDER))?)?;
    fs::remove_file(folder.join(ORDER))?;
    // tmux shows this process's working folder as the pane's.
    std::env::set_current_dir(&cwd)?;
    let terminal = TERMINAL_VARIABLES.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    let mut command = Command::new(program);
    command.args(args).env_clear().envs(env).envs(terminal).env("PWD", cwd).env(marker, "1");
    Ok(Pid::from_raw(command.stderr(File::create(folder.join(STDERR))?).spawn()?.id() as i32))
}

/// Returns when the child has exited, or has used up its grace.
fn watch(child: Pid, mut signals: &UnixStream, record: &Record, orphans: &mut Orphans) -> Option<ExitStatus> {
    let mut deadline: Option<Instant> = None;
    loop {
        if let Some(status) = reap(child).status {
            return Some(status);
        }
        if deadline.is_none() && is_told_to_stop() {
            deadline = Some(Instant::now() + GRACE);
            let _ = kill(child, Signal::SIGTERM);
        }
        let patience = match deadline {
            Some(deadline) => (deadline.checked_duration_since(Instant::now())?.as_millis() as u16 + 1).into(),
            None => PollTimeout::NONE,
        };
        orphans.follow(record);
        let watched = [signals.as_fd()].into_iter().chain(orphans.news());
        let _ = poll(&mut watched.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect::<Vec<_>>(), patience);
        let _ = signals.read(&mut [0; 64]);
    }
}
