//! Stores the send queue: the deliveries to each chat, and their states.

use std::ffi::OsString;
use std::ops::{Range, RangeInclusive};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use rusqlite::{Row, params};

use super::columns::{Json, json, signed};
use super::{Result, Store, value};
use crate::base::model::{
    ChatId, Delivery, DeliveryId, DeliveryState, Doubt, Form, Origin, OutFile, Outbound, Post, Time, TurnId,
};
use crate::base::redact::Redact;

const DELIVERY: &str = "SELECT id, purpose, content, footer, turn, origin, origin_changed_at, state, form, rest, created_at FROM deliveries";

/// The condition of the index `deliveries_open`, which a query must repeat in order to use it.
const OPEN: &str = "state NOT IN ('sent', 'dropped')";

fn delivery(row: &Row) -> Result<Delivery> {
    let origin = row.get::<_, Option<Vec<u8>>>(5)?.zip(row.get(6)?);
    let origin = origin.map(|(bytes, changed_at)| Origin { path: OsString::from_vec(bytes).into(), changed_at });
    Ok(Delivery {
        id: row.get(0)?,
        post: Post { purpose: row.get(1)?, content: json(row, 2)?, footer: row.get(3)?, turn: row.get(4)?, origin },
        state: row.get(7)?,
        form: row.get(8)?,
        rest: row.get(9)?,
        created_at: row.get(10)?,
    })
}

