//! `/deny` removes a member, and ends their work.

use std::sync::Arc;

use super::common::Members;
use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse, say,
};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::{first_word, non_empty};
use crate::store::Store;
use crate::work::session::Sessions;
use crate::work::task::Tasks;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["deny"],
    topic: Topic::Chats,
    help: Words { zh: "/deny ID [群名] 撤销 /allow", en: "/deny ID [GROUP] undo /allow" },
    forms: "`/deny ID [GROUP]`",
    manual: "Removes a member. Owner only.",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub struct Deny {
    user: String,
    chat: Option<String>,
}

impl Operation for Deny {
    type Uses = (Store, Arc<Sessions>, Tasks, Members, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    /// Removes the member from the group that is named or that the caller is in. With no such group, it removes them
    /// from every chat.
    fn run(self, caller: &Caller, (store, sessions, tasks, members, lang): Self::Uses) -> OpResult {
        let Deny { user, chat } = self;
        let group = members.group_meant(caller, chat.as_deref())?;
        let mut theirs = store.memberships()?;
        theirs
            .retain(|member| member.user == user && group.as_ref().is_none_or(|group| group.address == member.address));
        if theirs.is_empty() {
            return refuse(lang.no_such_member(&excerpt(&user)));
        }
        for member in &theirs {
            tasks.cancel_all_of(|task| {
                let is_theirs = store.user_id_of(task.person.id)?.as_ref() == Some(&member.user);
                Ok(is_theirs && store.chat(task.chat)?.address == member.address)
            })?;
            store.expel(member)?;
            store.sessions_acting_for(member)?.into_iter().for_each(|session| sessions.recycle(session));
        }
        let places = theirs.iter().map(|member| members.place_of(member)).collect::<OpResult<Vec<_>>>()?;
        say(lang.denied(&user, &places.join(", ")))
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let (user, chat) = first_word(rest);
    Some(Deny { user: non_empty(user)?, chat: non_empty(chat) }.into())
}
