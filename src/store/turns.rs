//! Stores turns, and moves them from state to state as they are queued, run, merged and ended.

use std::path::Path;
use std::path::PathBuf;

use rusqlite::{Row, params};

use super::columns::{Json, json, path, path_text};
use super::{Result, Store, value};
use crate::base::model::{
    Audience, Cause, ChatId, Conversation, ConversationId, Person, PersonId, Request, SessionId, Spent, Thread, Time,
    Turn, TurnId, TurnState, Usage, Work,
};
use crate::base::redact::Redact;

pub(super) const TURN: &str =
    "SELECT turns.id, session, conversation, person, role, reply_to, cause, request, state, started_at, work, audience, task, sender, root
    FROM turns JOIN people ON people.id = person";

/// What it takes to store a turn: the request, who made it and why, and where it runs and is answered.
pub struct NewTurn<'a> {
    pub conversation: &'a Conversation,
    pub person: PersonId,
    pub reply_to: ChatId,
    pub cause: Cause,
    pub request: &'a Request,
    pub state: TurnState,
    pub thread: Thread,
}

pub(super) fn turn(row: &Row) -> Result<Turn> {
    Ok(Turn {
        id: row.get(0)?,
        session: row.get(1)?,
        conversation: row.get(2)?,
        person: Person { id: row.get(3)?, role: row.get(4)? },
        reply_to: row.get(5)?,
        cause: json(row, 6)?,
        request: json(row, 7)?,
        state: row.get(8)?,
        started_at: row.get(9)?,
        work: json::<Option<Work>>(row, 10)?.unwrap_or_default(),
        thread: Thread { audience: row.get(11)?, task: row.get(12)?, sender: row.get(13)?, root: row.get(14)? },
    })
}

