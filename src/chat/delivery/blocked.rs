//! Tells chats that storage is blocked, and later that it works again. These warnings bypass the stored send queue.
//!
//! What the store refuses is kept in a file if the disk allows. Otherwise it is only in memory, so the chat is told at
//! once which messages a kill would lose. At a stop it is told again, and gets the answers that were waiting.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep, timeout_at};

use super::SendQueue;
use super::sender::new_client_id;
use super::split::take_piece;
use crate::base::model::{Allowance, Chat, ChatId, Inbound, OWNER_CREW, Post, Purpose, Secret, Time, Turn, TurnId};
use crate::base::text::{Lang, excerpt};
use crate::chat::channel::SendOutcome;
use crate::store::STORE_RETRY;
use crate::store::{Blockage, Result};

/// A blockage is announced after this many rounds with a failure, and is over after this many in a row without.
const ROUNDS: u32 = 2;
const AFTER_FAILED_SEND: Duration = Duration::from_secs(10);
const MOST_NAMED: usize = 10;
/// How long a stop goes on telling of what is not stored. A session may take a second to hand in its answer.
const STOP_NOTICE_LIMIT: Duration = Duration::from_millis(1200);

/// The messages and answers that wait for the store to work again.
#[derive(Default)]
pub struct Unstored {
    messages: HashMap<ChatId, Messages>,
    /// The answers that are only in memory, each with its chat.
    answers: BTreeMap<TurnId, (ChatId, String)>,
}

/// One chat's messages that are not yet stored.
#[derive(Clone, Default)]
struct Messages {
    /// The reply token of the newest message.
    reply_token: Option<Secret>,
    /// The opening words of those that are only in memory.
    at_risk: Vec<String>,
    /// How many of those the chat has been told of.
    named: usize,
}

/// The number of sends that each chat has had since storage failed.
type Told = HashMap<ChatId, u32>;

pub fn explain(blockage: &Blockage, lang: Lang) -> String {
    match blockage {
        Blockage::Locked => lang.database_locked(),
        Blockage::Disk(cause) => lang.disk_blocked(cause),
    }
}

impl SendQueue {
    /// Records that a chat's messages cannot be stored. `at_risk` are all of them that are only in memory.
    pub fn note_unstored(&self, chat: ChatId, reply_token: Option<Secret>, at_risk: &[Inbound]) {
        let words = |message: &Inbound| match message.attachments.first() {
            Some(file) if message.text.is_empty() => file.name.clone().unwrap_or_else(|| self.lang.wordless_task()),
            _ => message.text.clone(),
        };
        let at_risk = at_risk.iter().map(|message| excerpt(&words(message))).collect();
        let mut unstored = self.unstored.lock();
        let messages = unstored.messages.entry(chat).or_default();
        (messages.reply_token, messages.at_risk) = (reply_token, at_risk);
    }

    pub fn note_stored(&self, chat: ChatId) {
        self.unstored.lock().messages.remove(&chat);
    }

    pub fn note_unstored_answer(&self, turn: &Turn, text: String) {
        self.unstored.lock().answers.insert(turn.id, (turn.reply_to, text));
    }

    pub fn note_stored_answer(&self, turn: TurnId) {
        self.unstored.lock().answers.remove(&turn);
    }

    /// Tells the chats of what a stop is about to lose. It returns at once unless storage is blocked.
    pub async fn tell_of_stop(&self) {
        let keep_telling = async {
            while self.store.blockage().borrow().is_some() {
                let words = self.take_stop_notices();
                join_all(words.into_iter().map(|(chat, text)| self.send_in_pieces(chat, text))).await;
                sleep(Duration::from_millis(50)).await;
            }
        };
        let _ = timeout_at(Instant::now() + STOP_NOTICE_LIMIT, keep_telling).await;
    }

    pub async fn watch_storage(self: Arc<Self>) {
        // Unhandled, a limit on the size of files would kill the daemon, and not just fail the write.
        let _handled = signal(SignalKind::from_raw(nix::libc::SIGXFSZ));
        let mut failures = self.store.blockage();
        while failures.wait_for(Option::is_some).await.is_ok() {
            let (mut told, mut bad_rounds, mut good_rounds) = (Told::new(), 0, 0);
            while good_rounds < ROUNDS {
                sleep(STORE_RETRY).await;
                // On a disk that is nearly full this may get through while a larger write of another's still fails.
                let has_failed = self.store.try_write().is_err() || failures.has_changed().unwrap_or_default();
                let blockage = failures.borrow_and_update().clone().filter(|_| has_failed);
                (bad_rounds, good_rounds) =
                    if has_failed { (bad_rounds + 1, 0) } else { (bad_rounds, good_rounds + 1) };
                if let Some(blockage) = blockage.filter(|_| bad_rounds >= ROUNDS)
                    && let Err(error) = self.tell_of(&blockage, &mut told).await
                {
                    tracing::error!("storage cannot even be read, so no chat is told: {error}");
                }
                if good_rounds == ROUNDS && self.store.atomically(|| self.tell_of_recovery(&told)).is_err() {
                    good_rounds = 0;
                }
            }
            self.unstored.lock().messages.clear();
            self.store.note_unblocked();
        }
    }

