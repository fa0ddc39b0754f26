//! The crew's library: listing, removing, searching and reading.

use super::{OpError, OpResult, Ops, refuse, say};
use crate::base::model::{Caller, CrewId, Document, DocumentId, DocumentState, ReadFileText, SearchFiles, fold};
use crate::base::text::excerpt;
use crate::library::briefing::{self, Briefer};
use crate::library::{Hit, Query};

const MOST_LISTED: usize = 20;
const FOUND_IN_CHAT: usize = 3;
const FOUND_FOR_AGENT: usize = 6;
const PAGE_CHARS: usize = 12_000;
/// Search always has a nearest passage; below this cosine it has nothing to do with the words.
const LEAST_SIMILARITY: f32 = 0.35;

impl Ops {
    pub(super) fn list_files(&self, caller: &Caller) -> OpResult {
        let (lang, documents) = (self.lang, self.library.documents(caller.chat.crew)?);
        if documents.is_empty() {
            return say(lang.library_empty());
        }
        let line = |document: &Document| {
            let state = match document.state {
                DocumentState::Ready => lang.chars_and_chunks(document.chars, document.chunks),
                DocumentState::WaitingForOcr => lang.waiting_for_ocr(),
                DocumentState::Unreadable => lang.no_text_in_it(),
            };
            format!("· {} · {state} · {}", document.name, document.added_at.short())
        };
        let mut lines = vec![lang.library_heading(documents.len())];
        lines.extend(documents.iter().take(MOST_LISTED).map(line));
        lines.extend((documents.len() > MOST_LISTED).then(|| lang.and_more(documents.len() - MOST_LISTED)));
        lines.push(lang.library_hint());
        say(lines.join("\n"))
    }

    pub(super) fn remove_file(&self, caller: &Caller, name: &str) -> OpResult {
        let (crew, document) = (caller.chat.crew, self.find_document(caller.chat.crew, name)?);
        self.delete_our_copies(crew, Some(document.id))?;
        self.library.remove(crew, document.id)?;
        say(self.lang.file_removed(&document.name))
    }

    pub(super) fn clear_files(&self, caller: &Caller) -> OpResult {
        let (crew, count) = (caller.chat.crew, self.library.documents(caller.chat.crew)?.len());
        self.delete_our_copies(crew, None)?;
        self.library.clear(crew)?;
        say(self.lang.files_cleared(count))
    }

    pub(super) fn find(&self, caller: &Caller, words: String) -> OpResult {
        let crew = caller.chat.crew;
        if !self.library.has_documents(crew)? {
            return refuse(self.lang.library_empty());
        }
        self.later(|ops| async move {
            let (lang, hits) = (ops.lang, ops.search(crew, &words, FOUND_IN_CHAT, None).await?);
            let show = |(number, hit): (_, &Hit)| {
                let place = hit.place.describe(lang).map(|place| format!(" · {place}")).unwrap_or_default();
                format!("{number}. {}{place}\n{}", hit.file, hit.text.trim())
            };
            let mut passages: Vec<_> = (1..).zip(&hits).map(show).collect();
            passages.extend(ops.library.warnings_about(crew, &hits)?);
            Ok(if hits.is_empty() { lang.nothing_found(&excerpt(&words)) } else { passages.join("\n\n") }.into())
        })
    }

    pub(super) fn search_files(&self, caller: &Caller, SearchFiles { query, file }: SearchFiles) -> OpResult {
        let crew = caller.chat.crew;
        let only = file.filter(|name| !name.is_empty()).map(|name| self.find_document(crew, &name)).transpose()?;
        self.later(|ops| async move {
            let (lang, only) = (ops.lang, only.map(|document| document.id));
            let hits = ops.search(crew, &query, FOUND_FOR_AGENT, only).await?;
            let documents = ops.library.documents(crew)?;
            let mut parts = match hits.is_empty() {
                true => vec![lang.nothing_found(&excerpt(&query)), ops.file_names(&documents)],
                false => vec![lang.prompt_material()],
            };
            parts.extend(hits.iter().map(|hit| briefing::passage(hit, lang)));
            parts.push(ops.briefer().notes_on_search(&documents, &query, only, &hits)?);
            Ok(parts.join("\n").trim_end().to_owned().into())
        })
    }

    pub(super) fn read_file_text(&self, caller: &Caller, ReadFileText { file, offset }: ReadFileText) -> OpResult {
        let (lang, crew, from) = (self.lang, caller.chat.crew, offset.unwrap_or(0));
        let document = self.find_document(crew, &file)?;
        if document.state == DocumentState::WaitingForOcr {
            return refuse(lang.ocr_is_missing());
        }
        let (text, next) = (self.library.text(crew, document.id, from, PAGE_CHARS)?, from.saturating_add(PAGE_CHARS));
        let ending =
            if next < document.chars { lang.prompt_read_on(next, document.chars) } else { lang.prompt_end_of_file() };
        let notes = if from == 0 { self.briefer().notes_on_document(&document)? } else { String::new() };
        let mut parts = vec![lang.prompt_material(), briefing::quoted(&document.name, None, &text), notes, ending];
        parts.retain(|part| !part.is_empty());
        say(parts.join("\n"))
    }

    fn briefer(&self) -> Briefer {
        Briefer { library: self.library.clone(), lang: self.lang }
    }

    async fn search(&self, crew: CrewId, words: &str, most: usize, only: Option<DocumentId>) -> OpResult<Vec<Hit>> {
        let found = self.library.search(crew, Query { text: words.to_owned(), most, only, wait_for_model: true }).await;
        let mut hits = found.map_err(|error| OpError::Refused(self.lang.search_failed(&format!("{error:#}"))))?;
        let is_near = |hit: &Hit| hit.similarity.is_none_or(|cosine| cosine >= LEAST_SIMILARITY);
        hits.retain(|hit| hit.coverage > 0.0 || is_near(hit) || hit.is_judged_relevant());
        Ok(hits)
    }

    /// By `#id`, by path, by name (the newest of that name), or by a part that only one name has.
    fn find_document(&self, crew: CrewId, wanted: &str) -> OpResult<Document> {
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

    fn file_names(&self, documents: &[Document]) -> String {
        let lines = documents.iter().take(MOST_LISTED).map(|document| format!("· #{} {}", document.id, document.name));
        if documents.is_empty() { self.lang.library_empty() } else { lines.collect::<Vec<_>>().join("\n") }
    }

    /// Only what came through a chat: a file that was added from the disk is the user's own.
    fn delete_our_copies(&self, crew: CrewId, only: Option<DocumentId>) -> OpResult<()> {
        for attachment in self.store.attachments_in_library(crew, only)? {
            self.store.remove_attachment(attachment)?;
            let _ = std::fs::remove_dir_all(self.home.attachment_folder(crew, attachment));
        }
        Ok(())
    }
}
