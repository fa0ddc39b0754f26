//! Stores each chat's media inbox of clips, and the jobs that edit them.

use rusqlite::{Row, params};

use super::attachments::{ATTACHMENT, attachment};
use super::columns::{Json, json};
use super::{Result, Store, value};
use crate::base::model::{Attachment, AttachmentId, ChatId, EditRequest, MediaJob, MediaJobId, Time};

const JOB: &str = "SELECT id, chat, request FROM media_jobs";

fn job(row: &Row) -> Result<MediaJob> {
    Ok(MediaJob { id: row.get(0)?, chat: row.get(1)?, request: json(row, 2)? })
}

impl Store {
    pub fn add_clip(&self, attachment: AttachmentId) -> Result<()> {
        self.run("UPDATE attachments SET is_clip = 1 WHERE id = ?", [attachment]).map(drop)
    }

    /// Returns the chat's clips in order of arrival, including those that are still being downloaded.
    pub fn clips(&self, chat: ChatId) -> Result<Vec<Attachment>> {
        let sql = format!("{ATTACHMENT} WHERE chat = ? AND is_clip = 1 AND state != 'failed' ORDER BY id");
        self.all(&sql, [chat], attachment)
    }

    pub fn clips_used_since(&self, chat: ChatId, since: Time) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM attachments
                   WHERE chat = ? AND is_clip = 1 AND state != 'failed' AND used_at >= ?)";
        self.one(sql, params![chat, since], value)
    }

    /// Empties the chat's media inbox. The files stay, for the agent and for jobs that are under way.
    pub fn clear_clips(&self, chat: ChatId) -> Result<()> {
        self.run("UPDATE attachments SET is_clip = 0 WHERE chat = ? AND is_clip = 1", [chat]).map(drop)
    }

    /// Queues a media job, and deletes the chat's finished ones, since a follow-up needs only the newest job.
    pub fn add_media_job(&self, chat: ChatId, request: &EditRequest, now: Time) -> Result<()> {
        self.atomically(|| {
            self.run("DELETE FROM media_jobs WHERE chat = ? AND state = 'done'", [chat])?;
            self.run("INSERT INTO media_jobs (chat, request) VALUES (?, ?)", params![chat, Json(request)])?;
            let touch = "UPDATE attachments SET used_at = ? WHERE id = ?";
            request.clips.iter().try_for_each(|clip| self.run(touch, params![now, clip]).map(drop))
        })
    }

    /// Returns the chat's media jobs that are queued or running, in order.
    pub fn open_media_jobs(&self, chat: ChatId) -> Result<Vec<MediaJob>> {
        self.all(&format!("{JOB} WHERE chat = ? AND state != 'done' ORDER BY id"), [chat], job)
    }

    pub fn latest_media_job(&self, chat: ChatId) -> Result<Option<MediaJob>> {
        self.maybe(&format!("{JOB} WHERE chat = ? ORDER BY id DESC LIMIT 1"), [chat], job)
    }

    /// Marks a queued job as running. Returns false if it has been started before.
    pub fn start_media_job(&self, id: MediaJobId) -> Result<bool> {
        self.run("UPDATE media_jobs SET state = 'running' WHERE id = ? AND state = 'queued'", [id]).map(|rows| rows > 0)
    }

    /// Marks a job as done. Returns false if it has been stopped meanwhile.
    pub fn finish_media_job(&self, id: MediaJobId) -> Result<bool> {
        self.run("UPDATE media_jobs SET state = 'done' WHERE id = ?", [id]).map(|rows| rows > 0)
    }

    /// Deletes a job. Returns false if it has been stopped meanwhile.
    pub fn remove_media_job(&self, id: MediaJobId) -> Result<bool> {
        self.run("DELETE FROM media_jobs WHERE id = ?", [id]).map(|rows| rows > 0)
    }
}
