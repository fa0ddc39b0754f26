//! Decides who may answer a question, and records and describes decisions on approvals.

use std::time::Duration;

use super::Reviews;
use crate::base::config::LiveConfig;
use crate::base::model::{
    Approval, ApprovalId, Caller, Chat, Choice, Decision, Grant, Question, Role, Schedule, Subject, Time,
};
use crate::base::text::{Lang, excerpt};
use crate::ops::OpResult;
use crate::store::Store;

uses! {
    /// Checks a person's right to answer a question, and stores and describes decisions on tool calls.
    pub struct Approvals {
        store: Store,
        config: LiveConfig,
        reviews: Reviews,
        lang: Lang,
    }
}

impl Approvals {
    /// Returns whether the caller may answer the question. An agent never may, whoever it works for.
    pub fn may_answer(&self, caller: &Caller, question: &Question) -> crate::store::Result<bool> {
        let chat = self.store.chat(question.chat)?;
        Ok(match question.subject {
            _ if caller.turn.is_some() => false,
            Subject::Approval { .. } | Subject::Pause { needs_approver: true, .. } => {
                self.store.is_approver(&chat, caller.person)?
            }
            Subject::Plan { .. } if chat.is_group => self.store.is_approver(&chat, caller.person)?,
            Subject::Ask { session, .. } | Subject::Pause { session, .. } if chat.is_group => {
                let asked = self.store.latest_turn(session, Time::now())?.map(|turn| turn.person);
                asked == Some(caller.person) || self.store.is_approver(&chat, caller.person)?
            }
            Subject::Review(task) => self.reviews.has_say(caller, self.store.task(task)?.person)?,
            Subject::Settings { .. }
            | Subject::SchedulePermission { .. }
            | Subject::Exemption(_)
            | Subject::Setup { .. } => caller.person.role == Role::Owner,
            Subject::MissedRun(id) => self.store.schedule(id)?.is_none_or(|it| is_theirs(&it, caller)),
            Subject::FrequentSchedules(ref shown) => {
                let schedules = shown.iter().map(|(id, _)| self.store.schedule(*id)).collect::<Result<Vec<_>, _>>()?;
                schedules.iter().flatten().all(|it| is_theirs(it, caller))
            }
            // These come of commands that only the owner may give, and in a group others see them.
            Subject::Projects(_) | Subject::Resume(_) => caller.person.role == Role::Owner,
            _ => true,
        })
    }

    pub(in crate::ops) fn approve(
        &self,
        caller: &Caller,
        id: ApprovalId,
        grants: &[Grant],
        choice: &Choice,
    ) -> OpResult<()> {
        let (session, now) = (self.store.session(self.store.approval(id)?.session)?, Time::now());
        let (grant, reason) = match choice {
            Choice::Option(index) if *index < grants.len() => (grants[*index].clone(), ""),
            Choice::Text(reason) => (Grant::Refuse, reason.as_str()),
            _ => (Grant::Refuse, ""),
        };
        match &grant {
            Grant::Once | Grant::Refuse => {}
            Grant::ForAWhile => self.store.open_window(session.id, now + self.window())?,
            Grant::Always(rules) => rules.iter().try_for_each(|rule| self.store.add_rule(session.crew, rule))?,
        }
        Ok(self.store.decide(id, &Decision::Answered { grant, reason: reason.to_owned() }, Some(caller), now)?)
    }

    /// Says what was decided, by whom and where. Only the chats that `may_name` allows are named.
    pub(in crate::ops) fn outcome_for(
        &self,
        approval: &Approval,
        may_name: impl Fn(&Chat) -> bool,
    ) -> crate::store::Result<String> {
        let (lang, what) = (self.lang, self.decision(approval));
        let Some((person, chat)) = approval.decided_by else { return Ok(what) };
        let who = if person.role == Role::Owner { Some(lang.the_owner()) } else { self.store.user_id_of(person.id)? };
        let who = who.unwrap_or_else(|| format!("#{}", person.id));
        let place = match self.store.chat(chat)? {
            chat if !may_name(&chat) => lang.another_chat(),
            chat if chat.is_page() => lang.web_page(),
            chat => chat.name,
        };
        Ok(lang.decided_by(&what, &who, &place))
    }

    /// Says what was decided, without saying by whom.
    pub fn decision(&self, approval: &Approval) -> String {
        let lang = self.lang;
        match &approval.decision {
            None => lang.still_waiting(),
            Some(Decision::Answered { grant, reason }) if reason.is_empty() => lang.grant(grant, self.window()),
            Some(Decision::Answered { reason, .. }) => lang.labelled(&lang.refuse_call(), &excerpt(reason)),
            Some(Decision::InWindow) => lang.passed_in_window(),
            Some(Decision::ByRule(rule)) => lang.by_rule(&lang.rule(rule)),
            Some(Decision::Lapsed { delivered: true }) => lang.refused_in_silence(),
            Some(Decision::Lapsed { delivered: false }) => lang.refused_undelivered(),
            Some(Decision::TooLong) => lang.refused_too_long(),
            Some(Decision::Withdrawn) => lang.refused_withdrawn(),
        }
    }

    /// Returns how long "allow for a while" lasts.
    pub fn window(&self) -> Duration {
        Duration::from_secs(self.config.get().approval.window_secs)
    }
}

/// Returns whether the caller is the owner or the person for whom the schedule runs. It runs with that person's rights,
/// so nobody with fewer may start it.
pub fn is_theirs(schedule: &Schedule, caller: &Caller) -> bool {
    caller.person.role == Role::Owner
        || schedule.plan.as_ref().is_some_and(|plan| plan.reach.person == caller.person.id)
}
