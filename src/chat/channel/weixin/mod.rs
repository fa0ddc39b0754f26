//! The personal WeChat channel, over Tencent's iLink protocol.
//!
//! Each binding has a poller (`poll`) that runs for as long as its login does. When the server calls a token stale, a
//! QR sign-in (`login`) starts beside the poller, which tries the old token now and then; whichever succeeds ends the
//! other.

mod api;
mod crypto;
mod download;
mod json;
mod login;
pub mod markdown;
pub mod parse;
mod poll;
mod send;
#[cfg(test)]
mod tests;
mod typing;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};
use unicode_normalization::UnicodeNormalization;

use self::api::Api;
use self::login::{Progress, Purpose, SignIn};
use self::poll::Poller;
use self::typing::{Typing, Wanted};
use super::{
    Accounts, BindEvent, Channel, ChannelEvent, ChannelEvents, ChannelType, FetchError, Fetched, Health, Link,
    SendOutcome,
};
use crate::base::model::{
    Binding, ChannelKind, Chat, ChatId, Limits, Login, Newcomer, OWNER_CREW, OutFile, Quota, RemoteFile, Secret,
    Uploaded,
};
use crate::base::text::Lang;
use crate::base::{config, redact};
use crate::store::Store;

const STOP_LIMIT: Duration = Duration::from_millis(500);
const MOST_KNOWN_TOKENS: usize = 10;

pub const TYPE: ChannelType = ChannelType {
    kind: ChannelKind::WEIXIN,
    alias: "wechat",
    title: Lang::wechat,
    open: |parts| Weixin::new(parts.config, parts.lang, parts.store, parts.events),
    switch_off: |config| config.weixin.enabled = false,
};

/// The personal WeChat channel, with every bound account and every sign-in under way.
pub struct Weixin {
    is_on: bool,
    me: Weak<Weixin>,
    config: config::LiveConfig,
    lang: Lang,
    store: Store,
    events: ChannelEvents,
    api: Arc<Api>,
    accounts: Mutex<BTreeMap<ChatId, Account>>,
    /// The sign-in that runs while the owner has no chat.
    first_sign_in: Mutex<Option<Task>>,
    further_sign_ins: Mutex<Vec<Task>>,
    sign_ins: Mutex<Vec<Weak<Mutex<Progress>>>>,
}

/// A running binding: its login, its state and its tasks.
struct Account {
    login: Login,
    state: State,
    /// Whether a new sign-in offers this token to the server. It is off once the server has vouched for the token, so
    /// that if that was wrong the next scan yields a new one.
    offer_token: bool,
    typing: Typing,
    retry_now: Arc<Notify>,
    _poller: Task,
}

enum State {
    Connected,
    Failing(String),
    Expired { _sign_in: Task },
}

/// A task that ends when this is dropped.
struct Task(AbortHandle);

