//! Scores chunks against a question, by keywords (BM25) and by vectors. It does no I/O.
//!
//! Keyword scores are shares of what the whole question is worth, counting the terms that the library lacks. So a
//! question in another language, of which only a name or a year matches, is left to the vectors. Scaling each
//! question's best keyword score to 1 would put those chance matches on top.

use std::ops::Range;

use parking_lot::Mutex;
use rayon::prelude::*;
use unicode_segmentation::UnicodeSegmentation;

use super::terms::{Question, Sentence};

// BM25's usual values.
const K1: f32 = 1.2;
const B: f32 = 0.75;
/// The weight of the cosine in a score, where having every term once is worth about 1.
const MEANING: f32 = 1.0;
/// The bonus for having every term within one sentence.
const TOGETHER: f32 = 0.5;

/// The row of a chunk that has been removed.
pub const NO_ROW: u32 = u32::MAX;

/// One segment of an index, which says which of its chunks have which terms. It numbers its chunks from 0.
pub trait Postings: Sync {
    /// Where a term's chunks are kept.
    type List: Send + Sync;

    /// The row of each chunk.
    fn rows(&self) -> &[u32];
    /// The `penalty` of each chunk.
    fn penalties(&self) -> &[f32];
    /// A term's list, and how many chunks with a row are on it.
    fn look_up(&self, term: &str) -> anyhow::Result<(Self::List, usize)>;
    /// Calls `each` with every chunk on the list, and how often it has the term.
    fn visit(&self, list: &Self::List, each: impl FnMut(usize, u32)) -> anyhow::Result<()>;
}

/// BM25's penalty for a chunk with this many terms, where the mean is `usual`. It is the same for every question.
pub fn penalty(terms: f32, usual: f32) -> f32 {
    K1 * (1.0 - B) + K1 * B / usual.max(1.0) * terms
}

/// The keyword score and the coverage of every chunk, for one question.
pub struct Matches<'a> {
    /// Each term with its share of the question.
    shares: Vec<(&'a str, f32)>,
    // Both are indexed by row.
    keywords: Vec<f32>,
    coverage: Vec<f32>,
}

