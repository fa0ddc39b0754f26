//! Sorts agents' failures into kinds, and makes their text fit for a chat.

use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;

use super::AgentError;
use crate::base::process::SpawnError;
use crate::base::redact::redact;

const LONGEST_TEXT: usize = 400;
const NO_LOGIN: [&str; 3] = ["No API key", "No model selected", "No models available"];

/// Classifies a failed model call by its HTTP status. Without a `status`, the message may begin with one.
pub fn of_model_call(status: Option<u16>, message: &str) -> AgentError {
    let text = tidy(message);
    match status.or_else(|| message.split_whitespace().next()?.parse().ok()) {
        Some(401) => AgentError::NotSignedIn(text),
        Some(403) => AgentError::Forbidden(text),
        Some(429) => AgentError::RateLimited(text),
        _ if NO_LOGIN.iter().any(|words| message.contains(words)) => AgentError::NotSignedIn(text),
        _ => AgentError::Provider(text),
    }
}

pub fn no_answer(agent: &str, waited: Duration) -> AgentError {
    AgentError::Gone(format!("{agent} did not answer in {} s", waited.as_secs()))
}

pub fn spawn_error(error: SpawnError) -> AgentError {
    match error {
        SpawnError::NotFound(program) => AgentError::NotInstalled { program: program.display().to_string() },
        SpawnError::NoFolder(_) | SpawnError::CannotConfine | SpawnError::Io(_) => AgentError::Gone(error.to_string()),
    }
}

/// Cleans and shortens a text, as every text in an `AgentError` must be.
pub fn tidy(text: &str) -> String {
    shorten(&clean(text))
}

/// Removes colour codes, secrets, and the path where omp dumped a refused request.
pub fn clean(text: &str) -> String {
    static NOISE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|raw-http-request\S*=.*").expect("a fixed pattern"));
    redact(NOISE.replace_all(text, "").trim())
}

pub fn shorten(text: &str) -> String {
    match text.char_indices().nth(LONGEST_TEXT) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::AgentError::*;
    use super::*;

    #[test]
    fn sorts_failed_model_calls() {
        for (status, message, expected) in [
            (Some(401), "bad key sk-0123456789abcdefghij", NotSignedIn("bad key ***".into())),
            (Some(403), "no", Forbidden("no".into())),
            (None, "429 slow down", RateLimited("429 slow down".into())),
            (Some(500), "line 401 broke", Provider("line 401 broke".into())),
            (Some(400), "400 bad\nraw-http-request=/home/a b/1.json", Provider("400 bad".into())),
            (None, &"长".repeat(500), Provider("长".repeat(400) + "…")),
        ] {
            assert_eq!(of_model_call(status, message), expected);
        }
    }
}
