//! What we know of an agent and its conversation, most of which it tells only in notifications.

use std::io;
use std::path::{Path, PathBuf};

use agent_client_protocol::v1::schema::{AgentCapabilities, AvailableCommand};
use serde::{Deserialize, Serialize};

use super::choices::Choices;
use super::dialect::Dialect;
use crate::agent::Launch;
use crate::agent::literal::SkillNames;
use crate::base::model::{Ability, AgentState, ModelName};

const FILE: &str = "acp.json";
const COMPACT_COMMANDS: [&str; 2] = ["compact", "compress"];

/// The state that an ACP agent's handle and driver share.
#[derive(Default)]
pub struct Known {
    pub dialect: Dialect,
    pub folder: PathBuf,
    pub workspace: PathBuf,
    pub record: Record,
    pub capabilities: AgentCapabilities,
    /// Whether the agent is omp, which is known to report usage before it has done so.
    pub is_omp: bool,
    pub choices: Choices,
    /// The model that last answered, where an agent names that and offers no choice.
    pub last_model: Option<ModelName>,
    /// The agent's slash commands. Absent until it has sent any.
    pub commands: Option<Vec<AvailableCommand>>,
    pub our_tools: Vec<String>,
    /// Our instructions, if they must go out with a prompt because the agent takes no system prompt.
    pub instructions: Option<String>,
}

/// The part of `Known` that outlives the process, in the conversation's folder. The history itself stays with the
/// agent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub session: String,
    /// The number of messages that we have seen.
    pub messages: u64,
    pub context_tokens: u64,
    pub context_window: u64,
    /// The agent's own running sum when we last took its cost. Absent where others may have added to it.
    pub cost_usd: Option<f64>,
    pub reports_usage: bool,
}

impl Record {
    pub fn read(folder: &Path) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(folder.join(FILE)).ok()?).ok()
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        crate::base::disk::record(&folder.join(FILE), &serde_json::to_string(self)?)
    }
}

impl Known {
    pub fn of(launch: &Launch, dialect: Dialect) -> Known {
        Known {
            dialect,
            folder: launch.folder.clone(),
            workspace: launch.workspace.clone(),
            our_tools: launch.tools.iter().map(|tool| tool.name.clone()).collect(),
            instructions: Some(launch.instructions.clone()).filter(|text| !text.is_empty()),
            ..Known::default()
        }
    }

    pub fn save(&self) {
        if let Err(error) = self.record.write(&self.folder) {
            tracing::error!("cannot note an agent's conversation in {}: {error}", self.folder.display());
        }
    }

    /// Returns the names that may be skills. An agent offers its skills as commands, and an adapter for Codex with
    /// their `$`.
    pub(in crate::agent) fn skill_names(&self) -> SkillNames {
        let name = |command: &AvailableCommand| command.name.trim_start_matches(['$', '/']).to_owned();
        SkillNames::known(self.commands.iter().flatten().map(name))
    }

    pub fn model(&self) -> Option<ModelName> {
        self.choices.model().or_else(|| self.last_model.clone())
    }

    pub(super) fn can_resume(&self) -> bool {
        self.capabilities.load_session || self.capabilities.session_capabilities.resume.is_some()
    }

    /// Returns the agent's slash command for compacting, as the protocol has no request for that.
    pub(super) fn compact_command(&self) -> Option<String> {
        let command = self.commands.iter().flatten().find(|command| COMPACT_COMMANDS.contains(&&*command.name));
        // OpenCode does not announce its own.
        let name = command.map(|command| &*command.name).or((self.dialect == Dialect::OpenCode).then_some("compact"))?;
        Some(format!("/{name}"))
    }

    pub fn state(&self) -> AgentState {
        let Record { messages, context_tokens, context_window, reports_usage, .. } = self.record;
        let sees_images = self.capabilities.prompt_capabilities.image;
        let has = [
            (Ability::Resume, self.can_resume()),
            (Ability::Images, sees_images),
            (Ability::Models, self.choices.models().is_some()),
            (Ability::Effort, self.choices.efforts().is_some()),
            (Ability::Compaction, self.compact_command().is_some()),
            (Ability::Fork, self.capabilities.session_capabilities.fork.is_some()),
            (Ability::Usage, reports_usage || messages == 0),
            (Ability::Tools, !self.our_tools.is_empty()),
            (Ability::Steering, false),
            (Ability::Publishing, false),
            (Ability::Terminal, false),
        ];
        AgentState {
            model: self.model(),
            effort: self.choices.effort(),
            messages,
            context_tokens,
            context_window,
            sees_images,
            lacks: has.into_iter().filter(|(_, has)| !has).map(|(ability, _)| ability).collect(),
            ..AgentState::default()
        }
    }
}
