//! `/now` puts a message, or what is queued, into the running turn.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Parsed, Parser, Privacy, Repeat, Right, Topic, refuse, say};
use crate::base::model::{Caller, TurnState};
use crate::base::text::{Lang, Words};
use crate::language::slash::non_empty;
use crate::store::Store;
use crate::work::session::{Place, Sessions};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["now"],
    topic: Topic::Work,
    help: Words {
        zh: "/now [内容] 把这句话（或排队的消息）插进当前任务",
        en: "/now [TEXT] put this, or what is queued, into the running task",
    },
    forms: "`/now [TEXT]`",
    manual: "Puts the text, or else what is queued, into the running turn",
    parse: Parser::Text(|rest| {
        Some(non_empty(rest).map_or(Parsed::Run(Now.into()), |text| Parsed::ForAgent { text, urgent: true }))
    }),
});

#[derive(Debug)]
pub struct Now;

impl Operation for Now {
    type Uses = (Store, Arc<Sessions>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, sessions, lang): Self::Uses) -> OpResult {
        let Some(running) = store.running_turn(caller.session)? else {
            return refuse(lang.nothing_running());
        };
        let mut queued = store.turns_in(caller.session, TurnState::Queued)?;
        queued.retain(|turn| {
            !turn.request.may_be_command && running.takes_input(turn.conversation, turn.reply_to, turn.person)
        });
        if queued.is_empty() {
            return refuse(lang.nothing_queued());
        }
        queued.iter().try_for_each(|turn| store.set_turn_state(turn.id, TurnState::Urgent))?;
        sessions.look(caller.session);
        say(sessions.notice_of(&Place::within(&store.conversation(running.conversation)?), caller)?)
    }
}
