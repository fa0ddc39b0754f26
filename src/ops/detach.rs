//! `/detach` takes a session back from its tmux pane.

use std::sync::Arc;

use super::common::Roster;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse, say};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words};
use crate::language::slash::non_empty;
use crate::store::Store;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["detach"],
    topic: Topic::Sessions,
    help: Words {
        zh: "/detach [名字] 把会话从 tmux 窗格收回来",
        en: "/detach [NAME] take a session back from its pane",
    },
    forms: "`/detach [NAME]`",
    manual: "Takes a session back from its pane. Owner only.",
    parse: Parser::Args(|rest| Some(Detach { name: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Detach {
    name: Option<String>,
}

impl Operation for Detach {
    type Uses = (Store, Arc<Sessions>, Roster, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, sessions, roster, lang): Self::Uses) -> OpResult {
        let Detach { name } = self;
        let session = roster.named_or_current(caller, name.as_deref())?;
        let conversation = sessions.conversation(session.id)?;
        if !sessions.belongs_in_pane(&conversation)? {
            return refuse(lang.not_in_pane(&session.name));
        }
        store.set_in_pane(session.id, Some(false))?;
        sessions.look(session.id);
        let is_open = sessions.panes().place_of(session.id).is_some();
        let lines = [lang.detached(&session.name)].into_iter().chain(is_open.then(|| lang.detaches_after_turn()));
        say(lines.collect::<Vec<_>>().join("\n"))
    }
}
