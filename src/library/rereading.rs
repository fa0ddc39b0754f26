//! Re-reads the files that an older version of the reading code has read, to correct its mistakes.
//!
//! A document's old text stays searchable until the new one takes over its uploads in one commit, so the work can be
//! dropped at any moment, and the database alone says what is left of it.

use std::collections::HashSet;
use std::fs::TryLockError;
use std::path::Path;

use super::intake::Reading;
use super::{AddError, BATCH, Library, lock_file, tables};
use crate::base::model::{CrewId, Document, READER, Time};
use crate::library::extract::{ExtractError, Pace};
use crate::store::{self, Chunk, Outdated, ReaderSetup};

/// How many tries a file gets, one in each round, as a disk may be unmounted or the computer busy.
const TRIES: u32 = 3;
/// The keyword index is updated after this many new chunks, so that no search has to do much of that.
const CHUNKS_PER_SETTLING: usize = 2000;

/// Why a document keeps its old text.
enum Kept {
    ForNow(String),
    /// Another try with the same `ReaderSetup` would fail alike.
    ForGood(String),
}

impl Library {
    pub fn means(&self) -> ReaderSetup {
        ReaderSetup { reader: READER, has_ocr: self.0.extractor.has_ocr() }
    }

    /// How many documents, of one crew or of all, are still to be read again.
    pub fn count_outdated(&self, crew: Option<CrewId>) -> store::Result<usize> {
        Ok(self.0.store.outdated_documents(crew, self.means(), TRIES)?.len())
    }

    /// Tries each outdated document once, and calls `on_each` after it. Returns false, at once, if another process
    /// is doing so.
    pub async fn reread(&self, crew: Option<CrewId>, on_each: impl Fn()) -> anyhow::Result<bool> {
        let (store, means) = (&self.0.store, self.means());
        let all = store.outdated_documents(crew, means, TRIES)?;
        if all.is_empty() {
            return Ok(true);
        }
        let lock = lock_file(&self.0.folder.join("rereading.lock"))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
        let (mut unsettled, mut chunks) = (HashSet::new(), 0);
        for (number, outdated) in (1..).zip(&all) {
            chunks += self.reread_one(outdated, means).await?;
            unsettled.insert(outdated.crew);
            if chunks >= CHUNKS_PER_SETTLING || number == all.len() {
                for crew in unsettled.drain() {
                    self.settle(crew).await?;
                }
                chunks = 0;
                self.start_vectors();
            }
            on_each();
        }
        Ok(true)
    }

    /// Adds a file that an older reader refused, as uploaded at the time when it came.
    pub async fn add_late(&self, crew: CrewId, path: &Path, name: &str, came_at: Time) -> Result<(), AddError> {
        self.between_uploads(|| self.take_in_at(crew, path, name, Pace::Thorough, || came_at)).await?;
        self.settle(crew).await?;
        self.start_vectors();
        Ok(())
    }

    /// Re-reads one document. Returns how many chunks it wrote.
    async fn reread_one(&self, outdated: &Outdated, means: ReaderSetup) -> anyhow::Result<usize> {
        let (store, crew, id) = (&self.0.store, outdated.crew, outdated.document);
        // It may have been removed or sent again since the round began.
        let Some(old) = store.document(crew, id, "")?.filter(|old| old.is_outdated) else { return Ok(0) };
        match self.between_uploads(|| self.new_reading(outdated, &old)).await? {
            Ok(reading) => self.off_thread(move |library| Ok(library.replace(&old, reading)?)).await,
            Err(kept) => {
                let (failures, cause) = match kept {
                    Kept::ForNow(cause) => (1, cause),
                    Kept::ForGood(cause) => (TRIES, cause),
                };
                tracing::info!("document {id} keeps the text of an older reader: {cause}");
                self.off_thread(move |library| {
                    let store = &library.0.store;
                    store.set_tables(id, &tables::find(&old.path, &library.stored_chunks(&old)?))?;
                    Ok(store.count_failures(id, means, failures).map(|()| 0)?)
                })
                .await
            }
        }
    }

    /// Reads the first of the document's files that still has the content that was uploaded.
    async fn new_reading(&self, outdated: &Outdated, old: &Document) -> anyhow::Result<Result<Reading, Kept>> {
        let is_same = async |path: &Path| self.fingerprint(path).await.ok().filter(|it| it.digest == outdated.digest);
        for path in self.0.store.upload_paths(old.id)? {
            let Some(file) = is_same(&path).await else { continue };
            let reading = self.read(outdated.crew, &path, file, Pace::Thorough).await;
            if is_same(&path).await.is_none() {
                continue;
            }
            return Ok(match reading {
                Ok(reading) if reading.is_poorer_than(old) => Err(Kept::ForNow("less of it could be read".into())),
                Ok(reading) => Ok(reading),
                Err(AddError::Storage(cause)) => anyhow::bail!(cause),
                Err(AddError::Extract(error)) => Err(match error {
                    ExtractError::TooSlow(_)
                    | ExtractError::Unreadable(_)
                    | ExtractError::NotBuiltIn
                    | ExtractError::OcrBroken(_)
                    | ExtractError::Interrupted(_) => Kept::ForNow(format!("{error:?}")),
                    _ => Kept::ForGood(format!("{error:?}")),
                }),
            });
        }
        Ok(Err(Kept::ForNow("its file is gone or has changed".into())))
    }

    /// Replaces a document's text with a new reading, and returns how many chunks it wrote. A text that is unchanged
    /// keeps its id, its index entries and its vectors.
    fn replace(&self, old: &Document, reading: Reading) -> store::Result<usize> {
        if self.has_text(old, &reading)? {
            return self.0.store.confirm_document(old.id, &reading.document).map(|()| 0);
        }
        self.0.store.finish_document(reading.document.crew, self.write(&reading)?)?;
        Ok(reading.chunks.len())
    }

    pub(super) fn has_text(&self, document: &Document, reading: &Reading) -> store::Result<bool> {
        Ok(document.chunks == reading.chunks.len() && self.stored_chunks(document)? == reading.chunks)
    }

    fn stored_chunks(&self, document: &Document) -> store::Result<Vec<Chunk>> {
        let mut chunks = Vec::new();
        for first in (0..document.chunks).step_by(BATCH) {
            chunks.extend(self.0.store.chunks(document.id, first..first + BATCH)?);
        }
        Ok(chunks)
    }

    /// Runs `work` while no upload is being read. An upload that comes meanwhile ends it and frees its worker, and it
    /// starts over afterwards.
    async fn between_uploads<F: Future>(&self, work: impl Fn() -> F) -> F::Output {
        let mut uploads = self.0.uploads_being_read.subscribe();
        loop {
            let _ = uploads.wait_for(|count| *count == 0).await;
            tokio::select! {
                done = work() => return done,
                _ = uploads.changed() => {}
            }
        }
    }
}

/// A guard that counts an upload as being read while it lives, so that re-reading gives way to it.
pub(super) struct UploadGuard<'a>(&'a Library);

impl UploadGuard<'_> {
    pub fn take(library: &Library) -> UploadGuard<'_> {
        library.0.uploads_being_read.send_modify(|count| *count += 1);
        UploadGuard(library)
    }
}

impl Drop for UploadGuard<'_> {
    fn drop(&mut self) {
        self.0.0.uploads_being_read.send_modify(|count| *count -= 1);
    }
}
