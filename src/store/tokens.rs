//! Stores the HTTP server's tokens, of which only digests are kept.

use rusqlite::params;

use super::columns::{Json, json};
use super::{Result, Store};
use crate::base::model::{Time, TokenKind};

impl Store {
    pub fn add_token(&self, digest: &[u8], pass: TokenKind, now: Time) -> Result<()> {
        self.run("DELETE FROM passes WHERE expires_at <= ?", [now])?;
        self.run("INSERT INTO passes VALUES (?, ?, ?)", params![digest, Json(pass), now + pass.lifetime()]).map(drop)
    }

    pub fn pass(&self, digest: &[u8], now: Time) -> Result<Option<TokenKind>> {
        let sql = "SELECT pass FROM passes WHERE digest = ? AND expires_at > ?";
        self.maybe(sql, params![digest, now], |row| json(row, 0))
    }

    pub fn remove_token(&self, digest: &[u8]) -> Result<()> {
        self.run("DELETE FROM passes WHERE digest = ?", [digest]).map(drop)
    }
}
