//! From a question to the chunks that answer it.

use super::Library;
use super::rank::{self, Matches};
use super::shelf::Shelf;
use super::terms::Question;
use crate::extract::Place;
use crate::model::{ChunkId, CrewId, DocumentId};

/// A message may be a pasted log. Only this much of it is searched for.
const MOST_QUESTION_CHARS: usize = 1000;
/// How many chunks have their sentences looked at.
const CANDIDATES: usize = 20;

#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    pub most: usize,
    pub only: Option<DocumentId>,
    /// Otherwise a model that is not loaded is loaded for the next time, and keywords alone decide.
    pub wait_for_model: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub chunk: ChunkId,
    pub document: DocumentId,
    pub file: String,
    pub place: Place,
    pub text: String,
    /// Orders the hits of one question, and means nothing beyond it.
    pub score: f32,
    /// The share of the question's content words that the chunk has, 0 to 1. Words that are rare in the language count
    /// for more; the rest of the library makes no difference.
    pub coverage: f32,
    /// How much the question says: 7.6 for each rare content word, and less for a common one.
    pub substance: f32,
    /// The cosine of its nearest piece.
    pub similarity: Option<f32>,
}

impl Library {
    /// Best first.
    pub async fn search(&self, crew: CrewId, mut query: Query) -> anyhow::Result<Vec<Hit>> {
        query.text = query.text.trim().chars().take(MOST_QUESTION_CHARS).collect();
        if query.text.is_empty() || !self.has_documents(crew)? {
            return Ok(Vec::new());
        }
        let vector = self.vector_of(&query).await;
        self.off_thread(move |library| library.with_shelf(crew, |shelf| library.find(crew, shelf, &query, vector)))
            .await
    }

    async fn vector_of(&self, query: &Query) -> Option<Vec<f32>> {
        let embedder = &self.0.embedder;
        if !embedder.is_installed() {
            return None;
        }
        if !query.wait_for_model && !embedder.is_warm() {
            embedder.warm();
            return None;
        }
        let vectors = embedder.embed(std::slice::from_ref(&query.text)).await;
        vectors.inspect_err(|error| tracing::warn!("searching by keywords alone: {error}")).ok()?.pop()
    }

    fn find(
        &self,
        crew: CrewId,
        shelf: &mut Shelf,
        query: &Query,
        vector: Option<Vec<f32>>,
    ) -> anyhow::Result<Vec<Hit>> {
        let (store, model) = (&self.0.store, self.model());
        let similarities = vector.map(|vector| shelf.similarities(&vector, &model)).transpose()?.unwrap_or_default();
        let Some(keywords) = &shelf.keywords else { return Ok(Vec::new()) };
        let question = Question::new(&query.text);
        let matches = Matches::new(&question, &keywords.lengths, |term| keywords.occurrences(term))?;
        let rows = query.only.map_or(shelf.rows.all(), |document| shelf.rows.of_document(document));

        let mut candidates = Vec::new();
        for (row, score) in rank::best(matches.fuse(&similarities, rows), query.most.max(CANDIDATES)) {
            let id = shelf.rows.chunk_in(row);
            // A document may have been removed just now.
            let Some(chunk) = store.chunks(id.document(), id.number()..id.number() + 1)?.pop() else { continue };
            candidates.push((score + matches.best_sentence(&chunk.text), row, id, chunk));
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut hits = Vec::new();
        for (score, row, id, chunk) in candidates.into_iter().take(query.most) {
            hits.extend(store.document(crew, id.document(), &model)?.map(|document| Hit {
                chunk: id,
                document: document.id,
                file: document.name,
                place: chunk.place,
                text: chunk.text.trim().to_owned(),
                score,
                coverage: matches.coverage(row),
                substance: question.substance,
                similarity: similarities.get(row).copied().flatten(),
            }));
        }
        Ok(hits)
    }
}
