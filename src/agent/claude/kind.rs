//! Claude Code as a kind of backend: its home, its credentials and its terminal.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Claude, credentials, history, provider, terminal};
use crate::agent::history_copy::ids_in;
use crate::agent::kind::HistoryFiles;
use crate::agent::pane::sync::{Change, Wanted, edit_json, set_hooks, set_server};
use crate::agent::pane::{Dialect, Terminal};
use crate::agent::{Backend, BackendKind, Launch, Provider, Provision};
use crate::base::component::Components;
use crate::base::config::Program;
use crate::base::model::ModelName;
use crate::base::paths::{Move, path_variable, user_home};
use crate::base::process::Supervisor;
use crate::policy::guest::credentials::{Sharing, Variables};

/// The `BackendKind` and `Terminal` of Claude Code.
pub struct ClaudeKind;

impl BackendKind for ClaudeKind {
    fn backend(&self, program: Program, supervisor: Arc<Supervisor>, _: &Components) -> Arc<dyn Backend> {
        Arc::new(Claude::new(supervisor, program))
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

    fn usual_model(&self, _: Option<ModelName>) -> Option<ModelName> {
        Some(provider::usual_model())
    }

    fn history_files(&self, program: &Program, history: &str) -> io::Result<Vec<HistoryFiles>> {
        let owners_folder = history::home_of(program).join("projects");
        Ok(vec![HistoryFiles { owners_folder, crews_folder: ".claude/projects".into(), names: ids_in(history) }])
    }

    fn follow_move_in_conversation(&self, folder: &Path, moved: &Move) -> io::Result<()> {
        history::follow_move(folder, moved)
    }

    fn terminal(&self) -> Option<&dyn Terminal> {
        Some(self)
    }
}

impl Terminal for ClaudeKind {
    fn dialect(&self, launch: &Launch) -> Box<dyn Dialect> {
        Box::new(terminal::ClaudeDialect::new(launch))
    }

    fn plan_sync(&self, command: &[String], wanted: Option<&Wanted>) -> anyhow::Result<Vec<Option<Change>>> {
        let hooks = wanted.map(|it| terminal::hooks(command, command, it.bridge)).unwrap_or_default();
        let state = path_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(user_home).join(".claude.json");
        Ok(vec![
            edit_json(history::home().join("settings.json"), |root| set_hooks(root, hooks).map(drop))?,
            edit_json(state, |root| set_server(root, wanted))?,
        ])
    }
}
