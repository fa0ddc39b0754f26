//! Reads the index that `omp stats` keeps. It is omp's, so it is never written.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::Result;
use super::columns::path;
use super::ledger::usage;
use crate::model::{Spending, Time};

pub fn spending(
    database: &Path,
    from: Time,
    to: Time,
    workspace_of: impl Fn(&Path) -> Option<PathBuf>,
) -> Result<Vec<Spending>> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = connection.prepare(
        "SELECT min(session_file), folder, provider || '/' || model,
                sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens), total(cost_total), 0
         FROM messages WHERE timestamp >= ? AND timestamp < ? GROUP BY folder, 3",
    )?;
    let rows = query.query_map([from, to], |row| {
        let workspace = workspace_of(&path(row, 0)?).unwrap_or(path(row, 1)?);
        Ok(Spending { session: None, workspace, model: row.get(2)?, usage: usage(row, 3)? })
    })?;
    rows.collect()
}
