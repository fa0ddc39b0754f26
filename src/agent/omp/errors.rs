//! Sorts omp's failures into kinds, and makes their text fit for a chat.

use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;

use crate::agent::AgentError;
use crate::redact::redact;

const LONGEST_TEXT: usize = 400;
/// The status of `env` and of shells when a program is missing.
const COMMAND_NOT_FOUND: i32 = 127;

pub fn of_model_call(status: Option<u16>, message: &str) -> AgentError {
    let text = shorten(&clean(message));
    match status.or_else(|| leading_status(message)) {
        Some(401 | 403) => AgentError::NotSignedIn(text),
        Some(429) => AgentError::RateLimited(text),
        _ if lacks_login(message) => AgentError::NotSignedIn(text),
        _ => AgentError::Provider(text),
    }
}

pub fn of_request(message: &str) -> AgentError {
    if message.starts_with("Nothing to compact") || message.starts_with("Already compacted") {
        return AgentError::NothingToCompact;
    }
    // What follows is advice about commands of omp's terminal interface.
    match of_model_call(None, message.split("\n\n").next().unwrap_or_default()) {
        AgentError::Provider(text) => AgentError::Refused(text),
        known => known,
    }
}

pub fn no_answer(waited: Duration) -> AgentError {
    AgentError::Gone(format!("omp did not answer in {} s", waited.as_secs()))
}

pub struct Exit {
    pub status: ExitStatus,
    pub stderr: String,
}

impl Exit {
    pub fn detail(&self) -> String {
        let stderr = clean(&self.stderr);
        // Bun follows the message of a crash with its stack.
        let lines = stderr.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("at "));
        let lines: Vec<&str> = lines.collect();
        let last: Vec<String> = lines[lines.len().saturating_sub(3)..].iter().map(|line| shorten(line)).collect();
        format!("{}\n{}", self.status, last.join("\n")).trim_end().to_owned()
    }

    pub fn at_start(&self) -> AgentError {
        let stderr = clean(&self.stderr);
        if self.status.code() == Some(COMMAND_NOT_FOUND) && stderr.contains("bun") {
            AgentError::NotInstalled { program: "bun".into() }
        } else if let Some((cause, _advice)) = stderr.split_once("Set an API key environment variable") {
            AgentError::NotSignedIn(shorten(cause.trim()))
        } else {
            AgentError::Gone(self.detail())
        }
    }
}

fn leading_status(message: &str) -> Option<u16> {
    message.split_whitespace().next()?.parse().ok()
}

fn lacks_login(message: &str) -> bool {
    ["No API key", "No model selected", "No models available"].iter().any(|words| message.contains(words))
}

/// Without colour codes, secrets, or the path where omp dumped a refused request.
fn clean(text: &str) -> String {
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|raw-http-request\S*=.*").expect("a fixed pattern"));
    redact(NOISE.replace_all(text, "").trim())
}

fn shorten(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::AgentError::*;
    use super::*;

    #[test]
    fn sorts_failed_model_calls() {
        for (status, message, expected) in [
            (Some(401), "bad key sk-0123456789abcdefghij", NotSignedIn("bad key ***".into())),
            (Some(403), "no", NotSignedIn("no".into())),
            (None, "429 slow down", RateLimited("429 slow down".into())),
            (Some(500), "line 401 broke", Provider("line 401 broke".into())),
            (Some(400), "400 bad\nraw-http-request=/home/a b/1.json", Provider("400 bad".into())),
            (None, &"长".repeat(500), Provider("长".repeat(400) + "…")),
        ] {
            assert_eq!(of_model_call(status, message), expected);
        }
    }

    #[test]
    fn sorts_refused_requests() {
        assert_eq!(of_request("Nothing to compact (session too small)"), NothingToCompact);
        assert_eq!(of_request("Model not found: a/b"), Refused("Model not found: a/b".into()));
        assert_eq!(of_request("No API key found for a.\n\nUse /login"), NotSignedIn("No API key found for a.".into()));
    }

    #[test]
    fn explains_an_exit_at_start() {
        let exit = |code: i32, stderr: &str| Exit { status: ExitStatus::from_raw(code << 8), stderr: stderr.into() };
        assert_eq!(exit(127, "env: 'bun': No such file").at_start(), NotInstalled { program: "bun".into() });
        let no_key = "\x1b[31mNo models available.\x1b[39m\n\nSet an API key environment variable:\n";
        assert_eq!(exit(1, no_key).at_start(), NotSignedIn("No models available.".into()));
        assert_eq!(exit(2, "error: boom\n  at main\n").at_start(), Gone("exit status: 2\nerror: boom".into()));
    }
}
