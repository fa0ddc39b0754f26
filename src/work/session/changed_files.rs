//! Words the lines under an answer that name the files that its turn, and the session's helpers, have changed.

use super::SessionParts;
use crate::base::model::{Cause, Turn};
use crate::store::Result;
use crate::workspace::changes::render;
use crate::workspace::checkpoint::Error;

/// The topic under which a conversation's person has been told that it gets no checkpoints.
const NO_CHECKPOINT: &str = "(no checkpoint)";

/// Returns the lines for a turn whose changes are stored. `trouble` is why it has none, and is told only once.
pub fn lines(parts: &SessionParts, turn: &Turn, trouble: Option<&Error>) -> Result<Option<String>> {
    let (store, lang) = (&parts.store, parts.config.get().language);
    let mut lines = Vec::from_iter(store.changes_of(turn.id)?.map(|changes| render::summary(&changes, lang)));
    let by_helper = if let Cause::Receipt(_) = turn.cause { store.changes_of_helpers(turn)? } else { Vec::new() };
    for (helper, changes) in by_helper {
        lines.push(format!(".{} {}", store.session(helper)?.name, render::summary(&changes, lang)));
    }
    if let Some(cause) = trouble.map(|error| error.explain(lang))
        && !store.told(turn.conversation)?.contains(&(NO_CHECKPOINT.to_owned(), cause.clone()))
    {
        store.set_told(turn.conversation, NO_CHECKPOINT, &cause)?;
        lines.push(lang.no_checkpoint(&cause));
    }
    Ok((!lines.is_empty()).then(|| lines.join("\n")))
}
