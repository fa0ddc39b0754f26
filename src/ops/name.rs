//! `/name` shows, sets or clears the chat's name.

use super::common::{Change, Chats};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse, say};
use crate::base::model::{Caller, fold};
use crate::base::text::{Lang, Words};
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["name"],
    topic: Topic::Chats,
    help: Words {
        zh: "/name [名字|-] 给这个聊天起名；- 表示跟随工作目录",
        en: "/name [NAME|-] name this chat; - follows the workspace",
    },
    forms: "`/name [NAME|-]`",
    manual: "Shows or sets this chat's name. Only the owner renames.",
    parse: Parser::Args(|rest| Some(NameChat(Change::parse(rest)).into())),
});

#[derive(Debug)]
pub struct NameChat(Option<Change>);

impl Operation for NameChat {
    type Uses = (Store, Chats, Lang);

    fn access(&self) -> Access {
        match self {
            NameChat(None) => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            NameChat(Some(_)) => Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Once },
        }
    }

    fn run(self, caller: &Caller, (store, chats, lang): Self::Uses) -> OpResult {
        let NameChat(change) = self;
        let chat = &caller.chat;
        match change {
            None => {}
            Some(Change::Clear) => store.rename_chat(chat.id, &chat.name, false)?,
            Some(Change::To(name)) => {
                chats.check_name(&name)?;
                let holder =
                    chats.all()?.into_iter().find(|other| other.id != chat.id && fold(&other.name) == fold(&name));
                // A chat that only took the name from its workspace gives it up.
                if let Some(holder) = holder.filter(|holder| !holder.is_named) {
                    store.rename_chat(holder.id, &store.free_chat_name(&name, None, holder.crew)?, false)?;
                }
                if store.free_chat_name(&name, Some(chat.id), chat.crew)? != name {
                    return refuse(lang.chat_name_taken(&name));
                }
                store.rename_chat(chat.id, &name, true)?;
            }
        }
        let chat = chats.follow_workspace(store.chat(chat.id)?)?;
        say(if chat.is_named { lang.chat_is_named(&chat.name) } else { lang.chat_follows_workspace(&chat.name) })
    }
}
