//! Downloads a file from a channel's server, and decrypts it to disk as it streams in.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use md5::{Digest, Md5};
use percent_encoding::percent_decode;
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_DISPOSITION;
use tempfile::NamedTempFile;
use tokio::time::{Instant, sleep, timeout_at};

use super::{FetchError, Fetched};
use crate::base::net::{self, UseProxy};

const TRIES: u32 = 3;
/// The slowest download allowed: a try fails unless this many bytes arrive within this time.
const SLOWEST: (usize, Duration) = (32 << 10, Duration::from_secs(30));
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(30 * 60);
const BUFFER: usize = 256 << 10;
const BLOCK: usize = 16;
const MOST_PADDING: usize = 2 * BLOCK;

/// AES in some mode, with PKCS#7 padding.
pub struct Cipher {
    /// Decrypts in place. It is given the file's blocks in order.
    pub decrypt: Decrypt,
    pub padded_to: usize,
}

type Decrypt = Box<dyn FnMut(&mut [u8]) + Send>;

enum Failure {
    Transient(String),
    Permanent(FetchError),
}

impl From<FetchError> for Failure {
    fn from(error: FetchError) -> Self {
        Failure::Permanent(error)
    }
}

pub async fn fetch(
    request: impl Fn() -> Result<RequestBuilder, String>,
    proxy: UseProxy,
    cipher: impl Fn() -> Option<Cipher>,
    md5: Option<&str>,
    to: &Path,
    max_bytes: u64,
) -> Result<Fetched, FetchError> {
    let mut tries = 0;
    loop {
        tries += 1;
        let sink = Sink::beside(to, cipher(), max_bytes)?;
        match download(request().map_err(FetchError::Failed)?, proxy, sink, md5.map(str::to_owned), to).await {
            Ok(fetched) => return Ok(fetched),
            Err(Failure::Permanent(error)) => return Err(error),
            Err(Failure::Transient(cause)) if tries == TRIES => return Err(FetchError::Failed(cause)),
            Err(Failure::Transient(cause)) => tracing::debug!("a download failed, trying again: {cause}"),
        }
        sleep(Duration::from_millis(500) * tries).await;
    }
}

async fn download(
    request: RequestBuilder,
    proxy: UseProxy,
    mut sink: Sink,
    md5: Option<String>,
    to: &Path,
) -> Result<Fetched, Failure> {
    let (least, span) = SLOWEST;
    let mut response = by(Instant::now() + span, net::send(request.timeout(LONGEST_DOWNLOAD), proxy)).await?;
    match response.status() {
        status if status.is_success() => {}
        status if net::is_transient(status) => return Err(Failure::Transient(format!("HTTP {status}"))),
        status => return Err(FetchError::Failed(format!("HTTP {status}")).into()),
    }
    if response.content_length().is_some_and(|length| length > sink.max_bytes.saturating_add(MOST_PADDING as u64)) {
        return Err(FetchError::TooLarge.into());
    }
    let name = response.headers().get(CONTENT_DISPOSITION).and_then(|header| file_name(header.as_bytes()));

    let (mut came, mut deadline) = (0, Instant::now() + span);
    while let Some(chunk) = by(deadline, response.chunk()).await? {
        sink.waiting.extend_from_slice(&chunk);
        if sink.waiting.len() >= BUFFER {
            sink = off_thread(move || sink.drain()).await?;
        }
        came += chunk.len();
        if came >= least {
            (came, deadline) = (0, Instant::now() + span);
        }
    }
    let (file, size) = off_thread(move || sink.finish(md5.as_deref())).await?;
    file.persist(to).map_err(|error| not_saved(error.error))?;
    Ok(Fetched { size, name })
}

