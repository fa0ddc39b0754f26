//! Finds known words that were misheard or mistyped: Chinese by its pinyin (壮态), and English by a slip of one letter.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use pinyin::ToPinyin;

use super::Skills;
use super::lexicon::Hit;
use super::message::Message;
use crate::base::segment::jieba;

/// The most characters in a word that is looked up by its sound.
const MOST_ATOMS: usize = 8;

impl Skills {
    /// Returns the known words that the message may have been meant to hold. `hits` are those that it does hold.
    pub(super) fn misspelt_words(&self, message: &Message, hits: &[Hit]) -> Vec<Hit<'_>> {
        let mut found = Vec::new();
        for at in (0..message.atoms.len()).filter(|at| !hits.iter().any(|hit| hit.atoms.contains(at))) {
            let typed = message.atom(at);
            if typed.len() >= 4 && typed.bytes().all(|byte| byte.is_ascii_lowercase()) {
                let in_pinyin = self.lexicon.sounding_like(loose_key(typed)).map(str::to_owned);
                let words = corrections(typed).into_iter().map(|word| word + " ").chain(in_pinyin);
                found.extend(words.filter_map(|word| self.lexicon.misspelt(&word, at..at + 1)));
            }
        }
        if message.simple.is_ascii() {
            return found;
        }
        let cut = jieba().cut(&message.simple, false);
        let real_words: Vec<_> =
            cut.iter().filter_map(|word| message.atoms_at(word.byte_start..word.byte_end)).collect();
        for atoms in spans(message) {
            let Some(sound) = sound_of(message.simple_text(&atoms)) else { continue };
            for word in self.lexicon.sounding_like(loose_key(&sound)) {
                if self.may_be_misheard(message, hits, &real_words, &atoms, word) {
                    found.extend(self.lexicon.misspelt(word, atoms.clone()));
                }
            }
        }
        found
    }

    /// Whether these atoms may stand for a word that sounds like them. Many real words sound like a command's, such as
    /// 绑住 and 精度, so one of those must have just the same pinyin, and other words beside it.
    fn may_be_misheard(
        &self,
        message: &Message,
        hits: &[Hit],
        real_words: &[Range<usize>],
        atoms: &Range<usize>,
        word: &str,
    ) -> bool {
        let meant = || word.split_whitespace();
        let wrong: Vec<usize> =
            atoms.clone().zip(meant()).filter(|(at, it)| message.atom(*at) != *it).map(|(at, _)| at).collect();
        let is_touched = |word: &Range<usize>| wrong.iter().any(|at| word.contains(at));
        let is_meant_as_typed = |hit: &Hit| is_touched(&hit.atoms) && (hit.atoms.len() > 1 || self.blockers.has(hit));
        if wrong.is_empty() || meant().count() != atoms.len() || hits.iter().any(is_meant_as_typed) {
            return false;
        }
        let real: Vec<_> = real_words.iter().filter(|word| word.len() > 1 && is_touched(word)).collect();
        let is_company = |at: usize| {
            !real.iter().any(|word| word.contains(&at))
                && !hits.iter().any(|hit| hit.atoms.contains(&at) && self.padding.has(hit))
        };
        let is_exact = sound_of(message.simple_text(atoms)) == sound_of(word);
        // Two characters that are both wrong have nothing but their sound to speak for them.
        let is_doubtful = !real.is_empty() || wrong.len() == atoms.len();
        !is_doubtful || is_exact && (0..message.atoms.len()).any(is_company)
    }
}

/// Returns where a name stands in a message, misheard or mistyped. The name is simplified.
pub fn misspelt_name(message: &Message, name: &str) -> Vec<Range<usize>> {
    match sound_of(name) {
        Some(sound) => {
            let is_alike = |other: String| loose_key(&other) == loose_key(&sound);
            spans(message).filter(|atoms| sound_of(message.simple_text(atoms)).is_some_and(is_alike)).collect()
        }
        None => {
            let is_slip = |typed: &str| {
                typed.len().abs_diff(name.len()) <= 1 && corrections(typed).iter().any(|word| word == name)
            };
            (0..message.atoms.len()).filter(|&at| is_slip(message.atom(at))).map(|at| at..at + 1).collect()
        }
    }
}

/// Returns every run of two or more atoms that no pause parts.
fn spans<'a>(message: &'a Message) -> impl Iterator<Item = Range<usize>> + 'a {
    (0..message.atoms.len()).flat_map(move |start| {
        let lasts = start + 1..message.atoms.len().min(start + MOST_ATOMS);
        lasts.take_while(|&last| !message.atoms[last].after_pause).map(move |last| start..last + 1)
    })
}

/// Returns a character's pinyin, without its tone.
pub fn syllable(letter: char) -> Option<&'static str> {
    // In commands it is always the 重 of 重新.
    if letter == '重' { Some("chong") } else { letter.to_pinyin().map(|pinyin| pinyin.plain()) }
}

/// Returns the pinyin of a text, if all of it is Chinese.
pub fn sound_of(text: &str) -> Option<String> {
    text.chars().filter(|letter| *letter != ' ').map(syllable).collect()
}

/// Returns a key that is the same for sounds that many speakers and input methods do not tell apart.
pub fn loose_key(sound: &str) -> u64 {
    let (mut hasher, mut last) = (DefaultHasher::new(), ' ');
    for letter in sound.chars() {
        if !matches!((last, letter), ('z' | 'c' | 's', 'h') | ('n', 'g')) {
            letter.hash(&mut hasher);
        }
        last = letter;
    }
    hasher.finish()
}

/// Returns the words that this may be a slip for: by two letters swapped, one doubled, or one left out of a long word.
/// A wrong letter is not among them, as it too often makes another word.
fn corrections(typed: &str) -> Vec<String> {
    if !typed.is_ascii() || !(4..=20).contains(&typed.len()) {
        return Vec::new();
    }
    let mut words = Vec::new();
    for at in 1..typed.len() {
        let (before, after) = typed.split_at(at);
        let ((head, last), (next, tail)) = (before.split_at(at - 1), after.split_at(1));
        words.push(if last == next { format!("{before}{tail}") } else { format!("{head}{next}{last}{tail}") });
        if typed.len() >= 5 {
            words.extend(('a'..='z').map(|letter| format!("{before}{letter}{after}")));
        }
    }
    words
}
