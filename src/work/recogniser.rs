//! Matches messages to skills, by words and then by a guess. It holds the current skills, and keeps the embedding model
//! from delaying anything.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::language::skill::{Broken, Match, Situation, Skills, for_embedding};
use crate::library::embed::{EmbedError, Embedder};

/// How long to wait for a message's embedding. A message for the agent may be held up by 50 ms in all.
const MEANING_PATIENCE: Duration = Duration::from_millis(40);

/// Finds the skill that a message asks for. It caches the loaded skills and their examples' vectors.
pub struct Recogniser {
    folder: PathBuf,
    embedder: Embedder,
    current: Mutex<Option<Arc<Loaded>>>,
}

/// How long a message waits for the embedding model.
#[derive(Clone, Copy)]
enum Patience {
    Brief,
    Endless,
}

struct Loaded {
    skills: Arc<Skills>,
    example_vectors: OnceLock<Vec<Vec<f32>>>,
    is_embedding: AtomicBool,
}

impl Loaded {
    fn new(skills: Skills) -> Arc<Loaded> {
        Arc::new(Loaded {
            skills: Arc::new(skills),
            example_vectors: OnceLock::new(),
            is_embedding: AtomicBool::new(false),
        })
    }
}

impl Recogniser {
    /// The skills are read on first use, which keeps them out of the way of the first poll.
    pub fn new(folder: PathBuf, embedder: Embedder) -> Recogniser {
        Recogniser { folder, embedder, current: Mutex::default() }
    }

    pub fn skills(&self) -> Arc<Skills> {
        self.loaded().skills.clone()
    }

    /// Returns the skills, loading them on first use.
    /// There is no old set to keep then, so only the broken files are left out.
    fn loaded(&self) -> Arc<Loaded> {
        let load = || {
            let (skills, broken) = Skills::load_the_good(&self.folder);
            broken.iter().for_each(|file| tracing::warn!("a skill is left out: {file}"));
            Loaded::new(skills)
        };
        self.current.lock().get_or_insert_with(load).clone()
    }

    /// Reads the skills again and returns how many there are. After an error the old set stays.
    pub fn reload(&self) -> Result<usize, Vec<Broken>> {
        let skills = Skills::load(&self.folder)?;
        let count = skills.list(Default::default()).len();
        *self.current.lock() = Some(Loaded::new(skills));
        Ok(count)
    }

    pub async fn recognise(&self, text: &str, situation: &Situation<'_>) -> Option<Match> {
        if !crate::base::segment::is_loaded() {
            // Off the daemon's thread, so that other chats do not wait for the dictionary.
            let _ = tokio::task::spawn_blocking(crate::base::segment::jieba).await;
        }
        let loaded = self.loaded();
        self.cascade(&loaded, text, situation, Patience::Brief).await.ok().flatten()
    }

    /// The same, but it waits for the model however long that takes, and reports its failure.
    pub async fn recognise_patiently(
        &self,
        text: &str,
        situation: &Situation<'_>,
    ) -> Result<Option<Match>, EmbedError> {
        self.cascade(&self.loaded(), text, situation, Patience::Endless).await
    }

    async fn cascade(
        &self,
        loaded: &Arc<Loaded>,
        text: &str,
        situation: &Situation<'_>,
        patience: Patience,
    ) -> Result<Option<Match>, EmbedError> {
        let skills = &loaded.skills;
        if let Some(found) = skills.by_words(text, situation) {
            return Ok(Some(found));
        }
        let guess = skills.guess(text, situation);
        let for_guess = guess.as_ref().is_some_and(|guess| guess.wants_vector(&self.embedder.model_id()));
        let for_examples = skills.might_be_by_meaning(text, situation);
        let vector = match ((for_guess || for_examples) && self.embedder.is_installed(), patience) {
            (false, _) => None,
            (true, Patience::Brief) => self.vector_if_quick(loaded, text, for_examples).await,
            (true, Patience::Endless) => {
                if for_examples && loaded.example_vectors.get().is_none() {
                    let vectors = self.embedder.embed_cached(&skills.example_texts()).await?;
                    loaded.example_vectors.get_or_init(|| vectors);
                }
                self.embedder.embed(&[for_embedding(text)]).await?.pop()
            }
        };
        let by_examples = || skills.by_meaning(text, vector.as_ref()?, loaded.example_vectors.get()?, situation);
        Ok(by_examples().or_else(|| guess?.decide(vector.as_deref().filter(|_| for_guess))))
    }

    /// Returns the message's vector if the model is loaded and quick. If it is not loaded, it is for the next message.
    async fn vector_if_quick(&self, loaded: &Arc<Loaded>, text: &str, needs_examples: bool) -> Option<Vec<f32>> {
        if needs_examples {
            self.embed_examples(loaded);
        }
        if !self.embedder.is_warm() {
            self.embedder.warm();
            return None;
        }
        tokio::time::timeout(MEANING_PATIENCE, self.embedder.embed(&[for_embedding(text)])).await.ok()?.ok()?.pop()
    }

    /// Embeds the examples in the background, once.
    fn embed_examples(&self, loaded: &Arc<Loaded>) {
        if loaded.example_vectors.get().is_none() && !loaded.is_embedding.swap(true, Ordering::Relaxed) {
            let (embedder, loaded) = (self.embedder.clone(), loaded.clone());
            tokio::spawn(async move {
                match embedder.embed_cached(&loaded.skills.example_texts()).await {
                    Ok(vectors) => {
                        loaded.example_vectors.get_or_init(|| vectors);
                        tracing::info!("skills are now matched by meaning too");
                    }
                    Err(error) => tracing::warn!("skills cannot be matched by meaning: {error}"),
                }
                loaded.is_embedding.store(false, Ordering::Relaxed);
            });
        }
    }
}
