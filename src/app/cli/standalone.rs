//! What a command needs to do its work without the daemon.

use std::sync::Arc;

use anyhow::Context;
use tempfile::TempDir;

use crate::agent::Backends;
use crate::base::component::Components;
use crate::base::config::{Config, Home, LiveConfig};
use crate::base::process::Supervisor;
use crate::library::embed::Embedder;

/// A process supervisor and the components, for a command that starts agents or models itself.
pub struct Standalone {
    pub supervisor: Arc<Supervisor>,
    pub components: Components,
    /// The folder for process records. It is not the home's, where a daemon that starts would take our
    /// children for leftovers.
    _records: TempDir,
}

impl Standalone {
    pub fn new(home: &Home) -> anyhow::Result<Standalone> {
        let records = tempfile::tempdir().context("cannot make a temporary folder; check TMPDIR")?;
        let supervisor = Supervisor::new(records.path().to_owned())?;
        Ok(Standalone {
            components: Components::new(home.components(), supervisor.clone()),
            supervisor,
            _records: records,
        })
    }

    pub fn backends(&self, config: &Config) -> Backends {
        Backends::new(&LiveConfig::new(config.clone()), &self.supervisor, &self.components)
    }

    pub fn embedder(&self, config: &Config) -> Embedder {
        Embedder::new(self.supervisor.clone(), self.components.clone(), config)
    }
}
