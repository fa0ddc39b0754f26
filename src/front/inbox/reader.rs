//! One chat's reader.

use std::sync::Arc;

use super::address::{self, Address, Signature};
use super::plain::{self, Reading};
use super::{InboxParts, overdue};
use crate::base::model::{
    Attachment, AttachmentId, Caller, Chat, ChatId, Choice, Download, Message, MessageId, Operation, Post, Purpose,
    Question, Quote, Quoted, Request, Role, Subject, Time, Unreadable,
};
use crate::base::text::excerpt;
use crate::chat::lanes::{Pause, Worker};
use crate::chat::question::Menu;
use crate::language::router::{self, Open, Route};
use crate::language::skill::Match;
use crate::ops::{OpError, OpResult, Outcome, Reply};
use crate::store::Result;
use crate::store::persist;

/// A message that has brought us down this often is not tried again.
const MOST_ATTEMPTS: u32 = 2;

pub struct Reader {
    parts: Arc<InboxParts>,
    chat: ChatId,
    /// The message on which storage failed, which is not its fault.
    blameless: Option<MessageId>,
    /// The messages up to this one are known to be on the disk.
    synced: Option<MessageId>,
}

type SlowReply = futures_util::future::BoxFuture<'static, OpResult<Reply>>;

impl Worker for Reader {
    async fn step(&mut self) -> Result<Pause> {
        let store = &self.parts.store;
        let Some(message) = store.next_message(self.chat)? else {
            overdue::ask(&self.parts, self.chat)?;
            self.parts.send_queue.wake(self.chat);
            return plain::lapse_suggestion(&self.parts, self.chat)?
                .map_or_else(|| self.send_photos_without_caption(), Ok);
        };
        // A reply says that the message has arrived, which a power cut must not make untrue. One sync covers a burst.
        if self.synced < Some(message.id) {
            let newest = store.newest_message()?;
            store.synced().await;
            self.synced = newest;
            return Ok(Pause::None);
        }
        if self.blameless.take() != Some(message.id) {
            if message.attempts >= MOST_ATTEMPTS {
                return store.atomically(|| self.set_aside(&message)).map(|()| Pause::None);
            }
            store.set_attempts(message.id, message.attempts + 1)?;
        }
        let handled = self.take_up(&message).await;
        self.blameless = handled.is_err().then_some(message.id);
        handled.map(|()| Pause::None)
    }
}

impl Reader {
    pub fn new(parts: Arc<InboxParts>, chat: ChatId) -> Reader {
        Reader { parts, chat, blameless: None, synced: None }
    }

    fn set_aside(&self, message: &Message) -> Result<()> {
        tracing::error!("chat {}: message {} is set aside after two crashes", self.chat, message.id);
        self.parts.store.set_message_aside(message.id)?;
        let (lang, text) = (self.parts.lang, excerpt(&message.text));
        // One that was only waiting for an agent each time is probably not to blame.
        self.tell(if message.cut_off { lang.command_cut_off(&text) } else { lang.message_set_aside(&text) })
    }

    async fn take_up(&self, message: &Message) -> Result<()> {
        let (parts, id) = (self.parts.clone(), message.id);
        let caller = Caller::speaking(message.speaker, parts.store.chat(self.chat)?);
        let (address, text) = address::of(&parts, &caller, message)?;
        let mut open = parts.questions.open(self.chat)?;
        open.waiting.retain(|question| address.may_answer(question));
        open.just_lapsed.retain(|question| address.may_answer(question));
        let mut route = router::route(&text, message.written_at, &open);
        // Some questions take everyday words. From someone who has no say on it, they are a message like any other.
        if let Route::Run(Operation::Answer { question, choice }) = &route
            && matches!(
                (&question.subject, choice),
                (Subject::Plan { .. } | Subject::Ask { .. }, Choice::Text(_)) | (Subject::Review(_), _)
            )
            && !parts.ops.may_answer(&caller, question)?
        {
            open.waiting.retain(|other| other.id != question.id);
            route = router::route(&text, message.written_at, &open);
        }
        let reading = match (&route, &address) {
            (Route::Plain(text), Address::Here) if !text.is_empty() => {
                plain::read(&parts, &caller.chat, message, text).await?
            }
            _ => Reading::ForAgent,
        };
        let handle = || self.handle(message, &address, route, &reading);
        let Some((slow, signature)) = parts.store.atomically(handle)? else { return Ok(()) };
        // Only now that it is committed as started may anything slow begin.
        let chat = self.chat;
        tokio::spawn(async move {
            let reply = tokio::spawn(slow).await.unwrap_or_else(|_| Err(OpError::Refused(parts.lang.internal_error())));
            let reply = signature.put_on(reply.unwrap_or_else(|error| error.to_string().into()));
            let finish = || {
                parts.store.finish_message(id)?;
                respond(&parts, &parts.store.chat(chat)?, &reply, reading.skill())
            };
            persist(|| parts.store.atomically(finish)).await;
        });
        Ok(())
    }

