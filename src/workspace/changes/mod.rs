//! Finds out what a turn did to the files of its workspace.
//!
//! A checkpoint is taken before the turn's first tool call, and another as it ends. Of the files that differ, those
//! count that changed while one of the turn's calls could write them.

mod authors;
mod calls;
mod command;
mod compare;
mod detail;
mod patch;
pub mod picture;
pub mod render;
#[cfg(test)]
mod tests;
mod uncommitted;

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio::time::Instant;

use self::authors::{Author, Authors, Circumstances};
use self::calls::Calls;
pub use self::command::CommandWatch;
pub use self::patch::patch_between;
pub use self::uncommitted::uncommitted;
use super::checkpoint::{Cover, Error, Result, Snapshot, Workspace, blocking};
use crate::base::model::{
    ChangeSet, Changes, Direction, FileChange, Head, Heads, ObjectId, Time, ToolUse, Turn, TurnId,
};
use crate::store::{self, OpenCheckpoint, Store};

/// Tracks one turn's changes to files. It holds the turn's first checkpoint, and its calls.
pub struct Watch {
    pub calls: Calls,
    store: Store,
    /// The turn as it was when the watch began.
    pub turn: Turn,
    workspace: Result<Workspace>,
    /// Absent until the first checkpoint has been asked for.
    before: Option<Shared<BoxFuture<'static, Result<Before>>>>,
    /// The last call for which that checkpoint was updated.
    updated_for: Option<String>,
}

/// A turn's first checkpoint.
#[derive(Clone)]
struct Before {
    snapshot: Arc<Snapshot>,
    /// The commits of that checkpoint, and of those that have updated it.
    commits: Vec<ObjectId>,
    head: Option<Head>,
}

/// What a turn has done to its workspace.
#[derive(Default)]
pub struct Found {
    /// The turn under whose id the first checkpoint was stored.
    opened_for: Option<TurnId>,
    /// What people are shown.
    pub changes: Option<Changes>,
    /// Every changed file with its diff, if `changes` lacks some.
    whole_list: Vec<FileChange>,
    /// What `/undo` takes back.
    pub set: Option<ChangeSet>,
    /// Why neither is known, though the turn may have written something.
    pub trouble: Option<Error>,
}

impl Watch {
    /// Starts watching, and takes no checkpoint yet. `folder` is the workspace as the agent knows it.
    pub fn new(store: Store, turn: &Turn, folder: &Path, workspace: Result<Workspace>) -> Watch {
        // The first checkpoint of a folder reads all of it, which is best done while the model thinks.
        if let Some(cold) = workspace.as_ref().ok().filter(|workspace| !workspace.is_warm()).cloned() {
            tokio::spawn(blocking(move || cold.checkpoint()));
        }
        Watch {
            calls: Calls::new(folder.to_owned()),
            store,
            turn: turn.clone(),
            workspace,
            before: None,
            updated_for: None,
        }
    }

    /// Starts watching calls that come between turns, from a background job or from a person at the agent's terminal.
    /// Nobody reports when those end. `last` is the turn that they are judged for.
    pub fn between_turns(store: Store, last: &Turn, folder: &Path, workspace: Result<Workspace>) -> Watch {
        let mut watch = Watch::new(store, &Turn { started_at: Some(Time::now()), ..last.clone() }, folder, workspace);
        watch.calls.lacks_ends = true;
        watch
    }

    /// Goes on from the checkpoint and the calls that an earlier daemon stored. `died_at` is when the turn's processes
    /// ended, unless they still run.
    pub fn resume(&mut self, open: OpenCheckpoint, died_at: Option<Time>) -> store::Result<()> {
        self.calls.restore(self.turn.started_at.unwrap_or_default(), self.store.calls_in(self.turn.id)?, died_at);
        let workspace = self.workspace.clone();
        let load = blocking(move || {
            let snapshot = Arc::new(workspace?.load(open.commits.first().copied().unwrap_or_default())?);
            Ok(Before { snapshot, commits: open.commits, head: open.head })
        });
        self.before = Some(load.boxed().shared());
        Ok(())
    }

