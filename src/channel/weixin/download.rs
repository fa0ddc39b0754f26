//! Brings a file from the CDN to disk, a little at a time.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use md5::{Digest, Md5};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tokio::time::{sleep, timeout};

use super::api::Fault;
use super::crypto::{self, BLOCK, Key};
use crate::channel::FetchError;
use crate::model::{FileKind, RemoteFile};
use crate::net;

const TRIES: u32 = 3;
const LONGEST_SILENCE: Duration = Duration::from_secs(30);
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(30 * 60);
const BUFFER: usize = 256 << 10;

/// What `RemoteFile::locator` holds, as JSON.
#[derive(Default, Serialize, Deserialize)]
pub struct Locator {
    pub url: Option<String>,
    /// Stands in for `url`, on the configured CDN.
    pub param: Option<String>,
    pub key: Option<String>,
    pub md5: Option<String>,
}

enum Failure {
    Passing(Fault),
    Lasting(FetchError),
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        if fault.is_passing() { Failure::Passing(fault) } else { FetchError::Failed(fault.to_string()).into() }
    }
}

impl From<FetchError> for Failure {
    fn from(error: FetchError) -> Self {
        Failure::Lasting(error)
    }
}

pub async fn fetch(cdn_url: &str, file: &RemoteFile, to: &Path, max_bytes: u64) -> Result<u64, FetchError> {
    // A video's announced size includes the padding.
    let padding = if file.kind == FileKind::File { 0 } else { BLOCK as u64 };
    if file.size.is_some_and(|size| size > max_bytes.saturating_add(padding)) {
        return Err(FetchError::TooLarge);
    }
    let locator: Locator = serde_json::from_str(file.locator.expose()).map_err(|_| FetchError::Damaged)?;
    let key = match &locator.key {
        None if file.kind == FileKind::Image => None,
        key => Some(key.as_deref().and_then(crypto::parse_key).ok_or(FetchError::Damaged)?),
    };
    let mut tries = 0;
    loop {
        tries += 1;
        match download(cdn_url, &locator, key, to, max_bytes).await {
            Ok(size) => return Ok(size),
            Err(Failure::Lasting(error)) => return Err(error),
            Err(Failure::Passing(fault)) if tries == TRIES => return Err(FetchError::Failed(fault.to_string())),
            Err(Failure::Passing(fault)) => tracing::debug!("WeChat download failed, trying again: {fault}"),
        }
        sleep(Duration::from_millis(500) * tries).await;
    }
}

async fn download(
    cdn_url: &str,
    locator: &Locator,
    key: Option<Key>,
    to: &Path,
    max_bytes: u64,
) -> Result<u64, Failure> {
    let request = match (&locator.url, &locator.param) {
        (Some(url), _) => net::request(Method::GET, url),
        (None, Some(param)) => net::request(Method::GET, &format!("{}/download", cdn_url.trim_end_matches('/')))
            .map(|request| request.query(&[("encrypted_query_param", param)])),
        (None, None) => Err("WeChat gave no address for the file".into()),
    };
    let mut response = promptly(request.map_err(FetchError::Failed)?.timeout(LONGEST_DOWNLOAD).send()).await?;
    if !response.status().is_success() {
        return Err(Fault::Http(response.status()).into());
    }
    if response.content_length().is_some_and(|length| length > max_bytes.saturating_add(BLOCK as u64)) {
        return Err(FetchError::TooLarge.into());
    }

    let mut sink = Sink::beside(to, key, max_bytes)?;
    while let Some(chunk) = promptly(response.chunk()).await? {
        sink.waiting.extend_from_slice(&chunk);
        if sink.waiting.len() >= BUFFER {
            sink = off_thread(move || sink.drain()).await?;
        }
    }
    let md5 = locator.md5.clone();
    let (file, size) = off_thread(move || sink.finish(md5.as_deref())).await?;
    file.persist(to).map_err(|error| not_saved(error.error))?;
    Ok(size)
}

async fn promptly<T>(step: impl Future<Output = reqwest::Result<T>>) -> Result<T, Fault> {
    Ok(timeout(LONGEST_SILENCE, step).await.map_err(|_| Fault::TimedOut)??)
}

