//! One chat's reader.

use std::sync::Arc;

use super::Parts;
use crate::lanes::{Pause, Worker, persist};
use crate::model::*;
use crate::ops::{OpError, OpResult, Outcome, Reply};
use crate::question::Menu;
use crate::router::{self, Open, Route};
use crate::session::Place;
use crate::store::Result;
use crate::text::excerpt;

/// A message that has brought us down this often is not tried again.
const MOST_ATTEMPTS: u32 = 2;

pub struct Reader {
    parts: Arc<Parts>,
    chat: ChatId,
    /// The message on which storage failed, which is not its fault.
    blameless: Option<MessageId>,
}

impl Worker for Reader {
    async fn step(&mut self) -> Result<Pause> {
        let store = &self.parts.store;
        let Some(message) = store.next_message(self.chat)? else {
            self.parts.courier.wake(self.chat);
            return self.send_photos_without_caption();
        };
        if self.blameless.take() != Some(message.id) {
            if message.attempts >= MOST_ATTEMPTS {
                return store.atomically(|| self.set_aside(&message)).map(|()| Pause::None);
            }
            store.set_attempts(message.id, message.attempts + 1)?;
        }
        let handled = store.atomically(|| self.handle(&message));
        self.blameless = handled.is_err().then_some(message.id);
        // Only once that is committed may anything slow begin.
        if let Some(reply) = handled? {
            let (parts, chat) = (self.parts.clone(), store.chat(self.chat)?);
            tokio::spawn(async move {
                let reply =
                    tokio::spawn(reply).await.unwrap_or_else(|_| Err(OpError::Refused(parts.lang.internal_error())));
                let reply = reply.unwrap_or_else(|error| error.to_string().into());
                let finish = || parts.store.finish_message(message.id).and_then(|()| respond(&parts, &chat, &reply));
                persist(|| parts.store.atomically(finish)).await;
            });
        }
        Ok(Pause::None)
    }
}

type SlowReply = futures_util::future::BoxFuture<'static, OpResult<Reply>>;

impl Reader {
    pub fn new(parts: Arc<Parts>, chat: ChatId) -> Reader {
        Reader { parts, chat, blameless: None }
    }

    fn set_aside(&self, message: &Message) -> Result<()> {
        tracing::error!("chat {}: message {} is set aside after two crashes", self.chat, message.id);
        self.parts.store.set_message_aside(message.id)?;
        self.tell(self.parts.lang.message_set_aside(&excerpt(&message.text)))
    }

    fn handle(&self, message: &Message) -> Result<Option<SlowReply>> {
        let Parts { store, lang, .. } = &*self.parts;
        let caller = Caller::in_chat(store.chat(self.chat)?);
        self.take_attachments(&caller, message)?;
        store.finish_message(message.id)?;
        match message.unreadable {
            Some(Unreadable::VoiceWithoutTranscript) => self.tell(lang.no_transcript())?,
            Some(Unreadable::UnknownKind) => self.tell(lang.unknown_kind())?,
            None => {}
        }
        if message.text.trim().is_empty() {
            return Ok(None);
        }
        let reply = match self.carry_out(&caller, message) {
            Ok(Outcome::Now(reply)) => reply,
            Ok(Outcome::Later(reply)) => return store.start_message(message.id).map(|()| Some(reply)),
            Err(OpError::Refused(why)) => why.into(),
            Err(OpError::Store(error)) => return Err(error),
        };
        respond(&self.parts, &caller.chat, &reply).map(|()| None)
    }

