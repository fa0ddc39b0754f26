//! Tracks how many turns are running, and whether more may begin.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::watch;

/// The number of running turns in all sessions, and the flag that keeps new ones from beginning during a reload.
#[derive(Default)]
pub struct Workload {
    running: watch::Sender<usize>,
    paused: AtomicBool,
}

/// A guard that counts one turn as running until it is dropped.
pub struct Counted(watch::Sender<usize>);

impl Workload {
    pub fn running(&self) -> watch::Receiver<usize> {
        self.running.subscribe()
    }

    pub(super) fn count(&self) -> Counted {
        self.running.send_modify(|count| *count += 1);
        Counted(self.running.clone())
    }

    pub(super) fn set_paused(&self, paused: bool) {
        self.paused.store(paused, Ordering::Relaxed);
    }

    pub(super) fn is_paused(&self) -> bool {
        self.paused.load(Ordering::Relaxed)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}
