//! The typing indicator of one binding. One task makes every call in turn, so a late "show" cannot undo a "clear".

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};

use super::api::{Api, Fault, SHORT_CALL};
use crate::base::model::{Login, Secret};

const SHOW: u8 = 1;
const CLEAR: u8 = 2;
const REPEAT: Duration = Duration::from_secs(5);
const CLEAR_TRIES: u32 = 5;
const TICKET_LIFE: Duration = Duration::from_secs(12 * 3600);
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// Whether the typing indicator should be on.
#[derive(Clone, PartialEq)]
pub enum Wanted {
    Shown { reply_token: Option<Secret> },
    Cleared,
}

/// A handle to the task that keeps the indicator as wanted. Dropping it clears the indicator and ends the task.
pub struct Typing {
    wanted: watch::Sender<Wanted>,
    task: JoinHandle<()>,
}

impl Typing {
    pub fn start(api: Arc<Api>, login: Login) -> Self {
        let (wanted, receiver) = watch::channel(Wanted::Cleared);
        let typist =
            Typist { api, login, wanted: receiver, ticket: None, renew_at: Instant::now(), pause: FIRST_PAUSE };
        Typing { wanted, task: tokio::spawn(typist.run()) }
    }

    pub fn set(&self, wanted: Wanted) {
        self.wanted.send_if_modified(|old| std::mem::replace(old, wanted.clone()) != wanted);
    }

    /// Clears the indicator, and waits for the task to end.
    pub async fn finish(self) {
        drop(self.wanted);
        let _ = self.task.await;
    }
}

struct Typist {
    api: Arc<Api>,
    login: Login,
    wanted: watch::Receiver<Wanted>,
    ticket: Option<Secret>,
    renew_at: Instant,
    /// How long to wait after the next failure to get a ticket.
    pause: Duration,
}

impl Typist {
    async fn run(mut self) {
        let mut shown = false;
        loop {
            while let Wanted::Shown { reply_token } = self.wanted() {
                self.renew_ticket(reply_token).await;
                if self.wanted() == Wanted::Cleared {
                    break;
                }
                if self.ticket.is_some() {
                    shown = true;
                    if let Err(Fault::Server { .. }) = self.tell(SHOW).await {
                        self.renew_at = self.renew_at.min(Instant::now() + REPEAT);
                    }
                }
                let _ = timeout(REPEAT, self.wanted.changed()).await;
            }
            shown = shown && !self.clear().await;
            if self.wanted() == Wanted::Cleared && self.wanted.changed().await.is_err() {
                return;
            }
        }
    }

    fn wanted(&mut self) -> Wanted {
        if self.wanted.has_changed().is_err() { Wanted::Cleared } else { self.wanted.borrow_and_update().clone() }
    }

    /// Clears the indicator, and returns whether that got through. It retries, as a lost "clear" would
    /// leave it on for good.
    async fn clear(&mut self) -> bool {
        for tried in 0..CLEAR_TRIES {
            if self.tell(CLEAR).await.is_ok() {
                return true;
            }
            sleep(Duration::from_millis(250) * 2u32.pow(tried)).await;
            if self.wanted() != Wanted::Cleared {
                break;
            }
        }
        false
    }

    async fn renew_ticket(&mut self, reply_token: Option<Secret>) {
        if Instant::now() < self.renew_at {
            return;
        }
        let mut body = json!({ "ilink_user_id": self.login.user_id });
        if let Some(token) = reply_token {
            body["context_token"] = token.expose().into();
        }
        let reply = self.api.call(&self.login, "getconfig", body, SHORT_CALL).await;
        let reply = reply.inspect_err(|fault| tracing::debug!("no typing ticket from WeChat: {fault}"));
        match reply.ok().and_then(|reply| reply.fields().text("typing_ticket")) {
            Some(ticket) => {
                self.ticket = Some(Secret::new(ticket));
                (self.renew_at, self.pause) = (Instant::now() + TICKET_LIFE, FIRST_PAUSE);
            }
            None => (self.renew_at, self.pause) = (Instant::now() + self.pause, (self.pause * 2).min(LONGEST_PAUSE)),
        }
    }

    async fn tell(&self, status: u8) -> Result<(), Fault> {
        let body = json!({ "ilink_user_id": self.login.user_id, "typing_ticket": self.ticket, "status": status });
        let reply = self.api.call(&self.login, "sendtyping", body, SHORT_CALL).await;
        reply.map(drop).inspect_err(|fault| tracing::debug!("WeChat typing status {status} failed: {fault}"))
    }
}
