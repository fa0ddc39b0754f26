//! Stores turns' first checkpoints, and the change sets that can be undone and redone.

use std::path::Path;

use rusqlite::{Row, params};

use super::columns::{Json, json, path, path_text};
use super::{Result, Store, value};
use crate::base::model::{
    ChangeSet, ChangeSetId, CrewId, Direction, Edits, Head, OWNER_CREW, ObjectId, Session, SessionId, StoredChangeSet,
    TaskId, Time, TurnId,
};

const CHANGE_SET: &str = "SELECT id, crew, folder, files, commits, owners, root, heads, unrecorded, began_at, ended_at, command FROM change_sets";
/// A condition for the sets that session `?1` of crew `?2` may turn, with `?3` for whether they are undone.
const OF_SESSION: &str = "is_undone = ?3 AND ?1 IN (SELECT value FROM json_each(owners)) AND crew = coalesce(?2, crew)";

/// The first checkpoint of a turn whose last one has yet to be taken.
#[derive(Clone)]
pub struct OpenCheckpoint {
    pub turn: TurnId,
    /// Its commit, and then those that hold files which others have saved since.
    pub commits: Vec<ObjectId>,
    pub head: Option<Head>,
}

fn change_set(row: &Row) -> Result<StoredChangeSet> {
    let edits = Edits { crew: row.get(1)?, folder: path(row, 2)?, files: json(row, 3)?, commits: json(row, 4)? };
    let (owners, unrecorded) = (json(row, 5)?, json(row, 8)?);
    Ok((
        row.get(0)?,
        ChangeSet {
            edits,
            owners,
            root: row.get(6)?,
            command: row.get(11)?,
            heads: json(row, 7)?,
            unrecorded,
            began_at: row.get(9)?,
            ended_at: row.get(10)?,
        },
    ))
}

impl Store {
    pub fn open_checkpoint(&self, crew: CrewId, OpenCheckpoint { turn, commits, head }: &OpenCheckpoint) -> Result<()> {
        self.run("REPLACE INTO open_checkpoints VALUES (?, ?, ?, ?)", params![turn, crew, Json(commits), Json(head)])
            .map(drop)
    }

    pub fn close_checkpoint(&self, turn: TurnId) -> Result<()> {
        self.run("DELETE FROM open_checkpoints WHERE turn = ?", [turn]).map(drop)
    }

    pub fn open_checkpoint_of(&self, session: SessionId) -> Result<Option<OpenCheckpoint>> {
        let sql = "SELECT turn, commits, head FROM open_checkpoints CROSS JOIN turns ON id = turn WHERE session = ? ORDER BY turn";
        self.maybe(sql, [session], |row| {
            Ok(OpenCheckpoint { turn: row.get(0)?, commits: json(row, 1)?, head: json(row, 2)? })
        })
    }

    /// Returns the sessions with a checkpoint or a file job that has yet to be finished.
    pub fn sessions_with_file_work(&self) -> Result<Vec<SessionId>> {
        let sql = "SELECT session FROM open_checkpoints CROSS JOIN turns ON id = turn
            UNION SELECT session FROM file_jobs WHERE ended_at IS NULL";
        self.all(sql, [], value)
    }

    /// Returns the session, and those that handed the task down to it.
    pub fn chain_of_givers(&self, session: SessionId, task: Option<TaskId>) -> Result<Vec<SessionId>> {
        let sql = "WITH RECURSIVE line (task) AS (SELECT ?2 UNION SELECT parent FROM tasks JOIN line ON id = line.task)
            SELECT ?1 UNION SELECT giver FROM tasks JOIN line ON id = line.task WHERE giver NOT NULL";
        self.all(sql, params![session, task], value)
    }

    /// Stores a change set that can next be turned in that direction.
    pub fn add_change_set(&self, set: &ChangeSet, next: Direction, now: Time) -> Result<()> {
        let ChangeSet {
            edits: Edits { crew, folder, files, commits },
            owners,
            root,
            command,
            heads,
            unrecorded,
            began_at,
            ended_at,
        } = set;
        let sql = "INSERT INTO change_sets VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let (folder, is_undone, lists) =
            (path_text(folder), next == Direction::Redo, (Json(commits), Json(unrecorded)));
        self.run(
            sql,
            params![
                crew,
                folder,
                Json(owners),
                root,
                is_undone,
                began_at,
                ended_at,
                now,
                Json(heads),
                lists.0,
                lists.1,
                Json(files),
                command
            ],
        )
        .map(drop)
    }

    /// Returns the sets that the session would turn next: its latest, and the others of the same work. The oldest is
    /// first. Only the owner's own sessions reach into another crew's folders.
    pub fn next_change_sets(&self, session: &Session, direction: Direction) -> Result<Vec<StoredChangeSet>> {
        let sql = format!(
            "WITH latest AS (SELECT id, root FROM change_sets WHERE {OF_SESSION} ORDER BY id DESC LIMIT 1)
             {CHANGE_SET} WHERE {OF_SESSION} AND (id IN (SELECT id FROM latest) OR root IN (SELECT root FROM latest)) ORDER BY id"
        );
        let crew = Some(session.crew).filter(|crew| *crew != OWNER_CREW);
        self.all(&sql, params![session.id, crew, direction == Direction::Redo], change_set)
    }

    /// Returns those of these change sets that still exist, the oldest first.
    pub fn change_sets(&self, ids: &[ChangeSetId]) -> Result<Vec<StoredChangeSet>> {
        self.all(
            &format!("{CHANGE_SET} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id"),
            [Json(ids)],
            change_set,
        )
    }

    pub fn remove_change_set(&self, id: ChangeSetId) -> Result<()> {
        self.run("DELETE FROM change_sets WHERE id = ?", [id]).map(drop)
    }

    /// Removes the change sets of a folder, and of the folders in it.
    pub fn forget_change_sets_in(&self, folder: &Path) -> Result<()> {
        self.run("DELETE FROM change_sets WHERE instr(folder || '/', ? || '/') = 1", [path_text(folder)]).map(drop)
    }

    pub fn forget_change_sets_before(&self, crew: CrewId, cutoff: Time) -> Result<()> {
        self.run("DELETE FROM change_sets WHERE crew = ? AND stored_at < ?", params![crew, cutoff]).map(drop)
    }

    /// Returns the commits that the crew's change sets, running turns and commands need, and those of all worktrees and jobs.
    pub fn commits_in_use(&self, crew: CrewId) -> Result<Vec<ObjectId>> {
        let sql = "SELECT json_quote(value) FROM open_checkpoints, json_each(commits) WHERE crew = ?1
            UNION SELECT json_quote(value) FROM change_sets, json_each(commits) WHERE crew = ?1
            UNION SELECT json_quote(value) FROM shell_runs, json_each(commits) WHERE ended_at IS NULL
            UNION SELECT json_quote(value) FROM worktrees, json_each(base, '$.commits')
            UNION SELECT json_quote(value) FROM file_jobs, json_tree(journal) WHERE ended_at IS NULL AND path LIKE '%.commits'";
        self.all(sql, [crew], |row| json(row, 0))
    }
}
