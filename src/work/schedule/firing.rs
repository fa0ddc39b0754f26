//! Carries out one run of a schedule: a reminder, a slash command, or a turn after an optional shell check.

use std::sync::Arc;
use std::time::Duration;

use super::Schedules;
use super::due::Due;
use crate::base::model::{
    Audience, Cause, ChatId, Consent, Job, LastResult, Name, Post, Purpose, Reach, Request, Run, RunsAs, Schedule,
    ScheduleId, SchedulePlan, Skip, Subject, Thread, Time, Turn, TurnState,
};
use crate::base::process::{NO_SUCH_SESSION, Spec};
use crate::base::redact::redact_known;
use crate::base::text::excerpt;
use crate::chat::question::Menu;
use crate::store::persist;
use crate::store::{NewTurn, Result};

/// How long a run waits for a named session that is busy.
const MOST_WAIT: Duration = Duration::from_secs(30 * 60);
const CHECK_PATIENCE: Duration = Duration::from_secs(60);
const MOST_CHECK_OUTPUT: u64 = 4 << 10;
/// A reminder that is later than this says when it was for.
const NOTABLY_LATE: Duration = Duration::from_secs(300);

impl Schedules {
    pub(super) fn take_up(&self, schedule: &mut Schedule, due: Due, now: Time) -> Result<()> {
        let (lang, Some(plan)) = (self.lang, &schedule.plan) else { return Ok(()) };
        match due {
            // A late reminder is just sent, as a question about it would be the reminder.
            Due::LongPast(at) if matches!(plan.job, Job::Prompt { .. }) && self.obstacle(schedule)?.is_none() => {
                let title = lang.ask_about_missed_run(&schedule.name, &excerpt(plan.job.text()), &at.short());
                let options = vec![lang.run_it_now(), lang.skip_this_run()];
                let menu = Menu { subject: Subject::MissedRun(schedule.id), title, options };
                self.questions.ask(self.open_chat(plan)?, menu, None)?;
                schedule.progress.last = Some((now, Run::Skipped(Skip::Missed)));
                Ok(())
            }
            Due::Run(at) | Due::LongPast(at) => self.fire(schedule, at, now),
        }
    }

    /// Begins a run, unless the last one is still under way: runs do not pile up.
    pub(super) fn fire(&self, schedule: &mut Schedule, due_at: Time, now: Time) -> Result<()> {
        let Some(plan) = &schedule.plan else { return Ok(()) };
        if let Some((_, LastResult::Running)) = self.store.last_result(schedule)? {
            return Ok(());
        }
        let run = match (self.obstacle(schedule)?, &plan.job) {
            (Some(why), _) => self.skip(schedule, why)?,
            (None, Job::Remind(text)) => {
                let late = (now.since(due_at) > NOTABLY_LATE).then(|| self.lang.reminder_was_for(&due_at.short()));
                let text = format!("⏰ {}{}", redact_known(text), late.unwrap_or_default());
                Run::Reminded(self.send_queue.post(self.open_chat(plan)?, &Post::text(Purpose::Notice, text))?)
            }
            (None, _) if self.is_command(plan) => Run::CommandDue,
            (None, _) if plan.reach.check.is_some() => Run::Checking,
            (None, _) => self.begin_turn(&schedule.name, plan, None, now)?,
        };
        tracing::info!("schedule {}: {run:?}", schedule.id);
        schedule.progress.last = Some((now, run));
        Ok(())
    }

    pub(super) fn obstacle(&self, schedule: &Schedule) -> Result<Option<Skip>> {
        let Some(plan) = &schedule.plan else { return Ok(Some(Skip::Unconfirmed)) };
        Ok(match plan.job.session() {
            _ if self.store.person_if_admitted(self.chat_of(plan)?.id, plan.reach.person)?.is_none() => {
                Some(Skip::Barred)
            }
            _ if schedule.awaits_permission() || schedule.progress.consent == Consent::Awaited => {
                Some(Skip::Unconfirmed)
            }
            Some(session) if self.store.is_removed(session)? => Some(Skip::SessionGone),
            _ => None,
        })
    }

