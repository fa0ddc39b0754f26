//! Starts the reading workers, at most two at a time, and works out why one gave no answer.

use std::fmt::Display;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::Arc;

use nix::libc::{SIGABRT, SIGBUS, SIGSEGV};
use serde::de::DeserializeOwned;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::worker::{FLAG, Job};
use super::{ExtractError, Limit, limits};
use crate::base::process::{Confinement, Spec, Supervisor};

const KEPT_COMPLAINT_BYTES: u64 = 16 << 10;
const PANIC_CODE: i32 = 101;

/// Runs each job in a confined worker process of its own, and limits how many run at once.
pub struct Runner {
    supervisor: Arc<Supervisor>,
    workers: Semaphore,
    /// The permits for OCR jobs. They are fewer than `workers`, so that a plain document never waits for OCR.
    ocr_workers: Semaphore,
}

impl Runner {
    pub fn new(supervisor: Arc<Supervisor>) -> Runner {
        Runner { supervisor, workers: Semaphore::new(2), ocr_workers: Semaphore::new(1) }
    }

    /// Runs a job in a new worker, under a time limit. `T` is the type of that job's answer.
    pub async fn run<T: DeserializeOwned>(&self, path: &Path, job: Job) -> Result<T, ExtractError> {
        let (_ocr_place, limit) = match job {
            Job::Parse | Job::Cut => (None, limits::PARSE_TIME),
            Job::Recognise(..) => (Some(self.ocr_workers.acquire().await), limits::OCR_TIME),
        };
        let _place = self.workers.acquire().await;
        timeout(limit, self.ask(path, job)).await.unwrap_or(Err(ExtractError::TooSlow(limit)))
    }

    async fn ask<T: DeserializeOwned>(&self, path: &Path, job: Job) -> Result<T, ExtractError> {
        let wecrew = crate::base::process::own_program()?;
        // The worker is confined, as a file from anyone may be crafted to take the parser over.
        let mut confinement = Confinement::bare();
        confinement.let_read([std::path::absolute(path)?]);
        if let Job::Recognise(ocr, _) = &job {
            confinement.let_read([&ocr.runtime, &ocr.detection, &ocr.recognition].map(PathBuf::clone));
        }
        let spec = Spec {
            confinement: Some(confinement),
            args: vec![FLAG.into(), serde_json::to_string(&job).map_err(interrupted)?.into(), path.into()],
            env: vec![("ORT_DISABLE_TELEMETRY".into(), "1".into())],
            ..Spec::new(wecrew)
        };
        let mut child = self.supervisor.spawn(spec).await.map_err(interrupted)?;
        let (answer, complaints) =
            tokio::try_join!(drain(child.stdout.take(), u64::MAX), drain(child.stderr.take(), KEPT_COMPLAINT_BYTES))
                .map_err(interrupted)?;
        let status = child.wait().await;
        // A library may have printed something before the answer.
        let last_line = answer.rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        serde_json::from_slice(last_line).unwrap_or_else(|_| {
            let complaints = String::from_utf8_lossy(&complaints);
            tracing::warn!("the reader of {} ended with {status}: {}", path.display(), complaints.trim());
            Err(cause_of_death(status, &complaints))
        })
    }
}

/// Reads to the end, and keeps the beginning.
async fn drain(pipe: Option<impl AsyncRead + Unpin>, keep: u64) -> io::Result<Vec<u8>> {
    let mut kept = Vec::new();
    if let Some(mut pipe) = pipe {
        (&mut pipe).take(keep).read_to_end(&mut kept).await?;
        tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await?;
    }
    Ok(kept)
}

fn cause_of_death(status: ExitStatus, complaints: &str) -> ExtractError {
    match (status.code(), status.signal()) {
        (_, Some(SIGABRT)) if complaints.contains("memory allocation of") => ExtractError::TooLarge(Limit::Memory),
        (Some(PANIC_CODE), _) | (_, Some(SIGABRT | SIGBUS | SIGSEGV)) => ExtractError::Damaged,
        _ => interrupted(status),
    }
}

fn interrupted(cause: impl Display) -> ExtractError {
    ExtractError::Interrupted(cause.to_string())
}
