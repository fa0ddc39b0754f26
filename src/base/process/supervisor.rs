//! Starts guardians, knows whose tree is whose, and steps in for a guardian that was killed.

use std::collections::HashMap;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, UnixStream};
use tokio::process::{Child as GuardianProcess, Command};
use tokio::sync::{oneshot, watch};

use super::record::Record;
use super::report::{self, Start};
use super::servers::{self, Server};
use super::{
    Child, Gateway, PaneProcess, Selection, SpawnError, Spec, confinement, find_program, gaps, guardian, table,
};
use crate::base::config::SECRET_VARIABLES;
use crate::base::model::{Gap, SessionId, Time};

/// A session id that no row has, and that therefore has no rights.
pub const NO_SUCH_SESSION: SessionId = SessionId(-1);
const GUARDIAN_PATIENCE: Duration =
    guardian::GRACE.saturating_add(guardian::KILL_PATIENCE).saturating_add(Duration::from_millis(200));

/// Starts each child under a guardian, and knows which session each process tree belongs to.
pub struct Supervisor {
    records_dir: PathBuf,
    /// When the last of an earlier daemon's process trees was known to run. A guardian removes its record as it ends.
    pub last_seen_running: Time,
    /// The running trees, by marker.
    trees: Mutex<HashMap<String, Tree>>,
    pane_processes: Mutex<HashMap<SessionId, PaneProcess>>,
}

struct Tree {
    guardian: Option<u32>,
    session: Option<SessionId>,
}

impl Supervisor {
    pub fn new(records_dir: PathBuf) -> io::Result<Arc<Supervisor>> {
        fs::create_dir_all(&records_dir)?;
        let (trees, pane_processes) = Default::default();
        let last_seen_running = records_dir.metadata()?.modified()?.into();
        Ok(Arc::new(Supervisor {
            records_dir: std::path::absolute(records_dir)?,
            last_seen_running,
            trees,
            pane_processes,
        }))
    }

    /// Kills what an earlier daemon left running. Call it only while holding the home's lock.
    pub fn sweep(&self) {
        let entries = fs::read_dir(&self.records_dir).into_iter().flatten().flatten();
        for record in entries.filter_map(|entry| Record::at(entry.path())) {
            if !self.trees.lock().contains_key(&record.marker) {
                record.kill_tree();
                record.remove();
            }
        }
    }

    /// Starts a child, and returns once its program runs. Dropping the future ends it.
    pub async fn spawn(self: &Arc<Self>, mut spec: Spec) -> Result<Child, SpawnError> {
        let program = find_program(&spec.program).ok_or_else(|| SpawnError::NotFound(spec.program.clone()))?;
        if let Some(folder) = spec.cwd.as_ref().filter(|folder| !folder.is_dir()) {
            return Err(SpawnError::NoFolder(folder.clone()));
        }
        if let Some(confinement) = spec.confinement.as_mut().filter(|confinement| confinement.limits.is_some()) {
            let gaps = gaps();
            if !gaps.iter().all(|gap| confinement.tolerated.contains(gap)) {
                return Err(SpawnError::CannotConfine);
            }
            confinement.is_isolated = !gaps.contains(&Gap::LocalServices);
        }
        let (session, gateway) = (spec.session, spec.confinement.as_ref().and_then(|it| it.gateway.clone()));
        let record = Record::create(&self.records_dir)?;
        let (mut process, socket) =
            start_guardian(Spec { program: program.clone(), ..spec }, &record).inspect_err(|_| record.remove())?;
        self.trees.lock().insert(record.marker.clone(), Tree { guardian: process.id(), session });

        let (started_sender, started) = oneshot::channel();
        let (keep_running, stop) = oneshot::channel();
        let (status_sender, status) = watch::channel(None);
        let (stdin, stdout, stderr) = (process.stdin.take(), process.stdout.take(), process.stderr.take());
        let supervisor = self.clone();
        tokio::spawn(async move {
            let status = follow(socket, gateway, started_sender, stop).await;
            status_sender.send_replace(Some(supervisor.clean_up(process, record, status).await));
        });

        match started.await.map_err(|_| io::Error::other("its guardian was killed"))? {
            Ok(()) => Ok(Child { stdin, stdout, stderr, keep_running: Some(keep_running), status }),
            // The file is there, so it is the interpreter in its first line that is not.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Err(SpawnError::NotFound(program)),
            Err(error) => Err(error.into()),
        }
    }

    /// Assigns a pane process to a session. From then on it and its descendants have that session's rights and no more.
    pub fn assign(&self, pane_process: PaneProcess, session: SessionId) {
        self.pane_processes.lock().insert(session, pane_process);
    }

    pub fn let_go(&self, session: SessionId) {
        self.pane_processes.lock().remove(&session);
    }

