//! From a file to chunks in the store.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use sha2::{Digest, Sha256};

use super::{BATCH, Library, chunk};
use crate::extract::{ExtractError, Extracted, FILE_BYTES, Limit, Pace};
use crate::model::{ChunkId, CrewId, Document, DocumentId, DocumentState, Time};
use crate::store::{self, NewDocument};
use crate::text::Lang;

/// Between batches, so that another process gets its turn at the database.
const BREATH: Duration = Duration::from_millis(1);

#[derive(Clone, Debug)]
pub struct Added {
    pub document: Document,
    /// The library already had this content.
    pub duplicate: bool,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.explain(Lang::En))]
pub enum AddError {
    Extract(ExtractError),
    Storage(String),
}

impl AddError {
    /// The cause and the remedy, without the file's name.
    pub fn explain(&self, lang: Lang) -> String {
        match self {
            AddError::Extract(error) => error.explain(lang),
            AddError::Storage(cause) => lang.library_failed(cause),
        }
    }
}

impl From<anyhow::Error> for AddError {
    fn from(error: anyhow::Error) -> AddError {
        AddError::Storage(format!("{error:#}"))
    }
}

impl From<store::Error> for AddError {
    fn from(error: store::Error) -> AddError {
        AddError::Storage(error.to_string())
    }
}

struct Fingerprint {
    digest: Vec<u8>,
    is_image: bool,
}

pub(super) struct Reading {
    pub digest: Vec<u8>,
    pub state: DocumentState,
    pub wants_ocr: bool,
    pub extracted: Extracted,
}

impl Library {
    /// Returns when keyword search finds the file, or when it has been set aside to wait for OCR. Pictures in it that
    /// would take long are left to `catch_up`.
    pub async fn add(&self, crew: CrewId, path: &Path, name: &str) -> Result<Added, AddError> {
        let added = self.take_in(crew, path, name, Pace::Prompt).await?;
        self.settle(crew).await?;
        self.start_vectors();
        Ok(added)
    }

    /// The first half of `add`, so that many files can share one `settle`.
    pub async fn take_in(&self, crew: CrewId, path: &Path, name: &str, pace: Pace) -> Result<Added, AddError> {
        let (store, model) = (&self.0.store, self.model());
        let file = self.fingerprint(path).await?;
        let digest = file.digest.clone();
        let upload = |id| {
            store.add_upload(crew, id, path, name, Time::now())?;
            store.document(crew, id, &model)?.context("the document has vanished")
        };
        let is_read = |known: &Document| {
            known.state != DocumentState::Unreadable && !(known.wants_ocr && self.0.extractor.has_ocr())
        };
        let known = store.atomically(|| {
            store.document_with_digest(crew, &digest, &model)?.filter(is_read).map(|known| upload(known.id)).transpose()
        })?;
        if let Some(document) = known {
            return Ok(Added { document, duplicate: true });
        }
        let id = self.read(crew, path, file, pace).await?;
        store.atomically(|| {
            let duplicate = store.document_with_digest(crew, &digest, &model)?.is_some_and(|known| is_read(&known));
            store.finish_document(crew, id)?;
            Ok(Added { document: upload(id)?, duplicate })
        })
    }

    /// Brings the keyword index up to date, and deletes what has been removed or replaced.
    pub async fn settle(&self, crew: CrewId) -> anyhow::Result<()> {
        self.off_thread(move |library| library.with_shelf(crew, |_| Ok(())).and_then(|()| library.sweep())).await
    }

    /// Does what had to wait for a component or was cut short. Returns the documents that OCR has now read.
    pub async fn catch_up(&self) -> Vec<(CrewId, Document)> {
        self.start_vectors();
        let _one_at_a_time = self.0.catching_up.lock().await;
        let mut read = Vec::new();
        if let Err(error) = self.read_waiting(&mut read).await.and(self.off_thread(Library::sweep).await) {
            tracing::warn!("the library could not catch up: {error:#}");
        }
        read
    }

