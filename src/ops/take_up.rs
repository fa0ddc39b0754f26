//! Resumes or drops held messages, and retries a turn that broke off. These are the web page's buttons.

use super::common::Turns;
use super::{Access, OpResult, Operation, Privacy, Repeat, Right, refuse};
use crate::base::model::{Caller, Choice, Subject, Time, TurnId, TurnState};
use crate::base::text::Lang;
use crate::store::Store;

/// What is to become of unfinished work in the caller's session.
#[derive(Debug)]
pub enum TakeUp {
    RunHeld,
    DropHeld,
    Retry(TurnId),
}

impl Operation for TakeUp {
    type Uses = (Store, Turns, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, turns, lang): Self::Uses) -> OpResult {
        // A chat may have been offered the same, and its yes must not do it a second time.
        let is_settled = |subject: &Subject| match (&self, subject) {
            (TakeUp::Retry(id), Subject::CarryOn(turn) | Subject::Outage { turn, .. }) => id == turn,
            (TakeUp::RunHeld | TakeUp::DropHeld, Subject::Held(session)) => *session == caller.session,
            _ => false,
        };
        for offer in store.offers_to_resume()?.iter().filter(|offer| is_settled(&offer.subject)) {
            match (&offer.subject, &self) {
                (Subject::Outage { .. }, _) => store.close_question(offer.id, Time::now())?,
                (_, TakeUp::DropHeld) => {
                    store.answer_question(offer.id, &Choice::Option(1), Some(caller), Time::now())?
                }
                _ => store.answer_question(offer.id, &Choice::Option(0), Some(caller), Time::now())?,
            }
            // A number that is typed in that chat just now is then told that it comes too late.
            if !store.chat(offer.chat)?.is_page() {
                store.note_lapsed(offer.id)?;
            }
        }
        match self {
            TakeUp::Retry(id) => match store.turn(id)? {
                turn if turn.can_be_retried() && !store.is_carried_on(&turn)? => turns.carry_on(caller, &turn),
                _ => refuse(lang.nothing_to_retry()),
            },
            _ if store.turns_in(caller.session, TurnState::Held)?.is_empty() => refuse(lang.nothing_is_held()),
            TakeUp::RunHeld => turns.release(caller, caller.session),
            TakeUp::DropHeld => turns.drop_held(caller, caller.session),
        }
    }
}
