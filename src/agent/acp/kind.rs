//! Any ACP agent as a kind of backend: its home, its credentials and its terminal.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Acp, credentials};
use crate::agent::history_copy::ids_in;
use crate::agent::kind::HistoryFiles;
use crate::agent::pane::Terminal;
use crate::agent::{Backend, BackendKind};
use crate::base::component::Components;
use crate::base::config::Program;
use crate::base::paths::user_home;
use crate::base::process::Supervisor;
use crate::policy::guest::credentials::{Sharing, Variables};

/// The `BackendKind` of every agent that speaks the Agent Client Protocol.
pub struct AcpKind;

impl BackendKind for AcpKind {
    fn backend(&self, program: Program, supervisor: Arc<Supervisor>, _: &Components) -> Arc<dyn Backend> {
        Arc::new(Acp::new(supervisor, program))
    }

    fn home(&self) -> Option<PathBuf> {
        None
    }

    fn share_credentials(&self, sharing: &mut Sharing) -> io::Result<Variables> {
        Ok(credentials::share(sharing))
    }

    /// Returns the variables of the other kinds too, as the agent may be an adapter around one of them.
    fn variables(&self, own: Variables, others: Vec<Variables>) -> Variables {
        own.into_iter().chain(others.into_iter().flatten()).collect()
    }

    /// Its history is looked for in the dot folders that are named after the agent and after its program.
    fn history_files(&self, program: &Program, history: &str) -> io::Result<Vec<HistoryFiles>> {
        let binary = program.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
        let files = |crews_folder: String| HistoryFiles {
            owners_folder: user_home().join(&crews_folder),
            crews_folder,
            names: ids_in(history),
        };
        Ok([&program.name, &binary].map(|name| files(format!(".{name}"))).into())
    }

    fn terminal(&self) -> Option<&dyn Terminal> {
        None
    }
}
