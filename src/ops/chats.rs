//! Chats' names, who may reach which, and the owner's default.

use super::{OpResult, Ops, refuse, say};
use crate::base::model::{Caller, Change, Chat, Name, OWNER_CREW, Role, fold};
use crate::base::paths::tidy_path;
use crate::base::text::excerpt;
use crate::chat::channel;
use crate::store;

const MOST_SUGGESTED: usize = 10;

impl Ops {
    /// Every chat, by the name that it has now.
    pub fn chats(&self) -> store::Result<Vec<Chat>> {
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

    /// Without a name, the caller's own.
    pub(super) fn reachable_chat(&self, caller: &Caller, name: Option<&str>) -> OpResult<Chat> {
        let Some(name) = name.map(str::trim).filter(|name| !name.is_empty()) else { return Ok(caller.chat.clone()) };
        let (chats, wanted) = (self.reachable_chats(caller)?, fold(name));
        let on = |channel| {
            let chats = self.store.owner_chats()?;
            store::Result::Ok(chats.iter().find(|chat| chat.channel == channel).map(|chat| chat.id))
        };
        let alias = match wanted.as_str() {
            "default" => Some(self.store.default_chat()?),
            alias => channel::TYPES.iter().find(|it| it.alias == alias).map(|it| on(it.kind)).transpose()?.flatten(),
        };
        let named = chats.iter().find(|chat| chat.address == name || fold(&chat.name) == wanted);
        match named.or_else(|| chats.iter().find(|chat| Some(chat.id) == alias)) {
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

    /// The owner reaches every chat, and anyone else only their crew's.
    fn reachable_chats(&self, caller: &Caller) -> store::Result<Vec<Chat>> {
        let mut chats = self.chats()?;
        chats.retain(|chat| caller.person.role == Role::Owner || chat.crew == caller.chat.crew);
        Ok(chats)
    }

    pub(super) fn list_chats(&self, caller: &Caller) -> OpResult {
        let (lang, default) = (self.lang, self.store.default_chat()?);
        let mut lines = vec![lang.chats_heading()];
        for chat in self.chats()?.iter().filter(|chat| caller.sees(chat.crew)) {
            let session = self.store.session(chat.session)?;
            let mut facts = vec![self.channels.of(chat).label(chat), session.name.clone()];
            facts.extend((chat.crew == OWNER_CREW).then(|| tidy_path(&self.sessions.workspace(&session))));
            facts.extend((chat.id == default).then(|| lang.the_default_chat()));
            let mark = if chat.id == caller.chat.id { "▶" } else { "·" };
            lines.push(format!("{mark} {}（{}）", chat.name, facts.join(" · ")));
        }
        say(lines.join("\n"))
    }

    pub(super) fn name_chat(&self, caller: &Caller, change: Option<Change>) -> OpResult {
        let (lang, chat) = (self.lang, &caller.chat);
        match change {
            None => {}
            Some(Change::Clear) => self.store.rename_chat(chat.id, &chat.name, false)?,
            Some(Change::To(name)) => {
                self.check_chat_name(&name)?;
                let holder =
                    self.chats()?.into_iter().find(|other| other.id != chat.id && fold(&other.name) == fold(&name));
                // One that only borrowed the name from its workspace gives it up.
                if let Some(holder) = holder.filter(|holder| !holder.is_named) {
                    self.store.rename_chat(holder.id, &self.store.free_chat_name(&name, None, holder.crew)?, false)?;
                }
                if self.store.free_chat_name(&name, Some(chat.id), chat.crew)? != name {
                    return refuse(lang.chat_name_taken(&name));
                }
                self.store.rename_chat(chat.id, &name, true)?;
            }
        }
        let chat = self.follow_workspace(self.store.chat(chat.id)?)?;
        say(if chat.is_named { lang.chat_is_named(&chat.name) } else { lang.chat_follows_workspace(&chat.name) })
    }

    pub(super) fn check_chat_name(&self, name: &str) -> OpResult<()> {
        let fits = (1..=Name::MAX_CHARS).contains(&name.chars().count()) && !name.contains(char::is_control);
        if fits { Ok(()) } else { refuse(self.lang.bad_chat_name(Name::MAX_CHARS)) }
    }

    pub(super) fn choose_default_chat(&self, caller: &Caller, change: Option<Change>) -> OpResult {
        let chosen = match change {
            None => Some(caller.chat.clone()),
            Some(Change::To(name)) => Some(self.reachable_chat(caller, Some(&name))?),
            Some(Change::Clear) => None,
        };
        if chosen.as_ref().is_some_and(|chat| chat.crew != OWNER_CREW) {
            return refuse(self.lang.default_must_be_private());
        }
        self.store.set_default_chat(chosen.as_ref().map(|chat| chat.id))?;
        say(chosen.map_or_else(|| self.lang.default_chat_cleared(), |chat| self.lang.default_chat_is(&chat.name)))
    }
}
