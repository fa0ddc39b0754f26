//! Puts a confinement in force on Linux, and finds out how much of one this kernel can enforce.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, io};

use anyhow::ensure;
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use super::namespaces::{Namespaces, is_root};
use super::{Confinement, Limits, PROBE_FLAG, landlock, memory, seccomp};
use crate::base::config::Home;
use crate::base::model::Gap;
use crate::base::process::own_program;

/// The guardian's side of a confinement.
pub struct Enforcer {
    limits: Option<Limits>,
    /// The gateway's listener in the tree's network, for the daemon.
    pub listener: Option<TcpListener>,
    _namespaces: Option<Arc<Namespaces>>,
}

impl Enforcer {
    /// Arranges that the command starts confined. The caller must have one thread, and can start nothing else.
    pub fn prepare(command: &mut Command, confinement: Confinement) -> anyhow::Result<Enforcer> {
        let (limits, folder) = (confinement.limits, env::current_dir().unwrap_or_default());
        let isolated = limits.filter(|_| confinement.is_isolated);
        let namespaces = isolated.map(|limits| Namespaces::create(&confinement.places, limits.memory_bytes / 4));
        let namespaces = namespaces.transpose()?.map(Arc::new);
        let listener = namespaces.as_ref().zip(confinement.port).map(|(made, port)| made.listen(port)).transpose()?;
        let joined = namespaces.clone();
        // SAFETY: with one thread, no lock can be held across the fork.
        unsafe { command.pre_exec(move || restrict(&confinement, joined.as_deref(), &folder)) };
        Ok(Enforcer { limits, listener, _namespaces: namespaces })
    }

    pub fn needs_watching(&self) -> bool {
        self.limits.is_some()
    }

    pub fn watch(&self) {
        self.limits.inspect(|limits| memory::enforce(limits.memory_bytes));
    }
}

/// Restricts the child, between its fork and its program.
fn restrict(confinement: &Confinement, namespaces: Option<&Namespaces>, folder: &Path) -> io::Result<()> {
    if confinement.limits.is_some() {
        // Should the computer run out of memory between two looks, the kernel kills these processes first.
        let _ = fs::write("/proc/self/oom_score_adj", "1000");
    }
    if let Some((namespaces, limits)) = namespaces.zip(confinement.limits) {
        namespaces.join()?;
        // A program that was given no folder has the daemon's, which is not there.
        let _ = env::set_current_dir(folder);
        // The kernel counts these for each user namespace, and so for this tree alone.
        let most = getrlimit(Resource::RLIMIT_NPROC)?.1.min(limits.processes as _);
        setrlimit(Resource::RLIMIT_NPROC, most, most)?;
    }
    // Root would keep powers that reach around the file system. Anyone else has none, and is refused here.
    // SAFETY: it takes any number.
    (0..64).for_each(|capability| _ = unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability, 0, 0, 0) });
    landlock::restrict(confinement).map_err(io::Error::other)?;
    // Without namespaces, what this closes is among the gaps.
    seccomp::restrict().or_else(|error| if namespaces.is_some() { Err(io::Error::other(error)) } else { Ok(()) })
}

/// Returns what a tree that has `Limits` could still do on this computer.
pub fn gaps() -> Vec<Gap> {
    let (has_landlock, is_isolated) = (landlock::is_available(), has_namespaces());
    let gaps = [
        (Gap::Files, !has_landlock),
        (Gap::LocalServices, !is_isolated),
        (Gap::Sockets, !is_isolated && !landlock::guards_sockets()),
        (Gap::FileModes, !is_isolated),
        (Gap::RootsFiles, !is_isolated && is_root()),
        (Gap::Processes, !is_isolated),
    ];
    gaps.into_iter().filter_map(|(gap, is_open)| is_open.then_some(gap)).collect()
}

/// Returns whether namespaces work here, by trying them in a separate process. A failure is not remembered, since the
/// owner may mend its cause.
fn has_namespaces() -> bool {
    static HAS_WORKED: AtomicBool = AtomicBool::new(false);
    if !HAS_WORKED.load(Ordering::Relaxed) {
        match own_program().and_then(|wecrew| Command::new(wecrew).arg(PROBE_FLAG).stdin(Stdio::null()).output()) {
            Ok(trial) if trial.status.success() => HAS_WORKED.store(true, Ordering::Relaxed),
            Ok(trial) => tracing::info!("no isolation here: {}", String::from_utf8_lossy(&trial.stderr).trim()),
            Err(error) => tracing::warn!("could not try isolation: {error}"),
        }
    }
    HAS_WORKED.load(Ordering::Relaxed)
}

/// Runs a shell that does nothing, isolated as an agent would be.
pub fn probe() -> anyhow::Result<()> {
    let limits = Some(Limits { memory_bytes: 1 << 30, processes: 1 << 16 });
    let mut confinement = Confinement { limits, is_isolated: true, ..Confinement::bare() };
    confinement.let_write(Home::from_env()?.root());
    let mut shell = Command::new("/bin/sh");
    let _enforcer = Enforcer::prepare(shell.args(["-c", ":"]).env_clear(), confinement)?;
    ensure!(shell.status()?.success(), "the shell failed");
    Ok(())
}
