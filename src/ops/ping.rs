//! `/ping` shows that the daemon is there.

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::Caller;
use crate::base::text::Words;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["ping"],
    topic: Topic::Other,
    help: Words { zh: "/ping 看看是否在线", en: "/ping see that the bot is there" },
    forms: "`/ping`",
    manual: "Answers `pong`",
    parse: Parser::Bare(|| Ping.into()),
});

#[derive(Debug)]
pub struct Ping;

impl Operation for Ping {
    type Uses = ();

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, _: &Caller, (): Self::Uses) -> OpResult {
        say("pong".into())
    }
}
