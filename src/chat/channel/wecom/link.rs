//! Keeps the WeCom connection up for as long as the daemon runs, unless another program takes the bot over.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::Wecom;
use super::socket::{Callback, End, Socket, new_id};
use crate::base::model::{ChannelKind, OWNER, Secret, Time};
use crate::chat::channel::{AWAY, ChannelEvent, Link};
use crate::store::Result;

const LONGEST_BACKOFF: Duration = Duration::from_secs(30);
/// The wait after refused credentials. The refusal may be the server's mistake, so they are tried again.
const AFTER_REFUSAL: Duration = Duration::from_secs(600);

/// The current connection, if there is one, and what `wecrew status` shows of it.
pub struct State {
    pub phase: Link,
    /// Failed tries since the last good subscription.
    pub attempts: u32,
    pub last_error: Option<String>,
    pub socket: Option<Arc<Socket>>,
}

impl Wecom {
    pub(super) async fn stay_connected(self: Arc<Self>, secret: Secret, callbacks: mpsc::UnboundedSender<Callback>) {
        loop {
            let end = match Socket::open(&self.config, &secret, callbacks.clone()).await {
                Ok(socket) => self.serve(socket).await,
                Err(end) => {
                    self.state.lock().attempts += 1;
                    Some(end)
                }
            };
            if let Some(end) = end {
                let _ = timeout(self.note(&end), self.redial.notified()).await;
            }
        }
    }

    /// Keeps a connection alive with pings, and returns why it ended, or `None` if a new connection was asked for.
    async fn serve(&self, socket: Arc<Socket>) -> Option<End> {
        tracing::info!("WeCom is connected");
        {
            let mut state = self.state.lock();
            (state.phase, state.attempts, state.socket) = (Link::Connected, 0, Some(socket.clone()));
        }
        if let Err(error) = self.announce() {
            tracing::error!("storage failed, so what is held for WeCom waits for the next message: {error}");
        }
        let heartbeat = async {
            loop {
                sleep(Duration::from_secs(self.config.heartbeat_secs)).await;
                if socket.call("ping", &new_id("ping"), Value::Null).await.is_ok() {
                    // At worst, an absence is later said to have begun earlier than it did.
                    let _ = self.store.note_heard(ChannelKind::WECOM, Time::now());
                }
            }
        };
        let end = tokio::select! {
            end = socket.ended() => Some(end),
            () = self.redial.notified() => None,
            never = heartbeat => never,
        };
        socket.end(End::Broken("wecrew is reconnecting".into()));
        self.state.lock().socket = None;
        end
    }

    fn announce(&self) -> Result<()> {
        let now = Time::now();
        let away_since = self.store.note_heard(ChannelKind::WECOM, now)?.filter(|heard| now.since(*heard) > AWAY);
        for chat in self.store.chats()?.iter().filter(|chat| chat.channel == ChannelKind::WECOM) {
            self.emit(ChannelEvent::Online(chat.id));
            if let Some(from) = away_since.filter(|_| chat.person.id == OWNER) {
                self.emit(ChannelEvent::WasAway { chat: chat.id, from, to: now });
            }
        }
        Ok(())
    }

    /// Records why there is no connection, and returns how long to wait before reconnecting.
    fn note(&self, end: &End) -> Duration {
        let (mut state, cause) = (self.state.lock(), Some(end.to_string()));
        let (phase, pause) = match end {
            // Two programs that both came back would throw each other out for ever.
            End::Kicked => (Link::Kicked, Duration::MAX),
            End::BadCredentials => (Link::Refused, AFTER_REFUSAL),
            End::Broken(_) => (Link::Retrying, Duration::from_secs(1 << state.attempts.min(5)).min(LONGEST_BACKOFF)),
        };
        if (phase, &cause) != (state.phase, &state.last_error) {
            tracing::warn!("WeCom is not connected: {end}");
        }
        (state.phase, state.last_error) = (phase, cause);
        pause
    }
}
