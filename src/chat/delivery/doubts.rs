//! Follows up deliveries that may not have arrived: a question is sent again, and the rest are mentioned in a reply.

use std::time::Duration;

use crate::base::model::{Allowance, ChatId, DeliveryId, Doubt, Time};
use crate::base::text::Lang;
use crate::store::{Result, Store};

/// The waits before a question is put again to a person who stays silent. Seeing it twice does no harm, and never
/// seeing it holds up their work.
const REPEAT_AFTER: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(600)];

/// A sentence for the end of a reply, which says that these deliveries may not have arrived.
pub struct Mention {
    pub text: String,
    pub deliveries: Vec<DeliveryId>,
}

/// Queues the unconfirmed questions that are due, and returns when the next will be.
pub fn put_questions_again(store: &Store, chat: ChatId, spent: &Allowance, now: Time) -> Result<Option<Time>> {
    let questions: Vec<Doubt> = store.doubts(chat)?.into_iter().filter(|doubt| doubt.is_open_question).collect();
    // A message that has yet to be read may be the answer. The reader wakes us when it has caught up.
    if questions.is_empty() || store.next_message(chat)?.is_some() {
        return Ok(None);
    }
    let mut later = Vec::new();
    for Doubt { delivery, since, epoch, repeats, .. } in questions {
        let due = REPEAT_AFTER.get(repeats as usize).map(|wait| since + *wait);
        if epoch != spent.epoch || due.is_some_and(|due| due <= now) {
            store.put_again(delivery)?;
        } else {
            later.extend(due);
        }
    }
    Ok(later.into_iter().min())
}

/// Returns a mention of the unconfirmed deliveries that the chat has not heard of. It quotes none, as their words may
/// be what the server objects to.
pub fn mention(store: &Store, chat: ChatId, lang: Lang) -> Result<Option<Mention>> {
    let untold: Vec<Doubt> = store.doubts(chat)?.into_iter().filter(|doubt| !doubt.is_open_question).collect();
    Ok(untold.first().map(|oldest| Mention {
        text: lang.may_not_have_arrived(untold.len(), &oldest.since.short()),
        deliveries: untold.iter().map(|doubt| doubt.delivery).collect(),
    }))
}
