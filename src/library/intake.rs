//! Adds files to the library: extracts a file's text, cuts it into chunks and writes those to the store.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use sha2::{Digest, Sha256};

use super::rereading::UploadGuard;
use super::{BATCH, Library, chunk, tables};
use crate::base::model::{ChunkId, CrewId, Document, DocumentId, DocumentState, Time};
use crate::base::text::Lang;
use crate::library::extract::{ExtractError, Extracted, FILE_BYTES, Limit, Pace};
use crate::store::{self, Chunk, NewDocument};

/// The pause between batches, so that another process gets its turn at the database.
const BATCH_PAUSE: Duration = Duration::from_millis(1);

/// The result of adding a file: the document that its upload refers to.
#[derive(Clone, Debug)]
pub struct Added {
    pub document: Document,
    /// The library already had this content.
    pub duplicate: bool,
}

/// Why a file could not be added: it gave no text, or the database or index failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.explain(Lang::En))]
pub enum AddError {
    Extract(ExtractError),
    Storage(String),
}

impl AddError {
    /// Returns the cause and the remedy, without the file's name.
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

/// A file's SHA-256 digest, by which duplicates are known, and whether it is a picture.
pub(super) struct Fingerprint {
    pub digest: Vec<u8>,
    is_image: bool,
}

/// What was read from a file, ready to be stored.
pub(super) struct Reading {
    pub document: NewDocument,
    pub chunks: Vec<Chunk>,
}

impl Reading {
    pub fn new(crew: CrewId, path: &Path, digest: Vec<u8>, extracted: Extracted) -> Reading {
        let Extracted { sections, is_image, pages_without_text, incomplete, caveats } = extracted;
        let (chunks, chars) = chunk::split(&sections);
        let document = NewDocument {
            crew,
            digest,
            state: DocumentState::Ready,
            wants_ocr: false,
            is_image,
            chars,
            chunks: chunks.len(),
            pages_without_text,
            incomplete,
            caveats,
            tables: tables::find(path, &chunks),
        };
        Reading { document, chunks }
    }

    /// Whether it lacks text that an earlier reading has, because OCR has been removed or broke off.
    pub(super) fn is_poorer_than(&self, old: &Document) -> bool {
        let new = &self.document;
        let lacks_ocr = new.wants_ocr && !old.wants_ocr && (new.chunks == 0 || new.pages_without_text > 0);
        let broke_off = new.incomplete && !old.incomplete && new.chars < old.chars / 10 * 9;
        new.chars < old.chars && lacks_ocr || broke_off
    }
}

impl Library {
    /// Adds a file. Returns when keyword search finds the file, or when it has been set aside to wait for OCR. Pictures
    /// in it that would take long are left to `catch_up`.
    pub async fn add(&self, crew: CrewId, path: &Path, name: &str) -> Result<Added, AddError> {
        let added = self.take_in(crew, path, name, Pace::Prompt).await?;
        self.settle(crew).await?;
        self.start_vectors();
        Ok(added)
    }

    /// Stores a file without indexing it. This is the first half of `add`, so that many files can share one `settle`.
    pub async fn take_in(&self, crew: CrewId, path: &Path, name: &str, pace: Pace) -> Result<Added, AddError> {
        let _precedence = UploadGuard::take(self);
        self.take_in_at(crew, path, name, pace, Time::now).await
    }

