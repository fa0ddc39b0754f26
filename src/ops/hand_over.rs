//! The `hand_over` tool gives another session a task, adds to one, or takes it back.

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{Delegation, NOW_WAIT, Roster, given, may_touch};
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, refuse, say};
use crate::base::model::{Caller, Task, TaskState, Urgency};
use crate::base::text::excerpt;
use crate::store::Store;
use crate::work::task::{Tasks, is_asking};

pub(super) const ENTRY: Entry = Entry::tool(Tool::of::<HandOver>(
    "hand_over",
    "Give another session a task, or answer its NEED. Then end your turn; the result comes as a new one.",
));

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HandOver {
    /// A session's name.
    pub to: String,
    /// Self-contained: it has not seen this conversation.
    pub task: Option<String>,
    /// If it is busy. Default: wait.
    pub urgent: Option<Urgency>,
    /// Take back what you gave it.
    pub withdraw: Option<bool>,
}

impl Operation for HandOver {
    type Uses = (Store, Tasks, Roster, Delegation);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, tasks, roster, delegation): Self::Uses) -> OpResult {
        let HandOver { to, task, urgent, withdraw } = self;
        let (turn, worker) = (delegation.calling_turn(caller)?, roster.find_session(caller, &to)?);
        let mut out = store.open_tasks_given_by(caller.session)?;
        out.retain(|task| task.worker == worker.id && may_touch(caller, task.person));
        if withdraw == Some(true) {
            out.retain(|task| task.state != TaskState::NeedsReview);
            out.iter().try_for_each(|task| tasks.withdraw(task).map(drop))?;
            return if out.is_empty() {
                refuse(format!(".{} has no task of yours.", worker.name))
            } else {
                say("Withdrawn.".into())
            };
        }
        let Some(words) = given(&task) else { return refuse("Give the task, or your answer, in `task`.".into()) };
        let running = store.running_turn(worker.id)?;
        if urgent == Some(Urgency::Interrupt) && running.as_ref().is_some_and(|turn| !may_touch(caller, turn.person)) {
            return refuse(format!(
                ".{} is working for someone else, so it cannot be interrupted. Leave `urgent` out.",
                worker.name
            ));
        }
        // Words that go into a task run with the rights of that task's person.
        out.retain(|task| task.person == caller.person);
        let is_running =
            |task: &&Task| urgent.is_some() && running.as_ref().is_some_and(|turn| turn.thread.task == Some(task.id));
        match out.iter().find(|task| is_asking(task)).or_else(|| out.iter().find(is_running)) {
            Some(task) => {
                delegation.spend(&turn, 1)?;
                tasks.add_to(task, &turn, words, urgent)?;
                let what = if is_asking(task) { "the answer to its question" } else { "an addition" };
                return say(format!(
                    "Handed to .{} as {what}, within \"{}\". {NOW_WAIT}",
                    worker.name,
                    excerpt(&task.objective)
                ));
            }
            None => drop(delegation.give(&turn, &tasks.order(&turn, worker.id, words)?, "", urgent)?),
        }
        let when = if running.is_some() && urgent.is_none() { ", which is busy and will take it next" } else { "" };
        say(format!("Handed to .{}{when}. {NOW_WAIT}", worker.name))
    }
}
