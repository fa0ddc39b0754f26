//! One worker for each chat, so that a chat is served in order and never waits on another.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::base::model::ChatId;
use crate::store::{self, STORE_RETRY};

/// A worker with a backlog lets the others have the thread once it has had both so many steps and so much time.
const SLICE_STEPS: u32 = 16;
const SLICE_TIME: Duration = Duration::from_millis(5);

pub trait Worker: Send + 'static {
    /// Does a little. It is called again after an error or a panic, so it takes its cue from the store.
    fn step(&mut self) -> impl Future<Output = store::Result<Pause>> + Send;
}

/// A wake ends any pause.
pub enum Pause {
    None,
    For(Duration),
    UntilWoken,
}

#[derive(Default)]
pub struct Lanes(Mutex<HashMap<ChatId, Arc<Notify>>>);

impl Lanes {
    pub fn wake<W: Worker>(&self, chat: ChatId, new_worker: impl FnOnce() -> W) {
        self.0.lock().entry(chat).and_modify(|bell| bell.notify_one()).or_insert_with(|| {
            let bell = Arc::new(Notify::new());
            tokio::spawn(serve(chat, new_worker(), bell.clone()));
            bell
        });
    }
}

async fn serve(chat: ChatId, mut worker: impl Worker, bell: Arc<Notify>) {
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
            Pause::For(span) => drop(tokio::time::timeout(span, bell.notified()).await),
            Pause::UntilWoken => bell.notified().await,
        }
        (steps, began) = (0, Instant::now());
    }
}

/// No wake ends it, as the step that failed may have woken its own lane.
async fn back_off() -> Pause {
    tokio::time::sleep(STORE_RETRY).await;
    Pause::None
}
