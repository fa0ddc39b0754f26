//! The hub's operations on a task: send, wait, continue, accept, cancel and respond.

use std::time::Duration;

use serde_json::Value;

use super::api_types::{
    AcceptTask, ContinueTask, LONGEST_ATTEMPT_SECS, MOST_ACCEPTANCE_COMMANDS, NamedTask, RespondTask, SendTask,
    TaskView, Wait,
};
use super::{Hub, HubError, HubResult, patience};
use crate::base::model::{
    Decider, HubTask, OWNER, OutputKind, Question, Subject, Task, TaskKind, TaskState, Terms, Time, WorktreeKind,
};
use crate::base::text::excerpt;
use crate::language::answer;
use crate::store::NewTask;
use crate::work::task::{frames, is_asking, output};

const MOST_KEY_CHARS: usize = 128;
/// The worker is given the schema with each attempt.
const MOST_SCHEMA_BYTES: usize = 32 << 10;

const FRAME: &str = "A task from another program, which will check your work. Files stay where you leave them, in the \
    outbox too, and it is told their paths.";

impl Hub {
    pub(super) fn send_task(&self, order: SendTask) -> HubResult<TaskView> {
        let key = order.task_id.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
        if !is_usable_key(&key) {
            return Err(HubError::Invalid(self.lang().hub_bad_task_id(MOST_KEY_CHARS)));
        }
        let terms = self.terms_of(&order)?;
        self.store.atomically(|| match self.store.hub_task_named(&key)? {
            Some(earlier) => self.check_same(&earlier, &order, &terms),
            None => self.give(&key, &order, &terms),
        })?;
        self.get_task(NamedTask { task_id: key, detail: order.detail })
    }

    fn terms_of(&self, order: &SendTask) -> HubResult<Terms> {
        let filled = |lines: &[String]| lines.iter().filter(|line| !line.trim().is_empty()).cloned().collect();
        let schema = order.output_schema.clone().map(Value::Object);
        let terms = Terms {
            objective: self.filled("objective", &order.objective)?.to_owned(),
            constraints: filled(&order.constraints),
            timeout_secs: order.timeout_seconds,
            worktree: order.worktree,
            output: order.output.or(schema.is_some().then_some(OutputKind::Json)),
            schema,
            acceptance: order.acceptance_commands.clone(),
        };
        let lang = self.lang();
        let fault = match &terms.schema {
            _ if terms.timeout_secs.is_some_and(|secs| !(1..=LONGEST_ATTEMPT_SECS).contains(&secs)) => {
                Some(lang.hub_bad_timeout(LONGEST_ATTEMPT_SECS))
            }
            _ if order.acceptance_commands.len() > MOST_ACCEPTANCE_COMMANDS => {
                Some(lang.hub_too_many_commands(MOST_ACCEPTANCE_COMMANDS))
            }
            // An unset variable in a script must not pass for a check.
            _ if terms.acceptance.iter().any(|command| command.trim().is_empty()) => Some(lang.hub_empty_command()),
            Some(schema) if terms.output == Some(OutputKind::Text) && !output::allows_text(schema) => {
                Some(lang.hub_schema_is_not_for_text())
            }
            Some(schema) if output::is_an_example(schema) => Some(lang.hub_schema_is_an_example()),
            Some(schema) if schema.to_string().len() > MOST_SCHEMA_BYTES => {
                Some(lang.hub_schema_too_large(MOST_SCHEMA_BYTES >> 10))
            }
            Some(schema) => output::vet_schema(schema).err().map(|why| lang.hub_bad_schema(&why)),
            None => None,
        };
        fault.map_or(Ok(terms), |why| Err(HubError::Invalid(why)))
    }

