//! Decides what of the user's files goes into a prompt: nothing, passages, an overview, a whole document, or the path
//! of a table to compute from.

mod cue;
mod notes;
mod render;
mod tables;

use std::path::PathBuf;
use std::sync::OnceLock;

use self::cue::{Cue, Wish};
pub use self::render::{passage, quoted};
use self::tables::Nearness;
use crate::base::model::{ChunkId, CrewId, Document, DocumentId};
use crate::base::text::Lang;
use crate::library::{Deadline, Hit, Library, Query};

/// A document up to this length is given whole.
const SHORT_CHARS: usize = 8000;
/// The words of a picture are given up to this length, which is some thirty screens of a phone.
const PICTURE_CHARS: usize = 20_000;
const MOST_PASSAGES: usize = 4;
const MOST_IN_OVERVIEW: usize = 5;

/// Chooses and formats the material from a crew's files that goes with a message to an agent.
#[derive(Clone)]
pub struct Briefer {
    pub library: Library,
    pub lang: Lang,
}

/// A message to be briefed, and what its conversation has already been given from the library.
#[derive(Default)]
pub struct BriefRequest {
    pub text: String,
    /// Files that come with it.
    pub attached: Vec<PathBuf>,
    /// The document that the last few turns were about.
    pub focus: Option<DocumentId>,
    /// Nothing has been said in the conversation, so "summarise" can only mean a file.
    pub is_opening: bool,
    pub given_chunks: Vec<ChunkId>,
    pub given_whole: Vec<DocumentId>,
}

/// The text to add to a prompt, with a record of the chunks and documents that it gives.
#[derive(Debug, Default)]
pub struct Brief {
    pub kind: Kind,
    pub text: String,
    pub chunks: Vec<ChunkId>,
    pub whole: Vec<DocumentId>,
    pub focus: Option<DocumentId>,
    /// The documents that it gives, or has the agent read, from their beginning.
    pub opened: Vec<DocumentId>,
}

/// The form of a `Brief`. `ReadItAll` tells the agent to read a document that is too long to quote.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Nothing,
    Passages,
    Overview,
    Whole,
    ReadItAll,
    Table,
}

/// How well the best passage must match for a message to count as being about the files.
struct Bar {
    coverage: f32,
    similarity: f32,
}

const FOR_A_TASK: Bar = Bar { coverage: 0.62, similarity: 0.65 };
const FOR_A_QUESTION: Bar = Bar { coverage: 0.42, similarity: 0.5 };
const FOR_A_FOLLOW_UP: Bar = Bar { coverage: 0.3, similarity: 0.42 };
const FOR_A_POINTER: Bar = Bar { coverage: 0.15, similarity: 0.25 };

/// The share of a `Bar` that is enough for a second hit, or for the reranker to be asked.
const NEAR_THE_BAR: f32 = 0.6;
/// The weight of one more rare word that matched nothing. A message is judged as if it had one, since a few words match
/// something by chance.
const BENEFIT_OF_DOUBT: f32 = 7.0;

impl Briefer {
    pub async fn brief(&self, crew: CrewId, occasion: &BriefRequest) -> anyhow::Result<Brief> {
        let (cue, documents) = (cue::read(&occasion.text), self.library.documents(crew)?);
        let mut attached = Vec::new();
        for path in &occasion.attached {
            attached.extend(self.library.document_at(crew, path)?.filter(|document| document.chunks > 0));
        }
        let is_attached = |document: &Document| attached.iter().any(|it| it.id == document.id);
        let nearness = |document: &Document| match document {
            _ if is_attached(document) || cue::names(&occasion.text, &document.name) => Nearness::Given,
            _ if attached.is_empty() && occasion.focus == Some(document.id) => Nearness::InFocus,
            _ => Nearness::InLibrary,
        };
        let mut tables = match cue.wish {
            Wish::Uploads | Wish::Pictures => Vec::new(),
            Wish::Whole { .. } | Wish::Other => self.tables_asked_about(documents.iter(), &occasion.text, nearness)?,
        };
        let table = tables.first().map(|best| best.document);
        let (mut brief, hits) = self.material(crew, occasion, cue, &documents, &attached, table).await?;
        if let Some(table) = table.filter(|_| matches!(brief.kind, Kind::Nothing | Kind::Passages)) {
            (brief.kind, brief.focus) = (Kind::Table, Some(table.id));
        }

        let new_hits: Vec<_> = hits.into_iter().filter(|hit| brief.chunks.contains(&hit.chunk)).collect();
        self.add_tables_of_hits(&mut tables, &documents, &new_hits)?;
        let is_opened = |document: &Document| brief.opened.contains(&document.id);
        if brief.kind != Kind::Overview {
            for document in documents.iter().filter(|document| is_opened(document)) {
                if tables.iter().all(|known| known.document.id != document.id) {
                    tables.extend(self.all_tables(document)?);
                }
            }
        }
        let is_quoted = |document: &Document| new_hits.iter().any(|hit| hit.document == document.id);
        let met = documents.iter().filter(|it| is_attached(it) || is_opened(it) || is_quoted(it));
        brief.text = format!("{}\n{}", brief.text, self.notes(met, &tables)?).trim().to_owned();
        Ok(brief)
    }

