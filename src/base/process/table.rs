//! The system's list of processes, and killing by it.

use std::collections::{HashMap, HashSet};

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};

pub use platform::{Process, find};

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

#[cfg(target_os = "linux")]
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

/// The process and its ancestors, as far as they can be seen. Empty if it is gone, or they keep changing.
pub fn lineage(pid: i32) -> Vec<Process> {
    const DEEPEST: usize = 4096;
    let walk =
        || -> Vec<Process> { std::iter::successors(find(pid), |process| find(process.parent)).take(DEEPEST).collect() };
    // An ancestor that exits cuts a walk short, so only two walks that agree are believed.
    let links = |line: &[Process]| line.iter().map(|process| process.parent).collect::<Vec<_>>();
    let mut pairs = std::iter::repeat_with(|| (walk(), walk())).take(3);
    pairs.find(|(first, second)| links(first) == links(second)).map(|(line, _)| line).unwrap_or_default()
}

#[cfg(target_os = "linux")]
mod platform {
    use std::fs;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;
    use std::sync::LazyLock;

    static BOOT: LazyLock<String> =
        LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default());

    #[derive(Debug, PartialEq)]
    pub struct Process {
        pub pid: i32,
        pub parent: i32,
        ticks_at_start: u64,
        state: char,
        /// The device of its terminal, if its group is in the foreground there.
        foreground_of: Option<u64>,
    }

    impl Process {
        /// Shared with no other process, even after a reboot.
        pub fn identity(&self) -> String {
            format!("{} {} {}", BOOT.trim(), self.pid, self.ticks_at_start)
        }

        pub fn has_exited(&self) -> bool {
            self.state == 'Z'
        }

        pub fn is_in_foreground_of(&self, terminal: &Path) -> bool {
            self.state != 'T' && terminal.metadata().is_ok_and(|about| self.foreground_of == Some(about.rdev()))
        }

        pub fn has_variable(&self, name: &str) -> bool {
            let environment = fs::read(format!("/proc/{}/environ", self.pid)).unwrap_or_default();
            let start = format!("{name}=");
            environment.split(|byte| *byte == 0).any(|entry| entry.starts_with(start.as_bytes()))
        }
    }

    pub fn all() -> Vec<Process> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| find(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    pub fn find(pid: i32) -> Option<Process> {
        parse_stat(pid, &fs::read(format!("/proc/{pid}/stat")).ok()?)
    }

    fn parse_stat(pid: i32, stat: &[u8]) -> Option<Process> {
        // The name in brackets may hold any bytes. Fields 3 and on follow it, and the start is 22.
        let stat = String::from_utf8_lossy(stat);
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        let (state, parent, group) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?, fields.next()?);
        let (terminal, foreground) = (fields.nth(1)?, fields.next()?);
        let foreground_of = terminal.parse().ok().filter(|_| foreground == group);
        Some(Process { pid, parent, state, foreground_of, ticks_at_start: fields.nth(13)?.parse().ok()? })
    }

    #[test]
    fn a_name_cannot_forge_the_parent() {
        let stat = b"7 (a\xff) S 1 (b) S 42 7 7 0 -1 4194304 90 0 0 0 0 0 0 0 20 0 1 0 123456 5611520 224";
        let process = Process { pid: 7, parent: 42, ticks_at_start: 123456, state: 'S', foreground_of: None };
        assert_eq!(parse_stat(7, stat), Some(process));
    }
}

#[cfg(not(target_os = "linux"))]
mod platform {
    use std::path::Path;
    use std::process::{Command, Stdio};

    pub struct Process {
        pub pid: i32,
        pub parent: i32,
        state: String,
        /// Its name under /dev.
        terminal: String,
        /// The start time in five words, the command line and the environment.
        words: Vec<String>,
    }

    impl Process {
        /// Shared with no other process, even after a reboot.
        pub fn identity(&self) -> String {
            format!("{} {:?}", self.pid, self.words.get(..5))
        }

        pub fn has_exited(&self) -> bool {
            self.state.starts_with('Z')
        }

        pub fn is_in_foreground_of(&self, terminal: &Path) -> bool {
            self.state.contains('+') && !self.state.starts_with('T') && terminal.ends_with(&self.terminal)
        }

        pub fn has_variable(&self, name: &str) -> bool {
            let start = format!("{name}=");
            self.words.iter().any(|word| word.starts_with(&start))
        }
    }

    pub fn all() -> Vec<Process> {
        list(&["-ax"]).unwrap_or_default()
    }

    pub fn find(pid: i32) -> Option<Process> {
        list(&["-p", &pid.to_string()])?.pop().filter(|process| process.pid > 0)
    }

    fn list(selection: &[&str]) -> Option<Vec<Process>> {
        let mut command = Command::new("/bin/ps");
        command.args(selection).args(["-Eww", "-o", "pid=,ppid=,stat=,tty=,lstart=,command="]).env_clear();
        let ps = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
        let ps_pid = ps.id() as i32;
        let output = ps.wait_with_output().ok()?.stdout;
        let parse = |line: &str| {
            let mut words = line.split_whitespace();
            let (pid, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
            let (state, terminal) = (words.next()?.to_owned(), words.next()?.to_owned());
            (pid != ps_pid).then(|| Process { pid, parent, state, terminal, words: words.map(str::to_owned).collect() })
        };
        Some(String::from_utf8_lossy(&output).lines().filter_map(parse).collect())
    }
}
