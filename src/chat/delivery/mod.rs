//! The stored send queue.
//!
//! Whoever has something to say stores a `Post`, in the same transaction as whatever led to it. Each chat has one
//! sender, which asks the planner what the next send should carry, stores that as a `StoredSend`, makes the call, and
//! only then marks the posts. So order and restarts need no further care: a send that is found in the store is repeated
//! with the same `client_id`. A file is uploaded beside the sender first (`uploads`), and `doubts` follows up the sends
//! that the server never confirmed.
//!
//! WeChat takes only a few sends after each message of the user's. `allowance` counts them and `plan` spends them.
//! What does not fit stays in the queue until the user writes again.

mod allowance;
mod blocked;
pub mod docx;
mod doubts;
mod plan;
mod sender;
pub mod split;
mod uploads;

use std::sync::Arc;

use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Notify;

pub use blocked::explain;

use crate::base::model::{
    ChannelKind, Chat, ChatId, Delivery, DeliveryId, DeliveryState, Form, OWNER_CREW, Outbound, Post, Time,
};
use crate::base::text::Lang;
use crate::chat::channel::{Channels, Link};
use crate::chat::lanes::Lanes;
use crate::chat::spool::Spool;
use crate::store::{self, Store};

/// The way to say something in a chat: it stores each post, and wakes the chat's sender to deliver it in order.
pub struct SendQueue {
    store: Store,
    channels: Channels,
    spool: Spool,
    lang: Lang,
    lanes: Lanes,
    /// Notified whenever a sender finds nothing to do.
    rested: Notify,
    unstored: Mutex<blocked::Unstored>,
}

/// Why nothing can be sent to a chat for now.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Hindrance {
    Disconnected,
    /// The channel takes no more until the person writes again.
    AllowanceSpent,
}

impl SendQueue {
    pub fn new(store: Store, channels: Channels, spool: Spool, lang: Lang) -> Arc<SendQueue> {
        let (lanes, rested, unstored) = Default::default();
        Arc::new(SendQueue { store, channels, spool, lang, lanes, rested, unstored })
    }

    pub fn post(self: &Arc<Self>, chat: ChatId, post: &Post) -> store::Result<DeliveryId> {
        self.wake(chat);
        self.store.add_delivery(chat, post, Time::now())
    }

    /// Has the chat's sender look at its queue, its allowance and whether to show that we are typing.
    pub fn wake(self: &Arc<Self>, chat: ChatId) {
        self.lanes.wake(chat, || sender::Sender::new(self.clone(), chat));
    }

    /// How many sends the chat has left, if they are counted.
    pub fn sends_left(&self, chat: &Chat) -> store::Result<Option<u32>> {
        let quota = self.channels.of(chat).limits().quota;
        let spent = self.store.allowance(chat.id)?;
        Ok(quota.map(|quota| allowance::left(&spent, quota, Time::now())))
    }

    /// Returns the owner's chat that takes over when this one's allowance is spent: one whose channel has no allowance.
    pub fn overflow_chat(&self, chat: &Chat) -> store::Result<Option<ChatId>> {
        let is_limited = |chat: &Chat| self.channels.of(chat).limits().quota.is_some();
        let mut others = self.store.owner_chats()?.into_iter().filter(|_| chat.crew == OWNER_CREW && is_limited(chat));
        Ok(others.find(|other| self.channels.of(other).is_on() && !is_limited(other)).map(|other| other.id))
    }

    /// Queues again what was parked or never confirmed, and returns how many posts that is.
    pub fn retry(self: &Arc<Self>, chat: ChatId, most: u32) -> store::Result<usize> {
        let mut held = self.store.deliveries(chat, DeliveryState::Parked, u32::MAX)?;
        held.extend(self.store.newest_deliveries(chat, DeliveryState::Unconfirmed, most)?);
        self.resend(chat, &held).map(|()| held.len())
    }

    /// Queues again those of the chat's deliveries that were parked or never confirmed.
    pub fn resend(self: &Arc<Self>, chat: ChatId, deliveries: &[Delivery]) -> store::Result<()> {
        /// A text of this length may have been refused for its length.
        const LONG_CHARS: usize = 500;
        for Delivery { id, post, form, state, .. } in deliveries {
            let long = matches!(&post.content, Outbound::Text(text) if text.chars().count() > LONG_CHARS);
            match state {
                DeliveryState::Parked if long && *form == Form::Text => self.store.requeue(*id, Form::Document)?,
                DeliveryState::Parked | DeliveryState::Unconfirmed => self.store.requeue(*id, Form::Text)?,
                DeliveryState::Waiting | DeliveryState::Sent | DeliveryState::Dropped => {}
            }
        }
        self.wake(chat);
        Ok(())
    }

    /// Returns what keeps the chat's queue from being sent now, if anything does.
    pub fn hindrance(&self, chat: &Chat) -> store::Result<Option<Hindrance>> {
        let (channel, is_weixin) = (self.channels.of(chat), chat.channel == ChannelKind::WEIXIN);
        // Each WeChat chat has a connection of its own, and none once it is unbound.
        let link = channel.health().into_iter().find(|row| !is_weixin || row.account.as_ref() == Some(&chat.address));
        Ok(if !channel.is_on() || link.map_or(is_weixin, |link| link.state != Link::Connected) {
            Some(Hindrance::Disconnected)
        } else {
            (self.sends_left(chat)? == Some(0)).then_some(Hindrance::AllowanceSpent)
        })
    }

    /// Waits until all that was asked in the chat has been answered, or waits for the person.
    pub async fn settled(&self, chat: ChatId) -> store::Result<()> {
        loop {
            let rested = self.rested.notified();
            if !self.is_owed(chat)? {
                return Ok(());
            }
            rested.await;
        }
    }

    fn is_owed(&self, chat: ChatId) -> store::Result<bool> {
        let store = &self.store;
        let asking = store.has_open_messages(chat)? || store.is_working_for(chat)?;
        Ok(asking || store.delivery_count(chat, DeliveryState::Waiting)? > 0)
    }
}

/// A few words by which a person can recognise a post.
pub fn summary(post: &Post) -> String {
    match &post.content {
        Outbound::Text(text) => crate::base::text::excerpt(text),
        Outbound::File(file) => file.name.clone(),
    }
}
