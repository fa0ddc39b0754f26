//! Splits a message into the words that one skill knows, and finds the words that are left over.

use std::ops::Range;

use super::lexicon::{Group, Hit};
use super::message::Message;
use super::slot::Slot;
use super::{Situation, Skill, Skills};
use crate::base::segment::jieba;

const NEGATIONS: &[&str] = &[
    "别", "勿", "甭", "不要", "不用", "不必", "不许", "不准", "不想", "无需", "禁止", "暂不", "don't", "dont",
    "do not", "never",
];

/// What a word is to a skill. One that could be several things is the first of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Alias,
    Keyword,
    /// The skill's own `unless`.
    RuledOut,
    Slot,
    Extra,
    Blocker,
    Padding,
    Unknown,
}

#[derive(Clone, Debug)]
struct Piece {
    atoms: Range<usize>,
    role: Role,
    is_misspelt: bool,
    /// Which of the skill's slots it fills, and with what.
    argument: Option<(usize, String)>,
}

/// A message as one skill reads it: split into pieces that each have a role, with the values for the skill's slots.
pub struct Cover<'a> {
    pub skill: &'a Skill,
    message: &'a Message<'a>,
    hits: &'a [Hit<'a>],
    pieces: Vec<Piece>,
    /// The arguments that were found, one for each of the skill's slots.
    pub values: Vec<Option<String>>,
}

/// A word that the skill does not know.
#[derive(Clone, Debug, PartialEq)]
pub struct Leftover {
    pub atoms: Range<usize>,
    pub kind: Kind,
}

/// The class of a leftover word, ordered from harmless to likely to be what the message is really about.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Kind {
    /// An adverb, a conjunction or a particle.
    Grammar,
    /// A verb, an adjective, a pronoun, a place or a time.
    Plain,
    /// A noun, or any word in letters.
    Thing,
    /// A number, a symbol, a file's name, or a word in letters amid Chinese.
    Identifier,
}

