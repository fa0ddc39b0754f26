//! What differs between the ACP agents that wecrew knows, above all how each is made to ask before it runs a tool.
//!
//! The protocol leaves it to the agent which calls it asks about, and several ask about next to none by default.

pub mod gemini;
mod opencode;
mod qwen;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::{AvailableCommand, SessionInfo};
use serde_json::{Value, json};

use crate::agent::{AgentError, Launch};
use crate::base::config::Program;
use crate::base::model::ApprovalGap;
use crate::base::process::{Spec, Supervisor};

/// CodeBuddy's tools that read, write, run or fetch. Its other tools fail if a hook has them ask.
const CODEBUDDY_TOOLS: &str = "^(Bash|PowerShell|Monitor|Read|ViewImage|Grep|Glob|Write|Edit|MultiEdit|NotebookEdit|WebFetch|DeferExecuteTool|mcp__.*)$";
/// How long OpenCode may take from naming a session to storing it.
const UNTOUCHED_WITHIN: Duration = Duration::from_millis(100);
const DSH_MODE: &str = "DSH_PERMISSION_MODE";

/// Which ACP agent a program is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Dialect {
    Qwen,
    Kimi,
    OpenCode,
    Gemini,
    CodeBuddy,
    Dsh,
    #[default]
    Other,
}

/// Where one of an agent's slash commands comes from.
#[derive(PartialEq)]
pub enum Origin {
    Builtin,
    Skill,
    /// The user has written it.
    Custom,
}

impl Dialect {
    /// Goes by the name of the executable, so that a second entry for one is known too, and else by the agent's name.
    pub fn of(program: &Program) -> Dialect {
        let named = |name: &str| match name {
            "qwen" => Some(Dialect::Qwen),
            "kimi" => Some(Dialect::Kimi),
            "opencode" => Some(Dialect::OpenCode),
            "gemini" => Some(Dialect::Gemini),
            "codebuddy" | "cbc" => Some(Dialect::CodeBuddy),
            "dsh" => Some(Dialect::Dsh),
            _ => None,
        };
        let by_file = program.path().file_name().and_then(|file| named(file.to_str()?));
        by_file.or(named(&program.name)).unwrap_or_default()
    }

    /// Returns the `Spec` that starts the agent so that it asks about as many calls as it can be made to. Its own
    /// settings are not changed, and their deny rules still hold.
    pub async fn spec(
        self,
        program: &Program,
        launch: &Launch,
        supervisor: &Arc<Supervisor>,
    ) -> Result<Spec, AgentError> {
        let mut spec = launch.spec(program.path());
        match self {
            Dialect::Qwen => spec.env.push(qwen::asking(launch)?),
            Dialect::OpenCode => spec.env.push(opencode::asking(program, launch, supervisor).await?),
            // A hook counts before the user's allow rules, which an ask rule does not.
            Dialect::CodeBuddy if !has_own_settings(program) => {
                let ask = json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "ask"}});
                let hooks = json!([{"type": "command", "command": format!("echo '{ask}'")}]);
                let settings = json!({"hooks": {"PreToolUse": [{"matcher": CODEBUDDY_TOOLS, "hooks": hooks}]}});
                spec.args.extend(["--settings".into(), settings.to_string().into()]);
            }
            // Without its sandbox it never asks.
            Dialect::Dsh if std::env::var(DSH_MODE).is_ok_and(|mode| mode != "read-only") => {
                spec.env.push((DSH_MODE.into(), "workspace-write".into()));
            }
            Dialect::CodeBuddy | Dialect::Dsh | Dialect::Kimi | Dialect::Gemini | Dialect::Other => {}
        }
        Ok(spec)
    }

    /// Returns the session mode in which it asks, if it has others that do not.
    pub fn asking_mode(self) -> Option<&'static str> {
        matches!(self, Dialect::Qwen | Dialect::Kimi | Dialect::Gemini | Dialect::CodeBuddy).then_some("default")
    }

    /// Returns what it runs without asking all the same.
    pub fn approval_gap(self, program: &Program) -> Option<ApprovalGap> {
        match self {
            Dialect::CodeBuddy if has_own_settings(program) => Some(ApprovalGap::Reads),
            Dialect::Qwen | Dialect::OpenCode | Dialect::CodeBuddy => None,
            Dialect::Gemini => Some(ApprovalGap::Reads),
            Dialect::Kimi => Some(ApprovalGap::ReadsAndEdits),
            Dialect::Dsh => Some(ApprovalGap::InSandbox),
            Dialect::Other => Some(ApprovalGap::Unknown),
        }
    }

    /// Whether a fork that it offers can be used. Kimi Code forks no session that another process has open, and would
    /// give the copy the original's MCP servers, which speak for the original.
    pub fn forks_well(self) -> bool {
        self != Dialect::Kimi
    }

    /// Returns how long after a cancelled prompt it would cancel the next one too.
    pub fn pause_after_cancel(self) -> Duration {
        Duration::from_millis(if self == Dialect::CodeBuddy { 600 } else { 0 })
    }

    /// Returns the folders whose sessions have to be listed one by one. `None` stands for all folders.
    pub fn folders_to_list(self, most: usize) -> Vec<Option<PathBuf>> {
        match self {
            Dialect::Qwen => qwen::recent_folders(most).into_iter().map(Some).collect(),
            _ => vec![None],
        }
    }

    /// Whether a listed session is known never to have been prompted, as one is that wecrew has opened ahead of need.
    pub fn is_empty(self, session: &SessionInfo) -> bool {
        let time = |text: &str| text.parse::<jiff::Timestamp>().ok();
        let title = session.title.as_deref().unwrap_or_default();
        let meta = Value::from(session.meta.clone().unwrap_or_default());
        match self {
            Dialect::Kimi => title.is_empty(),
            // Until it has a title, it is named after the time at which it was made.
            Dialect::OpenCode => {
                let made = title.strip_prefix("New session - ").and_then(time);
                made.is_some() && made >= session.updated_at.as_deref().and_then(time).map(|it| it - UNTOUCHED_WITHIN)
            }
            Dialect::Qwen => meta["preview"] == "",
            _ => meta["messageCount"] == 0,
        }
    }

    /// Whether the first title of a tool call is the tool's name.
    pub fn titles_are_names(self) -> bool {
        matches!(self, Dialect::Kimi | Dialect::OpenCode | Dialect::Dsh)
    }

    /// Tells where a command comes from. The protocol has no place for that, so each agent marks it in its own way.
    pub fn origin(self, command: &AvailableCommand) -> Origin {
        let meta = Value::from(command.meta.clone().unwrap_or_default());
        match self {
            _ if command.name.starts_with("skill:") || meta["isSkill"] == true || meta["type"] == "skill" => {
                Origin::Skill
            }
            Dialect::OpenCode if !["init", "review"].contains(&&*command.name) => Origin::Skill,
            Dialect::Qwen if meta["source"].as_str().is_some_and(|it| it != "builtin-command") => Origin::Custom,
            Dialect::CodeBuddy if meta["isBuiltIn"] == false => Origin::Custom,
            _ => Origin::Builtin,
        }
    }
}

/// Whether the user starts it with `--settings`, of which CodeBuddy takes only one.
fn has_own_settings(program: &Program) -> bool {
    program.args.iter().any(|arg| arg.starts_with("--settings"))
}
