//! Types for an agent's own commands and skills, which the owner may run from a chat.

use super::AgentSkill;

/// A command or skill that a running agent has.
#[derive(Clone, Debug)]
pub struct AgentCommand {
    /// Its names, without a slash. The first is the main one.
    pub names: Vec<String>,
    pub description: String,
    /// What a prompt begins with to run it.
    pub call: String,
    /// It comes with the agent, and is nothing that the user has written or installed.
    pub is_builtin: bool,
}

impl AgentCommand {
    /// Describes a command that a prompt runs by `/name`. A skill of omp's, `skill:name`, also goes by its bare name.
    pub(super) fn with_slash(name: &str, description: String, is_builtin: bool) -> AgentCommand {
        let names = name.strip_prefix("skill:").into_iter().chain([name]).map(str::to_owned).collect();
        AgentCommand { names, description, call: format!("/{name}"), is_builtin }
    }

    pub(super) fn of_skill(AgentSkill { name, description }: AgentSkill, call: fn(&str) -> String) -> AgentCommand {
        AgentCommand { call: call(&name), names: vec![name], description, is_builtin: false }
    }
}
