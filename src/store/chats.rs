//! Stores chats and the people behind them.

use std::collections::HashSet;

use rusqlite::{Row, params};

use super::{Result, Store, value};
use crate::base::model::{
    CHAT_ALIASES, ChannelKind, Chat, ChatId, CrewId, Guest, Name, Newcomer, OWNER, OWNER_CREW, Person, PersonId, Role,
    SessionId, TERMINAL_CHAT, Time, Verbosity, fold,
};

pub(super) const CHAT: &str =
    "SELECT chats.id, channel, address, name, person, role, crew, session, reply_token, is_group, is_named
    FROM chats JOIN people ON people.id = person";

/// The SQL condition for the owner's own chats in which they can be reached: a WeChat one only while it is bound.
const OWNERS: &str = "crew = 1 AND channel NOT IN ('terminal', 'web') AND (channel != 'weixin' OR chats.id IN (SELECT chat FROM bindings))";

pub(super) fn chat(row: &Row) -> Result<Chat> {
    Ok(Chat {
        id: row.get(0)?,
        channel: row.get(1)?,
        address: row.get(2)?,
        name: row.get(3)?,
        person: Person { id: row.get(4)?, role: row.get(5)? },
        crew: row.get(6)?,
        session: row.get(7)?,
        reply_token: row.get(8)?,
        is_group: row.get(9)?,
        is_named: row.get(10)?,
    })
}

impl Store {
    pub fn chat(&self, id: ChatId) -> Result<Chat> {
        self.one(&format!("{CHAT} WHERE chats.id = ?"), [id], chat)
    }

    /// Returns all chats but the web page's. The one that was written in last comes first.
    pub fn chats(&self) -> Result<Vec<Chat>> {
        self.all(&format!("{CHAT} WHERE channel != 'web' ORDER BY opened_at DESC, chats.id DESC"), [], chat)
    }

    /// Returns the chats in which the owner can be reached, without the terminal. The one chosen by `/default` comes
    /// first, then the one that was written in last.
    pub fn owner_chats(&self) -> Result<Vec<Chat>> {
        self.all(&format!("{CHAT} WHERE {OWNERS} ORDER BY is_default DESC, opened_at DESC, chats.id DESC"), [], chat)
    }

    /// Returns the chat for approvals and notices that have no chat of their own.
    pub fn default_chat(&self) -> Result<ChatId> {
        let chosen = self.maybe("SELECT id FROM chats WHERE is_default AND channel = 'terminal'", [], value)?;
        Ok(chosen.or(self.owner_chats()?.first().map(|chat| chat.id)).unwrap_or(TERMINAL_CHAT))
    }

    pub fn set_default_chat(&self, chat: Option<ChatId>) -> Result<()> {
        self.run("UPDATE chats SET is_default = id IS ?", [chat]).map(drop)
    }

    pub fn rename_chat(&self, chat: ChatId, name: &str, is_named: bool) -> Result<()> {
        self.run("UPDATE chats SET name = ?, is_named = ? WHERE id = ?", params![name, is_named, chat]).map(drop)
    }

    pub fn guest(&self, crew: CrewId) -> Result<Option<Guest>> {
        let sql = "SELECT may_run_unconfined FROM guests WHERE crew = ?";
        self.maybe(sql, [crew], |row| Ok(Guest { may_run_unconfined: row.get(0)? }))
    }

    /// Notes that the owner is told elsewhere that this chat's messages are held back. Returns true once per allowance.
    pub fn note_holding(&self, chat: ChatId) -> Result<bool> {
        Ok(self.run("UPDATE chats SET noted_epoch = epoch WHERE id = ? AND noted_epoch IS NOT epoch", [chat])? > 0)
    }

    /// Moves a chat to another session. A chat of the page stays, and notes that the page is to go there.
    pub fn set_current_session(&self, chat: ChatId, session: SessionId) -> Result<()> {
        let column = if self.chat(chat)?.is_page() { "leads_to" } else { "session" };
        self.run(&format!("UPDATE chats SET {column} = ? WHERE id = ?"), params![session, chat]).map(drop)
    }

    pub fn chat_at(&self, channel: ChannelKind, address: &str) -> Result<Option<ChatId>> {
        self.maybe("SELECT id FROM chats WHERE channel = ? AND address = ?", params![channel, address], value)
    }

