//! Stores sends, which are calls to a channel's server, and the allowance that they spend.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Store};
use crate::base::model::{Allowance, ChatId, Cover, Payload, SendId, StoredSend, Time};

impl Store {
    pub fn allowance(&self, chat: ChatId) -> Result<Allowance> {
        let sql = "SELECT epoch, opened_at, used, refused, told_of_more, last_sent_at, learned_cap, learned_at, retry_at FROM chats WHERE id = ?";
        self.one(sql, [chat], |row| {
            Ok(Allowance {
                epoch: row.get(0)?,
                opened_at: row.get(1)?,
                used: row.get(2)?,
                refused: row.get(3)?,
                retry_at: row.get(8)?,
                told_of_more: row.get(4)?,
                last_sent_at: row.get(5)?,
                learned: row.get::<_, Option<u32>>(6)?.zip(row.get(7)?),
            })
        })
    }

    /// Stores the chat's allowance, unless the user has written since it was read, which began a new one.
    pub fn save_allowance(&self, chat: ChatId, allowance: &Allowance) -> Result<()> {
        let Allowance { epoch, opened_at: _, used, refused, retry_at, told_of_more, last_sent_at, learned } = allowance;
        let (cap, learned_at) = learned.unzip();
        self.run(
            "UPDATE chats SET used = ?, refused = ?, retry_at = ?, told_of_more = ?, last_sent_at = ?, learned_cap = ?,
             learned_at = ? WHERE id = ? AND epoch = ?",
            params![used, refused, retry_at, told_of_more, last_sent_at, cap, learned_at, chat, epoch],
        )
        .map(drop)
    }

    pub fn stored_send(&self, chat: ChatId) -> Result<Option<StoredSend>> {
        self.maybe(
            "SELECT id, client_id, parcel, doubts FROM sends WHERE chat = ? AND taken_at IS NULL",
            [chat],
            |row| {
                Ok(StoredSend { id: row.get(0)?, client_id: row.get(1)?, payload: json(row, 2)?, doubts: row.get(3)? })
            },
        )
    }

    pub fn has_stored_sends(&self) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM sends WHERE taken_at IS NULL)", [], super::value)
    }

    pub fn add_send(&self, chat: ChatId, client_id: String, payload: Payload) -> Result<StoredSend> {
        let sql = "INSERT INTO sends (chat, client_id, parcel) VALUES (?, ?, ?)";
        let id = SendId(self.insert(sql, params![chat, client_id, Json(&payload)])?);
        Ok(StoredSend { id, client_id, payload, doubts: 0 })
    }

    /// Notes when a stored send's deliveries went out. That is done before the call, since the person's reply can reach
    /// us sooner than the server's. A repeat keeps the first time, as the person may be answering the first copy.
    pub fn stamp_send(&self, stored_send: &StoredSend, sent_at: Option<Time>) -> Result<()> {
        let sql = "UPDATE deliveries SET sent_at = ? WHERE id = ? AND repeats = 0";
        let mut covers = stored_send.payload.covers.iter().filter(|_| stored_send.doubts == 0);
        covers.try_for_each(|cover| {
            // Nobody has seen a command, and so can allow it, before its last piece has gone.
            let is_unseen = cover.rest.is_some() && self.shows_code(cover.delivery)?;
            self.run(sql, params![sent_at.filter(|_| !is_unseen), cover.delivery]).map(drop)
        })
    }

    pub fn doubt_send(&self, stored_send: &StoredSend) -> Result<()> {
        self.run("UPDATE sends SET doubts = doubts + 1 WHERE id = ?", [stored_send.id]).map(drop)
    }

    /// Deletes a stored send that did not go out, so that its deliveries are planned afresh.
    pub fn cancel_send(&self, stored_send: &StoredSend) -> Result<()> {
        self.atomically(|| {
            self.stamp_send(stored_send, None)?;
            self.run("DELETE FROM sends WHERE id = ?", [stored_send.id]).map(drop)
        })
    }

    /// Records that a stored send has gone out, and updates its deliveries. A delivery of which any piece was not
    /// confirmed ends up unconfirmed as a whole.
    pub fn finish_send(
        &self,
        stored_send: &StoredSend,
        external_id: Option<&str>,
        confirmed: bool,
        now: Time,
    ) -> Result<()> {
        self.atomically(|| {
            self.run(
                "UPDATE sends SET external_id = ?, taken_at = ? WHERE id = ?",
                params![external_id, now, stored_send.id],
            )?;
            for Cover { delivery, rest } in &stored_send.payload.covers {
                match rest {
                    Some((rest, form)) => self.run(
                        "UPDATE deliveries SET rest = ?, form = ?, doubted = doubted OR ? WHERE id = ?",
                        params![rest, form, !confirmed, delivery],
                    ),
                    None => self.run(
                        "UPDATE deliveries SET rest = NULL, form = 'text',
                         state = iif((doubted OR ?) AND purpose != 'progress', 'unconfirmed', 'sent'),
                         doubted_at = ?, doubted_epoch = (SELECT epoch FROM chats WHERE id = chat), mentioned = 0
                         WHERE id = ?",
                        params![!confirmed, now, delivery],
                    ),
                }?;
            }
            let mut mentioned = stored_send.payload.mentions.iter().filter(|_| confirmed);
            mentioned.try_for_each(|id| self.run("UPDATE deliveries SET mentioned = 1 WHERE id = ?", [id]).map(drop))
        })
    }

    pub fn forget_sends_before(&self, cutoff: Time) -> Result<()> {
        self.run("DELETE FROM sends WHERE taken_at < ?", [cutoff]).map(drop)
    }
}
