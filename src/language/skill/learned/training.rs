//! Trains the learned stage from labelled messages. The same messages, skills and vectors give the same weights.

use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::super::cover::Cover;
use super::super::message::Message;
use super::super::{Match, Situation, Skills, for_embedding};
use super::features::{self, AGENT, Fit};
use super::weights::{Feature, Features, Row, Weights, softmax};
use super::{Guess, LEAST_HOPE};

/// The judge learns from what the first two regressions say of messages that they were not trained on. So the messages
/// are dealt into this many parts, and each is left out in turn.
const FOLDS: usize = 5;
/// The sessions and agents that the messages suppose.
const SESSIONS: [&str; 11] =
    ["default", "ppt", "翻译", "周报", "爬虫", "論文", "infra", "blog", "docs", "前端", "小说"];
const AGENTS: [&str; 3] = ["omp", "claude", "codex"];

const WORDING: Descent = Descent { passes: 10, first_step: 2.0, least_weight: 0.15 };
const MEANING: Descent = Descent { passes: 8, first_step: 3.0, least_weight: 0.0 };
const JUDGE: Descent = Descent { passes: 80, first_step: 0.03, least_weight: 0.0 };

/// Labelled messages, and the classes that they fall into. The first class is `agent`.
pub struct Lessons {
    classes: Vec<String>,
    /// Each message with the number of its class.
    messages: Vec<(String, usize)>,
}

/// A weights file, with how it routes messages that it was not trained on.
pub struct Trained {
    pub weights: Vec<u8>,
    pub report: String,
}

/// The settings of one stochastic gradient descent. Smaller weights than `least_weight` are not kept.
struct Descent {
    passes: usize,
    first_step: f32,
    least_weight: f32,
}

/// A message, as training needs it again and again.
struct Sample<'a> {
    text: &'a str,
    class: usize,
    vector: &'a [f32],
    wording: Features,
    meaning: Features,
    /// Its words that its skill's file does not have.
    strange_words: Vec<Feature>,
    by_words: Option<Match>,
}

