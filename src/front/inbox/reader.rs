//! Handles one chat's messages one at a time, and sets aside any that keep crashing it.

use std::sync::Arc;

use super::act::{Act, respond};
use super::{InboxParts, intent, overdue, suggestion};
use crate::base::model::{Attachment, Caller, ChatId, Message, MessageId, Request, Time};
use crate::base::text::excerpt;
use crate::chat::lanes::{Pause, Worker};
use crate::ops::OpError;
use crate::store::{Result, persist};

/// A message that has caused this many crashes is not tried again.
const MOST_ATTEMPTS: u32 = 2;

/// The worker that takes a chat's stored messages in order.
pub struct Reader {
    parts: Arc<InboxParts>,
    chat: ChatId,
    /// The message on which storage failed. Its retry does not count as another attempt.
    storage_failed_on: Option<MessageId>,
    /// The messages up to this one are known to be on the disk.
    synced: Option<MessageId>,
}

impl Worker for Reader {
    async fn step(&mut self) -> Result<Pause> {
        let store = &self.parts.store;
        let Some(message) = store.next_message(self.chat)? else {
            overdue::ask(&self.parts, self.chat)?;
            self.parts.send_queue.wake(self.chat);
            return suggestion::lapse(&self.parts, self.chat)?.map_or_else(|| self.send_photos_without_caption(), Ok);
        };
        // A reply says that the message has arrived, which a power cut must not make untrue. One sync covers a burst.
        if self.synced < Some(message.id) {
            let newest = store.newest_message()?;
            store.synced().await;
            self.synced = newest;
            return Ok(Pause::None);
        }
        if self.storage_failed_on.take() != Some(message.id) {
            if message.attempts >= MOST_ATTEMPTS {
                return store.atomically(|| self.set_aside(&message)).map(|()| Pause::None);
            }
            store.set_attempts(message.id, message.attempts + 1)?;
        }
        let handled = self.take_up(&message).await;
        self.storage_failed_on = handled.is_err().then_some(message.id);
        handled.map(|()| Pause::None)
    }
}

impl Reader {
    pub fn new(parts: Arc<InboxParts>, chat: ChatId) -> Reader {
        Reader { parts, chat, storage_failed_on: None, synced: None }
    }

    fn set_aside(&self, message: &Message) -> Result<()> {
        tracing::error!("chat {}: message {} is set aside after two crashes", self.chat, message.id);
        self.parts.store.set_message_aside(message.id)?;
        let (lang, text) = (self.parts.lang, excerpt(&message.text));
        // A command that was only waiting for an agent each time probably did not cause the crashes.
        let text = if message.cut_off { lang.command_cut_off(&text) } else { lang.message_set_aside(&text) };
        respond(&self.parts, &self.parts.store.chat(self.chat)?, &text.into(), None)
    }

    async fn take_up(&self, message: &Message) -> Result<()> {
        let (parts, chat, id) =
            (self.parts.speaking(message.screen.as_ref().map(|screen| screen.language)), self.chat, message.id);
        let decision =
            intent::decide(&parts, &Caller::speaking(message.speaker, parts.store.chat(chat)?), message).await?;
        let act = Act { parts: &parts, chat, message };
        let Some(slow) = parts.store.atomically(|| act.carry_out(decision))? else { return Ok(()) };
        // Only now that it is committed as started may anything slow begin.
        tokio::spawn(async move {
            let reply =
                tokio::spawn(slow.reply).await.unwrap_or_else(|_| Err(OpError::Refused(parts.lang.internal_error())));
            let reply = slow.signature.put_on(reply.unwrap_or_else(|error| error.to_string().into()));
            let finish = || {
                parts.store.finish_message(id)?;
                respond(&parts, &parts.store.chat(slow.chat)?, &reply, slow.skill.as_ref())
            };
            persist(|| parts.store.atomically(finish)).await;
        });
        Ok(())
    }

    /// Submits photos as a turn of their own, once they have waited in vain for the words that usually follow them.
    fn send_photos_without_caption(&self) -> Result<Pause> {
        let InboxParts { store, sessions, config, .. } = &*self.parts;
        let caption_wait = config.get().files.caption_wait();
        let Some(first) = store.unclaimed_attachments(self.chat)?.into_iter().find(Attachment::is_photo) else {
            return Ok(Pause::UntilWoken);
        };
        let wait = (first.received_at + caption_wait).since(Time::now());
        // A longer wait means that the clock has been set back.
        if !wait.is_zero() && wait <= caption_wait {
            return Ok(Pause::For(wait));
        }
        store.atomically(|| sessions.submit(&Caller::in_chat(store.chat(self.chat)?), &Request::default(), false))?;
        Ok(Pause::UntilWoken)
    }
}
