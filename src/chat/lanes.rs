//! Runs one worker task for each chat (its lane), so that a chat is served in order and never waits on another.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::base::model::ChatId;
use crate::store::{self, STORE_RETRY};

/// A worker with a backlog yields the thread once it has had both this many steps and `SLICE_TIME`.
const SLICE_STEPS: u32 = 16;
const SLICE_TIME: Duration = Duration::from_millis(5);

/// One chat's work, such as sending or editing clips, which its lane runs step by step.
pub trait Worker: Send + 'static {
    /// Does a little work. It is called again after an error or a panic, so it reads what to do from the store.
    fn step(&mut self) -> impl Future<Output = store::Result<Pause>> + Send;
}

/// How long a worker waits before its next step. A wake ends any pause.
pub enum Pause {
    None,
    For(Duration),
    UntilWoken,
}

/// A set of workers, one for each chat. Each is started when its chat is first woken.
#[derive(Default)]
pub struct Lanes(Mutex<HashMap<ChatId, Arc<Notify>>>);

impl Lanes {
    pub fn wake<W: Worker>(&self, chat: ChatId, new_worker: impl FnOnce() -> W) {
        self.0.lock().entry(chat).and_modify(|wake| wake.notify_one()).or_insert_with(|| {
            let wake = Arc::new(Notify::new());
            tokio::spawn(serve(chat, new_worker(), wake.clone()));
            wake
        });
    }
}

async fn serve(chat: ChatId, mut worker: impl Worker, wake: Arc<Notify>) {
    let (mut steps, mut began) = (0, Instant::now());
    loop {
        steps += 1;
        let pause = match AssertUnwindSafe(worker.step()).catch_unwind().await {
            Ok(Ok(pause)) => pause,
            Ok(Err(error)) => {
                tracing::error!("chat {chat}: storage failed, will try again: {error}");
                back_off().await
            }
            Err(_logged_by_the_hook) => back_off().await,
        };
        match pause {
            Pause::None if steps < SLICE_STEPS || began.elapsed() < SLICE_TIME => continue,
            Pause::None => tokio::task::yield_now().await,
            Pause::For(span) => drop(tokio::time::timeout(span, wake.notified()).await),
            Pause::UntilWoken => wake.notified().await,
        }
        (steps, began) = (0, Instant::now());
    }
}

/// Waits after a failed step. No wake ends the wait, as the step that failed may have woken its own lane.
async fn back_off() -> Pause {
    tokio::time::sleep(STORE_RETRY).await;
    Pause::None
}
