//! The daemon's handle on a running tree.

use std::process::ExitStatus;

use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{oneshot, watch};

/// Dropping it ends the tree.
pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    pub(super) keep_running: Option<oneshot::Sender<()>>,
    pub(super) status: watch::Receiver<Option<ExitStatus>>,
}

impl Child {
    /// The child's own status, once its whole tree is gone. Safe to cancel, and to call again.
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
