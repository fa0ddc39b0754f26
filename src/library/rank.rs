//! Scores chunks against a question. It only computes. `docs/search.md` gives the reasons.
//!
//! Keyword scores are shares of what the whole question is worth, counting the terms that the library lacks. So a
//! question in another language, of which only a name or a year matches, is left to the vectors.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::terms::{Question, Sentence};

// BM25's usual values.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// What a cosine of 1 is worth, where having every term once is worth about 1.
const MEANING: f32 = 1.0;
/// What having every term within one sentence is worth on top.
const TOGETHER: f32 = 0.5;

pub struct Matches<'a> {
    /// Each term with its share of the question.
    shares: Vec<(&'a str, f32)>,
    // By row.
    keywords: Vec<f32>,
    coverage: Vec<f32>,
}

impl<'a> Matches<'a> {
    /// `lengths` counts each row's terms. `occurrences` gives the rows that have a term, and how often.
    pub fn new(
        question: &'a Question,
        lengths: &[f32],
        occurrences: impl Fn(&str) -> anyhow::Result<Vec<(u32, u32)>>,
    ) -> anyhow::Result<Matches<'a>> {
        let rows = lengths.len() as f32;
        let per_term = K1 * B / (lengths.iter().sum::<f32>() / rows).max(1.0);
        let (mut shares, mut keywords, mut coverage) = (Vec::new(), vec![0.0; lengths.len()], vec![0.0; lengths.len()]);
        for (term, content) in &question.terms {
            let found = occurrences(term)?;
            let idf = ((rows + 1.0) / (found.len() as f32 + 0.5)).ln();
            for (row, times) in found.into_iter().map(|(row, times)| (row as usize, times as f32)) {
                keywords[row] += idf * times * (K1 + 1.0) / (times + K1 * (1.0 - B) + per_term * lengths[row]);
                coverage[row] += content;
            }
            shares.push((term.as_str(), idf));
        }
        let whole = shares.iter().map(|(_, idf)| idf).sum::<f32>().max(f32::MIN_POSITIVE);
        keywords.iter_mut().chain(shares.iter_mut().map(|(_, idf)| idf)).for_each(|score| *score /= whole);
        Ok(Matches { shares, keywords, coverage })
    }

    pub fn coverage(&self, row: usize) -> f32 {
        self.coverage[row].min(1.0)
    }

    /// Each of `rows` with its score. `similarities` is by row, or empty.
    pub fn fuse(&self, similarities: &[Option<f32>], rows: Range<usize>) -> impl Iterator<Item = (usize, f32)> {
        let nearest = similarities.iter().flatten().copied().fold(0.0, f32::max);
        rows.map(move |row| {
            // A file that was just sent must not lose to older ones for its want of vectors.
            let similarity = similarities.get(row).copied().flatten().unwrap_or(nearest * self.coverage(row));
            (row, self.keywords[row] + MEANING * similarity.max(0.0))
        })
    }

    /// What a chunk earns by having the terms close together.
    pub fn best_sentence(&self, text: &str) -> f32 {
        let share = |sentence: Sentence| {
            self.shares.iter().filter(|(term, _)| sentence.has(term)).map(|(_, share)| share).sum::<f32>()
        };
        TOGETHER * text.unicode_sentences().map(Sentence::new).map(share).fold(0.0, f32::max)
    }
}

/// The highest scores above zero, best first. Among equals the later row wins, which is the newer document.
pub fn best(scores: impl Iterator<Item = (usize, f32)>, most: usize) -> Vec<(usize, f32)> {
    let mut scores: Vec<_> = scores.filter(|(_, score)| *score > 0.0).collect();
    let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
    if most < scores.len() {
        scores.select_nth_unstable_by(most, order);
        scores.truncate(most);
    }
    scores.sort_unstable_by(order);
    scores
}
