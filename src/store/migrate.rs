//! Migrates a database to this release's schema, and copies one. `PRAGMA user_version` counts the steps applied.

use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use rusqlite::{Connection, OpenFlags};

const STEPS: &[&str] = &[
    include_str!("migrations/001_first.sql"),
    include_str!("migrations/002_sending.sql"),
    include_str!("migrations/003_brakes.sql"),
    include_str!("migrations/004_homes.sql"),
    include_str!("migrations/005_confinement.sql"),
    include_str!("migrations/006_readings.sql"),
    include_str!("migrations/007_checkpoints.sql"),
    include_str!("migrations/008_providers.sql"),
    include_str!("migrations/009_shell.sql"),
    include_str!("migrations/010_page.sql"),
    include_str!("migrations/011_task_history.sql"),
    include_str!("migrations/012_hub.sql"),
    include_str!("migrations/013_agents.sql"),
];

pub fn run(connection: &mut Connection) -> anyhow::Result<()> {
    // A database in use always has a write-ahead log, and the copies that any release makes have none.
    let journal: String = connection.pragma_query_value(None, "journal_mode", |row| row.get(0))?;
    let is_copy = steps_done(connection)? > 0 && journal == "delete";
    apply(connection, STEPS)?;
    if is_copy {
        connection.execute("UPDATE home SET is_copy = 1", [])?;
    }
    Ok(connection.pragma_update(None, "journal_mode", "WAL")?)
}

pub fn is_from_newer_release(database: &Path) -> bool {
    open_existing(database).and_then(|connection| steps_done(&connection)).is_ok_and(|done| done > STEPS.len())
}

/// Makes a consistent copy of a database, whoever is writing to it. The original is not changed, whichever release it
/// is from.
pub fn snapshot(database: &Path, to: &Path) -> anyhow::Result<()> {
    copy(&open_existing(database)?, to)
}

fn apply(connection: &mut Connection, steps: &[&str]) -> anyhow::Result<()> {
    let done = steps_done(connection)?;
    ensure!(done <= steps.len(), "it was written by a newer wecrew and was left untouched; upgrade wecrew");
    if (1..steps.len()).contains(&done) {
        let before = format!("{}.v{done}", connection.path().unwrap_or_default());
        copy(connection, before.as_ref()).with_context(|| format!("cannot back it up to {before} before upgrading"))?;
    }
    for (number, step) in (1u32..).zip(steps).skip(done) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(step)?;
        transaction.pragma_update(None, "user_version", number)?;
        transaction.commit()?;
    }
    Ok(())
}

/// Opens a database without creating it. It is not opened read-only, which would leave SQLite's side files behind.
fn open_existing(database: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    connection.busy_timeout(Duration::from_secs(10)).map(|()| connection)
}

fn steps_done(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0)).map(|done: u32| done as usize)
}

fn copy(connection: &Connection, to: &Path) -> anyhow::Result<()> {
    // It holds tokens, and SQLite would make it readable by all.
    let file = std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(to)?;
    connection.execute("VACUUM INTO ?", [to.to_str().context("the path is not UTF-8")?])?;
    Ok(file.sync_all()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upgrade_begins_with_a_copy_and_does_not_begin_without_one() {
        let folder = tempfile::tempdir().unwrap();
        let (path, before) = (folder.path().join("db"), folder.path().join("db.v1"));
        let steps = ["CREATE TABLE a (x); INSERT INTO a VALUES (7)", "DROP TABLE a"];
        let mut connection = Connection::open(&path).unwrap();
        apply(&mut connection, &steps[..1]).unwrap();

        std::fs::create_dir(&before).unwrap();
        assert!(apply(&mut connection, &steps).is_err() && steps_done(&connection) == Ok(1));
        std::fs::remove_dir(&before).unwrap();
        apply(&mut connection, &steps).unwrap();
        let old = open_existing(&before).unwrap();
        assert_eq!((steps_done(&connection), steps_done(&old)), (Ok(2), Ok(1)));
        assert_eq!(old.query_row("SELECT x FROM a", [], |row| row.get(0)), Ok(7));
    }
}
