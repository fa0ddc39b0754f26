//! Runs a child to its end and keeps what it printed.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};

use super::{SpawnError, Spec, Supervisor};

/// The exit status and the output of a child that has ended.
pub struct Captured {
    /// Its exit status. Absent if it ran out of time and was ended.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    /// It printed more than was kept.
    pub cut: bool,
}

impl Captured {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

impl Supervisor {
    /// Runs a child for at most `patience`, and keeps up to `most_bytes` of each output stream.
    pub async fn capture(
        self: &Arc<Self>,
        spec: Spec,
        patience: Duration,
        most_bytes: u64,
    ) -> Result<Captured, SpawnError> {
        let mut child = self.spawn(spec).await?;
        let (mut stdout, mut stderr, mut cut) = (Vec::new(), Vec::new(), false);
        let run = async {
            let (out, err) = (child.stdout.take(), child.stderr.take());
            cut = tokio::join!(keep(out, &mut stdout, most_bytes), keep(err, &mut stderr, most_bytes)) != (0, 0);
            child.wait().await
        };
        let status = tokio::time::timeout(patience, run).await.ok();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(Captured { status, stdout: text(&stdout), stderr: text(&stderr), cut })
    }
}

/// Reads to the end, so that the child never waits on a full pipe. Returns how much was thrown away.
async fn keep(pipe: Option<impl AsyncRead + Unpin>, into: &mut Vec<u8>, most: u64) -> u64 {
    let Some(mut pipe) = pipe else { return 0 };
    let _ = (&mut pipe).take(most).read_to_end(into).await;
    tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await.unwrap_or_default()
}