    fn handle(
        &self,
        message: &Message,
        address: &Address,
        route: Route,
        reading: &Reading,
    ) -> Result<Option<(SlowReply, Signature)>> {
        let InboxParts { store, lang, questions, .. } = &*self.parts;
        let caller = Caller::speaking(message.speaker, self.parts.ops.follow_workspace(store.chat(self.chat)?)?);
        let (caller, signature) = address.reach(&self.parts, caller)?;
        self.take_attachments(&caller, message)?;
        store.finish_message(message.id)?;
        match message.unreadable {
            Some(Unreadable::VoiceWithoutTranscript) => self.tell(lang.no_transcript())?,
            Some(Unreadable::UnknownKind) => self.tell(lang.unknown_kind())?,
            None => {}
        }
        if message.text.trim().is_empty() && !(caller.chat.is_group && message.quote.is_some()) {
            return Ok(None);
        }
        let open = questions.open(self.chat)?;
        if let Some(suggestion) = plain::open_suggestion(&open).filter(|suggestion| !route.may_answer(suggestion)) {
            plain::decline(&self.parts, &caller.chat, suggestion)?;
        }
        let is_bare_name =
            route == Route::Plain(String::new()) && matches!(address, Address::Called(_) | Address::New(_));
        let route = match is_bare_name && message.quote.is_none() && store.unclaimed_attachments(self.chat)?.is_empty()
        {
            true => Route::Run(Operation::Sessions { name: Some(store.session(caller.session)?.name) }),
            false => route,
        };
        let reply = match self.carry_out(&caller, message, route, reading, &open) {
            Ok(Outcome::Later(reply)) => return store.start_message(message.id).map(|()| Some((reply, signature))),
            outcome => plain::at_once(outcome)?,
        };
        respond(&self.parts, &caller.chat, &signature.put_on(reply), reading.skill()).map(|()| None)
    }

    fn carry_out(&self, caller: &Caller, message: &Message, route: Route, reading: &Reading, open: &Open) -> OpResult {
        let (lang, predates_restore) = (self.parts.lang, overdue::predates_restore(&self.parts.store, message)?);
        let text = match route {
            Route::Run(operation) if message.cut_off && !operation.is_repeatable() => {
                lang.command_cut_off(&excerpt(&message.text))
            }
            Route::Run(_) if predates_restore => lang.command_predates_restore(&excerpt(&message.text)),
            Route::Plain(text) if predates_restore => {
                return Ok(Outcome::Now(self.submit(caller, message, open, text, false)?));
            }
            Route::Run(operation) => return self.parts.ops.run(caller, operation),
            Route::Agent { text, urgent } => {
                return Ok(Outcome::Now(self.submit(caller, message, open, text, urgent)?));
            }
            Route::Plain(text) => return self.take_plain_words(caller, message, text, reading, open),
            Route::WhichQuestion => {
                let line = |question: &Question| format!("{} · {}", question.code, excerpt(question.gist()));
                let example = open.waiting.first().map_or("", |question| &question.code);
                lang.which_question(&open.waiting.iter().map(line).collect::<Vec<_>>().join("\n"), example)
            }
            Route::NoSuchOption(question) => lang.no_such_option(question.options.len()),
            Route::Lapsed(question) => lang.answer_too_late(&excerpt(question.gist())),
            Route::Misused(command) => lang.misused(&(command.help)(lang)),
            Route::TooLong(command) => lang.command_too_long(command.names[0], router::commands::MOST_ARGUMENT_CHARS),
            Route::Unknown { typed, nearest } => lang.unknown_command(&excerpt(&typed), nearest.names[0]),
        };
        Ok(Outcome::Now(text.into()))
    }

    fn take_plain_words(
        &self,
        caller: &Caller,
        message: &Message,
        text: String,
        reading: &Reading,
        open: &Open,
    ) -> OpResult {
        let InboxParts { store, questions, .. } = &*self.parts;
        questions.pass_over(open, message.written_at)?;
        let found = match reading {
            Reading::Skill(found) => found,
            Reading::Resembles(there) if let Some(question) = plain::suggestion(&self.parts, caller, &text, there)? => {
                return Ok(Outcome::Now(question));
            }
            _ => return Ok(Outcome::Now(self.submit(caller, message, open, text, false)?)),
        };
        if found.rest.is_none() {
            store.note_skill_text(self.chat, &text)?;
        }
        if found.ask_first {
            return Ok(Outcome::Now(plain::confirmation(&self.parts, text, &found.action)));
        }
        let route = plain::route_of(&found.action, caller.person).unwrap_or(Route::Agent { text, urgent: false });
        let outcome = self.carry_out(caller, message, route, &Reading::ForAgent, open)?;
        let Some(rest) = &found.rest else { return Ok(outcome) };
        let queued =
            self.submit(&Caller::speaking(caller.person, store.chat(self.chat)?), message, open, rest.clone(), false)?;
        let text = format!("{}\n{}", plain::at_once(Ok(outcome))?.text, queued.text).trim_end().to_owned();
        Ok(Outcome::Now(Reply { text, ..queued }))
    }

