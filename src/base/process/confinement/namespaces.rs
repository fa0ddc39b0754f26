//! Gives a tree its own processes, mounts, network and IPC.
//!
//! The guardian makes the namespaces and forks their first process, which builds the file system and then only collects
//! orphans. The child is the guardian's own, as always, and joins the mounts before it runs its program. When the
//! guardian ends, so does the first process, and with it the kernel kills the rest.
//!
//! An ordinary user needs a user namespace for all this. Root does not, but its child then becomes a user who owns
//! nothing, and for whom the lent places are mounted with their owner mapped.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::{Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;

use anyhow::{Context, ensure};
use nix::errno::Errno;
use nix::libc;
use nix::sched::{CloneFlags, setns, unshare};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, Gid, Pid, Uid, fork, getegid, geteuid, setgroups, setresgid, setresuid};

use super::places::{Access, Places};
use super::{STRANGER, mounts};

const READY: &str = "ready";

/// The Linux namespaces of one isolated tree. Dropping it ends their first process, and with it the tree.
pub struct Namespaces {
    mounts: File,
    /// The user namespace that the child joins, if the daemon runs as root.
    stranger: Option<File>,
    _first: Helper,
}

/// For each owner of a lent place, a user namespace that maps them to `STRANGER`. It is empty for an ordinary user.
#[derive(Default)]
pub struct Mappings(HashMap<(u32, u32), File>);

/// A forked process that has done its job, and stays until this is dropped.
struct Helper {
    pid: Pid,
    _line: UnixStream,
}

/// Whether the caller owns the system's files. The root of an ordinary user's own namespace does not.
pub fn is_root() -> bool {
    geteuid().is_root() && fs::metadata("/etc").is_ok_and(|about| about.uid() == 0)
}

impl Namespaces {
    /// Creates the namespaces. The caller must have one thread. It ends up in the new network itself.
    pub fn create(places: &Places, temporary_bytes: u64) -> anyhow::Result<Namespaces> {
        let (mut mappings, mut stranger) = (Mappings::default(), None);
        if is_root() {
            (mappings, stranger) = (Mappings::of(places)?, Some(mapping_to_stranger(0, 0)?));
        } else {
            enter_user_namespace().context("cannot make a user namespace")?;
        }
        unshare(CloneFlags::CLONE_NEWPID).context("cannot make a process namespace")?;
        let first = Helper::start(|| {
            unshare(CloneFlags::CLONE_NEWNS).context("cannot make a mount namespace")?;
            mounts::build(places, &mappings, temporary_bytes)
        })?;
        unshare(CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWIPC).context("cannot make a network namespace")?;
        bring_up_loopback().context("cannot bring up a loopback")?;
        Ok(Namespaces { mounts: File::open(format!("/proc/{}/ns/mnt", first.pid))?, stranger, _first: first })
    }

    pub fn listen(&self, port: u16) -> anyhow::Result<TcpListener> {
        Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, port))?)
    }

    /// Puts the guardian's child in the tree's file system, at its root.
    pub fn join(&self) -> nix::Result<()> {
        setns(&self.mounts, CloneFlags::CLONE_NEWNS)?;
        let Some(stranger) = &self.stranger else { return Ok(()) };
        let (user, group) = (Uid::from_raw(0), Gid::from_raw(0));
        setgroups(&[])?;
        setns(stranger, CloneFlags::CLONE_NEWUSER)?;
        setresgid(group, group, group)?;
        setresuid(user, user, user)
    }
}

impl Mappings {
    fn of(places: &Places) -> anyhow::Result<Mappings> {
        let lent = places.real.iter().filter(|(_, access)| *access > Access::System);
        let mut mappings = HashMap::new();
        for owner in lent.filter_map(|(place, _)| place.metadata().ok()).map(|about| (about.uid(), about.gid())) {
            if let std::collections::hash_map::Entry::Vacant(entry) = mappings.entry(owner) {
                entry.insert(mapping_to_stranger(owner.0, owner.1)?);
            }
        }
        Ok(Mappings(mappings))
    }

    pub fn for_files_of(&self, place: &Metadata) -> Option<&File> {
        self.0.get(&(place.uid(), place.gid()))
    }
}

impl Helper {
    /// Forks a process that runs the job, and returns once the job is done. The caller must have one thread.
    fn start(job: impl FnOnce() -> anyhow::Result<()>) -> anyhow::Result<Helper> {
        let (mut ours, theirs) = UnixStream::pair()?;
        // SAFETY: with one thread, no lock can be held across the fork.
        let ForkResult::Parent { child } = unsafe { fork() }? else { Helper::live(theirs, job()) };
        drop(theirs);
        let mut report = String::new();
        ours.read_to_string(&mut report)?;
        ensure!(report == READY, report);
        Ok(Helper { pid: child, _line: ours })
    }

    fn live(mut line: UnixStream, outcome: anyhow::Result<()>) -> ! {
        let kept = line.as_raw_fd();
        // SAFETY: no handler is installed, and nothing that owns one of these descriptors is used or dropped again.
        unsafe {
            // The kernel then collects the orphans that fall to this process.
            let _ = signal(Signal::SIGCHLD, SigHandler::SigIgn);
            libc::syscall(libc::SYS_close_range, 0, kept - 1, 0);
            libc::syscall(libc::SYS_close_range, kept + 1, libc::c_int::MAX, 0);
        }
        let report = outcome.map_or_else(|error| format!("{error:#}"), |()| READY.to_owned());
        // The read returns when the guardian has closed its end, or has died.
        let _ = line.write_all(report.as_bytes()).and(line.shutdown(Shutdown::Write)).and(line.read_exact(&mut [0]));
        // SAFETY: it has no precondition.
        unsafe { libc::_exit(0) }
    }
}

fn mapping_to_stranger(user: u32, group: u32) -> anyhow::Result<File> {
    let helper = Helper::start(|| unshare(CloneFlags::CLONE_NEWUSER).context("cannot make a user namespace"))?;
    let (pid, folder) = (helper.pid, format!("/proc/{}", helper.pid));
    fs::write(format!("{folder}/uid_map"), format!("{user} {STRANGER} 1")).context("cannot map a user")?;
    fs::write(format!("{folder}/gid_map"), format!("{group} {STRANGER} 1")).context("cannot map a group")?;
    let namespace = File::open(format!("{folder}/ns/user"))?;
    drop(helper);
    waitpid(pid, None)?;
    Ok(namespace)
}

fn enter_user_namespace() -> anyhow::Result<()> {
    let (user, group) = (geteuid(), getegid());
    unshare(CloneFlags::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    Ok(fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?)
}

fn bring_up_loopback() -> anyhow::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    // SAFETY: the request is plain data, for which zeros are valid.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
    request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
    // SAFETY: the request outlives the call, and is of the type that it takes.
    Errno::result(unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request) })?;
    Ok(())
}
