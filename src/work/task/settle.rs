//! The settle loop, which settles ended turns and watches tasks' deadlines. It is driven by the store alone.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::{Tasks, frames, is_asking};
use crate::base::model::{Task, TaskKind, TaskProblem, Time};
use crate::store::STORE_RETRY;
use crate::store::{Clock, Result};

/// Clocks are looked at no more often than this, however busy the store is.
const BATCH_WINDOW: Duration = Duration::from_millis(250);
/// How long a `NEED:` waits for its answer. The giver may have passed it on to a person.
const ANSWER_PATIENCE: Duration = Duration::from_secs(24 * 3600);
/// The longest wait for a deadline before looking again, as a timer stands still while the computer sleeps.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Tasks {
    pub async fn serve(self) {
        let mut changes = self.store.changes();
        let mut round = Some(Instant::now() + BATCH_WINDOW);
        loop {
            changes.mark_unchanged();
            match catch_unwind(AssertUnwindSafe(|| self.step(&mut round))) {
                Ok(Ok(())) => {}
                failed => {
                    tracing::error!("tasks: storage failed, will try again: {:?}", failed.ok());
                    sleep(STORE_RETRY).await;
                    continue;
                }
            }
            let has_changed = match round {
                Some(due) => timeout_at(due, changes.changed()).await.is_ok(),
                None => changes.changed().await.is_ok(),
            };
            if has_changed {
                let soon = Instant::now() + BATCH_WINDOW;
                round = Some(round.map_or(soon, |due| due.min(soon)));
            }
        }
    }

    fn step(&self, round: &mut Option<Instant>) -> Result<()> {
        while let Some((task, turn)) = self.store.unsettled_turn()? {
            self.store.atomically(|| self.settle(task, turn))?;
        }
        while let Some((job, task)) = self.store.unsettled_file_job()? {
            self.store.atomically(|| self.after_merge(job, task))?;
        }
        if round.is_some_and(|due| due <= Instant::now()) {
            self.start_checks()?;
            let now = Time::now();
            let next = self.store.atomically(|| self.make_round(now))?;
            *round = next.map(|due| Instant::now() + due.since(now).clamp(BATCH_WINDOW, LONGEST_WAIT));
        }
        Ok(())
    }

    /// Handles the reminders, merges and deadlines that are due, and removes finished errands. Returns when there is
    /// next something to do.
    fn make_round(&self, now: Time) -> Result<Option<Time>> {
        let mut due = vec![self.remind_people(now)?, self.merge_memories(now)?];
        self.start_reviewers()?;
        for clock in self.store.clocks()? {
            due.push(self.watch(&clock, now)?);
        }
        let is_unanswered =
            |task: &Task| is_asking(task) && matches!(task.kind, TaskKind::HandOver | TaskKind::Step { .. });
        match self.store.blocked_tasks()?.into_iter().find(is_unanswered) {
            Some(task) if task.changed_at + ANSWER_PATIENCE <= now => {
                drop(self.finish(&task, Some(TaskProblem::TimedOut))?)
            }
            oldest => due.push(oldest.map(|task| task.changed_at + ANSWER_PATIENCE)),
        }
        for errand in self.store.errands()? {
            if self.store.is_deserted(errand.id, Time(i64::MAX))? {
                self.dismiss(&errand)?;
            }
        }
        Ok(due.into_iter().flatten().min())
    }

    fn watch(&self, clock: &Clock, now: Time) -> Result<Option<Time>> {
        let from = clock.from.unwrap_or(now);
        if clock.waits_for_others {
            let stop = |_| self.store.set_clock(clock.task, None, clock.left.saturating_sub(now.since(from)));
            return clock.from.map(stop).transpose().map(|_| None);
        }
        if clock.from.is_none() {
            self.store.set_clock(clock.task, Some(now), clock.left)?;
        }
        let (deadline, task) = (from + clock.left, self.store.task(clock.task)?);
        let reminder = clock.idle_since.map(|since| since + Duration::from_secs(self.config.get().team.remind_secs));
        match reminder {
            // A task that ended earlier in this round may have cancelled this one.
            _ if !task.state.is_active() => {}
            _ if deadline <= now => drop(self.finish(&task, Some(TaskProblem::TimedOut))?),
            Some(due) if due <= now && task.reminders == 0 => self.remind(&task, frames::REMINDER)?,
            Some(due) if due <= now => drop(self.finish(&task, Some(TaskProblem::Silent))?),
            _ => return Ok(Some(reminder.map_or(deadline, |due| due.min(deadline)))),
        }
        Ok(None)
    }
}
