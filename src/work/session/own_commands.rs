//! Finds the agent's own command or skill that a message of the owner's calls.

use std::time::Duration;

use crate::agent::{Agent, AgentCommand};
use crate::base::model::fold;
use crate::language::own_command::OwnCommandLine;

const PATIENCE: Duration = Duration::from_secs(8);

/// Built-in commands that would change the conversation, its folder, its model or its approvals behind wecrew's back.
#[rustfmt::skip]
const KEPT_BY_WECREW: &[&str] = &[
    "add-dir", "agent-mode", "approval-mode", "auth", "auto-mode-setup", "background", "bg", "branch", "clear", "compact",
    "compress", "compress-fast", "config", "directory", "effort", "exit", "fork", "fork-bg", "fresh", "gateway", "handoff",
    "login", "logout", "model", "move", "new", "permissions", "quit", "remote-control", "restore", "resume", "rewind",
    "session", "share", "switch", "tool-mode", "undo", "wt",
];

/// What an agent has under a name.
pub enum Found {
    Command(AgentCommand),
    /// It has such a command, but that may not be run from a chat.
    Kept,
    Nothing,
}

pub fn may_run(command: &AgentCommand) -> bool {
    let name = command.names[0].as_str();
    !command.is_builtin || !(KEPT_BY_WECREW.contains(&name) || name.starts_with('_'))
}

pub async fn find(agent: &dyn Agent, line: &OwnCommandLine<'_>) -> Found {
    let mut commands =
        tokio::time::timeout(PATIENCE, agent.commands()).await.ok().and_then(Result::ok).unwrap_or_default();
    commands.retain(|command| command.names.iter().any(|name| fold(name) == line.name));
    // `/init 接口报 500` is about the user's own route.
    commands.retain(|command| line.is_explicit || !command.is_builtin || line.arguments.is_ascii());
    match commands.into_iter().min_by_key(|command| command.is_builtin) {
        Some(command) if may_run(&command) => Found::Command(command),
        Some(_) => Found::Kept,
        None => Found::Nothing,
    }
}
