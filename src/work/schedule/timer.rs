//! The scheduler's loop, which waits for the next run's time, for a file to be saved, or for a change made in a chat.

use std::sync::Arc;
use std::time::Duration;

use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;

use super::{Commands, Schedules};
use crate::base::model::{FileState, LastResult, Schedule, Time};
use crate::store::Result;
use crate::store::STORE_RETRY;

/// The longest that the loop sleeps. A sleep stands still while the machine is suspended and takes no notice of the
/// clock being set, so it is kept short.
const LONGEST_SLEEP: Duration = Duration::from_secs(30);
/// How long to wait after a save before reading. An editor may save in several steps, and remove the file on the way.
const SETTLING: Duration = Duration::from_millis(200);
/// How long a finished schedule is still listed after its last run.
const AFTERLIFE: Duration = Duration::from_secs(24 * 3600);

impl Schedules {
    pub async fn serve(self: Arc<Self>, commands: impl Commands) {
        let (saved, warned) = (Arc::new(Notify::new()), std::sync::Once::new());
        let (mut watcher, mut must_read) = (None, true);
        loop {
            if must_read {
                // The watcher is made anew each time, as the folder itself may have been replaced.
                let warn = |error: &_| {
                    warned
                        .call_once(|| tracing::warn!("schedules/ is read twice a minute, as watching failed: {error}"));
                };
                watcher = self.watch(saved.clone()).inspect_err(warn).ok();
            }
            let sleep = match self.step(&commands, must_read, Time::now()) {
                Ok(wake_at) => {
                    must_read = watcher.is_none();
                    let wait = wake_at.map(|time| time.since(Time::now())).or(must_read.then_some(LONGEST_SLEEP));
                    wait.map_or(Duration::MAX, |wait| wait.min(LONGEST_SLEEP))
                }
                Err(error) => {
                    tracing::error!("schedules: storage failed, will try again: {error}");
                    // This sleep ignores notifications, since the step that failed may itself have sent one.
                    tokio::time::sleep(STORE_RETRY).await;
                    continue;
                }
            };
            tokio::select! {
                () = tokio::time::sleep(sleep) => {}
                () = self.timer.changed.notified() => {}
                () = saved.notified() => {
                    tokio::time::sleep(SETTLING).await;
                    must_read = true;
                }
            }
        }
    }

    fn watch(&self, saved: Arc<Notify>) -> notify::Result<RecommendedWatcher> {
        std::fs::create_dir_all(&self.folder)?;
        let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // Our own reading is an event too.
            if !event.is_ok_and(|event| event.kind.is_access()) {
                saved.notify_one();
            }
        })?;
        watcher.watch(&self.folder, RecursiveMode::NonRecursive).map(|()| watcher)
    }

    /// Does all that is due, and returns when there will be more.
    fn step(self: &Arc<Self>, commands: &impl Commands, must_read: bool, now: Time) -> Result<Option<Time>> {
        let mut wakes = vec![self.write_files()?.then(|| now + LONGEST_SLEEP)];
        if must_read {
            self.read_files(now)?;
        }
        wakes.push(self.store.atomically(|| self.announce(now))?);
        for schedule in self.store.all_schedules()?.into_iter().filter(|it| it.file != FileState::ToDelete) {
            wakes.extend(self.store.atomically(|| self.advance(commands, schedule, now))?);
        }
        Ok(wakes.into_iter().flatten().min())
    }

    fn advance(self: &Arc<Self>, commands: &impl Commands, before: Schedule, now: Time) -> Result<[Option<Time>; 3]> {
        let mut schedule = before.clone();
        self.watch_wait(&mut schedule, now)?;
        let outcome_at = self.count_outcome(&mut schedule, now)?;
        // A check or a command begins only once its run has been committed.
        self.start_check(&mut schedule, now)?;
        self.start_command(commands, &mut schedule, now)?;
        if let Some(due) = schedule.take_due(now) {
            self.take_up(&mut schedule, due, now)?;
        }
        let gives_up_at = self.watch_wait(&mut schedule, now)?;
        let ends_at = schedule.progress.counted_at + AFTERLIFE;
        let is_spent = schedule.progress.is_disposable && schedule.is_finished();
        if is_spent && ends_at <= now && !self.is_result_awaited(&schedule)? {
            self.cancel(schedule)?;
            return Ok([None; 3]);
        }
        if schedule != before {
            self.save(&schedule)?;
        }
        Ok([schedule.next_at.or(is_spent.then(|| ends_at.max(now + LONGEST_SLEEP))), gives_up_at, outcome_at])
    }

    fn is_result_awaited(&self, schedule: &Schedule) -> Result<bool> {
        Ok(matches!(self.store.last_result(schedule)?, Some((_, LastResult::Running | LastResult::Held))))
    }
}
