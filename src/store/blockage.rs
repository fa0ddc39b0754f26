//! Tracks whether the database takes writes, judging by the errors that its callers have met.

use std::time::Duration;

use rusqlite::{Connection, Error, ErrorCode};
use tokio::sync::watch;

use super::{Result, Store, value};

/// How long to wait for the database's lock. It is short, as the whole daemon waits meanwhile. Callers try again later.
pub const LOCK_WAIT: Duration = Duration::from_millis(500);

/// Why the database cannot be written for now.
#[derive(Clone, Debug, PartialEq)]
pub enum Blockage {
    /// Another program holds the lock.
    Locked,
    /// The disk is full, read-only or failing. Holds the error's message.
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
    /// Subscribes to the latest blockage, which stays until `note_unblocked`. Each failure notifies the receiver.
    pub fn blockage(&self) -> watch::Receiver<Option<Blockage>> {
        self.blockage.subscribe()
    }

    pub fn note_unblocked(&self) {
        self.blockage.send_replace(None);
    }

    /// Tests the database with a write that changes nothing, and yet needs the lock and the disk.
    pub fn try_write(&self) -> Result<()> {
        self.atomically(|| {
            let version: u32 = self.one("PRAGMA user_version", [], value)?;
            self.attempt(|connection| connection.pragma_update(None, "user_version", version))
        })
    }

    /// Runs a call on the connection, and records any blockage that it meets. After one, nobody waits for the lock
    /// until a transaction gets through, or all the retries together would stop the daemon.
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
