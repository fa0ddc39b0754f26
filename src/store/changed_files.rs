//! Stores the whole list of a turn's changed files, and reads the list of a turn or a task a page at a time.

use std::ops::Range;

use rusqlite::params;

use super::columns::{Json, count, json, signed};
use super::{Result, Store, value};
use crate::base::model::{FileChange, SessionId, TaskId, Time, TurnId};

/// The files of the turns `?1`, from the whole list where a turn has one. With `?2`, only those that a call named.
const FILES: &str = "WITH chosen AS (
        SELECT turn, session, made_at, EXISTS (SELECT 1 FROM changed_files WHERE turn = changes.turn) AS is_abridged
        FROM changes WHERE turn IN (SELECT value FROM json_each(?1))),
    every_file AS (
        SELECT session, made_at, changed_files.rowid AS position, path, is_named, change
        FROM chosen JOIN changed_files USING (turn)
        UNION ALL SELECT chosen.session, chosen.made_at, file.key, file.value ->> 'path',
            coalesce(file.value ->> 'evidence' = 'calls' OR file.value -> '$.evidence.call' NOT NULL, 0), file.value
        FROM chosen JOIN changes USING (turn), json_each(changes.changes, '$.files') AS file WHERE NOT is_abridged),
    files AS (SELECT * FROM every_file WHERE is_named OR NOT ?2)";

/// Selects changed files by the turns that changed them.
pub struct FileFilter {
    pub turns: Vec<TurnId>,
    /// Leaves out the files that none of a turn's calls named.
    pub only_named: bool,
}

/// How many files a filter selects, and how many more changed.
pub struct FileCounts {
    pub listed: usize,
    /// Those that the filter leaves out, and those of which only the number was stored.
    pub unlisted: usize,
    /// Those that may just as well be someone else's work.
    pub undecided: usize,
}

impl Store {
    pub fn add_changed_files(&self, turn: TurnId, files: &[FileChange]) -> Result<()> {
        let sql = "INSERT INTO changed_files VALUES (?, ?, ?, ?)";
        let add = |file: &FileChange| self.run(sql, params![turn, file.path, file.is_named(), Json(file)]).map(drop);
        self.atomically(|| files.iter().try_for_each(add))
    }

    pub fn has_changed_files(&self, turn: TurnId) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM changed_files WHERE turn = ?)", [turn], value)
    }

    /// Returns the turns that changed files for a task, however far it was handed down, and when each did.
    pub fn turns_with_changes(&self, task: TaskId) -> Result<Vec<(TurnId, Time)>> {
        let sql = "WITH RECURSIVE tree (task) AS (
                SELECT ?1 UNION SELECT id FROM tasks JOIN tree ON parent = tree.task WHERE worktree IS NOT 'reviewer')
            SELECT turn, made_at FROM changes
            WHERE turn IN (SELECT coalesce(merged_into, id) FROM turns WHERE task IN tree)";
        self.all(sql, [task], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn count_changed_files(&self, filter: &FileFilter) -> Result<FileCounts> {
        let sql = format!(
            "{FILES} SELECT (SELECT count(*) FROM (SELECT DISTINCT session, path FROM files)),
                (SELECT count(*) FROM (SELECT DISTINCT session, path FROM every_file)),
                coalesce(sum(iif(is_abridged, 0, changes.changes ->> 'unlisted')), 0),
                coalesce(sum(changes.changes ->> 'undecided'), 0)
            FROM chosen JOIN changes USING (turn)"
        );
        self.one(&sql, params![Json(&filter.turns), filter.only_named], |row| {
            let listed = count(row, 0)?;
            Ok(FileCounts { listed, unlisted: count(row, 1)? - listed + count(row, 2)?, undecided: count(row, 3)? })
        })
    }

    /// Returns a range of the files, by session and path. A file that several turns changed has all their diffs.
    pub fn changed_files(&self, filter: &FileFilter, range: Range<usize>) -> Result<Vec<(SessionId, FileChange)>> {
        let sql = format!(
            "{FILES} SELECT session, change FROM files WHERE (session, path) IN
                (SELECT DISTINCT session, path FROM files ORDER BY session, path LIMIT ?3 OFFSET ?4)
            ORDER BY session, path, made_at, position"
        );
        let (limit, offset) = (signed(range.len() as u64), signed(range.start as u64));
        let params = params![Json(&filter.turns), filter.only_named, limit, offset];
        let mut files = Vec::<(SessionId, FileChange)>::new();
        for (session, file) in self.all(&sql, params, |row| Ok((row.get(0)?, json::<FileChange>(row, 1)?)))? {
            match files.last_mut().filter(|(by, earlier)| *by == session && earlier.path == file.path) {
                Some((_, earlier)) => earlier.add(file),
                None => files.push((session, file)),
            }
        }
        Ok(files)
    }
}
