//! Answering approvals, and the rules and the audit that come of them.

use std::time::Duration;

use super::{OpResult, Ops, refuse, say};
use crate::base::model::{
    Approval, ApprovalId, Caller, Chat, Choice, Decision, Grant, OWNER_CREW, Question, Role, Rule, RuleId, Subject,
    Time,
};
use crate::base::text::{code_block, excerpt};
use crate::policy::approval;

const MOST_AUDITED: u32 = 100;

impl Ops {
    /// No agent answers anything, whoever it works for.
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
            Subject::Review(task) => self.has_say(caller, self.store.task(task)?.person)?,
            Subject::Settings { .. } | Subject::ScheduleLeave { .. } | Subject::Exemption(_) => {
                caller.person.role == Role::Owner
            }
            Subject::MissedRun(id) => {
                self.store.schedule(id)?.is_none_or(|it| super::schedules::is_theirs(&it, caller))
            }
            Subject::FrequentSchedules(ref shown) => {
                let schedules = shown.iter().map(|(id, _)| self.store.schedule(*id)).collect::<Result<Vec<_>, _>>()?;
                schedules.iter().flatten().all(|it| super::schedules::is_theirs(it, caller))
            }
            // These come of commands that only the owner may give, and in a group others see them.
            Subject::Projects(_) | Subject::Resume(_) => caller.person.role == Role::Owner,
            _ => true,
        })
    }

    pub(super) fn approve(&self, caller: &Caller, id: ApprovalId, grants: &[Grant], choice: &Choice) -> OpResult<()> {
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

    pub(super) fn list_rules(&self, caller: &Caller) -> OpResult {
        let (lang, chats) = (self.lang, self.store.chats()?);
        let mut lines = vec![lang.rules_heading(&format!("{:?}", self.config.approval.mode).to_lowercase())];
        let is_shown = |crew| [OWNER_CREW, crew].contains(&caller.chat.crew);
        for (id, crew, rule) in self.store.rules()?.into_iter().filter(|(_, crew, _)| is_shown(*crew)) {
            let whose = chats.iter().find(|chat| chat.crew == crew && crew != OWNER_CREW);
            let rule = lang.rule(&rule);
            lines.push(format!("{id}. {}", whose.map_or(rule.clone(), |chat| lang.rule_for_chat(&rule, &chat.name))));
        }
        let windows = self.store.windows(Time::now())?;
        lines.extend(
            windows
                .iter()
                .filter(|(crew, ..)| is_shown(*crew))
                .map(|(_, session, until)| lang.window_line(session, &until.short())),
        );
        lines.extend((lines.len() == 1).then(|| lang.no_rules()));
        lines.push(lang.rules_hint());
        say(lines.join("\n"))
    }

    pub(super) fn add_rule(&self, caller: &Caller, allow: bool, command: &str) -> OpResult {
        let Some(pattern) = approval::pattern(command) else { return refuse(self.lang.bad_rule()) };
        let rule = if allow { Rule::Allow(pattern) } else { Rule::Deny(pattern) };
        self.store.add_rule(caller.chat.crew, &rule)?;
        say(self.lang.rule_added(&self.lang.rule(&rule)))
    }

    pub(super) fn remove_rule(&self, caller: &Caller, wanted: RuleId) -> OpResult {
        let Some((id, _, rule)) =
            self.store.rules()?.into_iter().find(|(id, crew, _)| *id == wanted && caller.sees(*crew))
        else {
            return refuse(self.lang.no_such_rule());
        };
        self.store.remove_rule(id)?;
        say(self.lang.rule_removed(&self.lang.rule(&rule)))
    }

    pub(super) fn clear_rules(&self) -> OpResult {
        let mut allowing = self.store.rules()?.into_iter().filter(|(.., rule)| !matches!(rule, Rule::Deny(_)));
        allowing.try_for_each(|(id, ..)| self.store.remove_rule(id))?;
        self.store.close_windows()?;
        say(self.lang.rules_cleared())
    }

    /// The owner's own chats show every crew's; any other only its own.
    pub(super) fn audit(&self, caller: &Caller, count: u32) -> OpResult {
        let crew = Some(caller.chat.crew).filter(|crew| *crew != OWNER_CREW);
        let approvals = self.store.approvals(crew, count.min(MOST_AUDITED))?;
        if approvals.is_empty() {
            return say(self.lang.no_approvals());
        }
        let mut entries = Vec::new();
        for approval @ Approval { call, triggers, .. } in &approvals {
            let is_whole = !triggers.is_empty() && approval.decision != Some(Decision::TooLong);
            let what = if is_whole { self.lang.triggers(call, triggers) } else { self.lang.call_in_short(call) };
            let (at, session) = (approval.asked_at.short(), self.store.session(approval.session)?.name);
            let outcome = self.outcome_for(approval, |chat| caller.sees(chat.crew))?;
            entries.push(format!("{at} {session} {what}\n  {outcome}"));
        }
        say(format!("{}\n{}", self.lang.audit_heading(), code_block(&entries.join("\n"))))
    }

    pub fn outcome(&self, approval: &Approval) -> crate::store::Result<String> {
        self.outcome_for(approval, |_| true)
    }

    fn outcome_for(&self, approval: &Approval, may_name: impl Fn(&Chat) -> bool) -> crate::store::Result<String> {
        let lang = self.lang;
        let what = match &approval.decision {
            None => lang.still_waiting(),
            Some(Decision::Answered { grant, reason }) if reason.is_empty() => lang.grant(grant, self.window()),
            Some(Decision::Answered { reason, .. }) => lang.labelled(&lang.refuse_call(), &excerpt(reason)),
            Some(Decision::InWindow) => lang.passed_in_window(),
            Some(Decision::ByRule(rule)) => lang.by_rule(&lang.rule(rule)),
            Some(Decision::Lapsed { delivered: true }) => lang.refused_in_silence(),
            Some(Decision::Lapsed { delivered: false }) => lang.refused_undelivered(),
            Some(Decision::TooLong) => lang.refused_too_long(),
            Some(Decision::Withdrawn) => lang.refused_withdrawn(),
        };
        let Some((person, chat)) = approval.decided_by else { return Ok(what) };
        let who = if person.role == Role::Owner { Some(lang.the_owner()) } else { self.store.user_id_of(person.id)? };
        let who = who.unwrap_or_else(|| format!("#{}", person.id));
        let chat = Some(self.store.chat(chat)?).filter(may_name);
        Ok(lang.decided_by(&what, &who, &chat.map_or_else(|| lang.another_chat(), |chat| chat.name)))
    }

    fn window(&self) -> Duration {
        Duration::from_secs(self.config.approval.window_secs)
    }
}
