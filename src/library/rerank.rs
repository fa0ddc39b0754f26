//! The second stage of a search: the reranker decides between chunks whose first scores are close.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use super::{Hit, Library};
use crate::library::embed::EmbedError;

/// The time allowed for reranking. With the first stage, this keeps a search within 1.5 s.
const TIME_LIMIT: Duration = Duration::from_millis(1400);
/// A chunk that scores this much below the best is hardly ever the answer.
const MARGIN: f32 = 0.4;
const MOST_CONTENDERS: usize = 16;
/// What one point of the reranker's log-odds is worth on the first stage's scale.
const RELEVANCE: f32 = 0.1;

/// When reranking must end. Searches for one message share one.
#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    pub(super) fn starting_now() -> Deadline {
        Deadline(Instant::now() + TIME_LIMIT)
    }
}

impl Library {
    /// Reorders the leading hits from `candidates`, as many as there is time for. Without the reranker it does nothing.
    pub(super) async fn rerank(&self, question: &str, hits: &mut [Hit], deadline: Deadline) {
        let count = contenders(hits.iter().map(|hit| hit.score));
        if count > 1 {
            self.judge(question, &mut hits[..count], deadline).await;
        }
    }

    /// Has the reranker read all of these hits, or as many as there is time for, and reorders them.
    pub async fn judge(&self, question: &str, hits: &mut [Hit], deadline: Deadline) {
        let judge = |passage: String| async move { self.0.embedder.relevance(question.trim(), &passage).await };
        match rerank(hits, deadline, judge).await {
            Ok(()) | Err(EmbedError::NotInstalled) => {}
            Err(EmbedError::Failed(cause)) => tracing::warn!("searching without the reranker: {cause}"),
        }
    }
}

/// How many of these scores, which come best first, are the best or close to it.
pub(super) fn contenders(scores: impl Iterator<Item = f32>) -> usize {
    let mut best = None;
    scores.take(MOST_CONTENDERS).take_while(|score| *score >= *best.get_or_insert(*score) - MARGIN).count()
}

async fn rerank<Odds: Future<Output = Result<f32, EmbedError>>>(
    hits: &mut [Hit],
    deadline: Deadline,
    judge: impl Fn(String) -> Odds,
) -> Result<(), EmbedError> {
    let mut odds = Vec::new();
    for hit in hits.iter() {
        let Ok(relevance) = timeout_at(deadline.0, judge(hit.text.clone())).await else { break };
        odds.push(relevance?);
    }
    // Counting from the lowest keeps every judged hit ahead of those that were not judged.
    let lowest = odds.iter().copied().fold(f32::INFINITY, f32::min);
    for (hit, odds) in hits.iter_mut().zip(odds) {
        (hit.score, hit.relevance) = (hit.score + RELEVANCE * (odds - lowest), Some(odds));
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{ChunkId, DocumentId, Place};

    /// Takes each hit's first score and its text, which is the reranker's answer. Returns the texts in their new order.
    async fn reranked(hits: &[(f32, &str)], time_for_each: Duration) -> Vec<String> {
        let hit = |&(score, text): &(f32, &str)| Hit {
            chunk: ChunkId(0),
            document: DocumentId(0),
            file: String::new(),
            place: Place::Whole,
            text: text.to_owned(),
            score,
            coverage: 0.0,
            substance: 0.0,
            similarity: None,
            relevance: None,
        };
        let judge = |text: String| async move {
            tokio::time::sleep(time_for_each).await;
            text.parse().map_err(|_| EmbedError::NotInstalled)
        };
        let (mut hits, start) = (hits.iter().map(hit).collect::<Vec<_>>(), Instant::now());
        let _ = rerank(&mut hits, Deadline::starting_now(), judge).await;
        assert!(start.elapsed() <= TIME_LIMIT && hits.is_sorted_by(|a, b| a.score >= b.score));
        hits.into_iter().map(|hit| hit.text).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn only_close_rivals_are_judged() {
        assert_eq!(
            [&[1.0, 0.9, 0.5][..], &[1.0, 0.5], &[1.0; 20]].map(|it| contenders(it.iter().copied())),
            [2, 1, 16]
        );
        assert_eq!(reranked(&[(1.0, "-5"), (0.9, "-1")], Duration::ZERO).await, ["-1", "-5"]);
        assert_eq!(reranked(&[], Duration::ZERO).await, [""; 0]);
    }

    #[tokio::test(start_paused = true)]
    async fn what_there_is_no_time_for_keeps_its_order() {
        let hits = [(1.0, "-8"), (0.99, "-4"), (0.98, "1"), (0.97, "9")];
        assert_eq!(reranked(&hits, Duration::from_millis(600)).await, ["-4", "-8", "1", "9"]);
        assert_eq!(reranked(&hits, Duration::from_secs(60)).await, ["-8", "-4", "1", "9"]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_leaves_the_first_order() {
        assert_eq!(reranked(&[(1.0, "1"), (0.9, "9"), (0.9, "broken")], Duration::ZERO).await, ["1", "9", "broken"]);
    }
}
