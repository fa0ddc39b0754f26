//! The learned stage, which guesses at a built-in skill when the words alone have matched none.
//!
//! It is three logistic regressions. One ranks the skills by the message's wording, and one by its embedding, if there
//! is one. The third judges each of the likeliest skills by those two and by the words that the skill has never been
//! seen with, since work differs from a command mostly in having an object of its own: 重启 nginx.

mod features;
mod training;
mod weights;

use features::{AGENT, Fit};
pub use training::Lessons;
use weights::{BUILT_IN, Weights};

use super::cover::{Cover, Kind};
use super::message::Message;
use super::wording::opening;
use super::{Match, Situation, Skill, Skills, Stage};

const MOST_ATOMS: usize = 26;
/// How many of the likeliest skills are judged.
const MOST_CANDIDATES: usize = 3;
/// How sure a guess must be, and how sure one at a risky skill. Both come from the cross-validation in training.
const LEAST_PROBABILITY: f32 = 0.75;
const LEAST_RISKY_PROBABILITY: f32 = 0.9;
/// Below this by wording, the meaning hardly ever decides for a skill, and so is not waited for.
const LEAST_HOPE: f32 = 0.03;

/// What the learned stage makes of a message before it has an embedding.
pub struct Guess<'a> {
    weights: Weights<'a>,
    by_wording: Vec<f32>,
    candidates: Vec<Candidate<'a>>,
}

/// A skill that no word of the message rules out.
#[derive(Clone)]
struct Candidate<'a> {
    class: usize,
    skill: &'a Skill,
    values: Vec<Option<String>>,
    fit: Fit,
}

impl Skills {
    /// Returns the built-in skills that the message may be meant for, or `None` if there is none.
    pub fn guess(&self, text: &str, situation: &Situation) -> Option<Guess<'_>> {
        // A path by itself, such as `./run`, says nothing of what is to be done with it.
        if text.contains('/') && text.trim().chars().all(|c| c.is_ascii_graphic()) {
            return None;
        }
        Some(self.guess_by(*BUILT_IN, text, situation)?).filter(|guess| !guess.candidates.is_empty())
    }

    fn guess_by<'a>(&'a self, weights: Weights<'a>, text: &str, situation: &Situation) -> Option<Guess<'a>> {
        let text = text.trim();
        let message = Message::loose(opening(text));
        if message.typed.len() < text.len() || !(1..=MOST_ATOMS).contains(&message.atoms.len()) {
            return None;
        }
        let (hits, classes) = (self.hits(&message), weights.classes().collect::<Vec<_>>());
        let by_wording = weights.probabilities(&features::of_wording(self, &message, &hits, situation), classes.len());
        let mut likeliest: Vec<usize> = (AGENT + 1..classes.len()).collect();
        likeliest.sort_by(|a, b| by_wording[*b].total_cmp(&by_wording[*a]));
        let candidate = |class: usize| {
            let skill = self.of_class(classes[class]).filter(|skill| skill.can_run(situation))?;
            let cover = Cover::with_blockers(self, skill, &message, &hits, situation)?;
            skill.matched(Stage::Learned, 0.0, &cover.values)?;
            let fit = Fit::new(&cover, &message);
            let too_weighty = if skill.is_risky() { Kind::Thing } else { Kind::Identifier };
            let is_barred = cover.is_negated() || fit.has_unfamiliar(too_weighty, class, weights);
            (!is_barred).then(|| Candidate { class, skill, values: cover.values.clone(), fit })
        };
        let candidates = likeliest.into_iter().take(MOST_CANDIDATES).filter_map(candidate).collect();
        Some(Guess { weights, by_wording, candidates })
    }

    /// Returns the built-in skill that a class stands for, unless the user has replaced it or turned it off.
    fn of_class(&self, class: &str) -> Option<&Skill> {
        let (name, is_running_part) = class.strip_suffix(" while_running").map_or((class, false), |name| (name, true));
        self.skills.iter().find(|it| !it.is_users && it.name == name && it.is_running_part == is_running_part)
    }
}

impl Guess<'_> {
    /// Whether a vector from this embedding model could change the decision.
    pub fn wants_vector(&self, model_id: &str) -> bool {
        self.weights.model_id() == Some(model_id) && self.best(None).is_some_and(|(_, odds)| odds >= LEAST_HOPE)
    }

    /// Returns the skill, if the guess is sure enough. Give it a vector only if it wants one.
    pub fn decide(&self, vector: Option<&[f32]>) -> Option<Match> {
        let by_meaning = vector.map(|vector| self.by_meaning(vector));
        let (Candidate { skill, values, .. }, probability) = self.best(by_meaning.as_deref())?;
        let least = if skill.is_risky() { LEAST_RISKY_PROBABILITY } else { LEAST_PROBABILITY };
        let stage = if vector.is_some() { Stage::Semantic } else { Stage::Learned };
        (probability >= least).then(|| skill.matched(stage, probability, values))?
    }

    fn by_meaning(&self, vector: &[f32]) -> Vec<f32> {
        self.weights.probabilities(&features::of_meaning(vector), self.by_wording.len())
    }

    fn best(&self, by_meaning: Option<&[f32]>) -> Option<(&Candidate<'_>, f32)> {
        let judged = self.candidates.iter().map(|candidate| {
            let evidence = candidate.fit.evidence(candidate.class, &self.by_wording, by_meaning, self.weights);
            (candidate, self.weights.probabilities(&evidence, 2)[1])
        });
        judged.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
