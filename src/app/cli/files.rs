//! `wecrew files`: adds to and searches the owner's library.
//!
//! It works on the database itself, where a running daemon sees the changes.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Subcommand;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{Standalone, files_text, print};
use crate::base::config::{Config, Home};
use crate::base::model::{DocumentState, OWNER_CREW};
use crate::base::text::Lang;
use crate::library::briefing::{BriefRequest, Briefer};
use crate::library::embed::{EmbedError, Embedder};
use crate::library::extract::{ExtractError, Extractor, Pace};
use crate::library::{self, AddError, Added, Hit, Library, Query};
use crate::store::Store;

const FILES_AT_ONCE: usize = 2;
/// A search first embeds up to this many missing chunks, which takes the model about 15 seconds.
const CHUNKS_WORTH_WAITING_FOR: usize = 100;
/// How long a search waits for stored files to be read again.
const REREADING_PATIENCE: Duration = Duration::from_secs(10);
const REDRAW: Duration = Duration::from_millis(250);

// The subcommands of `wecrew files`.
#[derive(Subcommand)]
pub enum Files {
    /// Add files or folders to your library; returns when they are fully searchable
    Add {
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Show the passages that best answer a question
    Search {
        /// How many passages
        #[arg(short = 'k', value_name = "N", default_value_t = 5)]
        most: usize,
        /// Print a JSON array of {"file", "text", "score"} for each question
        #[arg(long)]
        json: bool,
        /// Without one, questions are read from standard input, one a line
        question: Option<String>,
    },
    /// Show, as JSON, what a prompt would get from the library for each line of standard input
    Brief {
        /// As if the talk had just been about the newest file
        #[arg(long)]
        follow_up: bool,
    },
    /// Print the text that is read from a file
    Text { path: PathBuf },
}

pub async fn run(home: &Home, config: &Config, command: Files) -> anyhow::Result<()> {
    match command {
        Files::Add { paths } => OwnerLibrary::open(home, config)?.add(&paths).await,
        Files::Search { most, json, question } => OwnerLibrary::open(home, config)?.search(question, most, json).await,
        Files::Brief { follow_up } => OwnerLibrary::open(home, config)?.brief(follow_up).await,
        Files::Text { path } => files_text::show(home, &path, config.language).await,
    }
}

/// The owner's library.
struct OwnerLibrary {
    library: Library,
    embedder: Embedder,
    lang: Lang,
    _standalone: Standalone,
}

#[derive(Default)]
struct Tally {
    files: usize,
    chars: usize,
    chunks: usize,
    known: usize,
    failed: usize,
}

#[derive(Serialize)]
struct Passage<'a> {
    file: &'a str,
    text: &'a str,
    score: f32,
}

impl OwnerLibrary {
    fn open(home: &Home, config: &Config) -> anyhow::Result<OwnerLibrary> {
        home.create()?;
        let standalone = Standalone::new(home)?;
        let (embedder, lang, database) = (standalone.embedder(config), config.language, home.database());
        let store = Store::open(&database).with_context(|| format!("cannot open {}", database.display()))?;
        crate::app::relocation::settle_unless_running(home, &store)?;
        let library = Library::new(library::LibraryParts {
            store,
            extractor: Extractor::new(standalone.supervisor.clone(), standalone.components.clone()),
            embedder: embedder.clone(),
            folder: home.indexes(),
            lang,
        });
        Ok(OwnerLibrary { library, embedder, lang, _standalone: standalone })
    }

