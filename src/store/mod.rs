//! The SQLite database that holds wecrew's state, and all the SQL that reads and writes it.
//!
//! Calls are synchronous, as a commit to the write-ahead log takes tens of microseconds. Each method is atomic, and
//! `Store::atomically` makes several of them so. A commit outlasts a power cut once `Store::synced` has returned.
//!
//! What agents and tools have written is masked on its way in. What a person has written is not, since it must run as
//! it is.

mod acceptance;
mod approvals;
mod attachments;
mod bindings;
mod blockage;
mod briefs;
mod calls;
mod changed_files;
mod changes;
mod chats;
mod checkpoints;
mod chunks;
mod columns;
mod confinement;
mod deliveries;
mod documents;
mod file_jobs;
mod hub;
mod ledger;
mod line_search;
mod lines;
mod media;
mod members;
mod memory;
mod messages;
mod migrate;
mod outbox;
mod page_chats;
mod providers;
mod pulling;
mod questions;
mod readings;
mod rescue;
mod retry;
mod schedules;
mod sends;
mod sessions;
mod settings;
mod shell_runs;
mod site;
mod surveys;
mod syncing;
mod task_history;
mod tasks;
mod team;
mod tickets;
mod tokens;
mod turns;
mod waiting;
mod workbuddy;
mod worktrees;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::ReentrantMutex;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use tokio::sync::watch;

pub use blockage::Blockage;
use blockage::LOCK_WAIT;
pub use changed_files::{FileCounts, FileFilter};
pub use changes::PastCall;
pub use checkpoints::OpenCheckpoint;
pub use chunks::Chunk;
pub use documents::{IndexedDocument, NewDocument};
pub use hub::TaskFilter;
pub use line_search::{LineWords, SessionWords};
pub use lines::TalkSummary;
pub use memory::Proposal;
pub use migrate::{is_from_newer_release, snapshot};
pub use pulling::PullWorker;
pub use questions::NewQuestion;
pub use readings::{Outdated, ReaderSetup};
pub use retry::{STORE_RETRY, persist};
pub use rusqlite::Error;
pub use sessions::SessionSummary;
pub use shell_runs::ShellRun;
pub use site::Site;
pub use surveys::{ConversationSummary, TimedSpending};
pub use task_history::{ListPart, Listed, TaskNote};
pub use tasks::{Clock, NewTask};
pub use team::CrewChange;
pub use turns::NewTurn;
pub use waiting::Backlog;
pub use workbuddy::{NativeSession, Wake};

/// The result of a database call, whose error is SQLite's.
pub type Result<T> = std::result::Result<T, Error>;

/// A handle to the database. Its clones share one connection, and each file of this module adds a topic's methods.
#[derive(Clone)]
pub struct Store {
    connection: Arc<ReentrantMutex<Connection>>,
    changes: watch::Sender<()>,
    blockage: watch::Sender<Option<Blockage>>,
    progress: Arc<tokio::sync::Mutex<syncing::Progress>>,
}

impl Store {
    pub fn open(path: &Path) -> anyhow::Result<Store> {
        use std::os::unix::fs::OpenOptionsExt;
        // It holds tokens. SQLite gives its side files the same mode.
        std::fs::File::options().create(true).append(true).mode(0o600).open(path)?;
        Self::prepare(Connection::open(path)?)
    }