impl Task {
    fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Task(tokio::spawn(work).abort_handle())
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl Weixin {
    fn new(config: config::LiveConfig, lang: Lang, store: Store, events: ChannelEvents) -> Arc<Weixin> {
        Arc::new_cyclic(|me| Weixin {
            me: me.clone(),
            is_on: config.get().weixin.enabled,
            api: Arc::new(Api::new(&config.get().weixin)),
            config,
            lang,
            store,
            events,
            accounts: Mutex::default(),
            first_sign_in: Mutex::default(),
            further_sign_ins: Mutex::default(),
            sign_ins: Mutex::default(),
        })
    }

    /// Whether the owner has a chat. It is true while storage fails, so that nobody can become the owner then.
    fn has_owner(&self) -> bool {
        !self.store.owner_chats().is_ok_and(|chats| chats.is_empty())
    }

    /// Starts a binding's tasks, in place of those of any older login for its chat.
    fn adopt(self: &Arc<Self>, binding: Binding) {
        redact::remember(&binding.login.token);
        let (chat, login, expired) = (binding.chat, binding.login.clone(), binding.expired);
        let retry_now = Arc::new(Notify::new());
        let account = Account {
            state: if expired { self.signing_in_again(chat, &login, true) } else { State::Connected },
            offer_token: true,
            typing: Typing::start(self.api.clone(), login.clone()),
            _poller: Task::spawn(Poller::new(self.clone(), binding, retry_now.clone()).run()),
            retry_now,
            login,
        };
        self.accounts.lock().insert(chat, account);
        if self.has_owner() {
            *self.first_sign_in.lock() = None;
        }
        if !expired {
            self.emit(ChannelEvent::Online(chat));
        }
    }

    fn signing_in_again(self: &Arc<Self>, chat: ChatId, old: &Login, offer_token: bool) -> State {
        let purpose = Purpose::Again { chat, old: old.clone(), offer_token };
        State::Expired { _sign_in: Task::spawn(SignIn::new(self.clone(), purpose).run()) }
    }

    fn mark_connected(&self, chat: ChatId) {
        let before =
            self.accounts.lock().get_mut(&chat).map(|account| std::mem::replace(&mut account.state, State::Connected));
        match before {
            None | Some(State::Connected) => return,
            Some(State::Failing(_)) => {}
            Some(State::Expired { .. }) => {
                self.store_expired(chat, false);
                tokio::spawn(login::print(self.lang.scan_not_needed()));
            }
        }
        tracing::info!("WeChat is connected again for chat {chat}");
        self.emit(ChannelEvent::Online(chat));
    }

    fn mark_failing(&self, chat: ChatId, cause: String) {
        let mut accounts = self.accounts.lock();
        let Some(account) = accounts.get_mut(&chat) else { return };
        if !account.is_expired() && !matches!(&account.state, State::Failing(known) if *known == cause) {
            tracing::warn!("WeChat polling for chat {chat} is failing: {cause}");
            account.state = State::Failing(cause);
        }
    }

    /// Marks the login as expired and starts a new sign-in. It does nothing if `refused` has been replaced since.
    fn mark_expired(&self, chat: ChatId, refused: &Login) {
        let mut accounts = self.accounts.lock();
        let account = accounts.get_mut(&chat).filter(|account| account.login == *refused && !account.is_expired());
        if let Some((account, me)) = account.zip(self.me.upgrade()) {
            tracing::warn!("the WeChat login for chat {chat} has expired; scan the new QR code");
            account.state = me.signing_in_again(chat, refused, account.offer_token);
            self.store_expired(chat, true);
        }
    }

    /// Resumes polling with the stored login, which the server says still holds.
    fn retry_stored_login(&self, chat: ChatId) {
        if let Some(account) = self.accounts.lock().get_mut(&chat) {
            account.offer_token = false;
            account.retry_now.notify_one();
        }
        self.mark_connected(chat);
    }

    /// Stores whether the login has expired. A failure does no lasting harm: the first poll after a restart finds out.
    fn store_expired(&self, chat: ChatId, expired: bool) {
        if let Err(error) = self.store.set_expired(chat, expired) {
            tracing::warn!("cannot store the state of the WeChat login: {error}");
        }
    }

    fn is_expired(&self, chat: ChatId) -> bool {
        self.accounts.lock().get(&chat).is_some_and(Account::is_expired)
    }

    /// Makes a call with the chat's login, and notes it if the server finds that stale.
    async fn with_login<T, Call: Future<Output = Result<T, SendOutcome>>>(
        &self,
        chat: ChatId,
        call: impl Fn(Login) -> Call,
    ) -> Result<T, SendOutcome> {
        let live_login = || {
            self.accounts.lock().get(&chat).filter(|account| !account.is_expired()).map(|account| account.login.clone())
        };
        // It goes round again only if a new login came while the old one was being refused: no `Online` would follow.
        while let Some(login) = live_login() {
            match call(login.clone()).await {
                Err(SendOutcome::Offline) => self.mark_expired(chat, &login),
                outcome => return outcome,
            }
        }
        Err(SendOutcome::Offline)
    }

    fn live_tokens(&self) -> Vec<Secret> {
        let accounts = self.accounts.lock();
        let newest_first = accounts.values().rev().filter(|account| !account.is_expired());
        newest_first.take(MOST_KNOWN_TOKENS).map(|account| account.login.token.clone()).collect()
    }

    fn emit(&self, event: ChannelEvent) {
        // Nobody listens once the daemon is stopping, and what the event speaks of is stored.
        let _ = self.events.send(event);
    }
}

impl Account {
    fn is_expired(&self) -> bool {
        matches!(self.state, State::Expired { .. })
    }
}

impl Accounts for Weixin {
    fn bind(self: Arc<Self>, who: Newcomer) -> mpsc::UnboundedReceiver<BindEvent> {
        let (events, receiver) = mpsc::unbounded_channel();
        let sign_in = SignIn::new(self.clone(), Purpose::Further { who, events: events.clone() });
        let mut tasks = self.further_sign_ins.lock();
        tasks.retain(|task| !task.0.is_finished());
        tasks.push(Task::spawn(async move {
            tokio::select! {
                () = sign_in.run() => {}
                () = events.closed() => {}
            }
        }));
        receiver
    }

    fn unbind(self: Arc<Self>, chat: ChatId) -> crate::store::Result<()> {
        self.store.remove_binding(chat)?;
        let account = self.accounts.lock().remove(&chat);
        if let Some(Account { login, .. }) = account {
            let api = self.api.clone();
            tokio::spawn(async move { api.notify(&login, "msg/notifystop").await });
        }
        if !self.has_owner() {
            self.first_sign_in
                .lock()
                .get_or_insert_with(|| Task::spawn(SignIn::new(self.clone(), Purpose::First).run()));
        }
        Ok(())
    }

    fn submit_code(&self, digits: &str) -> bool {
        let digits: String = digits.nfkc().filter(|letter| !letter.is_whitespace()).collect();
        let asker = || self.sign_ins.lock().iter().rev().find_map(|progress| progress.upgrade()?.lock().digits.take());
        !digits.is_empty() && asker().is_some_and(|asker| asker.send(digits).is_ok())
    }
}

#[async_trait]
impl Channel for Weixin {
    fn is_on(&self) -> bool {
        self.is_on
    }