    fn carry_out(&self, caller: &Caller, message: &Message) -> OpResult {
        let (lang, open) = (self.parts.lang, self.parts.questions.open(self.chat)?);
        let text = match router::route(&message.text, message.written_at, &open) {
            Route::Run(operation) if message.cut_off && !operation.is_repeatable() => {
                lang.command_cut_off(&excerpt(&message.text))
            }
            Route::Run(operation) => return self.parts.ops.run(caller, operation),
            Route::Agent { text, urgent } => {
                return Ok(Outcome::Now(self.submit(caller, message, &open, text, urgent)?));
            }
            Route::WhichQuestion => {
                let line = |question: &Question| format!("{} · {}", question.code, excerpt(question.gist()));
                let example = open.waiting.first().map_or("", |question| &question.code);
                lang.which_question(&open.waiting.iter().map(line).collect::<Vec<_>>().join("\n"), example)
            }
            Route::NoSuchOption(question) => lang.no_such_option(question.options.len()),
            Route::Lapsed(question) => lang.answer_too_late(&excerpt(question.gist())),
            Route::Misused(command) => lang.misused(&(command.help)(lang)),
            Route::Unknown { typed, nearest } => lang.unknown_command(&excerpt(&typed), nearest.names[0]),
        };
        Ok(Outcome::Now(text.into()))
    }

    fn submit(&self, caller: &Caller, message: &Message, open: &Open, text: String, urgent: bool) -> Result<Reply> {
        let Parts { store, sessions, questions, lang, .. } = &*self.parts;
        questions.pass_over(open, message.written_at)?;
        let (quoted, quoted_files) =
            message.quote.as_ref().map_or(Ok((None, Vec::new())), |quote| self.resolve(quote, message))?;
        let (turn, place) = sessions.submit(caller, &Request { text, quoted }, urgent)?;
        quoted_files.into_iter().try_for_each(|file| store.attach(turn, file, Time::now()))?;
        let text = match place {
            Place::First => String::new(),
            Place::WaitingForRoom => lang.waiting_for_room(),
            Place::Behind(ahead) => lang.queued(ahead),
            Place::InRunningTurn => lang.steered(),
        };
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
        let Parts { store, downloads, sessions, lang, caption_wait, .. } = &*self.parts;
        let files = store.attachments_of_message(message.id)?;
        if files.is_empty() {
            return Ok(());
        }
        files.iter().for_each(|file| downloads.start(file.id));
        sessions.warm(caller.session);
        let opens_a_wait = files.iter().any(is_photo) && message.text.trim().is_empty() && !caption_wait.is_zero();
        if opens_a_wait && !store.unclaimed_attachments(self.chat)?.iter().any(is_photo) {
            self.tell(lang.photo_received(caption_wait.as_secs()))?;
        }
        Ok(())
    }

    /// Photos wait for the words that usually follow them. When none come, they make a turn of their own.
    fn send_photos_without_caption(&self) -> Result<Pause> {
        let Parts { store, sessions, caption_wait, .. } = &*self.parts;
        let Some(first) = store.unclaimed_attachments(self.chat)?.into_iter().find(is_photo) else {
            return Ok(Pause::UntilWoken);
        };
        let wait = (first.received_at + *caption_wait).since(Time::now()).min(*caption_wait);
        if !wait.is_zero() {
            return Ok(Pause::For(wait));
        }
        store.atomically(|| sessions.submit(&Caller::in_chat(store.chat(self.chat)?), &Request::default(), false))?;
        Ok(Pause::UntilWoken)
    }

    fn tell(&self, text: String) -> Result<()> {
        respond(&self.parts, &self.parts.store.chat(self.chat)?, &text.into())
    }
}

fn respond(parts: &Parts, chat: &Chat, reply: &Reply) -> Result<()> {
    let Reply { text, offer, costs_tokens, overtakes } = reply;
    let purpose = if *overtakes { Purpose::Question } else { Purpose::Reply };
    let footer = (!costs_tokens && chat.person.role != Role::Guest).then(|| parts.lang.local_footer());
    match offer.clone() {
        Some((subject, options)) => {
            parts.questions.ask(chat.id, Menu { subject, title: text.clone(), options }, footer).map(drop)
        }
        None if text.is_empty() => Ok(()),
        None => parts.courier.post(chat.id, &Post::text(purpose, text).with_footer(footer)).map(drop),
    }
}

fn is_photo(file: &Attachment) -> bool {
    file.remote.kind == FileKind::Image
}
