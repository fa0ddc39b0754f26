//! Keeps edits where they belong: a worktree's agent out of the folder that it came from, and a reviewer off the work.

use std::path::{Path, PathBuf};

use super::SessionParts;
use crate::base::model::{OUTBOX_FOLDER, ToolEffect, ToolUse, Turn, WorktreeKind};
use crate::base::paths::{expand_tilde, without_dots};
use crate::policy::approval::{Disk, RealDisk};
use crate::store::Result;

const REVIEWER: &str = "You are the reviewer, and may not change the work. Say in your report what should change.";

/// Returns why a call is refused, if it is.
///
/// A reviewer may run commands in its own worktree, as that copy is thrown away, and without one may only read. Either
/// way it may write its deliverables, and to the outbox.
pub fn brake(
    parts: &SessionParts,
    turn: &Turn,
    call: &ToolUse,
    does_work: impl FnOnce() -> Result<bool>,
) -> Result<Option<String>> {
    let workspace = parts.store.conversation(turn.conversation)?.workspace;
    let worktree = parts.store.worktree_at(&workspace)?;
    let edited = call.effects.iter().filter_map(|effect| match effect {
        ToolEffect::Write(path) | ToolEffect::Delete(path) => {
            Some(RealDisk.resolve(&without_dots(&workspace.join(expand_tilde(path)))))
        }
        _ => None,
    });
    let edited: Vec<PathBuf> = edited.collect();

    let task = turn.thread.task.map(|task| parts.store.task(task)).transpose()?;
    if let Some(task) = task.filter(|task| task.worktree == Some(WorktreeKind::Reviewer)) {
        let (here, copy) = (RealDisk.resolve(&workspace), worktree.filter(|it| it.kind == WorktreeKind::Reviewer));
        let work: Vec<&Path> = copy.as_ref().map_or(vec![&here], |copy| vec![&copy.folder, &copy.origin]);
        let is_own = |path: &Path| {
            task.deliverables
                .iter()
                .map(String::as_str)
                .chain([OUTBOX_FOLDER])
                .any(|own| path.starts_with(here.join(own)))
        };
        let edits_the_work =
            edited.iter().any(|path| work.iter().any(|folder| path.starts_with(folder)) && !is_own(path));
        let is_refused = edits_the_work || edited.is_empty() && copy.is_none() && does_work()?;
        return Ok(is_refused.then(|| REVIEWER.to_owned()));
    }
    // Its history and its task are full of the old paths, so this is a slip that the agent can mend by itself.
    Ok(worktree.and_then(|worktree| {
        let outside = edited.iter().filter(|path| !path.starts_with(&worktree.folder));
        let stray = outside.filter_map(|path| path.strip_prefix(&worktree.origin).ok()).next()?;
        Some(format!(
            "You work in a worktree. Edit {} instead; it is merged later.",
            worktree.folder.join(stray).display()
        ))
    }))
}
