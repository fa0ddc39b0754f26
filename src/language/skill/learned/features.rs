//! Turns a message into the numbers that the learned stage weighs. Training and routing both use these functions.

use super::super::cover::{Cover, Kind};
use super::super::lexicon::{Group, Hit};
use super::super::message::Message;
use super::super::slot::Slot;
use super::super::{Situation, Skills, spelling};
use super::weights::{Feature, Features, Weights};

/// The class of messages for the agent.
pub const AGENT: usize = 0;
/// A word that the messages of so many skills have is small talk, and strange to none.
const SKILLS_OF_SMALL_TALK: usize = 3;

/// How well a skill's words account for a message.
#[derive(Clone)]
pub struct Fit {
    /// The measures that need no weights, by name.
    measures: Vec<(&'static str, f32)>,
    /// The words that the skill's file does not have.
    strange: Vec<Strange>,
    in_letters: bool,
}

#[derive(Clone, Copy)]
struct Strange {
    word: Feature,
    /// Its class, or `None` for one of the words of real work.
    kind: Option<Kind>,
    share: f32,
}

/// Returns the runs of one to three atoms, and the pairs of syllables, which survive a mishearing. An argument counts by
/// its kind, so that what is learned of one session's name holds for all. The skills' word lists are features too, so
/// that what is learned of one word holds for its synonyms.
pub fn of_wording(skills: &Skills, message: &Message, hits: &[Hit], situation: &Situation) -> Features {
    let mut words: Vec<&str> = (0..message.atoms.len()).map(|at| message.atom(at)).collect();
    let arguments =
        [(Slot::Date, "<date>"), (Slot::Model, "<model>"), (Slot::Folder, "<folder>"), (Slot::Session, "<session>")];
    for (slot, mark) in arguments {
        slot.fillings(message, hits, situation).into_iter().for_each(|(atoms, _)| words[atoms].fill(mark));
    }
    words.dedup();
    let words = [&["^"], &words[..], &["$"]].concat();
    let sounds: Vec<&str> =
        words.iter().map(|word| word.chars().next().and_then(spelling::syllable).unwrap_or(word)).collect();
    let runs = (1..=3).flat_map(|length| words.windows(length)).map(|run| Feature::of(run.iter().copied()));
    let mut found: Vec<Feature> =
        runs.chain(sounds.windows(2).map(|pair| Feature::of(["sound", pair[0], pair[1]]))).collect();
    let has = |group: &Group| hits.iter().any(|hit| group.has(hit));
    for skill in skills.skills.iter().filter(|skill| !skill.is_users) {
        let part = if skill.is_running_part { "while running" } else { "always" };
        found.extend(has(&skill.aliases).then(|| Feature::of(["alias", &skill.name, part])));
        for (number, way) in skill.keywords.iter().enumerate() {
            let groups: String = way.iter().map(|group| if has(group) { '1' } else { '0' }).collect();
            found.extend(groups.contains('1').then(|| Feature::of([&skill.name, part, &number.to_string(), &groups])));
        }
    }
    found.extend(message.simple.ends_with('?').then(|| Feature::of(["question mark"])));
    found.sort_unstable();
    found.dedup();
    let amount = (found.len() as f32).sqrt().recip();
    found.into_iter().map(|feature| (feature, amount)).collect()
}

/// Returns the numbers of an embedding, and a constant.
pub fn of_meaning(vector: &[f32]) -> Features {
    let axis = |(at, amount): (usize, &f32)| (Feature::of(["axis", &at.to_string()]), *amount);
    vector.iter().chain(&[0.3]).enumerate().map(axis).collect()
}

impl Fit {
    pub fn new(cover: &Cover, message: &Message) -> Fit {
        let length = message.atoms.len() as f32;
        let leftovers = cover.leftovers().into_iter().map(|word| (word.atoms, Some(word.kind)));
        let strange: Vec<_> = (leftovers.chain(cover.blockers().map(|atoms| (atoms, None))))
            .map(|(atoms, kind)| Strange {
                word: Feature::of(["word", message.simple_text(&atoms)]),
                kind,
                share: atoms.len() as f32 / length,
            })
            .collect();
        let measures = vec![
            ("constant", 1.0),
            ("shortness", length.recip()),
            ("has keywords", f32::from(cover.has_keywords())),
            ("has no word of the skill", f32::from(cover.evidence() == 0)),
            ("share of the skill's words", cover.evidence() as f32 / length),
            ("has an argument", f32::from(cover.values.iter().any(Option::is_some))),
            ("is misspelt", f32::from(cover.is_misspelt())),
            ("has words of work", f32::from(cover.blockers().next().is_some())),
            ("share left over", strange.iter().map(|word| word.share).sum()),
        ];
        Fit { measures, strange, in_letters: message.simple.is_ascii() }
    }

    /// The words that training notes for a skill, so that they are familiar in other messages.
    pub fn strange_words(&self) -> impl Iterator<Item = Feature> {
        self.strange.iter().map(|strange| strange.word)
    }

    /// Returns the strange words that training has not seen with this skill either.
    fn unfamiliar(&self, class: usize, weights: Weights) -> impl Iterator<Item = &Strange> {
        self.strange.iter().filter(move |strange| {
            let is_small_talk = strange.kind.is_some() && weights.of(strange.word).count() >= SKILLS_OF_SMALL_TALK;
            !is_small_talk && !weights.of(strange.word).any(|(seen_with, _)| seen_with == class)
        })
    }

    /// Whether an unfamiliar word is of this kind or a weightier one. A word of real work weighs as a noun does.
    pub fn has_unfamiliar(&self, least: Kind, class: usize, weights: Weights) -> bool {
        self.unfamiliar(class, weights).any(|strange| strange.kind.unwrap_or(Kind::Thing) >= least)
    }

    /// Returns all that speaks for and against the skill of this class: the fit, and the classes' probabilities by
    /// wording and by meaning. The features with meaning and without it are weighed apart.
    pub fn evidence(&self, class: usize, by_wording: &[f32], by_meaning: Option<&[f32]>, weights: Weights) -> Features {
        let (mut measures, mut unfamiliar_share) = (self.measures.clone(), 0.0);
        for strange in self.unfamiliar(class, weights) {
            let name = match strange.kind {
                None => "unfamiliar word of work",
                Some(_) if self.in_letters => "unfamiliar English word",
                Some(Kind::Grammar) => "unfamiliar particle",
                Some(Kind::Plain) => "unfamiliar verb",
                Some(Kind::Thing | Kind::Identifier) => "unfamiliar noun",
            };
            measures.push((name, 1.0));
            unfamiliar_share += strange.share;
        }
        measures.push(("unfamiliar share", unfamiliar_share));
        measures.push(("all is familiar", f32::from(unfamiliar_share == 0.0)));
        let log = |probability: f32| (probability + 1e-3).ln() / 3.0;
        measures.push(("wording's probability", by_wording[class]));
        for (names, odds) in
            [(["wording", "other wording"], Some(by_wording)), (["meaning", "other meaning"], by_meaning)]
        {
            measures
                .extend(odds.into_iter().flat_map(|odds| [(names[0], log(odds[class])), (names[1], log(odds[AGENT]))]));
        }
        let judge = if by_meaning.is_some() { "with meaning" } else { "without meaning" };
        measures.into_iter().map(|(name, amount)| (Feature::of([judge, name]), amount)).collect()
    }
}
