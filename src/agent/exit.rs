//! Records how an agent's process ended, and the end of its stderr.

use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::AgentError;
use super::errors::{clean, shorten};
use crate::base::process::Child;

/// How long to wait for the pipes to close after the exit. A process that could not be killed may hold them open.
pub const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);
const STDERR_KEPT: usize = 8 << 10;
/// The status of `env` and of shells when a program is missing.
const COMMAND_NOT_FOUND: i32 = 127;

/// The status and last error output of an agent's process that has ended.
pub struct Exit {
    pub status: ExitStatus,
    /// The end of its stderr, from `read_tail`.
    pub stderr: String,
}

impl Exit {
    pub fn detail(&self) -> String {
        let stderr = clean(&self.stderr);
        // Bun and Node follow the message of a crash with its stack.
        let lines = stderr.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "));
        let lines: Vec<&str> = lines.collect();
        let last: Vec<String> = lines[lines.len().saturating_sub(3)..].iter().map(|line| shorten(line)).collect();
        format!("{}\n{}", self.status, last.join("\n")).trim_end().to_owned()
    }

    /// Returns the error for a request that the agent's exit cut short. The exit may not be known yet.
    pub fn gone(exit: Option<&Exit>) -> AgentError {
        AgentError::Gone(exit.map(Exit::detail).unwrap_or_default())
    }

    /// Returns the error for an agent that exited before it could take a prompt.
    pub fn at_start(&self) -> AgentError {
        let stderr = clean(&self.stderr);
        let is_named = |program: &&str| stderr.split([' ', ':', '\'', '‘', '’']).any(|word| word == *program);
        let interpreter = ["bun", "node"].into_iter().find(is_named);
        if let (Some(COMMAND_NOT_FOUND), Some(program)) = (self.status.code(), interpreter) {
            AgentError::NotInstalled { program: program.into() }
        } else if let Some((cause, _advice)) = stderr.split_once("Set an API key environment variable") {
            AgentError::NotSignedIn(shorten(cause.trim()))
        } else {
            AgentError::Gone(self.detail())
        }
    }
}

/// A task that keeps reading an agent's stderr, so that the agent never waits on a full pipe.
pub struct Stderr {
    tail: JoinHandle<String>,
    /// Set if the agent is being ended for flooding stdout with rubbish. That is then reported instead of its stderr.
    printed_rubbish: Arc<AtomicBool>,
}

impl Stderr {
    pub fn follow(child: &mut Child, printed_rubbish: Arc<AtomicBool>) -> Stderr {
        Stderr { tail: tokio::spawn(read_tail(child.stderr.take().expect("stderr is piped"))), printed_rubbish }
    }

    pub async fn last_words(self) -> String {
        if self.printed_rubbish.load(Ordering::Relaxed) {
            return "It printed a flood of rubbish, and was shut down.".into();
        }
        timeout(DRAIN_TIMEOUT, self.tail).await.ok().and_then(Result::ok).unwrap_or_default()
    }
}

/// Reads the whole stream, and returns its last `STDERR_KEPT` bytes.
pub async fn read_tail(mut stderr: impl AsyncRead + Unpin) -> String {
    let mut tail = Vec::new();
    let mut cut = false;
    while let Ok(1..) = stderr.read_buf(&mut tail).await {
        cut |= tail.drain(..tail.len().saturating_sub(STDERR_KEPT)).count() > 0;
    }
    let tail = String::from_utf8_lossy(&tail);
    // The rest of a word that was cut may be part of a secret, which could no longer be recognised.
    tail.trim_start_matches(|letter: char| cut && !letter.is_whitespace()).to_owned()
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::AgentError::*;
    use super::*;

    #[test]
    fn explains_an_exit_at_start() {
        let exit = |code: i32, stderr: &str| Exit { status: ExitStatus::from_raw(code << 8), stderr: stderr.into() };
        assert_eq!(exit(127, "env: 'bun': No such file").at_start(), NotInstalled { program: "bun".into() });
        assert_eq!(exit(127, "env: node: No such file").at_start(), NotInstalled { program: "node".into() });
        let no_key = "\x1b[31mNo models available.\x1b[39m\n\nSet an API key environment variable:\n";
        assert_eq!(exit(1, no_key).at_start(), NotSignedIn("No models available.".into()));
        assert_eq!(exit(2, "error: boom\n  at main\n").at_start(), Gone("exit status: 2\nerror: boom".into()));
    }

    #[tokio::test]
    async fn the_tail_starts_at_a_whole_word() {
        assert_eq!(read_tail(("x".repeat(3 * STDERR_KEPT) + " the end").as_bytes()).await, " the end");
    }
}
