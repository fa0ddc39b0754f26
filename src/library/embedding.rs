//! Gives chunks their vectors, a few at a time, so that a restart loses next to nothing.

use std::fs::TryLockError;
use std::time::Duration;

use anyhow::{anyhow, ensure};

use super::{Library, lock_file, vectors};
use crate::base::model::CrewId;
use crate::store;

const CHUNKS_AT_ONCE: usize = 4;
const LOCK_RETRY: Duration = Duration::from_millis(250);

pub(super) async fn serve(library: Library) {
    loop {
        library.0.vectors_wanted.notified().await;
        if let Err(error) = library.finish_vectors(None).await {
            tracing::warn!("the library's vectors have to wait: {error:#}");
        }
    }
}

impl Library {
    pub(super) fn start_vectors(&self) {
        self.0.vectors_wanted.notify_one();
    }

    /// Returns how many chunks lack vectors, or 0 if no model is installed.
    pub fn chunks_to_embed(&self, crew: Option<CrewId>) -> store::Result<usize> {
        if self.0.embedder.is_installed() { self.0.store.chunks_to_embed(crew, &self.model()) } else { Ok(0) }
    }

    /// Embeds every chunk that lacks vectors, of one crew or of all. If another process is doing so, it waits for that.
    pub async fn finish_vectors(&self, crew: Option<CrewId>) -> anyhow::Result<()> {
        while self.chunks_to_embed(crew)? > 0 {
            let lock = lock_file(&self.0.folder.join("vectors.lock"))?;
            match lock.try_lock() {
                Ok(()) => while self.embed_some(crew).await? {},
                Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Embeds the next few chunks. Returns whether there were any left.
    async fn embed_some(&self, crew: Option<CrewId>) -> anyhow::Result<bool> {
        let (store, model) = (&self.0.store, self.model());
        let Some(first) = store.next_to_embed(crew, &model)? else { return Ok(false) };
        let chunks = store.chunks(first.document(), first.number()..first.number() + CHUNKS_AT_ONCE)?;
        if chunks.is_empty() {
            // Another process may have removed the document just now.
            ensure!(store.next_to_embed(crew, &model)? != Some(first), "chunk {first} is missing from the database");
            return Ok(true);
        }
        let texts: Vec<_> = chunks.into_iter().map(|chunk| chunk.text).collect();
        let embedded =
            self.0.embedder.embed_passages(&texts).await.map_err(|error| anyhow!(error.explain(self.0.lang)))?;
        store.add_vectors(first, &model, &embedded.iter().map(|pieces| vectors::pack(pieces)).collect::<Vec<_>>())?;
        Ok(true)
    }
}