    /// Polls for every stored binding, and shows QR codes for as long as the owner has no chat.
    fn start(self: Arc<Self>) {
        let task = match self.store.bindings() {
            Ok(bindings) => {
                bindings.into_iter().for_each(|binding| self.adopt(binding));
                if self.has_owner() {
                    return;
                }
                Task::spawn(SignIn::new(self.clone(), Purpose::First).run())
            }
            Err(error) => {
                tracing::error!("cannot read the WeChat bindings, trying again: {error}");
                let weixin = self.clone();
                Task::spawn(async move {
                    sleep(Duration::from_secs(5)).await;
                    weixin.start();
                })
            }
        };
        *self.first_sign_in.lock() = Some(task);
    }

    async fn stop(&self) {
        *self.first_sign_in.lock() = None;
        self.further_sign_ins.lock().clear();
        let accounts = std::mem::take(&mut *self.accounts.lock());
        let farewells = accounts.into_values().map(|Account { login, typing, .. }| async move {
            let _ = timeout(STOP_LIMIT / 2, typing.finish()).await;
            self.api.notify(&login, "msg/notifystop").await;
        });
        let _ = timeout(STOP_LIMIT, join_all(farewells)).await;
    }

    fn label(&self, chat: &Chat) -> String {
        if chat.crew == OWNER_CREW { self.lang.own_wechat() } else { self.lang.guests_chat() }
    }

    fn note_at_start(&self) -> Option<String> {
        (!self.is_on).then(|| self.lang.weixin_is_off())
    }

    fn accounts(self: Arc<Self>) -> Option<Arc<dyn Accounts>> {
        Some(self)
    }

    fn shows_pictures(&self) -> bool {
        true
    }

    fn limits(&self) -> Limits {
        Limits {
            piece_chars: self.config.get().weixin.piece_chars,
            gap: Duration::from_millis(self.config.get().weixin.send_gap_ms),
            quota: Some(Quota {
                sends: self.config.get().weixin.send_cap,
                window: Duration::from_secs(self.config.get().weixin.window_secs),
            }),
        }
    }

    fn render(&self, markdown: &str) -> String {
        markdown::render(markdown)
    }

    async fn send(&self, chat: &Chat, client_id: &str, text: &str) -> SendOutcome {
        self.send_item(chat, client_id, &send::text_item(text)).await
    }

    async fn upload(&self, chat: &Chat, file: &OutFile) -> Result<Uploaded, SendOutcome> {
        self.with_login(chat.id, |login| async move { self.upload_as(&login, file).await.map(Uploaded) }).await
    }

    async fn send_file(&self, chat: &Chat, client_id: &str, _: &OutFile, upload: &Uploaded) -> SendOutcome {
        self.send_item(chat, client_id, &upload.0).await
    }

    async fn fetch(&self, file: &RemoteFile, to: &Path, max_bytes: u64) -> Result<Fetched, FetchError> {
        download::fetch(&self.config.get().weixin, file, to, max_bytes).await
    }

    fn set_typing(&self, chat: &Chat, on: bool) {
        if let Some(account) = self.accounts.lock().get(&chat.id) {
            let shown = on && !account.is_expired();
            account.typing.set(if shown {
                Wanted::Shown { reply_token: chat.reply_token.clone() }
            } else {
                Wanted::Cleared
            });
        }
    }

    fn health(&self) -> Vec<Health> {
        let row = |account, state, last_error| Health {
            channel: ChannelKind::WEIXIN,
            account,
            state,
            attempts: None,
            last_error,
            qr_url: None,
        };
        let bound = |account: &Account| {
            let (state, last_error) = match &account.state {
                State::Connected => (Link::Connected, None),
                State::Failing(cause) => (Link::Retrying, Some(cause.clone())),
                State::Expired { .. } => (Link::Expired, None),
            };
            row(Some(account.login.user_id.clone()), state, last_error)
        };
        let mut rows: Vec<_> =
            self.accounts.lock().iter().map(|(&chat, account)| (Some(chat), bound(account))).collect();
        for progress in self.sign_ins.lock().iter().filter_map(Weak::upgrade) {
            let progress = progress.lock();
            if progress.chat.is_none() {
                rows.push((
                    None,
                    row(None, if progress.last_error.is_some() { Link::Retrying } else { Link::WaitingForScan }, None),
                ));
            }
            if let Some((_, row)) =
                rows.iter_mut().rfind(|(chat, row)| *chat == progress.chat && row.state != Link::Connected)
            {
                (row.qr_url, row.last_error) = (progress.qr_url.clone(), progress.last_error.clone());
                if progress.digits.is_some() {
                    row.state = Link::WaitingForCode;
                }
            }
        }
        rows.into_iter().map(|(_, row)| row).collect()
    }
}
