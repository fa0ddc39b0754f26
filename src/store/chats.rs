//! Chats and the people behind them.

use rusqlite::{Row, params};

use super::{Result, Store, value};
use crate::model::*;

const CHAT: &str = "SELECT chats.id, channel, address, name, person, role, crew, session, reply_token, is_group
    FROM chats JOIN people ON people.id = person";

fn chat(row: &Row) -> Result<Chat> {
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
    })
}

impl Store {
    pub fn chat(&self, id: ChatId) -> Result<Chat> {
        self.one(&format!("{CHAT} WHERE chats.id = ?"), [id], chat)
    }

    /// The one that was written in last comes first.
    pub fn chats(&self) -> Result<Vec<Chat>> {
        self.all(&format!("{CHAT} ORDER BY opened_at DESC, chats.id DESC"), [], chat)
    }

    pub fn set_current_session(&self, chat: ChatId, session: SessionId) -> Result<()> {
        self.run("UPDATE chats SET session = ? WHERE id = ?", params![session, chat]).map(drop)
    }

    pub(super) fn chat_at(&self, channel: ChannelKind, address: &str) -> Result<Option<ChatId>> {
        self.maybe("SELECT id FROM chats WHERE channel = ? AND address = ?", params![channel, address], value)
    }

    pub(super) fn add_chat(&self, channel: ChannelKind, address: &str, who: &Newcomer) -> Result<ChatId> {
        let (person, crew, name) = match who {
            Newcomer::Owner => (OWNER, OWNER_CREW, "wechat"),
            Newcomer::Guest { name } => {
                (self.add_person(Role::Guest)?, self.add_crew()?, name.as_deref().unwrap_or("guest"))
            }
        };
        self.insert_chat(channel, address, name, person, crew)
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
            params![channel, address, self.free_chat_name(name)?, person, crew, self.default_session(crew)?],
        )?;
        Ok(ChatId(id))
    }

    fn free_chat_name(&self, wanted: &str) -> Result<String> {
        let (mut name, mut number) = (wanted.to_owned(), 1);
        while self.one("SELECT EXISTS (SELECT 1 FROM chats WHERE name = ?)", [&name], value)? {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        Ok(name)
    }

    pub fn verbosity(&self, chat: ChatId) -> Result<Verbosity> {
        self.one("SELECT verbosity FROM chats WHERE id = ?", [chat], value)
    }

    pub fn set_verbosity(&self, chat: ChatId, verbosity: Verbosity) -> Result<()> {
        self.run("UPDATE chats SET verbosity = ? WHERE id = ?", params![verbosity, chat]).map(drop)
    }

    /// Returns the time that was noted before.
    pub fn note_heard(&self, channel: ChannelKind, now: Time) -> Result<Option<Time>> {
        let before = self.maybe("SELECT heard_at FROM channels WHERE kind = ?", [channel], value)?;
        self.run("REPLACE INTO channels VALUES (?, ?)", params![channel, now]).map(|_| before)
    }

    pub fn note_skill_text(&self, chat: ChatId, text: &str) -> Result<()> {
        self.run("UPDATE chats SET skill_text = ? WHERE id = ?", params![text, chat]).map(drop)
    }

    /// The last message that a local skill took, once.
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
