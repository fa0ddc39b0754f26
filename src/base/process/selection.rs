//! Finds the processes that a command such as `kill`, `pkill` or `fuser` means.

use regex_lite::Regex;

use super::table;

/// A way of naming processes.
#[derive(Debug)]
pub enum Selection {
    Id(i32),
    /// Those whose name matches, or with `whole_line` their command line.
    Named {
        pattern: Regex,
        whole_line: bool,
    },
    /// Those with a socket that has this port at either end.
    Port(u16),
}

impl Selection {
    /// Returns the ids of the processes, or `None` where the system does not tell.
    pub(super) fn pids(&self) -> Option<Vec<i32>> {
        match self {
            Selection::Id(pid) => Some(table::find(*pid).map(|process| process.pid).into_iter().collect()),
            #[cfg(target_os = "linux")]
            Selection::Named { pattern, whole_line } => matching(|process| {
                let line = process.cmdline().unwrap_or_default();
                let texts = [
                    process.stat().map(|stat| stat.comm).unwrap_or_default(),
                    // `killall` and `pidof` also go by the program's file, whose name is not cut short.
                    line.first().and_then(|program| program.rsplit('/').next()).unwrap_or_default().to_owned(),
                    if *whole_line { line.join(" ") } else { String::new() },
                ];
                texts.iter().any(|text| pattern.is_match(text))
            }),
            #[cfg(target_os = "linux")]
            Selection::Port(port) => {
                use procfs::net::{tcp, tcp6, udp, udp6};
                use procfs::process::FDTarget;
                let streams = tcp().ok()?.into_iter().chain(tcp6().unwrap_or_default());
                let datagrams = [udp(), udp6()].into_iter().flatten().flatten();
                let ends = (streams.map(|it| (it.inode, [it.local_address, it.remote_address])))
                    .chain(datagrams.map(|it| (it.inode, [it.local_address, it.remote_address])));
                let sockets: Vec<u64> =
                    ends.filter(|(_, ends)| ends.iter().any(|end| end.port() == *port)).map(|(id, _)| id).collect();
                matching(|process| {
                    let mut open = process.fd().into_iter().flatten().flatten();
                    open.any(|file| matches!(file.target, FDTarget::Socket(id) if sockets.contains(&id)))
                })
            }
            #[cfg(not(target_os = "linux"))]
            Selection::Named { pattern, whole_line } => {
                tracing::debug!(%pattern, whole_line, "processes are not looked up by name here");
                None
            }
            #[cfg(not(target_os = "linux"))]
            Selection::Port(port) => {
                tracing::debug!(port, "processes are not looked up by port here");
                None
            }
        }
    }
}

#[cfg(target_os = "linux")]
fn matching(is_meant: impl Fn(&procfs::process::Process) -> bool) -> Option<Vec<i32>> {
    Some(procfs::process::all_processes().ok()?.flatten().filter(is_meant).map(|process| process.pid).collect())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_process_is_found_by_its_arguments_only_with_the_whole_line() {
        let seconds = format!("60.{}", std::process::id());
        let mut child = std::process::Command::new("sleep").arg(&seconds).spawn().unwrap();
        let pattern = Regex::new(&format!("^sleep {seconds}$")).unwrap();
        let found = [true, false].map(|whole_line| Selection::Named { pattern: pattern.clone(), whole_line }.pids());
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(found, [Some(vec![child.id() as i32]), Some(Vec::new())]);
    }

    #[test]
    fn a_process_is_found_by_its_port() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let found = Selection::Port(listener.local_addr().unwrap().port()).pids().unwrap();
        assert!(found.contains(&(std::process::id() as i32)), "{found:?}");
    }
}
