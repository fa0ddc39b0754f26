//! Stopping, hurrying and going on with turns, and answers to questions.

use super::{OpResult, Ops, Outcome, Reply, refuse, say};
use crate::base::model::{
    Caller, Choice, Operation, Post, Purpose, Question, Role, SessionId, Subject, Time, Trouble, Turn, TurnState, Work,
};
use crate::base::text::excerpt;
use crate::store;
use crate::work::session::Place;

const MOST_LISTED: usize = 10;

impl Ops {
    pub(super) fn stop(&self, caller: &Caller) -> OpResult {
        self.halt(caller, None)
    }

    pub(super) fn kill(&self, caller: &Caller) -> OpResult {
        self.sessions.kill(caller.session);
        self.halt(caller, Some(self.lang.killed()))
    }

    fn halt(&self, caller: &Caller, report: Option<String>) -> OpResult {
        let session = caller.session;
        let had_work = self.store.running_turn(session)?.is_some() || self.store.queued_count(session)? > 0;
        let tasks = self.tasks.stop_tree(session, |task| self.has_say(caller, task.person))?;
        let edits = if session == caller.chat.session { self.editor.stop(caller.chat.id)? } else { 0 };
        let (stopped, caller) = (self.sessions.stop(session)?, caller.clone());
        self.later(|ops| async move {
            let had_work = stopped.await || had_work;
            let held = ops.held_in_sight(&caller, session)?;
            let mut lines = Vec::from_iter(report.or(had_work.then(|| ops.lang.stopped())));
            lines.extend((tasks > 0).then(|| ops.lang.tasks_stopped(tasks)));
            lines.extend((edits > 0).then(|| ops.lang.edits_stopped(edits)));
            lines.extend(lines.is_empty().then(|| ops.lang.nothing_running()));
            lines.extend(ops.held_lines(&held));
            let offer = (Subject::Held(session), vec![ops.lang.run_them(), ops.lang.drop_them()]);
            Ok(Reply { offer: (!held.is_empty()).then_some(offer), ..lines.join("\n").into() })
        })
    }

    /// Returns whether the turn was asked for in a chat that the caller sees. The owner can call one session from
    /// several crews' chats.
    pub(super) fn sees_turn(&self, caller: &Caller, turn: &Turn) -> store::Result<bool> {
        Ok(caller.sees(self.store.chat(turn.reply_to)?.crew))
    }

    pub(super) fn turns_in_sight(&self, caller: &Caller, turns: Vec<Turn>) -> store::Result<Vec<Turn>> {
        let kept = |turn| self.sees_turn(caller, &turn).map(|is_seen| is_seen.then_some(turn)).transpose();
        turns.into_iter().filter_map(kept).collect()
    }

    pub fn held_in_sight(&self, caller: &Caller, session: SessionId) -> store::Result<Vec<Turn>> {
        self.turns_in_sight(caller, self.store.turns_in(session, TurnState::Held)?)
    }

    pub fn held_lines(&self, held: &[Turn]) -> Vec<String> {
        let heading = (!held.is_empty()).then(|| self.lang.held_turns(held.len()));
        let line = |turn: &Turn| match turn.request.text.as_str() {
            "" => format!("· {}", self.lang.wordless_task()),
            text => format!("· {}", excerpt(text)),
        };
        let unlisted = (held.len() > MOST_LISTED).then(|| self.lang.and_more(held.len() - MOST_LISTED));
        heading.into_iter().chain(held.iter().take(MOST_LISTED).map(line)).chain(unlisted).collect()
    }

    pub(super) fn hurry(&self, caller: &Caller) -> OpResult {
        let Some(running) = self.store.running_turn(caller.session)? else {
            return refuse(self.lang.nothing_running());
        };
        let mut queued = self.store.turns_in(caller.session, TurnState::Queued)?;
        queued.retain(|turn| running.takes_input(turn.conversation, turn.reply_to, turn.person));
        if queued.is_empty() {
            return refuse(self.lang.nothing_queued());
        }
        queued.iter().try_for_each(|turn| self.store.set_turn_state(turn.id, TurnState::Urgent))?;
        self.sessions.look(caller.session);
        say(Place::within(&self.store.conversation(running.conversation)?).describe(self.lang))
    }