impl<'a> Cover<'a> {
    /// Splits the message for this skill. Returns `None` if a word rules the skill out, or a slot has two values.
    pub fn new(
        skills: &Skills,
        skill: &'a Skill,
        message: &'a Message<'a>,
        hits: &'a [Hit<'a>],
        situation: &Situation,
    ) -> Option<Cover<'a>> {
        Cover::with_blockers(skills, skill, message, hits, situation).filter(|cover| cover.blockers().next().is_none())
    }

    /// The same, but a negation or a word of real work does not rule the skill out.
    pub fn with_blockers(
        skills: &Skills,
        skill: &'a Skill,
        message: &'a Message<'a>,
        hits: &'a [Hit<'a>],
        situation: &Situation,
    ) -> Option<Cover<'a>> {
        let word = |hit: &Hit| {
            let role = role(skills, skill, hit).filter(|role| !hit.is_misspelt || *role <= Role::Keyword)?;
            Some(Piece { atoms: hit.atoms.clone(), role, is_misspelt: hit.is_misspelt, argument: None })
        };
        let mut candidates: Vec<Piece> = hits.iter().filter_map(word).collect();
        for (index, slot) in skill.slots.iter().enumerate() {
            let is_no_argument = |hit: &Hit| {
                !hit.is_misspelt && (skill.unless.has(hit) || matches!(slot, Slot::Name) && skills.padding.has(hit))
            };
            for (atoms, value) in slot.fillings(message, hits, situation) {
                if !hits.iter().any(|hit| hit.atoms == atoms && is_no_argument(hit)) {
                    candidates.push(Piece {
                        atoms,
                        role: Role::Slot,
                        is_misspelt: false,
                        argument: Some((index, value)),
                    });
                }
            }
        }
        let pieces = fewest_pieces(message.atoms.len(), &candidates);
        if pieces.iter().any(|piece| piece.role == Role::RuledOut) {
            return None;
        }
        if skill.interrupts() && is_a_question(message) {
            return None;
        }
        let mut values = vec![None; skill.slots.len()];
        for piece in &pieces {
            // A keyword can be an argument as well: "ocr" in "安装 ocr".
            let same = candidates.iter().find(|other| other.atoms == piece.atoms && other.argument.is_some());
            let same = same.and_then(|same| same.argument.as_ref());
            let same = same.filter(|(index, _)| !matches!(skill.slots[*index], Slot::Name));
            if let Some((index, value)) = piece.argument.as_ref().or(same)
                && values[*index].replace(value.clone()).is_some_and(|earlier| earlier != *value)
            {
                return None;
            }
        }
        // 提醒改到10点 can mean only one schedule if there is no other.
        if let ([Slot::Schedule, Slot::When], [(only, _)]) = (&skill.slots[..], situation.schedules) {
            values[0].get_or_insert_with(|| only.clone());
        }
        Some(Cover { skill, message, hits, pieces, values })
    }

    /// Whether the message is an alias, with nothing around it but arguments and padding.
    pub(super) fn is_alias(&self, padding: &Group) -> bool {
        let is_padding = |piece: &Piece| self.hits.iter().any(|hit| hit.atoms == piece.atoms && padding.has(hit));
        self.pieces.iter().any(|piece| piece.role == Role::Alias)
            && self.pieces.iter().all(|piece| matches!(piece.role, Role::Alias | Role::Slot) || is_padding(piece))
    }

    /// Whether the message has an alias, or all the keywords of one way to say it.
    pub(super) fn has_keywords(&self) -> bool {
        // Not "在" inside the padding "现在".
        let stands = |hit: &Hit| {
            let hides = |piece: &Piece| {
                piece.atoms != hit.atoms && piece.atoms.start <= hit.atoms.start && hit.atoms.end <= piece.atoms.end
            };
            !self.pieces.iter().any(|piece| piece.role == Role::Padding && hides(piece))
        };
        let has = |group: &Group| self.hits.iter().any(|hit| group.has(hit) && stands(hit));
        self.pieces.iter().any(|piece| piece.role == Role::Alias)
            || self.skill.keywords.iter().any(|way| way.iter().all(has))
    }

    /// How many atoms speak for this skill in particular.
    pub fn evidence(&self) -> usize {
        self.pieces.iter().filter(|piece| piece.role <= Role::Slot).map(|piece| piece.atoms.len()).sum()
    }

    /// Whether the command has what it needs to be followed by a task. Without its session's name it would fail, and
    /// the task would run in the wrong place. A new session can be named after its agent.
    pub fn has_arguments(&self) -> bool {
        let filled = |(slot, value): (&Slot, &Option<String>)| (matches!(slot, Slot::Agent), value.is_some());
        let slots = || self.skill.slots.iter().zip(&self.values).map(filled);
        slots().any(|(is_agent, is_filled)| is_agent && is_filled)
            || slots().all(|(is_agent, is_filled)| is_agent || is_filled)
    }

    /// Returns the negations and the words of real work.
    pub fn blockers(&self) -> impl Iterator<Item = Range<usize>> {
        self.pieces.iter().filter(|piece| piece.role == Role::Blocker).map(|piece| piece.atoms.clone())
    }

    /// Whether a negation stands before a word of the skill, as in 先别急着压缩.
    pub fn is_negated(&self) -> bool {
        let is_negation =
            |piece: &Piece| piece.role == Role::Blocker && NEGATIONS.contains(&self.message.simple_text(&piece.atoms));
        self.pieces.iter().enumerate().filter(|(_, piece)| is_negation(piece)).any(|(at, _)| {
            let mut clause =
                self.pieces[at + 1..].iter().take_while(|it| !self.message.atoms[it.atoms.start].after_pause);
            clause.any(|piece| piece.role <= Role::Keyword)
        })
    }

    pub fn is_misspelt(&self) -> bool {
        self.pieces.iter().any(|piece| piece.is_misspelt)
    }

    pub fn is_complete(&self) -> bool {
        self.pieces.iter().all(|piece| piece.role != Role::Unknown)
    }

    /// Returns the share of the message's atoms that are not among these leftovers.
    pub fn coverage(&self, leftovers: &[Leftover]) -> f32 {
        1.0 - leftovers.iter().map(|word| word.atoms.len()).sum::<usize>() as f32 / self.message.atoms.len() as f32
    }

    /// Returns the words that the skill does not know. It loads jieba, unless the message is all ASCII.
    pub(super) fn leftovers(&self) -> Vec<Leftover> {
        let in_letters = (0..self.message.atoms.len()).all(|at| self.message.atom(at).is_ascii());
        let unknown = |piece: &Piece| piece.role == Role::Unknown;
        let lettered = |piece: &Piece| self.message.simple_text(&piece.atoms).is_ascii();
        let mut leftovers = Vec::new();
        for piece in self.pieces.iter().filter(|piece| unknown(piece) && lettered(piece)) {
            let is_a_word = self.message.simple_text(&piece.atoms).chars().all(|c| c.is_alphabetic() || c == '\'');
            leftovers.push(Leftover {
                atoms: piece.atoms.clone(),
                kind: if in_letters && is_a_word { Kind::Thing } else { Kind::Identifier },
            });
        }
        if in_letters {
            return leftovers;
        }
        for word in jieba().tag(&self.message.simple, false).iter().filter(|word| !word.word.is_ascii()) {
            let Some(atoms) = self.message.atoms_at(word.byte_start..word.byte_end) else { continue };
            let overlaps = |piece: &&Piece| piece.atoms.start < atoms.end && atoms.start < piece.atoms.end;
            let parts: Vec<&Piece> = self.pieces.iter().filter(overlaps).collect();
            let kind = kind(word.tag);
            // "对象" is a word of its own, even to a skill that knows 对 and 象.
            let is_torn = kind == Kind::Thing
                && parts.len() > 1
                && parts.iter().all(|part| part.atoms.len() == 1 && part.role > Role::Slot);
            if is_torn || parts.into_iter().any(unknown) {
                leftovers.push(Leftover { atoms, kind });
            }
        }
        leftovers
    }
}

