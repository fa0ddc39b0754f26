//! Runs a package manager to its end.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::AsyncReadExt;

use crate::base::process::{Spec, Supervisor};
use crate::base::redact::redact;

const TIME_LIMIT: Duration = Duration::from_secs(3 * 3600);
const LINES_SHOWN: usize = 6;
const LINE_CHARS: usize = 200;

/// Runs the program. The error is the last lines of its standard error, without secrets and fit for a chat.
pub async fn run(supervisor: &Arc<Supervisor>, spec: Spec) -> Result<(), String> {
    let mut child =
        supervisor.spawn(Spec { stdout: Stdio::null(), ..spec }).await.map_err(|error| error.to_string())?;
    let mut said = Vec::new();
    let finish = async {
        if let Some(mut stderr) = child.stderr.take() {
            let _ = stderr.read_to_end(&mut said).await;
        }
        child.wait().await
    };
    let status = tokio::time::timeout(TIME_LIMIT, finish).await.map_err(|_| "it took over 3 hours".to_owned())?;
    if status.success() {
        return Ok(());
    }
    let said = redact(&String::from_utf8_lossy(&said));
    let lines: Vec<_> = said.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].iter();
    let last: Vec<String> = last.map(|line| line.chars().take(LINE_CHARS).collect()).collect();
    Err(if last.is_empty() { status.to_string() } else { last.join("\n") })
}
