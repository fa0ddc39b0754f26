//! Enforces a tree's memory limit by polling its processes.
//!
//! An ordinary user cannot count on a control group, and the resource limits count address space, of which JavaScript
//! engines reserve far more than they use.

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};

use crate::base::process::table;

/// Kills the largest of the caller's descendants until the rest fit.
pub fn enforce(most_bytes: u64) {
    let resident = |pid| bytes_in(pid, "status", ["RssAnon:", "RssShmem:", "VmSwap:"]).unwrap_or_default();
    let tree = table::descendants(getpid().as_raw());
    if tree.iter().map(|pid| resident(*pid)).sum::<u64>() <= most_bytes {
        return;
    }
    // This is slower to read, but counts a page once that forked processes share.
    let share = |pid| bytes_in(pid, "smaps_rollup", ["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]);
    let mut sizes: Vec<_> = tree.into_iter().map(|pid| (share(pid).unwrap_or_else(|| resident(pid)), pid)).collect();
    sizes.sort_unstable();
    let mut total = 0;
    for (size, pid) in sizes {
        total += size;
        if total > most_bytes {
            // It may have exited by itself.
            let _ = kill(Pid::from_raw(pid), Signal::SIGKILL);
        }
    }
}

/// Returns the sum of these fields of one of a process's files in `/proc`.
fn bytes_in(pid: i32, file: &str, fields: [&str; 3]) -> Option<u64> {
    // A process's name, which is in there, may hold any bytes.
    let bytes = std::fs::read(format!("/proc/{pid}/{file}")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let values = text.lines().filter_map(|line| fields.iter().find_map(|field| line.strip_prefix(field)));
    Some(values.filter_map(|value| value.split_whitespace().next()?.parse::<u64>().ok()).sum::<u64>() * 1024)
}