/// Whether the message is a question, such as "要重启吗", rather than a polite order, such as "能重启一下吗".
fn is_a_question(message: &Message) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| message.simple.contains(word));
    has(&["吗", "呢"]) && !has(&["能", "可以", "好吗", "行吗", "帮我"])
}

fn role(skills: &Skills, skill: &Skill, hit: &Hit) -> Option<Role> {
    let keywords = skill.keywords.iter().flatten().map(|group| (group, Role::Keyword));
    let others = [
        (&skill.unless, Role::RuledOut),
        (&skill.extras, Role::Extra),
        (&skills.blockers, Role::Blocker),
        (&skills.padding, Role::Padding),
    ];
    let mut groups = [(&skill.aliases, Role::Alias)].into_iter().chain(keywords).chain(others);
    groups.find(|(group, _)| group.has(hit)).map(|(_, role)| role)
}

/// Chooses the pieces that make up the message. It leaves as little unknown as it can, and then prefers long words:
/// "能不能" is polite, though "不" is a negation.
fn fewest_pieces(length: usize, candidates: &[Piece]) -> Vec<Piece> {
    let cost = |piece: &Piece| match piece.role {
        Role::Unknown => 10_000,
        Role::RuledOut | Role::Blocker => 120,
        _ if piece.is_misspelt => 130,
        role => 100 + role as usize,
    };
    // For each atom: the cost of the best cut from there to the end, and its first piece.
    let mut best: Vec<(usize, Option<Piece>)> = vec![(0, None); length + 1];
    for start in (0..length).rev() {
        let unknown = Piece { atoms: start..start + 1, role: Role::Unknown, is_misspelt: false, argument: None };
        let total = |piece: &Piece| cost(piece) + best[piece.atoms.end].0;
        let here = candidates.iter().filter(|piece| piece.atoms.start == start);
        let first = here.min_by_key(|piece| total(piece)).filter(|piece| total(piece) <= total(&unknown));
        let first = first.unwrap_or(&unknown);
        best[start] = (total(first), Some(first.clone()));
    }
    std::iter::successors(best[0].1.clone(), |piece| best[piece.atoms.end].1.clone()).collect()
}

/// Classifies a word by its part-of-speech tag in jieba's dictionary.
fn kind(tag: &str) -> Kind {
    match tag.as_bytes() {
        [b'd' | b'c' | b'u' | b'y' | b'e' | b'o', ..] => Kind::Grammar,
        [b'n' | b'j' | b'x' | b's', ..] | b"vn" | b"an" => Kind::Thing,
        _ => Kind::Plain,
    }
}
