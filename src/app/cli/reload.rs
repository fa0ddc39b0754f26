//! `wecrew reload`: asks the daemon to restart in place. The `exec` by which the daemon does so is here too.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::bail;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};

use super::{print, send, status};
use crate::base::config::Home;
use crate::base::process::is_started_by_wecrew;
use crate::base::process::own_copy::OwnCopy;
use crate::base::text::Lang;
use crate::front::control::{ControlRequest, Response};

const START_LIMIT: Duration = Duration::from_secs(30);
const GUARDIANS_LIMIT: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub async fn ask(home: &Home, wait_secs: u32, lang: Lang) -> anyhow::Result<()> {
    if !is_started_by_wecrew() && home.programs().exists() {
        OwnCopy::of(home).choose_this()?;
    }
    let (mut reader, _writer) = send(home, &ControlRequest::Reload { wait_secs }, lang).await?;
    // The connection ends with the old daemon.
    while let Ok(Some(response)) = reader.next().await {
        match response {
            Response::Text(text) => print(&text)?,
            Response::Failed(why) => bail!(why),
            _ => {}
        }
    }
    let began = Instant::now();
    while !status::fetch(home, lang).await.is_ok_and(|status| status.running) {
        anyhow::ensure!(began.elapsed() < START_LIMIT, lang.reload_failed());
        tokio::time::sleep(POLL_INTERVAL).await;
    }
    print(&lang.reloaded())
}

/// The error with which `wecrew run` ends to become another wecrew, as for a reload. `main` then executes that.
#[derive(Debug, thiserror::Error)]
#[error("cannot run {}", .program.display())]
pub struct Reexec {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Reexec {
    pub fn with_same_arguments(program: PathBuf) -> Reexec {
        Reexec { program, arguments: std::env::args_os().skip(1).collect() }
    }

    /// Replaces this process with the program, and returns only on failure. Call it once the runtime is gone. The pid
    /// stays, so a service manager notices nothing.
    pub(super) fn exec(&self) -> std::io::Error {
        // The new daemon would not know these children, and they would stay zombies.
        let began = Instant::now();
        while let Ok(status) = waitpid(None, Some(WaitPidFlag::WNOHANG))
            && began.elapsed() < GUARDIANS_LIMIT
        {
            if status == WaitStatus::StillAlive {
                std::thread::sleep(POLL_INTERVAL);
            }
        }
        std::process::Command::new(&self.program).args(&self.arguments).exec()
    }
}
