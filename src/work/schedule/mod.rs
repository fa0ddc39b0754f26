//! Runs reminders, prompts and slash commands at set times. `docs/guides/schedules.md` describes it.
//!
//! A schedule's file says what is wanted, and its row in the store says how far that has got. A run is begun in the
//! same transaction that moves the row's next time on, so a crash neither repeats nor loses it.

mod commands;
mod due;
mod editing;
mod failures;
mod file;
mod firing;
mod oversight;
mod plans;
mod timer;
mod validation;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

pub use commands::{CommandReply, Commands, Task, Vet};
pub use editing::ScheduleForm;
pub use file::ScheduleFile;
pub use validation::examine;

use crate::base::config::LiveConfig;
use crate::base::model::{Chat, FileState, OWNER, Question, Reach, Schedule, ScheduleId, SchedulePlan, Subject, Time};
use crate::base::paths::tidy_path;
use crate::base::process::Supervisor;
use crate::base::text::{Lang, clip};
use crate::chat::delivery::SendQueue;
use crate::chat::question::{Menu, Questions};
use crate::store::{self, Result, Store};
use crate::work::session::Sessions;
use crate::work::team::Team;

/// The scheduler. It keeps the schedule files and their rows in step, and begins each run when it is due.
pub struct Schedules {
    pub store: Store,
    pub send_queue: Arc<SendQueue>,
    pub sessions: Arc<Sessions>,
    pub team: Team,
    pub questions: Questions,
    pub supervisor: Arc<Supervisor>,
    pub folder: PathBuf,
    pub config: LiveConfig,
    pub vet: Vet,
    pub lang: Lang,
    pub timer: Timer,
}

/// The in-memory state of the scheduler's loop.
#[derive(Default)]
pub struct Timer {
    changed: Notify,
    /// The schedules whose shell check this process is running.
    checking: Mutex<HashSet<ScheduleId>>,
    /// The schedules for whose slash command's reply this process waits.
    commanding: Mutex<HashSet<ScheduleId>>,
}

/// Why a schedule could not be added or read.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The cause and the remedy, in the user's language.
    #[error("{0}")]
    Said(String),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Schedules {
    pub fn cancel(&self, mut schedule: Schedule) -> Result<()> {
        self.withdraw(&schedule)?;
        (schedule.file, schedule.next_at) = (FileState::ToDelete, None);
        self.save(&schedule)
    }

    /// Records the owner's permission for a schedule's `Reach`, and returns the schedule. Returns `None` if it is gone,
    /// or its `Reach` is not the one that the owner was shown.
    pub fn grant(&self, id: ScheduleId, shown: &Reach, now: Time) -> Result<Option<Schedule>> {
        let is_as_shown = |schedule: &Schedule| schedule.plan.as_ref().is_some_and(|plan| plan.reach == *shown);
        let Some(mut schedule) = self.store.schedule(id)?.filter(is_as_shown) else { return Ok(None) };
        schedule.progress.granted = Some(shown.clone());
        self.agree_to(&mut schedule, now).map(|()| Some(schedule))
    }

    pub fn run_now(&self, schedule: &mut Schedule, now: Time) -> Result<()> {
        self.close_questions(schedule.id, |subject| matches!(subject, Subject::MissedRun(_)))?;
        self.count_outcome(schedule, now)?;
        self.fire(schedule, now, now)?;
        self.save(schedule)
    }

    /// Asks the owner to allow a schedule's shell check, or a change of its rights.
    pub fn ask_permission(&self, schedule: &Schedule) -> Result<()> {
        let (lang, Some(plan)) = (self.lang, &schedule.plan) else { return Ok(()) };
        self.close_questions(schedule.id, Subject::asks_permission)?;
        let chat = self.chat_of(plan)?;
        let whose = match plan.reach.person {
            OWNER => lang.schedule_is_yours(),
            other => self.store.user_id_of(other)?.unwrap_or_else(|| chat.name.clone()),
        };
        let folder = tidy_path(&self.workspace(plan, &chat)?);
        let mut lines = vec![
            lang.schedule_needs_permission(&schedule.name, &clip(&plan.when, 60), &clip(plan.job.text(), 200)),
            lang.schedule_reach(&whose, &chat.name, &clip(&folder, 200)),
        ];
        lines.extend(plan.reach.check.as_ref().map(|command| lang.schedule_would_run(command)));
        let subject = Subject::SchedulePermission { schedule: schedule.id, reach: plan.reach.clone() };
        let menu =
            Menu { subject, title: lines.join("\n"), options: vec![lang.allow_schedule(), lang.refuse_schedule()] };
        let asked = if plan.reach.person == OWNER { chat.id } else { self.store.default_chat()? };
        self.questions.ask(asked, menu, None).map(drop)
    }

    fn save(&self, schedule: &Schedule) -> Result<()> {
        self.timer.changed.notify_one();
        self.store.save_schedule(schedule)
    }

    /// Returns the chat that gets the results.
    pub fn chat_of(&self, plan: &SchedulePlan) -> Result<Chat> {
        self.store.chat(plan.reach.chat.map_or_else(|| self.store.default_chat(), Ok)?)
    }

    /// Returns the folder in which its task runs.
    pub fn workspace(&self, plan: &SchedulePlan, chat: &Chat) -> Result<PathBuf> {
        Ok(match (&plan.reach.workspace, plan.job.session()) {
            (Some(workspace), _) => workspace.clone(),
            (None, Some(session)) => self.sessions.workspace(&self.store.session(session)?),
            (None, None) => self.sessions.default_workspace(chat.crew),
        })
    }

    /// Closes a schedule's open questions, and drops a run that has not begun.
    fn withdraw(&self, schedule: &Schedule) -> Result<()> {
        self.drop_waiting_turn(schedule)?;
        self.close_questions(schedule.id, |_| true)
    }

    fn close_questions(&self, id: ScheduleId, is_meant: impl Fn(&Subject) -> bool) -> Result<()> {
        for chat in self.store.chats()? {
            for Question { id: question, subject, .. } in self.store.open_questions(chat.id)? {
                if subject.schedule() == Some(id) && is_meant(&subject) {
                    self.store.close_question(question, Time::now())?;
                }
            }
        }
        Ok(())
    }
}
