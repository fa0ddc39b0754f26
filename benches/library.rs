//! How fast the library takes in a PDF, and answers as it grows.
//!
//! The text is made up: Chinese words drawn by their frequency in jieba's dictionary. The vectors are random and
//! written straight into the database, as embedding 100,000 chunks takes hours. Questions go through the real model.
//! A query's time is the round trip of a line through `wecrew files search`.

#[path = "support/wecrew.rs"]
mod wecrew;

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use fastrand::Rng;
use rusqlite::{Connection, params};
use serde::de::IgnoredAny;

use self::wecrew::Wecrew;

const PAGES: usize = 200;
const CHUNKS_PER_FILE: usize = 500;
/// With the overlap, one paragraph makes one chunk.
const PARAGRAPH_CHARS: usize = 370;
const PIECES_PER_CHUNK: usize = 3;
const DIMENSIONS: usize = 384;
const QUESTIONS: usize = 200;

#[derive(Parser)]
struct Arguments {
    /// The sizes of library to measure, in chunks, from small to large
    #[arg(default_values_t = [10_000, 100_000])]
    sizes: Vec<usize>,
    /// Cargo passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
}

fn main() -> Result<()> {
    let sizes = Arguments::parse().sizes;
    let (scratch, mut author) = (tempfile::tempdir()?, Author::new());
    measure_pdf(scratch.path(), &mut author)?;

    let home = scratch.path().join("growing");
    let (keywords, hybrid) = (Wecrew::without_model(&home), Wecrew::with_model(&home)?);
    // So that the database names the model.
    fs::write(scratch.path().join("first.txt"), author.sentence())?;
    hybrid.add(&scratch.path().join("first.txt"))?;

    println!("| chunks | adding, a chunk | keywords: first, p50, p95 | hybrid: first, p50, p95 |\n|---|---|---|---|");
    let mut chunks = 1;
    for size in sizes {
        let folder = scratch.path().join(size.to_string());
        let questions = write_files(&folder, size.saturating_sub(chunks).div_ceil(CHUNKS_PER_FILE), &mut author)?;
        let start = Instant::now();
        keywords.add(&folder)?;
        let (adding, added) = (start.elapsed(), write_random_vectors(&home, &mut author.random)?);
        chunks += added;
        let [keywords, hybrid] = [time_queries(&keywords, &questions)?, time_queries(&hybrid, &questions)?];
        println!("| {chunks} | {:.2?} | {keywords} | {hybrid} |", adding / added as u32);
    }
    println!("\nTargets at 100,000 chunks: a p95 of 10 ms for keywords, and 50 ms for hybrid search.");
    Ok(())
}

fn measure_pdf(scratch: &Path, author: &mut Author) -> Result<()> {
    let pages: Vec<_> = (0..PAGES).map(|_| author.paragraph(1000)).collect();
    let path = scratch.join("book.pdf");
    fs::write(&path, pdf(&pages)?)?;
    let mut times = Vec::new();
    for run in 0..3 {
        let (wecrew, start) = (Wecrew::without_model(&scratch.join(format!("pdf-{run}"))), Instant::now());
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

/// Returns how many chunks had none.
fn write_random_vectors(home: &Path, random: &mut Rng) -> Result<usize> {
    let mut database = Connection::open(home.join("wecrew.db"))?;
    let database = database.transaction()?;
    let model: String = database.query_row("SELECT model FROM vectors LIMIT 1", [], |row| row.get(0))?;
    let lacking = "SELECT id FROM chunks WHERE id NOT IN (SELECT chunk FROM vectors)";
    let lacking: Vec<i64> = database.prepare(lacking)?.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    // Random bytes spread 74 about zero, so this makes vectors of length 1.
    let scale = 1.0 / (74.0 * (DIMENSIONS as f32).sqrt());
    for chunk in &lacking {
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

/// The first also loads the dictionary, the index, and the model and vectors if there are any.
fn time_queries(wecrew: &Wecrew, questions: &[String]) -> Result<String> {
    let answers = wecrew.search::<IgnoredAny>(&questions.iter().map(String::as_str).collect::<Vec<_>>())?;
    ensure!(answers.iter().all(|(_, passages)| !passages.is_empty()), "a question found nothing");
    let mut times: Vec<Duration> = answers[1..].iter().map(|(time, _)| *time).collect();
    times.sort();
    Ok(format!("{:.1?}, {:.1?}, {:.1?}", answers[0].0, times[times.len() / 2], times[times.len() * 95 / 100]))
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
