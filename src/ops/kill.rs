//! `/kill` stops the turn and ends the agent's process.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, stop};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words};
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["kill"],
    topic: Topic::Agents,
    help: Words {
        zh: "/kill 结束 agent 进程，对话保留", en: "/kill end the agent's process; the conversation stays"
    },
    forms: "`/kill`",
    manual: "Stops the turn and ends the agent's process. The next message starts it again on the same conversation.",
    parse: Parser::Bare(|| Kill.into()),
});

#[derive(Debug)]
pub struct Kill;

impl Operation for Kill {
    type Uses = (Arc<Sessions>, stop::Uses, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (sessions, stop, lang): Self::Uses) -> OpResult {
        sessions.kill(caller.session);
        stop.halt(caller, Some(lang.killed()))
    }
}
