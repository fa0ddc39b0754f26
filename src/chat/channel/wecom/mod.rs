//! The WeCom channel: a smart bot, connected over a WebSocket.
//!
//! `link` keeps one `socket` open. What comes in passes `intake`, which turns strangers away and stores the rest.
//! Stored posts go out through `send` and `media`. What is not stored, since the stored posts say all of it, is a
//! running turn's `bubble` and a question's `card`. Everything that shows in a chat is counted by the `meter`.

mod bubble;
mod card;
mod documents;
mod intake;
mod link;
mod media;
mod meter;
pub mod parse;
mod send;
mod socket;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{Notify, mpsc};

pub use self::socket::End;
use self::socket::{Fault, Socket, new_id};
use super::{
    ButtonPress, Channel, ChannelEvent, ChannelEvents, ChannelParts, ChannelType, Drafts, FetchError, Fetched, Health,
    Link, OrganisationBot, SendOutcome,
};
use crate::base::model::{
    ChannelKind, Chat, ChatId, Limits, OWNER_CREW, OutFile, PersonId, Question, RemoteFile, Secret, TurnId, Uploaded,
    UseDocuments,
};
use crate::base::text::Lang;
use crate::base::{config, redact};
use crate::store::Store;

/// The length at which Tencent's own plugin splits a text. At three bytes a character, a piece stays well within the
/// 20480 bytes of a frame.
const PIECE_CHARS: usize = 4000;
const STOP_LIMIT: Duration = Duration::from_millis(500);

pub const TYPE: ChannelType = ChannelType {
    kind: ChannelKind::WECOM,
    alias: "wecom",
    title: Lang::wecom,
    open: |parts| Wecom::new(parts),
    switch_off: |config| config.wecom.bot_id.clear(),
};

struct Wecom {
    me: Weak<Wecom>,
    config: config::Wecom,
    lang: Lang,
    store: Store,
    events: ChannelEvents,
    presses: mpsc::UnboundedSender<ButtonPress>,
    state: Mutex<link::State>,
    redial: Notify,
    meter: meter::Meter,
    pairing: Mutex<Option<intake::Pairing>>,
    /// Each person's newest message in each chat.
    threads: Mutex<HashMap<(ChatId, PersonId), Arc<send::Thread>>>,
    /// Each chat's latest reply that got no ack: its `client_id`, and the message that it answers.
    unacked: Mutex<HashMap<ChatId, (String, Arc<send::Thread>)>>,
    bubbles: Mutex<HashMap<TurnId, bubble::Handle>>,
}

/// Checks the credentials by subscribing once, which disconnects whatever is connected as this bot.
pub async fn check(config: &config::Wecom, secret: &Secret) -> Result<(), End> {
    redact::remember(secret);
    Socket::open(config, secret, mpsc::unbounded_channel().0).await?.end(End::Broken("it was only a check".into()));
    Ok(())
}

impl Wecom {
    fn new(ChannelParts { config, lang, store, events, presses }: ChannelParts) -> Arc<Wecom> {
        let config = config.get().wecom.clone();
        config.secret.iter().for_each(redact::remember);
        Arc::new_cyclic(|me| Wecom {
            me: me.clone(),
            config,
            lang,
            store,
            events,
            presses,
            state: Mutex::new(link::State { phase: Link::Connecting, attempts: 0, last_error: None, socket: None }),
            redial: Notify::new(),
            meter: meter::Meter::default(),
            pairing: Mutex::default(),
            threads: Mutex::default(),
            unacked: Mutex::default(),
            bubbles: Mutex::default(),
        })
    }

    fn socket(&self) -> Result<Arc<Socket>, Fault> {
        self.state.lock().socket.clone().ok_or(Fault::Offline)
    }

    async fn call(&self, cmd: &str, body: Value) -> Result<Value, Fault> {
        self.socket()?.call(cmd, &new_id(cmd), body).await
    }

    fn emit(&self, event: ChannelEvent) {
        // Nobody listens once the daemon is stopping.
        let _ = self.events.send(event);
    }
}

