//! Keeps count of a process tree on a system that gives its guardian no other way to find orphans.
//!
//! macOS hands an orphan to launchd, and hides the environment of Apple's own programs, so a `tail` whose shell has
//! exited has neither an ancestor nor a marker. It is still in the session or the group that one of the tree began.

use std::collections::{HashMap, HashSet};

use nix::unistd::{Pid, getpgid, getsid};

use super::table::{self, Process};

/// The processes that have been seen in a tree.
#[derive(Default)]
pub struct Census {
    /// Each one's identity, by its pid. One that has gone is kept while its session or group lasts, and for so long the
    /// system gives its pid to no other.
    members: HashMap<i32, String>,
}

impl Census {
    /// Looks at the process table again, and returns the pids of the newcomers. `top` is the guardian, which does not count.
    pub fn update(&mut self, top: i32) -> Vec<i32> {
        let all: Vec<_> = table::all().into_iter().filter(|it| it.pid != top).map(|it| (leaders_of(&it), it)).collect();
        let led: HashSet<i32> = all.iter().flat_map(|(leaders, _)| *leaders).flatten().collect();
        let living: HashMap<i32, &Process> = all.iter().map(|(_, process)| (process.pid, process)).collect();
        self.members.retain(|pid, identity| living.get(pid).map_or(led.contains(pid), |it| it.identity() == *identity));
        let mut newcomers = Vec::new();
        while let Some((_, found)) = all.iter().find(|(leaders, process)| {
            let is_ours = |pid: &i32| *pid == top || self.members.contains_key(pid);
            !self.members.contains_key(&process.pid) && leaders.iter().flatten().chain([&process.parent]).any(is_ours)
        }) {
            self.members.insert(found.pid, found.identity());
            newcomers.push(found.pid);
        }
        newcomers
    }

    pub fn identities(&self) -> impl Iterator<Item = &str> {
        self.members.values().map(String::as_str)
    }
}

/// Returns the pids of those that began its session and its group.
fn leaders_of(process: &Process) -> [Option<i32>; 2] {
    let pid = Some(Pid::from_raw(process.pid));
    [getsid(pid), getpgid(pid)].map(|leader| leader.ok().map(Pid::as_raw))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn finds_an_orphan_by_the_session_of_a_shell_that_has_gone() {
        // The inner shell begins a session, as agents' shells do, and leaves an orphan only after it has been seen.
        let inner = "echo begun; read go; env -i sleep 60 >/dev/null & echo $!";
        let script = r#"perl -MPOSIX -e 'setsid; exec "sh", "-c", $ARGV[0]' "$0"; echo gone; read go"#;
        let mut top = Command::new("sh");
        top.args(["-c", script, inner]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut top, mut census) = (top.spawn().unwrap(), Census::default());
        let mut lines = BufReader::new(top.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert_eq!(lines.next().unwrap(), "begun");
        assert_eq!(census.update(top.id() as i32).len(), 1);

        writeln!(top.stdin.as_ref().unwrap()).unwrap();
        let orphan: i32 = lines.next().unwrap().parse().unwrap();
        assert_eq!(lines.next().unwrap(), "gone");
        assert_eq!(census.update(top.id() as i32), [orphan]);

        table::kill_trees(|process| census.identities().any(|it| it == process.identity()));
        drop(top.stdin.take());
        top.wait().unwrap();
    }
}