    fn submit(&self, caller: &Caller, message: &Message, open: &Open, text: String, urgent: bool) -> Result<Reply> {
        let InboxParts { store, sessions, questions, lang, .. } = &*self.parts;
        questions.pass_over(open, message.written_at)?;
        let (quoted, quoted_files) =
            message.quote.as_ref().map_or(Ok((None, Vec::new())), |quote| self.resolve(quote, message))?;
        let (turn, place) = sessions.submit(caller, &Request { quoted, ..Request::of(&text) }, urgent)?;
        quoted_files.into_iter().try_for_each(|file| store.attach(turn, file, Time::now()))?;
        if message.written_at < overdue::cutoff() || overdue::predates_restore(store, message)? {
            return store.hold_as_overdue(turn).map(|()| Reply::default());
        }
        self.parts.ops.tasks.take_as_answer(&store.turn(turn)?)?;
        let text = place.describe(*lang);
        Ok(Reply { costs_tokens: true, ..text.into() })
    }

    fn resolve(&self, quote: &Quote, message: &Message) -> Result<(Option<Quoted>, Vec<AttachmentId>)> {
        let store = &self.parts.store;
        let (mut text, mut files) = (quote.text.clone(), Vec::new());
        if let Some(id) = &quote.external_id {
            text = text.map_or_else(|| store.quoted_text(self.chat, id), |text| Ok(Some(text)))?;
            let earlier = store
                .message_with_id(self.chat, id)?
                .map(|earlier| store.attachments_of_message(earlier))
                .transpose()?;
            files.extend(
                earlier.into_iter().flatten().filter(|file| file.download != Download::Failed).map(|file| file.id),
            );
        }
        if let Some(file) = quote.file.as_ref().filter(|_| files.is_empty()) {
            files.push(store.add_attachment(self.chat, message.id, file, Time::now())?);
            self.parts.downloads.start(files[0]);
        }
        let quoted = text.filter(|text| !text.is_empty()).map(Quoted::Text);
        Ok((quoted.or(files.is_empty().then_some(Quoted::Unknown)), files))
    }

    fn take_attachments(&self, caller: &Caller, message: &Message) -> Result<()> {
        let InboxParts { store, downloads, sessions, lang, config, .. } = &*self.parts;
        let caption_wait = config.files.caption_wait();
        let files = store.attachments_of_message(message.id)?;
        if files.is_empty() {
            return Ok(());
        }
        files.iter().for_each(|file| downloads.start(file.id));
        files.iter().try_for_each(|file| downloads.editor.receive(file))?;
        sessions.warm(caller.session);
        let opens_a_wait =
            files.iter().any(Attachment::is_photo) && message.text.trim().is_empty() && !caption_wait.is_zero();
        if opens_a_wait && !store.unclaimed_attachments(self.chat)?.iter().any(Attachment::is_photo) {
            self.tell(lang.photo_received(caption_wait.as_secs()))?;
        }
        Ok(())
    }

    /// Photos wait for the words that usually follow them. When none come, they make a turn of their own.
    fn send_photos_without_caption(&self) -> Result<Pause> {
        let InboxParts { store, sessions, config, .. } = &*self.parts;
        let caption_wait = config.files.caption_wait();
        let Some(first) = store.unclaimed_attachments(self.chat)?.into_iter().find(Attachment::is_photo) else {
            return Ok(Pause::UntilWoken);
        };
        let wait = (first.received_at + caption_wait).since(Time::now());
        // A longer one means that the clock has been set back.
        if !wait.is_zero() && wait <= caption_wait {
            return Ok(Pause::For(wait));
        }
        store.atomically(|| sessions.submit(&Caller::in_chat(store.chat(self.chat)?), &Request::default(), false))?;
        Ok(Pause::UntilWoken)
    }

    fn tell(&self, text: String) -> Result<()> {
        respond(&self.parts, &self.parts.store.chat(self.chat)?, &text.into(), None)
    }
}

pub fn respond(parts: &InboxParts, chat: &Chat, reply: &Reply, skill: Option<&Match>) -> Result<()> {
    let Reply { text, offer, costs_tokens, is_listing } = reply;
    let purpose = if *is_listing { Purpose::Question } else { Purpose::Reply };
    let footer = match (skill, costs_tokens) {
        _ if chat.person.role == Role::Guest => None,
        (Some(found), false) => Some(parts.lang.skill_footer(&found.skill, found.stage.name(), found.score)),
        (Some(found), true) => Some(parts.lang.paid_skill_footer(&found.skill, found.stage.name(), found.score)),
        (None, false) => Some(parts.lang.local_footer()),
        (None, true) => None,
    };
    match offer.clone() {
        Some((subject, options)) => {
            parts.questions.ask(chat.id, Menu { subject, title: text.clone(), options }, footer).map(drop)
        }
        None if text.is_empty() => Ok(()),
        None => {
            let delivery = parts.send_queue.post(chat.id, &Post::text(purpose, text).with_footer(footer))?;
            if *is_listing { parts.store.mark_as_listing(delivery) } else { Ok(()) }
        }
    }
}
