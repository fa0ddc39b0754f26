//! Stores the library's documents, and the uploads that refer to them.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use rusqlite::{Row, params};

use super::columns::{Json, count, json, path, path_text, signed};
use super::{Result, Store, value};
use crate::base::model::{Caveat, CrewId, Document, DocumentId, DocumentState, READER, Table, Time};

/// How long a new document is kept without an upload. It is longer than writing any document's chunks takes.
const WRITING_TIME: Duration = Duration::from_secs(3600);

/// Selects documents, each with its newest upload. `?1` is the present embedding model.
const DOCUMENT: &str = "SELECT documents.id, name, path, added_at, state, wants_ocr, is_image, chars, chunks,
        pages_without_text, incomplete, chunks = 0 OR (model = ?1 AND embedded = chunks), documents.crew, caveats, reader
    FROM documents JOIN uploads ON uploads.id = (
        SELECT id FROM uploads WHERE document = documents.id ORDER BY added_at DESC, id DESC LIMIT 1)";
pub(super) const IS_UPLOADED: &str = "EXISTS (SELECT 1 FROM uploads WHERE document = documents.id)";

/// What reading a file has found, apart from the text, ready to be stored as a document.
pub struct NewDocument {
    pub crew: CrewId,
    pub digest: Vec<u8>,
    pub state: DocumentState,
    pub wants_ocr: bool,
    pub is_image: bool,
    pub chars: usize,
    pub chunks: usize,
    pub pages_without_text: u32,
    pub incomplete: bool,
    pub caveats: Vec<Caveat>,
    pub tables: Vec<Table>,
}

/// What an index needs to know of a document.
#[derive(Clone, Copy)]
pub struct IndexedDocument {
    pub document: DocumentId,
    pub stamp: i64,
    pub chunks: usize,
}

fn document(row: &Row) -> Result<Document> {
    Ok(Document {
        id: row.get(0)?,
        name: row.get(1)?,
        path: path(row, 2)?,
        added_at: row.get(3)?,
        state: row.get(4)?,
        wants_ocr: row.get(5)?,
        is_image: row.get(6)?,
        chars: count(row, 7)?,
        chunks: count(row, 8)?,
        pages_without_text: row.get(9)?,
        incomplete: row.get(10)?,
        embedded: row.get(11)?,
        caveats: json(row, 13)?,
        is_outdated: row.get::<_, u32>(14)? < READER,
    })
}