    /// Chooses the text to quote. It also returns the hits, if it searched. `table` is the file to compute from.
    async fn material(
        &self,
        crew: CrewId,
        occasion: &BriefRequest,
        cue: Cue,
        documents: &[Document],
        attached: &[Document],
        table: Option<&Document>,
    ) -> anyhow::Result<(Brief, Vec<Hit>)> {
        let unsearched = |brief| (brief, Vec::new());
        let named: Vec<_> = documents
            .iter()
            .filter(|document| document.chunks > 0 && cue::names(&occasion.text, &document.name))
            .collect();
        let texts = || documents.iter().filter(|document| !document.is_image && document.chunks > 0);
        let fits = |document: &&Document| cue::is_of_its_kind(&occasion.text, &document.name);
        // 这份合同 is the contract, even if a handbook has been spoken of since.
        let of_that_kind = cue.points_at_a_file.then(|| texts().find(fits)).flatten();
        let focus = documents.iter().find(|document| Some(document.id) == occasion.focus);
        let (focus, newest) =
            (focus.filter(|focus| of_that_kind.is_none() || fits(focus)), of_that_kind.or(texts().next()));
        let at_hand: Vec<&Document> =
            if attached.is_empty() { focus.into_iter().collect() } else { attached.iter().collect() };

        let meant = match cue.wish {
            Wish::Uploads => return self.overview(crew, documents.iter(), occasion).map(unsearched),
            Wish::Pictures => {
                let pictures = documents.iter().filter(|document| document.is_image);
                return self.overview(crew, pictures, occasion).map(unsearched);
            }
            Wish::Other => Vec::new(),
            Wish::Whole { .. } if !named.is_empty() => named.clone(),
            Wish::Whole { bare } if !at_hand.is_empty() && (bare || cue.points_at_a_file) => at_hand.clone(),
            Wish::Whole { bare } if cue.points_at_a_file || (bare && occasion.is_opening) => {
                newest.into_iter().collect()
            }
            Wish::Whole { .. } => Vec::new(),
        };
        if !meant.is_empty() {
            return self.in_full(crew, &meant[..meant.len().min(MOST_IN_OVERVIEW)], occasion).map(unsearched);
        }
        let favoured = named.first().copied().or(table).or(at_hand.last().copied());
        let is_pointed = cue.points_at_a_file || !named.is_empty();
        let hits = self.relevant(crew, &occasion.text, Cue { points_at_a_file: is_pointed, ..cue }, favoured).await?;
        match favoured.or(newest).filter(|_| table.is_none()) {
            // It is surely about that file, only in words that the search does not find there.
            Some(document) if hits.is_empty() && (!named.is_empty() || (is_pointed && cue.is_question)) => {
                self.in_full(crew, &[document], occasion).map(unsearched)
            }
            _ => Ok((self.passages(hits.clone(), occasion), hits)),
        }
    }

