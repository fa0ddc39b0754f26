//! Plain words: a local skill, work for another session, or else a turn for the current one.

use std::time::Duration;

use super::InboxParts;
use super::reader::respond;
use crate::base::model::{
    Action, Attachment, Caller, Chat, ChatId, Choice, Message, Operation, Person, Question, Schedule, Session,
    SessionKind, Subject, Time, fold,
};
use crate::base::segment::simplify;
use crate::base::text::excerpt;
use crate::chat::lanes::Pause;
use crate::language::router::{Open, Route};
use crate::language::skill::{self, Match, Situation};
use crate::ops::{OpError, OpResult, Outcome, Reply};
use crate::store::Result;

/// After a no, the same session is not suggested again for this long.
const QUIET_AFTER_NO: Duration = Duration::from_secs(1800);
/// Older sessions are found by their names alone, so that words cost the same however many there are.
const RECENT_SESSIONS: u32 = 100;

pub enum Reading {
    Skill(Match),
    Resembles(Session),
    ForAgent,
}

impl Reading {
    pub fn skill(&self) -> Option<&Match> {
        if let Reading::Skill(found) = self { Some(found) } else { None }
    }
}

/// Words that come with a quote or a photo are about that, so they are for the agent.
pub async fn read(parts: &InboxParts, chat: &Chat, message: &Message, text: &str) -> Result<Reading> {
    let store = &parts.store;
    let has_photo = store.unclaimed_attachments(chat.id)?.iter().any(Attachment::is_photo);
    if has_photo || message.quote.is_some() || !store.attachments_of_message(message.id)?.is_empty() {
        return Ok(Reading::ForAgent);
    }
    let opening = skill::opening(text.trim());
    let spellings = format!("{} {}", fold(opening), simplify(opening));
    let sessions = store.names_and_descriptions(chat.crew, RECENT_SESSIONS, &spellings)?;
    let current = store.session(chat.session)?.name;
    let named = |schedule: Schedule| Some((schedule.name, schedule.plan?.job.text().to_owned()));
    let schedules: Vec<_> = store.schedules_of(chat.crew)?.into_iter().filter_map(named).collect();
    let situation = Situation {
        schedules: &schedules,
        sessions: &sessions,
        current: &current,
        turn_running: store.running_turn(chat.session)?.is_some()
            || store.queued_count(chat.session)? > 0
            || !store.open_media_jobs(chat.id)?.is_empty(),
        has_media: parts.ops.editor.has_media(chat.id)?,
        today: Time::now().local().date(),
    };
    let found = parts.recogniser.recognise(text, &situation).await;
    if let Some(found) = found.filter(|found| route_of(&found.action, message.speaker).is_some()) {
        return Ok(Reading::Skill(found));
    }
    let resembled =
        skill::resembled_session(text, &situation).map(|name| store.session_named(chat.crew, &name)).transpose()?;
    Ok(resembled.flatten().map_or(Reading::ForAgent, Reading::Resembles))
}

/// Nothing for a skill that this person may not use, so that their words go on to the agent.
pub fn route_of(action: &Action, person: Person) -> Option<Route> {
    let route = Route::of(action)?;
    match &route {
        Route::Run(operation) if !operation.right().is_held_by(person.role) => None,
        Route::Unknown { .. } => None,
        _ => Some(route),
    }
}

pub fn confirmation(parts: &InboxParts, text: String, action: &Action) -> Reply {
    let lang = parts.lang;
    let title = lang.confirm_command(&excerpt(&text), &action.to_string());
    let options = vec![lang.yes_do_it(), lang.no_cancel(), lang.no_ask_agent()];
    Reply { offer: Some((Subject::Confirm { text, action: action.clone() }, options)), ..title.into() }
}

pub fn suggestion(parts: &InboxParts, caller: &Caller, text: &str, there: &Session) -> Result<Option<Reply>> {
    // A steward finds the session itself, and a helper is mentioned far more often than it is meant.
    if there.kind == SessionKind::Helper || parts.store.policy(caller.chat.id)?.steward == Some(caller.session) {
        return Ok(None);
    }
    // In a group the next to speak would decide for them, and their words would run in that person's name.
    if caller.chat.is_group || parts.store.has_declined(caller.chat.id, there.id, Time::now() - QUIET_AFTER_NO)? {
        return Ok(None);
    }
    let (lang, here) = (parts.lang, parts.store.session(caller.session)?.name);
    let title = lang.ask_elsewhere(&there.name, &here, &lang.span(parts.questions.routing_patience()));
    let subject = Subject::Elsewhere { text: text.to_owned(), session: there.id };
    Ok(Some(Reply { offer: Some((subject, vec![lang.do_it_in(&there.name), lang.no_cancel()])), ..title.into() }))
}

pub fn open_suggestion(open: &Open) -> Option<&Question> {
    open.waiting.iter().find(|question| matches!(question.subject, Subject::Elsewhere { .. }))
}

/// The message that was waiting for an answer runs where it was sent.
pub fn decline(parts: &InboxParts, chat: &Chat, suggestion: &Question) -> Result<()> {
    let no = Operation::Answer { question: Box::new(suggestion.clone()), choice: Choice::Option(1) };
    respond(parts, chat, &at_once(parts.ops.run(&Caller::in_chat(chat.clone()), no))?, None)
}

/// How long a suggestion has left, if one is open.
pub fn lapse_suggestion(parts: &InboxParts, chat: ChatId) -> Result<Option<Pause>> {
    let open = parts.questions.open(chat)?;
    let Some(suggestion) = open_suggestion(&open) else { return Ok(None) };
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

/// For operations that never wait.
pub fn at_once(outcome: OpResult) -> Result<Reply> {
    match outcome {
        Ok(Outcome::Now(reply)) => Ok(reply),
        Ok(Outcome::Later(_)) => Ok(Reply::default()),
        Err(OpError::Refused(why)) => Ok(why.into()),
        Err(OpError::Store(error)) => Err(error),
    }
}
