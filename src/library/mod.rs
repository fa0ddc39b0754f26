//! The files that a crew has uploaded, and search over them.
//!
//! SQLite is the source of truth: `intake` writes a file's chunks there, and `embedding` adds their vectors later.
//! Everything else is derived. A search compares the crew's revision in the database with that of its `CrewIndex`, and
//! first brings the keyword `index` and the in-memory `vector_index` up to date. That one rule covers files added by
//! another process, a crash between two steps, and a lost index.
//!
//! Besides those, `extract` turns a file into text, `embed` runs the models, `search` finds chunks, and `briefing`
//! chooses what goes into a prompt.

#![cfg_attr(
    not(all(feature = "ocr", feature = "embedding")),
    allow(dead_code, reason = "what only a feature's readers use stays in a build without them")
)]

pub mod briefing;
mod chunk;
mod crew_index;
pub mod embed;
mod embedding;
pub mod extract;
mod index;
mod intake;
mod rank;
mod rerank;
mod rereading;
mod search;
mod sketch;
mod tables;
mod terms;
#[cfg(test)]
mod tests;
mod vector_index;
mod vectors;

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use self::crew_index::CrewIndex;
pub use self::intake::{AddError, Added};
pub use self::rerank::Deadline;
pub use self::search::{Hit, Query};
pub use self::terms::content_words;
use crate::base::model::{CrewId, Document, DocumentId, Table};
use crate::base::text::Lang;
use crate::library::embed::Embedder;
use crate::library::extract::Extractor;
use crate::store::{Result, Store};

/// How many chunks are read or written in one go, as everyone else waits for the store meanwhile.
const BATCH: usize = 256;
const IDLE: Duration = Duration::from_secs(600);

/// The services and settings that `Library::new` takes.
pub struct LibraryParts {
    pub store: Store,
    pub extractor: Extractor,
    pub embedder: Embedder,
    /// The folder for the keyword indexes. It may be deleted at any time.
    pub folder: PathBuf,
    pub lang: Lang,
}

/// A shared handle for adding, searching, reading and removing the files of every crew.
#[derive(Clone)]
pub struct Library(Arc<Shared>);

struct Shared {
    store: Store,
    extractor: Extractor,
    embedder: Embedder,
    folder: PathBuf,
    lang: Lang,
    crew_indexes: Mutex<HashMap<CrewId, Arc<Mutex<CrewIndex>>>>,
    vectors_wanted: Notify,
    catching_up: tokio::sync::Mutex<()>,
    uploads_being_read: watch::Sender<usize>,
}

impl Library {
    /// Creates the library and starts its background work, so call it within the tokio runtime. It loads nothing.
    pub fn new(LibraryParts { store, extractor, embedder, folder, lang }: LibraryParts) -> Library {
        let (crew_indexes, vectors_wanted, catching_up, uploads_being_read) = Default::default();
        let shared = Shared {
            store,
            extractor,
            embedder,
            folder,
            lang,
            crew_indexes,
            vectors_wanted,
            catching_up,
            uploads_being_read,
        };
        let library = Library(Arc::new(shared));
        tokio::spawn(embedding::serve(library.clone()));
        tokio::spawn(drop_idle_indexes(library.clone()));
        library
    }

    /// Returns the crew's documents, newest first.
    pub fn documents(&self, crew: CrewId) -> Result<Vec<Document>> {
        self.0.store.documents(crew, &self.model())
    }

    pub fn has_documents(&self, crew: CrewId) -> Result<bool> {
        self.0.store.has_documents(crew)
    }

    /// Finds a document by the path of any of its uploads.
    pub fn document_at(&self, crew: CrewId, path: &Path) -> Result<Option<Document>> {
        self.0.store.document_at(crew, path, &self.model())
    }

    /// Returns part of a document's text, or nothing if the crew has no such document. The labels of pages, slides and
    /// sheets are not counted, so the next part begins at `from_char + most_chars`.
    pub fn text(&self, crew: CrewId, document: DocumentId, from_char: usize, most_chars: usize) -> Result<String> {
        let Some(found) = self.0.store.document(crew, document, "")? else { return Ok(String::new()) };
        self.text_within(&found, from_char..from_char.saturating_add(most_chars), self.0.lang)
    }

