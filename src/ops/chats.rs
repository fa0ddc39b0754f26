//! `/chats` lists the chats that the caller may see.

use std::sync::Arc;

use super::common::Chats;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::{Caller, OWNER_CREW};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, Words};
use crate::chat::channel::Channels;
use crate::store::Store;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["chats"],
    topic: Topic::Chats,
    help: Words { zh: "/chats 列出聊天", en: "/chats list the chats" },
    forms: "`/chats`",
    manual: "Lists the [chats](../guides/chats.md#use-several-chats)",
    parse: Parser::Bare(|| ListChats.into()),
});

#[derive(Debug)]
pub struct ListChats;

impl Operation for ListChats {
    type Uses = (Store, Arc<Sessions>, Channels, Chats, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (store, sessions, channels, chats, lang): Self::Uses) -> OpResult {
        let default = store.default_chat()?;
        let mut lines = vec![lang.chats_heading()];
        for chat in chats.all()?.iter().filter(|chat| caller.sees(chat.crew)) {
            let session = store.session(chat.session)?;
            let mut facts = vec![channels.of(chat).label(chat), session.name.clone()];
            facts.extend((chat.crew == OWNER_CREW).then(|| tidy_path(&sessions.workspace(&session))));
            facts.extend((chat.id == default).then(|| lang.the_default_chat()));
            let mark = if chat.id == caller.chat.id { "▶" } else { "·" };
            lines.push(format!("{mark} {}（{}）", chat.name, facts.join(" · ")));
        }
        say(lines.join("\n"))
    }
}
