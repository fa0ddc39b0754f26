//! Holds the turns of overdue messages, and asks the chat whether to run them. A message that has waited long for the
//! daemon may no longer be wanted, and one from before a backup was restored may have run already.

use std::time::Duration;

use super::InboxParts;
use crate::base::model::{Caller, ChatId, Message, Subject, Time};
use crate::chat::question::Menu;
use crate::store::{Result, Store};

const LONGEST_WAIT: Duration = Duration::from_secs(3600);

pub fn cutoff() -> Time {
    Time::now() - LONGEST_WAIT
}

/// Whether the home is a restored copy, and the message was written before that. The server may send again all that
/// came since the backup.
pub fn predates_restore(store: &Store, message: &Message) -> Result<bool> {
    Ok(store.restored_at()?.is_some_and(|restored| message.written_at < restored))
}

/// Asks, for each session, whether to run its overdue turns. It is called once the chat's messages have all been read,
/// so that a backlog gets one question.
pub fn ask(parts: &InboxParts, chat: ChatId) -> Result<()> {
    let InboxParts { store, questions, turns, lang, .. } = parts;
    for session in store.sessions_with_overdue_turns(chat)? {
        let name = store.session(session)?.name;
        let is_just_restored = store.restored_at()? > Some(cutoff());
        let heading = if is_just_restored { lang.held_since_restore(&name) } else { lang.waited_too_long(&name) };
        let held = turns.held_in_sight(&Caller::in_chat(store.chat(chat)?), session)?;
        let title = [vec![heading], turns.held_lines(&held)].concat().join("\n");
        let menu = Menu { subject: Subject::Held(session), title, options: vec![lang.run_them(), lang.drop_them()] };
        store.atomically(|| questions.ask(chat, menu, None).and_then(|_| store.note_overdue_told(chat, session)))?;
    }
    Ok(())
}