    fn check_same(&self, earlier: &HubTask, order: &SendTask, terms: &Terms) -> HubResult<()> {
        let folder = order.workspace.as_ref().map(|named| self.folder(named)).transpose()?;
        let session = order.session_id.as_ref().map(|named| self.session(named)).transpose()?;
        let worker = self.store.task(earlier.task)?.worker;
        let sameness = [
            ("objective", terms.objective == earlier.terms.objective),
            ("constraints", terms.constraints == earlier.terms.constraints),
            ("timeoutSeconds", terms.timeout_secs == earlier.terms.timeout_secs),
            ("worktree", terms.worktree == earlier.terms.worktree),
            ("output", terms.output == earlier.terms.output),
            ("outputSchema", terms.schema == earlier.terms.schema),
            ("acceptanceCommands", terms.acceptance == earlier.terms.acceptance),
            ("workspace", folder.is_none_or(|folder| folder == earlier.workspace)),
            ("sessionId", session.is_none_or(|session| session.id == worker)),
        ];
        match sameness.iter().find(|(_, is_same)| !is_same) {
            Some((argument, _)) => Err(HubError::Conflict(self.lang().hub_task_id_taken(&earlier.key, argument))),
            None => Ok(()),
        }
    }

    fn give(&self, key: &str, order: &SendTask, terms: &Terms) -> HubResult<()> {
        let named = order.session_id.as_ref().map(|named| self.session(named)).transpose()?;
        let folder = self.folder_meant(order.workspace.as_deref(), named.as_ref())?;
        let worker = match (named, self.chosen(&folder)?) {
            (Some(named), _) => self.working_in(named, &folder)?,
            (None, chosen) if terms.worktree => {
                self.recruit_helper(&folder, chosen.and_then(|it| it.agent).as_deref())?
            }
            (None, Some(chosen)) => chosen,
            (None, None) => self.recruit("hub", &folder, None)?,
        };
        if terms.worktree
            && (self.tasks.sessions.repository_of(&worker).is_none() || self.store.is_pull_worker(worker.id)?)
        {
            return Err(HubError::Invalid(self.lang().hub_no_worktree()));
        }
        if !terms.worktree && self.store.hub_session(&folder)?.is_none() {
            self.store.set_hub_session(&folder, worker.id)?;
        }
        let new = NewTask {
            kind: TaskKind::Hub,
            giver: None,
            worker: worker.id,
            person: OWNER,
            chat: self.store.default_chat()?,
            parent: None,
            ticket: None,
            objective: frames::with_terms(terms),
            deliverables: Vec::new(),
            time_allowed: Duration::from_secs(terms.timeout_secs.unwrap_or(self.config.get().hub.timeout_secs)),
            worktree: terms.worktree.then_some(WorktreeKind::Hub),
        };
        let (task, _) = self.tasks.give(&new, &format!("{FRAME} {}", frames::HOW_TO_ANSWER), None)?;
        Ok(self.store.add_hub_task(task.id, key, &folder, terms)?)
    }

    /// Waits until the task needs its caller or has ended.
    /// It keeps waiting through an approval, about which the caller can do nothing.
    pub(super) async fn wait(&self, Wait { task_id, wait_seconds, detail }: Wait) -> HubResult<TaskView> {
        let Task { id, worker, .. } = self.find(&task_id)?.0;
        let needs_caller = || {
            // What an interrupted turn has changed is known only once it has ended.
            let still_runs = self.store.running_turn(worker)?.is_some_and(|turn| turn.thread.task == Some(id));
            let asks = self.store.questions_of_task(id)?.iter().any(is_for_caller);
            Ok((asks || !(still_runs || self.store.task(id)?.state.is_active())).then_some(()))
        };
        self.until(patience(wait_seconds), needs_caller).await?;
        self.get_task(NamedTask { task_id, detail })
    }

    pub(super) fn continue_task(
        &self,
        ContinueTask { task_id, feedback, detail }: ContinueTask,
    ) -> HubResult<TaskView> {
        let (task, _) = self.find(&task_id)?;
        if !matches!(task.state, TaskState::NeedsReview | TaskState::Blocked | TaskState::Failed) {
            return Err(self.wrong_state(&task_id, &task, "needs_review, blocked, failed"));
        }
        self.store.decided_by(Decider::Hub, || self.rework(&task, self.filled("feedback", &feedback)?))?;
        self.get_task(NamedTask { task_id, detail })
    }

    /// Begins a new attempt at a task. It fails if the task's session has been removed or has moved to another folder.
    pub fn rework(&self, task: &Task, words: &str) -> HubResult<Task> {
        let worker = self.store.session(task.worker)?;
        if self.store.is_removed(worker.id)? {
            return Err(HubError::Conflict(self.lang().hub_worker_removed(&worker.name)));
        }
        self.store.hub_task(task.id)?.map(|given| self.working_in(worker, &given.workspace)).transpose()?;
        Ok(self.store.atomically(|| self.tasks.rework(task, words))?)
    }