impl Lessons {
    /// Parses files in which a line in brackets names the class of the lines below, whose messages ` | ` parts.
    pub fn parse(files: &[String]) -> Result<Lessons, String> {
        let (mut classes, mut messages) = (vec!["agent".to_owned()], BTreeMap::new());
        for file in files {
            let mut class = None;
            for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
                if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                    classes.extend((!classes.iter().any(|known| known == name)).then(|| name.to_owned()));
                    class = classes.iter().position(|known| known == name);
                    continue;
                }
                let class = class.ok_or(format!("put a line such as [agent] before `{line}`"))?;
                for text in line.split(" | ") {
                    if let Some(other) = messages.insert(text.to_owned(), class).filter(|other| *other != class) {
                        return Err(format!("`{text}` is under both [{}] and [{}]", classes[other], classes[class]));
                    }
                }
            }
        }
        Ok(Lessons { classes, messages: messages.into_iter().collect() })
    }

    /// Returns the texts whose vectors `train` needs, in the order that it needs them.
    pub fn texts(&self) -> Vec<String> {
        self.messages.iter().map(|(text, _)| for_embedding(text)).collect()
    }

    fn digest(&self) -> String {
        let lines = self.messages.iter().map(|(text, class)| format!("{text}\t{}\n", self.classes[*class]));
        hex::encode(&Sha256::digest(lines.collect::<String>())[..8])
    }

    pub fn train(&self, skills: &Skills, vectors: &[Vec<f32>], model_id: &str) -> Result<Trained, String> {
        if let Some(class) = self.classes[AGENT + 1..].iter().find(|class| skills.of_class(class).is_none()) {
            return Err(format!("[{class}] is no built-in skill"));
        }
        let sessions = SESSIONS.map(|name| (name.to_owned(), String::new()));
        let situation = Situation {
            sessions: &sessions,
            current: "default",
            agents: &AGENTS,
            turn_running: true,
            has_media: true,
            schedules: &[],
            today: jiff::civil::date(2026, 12, 25),
        };
        let sample = |at: usize| self.sample(at, &vectors[at], skills, &situation);
        let mut samples: Vec<Sample> = (0..vectors.len()).map(sample).collect();
        fastrand::Rng::with_seed(1).shuffle(&mut samples);
        let file = |rows| Weights::write(&self.digest(), model_id, &self.classes, rows);

        let without = |fold| samples.iter().enumerate().filter(move |(at, _)| at % FOLDS != fold).map(|(_, it)| it);
        let folds: Vec<Vec<Row>> = (0..FOLDS).map(|fold| self.rank(without(fold).collect())).collect();
        let unjudged: Vec<_> = folds.iter().cloned().map(file).collect();
        let judge = judge(&guesses(&samples, &unjudged, skills, &situation));
        let judged: Vec<_> = folds.into_iter().map(|rows| file([rows, judge.clone()].concat())).collect();
        let report = self.report(&guesses(&samples, &judged, skills, &situation));
        Ok(Trained { weights: file([self.rank(samples.iter().collect()), judge].concat()), report })
    }

    fn sample<'a>(&'a self, at: usize, vector: &'a [f32], skills: &Skills, situation: &Situation) -> Sample<'a> {
        let (text, class) = &self.messages[at];
        let message = Message::loose(text);
        let hits = skills.hits(&message);
        let skill = skills.of_class(&self.classes[*class]);
        let cover = skill.and_then(|skill| Cover::with_blockers(skills, skill, &message, &hits, situation));
        Sample {
            text,
            class: *class,
            vector,
            wording: features::of_wording(skills, &message, &hits, situation),
            meaning: features::of_meaning(vector),
            strange_words: cover.map_or(Vec::new(), |cover| Fit::new(&cover, &message).strange_words().collect()),
            by_words: skills.by_words(text, situation),
        }
    }

    /// Trains the two regressions that rank the skills, and notes the words that each skill has been seen with.
    fn rank(&self, samples: Vec<&Sample>) -> Vec<Row> {
        let seen = samples.iter().flat_map(|it| it.strange_words.iter().map(|word| word.row(it.class, 1.0)));
        let mut rows: Vec<Row> = seen.collect::<BTreeSet<_>>().into_iter().collect();
        rows.extend(WORDING.fit(samples.iter().map(|it| (&it.wording, it.class)), self.classes.len()));
        rows.extend(MEANING.fit(samples.iter().map(|it| (&it.meaning, it.class)), self.classes.len()));
        rows
    }

    /// Says how the whole cascade routes the messages, each by weights that were trained without it.
    fn report(&self, guesses: &[(&Sample, Option<Guess>)]) -> String {
        let for_agent = guesses.iter().filter(|(sample, _)| sample.class == AGENT).count();
        let mut lines = Vec::new();
        for (title, has_model) in [("Without the model", false), ("With the model", true)] {
            let (mut right, mut taken) = (0, Vec::new());
            for (sample, guess) in guesses {
                let decide = |guess: &Guess| {
                    let is_hopeful = guess.best(None).is_some_and(|(_, probability)| probability >= LEAST_HOPE);
                    guess.decide((has_model && is_hopeful).then_some(sample.vector))
                };
                let Some(found) = sample.by_words.clone().or_else(|| guess.as_ref().and_then(decide)) else { continue };
                right += usize::from(self.classes[sample.class].split(' ').next() == Some(&found.skill));
                if sample.class == AGENT {
                    taken.push(format!("  {} ({}, {})", sample.text, found.skill, found.stage.name()));
                }
            }
            let commands = guesses.len() - for_agent;
            lines.push(format!(
                "{title}: {right} of {commands} commands right, {} of {for_agent} others taken",
                taken.len()
            ));
            lines.extend(taken);
        }
        lines.join("\n")
    }
}

/// Guesses at each message that its words do not settle, by the weights of the fold that left it out.
fn guesses<'a>(
    samples: &'a [Sample<'a>],
    folds: &'a [Vec<u8>],
    skills: &'a Skills,
    situation: &Situation,
) -> Vec<(&'a Sample<'a>, Option<Guess<'a>>)> {
    let guess = |(sample, fold): (&'a Sample<'a>, &'a Vec<u8>)| match sample.by_words {
        Some(_) => (sample, None),
        None => (sample, skills.guess_by(Weights::read(fold), sample.text, situation)),
    };
    samples.iter().zip(folds.iter().cycle()).map(guess).collect()
}

