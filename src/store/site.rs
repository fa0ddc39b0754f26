//! Records where the home is, and updates the database when the home has been moved or restored.

use std::path::PathBuf;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::columns::{Json, path};
use super::{Result, Store, value};
use crate::base::model::{Cause, ConversationId, CrewId, Time};
use crate::base::paths::Move;

/// Columns that hold one full path, each after its table.
const PATH_COLUMNS: [(&str, &str); 14] = [
    ("attachments", "path"),
    ("change_sets", "folder"),
    ("confirmed_setups", "repository"),
    ("conversations", "workspace"),
    ("hub_artifacts", "path"),
    ("hub_tasks", "workspace"),
    ("hub_workspaces", "path"),
    ("outbox_files", "path"),
    ("outbox_files", "workspace"),
    ("sessions", "workspace"),
    ("uploads", "path"),
    ("worktrees", "came_from"),
    ("worktrees", "folder"),
    ("worktrees", "origin"),
];
/// Columns of JSON or TOML, in which a full path may be one of the strings.
const TEXT_COLUMNS: [(&str, &str); 14] = [
    ("changes", "changes"),
    ("conversations", "lineage"),
    ("deliveries", "content"),
    ("file_jobs", "journal"),
    ("hub_tasks", "terms"),
    ("media_jobs", "request"),
    ("outbox_files", "file"),
    ("outbox_listings", "listing"),
    ("proposals", "memory"),
    ("questions", "subject"),
    ("rules", "rule"),
    ("schedules", "plan"),
    ("schedules", "source"),
    ("sends", "parcel"),
];

/// A home's location and its database file's identity, by which a later start can tell a move from a copy.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub root: PathBuf,
    /// The database file's inode and time of birth. A move keeps them, and a copy does not.
    pub database: (u64, Option<Time>),
}

impl Store {
    /// Returns where the home was last opened. It is `None` in a new home, and in one that a release before schema 4
    /// wrote last.
    pub fn site(&self) -> Result<Option<Site>> {
        Ok(self.one("SELECT site FROM home", [], value::<Option<Json<Site>>>)?.map(|Json(site)| site))
    }

    pub fn set_site(&self, site: &Site) -> Result<()> {
        self.run("UPDATE home SET site = ?, is_copy = 0", [Json(site)]).map(drop)
    }

    /// Whether this database was made by `wecrew backup`, and has not been taken into use since.
    pub fn is_backup(&self) -> Result<bool> {
        self.one("SELECT is_copy FROM home", [], value)
    }

    pub fn restored_at(&self) -> Result<Option<Time>> {
        self.one("SELECT restored_at FROM home", [], value)
    }

    /// Records a restore, and holds the queued turns, since the home that this one is a copy of may have run them.
    pub fn note_restore(&self, now: Time) -> Result<()> {
        self.run("UPDATE home SET restored_at = ?", [now])?;
        // The folders that they were about have moved on since the copy was made.
        self.run("DELETE FROM open_checkpoints", [])?;
        self.run("UPDATE file_jobs SET ended_at = ? WHERE ended_at IS NULL", [now])?;
        let sql = "UPDATE turns SET state = 'held', overdue = 1 WHERE state IN ('queued', 'urgent') AND cause != ?";
        self.run(sql, [Json(Cause::Brief)]).map(drop)
    }

    /// Returns the home folders that stored paths point into, recognised by a home's layout. The longest comes first.
    pub fn roots_in_paths(&self) -> Result<Vec<PathBuf>> {
        let sql = "WITH known (path, part) AS (
                SELECT path, format('/attachments/%d/%d/', crew, attachments.id)
                    FROM attachments JOIN chats ON chats.id = chat
                UNION ALL SELECT conversations.workspace, format('/guests/%d/chat-%d', crew, crew)
                    FROM conversations JOIN sessions ON sessions.id = session WHERE crew != 1
                UNION ALL SELECT child.lineage ->> 'fork', format('/sessions/%d/%d', parent.session, parent.id)
                    FROM conversations AS child, conversations AS parent WHERE child.lineage ->> 'fork' NOT NULL
                UNION ALL SELECT content ->> '$.file.path', '/spool/' FROM deliveries WHERE state NOT IN ('sent', 'dropped')
            )
            SELECT DISTINCT substr(path, 1, instr(path, part) - 1) AS root FROM known WHERE instr(path, part) > 1
            ORDER BY length(root) DESC";
        self.all(sql, [], |row| path(row, 0))
    }

    /// The places that the home has left since the conversation began, which its history may still name.
    pub fn old_homes_of(&self, conversation: ConversationId) -> Result<Vec<PathBuf>> {
        let sql = "SELECT root FROM old_homes WHERE left_at > (SELECT created_at FROM conversations WHERE id = ?)";
        self.all(sql, [conversation], |row| path(row, 0))
    }

    pub fn workspaces_by_crew(&self) -> Result<Vec<(CrewId, PathBuf)>> {
        let sql =
            "SELECT DISTINCT crew, conversations.workspace FROM conversations JOIN sessions ON sessions.id = session";
        self.all(sql, [], |row| Ok((row.get(0)?, path(row, 1)?)))
    }

    /// Rewrites the stored paths after the home has moved. A row stays as it is if another has the new path already.
    pub fn move_paths(&self, moved: &Move, now: Time) -> Result<()> {
        self.run("REPLACE INTO old_homes VALUES (?, ?)", params![moved.from.to_string_lossy(), now])?;
        let (prefixes, strings) = (moved.prefixes(), moved.string_openings());
        let swap = |text: &str| format!("?2 || substr({text}, length(?1) + 1)");
        let matches = |text: &str| format!("substr({text}, 1, length(?1)) = ?1");
        for (table, column) in PATH_COLUMNS {
            let sql = format!("UPDATE OR IGNORE {table} SET {column} = {} WHERE {}", swap(column), matches(column));
            self.run(&sql, params![prefixes[0], prefixes[1]])?;
        }
        let origin = "CAST(origin AS TEXT)";
        let sql = format!("UPDATE deliveries SET origin = CAST({} AS BLOB) WHERE {}", swap(origin), matches(origin));
        self.run(&sql, params![prefixes[0], prefixes[1]])?;
        for (table, column) in TEXT_COLUMNS {
            let sql =
                format!("UPDATE OR IGNORE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)");
            self.run(&sql, params![strings[0], strings[1]])?;
        }
        Ok(())
    }
}
