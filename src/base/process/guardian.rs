//! The guardian: the process between the daemon and a child, which kills the child's tree when either ends. It has one
//! thread, and sleeps until something happens.
//!
//! It tells the daemon two things over their socket: whether the child has started (see `report`), and, once
//! the tree is gone, the child's raw wait status. It learns of the daemon's death from that socket closing. Unlike a
//! parent-death signal, that works on macOS and does not depend on which of the daemon's threads started it.

use std::env::ArgsOs;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, FromRawFd, IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, kill, sigaction};
use nix::unistd::{self, Pid};

use super::confinement::{self, Enforcer};
use super::orphans::Orphans;
use super::record::Record;
use super::report::{self, Start};
use super::{Stop, pane_guardian};

const FLAG: &str = "--guardian";
/// The guardian's process name. It has no "wecrew" in it, so that `pkill -9 wecrew` leaves the guardians to clean up.
const NAME: &std::ffi::CStr = c"crew-guardian";
/// How long a child has to stop by itself.
pub(super) const GRACE: Duration = Duration::from_secs(1);
/// How long killed processes are waited for. One that belongs to root, or hangs in the kernel, may never go.
pub(super) const KILL_PATIENCE: Duration = Duration::from_millis(500);
/// How often a tree that has limits is looked at.
const WATCH_EVERY: Duration = Duration::from_millis(500);

static WAKE_FD: AtomicI32 = AtomicI32::new(-1);
static TOLD_TO_STOP: AtomicBool = AtomicBool::new(false);

