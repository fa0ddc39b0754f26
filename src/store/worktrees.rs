//! Stores the worktrees that wecrew has made, and the set-ups that the owner has confirmed for them.

use std::path::{Path, PathBuf};

use rusqlite::{Row, params};

use super::columns::{Json, json, path, path_text};
use super::{Result, Store, value};
use crate::base::model::{Base, CrewId, SessionId, Setup, Worktree, WorktreeId};

const WORKTREE: &str =
    "SELECT id, crew, session, kind, name, folder, origin, came_from, branch, start, base FROM worktrees";

fn worktree(row: &Row) -> Result<Worktree> {
    Ok(Worktree {
        id: row.get(0)?,
        crew: row.get(1)?,
        session: row.get(2)?,
        kind: row.get(3)?,
        name: row.get(4)?,
        folder: path(row, 5)?,
        origin: path(row, 6)?,
        came_from: row.get::<_, Option<String>>(7)?.map(PathBuf::from),
        branch: row.get(8)?,
        start: row.get(9)?,
        base: json(row, 10)?,
    })
}

impl Store {
    /// Stores a worktree that is about to be made. Its own `id` is not heeded.
    pub fn add_worktree(&self, new: &Worktree) -> Result<WorktreeId> {
        let Worktree { crew, session, kind, name, folder, origin, came_from, branch, start, .. } = new;
        let (folder, origin, came_from) = (path_text(folder), path_text(origin), came_from.as_deref().map(path_text));
        let sql = "INSERT INTO worktrees VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)";
        self.insert(sql, params![crew, session, kind, name, folder, origin, came_from, branch, start]).map(WorktreeId)
    }

    pub fn worktree(&self, id: WorktreeId) -> Result<Option<Worktree>> {
        self.maybe(&format!("{WORKTREE} WHERE id = ?"), [id], worktree)
    }

    /// Returns the worktree that this folder is in.
    pub fn worktree_at(&self, folder: &Path) -> Result<Option<Worktree>> {
        self.maybe(&format!("{WORKTREE} WHERE instr(? || '/', folder || '/') = 1"), [path_text(folder)], worktree)
    }

    pub fn worktrees_of(&self, crew: CrewId) -> Result<Vec<Worktree>> {
        self.all(&format!("{WORKTREE} WHERE crew = ? ORDER BY id"), [crew], worktree)
    }

    /// Returns the place in the project that a folder stands for. Outside worktrees, that is the folder itself.
    pub fn project_folder(&self, folder: &Path) -> Result<PathBuf> {
        match self.worktree_at(folder)? {
            Some(worktree) => self.project_folder(&worktree.in_origin(folder)),
            None => Ok(folder.to_owned()),
        }
    }

    pub fn set_base(&self, id: WorktreeId, base: Option<&Base>) -> Result<()> {
        self.run("UPDATE worktrees SET base = ? WHERE id = ?", params![base.map(Json), id]).map(drop)
    }

    /// Forgets a worktree. Those that were made from it now lead back to its own origin, as do the hub's artifacts.
    pub fn remove_worktree(&self, gone: &Worktree) -> Result<()> {
        let sql = "UPDATE worktrees SET origin = ?, came_from = ? WHERE origin = ?";
        self.run(
            sql,
            params![path_text(&gone.origin), gone.came_from.as_deref().map(path_text), path_text(&gone.folder)],
        )?;
        let sql = "UPDATE OR IGNORE hub_artifacts SET path = ?2 || substr(path, length(?1) + 1) WHERE instr(path, ?1 || '/') = 1";
        self.run(sql, [path_text(&gone.folder), path_text(&gone.origin)])?;
        self.forget_change_sets_in(&gone.folder)?;
        self.run("DELETE FROM worktrees WHERE id = ?", [gone.id]).map(drop)
    }

    pub fn wants_worktree(&self, session: SessionId) -> Result<bool> {
        self.one("SELECT wants_worktree FROM sessions WHERE id = ?", [session], value)
    }

    pub fn set_wants_worktree(&self, session: SessionId) -> Result<()> {
        self.run("UPDATE sessions SET wants_worktree = 1 WHERE id = ?", [session]).map(drop)
    }

    pub fn is_confirmed(&self, repository: &Path, setup: &Setup) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM confirmed_setups WHERE repository = ? AND setup = ?)";
        self.one(sql, params![path_text(repository), Json(setup)], value)
    }

    pub fn confirm_setup(&self, repository: &Path, setup: &Setup) -> Result<()> {
        self.run("REPLACE INTO confirmed_setups VALUES (?, ?)", params![path_text(repository), Json(setup)]).map(drop)
    }
}
