//! Retries a commit for as long as storage fails.

use std::time::Duration;

use super::Result;

/// How long to leave the store alone after it has failed.
pub const STORE_RETRY: Duration = Duration::from_secs(1);

/// Repeats a commit until the store takes it. Use it for a result that exists only in memory.
pub async fn persist<T>(mut commit: impl FnMut() -> Result<T>) -> T {
    loop {
        match commit() {
            Ok(value) => return value,
            Err(error) => tracing::error!("storage failed, will try again: {error}"),
        }
        tokio::time::sleep(STORE_RETRY).await;
    }
}