    /// Opens a separate read-only connection, which blocks no other user of the database.
    pub fn for_reading(path: &Path) -> Result<Store> {
        Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY).map(Self::on)
    }

    #[cfg(test)]
    pub fn in_memory() -> Store {
        Self::prepare(Connection::open_in_memory().unwrap()).unwrap()
    }

    fn prepare(mut connection: Connection) -> anyhow::Result<Store> {
        connection.busy_timeout(LOCK_WAIT)?;
        connection.set_prepared_statement_cache_capacity(160);
        // Otherwise a statement with a bound `LIMIT` is compiled again at every use.
        connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        // Without it, a sync on macOS leaves the data in the drive's cache.
        connection.pragma_update(None, "fullfsync", true)?;
        migrate::run(&mut connection)?;
        connection.execute_batch(
            "PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 8388608;",
        )?;
        Ok(Self::on(connection))
    }

    fn on(connection: Connection) -> Store {
        let (changes, blockage, progress) = Default::default();
        Store { connection: Arc::new(connection.into()), changes, blockage, progress }
    }

    /// Returns the database's path with an ending added, or nothing if it is in memory.
    fn beside(&self, ending: &str) -> Option<PathBuf> {
        self.connection.lock().path().filter(|path| !path.is_empty()).map(|path| format!("{path}{ending}").into())
    }

    /// Checks the database for corruption, which reads all of it.
    pub fn check_integrity(&self) -> anyhow::Result<()> {
        let verdict: String = self.one("PRAGMA quick_check(1)", [], value)?;
        anyhow::ensure!(verdict == "ok", "{}", verdict.replace('\n', " "));
        Ok(())
    }

    /// Returns a receiver that is notified after any write by this process. Whoever then reads waits for that write's
    /// transaction to end.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Runs `work` in a transaction, so that all of its changes are kept or none. Calls may nest.
    pub fn atomically<T, E: From<Error>>(
        &self,
        work: impl FnOnce() -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let connection = self.connection.lock();
        let (begin, commit, undo) = match connection.is_autocommit() {
            true => ("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"),
            false => ("SAVEPOINT part", "RELEASE part", "ROLLBACK TO part; RELEASE part"),
        };
        self.attempt(|connection| connection.prepare_cached(begin)?.execute([]))?;
        let mut unless_committed = Undo { connection: &connection, sql: Some(undo) };
        let value = work()?;
        self.attempt(|connection| connection.prepare_cached(commit)?.execute([]))?;
        unless_committed.sql = None;
        if self.blockage.borrow().is_some() {
            connection.busy_timeout(LOCK_WAIT)?;
        }
        Ok(value)
    }

    /// Executes a statement, and returns the number of rows changed.
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        let changed = self.attempt(|connection| connection.prepare_cached(sql)?.execute(params))?;
        self.changes.send_if_modified(|()| changed > 0);
        Ok(changed)
    }

    /// Executes an `INSERT`, and returns the new row's id.
    fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        self.attempt(|connection| connection.prepare_cached(sql)?.insert(params))
            .inspect(|_| self.changes.send_replace(()))
    }

    /// Runs a query and reads its first row. A write made this way needs `atomically`, or a failed commit would go
    /// unseen.
    fn one<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row) -> Result<T>) -> Result<T> {
        self.attempt(|connection| connection.prepare_cached(sql)?.query_row(params, read))
    }

    fn maybe<T>(&self, sql: &str, params: impl Params, read: impl FnOnce(&Row) -> Result<T>) -> Result<Option<T>> {
        self.one(sql, params, read).optional()
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.attempt(|connection| connection.prepare_cached(sql)?.query_map(params, read)?.collect())
    }
}

/// Reads a row of one column.
fn value<T: rusqlite::types::FromSql>(row: &Row) -> Result<T> {
    row.get(0)
}

/// A guard that rolls a transaction back, on an error and on a panic alike.
struct Undo<'a> {
    connection: &'a Connection,
    sql: Option<&'static str>,
}

impl Drop for Undo<'_> {
    fn drop(&mut self) {
        // After some errors, a full disk among them, SQLite has already rolled back.
        if let Some(sql) = self.sql.filter(|_| !self.connection.is_autocommit())
            && let Err(error) = self.connection.execute_batch(sql)
        {
            tracing::error!("could not roll back: {error}");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{Name, OWNER_CREW};

    #[test]
    fn a_failed_part_is_undone_and_the_rest_is_kept() {
        let store = Store::in_memory();
        let add = |name| store.add_session(OWNER_CREW, &Name::parse(name).unwrap(), "");
        store
            .atomically(|| {
                add("kept")?;
                assert!(store.atomically(|| add("undone").and_then(|_| add("KEPT"))).is_err());
                Result::Ok(())
            })
            .unwrap();
        let names: Vec<_> = store.sessions_of(OWNER_CREW, 9).unwrap().into_iter().map(|row| row.session.name).collect();
        assert_eq!(names, ["default", "kept"]);
    }
}
