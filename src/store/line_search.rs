//! Reads sessions and messages for the page's search.
//!
//! There is no index, so writing costs nothing and one Chinese character is found as readily as a phrase.

use std::ops::ControlFlow;

use super::columns::json;
use super::{Result, Store};
use crate::base::model::{LineId, Request, SessionId, Work};

/// The words by which a session can be found.
pub struct SessionWords {
    pub id: SessionId,
    pub name: String,
    pub role: String,
    pub is_closed: bool,
}

/// The text of a line.
pub struct LineWords {
    pub id: LineId,
    pub text: String,
    /// Whether an agent wrote it as Markdown. What a person typed is not, nor is a question that quotes a command.
    pub is_markdown: bool,
}

impl Store {
    /// Returns all sessions, the most recently used first and the closed ones last.
    pub fn session_words(&self) -> Result<Vec<SessionWords>> {
        let sql = "SELECT id, name, description, removed_at NOT NULL FROM sessions ORDER BY 4, active_at DESC, id DESC";
        self.all(sql, [], |row| {
            Ok(SessionWords { id: row.get(0)?, name: row.get(1)?, role: row.get(2)?, is_closed: row.get(3)? })
        })
    }

    /// Calls `look` with the lines before `end`, the newest first, until it breaks off.
    ///
    /// `may_match` first sees the JSON in which a line's text is stored, so that most lines are never parsed.
    /// Receipts are left out, as they repeat an answer.
    pub fn search_lines(
        &self,
        end: LineId,
        mut may_match: impl FnMut(&str) -> bool,
        mut look: impl FnMut(LineWords) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let sql = r#"SELECT lines.id, lines.kind,
                CASE lines.kind WHEN 'request' THEN request WHEN 'answer' THEN work
                    WHEN 'question' THEN (SELECT json_quote(title) FROM questions WHERE id = lines.question)
                    WHEN 'command' THEN (SELECT json_quote(text) FROM messages WHERE id = lines.message)
                    WHEN 'reply' THEN (SELECT content -> 'text' FROM deliveries WHERE id = lines.delivery) END,
                CASE lines.kind WHEN 'request' THEN sender NOT NULL WHEN 'command' THEN 0
                    WHEN 'reply' THEN (SELECT purpose = 'answer' FROM deliveries WHERE id = lines.delivery)
                    WHEN 'question' THEN NOT EXISTS (SELECT 1 FROM questions WHERE id = lines.question
                        AND coalesce(subject -> 'approval', subject -> 'schedule_leave', subject -> 'setup') NOT NULL)
                    ELSE 1 END
            FROM lines LEFT JOIN turns ON turns.id = lines.turn
            WHERE lines.id < ? AND (lines.kind != 'request' OR cause NOT LIKE '{"receipt"%') ORDER BY lines.id DESC"#;
        let connection = self.connection.lock();
        let mut statement = connection.prepare(sql)?;
        let mut rows = statement.query([end])?;
        while let Some(row) = rows.next()? {
            if !row.get_ref(2)?.as_str_or_null()?.is_some_and(|stored| stored != "null" && may_match(stored)) {
                continue;
            }
            let text = match row.get_ref(1)?.as_str()? {
                "request" => json::<Request>(row, 2)?.text,
                "answer" => json::<Work>(row, 2)?.text(),
                _ => json(row, 2)?,
            };
            if look(LineWords { id: row.get(0)?, text, is_markdown: row.get(3)? })?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
