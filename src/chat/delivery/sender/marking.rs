//! What the outcome of a send means for its deliveries, for the allowance and for the next try.

use std::time::Duration;

use tokio::time::Instant;

use super::Sender;
use crate::base::model::{
    Allowance, Delivery, DeliveryId, DeliveryState, Flight, Form, Limits, Outbound, Post, Purpose, Time,
};
use crate::chat::channel::SendOutcome;
use crate::chat::delivery::{allowance, summary};
use crate::chat::lanes::Pause;
use crate::store::Result;

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// The waits before each repeat of a send that got no answer from the server itself. They are few and grow fast, since
/// any try may use up a send, and may show.
const REPEAT_AFTER: [Duration; 4] =
    [Duration::from_secs(2), Duration::from_secs(5), Duration::from_secs(15), Duration::from_secs(45)];

/// The wait before a repeat. Unlike a pause, it outlasts a wake.
pub struct Backoff {
    tried: Instant,
    due: Instant,
    epoch: i64,
}

impl Backoff {
    /// A message from the person shows that the network works, and so brings an extra try.
    pub fn left(&self, spent: &Allowance) -> Option<Duration> {
        let due = if spent.epoch == self.epoch { self.due } else { self.due.min(self.tried + REPEAT_AFTER[0]) };
        due.checked_duration_since(Instant::now())
    }
}

/// Posts parked for a refusal on a fresh allowance. If the report of that is refused too, they were not to blame.
#[derive(Clone)]
pub struct Suspects {
    posts: Vec<Delivery>,
    report: DeliveryId,
}

impl Sender {
    /// Stores the outcome. `before` is the allowance as it was before this send was counted.
    pub(super) fn mark(
        &mut self,
        flight: &Flight,
        outcome: &SendOutcome,
        before: &Allowance,
        limits: Limits,
    ) -> Result<Pause> {
        let (store, failures) = (self.courier.store.clone(), std::mem::take(&mut self.failures));
        // An extra try does not count, or somebody who writes to a silent bot would use up the tries within seconds.
        let still_due = self.backoff.take().map(|backoff| backoff.due).filter(|due| *due > Instant::now());
        match outcome {
            SendOutcome::Accepted(id) => self.land(flight, id.as_deref(), true)?,
            SendOutcome::Unconfirmed => self.land(flight, None, false)?,
            // A server that is only slow has it twice by now.
            SendOutcome::TimedOut if flight.doubts > 0 => self.land(flight, None, false)?,
            SendOutcome::TimedOut => self.repeat_later(flight, before, still_due, "no answer in time")?,
            SendOutcome::CutOff(cause) => self.repeat_later(flight, before, still_due, cause)?,
            SendOutcome::Intercepted => {
                store.save_allowance(self.chat, before)?;
                self.repeat_later(flight, before, still_due, "something other than the server answered")?;
            }
            SendOutcome::Offline => {
                store.save_allowance(self.chat, before)?;
                self.call_off(flight)?;
                return Ok(self.rest());
            }
            SendOutcome::Unreachable(cause) => {
                tracing::warn!("chat {}: could not send, will try again: {cause}", self.chat);
                store.save_allowance(self.chat, before)?;
                store.stamp_flight(flight, None)?;
                self.failures = failures + 1;
                return Ok(Pause::For(Duration::from_secs(1 << failures.min(5)).min(LONGEST_BACKOFF)));
            }
            SendOutcome::Rejected(cause) => {
                store.save_allowance(self.chat, before)?;
                store.cancel_flight(flight)?;
                self.reject(self.carried(flight)?, cause)?;
            }
            SendOutcome::Refused => self.hold(flight, before, limits)?,
        }
        Ok(Pause::None)
    }

