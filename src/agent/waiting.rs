//! Tracks the answers that an agent waits for, each under the id by which it may be withdrawn.

use std::collections::HashMap;
use std::hash::Hash;

use futures_util::future::{AbortHandle, Abortable, BoxFuture};
use futures_util::stream::{FuturesUnordered, StreamExt};

/// A set of futures that can each be cancelled by its id.
pub struct Waiting<Id, T> {
    answers: FuturesUnordered<Abortable<BoxFuture<'static, (Id, T)>>>,
    open: HashMap<Id, AbortHandle>,
}

impl<Id, T> Default for Waiting<Id, T> {
    fn default() -> Self {
        Waiting { answers: FuturesUnordered::new(), open: HashMap::new() }
    }
}

impl<Id: Clone + Eq + Hash + Send + 'static, T> Waiting<Id, T> {
    pub fn add(&mut self, id: Id, answer: impl Future<Output = T> + Send + 'static) {
        let (handle, registration) = AbortHandle::new_pair();
        self.open.insert(id.clone(), handle);
        self.answers.push(Abortable::new(Box::pin(async move { (id, answer.await) }), registration));
    }

    /// Returns the next answer with its id. Safe to cancel. Waits for ever while nothing is open.
    pub async fn next(&mut self) -> (Id, T) {
        while let Some(answered) = self.answers.next().await {
            if let Ok((id, answer)) = answered {
                self.open.remove(&id);
                return (id, answer);
            }
        }
        std::future::pending().await
    }

    /// Cancels the wait for one answer. Its future is dropped during the next call of `next`.
    pub fn withdraw(&mut self, id: &Id) {
        if let Some(handle) = self.open.remove(id) {
            handle.abort();
        }
    }

    /// Cancels every wait, and returns the ids that were open.
    pub fn withdraw_all(&mut self) -> Vec<Id> {
        std::mem::take(self).open.into_keys().collect()
    }
}
