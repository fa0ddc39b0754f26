//! Queues the events that the consumer has not taken yet. A backend never waits for the consumer, or an abort could not
//! get through.

use std::collections::VecDeque;

use tokio::sync::mpsc;

use super::AgentEvent;

const MOST_EVENTS: usize = 256;
const MOST_MERGED_BYTES: usize = 64 << 10;

/// A queue of the events that a driver has yet to deliver to its session.
#[derive(Default)]
pub struct Backlog(VecDeque<AgentEvent>);

impl Backlog {
    /// Adds an event. It merges those that a slow consumer need not see one by one.
    pub fn push(&mut self, event: AgentEvent) {
        match (self.0.back_mut(), event) {
            (Some(AgentEvent::Text(text)), AgentEvent::Text(more))
            | (Some(AgentEvent::Thinking(text)), AgentEvent::Thinking(more))
                if text.len() < MOST_MERGED_BYTES =>
            {
                text.push_str(&more)
            }
            (Some(_), AgentEvent::Activity) => {}
            (_, event) => self.0.push_back(event),
        }
    }

    /// Whether the queue is below its limit. While it is full, a backend leaves the agent's output unread, so that a
    /// flood waits in the agent's own pipe.
    pub fn has_room(&self) -> bool {
        self.0.len() < MOST_EVENTS
    }

    /// Sends the oldest event. It suits `select!`: it is safe to cancel, and waits for ever while the queue is empty.
    pub async fn deliver_one(&mut self, events: &mpsc::Sender<AgentEvent>) {
        if self.0.is_empty() {
            return std::future::pending().await;
        }
        if let (Ok(permit), Some(event)) = (events.reserve().await, self.0.pop_front()) {
            permit.send(event);
        }
    }

    pub async fn deliver_all(mut self, events: &mpsc::Sender<AgentEvent>) {
        while !self.0.is_empty() {
            self.deliver_one(events).await;
        }
    }

    #[cfg(test)]
    pub fn drain(&mut self) -> impl Iterator<Item = AgentEvent> {
        self.0.drain(..)
    }
}
