//! Records which reader version made each document, the tables in it, and which files a newer reader has yet to see.

use std::path::PathBuf;

use rusqlite::{Row, params};

use super::attachments::{ATTACHMENT, attachment};
use super::columns::{Json, count, json, path, signed};
use super::documents::IS_UPLOADED;
use super::{NewDocument, Result, Store};
use crate::base::model::{Attachment, AttachmentId, CrewId, DocumentId, READER, Table};

/// A document that an older reader made.
pub struct Outdated {
    pub crew: CrewId,
    pub document: DocumentId,
    pub digest: Vec<u8>,
}

/// The reader's version and whether OCR is at hand. A file that could not be read gets new tries when this changes.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
pub struct ReaderSetup {
    pub reader: u32,
    pub has_ocr: bool,
}

impl Store {
    /// The outdated documents of one crew or of all, newest first, less those that have failed `tries` times.
    pub fn outdated_documents(&self, crew: Option<CrewId>, means: ReaderSetup, tries: u32) -> Result<Vec<Outdated>> {
        let sql = format!(
            "SELECT crew, id, digest FROM documents WHERE reader < ? AND crew = coalesce(?, crew)
                 AND NOT (failed_with IS ? AND failures >= ?) AND {IS_UPLOADED} ORDER BY id DESC"
        );
        let outdated = |row: &Row| Ok(Outdated { crew: row.get(0)?, document: row.get(1)?, digest: row.get(2)? });
        self.all(&sql, params![means.reader, crew, Json(means), tries], outdated)
    }

    pub fn count_failures(&self, document: DocumentId, means: ReaderSetup, failures: u32) -> Result<()> {
        let sql = "UPDATE documents SET failures = iif(failed_with IS ?1, failures, 0) + ?2, failed_with = ?1
            WHERE id = ?3";
        self.run(sql, params![Json(means), failures, document]).map(drop)
    }

    /// Records that the present reader has found the very text that the document has.
    pub fn confirm_document(&self, document: DocumentId, new: &NewDocument) -> Result<()> {
        let sql = "UPDATE documents SET reader = ?, state = ?, wants_ocr = ?, is_image = ?, pages_without_text = ?,
            incomplete = ?, caveats = ? WHERE id = ?";
        let NewDocument { state, wants_ocr, is_image, pages_without_text: blank, incomplete, caveats, .. } = new;
        self.atomically(|| {
            self.run(sql, params![READER, state, wants_ocr, is_image, blank, incomplete, Json(caveats), document])?;
            self.set_tables(document, &new.tables)
        })
    }

    /// Replaces the document's tables. It does nothing if the document has been deleted meanwhile.
    pub fn set_tables(&self, document: DocumentId, tables: &[Table]) -> Result<()> {
        self.atomically(|| {
            self.run("DELETE FROM document_tables WHERE document = ?", [document])?;
            tables.iter().try_for_each(|Table { place, columns, rows, labels }| {
                let sql = "INSERT INTO document_tables SELECT id, ?, ?, ?, ? FROM documents WHERE id = ?";
                self.run(sql, params![Json(place), Json(columns), signed(*rows as u64), labels, document]).map(drop)
            })
        })
    }

    /// Returns the document's tables, in the order that they have in the file.
    pub fn tables(&self, document: DocumentId) -> Result<Vec<Table>> {
        let sql = "SELECT place, columns, rows, labels FROM document_tables WHERE document = ? ORDER BY rowid";
        self.all(sql, [document], |row| {
            Ok(Table { place: json(row, 0)?, columns: json(row, 1)?, rows: count(row, 2)?, labels: row.get(3)? })
        })
    }

    /// Where the document's file was when it was uploaded, newest upload first.
    pub fn upload_paths(&self, document: DocumentId) -> Result<Vec<PathBuf>> {
        self.all("SELECT path FROM uploads WHERE document = ? ORDER BY id DESC", [document], |row| path(row, 0))
    }

    /// The saved attachments that are in no library, and that the present reader has not been offered.
    pub fn refused_attachments(&self) -> Result<Vec<Attachment>> {
        let sql = format!(
            "{ATTACHMENT} WHERE state = 'saved' AND reader < ? AND path NOT IN (SELECT path FROM uploads) ORDER BY id"
        );
        self.all(&sql, [READER], attachment)
    }

    pub fn note_offered(&self, attachment: AttachmentId) -> Result<()> {
        self.run("UPDATE attachments SET reader = ? WHERE id = ? AND reader NOT NULL", params![READER, attachment])
            .map(drop)
    }
}
