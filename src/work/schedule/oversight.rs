//! Announces the schedules that agents make, and holds frequent ones until a person agrees.
//!
//! What an agent has done is noted in the schedule's row, and announced by the timer. So an announcement survives a
//! crash, and fifty schedules that are made in a row take one message.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Schedules;
use crate::base::model::{ChatId, Consent, FileState, Post, Purpose, Run, Schedule, ScheduleId, Skip, Subject, Time};
use crate::base::redact::redact_known;
use crate::chat::question::Menu;
use crate::language::time_phrase;
use crate::store::Result;

/// A schedule that runs more often within a day is frequent. An hourly one is not.
const MOST_DAILY_RUNS: usize = 24;
/// The daily limit for all of a crew's schedules that nobody was asked about, so that many rare ones are no way round.
const MOST_DAILY_RUNS_IN_ALL: usize = 48;
/// How many coming runs are looked at to tell how often a schedule runs.
const RUNS_LOOKED_AT: usize = 100;
const DAY_SECONDS: i64 = 24 * 3600;
/// While a turn runs, an announcement waits this long for further schedules to join it.
const GATHERING: Duration = Duration::from_secs(10);
const LOOK_AGAIN: Duration = Duration::from_millis(500);
const MOST_LISTED: usize = 50;

impl Schedules {
    /// Notes that an agent has made or resumed the schedule, to be announced in the chat `tell`. A frequent one is
    /// marked as awaiting consent.
    pub(super) fn note_set_by_agent(&self, schedule: &mut Schedule, tell: ChatId, now: Time) -> Result<()> {
        let Some(plan) = &schedule.plan else { return Ok(()) };
        let mut others = self.store.schedules_of(self.chat_of(plan)?.crew)?;
        others.retain(|other| other.id != schedule.id && other.progress.consent == Consent::NotNeeded);
        let going = |other: &&Schedule| other.plan.as_ref().is_some_and(|plan| !plan.is_paused);
        // One that has run within the last day counts too, so that each run cannot schedule the next without end.
        let has_just_run =
            |other: &Schedule| other.progress.last.is_some_and(|(at, _)| now.since(at).as_secs() < DAY_SECONDS as u64);
        let runs_of = |other: &Schedule| daily_runs(other, now).max(usize::from(has_just_run(other)));
        let (own, others) = (daily_runs(schedule, now), others.iter().filter(going).map(runs_of).sum::<usize>());
        let is_frequent = own > MOST_DAILY_RUNS || own + others > MOST_DAILY_RUNS_IN_ALL;
        schedule.progress.consent = if is_frequent { Consent::Awaited } else { Consent::NotNeeded };
        schedule.progress.unannounced = Some((self.store.lasting_chat(tell)?, now));
        Ok(())
    }

    /// Sends each chat its pending announcements. If they can wait, returns when to look again instead.
    pub(super) fn announce(&self, now: Time) -> Result<Option<Time>> {
        let mut news = self.store.all_schedules()?;
        news.retain(|it| it.progress.unannounced.is_some() && it.file != FileState::ToDelete);
        let can_wait = |schedule: &Schedule| {
            let is_new = schedule.progress.unannounced.is_some_and(|(_, at)| (at..at + GATHERING).contains(&now));
            is_new && (schedule.awaits_consent() || schedule.next_at.is_none_or(|next| next > now))
        };
        if !news.is_empty() && news.iter().all(can_wait) && *self.sessions.running_turns().borrow() > 0 {
            return Ok(Some(now + LOOK_AGAIN));
        }
        let mut groups: BTreeMap<(bool, ChatId), Vec<Schedule>> = BTreeMap::new();
        for mut schedule in news {
            let Some((chat, _)) = schedule.progress.unannounced.take() else { continue };
            self.store.save_schedule(&schedule)?;
            groups.entry((schedule.awaits_consent(), chat)).or_default().push(schedule);
        }
        for ((asks, chat), schedules) in groups {
            if asks { self.ask_consent(chat, &schedules, now)? } else { self.tell(chat, &schedules, now)? }
        }
        Ok(None)
    }

    fn tell(&self, chat: ChatId, schedules: &[Schedule], now: Time) -> Result<()> {
        let text = self.lang.agent_scheduled(&self.list(schedules, now));
        self.send_queue.post(chat, &Post::text(Purpose::Notice, text)).map(drop)
    }

