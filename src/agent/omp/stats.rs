//! Reads the index that `omp stats` keeps. It is omp's, so it is never written.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, Result, params};

use crate::base::model::{BorrowedTurn, Pricing, Spending, Time, Usage};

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
                sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), sum(cache_write_tokens), total(cost_total)
         FROM messages WHERE timestamp >= ?1 AND timestamp < ?2
             AND NOT EXISTS (SELECT 1 FROM ours WHERE timestamp BETWEEN began AND ended AND instr(session_file, stem) = 1)
         GROUP BY folder, 3",
    )?;
    let rows = query.query_map(params![from, to, serde_json::json!(ours).to_string()], |row| {
        let path = |column| row.get::<_, String>(column).map(PathBuf::from);
        let count = |column| row.get::<_, i64>(column).map(|count| count.max(0) as u64);
        let workspace = workspace_of(&path(0)?).unwrap_or(path(1)?);
        let usage = Usage {
            input: count(3)?,
            output: count(4)?,
            cache_read: count(5)?,
            cache_write: count(6)?,
            cost_usd: row.get(7)?,
            pricing: Pricing::Reported,
        };
        Ok(Spending { session: None, workspace, model: row.get(2)?, usage })
    })?;
    rows.collect()
}
