//! Whether the store takes writes, as far as its callers have found.

use std::time::Duration;

use rusqlite::{Connection, Error, ErrorCode};
use tokio::sync::watch;

use super::{Result, Store, value};

/// Short, because the whole daemon waits meanwhile. Callers try again later.
pub const LOCK_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq)]
pub enum Blockage {
    /// By another program.
    Locked,
    /// It is full, read-only or failing; in SQLite's words.
    Disk(String),
}

impl Blockage {
    pub fn of(error: &Error) -> Option<Blockage> {
        use ErrorCode::*;
        match error.sqlite_error_code()? {
            DatabaseBusy => Some(Blockage::Locked),
            DiskFull | SystemIoFailure | ReadOnly | CannotOpen => Some(Blockage::Disk(error.to_string())),
            _ => None,
        }
    }
}

impl Store {
    /// The latest, until `note_unblocked`. It rings at each failure.
    pub fn blockage(&self) -> watch::Receiver<Option<Blockage>> {
        self.blockage.subscribe()
    }

    pub fn note_unblocked(&self) {
        self.blockage.send_replace(None);
    }

    /// A write that changes nothing, and yet needs the lock and the disk.
    pub fn try_write(&self) -> Result<()> {
        self.atomically(|| {
            let version: u32 = self.one("PRAGMA user_version", [], value)?;
            self.attempt(|connection| connection.pragma_update(None, "user_version", version))
        })
    }

    /// Once a wait for the lock has been in vain, nobody waits again until a transaction gets through, or all the
    /// retries together would stop the daemon.
    pub(super) fn attempt<T>(&self, call: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let connection = self.connection.lock();
        let result = call(&connection);
        if let Some(blockage) = result.as_ref().err().and_then(Blockage::of) {
            connection.busy_timeout(Duration::ZERO)?;
            self.blockage.send_replace(Some(blockage));
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_is_waited_for_only_until_that_has_failed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let (store, other) = (Store::open(&path).unwrap(), Connection::open(&path).unwrap());
        let wait = || store.one::<u32>("PRAGMA busy_timeout", [], value).unwrap();
        other.execute_batch("BEGIN IMMEDIATE").unwrap();
        assert!(store.try_write().is_err());
        assert_eq!((store.blockage().borrow().clone(), wait()), (Some(Blockage::Locked), 0));
        drop(other);
        store.try_write().unwrap();
        assert_eq!(wait(), 500);
    }
}
