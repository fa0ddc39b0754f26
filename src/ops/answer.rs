//! Takes an answer to a question, however it was given, and passes it to whatever asked.

use std::sync::Arc;

use super::cd::Cd;
use super::common::{Approvals, FileJobs, Reviews, Turns};
use super::{
    Access, OpResult, Operation, Operations, Outcome, Parsed, Privacy, Repeat, Reply, Right, allow, config, cron,
    refuse, resume, say,
};
use crate::base::model::{Action, Caller, Choice, Post, Purpose, Question, Role, SessionId, Subject, Time};
use crate::base::text::{Lang, excerpt};
use crate::chat::delivery::SendQueue;
use crate::store::{self, Store};
use crate::work::session::Sessions;

/// A person's choice on a question, whether it came by a message, a button or the web page.
#[derive(Debug)]
pub struct Answer {
    pub question: Question,
    pub choice: Choice,
}

impl Operation for Answer {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.answer(caller, &self.question, self.choice)
    }
}

uses! {
    /// The services and handler for answers. `/continue` uses it to say yes to an open question.
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        send_queue: Arc<SendQueue>,
        operations: Operations,
        turns: Turns,
        reviews: Reviews,
        approvals: Approvals,
        file_jobs: FileJobs,
        resume: resume::Uses,
        provider: super::provider::Uses,
        listing:super::sessions::Uses,
        settings: config::Uses,
        cron: cron::Uses,
        allow: allow::Uses,
        lang: Lang,
    }
}

