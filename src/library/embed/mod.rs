//! Turns text into unit vectors, and scores passages against a question.
//!
//! The models live in a `worker` process, as their memory is given back only by exiting. The `driver` starts and stops
//! that process and hands it one short text at a time, queries first, so a query waits for one text at most.

mod cache;
mod driver;
mod model;
#[cfg(feature = "embedding")]
mod pieces;
mod protocol;
#[cfg(feature = "embedding")]
mod reranker;
#[cfg(feature = "embedding")]
mod tokens;
#[cfg(feature = "embedding")]
mod vectoriser;
#[cfg(feature = "embedding")]
mod worker;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{mpsc, oneshot};

use self::cache::Cache;
use self::driver::{Driver, Job, Reply};
use self::model::Finder;
use self::protocol::Pair;
use self::protocol::{Embedded, Text};
#[cfg(feature = "embedding")]
pub use self::worker::run_worker_if_asked;
use crate::base::component::Components;
use crate::base::config::Config;
use crate::base::process::Supervisor;
use crate::base::text::Lang;

/// An upper estimate of a token's bytes, more than nearly any text needs. It bounds the work for one request, however
/// long the text is.
const BYTES_PER_TOKEN: usize = 16;

/// A handle to the embedding model and the reranker. Any of its futures may be dropped at any time.
#[derive(Clone)]
pub struct Embedder {
    finder: Arc<Finder>,
    urgent: mpsc::UnboundedSender<Job>,
    background: mpsc::UnboundedSender<Job>,
    warm: Arc<AtomicBool>,
}

/// Why a text could not be embedded or reranked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", self.explain(Lang::En))]
pub enum EmbedError {
    NotInstalled,
    /// The model could not be loaded, or its process failed.
    Failed(String),
}

impl EmbedError {
    /// Returns the cause and the remedy.
    pub fn explain(&self, lang: Lang) -> String {
        match self {
            EmbedError::NotInstalled => lang.embedding_not_installed(),
            EmbedError::Failed(cause) => lang.embedding_failed(cause),
        }
    }
}

impl Embedder {
    /// Spawns the driver, so call it within the tokio runtime. It starts no process.
    pub fn new(supervisor: Arc<Supervisor>, components: Components, config: &Config) -> Embedder {
        let finder = Arc::new(Finder { components, settings: config.embedding.clone() });
        let ((urgent, queries), (background, background_jobs)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let warm = Arc::<AtomicBool>::default();
        tokio::spawn(Driver::new(supervisor, finder.clone(), warm.clone()).serve(queries, background_jobs));
        Embedder { finder, urgent, background, warm }
    }

    /// Whether an embedding model is installed or configured. It looks at the disk.
    pub fn is_installed(&self) -> bool {
        self.finder.setup().is_some_and(|setup| setup.model.is_some())
    }

    /// The reranker's log-odds that the passage answers the question. The first call loads the reranker.
    pub async fn relevance(&self, question: &str, passage: &str) -> Result<f32, EmbedError> {
        let model = self.finder.components.reranker().ok_or(EmbedError::NotInstalled)?;
        let [question, passage] = [question, passage]
            .map(|text| text[..text.floor_char_boundary(protocol::MOST_PAIR_TOKENS * BYTES_PER_TOKEN)].to_owned());
        ask(&self.urgent, |reply| Job::Rerank(Pair { model, question, passage }, reply)).await
    }

    /// Identifies the model and its settings, in a form fit for a file name. Vectors can be compared only if they were
    /// made under the same id.
    pub fn model_id(&self) -> String {
        self.finder.model_id()
    }

    /// Whether the model is loaded, so that a query takes only milliseconds.
    pub fn is_warm(&self) -> bool {
        self.warm.load(Ordering::Relaxed)
    }

    /// Loads the model in the background, if it is installed.
    pub fn warm(&self) {
        let _ = self.urgent.send(Job::Warm);
    }

    /// Embeds queries, ahead of any background work. What exceeds the model's length is ignored.
    pub async fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, EmbedError> {
        let mut vectors = Vec::with_capacity(texts.len());
        for text in texts {
            vectors.push(embed(&self.urgent, self.query(text)).await?.vector);
        }
        Ok(vectors)
    }

    /// The same vectors as `embed`, kept on disk. If all are there, the model is not loaded.
    pub async fn embed_cached(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, EmbedError> {
        if !self.is_installed() {
            return Err(EmbedError::NotInstalled);
        }
        let cache = Cache::new(self.finder.components.folder(), &self.model_id());
        let mut vectors = Vec::with_capacity(texts.len());
        for text in texts {
            vectors.push(match cache.get(text).await {
                Some(vector) => vector,
                None => {
                    let vector = embed(&self.background, self.query(text)).await?.vector;
                    cache.put(text, &vector).await;
                    vector
                }
            });
        }
        Ok(vectors)
    }

    /// Cuts each passage into pieces that fit the model, and returns a vector for each. A blank passage has none.
    pub async fn embed_passages(&self, passages: &[String]) -> Result<Vec<Vec<Vec<f32>>>, EmbedError> {
        let mut all = Vec::with_capacity(passages.len());
        for passage in passages {
            let (mut rest, mut vectors) = (passage.trim(), Vec::new());
            while !rest.is_empty() {
                let text = self.opening(rest);
                let request = Text::FirstPiece { text: text.to_owned(), goes_on: text.len() < rest.len() };
                let piece = embed(&self.background, request).await?;
                vectors.push(piece.vector);
                rest = rest[rest.ceil_char_boundary(piece.bytes.max(1))..].trim_start();
            }
            all.push(vectors);
        }
        Ok(all)
    }

    fn query(&self, text: &str) -> Text {
        Text::Query(self.opening(text.trim()).to_owned())
    }

    fn opening<'a>(&self, text: &'a str) -> &'a str {
        &text[..text.floor_char_boundary(self.finder.settings.max_tokens.saturating_mul(BYTES_PER_TOKEN))]
    }
}

async fn embed(queue: &mpsc::UnboundedSender<Job>, text: Text) -> Result<Embedded, EmbedError> {
    ask(queue, |reply| Job::Embed(text, reply)).await
}

async fn ask<T>(queue: &mpsc::UnboundedSender<Job>, job: impl FnOnce(Reply<T>) -> Job) -> Result<T, EmbedError> {
    let (reply, answer) = oneshot::channel();
    let _ = queue.send(job(reply));
    answer.await.unwrap_or_else(|_| Err(EmbedError::Failed("wecrew is stopping".into())))
}
