//! Puts what people send into their library, and says how that went.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use zip::ZipArchive;

use crate::base::model::{Attachment, Caveat, CrewId, Document, DocumentState, Download, Post, Purpose, Unread};
use crate::base::text::{Lang, file_size};
use crate::chat::delivery::SendQueue;
use crate::library::extract::{ExtractError, Extractor};
use crate::library::{AddError, Added, Library};
use crate::store::persist;
use crate::store::{Result, Store};
use crate::workspace::media::is_media;

/// How often to check for new components, since an install from the command line does not tell the daemon.
const LOOK_FOR_COMPONENTS: Duration = Duration::from_secs(20);
/// The delay before old files are read again, so that the first poll and the messages that have waited for it go first.
const AFTER_START: Duration = Duration::from_secs(2);

/// Adds downloaded attachments to a crew's library, and reads stored files again when components arrive.
#[derive(Clone)]
pub struct Indexer {
    pub library: Library,
    pub extractor: Extractor,
    pub store: Store,
    pub send_queue: Arc<SendQueue>,
    pub lang: Lang,
}

impl Indexer {
    /// Adds a file to the library. Returns what to tell the person, once keyword search works. A photo is read in the
    /// background, with no message.
    pub(super) async fn index(&self, crew: CrewId, file: &Attachment, path: &Path, size: u64) -> Option<String> {
        let cut = self.extractor.cut_into_strips(path).await;
        let is_long = cut.inspect_err(|error| tracing::debug!("{} stays whole: {error:?}", path.display())) == Ok(true);
        let (library, path) = (self.library.clone(), path.to_owned());
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let saved = self.lang.file_saved(&name, &file_size(size));
        persist(|| self.store.note_offered(file.id)).await;
        let copy = path.clone();
        let added = tokio::spawn(async move { library.add(crew, &copy, &name).await });
        if file.is_photo() {
            if is_long {
                // The text of a long picture goes into the prompt, so a question right behind it waits for that.
                let _ = added.await;
            }
            return None;
        }
        let outcome = match added.await {
            Ok(Ok(added)) if added.document.state == DocumentState::Unreadable => {
                self.describe_unread(&ExtractError::Empty, path).await
            }
            Ok(Ok(added)) => self.describe(&added),
            Ok(Err(AddError::Extract(error))) => self.describe_unread(&error, path).await,
            Ok(Err(error)) => self.lang.file_not_read(&error.explain(self.lang)),
            Err(_logged_by_the_hook) => self.lang.file_not_read(&self.lang.internal_error()),
        };
        Some(format!("{saved}\n{outcome}"))
    }

    /// Reads the files that waited for OCR, and makes missing vectors, when the components for that arrive.
    pub async fn catch_up(self, installed: Arc<Notify>) {
        loop {
            for (crew, document) in self.library.catch_up().await {
                if !document.is_image {
                    persist(|| self.announce(crew, &document)).await;
                }
            }
            let _ = tokio::time::timeout(LOOK_FOR_COMPONENTS, installed.notified()).await;
        }
    }

    /// Reads again the files that an older version of the extractor read or refused: at the start, and again when OCR
    /// arrives.
    pub async fn reread(self) {
        tokio::time::sleep(AFTER_START).await;
        let mut done_with = None;
        loop {
            let means = Some(self.library.means());
            if means != done_with {
                let round = async {
                    let is_done = self.library.reread(None, || ()).await?;
                    self.offer_refused().await.map(|()| is_done)
                };
                match round.await {
                    Ok(true) => done_with = means,
                    Ok(false) => {}
                    Err(error) => {
                        tracing::warn!("stored files are read again at the next start: {error:#}");
                        done_with = means;
                    }
                }
            }
            tokio::time::sleep(LOOK_FOR_COMPONENTS).await;
        }
    }

    async fn offer_refused(&self) -> anyhow::Result<()> {
        for file in self.store.refused_attachments()? {
            if let Download::Saved { path, .. } = &file.download
                && !is_media(path)
            {
                let (crew, name) = (self.store.chat(file.chat)?.crew, path.file_name().unwrap_or_default());
                let added = self.library.add_late(crew, path, &name.to_string_lossy(), file.received_at).await;
                if let Err(error @ AddError::Storage(_)) = added {
                    return Err(error.into());
                }
            }
            self.store.note_offered(file.id)?;
        }
        Ok(())
    }

    fn announce(&self, crew: CrewId, document: &Document) -> Result<()> {
        let Some(chat) = self.store.chats()?.into_iter().find(|chat| chat.crew == crew) else { return Ok(()) };
        let mut lines = vec![self.lang.read_with_ocr(&document.name, document.chars, document.chunks)];
        lines.extend(document.warnings(self.lang));
        self.send_queue.post(chat.id, &Post::text(Purpose::Notice, lines.join("\n"))).map(drop)
    }

    fn describe(&self, Added { document, duplicate }: &Added) -> String {
        let (lang, Document { chars, chunks, pages_without_text, .. }) = (self.lang, document);
        if document.state == DocumentState::WaitingForOcr {
            return format!("{}\n{}", lang.file_is_for_the_agent(), lang.file_waits_for_ocr());
        }
        let mut lines =
            vec![if *duplicate { lang.file_known(*chars, *chunks) } else { lang.file_read(*chars, *chunks) }];
        lines.extend((*pages_without_text > 0).then(|| lang.pages_wait_for_ocr(*pages_without_text)));
        lines.extend(document.incomplete.then(|| lang.file_read_in_part()));
        let (mut document, mut left_out) = (document.clone(), 0);
        document.caveats.retain(|caveat| match caveat {
            Caveat::OfMembers { count, caveat, .. }
                if matches!(**caveat, Caveat::Unread(Unread::Unsupported | Unread::TooLarge | Unread::TooDeep)) =>
            {
                left_out += count;
                false
            }
            _ => true,
        });
        lines.extend((left_out > 0).then(|| lang.members_are_for_the_agent(left_out)));
        lines.extend(document.doubts(lang));
        lines.join("\n")
    }

    /// Words why a file gave no text. That is no failure if the agent can use the file as it is.
    async fn describe_unread(&self, error: &ExtractError, path: PathBuf) -> String {
        let (lang, cause) = (self.lang, error.clone());
        if !tokio::task::spawn_blocking(move || is_usable(&cause, &path)).await.unwrap_or(false) {
            return lang.file_not_read(&error.explain(lang));
        }
        let note = match error {
            ExtractError::TooLarge(_) | ExtractError::TooSlow(_) => lang.file_is_too_large_to_search(),
            _ => lang.file_is_not_searched(),
        };
        format!("{}\n{note}", lang.file_is_for_the_agent())
    }
}

/// Whether an agent can use a file that gave no text for this reason. A picture needs no words, and a zip that opens
/// is sound whatever the library makes of its members.
fn is_usable(error: &ExtractError, path: &Path) -> bool {
    let is_picture =
        || infer::get_from_path(path).ok().flatten().is_some_and(|kind| kind.mime_type().starts_with("image/"));
    let is_sound_zip = || {
        let is_named_so = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip"));
        is_named_so
            && File::open(path).is_ok_and(|file| ZipArchive::new(BufReader::new(file)).is_ok_and(|zip| !zip.is_empty()))
    };
    match error {
        ExtractError::Empty => is_picture() || is_sound_zip(),
        ExtractError::Damaged => is_sound_zip(),
        error => error.is_beyond_the_library(),
    }
}
