//! Writes the notes that an agent gets with a file's text: how well it was read, and which tables to compute from.

use super::render::quoted;
use super::tables::{Asking, Nearness};
use super::{Briefer, cue};
use crate::base::model::{Document, DocumentId, Table};
use crate::library::Hit;
use crate::store::Result;

const MOST_FILES: usize = 3;
const MOST_SHEETS: usize = 6;

/// Some or all of the tables of one document.
pub struct Tables<'a> {
    pub document: &'a Document,
    tables: Vec<Table>,
}

impl Briefer {
    /// Returns the notes that go with the passages that an agent has searched for. `only` is the file that it named.
    pub fn notes_on_search(
        &self,
        documents: &[Document],
        query: &str,
        only: Option<DocumentId>,
        hits: &[Hit],
    ) -> Result<String> {
        let searched: Vec<_> = documents.iter().filter(|it| only.is_none_or(|only| only == it.id)).collect();
        let nearness = |_: &Document| if only.is_some() { Nearness::Given } else { Nearness::InLibrary };
        let mut tables = self.tables_asked_about(searched.iter().copied(), query, nearness)?;
        self.add_tables_of_hits(&mut tables, documents, hits)?;
        let is_met = |it: &&Document| only.is_some() || hits.iter().any(|hit| hit.document == it.id);
        self.notes(searched.into_iter().filter(is_met), &tables)
    }

    /// Returns the notes that go with a stretch of the document's text.
    pub fn notes_on_document(&self, document: &Document) -> Result<String> {
        self.notes([document].into_iter(), self.all_tables(document)?.as_slice())
    }

    /// The tables that fit the message best, in the nearest and then the newest files.
    pub(super) fn tables_asked_about<'a>(
        &self,
        newest_first: impl Iterator<Item = &'a Document>,
        message: &str,
        nearness: impl Fn(&Document) -> Nearness,
    ) -> Result<Vec<Tables<'a>>> {
        let Some(asking) = Asking::read(message, cue::read(message).is_question) else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        for document in newest_first {
            let nearness = nearness(document);
            let with_fit = |table| Some((asking.fit(&document.name, &table, nearness)?, table));
            let mut fitting: Vec<_> = self.library.tables(document)?.into_iter().filter_map(with_fit).collect();
            // A workbook may have a sheet for each month, so every sheet that fits is named, the best first.
            fitting.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
            if let Some(&(best, _)) = fitting.first() {
                let tables = fitting.into_iter().map(|(_, table)| table).collect();
                found.push(((nearness == Nearness::Given, best, nearness), Tables { document, tables }));
            }
        }
        let best = found.iter().map(|(rank, _)| *rank).max();
        Ok(found.into_iter().filter(|(rank, _)| Some(*rank) == best).map(|(_, it)| it).take(MOST_FILES).collect())
    }

    pub(super) fn all_tables<'a>(&self, document: &'a Document) -> Result<Option<Tables<'a>>> {
        let tables = self.library.tables(document)?;
        Ok((!tables.is_empty()).then_some(Tables { document, tables }))
    }

    /// Adds the tables of which the hits are excerpts, as a sum over an excerpt would be wrong but look right.
    pub(super) fn add_tables_of_hits<'a>(
        &self,
        all: &mut Vec<Tables<'a>>,
        documents: &'a [Document],
        hits: &[Hit],
    ) -> Result<()> {
        for document in documents.iter().filter(|document| document.chunks > 1) {
            let hits = || hits.iter().filter(|hit| hit.document == document.id);
            if hits().next().is_some() && all.iter().all(|known| known.document.id != document.id) {
                let mut tables = self.library.tables(document)?;
                tables.retain(|table| hits().any(|hit| hit.place == table.place));
                all.extend((!tables.is_empty()).then_some(Tables { document, tables }));
            }
        }
        Ok(())
    }

    /// Returns the warnings about the documents, and where to compute the tables from. It is empty if there are none.
    pub(super) fn notes<'a>(&self, met: impl Iterator<Item = &'a Document>, tables: &[Tables<'a>]) -> Result<String> {
        let (lang, mut lines) = (self.lang, Vec::new());
        let mut documents: Vec<_> = met.chain(tables.iter().map(|it| it.document)).collect();
        documents.sort_by_key(|document| document.id);
        documents.dedup_by_key(|document| document.id);
        for document in documents {
            let warnings = document.warnings(lang);
            if !warnings.is_empty() {
                lines.push(quoted(&document.name, Some(lang.prompt_warnings_place()), &warnings.join("\n")));
            }
        }
        lines.extend((!lines.is_empty()).then(|| lang.prompt_heed_warnings()));
        for Tables { document, tables } in tables {
            lines.push(match self.library.file_of(document)? {
                Some(path) => lang.prompt_table_at(&document.name, document.id.0, &path.to_string_lossy()),
                None => lang.prompt_table_gone(&document.name, document.id.0),
            });
            for table in tables.iter().take(MOST_SHEETS) {
                let about = table.place.describe(lang).into_iter().chain([lang.prompt_table_header(table.rows)]);
                let about = about.collect::<Vec<_>>().join(" · ");
                lines.push(quoted(&document.name, Some(about), &table.columns.join("\t")));
            }
            lines.extend((tables.len() > MOST_SHEETS).then(|| lang.prompt_more_sheets(tables.len() - MOST_SHEETS)));
        }
        lines.extend((!tables.is_empty()).then(|| lang.prompt_compute_from_file()));
        Ok(lines.join("\n"))
    }
}