    /// Returns those characters of a document, with the labels of its pages, slides and sheets in that language.
    pub fn text_within(&self, document: &Document, chars: Range<usize>, lang: Lang) -> Result<String> {
        let chars = chars.start..chars.end.min(document.chars);
        Ok(chunk::join(&self.0.store.chunks_with_chars(document.id, chars.clone())?, chars, lang))
    }

    /// The warnings about the files that the hits are from, each with the file's name.
    pub fn warnings_about(&self, crew: CrewId, hits: &[Hit]) -> Result<Vec<String>> {
        let (lang, mut lines) = (self.0.lang, Vec::new());
        for id in hits.iter().map(|hit| hit.document).collect::<BTreeSet<_>>() {
            let Some(document) = self.0.store.document(crew, id, "")? else { continue };
            lines.extend(document.warnings(lang).iter().map(|warning| lang.about_file(&document.name, warning)));
        }
        Ok(lines)
    }

    pub fn tables(&self, document: &Document) -> Result<Vec<Table>> {
        self.0.store.tables(document.id)
    }

    /// Returns the path of the document's newest upload that is still on disk.
    pub fn file_of(&self, document: &Document) -> Result<Option<PathBuf>> {
        Ok(self.0.store.upload_paths(document.id)?.into_iter().find(|path| path.is_file()))
    }

    /// Removes a document from the library. The file itself stays on disk.
    pub fn remove(&self, crew: CrewId, document: DocumentId) -> Result<()> {
        self.0.store.remove_uploads_of(crew, document).map(|()| self.forget_removed(crew))
    }

    pub fn clear(&self, crew: CrewId) -> Result<()> {
        self.0.store.remove_uploads(crew).map(|()| self.forget_removed(crew))
    }

    /// Deletes the chunks of removed documents in the background, to free their space. Searches already skip them.
    fn forget_removed(&self, crew: CrewId) {
        let library = self.clone();
        tokio::spawn(async move {
            if let Err(error) = library.settle(crew).await {
                tracing::warn!("could not tidy the library: {error:#}");
            }
        });
    }

    fn model(&self) -> String {
        self.0.embedder.model_id()
    }

    /// Brings the crew's index up to date and runs `work` on it. It blocks.
    fn with_crew_index<T>(
        &self,
        crew: CrewId,
        work: impl FnOnce(&mut CrewIndex) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let new =
            || Arc::new(Mutex::new(CrewIndex::new(self.0.store.clone(), crew, self.0.folder.join(crew.to_string()))));
        let crew_index = self.0.crew_indexes.lock().entry(crew).or_insert_with(new).clone();
        let mut crew_index = crew_index.lock();
        crew_index.refresh()?;
        work(&mut crew_index)
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Library) -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        let library = self.clone();
        tokio::task::spawn_blocking(move || work(&library)).await?
    }
}

impl Document {
    /// Every reason not to trust its text fully, each as a sentence that does not name the file.
    pub fn warnings(&self, lang: Lang) -> Vec<String> {
        let unread = (self.pages_without_text > 0).then(|| lang.scanned_pages_unread(self.pages_without_text));
        let partial = self.incomplete.then(|| lang.document_partly_read());
        unread.into_iter().chain(partial).chain(self.doubts(lang)).collect()
    }

    /// The warnings about the text that was read, without those about pages that were not.
    pub fn doubts(&self, lang: Lang) -> impl Iterator<Item = String> {
        let outdated = (self.is_outdated && self.chunks > 0).then(|| lang.read_by_older_version());
        self.caveats.iter().map(move |caveat| caveat.explain(lang)).chain(outdated)
    }
}

async fn drop_idle_indexes(library: Library) {
    loop {
        tokio::time::sleep(IDLE).await;
        library
            .0
            .crew_indexes
            .lock()
            .retain(|_, crew_index| crew_index.try_lock().is_none_or(|crew_index| crew_index.used_at.elapsed() < IDLE));
    }
}

/// Opens a file for processes to lock in turn. The lock ends when the file is closed, however the process ends.
fn lock_file(path: &Path) -> anyhow::Result<File> {
    let open = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        File::options().create(true).append(true).open(path)
    };
    anyhow::Context::with_context(open(), || format!("cannot write {}", path.display()))
}
