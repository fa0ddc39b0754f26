//! `/id` shows the chat's name and id.

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["id"],
    topic: Topic::Other,
    help: Words { zh: "/id 这个聊天的名字和 id", en: "/id this chat's name and id" },
    forms: "`/id`",
    manual: "The chat's name and id",
    parse: Parser::Bare(|| Id.into()),
});

#[derive(Debug)]
pub struct Id;

impl Operation for Id {
    type Uses = Lang;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, lang: Self::Uses) -> OpResult {
        say(lang.chat_id(&caller.chat.name, &caller.chat.address))
    }
}
