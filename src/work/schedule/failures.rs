//! Pauses a schedule whose runs keep failing.

use std::time::Duration;

use super::Schedules;
use crate::base::model::{LastResult, Post, Purpose, Run, Schedule, Skip, Time, Turn, TurnState};
use crate::base::redact::redact_known;
use crate::base::text::clip;
use crate::store::Result;

const MOST_FAILURES: u32 = 5;
const LOOK_AGAIN: Duration = Duration::from_secs(1);
const CAUSE_CHARS: usize = 200;

impl Schedules {
    /// Counts the outcome of the last run, once it has one. While a run is under way that may be the last, returns
    /// when to look again.
    pub(super) fn count_outcome(&self, schedule: &mut Schedule, now: Time) -> Result<Option<Time>> {
        let turn = match schedule.last_run() {
            Some(Run::Turn(turn)) if schedule.progress.counted_run != Some(turn) => self.store.turn(turn)?,
            Some(Run::Skipped(Skip::CheckPassed)) => {
                schedule.progress.failures = 0;
                return Ok(None);
            }
            _ => return Ok(None),
        };
        let failures = &mut schedule.progress.failures;
        match turn.state {
            TurnState::Done | TurnState::Merged => *failures = 0,
            // A person ended it, which says nothing about the schedule.
            TurnState::Stopped | TurnState::Dropped if turn.work.trouble.is_none() => {}
            TurnState::Failed | TurnState::Stopped | TurnState::Dropped | TurnState::CutOff => *failures += 1,
            _ => return Ok((*failures + 1 >= MOST_FAILURES).then(|| now + LOOK_AGAIN)),
        }
        schedule.progress.counted_run = Some(turn.id);
        if schedule.progress.failures >= MOST_FAILURES && schedule.next_at.is_some() {
            self.pause_failing(schedule, &turn, now)?;
        }
        Ok(None)
    }

    fn pause_failing(&self, schedule: &mut Schedule, last: &Turn, now: Time) -> Result<()> {
        let (lang, Some(plan)) = (self.lang, &schedule.plan) else { return Ok(()) };
        let cause = match &last.work.trouble {
            Some(trouble) => clip(trouble.words(), CAUSE_CHARS),
            None => lang.last_result(LastResult::Failed),
        };
        let text = lang.schedule_kept_failing(&lang.schedule_heading(schedule), MOST_FAILURES, &cause, &schedule.name);
        self.send_queue.post(self.open_chat(plan)?, &Post::text(Purpose::Notice, redact_known(&text)))?;
        self.set_paused(schedule, true, now)
    }
}
