//! Runs the schedules whose task is a slash command. Which commands exist is for `ops`, which supplies [`Vet`] and
//! [`Commands`].

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::Schedules;
use crate::base::model::{Caller, Job, Post, Purpose, Role, Run, Schedule, ScheduleId, SchedulePlan, Skip, Time};
use crate::base::text::Lang;
use crate::store::{Result, persist};

/// What a schedule's task is.
#[derive(Debug, PartialEq)]
pub enum Task {
    ForAgent,
    Command,
    /// It is a command that may not be scheduled. Holds the reason and the remedy.
    Unfit(String),
}

/// Says what a task's text is, for a person with that role.
pub type Vet = fn(&str, Role, Lang) -> Task;

/// Runs slash commands for the scheduler.
pub trait Commands: Send + Sync + 'static {
    /// Begins a command that has been vetted, within the caller's transaction. A refusal is a reply too.
    fn begin(&self, caller: &Caller, line: &str) -> Result<BoxFuture<'static, CommandReply>>;
}

/// What a scheduled command says.
pub struct CommandReply {
    pub text: String,
    pub costs_tokens: bool,
}

/// Returns a plan's slash command, or `None` if its task is none. The error says why it may not be scheduled.
pub fn command_of(plan: &SchedulePlan, role: Role, vet: Vet, lang: Lang) -> std::result::Result<Option<&str>, String> {
    let Job::Prompt { text, only_if_wrong, .. } = &plan.job else { return Ok(None) };
    match vet(text, role, lang) {
        Task::ForAgent => Ok(None),
        Task::Unfit(why) => Err(why),
        Task::Command if *only_if_wrong || plan.reach.check.is_some() => Err(lang.command_takes_no_more()),
        Task::Command => Ok(Some(text)),
    }
}

impl Schedules {
    /// Whether a plan's task is a slash command, fit or not, and so never goes to an agent.
    pub(super) fn is_command(&self, plan: &SchedulePlan) -> bool {
        command_of(plan, Role::Owner, self.vet, self.lang) != Ok(None)
    }

    /// Begins the schedule's command if it is due. One that a crash cut off is reported, and not run again.
    pub(super) fn start_command(
        self: &Arc<Self>,
        commands: &impl Commands,
        schedule: &mut Schedule,
        now: Time,
    ) -> Result<()> {
        let (Some(plan), Some((at, run))) = (&schedule.plan, schedule.progress.last) else { return Ok(()) };
        let run = match run {
            Run::CommandDue if !self.is_command(plan) => {
                schedule.progress.last = None;
                return self.fire(schedule, now, now);
            }
            Run::CommandDue => self.begin_command(commands, schedule, plan)?,
            Run::CommandBegun if !self.timer.commanding.lock().contains(&schedule.id) => {
                let text = self.lang.command_was_cut_off(&schedule.name);
                self.post_reply(plan, &CommandReply { text, costs_tokens: true })?
            }
            _ => return Ok(()),
        };
        schedule.progress.last = Some((at, run));
        Ok(())
    }

    fn begin_command(
        self: &Arc<Self>,
        commands: &impl Commands,
        schedule: &Schedule,
        plan: &SchedulePlan,
    ) -> Result<Run> {
        if let Some(why) = self.obstacle(schedule)? {
            return self.skip(schedule, why);
        }
        let chat = self.chat_of(plan)?;
        let Some(person) = self.store.person_if_admitted(chat.id, plan.reach.person)? else {
            return self.skip(schedule, Skip::Barred);
        };
        let Ok(Some(line)) = command_of(plan, person.role, self.vet, self.lang) else {
            return self.skip(schedule, Skip::UnfitCommand);
        };
        let caller = Caller { session: plan.job.session().unwrap_or(chat.session), ..Caller::speaking(person, chat) };
        let reply = commands.begin(&caller, line)?;
        let (this, id, plan) = (self.clone(), schedule.id, plan.clone());
        self.timer.commanding.lock().insert(id);
        tokio::spawn(async move {
            let reply = std::panic::AssertUnwindSafe(reply).catch_unwind().await;
            let reply = reply.unwrap_or_else(|_| CommandReply { text: this.lang.internal_error(), costs_tokens: true });
            persist(|| this.store.atomically(|| this.end_command(id, &plan, &reply))).await;
            this.timer.commanding.lock().remove(&id);
        });
        Ok(Run::CommandBegun)
    }

    fn end_command(&self, id: ScheduleId, plan: &SchedulePlan, reply: &CommandReply) -> Result<()> {
        let run = self.post_reply(plan, reply)?;
        let Some(mut schedule) = self.store.schedule(id)? else { return Ok(()) };
        schedule.progress.last = schedule.progress.last.map(|(at, _)| (at, run));
        self.save(&schedule)
    }

    /// Posts a command's reply under a heading that names the command, and its session if it has one.
    fn post_reply(&self, plan: &SchedulePlan, reply: &CommandReply) -> Result<Run> {
        let session = plan.job.session().map(|session| self.store.session(session)).transpose()?;
        let session = session.map(|session| format!(".{} ", session.name)).unwrap_or_default();
        let text = format!("⏰ {session}{}\n{}", plan.job.text(), reply.text);
        let has_footer = !reply.costs_tokens && self.chat_of(plan)?.person.role != Role::Guest;
        let footer = self.config.get().footer.style.local(self.lang).filter(|_| has_footer);
        let post = Post::text(Purpose::Notice, text.trim_end()).with_footer(footer);
        self.send_queue.post(self.open_chat(plan)?, &post).map(Run::Reminded)
    }
}