    /// The session whose agent `pid` descends from. A process that cannot be traced, as when it has exited, may be
    /// any agent's: it gets a session that does not exist.
    pub fn session_of(&self, pid: i32) -> Option<SessionId> {
        let trees = self.trees.lock();
        let agents = || trees.iter().filter(|(_, tree)| tree.session.is_some());
        let lineage = table::lineage(pid);
        if lineage.is_empty() {
            return Some(NO_SUCH_SESSION);
        }
        // Descent comes first, as a process can change its environment. The marker is for orphans.
        let by_descent =
            agents().find(|(_, tree)| lineage.iter().any(|process| tree.guardian == Some(process.pid as u32)));
        let by_marker = || agents().find(|(marker, _)| lineage.iter().any(|process| process.has_variable(marker)));
        let outside = || self.pane_processes.lock().iter().find(|(_, one)| one.is_among(&lineage)).map(|(id, _)| *id);
        by_descent.or_else(by_marker).and_then(|(_, tree)| tree.session).or_else(outside)
    }

    /// Whether a session's agent has started all of these processes. The agent itself and its guardian do not count.
    pub fn has_started(&self, session: SessionId, selection: &Selection) -> bool {
        let markers: Vec<String> = self.trees.lock().keys().cloned().collect();
        let records = markers.iter().filter_map(|marker| Record::at(self.records_dir.join(marker)));
        let records: Vec<Record> = records.chain(self.pane_processes.lock().values().map(|it| it.0.clone())).collect();
        let is_started =
            |pid: &i32| self.session_of(*pid) == Some(session) && !records.iter().any(|record| record.is_at_top(*pid));
        selection.pids().is_some_and(|pids| pids.iter().all(is_started))
    }

    /// Returns the servers that a session's agent has started and that still run.
    pub fn servers_of(&self, session: SessionId) -> Vec<Server> {
        let trees = self.trees.lock();
        let beneath = trees.iter().filter(|(_, tree)| tree.session == Some(session)).filter_map(|(marker, tree)| {
            let record = Record::at(self.records_dir.join(marker))?;
            Some(servers::beneath(tree.guardian? as i32, |pid| record.is_at_top(pid)))
        });
        beneath.flatten().collect()
    }

    /// Cleans up after a guardian, and returns the child's status. `status` is absent if the guardian did not finish
    /// its job, and then the tree is killed here.
    async fn clean_up(&self, mut guardian: GuardianProcess, record: Record, status: Option<ExitStatus>) -> ExitStatus {
        if status.is_none() {
            let record = record.clone();
            let _ = tokio::task::spawn_blocking(move || record.kill_tree()).await;
        }
        let _ = guardian.kill().await;
        record.remove();
        self.trees.lock().remove(&record.marker);
        status.unwrap_or_else(guardian::killed)
    }
}

fn start_guardian(spec: Spec, record: &Record) -> io::Result<(GuardianProcess, UnixStream)> {
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    let ours = UnixStream::from_std(ours)?;
    let mut command = Command::from(guardian::command(theirs.as_raw_fd(), record, spec.stop, &spec.program)?);
    if let Some(mut confinement) = spec.confinement {
        confinement.let_run(&spec.program);
        command.env_clear().env(confinement::VARIABLE, serde_json::to_string(&confinement)?).envs(confinement.env);
    }
    for name in SECRET_VARIABLES {
        command.env_remove(name);
    }
    if let Some(folder) = &spec.cwd {
        command.current_dir(folder).env("PWD", std::path::absolute(folder)?);
    }
    command.args(spec.args).envs(spec.env);
    Ok((command.stdin(spec.stdin).stdout(spec.stdout).stderr(spec.stderr).spawn()?, ours))
}

/// Listens to a guardian until it reports its child's status, dies, or is too slow to stop.
async fn follow(
    mut socket: UnixStream,
    gateway: Option<Arc<dyn Gateway>>,
    started: oneshot::Sender<io::Result<()>>,
    stop: oneshot::Receiver<()>,
) -> Option<ExitStatus> {
    let stop = stop.shared();
    let start = tokio::select! {
        biased;
        start = report::receive(&mut socket) => start?,
        () = stop.clone().then(|_| tokio::time::sleep(GUARDIAN_PATIENCE)) => return None,
    };
    let listener = match start {
        Start::Running(listener) => listener,
        Start::Failed(error) => return started.send(Err(error)).ok().and(None),
    };
    let _ = started.send(Ok(()));
    let serve = async {
        let listener = listener.map(|listener| listener.set_nonblocking(true).and(TcpListener::from_std(listener)));
        match gateway.clone().zip(listener) {
            Some((gateway, Ok(listener))) => gateway.serve(listener).await,
            Some((_, Err(error))) => tracing::error!("a confined agent has no way to its model: {error}"),
            None => {}
        }
        std::future::pending().await
    };
    let (mut reader, mut writer) = socket.split();
    let listen = async { reader.read_i32().await.ok().map(ExitStatus::from_raw) };
    let give_up = async {
        let _ = stop.await;
        let _ = writer.shutdown().await;
        tokio::time::sleep(GUARDIAN_PATIENCE).await;
    };
    tokio::select! {
        biased;
        status = listen => status,
        () = give_up => None,
        () = serve => None,
    }
}
