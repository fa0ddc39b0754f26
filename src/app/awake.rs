//! Keeps the computer from sleeping while a turn runs, with the system's own inhibitor.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use crate::base::config::LiveConfig;
use crate::base::process::{Spec, Stop, Supervisor};
use crate::base::text::Lang;

/// The wait before the inhibitor starts, so that it never competes with a turn's start, and a short turn needs none.
const DELAY: Duration = Duration::from_secs(2);

/// The inhibitors to try in order. Each inhibits while the command after it runs. polkit may deny a service the first
/// and allow it the second.
#[cfg(not(target_os = "macos"))]
const INHIBITORS: &[&[&str]] = &[
    &["systemd-inhibit", "--what=idle:sleep", "--who=wecrew", "--why=An agent is working"],
    &["systemd-inhibit", "--what=idle", "--who=wecrew", "--why=An agent is working"],
];
#[cfg(target_os = "macos")]
const INHIBITORS: &[&[&str]] = &[&["caffeinate", "-i"]];

pub async fn serve(config: LiveConfig, supervisor: Arc<Supervisor>, mut turns: watch::Receiver<usize>) {
    let mut has_complained = false;
    while turns.wait_for(|turns| *turns > 0).await.is_ok() {
        let mut idle = std::pin::pin!(async { turns.wait_for(|turns| *turns == 0).await.is_ok() });
        if timeout(DELAY, &mut idle).await.is_ok() {
            continue;
        }
        tokio::select! {
            _ = &mut idle => continue,
            held = inhibit_while(&supervisor, "cat"), if config.get().keep_awake => {
                if let Err(why) = held && !std::mem::replace(&mut has_complained, true) {
                    tracing::warn!("the computer cannot be kept awake: {why}");
                }
            }
        }
        idle.await;
    }
}

/// Tries the inhibitor once. The error says why the computer cannot be kept awake.
pub async fn check(supervisor: &Arc<Supervisor>, lang: Lang) -> Result<(), String> {
    let tried = timeout(Duration::from_secs(10), inhibit_while(supervisor, "true")).await;
    tried.unwrap_or_else(|_| Err(lang.program_does_not_answer(INHIBITORS[0][0])))
}

/// Keeps the computer awake while `command` runs. The command's input stays open until the future is dropped.
async fn inhibit_while(supervisor: &Arc<Supervisor>, command: &str) -> Result<(), String> {
    let mut why = String::new();
    for words in INHIBITORS {
        let args = words[1..].iter().chain([&command]).map(Into::into).collect();
        let spec = Spec { args, stdin: Stdio::piped(), stop: Stop::CloseStdin, ..Spec::new(words[0]) };
        match supervisor.capture(spec, Duration::MAX, 1000).await.map_err(|error| error.to_string())? {
            ran if ran.succeeded() => return Ok(()),
            ran => why = format!("{}: {}", words[0], ran.stderr.trim()),
        }
    }
    Err(why)
}
