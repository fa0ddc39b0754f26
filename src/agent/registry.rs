//! Every agent that the settings know, by name.

use std::sync::Arc;

use super::acp::Acp;
use super::claude::Claude;
use super::codex::Codex;
use super::omp::Omp;
use super::{AgentError, Backend};
use crate::base::component::Components;
use crate::base::config::{LiveConfig, Protocol};
use crate::base::process::{Supervisor, find_program};

#[derive(Clone)]
pub struct Backends {
    /// In the order in which a default is looked for.
    all: Vec<(String, Arc<dyn Backend>)>,
    config: LiveConfig,
}

impl Backends {
    pub fn new(config: &LiveConfig, supervisor: &Arc<Supervisor>, components: &Components) -> Backends {
        let all = config.agents.programs.iter().map(|program| {
            let (name, supervisor, program) = (program.name.clone(), supervisor.clone(), program.clone());
            let backend: Arc<dyn Backend> = match program.protocol {
                Protocol::Omp => Arc::new(Omp::new(supervisor, program, components.clone())),
                Protocol::Claude => Arc::new(Claude::new(supervisor, program)),
                Protocol::Codex => Arc::new(Codex::new(supervisor, program)),
                Protocol::Acp => Arc::new(Acp::new(supervisor, program)),
            };
            (name, backend)
        });
        Backends { all: all.collect(), config: config.clone() }
    }

    pub fn named(&self, name: &str) -> Result<Arc<dyn Backend>, AgentError> {
        let found = self.all.iter().find(|(known, _)| known == name).map(|(_, backend)| backend.clone());
        found.ok_or_else(|| AgentError::NotInstalled { program: name.to_owned() })
    }

    /// The one that a session or a conversation is tied to, or else the default.
    pub fn name_for(&self, tied: Option<&str>) -> String {
        let first_found = || self.installed().next().map_or("omp", |(name, _)| name);
        tied.or(self.config.agents.default.as_deref()).unwrap_or_else(first_found).to_owned()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|(name, _)| name.as_str())
    }

    /// Looked up afresh, as one may be installed while the daemon runs.
    pub fn installed(&self) -> impl Iterator<Item = (&str, &Arc<dyn Backend>)> {
        let found = self.all.iter().filter(|(_, backend)| find_program(backend.program()).is_some());
        found.map(|(name, backend)| (name.as_str(), backend))
    }
}