impl Store {
    /// Stores a document, which stays invisible until an upload refers to it.
    pub fn add_document(&self, new: &NewDocument, now: Time) -> Result<DocumentId> {
        let sql = "INSERT INTO documents (crew, digest, state, wants_ocr, is_image, chars, chunks, pages_without_text,
                incomplete, spared_until, caveats, reader, stamp) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, random())";
        let NewDocument { crew, digest, state, wants_ocr, is_image, pages_without_text: blank, incomplete, .. } = new;
        let (chars, chunks, until) = (signed(new.chars as u64), signed(new.chunks as u64), now + WRITING_TIME);
        let caveats = Json(&new.caveats);
        let row =
            params![crew, digest, state, wants_ocr, is_image, chars, chunks, blank, incomplete, until, caveats, READER];
        self.atomically(|| {
            let id = DocumentId(self.insert(sql, row)?);
            self.set_tables(id, &new.tables).map(|()| id)
        })
    }

    /// Records that the file at `path` is an upload of the document. It replaces an earlier upload of the same path.
    pub fn add_upload(&self, crew: CrewId, document: DocumentId, path: &Path, name: &str, now: Time) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO uploads (crew, document, path, name, added_at) VALUES (?, ?, ?, ?, ?)";
        self.change_library(crew, || self.run(sql, params![crew, document, path_text(path), name, now]))
    }

    /// Marks a document as fully written. It takes over the uploads of earlier readings of the same content, and the
    /// turns about them.
    pub fn finish_document(&self, crew: CrewId, document: DocumentId) -> Result<()> {
        self.change_library(crew, || {
            self.run("UPDATE documents SET spared_until = 0 WHERE id = ?", [document])?;
            let sql = "SELECT id FROM documents
                WHERE crew = ?2 AND id != ?1 AND digest = (SELECT digest FROM documents WHERE id = ?1)";
            for earlier in self.all(sql, params![document, crew], value::<DocumentId>)? {
                self.run("UPDATE uploads SET document = ? WHERE document = ?", [document, earlier])?;
                self.run("UPDATE turns SET document = ? WHERE document = ?", [document, earlier])?;
            }
            Ok(())
        })
    }

    pub fn give_up_ocr(&self, document: DocumentId) -> Result<()> {
        let sql = "UPDATE documents SET wants_ocr = 0, state = iif(state = ?, ?, state) WHERE id = ?";
        self.run(sql, params![DocumentState::WaitingForOcr, DocumentState::Unreadable, document]).map(drop)
    }

    pub fn remove_uploads_of(&self, crew: CrewId, document: DocumentId) -> Result<()> {
        let sql = "DELETE FROM uploads WHERE crew = ? AND document = ?";
        self.change_library(crew, || self.run(sql, params![crew, document]))
    }

    pub fn remove_uploads(&self, crew: CrewId) -> Result<()> {
        self.change_library(crew, || {
            // A file that was refused must not turn up in a cleared library when a newer reader can read it.
            let sql = "UPDATE attachments SET reader = NULL WHERE chat IN (SELECT id FROM chats WHERE crew = ?)";
            self.run(sql, [crew])?;
            self.run("DELETE FROM uploads WHERE crew = ?", [crew])
        })
    }

    fn change_library<T>(&self, crew: CrewId, change: impl FnOnce() -> Result<T>) -> Result<()> {
        self.atomically(|| {
            change()?;
            self.run("INSERT OR REPLACE INTO libraries VALUES (?, random())", [crew]).map(drop)
        })
    }

    pub fn library_revision(&self, crew: CrewId) -> Result<Option<i64>> {
        self.maybe("SELECT revision FROM libraries WHERE crew = ?", [crew], value)
    }

    /// Returns the documents of the crew's library, newest first.
    pub fn documents(&self, crew: CrewId, model: &str) -> Result<Vec<Document>> {
        let sql = format!("{DOCUMENT} WHERE documents.crew = ?2 ORDER BY added_at DESC, uploads.id DESC");
        self.all(&sql, params![model, crew], document)
    }

    /// Returns the documents at these positions among those of all crews, newest first.
    pub fn documents_of_all(&self, positions: Range<usize>) -> Result<Vec<(CrewId, Document)>> {
        let sql = format!("{DOCUMENT} ORDER BY added_at DESC, uploads.id DESC LIMIT ?2 OFFSET ?3");
        let (most, skipped) = (signed(positions.len() as u64), signed(positions.start as u64));
        self.all(&sql, params!["", most, skipped], |row| Ok((row.get(12)?, document(row)?)))
    }

    /// Returns each crew that has documents, with their number. The owner's comes first.
    pub fn document_counts(&self) -> Result<Vec<(CrewId, usize)>> {
        let sql = "SELECT crew, count(DISTINCT document) FROM uploads GROUP BY crew ORDER BY crew";
        self.all(sql, [], |row| Ok((row.get(0)?, count(row, 1)?)))
    }

    /// Finds a document in whichever crew's library it is.
    pub fn any_document(&self, id: DocumentId) -> Result<Option<(CrewId, Document)>> {
        let sql = format!("{DOCUMENT} WHERE documents.id = ?2");
        self.maybe(&sql, params!["", id], |row| Ok((row.get(12)?, document(row)?)))
    }

    pub fn has_documents(&self, crew: CrewId) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM uploads WHERE crew = ?)", [crew], value)
    }

    pub fn document(&self, crew: CrewId, id: DocumentId, model: &str) -> Result<Option<Document>> {
        let sql = format!("{DOCUMENT} WHERE documents.crew = ?2 AND documents.id = ?3");
        self.maybe(&sql, params![model, crew, id], document)
    }

    pub fn document_at(&self, crew: CrewId, path: &Path, model: &str) -> Result<Option<Document>> {
        let sql =
            format!("{DOCUMENT} WHERE documents.id = (SELECT document FROM uploads WHERE crew = ?2 AND path = ?3)");
        self.maybe(&sql, params![model, crew, path_text(path)], document)
    }

    pub fn document_with_digest(&self, crew: CrewId, digest: &[u8], model: &str) -> Result<Option<Document>> {
        let sql = format!("{DOCUMENT} WHERE documents.crew = ?2 AND digest = ?3");
        self.maybe(&sql, params![model, crew, digest], document)
    }

    pub fn documents_wanting_ocr(&self, model: &str) -> Result<Vec<(CrewId, Document)>> {
        let sql = format!("{DOCUMENT} WHERE wants_ocr ORDER BY documents.id");
        self.all(&sql, [model], |row| Ok((row.get(12)?, document(row)?)))
    }

    /// Returns the crew's documents that have text, in the order of their ids.
    pub fn indexed_documents(&self, crew: CrewId) -> Result<Vec<IndexedDocument>> {
        let sql = format!(
            "SELECT id, stamp, chunks FROM documents WHERE crew = ? AND chunks > 0 AND {IS_UPLOADED} ORDER BY id"
        );
        self.all(&sql, [crew], |row| {
            Ok(IndexedDocument { document: row.get(0)?, stamp: row.get(1)?, chunks: count(row, 2)? })
        })
    }

    pub fn abandoned_documents(&self, now: Time) -> Result<Vec<DocumentId>> {
        self.all(&format!("SELECT id FROM documents WHERE spared_until < ? AND NOT {IS_UPLOADED}"), [now], value)
    }

    /// Removes up to `most` chunks of an abandoned document, or else the document. Returns whether any of it is left.
    pub fn erode_document(&self, document: DocumentId, most: u32) -> Result<bool> {
        let sql = "DELETE FROM chunks WHERE id IN (SELECT id FROM chunks WHERE document = ? LIMIT ?)";
        if self.run(sql, params![document, most])? > 0 {
            return Ok(true);
        }
        self.run("DELETE FROM documents WHERE id = ?", [document]).map(|_| false)
    }
}
