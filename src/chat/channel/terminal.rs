//! The terminal channel, for whoever has `wecrew chat` open. They all share one chat.

use std::path::PathBuf;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::{Channel, ChannelEvent, ChannelEvents, SendOutcome};
use crate::base::model::{Chat, Inbound, OutFile, TERMINAL_CHAT, Time, Uploaded};
use crate::base::text::Lang;
use crate::store::{self, Store};

/// A text to show, and a sender that confirms it. Dropping the sender unused means that it was not shown.
pub type Line = (String, oneshot::Sender<()>);

/// The channel that shows each text in every open `wecrew chat`. It is offline while none is open.
pub struct Terminal {
    store: Store,
    events: ChannelEvents,
    downloads: PathBuf,
    lang: Lang,
    screens: Mutex<Vec<mpsc::UnboundedSender<Line>>>,
}

impl Terminal {
    pub fn new(store: Store, events: ChannelEvents, downloads: PathBuf, lang: Lang) -> Terminal {
        Terminal { store, events, downloads, lang, screens: Mutex::default() }
    }

    pub fn open_screen(&self) -> mpsc::UnboundedReceiver<Line> {
        let (screen, lines) = mpsc::unbounded_channel();
        self.screens.lock().push(screen);
        let _ = self.events.send(ChannelEvent::Online(TERMINAL_CHAT));
        lines
    }

    pub fn receive(&self, text: String) -> store::Result<()> {
        let now = Time::now();
        self.store.receive(TERMINAL_CHAT, &[Inbound { text, written_at: now, ..Inbound::default() }], now)?;
        let _ = self.events.send(ChannelEvent::Received(TERMINAL_CHAT));
        Ok(())
    }

    fn open_screens(&self) -> Vec<mpsc::UnboundedSender<Line>> {
        let mut screens = self.screens.lock();
        screens.retain(|screen| !screen.is_closed());
        screens.clone()
    }

    /// Copies a file to the downloads folder, since a terminal cannot hold one and the spooled copy is about to go.
    async fn keep(&self, file: &OutFile, client_id: &str) -> std::io::Result<PathBuf> {
        let folder = self.downloads.join(client_id.rsplit(':').next().unwrap_or_default());
        tokio::fs::create_dir_all(&folder).await?;
        let path = folder.join(&file.name);
        tokio::fs::copy(&file.path, &path).await.map(|_| path)
    }
}

#[async_trait]
impl Channel for Terminal {
    fn is_on(&self) -> bool {
        true
    }

    fn label(&self, _: &Chat) -> String {
        self.lang.terminal_chat()
    }

    fn literal(&self, text: &str) -> String {
        text.to_owned()
    }

    async fn send(&self, _: &Chat, _: &str, text: &str) -> SendOutcome {
        let screens = self.open_screens();
        if screens.is_empty() {
            return SendOutcome::Offline;
        }
        // Control characters are stripped, so that an agent's words cannot drive the terminal.
        let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
        let show = |screen: &mpsc::UnboundedSender<Line>| {
            let (sender, shown) = oneshot::channel();
            let _ = screen.send((text.clone(), sender));
            shown
        };
        let shown: Vec<_> = screens.iter().map(show).collect();
        futures_util::future::select_ok(shown).await.map_or(SendOutcome::Offline, |_| SendOutcome::Accepted(None))
    }

    async fn send_file(&self, chat: &Chat, client_id: &str, file: &OutFile, _: &Uploaded) -> SendOutcome {
        if self.open_screens().is_empty() {
            return SendOutcome::Offline;
        }
        match self.keep(file, client_id).await {
            Ok(path) => self.send(chat, client_id, &self.lang.file_at(&path.to_string_lossy())).await,
            Err(error) => SendOutcome::Rejected(error.to_string()),
        }
    }
}