    fn repeat_later(
        &mut self,
        flight: &Flight,
        before: &Allowance,
        still_due: Option<Instant>,
        cause: &str,
    ) -> Result<()> {
        let (tried, epoch) = (Instant::now(), before.epoch);
        if let Some(due) = still_due.filter(|_| flight.doubts > 0) {
            self.backoff = Some(Backoff { tried, due, epoch });
            return Ok(());
        }
        let Some(&span) = REPEAT_AFTER.get(flight.doubts as usize) else {
            tracing::warn!("chat {}: a send was cut off at every try, and is left in doubt: {cause}", self.chat);
            return self.land(flight, None, false);
        };
        tracing::warn!("chat {}: a send was cut off and will be repeated: {cause}", self.chat);
        self.backoff = Some(Backoff { tried, due: tried + span, epoch });
        self.courier.store.doubt_flight(flight)
    }

    /// Has what it carries planned afresh, unless an earlier try may have arrived. Then it must keep its id.
    fn call_off(&self, flight: &Flight) -> Result<()> {
        if flight.doubts == 0 { self.courier.store.cancel_flight(flight) } else { Ok(()) }
    }

    fn land(&mut self, flight: &Flight, external_id: Option<&str>, confirmed: bool) -> Result<()> {
        self.suspects = None;
        let (store, now) = (&self.courier.store, Time::now());
        if let (Outbound::File(file), true) = (&flight.parcel.content, confirmed) {
            // This comes before the commit: a crash in between repeats the send, and leaves nothing behind.
            for delivery in self.carried(flight)? {
                let Some(origin) = &delivery.post.origin else { continue };
                match self.courier.spool.archive(file, delivery.id, now) {
                    Ok(()) => crate::workspace::outbox::remove(origin),
                    Err(error) => tracing::warn!("a sent file stays in the outbox, as no copy can be kept: {error}"),
                }
            }
        }
        store.save_allowance(self.chat, &allowance::after_success(&store.allowance(self.chat)?, now))?;
        store.land_flight(flight, external_id, confirmed, now)
    }

    fn hold(&mut self, flight: &Flight, before: &Allowance, limits: Limits) -> Result<()> {
        let (store, now) = (self.courier.store.clone(), Time::now());
        self.call_off(flight)?;
        if store.allowance(self.chat)?.epoch != before.epoch {
            return Ok(());
        }
        if let Some(suspects) = self.suspects.take() {
            store.cancel_flight(flight)?;
            self.acquit(suspects)?;
        } else if allowance::is_fresh(before, now) {
            store.cancel_flight(flight)?;
            self.park(self.carried(flight)?, &self.courier.lang.refused_by_server())?;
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
        let store = self.courier.store.clone();
        match (&posts[..], self.suspects.take()) {
            ([post], _) if post.form == Form::Document => store.requeue(post.id, Form::TextOnly),
            // Even the report does not get through, and reporting that would never end.
            (_, Some(suspects)) => {
                self.acquit(suspects)?;
                let refused = Allowance { refused: true, retry_at: None, ..store.allowance(self.chat)? };
                store.save_allowance(self.chat, &refused)
            }
            _ => self.park(posts, cause),
        }
    }

    fn park(&mut self, posts: Vec<Delivery>, cause: &str) -> Result<()> {
        posts.iter().try_for_each(|post| self.courier.store.set_delivery_state(post.id, DeliveryState::Parked))?;
        // A text is not quoted, as its words may be what the server objects to.
        let what = match posts.first().map(|delivery| &delivery.post) {
            Some(post @ Post { content: Outbound::File(_), .. }) => summary(post),
            _ => self.courier.lang.a_message(),
        };
        let report = Post::text(Purpose::Question, self.courier.lang.parked(&what, cause));
        self.suspects = Some(Suspects { posts, report: self.courier.post(self.chat, &report)? });
        Ok(())
    }

    fn acquit(&self, suspects: Suspects) -> Result<()> {
        suspects.posts.iter().try_for_each(|post| self.courier.store.requeue(post.id, post.form))?;
        self.courier.store.set_delivery_state(suspects.report, DeliveryState::Dropped)
    }
}
