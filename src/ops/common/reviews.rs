//! Applies a person's decision on a task: accepting it, sending it back or cancelling it.

use crate::base::model::{Caller, ChatId, Choice, Person, Task, TaskId, TaskKind, TaskState};
use crate::base::text::{Lang, excerpt};
use crate::ops::{OpError, OpResult, Outcome, Reply, refuse, say};
use crate::store::Store;
use crate::work::hub::{Hub, HubError};
use crate::work::task::Tasks;

/// What a person decides about an item of `/todo`.
#[derive(Clone, Debug, PartialEq)]
pub enum Ruling {
    Accept(String),
    Rework(String),
    Cancel,
}

uses! {
    /// Checks who may see and decide on a task, and carries out their [`Ruling`].
    pub struct Reviews {
        store: Store,
        tasks: Tasks,
        hub: Hub,
        lang: Lang,
    }
}

impl Reviews {
    pub fn rule(&self, caller: &Caller, id: TaskId, ruling: Ruling) -> OpResult {
        let lang = self.lang;
        let task = match self.store.find_task(id)? {
            Some(task) if self.is_in_sight(caller, task.chat)? => task,
            _ => return refuse(caller.wording(lang.no_such_task(id), format!("There is no work {id} here."))),
        };
        if !self.has_say(caller, task.person)? {
            return refuse(lang.not_your_task());
        }
        match (ruling, task.state) {
            (Ruling::Accept(words), TaskState::NeedsReview) => {
                self.tasks.accept(&task, &if words.is_empty() { lang.accepted_in_chat() } else { words })?;
                say(lang.work_accepted(id))
            }
            (Ruling::Rework(_), _) if self.store.is_removed(task.worker)? => {
                refuse(lang.no_such_session(&self.store.session(task.worker)?.name))
            }
            (Ruling::Rework(words), _) if task.can_be_sent_back() => {
                match task.kind {
                    TaskKind::Hub => self.hub.rework(&task, &words)?,
                    _ => self.tasks.rework(&task, &words)?,
                };
                Ok(Outcome::Now(Reply::costing_tokens(lang.work_sent_back(id, &self.store.session(task.worker)?.name))))
            }
            (Ruling::Cancel, state) if state.is_open() => {
                self.tasks.withdraw(&task).map_err(Into::into).and_then(|_| say(lang.work_cancelled(id)))
            }
            (_, state) => refuse(
                caller
                    .wording(lang.task_is(id, &lang.task_state(state)), format!("Work {id} awaits no such decision.")),
            ),
        }
    }

    pub fn answer_review(&self, caller: &Caller, id: TaskId, choice: Choice) -> OpResult {
        let ruling = match (self.store.task(id)?.state, choice) {
            (TaskState::Blocked, Choice::Option(0)) => Ruling::Rework(String::new()),
            (TaskState::Blocked, _) => Ruling::Cancel,
            (_, Choice::Option(0)) => Ruling::Accept(String::new()),
            (_, Choice::Text(feedback)) => Ruling::Rework(feedback),
            _ => Ruling::Rework(String::new()),
        };
        self.rule(caller, id, ruling)
    }

    pub fn task_line(&self, task: &Task) -> OpResult<String> {
        let (worker, state) = (self.store.session(task.worker)?.name, self.lang.task_state(task.state));
        let why = task.problem.as_ref().map(|problem| format!("\n   {}", excerpt(&self.lang.problem(problem))));
        Ok(format!("#{} {state} · .{worker} · {}{}", task.id, excerpt(task.opening()), why.unwrap_or_default()))
    }

    pub fn is_in_sight(&self, caller: &Caller, chat: ChatId) -> OpResult<bool> {
        Ok(self.store.chat(chat)?.crew == caller.chat.crew)
    }

    /// Returns whether the caller may decide on work done for `whose`: that person and the chat's approvers may.
    pub fn has_say(&self, caller: &Caller, whose: Person) -> crate::store::Result<bool> {
        Ok(caller.person == whose || self.store.is_approver(&caller.chat, caller.person)?)
    }
}

impl From<HubError> for OpError {
    fn from(error: HubError) -> OpError {
        match error {
            HubError::Store(error) => OpError::Store(error),
            refusal => OpError::Refused(refusal.to_string()),
        }
    }
}
