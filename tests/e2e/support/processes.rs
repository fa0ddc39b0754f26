//! Finds a test's processes by the scratch HOME that they inherit, which neither setsid nor being orphaned changes.

use std::{fs, os::unix::ffi::OsStrExt, path::Path, process::Command, str::FromStr};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use super::wait::{PATIENCE, poll};

#[derive(Clone, Debug, PartialEq)]
pub struct Process {
    pub pid: i32,
    /// Its arguments, joined by spaces.
    pub command: String,
}

impl Process {
    /// `None` once it has gone.
    pub fn parent(&self) -> Option<i32> {
        match cfg!(target_os = "linux") {
            true => status_field(self.pid, "PPid:"),
            false => ps(&["-o", "ppid=", "-p", &self.pid.to_string()]).trim().parse().ok(),
        }
    }

    /// One that has already gone is no error.
    pub fn signal(&self, signal: Signal) {
        let _ = kill(Pid::from_raw(self.pid), signal);
    }
}

/// The first word of a line in a process's `status`, or `None` once the process has gone.
pub fn status_field<T: FromStr>(pid: i32, name: &str) -> Option<T> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

/// A guest's HOME lies beneath it. Zombies have no environment, so they are not among them.
pub fn with_home(home: &Path) -> Vec<Process> {
    if cfg!(target_os = "macos") {
        return with_home_by_ps(home);
    }
    let mark = [b"HOME=", home.as_os_str().as_bytes()].concat();
    let entries = fs::read_dir("/proc").expect("these tests need Linux's /proc").flatten();
    entries
        .filter_map(|entry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            fs::read(entry.path().join("environ"))
                .ok()?
                .split(|byte| *byte == 0)
                .find(|variable| variable.starts_with(&mark))?;
            let command = String::from_utf8_lossy(&fs::read(entry.path().join("cmdline")).ok()?).replace('\0', " ");
            Some(Process { pid, command: command.trim_end().to_owned() })
        })
        .collect()
}

/// Apple's own programs hide their environment, so those are found as descendants of the others.
fn with_home_by_ps(home: &Path) -> Vec<Process> {
    let rows = |listed: String| -> Vec<(i32, i32, String)> {
        let row = |line: &str| {
            let (pid, rest) = line.trim_start().split_once(' ')?;
            let (parent, command) = rest.trim_start().split_once(' ')?;
            Some((pid.parse().ok()?, parent.parse().ok()?, command.trim().to_owned()))
        };
        listed.lines().filter_map(row).collect()
    };
    let (mark, columns) = (format!(" HOME={}", home.display()), "pid=,ppid=,command=");
    let marked = rows(ps(&["-AEww", "-o", columns])).into_iter().filter(|(.., line)| line.contains(&mark));
    let (mut pids, all): (Vec<_>, _) = (marked.map(|(pid, ..)| pid).collect(), rows(ps(&["-Aww", "-o", columns])));
    while let Some((child, ..)) = all.iter().find(|(pid, parent, _)| pids.contains(parent) && !pids.contains(pid)) {
        pids.push(*child);
    }
    all.into_iter().filter(|(pid, ..)| pids.contains(pid)).map(|(pid, _, command)| Process { pid, command }).collect()
}

fn ps(arguments: &[&str]) -> String {
    String::from_utf8_lossy(&Command::new("/bin/ps").args(arguments).output().unwrap().stdout).into_owned()
}

/// Repeats until none is left, since one may fork while it is being killed.
pub fn kill_all_with_home(home: &Path) {
    poll(PATIENCE, || {
        let left = with_home(home);
        left.iter().for_each(|process| process.signal(Signal::SIGKILL));
        left.is_empty().then_some(())
    });
}