impl Store {
    pub fn add_turn(&self, new: NewTurn, now: Time) -> Result<TurnId> {
        let NewTurn { conversation, person, reply_to, cause, request, state, thread } = new;
        // What a person typed in the tmux pane has run already.
        let request = if thread.sender.is_some() || cause == Cause::Terminal { &request.redacted() } else { request };
        self.atomically(|| {
            self.run(
                "UPDATE sessions SET messages = messages + ?, active_at = ? WHERE id = ?",
                params![cause != Cause::Agent, now, conversation.session],
            )?;
            self.insert(
                "INSERT INTO turns (session, conversation, person, reply_to, cause, request, state, created_at,
                 audience, task, sender, root, unsettled) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?10 NOT NULL)",
                params![
                    conversation.session,
                    conversation.id,
                    person,
                    reply_to,
                    Json(cause),
                    Json(request),
                    state,
                    now,
                    thread.audience,
                    thread.task,
                    thread.sender,
                    thread.root
                ],
            )
            .map(TurnId)
        })
    }

    pub fn turn(&self, id: TurnId) -> Result<Turn> {
        self.one(&format!("{TURN} WHERE turns.id = ?"), [id], turn)
    }

    /// Returns the session's turns in that state, the oldest first.
    pub fn turns_in(&self, session: SessionId, state: TurnState) -> Result<Vec<Turn>> {
        self.all(&format!("{TURN} WHERE session = ? AND state = ? ORDER BY turns.id"), params![session, state], turn)
    }

    pub fn turns_for(&self, chat: ChatId, state: TurnState) -> Result<Vec<Turn>> {
        self.all(&format!("{TURN} WHERE state = ? AND reply_to = ? ORDER BY turns.id"), params![state, chat], turn)
    }

    /// Returns the turn to run next: the oldest urgent one, or else the oldest queued one.
    pub fn next_turn(&self, session: SessionId) -> Result<Option<Turn>> {
        let sql = format!("{TURN} WHERE session = ? AND state = ? ORDER BY turns.id LIMIT 1");
        match self.maybe(&sql, params![session, TurnState::Urgent], turn)? {
            Some(urgent) => Ok(Some(urgent)),
            None => self.maybe(&sql, params![session, TurnState::Queued], turn),
        }
    }

    /// Returns the last turn that had begun by `at`, whether or not it was still running.
    pub fn latest_turn(&self, session: SessionId, at: Time) -> Result<Option<Turn>> {
        let sql =
            format!("{TURN} WHERE session = ? AND started_at <= ? ORDER BY started_at DESC, turns.id DESC LIMIT 1");
        self.maybe(&sql, params![session, at], turn)
    }

    pub fn running_turn(&self, session: SessionId) -> Result<Option<Turn>> {
        self.maybe(&format!("{TURN} WHERE session = ? AND state IN ('running', 'asking')"), [session], turn)
    }

    /// Returns the sessions that are in the middle of a turn, each with the folder that it runs in.
    pub fn folders_at_work(&self) -> Result<Vec<(SessionId, PathBuf)>> {
        let sql =
            "SELECT turns.session, workspace FROM turns CROSS JOIN conversations ON conversations.id = conversation
            WHERE turns.state IN ('running', 'asking')";
        self.all(sql, [], |row| Ok((row.get(0)?, path(row, 1)?)))
    }

    /// Returns the last turns that ran in a conversation, the oldest first.
    pub fn last_turns_in(&self, conversation: ConversationId, most: u32) -> Result<Vec<Turn>> {
        let sql = format!("{TURN} WHERE conversation = ? AND started_at NOT NULL ORDER BY turns.id DESC LIMIT ?");
        Ok(self.all(&sql, params![conversation, most], turn)?.into_iter().rev().collect())
    }

    pub fn has_turn_ended_since(&self, from: Time) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM turns WHERE ended_at >= ?)", [from], value)
    }

    pub fn queued_count(&self, session: SessionId) -> Result<u32> {
        self.one("SELECT count(*) FROM turns WHERE session = ? AND state IN ('queued', 'urgent')", [session], value)
    }

    pub fn sessions_with_open_turns(&self) -> Result<Vec<SessionId>> {
        let sql = "SELECT session FROM turns WHERE state IN ('queued', 'urgent', 'running', 'asking') GROUP BY 1 ORDER BY min(id)";
        self.all(sql, [], value)
    }

    /// Whether an answer for this chat is on its way without anyone's having to say more.
    pub fn is_working_for(&self, chat: ChatId) -> Result<bool> {
        self.one(
            "SELECT EXISTS (SELECT 1 FROM turns AS own WHERE state IN ('queued', 'urgent', 'running') AND reply_to = ?1
             AND audience != 'nobody'
                 AND NOT EXISTS (SELECT 1 FROM turns WHERE session = own.session AND state = 'asking'))
             OR EXISTS (SELECT 1 FROM turns INDEXED BY turns_unsettled WHERE unsettled AND reply_to = ?1
             AND audience != 'nobody' AND state NOT IN ('queued', 'urgent', 'running', 'asking', 'merged'))
             OR EXISTS (SELECT 1 FROM file_jobs WHERE ended_at IS NULL AND chat = ?1)
             OR EXISTS (SELECT 1 FROM media_jobs WHERE chat = ?1 AND state != 'done')",
            [chat],
            value,
        )
    }

    pub fn set_turn_state(&self, id: TurnId, state: TurnState) -> Result<()> {
        self.run("UPDATE turns SET state = ? WHERE id = ?", params![state, id]).map(drop)
    }

    /// Moves all of a session's turns that are in one state to another, and returns their number.
    pub fn move_turns(&self, session: SessionId, from: TurnState, to: TurnState) -> Result<usize> {
        self.run("UPDATE turns SET state = ? WHERE session = ? AND state = ?", params![to, session, from])
    }

    pub fn hold_as_overdue(&self, id: TurnId) -> Result<()> {
        self.run("UPDATE turns SET state = 'held', overdue = 1 WHERE id = ?", [id]).map(drop)
    }

    /// Holds, as overdue, people's own messages that were queued before `cutoff`. Tasks and schedules are left alone,
    /// as they keep their own time.
    pub fn hold_messages_queued_before(&self, cutoff: Time) -> Result<()> {
        let sql = "UPDATE turns SET state = 'held', overdue = 1
                   WHERE state IN ('queued', 'urgent') AND cause = ? AND created_at < ?";
        self.run(sql, params![Json(Cause::Message), cutoff]).map(drop)
    }

    pub fn sessions_with_overdue_turns(&self, chat: ChatId) -> Result<Vec<SessionId>> {
        self.all("SELECT DISTINCT session FROM turns WHERE state = 'held' AND reply_to = ? AND overdue", [chat], value)
    }

    pub fn note_overdue_told(&self, chat: ChatId, session: SessionId) -> Result<()> {
        let sql = "UPDATE turns SET overdue = 0 WHERE session = ? AND state = 'held' AND reply_to = ?";
        self.run(sql, params![session, chat]).map(drop)
    }

    pub fn start_turn(&self, id: TurnId, now: Time) -> Result<Turn> {
        self.atomically(|| {
            self.run("UPDATE turns SET state = 'running', started_at = ? WHERE id = ?", params![now, id])?;
            let turn = self.turn(id)?;
            turn.thread.task.map(|task| self.begin_task(task, now)).transpose()?;
            Ok(turn)
        })
    }

    /// Puts a turn that never reached its agent back in the queue, with those that were merged into it.
    pub fn requeue_turn(&self, turn: &Turn) -> Result<()> {
        let sql =
            "UPDATE turns SET state = 'queued', started_at = NULL, merged_into = NULL WHERE ?1 IN (id, merged_into)";
        self.atomically(|| self.run(sql, [turn.id]).and_then(|_| self.forget_given(turn.conversation)))
    }

    /// Whether any turn has begun in the conversation.
    pub fn has_history(&self, conversation: &Conversation) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM turns WHERE session = ? AND conversation = ? AND started_at NOT NULL)";
        self.one(sql, params![conversation.session, conversation.id], value)
    }

    /// Merges `input` into another turn, and widens that one's audience, as its answer must reach whoever waits for
    /// either.
    pub fn merge_turn(&self, input: &Turn, into: &mut Turn, now: Time) -> Result<()> {
        let heard = [input.thread.audience, into.thread.audience];
        let audience =
            [Audience::Chat, Audience::UnlessQuiet, Audience::Giver].into_iter().find(|one| heard.contains(one));
        let audience = audience.unwrap_or(Audience::Nobody);
        self.atomically(|| {
            input.thread.task.map(|task| self.begin_task(task, now)).transpose()?;
            self.run("UPDATE turns SET audience = ? WHERE id = ?", params![audience, into.id])?;
            self.run("UPDATE turns SET state = 'merged', merged_into = ? WHERE id = ?", [into.id, input.id])
        })?;
        into.thread.audience = audience;
        Ok(())
    }

    pub fn turns_merged_into(&self, id: TurnId) -> Result<Vec<Turn>> {
        self.all(&format!("{TURN} WHERE merged_into = ? ORDER BY turns.id"), [id], turn)
    }

    pub fn reword_turn(&self, id: TurnId, request: &Request) -> Result<()> {
        self.run("UPDATE turns SET request = ? WHERE id = ?", params![Json(request), id]).map(drop)
    }

    pub fn save_work(&self, id: TurnId, work: &Work) -> Result<()> {
        self.run("UPDATE turns SET work = ? WHERE id = ?", params![Json(work.redacted()), id]).map(drop)
    }

    /// Records a turn's result and the rest of its cost. A turn that used no model still gets a row in the ledger.
    pub fn end_turn(&self, turn: &Turn, state: TurnState, now: Time) -> Result<()> {
        self.atomically(|| {
            let sql = "UPDATE turns SET state = ?, work = ?, ended_at = ? WHERE id = ?";
            self.run(sql, params![state, Json(turn.work.redacted()), now, turn.id])?;
            let sql = "UPDATE sessions SET messages = messages + ? WHERE id = ?";
            self.run(sql, params![!turn.work.text().is_empty(), turn.session])?;
            let nothing = [Spent { model: None, usage: Usage::default() }];
            let spent = if turn.work.spent.is_empty() { &nothing[..] } else { &turn.work.spent };
            spent.iter().try_for_each(|spent| self.book(turn, spent, now))
        })
    }

    /// The turns that were running in that folder at that moment.
    pub fn turns_running_at(&self, workspace: &Path, at: Time) -> Result<Vec<Turn>> {
        let sql = format!(
            "{TURN} WHERE (ended_at >= ?2 OR state IN ('running', 'asking')) AND +started_at <= ?2
             AND (SELECT workspace FROM conversations WHERE id = conversation) = ?1"
        );
        self.all(&sql, params![path_text(workspace), at], turn)
    }
}