async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, FetchError> + Send + 'static,
) -> Result<T, FetchError> {
    tokio::task::spawn_blocking(work).await.map_err(|error| FetchError::Failed(error.to_string()))?
}

fn not_saved(error: io::Error) -> FetchError {
    FetchError::Failed(format!("cannot save the file: {error}"))
}

/// Decrypts into a temporary file, which vanishes unless it is persisted.
struct Sink {
    file: NamedTempFile,
    key: Option<Key>,
    waiting: Vec<u8>,
    md5: Md5,
    size: u64,
    max_bytes: u64,
}

impl Sink {
    fn beside(path: &Path, key: Option<Key>, max_bytes: u64) -> Result<Self, FetchError> {
        let file = NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(not_saved)?;
        Ok(Sink { file, key, waiting: Vec::new(), md5: Md5::new(), size: 0, max_bytes })
    }

    /// Keeps back the last block, which may turn out to hold the padding.
    fn drain(mut self) -> Result<Self, FetchError> {
        let kept = self.waiting.split_off(self.waiting.len().saturating_sub(1) / BLOCK * BLOCK);
        let mut bytes = std::mem::replace(&mut self.waiting, kept);
        if let Some(key) = &self.key {
            crypto::decrypt_blocks(key, &mut bytes);
        }
        self.write(&bytes)?;
        Ok(self)
    }

    fn finish(mut self, announced_md5: Option<&str>) -> Result<(NamedTempFile, u64), FetchError> {
        let mut bytes = std::mem::take(&mut self.waiting);
        match self.key {
            Some(key) => self.write(crypto::decrypt_end(&key, &mut bytes).ok_or(FetchError::Damaged)?)?,
            None => self.write(&bytes)?,
        }
        let md5 = hex::encode(self.md5.finalize());
        if announced_md5.is_some_and(|announced| !announced.eq_ignore_ascii_case(&md5)) {
            return Err(FetchError::Damaged);
        }
        self.file.as_file().sync_all().map_err(not_saved)?;
        Ok((self.file, self.size))
    }

    fn write(&mut self, plain: &[u8]) -> Result<(), FetchError> {
        self.size += plain.len() as u64;
        if self.size > self.max_bytes {
            return Err(FetchError::TooLarge);
        }
        self.md5.update(plain);
        self.file.write_all(plain).map_err(not_saved)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: Key = [7; BLOCK];

    fn through_sink(cipher: &[u8], md5: Option<&str>, max_bytes: u64) -> Result<Vec<u8>, FetchError> {
        let folder = tempfile::tempdir().unwrap();
        let sink = Sink::beside(&folder.path().join("file"), Some(KEY), max_bytes).unwrap();
        let filled = cipher.chunks(23).try_fold(sink, |mut sink, chunk| {
            sink.waiting.extend_from_slice(chunk);
            sink.drain()
        });
        let result = filled.and_then(|sink| sink.finish(md5)).map(|(file, _)| std::fs::read(file.path()).unwrap());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        result
    }

    #[test]
    fn decrypts_every_length_up_to_exactly_the_limit() {
        for length in 0..70 {
            let plain: Vec<u8> = (0..length).collect();
            let cipher = crypto::encrypt(&KEY, plain.clone());
            assert_eq!(through_sink(&cipher, Some(&crypto::md5_hex(&plain)), length.into()), Ok(plain));
        }
    }

    #[test]
    fn refuses_what_is_too_large_or_damaged() {
        let cipher = crypto::encrypt(&KEY, vec![b'a'; 40]);
        assert_eq!(through_sink(&cipher, None, 39), Err(FetchError::TooLarge));
        assert_eq!(through_sink(&cipher, Some(&crypto::md5_hex(b"other")), 99), Err(FetchError::Damaged));
        for damaged in [&cipher[..0], &cipher[..32], &cipher[..41], &crypto::encrypt(&[8; BLOCK], vec![b'a'; 40])] {
            assert_eq!(through_sink(damaged, None, 99), Err(FetchError::Damaged));
        }
    }
}
