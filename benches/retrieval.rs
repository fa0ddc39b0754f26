//! How often `wecrew files search` finds the passage that answers a question.
//! `docs/maintainers/figures.md` describes the sets.

#[path = "support/wecrew.rs"]
mod wecrew;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use self::wecrew::{Search, Wecrew};

#[derive(Parser)]
struct Arguments {
    /// Has a folder for each set, with corpus.jsonl and questions.jsonl
    folder: PathBuf,
    /// Only these sets
    sets: Vec<String>,
    /// Keep the homes in this folder, so that a corpus is embedded only once
    #[arg(long, value_name = "FOLDER")]
    homes: Option<PathBuf>,
    /// The kinds of search to measure
    #[arg(long, value_delimiter = ',', default_value = "keywords,hybrid,reranked")]
    searches: Vec<Search>,
    /// Also count the questions for which another wecrew binary gives the same five passages in the same order
    #[arg(long, value_name = "BINARY")]
    against: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

#[derive(Deserialize)]
struct Document {
    id: String,
    text: String,
}

#[derive(Deserialize)]
struct Question {
    q: String,
    doc: String,
    answers: Vec<String>,
}

#[derive(Deserialize, PartialEq)]
struct Passage {
    file: String,
    text: String,
}

fn main() -> Result<()> {
    let Arguments { folder, mut sets, homes, searches, against, .. } = Arguments::parse();
    if sets.is_empty() {
        let entries = fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?.flatten();
        let found = entries.filter(|entry| entry.path().join("corpus.jsonl").exists());
        sets = found.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        sets.sort();
    }
    ensure!(!sets.is_empty(), "no folder in {} has a corpus.jsonl", folder.display());
    let scratch = tempfile::tempdir()?;
    let homes = std::path::absolute(homes.as_deref().unwrap_or(scratch.path()))?;

    println!("hit@1 / hit@5, in percent\n");
    println!("| set | search | all questions | 1st, 3rd, … | 2nd, 4th, … | p50, p95, slowest | the same |");
    println!("|---|---|---|---|---|---|---|");
    for set in sets {
        let questions: Vec<Question> = read_lines(&folder.join(&set).join("questions.jsonl"))?;
        ensure!(questions.len() > 1, "{set} needs at least two questions");
        let place = write_corpus(&folder.join(&set).join("corpus.jsonl"), &homes)?;
        let texts: Vec<_> = questions.iter().map(|question| question.q.as_str()).collect();
        let ask = |wecrew: Wecrew| -> Result<(Vec<Duration>, Vec<Vec<Passage>>)> {
            wecrew.add(&place.join("files"))?;
            Ok(wecrew.search(&texts)?.into_iter().unzip())
        };
        for &search in &searches {
            let (mut times, found) = ask(Wecrew::new(&place.join("home"), search)?)?;
            let ranks: Vec<_> = questions.iter().zip(&found).map(|(question, found)| rank(question, found)).collect();
            let [all, first, second] =
                [(0, 1), (0, 2), (1, 2)].map(|(skip, step)| hits(ranks.iter().skip(skip).step_by(step)));
            // The first question also waits for the start.
            times.remove(0);
            times.sort();
            let times = [50, 95, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
            let mut same = String::new();
            if let Some(program) = against.as_ref().filter(|_| search != Search::Reranked) {
                let mut other = Wecrew::new(&place.join("other-home"), search)?;
                other.program = program.clone();
                let count = ask(other)?.1.iter().zip(&found).filter(|(theirs, ours)| theirs == ours).count();
                same = format!("{count} of {}", found.len());
            }
            println!("| {set} | {search:?} | {all} | {first} | {second} | {times:.0?} | {same} |");
        }
    }
    Ok(())
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let read = || anyhow::Ok(fs::read_to_string(path)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Sets with the same corpus share a place.
fn write_corpus(corpus: &Path, homes: &Path) -> Result<PathBuf> {
    let documents: Vec<Document> = read_lines(corpus)?;
    let place = homes.join(short_hash(&fs::read(corpus)?));
    fs::create_dir_all(place.join("files"))?;
    for document in documents {
        fs::write(place.join("files").join(file_name(&document.id)), document.text)?;
    }
    Ok(place)
}

/// An id may hold anything, and must not give the answer away.
fn file_name(id: &str) -> String {
    format!("{}.txt", short_hash(id.as_bytes()))
}

fn short_hash(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..8])
}

/// The place of the first passage that is from the right document and holds an answer.
fn rank(question: &Question, passages: &[Passage]) -> Option<usize> {
    let has_answer = |passage: &Passage| question.answers.iter().any(|answer| passage.text.contains(answer));
    passages.iter().position(|passage| passage.file == file_name(&question.doc) && has_answer(passage))
}

fn hits<'a>(ranks: impl Iterator<Item = &'a Option<usize>> + Clone) -> String {
    let within = |k| ranks.clone().flatten().filter(|rank| **rank < k).count() as f64 / ranks.clone().count() as f64;
    format!("{:.1} / {:.1}", 100.0 * within(1), 100.0 * within(5))
}