impl<'a> Matches<'a> {
    /// Scores the segments in parallel. They hold `rows` rows between them.
    pub fn new(question: &'a Question, segments: &[impl Postings], rows: usize) -> anyhow::Result<Matches<'a>> {
        let lists =
            segments.par_iter().map(|segment| question.terms.keys().map(|term| segment.look_up(term)).collect());
        let lists: Vec<Vec<_>> = lists.collect::<anyhow::Result<_>>()?;
        let idf = |(index, term): (usize, &'a String)| {
            let count: usize = lists.iter().map(|lists| lists[index].1).sum();
            (term.as_str(), ((rows as f32 + 1.0) / (count as f32 + 0.5)).ln())
        };
        let mut shares: Vec<_> = question.terms.keys().enumerate().map(idf).collect();
        let whole = shares.iter().map(|(_, idf)| idf).sum::<f32>().max(f32::MIN_POSITIVE);
        shares.iter_mut().for_each(|(_, idf)| *idf /= whole);

        let by_row = Mutex::new((vec![0.0; rows], vec![0.0; rows]));
        segments.par_iter().zip(&lists).try_for_each(|(segment, lists)| {
            // A chunk's penalty, score and coverage lie together, as each posting needs all three.
            let mut sums: Vec<_> = segment.penalties().iter().map(|penalty| (*penalty, 0.0, 0.0)).collect();
            for (((list, _), (_, share)), &content) in lists.iter().zip(&shares).zip(question.terms.values()) {
                let (sums, most) = (sums.as_mut_slice(), share * (K1 + 1.0));
                segment.visit(list, move |number, times| {
                    if let Some((penalty, score, coverage)) = sums.get_mut(number) {
                        *score += most * times as f32 / (times as f32 + *penalty);
                        *coverage += content;
                    }
                })?;
            }
            let (keywords, coverage) = &mut *by_row.lock();
            let (keywords, coverage) = (keywords.as_mut_slice(), coverage.as_mut_slice());
            for (row, sums) in segment.rows().iter().zip(&sums) {
                if *row != NO_ROW {
                    (keywords[*row as usize], coverage[*row as usize]) = (sums.1, sums.2);
                }
            }
            anyhow::Ok(())
        })?;
        let (keywords, coverage) = by_row.into_inner();
        Ok(Matches { shares, keywords, coverage })
    }

    pub fn coverage(&self, row: usize) -> f32 {
        self.coverage[row].min(1.0)
    }

    /// Each of `rows` with its score by keywords alone.
    pub fn by_keywords(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, f32)> {
        rows.clone().zip(self.keywords[rows].iter().copied())
    }

    /// Each of `rows` with its score, given the cosine of each one that has vectors.
    pub fn fuse(
        &self,
        rows: impl IntoIterator<Item = usize>,
        cosines: &[Option<f32>],
    ) -> impl Iterator<Item = (usize, f32)> {
        let nearest = cosines.iter().flatten().copied().fold(0.0, f32::max);
        rows.into_iter().zip(cosines).map(move |(row, cosine)| {
            // A chunk without vectors gets an assumed cosine, so that a file just sent does not lose to older ones.
            let cosine = cosine.unwrap_or_else(|| nearest * self.coverage(row));
            (row, self.keywords[row] + MEANING * cosine.max(0.0))
        })
    }

    /// Returns a chunk's bonus for having the question's terms within one sentence.
    pub fn best_sentence(&self, text: &str) -> f32 {
        let share = |sentence: Sentence| {
            self.shares.iter().filter(|(term, _)| sentence.has(term)).map(|(_, share)| share).sum::<f32>()
        };
        TOGETHER * text.unicode_sentences().map(Sentence::new).map(share).fold(0.0, f32::max)
    }
}

/// The highest scores above zero, best first. Among equals the later row wins, which is the newer document.
pub fn best(scores: impl Iterator<Item = (usize, f32)>, most: usize) -> Vec<(usize, f32)> {
    let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0));
    let (mut best, mut least) = (Vec::new(), f32::MIN_POSITIVE);
    // A `for` loop would be slower, as it goes through the nested iterators again for each score.
    scores.for_each(|entry| {
        if entry.1 >= least {
            best.push(entry);
            if best.len() > most.saturating_mul(2) {
                least = best.select_nth_unstable_by(most, order).1.1;
                best.truncate(most);
            }
        }
    });
    best.sort_unstable_by(order);
    best.truncate(most);
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::terms::spaced;

    struct Chunks(Vec<String>, Vec<u32>, Vec<f32>);

    impl Postings for Chunks {
        type List = Vec<(usize, usize)>;

        fn rows(&self) -> &[u32] {
            &self.1
        }

        fn penalties(&self) -> &[f32] {
            &self.2
        }

        fn look_up(&self, term: &str) -> anyhow::Result<(Self::List, usize)> {
            let counts = self.0.iter().map(|chunk| chunk.split_whitespace().filter(|other| *other == term).count());
            let list: Vec<_> = counts.enumerate().filter(|(_, times)| *times > 0).collect();
            Ok((list.clone(), list.len()))
        }

        fn visit(&self, list: &Self::List, mut each: impl FnMut(usize, u32)) -> anyhow::Result<()> {
            list.iter().for_each(|(row, times)| each(*row, *times as u32));
            Ok(())
        }
    }

    fn matches<'a>(question: &'a Question, chunks: &[&str]) -> Matches<'a> {
        let chunks: Vec<_> = chunks.iter().map(|chunk| spaced(chunk)).collect();
        let lengths: Vec<_> = chunks.iter().map(|chunk| chunk.split_whitespace().count() as f32).collect();
        let usual = lengths.iter().sum::<f32>() / lengths.len() as f32;
        let segment =
            |(row, chunk): (usize, String)| Chunks(vec![chunk], vec![row as u32], vec![penalty(lengths[row], usual)]);
        Matches::new(question, &chunks.into_iter().enumerate().map(segment).collect::<Vec<_>>(), lengths.len()).unwrap()
    }

    fn winner(question: &str, chunks: &[&str], similarities: &[Option<f32>]) -> usize {
        best(matches(&Question::new(question), chunks).fuse(0..chunks.len(), similarities), 1)[0].0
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
