//! Stores the settings that the owner has accepted, and what the settings file said at the last clean stop.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Store};
use crate::base::model::Written;

impl Store {
    /// Returns the settings that the owner has accepted, or `None` before the first start.
    pub fn accepted_settings(&self) -> Result<Option<Written>> {
        self.maybe("SELECT accepted FROM settings", [], |row| json(row, 0))
    }

    pub fn accept_settings(&self, accepted: &Written) -> Result<()> {
        let sql = "INSERT INTO settings (id, accepted) VALUES (1, ?1) ON CONFLICT DO UPDATE SET accepted = ?1";
        self.run(sql, [Json(accepted)]).map(drop)
    }

    /// Returns what the settings file said when the daemon stopped. It is `None` while a daemon runs, and after one
    /// that did not stop cleanly.
    pub fn settings_at_stop(&self) -> Result<Option<Written>> {
        self.maybe("SELECT at_stop FROM settings WHERE at_stop NOT NULL", [], |row| json(row, 0))
    }

    pub fn set_settings_at_stop(&self, file: Option<&Written>) -> Result<()> {
        self.run("UPDATE settings SET at_stop = ?", params![file.map(Json)]).map(drop)
    }
}
