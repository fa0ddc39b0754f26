//! Brings a database up to this release. `PRAGMA user_version` counts the steps that it has had.

use anyhow::ensure;
use rusqlite::Connection;

const STEPS: &[&str] = &[include_str!("migrations/001_first.sql")];

pub fn run(connection: &mut Connection) -> anyhow::Result<()> {
    let done: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    ensure!(done as usize <= STEPS.len(), "it was written by a newer wecrew and was left untouched; upgrade wecrew");
    connection.pragma_update(None, "journal_mode", "WAL")?;
    for (number, step) in (1u32..).zip(STEPS).skip(done as usize) {
        let transaction = connection.transaction()?;
        transaction.execute_batch(step)?;
        transaction.pragma_update(None, "user_version", number)?;
        transaction.commit()?;
    }
    Ok(())
}
