//! Moves a session to another folder with its conversation.
//!
//! An agent resumes only where it began, so the conversation goes on as a fork in the new folder.

use std::path::Path;

use super::Job;
use crate::base::model::{Ability, Conversation, Lineage, Session, Time};
use crate::base::text::{clip, last_bytes};
use crate::store::Result;

/// How much of a conversation is retold to an agent that cannot fork it.
const RETOLD_TURNS: u32 = 20;
const RETOLD_CHARS: usize = 1500;

impl Job {
    /// `to` is the new `Session::workspace`, and `note` is what the agent is told of the move.
    pub(super) fn move_session(&self, session: &Session, to: Option<&Path>, note: &str) -> Result<()> {
        let (store, sessions, now) = (self.store(), &self.sessions, Time::now());
        if store.is_removed(session.id)? {
            return store.set_workspace(session.id, to);
        }
        let old = sessions.conversation(session.id)?;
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
            store.take_over(&old, new.id, self.retell(&old)?.as_deref(), now)?;
        }
        sessions.release(session.id);
        store.add_file_note(session.id, note)
    }

    fn retell(&self, conversation: &Conversation) -> Result<Option<String>> {
        // Only the end of an earlier retelling is kept, so that many moves do not make it ever longer.
        let end_of = |brief: String| last_bytes(&brief, RETOLD_TURNS as usize * RETOLD_CHARS).to_owned();
        let mut parts = Vec::from_iter(self.store().brief_of(conversation.id)?.map(end_of));
        for turn in self.store().last_turns_in(conversation.id, RETOLD_TURNS)? {
            let [asked, answered] = [&turn.request.text, &turn.work.text()].map(|text| clip(text, RETOLD_CHARS));
            parts.push(format!("You were asked: {asked}\nYou answered: {answered}"));
        }
        Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
    }
}
