//! Stores the questions that wait for a person's answer.

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::{Result, Store};
use crate::base::model::{
    Caller, Chat, ChatId, Choice, DeliveryId, GivenAnswer, Question, QuestionId, SessionId, Subject, Time,
};
use crate::base::redact::Redact;

pub(super) const QUESTION: &str =
    "SELECT questions.id, questions.chat, code, subject, title, options, sent_at, expires_at
    FROM questions JOIN deliveries ON deliveries.id = delivery";

/// The content and expiry of a question that is about to be stored.
pub struct NewQuestion {
    pub subject: Subject,
    pub title: String,
    pub options: Vec<String>,
    pub expires_at: Time,
}

pub(super) fn question(row: &Row) -> Result<Question> {
    Ok(Question {
        id: row.get(0)?,
        chat: row.get(1)?,
        code: row.get(2)?,
        subject: json(row, 3)?,
        title: row.get(4)?,
        options: json(row, 5)?,
        delivered_at: row.get(6)?,
        expires_at: row.get(7)?,
    })
}

impl Store {
    pub fn add_question(
        &self,
        chat: ChatId,
        code: &str,
        new: &NewQuestion,
        delivery: DeliveryId,
    ) -> Result<QuestionId> {
        self.insert(
            "INSERT INTO questions (chat, code, subject, session, title, options, delivery, expires_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            params![chat, code, Json(&new.subject), new.subject.waiting_session(), new.title, Json(&new.options), delivery, new.expires_at],
        )
        .map(QuestionId)
    }

    pub fn question(&self, id: QuestionId) -> Result<Question> {
        self.one(&format!("{QUESTION} WHERE questions.id = ?"), [id], question)
    }

    pub fn open_questions(&self, chat: ChatId) -> Result<Vec<Question>> {
        self.all(
            &format!("{QUESTION} WHERE questions.chat = ? AND closed_at IS NULL AND NOT for_hub ORDER BY questions.id"),
            [chat],
            question,
        )
    }

    /// Returns the open question that this delivery asks.
    pub fn question_put_by(&self, chat: ChatId, delivery: DeliveryId) -> Result<Option<Question>> {
        let sql = format!("{QUESTION} WHERE questions.chat = ? AND closed_at IS NULL AND delivery = ?");
        self.maybe(&sql, params![chat, delivery], question)
    }

    /// Whether this delivery puts an open question of which [`Subject::shows_code`] holds.
    pub(super) fn shows_code(&self, delivery: DeliveryId) -> Result<bool> {
        let chat = self.one("SELECT chat FROM deliveries WHERE id = ?", [delivery], super::value)?;
        Ok(self.question_put_by(chat, delivery)?.is_some_and(|question| question.subject.shows_code()))
    }

    /// Returns the chat in which a question was asked, or `None` unless `code` is that question's.
    pub fn chat_of_question(&self, id: QuestionId, code: &str) -> Result<Option<Chat>> {
        let chat =
            self.maybe("SELECT chat FROM questions WHERE id = ? AND code = ?", params![id, code], super::value)?;
        chat.map(|chat| self.chat(chat)).transpose()
    }

    /// Returns the open questions that a session's agent waits for, in any chat.
    pub fn questions_of(&self, session: SessionId) -> Result<Vec<Question>> {
        self.all(&format!("{QUESTION} WHERE questions.session = ? AND closed_at IS NULL"), [session], question)
    }

    pub fn sessions_with_questions(&self) -> Result<Vec<SessionId>> {
        self.all(
            "SELECT DISTINCT session FROM questions WHERE session NOT NULL AND closed_at IS NULL",
            [],
            super::value,
        )
    }

    pub fn is_question_open(&self, id: QuestionId) -> Result<bool> {
        self.one("SELECT closed_at IS NULL FROM questions WHERE id = ?", [id], super::value)
    }

    pub fn questions_lapsed_since(&self, chat: ChatId, since: Time) -> Result<Vec<Question>> {
        self.all(
            &format!("{QUESTION} WHERE questions.chat = ? AND closed_at >= ? AND lapsed"),
            params![chat, since],
            question,
        )
    }

    /// Returns the chat's newest question with this code, open or not.
    pub fn question_with_code(&self, chat: ChatId, code: &str) -> Result<Option<Question>> {
        let sql = format!("{QUESTION} WHERE questions.chat = ? AND code = ? ORDER BY questions.id DESC LIMIT 1");
        self.maybe(&sql, params![chat, code], question)
    }

    /// Closes a question that has been answered or passed over.
    pub fn close_question(&self, id: QuestionId, now: Time) -> Result<()> {
        self.end_question(id, false, now)
    }

    /// Closes a question with its answer. `by` is absent for a program that answers through the hub.
    pub fn answer_question(&self, id: QuestionId, choice: &Choice, by: Option<&Caller>, now: Time) -> Result<()> {
        let choice = if let Choice::Text(text) = choice { Choice::Text(text.redacted()) } else { choice.clone() };
        let (person, chat) = by.map(|caller| (caller.person.id, caller.chat.id)).unzip();
        let sql = "UPDATE questions SET answer = ?, answered_by = ?, answered_in = ? WHERE id = ?";
        self.atomically(|| {
            self.run(sql, params![Json(choice), person, chat, id])?;
            self.close_question(id, now)
        })
    }

    pub fn answer_to(&self, id: QuestionId) -> Result<Option<GivenAnswer>> {
        let sql = "SELECT answer, answered_by, answered_in FROM questions WHERE id = ? AND answer NOT NULL";
        self.maybe(sql, [id], |row| {
            Ok(GivenAnswer { choice: json(row, 0)?, by: row.get::<_, Option<_>>(1)?.zip(row.get(2)?) })
        })
    }

    pub fn has_question_lapsed(&self, id: QuestionId) -> Result<bool> {
        self.one("SELECT lapsed FROM questions WHERE id = ?", [id], super::value)
    }

    /// Returns the open questions of all chats that offer to carry on with a turn or to run held ones.
    pub fn offers_to_resume(&self) -> Result<Vec<Question>> {
        let sql = format!(
            "{QUESTION} WHERE questions.session IS NULL AND closed_at IS NULL
             AND coalesce(subject -> 'carry_on', subject -> 'held', subject -> 'outage') NOT NULL"
        );
        self.all(&sql, [], question)
    }

    /// Closes a question as lapsed, which means that the person may still be about to answer it.
    pub fn lapse_question(&self, id: QuestionId, now: Time) -> Result<()> {
        self.end_question(id, true, now)
    }

    /// Marks a question that is closed already as lapsed: the person may still be about to answer it.
    pub fn note_lapsed(&self, id: QuestionId) -> Result<()> {
        self.run("UPDATE questions SET lapsed = 1 WHERE id = ?", [id]).map(drop)
    }

    fn end_question(&self, id: QuestionId, lapsed: bool, now: Time) -> Result<()> {
        self.atomically(|| {
            let sql = "UPDATE questions SET closed_at = ?, lapsed = ? WHERE id = ? AND closed_at IS NULL";
            self.run(sql, params![now, lapsed, id])?;
            // Once it has been answered, it no longer matters whether its send was confirmed.
            self.run(
                "UPDATE deliveries SET state = iif(state = 'waiting', 'dropped', 'sent')
                 WHERE (state = 'waiting' OR (state = 'unconfirmed' AND NOT ?)) AND purpose = 'question'
                 AND id = (SELECT delivery FROM questions WHERE id = ?)",
                params![lapsed, id],
            )
            .map(drop)
        })
    }
}
