//! Measures how often a prompt lacks the passage that it needs, and how often it gets material that it does not:
//!
//!     cargo bench --bench briefing -- MESSAGES.jsonl SET...
//!
//! A set is a folder as for the retrieval benchmark; its first documents and wecrew's own manual make the library. The
//! messages are `{"text", "intent"}` lines, of which those for the `agent` count as unrelated to any file.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
#[path = "support/wecrew.rs"]
mod wecrew;

use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use self::wecrew::{Search, Wecrew};

const DOCUMENTS: usize = 12;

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
struct Message {
    text: String,
    intent: String,
}

#[derive(Deserialize)]
struct Brief {
    text: String,
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [messages, sets @ ..] = &arguments[..] else { panic!("usage: MESSAGES.jsonl SET...") };
    let messages: Vec<Message> = lines_of(&fs::read_to_string(messages).unwrap());
    let unrelated: Vec<_> = messages.iter().filter(|line| line.intent == "agent").map(|line| &*line.text).collect();
    for set in sets {
        [Search::Hybrid, Search::Reranked].into_iter().for_each(|search| measure(Path::new(set), search, &unrelated));
    }
}

fn measure(set: &Path, search: Search, unrelated: &[&str]) {
    let (scratch, read) = (tempfile::tempdir().unwrap(), |name| fs::read_to_string(set.join(name)).unwrap());
    let (files, mut documents) = (scratch.path().join("files"), lines_of::<Document>(&read("corpus.jsonl")));
    documents.truncate(DOCUMENTS);
    fs::create_dir(&files).unwrap();
    (1..)
        .zip(&documents)
        .for_each(|(number, document)| fs::write(files.join(format!("{number}.txt")), &document.text).unwrap());
    for page in ["README.zh.md", "docs/guides/sessions.md"] {
        fs::write(
            files.join(page.replace('/', "-")),
            fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap(),
        )
        .unwrap();
    }
    let wecrew = Wecrew::new(&scratch.path().join("home"), search).unwrap();
    wecrew.add(&files).unwrap();

    let mut questions: Vec<Question> = lines_of(&read("questions.jsonl"));
    questions.retain(|question| documents.iter().any(|document| document.id == question.doc));
    let asked: Vec<_> = questions.iter().map(|question| &*question.q).collect();
    for (occasion, arguments) in
        [("a new subject", &["files", "brief"][..]), ("right after a file", &["files", "brief", "--follow-up"])]
    {
        let briefs = wecrew.converse(arguments, &[&asked[..], unrelated].concat()).unwrap();
        let briefs: Vec<Brief> = briefs.into_iter().map(|(_, brief)| brief).collect();
        let (related, others) = briefs.split_at(asked.len());
        let lacks_answer = |(brief, question): &(&Brief, &Question)| {
            !question.answers.iter().any(|answer| brief.text.contains(answer))
        };
        let missed = related.iter().zip(&questions).filter(lacks_answer).count();
        let added = others.iter().filter(|brief| !brief.text.is_empty()).count();
        let name = set.file_name().unwrap().display();
        println!(
            "{name}, {search:?}, {occasion}: answer missing {missed} of {}; material added to {added} of {} unrelated",
            asked.len(),
            others.len()
        );
    }
}

fn lines_of<T: DeserializeOwned>(text: &str) -> Vec<T> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