    /// Skips a run and says why, unless the run before was skipped for the same reason.
    pub(super) fn skip(&self, schedule: &Schedule, why: Skip) -> Result<Run> {
        match (why, &schedule.plan) {
            _ if schedule.last_run() == Some(Run::Skipped(why)) => {}
            (Skip::Unconfirmed, _) if schedule.awaits_permission() => self.ask_permission(schedule)?,
            (Skip::SessionGone, Some(plan)) => {
                let text = self.lang.schedule_lost_session(&schedule.name, &excerpt(plan.job.text()));
                self.send_queue.post(self.open_chat(plan)?, &Post::text(Purpose::Notice, text))?;
            }
            (Skip::SessionBusy | Skip::UnfitCommand, Some(plan)) => {
                let text = self.lang.run_left_out(&schedule.name, &excerpt(plan.job.text()), &self.lang.skip(why));
                self.send_queue.post(self.open_chat(plan)?, &Post::text(Purpose::Notice, text))?;
            }
            _ => {}
        }
        Ok(Run::Skipped(why))
    }

    /// Returns the chat to post to: the schedule's own, unless that has no sends left and has an overflow chat.
    pub(super) fn open_chat(&self, plan: &SchedulePlan) -> Result<ChatId> {
        let chat = self.chat_of(plan)?;
        let is_closed = self.send_queue.sends_left(&chat)? == Some(0);
        Ok(self.send_queue.overflow_chat(&chat)?.filter(|_| is_closed).unwrap_or(chat.id))
    }

    fn begin_turn(&self, name: &str, plan: &SchedulePlan, findings: Option<String>, now: Time) -> Result<Run> {
        let (lang, chat) = (self.lang, self.chat_of(plan)?);
        let workspace = self.workspace(plan, &chat)?;
        let errand = || {
            let name = Name::parse(&format!("cron-{name}")).or_else(|| Name::parse("cron")).expect("cron is a name");
            self.team.errand(chat.crew, &name, &workspace).map(|session| session.id)
        };
        let conversation = self.store.conversation_in(plan.job.session().map_or_else(errand, Ok)?, &workspace, now)?;
        let only_if_wrong = matches!(plan.job, Job::Prompt { only_if_wrong: true, .. });
        let mut frame = vec![lang.prompt_scheduled(name, &plan.when, &now.short())];
        frame.extend(only_if_wrong.then(|| lang.prompt_only_if_wrong()).into_iter().chain(findings));
        let audience = if only_if_wrong { Audience::UnlessQuiet } else { Audience::Chat };
        let turn = NewTurn {
            conversation: &conversation,
            person: plan.reach.person,
            reply_to: self.open_chat(plan)?,
            cause: Cause::Schedule,
            request: &Request::framed(frame.join("\n"), plan.job.text()),
            state: TurnState::Queued,
            thread: Thread { audience, ..Thread::default() },
        };
        self.sessions.enqueue(turn).map(Run::Turn)
    }

    /// Gives up a run that has waited too long for its session. Else returns when that will be, if it is waiting.
    pub(super) fn watch_wait(&self, schedule: &mut Schedule, now: Time) -> Result<Option<Time>> {
        let is_named = schedule.plan.as_ref().is_some_and(|plan| plan.job.session().is_some());
        let Some((since, _)) = schedule.progress.last.filter(|_| is_named) else { return Ok(None) };
        if self.waiting_turn(schedule)?.is_none() {
            if self.went_with_session(schedule)? {
                schedule.progress.last = Some((since, self.skip(schedule, Skip::SessionGone)?));
            }
            return Ok(None);
        }
        if now < since + MOST_WAIT {
            return Ok(Some(since + MOST_WAIT));
        }
        self.drop_waiting_turn(schedule)?;
        schedule.progress.last = Some((since, self.skip(schedule, Skip::SessionBusy)?));
        Ok(None)
    }

    /// Whether the last run's turn was dropped because its session was removed.
    fn went_with_session(&self, schedule: &Schedule) -> Result<bool> {
        let session = schedule.plan.as_ref().filter(|plan| !plan.is_paused).and_then(|plan| plan.job.session());
        let (Some(session), Some(Run::Turn(turn))) = (session, schedule.last_run()) else { return Ok(false) };
        Ok(self.store.is_removed(session)? && self.store.turn(turn)?.state == TurnState::Dropped)
    }

