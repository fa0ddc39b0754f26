//! Finds what waits for the owner, in every chat.

use rusqlite::{Row, params};

use super::questions::{QUESTION, question};
use super::{Result, Store};
use crate::base::model::{ChatId, OWNER, OWNER_CREW, Question, SessionId, TaskId, Time};

/// The turns that a session holds, or the messages that a chat did not get.
#[derive(Clone, Copy)]
pub struct Backlog<Whose> {
    pub whose: Whose,
    pub count: u32,
    /// The id of the newest row in it.
    pub newest: i64,
}

fn backlog<Whose: rusqlite::types::FromSql>(row: &Row) -> Result<Backlog<Whose>> {
    Ok(Backlog { whose: row.get(0)?, count: row.get(1)?, newest: row.get(2)? })
}

impl Store {
    /// Returns the open questions of every chat and of the hub, the oldest first.
    pub fn all_open_questions(&self) -> Result<Vec<Question>> {
        let open = "SELECT id FROM questions INDEXED BY questions_waited_for WHERE closed_at IS NULL";
        self.all(&format!("{QUESTION} WHERE questions.id IN ({open}) ORDER BY questions.id"), [], question)
    }

    /// Returns the owner's tasks that are to be reviewed or are blocked, each with the time since when. A helper's
    /// question is left out, as the agent that gave the task answers it.
    pub fn tasks_for_owner_to_decide(&self) -> Result<Vec<(TaskId, Time)>> {
        self.all(
            r#"SELECT tasks.id, changed_at FROM tasks JOIN chats ON chats.id = chat
               WHERE tasks.state IN ('needs_review', 'blocked') AND (crew = ? OR tasks.person = ?)
               AND (kind IN ('"dispatch"', '"hub"') OR (giver NOT NULL AND setback ->> 'need' IS NULL))
               ORDER BY tasks.id"#,
            params![OWNER_CREW, OWNER],
            |row| Ok((row.get(0)?, row.get(1)?)),
        )
    }

    /// Returns the held turns that are the owner's or are in the owner's sessions, by session.
    pub fn turns_held_for_owner(&self) -> Result<Vec<Backlog<SessionId>>> {
        self.all(
            "SELECT turns.session, count(*), max(turns.id) FROM turns JOIN sessions ON sessions.id = turns.session
             WHERE turns.state = 'held' AND (crew = ? OR turns.person = ?) GROUP BY turns.session",
            params![OWNER_CREW, OWNER],
            backlog,
        )
    }

    /// Returns the messages that are parked or unconfirmed, by chat. Neither kind is sure to go out by itself.
    pub fn messages_in_doubt(&self) -> Result<Vec<Backlog<ChatId>>> {
        self.all(
            "SELECT chat, count(*), max(id) FROM deliveries
             WHERE state NOT IN ('sent', 'dropped') AND state IN ('parked', 'unconfirmed') GROUP BY chat",
            [],
            backlog,
        )
    }
}