    /// Returns the text that OCR finds in pictures, for a model that cannot see them.
    pub async fn pictures_as_text(&self, crew: CrewId, pictures: &[PathBuf]) -> anyhow::Result<String> {
        let mut parts = Vec::new();
        for path in pictures {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            parts.push(match self.library.add(crew, path, &name).await {
                Ok(added) if added.document.chunks > 0 => self.words_of_picture(crew, &added.document)?,
                Ok(added) if added.document.wants_ocr => {
                    self.lang.prompt_picture_unread(&name, &self.lang.ocr_is_missing())
                }
                Ok(_) => self.lang.prompt_picture_unread(&name, &self.lang.no_text_in_it()),
                Err(error) => self.lang.prompt_picture_unread(&name, &error.explain(self.lang)),
            });
        }
        Ok(format!("{}\n{}", self.lang.prompt_pictures_as_text(), parts.join("\n")))
    }

    /// Returns the text that OCR has found in long pictures, for a model that sees them only in strips. It is empty
    /// without OCR.
    pub fn long_pictures_as_text(&self, crew: CrewId, pictures: &[PathBuf]) -> anyhow::Result<String> {
        let mut parts = Vec::new();
        for path in pictures {
            if let Some(picture) = self.library.document_at(crew, path)?.filter(|picture| picture.chunks > 0) {
                parts.push(self.words_of_picture(crew, &picture)?);
            }
        }
        if !parts.is_empty() {
            parts.insert(0, self.lang.prompt_long_pictures_as_text());
        }
        Ok(parts.join("\n"))
    }

    fn words_of_picture(&self, crew: CrewId, picture: &Document) -> anyhow::Result<String> {
        let mut parts =
            vec![render::quoted(&picture.name, None, &self.library.text(crew, picture.id, 0, PICTURE_CHARS)?)];
        if picture.chars > PICTURE_CHARS {
            parts.push(self.lang.prompt_picture_goes_on(picture.id.0, PICTURE_CHARS));
        }
        parts.push(self.notes_on_document(picture)?);
        Ok(parts.join("\n").trim_end().to_owned())
    }

