//! Stores the files that came with messages, and which turns refer to them.

use rusqlite::{Row, params};

use super::columns::{Json, json, path, path_text, signed, unsigned};
use super::{Result, Store, value};
use crate::base::model::{
    Attachment, AttachmentId, ChatId, CrewId, DocumentId, Download, MessageId, RemoteFile, SessionId, Time, TurnId,
};

pub(super) const ATTACHMENT: &str = "SELECT id, chat, remote, received_at, state, path, size FROM attachments";

pub(super) fn attachment(row: &Row) -> Result<Attachment> {
    let download = match row.get_ref(4)?.as_str()? {
        "pending" => Download::Pending,
        "saved" => Download::Saved { path: path(row, 5)?, size: unsigned(row, 6)? },
        _ => Download::Failed,
    };
    Ok(Attachment { id: row.get(0)?, chat: row.get(1)?, remote: json(row, 2)?, received_at: row.get(3)?, download })
}

impl Store {
    pub fn add_attachment(
        &self,
        chat: ChatId,
        message: MessageId,
        file: &RemoteFile,
        now: Time,
    ) -> Result<AttachmentId> {
        let sql = "INSERT INTO attachments (message, chat, remote, received_at, used_at) VALUES (?1, ?2, ?3, ?4, ?4)";
        self.insert(sql, params![message, chat, Json(file), now]).map(AttachmentId)
    }

    pub fn attachment(&self, id: AttachmentId) -> Result<Option<Attachment>> {
        self.maybe(&format!("{ATTACHMENT} WHERE id = ?"), [id], attachment)
    }

    pub fn attachments_of_message(&self, message: MessageId) -> Result<Vec<Attachment>> {
        self.all(&format!("{ATTACHMENT} WHERE message = ? ORDER BY id"), [message], attachment)
    }

    pub fn attachments_of_turn(&self, turn: TurnId) -> Result<Vec<Attachment>> {
        let sql = format!("{ATTACHMENT} JOIN turn_attachments ON attachment = id WHERE turn = ? ORDER BY id");
        self.all(&sql, [turn], attachment)
    }

    /// Returns the attachments of handled messages that no turn has taken yet.
    pub fn unclaimed_attachments(&self, chat: ChatId) -> Result<Vec<Attachment>> {
        let sql = format!(
            "{ATTACHMENT} WHERE chat = ? AND claimed = 0 AND state != 'failed'
             AND (SELECT state FROM messages WHERE id = message) = 'done' ORDER BY id"
        );
        self.all(&sql, [chat], attachment)
    }

    pub fn pending_attachments(&self) -> Result<Vec<Attachment>> {
        self.all(&format!("{ATTACHMENT} WHERE state = 'pending' ORDER BY id"), [], attachment)
    }

    pub fn attach(&self, turn: TurnId, attachment: AttachmentId, now: Time) -> Result<()> {
        self.atomically(|| {
            self.run("INSERT OR IGNORE INTO turn_attachments VALUES (?, ?)", params![turn, attachment])?;
            self.run("UPDATE attachments SET claimed = 1, used_at = ? WHERE id = ?", params![now, attachment]).map(drop)
        })
    }

    /// Whether a queued turn refers to it.
    pub fn is_attachment_awaited(&self, id: AttachmentId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM turn_attachments JOIN turns ON id = turn
                   WHERE attachment = ? AND state IN ('queued', 'urgent'))";
        self.one(sql, [id], value)
    }

    pub fn rename_attachment(&self, file: &Attachment) -> Result<()> {
        self.run("UPDATE attachments SET remote = ? WHERE id = ?", params![Json(&file.remote), file.id]).map(drop)
    }

    /// Records how the download went, and returns the sessions whose turns refer to the attachment.
    pub fn settle_attachment(&self, id: AttachmentId, download: &Download) -> Result<Vec<SessionId>> {
        let (state, path, size) = match download {
            Download::Pending => ("pending", None, None),
            Download::Saved { path, size } => ("saved", Some(path_text(path)), Some(signed(*size))),
            Download::Failed => ("failed", None, None),
        };
        self.run("UPDATE attachments SET state = ?, path = ?, size = ? WHERE id = ?", params![state, path, size, id])?;
        self.all(
            "SELECT DISTINCT session FROM turn_attachments JOIN turns ON id = turn WHERE attachment = ?",
            [id],
            value,
        )
    }

    /// Returns the attachments last used before `cutoff` to which no open turn, media job or conversation refers.
    pub fn forgotten_attachments(&self, cutoff: Time) -> Result<Vec<Attachment>> {
        let sql = format!(
            "{ATTACHMENT} WHERE used_at < ? AND NOT EXISTS (
                 SELECT 1 FROM turn_attachments JOIN turns ON turns.id = turn
                 JOIN conversations ON conversations.id = conversation
                 WHERE attachment = attachments.id AND turns.state != 'dropped' AND (conversations.ended_at IS NULL
                     OR turns.state IN ('queued', 'urgent', 'held', 'running', 'asking')))
             AND id NOT IN (SELECT value FROM media_jobs, json_each(request, '$.clips') WHERE state != 'done')"
        );
        self.all(&sql, [cutoff], attachment)
    }

    /// Returns the attachments that are uploads of one document of the crew's library, or of any.
    pub fn attachments_in_library(&self, crew: CrewId, only: Option<DocumentId>) -> Result<Vec<AttachmentId>> {
        let sql = "SELECT attachments.id FROM uploads JOIN attachments USING (path)
                   WHERE crew = ? AND document = coalesce(?, document)";
        self.all(sql, params![crew, only], value)
    }

    pub fn remove_attachment(&self, id: AttachmentId) -> Result<()> {
        self.run("DELETE FROM attachments WHERE id = ?", [id]).map(drop)
    }
}
