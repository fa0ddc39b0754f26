//! Vectors on disk, one small file each, so that processes can share them without a lock.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

const CHECKSUM_BYTES: usize = 32;

/// The folder of one model's cached vectors, each in a file named by the hash of its text.
pub struct Cache(PathBuf);

impl Cache {
    pub fn new(components: &Path, model_id: &str) -> Cache {
        Cache(components.join("vectors").join(model_id))
    }

    /// Returns a text's cached vector. A file that is damaged, or still being written, is a miss.
    pub async fn get(&self, text: &str) -> Option<Vec<f32>> {
        let file = tokio::fs::read(self.path(text)).await.ok()?;
        let (checksum, numbers) = file.split_at_checked(CHECKSUM_BYTES)?;
        (Sha256::digest(numbers)[..] == *checksum)
            .then(|| numbers.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
    }

    /// Caches a text's vector. A failure is only logged, as the vector can be computed again.
    pub async fn put(&self, text: &str, vector: &[f32]) {
        let numbers: Vec<u8> = vector.iter().flat_map(|number| number.to_le_bytes()).collect();
        let written = async {
            tokio::fs::create_dir_all(&self.0).await?;
            tokio::fs::write(self.path(text), [&Sha256::digest(&numbers)[..], &numbers].concat()).await
        };
        if let Err(error) = written.await {
            tracing::debug!(%error, "a vector could not be cached");
        }
    }

    fn path(&self, text: &str) -> PathBuf {
        self.0.join(hex::encode(&Sha256::digest(text)[..16]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn finds_only_whole_vectors_of_the_same_model_and_text() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path(), "one");
        cache.put("你好", &[0.6, -0.8]).await;
        assert_eq!(cache.get("你好").await, Some(vec![0.6, -0.8]));
        assert_eq!(cache.get("您好").await, None);
        assert_eq!(Cache::new(folder.path(), "other").get("你好").await, None);
        for length in [CHECKSUM_BYTES + 4, 0] {
            std::fs::File::options().write(true).open(cache.path("你好")).unwrap().set_len(length as u64).unwrap();
            assert_eq!(cache.get("你好").await, None);
        }
    }
}
