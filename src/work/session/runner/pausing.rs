//! Pauses a turn that its [`Brake`](crate::work::session::brake::Brake) has stopped, and resumes it.
//!
//! The agent's run is aborted and its process ended, since only that stops subagents and background jobs too. The turn
//! stays open and waits like any that asks, so its task, its schedule and its queue see no end. To go on, the agent is
//! started again on its history and told to carry on.

use super::{Process, Runner};
use crate::agent::{AgentEvent, AgentMessage};
use crate::base::model::{Ability, Post, Purpose, Spent, Subject, Time};
use crate::base::text::cost;
use crate::chat::question::Menu;
use crate::store::Result;
use crate::store::persist;
use crate::work::session::active::Pause;
use crate::work::session::brake::{self, Reason};
use crate::work::session::ending::Ending;
use crate::work::session::{SessionParts, Timing, budget, prices, prompt};

impl Runner {
    /// Takes the running turn's pause as far as it can go now.
    pub(super) async fn advance_pause(&mut self) -> Result<()> {
        let Some(active) = self.active.as_ref().filter(|active| active.ending.is_none()) else { return Ok(()) };
        match active.pause.clone() {
            None | Some(Pause::Stopping(_)) => Ok(()),
            Some(Pause::Stopped(reason)) => self.hold_turn(reason).await,
            // `/model` and the like need the agent, which spends nothing while it has no prompt.
            Some(Pause::Asking(_)) if self.agent_jobs.iter().any(|agent_job| agent_job.timing == Timing::AtOnce) => {
                self.revive()
            }
            Some(Pause::Asking(_)) => Ok(()),
            Some(Pause::GoingOn(reason)) => self.go_on(&reason),
        }
    }

    async fn hold_turn(&mut self, reason: Reason) -> Result<()> {
        let parts = &self.sessions.clone().parts;
        if matches!(reason, Reason::Moved) || !self.may_stay_up()? {
            self.shut_down().await;
        }
        self.waits.withdraw_all(parts, self.id)?;
        // The call that was aborted may have spent the rest of the day's budget.
        if self.end_if_over_budget()? {
            return Ok(());
        }
        let Some(active) = &mut self.active else { return Ok(()) };
        // The day has ended, or the budget has been raised, in the meantime. A move needs no question.
        if let Reason::DailyBudget(_) | Reason::Moved = reason {
            active.pause = Some(Pause::GoingOn(reason.clone()));
            return self.go_on(&reason);
        }
        let title = |name: &str| describe(&reason, name, parts);
        let needs_approver = matches!(reason, Reason::Cost(_));
        self.waits.pause(parts, &mut active.turn, needs_approver, title).await;
        active.pause = Some(Pause::Asking(reason));
        Ok(())
    }

    /// Whether the agent may keep running during a pause. It may if ending it would close somebody's pane or lose its
    /// context, unless it has started a subagent or ignored the abort.
    fn may_stay_up(&self) -> Result<bool> {
        let (Process::Up(live), Some(active)) = (&self.process, &self.active) else { return Ok(false) };
        let is_precious =
            live.pane.is_some() || self.parts().store.conversation(live.conversation)?.lacks(Ability::Resume);
        Ok(is_precious && !active.has_delegated && !active.is_wedged())
    }

    fn end_if_over_budget(&mut self) -> Result<bool> {
        let (Some(notice), Some(active)) = (budget::objection(self.parts(), self.id)?, &mut self.active) else {
            return Ok(false);
        };
        active.end(Ending::OverBudget(notice));
        Ok(true)
    }

    /// Starts the paused turn's agent, if it is down.
    fn revive(&mut self) -> Result<()> {
        if let (Process::Down, Some(active)) = (&self.process, &self.active) {
            let conversation = active.turn.conversation;
            self.process =
                Process::Starting(conversation, self.launch(conversation, self.runs_as(Some(&active.turn))?)?);
        }
        Ok(())
    }

    fn go_on(&mut self, reason: &Reason) -> Result<()> {
        if self.end_if_over_budget()? {
            return Ok(());
        }
        self.revive()?;
        let parts = &self.sessions.parts;
        let (Process::Up(live), Some(active)) = (&mut self.process, &mut self.active) else { return Ok(()) };
        // The end of a run that is not this turn's must not pass for the end of the turn.
        if !live.events.is_empty() || active.has_stray_run {
            return Ok(());
        }
        active.go_on(reason, parts)?;
        if live.turns == 0 {
            live.turns = 1;
            live.pane.iter().for_each(|pane| pane.expect(active.turn.id));
        }
        let has_failed = !matches!(reason, Reason::Cost(_) | Reason::DailyBudget(_) | Reason::Moved);
        live.agent.prompt(prompt::after_pause(&active.turn, has_failed));
        Ok(())
    }

    /// Counts what is spent between turns toward the last one, and ends a background job that has reached a limit.
    pub(super) async fn brake_background(&mut self, event: &AgentEvent) -> Result<()> {
        let parts = &self.sessions.clone().parts;
        let (store, now) = (&parts.store, Time::now());
        let Process::Up(live) = &self.process else { return Ok(()) };
        // What goes on in a pane between our turns is the work of whoever sits there.
        let is_job = live.background && live.pane.is_none();
        let report = match event {
            AgentEvent::Message(AgentMessage { model, usage, .. }) if !usage.is_empty() => {
                Some(Spent { model: model.clone(), usage: *usage })
            }
            AgentEvent::Spent(spent) => Some(spent.clone()),
            AgentEvent::Permit(_) if is_job => None,
            _ => return Ok(()),
        };
        let Some(mut last) = store.latest_turn(self.id, now)? else { return Ok(()) };
        match report {
            Some(spent) => {
                prices::add_spent(&mut last.work, spent, &parts.config.get().prices);
                persist(|| store.save_usage(&last, now)).await;
            }
            None => store.add_unreported_calls(last.id, 1)?,
        }
        let Some(reason) = brake::overspent(&last, parts)?.filter(|_| is_job) else { return Ok(()) };
        if let Process::Up(live) = &mut self.process {
            // The message below tells of the job's end.
            live.background = false;
        }
        self.shut_down().await;
        let (lang, name) = (parts.config.get().language, store.session(self.id)?.name);
        let title = format!("{}\n{}", lang.background_job_braked(&name), describe(&reason, &name, parts));
        if let Reason::DailyBudget(_) = reason {
            return parts.send_queue.post(last.reply_to, &Post::text(Purpose::Notice, title)).map(drop);
        }
        let menu = Menu { subject: Subject::CarryOn(last.id), title, options: vec![lang.carry_on(), lang.leave_it()] };
        store.atomically(|| parts.questions.ask(last.reply_to, menu, None)).map(drop)
    }
}

fn describe(reason: &Reason, session: &str, parts: &SessionParts) -> String {
    let (lang, budget) = (parts.config.get().language, &parts.config.get().budget);
    match reason {
        Reason::DailyBudget(notice) => notice.clone(),
        Reason::Cost(spent) => {
            let text = lang.paused_for_cost(session, &cost(spent.total(), 0.0), &cost(budget.turn_usd, 0.0));
            lang.with_guess(text, spent.guessed, budget.tokens_per_usd)
        }
        Reason::Moved => lang.work_carries_on(),
        Reason::Fruitless { times } => lang.paused_for_nothing_to_show(session, *times),
        Reason::Failures { call, times } => lang.paused_for_failures(session, *times, call),
    }
}