    /// Does the work of `take_in`. `time` is called for the upload's time once the file has been read.
    pub(super) async fn take_in_at(
        &self,
        crew: CrewId,
        path: &Path,
        name: &str,
        pace: Pace,
        time: impl Fn() -> Time,
    ) -> Result<Added, AddError> {
        let (store, model) = (&self.0.store, self.model());
        let file = self.fingerprint(path).await?;
        let digest = file.digest.clone();
        let known = || store.document_with_digest(crew, &digest, &model);
        let upload = |id, duplicate| {
            store.add_upload(crew, id, path, name, time())?;
            let document = store.document(crew, id, &model)?.context("the document has vanished")?;
            Ok::<_, AddError>(Added { document, duplicate })
        };
        let is_read = |known: &Document| {
            let is_due = known.is_outdated || known.wants_ocr && self.0.extractor.has_ocr();
            known.state != DocumentState::Unreadable && !is_due
        };
        if let Some(added) = store.atomically(|| known()?.filter(is_read).map(|it| upload(it.id, true)).transpose())? {
            return Ok(added);
        }

        let reading = self.read(crew, path, file, pace).await?;
        let (reading, same) = match known()? {
            Some(old) => {
                let compare = move |library: &Library| {
                    let is_same = library.has_text(&old, &reading)?;
                    Ok((reading, is_same.then_some(old.id)))
                };
                self.off_thread(compare).await?
            }
            None => (reading, None),
        };
        let kept = store.atomically(|| match known()? {
            Some(old) if Some(old.id) == same => {
                store.confirm_document(old.id, &reading.document)?;
                upload(old.id, true).map(Some)
            }
            Some(old) if reading.is_poorer_than(&old) => upload(old.id, true).map(Some),
            _ => Ok(None),
        })?;
        if let Some(added) = kept {
            return Ok(added);
        }
        let id = self.off_thread(move |library| Ok(library.write(&reading)?)).await?;
        store.atomically(|| {
            let duplicate = known()?.is_some_and(|known| is_read(&known));
            store.finish_document(crew, id)?;
            upload(id, duplicate)
        })
    }

    /// Brings the keyword index up to date, and deletes what has been removed or replaced.
    pub async fn settle(&self, crew: CrewId) -> anyhow::Result<()> {
        self.off_thread(move |library| library.with_crew_index(crew, |_| Ok(())).and_then(|()| library.sweep())).await
    }

    /// Finishes the OCR, embedding and clean-up that had to wait for a component or were cut short. Returns the
    /// documents that OCR has read in this call.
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
            let reading = async {
                let reading =
                    self.read(crew, &waiting.path, self.fingerprint(&waiting.path).await?, Pace::Thorough).await?;
                Ok(self.off_thread(move |library| Ok(library.write(&reading)?)).await?)
            };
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

    pub(super) async fn fingerprint(&self, path: &Path) -> Result<Fingerprint, AddError> {
        let path = path.to_owned();
        self.off_thread(move |_| Ok(fingerprint(&path))).await?.map_err(AddError::Extract)
    }

    pub(super) async fn read(
        &self,
        crew: CrewId,
        path: &Path,
        file: Fingerprint,
        pace: Pace,
    ) -> Result<Reading, AddError> {
        let (state, extracted) = match self.0.extractor.read(path, pace).await {
            Ok(extracted) => (DocumentState::Ready, extracted),
            Err(ExtractError::NeedsOcr) => {
                (DocumentState::WaitingForOcr, Extracted { is_image: file.is_image, ..Extracted::default() })
            }
            Err(error) => return Err(AddError::Extract(error)),
        };
        let wants_ocr = state == DocumentState::WaitingForOcr || extracted.wants_ocr();
        let path = path.to_owned();
        let mut reading = self.off_thread(move |_| Ok(Reading::new(crew, &path, file.digest, extracted))).await?;
        (reading.document.state, reading.document.wants_ocr) = (state, wants_ocr);
        Ok(reading)
    }

    /// Stores a reading as a new document, to which no upload refers yet.
    pub(super) fn write(&self, reading: &Reading) -> store::Result<DocumentId> {
        let id = self.0.store.add_document(&reading.document, Time::now())?;
        for (number, batch) in reading.chunks.chunks(BATCH).enumerate() {
            self.0.store.add_chunks(ChunkId::of(id, number * BATCH), batch)?;
            std::thread::sleep(BATCH_PAUSE);
        }
        Ok(id)
    }

    fn sweep(&self) -> anyhow::Result<()> {
        for document in self.0.store.abandoned_documents(Time::now())? {
            while self.0.store.erode_document(document, BATCH as u32)? {
                std::thread::sleep(BATCH_PAUSE);
            }
        }
        Ok(())
    }
}

fn fingerprint(path: &Path) -> Result<Fingerprint, ExtractError> {
    // The kind of file is checked before it is opened, as opening a pipe would block.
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