    fn ask_consent(&self, chat: ChatId, schedules: &[Schedule], now: Time) -> Result<()> {
        for schedules in schedules.chunks(MOST_LISTED) {
            let shown = schedules.iter().filter_map(|it| Some((it.id, it.plan.as_ref()?.when.clone())));
            let menu = Menu {
                subject: Subject::FrequentSchedules(shown.collect()),
                title: self.lang.agent_scheduled_often(&self.list(schedules, now)),
                options: vec![self.lang.allow_schedule(), self.lang.refuse_schedule()],
            };
            self.questions.ask(chat, menu, None)?;
        }
        Ok(())
    }

    fn list(&self, schedules: &[Schedule], now: Time) -> String {
        let (lang, unlisted) = (self.lang, schedules.len().saturating_sub(MOST_LISTED));
        let line = |schedule: &Schedule| match schedule.next_at {
            Some(next) if schedule.progress.consent != Consent::Awaited => {
                format!("{} · {}", lang.schedule_heading(schedule), lang.next_run(&lang.moment(next, now)))
            }
            _ => lang.schedule_heading(schedule),
        };
        let lines = schedules.iter().take(MOST_LISTED).map(line).chain((unlisted > 0).then(|| lang.and_more(unlisted)));
        redact_known(&lines.collect::<Vec<_>>().join("\n"))
    }

    /// Those of a question's schedules that still wait for its answer, with the times that it showed.
    pub fn still_as_shown(&self, shown: &[(ScheduleId, String)]) -> Result<Vec<Schedule>> {
        let mut waiting = Vec::new();
        for (id, when) in shown {
            let is_as_shown = |it: &Schedule| it.plan.as_ref().is_some_and(|plan| plan.when == *when);
            waiting.extend(self.store.schedule(*id)?.filter(|it| it.awaits_consent() && is_as_shown(it)));
        }
        Ok(waiting)
    }

    /// Takes a person's yes to how often it runs. If its only time has passed in the meantime, it runs now.
    pub fn agree_to(&self, schedule: &mut Schedule, now: Time) -> Result<()> {
        schedule.progress.consent = Consent::Given;
        if schedule.is_finished() && schedule.last_run() == Some(Run::Skipped(Skip::Unconfirmed)) {
            self.fire(schedule, now, now)?;
        }
        self.save(schedule)
    }

    /// Takes back each question about frequent schedules of which none waits any longer.
    pub fn close_moot_questions(&self) -> Result<()> {
        for chat in self.store.chats()? {
            for question in self.store.open_questions(chat.id)? {
                if let Subject::FrequentSchedules(shown) = &question.subject
                    && self.still_as_shown(shown)?.is_empty()
                {
                    self.store.close_question(question.id, Time::now())?;
                }
            }
        }
        Ok(())
    }
}

/// The most of its coming runs that fall within any 24 hours, up to [`RUNS_LOOKED_AT`].
fn daily_runs(schedule: &Schedule, now: Time) -> usize {
    let timing = schedule.plan.as_ref().and_then(|plan| time_phrase::parse(&plan.when, &plan.said_at.local()).ok());
    let Some(timing) = timing else { return 0 };
    let times: Vec<i64> =
        timing.after(&now.local()).take(RUNS_LOOKED_AT).map(|it| it.timestamp().as_second()).collect();
    let within_a_day = |(at, first): (usize, &i64)| times[at..].partition_point(|time| *time < first + DAY_SECONDS);
    times.iter().enumerate().map(within_a_day).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{Job, OWNER, Reach, SchedulePlan};

    #[test]
    fn runs_are_counted_on_the_busiest_day_however_the_time_is_written() {
        let now = Time(1_800_000_000_000);
        for (when, runs) in [
            ("20分钟后", 1),
            ("每天9点和18点", 2),
            ("每小时", 24),
            ("每半小时", 48),
            ("*/2 3 1 1 *", 30),
            ("每分钟", RUNS_LOOKED_AT),
        ] {
            let reach = Reach { person: OWNER, chat: None, workspace: None, check: None };
            let plan =
                SchedulePlan { when: when.into(), said_at: now, job: Job::Remind("x".into()), reach, is_paused: false };
            let schedule =
                Schedule { plan: Some(plan), ..crate::store::Store::in_memory().add_schedule(None).unwrap() };
            assert_eq!(daily_runs(&schedule, now), runs, "{when}");
        }
    }
}