/// Returns the file name in a `Content-Disposition` header, preferring `filename*`. WeCom
/// percent-encodes the plain `filename` too.
fn file_name(disposition: &[u8]) -> Option<String> {
    let header = String::from_utf8_lossy(disposition);
    let value_of = |key: &str| {
        let value = header[header.to_ascii_lowercase().find(key)? + key.len()..].trim_start();
        value.strip_prefix('"').map_or_else(|| value.split(';').next(), |quoted| quoted.split('"').next())
    };
    let name = value_of("filename*=").and_then(|value| value.splitn(3, '\'').last()).or(value_of("filename="))?.trim();
    let decoded = percent_decode(name.as_bytes()).decode_utf8().map_or(name.to_owned(), String::from);
    Some(decoded).filter(|name| !name.is_empty())
}

async fn by<T>(deadline: Instant, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, Failure> {
    let done = timeout_at(deadline, step).await.map_err(|_| Failure::Transient("the line is too slow".into()))?;
    done.map_err(|error| Failure::Transient(net::describe(error)))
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
    cipher: Option<Cipher>,
    waiting: Vec<u8>,
    md5: Md5,
    size: u64,
    max_bytes: u64,
}

impl Sink {
    fn beside(path: &Path, cipher: Option<Cipher>, max_bytes: u64) -> Result<Self, FetchError> {
        let file = NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(not_saved)?;
        Ok(Sink { file, cipher, waiting: Vec::new(), md5: Md5::new(), size: 0, max_bytes })
    }

    /// Decrypts and writes the buffered bytes, except the last blocks, which may turn out to hold the padding.
    fn drain(mut self) -> Result<Self, FetchError> {
        let kept = self.waiting.split_off(self.waiting.len().saturating_sub(MOST_PADDING) / BLOCK * BLOCK);
        let mut bytes = std::mem::replace(&mut self.waiting, kept);
        if let Some(cipher) = &mut self.cipher {
            (cipher.decrypt)(&mut bytes);
        }
        self.write(&bytes)?;
        Ok(self)
    }

    fn finish(mut self, announced_md5: Option<&str>) -> Result<(NamedTempFile, u64), FetchError> {
        let mut bytes = std::mem::take(&mut self.waiting);
        match self.cipher.take() {
            Some(cipher) => self.write(decrypt_end(cipher, &mut bytes).ok_or(FetchError::Damaged)?)?,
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

/// Decrypts the last blocks and strips the padding, by hand because WeCom pads to two blocks. Returns `None` if they
/// are cut short or the padding is wrong.
fn decrypt_end(mut cipher: Cipher, bytes: &mut [u8]) -> Option<&[u8]> {
    bytes.len().is_multiple_of(BLOCK).then(|| (cipher.decrypt)(bytes))?;
    let pad = *bytes.last().filter(|pad| (1..=cipher.padded_to).contains(&usize::from(**pad)))?;
    let (plain, padding) = bytes.split_at(bytes.len().checked_sub(pad.into())?);
    padding.iter().all(|byte| *byte == pad).then_some(plain)
}

/// Decrypts the bytes through a `Sink` in chunks of an awkward size, for the tests of each channel's cipher.
#[cfg(test)]
pub fn through_sink(cipher: Cipher, bytes: &[u8], md5: Option<&str>, max_bytes: u64) -> Result<Vec<u8>, FetchError> {
    let folder = tempfile::tempdir().unwrap();
    let sink = Sink::beside(&folder.path().join("file"), Some(cipher), max_bytes).unwrap();
    let filled = bytes.chunks(23).try_fold(sink, |mut sink, chunk| {
        sink.waiting.extend_from_slice(chunk);
        sink.drain()
    });
    let result = filled.and_then(|sink| sink.finish(md5)).map(|(file, _)| std::fs::read(file.path()).unwrap());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_name_in_every_spelling() {
        for (header, name) in [
            ("attachment; filename=\"x.pdf\"; filename*=UTF-8''%E6%8A%A5%E5%91%8A.pdf", Some("报告.pdf")),
            ("attachment; FILENAME=%E6%8A%A5%E5%91%8A.pdf; size=3", Some("报告.pdf")),
            ("attachment; filename=\"季度; 100%.pdf\"", Some("季度; 100%.pdf")),
            ("attachment; filename=\"\"", None),
            ("inline", None),
        ] {
            assert_eq!(file_name(header.as_bytes()).as_deref(), name, "{header}");
        }
    }
}
