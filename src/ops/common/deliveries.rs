//! Describes what waits in a chat's send queue.

use std::sync::Arc;

use crate::base::model::{Caller, ChatId, Delivery, DeliveryState, Outbound};
use crate::base::text::Lang;
use crate::chat::delivery::{SendQueue, summary};
use crate::ops::OpResult;
use crate::store::Store;

pub const MOST_LISTED: u32 = 10;

uses! {
    /// Writes the lines that tell a caller which messages are queued, unconfirmed or refused.
    pub struct Deliveries {
        store: Store,
        send_queue: Arc<SendQueue>,
        lang: Lang,
    }
}

impl Deliveries {
    pub fn delivery_lines(
        &self,
        chat: ChatId,
        state: DeliveryState,
        heading: impl Fn(u32) -> String,
    ) -> OpResult<Vec<String>> {
        let count = self.store.delivery_count(chat, state)?;
        let newest = self.store.newest_deliveries(chat, state, MOST_LISTED)?;
        let line = |delivery: &Delivery| match &delivery.post.content {
            // Only the length is shown, as the text may be what the server objects to.
            Outbound::Text(text) if state == DeliveryState::Parked => {
                format!("· {} {}", delivery.created_at.short(), self.lang.text_of_length(text.chars().count()))
            }
            _ => format!("· {} {}", delivery.created_at.short(), summary(&delivery.post)),
        };
        Ok((count > 0).then(|| heading(count)).into_iter().chain(newest.iter().rev().map(line)).collect())
    }

    pub fn queued_for(&self, caller: &Caller, chat: ChatId) -> OpResult<String> {
        let chat = self.store.chat(chat)?;
        let held = self.send_queue.sends_left(&chat)? == Some(0);
        let name = if caller.sees(chat.crew) { chat.name } else { self.lang.another_chat() };
        Ok(if held { self.lang.held_for(&name) } else { self.lang.queued_for(&name) })
    }
}
