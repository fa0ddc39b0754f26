//! Stores WeChat logins, their polling cursors, and polled batches of messages that are not yet parsed.

use rusqlite::{Row, params};

use super::{Result, Store};
use crate::base::model::{BatchId, Binding, ChannelKind, ChatId, Inbound, Login, Newcomer, OWNER_CREW, Time};

const BINDING: &str = "SELECT chat, address, bot_id, token, base_url, cursor, expired, last_poll_at
    FROM bindings JOIN chats ON chats.id = chat";

fn binding(row: &Row) -> Result<Binding> {
    Ok(Binding {
        chat: row.get(0)?,
        login: Login { user_id: row.get(1)?, bot_id: row.get(2)?, token: row.get(3)?, base_url: row.get(4)? },
        cursor: row.get(5)?,
        expired: row.get(6)?,
        last_poll_at: row.get(7)?,
    })
}

impl Store {
    /// Returns all WeChat bindings, the oldest first.
    pub fn bindings(&self) -> Result<Vec<Binding>> {
        self.all(&format!("{BINDING} ORDER BY chat"), [], binding)
    }

    /// Stores a WeChat login, and returns its binding. A known user keeps their chat, whatever `who` says. A new bot id
    /// resets the cursor and the allowance, which belong to the old one.
    pub fn save_login(&self, login: &Login, who: &Newcomer) -> Result<Binding> {
        self.atomically(|| {
            let chat = match self.chat_at(ChannelKind::WEIXIN, &login.user_id)? {
                Some(chat) => chat,
                None => self.add_chat(ChannelKind::WEIXIN, &login.user_id, who)?,
            };
            if let Newcomer::Guest { may_run_unconfined, .. } = who {
                self.run(
                    "INSERT OR REPLACE INTO guests SELECT crew, ? FROM chats WHERE id = ? AND crew != ?",
                    params![may_run_unconfined, chat, OWNER_CREW],
                )?;
            }
            self.run(
                "UPDATE chats SET epoch = epoch + 1, opened_at = NULL, reply_token = NULL
                 WHERE id IN (SELECT chat FROM bindings WHERE chat = ? AND bot_id != ?)",
                params![chat, login.bot_id],
            )?;
            self.run(
                "INSERT INTO bindings (chat, bot_id, token, base_url) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
                 SET cursor = iif(bot_id = ?2, cursor, ''), bot_id = ?2, token = ?3, base_url = ?4, expired = 0",
                params![chat, login.bot_id, login.token, login.base_url],
            )?;
            self.one(&format!("{BINDING} WHERE chat = ?"), [chat], binding)
        })
    }

    /// Deletes the chat's WeChat login. The chat stays, with all that it holds.
    pub fn remove_binding(&self, chat: ChatId) -> Result<()> {
        self.run("DELETE FROM bindings WHERE chat = ?", [chat]).map(drop)
    }

    pub fn set_expired(&self, chat: ChatId, expired: bool) -> Result<()> {
        self.run("UPDATE bindings SET expired = ? WHERE chat = ?", params![expired, chat]).map(drop)
    }

    /// Stores a poll's cursor and raw batch in one transaction, so the cursor never moves past a batch that is not
    /// stored.
    pub fn save_batch(&self, chat: ChatId, cursor: &str, body: Option<&[u8]>, now: Time) -> Result<Option<BatchId>> {
        self.atomically(|| {
            self.run("UPDATE bindings SET cursor = ?, last_poll_at = ? WHERE chat = ?", params![cursor, now, chat])?;
            let sql = "INSERT INTO batches (chat, body, received_at) VALUES (?, ?, ?)";
            body.map(|body| self.insert(sql, params![chat, body, now]).map(BatchId)).transpose()
        })
    }

    /// Returns the batches that a crash left unparsed, and counts another attempt for each.
    pub fn take_up_batches(&self, chat: ChatId) -> Result<Vec<(BatchId, Vec<u8>)>> {
        let sql = "UPDATE batches SET attempts = attempts + 1 WHERE chat = ? AND NOT set_aside RETURNING id, body";
        let mut batches = self.all(sql, [chat], |row| Ok((row.get(0)?, row.get(1)?)))?;
        batches.sort();
        Ok(batches)
    }

    /// Gives up on, but keeps, the batches that were being parsed at two crashes. Returns where and when they came.
    pub fn set_aside_batches(&self) -> Result<Vec<(ChatId, Time)>> {
        let sql = "UPDATE batches SET set_aside = 1 WHERE attempts >= 2 AND NOT set_aside RETURNING chat, received_at";
        self.all(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Replaces a batch by its messages, and returns how many of them were new.
    pub fn accept_batch(&self, batch: BatchId, chat: ChatId, messages: &[Inbound], now: Time) -> Result<usize> {
        self.atomically(|| {
            self.run("DELETE FROM batches WHERE id = ?", [batch])?;
            self.receive(chat, messages, now)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::Secret;

    fn login(bot_id: &str) -> Login {
        Login { user_id: "u".into(), bot_id: bot_id.into(), token: Secret::new("t"), base_url: None }
    }

    #[test]
    fn a_new_bot_id_keeps_the_chat_and_forgets_the_cursor() {
        let store = Store::in_memory();
        let chat = store.save_login(&login("b1"), &Newcomer::Owner).unwrap().chat;
        store.save_batch(chat, "c1", None, Time(1)).unwrap();
        assert_eq!(store.save_login(&login("b1"), &Newcomer::Owner).unwrap().cursor, "c1");
        let again = store.save_login(&login("b2"), &Newcomer::Guest { name: None, may_run_unconfined: false }).unwrap();
        assert_eq!((again.chat, again.cursor.as_str()), (chat, ""));
    }

    #[test]
    fn a_batch_that_crashed_us_twice_is_set_aside_and_reported_once() {
        let store = Store::in_memory();
        let chat = store.save_login(&login("b1"), &Newcomer::Owner).unwrap().chat;
        store.save_batch(chat, "c1", Some(b"{}"), Time(7)).unwrap();
        assert_eq!(store.set_aside_batches().unwrap(), []);
        assert_eq!(store.take_up_batches(chat).unwrap().len(), 1);
        assert_eq!(store.set_aside_batches().unwrap(), [(chat, Time(7))]);
        assert_eq!(store.take_up_batches(chat).unwrap(), []);
        assert_eq!(store.set_aside_batches().unwrap(), []);
    }
}
