//! The process table on macOS, from libproc.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::ptr::null_mut;

use libproc::bsd_info::BSDInfo;
use libproc::proc_pid::pidinfo;
use libproc::processes::{ProcFilter, pids_by_type};
use nix::libc;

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

    /// Returns whether its environment has this variable. It asks the kernel itself, as libproc does not give a
    /// process's environment.
    pub fn has_variable(&self, name: &str) -> bool {
        let (mut key, mut strings) = ([libc::CTL_KERN, libc::KERN_PROCARGS2, self.pid], vec![0u8; MOST_ARGUMENT_BYTES]);
        let (mut length, start) = (strings.len(), format!("{name}="));
        // SAFETY: `key` has the three numbers that are announced, and `strings` has room for `length` bytes.
        let failure =
            unsafe { libc::sysctl(key.as_mut_ptr(), 3, strings.as_mut_ptr().cast(), &mut length, null_mut(), 0) };
        failure == 0 && strings[..length].split(|byte| *byte == 0).any(|entry| entry.starts_with(start.as_bytes()))
    }
}

pub fn all() -> Vec<Process> {
    pids_by_type(ProcFilter::All).into_iter().flatten().filter_map(|pid| find(pid as i32)).collect()
}

pub fn find(pid: i32) -> Option<Process> {
    let info = pidinfo::<BSDInfo>(pid, 0).ok().filter(|_| pid > 0)?;
    Some(Process { pid, parent: info.pbi_ppid as i32, info })
}
