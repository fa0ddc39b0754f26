//! Builds the views of tasks and their messages that the hub returns to callers.

use super::api_types::{
    Blocker, BlockerKind, Cost, Detail, ListTasks, Message, Messages, NamedTask, Source, Speaker, TaskList, TaskView,
};
use super::tasks::is_for_caller;
use super::{Hub, HubResult, artifacts};
use crate::base::model::{
    Cause, Check, CheckOutcome, HubEvent, HubTask, Pricing, Question, Request, Task, TaskProblem, TaskState, Usage,
};
use crate::base::redact::redact_known;
use crate::base::text::clip;
use crate::store::TaskFilter;

const BRIEF_CHARS: usize = 2000;
const BRIEF_OBJECTIVE_CHARS: usize = 200;
const USUALLY_LISTED: u32 = 20;
const MOST_LISTED: u32 = 200;

impl Hub {
    pub(super) fn get_task(&self, NamedTask { task_id, detail }: NamedTask) -> HubResult<TaskView> {
        self.view(self.find(&task_id)?.1, detail)
    }

    pub(super) fn list_tasks(&self, wish: ListTasks) -> HubResult<TaskList> {
        let folder = wish.workspace.map(|named| self.folder(&named)).transpose()?;
        let before = wish.before.map(|key| self.find(&key)).transpose()?.map(|(task, _)| task.id);
        let most = wish.limit.unwrap_or(USUALLY_LISTED).min(MOST_LISTED);
        let filter = TaskFilter { workspace: folder.as_deref(), state: wish.status, before, most: most + 1 };
        let found = self.store.hub_tasks(filter)?;
        let more = found.len() > most as usize;
        let views =
            found.into_iter().take(most as usize).map(|one| self.view(one, wish.detail.unwrap_or(Detail::Brief)));
        Ok(TaskList { tasks: views.collect::<HubResult<_>>()?, more })
    }

    pub(super) fn get_messages(&self, NamedTask { task_id, detail }: NamedTask) -> HubResult<Messages> {
        let mut messages = Vec::new();
        for (turn, queued_at, ended_at) in self.store.turns_of_task(self.find(&task_id)?.0.id)? {
            let asked = match (turn.cause, &turn.request) {
                (_, Request { text, frame, .. }) if text.is_empty() => (Speaker::Daemon, frame.clone()),
                (Cause::Receipt(_), request) => (Speaker::Helper, request.text.clone()),
                (_, request) => (Speaker::Caller, request.text.clone()),
            };
            let said = (ended_at.or(turn.started_at).unwrap_or(queued_at), (Speaker::Worker, turn.work.text()));
            for (at, (role, text)) in [(queued_at, asked), said].into_iter().filter(|(_, (_, text))| !text.is_empty()) {
                let (text, truncated) = cut_to(detail, redact_known(&text));
                messages.push(Message { at: at.0, role, text, truncated });
            }
        }
        Ok(Messages { task_id, messages })
    }

    fn view(&self, hub_task: HubTask, detail: Detail) -> HubResult<TaskView> {
        let HubTask { task, key, workspace, terms, unlisted, result, checks } = hub_task;
        let (task, events) = (self.store.task(task)?, self.store.events_of(task)?);
        let is_full = detail == Detail::Full;
        let (report, truncated) = cut_to(detail, task.report.clone());
        let artifacts = self.store.artifacts(task.id, "", artifacts::MOST_LISTED)?;
        let accepted_on = events.iter().find(|event| event.status == TaskState::Accepted).map(|it| it.note.clone());
        let checked = Some(self.lang().checks(&checks)).filter(|it| !it.is_empty() && !task.state.is_active());
        let is_kept = |check: &Check| is_full || check.outcome != CheckOutcome::Passed;
        let shortened = |check: Check| if is_kept(&check) { check } else { Check { output: String::new(), ..check } };
        let begins_attempt =
            |[before, event]: &&[HubEvent; 2]| event.status == TaskState::Queued && before.status != TaskState::Queued;
        Ok(TaskView {
            task_id: key,
            status: task.state,
            number: task.id.0,
            workspace,
            worktree: self.tasks.worktree_of(&task)?.filter(|_| terms.worktree).map(|worktree| worktree.folder),
            session_id: task.worker.0,
            session: self.store.session(task.worker)?.name,
            objective: if is_full { terms.objective } else { clip(&terms.objective, BRIEF_OBJECTIVE_CHARS) },
            attempt: 1 + events.array_windows().filter(begins_attempt).count(),
            blockers: self.blockers(&task, detail)?,
            report,
            truncated,
            result: result.unwrap_or_default(),
            checks: checks.into_iter().map(shortened).collect(),
            unlisted_artifacts: unlisted + self.store.artifact_count(task.id)? - artifacts.len(),
            artifacts,
            cost: cost(self.store.cost_of_task(task.id)?),
            evidence: accepted_on.or(checked),
            created_at: task.created_at.0,
            updated_at: events.last().map_or(task.changed_at, |last| last.at).0,
            deadline: self.store.deadline(task.id)?.map(|deadline| deadline.0),
            constraints: is_full.then_some(terms.constraints),
            events: is_full.then_some(events),
        })
    }

