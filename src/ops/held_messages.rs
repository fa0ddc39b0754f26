//! Resends or drops chosen messages that have not gone out to a chat, for the web page.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Access, OpResult, Operation, Privacy, Repeat, Right, refuse, say};
use crate::base::model::{Caller, ChatId, Delivery, DeliveryId, DeliveryState};
use crate::base::text::Lang;
use crate::chat::delivery::{Hindrance, SendQueue};
use crate::store::Store;

/// Some of a chat's held messages. Even "all" ends with the newest that was shown, so none is dropped unseen.
#[derive(Debug)]
pub struct Selection {
    pub chat: ChatId,
    pub ids: RangeInclusive<DeliveryId>,
}

#[derive(Debug)]
pub enum HeldMessages {
    Resend(Selection),
    Drop(Selection),
}

impl Operation for HeldMessages {
    type Uses = (Store, Arc<SendQueue>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(self, _: &Caller, (store, send_queue, lang): Self::Uses) -> OpResult {
        let (HeldMessages::Resend(selection) | HeldMessages::Drop(selection)) = &self;
        let chat = store.chat(selection.chat)?;
        let held = store.held_deliveries_among(chat.id, selection.ids.clone())?;
        let count = held.len();
        match self {
            _ if held.is_empty() => refuse(lang.held_are_gone()),
            HeldMessages::Resend(_) => {
                send_queue.resend(chat.id, &held)?;
                say(match (send_queue.hindrance(&chat)?, send_queue.sends_left(&chat)?) {
                    (Some(Hindrance::Disconnected), _) => lang.resend_awaits_channel(count),
                    (Some(Hindrance::AllowanceSpent), _) => lang.resend_awaits_message(count),
                    (None, Some(sends)) => lang.resend_within_allowance(count, sends),
                    (None, None) => lang.sent_again(count),
                })
            }
            HeldMessages::Drop(_) => {
                held.iter().try_for_each(|it| store.set_delivery_state(it.id, DeliveryState::Dropped))?;
                send_queue.wake(chat.id);
                let mut lines = vec![lang.pending_cleared(count)];
                lines.extend(is_any_under_way(&store, chat.id, &held)?.then(|| lang.dropped_one_is_under_way()));
                say(lines.join("\n"))
            }
        }
    }
}

fn is_any_under_way(store: &Store, chat: ChatId, deliveries: &[Delivery]) -> OpResult<bool> {
    let covers = store.stored_send(chat)?.map(|send| send.payload.covers).unwrap_or_default();
    Ok(covers.iter().any(|cover| deliveries.iter().any(|it| it.id == cover.delivery)))
}