    /// Accepts a task, and waits for its worktree to be merged. A repeat changes nothing, so that a caller who missed the answer can ask again.
    pub(super) async fn accept_task(
        &self,
        AcceptTask { task_id, evidence, detail }: AcceptTask,
    ) -> HubResult<TaskView> {
        let ((task, given), evidence) = (self.find(&task_id)?, evidence.as_deref().unwrap_or_default().trim());
        match task.state {
            TaskState::NeedsReview if evidence.is_empty() && !given.has_passed() => {
                return Err(HubError::Invalid(self.lang().hub_evidence_needed()));
            }
            TaskState::NeedsReview => drop(self.store.decided_by(Decider::Hub, || self.tasks.accept(&task, evidence))?),
            TaskState::Accepted => {}
            _ => return Err(self.wrong_state(&task_id, &task, "needs_review")),
        }
        self.until(patience(None), || Ok((!self.store.has_open_file_job(task.id)?).then_some(()))).await?;
        self.get_task(NamedTask { task_id, detail })
    }

    pub(super) fn cancel_task(&self, named: NamedTask) -> HubResult<TaskView> {
        let (task, _) = self.find(&named.task_id)?;
        match task.state {
            state if state.is_open() => drop(self.store.decided_by(Decider::Hub, || self.tasks.withdraw(&task))?),
            TaskState::Cancelled => {}
            _ => return Err(self.wrong_state(&named.task_id, &task, "queued, working, blocked, needs_review")),
        }
        self.get_task(named)
    }

    pub(super) fn respond_task(&self, response: RespondTask) -> HubResult<TaskView> {
        let RespondTask { task_id, answer, question_id, detail } = response;
        let ((task, _), answer, lang) = (self.find(&task_id)?, self.filled("answer", &answer)?, self.lang());
        let mut open = self.store.questions_of_task(task.id)?;
        open.retain(|question| question_id.is_none_or(|id| id == question.id.0));
        let (own, owners): (Vec<_>, Vec<_>) = open.into_iter().partition(is_for_caller);
        match own.as_slice() {
            [question] => self.answer(&task, question, answer)?,
            [] if is_asking(&task) && question_id.is_none() => {
                drop(self.store.decided_by(Decider::Hub, || self.rework(&task, answer))?)
            }
            [] if !owners.is_empty() => return Err(HubError::Forbidden(lang.hub_approval_is_owners())),
            [] => return Err(HubError::Conflict(lang.hub_no_question(&task_id))),
            _ => return Err(HubError::Invalid(lang.hub_which_question())),
        }
        self.get_task(NamedTask { task_id, detail })
    }

    fn answer(&self, task: &Task, question: &Question, words: &str) -> HubResult<()> {
        let unfit =
            || HubError::Invalid(self.lang().hub_no_such_option(&excerpt(words), &question.options.join(" | ")));
        let choice = answer::choice(question, words).ok_or_else(unfit)?;
        self.store.decided_by(Decider::Hub, || {
            self.store.answer_question(question.id, &choice, None, Time::now())?;
            self.store.add_task_event(task.id, &self.lang().hub_answered(words), Time::now())
        })?;
        if let Some(session) = question.subject.waiting_session() {
            self.tasks.sessions.answer(session, question.id, choice);
        }
        Ok(())
    }

    fn wrong_state(&self, key: &str, task: &Task, wanted: &str) -> HubError {
        let state = serde_json::to_string(&task.state).unwrap_or_default();
        HubError::Conflict(self.lang().hub_wrong_state(key, state.trim_matches('"'), wanted))
    }
}

pub(super) fn is_for_caller(question: &Question) -> bool {
    matches!(question.subject, Subject::Ask { .. })
}

/// Whether a caller's task id is allowed. It must survive as a part of a path in a URL.
fn is_usable_key(key: &str) -> bool {
    let is_plain = key.trim() == key && !key.contains(char::is_control) && !matches!(key, "." | "..");
    is_plain && (1..=MOST_KEY_CHARS).contains(&key.chars().count())
}