    fn blockers(&self, task: &Task, detail: Detail) -> HubResult<Vec<Blocker>> {
        let is_pulled = self.store.is_pull_worker(task.worker)?;
        let problem = task.problem.as_ref().map(|problem| {
            let kind = match problem {
                TaskProblem::Need(_) => BlockerKind::Question,
                TaskProblem::TimedOut => BlockerKind::Deadline,
                TaskProblem::CutOff | TaskProblem::Died(_) => BlockerKind::Crash,
                TaskProblem::Failed(_) | TaskProblem::Silent | TaskProblem::Incomplete(_) | TaskProblem::Misfit(_) => {
                    BlockerKind::Failure
                }
                TaskProblem::Unreachable(_) => BlockerKind::Unreachable,
                TaskProblem::Stopped | TaskProblem::Withdrawn => BlockerKind::Cancelled,
            };
            let text = match problem {
                TaskProblem::Need(question) => question.clone(),
                TaskProblem::TimedOut if is_pulled => self.lang().hub_worker_overdue(),
                _ => self.lang().problem(problem),
            };
            Blocker { kind, text: redact_known(&text), question_id: None, options: Vec::new() }
        });
        let waited_on = |question: Question| {
            let (kind, options) = match is_for_caller(&question) {
                true => (BlockerKind::Question, question.options),
                false => (BlockerKind::Approval, Vec::new()),
            };
            Blocker { kind, text: question.title, question_id: Some(question.id.0), options }
        };
        let open = if task.state.is_active() { self.store.questions_of_task(task.id)? } else { Vec::new() };
        let cut = |blocker: Blocker| match cut_to(detail, blocker.text) {
            (text, true) => Blocker { text: format!("…{text}"), ..blocker },
            (text, false) => Blocker { text, ..blocker },
        };
        Ok(problem.into_iter().chain(open.into_iter().map(waited_on)).map(cut).collect())
    }
}

fn cost(usage: Usage) -> Cost {
    let pricing = match usage.pricing {
        Pricing::Reported => Source::Reported,
        Pricing::Estimated => Source::Estimated,
        Pricing::Unknown => Source::Unknown,
    };
    // Sums of binary fractions end in noise.
    let known_usd = (usage.cost_usd * 1e9).round() / 1e9;
    Cost { usd: (usage.pricing != Pricing::Unknown).then_some(known_usd), pricing, known_usd, tokens: usage.total() }
}

/// In brief detail, keeps only the last `BRIEF_CHARS` characters. Returns the text and whether anything was cut.
fn cut_to(detail: Detail, text: String) -> (String, bool) {
    match text.char_indices().nth_back(BRIEF_CHARS - 1) {
        Some((at, _)) if at > 0 && detail == Detail::Brief => (text[at..].to_owned(), true),
        _ => (text, false),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brief_keeps_the_last_two_thousand_characters() {
        let end = "尾".repeat(2000);
        assert_eq!(cut_to(Detail::Brief, end.clone()), (end.clone(), false));
        assert_eq!(cut_to(Detail::Brief, format!("头{end}")), (end.clone(), true));
        assert_eq!(cut_to(Detail::Full, format!("头{end}")), (format!("头{end}"), false));
    }
}