#[async_trait]
impl OrganisationBot for Wecom {
    fn new_pairing_code(&self) -> Result<String, getrandom::Error> {
        self.begin_pairing()
    }

    fn reconnect(&self) -> Result<(), String> {
        self.config.secret.as_ref().ok_or_else(|| self.lang.wecom_secret_missing())?;
        self.state.lock().phase = Link::Connecting;
        self.redial.notify_one();
        Ok(())
    }

    async fn use_documents(&self, user: &str, chat: &Chat, request: &UseDocuments) -> Result<String, String> {
        self.call_documents(user, chat, request).await
    }
}

#[async_trait]
impl Channel for Wecom {
    fn is_on(&self) -> bool {
        self.config.is_on()
    }

    fn start(self: Arc<Self>) {
        let Some(secret) = self.config.secret.clone() else {
            let mut state = self.state.lock();
            (state.phase, state.last_error) = (Link::Refused, Some(self.lang.wecom_secret_missing()));
            return;
        };
        let (callbacks, received) = mpsc::unbounded_channel();
        tokio::spawn(self.clone().take_in(received));
        tokio::spawn(self.clone().stay_connected(secret, callbacks));
    }

    /// Closes the bubbles, as one that is left open would seem to be thinking for minutes.
    async fn stop(&self) {
        let _ = tokio::time::timeout(STOP_LIMIT, self.close_bubbles()).await;
    }

    fn label(&self, chat: &Chat) -> String {
        match chat.crew {
            OWNER_CREW => self.lang.own_wecom(),
            _ if chat.is_group => self.lang.wecom_group(),
            _ => self.lang.labelled(&self.lang.members_chat(), &chat.address),
        }
    }

    fn note_at_start(&self) -> Option<String> {
        let has_secret = self.config.secret.is_some();
        self.is_on().then(|| if has_secret { self.lang.wecom_is_on() } else { self.lang.wecom_secret_missing() })
    }

    fn organisation_bot(self: Arc<Self>) -> Option<Arc<dyn OrganisationBot>> {
        Some(self)
    }

    fn shows_pictures(&self) -> bool {
        true
    }

    fn limits(&self) -> Limits {
        Limits { piece_chars: PIECE_CHARS, gap: Duration::ZERO, quota: None }
    }

    async fn send(&self, chat: &Chat, client_id: &str, text: &str) -> SendOutcome {
        self.send_text(chat, client_id, &plain_tags(text)).await
    }

    async fn upload(&self, _: &Chat, file: &OutFile) -> Result<Uploaded, SendOutcome> {
        self.upload_media(file).await
    }

    async fn send_file(&self, chat: &Chat, client_id: &str, file: &OutFile, upload: &Uploaded) -> SendOutcome {
        self.send_media(chat, client_id, file, upload).await
    }

    async fn fetch(&self, file: &RemoteFile, to: &Path, max_bytes: u64) -> Result<Fetched, FetchError> {
        media::fetch(file, self.config.proxy, to, max_bytes).await
    }

    fn drafts(&self) -> Option<&dyn Drafts> {
        Some(self)
    }

    async fn offer_buttons(&self, chat: &Chat, question: &Question) {
        if !question.subject.is_offer() {
            self.leave_bubbles(chat.id);
        }
        if let Some(card) = card::of(question, self.lang)
            && let Err(fault) = self.push(chat, &new_id("card"), "template_card", card).await
        {
            tracing::warn!("chat {}: a question has only its numbered menu, as the card failed: {fault}", chat.id);
        }
    }

    fn health(&self) -> Vec<Health> {
        let state = self.state.lock();
        vec![Health {
            channel: ChannelKind::WECOM,
            account: Some(self.config.bot_id.clone()),
            state: state.phase,
            attempts: Some(state.attempts),
            last_error: state.last_error.clone(),
            qr_url: None,
        }]
    }
}

/// Breaks up `<think>` with a zero-width space. The app folds away whatever follows that tag, and it may be part of an
/// answer or of a command to approve.
fn plain_tags(text: &str) -> String {
    text.replace("<think>", "<\u{200b}think>")
}
