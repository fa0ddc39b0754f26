//! Stores what each outbox held before a turn, and which of its files agents have written.

use std::path::Path;

use rusqlite::params;

use super::columns::{Json, json, path, path_text};
use super::{Result, Store};
use crate::base::model::{Deliverable, OutboxListing, SessionId};

impl Store {
    /// Whether the file at this path has been queued for a chat.
    pub fn is_sent_from(&self, path: &Path) -> Result<bool> {
        self.one(
            "SELECT EXISTS (SELECT 1 FROM deliveries WHERE origin = ?)",
            [path.as_os_str().as_encoded_bytes()],
            super::value,
        )
    }

    pub fn outbox_listing(&self, session: SessionId) -> Result<Option<OutboxListing>> {
        self.maybe("SELECT listing FROM outbox_listings WHERE session = ?", [session], |row| json(row, 0))
    }

    pub fn save_outbox_listing(&self, session: SessionId, listing: &OutboxListing) -> Result<()> {
        self.run("INSERT OR REPLACE INTO outbox_listings VALUES (?, ?)", params![session, Json(listing)]).map(drop)
    }

    pub fn deliverables(&self, workspace: &Path) -> Result<Vec<Deliverable>> {
        self.all("SELECT file FROM outbox_files WHERE workspace = ?", [path_text(workspace)], |row| json(row, 0))
    }

    pub fn save_deliverable(&self, workspace: &Path, file: &Deliverable) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO outbox_files VALUES (?, ?, ?)";
        self.run(sql, params![path_text(workspace), file.path, Json(file)]).map(drop)
    }

    pub fn forget_deliverable(&self, workspace: &Path, file: &Deliverable) -> Result<()> {
        let sql = "DELETE FROM outbox_files WHERE workspace = ? AND path = ? AND file = ?";
        self.run(sql, params![path_text(workspace), file.path, Json(file)]).map(drop)
    }

    /// Returns every folder that an agent has been started in.
    pub fn all_workspaces(&self) -> Result<Vec<std::path::PathBuf>> {
        self.all("SELECT DISTINCT workspace FROM conversations", [], |row| path(row, 0))
    }
}