impl Uses {
    pub(super) fn answer(&self, caller: &Caller, question: &Question, choice: Choice) -> OpResult {
        if !self.approvals.may_answer(caller, question)? {
            return refuse(self.lang.not_yours_to_approve());
        }
        if caller.person.role != Role::Owner && self.would_start_visitor(caller, &question.subject)? {
            return refuse(self.lang.owner_only());
        }
        if !self.store.is_question_open(question.id)? {
            return refuse(self.lang.already_answered());
        }
        self.store.answer_question(question.id, &choice, Some(caller), Time::now())?;
        match (&question.subject, choice) {
            (Subject::Approval { session, approval, grants }, choice) => {
                self.approvals.approve(caller, *approval, grants, &choice)?;
                self.sessions.answer(*session, question.id, choice);
                // A turn that answers in a chat shows by that answer that the decision arrived. Any other needs a
                // confirmation, except on the page, where the approval itself shows it.
                let is_silent = match self.store.running_turn(*session)?.filter(|_| !caller.chat.is_page()) {
                    Some(turn) => !turn.thread.audience.is_chat() || self.store.chat(turn.reply_to)?.is_page(),
                    None => false,
                };
                say(match self.store.approval(*approval)?.decision {
                    Some(decision) if is_silent && decision.allows() => self.lang.call_was_allowed(),
                    Some(_) if is_silent => self.lang.call_was_refused(),
                    _ => String::new(),
                })
            }
            (Subject::Resume(found), Choice::Option(index)) if index < found.len() => {
                self.resume.resume(caller, &found[index])
            }
            (Subject::PickUp(found), Choice::Option(index)) if index < found.len() => {
                self.listing.pick_up(caller, &found[index])
            }
            (Subject::Ask { session, .. } | Subject::Dialog { session, .. } | Subject::Plan { session }, choice) => {
                self.sessions.answer(*session, question.id, choice);
                say(String::new())
            }
            (Subject::Pause { session, .. }, choice) => {
                let goes_on = choice == Choice::Option(0);
                self.sessions.answer(*session, question.id, choice);
                // The turn's own chat would otherwise wait for an answer that never comes.
                let waiting =
                    self.store.running_turn(*session)?.filter(|turn| !goes_on && turn.reply_to != question.chat);
                if let Some(turn) = waiting {
                    self.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, self.lang.stopped_by_owner()))?;
                }
                Ok(Outcome::Now(if goes_on {
                    Reply::costing_tokens(self.lang.carrying_on())
                } else {
                    self.lang.stopped().into()
                }))
            }
            (Subject::Settings { edits, in_file }, choice) => self.settings.decide_settings(edits, *in_file, &choice),
            (Subject::SchedulePermission { schedule, reach }, choice) => {
                self.cron.decide_schedule(*schedule, reach, choice)
            }
            (Subject::FrequentSchedules(shown), choice) => self.cron.decide_frequent_schedules(shown, choice),
            (Subject::Exemption(exemption), choice) => {
                self.allow.decide_exemption(exemption, choice == Choice::Option(0))
            }
            (Subject::Turning { session, direction, set }, choice) => {
                self.file_jobs.answer_turning(caller, *session, *direction, *set, &choice)
            }
            (Subject::Merging { session, worktree }, choice) => {
                self.file_jobs.answer_merging(caller, *session, *worktree, &choice)
            }
            (Subject::Setup { repository, setup }, Choice::Option(0)) => {
                self.store.confirm_setup(repository, setup)?;
                say(String::new())
            }
            (Subject::Setup { .. }, _) => say(String::new()),
            (Subject::MissedRun(schedule), choice) => self.cron.make_up_run(caller, *schedule, choice),
            (Subject::CarryOn(turn), Choice::Option(0)) => self.turns.carry_on(caller, &self.store.turn(*turn)?),
            (Subject::Outage { turn, remedies }, choice) => self.provider.remedy(caller, *turn, remedies, &choice),
            (Subject::Review(task), choice) => self.reviews.answer_review(caller, *task, choice),
            (Subject::Held(session), Choice::Option(0)) => self.turns.release(caller, *session),
            (Subject::Held(session), _) => self.turns.drop_held(caller, *session),
            (Subject::Projects(folders), Choice::Option(index)) if index < folders.len() => {
                self.operations.run(caller, Cd { target: folders[index].to_string_lossy().into_owned() })
            }
            (Subject::Commands { session, lines }, Choice::Option(index)) if index < lines.len() => {
                self.run_line(caller, *session, &lines[index])
            }
            (Subject::Proposal { session, line }, Choice::Option(0)) => self.run_line(caller, *session, line),
            (Subject::Commands { .. } | Subject::Proposal { .. }, _) => say(self.lang.cancelled()),
            (Subject::Confirm { text, action }, choice) => self.confirm(caller, text, action, choice),
            (Subject::Elsewhere { text, session }, Choice::Option(0)) => self.go_elsewhere(caller, text, *session),
            (Subject::Elsewhere { text, session }, _) => self.stay_here(caller, text, *session),
            (Subject::CarryOn(_) | Subject::Projects(_) | Subject::Resume(_) | Subject::PickUp(_), _) => {
                say(self.lang.left_as_it_is())
            }
        }
    }

    /// Returns whether a yes would give a turn to a session of another crew, which the owner has called into this chat.
    fn would_start_visitor(&self, caller: &Caller, subject: &Subject) -> store::Result<bool> {
        let session = match *subject {
            Subject::CarryOn(turn) | Subject::Outage { turn, .. } => self.store.turn(turn)?.session,
            Subject::Held(session)
            | Subject::Commands { session, .. }
            | Subject::Proposal { session, .. }
            | Subject::Turning { session, .. }
            | Subject::Merging { session, .. } => session,
            _ => return Ok(false),
        };
        Ok(!caller.sees(self.store.session(session)?.crew))
    }

    /// Runs a slash command in the session that it was offered for.
    fn run_line(&self, caller: &Caller, session: SessionId, line: &str) -> OpResult {
        match super::command::parse(line) {
            _ if self.store.is_removed(session)? => {
                refuse(self.lang.no_such_session(&self.store.session(session)?.name))
            }
            Some(Parsed::Run(operation)) => self.operations.run(&Caller { session, ..caller.clone() }, operation),
            _ => say(self.lang.cancelled()),
        }
    }

    fn confirm(&self, caller: &Caller, text: &str, action: &Action, choice: Choice) -> OpResult {
        match (choice, super::command::of_action(action)) {
            (Choice::Option(0), Some(Parsed::Run(operation))) => self.operations.run(caller, operation),
            (Choice::Option(2), _) => {
                self.turns.pass_to_agent(caller, self.lang.handed_over(&excerpt(text)), text.to_owned())
            }
            _ => say(self.lang.cancelled()),
        }
    }

    fn go_elsewhere(&self, caller: &Caller, text: &str, session: SessionId) -> OpResult {
        if self.store.is_removed(session)? {
            return self.stay_here(caller, text, session);
        }
        self.store.set_current_session(caller.chat.id, session)?;
        let said = self.lang.doing_it_there(&self.store.session(session)?.name);
        self.turns.pass_to_agent(&Caller { session, ..caller.clone() }, said, text.to_owned())
    }

    fn stay_here(&self, caller: &Caller, text: &str, declined: SessionId) -> OpResult {
        self.store.note_declined(caller.chat.id, declined, Time::now())?;
        let said = self.lang.doing_it_here(&excerpt(text), &self.store.session(caller.session)?.name);
        self.turns.pass_to_agent(caller, said, text.to_owned())
    }
}
