//! Asks "do it in that session?" about a message that resembles another session's work.

use std::time::Duration;

use super::InboxParts;
use super::act::{at_once, respond};
use crate::base::model::{Caller, Chat, ChatId, Choice, Question, Session, SessionKind, Subject, Time};
use crate::chat::lanes::Pause;
use crate::language::answer::Open;
use crate::ops::Reply;
use crate::ops::answer::Answer;
use crate::store::Result;

/// After a no, the same session is not suggested again for this long.
const QUIET_AFTER_NO: Duration = Duration::from_secs(1800);

/// Returns whether to ask about that session. `declining` is the earlier suggestion that the same message declines.
pub fn is_due(parts: &InboxParts, caller: &Caller, there: &Session, declining: Option<&Question>) -> Result<bool> {
    // A steward finds the session itself, and a helper is mentioned far more often than it is meant.
    if there.kind == SessionKind::Helper || parts.store.policy(caller.chat.id)?.steward == Some(caller.session) {
        return Ok(false);
    }
    // In a group, whoever spoke next would decide for the sender, whose words would then run in that person's name.
    if caller.chat.is_group {
        return Ok(false);
    }
    let is_being_declined =
        declining.is_some_and(|it| matches!(it.subject, Subject::Elsewhere { session, .. } if session == there.id));
    Ok(!is_being_declined && !parts.store.has_declined(caller.chat.id, there.id, Time::now() - QUIET_AFTER_NO)?)
}

pub fn ask(parts: &InboxParts, caller: &Caller, text: String, there: &Session) -> Result<Reply> {
    let (lang, here) = (parts.lang, parts.store.session(caller.session)?.name);
    let title = lang.ask_elsewhere(&there.name, &here, &lang.span(parts.questions.routing_patience()));
    let subject = Subject::Elsewhere { text, session: there.id };
    Ok(Reply { offer: Some((subject, vec![lang.do_it_in(&there.name), lang.no_cancel()])), ..title.into() })
}

pub fn open(open: &Open) -> Option<&Question> {
    open.waiting.iter().find(|question| matches!(question.subject, Subject::Elsewhere { .. }))
}

/// Answers no, so that the message that was waiting runs where it was sent.
pub fn decline(parts: &InboxParts, chat: &Chat, suggestion: &Question) -> Result<()> {
    let no = Answer { question: suggestion.clone(), choice: Choice::Option(1) };
    respond(parts, chat, &at_once(parts.operations.run(&Caller::in_chat(chat.clone()), no))?, None)
}

/// Declines a suggestion whose time is up. Returns how long it has left, if one is open.
pub fn lapse(parts: &InboxParts, chat: ChatId) -> Result<Option<Pause>> {
    let open = parts.questions.open(chat)?;
    let Some(suggestion) = self::open(&open) else { return Ok(None) };
    let left = suggestion.expires_at.since(Time::now());
    // A longer wait means that the clock has been set back.
    let left = if left > parts.questions.routing_patience() { Default::default() } else { left };
    if left.is_zero() {
        parts.store.atomically(|| {
            decline(parts, &parts.store.chat(chat)?, suggestion)?;
            parts.store.note_lapsed(suggestion.id)
        })?;
    }
    Ok(Some(Pause::For(left)))
}
