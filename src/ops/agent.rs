//! `/agent` gives words straight to the agent. Without any, it gives the message that a local skill has just taken.

use super::common::Turns;
use super::{Access, Command, Entry, OpResult, Operation, Parsed, Parser, Privacy, Repeat, Right, Topic, refuse};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::non_empty;
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["agent"],
    topic: Topic::Skills,
    help: Words {
        zh: "/agent [内容] 不经本地技能，把这句（或刚才那句）交给 agent",
        en: "/agent [TEXT] give this, or what a skill just took, straight to the agent",
    },
    forms: "`/agent [TEXT]`",
    manual: "Gives the text, or else the message that a local skill just took, straight to the agent",
    parse: Parser::Text(|rest| {
        Some(non_empty(rest).map_or(Parsed::Run(UndoSkill.into()), |text| Parsed::ForAgent { text, urgent: false }))
    }),
});

#[derive(Debug)]
pub struct UndoSkill;

impl Operation for UndoSkill {
    type Uses = (Store, Turns, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, turns, lang): Self::Uses) -> OpResult {
        let Some(text) = store.take_skill_text(caller.chat.id)? else {
            return refuse(lang.nothing_to_hand_over());
        };
        turns.pass_to_agent(caller, lang.handed_over(&excerpt(&text)), text)
    }
}
