//! Records which of the library's chunks and documents a conversation has had in its prompts.

use rusqlite::params;

use super::{Result, Store, value};
use crate::base::model::{ChunkId, ConversationId, DocumentId, Turn};

impl Store {
    pub fn given_chunks(&self, conversation: ConversationId) -> Result<Vec<ChunkId>> {
        self.all("SELECT chunk FROM given WHERE conversation = ? AND chunk IS NOT NULL", [conversation], value)
    }

    pub fn given_whole(&self, conversation: ConversationId) -> Result<Vec<DocumentId>> {
        self.all("SELECT document FROM given WHERE conversation = ? AND document IS NOT NULL", [conversation], value)
    }

    pub fn note_given(
        &self,
        turn: &Turn,
        chunks: &[ChunkId],
        whole: &[DocumentId],
        focus: Option<DocumentId>,
    ) -> Result<()> {
        let rows =
            chunks.iter().map(|chunk| (Some(chunk), None)).chain(whole.iter().map(|document| (None, Some(document))));
        for (chunk, document) in rows {
            self.run("INSERT INTO given VALUES (?, ?, ?)", params![turn.conversation, chunk, document])?;
        }
        self.run("UPDATE turns SET document = ? WHERE id = ?", params![focus, turn.id]).map(drop)
    }

    /// Forgets what the conversation has been given of the library, the memories and the crew's changes, so that it is
    /// given them again. After a compaction, for example, the agent has only a summary of them.
    pub fn forget_given(&self, conversation: ConversationId) -> Result<()> {
        self.run("DELETE FROM told WHERE conversation = ?", [conversation])?;
        self.run("UPDATE conversations SET heard = 0 WHERE id = ?", [conversation])?;
        self.run("DELETE FROM given WHERE conversation = ?", [conversation]).map(drop)
    }

    /// Returns the document, if any, that each of the last few turns of this one's conversation was about, newest
    /// first.
    pub fn recent_subjects(&self, turn: &Turn, most: u32) -> Result<Vec<Option<DocumentId>>> {
        self.all(
            "SELECT document FROM (SELECT * FROM turns WHERE session = ? AND started_at IS NOT NULL ORDER BY started_at DESC LIMIT ?)
             WHERE conversation = ?",
            params![turn.session, most, turn.conversation],
            value,
        )
    }
}