impl Store {
    pub fn add_delivery(&self, chat: ChatId, post: &Post, now: Time) -> Result<DeliveryId> {
        let (origin, changed_at) = post.origin.as_ref().map(|o| (o.path.as_os_str().as_bytes(), o.changed_at)).unzip();
        self.insert(
            "INSERT INTO deliveries (chat, purpose, content, footer, turn, origin, origin_changed_at, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                chat,
                post.purpose,
                Json(post.content.redacted()),
                post.footer.redacted(),
                post.turn,
                origin,
                changed_at,
                now
            ],
        )
        .map(DeliveryId)
    }

    pub fn delivery(&self, id: DeliveryId) -> Result<Delivery> {
        self.one(&format!("{DELIVERY} WHERE id = ?"), [id], delivery)
    }

    /// Returns the chat's deliveries in that state, in the order of sending: questions first, then the oldest.
    pub fn deliveries(&self, chat: ChatId, state: DeliveryState, most: u32) -> Result<Vec<Delivery>> {
        let sql =
            format!("{DELIVERY} WHERE chat = ? AND {OPEN} AND state = ? ORDER BY purpose != 'question', id LIMIT ?");
        self.all(&sql, params![chat, state, most], delivery)
    }

    pub fn newest_deliveries(&self, chat: ChatId, state: DeliveryState, most: u32) -> Result<Vec<Delivery>> {
        let sql = format!("{DELIVERY} WHERE chat = ? AND {OPEN} AND state = ? ORDER BY id DESC LIMIT ?");
        self.all(&sql, params![chat, state, most], delivery)
    }

    pub fn delivery_count(&self, chat: ChatId, state: DeliveryState) -> Result<u32> {
        self.one(
            &format!("SELECT count(*) FROM deliveries WHERE chat = ? AND {OPEN} AND state = ?"),
            params![chat, state],
            value,
        )
    }

    /// Returns the chat's deliveries at these positions among all that are neither sent nor dropped, newest first.
    pub fn held_deliveries(&self, chat: ChatId, positions: Range<usize>) -> Result<Vec<Delivery>> {
        let sql = format!("{DELIVERY} WHERE chat = ? AND {OPEN} ORDER BY id DESC LIMIT ? OFFSET ?");
        self.all(&sql, params![chat, signed(positions.len() as u64), signed(positions.start as u64)], delivery)
    }

    /// Returns the chat's deliveries with these ids that are neither sent nor dropped, oldest first.
    pub fn held_deliveries_among(&self, chat: ChatId, ids: RangeInclusive<DeliveryId>) -> Result<Vec<Delivery>> {
        let sql = format!("{DELIVERY} WHERE chat = ? AND {OPEN} AND id BETWEEN ? AND ? ORDER BY id");
        self.all(&sql, params![chat, ids.start(), ids.end()], delivery)
    }

    /// Whether words of this turn's answer are still to be sent.
    pub fn is_answer_waiting(&self, chat: ChatId, turn: TurnId) -> Result<bool> {
        let sql = format!(
            "SELECT EXISTS (SELECT 1 FROM deliveries WHERE chat = ? AND {OPEN} AND state = 'waiting' AND turn = ?
             AND purpose = 'answer' AND content -> 'text' NOT NULL)"
        );
        self.one(&sql, params![chat, turn], value)
    }

    pub fn set_delivery_state(&self, id: DeliveryId, state: DeliveryState) -> Result<()> {
        self.run("UPDATE deliveries SET state = ? WHERE id = ?", params![state, id]).map(drop)
    }

    /// Puts a delivery back in the queue, in its old place.
    pub fn requeue(&self, id: DeliveryId, form: Form) -> Result<()> {
        self.run("UPDATE deliveries SET state = 'waiting', form = ?, doubted = 0 WHERE id = ?", params![form, id])
            .map(drop)
    }

    pub fn drop_deliveries(&self, chat: ChatId, state: DeliveryState) -> Result<usize> {
        self.run(
            &format!("UPDATE deliveries SET state = 'dropped' WHERE chat = ? AND {OPEN} AND state = ?"),
            params![chat, state],
        )
    }

    pub fn mark_as_listing(&self, id: DeliveryId) -> Result<()> {
        self.run("UPDATE deliveries SET is_listing = 1 WHERE id = ?", [id]).map(drop)
    }

    /// Drops the lists of what is pending that have not arrived, as they are out of date.
    pub fn drop_listings(&self, chat: ChatId) -> Result<()> {
        let sql = "UPDATE deliveries SET state = 'dropped' WHERE chat = ? AND state NOT IN ('sent', 'dropped') AND is_listing";
        self.run(sql, [chat]).map(drop)
    }

    /// Whether this very version of the file has been queued before.
    pub fn has_queued(&self, origin: &Origin) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM deliveries WHERE origin = ? AND origin_changed_at = ?)";
        self.one(sql, params![origin.path.as_os_str().as_bytes(), origin.changed_at], value)
    }

    /// Returns the files in the spool that a delivery may still need.
    pub fn spooled_files(&self) -> Result<Vec<OutFile>> {
        let contents = self.all(&format!("SELECT content FROM deliveries WHERE {OPEN}"), [], |row| json(row, 0))?;
        let file = |content| if let Outbound::File(file) = content { Some(file) } else { None };
        Ok(contents.into_iter().filter_map(file).collect())
    }

    /// Returns the unconfirmed deliveries that ask an open question, or that the chat has not been told of, oldest
    /// first.
    pub fn doubts(&self, chat: ChatId) -> Result<Vec<Doubt>> {
        let sql = format!(
            "SELECT id, doubted_at, doubted_epoch, repeats, purpose = 'question' AND EXISTS (
                 SELECT 1 FROM questions WHERE chat = ?1 AND closed_at IS NULL AND delivery = deliveries.id) AS asks
             FROM deliveries WHERE chat = ?1 AND {OPEN} AND state = 'unconfirmed' AND (asks OR NOT mentioned) ORDER BY id"
        );
        self.all(&sql, [chat], |row| {
            Ok(Doubt {
                delivery: row.get(0)?,
                since: row.get(1)?,
                epoch: row.get(2)?,
                repeats: row.get(3)?,
                is_open_question: row.get(4)?,
            })
        })
    }

    /// Queues a question once more.
    pub fn put_again(&self, id: DeliveryId) -> Result<()> {
        self.atomically(|| {
            self.requeue(id, Form::Text)?;
            self.run("UPDATE deliveries SET repeats = repeats + 1 WHERE id = ?", [id]).map(drop)
        })
    }

    /// Notes that the chat has been shown the list of what is unconfirmed.
    pub fn note_doubts_listed(&self, chat: ChatId) -> Result<()> {
        let sql = format!("UPDATE deliveries SET mentioned = 1 WHERE chat = ? AND {OPEN} AND state = 'unconfirmed'");
        self.run(&sql, [chat]).map(drop)
    }

    /// Counts as sent the old texts that the person was told of and did not ask for again. A file stays listed, since
    /// our copy of it may be the last.
    pub fn trust_unconfirmed_before(&self, cutoff: Time) -> Result<()> {
        let sql = format!(
            "UPDATE deliveries SET state = 'sent'
             WHERE {OPEN} AND state = 'unconfirmed' AND mentioned AND content -> 'text' NOT NULL AND sent_at < ?"
        );
        self.run(&sql, [cutoff]).map(drop)
    }
}
