//! Reads the list of sessions in WorkBuddy's own database, which is never written to.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags, Row};

use super::{Error, Result, blocking};
use crate::base::paths::user_home;

const FILE: &str = ".workbuddy/workbuddy.db";
const FINISHED: [&str; 8] = ["completed", "failed", "cancelled", "idle", "stopped", "archived", "terminated", "error"];

/// A session in the app's list.
pub struct ListedSession {
    pub id: String,
    pub folder: PathBuf,
    /// In lower case.
    pub status: String,
}

impl ListedSession {
    /// Whether nothing runs in it. A status that we do not know counts as work.
    pub fn is_finished(&self) -> bool {
        FINISHED.contains(&self.status.as_str())
    }
}

/// Lists the sessions that have not been deleted, the newest first. Returns `None` if there is no database yet.
pub async fn listed_sessions() -> Result<Option<Vec<ListedSession>>> {
    blocking(|| {
        let file = user_home().join(FILE);
        let read = || -> rusqlite::Result<Vec<ListedSession>> {
            let database = Connection::open_with_flags(&file, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
            database.busy_timeout(Duration::from_secs(5))?;
            let sql = "SELECT id, cwd, status FROM sessions WHERE deleted_at IS NULL ORDER BY rowid DESC";
            database.prepare(sql)?.query_map([], session)?.collect()
        };
        file.exists().then(read).transpose().map_err(|error| Error::NotUnderstood(format!("~/{FILE}: {error}")))
    })
    .await
}

fn session(row: &Row) -> rusqlite::Result<ListedSession> {
    let text = |column| row.get::<_, Option<String>>(column).map(Option::unwrap_or_default);
    Ok(ListedSession { id: text(0)?, folder: text(1)?.into(), status: text(2)?.trim().to_lowercase() })
}