    /// Takes the first checkpoint, unless that has been done. Once the future ends, files may change without being lost.
    pub fn ready(&mut self) -> impl Future<Output = ()> + use<> {
        let start = || {
            let taking = tokio::spawn(take_first(self.workspace.clone(), self.store.clone(), self.turn.clone()));
            taking.map(|taken| taken.map_err(|error| Error::Failed(error.to_string()))?).boxed().shared()
        };
        self.before.get_or_insert_with(start).clone().map(drop)
    }

    /// Starts to update the first checkpoint, if somebody else has since saved a file that this call may overwrite.
    /// Returns whether it did, and then the call must wait for `ready` again.
    pub fn update_for(&mut self, call: &ToolUse) -> bool {
        let Some((before, workspace)) = self.taken().zip(self.workspace.clone().ok()) else { return false };
        let stamp_in = |path: &Path| before.snapshot.entry(path).map(|entry| entry.stamp);
        let mut saved = self.calls.files_named_by(call);
        saved.retain(|(path, now)| before.snapshot.left_out(path).is_none() && stamp_in(path) != Some(*now));
        let is_due = !saved.is_empty() && self.updated_for.as_ref() != Some(&call.id);
        let Some(authors) = is_due.then(|| self.authors()).flatten() else { return false };
        let others =
            saved.into_iter().map(|(path, _)| path).filter(|path| authors.of(path, stamp_in(path)) == Author::Other);
        let others: Vec<_> = others.collect();
        if others.is_empty() {
            return false;
        }
        let (store, turn, unchanged) = (self.store.clone(), self.turn.id, before.clone());
        let updating = tokio::spawn(blocking(move || {
            let Before { snapshot, mut commits, head } = before;
            let later = workspace.checkpoint_after(&snapshot)?;
            commits.push(later.commit.id);
            store.open_checkpoint(
                workspace.archive.crew,
                &OpenCheckpoint { turn, commits: commits.clone(), head: head.clone() },
            )?;
            Ok(Before { snapshot: Arc::new(snapshot.updated(&others, &later)), commits, head })
        }));
        self.before =
            Some(updating.map(|done| Ok(done.ok().and_then(Result::ok).unwrap_or(unchanged))).boxed().shared());
        self.updated_for = Some(call.id.clone());
        true
    }

    fn taken(&self) -> Option<Before> {
        self.before.clone()?.now_or_never()?.ok()
    }

    fn authors(&self) -> Option<Authors> {
        Some(Authors::new(self.calls.clone(), Circumstances::of(&self.store, &self.turn).ok()?))
    }

    /// Returns what the first checkpoint covers, and what the turn has made since.
    pub fn cover(&self) -> Cover<'_> {
        let authors = OnceCell::new();
        Cover::new(&self.calls.root, self.taken().map(|before| before.snapshot), move |path, born| {
            let authors = authors.get_or_init(|| self.authors());
            authors.as_ref().is_some_and(|authors| authors.made(path, born))
        })
    }

    /// Returns what the turn has changed up to now, if that can be told. Nothing is looked at until it is awaited.
    pub fn so_far(&self) -> BoxFuture<'static, Option<Changes>> {
        let parts = self.taken().zip(self.authors()).zip(self.workspace.clone().ok());
        let parts = parts.filter(|_| self.calls.may_have_written());
        async move {
            let ((Before { snapshot: before, .. }, authors), workspace) = parts?;
            let compare = move || {
                let now = workspace.checkpoint_after(&before)?;
                Ok(compare::compare(&workspace, &before, &now, &authors).changes)
            };
            blocking(compare).await.ok()?
        }
        .boxed()
    }

    /// Takes the last checkpoint, and compares it with the first. `turn` is the turn whose work it was.
    pub async fn finish(&self, turn: &Turn) -> store::Result<Found> {
        let nothing = || Found { opened_for: self.before.is_some().then_some(self.turn.id), ..Found::default() };
        let Some(before) = self.before.clone() else { return Ok(nothing()) };
        let before = before.await;
        if self.calls.all.is_empty() {
            return Ok(nothing());
        }
        let circumstances = Circumstances {
            left_job: turn.work.left_job && !self.calls.lacks_ends,
            ..Circumstances::of(&self.store, &self.turn)?
        };
        let (calls, began) = (self.calls.clone(), Instant::now());
        let (owners, root) = (self.store.chain_of_givers(turn.session, turn.thread.task)?, Some(turn.root()));
        let (workspace, began_at, ended_at) =
            (self.workspace.clone(), calls.began, calls.died_at.unwrap_or_else(Time::now));
        let found = blocking(move || {
            let (workspace, Before { snapshot: before, commits, head }) = (workspace?, before?);
            let after = workspace.checkpoint_after(&before)?;
            let compared = compare::compare(&workspace, &before, &after, &Authors::new(calls, circumstances));
            let whole_list = compared.whole_list(&workspace, [&before, &after]);
            let is_worth_undoing = compared.is_worth_undoing();
            let edits = workspace.edits(compared.edits, commits.into_iter().chain([after.commit.id]));
            let heads = Heads { before: head, after: None };
            let set = ChangeSet {
                edits,
                owners,
                root,
                command: None,
                heads,
                unrecorded: compared.unrecorded,
                began_at,
                ended_at,
            };
            Ok((compared.changes, whole_list, is_worth_undoing.then_some(set)))
        });
        let (after, found) = tokio::join!(head_of(self.workspace.clone()), found);
        Ok(match found {
            Ok((changes, whole_list, mut set)) => {
                set.iter_mut().for_each(|set| set.heads.after.clone_from(&after));
                tracing::debug!("turn {}: its last checkpoint took {} µs", turn.id, began.elapsed().as_micros());
                Found { changes, whole_list, set, ..nothing() }
            }
            Err(error) => {
                tracing::info!("turn {} has no checkpoint: {error}", turn.id);
                Found { trouble: self.calls.may_have_written().then_some(error), ..nothing() }
            }
        })
    }
}

