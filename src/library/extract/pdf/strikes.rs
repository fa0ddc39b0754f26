//! Finds struck-out text, which a PDF has only as a line that is drawn over its letters.

use std::ops::Range;

use super::piece::Piece;
use super::rules::Rule;

/// A line strikes letters at this height above their baseline, in shares of their size.
const HEIGHT: Range<f32> = 0.18..0.55;
/// Letters must lie under at least this share of a striking line's length. A chart's line that crosses a label is
/// longer.
const COVERED: f32 = 0.6;

/// Puts `~~` around the letters that are struck out, and returns whether there were any.
pub fn mark(words: &mut [Piece], level: &[Rule]) -> bool {
    let mut rules = level.to_vec();
    rules.sort_by(|one, other| one.at.total_cmp(&other.at));
    let (mut covered, mut crossed) = (vec![0.0; rules.len()], Vec::new());
    for (number, word) in words.iter().enumerate().filter(|(_, word)| !word.is_turned) {
        let [first, end] = [HEIGHT.start, HEIGHT.end]
            .map(|height| rules.partition_point(|rule| rule.at < word.baseline + height * word.size));
        for rule in first..end {
            let before = |x| (0..word.letters.len()).take_while(|index| word.centre_of(*index) < x).count();
            let letters = before(rules[rule].from)..before(rules[rule].to);
            // A bar on one Latin letter is part of it, as in ª or ħ.
            let is_bar = letters.len() == 1 && word.letters[letters.start].0.is_ascii_alphabetic();
            if !letters.is_empty() && !is_bar {
                covered[rule] += word.letters[letters.end - 1].1 - word.start_of(letters.start);
                crossed.push((number, rule, letters));
            }
        }
    }
    crossed.retain(|(_, rule, _)| covered[*rule] >= COVERED * (rules[*rule].to - rules[*rule].from));
    for lines in crossed.chunk_by(|one, next| one.0 == next.0) {
        let word = &mut words[lines[0].0];
        let is_struck = |index: usize| lines.iter().any(|(.., letters)| letters.contains(&index));
        let mut marked = Vec::new();
        for index in 0..=word.letters.len() {
            if is_struck(index) != index.checked_sub(1).is_some_and(is_struck) {
                marked.extend([('~', word.start_of(index)); 2]);
            }
            marked.extend(word.letters.get(index));
        }
        word.letters = marked;
    }
    !crossed.is_empty()
}
