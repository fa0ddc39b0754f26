//! Handles work that is finished but not yet accepted: showing it to its person, their yes or no, and reminders.

use std::time::Duration;

use super::{Tasks, frames, is_asking, report};
use crate::base::model::{
    Audience, Cause, Decider, Post, Purpose, Request, Subject, Task, TaskKind, TaskState, Time, Turn,
};
use crate::base::text::excerpt;
use crate::chat::question::Menu;
use crate::store::Result;

const HOUR: Duration = Duration::from_secs(3600);
/// How long after delivery each reminder is due.
const REMINDERS: [Duration; 3] = [HOUR.saturating_mul(4), HOUR.saturating_mul(24), HOUR.saturating_mul(48)];
const DAYTIME: std::ops::Range<i8> = 9..21;

impl Tasks {
    pub fn accept(&self, task: &Task, evidence: &str) -> Result<Task> {
        self.withdraw_question(task)?;
        if let Some(steward) = task.giver {
            let title = format!("{} (.{})", excerpt(task.opening()), self.name(task.worker)?);
            self.file(steward.session, &title, report::after(&task.report, "RESULT").unwrap_or(&task.report));
        }
        self.merge_accepted(task)?;
        let checks = self.store.hub_task(task.id)?.map(|given| given.checks).unwrap_or_default();
        let evidence = format!("{evidence}\n{}", self.config.get().language.checks(&checks));
        self.store.move_task(task.id, TaskState::Accepted, None, evidence.trim(), Time::now())
    }

    /// Begins a new attempt in the same session, which is given the first objective again.
    pub fn rework(&self, task: &Task, feedback: &str) -> Result<Task> {
        self.withdraw_question(task)?;
        let again = self.store.move_task(task.id, TaskState::Queued, None, feedback, Time::now())?;
        self.attempt(&again, &Request::framed(frames::rework(task), feedback), None, None)?;
        Ok(again)
    }

    /// Takes a message as the answer to a `NEED:` that its session has put to the sender, and joins it to that task.
    /// This sets the task going, so call it for a message that will run, and not for one that is held.
    pub fn take_as_answer(&self, message: &Turn) -> Result<()> {
        let asks_them = |task: &Task| {
            task.giver.is_some() && is_asking(task) && (task.person, task.chat) == (message.person, message.reply_to)
        };
        let Some(task) = self.store.open_tasks_of(message.session)?.into_iter().find(asks_them) else { return Ok(()) };
        let precedes_question = self.store.latest_turn_of(task.id)?.is_some_and(|asking| asking.id > message.id);
        if precedes_question || message.cause != Cause::Message || message.thread.task.is_some() {
            return Ok(());
        }
        let sender = Decider::Person { person: message.person.id, chat: message.reply_to };
        let resume = || self.store.move_task(task.id, TaskState::Queued, None, &message.request.text, Time::now());
        self.store.decided_by(sender, resume)?;
        let audience = if task.kind == TaskKind::Dispatch { Audience::Giver } else { Audience::Chat };
        self.store.join_task(message.id, task.id, audience)
    }

    /// Posts a dispatched task's result straight to the chat, so that the steward spends nothing on passing it on.
    pub(super) fn deliver(&self, task: &Task) -> Result<()> {
        let (lang, Some(turn)) = (self.config.get().language, self.store.latest_turn_of(task.id)?) else {
            return Ok(());
        };
        let problem = task.problem.as_ref().filter(|_| !is_asking(task)).map(|problem| lang.problem(problem));
        let hint =
            is_asking(task).then(|| self.name(task.worker).map(|name| lang.how_to_answer_worker(&name))).transpose()?;
        let parts = [report::unmarked(&task.report)].into_iter().chain(problem).chain(hint);
        let text = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
        self.send_queue.post(task.chat, &self.sessions.signed_answer(&turn, text)?)?;
        self.ask_for_verdict(task, false)
    }

    fn ask_for_verdict(&self, task: &Task, is_reminder: bool) -> Result<()> {
        let (lang, what) = (self.config.get().language, excerpt(task.opening()));
        let (title, options) = match task.state {
            TaskState::NeedsReview => {
                (lang.review_asks(task.id, &what), vec![lang.accept_work(), lang.send_work_back()])
            }
            TaskState::Blocked if !is_asking(task) => {
                (lang.blocked_asks(task.id, &what), vec![lang.carry_on(), lang.leave_it()])
            }
            TaskState::Blocked if is_reminder => {
                let text = format!("{}\n{}", lang.awaits_you(), lang.how_to_answer_worker(&self.name(task.worker)?));
                return self.send_queue.post(task.chat, &Post::text(Purpose::Notice, text)).map(drop);
            }
            _ => return Ok(()),
        };
        let title = if is_reminder { format!("{}{title}", lang.awaits_you()) } else { title };
        self.questions.ask(task.chat, Menu { subject: Subject::Review(task.id), title, options }, None).map(drop)
    }

    pub(super) fn withdraw_question(&self, task: &Task) -> Result<()> {
        let open = self.store.open_questions(task.chat)?;
        let mut its_own = open.iter().filter(|question| question.subject == Subject::Review(task.id));
        its_own.try_for_each(|question| self.store.close_question(question.id, Time::now()))
    }

    /// Sends the review reminders that are due, and returns when the next is.
    pub(super) fn remind_people(&self, now: Time) -> Result<Option<Time>> {
        let mut next = Vec::new();
        for task in self.store.tasks_in_review()? {
            match reminder(task.changed_at, task.reminders, now) {
                Some(due) if due <= now => {
                    // After a long absence, one reminder stands for all that were missed.
                    let passed = REMINDERS.iter().filter(|after| task.changed_at + **after <= now).count();
                    self.store.set_reminders(task.id, passed as u32)?;
                    self.ask_for_verdict(&task, true)?;
                }
                later => next.extend(later),
            }
        }
        Ok(next.into_iter().min())
    }
}

fn reminder(delivered: Time, sent: u32, now: Time) -> Option<Time> {
    let due = now.max(delivered + *REMINDERS.get(sent as usize)?);
    // Every zone's offset is a whole number of quarter hours.
    let quarter = (HOUR / 4).as_millis() as i64;
    let later = (1..).map(|count| Time((due.0 / quarter + count) * quarter));
    std::iter::once(due).chain(later).take(100).find(|time| DAYTIME.contains(&time.local().hour()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reminders_come_after_four_hours_a_day_and_two_days_but_never_at_night() {
        let midnight = (0..96).map(|count| Time(1_798_243_200_000) + HOUR / 4 * count);
        let midnight =
            midnight.into_iter().find(|time| (time.local().hour(), time.local().minute()) == (0, 0)).unwrap();
        let due = |delivered, sent, now| {
            let due = reminder(midnight + HOUR * delivered, sent, midnight + HOUR * now);
            due.map(|due| due.since(midnight).as_secs() / 3600)
        };
        assert_eq!([0, 1, 2, 3].map(|sent| due(10, sent, 10)), [Some(14), Some(34), Some(58), None]);
        assert_eq!(due(18, 0, 18), Some(33), "not at 22:00");
        assert_eq!(due(10, 0, 26), Some(33), "nor when the computer wakes at 02:00");
    }
}