impl Found {
    /// Returns every changed file that is known by name.
    pub fn files(&self) -> &[FileChange] {
        self.changes.as_ref().filter(|_| self.whole_list.is_empty()).map_or(&self.whole_list, |changes| &changes.files)
    }

    /// Stores it, in place of the turn's open checkpoint.
    pub fn save(&self, store: &Store, turn: &Turn) -> store::Result<()> {
        store.atomically(|| {
            let earlier = store.changes_of(turn.id)?;
            self.save_whole_list(store, turn.id, earlier.as_ref())?;
            let all = earlier.into_iter().chain(self.changes.clone()).reduce(Changes::followed_by);
            all.filter(|_| self.changes.is_some())
                .map(|all| store.save_changes(turn, &all, Time::now()))
                .transpose()?;
            let undoable = |set| store.add_change_set(set, Direction::Undo, Time::now());
            self.set.as_ref().map(undoable).transpose()?;
            self.opened_for.map_or(Ok(()), |turn| store.close_checkpoint(turn))
        })
    }

    /// Adds to the turn's whole list, if it has one or needs one now. `earlier` is what the turn had changed before.
    fn save_whole_list(&self, store: &Store, turn: TurnId, earlier: Option<&Changes>) -> store::Result<()> {
        let (has_list, needs_list) = (store.has_changed_files(turn)?, !self.whole_list.is_empty());
        if let Some(earlier) = earlier.filter(|_| needs_list && !has_list) {
            store.add_changed_files(turn, &earlier.files)?;
        }
        match &self.changes {
            Some(changes) if has_list && !needs_list => store.add_changed_files(turn, &changes.files),
            _ => store.add_changed_files(turn, &self.whole_list),
        }
    }
}

/// Asks git for the workspace's commit, which can go on beside a checkpoint.
async fn head_of(workspace: Result<Workspace>) -> Option<Head> {
    blocking(move || Ok(workspace?.head())).await.ok()?
}

async fn take_first(workspace: Result<Workspace>, store: Store, turn: Turn) -> Result<Before> {
    let (workspace, crew) = workspace.map(|workspace| (workspace.clone(), workspace.archive.crew))?;
    let began = Instant::now();
    let (head, snapshot) = tokio::join!(head_of(Ok(workspace.clone())), blocking(move || workspace.checkpoint()));
    let before = snapshot.map(|snapshot| Before { commits: vec![snapshot.commit.id], snapshot, head })?;
    let open = OpenCheckpoint { turn: turn.id, commits: before.commits.clone(), head: before.head.clone() };
    match store.open_checkpoint(crew, &open) {
        Ok(()) => store.synced().await,
        Err(error) => tracing::warn!("turn {}: its checkpoint would not outlast a crash: {error}", turn.id),
    }
    tracing::debug!("turn {}: its first checkpoint took {} µs", turn.id, began.elapsed().as_micros());
    Ok(before)
}
