//! One chat's sender: plan, store, send, then mark.

mod marking;
mod page;

use std::sync::Arc;
use std::time::Duration;

use self::marking::{Backoff, ParkedPosts};
use super::plan::{self, Body, Budget, Item, Step};
use super::uploads::Uploads;
use super::{SendQueue, allowance, doubts};
use crate::base::model::{
    Allowance, Chat, ChatId, Cover, Delivery, DeliveryState, Form, Limits, Outbound, Payload, Post, Purpose, Question,
    StoredSend, Subject, Time, Uploaded,
};
use crate::chat::channel::{Channel, SendOutcome};
use crate::chat::lanes::{Pause, Worker};
use crate::store::Result;
use crate::store::persist;

/// How many queued posts the planner sees. It is more than the sends of one allowance can carry.
const LOOK_AHEAD: u32 = 256;
/// Where sends are not counted, an answer that needs more than this still goes as a Word file.
const MOST_PIECES: u32 = 25;
const CLOSING: Duration = Duration::from_secs(600);
/// Timers stand still while the computer sleeps, so a long wait looks at the clock this often.
const LONGEST_NAP: Duration = Duration::from_secs(60);

/// The worker that delivers one chat's queue, a send at a time, and sets its typing indicator.
pub struct Sender {
    send_queue: Arc<SendQueue>,
    chat: ChatId,
    typing: bool,
    /// Tries in a row that did not reach the server.
    failures: u32,
    backoff: Option<Backoff>,
    suspects: Option<ParkedPosts>,
    uploads: Uploads,
}

impl Worker for Sender {
    async fn step(&mut self) -> Result<Pause> {
        let (store, now) = (self.send_queue.store.clone(), Time::now());
        let chat = store.chat(self.chat)?;
        if chat.is_page() {
            return self.send_queue.serve_page(&chat);
        }
        let spent = store.allowance(self.chat)?;
        self.uploads.review(&spent)?;
        let question_due = doubts::put_questions_again(&store, self.chat, &spent, now)?;
        let pause = self.send_next(chat, &spent, now).await?;
        if !matches!(pause, Pause::UntilWoken) {
            return Ok(pause);
        }
        let times = question_due.into_iter().chain(allowance::retry_at(&spent).filter(|due| *due > now));
        let waits = times.map(|due| due.since(now).min(LONGEST_NAP)).chain(self.uploads.next_change());
        Ok(waits.min().map_or(Pause::UntilWoken, Pause::For))
    }
}

impl Sender {
    pub fn new(send_queue: Arc<SendQueue>, chat: ChatId) -> Sender {
        let uploads = Uploads::new(send_queue.clone(), chat);
        Sender { send_queue, chat, typing: false, failures: 0, backoff: None, suspects: None, uploads }
    }

    /// Makes at most one send.
    async fn send_next(&mut self, chat: Chat, spent: &Allowance, now: Time) -> Result<Pause> {
        let send_queue = self.send_queue.clone();
        let store = &send_queue.store;
        let channel = send_queue.channels.of(&chat);
        let limits = channel.limits();
        let budget = budget(limits, spent, store.is_working_for(chat.id)?, now);
        if std::mem::replace(&mut self.typing, budget.answer_due) != self.typing {
            channel.set_typing(&chat, self.typing);
        }
        if let Some(last) = spent.last_sent_at
            && spent.used > 0
            && (last..last + limits.gap).contains(&now)
        {
            return Ok(Pause::For((last + limits.gap).since(now)));
        }

        let repeat = self.send_to_repeat()?;
        let payload = match &repeat {
            Some(_) if budget.left == 0 => return self.tell_of_holding().map(|()| self.rest()),
            Some(_) if let Some(wait) = self.backoff.as_ref().and_then(|backoff| backoff.left(spent)) => {
                return Ok(Pause::For(wait));
            }
            Some(stored_send) => stored_send.payload.clone(),
            None => match self.pack(&chat, channel, budget, spent)? {
                Ok(payload) => payload,
                Err(pause) => return Ok(pause),
            },
        };
        let stored_send = store.atomically(|| {
            let told_of_more = spent.told_of_more || payload.tells_of_more;
            store.save_allowance(
                chat.id,
                &Allowance { used: spent.used + 1, last_sent_at: Some(now), told_of_more, ..*spent },
            )?;
            let stored_send = repeat.map_or_else(|| store.add_send(chat.id, new_client_id(now), payload), Ok)?;
            store.stamp_send(&stored_send, Some(now))?;
            Result::Ok(stored_send)
        })?;
        let outcome = self.send(channel, &chat, &stored_send).await;
        tracing::debug!("chat {}: send {}: {outcome:?}", chat.id, stored_send.id);
        let suspects = self.suspects.clone();
        let pause = persist(|| {
            // A try whose commit failed must leave nothing behind here either.
            self.suspects.clone_from(&suspects);
            store.atomically(|| self.mark(&stored_send, &outcome, spent, limits))
        })
        .await;
        if let SendOutcome::Accepted(_) | SendOutcome::Unconfirmed = outcome {
            for cover in stored_send.payload.covers.iter().filter(|cover| cover.rest.is_none()) {
                if let Some(question) = store.question_put_by(chat.id, cover.delivery)? {
                    channel.offer_buttons(&chat, &question).await;
                }
            }
        }
        if let (Outbound::File(file), SendOutcome::Accepted(_)) = (&stored_send.payload.content, &outcome) {
            // The janitor gets the copies that this misses.
            let _ = std::fs::remove_file(&file.path);
        }
        Ok(pause)
    }

