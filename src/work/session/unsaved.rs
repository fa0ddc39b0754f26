//! Keeps a turn's result while the store cannot be written. It goes into a file for the next daemon, or else to the
//! send queue, which sends it when the daemon stops.

use serde::{Deserialize, Serialize};

use super::SessionParts;
use super::ending::Ending;
use crate::base::model::{Turn, Work};
use crate::base::redact::{Redact, redact_known};

#[derive(Serialize, Deserialize)]
struct Outcome {
    work: Work,
    is_complete: bool,
}

pub async fn keep(parts: &SessionParts, turn: &Turn, ending: &Ending) {
    let outcome = Outcome { work: turn.work.redacted(), is_complete: *ending == Ending::Completed };
    let is_kept = parts.store.rescue(&name(turn), &serde_json::to_string(&outcome).unwrap_or_default()).await;
    let text = redact_known(&turn.work.text());
    if !is_kept && turn.thread.audience.is_chat() && !text.is_empty() && !turn.work.ends_quietly() {
        parts.send_queue.note_unstored_answer(turn, text);
    }
}

/// Returns a turn that seems cut off as it really ended, if the last daemon kept that.
pub fn recall(parts: &SessionParts, turn: &Turn) -> Option<(Turn, Ending)> {
    let (_, text) = parts.store.rescued(&name(turn)).pop()?;
    let Outcome { work, is_complete } = serde_json::from_str(&text).ok()?;
    Some((Turn { work, ..turn.clone() }, if is_complete { Ending::Completed } else { Ending::CutOff }))
}

/// Drops the copies of a result that is now stored.
pub async fn forget(parts: &SessionParts, turn: &Turn) {
    parts.send_queue.note_stored_answer(turn.id);
    parts.store.forget_rescued(&name(turn)).await;
}

/// Returns the name of a turn's file. It includes the start time, as a restored backup gives out the same ids again.
fn name(turn: &Turn) -> String {
    format!("turn-{}-{}.json", turn.id, turn.started_at.unwrap_or_default().0)
}
