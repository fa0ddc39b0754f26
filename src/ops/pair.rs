//! `/pair` makes its sender the owner in WeCom. That channel handles it before the message is stored, so this operation
//! only refuses one that came another way.

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["pair"],
    topic: Topic::Chats,
    help: Words { zh: "/pair 配对码 在企业微信里成为主人", en: "/pair CODE become the owner in WeCom" },
    forms: "`/pair CODE`",
    manual: "In WeCom, makes you the [owner](../guides/chats.md#connect-wecom)",
    parse: Parser::Args(|_| Some(Pair.into())),
});

#[derive(Debug)]
pub struct Pair;

impl Operation for Pair {
    type Uses = Lang;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, _: &Caller, lang: Self::Uses) -> OpResult {
        refuse(lang.pair_in_wecom())
    }
}
