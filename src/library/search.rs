//! Finds the chunks that answer a question, by keywords and vectors together.

use rayon::prelude::*;

use super::crew_index::CrewIndex;
use super::rank::{self, Matches};
use super::terms::Question;
use super::vectors::Probe;
use super::{Deadline, Library, rerank};
use crate::base::model::{ChunkId, CrewId, DocumentId};
use crate::library::extract::Place;
use crate::store::Chunk;

/// Only this much of a question is searched for, as a message may be a pasted log.
const MOST_QUESTION_CHARS: usize = 1000;
/// How many of the best chunks are also scored sentence by sentence.
const CANDIDATES: usize = 20;
/// How many chunks have their cosines computed in full. In a larger library, estimates choose them.
const SHORTLIST: usize = 2000;
/// The least cosine similarity of a relevant passage. Search always finds a nearest passage, even an unrelated one.
const LEAST_SIMILARITY: f32 = 0.35;

/// What to search for, how many hits to return, and optionally the one document to search in.
#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    pub most: usize,
    pub only: Option<DocumentId>,
    /// Whether to wait for the embedding model to load. If not, it loads for the next search, and keywords alone decide
    /// this one.
    pub wait_for_model: bool,
}

/// A chunk that a search found, with where it is from and how well it matches.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub chunk: ChunkId,
    pub document: DocumentId,
    pub file: String,
    pub place: Place,
    pub text: String,
    /// It orders the hits of one question, and cannot be compared between questions.
    pub score: f32,
    /// The share of the question's content words that the chunk has, 0 to 1. Words that are rare in the language count
    /// for more; the rest of the library makes no difference.
    pub coverage: f32,
    /// How much the question says: 7.6 for each rare content word, and less for a common one.
    pub substance: f32,
    /// The cosine between the question and the chunk's nearest piece, if both have vectors.
    pub similarity: Option<f32>,
    /// The reranker's log-odds that it answers the question, if the reranker was asked.
    pub relevance: Option<f32>,
}

struct Candidate {
    id: ChunkId,
    chunk: Chunk,
    score: f32,
    coverage: f32,
    similarity: Option<f32>,
}

impl Hit {
    /// Whether it has enough to do with the question to be shown: by its words, by its meaning or by the reranker.
    pub fn is_related(&self) -> bool {
        let is_near = self.similarity.is_none_or(|cosine| cosine >= LEAST_SIMILARITY);
        self.coverage > 0.0 || is_near || self.is_judged_relevant()
    }

    /// Whether the reranker takes it for an answer, however few words and little meaning it shares with the question.
    pub fn is_judged_relevant(&self) -> bool {
        self.relevance.is_some_and(|odds| odds > 0.0)
    }
}

impl Library {
    /// Searches the crew's files and reranks the hits. Returns them best first.
    pub async fn search(&self, crew: CrewId, query: Query) -> anyhow::Result<Vec<Hit>> {
        let mut hits = self.candidates(crew, query.clone()).await?;
        self.rerank(&query.text, &mut hits, Deadline::starting_now()).await;
        hits.truncate(query.most);
        Ok(hits)
    }

    /// The first stage of a search, best first. Beyond the hits asked for, it gives those that `rerank` may prefer.
    pub async fn candidates(&self, crew: CrewId, mut query: Query) -> anyhow::Result<Vec<Hit>> {
        query.text = query.text.trim().chars().take(MOST_QUESTION_CHARS).collect();
        if query.text.is_empty() || !self.has_documents(crew)? {
            return Ok(Vec::new());
        }
        let vector = self.vector_of(&query).await;
        self.off_thread(move |library| {
            library.with_crew_index(crew, |crew_index| library.find(crew, crew_index, &query, vector))
        })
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

    pub(super) fn find(
        &self,
        crew: CrewId,
        crew_index: &mut CrewIndex,
        query: &Query,
        vector: Option<Vec<f32>>,
    ) -> anyhow::Result<Vec<Hit>> {
        let (store, model) = (&self.0.store, self.model());
        if vector.is_some() {
            crew_index.load_vectors(&model)?;
        }
        let (question, probe) = (Question::new(&query.text), vector.as_deref().map(Probe::new));
        // Within one scope, rayon's threads are woken once for all the steps.
        let mut candidates =
            rayon::scope(|_| self.score(crew_index, query, &question, vector.as_deref().zip(probe.as_ref())))?;
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        candidates.truncate(query.most.max(rerank::contenders(candidates.iter().map(|candidate| candidate.score))));

        let mut hits = Vec::new();
        for Candidate { id, chunk, score, coverage, similarity } in candidates {
            hits.extend(store.document(crew, id.document(), &model)?.map(|document| Hit {
                chunk: id,
                document: document.id,
                file: document.name,
                place: chunk.place,
                text: chunk.text.trim().to_owned(),
                score,
                coverage,
                substance: question.substance,
                similarity,
                relevance: None,
            }));
        }
        Ok(hits)
    }

    /// Returns the best chunks with their whole scores.
    fn score(
        &self,
        crew_index: &mut CrewIndex,
        query: &Query,
        question: &Question,
        meaning: Option<(&[f32], &Probe)>,
    ) -> anyhow::Result<Vec<Candidate>> {
        let CrewIndex { keywords: Some(keywords), rows, vectors, .. } = crew_index else { return Ok(Vec::new()) };
        let within = query.only.map_or(rows.all(), |document| rows.of_document(document));
        let most = query.most.max(CANDIDATES);
        let (estimates, matches) = rayon::join(
            || meaning.filter(|_| within.len() > SHORTLIST).map(|(vector, _)| vectors.estimates(rows, vector)),
            || Matches::new(question, &keywords.segments, rows.all().len()),
        );
        let (matches, cosine) = (matches?, |row: usize| vectors.cosine(rows, row, meaning?.1));
        let best = if meaning.is_none() {
            rank::best(matches.by_keywords(within), most)
        } else {
            let shortlist: Vec<usize> = match estimates {
                None => within.collect(),
                Some(estimates) => {
                    let scores = matches.fuse(within.clone(), &estimates[within]);
                    rank::best(scores, SHORTLIST.max(most)).into_iter().map(|(row, _)| row).collect()
                }
            };
            let cosines: Vec<_> = shortlist.par_iter().map(|row| cosine(*row)).collect();
            rank::best(matches.fuse(shortlist, &cosines), most)
        };
        let candidate = |(row, score): (usize, f32)| {
            let id = rows.chunk_in(row);
            // A document may have been removed just now.
            let Some(chunk) = self.0.store.chunk(id)? else { return Ok(None) };
            let score = score + matches.best_sentence(&chunk.text);
            anyhow::Ok(Some(Candidate { id, chunk, score, coverage: matches.coverage(row), similarity: cosine(row) }))
        };
        best.into_par_iter().map(candidate).filter_map(Result::transpose).collect()
    }
}
