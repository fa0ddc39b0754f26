//! Handles what comes in from WeCom: turns strangers away, stores the others' messages, and passes on their clicks.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::meter::Need;
use super::parse::{self, Click, Source};
use super::send::Thread;
use super::socket::{Callback, new_id};
use super::{Wecom, card};
use crate::base::model::{ChannelKind, ChatId, Inbound, Secret, Time, fold};
use crate::chat::channel::{ButtonPress, ChannelEvent, Verdict};
use crate::store::Result;
use crate::store::{STORE_RETRY, persist};

/// How many recent ids are kept to drop repeats of clicks and of strangers' messages. The store detects
/// the other repeats.
const REMEMBERED: usize = 256;
const CODE_LASTS: Duration = Duration::from_secs(600);
const RESCUED: &str = "wecom-";

/// A message's frame, in the form in which it is kept while the store fails.
#[derive(Serialize, Deserialize)]
struct Arrival {
    body: Value,
    at: Time,
}

/// A message that is not yet stored.
struct Waiting {
    arrival: Arrival,
    source: Source,
    message: Inbound,
    /// The message to reply to. Absent if it came to an earlier daemon, whose connection is gone.
    thread: Option<Arc<Thread>>,
    /// The name of the rescue file that holds it while the store fails.
    file: Option<String>,
}

/// A pending pairing code, which makes whoever sends it in time the owner.
pub struct Pairing {
    code: Secret,
    expires_at: Time,
}

impl Wecom {
    /// Returns a new pairing code. With 50 bits, guessing needs no limit that a stranger could use to spoil it.
    pub(super) fn begin_pairing(&self) -> std::result::Result<String, getrandom::Error> {
        const LETTERS: &[u8; 32] = b"23456789ABCDEFGHJKLMNPQRSTUVWXYZ";
        let mut random = [0; 10];
        getrandom::fill(&mut random)?;
        let code: String = random.iter().map(|byte| char::from(LETTERS[usize::from(byte % 32)])).collect();
        *self.pairing.lock() = Some(Pairing { code: Secret::new(fold(&code)), expires_at: Time::now() + CODE_LASTS });
        Ok(code)
    }

    pub(super) async fn take_in(self: Arc<Self>, mut callbacks: mpsc::UnboundedReceiver<Callback>) {
        let left = |(name, text): (String, String)| {
            Some(Waiting { file: Some(name), ..self.read(serde_json::from_str(&text).ok()?, None)? })
        };
        let mut unstored: VecDeque<_> = self.store.rescued(RESCUED).into_iter().filter_map(left).collect();
        let mut seen = VecDeque::new();
        loop {
            let retry = if self.admit_all(&mut unstored).await { Duration::MAX } else { STORE_RETRY };
            let Ok(callback) = timeout(retry, callbacks.recv()).await else { continue };
            let Some(Callback { req_id, body }) = callback else { return };
            let Some(source) = parse::source(&body) else { continue };
            if let Some(id) = parse::id(&body) {
                if seen.contains(&id) {
                    continue;
                }
                seen.truncate(REMEMBERED);
                seen.push_front(id);
            }
            if let Some(click) = parse::click(&body) {
                tokio::spawn(self.clone().take_click(req_id, source.user, click));
            } else if body["msgtype"] != "event" {
                let thread = Thread::new(req_id, source.address);
                unstored.extend(self.read(Arrival { body, at: Time::now() }, Some(thread)));
            }
        }
    }

    fn read(&self, arrival: Arrival, thread: Option<Arc<Thread>>) -> Option<Waiting> {
        let source = parse::source(&arrival.body)?;
        let message = parse::message(&arrival.body, source.is_group.then_some(&self.config.name), arrival.at);
        Some(Waiting { arrival, source, message, thread, file: None })
    }

    /// Handles the waiting messages in order. Returns false if storage fails, and the rest then stay in the queue.
    async fn admit_all(self: &Arc<Self>, unstored: &mut VecDeque<Waiting>) -> bool {
        while let Some(Waiting { source, message, thread, file, .. }) = unstored.front() {
            match (self.admit(source, message, thread.as_ref()), thread) {
                (Ok(Some(reply)), Some(thread)) => self.reply_unqueued(thread.clone(), reply),
                (Ok(_), _) => {}
                (Err(error), _) => {
                    tracing::error!("WeCom: storage failed, will try again: {error}");
                    self.rescue_and_report(unstored).await;
                    return false;
                }
            }
            if let Some(name) = file {
                self.store.forget_rescued(name).await;
            }
            unstored.pop_front();
        }
        true
    }

