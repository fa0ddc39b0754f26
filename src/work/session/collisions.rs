//! Tells a person, once, that their session begins to work where another is at work.

use std::path::Path;

use super::Sessions;
use crate::base::model::{Caller, Cause, Post, Purpose, SessionKind, Turn};
use crate::store::Result;
use crate::workspace::repository::top_of;

impl Sessions {
    /// Posts the notice if it is due. Call it in the transaction that starts the turn.
    pub(super) fn warn_of_collision(&self, turn: &Turn, folder: &Path) -> Result<()> {
        let (store, lang, home) = (&self.parts.store, self.parts.config.get().language, self.parts.home.root());
        // A steward changes no files.
        if turn.cause != Cause::Message || store.policy(turn.reply_to)?.steward == Some(turn.session) {
            return Ok(());
        }
        for (other, theirs) in store.folders_at_work()?.into_iter().filter(|(other, _)| *other != turn.session) {
            let (own, other) = (store.session(turn.session)?, store.session(other)?);
            let [here, there] =
                [folder, &theirs].map(|folder| folder.canonicalize().unwrap_or_else(|_| folder.to_owned()));
            let collides = match top_of(&here, home) {
                Some(top) => top_of(&there, home) == Some(top),
                // All sessions begin in the default workspace, mostly with no files in common.
                None => here == there && own.workspace.is_some(),
            };
            let topic = format!("(works beside {})", other.id);
            if !collides
                || other.kind == SessionKind::Errand
                || !Caller::in_chat(store.chat(turn.reply_to)?).sees(other.crew)
                || store.told(turn.conversation)?.iter().any(|(told, _)| *told == topic)
            {
                continue;
            }
            store.set_told(turn.conversation, &topic, "")?;
            let is_current = store.chat(turn.reply_to)?.session == own.id;
            let command = if is_current { "/worktree".to_owned() } else { format!(".{} /worktree", own.name) };
            let offer = self.repository_of(&own).map(|_| lang.worktree_offer(&command)).unwrap_or_default();
            let text = lang.works_beside(&own.name, &other.name, &offer);
            return self.parts.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, text.trim_end())).map(drop);
        }
        Ok(())
    }
}
