//! Fetches the files that come with messages, in the background.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::{Instant, sleep};

use super::Indexer;
use crate::base::config::{Home, LiveConfig};
use crate::base::model::{Attachment, AttachmentId, Chat, ChatId, Download, FileKind, Post, Purpose, RemoteFile, Role};
use crate::base::text::{Lang, file_size};
use crate::chat::channel::{Channels, FetchError, Fetched};
use crate::chat::delivery::SendQueue;
use crate::store::persist;
use crate::store::{Result, Store};
use crate::work::session::Sessions;
use crate::workspace::media::Editor;
use crate::workspace::media::is_media;

/// The size of the largest file that is taken.
pub const MOST_BYTES: u64 = 100 << 20;
/// The chat is told about a download that takes longer than this.
const SLOW: Duration = Duration::from_secs(10);
const AT_ONCE: usize = 8;
/// The most downloads at once for one chat, so that a flood of files leaves slots for other chats and makes no long
/// queue at the library.
const AT_ONCE_IN_A_CHAT: usize = 4;
/// The longest file name, in bytes. File systems allow 255, and a download needs some for its temporary name.
const LONGEST_NAME: usize = 200;

/// Downloads attachments, has them indexed, and wakes the turns and edits that wait for them.
pub struct Downloads {
    pub store: Store,
    pub channels: Channels,
    pub send_queue: Arc<SendQueue>,
    pub sessions: Arc<Sessions>,
    pub editor: Arc<Editor>,
    pub indexer: Indexer,
    pub home: Home,
    pub config: LiveConfig,
    pub lang: Lang,
    pub traffic: Traffic,
}

/// The downloads under way, and the limits on how many run at once, in all and for each chat.
pub struct Traffic {
    under_way: Mutex<HashSet<AttachmentId>>,
    lines: Semaphore,
    shares: Mutex<HashMap<ChatId, Arc<Semaphore>>>,
    /// When each chat was last told of each kind of delay.
    told: Mutex<HashMap<(ChatId, Delay), Instant>>,
}

/// What a slow download holds up, which decides the notice that the chat gets.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Delay {
    Download,
    Turn,
}

impl Default for Traffic {
    fn default() -> Self {
        Traffic {
            under_way: Mutex::default(),
            lines: Semaphore::new(AT_ONCE),
            shares: Mutex::default(),
            told: Mutex::default(),
        }
    }
}

impl Traffic {
    fn share_of(&self, chat: ChatId) -> Arc<Semaphore> {
        self.shares.lock().entry(chat).or_insert_with(|| Semaphore::new(AT_ONCE_IN_A_CHAT).into()).clone()
    }
}

impl Downloads {
    pub fn start(self: &Arc<Self>, id: AttachmentId) {
        if self.traffic.under_way.lock().insert(id) {
            let downloads = self.clone();
            tokio::spawn(async move {
                downloads.download(id).await;
                downloads.traffic.under_way.lock().remove(&id);
            });
        }
    }

    async fn download(&self, id: AttachmentId) {
        let store = &self.store;
        let found = persist(|| store.attachment(id)?.map(|file| Ok((store.chat(file.chat)?, file))).transpose()).await;
        let Some((chat, mut file)) = found.filter(|(_, file)| file.download == Download::Pending) else { return };
        let _share = self.traffic.share_of(chat.id).acquire_owned().await;
        let folder = self.home.attachment_folder(chat.crew, id);
        // What is here is the remains of a download that a crash cut off.
        let _ = tokio::fs::remove_dir_all(&folder).await;
        let fetched = tokio::select! {
            fetched = self.fetch(&chat, &file.remote, &folder) => fetched,
            never = self.tell_while_slow(&file) => match never {},
        };
        if let (Ok((path, _)), FileKind::File, None) = (&fetched, file.remote.kind, &file.remote.name) {
            // The file came without a name, so only after the download is it known whether it is video or audio.
            file.remote.name = path.file_name().map(|name| name.to_string_lossy().into_owned());
            persist(|| store.atomically(|| store.rename_attachment(&file).and_then(|()| self.editor.receive(&file))))
                .await;
        }
        if let Err(error) = &fetched {
            tracing::warn!("chat {}: attachment {id} could not be fetched: {error}", chat.id);
            let _ = tokio::fs::remove_dir_all(&folder).await;
        }
        // The attachment stays pending while it is indexed, so that a question sent right behind it waits.
        let index_report = match &fetched {
            Ok((path, size)) if !is_media(path) => self.indexer.index(chat.crew, &file, path, *size).await,
            _ => None,
        };
        persist(|| store.atomically(|| self.settle(&chat, &file, &fetched, index_report.clone()))).await;
    }

    /// Tells the chat that a download is slow, and again when a message begins to wait for it. It never returns.
    async fn tell_while_slow(&self, file: &Attachment) -> Infallible {
        let (name, lang) = (safe_name(&file.remote), self.lang);
        let is_awaited = || persist(|| self.store.is_attachment_awaited(file.id));
        sleep(SLOW).await;
        if !is_awaited().await {
            self.tell_once(file.chat, Delay::Download, lang.download_is_slow(&name)).await;
        }
        while !is_awaited().await {
            sleep(Duration::from_secs(1)).await;
        }
        self.tell_once(file.chat, Delay::Turn, lang.waiting_for_download(&name)).await;
        std::future::pending().await
    }

