//! Lists the files that a turn leaves for the caller of a hub task.

use std::path::{Path, PathBuf};

use super::SessionParts;
use crate::base::model::{Artifact, ArtifactKind, ChangeKind, FileChange, TaskId, Turn};
use crate::store::Result;

/// Returns the turn's hub task, if it has one, with the files that the turn changed or wrote in the outbox.
pub fn gather(
    parts: &SessionParts,
    turn: &Turn,
    changed: &[FileChange],
    in_outbox: &[PathBuf],
) -> Result<Option<(TaskId, Vec<Artifact>)>> {
    let Some(task) = parts.store.hub_task_of(turn)? else { return Ok(None) };
    let workspace = parts.store.conversation(turn.conversation)?.workspace;
    let mut found = Vec::new();
    let mut note = |path: &Path, kind| found.push(Artifact { path: workspace.join(path), kind });
    for FileChange { path, kind, .. } in changed {
        match kind {
            ChangeKind::Edited => note(path.as_ref(), ArtifactKind::Edited),
            ChangeKind::Added => note(path.as_ref(), ArtifactKind::Added),
            ChangeKind::Deleted => note(path.as_ref(), ArtifactKind::Deleted),
            ChangeKind::Moved { from } => {
                note(from.as_ref(), ArtifactKind::Deleted);
                note(path.as_ref(), ArtifactKind::Added);
            }
        }
    }
    in_outbox.iter().for_each(|path| note(path, ArtifactKind::Outbox));
    Ok(Some((task, found)))
}