    /// Saves admitted people's messages in rescue files, since WeCom sends nothing again, and reports their chats.
    async fn rescue_and_report(&self, unstored: &mut VecDeque<Waiting>) {
        let mut chats = HashMap::<ChatId, Vec<Inbound>>::new();
        for (place, Waiting { arrival, source, message, file, .. }) in unstored.iter_mut().enumerate() {
            if matches!(self.store.admitted(&source.address, &source.user), Ok(None)) {
                continue;
            }
            if file.is_none() {
                let name = format!("{RESCUED}{}-{place:06}.json", arrival.at.0);
                *file = self.store.rescue(&name, &json!(arrival).to_string()).await.then_some(name);
            }
            if let Ok(Some(chat)) = self.store.chat_at(ChannelKind::WECOM, &source.address) {
                chats.entry(chat).or_default().extend(file.is_none().then(|| message.clone()));
            }
        }
        for (chat, at_risk) in chats {
            self.emit(ChannelEvent::Unstored { chat, reply_token: None, at_risk });
        }
    }

    /// Stores the message, or returns the reply to send instead, as for a stranger or a pairing code.
    fn admit(&self, source: &Source, message: &Inbound, thread: Option<&Arc<Thread>>) -> Result<Option<String>> {
        let (store, Source { user, address, is_group }) = (&self.store, source);
        if let Some(code) = pairing_code_in(&message.text) {
            return self.pair(user, &code).map(Some);
        }
        let Some(person) = store.admitted(address, user)? else {
            tracing::info!("WeCom user {user:?} is a stranger in {address:?}");
            return Ok(Some(if *is_group { self.lang.stranger_in_group(user) } else { self.lang.stranger(user) }));
        };
        if *is_group && message.is_empty() {
            return Ok(Some(self.lang.only_a_mention()));
        }
        let message = Inbound { speaker: Some(person.id), ..message.clone() };
        let (chat, new) = store.atomically(|| {
            let chat = store.wecom_chat(address, *is_group, person)?;
            store.receive(chat, &[message], Time::now()).map(|new| (chat, new))
        })?;
        if new > 0 {
            self.threads.lock().extend(thread.map(|thread| ((chat, person.id), thread.clone())));
            self.emit(ChannelEvent::Received(chat));
        }
        Ok(None)
    }

    fn pair(&self, user: &str, code: &str) -> Result<String> {
        let mut pairing = self.pairing.lock();
        if !pairing.as_ref().is_some_and(|open| open.code.expose() == code && Time::now() < open.expires_at) {
            return Ok(self.lang.wrong_pairing_code(user));
        }
        self.store.make_wecom_owner(user)?;
        *pairing = None;
        tracing::info!("WeCom user {user:?} is now the owner");
        Ok(self.lang.paired())
    }

    /// Replies without the send queue. In a busy chat the reply is dropped, so that strangers cannot use
    /// up a group's sends.
    fn reply_unqueued(self: &Arc<Self>, thread: Arc<Thread>, text: String) {
        if self.meter.try_take(&thread.address, Need::Optional).is_ok() {
            let (wecom, stream) = (self.clone(), json!({"id": new_id("reply"), "finish": true, "content": text}));
            tokio::spawn(async move { wecom.stream(&thread, stream).await });
        }
    }

    /// Passes on a click as an answer, and updates its card. The answer counts even if the update fails.
    async fn take_click(self: Arc<Self>, req_id: String, user: String, click: Click) {
        let Some((question, code, options)) = card::chosen(&click) else { return };
        let asked = persist(|| self.store.chat_of_question(question, &code)).await;
        let verdict = match &asked {
            None => Verdict::Closed,
            Some(chat) => match persist(|| self.store.admitted(&chat.address, &user)).await {
                None => Verdict::NotTheirs,
                Some(person) => {
                    let (sender, verdict) = oneshot::channel();
                    let _ =
                        self.presses.send(ButtonPress { chat: chat.id, person, question, options, verdict: sender });
                    verdict.await.unwrap_or(Verdict::Closed)
                }
            },
        };
        let need = if matches!(verdict, Verdict::Taken { .. }) { Need::Essential } else { Need::Optional };
        // An update that waited for room would come too late.
        if let Some(update) = card::update(&click, &user, &verdict, self.lang)
            && self.meter.try_take(asked.as_ref().map_or(&user, |chat| &chat.address), need).is_ok()
            && let Ok(socket) = self.socket()
            && let Err(fault) = socket.call("aibot_respond_update_msg", &req_id, update).await
        {
            tracing::warn!("a WeCom card could not be updated: {fault}");
        }
    }
}

fn pairing_code_in(text: &str) -> Option<String> {
    let text = fold(Some(text).filter(|text| text.len() < 100)?);
    let code = text.trim().strip_prefix("/pair").filter(|rest| rest.is_empty() || rest.starts_with(' '))?;
    Some(code.trim().to_owned())
}
