//! Indexes every word that a skill knows by the lists that it is on, so that one look-up serves all skills.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::message::Message;
use super::spelling;

/// Limits a line's expansion, so that a few brackets in a skill file cannot make millions of words.
const MOST_WORDS_IN_A_LINE: usize = 5000;

/// The id of one word list, which is made from one string of a skill file.
#[derive(Clone, Copy, PartialEq)]
pub struct List(usize);

/// The words of several lists.
#[derive(Clone, Default)]
pub struct Group(Vec<List>);

/// A known word in a message.
pub struct Hit<'a> {
    pub atoms: Range<usize>,
    /// The message does not have the word itself, but one like it.
    pub is_misspelt: bool,
    lists: &'a [List],
}

/// The dictionary of all skills' words, which gives the lists that each word is on.
#[derive(Default)]
pub struct Lexicon {
    /// Each word's lists. The prefixes of words are here too, on no list, so that a search knows when to give up.
    words: HashMap<String, Vec<List>>,
    named: HashMap<String, Group>,
    lists: usize,
    /// The Chinese words of two or more characters, sorted by the keys of their sounds. It is made on first use.
    by_sound: OnceLock<Vec<(u64, Box<str>)>>,
}

impl Group {
    pub fn has(&self, hit: &Hit) -> bool {
        hit.lists.iter().any(|list| self.0.contains(list))
    }

    pub fn extend(&mut self, other: Group) {
        self.0.extend(other.0);
    }
}

impl Lexicon {
    /// Takes words as a skill file has them: `用量|(看|查)账单|@asking`.
    pub fn add(&mut self, line: &str) -> Result<Group, String> {
        let list = List(self.lists);
        self.lists += 1;
        let mut group = Group(vec![list]);
        for word in expand(line)? {
            if let Some(name) = word.trim().strip_prefix('@') {
                group.extend(self.named(name).ok_or(format!("there is no word list `@{name}`"))?);
                continue;
            }
            let (word, mut key) = (Message::new(&word), String::new());
            for index in 0..word.atoms.len() {
                push_atom(&mut key, word.atom(index));
                if index + 1 == word.atoms.len() {
                    self.words.entry(std::mem::take(&mut key)).or_default().push(list);
                } else if !self.words.contains_key(&key) {
                    self.words.insert(key.clone(), Vec::new());
                }
            }
        }
        Ok(group)
    }

    pub fn name(&mut self, name: &str, group: Group) {
        self.named.insert(name.to_owned(), group);
    }

    pub fn named(&self, name: &str) -> Option<Group> {
        self.named.get(name).cloned()
    }

    /// Finds all known words in a message, overlapping ones too, in the order of their beginnings.
    pub fn hits(&self, message: &Message) -> Vec<Hit<'_>> {
        let (mut hits, mut key) = (Vec::new(), String::new());
        for start in 0..message.atoms.len() {
            key.clear();
            for last in (start..message.atoms.len()).take_while(|&at| at == start || !message.atoms[at].after_pause) {
                push_atom(&mut key, message.atom(last));
                let Some(lists) = self.words.get(&key) else { break };
                hits.extend((!lists.is_empty()).then_some(Hit { atoms: start..last + 1, is_misspelt: false, lists }));
            }
        }
        hits
    }

    /// Returns the words that have this key of a sound, each with a space after every character.
    pub fn sounding_like(&self, key: u64) -> impl Iterator<Item = &str> {
        let sorted = self.by_sound.get_or_init(|| {
            let words = self.words.iter().filter(|(word, lists)| !lists.is_empty() && word.matches(' ').count() > 1);
            let keyed = |word: &str| Some((spelling::loose_key(&spelling::sound_of(word)?), word.into()));
            let mut sorted: Vec<_> = words.filter_map(|(word, _)| keyed(word)).collect();
            sorted.sort_unstable();
            sorted
        });
        let from_key = &sorted[sorted.partition_point(|(other, _)| *other < key)..];
        from_key.iter().take_while(move |(other, _)| *other == key).map(|(_, word)| &**word)
    }

    /// Returns a hit for a known word that these atoms stand for. The word has a space after every atom.
    pub fn misspelt(&self, word: &str, atoms: Range<usize>) -> Option<Hit<'_>> {
        let lists = self.words.get(word).filter(|lists| !lists.is_empty())?;
        Some(Hit { atoms, is_misspelt: true, lists })
    }
}

/// Appends an atom to a look-up key without its apostrophes, as `what's` is also typed `whats`.
fn push_atom(key: &mut String, atom: &str) {
    key.extend(atom.split('\''));
    key.push(' ');
}

/// Expands a line into its words: `a|(b|c)d` is `a`, `bd` and `cd`. A line break is a `|` too.
pub fn expand(line: &str) -> Result<Vec<String>, String> {
    let (mut done, mut open, mut rest) = (Vec::new(), vec![String::new()], line);
    while let Some(at) = rest.find(['|', '\n', '(', ')']) {
        open.iter_mut().for_each(|word| word.push_str(&rest[..at]));
        let mark;
        (mark, rest) = rest[at..].split_at(1);
        if matches!(mark, "|" | "\n") {
            done.append(&mut open);
            open.push(String::new());
            continue;
        }
        let brackets = rest.split_once(')').filter(|(inside, _)| mark == "(" && !inside.contains('('));
        let (inside, after) = brackets.ok_or("brackets must come in pairs, and not one inside another")?;
        if done.len() + open.len() * inside.split('|').count() > MOST_WORDS_IN_A_LINE {
            return Err(format!("these brackets make more than {MOST_WORDS_IN_A_LINE} words; use `keywords`"));
        }
        open = open.iter().flat_map(|word| inside.split('|').map(move |part| format!("{word}{part}"))).collect();
        rest = after;
    }
    done.extend(open.into_iter().map(|word| word + rest));
    Ok(done)
}
