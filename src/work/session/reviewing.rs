//! Keeps a ticket's reviewer from editing the work that it reviews.

use std::path::Path;

use super::SessionParts;
use crate::base::model::{OUTBOX_FOLDER, ToolEffect, ToolUse, Turn, WorktreeKind};
use crate::base::paths::{expand_tilde, without_dots};
use crate::store::Result;

const REFUSAL: &str = "You are the reviewer, and may not change the work. Say in your report what should change.";

/// Returns why a reviewer's call is refused, if it is. In its own worktree it may run commands, as that copy is thrown
/// away. Without one, it may only read. Either way it may write its deliverables, and to the outbox.
pub fn brake(
    parts: &SessionParts,
    turn: &Turn,
    call: &ToolUse,
    does_work: impl FnOnce() -> Result<bool>,
) -> Result<Option<String>> {
    let task = turn.thread.task.map(|task| parts.store.task(task)).transpose()?;
    let Some(task) = task.filter(|task| task.worktree == Some(WorktreeKind::Reviewer)) else { return Ok(None) };
    let workspace = parts.store.conversation(turn.conversation)?.workspace;
    let worktree = parts.store.worktree_at(&workspace)?.filter(|worktree| worktree.kind == WorktreeKind::Reviewer);
    let work = [
        Some(workspace.clone()),
        workspace.canonicalize().ok(),
        worktree.as_ref().map(|it| it.folder.clone()),
        worktree.as_ref().map(|it| it.origin.clone()),
    ];
    let is_of_the_work = |path: &Path| {
        let path = without_dots(&workspace.join(expand_tilde(path)));
        let mut own = task.deliverables.iter().map(String::as_str).chain([OUTBOX_FOLDER]);
        work.iter().flatten().any(|folder| path.starts_with(folder))
            && !own.any(|own| work[..2].iter().flatten().any(|folder| path.starts_with(folder.join(own))))
    };
    let edits = call.effects.iter().filter_map(|effect| match effect {
        ToolEffect::Write(path) | ToolEffect::Delete(path) => Some(is_of_the_work(path)),
        _ => None,
    });
    let is_refused = match edits.reduce(|one, other| one || other) {
        Some(edits_the_work) => edits_the_work,
        None => worktree.is_none() && does_work()?,
    };
    Ok(is_refused.then(|| REFUSAL.to_owned()))
}
