//! Moves a session to another folder with its conversation.
//!
//! An agent resumes only where it began, so the conversation goes on as a fork in the new folder.

use std::path::Path;

use super::Job;
use crate::base::model::{Ability, Lineage, Session, Time};
use crate::store::Result;

impl Job {
    /// `to` is the new `Session::workspace`, and `note` is what the agent is told of the move.
    pub(super) fn move_session(&self, session: &Session, to: Option<&Path>, note: &str) -> Result<()> {
        let (store, sessions, now) = (self.store(), &self.sessions, Time::now());
        if store.is_removed(session.id)? {
            return store.set_workspace(session.id, to);
        }
        let old = sessions.conversation(session.id)?;
        sessions.settle_brief(old.id)?;
        store.set_workspace(session.id, to)?;
        // A conversation that it once had in that folder is not the one that goes on.
        store.end_conversation(sessions.conversation(session.id)?.id, now)?;
        let new = sessions.conversation(session.id)?;
        let (folder, backend) = (self.parts().home.conversation_folder(&old), sessions.backend(&old).ok());
        let has_history = backend.as_ref().is_some_and(|backend| backend.history(&folder).is_some());
        if backend.is_some_and(|backend| backend.forks_across_folders()) && !old.lacks(Ability::Fork) {
            let lineage = if has_history { Some(Lineage::Fork(folder)) } else { old.lineage.clone() };
            lineage.map(|lineage| store.set_lineage(new.id, &lineage)).transpose()?;
            store.take_over(&old, new.id, store.brief_for(old.id)?.as_deref(), now)?;
        } else {
            store.take_over(&old, new.id, sessions.retell(old.id)?.as_deref(), now)?;
        }
        sessions.release(session.id);
        store.add_file_note(session.id, note)
    }
}
