//! Syncs commits to the disk, for callers that are about to do something that a power cut must not undo.
//!
//! A commit only reaches the system's cache. SQLite could sync each one, but the daemon's one thread would wait for
//! every sync. So the write-ahead log is synced here, on another thread, and one sync serves all who wait for it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::{Blockage, Store, value};

/// How far the database is known to be on the disk.
#[derive(Default)]
pub struct Progress {
    /// The connection's count of changed rows at the last sync. What an earlier process left counts as not synced.
    rows: Option<u64>,
    has_failed: bool,
}

impl Store {
    /// Returns once all that has been committed so far is on the disk. A failed sync is a blockage, and is tried again.
    pub async fn synced(&self) {
        while self.sync().await.is_err() {
            tokio::time::sleep(crate::store::STORE_RETRY).await;
        }
    }

    /// Makes one try at what [`Store::synced`] does.
    pub async fn sync(&self) -> Result<(), Blockage> {
        let wanted = self.rows_changed();
        let mut progress = self.progress.lock().await;
        if progress.rows >= Some(wanted) {
            return Ok(());
        }
        let (store, rows, has_failed) = (self.clone(), self.rows_changed(), progress.has_failed);
        let sync = move || if has_failed { store.write_log_again() } else { store.sync_log() };
        let synced = tokio::task::spawn_blocking(sync).await.map_err(io::Error::from).flatten();
        *progress = Progress { rows: synced.is_ok().then_some(rows), has_failed: synced.is_err() };
        synced.map_err(|error| {
            tracing::error!("the database could not be synced: {error}");
            let blockage = Blockage::Disk(error.to_string());
            self.blockage.send_replace(Some(blockage.clone()));
            blockage
        })
    }

    fn rows_changed(&self) -> u64 {
        self.connection.lock().total_changes()
    }

    /// Syncs the write-ahead log. What has left the log was synced by the checkpoint that moved it. SQLite holds no
    /// lock on this file, so closing it here releases none.
    fn sync_log(&self) -> io::Result<()> {
        match self.beside("-wal").map(|log| sync_file(&log)) {
            Some(Err(error)) if error.kind() != ErrorKind::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    /// Writes the log's pages anew, into the database itself, with a checkpoint. After a failed sync the system takes
    /// the pages for written, and a second sync would prove nothing.
    fn write_log_again(&self) -> io::Result<()> {
        let is_busy: bool = self.one("PRAGMA wal_checkpoint(TRUNCATE)", [], value).map_err(io::Error::other)?;
        if is_busy { Err(ErrorKind::ResourceBusy.into()) } else { self.sync_log() }
    }
}

/// Syncs a file or folder. On macOS this is `F_FULLFSYNC`, or plain `fsync` on network file systems that lack it.
pub(super) fn sync_file(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    match file.sync_data() {
        Err(_) if cfg!(target_os = "macos") => Ok(nix::unistd::fsync(&file)?),
        synced => synced,
    }
}