    /// Takes up whatever is unfinished: a turn that is paused or was cut off, else held messages, else the last turn if
    /// it broke off.
    pub(super) fn go_on(&self, caller: &Caller) -> OpResult {
        let open = self.store.open_questions(caller.chat.id)?;
        let is_meant = |turn| {
            caller.session == caller.chat.session || self.store.turn(turn).is_ok_and(|it| it.session == caller.session)
        };
        let is_paused =
            |subject: &Subject| matches!(subject, Subject::Pause { session, .. } if *session == caller.session);
        let cut_off =
            || open.iter().rfind(|question| matches!(question.subject, Subject::CarryOn(turn) if is_meant(turn)));
        if let Some(offer) = open.iter().find(|question| is_paused(&question.subject)).or_else(cut_off) {
            return self.answer(caller, offer, Choice::Option(0));
        }
        if let Some(objection) = self.sessions.objection(caller.session)? {
            return refuse(objection);
        }
        let last = self.store.latest_turn(caller.session, Time::now())?;
        let last = self.turns_in_sight(caller, Vec::from_iter(last))?.pop();
        let is_idle = self.store.queued_count(caller.session)? == 0;
        if !self.held_in_sight(caller, caller.session)?.is_empty() {
            if let Some(last @ Turn { work: Work { trouble: Some(Trouble::OverBudget(_)), .. }, .. }) = &last
                && is_idle
                && !last.is_unattended()
            {
                self.sessions.carry_on(last, caller)?;
            }
            let mut offers = open.iter().filter(|question| question.subject == Subject::Held(caller.session));
            offers.try_for_each(|offer| self.store.close_question(offer.id, Time::now()))?;
            return self.release(caller, caller.session);
        }
        match last {
            Some(last @ Turn { state: TurnState::Failed | TurnState::Stopped | TurnState::CutOff, .. }) if is_idle => {
                self.carry_on(caller, &last)
            }
            _ => refuse(self.lang.nothing_to_continue()),
        }
    }

    pub(super) fn answer(&self, caller: &Caller, question: &Question, choice: Choice) -> OpResult {
        if !self.may_answer(caller, question)? {
            return refuse(self.lang.not_yours_to_approve());
        }
        if caller.person.role != Role::Owner && self.would_start_visitor(caller, &question.subject)? {
            return refuse(self.lang.owner_only());
        }
        if !self.store.is_question_open(question.id)? {
            return refuse(self.lang.already_answered());
        }
        self.store.close_question(question.id, Time::now())?;
        match (&question.subject, choice) {
            (Subject::Approval { session, approval, grants }, choice) => {
                self.approve(caller, *approval, grants, &choice)?;
                self.sessions.answer(*session, question.id, choice);
                // Elsewhere the turn's answer shows that it was heard.
                let is_silent = self.store.running_turn(*session)?.is_some_and(|turn| !turn.thread.audience.is_chat());
                say(match self.store.approval(*approval)?.decision {
                    Some(decision) if is_silent && decision.allows() => self.lang.call_was_allowed(),
                    Some(_) if is_silent => self.lang.call_was_refused(),
                    _ => String::new(),
                })
            }
            (Subject::Resume(found), Choice::Option(index)) if index < found.len() => {
                self.resume(caller, &found[index])
            }
            (Subject::PickUp(found), Choice::Option(index)) if index < found.len() => {
                self.pick_up(caller, &found[index])
            }
            (Subject::Ask { session, .. } | Subject::Plan { session }, choice) => {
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
            (Subject::Settings { edits, in_file }, choice) => self.decide_settings(edits, *in_file, &choice),
            (Subject::ScheduleLeave { schedule, reach }, choice) => self.rule_on_schedule(*schedule, reach, choice),
            (Subject::FrequentSchedules(shown), choice) => self.rule_on_frequent(shown, choice),
            (Subject::Exemption(exemption), choice) => self.rule_on_exemption(exemption, choice == Choice::Option(0)),
            (Subject::MissedRun(schedule), choice) => self.make_up_run(caller, *schedule, choice),
            (Subject::CarryOn(turn), Choice::Option(0)) => self.carry_on(caller, &self.store.turn(*turn)?),
            (Subject::Review(task), choice) => self.answer_review(caller, *task, choice),
            (Subject::Held(session), Choice::Option(0)) => self.release(caller, *session),
            (Subject::Held(session), _) => {
                let held = self.held_in_sight(caller, *session)?;
                held.iter().try_for_each(|turn| self.store.set_turn_state(turn.id, TurnState::Dropped))?;
                say(self.lang.turns_dropped(held.len()))
            }
            (Subject::Projects(folders), Choice::Option(index)) if index < folders.len() => {
                self.run(caller, Operation::Cd { target: folders[index].to_string_lossy().into_owned() })
            }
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
            Subject::CarryOn(turn) => self.store.turn(turn)?.session,
            Subject::Held(session) => session,
            _ => return Ok(false),
        };
        Ok(!caller.sees(self.store.session(session)?.crew))
    }

    fn carry_on(&self, caller: &Caller, turn: &Turn) -> OpResult {
        if self.store.is_removed(turn.session)? {
            return refuse(self.lang.no_such_session(&self.store.session(turn.session)?.name));
        }
        self.sessions.carry_on(turn, caller)?;
        Ok(Outcome::Now(Reply::costing_tokens(self.lang.carrying_on())))
    }

    fn release(&self, caller: &Caller, session: SessionId) -> OpResult {
        let held = self.held_in_sight(caller, session)?;
        held.iter().try_for_each(|turn| self.tasks.take_as_answer(turn))?;
        held.iter().try_for_each(|turn| self.store.set_turn_state(turn.id, TurnState::Queued))?;
        self.sessions.look(session);
        Ok(Outcome::Now(Reply::costing_tokens(self.lang.turns_released(held.len()))))
    }
}
