//! Keeps the number of live agents within `max_live`: first come, first served, and the longest idle makes room.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::base::model::SessionId;

/// The pool of slots for live agents, with the queue of sessions that wait for one.
pub struct Slots {
    table: Mutex<Table>,
    changed: Notify,
}

#[derive(Default)]
struct Table {
    most: usize,
    held: HashMap<SessionId, Use>,
    waiting: VecDeque<SessionId>,
    /// Orders the moments at which agents went idle.
    ticks: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Busy,
    Idle(u64),
    /// Its turn waits for a person, which may take hours, so it does not count toward the limit.
    Asking,
    /// It has been told to make room, or its agent is ending.
    Leaving,
}

/// A session's place in the queue for a slot, and then the slot itself. Dropping it gives up either.
pub struct Slot {
    slots: Arc<Slots>,
    session: SessionId,
}

impl Slots {
    pub fn new(most: usize) -> Arc<Slots> {
        Arc::new(Slots { table: Mutex::new(Table { most, ..Table::default() }), changed: Notify::new() })
    }

    pub fn resize(&self, most: usize) {
        self.change(|table| table.most = most);
    }

    pub async fn acquire(self: &Arc<Self>, session: SessionId) -> Slot {
        let slot = Slot { slots: self.clone(), session };
        self.change(|table| table.waiting.push_back(session));
        self.until(|table| table.held.contains_key(&session)).await;
        slot
    }

    /// Returns a slot that does not count toward the limit. It is for an agent in a pane, which is a person's to close.
    pub fn beside(self: &Arc<Self>, session: SessionId) -> Slot {
        self.change(|table| table.held.extend([(session, Use::Asking)]));
        Slot { slots: self.clone(), session }
    }

    /// Whether the session holds a slot. One that is leaving does not count.
    pub fn holds(&self, session: SessionId) -> bool {
        self.table.lock().held.get(&session).is_some_and(|state| *state != Use::Leaving)
    }

    /// Whether `acquire` would succeed without waiting for a turn to end.
    pub fn has_room_for(&self, session: SessionId) -> bool {
        let table = self.table.lock();
        let ahead = table.waiting.iter().take_while(|waiting| **waiting != session).count();
        table.count(|state| state == Use::Busy) + ahead < table.most
    }

    fn change(&self, edit: impl FnOnce(&mut Table)) {
        let mut table = self.table.lock();
        edit(&mut table);
        while table.count(|state| state != Use::Asking) < table.most
            && let Some(next) = table.waiting.pop_front()
        {
            table.held.insert(next, Use::Busy);
        }
        while table.count(|state| matches!(state, Use::Busy | Use::Idle(_))) + table.waiting.len() > table.most
            && let Some(longest_idle) = table.longest_idle()
        {
            table.held.insert(longest_idle, Use::Leaving);
        }
        self.changed.notify_waiters();
    }

    async fn until(&self, holds: impl Fn(&Table) -> bool) {
        loop {
            let changed = self.changed.notified();
            if holds(&self.table.lock()) {
                return;
            }
            changed.await;
        }
    }
}

impl Table {
    fn count(&self, counts: impl Fn(Use) -> bool) -> usize {
        self.held.values().filter(|state| counts(**state)).count()
    }

    fn longest_idle(&self) -> Option<SessionId> {
        let idle = |(session, state): (&SessionId, &Use)| {
            if let Use::Idle(since) = state { Some((*since, *session)) } else { None }
        };
        self.held.iter().filter_map(idle).min().map(|(_, session)| session)
    }
}

impl Slot {
    pub(super) fn set_busy(&self) {
        self.set(|_| Use::Busy);
    }

    pub(super) fn set_asking(&self) {
        self.set(|_| Use::Asking);
    }

    pub(super) fn set_idle(&self) {
        self.set(Use::Idle);
    }

    pub(super) fn set_leaving(&self) {
        self.set(|_| Use::Leaving);
    }

    /// Whether some session waits for a slot that no other agent is about to free.
    pub(super) fn has_line(&self) -> bool {
        let table = self.slots.table.lock();
        let leaving = table.held.iter().filter(|(other, state)| **other != self.session && **state == Use::Leaving);
        table.waiting.len() > leaving.count()
    }

    /// Returns when another session needs the slot.
    pub(super) async fn wanted_back(&self) {
        self.slots.until(|table| table.held.get(&self.session) == Some(&Use::Leaving)).await;
    }

    fn set(&self, state: impl Fn(u64) -> Use) {
        let old = self.slots.table.lock().held.get(&self.session).copied();
        if matches!((old, state(0)), (Some(Use::Idle(_) | Use::Leaving), Use::Idle(_))) || old == Some(state(0)) {
            return;
        }
        self.slots.change(|table| {
            table.ticks += 1;
            table.held.insert(self.session, state(table.ticks));
        });
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.slots.change(|table| {
            table.held.remove(&self.session);
            table.waiting.retain(|waiting| *waiting != self.session);
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn take(slots: &Arc<Slots>, session: i64) -> Slot {
        slots.acquire(SessionId(session)).now_or_never().expect("a free slot")
    }

    #[test]
    fn the_longest_idle_makes_room_and_the_newcomer_waits_until_it_is_gone() {
        let slots = Slots::new(2);
        let (first, second) = (take(&slots, 1), take(&slots, 2));
        let mut third = slots.acquire(SessionId(3)).boxed();
        assert!((&mut third).now_or_never().is_none() && !slots.has_room_for(SessionId(3)));
        second.set_idle();
        first.set_idle();
        assert_eq!((first.wanted_back().now_or_never(), second.wanted_back().now_or_never()), (None, Some(())));
        assert!((&mut third).now_or_never().is_none());
        drop(second);
        assert!(third.now_or_never().is_some());
    }

    #[test]
    fn an_agent_that_is_ending_is_not_live_but_keeps_its_slot_until_it_is_gone() {
        let slots = Slots::new(1);
        let ending = take(&slots, 1);
        ending.set_leaving();
        assert!(!slots.holds(SessionId(1)) && slots.acquire(SessionId(2)).now_or_never().is_none());
    }

    #[test]
    fn a_turn_that_waits_for_a_person_keeps_nobody_out() {
        let slots = Slots::new(1);
        let asking = take(&slots, 1);
        asking.set_asking();
        let other = take(&slots, 2);
        other.set_idle();
        asking.set_busy();
        assert_eq!(other.wanted_back().now_or_never(), Some(()));
    }
}
