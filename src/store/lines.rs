//! Talks and their lines. Triggers write them, as turns and questions come.

use rusqlite::{Row, params};

use super::columns::{count, json};
use super::{Result, Store, value};
use crate::model::*;

const LINE: &str = "SELECT lines.id, lines.session, other, lines.kind, turn, question, at FROM lines";
/// More than this many are not counted.
const MOST_UNREAD: u32 = 100;

pub struct TalkSummary {
    pub talk: Talk,
    pub lines: usize,
    pub last: LineId,
    pub at: Time,
    pub unread: usize,
}

fn talk(row: &Row, at: usize) -> Result<Talk> {
    let other: i64 = row.get(at + 1)?;
    let peer = if other < 0 { Peer::Chat(ChatId(-other)) } else { Peer::Session(SessionId(other)) };
    Ok(Talk { session: row.get(at)?, peer })
}

fn key(Talk { session, peer }: Talk) -> (i64, i64) {
    match peer {
        Peer::Chat(chat) => (session.0, -chat.0),
        Peer::Session(other) => (session.min(other).0, session.max(other).0),
    }
}

fn line(row: &Row) -> Result<Line> {
    let said = match row.get_ref(3)?.as_str()? {
        "request" => Said::Request(row.get(4)?),
        "answer" => Said::Answer(row.get(4)?),
        _ => Said::Question(row.get(5)?),
    };
    Ok(Line { id: row.get(0)?, talk: talk(row, 1)?, said, at: row.get(6)? })
}

impl Store {
    /// The newest first. What people wrote themselves is never unread.
    pub fn talks(&self, session: SessionId, most: u32) -> Result<Vec<TalkSummary>> {
        let sql = "SELECT session, other, lines, last_line, (SELECT at FROM lines WHERE id = last_line),
            (SELECT count(*) FROM (SELECT 1 FROM lines WHERE session = talks.session AND other = talks.other
                AND id > seen_line AND (kind != 'request' OR other > 0) LIMIT ?3))
            FROM talks WHERE session = ?1 OR other = ?1 ORDER BY last_line DESC LIMIT ?2";
        self.all(sql, params![session, most, MOST_UNREAD], |row| {
            let stored = talk(row, 0)?;
            let talk = stored.turned().filter(|_| stored.session != session).unwrap_or(stored);
            Ok(TalkSummary { talk, lines: count(row, 2)?, last: row.get(3)?, at: row.get(4)?, unread: count(row, 5)? })
        })
    }

    pub fn mark_seen(&self, talk: Talk, line: LineId) -> Result<()> {
        let (session, other) = key(talk);
        let sql = "UPDATE talks SET seen_line = min(?1, last_line)
            WHERE session = ?2 AND other = ?3 AND seen_line < min(?1, last_line)";
        self.run(sql, params![line, session, other]).map(drop)
    }

    pub fn line(&self, id: LineId) -> Result<Line> {
        self.one(&format!("{LINE} WHERE id = ?"), [id], line)
    }

    /// The newest first.
    pub fn lines_before(&self, talk: Talk, end: LineId, most: u32) -> Result<Vec<Line>> {
        let (session, other) = key(talk);
        let sql = format!("{LINE} WHERE session = ? AND other = ? AND id < ? ORDER BY id DESC LIMIT ?");
        self.all(&sql, params![session, other, end, most], line)
    }

    pub fn lines_from(&self, talk: Talk, first: LineId, most: u32) -> Result<Vec<Line>> {
        let (session, other) = key(talk);
        let sql = format!("{LINE} WHERE session = ? AND other = ? AND id >= ? ORDER BY id LIMIT ?");
        self.all(&sql, params![session, other, first, most], line)
    }

    pub fn lines_of_turn(&self, turn: TurnId) -> Result<Vec<Line>> {
        self.all(&format!("{LINE} WHERE turn = ? ORDER BY id"), [turn], line)
    }

    /// Requests and answers, the newest first, less those that no chat has had a part in.
    pub fn lines_of_conversation(&self, id: ConversationId, until: Time, most: u32) -> Result<Vec<Line>> {
        let sql = format!(
            "{LINE} JOIN turns ON turns.id = turn WHERE conversation = ? AND at <= ? AND audience != 'nobody'
             ORDER BY turns.id DESC, lines.id DESC LIMIT ?"
        );
        self.all(&sql, params![id, until, most], line)
    }

    /// Where the turn's answer will be.
    pub fn talk_of_answer(&self, turn: &Turn) -> Result<Talk> {
        self.one("SELECT session, answer_to FROM turn_peers WHERE id = ?", [turn.id], |row| talk(row, 0))
    }

    /// What the daemon added to its prompt.
    pub fn notes_of(&self, turn: TurnId) -> Result<String> {
        self.one("SELECT coalesce(notes, '') FROM turns WHERE id = ?", [turn], value)
    }

    /// Offers `look` the lines that may hold `word`, with their text, the newest first and for as long as it says so.
    ///
    /// There is no index, so writing costs nothing and one Chinese character is found as readily as a phrase.
    /// Receipts are left out, as they repeat an answer.
    pub fn scan_lines(&self, word: &str, mut look: impl FnMut(Line, String) -> bool) -> Result<()> {
        let sql = "SELECT lines.id, lines.session, other, kind, lines.turn, question, at,
                CASE kind WHEN 'request' THEN request WHEN 'answer' THEN work ELSE json_quote(title) END AS said
            FROM lines LEFT JOIN turns ON turns.id = lines.turn LEFT JOIN questions ON questions.id = question
            WHERE said LIKE ? ESCAPE '!' AND (kind != 'request' OR cause ->> 'receipt' IS NULL) ORDER BY lines.id DESC";
        let as_stored = serde_json::Value::from(word).to_string();
        let literal = as_stored[1..as_stored.len() - 1].replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let connection = self.connection.lock();
        let mut statement = connection.prepare(sql)?;
        let mut rows = statement.query([format!("%{literal}%")])?;
        while let Some(row) = rows.next()? {
            let line = line(row)?;
            let text = match line.said {
                Said::Request(_) => json::<Request>(row, 7)?.text,
                Said::Answer(_) => json::<Work>(row, 7)?.text(),
                Said::Question(_) => json(row, 7)?,
            };
            if !look(line, text) {
                break;
            }
        }
        Ok(())
    }
}
