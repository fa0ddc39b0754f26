//! The tmux commands that we use.
//!
//! They do not go through a guardian: the first of them starts the tmux server, which must outlive us.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

use crate::base::config::SECRET_VARIABLES;

pub const TMUX: &str = "tmux";
const SESSION: &str = "wecrew";
const PATIENCE: Duration = Duration::from_secs(10);
const PLACE: &str = "#{pane_id} #{socket_path}";

/// The address of a tmux pane: its server's socket and its id. Ids are used again after the server has gone, so whoever
/// types there first checks which process has the pane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub socket: PathBuf,
    pub pane: String,
}

/// A capture of a pane's text and cursor. It is only ever used to see whether the agent's input is free, and to read a dialog.
#[derive(Debug, Default)]
pub struct Screen {
    pub lines: Vec<String>,
    pub column: usize,
    pub row: usize,
    pub shows_cursor: bool,
    /// The program has given the pane a title.
    pub is_titled: bool,
    /// Somebody is attached to its session.
    pub is_watched: bool,
    pub terminal: PathBuf,
}

impl Place {
    /// Returns the pane that this process runs in.
    pub fn here() -> Option<Place> {
        let server = std::env::var("TMUX").ok()?;
        Some(Place { socket: server.rsplitn(3, ',').nth(2)?.into(), pane: std::env::var("TMUX_PANE").ok()? })
    }

    /// Runs a command in a new window of the session `wecrew`. Without a socket, it uses the user's usual server.
    pub async fn open(socket: Option<&Path>, name: &str, command: &[OsString]) -> io::Result<Place> {
        let target = format!("={SESSION}:");
        let window: &[&str] = &["new-window", "-t", &target];
        let session: &[&str] = &["new-session", "-s", SESSION, "-x", "160", "-y", "48"];
        let open = async |verb: &[&str]| {
            let words = verb.iter().chain(&["-d", "-P", "-F", PLACE, "-n"]).chain([&name]).map(OsStr::new);
            run(socket, words.chain(command.iter().map(OsString::as_os_str)).collect(), "").await
        };
        let said = match open(window).await {
            Ok(said) => said,
            Err(_) => match open(session).await {
                Ok(said) => said,
                // Another may have made the session meanwhile.
                Err(error) => open(window).await.map_err(|_| error)?,
            },
        };
        let (pane, socket) = said.trim_end().split_once(' ').ok_or_else(|| io::Error::other("tmux named no pane"))?;
        Ok(Place { socket: socket.into(), pane: pane.into() })
    }

    /// Restarts the pane, but only if it still runs the very same command.
    pub(super) async fn reopen(&self, command: &[OsString]) -> io::Result<()> {
        let started_with = self.run(&["display-message", "-p", "-t", &self.pane, "#{pane_start_command}"], "").await?;
        // tmux shows it quoted in its own way.
        let plain = |text: &str| text.replace(['"', '\'', '\\', ' ', '\n'], "");
        if plain(&started_with) != plain(&command.join(OsStr::new(" ")).to_string_lossy()) {
            return Err(io::ErrorKind::NotFound.into());
        }
        let words = ["select-pane", "-t", &self.pane, "-T", "#{host}", ";", "respawn-pane", "-k", "-t", &self.pane];
        let words = words.into_iter().map(OsStr::new).chain(command.iter().map(OsString::as_os_str));
        run(Some(&self.socket), words.collect(), "").await.map(drop)
    }

    pub async fn look(&self) -> io::Result<Screen> {
        const FACTS: &str =
            "#{cursor_x} #{cursor_y} #{cursor_flag} #{!=:#{pane_title},#{host}} #{session_attached} #{pane_tty}";
        let pane = &self.pane;
        let words = ["display-message", "-p", "-t", pane, FACTS, ";", "capture-pane", "-p", "-t", pane];
        let said = self.run(&words, "").await?;
        let mut lines = said.lines();
        let facts: Vec<&str> = lines.next().unwrap_or_default().split(' ').collect();
        let [column, row, cursor, titled, attached, terminal] = facts[..] else {
            return Err(io::Error::other("tmux did not describe the pane"));
        };
        Ok(Screen {
            lines: lines.map(str::to_owned).collect(),
            column: column.parse().map_err(io::Error::other)?,
            row: row.parse().map_err(io::Error::other)?,
            shows_cursor: cursor == "1",
            is_titled: titled == "1",
            is_watched: attached != "0",
            terminal: terminal.into(),
        })
    }

    /// Sends the text as a bracketed paste, so that nothing in it counts as a key.
    pub(super) async fn paste(&self, text: &str) -> io::Result<()> {
        let (pane, buffer) = (&*self.pane, &*format!("wecrew{}", self.pane));
        let load = ["load-buffer", "-b", buffer, "-", ";"];
        let paste = ["paste-buffer", "-p", "-r", "-d", "-b", buffer, "-t", pane];
        self.run(&[&load[..], &self.leave_copy_mode(), &paste].concat(), text).await.map(drop)
    }

    pub async fn press(&self, key: &str) -> io::Result<()> {
        self.run(&[&self.leave_copy_mode()[..], &["send-keys", "-t", &self.pane, key]].concat(), "").await.map(drop)
    }

    /// Returns the arguments of tmux that show the pane to whoever runs them.
    pub fn show(&self) -> Vec<OsString> {
        let is_inside = Place::here().is_some_and(|here| here.socket == self.socket);
        let (pane, enter) = (&*self.pane, if is_inside { "switch-client" } else { "attach-session" });
        let words = ["select-window", "-t", pane, ";", "select-pane", "-t", pane, ";", enter, "-t", pane];
        ["-S".into(), self.socket.clone().into()].into_iter().chain(words.map(OsString::from)).collect()
    }

    /// Returns the tmux command that leaves copy mode, which scrolling back enters. In that mode keys go astray, and a
    /// paste has no brackets.
    fn leave_copy_mode(&self) -> [&str; 5] {
        ["copy-mode", "-q", "-t", &self.pane, ";"]
    }

    async fn run(&self, words: &[&str], input: &str) -> io::Result<String> {
        run(Some(&self.socket), words.iter().map(OsStr::new).collect(), input).await
    }
}

async fn run(socket: Option<&Path>, words: Vec<&OsStr>, input: &str) -> io::Result<String> {
    let mut command = Command::new(TMUX);
    command.arg("-u").args(socket.into_iter().flat_map(|socket| ["-S".as_ref(), socket])).args(words);
    for name in SECRET_VARIABLES {
        command.env_remove(name);
    }
    command.current_dir("/").process_group(0).kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let output = tokio::time::timeout(PATIENCE, async move {
        if let Some(mut stdin) = child.stdin.take() {
            // If it does not read, its exit says why.
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        child.wait_with_output().await
    });
    let output = output.await.map_err(|_| io::Error::other("tmux does not answer"))??;
    // It reports a socket that it cannot create, yet exits with 0.
    if output.status.success() && (output.stderr.is_empty() || !output.stdout.is_empty()) {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(io::Error::other(format!("tmux: {}", String::from_utf8_lossy(&output.stderr).trim())))
}