/// Trains the regression that says whether a candidate is right, once without the meaning and once with it.
fn judge(guesses: &[(&Sample, Option<Guess>)]) -> Vec<Row> {
    let mut cases = Vec::new();
    for (sample, guess) in guesses.iter().filter_map(|(sample, guess)| Some((sample, guess.as_ref()?))) {
        let by_meaning = guess.by_meaning(sample.vector);
        for candidate in &guess.candidates {
            for by_meaning in [None, Some(&by_meaning[..])] {
                let evidence = candidate.fit.evidence(candidate.class, &guess.by_wording, by_meaning, guess.weights);
                cases.push((evidence, usize::from(candidate.class == sample.class)));
            }
        }
    }
    JUDGE.fit(cases.iter().map(|(evidence, is_right)| (evidence, *is_right)), 2)
}

impl Descent {
    /// Fits a logistic regression. The steps shrink to nothing, and the few passes keep the weights from overfitting.
    fn fit<'a>(&self, cases: impl Iterator<Item = (&'a Features, usize)>, classes: usize) -> Vec<Row> {
        // Where each feature's weights begin.
        let mut places = BTreeMap::new();
        let mut place = |feature: Feature| {
            let next = places.len() * classes;
            *places.entry(feature).or_insert(next)
        };
        let mut cases: Vec<(Vec<(usize, f32)>, usize)> = cases
            .map(|(features, class)| (features.iter().map(|(it, amount)| (place(*it), *amount)).collect(), class))
            .collect();
        let (mut weights, mut random) = (vec![0.0; places.len() * classes], fastrand::Rng::with_seed(1));
        for pass in 0..self.passes {
            random.shuffle(&mut cases);
            for (at, (features, right)) in cases.iter().enumerate() {
                let done = (pass as f32 + at as f32 / cases.len() as f32) / self.passes as f32;
                descend(&mut weights, features, *right, classes, self.first_step * (1.0 - done));
            }
        }
        let all = places
            .into_iter()
            .flat_map(|(feature, place)| (0..classes).map(move |class| (feature, class, place + class)));
        let kept = all.filter(|(_, _, at)| weights[*at].abs() > self.least_weight);
        kept.map(|(feature, class, at)| feature.row(class, weights[at])).collect()
    }
}

/// Takes one step for one case. A class that is nearly right already is left alone, which keeps the weights sparse.
fn descend(weights: &mut [f32], features: &[(usize, f32)], right: usize, classes: usize, step: f32) {
    let mut errors = vec![0.0; classes];
    let scores = &mut errors[..];
    for &(place, amount) in features {
        // Training is run from unoptimised builds, where this loop is several times as fast as an iterator.
        let mut class = 0;
        while class < classes {
            scores[class] += weights[place + class] * amount;
            class += 1;
        }
    }
    softmax(scores);
    errors[right] -= 1.0;
    for (class, error) in errors.into_iter().enumerate().filter(|(_, error)| error.abs() > 0.003) {
        for &(place, amount) in features {
            weights[place + class] -= step * error * amount;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::weights::BUILT_IN;
    use super::*;

    #[test]
    fn the_weights_were_trained_on_the_messages_as_they_are_now() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/skills/learned")).unwrap();
        let files = folder.map(|entry| entry.unwrap().path()).filter(|file| file.extension() == Some("txt".as_ref()));
        let files: Vec<_> = files.map(|file| std::fs::read_to_string(file).unwrap()).collect();
        let digest = Lessons::parse(&files).unwrap().digest();
        assert_eq!(BUILT_IN.messages_digest(), Some(&*digest), "train again: `cargo run -- train skills`");
    }

    #[test]
    fn a_message_has_one_class() {
        let fault = |file: &str| Lessons::parse(&[file.to_owned()]).err().unwrap();
        assert_eq!(fault("[stop]\n停 | 别\n[agent]\n别"), "`别` is under both [stop] and [agent]");
        assert!(fault("停").contains("[agent]"));
    }

    #[test]
    fn a_descent_learns_which_feature_goes_with_which_class_and_always_the_same() {
        let case = |word| vec![(Feature::of([word]), 0.7), (Feature::of(["both"]), 0.7)];
        let cases = [(case("a"), 0), (case("b"), 1), (case("c"), 2)];
        let fit = || Weights::write("", "", &[], WORDING.fit(cases.iter().map(|(it, class)| (it, *class)), 3));
        let file = fit();
        assert!(cases.iter().all(|(case, class)| Weights::read(&file).probabilities(case, 3)[*class] > 0.7));
        assert_eq!(file, fit());
    }
}
