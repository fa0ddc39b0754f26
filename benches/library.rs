//! How fast the library takes in a PDF, and answers as it grows.
//!
//! The text is made up: Chinese words drawn by their frequency in jieba's dictionary. The vectors are random and
//! written straight into the database, as embedding 100,000 chunks takes hours. Questions go through the real model.
//! A query's time is the round trip of a line through `wecrew files search`.

#[path = "support/wecrew.rs"]
mod wecrew;

use std::fmt::Write;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use fastrand::Rng;
use rusqlite::{Connection, params};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use self::wecrew::{Search, Wecrew};

const PAGES: usize = 200;
const CHUNKS_PER_FILE: usize = 500;
/// With the overlap, one paragraph makes one chunk.
const PARAGRAPH_CHARS: usize = 370;
const PIECES_PER_CHUNK: usize = 3;
const DIMENSIONS: usize = 384;
const QUESTIONS: usize = 200;
/// The binaries take this many turns each, so that a busy moment does not fall on one alone.
const ROUNDS: usize = 3;

#[derive(Parser)]
struct Arguments {
    /// The sizes of library to measure, in chunks, from small to large
    #[arg(default_values_t = [10_000, 100_000])]
    sizes: Vec<usize>,
    /// Measure another wecrew binary side by side, on the same files, vectors and questions
    #[arg(long, value_name = "BINARY")]
    against: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

/// One binary with a library of its own.
struct Contestant {
    name: &'static str,
    home: PathBuf,
    keywords: Wecrew,
    hybrid: Wecrew,
}

#[derive(Deserialize, PartialEq)]
struct Passage {
    text: String,
}

/// What one binary did with the questions, over all rounds.
#[derive(Default)]
struct Timing {
    /// A round's first question also loads the dictionary, the index, and the model and vectors if there are any.
    firsts: Vec<Duration>,
    others: Vec<Duration>,
    /// The time that `wecrew embed` takes for the vectors of the same questions.
    embedding: Vec<Duration>,
    found: Vec<Vec<Passage>>,
}

fn main() -> Result<()> {
    let Arguments { sizes, against, .. } = Arguments::parse();
    let (scratch, mut author) = (tempfile::tempdir()?, Author::new());
    measure_pdf(scratch.path(), &mut author)?;

    fs::write(scratch.path().join("first.txt"), author.sentence())?;
    let mut contestants = vec![Contestant::new("this", scratch.path(), None)?];
    if let Some(program) = &against {
        contestants.push(Contestant::new("other", scratch.path(), Some(program))?);
    }
    println!(
        "| chunks | binary | adding, a chunk | search | first, p50, p95, the model's part | the same best, best five |"
    );
    println!("|---|---|---|---|---|---|");
    let mut chunks = 1;
    for size in sizes {
        let (folder, files) =
            (scratch.path().join(size.to_string()), size.saturating_sub(chunks).div_ceil(CHUNKS_PER_FILE));
        let questions = write_files(&folder, files, &mut author)?;
        let added = contestants.iter().map(|contestant| contestant.add(&folder)).collect::<Result<Vec<_>>>()?;
        chunks += added[0].0;
        for search in [Search::Keywords, Search::Hybrid] {
            let mut timings: Vec<_> = contestants.iter().map(|_| Timing::default()).collect();
            for _ in 0..ROUNDS {
                for (Contestant { keywords, hybrid, .. }, timing) in contestants.iter().zip(&mut timings) {
                    timing.round(if search == Search::Hybrid { hybrid } else { keywords }, &questions)?;
                    if search == Search::Hybrid {
                        timing.embed(hybrid, &questions)?;
                    }
                }
            }
            for ((Contestant { name, .. }, timing), (_, adding)) in contestants.iter().zip(&timings).zip(&added) {
                let (times, same) = (timing.summary(), timing.agreement(&timings[0]));
                println!(
                    "| {chunks} | {name} | {adding:.2?} | {search:?} | {times:.1?} | {same:?} of {} |",
                    questions.len()
                );
            }
        }
    }
    println!("\nTargets at 100,000 chunks: a p95 of 10 ms for keywords, and 50 ms for hybrid search.");
    Ok(())
}

impl Contestant {
    fn new(name: &'static str, scratch: &Path, program: Option<&Path>) -> Result<Contestant> {
        let home = scratch.join(name);
        let (mut keywords, mut hybrid) = (Wecrew::new(&home, Search::Keywords)?, Wecrew::new(&home, Search::Hybrid)?);
        if let Some(program) = program {
            (keywords.program, hybrid.program) = (program.to_owned(), program.to_owned());
        }
        // This makes the database name the model.
        hybrid.add(&scratch.join("first.txt"))?;
        Ok(Contestant { name, home, keywords, hybrid })
    }

