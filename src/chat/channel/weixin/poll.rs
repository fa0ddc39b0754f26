//! Receives one binding's messages by long polling.
//!
//! The next poll acknowledges a batch, and the server need not replay it even before that. So a batch is stored before
//! any message in it is read, and is on the disk before the next poll.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

use super::Weixin;
use super::api::{Fault, Reply};
use super::parse::Reader;
use crate::base::model::{BatchId, Binding, Time};
use crate::chat::channel::{AWAY, ChannelEvent};
use crate::store;

const USUAL_HOLD: Duration = Duration::from_secs(35);
/// Added to the server's hold, so that we do not hang up on a batch that is on its way.
const GRACE: Duration = Duration::from_secs(10);
/// A poll answered within this was not held.
const AT_ONCE: Duration = Duration::from_secs(2);
const NOTE_EVERY: Duration = Duration::from_secs(60);
const WAIT_FOR_NOTICE: Duration = Duration::from_millis(300);
/// Seconds before each further try of a token that the server has refused.
const STALE_PAUSES: [u64; 4] = [10, 60, 300, 900];

/// The task that polls for one binding, stores what comes, and backs off after failures.
pub struct Poller {
    weixin: Arc<Weixin>,
    /// The binding, whose `last_poll_at` here is newer than the stored one.
    binding: Binding,
    retry_now: Arc<Notify>,
    hold: Duration,
    noted_at: Option<Instant>,
    /// We have not been listening, so messages may have piled up.
    was_not_listening: bool,
    failures: u32,
    /// Polls in a row that were answered at once with nothing new.
    idle_answers: u32,
    stale_tries: usize,
    stale_at: Instant,
}

impl Poller {
    pub fn new(weixin: Arc<Weixin>, binding: Binding, retry_now: Arc<Notify>) -> Self {
        Poller {
            weixin,
            binding,
            retry_now,
            hold: USUAL_HOLD,
            noted_at: None,
            was_not_listening: true,
            failures: 0,
            idle_answers: 0,
            stale_tries: 0,
            stale_at: Instant::now(),
        }
    }

    pub async fn run(mut self) {
        for (batch, body) in self.retry_write(|| self.weixin.store.take_up_batches(self.binding.chat)).await {
            self.accept(batch, &body, true).await;
        }
        for (name, body) in self.weixin.store.rescued(&self.rescue_prefix()) {
            let (Binding { chat, cursor, .. }, store) = (&self.binding, &self.weixin.store);
            let batch = self.retry_write(|| store.save_batch(*chat, cursor, Some(body.as_bytes()), Time::now())).await;
            store.forget_rescued(&name).await;
            if let Some(batch) = batch {
                self.accept(batch, body.as_bytes(), true).await;
            }
        }
        // The last daemon may have been killed between storing the cursor and syncing it.
        tokio::join!(self.announce(), self.weixin.store.synced());
        loop {
            self.poll().await;
            if self.weixin.is_expired(self.binding.chat) {
                self.wait_out_stale_token().await;
                self.announce().await;
            }
        }
    }

    /// Tells the server that we are listening. A slow answer is left to come in the background.
    async fn announce(&self) {
        let (api, login) = (self.weixin.api.clone(), self.binding.login.clone());
        let _ =
            timeout(WAIT_FOR_NOTICE, tokio::spawn(async move { api.notify(&login, "msg/notifystart").await })).await;
    }

    async fn poll(&mut self) {
        let chat = self.binding.chat;
        let began_expired = self.weixin.is_expired(chat);
        let (began, timer, limit) = (Time::now(), Instant::now(), self.hold + GRACE);
        let request = json!({ "get_updates_buf": self.binding.cursor });
        let answer = self.weixin.api.call(&self.binding.login, "getupdates", request, limit).await;
        let (now, took) = (Time::now(), timer.elapsed());
        // Only the wall clock runs while the computer sleeps.
        let slept = now.since(began) > limit + GRACE;
        let reply = match answer {
            Ok(reply) => reply,
            Err(Fault::TimedOut) if slept || began_expired => return self.was_not_listening = true,
            Err(Fault::TimedOut) => Reply::default(),
            Err(fault) => return self.fail(fault).await,
        };

        let is_backlog = slept || (self.was_not_listening && took < AT_ONCE);
        let batch = self.save(&reply, now).await;
        (self.was_not_listening, self.failures) = (slept, 0);
        // A poll that was already under way says nothing about a token that a send has since found stale.
        if began_expired || !self.weixin.is_expired(chat) {
            self.weixin.mark_connected(chat);
        }
        let back_at = if slept { now } else { began };
        if let Some(from) = self.binding.last_poll_at.replace(now).filter(|&from| back_at.since(from) > AWAY) {
            self.weixin.emit(ChannelEvent::WasAway { chat, from, to: back_at });
        }
        let new = match batch {
            Some(batch) => {
                let new = self.accept(batch, reply.0.as_bytes(), is_backlog).await;
                self.weixin.store.synced().await;
                new
            }
            None => 0,
        };
        self.idle_answers = if new == 0 && took < AT_ONCE { self.idle_answers.saturating_add(1) } else { 0 };
        if self.idle_answers > 1 {
            sleep((Duration::from_millis(100) * self.idle_answers.min(10)).saturating_sub(took)).await;
        }
    }

