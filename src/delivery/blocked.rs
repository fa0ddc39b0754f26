//! Says that storage is blocked, in the one send that is not stored first, and later that it works again.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::sleep;

use super::Courier;
use super::sender::new_client_id;
use crate::channel::SendOutcome;
use crate::lanes::STORE_RETRY;
use crate::model::*;
use crate::store::{Blockage, Result};
use crate::text::Lang;

/// A blockage is told of after so many rounds with a failure, and is over after so many in a row without.
const ROUNDS: u32 = 2;
const AFTER_FAILED_SEND: Duration = Duration::from_secs(10);

/// The chats whose messages wait in memory, each with the reply token of its newest.
pub type Unstored = HashMap<ChatId, Option<Secret>>;

pub fn explain(blockage: &Blockage, lang: Lang) -> String {
    match blockage {
        Blockage::Locked => lang.database_locked(),
        Blockage::Disk(cause) => lang.disk_blocked(cause),
    }
}

impl Courier {
    pub fn note_unstored(&self, chat: ChatId, reply_token: Option<Secret>) {
        self.unstored.lock().insert(chat, reply_token);
    }

    pub async fn watch_storage(self: Arc<Self>) {
        // Unhandled, a limit on the size of files would kill the daemon, and not just fail the write.
        let _handled = signal(SignalKind::from_raw(nix::libc::SIGXFSZ));
        let mut failures = self.store.blockage();
        while failures.wait_for(Option::is_some).await.is_ok() {
            let (mut told, mut bad_rounds, mut good_rounds) = (HashSet::new(), 0, 0);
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
            self.unstored.lock().clear();
            self.store.note_unblocked();
        }
    }

    /// To the owner, who can mend it, and to whoever waits.
    async fn tell_of(&self, blockage: &Blockage, told: &mut HashSet<ChatId>) -> Result<()> {
        let (store, unstored, mut due) = (&self.store, self.unstored.lock().clone(), Vec::new());
        let owners = store.default_chat()?;
        for chat in store.chats()?.into_iter().filter(|chat| !told.contains(&chat.id)) {
            if let Some(token) = unstored.get(&chat.id) {
                due.push(Chat { reply_token: token.clone().or(chat.reply_token), ..chat });
            } else if self.sends_left(&chat)? != Some(0) && (chat.id == owners || self.is_owed(chat.id)?) {
                due.push(chat);
            }
        }
        let tell = async |chat: &Chat| {
            let cause =
                if chat.crew == OWNER_CREW { explain(blockage, self.lang) } else { self.lang.storage_blocked() };
            let text = format!("{cause}\n{}", self.lang.goes_on_by_itself());
            (chat.id, self.channels.of(chat).send(chat, &new_client_id(Time::now()), &text).await)
        };
        let mut pause = Duration::ZERO;
        for (chat, outcome) in join_all(due.iter().map(tell)).await {
            match outcome {
                SendOutcome::Offline => {}
                SendOutcome::Unreachable(_) => pause = AFTER_FAILED_SEND,
                _ => drop(told.insert(chat)),
            }
        }
        sleep(pause).await;
        Ok(())
    }

    fn tell_of_recovery(self: &Arc<Self>, told: &HashSet<ChatId>) -> Result<()> {
        told.iter().try_for_each(|&chat| {
            // The server has counted that send.
            let spent = self.store.allowance(chat)?;
            self.store.save_allowance(chat, &Allowance { used: spent.used + 1, ..spent })?;
            self.post(chat, &Post::text(Purpose::Notice, self.lang.storage_works_again())).map(drop)
        })
    }
}
