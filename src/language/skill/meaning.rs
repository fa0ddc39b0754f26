//! Matches the user's own skills by the meaning of their examples, which are too few to learn from. The caller does the
//! embedding.

use super::cover::{Cover, Kind};
use super::message::Message;
use super::wording::opening;
use super::{Match, Situation, Skill, Skills, Stage};
use crate::base::segment::simplify;

const MOST_ATOMS: usize = 22;
/// By how much a skill's nearest example must beat the nearest message for the agent.
const MARGIN: f32 = 0.1;

/// A skill that the message's words do not rule out.
struct Candidate<'a> {
    skill: &'a Skill,
    values: Vec<Option<String>>,
    least_cosine: f32,
}

impl Skills {
    /// Whether a vector could make one of the user's skills fire.
    pub fn might_be_by_meaning(&self, text: &str, situation: &Situation) -> bool {
        !self.candidates(text, situation).is_empty()
    }

    /// Returns the texts whose vectors `by_meaning` needs, in the order that it needs them.
    pub fn example_texts(&self) -> Vec<String> {
        self.examples().map(|(_, text)| for_embedding(text)).collect()
    }

    /// Matches the skill whose example is nearest in meaning, if it is near enough. All vectors are of unit length.
    pub fn by_meaning(
        &self,
        text: &str,
        vector: &[f32],
        example_vectors: &[Vec<f32>],
        situation: &Situation,
    ) -> Option<Match> {
        // They may be from before a reload.
        if example_vectors.len() != self.examples().count() {
            return None;
        }
        let cosine = |other: &Vec<f32>| vector.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
        let scored: Vec<_> = self.examples().map(|(skill, _)| skill).zip(example_vectors.iter().map(cosine)).collect();
        let for_the_agent = scored.iter().filter(|(skill, _)| skill.is_none()).map(|(_, score)| *score);
        let for_the_agent = for_the_agent.fold(0.0, f32::max);
        let nearest = scored.iter().filter_map(|(skill, score)| Some(((*skill)?, *score)));
        let (skill, score) = nearest.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let candidate = self.candidates(text, situation).into_iter().find(|found| found.skill.name == skill.name)?;
        let is_sure = score >= candidate.least_cosine && score >= for_the_agent + MARGIN;
        is_sure.then(|| skill.matched(Stage::Semantic, score, &candidate.values))?
    }

    /// Returns all examples, each with its skill. A counter-example has none.
    fn examples(&self) -> impl Iterator<Item = (Option<&Skill>, &String)> {
        let own = self.skills.iter().flat_map(|skill| {
            let examples = skill.examples.iter().map(move |text| (Some(skill), text));
            examples.chain(skill.counter_examples.iter().map(|text| (None, text)))
        });
        own.chain(self.counter_examples.iter().map(|text| (None, text)))
    }

    fn candidates(&self, text: &str, situation: &Situation) -> Vec<Candidate<'_>> {
        let text = text.trim();
        let message = Message::new(opening(text));
        if message.typed.len() < text.len() || !(2..=MOST_ATOMS).contains(&message.atoms.len()) {
            return Vec::new();
        }
        let hits = self.lexicon.hits(&message);
        let skills =
            self.skills.iter().filter(|skill| skill.is_users && !skill.examples.is_empty() && skill.can_run(situation));
        let candidates = skills.filter_map(|skill| {
            let cover = Cover::new(self, skill, &message, &hits, situation)?;
            skill.matched(Stage::Semantic, 0.0, &cover.values)?;
            Some(Candidate { skill, least_cosine: least_cosine(&cover)?, values: cover.values })
        });
        candidates.collect()
    }
}

/// Returns the similarity that the skill needs in order to fire, or `None` if it must not. The model barely tells
/// "重启" from "重启路由器", so the less the words account for, the nearer the meaning must be.
fn least_cosine(cover: &Cover) -> Option<f32> {
    let (skill, leftovers) = (cover.skill, cover.leftovers());
    let count = |kind| leftovers.iter().filter(|word| word.kind == kind).count();
    // A skill may have examples alone, and then knows no word of any message.
    if skill.keywords.is_empty() {
        return Some(0.85);
    }
    if count(Kind::Identifier) > 0 || count(Kind::Thing) > usize::from(!skill.is_risky()) || cover.evidence() == 0 {
        return None;
    }
    let base = match (skill.is_risky(), cover.has_keywords()) {
        (true, _) => 0.9,
        (false, true) => 0.75,
        (false, false) => 0.8,
    };
    Some(base + 0.05 * count(Kind::Thing) as f32 + 0.01 * count(Kind::Plain) as f32)
}

/// Returns a message in the form in which it is embedded.
pub fn for_embedding(text: &str) -> String {
    simplify(text).trim_matches(|c: char| !c.is_alphanumeric()).to_owned()
}
