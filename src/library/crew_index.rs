//! The in-memory state for searching one crew's files.
//!
//! Each chunk has a row: its number when the chunks of all the crew's documents are counted in order.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Context;

use super::index::Keywords;
use super::lock_file;
use super::vector_index::VectorIndex;
use crate::base::model::{ChunkId, CrewId, DocumentId};
use crate::store::{self, IndexedDocument, Store};

/// One crew's keyword index and vectors, which `refresh` brings into line with the database.
pub struct CrewIndex {
    store: Store,
    crew: CrewId,
    folder: PathBuf,
    /// The library revision that `rows` and `keywords` reflect.
    revision: Option<i64>,
    pub rows: Rows,
    /// The keyword index. It is absent while the crew has no text.
    pub keywords: Option<Keywords>,
    pub vectors: VectorIndex,
    pub used_at: Instant,
}

impl CrewIndex {
    pub fn new(store: Store, crew: CrewId, folder: PathBuf) -> CrewIndex {
        let (revision, rows, keywords, vectors) = Default::default();
        CrewIndex { store, crew, folder, revision, rows, keywords, vectors, used_at: Instant::now() }
    }

    pub fn refresh(&mut self) -> anyhow::Result<()> {
        self.used_at = Instant::now();
        if self.store.library_revision(self.crew)? == self.revision {
            return Ok(());
        }
        let lock = lock_file(&self.folder.with_extension("lock"))?;
        lock.lock()?;
        // The revision is read first, so a change between the two reads only causes one more refresh.
        let (revision, indexed_documents) =
            (self.store.library_revision(self.crew)?, self.store.indexed_documents(self.crew)?);
        let rows = Rows::new(&indexed_documents);
        let keywords = match indexed_documents.is_empty() {
            true if self.folder.exists() => std::fs::remove_dir_all(&self.folder).map(|()| None).map_err(Into::into),
            true => Ok(None),
            false => {
                Keywords::open(&self.folder, &self.store, &indexed_documents, |chunk| rows.of_chunk(chunk)).map(Some)
            }
        };
        self.keywords = keywords.with_context(|| format!("cannot update the index in {}", self.folder.display()))?;
        self.vectors.keep_only(&indexed_documents);
        (self.revision, self.rows) = (revision, rows);
        Ok(())
    }

    /// Loads the vectors that have been made since the last time.
    pub fn load_vectors(&mut self, model: &str) -> store::Result<()> {
        self.vectors.load(&self.store, &self.rows, model)
    }
}

/// The range of rows that each document's chunks occupy, in the order of the documents' ids.
#[derive(Default)]
pub struct Rows(Vec<(IndexedDocument, Range<usize>)>);

impl Rows {
    fn new(indexed_documents: &[IndexedDocument]) -> Rows {
        let mut end = 0;
        let with_rows = |volume: &IndexedDocument| {
            end += volume.chunks;
            (*volume, end - volume.chunks..end)
        };
        Rows(indexed_documents.iter().map(with_rows).collect())
    }

    pub fn all(&self) -> Range<usize> {
        0..self.0.last().map_or(0, |(_, rows)| rows.end)
    }

    pub fn indexed_documents(&self) -> &[(IndexedDocument, Range<usize>)] {
        &self.0
    }

    pub fn of_document(&self, document: DocumentId) -> Range<usize> {
        self.0.binary_search_by_key(&document, |(volume, _)| volume.document).map_or(0..0, |at| self.0[at].1.clone())
    }

    fn of_chunk(&self, chunk: ChunkId) -> Option<usize> {
        self.of_document(chunk.document()).nth(chunk.number())
    }

    pub fn chunk_in(&self, row: usize) -> ChunkId {
        let (volume, number) = self.locate(row);
        ChunkId::of(volume.document, number)
    }

    /// The volume that holds a row, and the number of the row's chunk within it.
    pub fn locate(&self, row: usize) -> (&IndexedDocument, usize) {
        let (volume, rows) = &self.0[self.0.partition_point(|(_, rows)| rows.end <= row)];
        (volume, row - rows.start)
    }
}
