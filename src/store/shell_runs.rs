//! Stores the shell commands that run beside an agent, so that they can be stopped, undone and told from a turn's work.

use std::path::{Path, PathBuf};

use rusqlite::{Row, params};

use super::columns::{Json, json, path, path_text};
use super::{PastCall, Result, Store, value};
use crate::base::model::{Head, ObjectId, QuestionId, SessionId, ShellRunId, Time, ToolEffect};
use crate::base::redact::redact;

const RUN: &str = "SELECT id, session, folder, command, question, began_at, commits, head, ended_at FROM shell_runs";

/// One shell command of the owner's, as it is stored.
#[derive(Clone)]
pub struct ShellRun {
    pub id: ShellRunId,
    pub session: SessionId,
    pub folder: PathBuf,
    /// Its text, with secrets masked.
    pub command: String,
    pub question: Option<QuestionId>,
    /// When it began. It is set only for a command that may write files.
    pub began_at: Option<Time>,
    /// The checkpoint from before it.
    pub commit: Option<ObjectId>,
    pub head: Option<Head>,
    pub ended_at: Option<Time>,
}

impl ShellRun {
    /// Describes it as a call that may account for changed files, if it may have changed any.
    pub fn as_call(&self) -> Option<PastCall> {
        let effects = vec![ToolEffect::Shell { command: self.command.clone(), cwd: None }];
        let (workspace, began, ended) = (self.folder.clone(), self.began_at?, self.ended_at);
        Some(PastCall { key: String::new(), workspace, effects, began, ended })
    }
}

fn shell_run(row: &Row) -> Result<ShellRun> {
    Ok(ShellRun {
        id: row.get(0)?,
        session: row.get(1)?,
        folder: path(row, 2)?,
        command: row.get(3)?,
        question: row.get(4)?,
        began_at: row.get(5)?,
        commit: json::<Vec<ObjectId>>(row, 6)?.pop(),
        head: json(row, 7)?,
        ended_at: row.get(8)?,
    })
}

impl Store {
    pub fn add_shell_run(&self, session: SessionId, folder: &Path, command: &str) -> Result<ShellRunId> {
        let sql = "INSERT INTO shell_runs (session, folder, command) VALUES (?, ?, ?)";
        self.insert(sql, params![session, path_text(folder), redact(command)]).map(ShellRunId)
    }

    pub fn shell_run(&self, id: ShellRunId) -> Result<ShellRun> {
        self.one(&format!("{RUN} WHERE id = ?"), [id], shell_run)
    }

    /// Notes that a command waits for this question. The session's agent does not, so its end leaves the question open.
    pub fn hold_shell_run(&self, id: ShellRunId, question: QuestionId) -> Result<()> {
        self.run("UPDATE questions SET session = NULL WHERE id = ?", [question])?;
        self.run("UPDATE shell_runs SET question = ? WHERE id = ?", params![question, id]).map(drop)
    }

    /// Notes that a command may write files from now on, with the checkpoint that has them as they were.
    pub fn begin_shell_run(&self, id: ShellRunId, before: Option<(ObjectId, Option<Head>)>, now: Time) -> Result<()> {
        let (commit, head) = before.unzip();
        let sql = "UPDATE shell_runs SET began_at = ?, commits = ?, head = ? WHERE id = ?";
        self.run(sql, params![now, Json(commit.as_slice()), Json(head.flatten()), id]).map(drop)
    }

    pub fn end_shell_run(&self, id: ShellRunId, at: Time) -> Result<()> {
        self.run("UPDATE shell_runs SET ended_at = ? WHERE id = ?", params![at, id]).map(drop)
    }

    /// Asks the session's commands to end, and returns whether it has any.
    pub fn stop_shell_runs(&self, session: SessionId) -> Result<bool> {
        Ok(self.run("UPDATE shell_runs SET is_stopped = 1 WHERE ended_at IS NULL AND session = ?", [session])? > 0)
    }

    pub fn stop_shell_run(&self, id: ShellRunId) -> Result<()> {
        self.run("UPDATE shell_runs SET is_stopped = 1 WHERE id = ?", [id]).map(drop)
    }

    pub fn is_shell_run_stopped(&self, id: ShellRunId) -> Result<bool> {
        self.one("SELECT is_stopped FROM shell_runs WHERE id = ?", [id], value)
    }

    /// Returns the commands that have not ended.
    pub fn open_shell_runs(&self) -> Result<Vec<ShellRun>> {
        self.all(&format!("{RUN} WHERE ended_at IS NULL"), [], shell_run)
    }

    /// Returns the commands that had not ended before that time.
    pub fn shell_runs_since(&self, from: Time) -> Result<Vec<ShellRun>> {
        self.all(&format!("{RUN} WHERE ended_at IS NULL OR ended_at >= ?"), [from], shell_run)
    }
}
