//! Finds the servers that an agent has started and left running, such as a project's dev server.

use super::table::{self, Process};

/// A process that listens on a TCP port. Where the system does not tell of ports, it is one that has been detached from
/// the tool call that started it.
#[derive(Clone, Debug)]
pub struct Server {
    pid: i32,
    identity: String,
    /// Its command line, or the program's name where the system tells no more.
    pub command: String,
    pub port: Option<u16>,
}

impl Server {
    pub fn is_alive(&self) -> bool {
        table::find(self.pid).is_some_and(|process| process.identity() == self.identity && !process.has_exited())
    }
}

/// Returns the servers beneath a guardian. `is_agent` tells the agent's own process and the guardian.
pub(super) fn beneath(guardian: i32, is_agent: impl Fn(i32) -> bool) -> Vec<Server> {
    let server = |process: Process, port| Server {
        pid: process.pid,
        identity: process.identity(),
        command: process.command(),
        port,
    };
    let others = table::descendants(guardian).into_iter().filter(|pid| !is_agent(*pid)).filter_map(table::find);
    let found = others.filter(|process| !process.has_exited()).map(|process| (process.listening_port(), process));
    let (listening, quiet): (Vec<_>, Vec<_>) = found.partition(|(port, _)| port.is_some());
    let detached = quiet.into_iter().filter(|(_, process)| !table::TELLS_PORTS && process.parent == guardian);
    let mut servers: Vec<_> =
        listening.into_iter().chain(detached).map(|(port, process)| server(process, port)).collect();
    // A server's workers share its socket.
    servers.dedup_by(|one, other| one.port.is_some() && one.port == other.port);
    servers
}
