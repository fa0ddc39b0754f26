//! Keeps the names of chats up to date, and finds a chat by name.

use std::sync::Arc;

use crate::base::model::{Caller, Chat, Name, OWNER_CREW, Role, fold};
use crate::base::text::{Lang, excerpt};
use crate::chat::channel;
use crate::ops::{OpResult, refuse};
use crate::store::{self, Store};
use crate::work::session::Sessions;

const MOST_SUGGESTED: usize = 10;

uses! {
    /// Lists, names and looks up chats. A lookup finds only those that the caller may reach.
    pub struct Chats {
        store: Store,
        sessions: Arc<Sessions>,
        lang: Lang,
    }
}

impl Chats {
    /// Returns every chat, with its name brought up to date.
    pub fn all(&self) -> store::Result<Vec<Chat>> {
        self.store.chats()?.into_iter().map(|chat| self.follow_workspace(chat)).collect()
    }

    /// Gives an unnamed chat the name of its workspace. One that got a number for a clash keeps that number.
    pub fn follow_workspace(&self, chat: Chat) -> store::Result<Chat> {
        if chat.is_named {
            return Ok(chat);
        }
        let workspace = self.sessions.workspace(&self.store.session(chat.session)?);
        let folder = workspace.file_name().map_or("root".into(), |name| name.to_string_lossy());
        let wanted: String = folder.chars().filter(|letter| !letter.is_control()).take(Name::MAX_CHARS - 4).collect();
        let is_number = |rest: &str| rest.strip_prefix('-').is_some_and(|number| number.parse::<u16>().is_ok());
        if chat.name.strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || is_number(rest)) {
            return Ok(chat);
        }
        let name = self.store.free_chat_name(&wanted, Some(chat.id), chat.crew)?;
        self.store.rename_chat(chat.id, &name, false)?;
        Ok(Chat { name, ..chat })
    }

    /// Finds a chat that the caller may reach, by name, address or alias. Without a name, it is the caller's own.
    pub fn reachable(&self, caller: &Caller, name: Option<&str>) -> OpResult<Chat> {
        let Some(name) = name.map(str::trim).filter(|name| !name.is_empty()) else { return Ok(caller.chat.clone()) };
        let (chats, wanted) = (self.all_reachable(caller)?, fold(name));
        let on = |channel| {
            let chats = self.store.owner_chats()?;
            store::Result::Ok(chats.iter().find(|chat| chat.channel == channel).map(|chat| chat.id))
        };
        let alias = match wanted.as_str() {
            "default" => Some(self.store.default_chat()?),
            alias => channel::TYPES.iter().find(|it| it.alias == alias).map(|it| on(it.kind)).transpose()?.flatten(),
        };
        let named = chats.iter().find(|chat| chat.address == name || fold(&chat.name) == wanted);
        let aliased = chats.iter().find(|chat| Some(chat.id) == alias);
        // Another person's chat never stands in for the owner's, whatever it is called.
        match named.filter(|chat| chat.crew == OWNER_CREW).or(aliased).or(named) {
            Some(chat) => Ok(chat.clone()),
            None => {
                let known: Vec<_> = chats
                    .iter()
                    .filter(|chat| caller.sees(chat.crew))
                    .take(MOST_SUGGESTED)
                    .map(|chat| chat.name.as_str())
                    .collect();
                refuse(self.lang.no_such_chat(&excerpt(name), &known.join(", ")))
            }
        }
    }

    /// Returns the chats that the caller may reach: all for the owner, and only their crew's for anyone else.
    fn all_reachable(&self, caller: &Caller) -> store::Result<Vec<Chat>> {
        let mut chats = self.all()?;
        chats.retain(|chat| caller.person.role == Role::Owner || chat.crew == caller.chat.crew);
        Ok(chats)
    }

    pub(in crate::ops) fn check_name(&self, name: &str) -> OpResult<()> {
        let fits = (1..=Name::MAX_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control);
        if fits { Ok(()) } else { refuse(self.lang.bad_chat_name(Name::MAX_CHARS)) }
    }
}