    fn rest(&self) -> Pause {
        self.send_queue.rested.notify_waiters();
        Pause::UntilWoken
    }

    /// Returns the stored send that is still unfinished. If all that it carries has been dropped since,
    /// it is cancelled.
    fn send_to_repeat(&self) -> Result<Option<StoredSend>> {
        let Some(stored_send) = self.send_queue.store.stored_send(self.chat)? else { return Ok(None) };
        let posts = self.carried(&stored_send)?;
        if !posts.is_empty() && posts.iter().all(|post| post.state == DeliveryState::Dropped) {
            return self.send_queue.store.cancel_send(&stored_send).map(|()| None);
        }
        Ok(Some(stored_send))
    }

    fn carried(&self, stored_send: &StoredSend) -> Result<Vec<Delivery>> {
        stored_send.payload.covers.iter().map(|cover| self.send_queue.store.delivery(cover.delivery)).collect()
    }

    /// Makes the call to the channel. An answer takes the place of its turn's draft, where there is one.
    async fn send(&self, channel: &dyn Channel, chat: &Chat, stored_send: &StoredSend) -> SendOutcome {
        let Payload { content, covers, upload, .. } = &stored_send.payload;
        let text = match content {
            Outbound::Text(text) => text,
            Outbound::File(file) => return channel.send_file(chat, &stored_send.client_id, file, upload).await,
        };
        if let (Some(drafts), Some(cover)) = (channel.drafts(), covers.first())
            && let Post { purpose: Purpose::Answer, turn: Some(turn), .. } =
                persist(|| self.send_queue.store.delivery(cover.delivery)).await.post
            && let Some(outcome) = drafts.replace(turn, text).await
        {
            return outcome;
        }
        channel.send(chat, &stored_send.client_id, text).await
    }

    /// Tells the owner in their overflow chat, once, that this chat is holding messages.
    fn tell_of_holding(&self) -> Result<()> {
        let SendQueue { store, lang, .. } = &*self.send_queue;
        let here = store.chat(self.chat)?;
        let Some(there) = self.send_queue.overflow_chat(&here)? else { return Ok(()) };
        store.atomically(|| {
            if store.note_holding(here.id)? {
                self.send_queue.post(there, &Post::text(Purpose::Notice, lang.holding_elsewhere(&here.name)))?;
            }
            Ok(())
        })
    }

