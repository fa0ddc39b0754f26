//! What wecrew knows of each kind of agent apart from running it: its home, its credentials and its terminal.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::pane::Terminal;
use super::{Backend, Provider, Provision};
use crate::base::component::Components;
use crate::base::config::Program;
use crate::base::model::ModelName;
use crate::base::paths::Move;
use crate::base::process::Supervisor;
use crate::policy::guest::credentials::{Sharing, Variables};

/// The operations that all agents of one protocol share. Each folder of `agent/` that speaks a protocol implements
/// this, and `registry` lists them.
pub trait BackendKind: Sync {
    /// Makes the backend for one program that the settings name.
    fn backend(&self, program: Program, supervisor: Arc<Supervisor>, components: &Components) -> Arc<dyn Backend>;

    /// Returns the folder in which the owner's own copy keeps its settings and skills, if that is known.
    fn home(&self) -> Option<PathBuf>;

    /// Writes a confined crew's settings so that its agent reaches the owner's models through the relay. Returns the
    /// variables that go with them.
    fn share_credentials(&self, sharing: &mut Sharing) -> io::Result<Variables>;

    /// Returns the variables that a confined agent gets, given those of its own kind and of all the others.
    fn variables(&self, own: Variables, _others: Vec<Variables>) -> Variables {
        own
    }

    /// Returns the one variable from which it takes a provider's address. With none, any that ends in `_BASE_URL` does.
    fn address_variable(&self) -> Option<&'static str> {
        None
    }

    /// Returns the address that the owner's own copy calls, if there is just one.
    fn own_address(&self) -> Option<String> {
        None
    }

    /// Returns what puts it on a provider. It may write into the conversation's folder.
    fn provision(&self, provider: &Provider, _folder: &Path) -> io::Result<Provision> {
        Ok(provider.as_variables())
    }

    /// Returns the model for a conversation that comes back from a provider. `last` is the one that it had before.
    fn usual_model(&self, last: Option<ModelName>) -> Option<ModelName> {
        last
    }

    /// Returns the files of a history that lie outside its conversation's folder.
    fn history_files(&self, program: &Program, history: &str) -> io::Result<Vec<HistoryFiles>>;

    /// Updates the paths in a conversation's folder after wecrew's home has moved.
    fn follow_move_in_conversation(&self, _folder: &Path, _moved: &Move) -> io::Result<()> {
        Ok(())
    }

    /// Updates the paths in a confined crew's HOME after wecrew's home has moved.
    fn follow_move_in_crew_home(&self, _home: &Path, _moved: &Move) -> anyhow::Result<()> {
        Ok(())
    }

    /// Returns its terminal interface, if wecrew can share that in a tmux pane.
    fn terminal(&self) -> Option<&dyn Terminal>;
}

/// Some files of a history, in one of the agent's own folders.
pub struct HistoryFiles {
    /// That folder in the owner's home.
    pub owners_folder: PathBuf,
    /// The same folder, relative to a crew's HOME.
    pub crews_folder: String,
    /// Each file has one of these in its path.
    pub names: Vec<String>,
}
