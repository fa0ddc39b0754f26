//! Stores proposals for shared memories, what each conversation has been told, and the brief that one begins with.

use rusqlite::params;

use super::columns::{Json, json, signed};
use super::{Result, Store, value};
use crate::base::model::{Cause, Conversation, ConversationId, Memory, ProposalId, Time, TurnId};
use crate::base::redact::{redact_known, redact_to_names};

/// After so many briefs that came to nothing, a conversation is left to its agent's own compaction.
const MOST_BRIEFS: u32 = 2;

/// An addition to a shared memory that waits to be merged into it.
pub struct Proposal {
    pub id: ProposalId,
    pub turn: TurnId,
    pub text: String,
    /// How many merges have been begun for it.
    pub attempts: u32,
}

impl Store {
    pub fn add_proposal(&self, memory: &Memory, turn: TurnId, text: &str, due: Time) -> Result<()> {
        let sql = "INSERT INTO proposals (memory, turn, text, due_at) VALUES (?, ?, ?, ?)";
        self.run(sql, params![Json(memory), turn, redact_known(text), due]).map(drop)
    }

    pub fn next_merge(&self) -> Result<Option<(Memory, Time)>> {
        self.maybe("SELECT memory, due_at FROM proposals ORDER BY due_at LIMIT 1", [], |row| {
            Ok((json(row, 0)?, row.get(1)?))
        })
    }

    pub fn proposals(&self, memory: &Memory) -> Result<Vec<Proposal>> {
        self.all("SELECT id, turn, text, attempts FROM proposals WHERE memory = ? ORDER BY id", [Json(memory)], |row| {
            Ok(Proposal { id: row.get(0)?, turn: row.get(1)?, text: row.get(2)?, attempts: row.get(3)? })
        })
    }

    /// Counts an attempt to merge the memory's proposals. Unless it succeeds, the next is due at `again`.
    pub fn attempt_merge(&self, memory: &Memory, again: Time) -> Result<()> {
        let sql = "UPDATE proposals SET attempts = attempts + 1, due_at = ? WHERE memory = ?";
        self.run(sql, params![again, Json(memory)]).map(drop)
    }

    pub fn remove_proposals(&self, memory: &Memory, last: ProposalId) -> Result<()> {
        self.run("DELETE FROM proposals WHERE memory = ? AND id <= ?", params![Json(memory), last]).map(drop)
    }

    pub fn told(&self, conversation: ConversationId) -> Result<Vec<(String, String)>> {
        self.all("SELECT topic, text FROM told WHERE conversation = ?", [conversation], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    pub fn set_told(&self, conversation: ConversationId, topic: &str, text: &str) -> Result<()> {
        self.run("REPLACE INTO told VALUES (?, ?, ?)", params![conversation, topic, text]).map(drop)
    }

    pub fn save_notes(&self, turn: TurnId, notes: &str) -> Result<()> {
        self.run("UPDATE turns SET notes = ? WHERE id = ?", params![notes, turn]).map(drop)
    }

    pub fn is_brief_due(&self, conversation: ConversationId, most_tokens: u64) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM conversations AS own WHERE id = ?1 AND ended_at IS NULL
            AND state ->> 'context_tokens' > ?2
            AND (SELECT count(*) FROM turns WHERE session = own.session AND conversation = ?1 AND cause = ?3) < ?4)";
        self.one(sql, params![conversation, signed(most_tokens), Json(Cause::Brief), MOST_BRIEFS], value)
    }

    /// Replaces a conversation with a fresh one, which begins with `brief` and takes over the waiting turns.
    pub fn renew_conversation(&self, id: ConversationId, brief: &str, now: Time) -> Result<()> {
        self.atomically(|| {
            // Meanwhile the person may have begun a fresh one themselves.
            if self.run("UPDATE conversations SET ended_at = ? WHERE id = ? AND ended_at IS NULL", params![now, id])?
                == 0
            {
                return Ok(());
            }
            let old = self.conversation(id)?;
            let new = self.conversation_in(old.session, &old.workspace, now)?.id;
            self.take_over(&old, new, Some(brief), now)
        })
    }

    /// Ends a conversation, and gives the turns that wait for it to another.
    pub fn take_over(&self, old: &Conversation, new: ConversationId, brief: Option<&str>, now: Time) -> Result<()> {
        self.end_conversation(old.id, now)?;
        self.run("UPDATE conversations SET brief = ? WHERE id = ?", params![brief.map(redact_to_names), new])?;
        let sql = "UPDATE turns SET conversation = ? WHERE session = ? AND state IN ('queued', 'urgent', 'held') AND conversation = ?";
        self.run(sql, params![new, old.session, old.id]).map(drop)
    }

    pub fn brief_of(&self, conversation: ConversationId) -> Result<Option<String>> {
        self.one("SELECT brief FROM conversations WHERE id = ?", [conversation], value)
    }

    /// Returns the conversation's brief, but only until a turn has been answered in it, as the agent's history then has
    /// it.
    pub fn brief_for(&self, conversation: ConversationId) -> Result<Option<String>> {
        let sql = "SELECT brief FROM conversations AS own WHERE id = ?1 AND brief NOT NULL
            AND NOT EXISTS (SELECT 1 FROM turns WHERE session = own.session AND conversation = ?1 AND state = 'done')";
        self.maybe(sql, [conversation], value)
    }
}