    fn waiting_turn(&self, schedule: &Schedule) -> Result<Option<Turn>> {
        let Some(Run::Turn(turn)) = schedule.last_run() else { return Ok(None) };
        Ok(Some(self.store.turn(turn)?).filter(|turn| matches!(turn.state, TurnState::Queued | TurnState::Held)))
    }

    pub(super) fn drop_waiting_turn(&self, schedule: &Schedule) -> Result<()> {
        let Some(turn) = self.waiting_turn(schedule)? else { return Ok(()) };
        self.send_queue.wake(turn.reply_to);
        self.store.set_turn_state(turn.id, TurnState::Dropped)
    }

    /// Starts the shell check if the stored run is `Run::Checking` and none is running.
    /// So a check that a crash cut off is run again.
    pub(super) fn start_check(self: &Arc<Self>, schedule: &mut Schedule, now: Time) -> Result<()> {
        let is_wanted =
            schedule.last_run() == Some(Run::Checking) && !self.timer.checking.lock().contains(&schedule.id);
        let Some(plan) = schedule.plan.clone().filter(|_| is_wanted) else { return Ok(()) };
        let Some(command) = plan.reach.check.as_ref().filter(|_| !schedule.awaits_permission()) else {
            schedule.progress.last = None;
            return self.fire(schedule, now, now);
        };
        let chat = self.chat_of(&plan)?;
        let workspace = self.workspace(&plan, &chat)?;
        // The owner has confirmed the command, but in another's chat it runs files that they can change.
        let confinement = match self.store.runs_as(chat.crew, chat.person.id)? {
            RunsAs::Owner => Ok(None),
            RunsAs::Crew => self.sessions.confinement_in(chat.crew, &workspace)?.map(Some),
        };
        let spec = confinement.map_err(|unfit| unfit.to_string()).map(|confinement| Spec {
            args: vec!["-c".into(), command.into()],
            cwd: Some(workspace),
            // This gives it no session's rights at the control socket.
            session: Some(NO_SUCH_SESSION),
            confinement,
            ..Spec::new("sh")
        });
        let (this, id, command) = (self.clone(), schedule.id, command.clone());
        self.timer.checking.lock().insert(id);
        tokio::spawn(async move {
            let findings = this.check(spec, &command).await;
            persist(|| this.store.atomically(|| this.end_check(id, &plan.reach, findings.clone(), Time::now()))).await;
            this.timer.checking.lock().remove(&id);
            this.timer.changed.notify_one();
        });
        Ok(())
    }

    /// Runs a shell check. Returns what to tell the agent about its failure, or `None` if it passed.
    async fn check(&self, spec: std::result::Result<Spec, String>, command: &str) -> Option<String> {
        let ran = async {
            self.supervisor.capture(spec?, CHECK_PATIENCE, MOST_CHECK_OUTPUT).await.map_err(|error| error.to_string())
        };
        let (ending, output) = match ran.await {
            Ok(ran) if ran.succeeded() => return None,
            Ok(ran) => {
                let timed_out = || self.lang.skill_timed_out(&self.lang.span(CHECK_PATIENCE));
                (ran.status.map_or_else(timed_out, |status| status.to_string()), ran.stdout + &ran.stderr)
            }
            Err(error) => (error.to_string(), String::new()),
        };
        Some(redact_known(&self.lang.prompt_check_failed(command, &ending, output.trim_end())))
    }

    /// Acts on a check's result.
    /// If the check was edited meanwhile, the result is ignored and the timer starts it afresh.
    fn end_check(&self, id: ScheduleId, checked: &Reach, findings: Option<String>, now: Time) -> Result<()> {
        let Some(mut schedule) = self.store.schedule(id)? else { return Ok(()) };
        let Some(plan) = schedule.plan.as_ref().filter(|plan| plan.reach == *checked) else { return Ok(()) };
        let run = match (self.obstacle(&schedule)?, findings) {
            (Some(why), _) => self.skip(&schedule, why)?,
            (None, None) => Run::Skipped(Skip::CheckPassed),
            (None, findings) => self.begin_turn(&schedule.name, plan, findings, now)?,
        };
        schedule.progress.last = Some((now, run));
        self.store.save_schedule(&schedule)
    }
}
