//! Decides what an ended turn means for its task, and passes a task's result on.

use cap_std::fs::Dir;

use super::{Tasks, frames, is_asking, report};
use crate::base::model::{
    Audience, Cause, Request, Task, TaskId, TaskKind, TaskProblem, TaskState, Thread, Time, Trouble, Turn, TurnId,
    TurnState, is_quiet,
};
use crate::base::redact::redact_known;
use crate::store::{NewTurn, Result};

/// The most characters of a report that go into a prompt.
const MOST_CHARS: usize = 20_000;

impl Tasks {
    pub fn settle(&self, task: TaskId, turn: TurnId) -> Result<()> {
        self.store.settle_turn(task, turn)?;
        let (mut task, turn) = (self.store.task(task)?, self.store.turn(turn)?);
        self.send_queue.wake(turn.reply_to);
        // The worker's queue has waited for this.
        if self.store.hub_task(task.id)?.is_some_and(|given| !given.terms.acceptance.is_empty()) {
            self.sessions.look(task.worker);
        }
        let said = Some(redact_known(&turn.work.text())).filter(|said| !is_quiet(said)).unwrap_or_default();
        let has_result = report::after(&said, "RESULT").is_some();
        if !(task.state.is_active() || (is_asking(&task) && has_result)) {
            return Ok(());
        }
        // What follows a reminder may be only the line that was missing, and what follows a result only an afterword.
        let adds = task.reminders > 0 || (!has_result && report::after(&task.report, "RESULT").is_some());
        let earlier = if adds { task.report.as_str() } else { "" };
        task.report = format!("{earlier}\n\n{said}").trim().to_owned();
        self.store.save_report(task.id, &task.report)?;
        let problem = match (turn.state, turn.work.trouble.clone()) {
            (TurnState::Done, _) => return self.judge(&task, &turn, &said),
            (TurnState::CutOff, _) => TaskProblem::CutOff,
            (_, Some(Trouble::Died(detail))) => TaskProblem::Died(detail),
            (_, Some(Trouble::Failed(why) | Trouble::OverBudget(why) | Trouble::Cut(why))) => TaskProblem::Failed(why),
            (_, None) => TaskProblem::Stopped,
        };
        // One failed turn on a receipt is no reason to end the other workers' tasks. The next gives another chance.
        if matches!(turn.cause, Cause::Receipt(_)) && problem != TaskProblem::Stopped && self.awaits_more(&task)? {
            return Ok(());
        }
        self.finish(&task, Some(problem)).map(drop)
    }

    fn awaits_more(&self, task: &Task) -> Result<bool> {
        let is_out = self.store.open_children(task.id)?.iter().any(|child| child.state.is_active());
        Ok(is_out || !self.store.turns_to_come(task.id)?.is_empty())
    }

    /// Appends the reports of a task's returned subtasks to its own, so that they are not lost when the lead fails.
    fn add_members_reports(&self, task: &Task) -> Result<()> {
        let mut parts = vec![task.report.clone()];
        for member in self.store.results_for(task)? {
            parts.push(format!(".{}:\n{}", self.name(member.worker)?, member.report));
        }
        self.store.save_report(task.id, parts.join("\n\n").trim())
    }

    fn judge(&self, task: &Task, turn: &Turn, said: &str) -> Result<()> {
        if let Some(question) = report::need(said).filter(|_| !matches!(task.kind, TaskKind::Merge { .. })) {
            return self.finish(task, Some(TaskProblem::Need(question.to_owned()))).map(drop);
        }
        let has_result = report::after(&task.report, "RESULT").is_some();
        let may_say_more = said.is_empty() || turn.work.left_job || !self.store.open_children(task.id)?.is_empty();
        if self.awaits_more(task)? || (may_say_more && !has_result && task.reminders == 0) {
            return Ok(());
        }
        let missing = self.missing_deliverables(task, turn)?;
        let is_member = task.ticket.is_some() && task.kind == TaskKind::HandOver;
        let problem = match (!missing.is_empty() || (is_member && !has_result), task.reminders) {
            _ if task.report.is_empty() => Some(TaskProblem::Silent),
            (true, 0) => return self.remind(task, &frames::sent_back(&missing)),
            (true, _) => Some(TaskProblem::Incomplete(missing)),
            (false, _) => None,
        };
        match self.store.hub_task(task.id)?.filter(|_| problem.is_none()) {
            Some(given) => self.hold_to_terms(task, &given, said),
            None => self.finish_once_merged(task, problem),
        }
    }

    pub(super) fn remind(&self, task: &Task, words: &str) -> Result<()> {
        self.store.set_reminders(task.id, 1)?;
        let last = self.store.latest_turn_of(task.id)?;
        self.attempt(task, &Request::framed(words, ""), last.as_ref(), None).map(drop)
    }

