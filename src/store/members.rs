//! Stores who may use the bot in WeCom, and in which chats.

use rusqlite::params;

use super::{Result, Store, value};
use crate::base::model::{
    ChannelKind, Chat, ChatId, Membership, OWNER, OWNER_CREW, Person, PersonId, Role, SessionId, Turn,
};

/// Conditions on a row, for a query whose parameters are a member's user id and their chat's address.
const PERSON: &str = "person = (SELECT id FROM people WHERE wecom_user = ?1)";
const CHAT: &str = "reply_to = (SELECT id FROM chats WHERE channel = 'wecom' AND address = ?2)";

impl Store {
    /// Returns the user's person if they may use the bot in that chat: the owner anywhere, a member where admitted.
    pub fn admitted(&self, address: &str, user: &str) -> Result<Option<Person>> {
        let sql = "SELECT id, role FROM people WHERE wecom_user = ? AND (role = 'owner'
                   OR EXISTS (SELECT 1 FROM members WHERE address = ? AND person = people.id))";
        self.maybe(sql, [user, address], |row| Ok(Person { id: row.get(0)?, role: row.get(1)? }))
    }

    pub fn is_approver(&self, chat: &Chat, person: Person) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM members WHERE address = ? AND person = ? AND approves)";
        Ok(person.role == Role::Owner || self.one(sql, params![chat.address, person.id], value)?)
    }

    pub fn user_id_of(&self, person: PersonId) -> Result<Option<String>> {
        self.one("SELECT wecom_user FROM people WHERE id = ?", [person], value)
    }

    /// Returns the user id of the person who asked for the turn, or `None` outside a group, where only one can speak.
    pub fn speaker_in_group(&self, turn: &Turn) -> Result<Option<String>> {
        if self.chat(turn.reply_to)?.is_group { self.user_id_of(turn.person.id) } else { Ok(None) }
    }

    /// Returns what another chat should call the person who asked for the turn. A guest goes by their chat's name.
    pub fn asker(&self, turn: &Turn) -> Result<String> {
        self.user_id_of(turn.person.id)?.map_or_else(|| Ok(self.chat(turn.reply_to)?.name), Ok)
    }

    pub fn memberships(&self) -> Result<Vec<Membership>> {
        let sql = "SELECT wecom_user, address, approves, trusted FROM members JOIN people ON id = person ORDER BY 1, 2";
        self.all(sql, [], |row| {
            Ok(Membership { user: row.get(0)?, address: row.get(1)?, approves: row.get(2)?, trusted: row.get(3)? })
        })
    }

    pub fn admit(&self, Membership { user, address, approves, trusted }: &Membership) -> Result<()> {
        self.atomically(|| {
            self.run("INSERT OR IGNORE INTO people (role, wecom_user) VALUES (?, ?)", params![Role::Member, user])?;
            let sql = "REPLACE INTO members SELECT ?, id, ?, ? FROM people WHERE wecom_user = ?";
            self.run(sql, params![address, approves, trusted, user]).map(drop)
        })
    }

    /// Removes a member from a chat, and drops the turns that they asked for there and that have not begun.
    pub fn expel(&self, Membership { user, address, .. }: &Membership) -> Result<()> {
        self.atomically(|| {
            self.run(&format!("DELETE FROM members WHERE {PERSON} AND address = ?2"), [user, address])?;
            let sql = format!(
                "UPDATE turns SET state = 'dropped' WHERE {PERSON} AND {CHAT} AND state IN ('queued', 'urgent', 'held')"
            );
            self.run(&sql, [user, address]).map(drop)
        })
    }

    /// Returns the sessions whose latest turn was this member's, and whose agents so still act for them.
    pub fn sessions_acting_for(&self, Membership { user, address, .. }: &Membership) -> Result<Vec<SessionId>> {
        let sql = format!(
            "SELECT session FROM turns AS last WHERE {PERSON} AND {CHAT} AND started_at NOT NULL
             AND NOT EXISTS (SELECT 1 FROM turns WHERE session = last.session AND started_at > last.started_at)"
        );
        self.all(&sql, [user, address], value)
    }

    /// Makes this WeCom user the owner. The owner's private chat moves to them, so the account that was the owner's
    /// before is sent nothing more.
    pub fn make_wecom_owner(&self, user: &str) -> Result<()> {
        self.atomically(|| {
            // Their chat as a member is kept for its history, under an address that no user has.
            let sql = "UPDATE chats SET address = 'closed ' || id, refused = 1 WHERE channel = 'wecom' AND address = ? AND person != ?";
            self.run(sql, params![user, OWNER])?;
            self.run("DELETE FROM members WHERE person IN (SELECT id FROM people WHERE wecom_user = ?)", [user])?;
            self.run("UPDATE people SET wecom_user = NULL WHERE wecom_user = ?", [user])?;
            self.run("UPDATE people SET wecom_user = ? WHERE id = ?", params![user, OWNER])?;
            self.run("UPDATE chats SET address = ? WHERE channel = 'wecom' AND person = ?", params![user, OWNER])?;
            self.wecom_chat(user, false, Person { id: OWNER, role: Role::Owner }).map(drop)
        })
    }

    /// Returns the WeCom chat at that address, creating it on first use. A group, and a member's private chat, each get
    /// a crew of their own.
    pub fn wecom_chat(&self, address: &str, is_group: bool, speaker: Person) -> Result<ChatId> {
        self.atomically(|| {
            if let Some(chat) = self.chat_at(ChannelKind::WECOM, address)? {
                return Ok(chat);
            }
            let (name, person, crew) = match speaker.role {
                _ if is_group => ("group", self.add_person(Role::Member)?, self.add_crew()?),
                Role::Owner => ("wecom", OWNER, OWNER_CREW),
                _ => ("member", speaker.id, self.add_crew()?),
            };
            let chat = self.insert_chat(ChannelKind::WECOM, address, name, person, crew)?;
            self.run(
                "UPDATE chats SET is_group = ?1, steward = iif(?1, session, NULL) WHERE id = ?2",
                params![is_group, chat],
            )
            .map(|_| chat)
        })
    }
}
