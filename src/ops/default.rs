//! `/default` chooses the chat for approvals and notices that have none of their own.

use super::common::{Change, Chats};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse, say};
use crate::base::model::{Caller, Chat, OWNER_CREW};
use crate::base::text::{Lang, Words};
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["default"],
    topic: Topic::Chats,
    help: Words {
        zh: "/default [名字|-] 把审批和通知发到这个（或指定的）聊天",
        en: "/default [NAME|-] send approvals and notices to this chat, or that one",
    },
    forms: "`/default [NAME|-]`",
    manual: "Chooses where approvals and notices go. Owner only, in private.",
    parse: Parser::Args(|rest| Some(DefaultChat(Change::parse(rest)).into())),
});

#[derive(Debug)]
pub struct DefaultChat(Option<Change>);

impl Operation for DefaultChat {
    type Uses = (Store, Chats, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, chats, lang): Self::Uses) -> OpResult {
        let DefaultChat(change) = self;
        let chosen = match change {
            None => Some(caller.chat.clone()),
            Some(Change::To(name)) => Some(chats.reachable(caller, Some(&name))?),
            Some(Change::Clear) => None,
        };
        if chosen.as_ref().is_some_and(|chat| chat.crew != OWNER_CREW) {
            return refuse(lang.default_must_be_private());
        }
        if chosen.as_ref().is_some_and(Chat::is_page) {
            return refuse(lang.page_is_no_default());
        }
        store.set_default_chat(chosen.as_ref().map(|chat| chat.id))?;
        say(chosen.map_or_else(|| lang.default_chat_cleared(), |chat| lang.default_chat_is(&chat.name)))
    }
}
