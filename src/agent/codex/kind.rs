//! Codex as a kind of backend: its home, its credentials and its terminal.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Codex, credentials, history, provider, sync, terminal, thread_index};
use crate::agent::history_copy::ids_in;
use crate::agent::kind::HistoryFiles;
use crate::agent::pane::sync::{Change, Wanted};
use crate::agent::pane::{Dialect, Terminal};
use crate::agent::{Backend, BackendKind, Launch, Provider, Provision};
use crate::base::component::Components;
use crate::base::config::Program;
use crate::base::paths::Move;
use crate::base::process::Supervisor;
use crate::policy::guest::credentials::{Sharing, Variables};

/// The `BackendKind` and `Terminal` of Codex.
pub struct CodexKind;

impl BackendKind for CodexKind {
    fn backend(&self, program: Program, supervisor: Arc<Supervisor>, _: &Components) -> Arc<dyn Backend> {
        Arc::new(Codex::new(supervisor, program))
    }

    fn home(&self) -> Option<PathBuf> {
        Some(history::home())
    }

    fn share_credentials(&self, sharing: &mut Sharing) -> io::Result<Variables> {
        credentials::share(sharing)
    }

    fn address_variable(&self) -> Option<&'static str> {
        Some(provider::ADDRESS)
    }

    fn own_address(&self) -> Option<String> {
        Some(provider::own_address())
    }

    fn provision(&self, provider: &Provider, _: &Path) -> io::Result<Provision> {
        Ok(provider::provision(provider))
    }

    fn history_files(&self, _: &Program, history: &str) -> io::Result<Vec<HistoryFiles>> {
        let owners_folder = history::home().join("sessions");
        Ok(vec![HistoryFiles { owners_folder, crews_folder: ".codex/sessions".into(), names: ids_in(history) }])
    }

    fn follow_move_in_crew_home(&self, home: &Path, moved: &Move) -> anyhow::Result<()> {
        thread_index::move_codex_threads(home, moved)
    }

    fn terminal(&self) -> Option<&dyn Terminal> {
        Some(self)
    }
}

impl Terminal for CodexKind {
    fn dialect(&self, launch: &Launch) -> Box<dyn Dialect> {
        Box::new(terminal::CodexDialect::new(launch))
    }

    /// A tier names a family of models, which only Codex's list resolves.
    fn needs_exact_model(&self) -> bool {
        true
    }

    fn plan_sync(&self, command: &[String], wanted: Option<&Wanted>) -> anyhow::Result<Vec<Option<Change>>> {
        sync::plan(&history::home(), command, wanted.map(|wanted| wanted.bridge))
    }
}
