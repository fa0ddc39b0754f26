//! Finds and starts a headless browser, and exchanges DevTools messages with it.
//!
//! They go through a pair of pipes, as a debugging port would be open to everyone on the computer.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use super::Error;
use crate::base::model::SessionId;
use crate::base::paths::{path_variable, user_home};
use crate::base::process::{Child, Spec, Supervisor, find_program};
use crate::base::text::last_bytes;

/// The browsers' names on PATH, and their places on Linux that a service's PATH may lack.
const PROGRAMS: [&str; 8] = [
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "chrome",
    "microsoft-edge",
    "/opt/google/chrome/chrome",
    "/snap/bin/chromium",
];
const MAC_APPS: [&str; 3] = ["Google Chrome", "Chromium", "Microsoft Edge"];
const OPTIONS: &str = "--headless --remote-debugging-pipe --no-first-run --no-default-browser-check --disable-gpu \
    --disable-extensions --disable-sync --disable-background-networking --disable-component-update --disable-breakpad \
    --disable-dev-shm-usage --hide-scrollbars --mute-audio --allow-insecure-localhost --password-store=basic \
    --use-mock-keychain";
/// The browser reads its orders from descriptor 3 and answers on 4.
const WITH_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;
const LOG: &str = "stderr";
const EXIT_PATIENCE: Duration = Duration::from_secs(3);

/// A running browser with an empty profile, so that no page sees the owner's logins.
pub struct Browser {
    child: Child,
    orders: ChildStdin,
    messages: BufReader<ChildStdout>,
    /// What has come of the next message.
    partial: Vec<u8>,
    last_id: u64,
    scratch: TempDir,
}

fn find() -> Option<PathBuf> {
    let folders = [PathBuf::from("/Applications"), user_home().join("Applications")];
    let apps = MAC_APPS
        .iter()
        .flat_map(|app| folders.iter().map(move |it| it.join(format!("{app}.app/Contents/MacOS/{app}"))));
    match path_variable("CHROME_PATH") {
        Some(chosen) => find_program(chosen),
        None => PROGRAMS.iter().map(PathBuf::from).chain(apps).find_map(find_program),
    }
}

impl Browser {
    pub async fn start(supervisor: &Arc<Supervisor>, session: SessionId) -> Result<Browser, Error> {
        let program = find().ok_or(Error::NoBrowser)?;
        let scratch = tempfile::Builder::new().prefix("wecrew-preview-").tempdir()?;
        let mut profile = OsString::from("--user-data-dir=");
        profile.push(scratch.path().join("profile"));
        let mut args = vec!["-c".into(), WITH_PIPES.into(), program.into(), profile];
        args.extend(OPTIONS.split_whitespace().map(OsString::from));
        // It refuses to start as root with its sandbox on.
        args.extend(nix::unistd::geteuid().is_root().then(|| "--no-sandbox".into()));
        args.push("about:blank".into());
        let stderr = std::fs::File::create(scratch.path().join(LOG))?.into();
        let spec = Spec { args, stdin: Stdio::piped(), stderr, session: Some(session), ..Spec::new("sh") };
        let mut child = supervisor.spawn(spec).await.map_err(|error| Error::Failed(error.to_string()))?;
        let (orders, messages) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok(Browser { child, orders, messages: BufReader::new(messages), partial: Vec::new(), last_id: 0, scratch })
    }

    /// Sends a command to a tab, or else to the browser itself, and returns the id that its answer will have.
    pub async fn send(&mut self, tab: Option<&str>, method: &str, params: Value) -> Result<u64, Error> {
        self.last_id += 1;
        let mut message = json!({"id": self.last_id, "method": method, "params": params});
        if let Some(tab) = tab {
            message["sessionId"] = tab.into();
        }
        let sent = self.orders.write_all(format!("{message}\0").as_bytes()).await;
        sent.map(|()| self.last_id).map_err(|_| self.gone())
    }

    /// Returns the next answer or event. It is safe to cancel.
    pub async fn receive(&mut self) -> Result<Value, Error> {
        self.messages.read_until(0, &mut self.partial).await?;
        let message = std::mem::take(&mut self.partial);
        // An event that quotes half of a surrogate pair is no JSON to us, and is passed over.
        Ok(serde_json::from_slice(message.strip_suffix(&[0]).ok_or_else(|| self.gone())?).unwrap_or_default())
    }

    fn gone(&self) -> Error {
        let log = std::fs::read(self.scratch.path().join(LOG)).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let last_words = log.lines().rfind(|line| line.contains("FATAL")).unwrap_or(last_bytes(log.trim(), 250));
        Error::Failed(format!("the browser exited. {last_words}"))
    }

    /// Lets the browser exit and tidy up, ends it if it does not, and removes its profile.
    pub async fn close(mut self) {
        let exit = async {
            let _ = self.send(None, "Browser.close", json!({})).await;
            self.child.wait().await
        };
        let _ = tokio::time::timeout(EXIT_PATIENCE, exit).await;
        self.child.stop();
        self.child.wait().await;
        let scratch = self.scratch;
        let _ = tokio::task::spawn_blocking(move || scratch.close()).await;
    }
}
