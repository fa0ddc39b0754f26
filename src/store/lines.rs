//! Reads talks and their lines. A talk is all that has passed between a session and one chat or other session, and a
//! line is one message of it. SQL triggers write them, as turns and questions come.

use rusqlite::{Row, params};

use super::columns::count;
use super::turns::{TURN, turn};
use super::{Result, Store, value};
use crate::base::model::{
    ChatId, ConversationId, DeliveryId, Line, LineId, Peer, Said, SessionId, Talk, Time, Turn, TurnId,
};

const LINE: &str =
    "SELECT lines.id, lines.session, other, lines.kind, turn, question, at, message, delivery FROM lines";
/// The hub, as the `other` of a talk.
const HUB: i64 = -(1 << 32);
/// The SQL condition that a turn belongs to the chat `?2`. One from the hub or a tmux pane has a chat only for its
/// questions.
const OF_CHAT: &str = r#"(reply_to = ?2 AND audience != 'nobody' AND cause != '"desk"')"#;
const HAS_RUN: &str = "(started_at NOT NULL OR state = 'merged')";
const NO_BRIEF: &str = r#"cause != '"brief"'"#;
/// More than this many are not counted.
const MOST_UNREAD: u32 = 100;

/// A talk as a list shows it: how many lines it has, its last line and when that came, and how many are unread.
pub struct TalkSummary {
    pub talk: Talk,
    pub lines: usize,
    pub last: LineId,
    pub at: Time,
    pub unread: usize,
}

fn talk(row: &Row, at: usize) -> Result<Talk> {
    let other: i64 = row.get(at + 1)?;
    let peer = match other {
        HUB => Peer::Hub,
        ..=0 => Peer::Chat(ChatId(-other)),
        _ => Peer::Session(SessionId(other)),
    };
    Ok(Talk { session: row.get(at)?, peer })
}

fn key(Talk { session, peer }: Talk) -> (i64, i64) {
    match peer {
        Peer::Chat(chat) => (session.0, -chat.0),
        Peer::Hub => (session.0, HUB),
        Peer::Session(other) => (session.min(other).0, session.max(other).0),
    }
}

fn line(row: &Row) -> Result<Line> {
    let said = match row.get_ref(3)?.as_str()? {
        "request" => Said::Request(row.get(4)?),
        "answer" => Said::Answer(row.get(4)?),
        "command" => Said::Command(row.get(7)?),
        "reply" => Said::Reply(row.get(8)?),
        _ => Said::Question(row.get(5)?),
    };
    Ok(Line { id: row.get(0)?, talk: talk(row, 1)?, said, at: row.get(6)? })
}

impl Store {
    /// Returns the session's talks, the newest first. What people wrote themselves is never unread, nor is the reply to
    /// a command.
    pub fn talks(&self, session: SessionId, most: u32) -> Result<Vec<TalkSummary>> {
        let sql = "SELECT session, other, lines, last_line, (SELECT at FROM lines WHERE id = last_line),
            (SELECT count(*) FROM (SELECT 1 FROM lines WHERE session = talks.session AND other = talks.other
                AND id > seen_line AND (kind NOT IN ('request', 'command') OR other > 0)
                AND (SELECT purpose FROM deliveries WHERE id = delivery) IS NOT 'reply' LIMIT ?3))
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

    /// Returns the talk's lines before `end`, the newest first.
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

    /// Returns the requests and answers that belong to that chat, the newest first.
    pub fn lines_said_in(&self, id: ConversationId, chat: ChatId, until: Time, most: u32) -> Result<Vec<Line>> {
        let sql = format!(
            "{LINE} JOIN turns ON turns.id = turn WHERE conversation = ?1 AND {OF_CHAT} AND at <= ?3
             ORDER BY turns.id DESC, lines.id DESC LIMIT ?4"
        );
        self.all(&sql, params![id, chat, until, most], line)
    }

    /// Returns the turns that belong to that chat, and have run or gone into one that has.
    pub fn turns_said_in(&self, id: ConversationId, chat: ChatId) -> Result<Vec<Turn>> {
        let sql = format!("{TURN} WHERE conversation = ?1 AND {OF_CHAT} AND {HAS_RUN} ORDER BY turns.id");
        self.all(&sql, params![id, chat], turn)
    }

    /// Counts the turns that have run in the conversation, and were asked for anywhere but in that chat.
    pub fn count_said_elsewhere(&self, id: ConversationId, chat: ChatId) -> Result<usize> {
        let sql = format!(
            "SELECT count(*) FROM turns WHERE conversation = ?1 AND {HAS_RUN} AND {NO_BRIEF} AND NOT {OF_CHAT}"
        );
        self.one(&sql, params![id, chat], |row| count(row, 0))
    }

    /// Whether the conversation began with a brief of earlier ones, in which more than that chat may have spoken.
    pub fn has_brief_from_elsewhere(&self, id: ConversationId, chat: ChatId) -> Result<bool> {
        let sql = format!(
            "SELECT brief NOT NULL AND (
                EXISTS (SELECT 1 FROM turns WHERE session = own.session AND {HAS_RUN} AND {NO_BRIEF} AND NOT {OF_CHAT})
                OR EXISTS (SELECT 1 FROM conversations WHERE session = own.session AND lineage NOT NULL))
             FROM conversations AS own WHERE id = ?1"
        );
        self.one(&sql, params![id, chat], value)
    }

    /// Returns the chat that had spoken in the conversation by then, unless several had.
    pub fn only_chat_of(&self, id: ConversationId, until: Time) -> Result<Option<ChatId>> {
        let sql = "SELECT iif(min(reply_to) = max(reply_to), min(reply_to), NULL) FROM turns
            WHERE conversation = ? AND created_at <= ? AND audience != 'nobody'";
        self.one(sql, params![id, until], value)
    }

    /// Returns the talk in which the turn's answer will be.
    pub fn talk_of_answer(&self, turn: &Turn) -> Result<Talk> {
        self.one("SELECT session, answer_to FROM turn_peers WHERE id = ?", [turn.id], |row| talk(row, 0))
    }

    /// Returns the deliveries of the files that the turn has sent.
    pub fn files_sent_by(&self, turn: TurnId) -> Result<Vec<DeliveryId>> {
        self.all("SELECT id FROM deliveries WHERE turn = ? AND content -> 'file' NOT NULL ORDER BY id", [turn], value)
    }

    /// Whether a later turn has gone on with this one.
    pub fn is_carried_on(&self, turn: &Turn) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM turns WHERE id > ?1 AND session = ?2 AND cause ->> 'carry_on' = ?1
            AND state != 'dropped')";
        self.one(sql, params![turn.id, turn.session], value)
    }

    /// Returns the notes that the daemon added to the turn's prompt.
    pub fn notes_of(&self, turn: TurnId) -> Result<String> {
        self.one("SELECT coalesce(notes, '') FROM turns WHERE id = ?", [turn], value)
    }
}
