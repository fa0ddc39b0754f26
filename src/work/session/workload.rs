//! How many turns are running, and whether more may begin.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::watch;

#[derive(Default)]
pub struct Workload {
    running: watch::Sender<usize>,
    paused: AtomicBool,
}

/// A turn counts for as long as this lives.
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
