//! How often `wecrew files search` finds the passage that answers a question. `docs/search.md` describes the sets.

#[path = "support/wecrew.rs"]
mod wecrew;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use self::wecrew::Wecrew;

#[derive(Parser)]
struct Arguments {
    /// Has a folder for each set, with corpus.jsonl and questions.jsonl
    folder: PathBuf,
    /// Only these sets
    sets: Vec<String>,
    /// Keep the homes in this folder, so that a corpus is embedded only once
    #[arg(long, value_name = "FOLDER")]
    homes: Option<PathBuf>,
    /// Leave out the runs with the model
    #[arg(long)]
    keywords_only: bool,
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

#[derive(Deserialize)]
struct Passage {
    file: String,
    text: String,
}

fn main() -> Result<()> {
    let Arguments { folder, mut sets, homes, keywords_only, .. } = Arguments::parse();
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
    println!("| set | search | all questions | 1st, 3rd, … | 2nd, 4th, … |\n|---|---|---|---|---|");
    for set in sets {
        let questions: Vec<Question> = read_lines(&folder.join(&set).join("questions.jsonl"))?;
        let place = write_corpus(&folder.join(&set).join("corpus.jsonl"), &homes)?;
        let mut runs = vec![("keywords", Wecrew::without_model(&place.join("home")))];
        if !keywords_only {
            runs.push(("hybrid", Wecrew::with_model(&place.join("home"))?));
        }
        for (search, wecrew) in runs {
            wecrew.add(&place.join("files"))?;
            let ranks = ranks(&wecrew, &questions)?;
            let [all, first, second] =
                [(0, 1), (0, 2), (1, 2)].map(|(skip, step)| hits(ranks.iter().skip(skip).step_by(step)));
            println!("| {set} | {search} | {all} | {first} | {second} |");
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

/// For each question, the place of the first passage that is from the right document and holds an answer.
fn ranks(wecrew: &Wecrew, questions: &[Question]) -> Result<Vec<Option<usize>>> {
    let found = wecrew.search::<Passage>(&questions.iter().map(|question| &*question.q).collect::<Vec<_>>())?;
    let rank = |(question, (_, passages)): (&Question, (_, Vec<Passage>))| {
        let has_answer = |passage: &Passage| question.answers.iter().any(|answer| passage.text.contains(answer));
        passages.iter().position(|passage| passage.file == file_name(&question.doc) && has_answer(passage))
    };
    Ok(questions.iter().zip(found).map(rank).collect())
}

fn hits<'a>(ranks: impl Iterator<Item = &'a Option<usize>> + Clone) -> String {
    let within = |k| ranks.clone().flatten().filter(|rank| **rank < k).count() as f64 / ranks.clone().count() as f64;
    format!("{:.1} / {:.1}", 100.0 * within(1), 100.0 * within(5))
}
