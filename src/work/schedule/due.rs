//! Works out when a schedule next runs, and whether a run is due. It does no I/O.

use std::time::Duration;

use crate::base::model::{Schedule, SchedulePlan, Time};
use crate::language::time_phrase;

/// A run that is later than this may no longer be wanted.
const LONG_PAST: Duration = Duration::from_secs(2 * 3600);
/// A clock that goes back by more than this was wrong before, and what was counted by it is wrong too.
const GREAT_STEP_BACK: Duration = Duration::from_secs(24 * 3600);

/// A run whose time has come, with the time that it was set for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Due {
    Run(Time),
    /// Even the latest of the runs that were missed, which is this one, is hours late.
    LongPast(Time),
}

pub fn next(plan: &SchedulePlan, after: Time) -> Option<Time> {
    let timing = time_phrase::parse(&plan.when, &plan.said_at.local()).ok().filter(|_| !plan.is_paused)?;
    timing.next(&after.local()).map(|next| Time(next.timestamp().as_millisecond()))
}

impl Schedule {
    pub fn repeats(&self) -> bool {
        self.plan.as_ref().zip(self.next_at).is_some_and(|(plan, first)| next(plan, first).is_some())
    }

    pub(super) fn count_from(&mut self, now: Time) {
        self.next_at = self.plan.as_ref().filter(|_| self.fault.is_none()).and_then(|plan| next(plan, now));
        self.progress.counted_at = now;
    }

    /// Returns the run that is due, if any, and moves on to the next time.
    /// However many were missed, they come to one run.
    pub(super) fn take_due(&mut self, now: Time) -> Option<Due> {
        let (plan, first) = (self.plan.as_mut()?, self.next_at?);
        if self.progress.counted_at.since(now) > GREAT_STEP_BACK && next(plan, first).is_some() {
            plan.said_at = plan.said_at.min(now);
            self.count_from(now);
            return None;
        }
        if first > now {
            return None;
        }
        let missed = |from: Time| next(plan, from).filter(|time| *time <= now);
        let due = match missed(first.max(now - LONG_PAST)) {
            Some(recent) => Due::Run(recent),
            None if now.since(first) <= LONG_PAST => Due::Run(first),
            None => Due::LongPast(missed(first.max(now - GREAT_STEP_BACK)).unwrap_or(first)),
        };
        self.count_from(now);
        Some(due)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{Job, OWNER, PersonId, Reach};

    fn minute(count: i64) -> Time {
        Time(1_800_000_000_000 + count * 60_000)
    }

    fn schedule(when: &str) -> Schedule {
        let reach = Reach { person: OWNER, chat: None, workspace: None, check: None };
        let plan = SchedulePlan {
            when: when.into(),
            said_at: minute(0),
            job: Job::Remind("x".into()),
            reach,
            is_paused: false,
        };
        let mut schedule =
            Schedule { plan: Some(plan), ..crate::store::Store::in_memory().add_schedule(None).unwrap() };
        schedule.count_from(minute(0));
        schedule
    }

    #[test]
    fn a_run_comes_once_though_the_clock_goes_back() {
        let mut hourly = schedule("每小时");
        let seen = [59, 60, 60, 10, 60, 119, 121].map(|now| hourly.take_due(minute(now)));
        assert_eq!(seen, [None, Some(Due::Run(minute(60))), None, None, None, None, Some(Due::Run(minute(120)))]);
    }

    #[test]
    fn missed_runs_come_to_one_and_an_old_one_is_asked_about() {
        let mut hourly = schedule("每小时");
        assert!(matches!(hourly.take_due(minute(6010)), Some(Due::Run(_))));
        assert_eq!((hourly.take_due(minute(6010)), hourly.next_at), (None, Some(minute(6060))));

        assert_eq!(schedule("每24小时").take_due(minute(1500)), Some(Due::Run(minute(1440))));
        assert_eq!(schedule("每24小时").take_due(minute(4500)), Some(Due::LongPast(minute(4320))));
        let mut once = schedule("20分钟后");
        assert_eq!((once.take_due(minute(9000)), once.is_finished()), (Some(Due::LongPast(minute(20))), true));
    }

    #[test]
    fn a_clock_that_was_a_year_ahead_does_not_silence_it_for_a_year() {
        let mut hourly = schedule("每小时");
        hourly.take_due(minute(525_600));
        assert_eq!((hourly.take_due(minute(30)), hourly.next_at), (None, Some(minute(60))));
    }

    #[test]
    fn only_the_owners_own_work_without_a_check_needs_no_leave() {
        let owners = schedule("每小时").plan.unwrap().reach;
        let checked = Reach { check: Some("./ok".into()), ..owners.clone() };
        let members = Reach { person: PersonId(2), ..owners.clone() };
        let moved = |reach: &Reach| Reach { workspace: Some("/srv".into()), ..reach.clone() };
        for (granted, wanted, awaits) in [
            (None, &owners, false),
            (Some(&owners), &moved(&owners), false),
            (Some(&checked), &checked, false),
            (Some(&checked), &owners, false),
            (Some(&members), &members, false),
            (None, &checked, true),
            (None, &members, true),
            (Some(&checked), &Reach { check: Some("./ok ".into()), ..owners.clone() }, true),
            (Some(&checked), &moved(&checked), true),
            (Some(&members), &owners, true),
            (Some(&members), &moved(&members), true),
        ] {
            let mut schedule = schedule("每小时");
            (schedule.progress.granted, schedule.plan.as_mut().unwrap().reach) = (granted.cloned(), wanted.clone());
            assert_eq!(schedule.awaits_permission(), awaits, "{granted:?} to {wanted:?}");
        }
    }
}
