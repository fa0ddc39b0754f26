//! Splits questions and chunks into search terms, and so decides what counts as the same word.
//!
//! A text's terms are jieba's words, English ones stemmed, and also each Chinese character. The characters catch
//! names and abbreviations that are cut one way in the question and another in the text.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use jieba_rs::Token;
use tantivy::tokenizer::{Language, RawTokenizer, Stemmer, TextAnalyzer};

use crate::base::segment::{jieba, simplify};

/// The longest word, in bytes. Longer runs of letters are data, such as base64.
const LONGEST_WORD: usize = 64;

/// Words that say how something is asked, not what it is about.
static FUNCTION_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("function_words.txt").split_whitespace().collect());

thread_local! {
    static STEMMER: RefCell<TextAnalyzer> =
        RefCell::new(TextAnalyzer::builder(RawTokenizer::default()).filter(Stemmer::new(Language::English)).build());
}

/// A question as weighted search terms.
pub struct Question {
    /// The terms to search for, each with its share of the question's content, which is 0 for the parts of a word.
    pub terms: BTreeMap<String, f32>,
    /// The sum of its content words' rarities.
    pub substance: f32,
}

impl Question {
    pub fn new(text: &str) -> Question {
        let text = simplify(text);
        let (whole, with_parts) = (jieba().cut(&text, true), jieba().cut_for_search(&text, true));
        let is_content = |word: &&str| !FUNCTION_WORDS.contains(word);
        let content: BTreeMap<_, _> = words(&whole).filter(is_content).map(|word| (stem(word), rarity(word))).collect();
        // Function words are searched for only where there is nothing else.
        let is_wanted = |word: &&str| content.is_empty() || is_content(word);
        let characters = words(&whole).filter(is_wanted).flat_map(|word| word.matches(is_chinese));
        let all_content: f32 = content.values().sum();
        let with_share = |term: String| {
            let share = content.get(&term).map_or(0.0, |rarity| rarity / all_content);
            (term, share)
        };
        let terms = words(&with_parts).filter(is_wanted).chain(characters).map(stem).map(with_share).collect();
        Question { terms, substance: all_content }
    }
}

/// Returns a text's stemmed words, without function words and single characters, which say little by themselves.
pub fn content_words(text: &str) -> BTreeSet<String> {
    let text = simplify(text).replace(['/', '.', '_', '-'], " ");
    let tokens = jieba().cut_for_search(&text, true);
    words(&tokens).filter(|word| !FUNCTION_WORDS.contains(word) && word.chars().nth(1).is_some()).map(stem).collect()
}

/// A chunk's terms, with spaces between them.
pub fn spaced(text: &str) -> String {
    let text = simplify(text);
    let tokens = jieba().cut_for_search(&text, true);
    let longer = words(&tokens).filter(|word| !word.strip_prefix(is_chinese).is_some_and(str::is_empty));
    let mut spaced = String::with_capacity(text.len() * 3);
    for word in longer {
        if word.is_ascii() {
            spaced.push_str(&stem(word))
        } else {
            spaced.push_str(word)
        }
        spaced.push(' ');
    }
    for letter in text.chars().filter(|letter| is_chinese(*letter)) {
        spaced.push(letter);
        spaced.push(' ');
    }
    spaced
}

/// A sentence in which to look for terms, without the cost of jieba.
pub struct Sentence {
    text: String,
    stems: Vec<String>,
    /// Whether the text has a character with this low byte. It rules out most terms without a search.
    low_bytes: [bool; 256],
}

impl Sentence {
    pub fn new(text: &str) -> Sentence {
        let text = simplify(text);
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut low_bytes = [false; 256];
        text.chars().for_each(|letter| low_bytes[usize::from(letter as u8)] = true);
        Sentence { stems: words.map(stem).collect(), low_bytes, text }
    }

    pub fn has(&self, term: &str) -> bool {
        if term.is_ascii() {
            return self.stems.iter().any(|stem| stem == term);
        }
        term.chars().all(|letter| self.low_bytes[usize::from(letter as u8)]) && self.text.contains(term)
    }
}

fn words<'a>(tokens: &[Token<'a>]) -> impl Iterator<Item = &'a str> {
    // The range spares the common Chinese characters a slow look-up in Unicode's tables.
    let is_gap = |letter: char| !matches!(letter, '一'..='鿿') && !letter.is_alphanumeric();
    let parts = tokens.iter().flat_map(move |token| token.word.split(is_gap));
    parts.filter(|part| (1..=LONGEST_WORD).contains(&part.len()))
}

fn is_chinese(letter: char) -> bool {
    matches!(letter, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{323af}')
}

fn stem(word: &str) -> String {
    let stem = STEMMER.with_borrow_mut(|stemmer| stemmer.token_stream(word).next().map(|token| token.text.clone()));
    stem.unwrap_or_else(|| word.to_owned())
}

/// Returns a word's inverse frequency in the language at large, which means the same in a library of any size. jieba's
/// dictionary has no English, so those words all count as rare.
fn rarity(word: &str) -> f32 {
    const COMMONEST: f32 = 1e6;
    const RAREST: f32 = 500.0;
    (COMMONEST / (jieba().suggest_freq(word) as f32).clamp(RAREST, COMMONEST / 2.0)).ln()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn script_width_case_and_endings_make_no_difference() {
        assert_eq!(spaced("軟體開發的ＡＰＩ Timeouts"), spaced("软体开发的api timeout"));
    }

    #[test]
    fn a_question_is_its_content_words_and_their_characters() {
        let terms = |text| Question::new(text).terms.into_keys().collect::<Vec<_>>();
        assert_eq!(terms("什么是 error: 超时？"), ["error", "时", "超", "超时"]);
        assert_eq!(terms("the who"), ["the", "who"]);
        assert_eq!(terms("\"(*) -"), [""; 0]);
    }
}
