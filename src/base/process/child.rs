//! The daemon's handle on a child and its process tree.

use std::process::ExitStatus;

use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{oneshot, watch};

/// A running child with its pipes. Dropping it ends the child's whole process tree.
pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    pub(super) keep_running: Option<oneshot::Sender<()>>,
    pub(super) status: watch::Receiver<Option<ExitStatus>>,
}

impl Child {
    /// Waits until the whole tree is gone, and returns the child's own status. Safe to cancel, and to call again.
    pub async fn wait(&mut self) -> ExitStatus {
        let status = self.status.wait_for(Option::is_some).await;
        status.ok().and_then(|status| *status).unwrap_or_else(super::guardian::killed)
    }

    /// Asks the child to stop. Its tree is gone within 2 s.
    pub fn stop(&mut self) {
        self.stdin = None;
        self.keep_running = None;
    }
}