    /// Returns the payload of the next send, or the pause to take if there is none.
    fn pack(
        &mut self,
        chat: &Chat,
        channel: &dyn Channel,
        mut budget: Budget,
        spent: &Allowance,
    ) -> Result<std::result::Result<Payload, Pause>> {
        let send_queue = self.send_queue.clone();
        let SendQueue { store, lang, .. } = &*send_queue;
        // Only sends that may run out need planning.
        let most = if channel.limits().quota.is_some() && budget.left < LOOK_AHEAD { LOOK_AHEAD } else { 2 };
        let is_stuck = self.uploads.any_stuck();
        let mut queue = store.deliveries(self.chat, DeliveryState::Waiting, if is_stuck { u32::MAX } else { most })?;
        if is_stuck {
            self.uploads.let_pass(&mut queue, chat, spent.epoch);
            queue.truncate(most as usize);
            // The file will need a send, as a running turn's answer does.
            budget.answer_due = true;
        }
        // They must share sends, so each send should be full. The reader wakes us when it has caught up.
        let must_merge = budget.left > 0 && queue.len() > budget.left as usize;
        if must_merge && queue.len() < most as usize && store.next_message(self.chat)?.is_some() {
            return Ok(Err(Pause::UntilWoken));
        }
        let queue = queue.into_iter().map(|delivery| Ok(item(self.with_call_in_sight(delivery, channel)?, channel)));
        let queue = queue.collect::<Result<Vec<Item>>>()?;
        let mention = match queue.first() {
            Some(Item { id, purpose: Purpose::Progress, .. })
                if channel.drafts().is_some_and(|drafts| drafts.is_showing(self.chat)) =>
            {
                return store.set_delivery_state(*id, DeliveryState::Dropped).map(|()| Err(Pause::None));
            }
            Some(Item { purpose: Purpose::Reply | Purpose::Answer, .. }) => doubts::mention(store, self.chat, *lang)?,
            _ => None,
        };
        if let Some(mention) = &mention {
            budget.piece_chars = plan::room_beside(budget.piece_chars, &mention.text);
        }
        Ok(match plan::next(&queue, &budget, *lang) {
            Step::Wait if budget.left == 0 && !queue.is_empty() => self.tell_of_holding().map(|()| Err(self.rest()))?,
            Step::Wait => Err(self.rest()),
            Step::Drop(id) => store.set_delivery_state(id, DeliveryState::Dropped).map(|()| Err(Pause::None))?,
            Step::Text { text, covers, tells_of_more } => {
                let (text, mentions) = match mention {
                    Some(mention) => (format!("{text}\n\n{}", mention.text), mention.deliveries),
                    None => (text, Vec::new()),
                };
                let (content, upload) = (Outbound::Text(text), Uploaded::default());
                Ok(Payload { content, covers, tells_of_more, mentions, upload })
            }
            Step::File(id) => match self.uploads.take(store.delivery(id)?, chat, spent.epoch) {
                None => Err(Pause::UntilWoken),
                Some(Ok((file, upload))) => {
                    let (content, covers) = (Outbound::File(file), vec![Cover { delivery: id, rest: None }]);
                    Ok(Payload { content, covers, tells_of_more: false, mentions: Vec::new(), upload })
                }
                Some(Err(cause)) => {
                    store.atomically(|| self.reject(vec![store.delivery(id)?], &cause)).map(|()| Err(Pause::None))?
                }
            },
        })
    }

    /// Makes a question that holds code show it literally, since whoever approves a command must see the very command.
    fn with_call_in_sight(&self, mut delivery: Delivery, channel: &dyn Channel) -> Result<Delivery> {
        if let Post { purpose: Purpose::Question, content: Outbound::Text(text), .. } = &mut delivery.post
            && let Some(Question { subject, title, .. }) =
                self.send_queue.store.question_put_by(self.chat, delivery.id)?
            && subject.shows_code()
        {
            // In a Word file, a part of it would be out of sight of whoever answers.
            delivery.form = Form::TextOnly;
            // A change of settings comes with a code block of its own.
            if !matches!(subject, Subject::Settings { .. }) {
                *text = text.replacen(&title, &channel.literal(&title), 1);
            }
        }
        Ok(delivery)
    }
}

fn budget(limits: Limits, spent: &Allowance, answer_due: bool, now: Time) -> Budget {
    let Limits { piece_chars, quota, .. } = limits;
    Budget {
        left: quota.map_or(if spent.refused { 0 } else { MOST_PIECES }, |quota| allowance::left(spent, quota, now)),
        cap: quota.map_or(MOST_PIECES, |quota| allowance::cap(spent, quota, now)),
        closing: quota.is_some_and(|quota| allowance::window_left(spent, quota, now) < CLOSING),
        told_of_more: spent.told_of_more,
        piece_chars,
        answer_due,
    }
}

fn item(delivery: Delivery, channel: &dyn Channel) -> Item {
    let Delivery { id, post: Post { purpose, content, footer, .. }, form, rest, .. } = delivery;
    let body = match (content, form) {
        (Outbound::File(_), _) | (_, Form::Document) => Body::File,
        (Outbound::Text(text), _) => Body::Text {
            text: rest.unwrap_or_else(|| channel.render(&text)),
            footer: footer.map(|footer| channel.render(&footer)),
            may_be_document: form == Form::Text,
        },
    };
    Item { id, purpose, body }
}

pub fn new_client_id(now: Time) -> String {
    format!("wecrew:{}-{:08x}", now.0, fastrand::u32(..))
}
