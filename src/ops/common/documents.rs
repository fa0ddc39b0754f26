//! Finds, searches and deletes the documents of a crew's library.

use crate::base::config::Home;
use crate::base::model::{CrewId, Document, DocumentId, fold};
use crate::base::text::{Lang, excerpt};
use crate::library::briefing::Briefer;
use crate::library::{Hit, Library, Query};
use crate::ops::{OpError, OpResult, refuse, say};
use crate::store::Store;

pub const MOST_LISTED: usize = 20;

uses! {
    /// The library as the file commands and tools use it, with failures worded as refusals.
    pub struct Documents {
        store: Store,
        home: Home,
        library: Library,
        lang: Lang,
    }
}

impl Documents {
    pub fn briefer(&self) -> Briefer {
        Briefer { library: self.library.clone(), lang: self.lang }
    }

    pub async fn search(&self, crew: CrewId, words: &str, most: usize, only: Option<DocumentId>) -> OpResult<Vec<Hit>> {
        let found = self.library.search(crew, Query { text: words.to_owned(), most, only, wait_for_model: true }).await;
        let mut hits = found.map_err(|error| OpError::Refused(self.lang.search_failed(&format!("{error:#}"))))?;
        hits.retain(Hit::is_related);
        Ok(hits)
    }

    /// Finds a document by `#id`, by path, by name (the newest of that name), or by a part that only one name has.
    pub fn find_document(&self, crew: CrewId, wanted: &str) -> OpResult<Document> {
        let (documents, folded) = (self.library.documents(crew)?, fold(wanted.trim()));
        let is_named = |document: &&Document| fold(&document.name) == folded || format!("#{}", document.id) == folded;
        if let Some(document) =
            documents.iter().find(is_named).cloned().or(self.library.document_at(crew, wanted.as_ref())?)
        {
            return Ok(document);
        }
        let mut alike: Vec<_> =
            documents.iter().filter(|document| fold(&document.name).contains(&folded)).cloned().collect();
        match alike.len() {
            0 => refuse(format!("{}\n{}", self.lang.no_such_file(&excerpt(wanted)), self.file_names(&documents))),
            1 => Ok(alike.remove(0)),
            _ => refuse(format!("{}\n{}", self.lang.several_files(&excerpt(wanted)), self.file_names(&alike))),
        }
    }

    pub fn file_names(&self, documents: &[Document]) -> String {
        let lines = documents.iter().take(MOST_LISTED).map(|document| format!("· #{} {}", document.id, document.name));
        if documents.is_empty() { self.lang.library_empty() } else { lines.collect::<Vec<_>>().join("\n") }
    }

    /// Takes a document out of the library, and deletes our copies of it.
    pub fn remove(&self, crew: CrewId, document: &Document) -> OpResult {
        self.delete_our_copies(crew, Some(document.id))?;
        self.library.remove(crew, document.id)?;
        say(self.lang.file_removed(&document.name))
    }

    /// Deletes the stored files of one document or of all, if they came through a chat. A file that was added from the
    /// disk is the user's own, and stays.
    pub fn delete_our_copies(&self, crew: CrewId, only: Option<DocumentId>) -> OpResult<()> {
        for attachment in self.store.attachments_in_library(crew, only)? {
            self.store.remove_attachment(attachment)?;
            let _ = std::fs::remove_dir_all(self.home.attachment_folder(crew, attachment));
        }
        Ok(())
    }
}
