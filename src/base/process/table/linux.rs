//! The process table on Linux, from `/proc`.

use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use procfs::process::{self, Stat};

pub const TELLS_PORTS: bool = true;

static BOOT: LazyLock<String> = LazyLock::new(|| procfs::sys::kernel::random::boot_id().unwrap_or_default());

/// One process, as it was when it was looked up.
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    stat: Stat,
}

impl Process {
    fn of(process: process::Process) -> Option<Process> {
        process.stat().ok().map(|stat| Process { pid: process.pid, parent: stat.ppid, stat })
    }

    /// Returns a text that no other process shares, even after a reboot.
    pub fn identity(&self) -> String {
        format!("{} {} {}", BOOT.trim(), self.pid, self.stat.starttime)
    }

    pub fn has_exited(&self) -> bool {
        self.stat.state == 'Z'
    }

    pub fn is_in_foreground_of(&self, terminal: &Path) -> bool {
        let Stat { state, pgrp, tpgid, tty_nr, .. } = self.stat;
        state != 'T'
            && pgrp == tpgid
            && terminal.metadata().is_ok_and(|about| u64::try_from(tty_nr) == Ok(about.rdev()))
    }

    /// Returns its command line, with the program and its script by their names alone.
    pub fn command(&self) -> String {
        let words = self.arguments();
        let short =
            words.iter().map(|word| if word.starts_with('/') { word.rsplit('/').next() } else { Some(&**word) });
        Some(short.flatten().collect::<Vec<_>>().join(" "))
            .filter(|it| !it.is_empty())
            .unwrap_or(self.stat.comm.clone())
    }

    pub fn executable(&self) -> Option<PathBuf> {
        process::Process::new(self.pid).ok()?.exe().ok()
    }

    /// Returns its command line, with the program first.
    pub fn arguments(&self) -> Vec<String> {
        process::Process::new(self.pid).and_then(|process| process.cmdline()).unwrap_or_default()
    }

    /// Returns the lowest TCP port on which it listens.
    pub fn listening_port(&self) -> Option<u16> {
        let process = process::Process::new(self.pid).ok()?;
        let socket =
            |file: process::FDInfo| if let process::FDTarget::Socket(id) = file.target { Some(id) } else { None };
        let sockets: Vec<u64> = process.fd().ok()?.flatten().filter_map(socket).collect();
        let streams = (!sockets.is_empty()).then(|| [process.tcp(), process.tcp6()])?.into_iter().flatten().flatten();
        let own = streams.filter(|it| it.state == procfs::net::TcpState::Listen && sockets.contains(&it.inode));
        own.map(|it| it.local_address.port()).min()
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        let environment = process::Process::new(self.pid).ok()?.environ().ok()?;
        environment.get(OsStr::new(name)).map(|value| value.to_string_lossy().into_owned())
    }
}

pub fn all() -> Vec<Process> {
    process::all_processes().into_iter().flatten().flatten().filter_map(Process::of).collect()
}

pub fn find(pid: i32) -> Option<Process> {
    Process::of(process::Process::new(pid).ok()?)
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStrExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_name_cannot_forge_the_parent() {
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join(OsStr::from_bytes(b"a\xff) S 1 (b"));
        std::os::unix::fs::symlink("/bin/sh", &program).unwrap();
        let mut child = Command::new(program).stdin(Stdio::piped()).spawn().unwrap();
        let parent = find(child.id() as i32).map(|process| process.parent);
        child.wait().unwrap();
        assert_eq!(parent, Some(std::process::id() as i32));
    }
}
