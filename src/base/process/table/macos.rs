//! The process table on macOS, from libproc.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

use libproc::bsd_info::BSDInfo;
use libproc::proc_pid::pidinfo;
use libproc::processes::{ProcFilter, pids_by_type};
use nix::libc;

use super::procargs::Start;

pub const TELLS_PORTS: bool = false;

/// The most that the system keeps of a process's arguments and environment (`kern.argmax`).
const MOST_ARGUMENT_BYTES: usize = 1 << 20;

/// One process, as it was when it was looked up.
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    info: BSDInfo,
}

impl Process {
    /// Returns a text that no other process shares, even after a reboot.
    pub fn identity(&self) -> String {
        format!("{} {}.{:06}", self.pid, self.info.pbi_start_tvsec, self.info.pbi_start_tvusec)
    }

    pub fn has_exited(&self) -> bool {
        self.info.pbi_status == libc::SZOMB
    }

    pub fn is_in_foreground_of(&self, terminal: &Path) -> bool {
        let BSDInfo { pbi_status, pbi_pgid, e_tpgid, e_tdev, .. } = self.info;
        let is_its_terminal = terminal.metadata().is_ok_and(|about| about.rdev() as u32 == e_tdev);
        pbi_status != libc::SSTOP && pbi_pgid == e_tpgid && is_its_terminal
    }

    /// Returns its program's name.
    pub fn command(&self) -> String {
        libproc::proc_pid::name(self.pid).unwrap_or_default()
    }

    /// Returns nothing, as ports are not looked up here.
    pub fn listening_port(&self) -> Option<u16> {
        None
    }

    pub fn executable(&self) -> Option<PathBuf> {
        libproc::proc_pid::pidpath(self.pid).ok().map(PathBuf::from)
    }

    /// Returns its command line, with the program first.
    pub fn arguments(&self) -> Vec<String> {
        self.start().arguments
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.start().variable(name)
    }

    /// Asks the kernel what it was started with, as libproc does not tell.
    fn start(&self) -> Start {
        let (mut key, mut strings) = ([libc::CTL_KERN, libc::KERN_PROCARGS2, self.pid], vec![0u8; MOST_ARGUMENT_BYTES]);
        let mut length = strings.len();
        // SAFETY: `key` has the three numbers that are announced, and `strings` has room for `length` bytes.
        let failure =
            unsafe { libc::sysctl(key.as_mut_ptr(), 3, strings.as_mut_ptr().cast(), &mut length, null_mut(), 0) };
        Start::parse(&strings[..if failure == 0 { length } else { 0 }])
    }
}

pub fn all() -> Vec<Process> {
    pids_by_type(ProcFilter::All).into_iter().flatten().filter_map(|pid| find(pid as i32)).collect()
}

pub fn find(pid: i32) -> Option<Process> {
    let info = pidinfo::<BSDInfo>(pid, 0).ok().filter(|_| pid > 0)?;
    Some(Process { pid, parent: info.pbi_ppid as i32, info })
}