    async fn read_waiting(&self, read: &mut Vec<(CrewId, Document)>) -> anyhow::Result<()> {
        if !self.0.extractor.has_ocr() {
            return Ok(());
        }
        for (crew, waiting) in self.0.store.documents_wanting_ocr(&self.model())? {
            let reading =
                async { self.read(crew, &waiting.path, self.fingerprint(&waiting.path).await?, Pace::Thorough).await };
            match reading.await {
                Ok(id) => {
                    // If the file has changed or left the library, no upload leads to this reading.
                    self.0.store.finish_document(crew, id)?;
                    read.extend(self.0.store.document(crew, id, &self.model())?.map(|document| (crew, document)));
                }
                // These are no fault of the file, so it goes on waiting.
                Err(error @ (AddError::Storage(_) | AddError::Extract(ExtractError::OcrBroken(_)))) => {
                    return Err(error.into());
                }
                Err(AddError::Extract(ExtractError::Interrupted(_))) => continue,
                Err(error) => tracing::warn!("document {} waited for OCR in vain: {error}", waiting.id),
            }
            self.0.store.give_up_ocr(waiting.id)?;
            self.start_vectors();
            self.settle(crew).await?;
        }
        Ok(())
    }

    async fn fingerprint(&self, path: &Path) -> Result<Fingerprint, AddError> {
        let path = path.to_owned();
        self.off_thread(move |_| Ok(fingerprint(&path))).await?.map_err(AddError::Extract)
    }

    /// Writes a document to which no upload leads yet.
    async fn read(&self, crew: CrewId, path: &Path, file: Fingerprint, pace: Pace) -> Result<DocumentId, AddError> {
        let (state, extracted) = match self.0.extractor.read(path, pace).await {
            Ok(extracted) => (DocumentState::Ready, extracted),
            Err(ExtractError::NeedsOcr) => {
                (DocumentState::WaitingForOcr, Extracted { is_image: file.is_image, ..Extracted::default() })
            }
            Err(error) => return Err(AddError::Extract(error)),
        };
        let wants_ocr = state == DocumentState::WaitingForOcr || extracted.wants_ocr();
        let reading = Reading { digest: file.digest, state, wants_ocr, extracted };
        Ok(self.off_thread(move |library| Ok(library.write(crew, reading)?)).await?)
    }

    pub(super) fn write(&self, crew: CrewId, reading: Reading) -> store::Result<DocumentId> {
        let Reading { digest, state, wants_ocr, extracted } = reading;
        let Extracted { sections, is_image, pages_without_text, incomplete, .. } = extracted;
        let (all, chars) = chunk::split(&sections);
        let chunks = all.len();
        let new =
            NewDocument { crew, digest, state, wants_ocr, is_image, chars, chunks, pages_without_text, incomplete };
        let id = self.0.store.add_document(&new, Time::now())?;
        for (number, batch) in all.chunks(BATCH).enumerate() {
            self.0.store.add_chunks(ChunkId::of(id, number * BATCH), batch)?;
            std::thread::sleep(BREATH);
        }
        Ok(id)
    }

    fn sweep(&self) -> anyhow::Result<()> {
        for document in self.0.store.abandoned_documents(Time::now())? {
            while self.0.store.erode_document(document, BATCH as u32)? {
                std::thread::sleep(BREATH);
            }
        }
        Ok(())
    }
}

fn fingerprint(path: &Path) -> Result<Fingerprint, ExtractError> {
    // Before opening, as a pipe would block.
    let facts = path.metadata()?;
    if !facts.is_file() {
        return Err(ExtractError::NotAFile);
    } else if facts.len() > FILE_BYTES {
        return Err(ExtractError::TooLarge(Limit::File));
    }
    let (mut reader, mut hasher) =
        (BufReader::with_capacity(1 << 16, File::open(path)?.take(FILE_BYTES)), Sha256::new());
    let is_image = infer::is_image(reader.fill_buf()?);
    while let block @ [_, ..] = reader.fill_buf()? {
        hasher.update(block);
        let length = block.len();
        reader.consume(length);
    }
    Ok(Fingerprint { digest: hasher.finalize().to_vec(), is_image })
}
