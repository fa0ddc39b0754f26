//! The files that a turn leaves for the caller of a hub task.

use super::Parts;
use crate::model::*;
use crate::outbox;
use crate::store::Result;

/// Nothing unless it ran for the hub.
pub async fn gather(parts: &Parts, turn: &Turn, changes: Option<&Changes>) -> Result<Option<(TaskId, Vec<Artifact>)>> {
    let Some(task) = parts.store.hub_task_of(turn)? else { return Ok(None) };
    let workspace = parts.store.conversation(turn.conversation)?.workspace;
    let mut found = Vec::new();
    let mut note = |path: &std::path::Path, kind| found.push(Artifact { path: workspace.join(path), kind });
    for FileChange { path, kind, .. } in changes.iter().flat_map(|changes| &changes.files) {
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
    let folder = workspace.clone();
    for entry in tokio::task::spawn_blocking(move || outbox::scan(&folder)).await.unwrap_or_default() {
        if Some(entry.changed_at) >= turn.started_at && entry.session.is_none_or(|writer| writer == turn.session) {
            note(&entry.path, ArtifactKind::Outbox);
        }
    }
    Ok(Some((task, found)))
}