    /// Returns how many chunks were added, and the time for each.
    fn add(&self, folder: &Path) -> Result<(usize, Duration)> {
        let start = Instant::now();
        self.keywords.add(folder)?;
        let (time, chunks) = (start.elapsed(), write_random_vectors(&self.home)?);
        Ok((chunks, time / chunks as u32))
    }
}

impl Timing {
    fn round(&mut self, wecrew: &Wecrew, questions: &[String]) -> Result<()> {
        let answers = wecrew.search(&questions.iter().map(String::as_str).collect::<Vec<_>>())?;
        let (times, found): (Vec<_>, Vec<_>) = answers.into_iter().unzip();
        ensure!(!found.iter().any(Vec::is_empty), "a question found nothing");
        self.firsts.push(times[0]);
        self.others.extend(&times[1..]);
        self.found = found;
        Ok(())
    }

    fn embed(&mut self, wecrew: &Wecrew, questions: &[String]) -> Result<()> {
        let lines: Vec<_> = questions.iter().map(|question| json!({"queries": [question]}).to_string()).collect();
        let answers =
            wecrew.converse::<IgnoredAny>(&["embed"], &lines.iter().map(String::as_str).collect::<Vec<_>>())?;
        self.embedding.extend(answers.iter().skip(1).map(|(time, _)| time));
        Ok(())
    }

    /// The median first question, the median and p95 of the others, and the median embedding.
    fn summary(&self) -> [Duration; 4] {
        [(&self.firsts, 50), (&self.others, 50), (&self.others, 95), (&self.embedding, 50)].map(|(times, percent)| {
            let mut times = times.clone();
            times.sort();
            times.get(times.len() * percent / 100).copied().unwrap_or_default()
        })
    }

