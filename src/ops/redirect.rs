//! Sends words to the agent after all, or on to another session, when the router had other ideas.

use super::{OpResult, Ops, Outcome, Reply, refuse, say};
use crate::base::model::{Action, Caller, Choice, Request, SessionId, Time};
use crate::base::text::excerpt;
use crate::language::router::Route;

impl Ops {
    pub(super) fn undo_skill(&self, caller: &Caller) -> OpResult {
        let Some(text) = self.store.take_skill_text(caller.chat.id)? else {
            return refuse(self.lang.nothing_to_hand_over());
        };
        self.pass_to_agent(caller, self.lang.handed_over(&excerpt(&text)), text)
    }

    pub(super) fn confirm(&self, caller: &Caller, text: &str, action: &Action, choice: Choice) -> OpResult {
        match (choice, Route::of(action)) {
            (Choice::Option(0), Some(Route::Run(operation))) => self.run(caller, operation),
            (Choice::Option(2), _) => {
                self.pass_to_agent(caller, self.lang.handed_over(&excerpt(text)), text.to_owned())
            }
            _ => say(self.lang.cancelled()),
        }
    }

    pub(super) fn go_elsewhere(&self, caller: &Caller, text: &str, session: SessionId) -> OpResult {
        if self.store.is_removed(session)? {
            return self.stay_here(caller, text, session);
        }
        self.store.set_current_session(caller.chat.id, session)?;
        let said = self.lang.doing_it_there(&self.store.session(session)?.name);
        self.pass_to_agent(&Caller { session, ..caller.clone() }, said, text.to_owned())
    }

    pub(super) fn stay_here(&self, caller: &Caller, text: &str, declined: SessionId) -> OpResult {
        self.store.note_declined(caller.chat.id, declined, Time::now())?;
        let said = self.lang.doing_it_here(&excerpt(text), &self.store.session(caller.session)?.name);
        self.pass_to_agent(caller, said, text.to_owned())
    }

    fn pass_to_agent(&self, caller: &Caller, said: String, text: String) -> OpResult {
        let (_, place) = self.sessions.submit(caller, &Request::of(text), false)?;
        let said = format!("{said}\n{}", place.describe(self.lang)).trim_end().to_owned();
        Ok(Outcome::Now(Reply::costing_tokens(said)))
    }
}