/// Runs this process as a guardian, a pane guardian or a trial of confinement if its arguments ask for that, and then
/// returns its exit code. Otherwise it returns `None`. Call this first in `main`.
pub fn run_guardian_if_asked() -> Option<ExitCode> {
    let mut args = std::env::args_os();
    let done = match args.nth(1)?.to_str()? {
        FLAG => Guardian::from_args(args).is_some_and(|guardian| guardian.run().is_ok()),
        pane_guardian::FLAG => args.next().is_some_and(|folder| pane_guardian::keep(folder.as_ref()).is_ok()),
        confinement::PROBE_FLAG => confinement::probe().inspect_err(|error| eprintln!("{error:#}")).is_ok(),
        _ => return None,
    };
    Some(if done { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The command that starts a guardian. `socket` must stay open until it is spawned.
pub(super) fn command(socket: RawFd, record: &Record, stop: Stop, program: &Path) -> io::Result<Command> {
    let wecrew = super::own_program()?;
    let stop = match stop {
        Stop::CloseStdin => "stdin",
        Stop::Terminate => "term",
    };
    let mut command = Command::new(wecrew);
    command.arg0(&*NAME.to_string_lossy()).args([FLAG, &socket.to_string(), stop]).arg(&record.path).arg(program);
    // SAFETY: setsid and fcntl are async-signal-safe, and the caller keeps `socket` open.
    unsafe {
        command.pre_exec(move || {
            // Out of reach of Ctrl-C, and of signals to the daemon's group.
            unistd::setsid()?;
            fcntl(BorrowedFd::borrow_raw(socket), FcntlArg::F_SETFD(FdFlag::empty()))?;
            Ok(())
        })
    };
    Ok(command)
}

pub(super) fn killed() -> ExitStatus {
    ExitStatus::from_raw(libc::SIGKILL)
}

struct Guardian {
    daemon: UnixStream,
    stop: Stop,
    record: Record,
    program: OsString,
    args: Vec<OsString>,
}

impl Guardian {
    fn from_args(mut args: ArgsOs) -> Option<Guardian> {
        let socket: RawFd = args.next()?.to_str()?.parse().ok()?;
        let stop = if args.next()? == "stdin" { Stop::CloseStdin } else { Stop::Terminate };
        let (record, program) = (Record::at(args.next()?.into())?, args.next()?);
        // SAFETY: fcntl takes any number, and fails unless it is an open descriptor.
        Errno::result(unsafe { libc::fcntl(socket, libc::F_SETFD, libc::FD_CLOEXEC) }).ok()?;
        // SAFETY: it is open, and was inherited for this purpose; nothing else in this process owns it.
        let daemon = unsafe { UnixStream::from_raw_fd(socket) };
        Some(Guardian { daemon, stop, record, program, args: args.collect() })
    }

    fn run(self) -> io::Result<()> {
        let (child, signals, mut enforcer, mut orphans) = match self.start() {
            Ok(started) => started,
            Err(error) => {
                report::send(&self.daemon, &Start::Failed(error));
                return Err(io::ErrorKind::Other.into());
            }
        };
        report::send(&self.daemon, &Start::Running(enforcer.as_mut().and_then(|enforcer| enforcer.listener.take())));
        let limited = enforcer.as_ref().filter(|enforcer| enforcer.needs_watching());
        let status = self.watch(child, &signals, limited, &mut orphans);
        kill_the_rest(&self.record, child, orphans);
        self.record.remove();
        // The write fails if the daemon is dead, which does not matter.
        let _ = (&self.daemon).write_all(&status.unwrap_or_else(killed).into_raw().to_be_bytes());
        Ok(())
    }

    fn start(&self) -> io::Result<(Pid, UnixStream, Option<Enforcer>, Orphans)> {
        let null = File::options().read(true).write(true).open("/dev/null")?;
        let mut command = Command::new(&self.program);
        // In a group of its own, where a script's `kill 0` misses the guardian.
        command.args(&self.args).process_group(0);
        // The guardian bears no marker. A sweep freezes what it finds, and may itself be killed before it goes further.
        command.env(&self.record.marker, "1");
        #[cfg(target_os = "linux")]
        nix::sys::prctl::set_name(NAME)?;
        let enforcer = std::env::var_os(confinement::VARIABLE).map(|json| {
            Enforcer::prepare(
                command.env_remove(confinement::VARIABLE),
                serde_json::from_slice(json.as_encoded_bytes())?,
            )
        });
        let enforcer = enforcer.transpose().map_err(|error| io::Error::other(format!("{error:#}")))?;
        // This comes after the forks for a confinement, which must have no handlers.
        let (signals, orphans) = (catch_signals()?, Orphans::adopt()?);
        // For when daemon and guardian are killed together. A child that stops on end of input gets just that.
        #[cfg(target_os = "linux")]
        if self.stop == Stop::Terminate {
            // SAFETY: prctl is async-signal-safe.
            unsafe { command.pre_exec(|| Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGTERM)?)) };
        }
        let child = command.spawn()?.id() as i32;
        // If this fails, the marker still finds the tree.
        let _ = self.record.note_child(child);
        // The pipes are the child's alone, so that each side sees the other close them.
        unistd::dup2_stdin(&null)?;
        unistd::dup2_stdout(&null)?;
        unistd::dup2_stderr(&null)?;
        Ok((Pid::from_raw(child), signals, enforcer, orphans))
    }

    /// Returns when the child has exited, or has used up its grace.
    fn watch(
        &self,
        child: Pid,
        mut signals: &UnixStream,
        limited: Option<&Enforcer>,
        orphans: &mut Orphans,
    ) -> Option<ExitStatus> {
        let mut deadline: Option<Instant> = None;
        loop {
            if let Some(status) = reap(child).status {
                return Some(status);
            }
            orphans.follow(&self.record);
            let watched = [signals.as_fd(), self.daemon.as_fd()].into_iter().chain(orphans.news());
            let mut fds: Vec<_> = watched.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
            let polled = match deadline {
                None => poll(&mut fds, PollTimeout::from(limited.map(|_| WATCH_EVERY.as_millis() as u16))),
                Some(deadline) => {
                    let left = deadline.checked_duration_since(Instant::now())?;
                    poll(&mut fds[..1], left.as_millis() as u16 + 1)
                }
            };
            if polled.is_err_and(|error| error != Errno::EINTR) {
                return None;
            }
            let _ = signals.read(&mut [0; 64]);
            limited.inspect(|enforcer| enforcer.watch());
            if deadline.is_none() && (fds[1].any() != Some(false) || is_told_to_stop()) {
                deadline = Some(Instant::now() + GRACE);
                if self.stop == Stop::Terminate {
                    let _ = kill(child, Signal::SIGTERM);
                }
            }
        }
    }
}

pub(super) fn kill_the_rest(record: &Record, child: Pid, mut orphans: Orphans) {
    if !cfg!(target_os = "linux") {
        orphans.follow(record);
        record.kill_tree();
    }
    // On Linux every orphan of the tree becomes our child, so with no child left the tree is gone.
    let deadline = Instant::now() + KILL_PATIENCE;
    let guardian = unistd::getpid().as_raw();
    while reap(child).children_left && Instant::now() < deadline {
        super::table::kill_trees(|process| process.parent == guardian);
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub(super) fn is_told_to_stop() -> bool {
    TOLD_TO_STOP.load(Ordering::Relaxed)
}

/// The result of `reap`: the wanted child's status if it has exited, and whether any child is left.
pub(super) struct Reaped {
    pub status: Option<ExitStatus>,
    children_left: bool,
}

/// Collects every child that has exited, and keeps the status of `wanted`.
pub(super) fn reap(wanted: Pid) -> Reaped {
    let mut status = None;
    loop {
        let mut raw = 0;
        // SAFETY: `raw` outlives the call. nix's wrapper does not give the raw status.
        match unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG) } {
            pid if pid == wanted.as_raw() => status = Some(ExitStatus::from_raw(raw)),
            pid if pid > 0 => {}
            none => return Reaped { status, children_left: none == 0 },
        }
    }
}

/// Returns a socket that becomes readable on each signal.
pub(super) fn catch_signals() -> io::Result<UnixStream> {
    extern "C" fn on_signal(signal: libc::c_int) {
        let errno = Errno::last_raw();
        TOLD_TO_STOP.fetch_or(signal != libc::SIGCHLD, Ordering::Relaxed);
        // SAFETY: write is async-signal-safe, and the descriptor is never closed.
        unsafe { libc::write(WAKE_FD.load(Ordering::Relaxed), b"!".as_ptr().cast(), 1) };
        Errno::set_raw(errno);
    }

    let (reader, writer) = UnixStream::pair()?;
    reader.set_nonblocking(true)?;
    writer.set_nonblocking(true)?;
    WAKE_FD.store(writer.into_raw_fd(), Ordering::Relaxed);
    let action = SigAction::new(SigHandler::Handler(on_signal), SaFlags::SA_RESTART, SigSet::empty());
    for signal in [Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP, Signal::SIGQUIT] {
        // SAFETY: the handler only touches atomics and calls write.
        unsafe { sigaction(signal, &action) }?;
    }
    Ok(reader)
}
