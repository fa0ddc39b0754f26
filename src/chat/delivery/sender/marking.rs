//! Records the outcome of a send: what it means for its deliveries, for the allowance and for the next try.

use std::time::Duration;

use tokio::time::Instant;

use super::Sender;
use crate::base::model::{
    Allowance, Delivery, DeliveryId, DeliveryState, Form, Limits, OutFile, Outbound, Post, Purpose, StoredSend, Time,
};
use crate::chat::channel::SendOutcome;
use crate::chat::delivery::{SendQueue, allowance, summary};
use crate::chat::lanes::Pause;
use crate::store::Result;

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// The waits before each repeat of a send that got no answer from the server itself. They are few and grow fast, since
/// any try may use up a send, and may show.
const REPEAT_AFTER: [Duration; 4] =
    [Duration::from_secs(2), Duration::from_secs(5), Duration::from_secs(15), Duration::from_secs(45)];

/// The wait before a send is repeated. Unlike a `Pause`, waking the sender does not end it.
pub struct Backoff {
    tried: Instant,
    due: Instant,
    epoch: i64,
}

impl Backoff {
    /// Returns the time still to wait. A message from the person shows that the network works, and brings an extra try.
    pub fn left(&self, spent: &Allowance) -> Option<Duration> {
        let due = if spent.epoch == self.epoch { self.due } else { self.due.min(self.tried + REPEAT_AFTER[0]) };
        due.checked_duration_since(Instant::now())
    }
}

/// Posts that were parked because the server rejected them, or refused them on a fresh allowance. If the report of that
/// fails too, their content was not to blame, and they are queued again.
#[derive(Clone)]
pub struct ParkedPosts {
    posts: Vec<Delivery>,
    report: DeliveryId,
}

impl SendQueue {
    /// Keeps a file that has been delivered, for the page to open, and takes its original out of the outbox.
    pub(super) fn keep_sent_file(&self, file: &OutFile, delivery: &Delivery) {
        match self.spool.archive(file, delivery.id, Time::now()) {
            Ok(()) => delivery.post.origin.iter().for_each(crate::chat::spool::remove_original),
            Err(error) => tracing::warn!("no copy of a sent file can be kept, so it stays in the outbox: {error}"),
        }
    }
}

impl Sender {
    /// Stores the outcome. `before` is the allowance as it was before this send was counted.
    pub(super) fn mark(
        &mut self,
        stored_send: &StoredSend,
        outcome: &SendOutcome,
        before: &Allowance,
        limits: Limits,
    ) -> Result<Pause> {
        let (store, failures) = (self.send_queue.store.clone(), std::mem::take(&mut self.failures));
        // An extra try does not count, or somebody who writes to a silent bot would use up the tries within seconds.
        let still_due = self.backoff.take().map(|backoff| backoff.due).filter(|due| *due > Instant::now());
        match outcome {
            SendOutcome::Accepted(id) => self.mark_sent(stored_send, id.as_deref(), true)?,
            SendOutcome::Unconfirmed => self.mark_sent(stored_send, None, false)?,
            // A server that is only slow has it twice by now.
            SendOutcome::TimedOut if stored_send.doubts > 0 => self.mark_sent(stored_send, None, false)?,
            SendOutcome::TimedOut => self.repeat_later(stored_send, before, still_due, "no answer in time")?,
            SendOutcome::CutOff(cause) => self.repeat_later(stored_send, before, still_due, cause)?,
            SendOutcome::Intercepted => {
                store.save_allowance(self.chat, before)?;
                self.repeat_later(stored_send, before, still_due, "something other than the server answered")?;
            }
            SendOutcome::Offline => {
                store.save_allowance(self.chat, before)?;
                self.cancel_unless_in_doubt(stored_send)?;
                return Ok(self.rest());
            }
            SendOutcome::Unreachable(cause) => {
                tracing::warn!("chat {}: could not send, will try again: {cause}", self.chat);
                store.save_allowance(self.chat, before)?;
                store.stamp_send(stored_send, None)?;
                self.failures = failures + 1;
                return Ok(Pause::For(Duration::from_secs(1 << failures.min(5)).min(LONGEST_BACKOFF)));
            }
            SendOutcome::Rejected(cause) => {
                store.save_allowance(self.chat, before)?;
                store.cancel_send(stored_send)?;
                self.reject(self.carried(stored_send)?, cause)?;
            }
            SendOutcome::Refused => self.hold(stored_send, before, limits)?,
        }
        Ok(Pause::None)
    }

