//! Matches messages to skills, by words and then by meaning. It holds the current skills, and keeps the embedding model
//! from delaying anything.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;

use crate::language::skill::{Broken, Match, Situation, Skills};
use crate::library::embed::Embedder;

/// How long to wait for a message's embedding. A message for the agent may be held up by 50 ms in all.
const MEANING_PATIENCE: Duration = Duration::from_millis(40);

/// Finds the skill that a message asks for. It caches the loaded skills and their examples' vectors.
pub struct Recogniser {
    folder: PathBuf,
    embedder: Embedder,
    current: Mutex<Option<Arc<Loaded>>>,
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
        match loaded.skills.by_words(text, situation) {
            None => self.by_meaning(&loaded, text, situation).await,
            found => found,
        }
    }

    async fn by_meaning(&self, loaded: &Arc<Loaded>, text: &str, situation: &Situation<'_>) -> Option<Match> {
        let words = loaded.skills.might_be_by_meaning(text, situation).filter(|_| self.embedder.is_installed())?;
        let Some(examples) = loaded.example_vectors.get().filter(|_| self.embedder.is_warm()) else {
            self.get_ready(loaded);
            return None;
        };
        let vectors = tokio::time::timeout(MEANING_PATIENCE, self.embedder.embed(&[words])).await.ok()?.ok()?;
        loaded.skills.by_meaning(text, vectors.first()?, examples, situation)
    }

    /// Warms the model and embeds the examples in the background, for the next message; this one does not wait.
    fn get_ready(&self, loaded: &Arc<Loaded>) {
        self.embedder.warm();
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
