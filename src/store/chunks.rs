//! Stores the documents' text in chunks, and the chunks' embedding vectors.

use std::ops::Range;

use rusqlite::{Row, params};

use super::columns::{Json, count, json, signed};
use super::documents::IS_UPLOADED;
use super::{Result, Store};
use crate::base::model::{ChunkId, CrewId, DocumentId, Place};

/// The SQL condition that a document has chunks to embed. `?1` is the present model, and `?2` a crew, or null for all.
const LACKS_VECTORS: &str = "chunks > iif(model = ?1, embedded, 0) AND crew = coalesce(?2, crew)";

/// A passage of a document's text, which is the unit of search and of embedding.
#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    /// How many of the document's characters come before the part that is new in this chunk.
    pub start: usize,
    /// How many bytes repeat the end of the chunk before. 0 where a section begins.
    pub overlap: usize,
    pub place: Place,
    pub text: String,
}

fn chunk(row: &Row) -> Result<Chunk> {
    Ok(Chunk { start: count(row, 0)?, overlap: count(row, 1)?, place: json(row, 2)?, text: row.get(3)? })
}

impl Store {
    pub fn add_chunks(&self, first: ChunkId, chunks: &[Chunk]) -> Result<()> {
        self.atomically(|| {
            (first.0..).zip(chunks).try_for_each(|(id, chunk)| {
                let (start, overlap) = (signed(chunk.start as u64), signed(chunk.overlap as u64));
                let row = params![id, first.document(), start, overlap, Json(&chunk.place), chunk.text];
                self.run("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)", row).map(drop)
            })
        })
    }

    pub fn chunks(&self, document: DocumentId, numbers: Range<usize>) -> Result<Vec<Chunk>> {
        let sql = "SELECT start, overlap, place, text FROM chunks WHERE id >= ? AND id < ? ORDER BY id";
        self.all(sql, [numbers.start, numbers.end].map(|number| ChunkId::of(document, number)), chunk)
    }

    pub fn chunk(&self, id: ChunkId) -> Result<Option<Chunk>> {
        self.maybe("SELECT start, overlap, place, text FROM chunks WHERE id = ?", [id], chunk)
    }

    /// Returns the chunks whose new parts hold any of this range of the document's characters.
    pub fn chunks_with_chars(&self, document: DocumentId, chars: Range<usize>) -> Result<Vec<Chunk>> {
        let sql = "SELECT start, overlap, place, text FROM chunks WHERE document = ?1 AND start < ?3
            AND start >= (SELECT max(start) FROM chunks WHERE document = ?1 AND start <= ?2) ORDER BY start";
        self.all(sql, params![document, signed(chars.start as u64), signed(chars.end as u64)], chunk)
    }

    /// The first chunk without vectors in the newest document that has one.
    pub fn next_to_embed(&self, crew: Option<CrewId>, model: &str) -> Result<Option<ChunkId>> {
        let sql = format!(
            "SELECT id, iif(model = ?1, embedded, 0) FROM documents WHERE {LACKS_VECTORS} AND {IS_UPLOADED}
             ORDER BY (SELECT max(added_at) FROM uploads WHERE document = documents.id) DESC, id DESC LIMIT 1"
        );
        self.maybe(&sql, params![model, crew], |row| Ok(ChunkId::of(row.get(0)?, count(row, 1)?)))
    }

    pub fn chunks_to_embed(&self, crew: Option<CrewId>, model: &str) -> Result<usize> {
        let sql = format!(
            "SELECT coalesce(sum(chunks - iif(model = ?1, embedded, 0)), 0) FROM documents
             WHERE {LACKS_VECTORS} AND {IS_UPLOADED}"
        );
        self.one(&sql, params![model, crew], |row| count(row, 0))
    }

    /// Stores the vectors of the chunks from `first` on. Chunks that have been removed meanwhile are skipped.
    pub fn add_vectors(&self, first: ChunkId, model: &str, vectors: &[Vec<u8>]) -> Result<()> {
        self.atomically(|| {
            for (id, pieces) in (first.0..).zip(vectors) {
                let sql = "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM chunks WHERE id = ?";
                self.run(sql, params![model, pieces, id])?;
            }
            let embedded = signed((first.number() + vectors.len()) as u64);
            let sql = "UPDATE documents SET model = ?, embedded = ? WHERE id = ?";
            self.run(sql, params![model, embedded, first.document()]).map(drop)
        })
    }

    /// Returns the vectors of a range of chunks, each with its chunk's number, in order.
    pub fn vectors(&self, document: DocumentId, numbers: Range<usize>, model: &str) -> Result<Vec<(usize, Vec<u8>)>> {
        let sql = "SELECT chunk, pieces FROM vectors WHERE chunk >= ? AND chunk < ? AND model = ? ORDER BY chunk";
        let [from, to] = [numbers.start, numbers.end].map(|number| ChunkId::of(document, number));
        self.all(sql, params![from, to, model], |row| Ok((row.get::<_, ChunkId>(0)?.number(), row.get(1)?)))
    }
}
