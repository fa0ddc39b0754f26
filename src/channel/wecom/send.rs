//! The two ways to say something: in reply to a message, and unasked.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::Wecom;
use super::meter::Need;
use super::socket::{Fault, new_id};
use crate::channel::SendOutcome;
use crate::model::{Chat, ChatId, PersonId, Time};

/// What comes later than this is hardly the reply to a message.
const FRESH: Duration = Duration::from_secs(60);

/// A message, as something to reply to.
pub struct Thread {
    /// Locked for each frame, as acks could not be told apart.
    req_id: tokio::sync::Mutex<String>,
    pub address: String,
    came_at: Time,
    has_reply: AtomicBool,
}

impl Thread {
    pub fn new(req_id: String, address: String) -> Arc<Thread> {
        Arc::new(Thread { req_id: req_id.into(), address, came_at: Time::now(), has_reply: false.into() })
    }
}

impl Wecom {
    pub(super) async fn send_text(&self, chat: &Chat, text: &str) -> SendOutcome {
        if let Some(thread) = self.thread_awaiting_reply(chat) {
            match outcome(self.finish_stream(&thread, &new_id("reply"), text).await) {
                SendOutcome::Rejected(cause) => tracing::debug!("chat {}: a reply goes as a push: {cause}", chat.id),
                outcome => return outcome,
            }
        }
        outcome(self.push(chat, "markdown", json!({"content": text})).await)
    }

    pub(super) async fn push(&self, chat: &Chat, kind: &str, payload: Value) -> Result<Value, Fault> {
        self.socket()?;
        self.meter.take(&chat.address, Need::Essential).await;
        let body = json!({"chatid": chat.address, "chat_type": chat_type(chat), "msgtype": kind, kind: payload});
        self.call("aibot_send_msg", body).await
    }

    pub(super) async fn finish_stream(&self, thread: &Thread, id: &str, text: &str) -> Result<Value, Fault> {
        self.socket()?;
        self.meter.take(&thread.address, Need::Essential).await;
        self.stream(thread, json!({"id": id, "finish": true, "content": text})).await
    }

    /// The caller has taken room on the meter.
    pub(super) async fn stream(&self, thread: &Thread, stream: Value) -> Result<Value, Fault> {
        thread.has_reply.store(true, Ordering::Relaxed);
        let req_id = thread.req_id.lock().await;
        self.socket()?.call("aibot_respond_msg", &req_id, json!({"msgtype": "stream", "stream": stream})).await
    }

    /// That person's newest message there.
    pub(super) fn thread_of(&self, chat: ChatId, person: PersonId) -> Option<Arc<Thread>> {
        self.threads.lock().get(&(chat, person)).cloned()
    }

    fn thread_awaiting_reply(&self, chat: &Chat) -> Option<Arc<Thread>> {
        let threads = self.threads.lock();
        let of_chat = threads.iter().filter(|((id, _), _)| *id == chat.id).map(|(_, thread)| thread);
        let awaits = |thread: &&Arc<Thread>| {
            !thread.has_reply.load(Ordering::Relaxed) && Time::now().since(thread.came_at) < FRESH
        };
        of_chat.max_by_key(|thread| thread.came_at).filter(awaits).cloned()
    }
}

pub fn chat_type(chat: &Chat) -> u8 {
    if chat.is_group { 2 } else { 1 }
}

pub fn outcome(ack: Result<Value, Fault>) -> SendOutcome {
    /// WeCom's usual code for "busy, try again".
    const BUSY: i64 = -1;
    match ack {
        Ok(_) => SendOutcome::Accepted(None),
        Err(Fault::Offline) => SendOutcome::Offline,
        Err(Fault::Unanswered) => SendOutcome::Unconfirmed,
        Err(Fault::Lost(end)) => SendOutcome::CutOff(end.to_string()),
        Err(fault) if is_too_fast(&fault) || matches!(fault, Fault::Refused { code: BUSY, .. }) => {
            SendOutcome::Unreachable(fault.to_string())
        }
        Err(fault) => SendOutcome::Rejected(fault.to_string()),
    }
}

pub fn is_too_fast(fault: &Fault) -> bool {
    matches!(fault, Fault::Refused { code: 846_607 | 45_009, .. })
}
