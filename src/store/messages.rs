//! Stores the inbox: the messages that have come from chats, and how far each has been handled.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Store, value};
use crate::base::model::{ChatId, Inbound, Message, MessageId, Outbound, Payload, Person, Time};

/// The condition of the index `messages_open`, which a query must repeat in order to use it.
const OPEN: &str = "state IN ('new', 'started', 'cut_off')";

impl Store {
    /// Stores the messages that are new, and returns their number. Each renews the chat's allowance.
    pub fn receive(&self, chat: ChatId, messages: &[Inbound], now: Time) -> Result<usize> {
        self.atomically(|| {
            let mut new = 0;
            for message in messages {
                let stored = self.maybe(
                    "INSERT INTO messages (chat, external_id, written_at, text, quote, unreadable, speaker, screen)
                     VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING id",
                    params![
                        chat,
                        message.external_id,
                        message.written_at,
                        message.text,
                        message.quote.as_ref().map(Json),
                        message.unreadable,
                        message.speaker,
                        message.screen.as_ref().map(Json)
                    ],
                    value,
                )?;
                let Some(id) = stored else { continue };
                new += 1;
                for file in &message.attachments {
                    self.add_attachment(chat, id, file, now)?;
                }
                self.run(
                    "UPDATE chats SET epoch = epoch + 1, opened_at = ?, used = 0, refused = 0, told_of_more = 0,
                     reply_token = coalesce(?, reply_token) WHERE id = ?",
                    params![message.written_at, message.reply_token, chat],
                )?;
            }
            Ok(new)
        })
    }

    pub fn next_message(&self, chat: ChatId) -> Result<Option<Message>> {
        let sql = format!(
            "SELECT messages.id, written_at, text, quote, unreadable, attempts, state = 'cut_off', people.id, role, screen
             FROM messages JOIN people ON people.id = coalesce(speaker, (SELECT person FROM chats WHERE id = ?1))
             WHERE chat = ?1 AND {OPEN} AND state != 'started' ORDER BY messages.id LIMIT 1"
        );
        self.maybe(&sql, [chat], |row| {
            Ok(Message {
                id: row.get(0)?,
                written_at: row.get(1)?,
                text: row.get(2)?,
                quote: json(row, 3)?,
                unreadable: row.get(4)?,
                screen: json(row, 9)?,
                attempts: row.get(5)?,
                cut_off: row.get(6)?,
                speaker: Person { id: row.get(7)?, role: row.get(8)? },
            })
        })
    }

    /// Returns the id of the last message that was stored, in any chat.
    pub fn newest_message(&self) -> Result<Option<MessageId>> {
        self.one("SELECT max(id) FROM messages", [], value)
    }

    pub fn set_attempts(&self, message: MessageId, attempts: u32) -> Result<()> {
        self.run("UPDATE messages SET attempts = ? WHERE id = ?", params![attempts, message]).map(drop)
    }

    /// Marks a message as having started something slow, so that the messages behind it need not wait.
    pub fn start_message(&self, message: MessageId) -> Result<()> {
        self.run("UPDATE messages SET state = 'started' WHERE id = ?", [message]).map(drop)
    }

    pub fn finish_message(&self, message: MessageId) -> Result<()> {
        self.run("UPDATE messages SET state = 'done' WHERE id = ?", [message]).map(drop)
    }

    pub fn set_message_aside(&self, message: MessageId) -> Result<()> {
        self.run("UPDATE messages SET state = 'set_aside' WHERE id = ?", [message]).map(drop)
    }

    pub fn cut_off_started_messages(&self) -> Result<()> {
        self.run(&format!("UPDATE messages SET state = 'cut_off' WHERE {OPEN} AND state = 'started'"), []).map(drop)
    }

    /// Whether a message is yet to be answered. A shell command that waits for its approval does not count.
    pub fn has_open_messages(&self, chat: ChatId) -> Result<bool> {
        let asking = "SELECT count(*) FROM shell_runs CROSS JOIN questions ON questions.id = question
            WHERE ended_at IS NULL AND chat = ?1 AND closed_at IS NULL";
        let sql =
            format!("SELECT EXISTS (SELECT 1 FROM messages WHERE chat = ?1 AND {OPEN} LIMIT 1 OFFSET ({asking}))");
        self.one(&sql, [chat], value)
    }

    /// Whether the message has yet to be taken up.
    pub fn is_message_new(&self, message: MessageId) -> Result<bool> {
        self.one("SELECT state = 'new' FROM messages WHERE id = ?", [message], value)
    }

    pub fn message_text(&self, message: MessageId) -> Result<String> {
        self.one("SELECT text FROM messages WHERE id = ?", [message], value)
    }

    pub fn message_with_id(&self, chat: ChatId, external_id: &str) -> Result<Option<MessageId>> {
        self.maybe("SELECT id FROM messages WHERE chat = ? AND external_id = ?", params![chat, external_id], value)
    }

    /// What was said in a message of the user's or in a send of ours; for a file that we sent, its name.
    pub fn quoted_text(&self, chat: ChatId, external_id: &str) -> Result<Option<String>> {
        let key = params![chat, external_id];
        if let Some(text) = self.maybe("SELECT text FROM messages WHERE chat = ? AND external_id = ?", key, value)? {
            return Ok(Some(text));
        }
        let sent =
            self.maybe("SELECT parcel FROM sends WHERE chat = ? AND external_id = ?", key, |row| json(row, 0))?;
        Ok(sent.map(|payload: Payload| match payload.content {
            Outbound::Text(text) => text,
            Outbound::File(file) => file.name,
        }))
    }
}
