//! Reads the index that `omp stats` keeps. It is omp's, so it is never written.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, params};

use super::Result;
use super::columns::{Json, path};
use super::ledger::usage;
use crate::base::model::{BorrowedTurn, Spending, Time};

pub fn spending(
    database: &Path,
    from: Time,
    to: Time,
    ours: &[BorrowedTurn],
    workspace_of: impl Fn(&Path) -> Option<PathBuf>,
) -> Result<Vec<Spending>> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = connection.prepare(
        // A subagent's transcript lies in a folder named after its parent's.
        "WITH ours AS MATERIALIZED (
             SELECT replace(value ->> 'history', '.jsonl', '') AS stem, value ->> 'from' AS began, value ->> 'to' AS ended
             FROM json_each(?3))
         SELECT min(session_file), folder, provider || '/' || model,
                sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens), total(cost_total), 0
         FROM messages WHERE timestamp >= ?1 AND timestamp < ?2
             AND NOT EXISTS (SELECT 1 FROM ours WHERE timestamp BETWEEN began AND ended AND instr(session_file, stem) = 1)
         GROUP BY folder, 3",
    )?;
    let rows = query.query_map(params![from, to, Json(ours)], |row| {
        let workspace = workspace_of(&path(row, 0)?).unwrap_or(path(row, 1)?);
        Ok(Spending { session: None, workspace, model: row.get(2)?, usage: usage(row, 3)? })
    })?;
    rows.collect()
}
