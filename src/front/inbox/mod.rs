//! Takes each chat's stored messages in order. For each, `intent` decides what it is, and `act` then does that.
//!
//! A message is marked as handled in the same transaction as everything that it causes. Nothing here waits for an agent
//! or a download, so `/stop` is never stuck behind anything.

mod act;
mod address;
mod attachments;
mod buttons;
mod indexing;
mod intent;
mod overdue;
mod reader;
mod suggestion;

use std::sync::Arc;

use tokio::sync::mpsc;

pub use act::respond;
pub use attachments::{Downloads, MOST_BYTES};
pub use indexing::Indexer;

use crate::base::config::LiveConfig;
use crate::base::model::{ChatId, Post, Purpose, Time};
use crate::base::text::Lang;
use crate::chat::channel::{ButtonPress, ChannelEvent};
use crate::chat::delivery::SendQueue;
use crate::chat::lanes::Lanes;
use crate::chat::question::Questions;
use crate::ops::Operations;
use crate::ops::common::{Approvals, Chats, Turns};
use crate::store::{Result, Store, persist};
use crate::work::recogniser::Recogniser;
use crate::work::session::Sessions;
use crate::work::task::Tasks;
use crate::work::team::Team;
use crate::workspace::media::Editor;

/// What the chats' readers use.
pub struct InboxParts {
    pub store: Store,
    pub operations: Operations,
    pub approvals: Approvals,
    pub chats: Chats,
    pub turns: Turns,
    pub tasks: Tasks,
    pub team: Team,
    pub editor: Arc<Editor>,
    pub sessions: Arc<Sessions>,
    pub send_queue: Arc<SendQueue>,
    pub questions: Questions,
    pub downloads: Arc<Downloads>,
    pub recogniser: Arc<Recogniser>,
    pub lang: Lang,
    pub config: LiveConfig,
    /// The same parts in the language that is not the configured one, for a page that is set to it.
    pub in_other_language: Option<Arc<InboxParts>>,
}

impl InboxParts {
    /// Returns the parts that reply in that language, or else in the configured one.
    pub fn speaking(self: &Arc<Self>, lang: Option<Lang>) -> Arc<InboxParts> {
        self.in_other_language.as_ref().filter(|other| lang == Some(other.lang)).unwrap_or(self).clone()
    }
}

/// Receives the channels' events and button presses, and wakes one reader for each chat that has messages.
pub struct Inbox {
    parts: Arc<InboxParts>,
    lanes: Lanes,
}

impl Inbox {
    pub fn new(parts: InboxParts) -> Inbox {
        Inbox { parts: Arc::new(parts), lanes: Lanes::default() }
    }

    pub fn parts(&self) -> Arc<InboxParts> {
        self.parts.clone()
    }

    /// Takes up the messages, downloads and sends that the last daemon left.
    pub fn recover(&self) -> Result<()> {
        let InboxParts { store, downloads, send_queue, lang, .. } = &*self.parts;
        store.atomically(|| {
            let report = |(chat, at): (_, Time)| {
                send_queue.post(chat, &Post::text(Purpose::Notice, lang.batch_set_aside(&at.short())))
            };
            store.set_aside_batches()?.into_iter().map(report).collect::<Result<Vec<_>>>()
        })?;
        store.cut_off_started_messages()?;
        store.hold_messages_queued_before(overdue::cutoff())?;
        store.pending_attachments()?.iter().for_each(|attachment| downloads.start(attachment.id));
        store.chats_and_pages()?.iter().for_each(|chat| self.wake(chat.id));
        Ok(())
    }

    pub async fn serve(
        self,
        mut events: mpsc::UnboundedReceiver<ChannelEvent>,
        presses: mpsc::UnboundedReceiver<ButtonPress>,
    ) {
        tokio::spawn(buttons::serve(self.parts.clone(), presses));
        let InboxParts { send_queue, lang, .. } = &*self.parts;
        while let Some(event) = events.recv().await {
            match event {
                ChannelEvent::Received(chat) => {
                    send_queue.note_stored(chat);
                    self.wake(chat);
                }
                ChannelEvent::Unstored { chat, reply_token, at_risk } => {
                    send_queue.note_unstored(chat, reply_token, &at_risk)
                }
                ChannelEvent::Online(chat) => send_queue.wake(chat),
                ChannelEvent::WasAway { chat, from, to } => {
                    let notice = Post::text(Purpose::Notice, lang.was_away(&from.short(), &to.short()));
                    // The retry runs in the background, as events must still be handled while storage fails.
                    if send_queue.post(chat, &notice).is_err() {
                        let send_queue = send_queue.clone();
                        tokio::spawn(async move { persist(|| send_queue.post(chat, &notice)).await });
                    }
                }
            }
        }
    }

    fn wake(&self, chat: ChatId) {
        self.lanes.wake(chat, || reader::Reader::new(self.parts.clone(), chat));
    }
}