    /// For how many questions both have the same best passage, and the same five in the same order.
    fn agreement(&self, other: &Timing) -> [usize; 2] {
        let pairs = || self.found.iter().zip(&other.found);
        [1, 5].map(|most| pairs().filter(|(ours, theirs)| ours.iter().take(most).eq(theirs.iter().take(most))).count())
    }
}

fn measure_pdf(scratch: &Path, author: &mut Author) -> Result<()> {
    let pages: Vec<_> = (0..PAGES).map(|_| author.paragraph(1000)).collect();
    let path = scratch.join("book.pdf");
    fs::write(&path, pdf(&pages)?)?;
    let mut times = Vec::new();
    for run in 0..3 {
        let (wecrew, start) = (Wecrew::new(&scratch.join(format!("pdf-{run}")), Search::Keywords)?, Instant::now());
        wecrew.add(&path)?;
        times.push(start.elapsed());
        let words: String = pages[PAGES - 1].chars().take(20).collect();
        let (_, found) = &wecrew.search::<serde_json::Value>(&[&words])?[0];
        ensure!(
            found.first().is_some_and(|passage| passage.to_string().contains(&words)),
            "the last page is not found"
        );
    }
    println!("A PDF of {PAGES} pages with 1,000 characters each, from a cold start to searchable by keywords:");
    println!("{times:.2?} (target: 2 s)\n");
    Ok(())
}

/// Returns questions, each a sentence out of the files.
fn write_files(folder: &Path, files: usize, author: &mut Author) -> Result<Vec<String>> {
    ensure!(files > 0, "each size must exceed the one before");
    fs::create_dir(folder)?;
    let mut questions = Vec::new();
    for number in 0..files {
        let paragraphs: Vec<_> = (0..CHUNKS_PER_FILE).map(|_| author.paragraph(PARAGRAPH_CHARS)).collect();
        let sentences = paragraphs.iter().filter_map(|paragraph| paragraph.split('。').next());
        questions.extend(sentences.take(QUESTIONS.div_ceil(files)).map(str::to_owned));
        fs::write(folder.join(format!("{number}.txt")), paragraphs.join("\n"))?;
    }
    Ok(questions)
}

/// Returns how many chunks had none. A chunk's text seeds its vectors, so they are the same in every library.
fn write_random_vectors(home: &Path) -> Result<usize> {
    let mut database = Connection::open(home.join("wecrew.db"))?;
    let database = database.transaction()?;
    let model: String = database.query_row("SELECT model FROM vectors LIMIT 1", [], |row| row.get(0))?;
    let lacking = "SELECT id, text FROM chunks WHERE id NOT IN (SELECT chunk FROM vectors)";
    let lacking: Vec<(i64, String)> =
        database.prepare(lacking)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    // Random bytes spread 74 about zero, so this makes vectors of length 1.
    let scale = 1.0 / (74.0 * (DIMENSIONS as f32).sqrt());
    for (chunk, text) in &lacking {
        let mut random = Rng::with_seed(BuildHasherDefault::<DefaultHasher>::default().hash_one(text));
        let mut pieces = [[0; 4 + DIMENSIONS]; PIECES_PER_CHUNK];
        for piece in &mut pieces {
            random.fill(piece);
            piece[..4].copy_from_slice(&scale.to_le_bytes());
        }
        database.execute("INSERT INTO vectors VALUES (?, ?, ?)", params![chunk, model, pieces.as_flattened()])?;
    }
    database.execute("UPDATE documents SET model = ?, embedded = chunks", [model])?;
    database.commit()?;
    Ok(lacking.len())
}

struct Author {
    random: Rng,
    /// Each as often as it is to be drawn.
    words: Vec<&'static str>,
}

impl Author {
    /// jieba does not list its words, so this asks it about characters and about pairs of the common ones.
    fn new() -> Author {
        let jieba = jieba_rs::Jieba::new();
        let counted = |word: String| jieba.has_word(&word).then(|| (jieba.suggest_freq(&word), word));
        let mut counts: Vec<_> = ('\u{4e00}'..='\u{9fa5}').map(String::from).filter_map(counted).collect();
        counts.sort_by(|a, b| b.cmp(a));
        let common: Vec<_> = counts.iter().take(2000).map(|(_, word)| word.clone()).collect();
        counts.extend(common.iter().flat_map(|a| common.iter().map(move |b| a.clone() + b)).filter_map(counted));
        let words = counts.into_iter().flat_map(|(count, word)| std::iter::repeat_n(&*word.leak(), count.div_ceil(20)));
        Author { random: Rng::with_seed(1), words: words.collect() }
    }

    fn sentence(&mut self) -> String {
        (0..self.random.usize(8..20)).map(|_| self.words[self.random.usize(..self.words.len())]).chain(["。"]).collect()
    }

    fn paragraph(&mut self, chars: usize) -> String {
        std::iter::repeat_with(|| self.sentence().chars().collect::<Vec<_>>()).flatten().take(chars).collect()
    }
}

/// In a standard Chinese font, which a PDF need not embed.
fn pdf(pages: &[String]) -> Result<String> {
    let kids: Vec<_> = (0..pages.len()).map(|page| format!("{} 0 R", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Count {} /Kids [{}] >>", pages.len(), kids.join(" ")),
        "<< /Type /Font /Subtype /Type0 /BaseFont /STSong-Light /Encoding /UniGB-UCS2-H /DescendantFonts [4 0 R] >>"
            .into(),
        "<< /Type /Font /Subtype /CIDFontType0 /BaseFont /STSong-Light /DW 1000 \
         /CIDSystemInfo << /Registry (Adobe) /Ordering (GB1) /Supplement 2 >> >>"
            .into(),
    ];
    for page in pages {
        let mut content = "BT /F 12 Tf 20 TL 56 780 Td\n".to_owned();
        for line in page.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>().chunks(80) {
            writeln!(content, "<{}> Tj T*", hex::encode(line))?;
        }
        content += "ET";
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >> /Contents {} 0 R >>",
            objects.len() + 2
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }
    let size = objects.len() + 1;
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), format!("xref\n0 {size}\n0000000000 65535 f \n"));
    for (number, object) in (1..).zip(objects) {
        writeln!(table, "{:010} 00000 n ", file.len())?;
        writeln!(file, "{number} 0 obj\n{object}\nendobj")?;
    }
    Ok(format!("{file}{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n", file.len()))
}
