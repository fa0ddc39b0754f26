//! `/fork` copies the conversation into a new session.

use super::common::{AgentSetup, Roster};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words};
use crate::language::slash::non_empty;
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["fork"],
    topic: Topic::Agents,
    help: Words {
        zh: "/fork 名字 把当前对话复制成新会话", en: "/fork NAME copy this conversation to a new session"
    },
    forms: "`/fork NAME`",
    manual: "Copies this conversation into a new session, and switches to it",
    parse: Parser::Args(|rest| non_empty(rest).map(|name| Fork { name }.into())),
});

#[derive(Debug)]
pub struct Fork {
    pub name: String,
}

impl Operation for Fork {
    type Uses = (Store, Roster, AgentSetup, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, roster, agent_setup, lang): Self::Uses) -> OpResult {
        let Fork { name } = self;
        let source = store.session(caller.session)?;
        let copy = roster.make_session(caller, &name, &source.description)?;
        agent_setup.copy_context(&source, copy)?;
        roster.enter(caller, copy)?;
        say(lang.forked(&store.session(copy)?.name))
    }
}
