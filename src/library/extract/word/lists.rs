//! Computes the automatic numbers of lists. A file holds only the rules, so they are counted as a word processor does.

use std::collections::{HashMap, HashSet};

use crate::library::extract::numerals::Numerals;
use crate::library::extract::symbols::Font;

/// Word has nine levels, and OpenDocument ten.
pub const LEVELS: usize = 10;
/// The most pieces in a label's pattern. It is bounded because a label is written once for each item.
const MAX_PIECES: usize = 100;

/// The rules for one depth of a list.
#[derive(Clone, Debug, Default)]
pub struct Level {
    pub numerals: Numerals,
    pub start: u32,
    pub pattern: Vec<Piece>,
    pub font: Font,
    /// All numbers in the label are decimal, so that 1.1 follows 第一章.
    pub is_legal: bool,
    /// Only an item of one of this many top levels starts the count again. Without it, any higher item does.
    pub restarted_by: Option<usize>,
}

/// One element of the pattern for an item's label: a literal character, or a number.
#[derive(Clone, Copy, Debug)]
pub enum Piece {
    Letter(char),
    /// The present number at this depth.
    Number(usize),
}

impl Piece {
    /// Reads a pattern such as `第%1条`.
    pub fn parse(pattern: &str) -> Vec<Piece> {
        let mut letters = pattern.chars().peekable();
        let next = || match letters.next()? {
            '%' => Some(match letters.next_if(|next| matches!(next, '1'..='9')) {
                Some(digit) => Piece::Number(digit as usize - '1' as usize),
                None => Piece::Letter('%'),
            }),
            letter => Some(Piece::Letter(letter)),
        };
        std::iter::from_fn(next).take(MAX_PIECES).collect()
    }

    /// Reads a character of a pattern in doc or RTF, where the codes 0 to 8 stand for the numbers.
    pub(super) fn of_code(letter: char) -> Piece {
        if letter < '\t' { Piece::Number(letter as usize) } else { Piece::Letter(letter) }
    }
}

/// The number that each depth of a list has reached.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters([Option<u32>; LEVELS]);

impl Counters {
    /// Counts an item and returns its label. `start` is the item's number, if it begins anew.
    pub fn next<'a>(&mut self, depth: usize, start: Option<u32>, level: impl Fn(usize) -> Option<&'a Level>) -> String {
        let Some(own) = level(depth).filter(|_| depth < LEVELS) else { return String::new() };
        let first = |depth| level(depth).map_or(1, |level| level.start);
        for (other, counter) in self.0.iter_mut().enumerate() {
            if other < depth {
                counter.get_or_insert(first(other));
            } else if other == depth {
                *counter = start.or(counter.map(|number| number.saturating_add(1))).or(Some(own.start));
            } else if level(other).and_then(|level| level.restarted_by).is_none_or(|top| depth < top) {
                *counter = None;
            }
        }
        let pieces = own.pattern.iter().take(MAX_PIECES).map(|piece| match *piece {
            Piece::Letter(letter) if own.numerals == Numerals::Bullet => own.font.bullet(letter).to_string(),
            Piece::Letter(letter) => own.font.symbol(letter).to_string(),
            Piece::Number(shown) => {
                let numerals = match level(shown).map_or(Numerals::None, |level| level.numerals) {
                    kept @ (Numerals::Padded(_) | Numerals::None) => kept,
                    _ if own.is_legal => Numerals::Decimal,
                    numerals => numerals,
                };
                numerals.write(self.0.get(shown).copied().flatten().unwrap_or_else(|| first(shown)))
            }
        });
        pieces.collect()
    }
}

/// The lists of a docx, doc or RTF file.
///
/// A paragraph names an instance, which names a definition. All instances of one definition count on together.
#[derive(Default)]
pub struct Lists {
    pub definitions: HashMap<i32, HashMap<usize, Level>>,
    pub instances: HashMap<i32, Instance>,
    counters: HashMap<i32, Counters>,
    /// The instances and depths that have had an item.
    begun: HashSet<(i32, usize)>,
}

/// A list that paragraphs refer to: a definition, with overrides of its own.
#[derive(Default)]
pub struct Instance {
    pub definition: i32,
    /// These replace the definition's levels.
    pub levels: HashMap<usize, Level>,
    /// The instance's first item at each of these depths begins anew with this number.
    pub starts: HashMap<usize, u32>,
}

impl Lists {
    /// Counts a paragraph and returns its label, which is empty if the file has no such list.
    pub fn next(&mut self, id: i32, depth: usize) -> String {
        let Some(instance) = self.instances.get(&id) else { return String::new() };
        let definition = self.definitions.get(&instance.definition);
        let counters = self.counters.entry(instance.definition).or_default();
        let mut start = None;
        for (at, counter) in counters.0.iter_mut().enumerate().take(depth.saturating_add(1)) {
            let own = instance.starts.get(&at).filter(|_| self.begun.insert((id, at)) || counter.is_none());
            *counter = own.copied().or(*counter);
            start = own.copied();
        }
        counters.next(depth, start, |depth| instance.levels.get(&depth).or_else(|| definition?.get(&depth)))
    }
}
