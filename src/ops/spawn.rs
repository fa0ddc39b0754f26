//! The `spawn` tool makes a helper session, and may give it a task.

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{Delegation, Helpers, NOW_WAIT, given};
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, say};
use crate::base::model::Caller;
use crate::work::task::Tasks;

pub(super) const ENTRY: Entry = Entry::tool(Tool::of::<Spawn>(
    "spawn",
    "Make a helper session that the user can see and talk to. It works in your folder, on the same files, unless you set workspace or worktree.",
));

// A request for a helper session. The `dispatch`, `ticket` and `pipeline` tools build one too.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Spawn {
    /// Short, without spaces.
    pub name: String,
    /// What it does, in a line.
    pub role: Option<String>,
    /// Session whose context to copy, or "self". Default: blank.
    pub clone: Option<String>,
    /// omp, claude, codex… Default: yours.
    pub agent: Option<String>,
    /// mini, light, standard, hard, ultra, or a model's name.
    pub model: Option<String>,
    /// The chat that it joins. Default: this one.
    pub chat: Option<String>,
    /// Another folder.
    pub workspace: Option<String>,
    /// Do its tasks in a git worktree, merged when it reports.
    pub worktree: Option<bool>,
    /// Handed over at once.
    pub task: Option<String>,
}

impl Operation for Spawn {
    type Uses = (Tasks, Delegation, Helpers);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (tasks, delegation, helpers): Self::Uses) -> OpResult {
        let turn = delegation.calling_turn(caller)?;
        let (helper, chat) = helpers.make_helper(caller, &self)?;
        let Some(task) = given(&self.task) else {
            return delegation.spend(&turn, 1).and_then(|()| say(format!("Spawned .{}.", helper.name)));
        };
        let order = crate::store::NewTask { chat, ..tasks.order(&turn, helper.id, task)? };
        delegation.give(&turn, &order, "", None)?;
        say(format!("Spawned .{}. {}", helper.name, NOW_WAIT))
    }
}
