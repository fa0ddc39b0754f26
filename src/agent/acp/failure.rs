//! Reads a failed model call from an agent's error, or from a message that is an error in disguise.

use std::sync::LazyLock;

use agent_client_protocol::{Error, ErrorCode};
use regex_lite::Regex;

use crate::agent::AgentError;
use crate::agent::errors::of_model_call;

/// An error is a line or a short JSON body. A longer message is the model's.
const LONGEST_ERROR: usize = 4000;

/// What providers say with a status.
const USUAL_WORDS: [(u16, &[&str]); 4] = [
    (402, &["insufficient balance", "余额不足"]),
    (429, &["rate limit", "too many requests"]),
    (403, &["forbidden", "request not allowed", "territory not supported", "location is not supported"]),
    (
        401,
        &[
            "unauthorized",
            "invalid api key",
            "incorrect api key",
            "invalid x-api-key",
            "api key not valid",
            "authentication fail",
            "invalid authentication",
        ],
    ),
];

/// How a run's last message came, which helps to tell an error from an answer about one.
#[derive(Clone, Copy)]
pub struct Arrival {
    /// It came in one piece, where a model's words are streamed.
    pub is_whole: bool,
    /// The agent reports usage, and has reported none for this run.
    pub lacks_usage: bool,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

pub fn of_prompt(error: &Error) -> AgentError {
    let data = error.data.clone().unwrap_or_default();
    // Most put a fixed phrase in the message, and the cause in the data.
    let cause = [&data, &data["details"], &data["message"], &data["error"]].into_iter().find_map(|text| text.as_str());
    let cause = cause.unwrap_or_else(|| error.message.trim_start_matches("Internal error: "));
    let status = match data["statusCode"].as_u64().and_then(|status| u16::try_from(status).ok()) {
        // Kimi Code gives this code for a 403 too.
        _ if error.code == ErrorCode::AUTH_REQUIRED => status_in(cause).filter(|it| *it == 403).or(Some(401)),
        _ if data["code"] == "provider.rate_limit" => Some(429),
        given => given.or_else(|| status_in(cause)),
    };
    match status {
        // A spent balance is known by its status, which the text must then begin with.
        Some(402) if !cause.starts_with("402") => of_model_call(status, &format!("402 {cause}")),
        _ => of_model_call(status, cause),
    }
}

pub fn of_request(error: &Error) -> AgentError {
    match of_prompt(error) {
        AgentError::Provider(text) => AgentError::Refused(text),
        known => known,
    }
}

/// Returns the error that a run's last message stands for, if it is one.
pub fn in_text(text: &str, Arrival { is_whole, lacks_usage }: Arrival) -> Option<AgentError> {
    static AS_LIBRARIES_WRITE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(\[?API Error\b|(Connection error|Request timed out|Unable to connect)\.|fetch failed$",
            r"|(ECONN[A-Z]+|ETIMEDOUT|ENOTFOUND|EAI_AGAIN): ",
            r#"|(Error( code)?:? )?[45]\d\d (?s:- \{|\{"|status code|.*\(type=\w+))"#
        ))
    });
    static STATUS_FIRST: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(Error:? )?[45]\d\d\b"));
    let text = Some(text.trim()).filter(|text| text.len() <= LONGEST_ERROR)?;
    let is_error = ((is_whole || lacks_usage) && AS_LIBRARIES_WRITE.is_match(text))
        || (lacks_usage && STATUS_FIRST.is_match(text));
    is_error.then(|| of_model_call(status_in(text), text))
}

/// Finds an HTTP status at the start of an error, or else from providers' usual words, as OpenCode passes on only those.
fn status_in(error: &str) -> Option<u16> {
    static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[?(?:API )?(?:Error(?: code)?:? )?([45]\d\d)\b"));
    let words = error.to_lowercase();
    match STATUS.captures(error) {
        Some(found) => found[1].parse().ok(),
        None => {
            USUAL_WORDS.iter().find(|(_, usual)| usual.iter().any(|it| words.contains(it))).map(|(status, _)| *status)
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::AgentError::*;
    use super::*;

    #[test]
    fn finds_the_cause_wherever_an_agent_puts_it() {
        for (error, expected) in [
            (Error::auth_required(), NotSignedIn("Authentication required".into())),
            (Error::internal_error().data(json!({"details": "429 slow down"})), RateLimited("429 slow down".into())),
            (Error::new(-32603, "Insufficient Balance"), Provider("402 Insufficient Balance".into())),
            (Error::internal_error().data(json!("boom")), Provider("boom".into())),
            (Error::new(-32603, "Internal error: 401 bad key").data(json!([1])), NotSignedIn("401 bad key".into())),
            (Error::new(-32603, "no").data(json!({"code": "provider.rate_limit"})), RateLimited("no".into())),
            (Error::new(-32603, "Internal error: Too Many Requests"), RateLimited("Too Many Requests".into())),
        ] {
            assert_eq!(of_prompt(&error), expected);
        }
    }

    #[test]
    fn an_error_in_a_message_is_told_from_an_answer_about_one() {
        let kind = |text: &str, is_whole, lacks_usage| {
            in_text(text, Arrival { is_whole, lacks_usage }).map(|error| format!("{error:?}")[..4].to_owned())
        };
        for (text, is_whole, lacks_usage, expected) in [
            ("401 no\nno (type=authentication_error)", true, false, Some("NotS")),
            ("[API Error: 429 quota exceeded]", true, false, Some("Rate")),
            (r#"Error code: 403 - {"error": "region"}"#, true, false, Some("Forb")),
            ("ECONNRESET: The socket connection was closed", true, true, Some("Prov")),
            ("502 Bad Gateway", true, true, Some("Prov")),
            ("502 Bad Gateway 表示上游没有响应", true, false, None),
            ("API Error 一般是密钥的问题", false, false, None),
            ("The log says: 401 status code", true, true, None),
            ("4096 bytes", true, true, None),
        ] {
            assert_eq!(kind(text, is_whole, lacks_usage).as_deref(), expected, "{text}");
        }
    }
}