    /// Posts a notice unless the chat has just had one of that kind. Photos often come several at once, and each notice
    /// costs a send.
    async fn tell_once(&self, chat: ChatId, delay: Delay, text: String) {
        let last = self.traffic.told.lock().get(&(chat, delay)).copied();
        if last.is_none_or(|last| last.elapsed() > SLOW * 6) {
            self.traffic.told.lock().insert((chat, delay), Instant::now());
            let post = Post::text(Purpose::Notice, text);
            persist(|| self.send_queue.post(chat, &post)).await;
        }
    }

    async fn fetch(
        &self,
        chat: &Chat,
        remote: &RemoteFile,
        folder: &Path,
    ) -> std::result::Result<(PathBuf, u64), FetchError> {
        let failed = |error: std::io::Error| FetchError::Failed(error.to_string());
        let _line = self.traffic.lines.acquire().await;
        tokio::fs::create_dir_all(folder).await.map_err(failed)?;
        let path = folder.join(safe_name(remote));
        let Fetched { size, name } = self.channels.of(chat).fetch(remote, &path, MOST_BYTES).await?;
        if remote.name.is_some() {
            return Ok((path, size));
        }
        let mut named = folder.join(safe_name(&RemoteFile { name: name.clone(), ..remote.clone() }));
        if (name.is_none() || named.extension().is_none())
            && let Some(format) = infer::get_from_path(&path).map_err(failed)?
        {
            named.set_extension(format.extension());
        }
        tokio::fs::rename(&path, &named).await.map_err(failed)?;
        Ok((named, size))
    }

    fn settle(
        &self,
        chat: &Chat,
        file: &Attachment,
        fetched: &std::result::Result<(PathBuf, u64), FetchError>,
        index_report: Option<String>,
    ) -> Result<()> {
        let (lang, name) = (self.lang, safe_name(&file.remote));
        let download = fetched
            .as_ref()
            .map_or(Download::Failed, |(path, size)| Download::Saved { path: path.clone(), size: *size });
        let waiting = self.store.settle_attachment(file.id, &download)?;
        waiting.iter().for_each(|session| self.sessions.look(*session));
        self.editor.wake(chat.id);
        let text = match fetched {
            Ok(_) if let Some(text) = index_report => text,
            Ok(_) if file.is_photo() || !waiting.is_empty() || self.editor.waits_for(file)? => return Ok(()),
            Ok((_, size)) => self.editor.greeting(file, *size)?,
            Err(FetchError::TooLarge) => lang.file_too_large(&name, &file_size(MOST_BYTES)),
            Err(FetchError::Damaged) => lang.file_damaged(&name),
            Err(FetchError::Failed(cause)) => lang.file_not_fetched(&name, cause),
        };
        let footer = self.config.get().footer.style.local(lang).filter(|_| chat.person.role != Role::Guest);
        self.send_queue.post(chat.id, &Post::text(Purpose::Reply, text).with_footer(footer)).map(drop)
    }
}

/// Returns a name for the file that is one path component, and can be taken neither for an option nor for a hidden
/// file.
fn safe_name(remote: &RemoteFile) -> String {
    let last_part = remote.name.as_deref().and_then(|name| name.rsplit(['/', '\\']).next()).unwrap_or_default();
    let mut name = last_part.replace(char::is_control, "").trim_start_matches(['.', '-', ' ']).trim_end().to_owned();
    if name.len() > LONGEST_NAME {
        let ending = name.rfind('.').filter(|dot| name.len() - dot <= 12).unwrap_or(name.len());
        name.replace_range(name.floor_char_boundary(LONGEST_NAME - 12)..ending, "");
    }
    match remote.kind {
        _ if !name.is_empty() => name,
        FileKind::Image => "image.jpg".into(),
        FileKind::Video => "video.mp4".into(),
        FileKind::File => "file".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::Secret;

    fn check(name: &str) -> String {
        safe_name(&RemoteFile { kind: FileKind::File, name: Some(name.into()), size: None, locator: Secret::new("") })
    }

    #[test]
    fn a_name_cannot_leave_its_folder() {
        let names = [
            "../../.ssh/id",
            "/etc/passwd",
            r"C:\a\报告.docx",
            "..",
            "a/",
            "-rf",
            "a\nb\0.txt",
            "\u{1}..",
            "季度 报告.pdf",
        ];
        assert_eq!(
            names.map(check),
            ["id", "passwd", "报告.docx", "file", "file", "rf", "ab.txt", "file", "季度 报告.pdf"]
        );
    }

    #[test]
    fn a_long_name_keeps_its_ending() {
        assert_eq!(check(&format!("{}.pdf", "长".repeat(300))), format!("{}.pdf", "长".repeat(62)));
    }
}
