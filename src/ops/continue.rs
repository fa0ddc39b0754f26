//! `/continue` resumes a session's paused, held or interrupted work.

use std::sync::Arc;

use super::common::Turns;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, answer, refuse};
use crate::base::model::{Caller, Choice, Subject, Time, Trouble, Turn, TurnState, Work};
use crate::base::text::{Lang, Words};
use crate::store::Store;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["continue"],
    topic: Topic::Work,
    help: Words {
        zh: "/continue 继续被中断或暂停的任务", en: "/continue go on with what broke off or is held"
    },
    forms: "`/continue`",
    manual: "Goes on with a turn that was cut off; else runs held messages, after a turn that the budget stopped; \
             else retries the last turn if it broke off",
    parse: Parser::Bare(|| Continue.into()),
});

#[derive(Debug)]
pub struct Continue;

impl Operation for Continue {
    type Uses = (Store, Arc<Sessions>, Turns, answer::Uses, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    /// Takes up whatever is unfinished: a turn that is paused or was cut off, else held messages, else the last turn if
    /// it broke off.
    fn run(self, caller: &Caller, (store, sessions, turns, answer, lang): Self::Uses) -> OpResult {
        let open = store.open_questions(caller.chat.id)?;
        let is_meant = |turn| {
            caller.session == caller.chat.session || store.turn(turn).is_ok_and(|it| it.session == caller.session)
        };
        let is_paused =
            |subject: &Subject| matches!(subject, Subject::Pause { session, .. } if *session == caller.session);
        let cut_off =
            || open.iter().rfind(|question| matches!(question.subject, Subject::CarryOn(turn) if is_meant(turn)));
        if let Some(offer) = open.iter().find(|question| is_paused(&question.subject)).or_else(cut_off) {
            return answer.answer(caller, offer, Choice::Option(0));
        }
        if let Some(objection) = sessions.objection(caller.session)? {
            return refuse(objection);
        }
        let last = store.latest_turn(caller.session, Time::now())?;
        let last = turns.turns_in_sight(caller, Vec::from_iter(last))?.pop();
        let is_idle = store.queued_count(caller.session)? == 0;
        if let Some(last) =
            last.as_ref().filter(|last| is_idle && matches!(last.state, TurnState::Failed | TurnState::Stopped))
            && store.interruption(last.id)?.is_some()
        {
            return turns.carry_on(caller, last);
        }
        if !turns.held_in_sight(caller, caller.session)?.is_empty() {
            if let Some(last @ Turn { work: Work { trouble: Some(Trouble::OverBudget(_)), .. }, .. }) = &last
                && is_idle
                && !last.is_unattended()
            {
                sessions.carry_on(last, caller)?;
            }
            let mut offers = open.iter().filter(|question| question.subject == Subject::Held(caller.session));
            offers.try_for_each(|offer| store.close_question(offer.id, Time::now()))?;
            return turns.release(caller, caller.session);
        }
        match last {
            Some(last @ Turn { state: TurnState::Failed | TurnState::Stopped | TurnState::CutOff, .. }) if is_idle => {
                turns.carry_on(caller, &last)
            }
            _ => refuse(lang.nothing_to_continue()),
        }
    }
}