    async fn relevant(
        &self,
        crew: CrewId,
        text: &str,
        cue: Cue,
        favoured: Option<&Document>,
    ) -> anyhow::Result<Vec<Hit>> {
        // Ordinary work is not kept waiting while the model loads.
        let wait_for_model = cue.is_question || cue.points_at_a_file;
        let text = &text[..text.floor_char_boundary(2000)];
        let deadline = &OnceLock::new();
        let search = |only: Option<DocumentId>, bar: &'static Bar| async move {
            let query = Query { text: text.to_owned(), most: MOST_PASSAGES, only, wait_for_model };
            let mut hits = self.library.candidates(crew, query).await?;
            let height = hits.iter().take(MOST_PASSAGES).map(|hit| bar.height_of(hit)).fold(0.0, f32::max);
            let deadline = || *deadline.get_or_init(Deadline::starting_now);
            if height >= 1.0 {
                self.library.rerank(text, &mut hits, deadline()).await;
                return Ok(bar.sift(hits));
            }
            // A question in another language than its answer often falls a little short, so the reranker decides.
            hits.truncate(if wait_for_model && height >= NEAR_THE_BAR { MOST_PASSAGES } else { 0 });
            if !hits.is_empty() {
                self.library.judge(text, &mut hits, deadline()).await;
            }
            hits.retain(Hit::is_judged_relevant);
            anyhow::Ok(hits)
        };
        let (anywhere, nearby) = match cue {
            Cue { points_at_a_file: true, is_question: true, .. } => (&FOR_A_FOLLOW_UP, &FOR_A_POINTER),
            Cue { is_question: true, .. } | Cue { points_at_a_file: true, .. } => (&FOR_A_QUESTION, &FOR_A_FOLLOW_UP),
            _ => (&FOR_A_TASK, &FOR_A_QUESTION),
        };
        let mut hits = Vec::new();
        if let Some(document) = favoured {
            hits = search(Some(document.id), nearby).await?;
        }
        // The favoured file goes first, but must not hide a better match in another.
        let best_nearby = hits.iter().map(|hit| anywhere.height_of(hit)).fold(0.0, f32::max);
        let mut elsewhere = search(None, anywhere).await?;
        elsewhere.retain(|hit| favoured.is_none_or(|document| hit.document != document.id));
        if hits.is_empty() || elsewhere.first().is_some_and(|best| anywhere.height_of(best) > best_nearby) {
            hits.truncate(MOST_PASSAGES / 2);
            hits.extend(elsewhere.into_iter().take(MOST_PASSAGES - hits.len()));
        }
        Ok(hits)
    }

    fn passages(&self, mut hits: Vec<Hit>, occasion: &BriefRequest) -> Brief {
        let focus = hits.first().map(|hit| hit.document);
        hits.retain(|hit| !occasion.given_chunks.contains(&hit.chunk) && !occasion.given_whole.contains(&hit.document));
        let parts: Vec<_> = hits.iter().map(|hit| passage(hit, self.lang)).collect();
        Brief { chunks: hits.iter().map(|hit| hit.chunk).collect(), focus, ..self.framed(Kind::Passages, parts) }
    }

    fn overview<'a>(
        &self,
        crew: CrewId,
        newest_first: impl Iterator<Item = &'a Document>,
        occasion: &BriefRequest,
    ) -> anyhow::Result<Brief> {
        let (mut parts, mut whole, mut opened) = (Vec::new(), Vec::new(), Vec::new());
        for document in newest_first.take(MOST_IN_OVERVIEW) {
            let room = if parts.is_empty() { 2000 } else { 400 };
            let about = self.lang.upload_facts(&document.added_at.short(), document.chars);
            let text = match document.chunks {
                0 => self.lang.ocr_is_missing(),
                _ if occasion.given_whole.contains(&document.id) => self.lang.prompt_given_before(),
                _ if document.chars > room => self.library.text(crew, document.id, 0, room)? + "…",
                _ => {
                    whole.push(document.id);
                    self.library.text(crew, document.id, 0, SHORT_CHARS)?
                }
            };
            opened.push(document.id);
            parts.push(render::quoted(&document.name, Some(about), &text));
        }
        Ok(Brief { whole, focus: opened.first().copied(), opened, ..self.framed(Kind::Overview, parts) })
    }

    fn in_full(&self, crew: CrewId, documents: &[&Document], occasion: &BriefRequest) -> anyhow::Result<Brief> {
        let (mut parts, mut orders, mut whole, mut room) = (Vec::new(), Vec::new(), Vec::new(), SHORT_CHARS);
        let mut opened = Vec::new();
        for document in documents.iter().filter(|document| !occasion.given_whole.contains(&document.id)) {
            opened.push(document.id);
            if document.chars <= room {
                room -= document.chars;
                whole.push(document.id);
                // Page marks come on top of its own characters.
                parts.push(render::quoted(
                    &document.name,
                    None,
                    &self.library.text(crew, document.id, 0, SHORT_CHARS * 4)?,
                ));
            } else {
                orders.push(self.lang.prompt_read_it_all(&document.name, document.id.0, document.chars));
            }
        }
        let focus = documents.last().map(|document| document.id);
        let mut brief = Brief { whole, focus, opened, ..self.framed(Kind::Whole, parts) };
        if !orders.is_empty() {
            (brief.kind, brief.text) =
                (Kind::ReadItAll, format!("{}\n{}", brief.text, orders.join("\n")).trim_start().to_owned());
        }
        Ok(brief)
    }

    fn framed(&self, kind: Kind, parts: Vec<String>) -> Brief {
        if parts.is_empty() {
            return Brief::default();
        }
        Brief { kind, text: format!("{}\n{}", self.lang.prompt_material(), parts.join("\n")), ..Brief::default() }
    }
}

impl Bar {
    /// Returns how well a hit matches as a multiple of this bar, so that 1 is just enough.
    fn height_of(&self, hit: &Hit) -> f32 {
        let trust = |doubt: f32| hit.substance / (hit.substance + doubt);
        let by_meaning = hit.similarity.unwrap_or_default() * trust(BENEFIT_OF_DOUBT / 3.0) / self.similarity;
        by_meaning.max(hit.coverage * trust(BENEFIT_OF_DOUBT) / self.coverage)
    }

    /// Keeps the first few hits that come near the bar, as the answer is often in the second.
    fn sift(&self, mut hits: Vec<Hit>) -> Vec<Hit> {
        hits.truncate(MOST_PASSAGES);
        hits.retain(|hit| self.height_of(hit) >= NEAR_THE_BAR || hit.is_judged_relevant());
        hits
    }
}