    async fn add(&self, paths: &[PathBuf]) -> anyhow::Result<()> {
        let (lang, mut found, mut tally) = (self.lang, Vec::new(), Tally::default());
        paths.iter().for_each(|path| find_files(path, &mut found));
        ensure!(!found.is_empty(), lang.no_files_there());

        let bar = progress_bar(lang.reading_files(), found.len())?;
        let mut results = stream::iter(found).map(|(path, real)| self.take_in(path, real)).buffered(FILES_AT_ONCE);
        while let Some((path, result)) = results.next().await {
            for remark in tally.count(&path.to_string_lossy(), result, lang) {
                bar.suspend(|| eprintln!("{remark}"));
            }
            bar.inc(1);
        }
        self.library.settle(OWNER_CREW).await?;
        drop(bar);

        print(&lang.files_added(tally.files, tally.chars, tally.chunks, tally.known))?;
        self.reread().await?;
        self.finish_vectors().await?;
        ensure!(tally.failed == 0, lang.files_not_added(tally.failed));
        Ok(())
    }

    async fn take_in(&self, path: PathBuf, real: io::Result<PathBuf>) -> (PathBuf, Result<Added, AddError>) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match real {
            Ok(real) => (path, self.library.take_in(OWNER_CREW, &real, &name, Pace::Thorough).await),
            Err(error) => (path, Err(AddError::Extract(ExtractError::from(error)))),
        }
    }

    /// Reads again the files that an older version of the extractor has read, unless the daemon is doing so.
    async fn reread(&self) -> anyhow::Result<()> {
        let bar = progress_bar(self.lang.rereading_files(), self.library.count_outdated(Some(OWNER_CREW))?)?;
        self.library.reread(Some(OWNER_CREW), || bar.inc(1)).await.map(drop)
    }

    async fn reread_briefly(&self) -> anyhow::Result<()> {
        let failure = match tokio::time::timeout(REREADING_PATIENCE, self.reread()).await {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) => format!("\n{error:#}"),
            Err(_elapsed) => String::new(),
        };
        eprintln!("{}{failure}", self.lang.files_outdated(self.library.count_outdated(Some(OWNER_CREW))?));
        Ok(())
    }

    /// Tells on standard error why the text of a file among the hits may be wrong.
    fn warn_about(&self, hits: &[Hit]) -> anyhow::Result<()> {
        for line in self.library.warnings_about(OWNER_CREW, hits)? {
            eprintln!("{line}");
        }
        Ok(())
    }

    async fn finish_vectors(&self) -> anyhow::Result<()> {
        let left = || self.library.chunks_to_embed(Some(OWNER_CREW));
        let all = left()?;
        let bar = progress_bar(self.lang.making_vectors(), all)?;
        let redraw = async {
            loop {
                tokio::time::sleep(REDRAW).await;
                bar.set_position(all.saturating_sub(left()?) as u64);
            }
        };
        tokio::select! {
            done = self.library.finish_vectors(Some(OWNER_CREW)) => done,
            failed = redraw => failed,
        }
    }

    async fn search(&self, question: Option<String>, most: usize, json: bool) -> anyhow::Result<()> {
        self.reread_briefly().await?;
        let wait_for_model = self.ready_models().await?;
        let answer = async |text: String| {
            let hits = self.library.search(OWNER_CREW, Query { text, most, only: None, wait_for_model }).await?;
            self.warn_about(&hits)?;
            print(&if json { as_json(&hits)? } else { as_text(&hits, self.lang) })
        };
        if let Some(question) = question {
            return answer(question).await;
        }
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            answer(String::from_utf8_lossy(&line).into_owned()).await?;
        }
        Ok(())
    }

    async fn brief(&self, follow_up: bool) -> anyhow::Result<()> {
        self.reread_briefly().await?;
        self.ready_models().await?;
        let briefer = Briefer { library: self.library.clone(), lang: self.lang };
        let focus = self.library.documents(OWNER_CREW)?.first().map(|newest| newest.id).filter(|_| follow_up);
        let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
        while let Some(line) = lines.next_segment().await? {
            let occasion =
                BriefRequest { text: String::from_utf8_lossy(&line).into_owned(), focus, ..BriefRequest::default() };
            let brief = briefer.brief(OWNER_CREW, &occasion).await?;
            print(&serde_json::json!({"kind": brief.kind, "text": brief.text}).to_string())?;
        }
        Ok(())
    }

    /// Loads the models, and says why if an installed one cannot be used. Returns whether the embedding model can.
    async fn ready_models(&self) -> anyhow::Result<bool> {
        if !self.library.has_documents(OWNER_CREW)? {
            return Ok(false);
        }
        let can_embed = self.embedder.is_installed() && self.ready_vectors().await?;
        // Loading it here keeps that out of the first question's time for reranking.
        if let Err(EmbedError::Failed(cause)) = self.embedder.relevance("ready", "ready").await {
            eprintln!("{}", self.lang.reranker_failed(&cause));
        }
        Ok(can_embed)
    }

    async fn ready_vectors(&self) -> anyhow::Result<bool> {
        if let Err(error) = self.embedder.embed(&["ready".to_owned()]).await {
            eprintln!("{}", self.lang.searching_by_keywords(&error.explain(self.lang)));
            return Ok(false);
        }
        match self.library.chunks_to_embed(Some(OWNER_CREW))? {
            ..=CHUNKS_WORTH_WAITING_FOR => self.finish_vectors().await?,
            lacking => eprintln!("{}", self.lang.vectors_lacking(lacking)),
        }
        Ok(true)
    }
}

