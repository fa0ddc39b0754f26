//! Fetches a file from a model hub, carrying on from what is already on disk.

use std::path::Path;
use std::time::Duration;

use reqwest::header::RANGE;
use reqwest::{Method, StatusCode};
use tokio::fs::File;
use tokio::io::AsyncWriteExt;
use tokio::time::timeout;

use super::error::disk;
use super::manifest::Pinned;
use super::{InstallError, Progress};
use crate::base::net;

const SILENCE_LIMIT: Duration = Duration::from_secs(60);
/// How many failed attempts in a row end a download. An attempt that gets further than the ones before does not count.
const FRUITLESS_ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(500);

enum Failure {
    Transient(String),
    Permanent(String),
    Disk(std::io::Error),
}

/// Downloads a file into `folder`, with retries. The caller checks the content.
pub async fn from_hub(
    hub: &str,
    repository: &str,
    revision: &str,
    file: &'static Pinned,
    folder: &Path,
    progress: &impl Fn(Progress),
) -> Result<(), InstallError> {
    let (url, path) = (format!("{hub}/{repository}/resolve/{revision}/{}", file.path), file.within(folder));
    let length = || path.metadata().map_or(0, |file| file.len());
    let (mut furthest, mut fruitless) = (length(), 0);
    while length() < file.size {
        let report = |done| progress(Progress::Downloading { file: file.name(), done, total: file.size });
        let failure = match attempt(&url, &path, length(), file.size, report).await {
            Ok(()) => break,
            Err(failure) => failure,
        };
        fruitless = if length() > furthest { 0 } else { fruitless + 1 };
        furthest = furthest.max(length());
        match failure {
            Failure::Transient(_) if fruitless < FRUITLESS_ATTEMPTS => tokio::time::sleep(PAUSE * fruitless).await,
            Failure::Transient(cause) | Failure::Permanent(cause) => {
                return Err(InstallError::Download { file: file.name(), cause });
            }
            Failure::Disk(error) => return Err(disk(&path)(error)),
        }
    }
    Ok(())
}

/// Makes one request for the file from byte `have` on. It stops early once more than `size` has come.
async fn attempt(url: &str, path: &Path, have: u64, size: u64, report: impl Fn(u64)) -> Result<(), Failure> {
    report(have);
    let mut request = net::request(Method::GET, url).map_err(Failure::Permanent)?;
    if have > 0 {
        request = request.header(RANGE, format!("bytes={have}-"));
    }
    let mut response = patiently(request.send()).await?;
    let mut done = match response.status() {
        StatusCode::PARTIAL_CONTENT => have,
        StatusCode::OK => 0,
        // The server's file is shorter than ours, which the caller's check will report.
        StatusCode::RANGE_NOT_SATISFIABLE => return Ok(()),
        status if status.is_server_error() => return Err(Failure::Transient(format!("HTTP {status}"))),
        status => return Err(Failure::Permanent(format!("HTTP {status}"))),
    };
    let mut output = File::options().create(true).append(true).open(path).await.map_err(Failure::Disk)?;
    output.set_len(done).await.map_err(Failure::Disk)?;
    let received = async {
        while done <= size
            && let Some(bytes) = patiently(response.chunk()).await?
        {
            output.write_all(&bytes).await.map_err(Failure::Disk)?;
            done += bytes.len() as u64;
            report(done.min(size));
        }
        Ok(())
    }
    .await;
    output.flush().await.map_err(Failure::Disk)?;
    output.sync_all().await.map_err(Failure::Disk)?;
    received
}

async fn patiently<T>(step: impl Future<Output = reqwest::Result<T>>) -> Result<T, Failure> {
    let outcome = timeout(SILENCE_LIMIT, step).await;
    let outcome = outcome.map_err(|_| Failure::Transient(format!("no data for {} s", SILENCE_LIMIT.as_secs())))?;
    outcome.map_err(|error| Failure::Transient(net::describe(error)))
}