    fn missing_deliverables(&self, task: &Task, turn: &Turn) -> Result<Vec<String>> {
        let workspace = self.store.conversation(turn.conversation)?.workspace;
        let folder = Dir::open_ambient_dir(&workspace, cap_std::ambient_authority());
        let project = self.store.project_folder(&workspace)?;
        let exists = |path: &std::path::Path| {
            let inside = path.strip_prefix(&workspace).or_else(|_| path.strip_prefix(&project)).unwrap_or(path);
            folder.as_ref().is_ok_and(|folder| folder.exists(inside))
        };
        Ok(task.deliverables.iter().filter(|path| !exists(path.as_ref())).cloned().collect())
    }

    /// Ends the attempt with the report that is stored, and passes that on.
    pub fn finish(&self, task: &Task, problem: Option<TaskProblem>) -> Result<Task> {
        let is_reviewed = matches!(task.kind, TaskKind::Hub | TaskKind::Dispatch);
        let state =
            match &problem {
                None if is_reviewed => TaskState::NeedsReview,
                None => TaskState::Returned,
                Some(TaskProblem::Need(_)) => TaskState::Blocked,
                Some(TaskProblem::Stopped | TaskProblem::Withdrawn) => TaskState::Cancelled,
                Some(
                    TaskProblem::TimedOut | TaskProblem::CutOff | TaskProblem::Died(_) | TaskProblem::Unreachable(_),
                ) if is_reviewed => TaskState::Blocked,
                Some(_) if task.kind == TaskKind::Dispatch => TaskState::Blocked,
                Some(_) => TaskState::Failed,
            };
        if problem.as_ref().is_some_and(|problem| {
            !matches!(problem, TaskProblem::Need(_) | TaskProblem::Incomplete(_) | TaskProblem::Misfit(_))
        }) {
            self.add_members_reports(&self.store.task(task.id)?)?;
        }
        let note = problem.as_ref().map_or(task.report.clone(), |problem| self.config.get().language.problem(problem));
        let task = self.store.move_task(task.id, state, problem.as_ref(), &note, Time::now())?;
        if !is_asking(&task) {
            self.halt(&task)?;
        }
        match task.kind.clone() {
            TaskKind::Step { round, index } if !is_asking(&task) => self.after_step(&task, round, index)?,
            TaskKind::HandOver | TaskKind::Step { .. } => self.send_receipt(&task, self.tally(&task)?)?,
            TaskKind::Dispatch => self.deliver(&task)?,
            TaskKind::Merge { memory, base, last } => self.take_merged(&task, &memory, &base, last)?,
            TaskKind::Hub => {}
        }
        Ok(task)
    }

    /// Queues a turn that tells the giver a task's result.
    /// That turn answers to whoever the turn that gave the task did.
    pub(super) fn send_receipt(&self, task: &Task, heading: Option<String>) -> Result<()> {
        let Some(giver) = task.giver else { return Ok(()) };
        let given_in = self.store.turn(giver.turn)?;
        if self.store.is_removed(giver.session)? {
            return Ok(());
        }
        let audience = match (given_in.thread.audience, task.parent) {
            (Audience::Nobody, _) => Audience::Nobody,
            (_, Some(_)) => Audience::Giver,
            (_, None) => Audience::UnlessQuiet,
        };
        let mut frame = vec![frames::receipt(task, &self.name(task.worker)?)];
        frame.extend(self.files_for_receipt(task)?);
        frame.extend(heading);
        frame.extend(audience.is_chat().then(|| frames::MAY_BE_QUIET.to_owned()));
        let problem = task.problem.as_ref().filter(|_| !is_asking(task));
        let shown = problem.map_or(task.report.clone(), |problem| self.config.get().language.problem(problem));
        self.show(task, task.worker, giver.session, &shown)?;
        self.sessions.enqueue(NewTurn {
            conversation: &self.sessions.conversation(giver.session)?,
            person: given_in.person.id,
            reply_to: given_in.reply_to,
            cause: Cause::Receipt(task.id),
            request: &Request::framed(frame.join("\n"), abridged(&task.report)),
            state: TurnState::Queued,
            thread: Thread { audience, task: task.parent, sender: Some(task.worker), root: Some(given_in.root()) },
        })?;
        Ok(())
    }
}

/// Keeps the end of a long report, as a report ends with what matters most.
pub(super) fn abridged(report: &str) -> String {
    match report.char_indices().nth_back(MOST_CHARS) {
        Some((at, _)) => format!("(The beginning is left out; ask for it in a file.) …{}", &report[at..]),
        None => report.to_owned(),
    }
}
