//! Runs omp's subcommands for statistics and sharing, and finds its folders.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::history::workspace_of;
use super::{Omp, stats};
use crate::agent::AgentError;
use crate::agent::errors::{no_answer, spawn_error, tidy};
use crate::base::model::{BorrowedTurn, Spending, Time};
use crate::base::paths::{path_variable, user_home};
use crate::base::process::Spec;

const PATIENCE: Duration = Duration::from_secs(60);

impl Omp {
    /// Returns the spending in omp's own statistics, without our turns. omp indexes only the sessions in its own
    /// folder, where ours are only if they were begun by hand.
    pub(super) async fn read_statistics(
        &self,
        from: Time,
        to: Time,
        ours: Vec<BorrowedTurn>,
    ) -> Result<Vec<Spending>, AgentError> {
        let (sessions, database) = places();
        let failed = |error: &dyn std::fmt::Display| AgentError::Refused(error.to_string());
        let newest =
            tokio::task::spawn_blocking(move || last_change(&sessions, 0)).await.map_err(|error| failed(&error))?;
        let Some(newest) = newest else { return Ok(Vec::new()) };
        // Indexing takes as long as starting omp, so it is done only when there is something new.
        let mut indexed = self.indexed.lock().await;
        if *indexed != Some(newest) {
            self.run_command(["stats".into(), "--json".into()]).await?;
            *indexed = Some(newest);
        }
        // The index has only a mangled form of each folder.
        let read = move || stats::spending(&database, from, to, &ours, workspace_of);
        tokio::task::spawn_blocking(read).await.map_err(|error| failed(&error))?.map_err(|error| failed(&error))
    }

    pub(super) async fn upload(&self, transcript: PathBuf) -> Result<String, AgentError> {
        let said = self.run_command(["share".into(), transcript.into()]).await?;
        let address = said.lines().find_map(|line| line.strip_prefix("Share URL: "));
        address.map(str::to_owned).ok_or_else(|| AgentError::Refused("omp gave no address".into()))
    }

    async fn run_command(&self, args: [OsString; 2]) -> Result<String, AgentError> {
        let spec = Spec { args: args.into(), ..self.bare_spec() };
        let ran = self.supervisor.capture(spec, PATIENCE, 1 << 16).await.map_err(spawn_error)?;
        let complaint =
            ran.stderr.lines().find(|line| line.to_lowercase().starts_with("error")).or(ran.stderr.lines().last());
        match (ran.succeeded(), ran.status) {
            (true, _) => Ok(ran.stdout),
            (_, None) => Err(no_answer("omp", PATIENCE)),
            _ => Err(AgentError::Refused(tidy(complaint.unwrap_or("it failed")))),
        }
    }
}

/// Returns omp's folder of sessions, and its index of them.
pub fn places() -> (PathBuf, PathBuf) {
    let moved = path_variable("XDG_DATA_HOME").map(|data| data.join("omp")).filter(|data| data.exists());
    match (path_variable("PI_CODING_AGENT_DIR"), moved) {
        (None, Some(data)) => (data.join("sessions"), data.join("stats.db")),
        _ => (agent_folder().join("sessions"), root().join("stats.db")),
    }
}

/// Returns the folder of omp's settings and extensions.
pub fn agent_folder() -> PathBuf {
    path_variable("PI_CODING_AGENT_DIR").unwrap_or_else(|| root().join("agent"))
}

fn root() -> PathBuf {
    user_home().join(path_variable("PI_CONFIG_DIR").unwrap_or(".omp".into()))
}

fn last_change(folder: &Path, depth: u32) -> Option<SystemTime> {
    let changed = |entry: std::fs::DirEntry| match entry.metadata().ok()? {
        about if about.is_dir() && depth < 4 => last_change(&entry.path(), depth + 1),
        about => about.modified().ok().filter(|_| entry.path().extension().is_some_and(|ending| ending == "jsonl")),
    };
    folder.read_dir().ok()?.flatten().filter_map(changed).max()
}