    pub(super) fn add_chat(&self, channel: ChannelKind, address: &str, who: &Newcomer) -> Result<ChatId> {
        let (person, crew, name) = match who {
            Newcomer::Owner => (OWNER, OWNER_CREW, "wechat"),
            Newcomer::Guest { name, .. } => {
                (self.add_person(Role::Guest)?, self.add_crew()?, name.as_deref().unwrap_or("guest"))
            }
        };
        let chat = self.insert_chat(channel, address, name, person, crew)?;
        let is_named = matches!(who, Newcomer::Guest { name: Some(_), .. });
        self.run("UPDATE chats SET is_named = ? WHERE id = ?", params![is_named, chat]).map(|_| chat)
    }

    pub(super) fn add_person(&self, role: Role) -> Result<PersonId> {
        self.insert("INSERT INTO people (role) VALUES (?)", [role]).map(PersonId)
    }

    pub(super) fn add_crew(&self) -> Result<CrewId> {
        self.insert("INSERT INTO crews DEFAULT VALUES", []).map(CrewId)
    }

    pub(super) fn insert_chat(
        &self,
        channel: ChannelKind,
        address: &str,
        name: &str,
        person: PersonId,
        crew: CrewId,
    ) -> Result<ChatId> {
        let id = self.insert(
            "INSERT INTO chats (channel, address, name, person, crew, session) VALUES (?, ?, ?, ?, ?, ?)",
            params![
                channel,
                address,
                self.free_chat_name(name, None, crew)?,
                person,
                crew,
                self.default_session(crew)?
            ],
        )?;
        Ok(ChatId(id))
    }

    /// Returns `wanted`, with a number added if it could be taken for another chat than `own`.
    pub fn free_chat_name(&self, wanted: &str, own: Option<ChatId>, crew: CrewId) -> Result<String> {
        let others = self.all(CHAT, [], chat)?.into_iter().filter(|chat| Some(chat.id) != own);
        let mut taken: HashSet<_> = others.flat_map(|chat| [fold(&chat.name), fold(&chat.address)]).collect();
        taken.extend(CHAT_ALIASES.iter().filter(|_| crew != OWNER_CREW).map(ToString::to_string));
        let stem: String = wanted.chars().take(Name::MAX_CHARS - 4).collect();
        let mut names = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{stem}-{number}")));
        Ok(names.find(|name| !taken.contains(&fold(name))).unwrap_or_default())
    }

    pub fn verbosity(&self, chat: ChatId) -> Result<Verbosity> {
        self.one("SELECT verbosity FROM chats WHERE id = ?", [chat], value)
    }

    pub fn set_verbosity(&self, chat: ChatId, verbosity: Verbosity) -> Result<()> {
        self.run("UPDATE chats SET verbosity = ? WHERE id = ?", params![verbosity, chat]).map(drop)
    }

    /// Notes when the channel's server was last heard from, and returns the time that was noted before.
    pub fn note_heard(&self, channel: ChannelKind, now: Time) -> Result<Option<Time>> {
        let before = self.maybe("SELECT heard_at FROM channels WHERE kind = ?", [channel], value)?;
        self.run("REPLACE INTO channels VALUES (?, ?)", params![channel, now]).map(|_| before)
    }

    pub fn note_skill_text(&self, chat: ChatId, text: &str) -> Result<()> {
        self.run("UPDATE chats SET skill_text = ? WHERE id = ?", params![text, chat]).map(drop)
    }

    /// Returns the last message that a local skill handled, and forgets it.
    pub fn take_skill_text(&self, chat: ChatId) -> Result<Option<String>> {
        self.atomically(|| {
            let text = self.one("SELECT skill_text FROM chats WHERE id = ?", [chat], value)?;
            self.run("UPDATE chats SET skill_text = NULL WHERE id = ?", [chat]).map(|_| text)
        })
    }

    pub fn note_declined(&self, chat: ChatId, session: SessionId, now: Time) -> Result<()> {
        self.run("UPDATE chats SET declined = ?, declined_at = ? WHERE id = ?", params![session, now, chat]).map(drop)
    }

    pub fn has_declined(&self, chat: ChatId, session: SessionId, since: Time) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM chats WHERE id = ? AND declined = ? AND declined_at >= ?)";
        self.one(sql, params![chat, session, since], value)
    }
}