    /// Announces the blockage to the owner, who can mend it, and to whoever waits. A chat hears again only of further
    /// messages at risk.
    async fn tell_of(&self, blockage: &Blockage, told: &mut Told) -> Result<()> {
        let (store, lang, unstored) = (&self.store, self.lang, self.unstored.lock().messages.clone());
        let (owners, mut due) = (store.default_chat()?, Vec::new());
        for chat in store.chats()? {
            let (messages, mut lines) = (unstored.get(&chat.id), Vec::new());
            if !told.contains_key(&chat.id)
                && (messages.is_some()
                    || self.sends_left(&chat)? != Some(0) && (chat.id == owners || self.is_owed(chat.id)?))
            {
                lines.push(if chat.crew == OWNER_CREW { explain(blockage, lang) } else { lang.storage_blocked() });
                lines.push(lang.goes_on_by_itself());
            }
            let Messages { reply_token, at_risk, named } = messages.cloned().unwrap_or_default();
            let unnamed = at_risk.get(named..).filter(|unnamed| !unnamed.is_empty());
            lines.extend(unnamed.map(|unnamed| lang.only_in_memory(&self.list(unnamed))));
            if !lines.is_empty() {
                let chat = Chat { reply_token: reply_token.or(chat.reply_token), ..chat };
                due.push((chat, lines.join("\n"), at_risk.len()));
            }
        }
        let tell =
            async |(chat, text, named): (Chat, String, usize)| (chat.id, named, self.send_now(&chat, text).await);
        let mut pause = Duration::ZERO;
        for (chat, named, outcome) in join_all(due.into_iter().map(tell)).await {
            match outcome {
                SendOutcome::Offline => {}
                SendOutcome::Unreachable(_) => pause = AFTER_FAILED_SEND,
                _ => {
                    *told.entry(chat).or_default() += 1;
                    self.unstored.lock().messages.entry(chat).and_modify(|messages| messages.named = named);
                }
            }
        }
        sleep(pause).await;
        Ok(())
    }

    /// Returns what each chat has yet to hear of a stop, and counts that as told.
    fn take_stop_notices(&self) -> Vec<(Chat, String)> {
        let (mut unstored, mut words) = (self.unstored.lock(), BTreeMap::<ChatId, Vec<String>>::new());
        for (chat, messages) in unstored.messages.iter_mut().filter(|(_, messages)| !messages.at_risk.is_empty()) {
            let lost = self.list(&std::mem::take(&mut messages.at_risk));
            words.entry(*chat).or_default().push(self.lang.stopping_without_messages(&lost));
        }
        for (chat, answer) in std::mem::take(&mut unstored.answers).into_values() {
            words.entry(chat).or_default().extend([self.lang.stopping_with_answer(), answer]);
        }
        let address = |(id, parts): (ChatId, Vec<String>)| {
            let (chat, newest) = (self.store.chat(id).ok()?, unstored.messages.get(&id));
            let reply_token = newest.and_then(|messages| messages.reply_token.clone()).or(chat.reply_token);
            Some((Chat { reply_token, ..chat }, parts.join("\n\n")))
        };
        words.into_iter().filter_map(address).collect()
    }

    async fn send_in_pieces(&self, chat: Chat, markdown: String) {
        let channel = self.channels.of(&chat);
        let (limits, mut rest) = (channel.limits(), Some(channel.render(&markdown)));
        while let Some(text) = rest {
            let piece = take_piece(&text, limits.piece_chars);
            let is_taken = matches!(self.send_now(&chat, piece.text).await, SendOutcome::Accepted(_));
            rest = Some(piece.rest).filter(|rest| is_taken && !rest.is_empty());
            if rest.is_some() {
                sleep(limits.gap).await;
            }
        }
    }

    async fn send_now(&self, chat: &Chat, text: String) -> SendOutcome {
        self.channels.of(chat).send(chat, &new_client_id(Time::now()), &text).await
    }

    fn list(&self, messages: &[String]) -> String {
        let lines = messages.iter().take(MOST_NAMED).map(|words| format!("· {words}"));
        let more = (messages.len() > MOST_NAMED).then(|| self.lang.and_more(messages.len() - MOST_NAMED));
        lines.chain(more).collect::<Vec<_>>().join("\n")
    }

    fn tell_of_recovery(self: &Arc<Self>, told: &Told) -> Result<()> {
        told.iter().try_for_each(|(&chat, sends)| {
            // The server has counted those sends.
            let spent = self.store.allowance(chat)?;
            self.store.save_allowance(chat, &Allowance { used: spent.used + sends, ..spent })?;
            self.post(chat, &Post::text(Purpose::Notice, self.lang.storage_works_again())).map(drop)
        })
    }
}
