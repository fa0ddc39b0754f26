//! The web page as a channel. The page reads what is said from the store, so nothing is sent here.

use std::path::{Path, PathBuf};

use async_trait::async_trait;

use super::{Channel, ChannelEvent, ChannelEvents, FetchError, Fetched, SendOutcome};
use crate::base::model::{Chat, ChatId, Inbound, RemoteFile, Time};
use crate::base::text::Lang;
use crate::store::{self, Store};

/// The name of each file that the page has uploaded to the spool begins so. The name is the file's locator.
pub const UPLOAD_PREFIX: &str = "upload";

/// The channel of the page's chats.
pub struct Page {
    pub(super) store: Store,
    pub(super) events: ChannelEvents,
    pub(super) spool: PathBuf,
    pub(super) lang: Lang,
}

impl Page {
    pub fn receive(&self, chat: ChatId, message: Inbound) -> store::Result<()> {
        self.store.receive(chat, &[message], Time::now())?;
        let _ = self.events.send(ChannelEvent::Received(chat));
        Ok(())
    }

    /// Returns the path of an upload, unless the name is none that we gave or the file is gone.
    pub fn upload_named(&self, name: &str) -> Option<PathBuf> {
        let is_ours = name.strip_prefix(UPLOAD_PREFIX)?.chars().all(|letter| letter.is_ascii_alphanumeric());
        Some(self.spool.join(name)).filter(|path| is_ours && path.is_file())
    }
}

#[async_trait]
impl Channel for Page {
    fn is_on(&self) -> bool {
        true
    }

    fn label(&self, _: &Chat) -> String {
        self.lang.web_page()
    }

    fn shows_pictures(&self) -> bool {
        true
    }

    async fn send(&self, _: &Chat, _: &str, _: &str) -> SendOutcome {
        SendOutcome::Accepted(None)
    }

    /// The upload is copied, as a crash may have this done again. The janitor removes it.
    async fn fetch(&self, file: &RemoteFile, to: &Path, _: u64) -> Result<Fetched, FetchError> {
        let upload = self.upload_named(file.locator.expose()).ok_or(FetchError::Damaged)?;
        let size = tokio::fs::copy(upload, to).await.map_err(|error| FetchError::Failed(error.to_string()))?;
        Ok(Fetched { size, name: None })
    }
}
