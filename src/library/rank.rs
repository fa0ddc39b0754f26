//! Scores chunks against a question. It only computes. `docs/search.md` gives the reasons.
//!
//! Keyword scores are shares of what the whole question is worth, counting the terms that the library lacks. So a
//! question in another language, of which only a name or a year matches, is left to the vectors.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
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
    let mut best = BinaryHeap::new();
    // Floats above zero are in the order of their bits.
    for entry in scores.filter(|(_, score)| *score > 0.0).map(|(row, score)| Reverse((score.to_bits(), row))) {
        if best.len() < most {
            best.push(entry);
        } else if best.peek().is_some_and(|worst| entry < *worst) {
            best.pop();
            best.push(entry);
        }
    }
    best.into_sorted_vec().into_iter().map(|Reverse((bits, row))| (row, f32::from_bits(bits))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::terms::spaced;

    fn matches<'a>(question: &'a Question, chunks: &[&str]) -> Matches<'a> {
        let chunks: Vec<_> = chunks.iter().map(|chunk| spaced(chunk)).collect();
        let lengths: Vec<_> = chunks.iter().map(|chunk| chunk.split_whitespace().count() as f32).collect();
        let occurrences = |term: &str| {
            let counts =
                chunks.iter().map(|chunk| chunk.split_whitespace().filter(|other| *other == term).count() as u32);
            Ok((0..).zip(counts).filter(|(_, times)| *times > 0).collect())
        };
        Matches::new(question, &lengths, occurrences).unwrap()
    }

    fn winner(question: &str, chunks: &[&str], similarities: &[Option<f32>]) -> usize {
        best(matches(&Question::new(question), chunks).fuse(similarities, 0..chunks.len()), 1)[0].0
    }

    #[test]
    fn keywords_count_by_how_much_of_the_question_they_match() {
        let (chunks, similarities) = (["2019 年的仓库租金", "违约金是合同总额的两成"], [Some(0.3), Some(0.6)]);
        assert_eq!(winner("Which penalty did the 2019 contract set for a breach?", &chunks, &similarities), 1);
        assert_eq!(winner("2019 年仓库租金是多少", &chunks, &similarities), 0);
    }

    #[test]
    fn the_best_come_first_and_the_newer_among_equals() {
        let scores = || [0.5, 0.0, 2.0, -1.0, 0.5, f32::NAN, 0.1].into_iter().enumerate();
        assert_eq!(best(scores(), 2), [(2, 2.0), (4, 0.5)]);
        assert_eq!(best(scores(), 9), [(2, 2.0), (4, 0.5), (0, 0.5), (6, 0.1)]);
    }

    #[test]
    fn a_chunk_without_vectors_can_win() {
        assert_eq!(winner("仓库的租金", &["仓库的租金是八千元", "办公室的租金是九千元"], &[None, Some(0.8)]), 0);
    }

    #[test]
    fn coverage_does_not_depend_on_the_other_chunks() {
        let coverage = |question, chunks: &[&str]| matches(&Question::new(question), chunks).coverage(0);
        let lease = "仓库的租金是每月八千元。";
        assert!(coverage("请问仓库的租金是多少？", &[lease]) > 0.99);
        assert_eq!(coverage("跑一下测试", &[lease]), 0.0);
        assert_eq!(coverage("这是什么", &[lease]), 0.0);
        let alone = coverage("仓库的面积", &[lease]);
        assert!((0.3..0.7).contains(&alone), "{alone}");
        assert_eq!(coverage("仓库的面积", &[lease, "仓库", "仓库很大"]), alone);
    }

    #[test]
    fn terms_in_one_sentence_beat_scattered_ones() {
        let question = Question::new("Who repairs the roofs?");
        let chunks = ["The owner repaired the roof. It rains.", "The owner repaired it. The roof leaks."];
        let [together, scattered] = chunks.map(|chunk| matches(&question, &chunks).best_sentence(chunk));
        assert_eq!((together, scattered), (TOGETHER, TOGETHER / 2.0));
    }
}
