//! Sends to WeCom in its two ways: as a streamed reply to a message, or as a push.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::Wecom;
use super::meter::Need;
use super::socket::Fault;
use crate::base::model::{Chat, ChatId, PersonId, Time};
use crate::chat::channel::SendOutcome;

/// A text that is sent within this time of a message may go as the reply to it.
const FRESH: Duration = Duration::from_secs(60);

/// An incoming message that replies can be sent to.
pub struct Thread {
    /// The callback's id. It is locked for each frame, as the acks of two could not be told apart.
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
    /// Sends a text as the reply to a fresh message, or else as a push. A repeat of a reply goes to the same stream, so
    /// that it shows once however many of its frames arrive.
    pub(super) async fn send_text(&self, chat: &Chat, client_id: &str, text: &str) -> SendOutcome {
        let earlier =
            self.unacked.lock().get(&chat.id).filter(|(id, _)| id == client_id).map(|(_, thread)| thread.clone());
        if let Some(thread) = earlier.clone().or_else(|| self.thread_awaiting_reply(chat)) {
            let ack = self.finish_stream(&thread, &wire_id("reply", client_id), text).await;
            match stream_outcome(ack, earlier.is_some()) {
                SendOutcome::Rejected(cause) => tracing::debug!("chat {}: a reply goes as a push: {cause}", chat.id),
                outcome @ SendOutcome::CutOff(_) => {
                    self.unacked.lock().insert(chat.id, (client_id.to_owned(), thread));
                    return outcome;
                }
                outcome => return outcome,
            }
        }
        outcome(self.push(chat, client_id, "markdown", json!({"content": text})).await)
    }

    pub(super) async fn push(&self, chat: &Chat, client_id: &str, kind: &str, payload: Value) -> Result<Value, Fault> {
        const CMD: &str = "aibot_send_msg";
        self.socket()?;
        self.meter.take(&chat.address, Need::Essential).await;
        let body = json!({"chatid": chat.address, "chat_type": chat_type(chat), "msgtype": kind, kind: payload});
        self.socket()?.call(CMD, &wire_id(CMD, client_id), body).await
    }

    pub(super) async fn finish_stream(&self, thread: &Thread, id: &str, text: &str) -> Result<Value, Fault> {
        self.socket()?;
        self.meter.take(&thread.address, Need::Essential).await;
        self.stream(thread, json!({"id": id, "finish": true, "content": text})).await
    }

    /// Sends one frame of a streamed reply. The caller has already counted it on the meter.
    pub(super) async fn stream(&self, thread: &Thread, stream: Value) -> Result<Value, Fault> {
        thread.has_reply.store(true, Ordering::Relaxed);
        let req_id = thread.req_id.lock().await;
        self.socket()?.call("aibot_respond_msg", &req_id, json!({"msgtype": "stream", "stream": stream})).await
    }

    /// Returns that person's newest message in the chat.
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

/// Returns a send's id, using only the characters that Tencent's own ids have.
fn wire_id(prefix: &str, client_id: &str) -> String {
    format!("{prefix}_{}", client_id.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_"))
}

/// Reads the ack of a stream's last frame. Without one the frame is repeated, which cannot show it twice.
pub fn stream_outcome(ack: Result<Value, Fault>, is_repeat: bool) -> SendOutcome {
    const STREAM_CLOSED: i64 = 846_608;
    match ack {
        Err(fault @ Fault::Unanswered) => SendOutcome::CutOff(fault.to_string()),
        // Most likely an earlier try has closed it.
        Err(Fault::Refused { code: STREAM_CLOSED, .. }) if is_repeat => SendOutcome::Unconfirmed,
        ack => outcome(ack),
    }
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
