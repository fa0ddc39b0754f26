//! Finds out what one of the owner's own shell commands did to the files of a workspace.
//!
//! It is watched like a turn with a single call, so what an agent writes meanwhile is not taken for the command's work.

use std::path::PathBuf;
use std::sync::Arc;

use super::authors::{Authors, Circumstances};
use super::calls::Calls;
use super::compare::compare;
use crate::base::model::{ChangeSet, Head, Heads, ObjectId, Time, ToolUse};
use crate::store::{ShellRun, Store};
use crate::workspace::checkpoint::{Cover, Result, Snapshot, Workspace, blocking};

/// Tracks one command's changes to files. It holds the checkpoint from before the command.
pub struct CommandWatch {
    workspace: Workspace,
    before: Arc<Snapshot>,
    head: Option<Head>,
    calls: Calls,
}

impl CommandWatch {
    /// Takes the first checkpoint.
    pub async fn new(workspace: Workspace) -> Result<CommandWatch> {
        blocking(move || {
            let (before, head) = (workspace.checkpoint()?, workspace.head());
            Ok(CommandWatch { calls: Calls::new(workspace.root.clone()), workspace, before, head })
        })
        .await
    }

    /// Goes on from the checkpoint of a command that ended with an earlier daemon, at `died_at`.
    pub async fn resume(workspace: Workspace, run: &ShellRun, commit: ObjectId, died_at: Time) -> Result<CommandWatch> {
        let (mut calls, head) = (Calls::new(workspace.root.clone()), run.head.clone());
        calls.restore(run.began_at.unwrap_or_default(), Vec::from_iter(run.as_call()), Some(died_at));
        blocking(move || Ok(CommandWatch { before: Arc::new(workspace.load(commit)?), workspace, head, calls })).await
    }

    /// Returns the first checkpoint's commit, and what the project's repository had checked out then.
    pub fn before(&self) -> (ObjectId, Option<Head>) {
        (self.before.commit.id, self.head.clone())
    }

    pub fn cover(&self) -> Cover<'static> {
        Cover::new(&self.workspace.root, Some(self.before.clone()), |_, _| false)
    }

    /// Notes that the command begins. `written` is all the files that it writes, if that is known.
    pub fn note_start(&mut self, call: &ToolUse, written: Option<&[PathBuf]>) {
        self.calls.note_request(call);
        written.inspect(|files| self.calls.narrow(&call.id, files));
    }

    pub fn note_end(&mut self, call: &ToolUse) {
        self.calls.note_end(&call.id);
    }

    /// Takes the last checkpoint, and returns what `/undo` would take back.
    pub async fn finish(self, store: &Store, run: &ShellRun) -> Result<Option<ChangeSet>> {
        let CommandWatch { workspace, before, head, calls } = self;
        let (began_at, ended_at) = (calls.began, calls.died_at.unwrap_or_else(Time::now));
        let circumstances = Circumstances::of_command(store, run.id, began_at)?;
        let (owners, command) = (vec![run.session], Some(run.command.clone()));
        blocking(move || {
            let after = workspace.checkpoint_after(&before)?;
            let compared = compare(&workspace, &before, &after, &Authors::new(calls, circumstances));
            Ok(compared.is_worth_undoing().then(|| ChangeSet {
                edits: workspace.edits(compared.edits, [before.commit.id, after.commit.id]),
                owners,
                root: None,
                command,
                heads: Heads { before: head, after: workspace.head() },
                unrecorded: compared.unrecorded,
                began_at,
                ended_at,
            }))
        })
        .await
    }
}
