//! Reads the system's process table, to trace a process's ancestors and to kill process trees.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;
#[cfg(any(target_os = "macos", test))]
mod procargs;

use std::collections::{HashMap, HashSet};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};

pub use platform::{Process, TELLS_PORTS, all, find};

impl Process {
    pub fn has_variable(&self, name: &str) -> bool {
        self.variable(name).is_some()
    }
}

/// Kills the processes that `is_root` picks and all beneath them, but never the caller.
pub fn kill_trees(is_root: impl Fn(&Process) -> bool) {
    // Frozen first: a process killed while it forks would leave a child that no longer leads back to a root.
    const ROUNDS: usize = 20;
    let mut frozen = HashSet::new();
    for _ in 0..ROUNDS {
        let mut found_more = false;
        for pid in trees(&platform::all(), |process| frozen.contains(&process.pid) || is_root(process)) {
            if frozen.insert(pid) {
                found_more |= kill(Pid::from_raw(pid), Signal::SIGSTOP).is_ok();
            }
        }
        if !found_more {
            break;
        }
    }
    for pid in frozen {
        // It fails for a process that is already gone, or that belongs to another user.
        let _ = kill(Pid::from_raw(pid), Signal::SIGKILL);
    }
}

pub fn descendants(pid: i32) -> Vec<i32> {
    trees(&platform::all(), |process| process.parent == pid)
}

fn trees(all: &[Process], is_root: impl Fn(&Process) -> bool) -> Vec<i32> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    let mut unvisited = Vec::new();
    let caller = getpid().as_raw();
    for process in all.iter().filter(|process| process.pid > 1 && process.pid != caller) {
        if is_root(process) {
            unvisited.push(process.pid);
        } else {
            children.entry(process.parent).or_default().push(process.pid);
        }
    }
    let mut members = Vec::new();
    while let Some(pid) = unvisited.pop() {
        members.push(pid);
        unvisited.extend(children.remove(&pid).unwrap_or_default());
    }
    members
}

/// Returns the process and its ancestors, as far as they can be seen. The list is empty if it is gone, or they keep
/// changing.
pub fn lineage(pid: i32) -> Vec<Process> {
    const DEEPEST: usize = 4096;
    let walk =
        || -> Vec<Process> { std::iter::successors(find(pid), |process| find(process.parent)).take(DEEPEST).collect() };
    // An ancestor that exits cuts a walk short, so only two walks that agree are believed.
    let links = |line: &[Process]| line.iter().map(|process| process.parent).collect::<Vec<_>>();
    let mut pairs = std::iter::repeat_with(|| (walk(), walk())).take(3);
    pairs.find(|(first, second)| links(first) == links(second)).map(|(line, _)| line).unwrap_or_default()
}
