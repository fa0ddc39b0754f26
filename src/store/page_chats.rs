//! Stores the web page's chats, and the lines that belong to no turn.
//!
//! The page has one chat for each session, so that whatever is posted to that chat shows in that session's talk.

use rusqlite::params;

use super::chats::{CHAT, chat};
use super::questions::question;
use super::{Result, Store, value};
use crate::base::model::{
    ChannelKind, Chat, ChatId, DeliveryId, MessageId, OWNER, OWNER_CREW, Question, QuestionId, Said, SessionId, Time,
};

impl Store {
    /// Returns the page's chat with a session of the owner's, and makes it if need be.
    pub fn page_chat(&self, session: SessionId) -> Result<Chat> {
        let address = format!("web-page-{session}");
        if let Some(known) = self.chat_at(ChannelKind::WEB, &address)? {
            return self.chat(known);
        }
        self.atomically(|| {
            let id = self.insert_chat(ChannelKind::WEB, &address, &address, OWNER, OWNER_CREW)?;
            self.run("UPDATE chats SET session = ?, is_named = 1 WHERE id = ?", params![session, id])?;
            self.chat(id)
        })
    }

    /// Returns all chats, with those of the page in which anything has been said.
    pub fn chats_and_pages(&self) -> Result<Vec<Chat>> {
        let sql = format!(
            "{CHAT} WHERE channel != 'web' OR opened_at NOT NULL OR EXISTS (SELECT 1 FROM deliveries
                 WHERE chat = chats.id AND state NOT IN ('sent', 'dropped'))
             ORDER BY opened_at DESC, chats.id DESC"
        );
        self.all(&sql, [], chat)
    }

    /// Returns the chat that stands for this one in what lasts, such as memory and schedules. For a chat of the page
    /// that is the default chat, and for any other the chat itself.
    pub fn lasting_chat(&self, chat: ChatId) -> Result<ChatId> {
        if self.chat(chat)?.is_page() { self.default_chat() } else { Ok(chat) }
    }

    /// Returns the session that the page has been sent to from this chat.
    pub fn page_destination(&self, chat: ChatId) -> Result<Option<SessionId>> {
        self.one("SELECT leads_to FROM chats WHERE id = ?", [chat], value)
    }

    pub fn forget_page_destination(&self, chat: ChatId) -> Result<()> {
        self.run("UPDATE chats SET leads_to = NULL WHERE id = ? AND leads_to NOT NULL", [chat]).map(drop)
    }

    /// Gives a message's files to another chat, so that a turn there takes them.
    pub fn move_attachments(&self, message: MessageId, to: ChatId) -> Result<()> {
        self.run("UPDATE attachments SET chat = ? WHERE message = ?", params![to, message]).map(drop)
    }

    /// Returns the open questions that the page shows above this chat's box: the chat's own, and those that its session
    /// waits on in the owner's other chats. Each counts as delivered from when it was asked.
    pub fn questions_on_page(&self, chat: &Chat) -> Result<Vec<Question>> {
        let sql = "SELECT questions.id, questions.chat, code, subject, title, options, created_at, expires_at
            FROM questions JOIN deliveries ON deliveries.id = delivery WHERE questions.id IN (
                SELECT id FROM questions WHERE chat = ?1 AND closed_at IS NULL
                UNION SELECT id FROM questions WHERE session = ?2 AND closed_at IS NULL
                    AND chat IN (SELECT id FROM chats WHERE crew = ?3))
            ORDER BY questions.id";
        self.all(sql, params![chat.id, chat.session, OWNER_CREW], question)
    }

    /// Moves an open question to another chat, in which that delivery asks it.
    pub fn move_question(&self, id: QuestionId, to: ChatId, delivery: DeliveryId) -> Result<()> {
        self.run("UPDATE questions SET chat = ?, delivery = ? WHERE id = ?", params![to, delivery, id]).map(drop)
    }

    pub fn delivery_of_question(&self, id: QuestionId) -> Result<DeliveryId> {
        self.one("SELECT delivery FROM questions WHERE id = ?", [id], value)
    }

    /// Adds a line to the chat's talk with its session. Turns get theirs from triggers.
    pub fn add_line(&self, chat: &Chat, said: Said, at: Time) -> Result<()> {
        let (kind, column, id) = match said {
            Said::Command(message) => ("command", "message", message.0),
            Said::Reply(delivery) => ("reply", "delivery", delivery.0),
            Said::Question(question) => ("question", "question", question.0),
            Said::Request(_) | Said::Answer(_) => return Ok(()),
        };
        let sql = format!(
            "INSERT INTO lines (session, other, kind, {column}, at) SELECT session, other, ?, ?, ? FROM chat_peers WHERE id = ?"
        );
        self.run(&sql, params![kind, id, at, chat.id]).map(drop)
    }

    /// Marks a delivery to the page as sent.
    pub fn note_shown(&self, delivery: DeliveryId) -> Result<()> {
        self.run("UPDATE deliveries SET state = 'sent', sent_at = created_at WHERE id = ?", [delivery]).map(drop)
    }
}
