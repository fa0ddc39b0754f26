//! Ties worktrees to tasks: one is made before a task's turn, and merged before its giver hears the result.

use std::collections::BTreeMap;

use super::{Tasks, frames, is_under_way};
use crate::base::model::{
    FileAction, FileJobId, FileOrder, OnConflict, Request, SessionId, Task, TaskId, TaskKind, TaskProblem, TicketId,
    Time, Worktree, WorktreeKind,
};
use crate::base::text::Lang;
use crate::store::{NewTask, Result};
use crate::workspace::changes::render;

impl Tasks {
    /// Returns the workers of a ticket, present and new, that would work at once with another in one repository.
    /// Reviewers do not count, and a session that a person has put into a tmux pane is not moved.
    pub fn sharing_a_repository<'a>(
        &self,
        ticket: TicketId,
        new: impl Iterator<Item = &'a NewTask>,
    ) -> Result<Vec<SessionId>> {
        let present = self.store.tasks_of_ticket(ticket)?.into_iter().filter(is_under_way);
        let all = present.map(|task| (task.worker, task.worktree)).chain(new.map(|task| (task.worker, task.worktree)));
        let mut places = BTreeMap::new();
        for (worker, _) in all.filter(|(_, kind)| *kind != Some(WorktreeKind::Reviewer)) {
            let top = self.sessions.repository_of(&self.store.session(worker)?);
            places.extend(top.map(|top| self.store.project_folder(&top)).transpose()?.map(|top| (worker, top)));
        }
        let mut sharing = Vec::new();
        for (worker, top) in &places {
            let is_shared = places.values().filter(|other| *other == top).count() > 1;
            sharing.extend((is_shared && self.store.is_in_pane(*worker)? != Some(true)).then_some(*worker));
        }
        Ok(sharing)
    }

    /// Has the worker moved into a worktree before the task's next turn, if the task is to have one.
    pub(super) fn provide_worktree(&self, task: &Task) -> Result<()> {
        match task.worktree.filter(|_| matches!(task.kind, TaskKind::HandOver | TaskKind::Hub)) {
            Some(kind) if !self.store.is_pull_worker(task.worker)? => self.order_for(task, FileAction::Enter(kind)),
            _ => Ok(()),
        }
    }

    /// Ends a task whose worker has reported. If there is a worktree to merge, `after_merge` does so later.
    pub(super) fn finish_once_merged(&self, task: &Task, problem: Option<TaskProblem>) -> Result<()> {
        match self.worktree_of(task)?.filter(|_| task.kind == TaskKind::HandOver) {
            Some(worktree) => {
                self.store.save_problem(task.id, problem.as_ref())?;
                self.order_for(task, FileAction::Merge { worktree: worktree.id, conflicts: OnConflict::Mark })
            }
            None => self.finish(task, problem).map(drop),
        }
    }

    pub(super) fn after_merge(&self, job: FileJobId, task: TaskId) -> Result<()> {
        self.store.settle_file_job(job)?;
        let task = self.store.task(task)?;
        if task.kind == TaskKind::Hub {
            self.store.add_task_event(task.id, &self.store.merge_outcome(task.id)?.unwrap_or_default(), Time::now())
        } else if task.state.is_active() && self.store.turns_to_come(task.id)?.is_empty() {
            self.finish(&task, task.problem.clone()).map(drop)
        } else {
            Ok(())
        }
    }

    pub(super) fn merge_accepted(&self, task: &Task) -> Result<()> {
        let Some(worktree) = self.worktree_of(task)?.filter(|worktree| worktree.kind == WorktreeKind::Hub) else {
            return Ok(());
        };
        self.order_for(task, FileAction::Merge { worktree: worktree.id, conflicts: OnConflict::Ask })
    }

    /// Has the worktree of a task that ended without a report removed, unless it holds work.
    pub(super) fn tidy_worktree(&self, task: &Task) -> Result<()> {
        let is_needed =
            !self.store.open_tasks_of(task.worker)?.is_empty() || self.store.merge_outcome(task.id)?.is_some();
        match self.worktree_of(task)?.filter(|_| !is_needed) {
            Some(worktree) => self.order_for(task, FileAction::Tidy(worktree.id)),
            None => Ok(()),
        }
    }

    /// Starts the reviewers whose tickets' other members have all reported.
    pub(super) fn start_reviewers(&self) -> Result<()> {
        for review in self.store.waiting_reviews()? {
            let (Some(ticket), Some(giver)) = (review.ticket, review.giver) else { continue };
            let is_awaited = |member: &Task| member.worktree != Some(WorktreeKind::Reviewer) && is_under_way(member);
            if !self.store.tasks_of_ticket(ticket)?.iter().any(is_awaited) {
                let frame =
                    format!("{} {}", frames::task(&self.name(giver.session)?, &review.deliverables), frames::REVIEW);
                self.attempt(
                    &review,
                    &Request::framed(frame, &review.objective),
                    Some(&self.store.turn(giver.turn)?),
                    None,
                )?;
            }
        }
        Ok(())
    }

    /// Returns the lines of a receipt that name the files that were changed for a task, and say where they are.
    pub(super) fn files_for_receipt(&self, task: &Task) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for (session, changes) in self.store.changes_for_task(task.id)? {
            lines.push(format!("Files changed by .{}: {}", self.name(session)?, render::names(&changes, Lang::En)));
        }
        match (self.store.merge_outcome(task.id)?, self.worktree_of(task)?) {
            (Some(outcome), _) => lines.extend((!outcome.is_empty()).then_some(outcome)),
            (None, Some(worktree)) if !lines.is_empty() => lines.push(format!(
                "That is not merged. It is kept in its worktree {}, and is merged with that session's next report.",
                worktree.folder.display()
            )),
            (None, _) => {}
        }
        Ok(lines)
    }

    /// Returns the worktree that the task's worker has been given for tasks.
    pub fn worktree_of(&self, task: &Task) -> Result<Option<Worktree>> {
        let own = self.sessions.own_worktree(&self.store.session(task.worker)?)?;
        Ok(own.filter(|worktree| worktree.kind != WorktreeKind::Own))
    }

    fn order_for(&self, task: &Task, action: FileAction) -> Result<()> {
        let order =
            FileOrder { session: task.worker, person: task.person.id, chat: task.chat, action, task: Some(task.id) };
        self.sessions.order_file_job(&order)
    }
}
