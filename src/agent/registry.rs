//! The table of backends, and every agent that the settings know by name.

use std::sync::Arc;

use super::{AgentError, Backend, BackendKind, acp, claude, codex, omp, workbuddy};
use crate::base::component::Components;
use crate::base::config::{LiveConfig, Protocol};
use crate::base::model::ApprovalGap;
use crate::base::process::{Supervisor, find_program};

/// The kind of backend for each protocol. A new protocol gets a line here.
const KINDS: &[(Protocol, &dyn BackendKind)] = &[
    (Protocol::Omp, &omp::OmpKind),
    (Protocol::Claude, &claude::ClaudeKind),
    (Protocol::Codex, &codex::CodexKind),
    (Protocol::Acp, &acp::AcpKind),
];

pub fn all_kinds() -> impl Iterator<Item = (Protocol, &'static dyn BackendKind)> {
    KINDS.iter().copied()
}

pub fn kind_of(protocol: Protocol) -> &'static dyn BackendKind {
    all_kinds().find(|(known, _)| *known == protocol).expect("every protocol is in the table").1
}

/// The backends of the agents that the settings name.
#[derive(Clone)]
pub struct Backends {
    /// Each agent's name and backend, in the order in which a default is looked for.
    all: Vec<(String, Arc<dyn Backend>)>,
    config: LiveConfig,
}

impl Backends {
    pub fn new(config: &LiveConfig, supervisor: &Arc<Supervisor>, components: &Components) -> Backends {
        let now = config.get();
        let all = now.agents.programs.iter().map(|program| {
            (program.name.clone(), kind_of(program.protocol).backend(program.clone(), supervisor.clone(), components))
        });
        Backends { all: all.collect(), config: config.clone() }
    }

    pub fn named(&self, name: &str) -> Result<Arc<dyn Backend>, AgentError> {
        let found = self.all.iter().find(|(known, _)| known == name).map(|(_, backend)| backend.clone());
        found.ok_or_else(|| match self.is_workbuddy(name) {
            true => AgentError::NotAllowed(self.config.get().language.worker_is_elsewhere()),
            false => AgentError::NotInstalled { program: name.to_owned() },
        })
    }

    /// Whether a name stands for the WorkBuddy app, and not for a program that the settings call so.
    pub fn is_workbuddy(&self, name: &str) -> bool {
        name == workbuddy::NAME && self.names().all(|known| known != name)
    }

    /// Whether a name, such as `kimi`, is that of an agent that is not installed, and also of a model.
    pub fn means_model(&self, name: &str) -> bool {
        self.config.get().agents.named(name).is_some_and(|program| !program.is_meant_by_name())
    }

    pub fn approval_gap(&self, name: &str) -> Option<ApprovalGap> {
        self.named(name).ok()?.approval_gap()
    }

    /// Lists all that a session can be given as its agent: the programs, and WorkBuddy.
    pub fn choices(&self) -> impl Iterator<Item = &str> {
        self.names().chain(self.is_workbuddy(workbuddy::NAME).then_some(workbuddy::NAME))
    }

    /// Returns the name of the agent that a session or a conversation is tied to, or else of the default.
    pub fn name_for(&self, tied: Option<&str>) -> String {
        let first_found = || self.installed().next().map_or("omp", |(name, _)| name);
        tied.or(self.config.get().agents.default.as_deref()).unwrap_or_else(first_found).to_owned()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|(name, _)| name.as_str())
    }

    /// Lists the agents whose programs exist. They are looked up afresh, as one may be installed while the daemon runs.
    pub fn installed(&self) -> impl Iterator<Item = (&str, &Arc<dyn Backend>)> {
        let found = self.all.iter().filter(|(_, backend)| find_program(backend.program()).is_some());
        found.map(|(name, backend)| (name.as_str(), backend))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::config::keys::{self, Kind};

    #[test]
    fn every_protocol_that_the_settings_take_has_a_backend() {
        let names = all_kinds().map(|(protocol, _)| serde_json::json!(protocol).as_str().unwrap().to_owned());
        assert_eq!(keys::find("agents.NAME.protocol").unwrap().kind, Kind::OneOf(names.collect()));
    }
}