    /// Stores the reply's cursor and raw batch, and returns the batch's id if it has messages. It parses only the
    /// envelope, unless storage fails.
    async fn save(&mut self, reply: &Reply, now: Time) -> Option<BatchId> {
        let envelope = reply.fields();
        if let Some(millis) = envelope.number::<u64>("longpolling_timeout_ms").filter(|&millis| millis > 0) {
            self.hold = Duration::from_millis(millis.min(120_000));
        }
        let cursor = envelope.text("get_updates_buf").unwrap_or_else(|| self.binding.cursor.clone());
        let body = envelope.raw("msgs").filter(|list| list.contains('{')).map(|_| &*reply.0);
        let (store, chat) = (&self.weixin.store, self.binding.chat);
        let save = || store.save_batch(chat, &cursor, body.map(str::as_bytes), now);
        let is_due = cursor != self.binding.cursor || self.noted_at.is_none_or(|at| at.elapsed() >= NOTE_EVERY);
        let batch = match body {
            Some(body) => match save() {
                Ok(batch) => batch,
                Err(_) => self.hold_until_saved(body, now, save).await,
            },
            // A failure here loses nothing, and polling must go on to learn who should be told that storage fails.
            None if is_due => save().unwrap_or_default(),
            None => return None,
        };
        (self.binding.cursor, self.noted_at) = (cursor, Some(Instant::now()));
        batch
    }

    /// Keeps a batch that the store has refused in a file, if the disk allows, for as long as `save` fails.
    async fn hold_until_saved<T>(&self, body: &str, now: Time, save: impl Fn() -> store::Result<T>) -> T {
        let (store, name) = (&self.weixin.store, format!("{}{}.json", self.rescue_prefix(), now.0));
        let is_kept = store.rescue(&name, body).await;
        let saved =
            self.retry_write(|| save().inspect_err(|_| self.report_unstored(body.as_bytes(), now, is_kept))).await;
        store.forget_rescued(&name).await;
        saved
    }

    fn rescue_prefix(&self) -> String {
        format!("weixin-{}-", self.binding.chat)
    }

    /// Reports a batch that cannot be stored. `is_kept` says whether the batch would outlast the daemon.
    fn report_unstored(&self, body: &[u8], now: Time, is_kept: bool) {
        let reader = Reader { login: &self.binding.login, now, is_backlog: false, earlier_text: &|_| None };
        let messages = reader.messages(body);
        if let Some(reply_token) = messages.last().map(|newest| newest.reply_token.clone()) {
            let at_risk = if is_kept { Vec::new() } else { messages };
            self.weixin.emit(ChannelEvent::Unstored { chat: self.binding.chat, reply_token, at_risk });
        }
    }

    /// Parses a stored batch, stores its messages, and returns how many were new.
    async fn accept(&self, batch: BatchId, body: &[u8], is_backlog: bool) -> usize {
        let (store, chat, now) = (&self.weixin.store, self.binding.chat, Time::now());
        let messages = {
            let earlier_text = &|id: &str| {
                store
                    .quoted_text(chat, id)
                    .inspect_err(|error| tracing::warn!("cannot look up a quote: {error}"))
                    .ok()?
            };
            Reader { login: &self.binding.login, now, is_backlog, earlier_text }.messages(body)
        };
        let accept = || store.accept_batch(batch, chat, &messages, now);
        let new = self.retry_write(|| accept().inspect_err(|_| self.report_unstored(body, now, true))).await;
        if new > 0 {
            self.weixin.emit(ChannelEvent::Received(chat));
        }
        new
    }

    /// Retries a write until it succeeds. Polling waits meanwhile, as it would fetch messages that cannot be kept.
    async fn retry_write<T>(&self, write: impl Fn() -> store::Result<T>) -> T {
        loop {
            match write() {
                Ok(value) => return value,
                Err(error) => self.weixin.mark_failing(self.binding.chat, format!("cannot store messages: {error}")),
            }
            sleep(Duration::from_secs(1)).await;
        }
    }

    async fn fail(&mut self, fault: Fault) {
        self.was_not_listening = true;
        if fault.is_stale_token() {
            return self.weixin.mark_expired(self.binding.chat, &self.binding.login);
        }
        self.weixin.mark_failing(self.binding.chat, fault.to_string());
        self.failures += 1;
        sleep(Duration::from_secs(if self.failures.is_multiple_of(3) { 30 } else { 2 })).await;
    }

    /// Waits before a stale token is tried again. The pauses grow, and start afresh only after a long time without
    /// trouble, since polls can work while sends are refused.
    async fn wait_out_stale_token(&mut self) {
        if self.stale_at.elapsed() > AWAY {
            self.stale_tries = 0;
        }
        let pause = Duration::from_secs(STALE_PAUSES[self.stale_tries.min(STALE_PAUSES.len() - 1)]);
        let _ = timeout(pause, self.retry_now.notified()).await;
        (self.stale_tries, self.stale_at, self.was_not_listening) = (self.stale_tries + 1, Instant::now(), true);
    }
}
