//! Stores pull workers and their leases on turns. A pull worker is a session whose agent fetches its own turns.

use std::time::Duration;

use rusqlite::params;

use super::columns::unsigned;
use super::{Result, Store, value};
use crate::base::model::{SessionId, TaskId, Time, TurnId};

/// A pull worker, with what the hub needs to decide whether to run the wake command for it.
pub struct PullWorker {
    pub session: SessionId,
    pub agent: Option<String>,
    /// Until this time it is expected to fetch turns without being woken.
    pub awake_until: Time,
    pub woken_for: Option<TurnId>,
}

impl Store {
    pub fn add_pull_worker(&self, session: SessionId) -> Result<()> {
        self.run("INSERT OR IGNORE INTO pull_workers (session) VALUES (?)", [session]).map(drop)
    }

    pub fn is_pull_worker(&self, session: SessionId) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM pull_workers WHERE session = ?)", [session], value)
    }

    pub fn pull_workers(&self) -> Result<Vec<PullWorker>> {
        let sql = "SELECT session, awake_until, woken_for, agent FROM pull_workers CROSS JOIN sessions ON id = session
                   WHERE removed_at IS NULL";
        self.all(sql, [], |row| {
            Ok(PullWorker {
                session: row.get(0)?,
                awake_until: row.get(1)?,
                woken_for: row.get(2)?,
                agent: row.get(3)?,
            })
        })
    }

    pub fn set_awake_until(&self, session: SessionId, until: Time) -> Result<()> {
        self.run("UPDATE pull_workers SET awake_until = ? WHERE session = ?", params![until, session]).map(drop)
    }

    pub fn set_woken_for(&self, session: SessionId, turn: Option<TurnId>) -> Result<()> {
        self.run("UPDATE pull_workers SET woken_for = ? WHERE session = ?", params![turn, session]).map(drop)
    }

    pub fn add_lease(&self, turn: TurnId, digest: &[u8]) -> Result<()> {
        self.run("INSERT INTO leases VALUES (?, ?)", params![turn, digest]).map(drop)
    }

    pub fn is_lease(&self, turn: TurnId, digest: &[u8]) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM leases WHERE turn = ? AND digest = ?)", params![turn, digest], value)
    }

    pub fn remove_lease(&self, turn: TurnId) -> Result<()> {
        self.run("DELETE FROM leases WHERE turn = ?", [turn]).map(drop)
    }

    pub fn time_left(&self, task: TaskId) -> Result<Duration> {
        self.one("SELECT time_left FROM tasks WHERE id = ?", [task], |row| unsigned(row, 0).map(Duration::from_millis))
    }
}
