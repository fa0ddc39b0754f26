//! `/pwd` shows the session's folder.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::Caller;
use crate::base::text::Words;
use crate::store::Store;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["pwd"],
    topic: Topic::Files,
    help: Words { zh: "/pwd 当前工作目录", en: "/pwd the working folder" },
    forms: "`/pwd`",
    manual: "Shows the session's folder",
    parse: Parser::Bare(|| Pwd.into()),
});

#[derive(Debug)]
pub struct Pwd;

impl Operation for Pwd {
    type Uses = (Store, Arc<Sessions>);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (store, sessions): Self::Uses) -> OpResult {
        say(sessions.workspace(&store.session(caller.session)?).display().to_string())
    }
}