    fn repeat_later(
        &mut self,
        stored_send: &StoredSend,
        before: &Allowance,
        still_due: Option<Instant>,
        cause: &str,
    ) -> Result<()> {
        let (tried, epoch) = (Instant::now(), before.epoch);
        if let Some(due) = still_due.filter(|_| stored_send.doubts > 0) {
            self.backoff = Some(Backoff { tried, due, epoch });
            return Ok(());
        }
        let Some(&span) = REPEAT_AFTER.get(stored_send.doubts as usize) else {
            tracing::warn!("chat {}: a send was cut off at every try, and is left in doubt: {cause}", self.chat);
            return self.mark_sent(stored_send, None, false);
        };
        tracing::warn!("chat {}: a send was cut off and will be repeated: {cause}", self.chat);
        self.backoff = Some(Backoff { tried, due: tried + span, epoch });
        self.send_queue.store.doubt_send(stored_send)
    }

    /// Cancels the stored send, so that its posts are planned afresh. If an earlier try may have arrived it stays, as
    /// it must keep its id.
    fn cancel_unless_in_doubt(&self, stored_send: &StoredSend) -> Result<()> {
        if stored_send.doubts == 0 { self.send_queue.store.cancel_send(stored_send) } else { Ok(()) }
    }

    fn mark_sent(&mut self, stored_send: &StoredSend, external_id: Option<&str>, confirmed: bool) -> Result<()> {
        self.suspects = None;
        let (store, now) = (&self.send_queue.store, Time::now());
        if let (Outbound::File(file), true) = (&stored_send.payload.content, confirmed) {
            // This comes before the commit: a crash in between repeats the send, and leaves nothing behind.
            self.carried(stored_send)?.iter().for_each(|delivery| self.send_queue.keep_sent_file(file, delivery));
        }
        store.save_allowance(self.chat, &allowance::after_success(&store.allowance(self.chat)?, now))?;
        store.finish_send(stored_send, external_id, confirmed, now)
    }

    fn hold(&mut self, stored_send: &StoredSend, before: &Allowance, limits: Limits) -> Result<()> {
        let (store, now) = (self.send_queue.store.clone(), Time::now());
        self.cancel_unless_in_doubt(stored_send)?;
        if store.allowance(self.chat)?.epoch != before.epoch {
            return Ok(());
        }
        if let Some(suspects) = self.suspects.take() {
            store.cancel_send(stored_send)?;
            self.unpark(suspects)?;
        } else if allowance::is_fresh(before, now) {
            store.cancel_send(stored_send)?;
            self.park(self.carried(stored_send)?, &self.send_queue.lang.refused_by_server())?;
            // An earlier refusal of the same post will have been mistaken for the cap.
            return store.save_allowance(self.chat, &Allowance { learned: None, ..*before });
        }
        tracing::info!("chat {}: the server refused a send after {}; holding the rest", self.chat, before.used);
        let refused = limits.quota.map_or(*before, |quota| allowance::after_refusal(before, quota, now));
        store.save_allowance(self.chat, &refused)
    }

    /// Deals with posts whose content the server will never take.
    pub(super) fn reject(&mut self, posts: Vec<Delivery>, cause: &str) -> Result<()> {
        tracing::warn!("chat {}: a send was rejected: {cause}", self.chat);
        let store = self.send_queue.store.clone();
        match (&posts[..], self.suspects.take()) {
            ([post], _) if post.form == Form::Document => store.requeue(post.id, Form::TextOnly),
            // Even the report does not get through, and reporting that would never end.
            (_, Some(suspects)) => {
                self.unpark(suspects)?;
                let refused = Allowance { refused: true, retry_at: None, ..store.allowance(self.chat)? };
                store.save_allowance(self.chat, &refused)
            }
            _ => self.park(posts, cause),
        }
    }

    fn park(&mut self, posts: Vec<Delivery>, cause: &str) -> Result<()> {
        posts.iter().try_for_each(|post| self.send_queue.store.set_delivery_state(post.id, DeliveryState::Parked))?;
        // A text is not quoted, as its words may be what the server objects to.
        let what = match posts.first().map(|delivery| &delivery.post) {
            Some(post @ Post { content: Outbound::File(_), .. }) => summary(post),
            _ => self.send_queue.lang.a_message(),
        };
        let report = Post::text(Purpose::Question, self.send_queue.lang.parked(&what, cause));
        self.suspects = Some(ParkedPosts { posts, report: self.send_queue.post(self.chat, &report)? });
        Ok(())
    }

    fn unpark(&self, suspects: ParkedPosts) -> Result<()> {
        suspects.posts.iter().try_for_each(|post| self.send_queue.store.requeue(post.id, post.form))?;
        self.send_queue.store.set_delivery_state(suspects.report, DeliveryState::Dropped)
    }
}
