//! Finds the secrets that people put into settings, as in an agent's arguments.

use std::sync::LazyLock;

use regex_lite::Regex;
use toml::Value;

use crate::redact::redact;

const MASK: &str = "***";
const NAME: &str = "(?:key|token|secret|password|passwd|auth|authorization|credentials?|cookie)";

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i){NAME}$")));
/// Only the one word is hidden, since the owner must see whatever else they are asked to allow.
static WITHIN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let assigned = format!(r#"{NAME}["']?\s*[=:]\s*["']?(?:bearer |basic )?"#);
    pattern(&format!(r#"(?i)({assigned}|--[\w-]*{NAME}\s+["']?)[^\s"'`;&|()<>]+|(://)[^\s/@]+(@)"#))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

pub fn is_secret_name(key: &str) -> bool {
    SECRET_NAME.is_match(key)
}

pub fn masked(key: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if is_secret_name(key) && !text.is_empty() => MASK.into(),
        Value::String(text) => {
            WITHIN_TEXT.replace_all(&redact(text), format!("${{1}}${{2}}{MASK}${{3}}")).as_ref().into()
        }
        Value::Array(items) => {
            let flags = items.iter().map(|item| item.as_str().filter(|it| it.starts_with('-') && !it.contains('=')));
            let before = std::iter::once(None).chain(flags);
            Value::Array(items.iter().zip(before).map(|(item, flag)| masked(flag.unwrap_or_default(), item)).collect())
        }
        Value::Table(table) => Value::Table(table.iter().map(|(name, it)| (name.clone(), masked(name, it))).collect()),
        other => other.clone(),
    }
}

/// A mask counts too: written back, it would destroy the secret that it stood for.
pub fn holds_secret(key: &str, value: &Value) -> bool {
    masked(key, value).to_string().contains(MASK)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_the_rest_is_not() {
        let shown =
            |words: &[&str]| masked("agents.omp.args", &words.to_vec().into()).try_into::<Vec<String>>().unwrap();
        assert_eq!(shown(&["--api-key", "hunter2", "-v"]), ["--api-key", "***", "-v"]);
        for (word, expected) in [
            ("--token=hunter2", "--token=***"),
            ("API_KEY=hunter2 run --password hunter2; rm x", "API_KEY=*** run --password ***; rm x"),
            (r#"{"env": {"ANTHROPIC_AUTH_TOKEN": "hunter2"}}"#, r#"{"env": {"ANTHROPIC_AUTH_TOKEN": "***"}}"#),
            ("Authorization: Basic hunter2", "Authorization: Basic ***"),
            ("https://me:hunter2@a.test/?key=hunter2&b=1", "https://***@a.test/?key=***&b=1"),
            ("sk-0123456789abcdefghij", "***"),
        ] {
            assert_eq!(shown(&[word]), [expected]);
        }
        assert!(!holds_secret("args", &vec!["--max-tokens", "9", "--profile", "acp"].into()));
        assert!(!holds_secret("guests.env", &vec!["MY_KEY", "OTHER"].into()));
        assert!(holds_secret("args", &vec!["***"].into()) && holds_secret("hub.token", &"x".into()));
    }
}
