//! Does what is needed between storing a turn as started and prompting its agent.

use super::SessionParts;
use crate::base::model::Turn;

/// Notes what the outbox holds, and waits until the start is on the disk, so that no power cut can make the turn run
/// twice.
pub async fn prepare(parts: &SessionParts, turn: &Turn) {
    // Without a listing, only files that are created during the turn are taken.
    if let Err(error) = parts.outbox.note_start(turn).await {
        tracing::error!("turn {}: the outbox's listing could not be stored: {error}", turn.id);
    }
    parts.store.synced().await;
}