impl Tally {
    /// Counts one file's result, and returns what there is to say about the file.
    fn count(&mut self, path: &str, result: Result<Added, AddError>, lang: Lang) -> Vec<String> {
        let Added { document, duplicate } = match result {
            Ok(added) if added.document.state == DocumentState::Ready => added,
            unread => {
                self.failed += 1;
                let cause = unread.err().map(|error| lang.about_file(path, &error.explain(lang)));
                return vec![cause.unwrap_or_else(|| lang.file_kept_for_ocr(path))];
            }
        };
        if duplicate {
            self.known += 1;
        } else {
            self.files += 1;
            self.chars += document.chars;
            self.chunks += document.chunks;
        }
        let unread = match document.pages_without_text > 0 {
            true => Some(lang.pages_kept_for_ocr(path, document.pages_without_text)),
            false => document.incomplete.then(|| lang.file_added_in_part(path)),
        };
        unread.into_iter().chain(document.doubts(lang).map(|doubt| lang.about_file(path, &doubt))).collect()
    }
}

/// Collects the files at or under `path`, each with its real path. Within a folder, hidden names and links are skipped.
fn find_files(path: &Path, found: &mut Vec<(PathBuf, io::Result<PathBuf>)>) {
    if !path.is_dir() {
        return found.push((path.to_owned(), path.canonicalize()));
    }
    match path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()) {
        Ok(mut entries) => {
            entries.sort();
            let is_hidden =
                |entry: &Path| entry.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let wanted = entries.iter().filter(|entry| !is_hidden(entry) && !entry.is_symlink());
            wanted.for_each(|entry| find_files(entry, found));
        }
        Err(error) => found.push((path.to_owned(), Err(error))),
    }
}

/// Returns a progress bar on standard error, if that is a terminal. It goes away when it is dropped.
fn progress_bar(message: String, length: usize) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {eta}")?;
    Ok(ProgressBar::new(length as u64).with_style(style).with_message(message).with_finish(ProgressFinish::AndClear))
}

fn as_json(hits: &[Hit]) -> serde_json::Result<String> {
    let passages = hits.iter().map(|hit| Passage { file: &hit.file, text: &hit.text, score: hit.score });
    serde_json::to_string(&passages.collect::<Vec<_>>())
}

fn as_text(hits: &[Hit], lang: Lang) -> String {
    let passage = |(number, hit): (usize, &Hit)| {
        let place = hit.place.describe(lang).map(|place| format!(" · {place}")).unwrap_or_default();
        format!("【{number}】{}{place}\n{}\n", hit.file, hit.text)
    };
    if hits.is_empty() { lang.no_passage_found() } else { (1..).zip(hits).map(passage).collect::<Vec<_>>().join("\n") }
}
