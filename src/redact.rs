//! Keeps secrets out of text that came from elsewhere, such as an error of a server or an agent.

use std::sync::LazyLock;

use parking_lot::RwLock;
use regex_lite::Regex;

use crate::model::Secret;

/// Shorter values are too likely to be ordinary words.
const SHORTEST: usize = 8;

static KNOWN: LazyLock<RwLock<Vec<String>>> = LazyLock::new(|| {
    let is_secret = |name: &str| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.ends_with(word));
    let values = std::env::vars_os()
        .filter(|(name, _)| is_secret(&name.to_string_lossy().to_uppercase()))
        .filter_map(|(_, value)| value.into_string().ok());
    RwLock::new(values.filter(|value| value.len() >= SHORTEST).collect())
});

static KEY_SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(?:sk|pk|ghp|gho|xai|wcr)[-_][A-Za-z0-9_-]{16,}|\bBearer [A-Za-z0-9._~+/=:@-]{12,}")
        .expect("a fixed pattern")
});

/// From now on `redact` removes this value too.
pub fn remember(secret: &Secret) {
    let value = secret.expose();
    let mut known = KNOWN.write();
    if value.len() >= SHORTEST && !known.iter().any(|old| old == value) {
        known.push(value.to_owned());
    }
}

pub fn redact(text: &str) -> String {
    KEY_SHAPED.replace_all(&redact_known(text), "***").into_owned()
}

/// For an agent's answer, where something that only looks like a key may be the very thing asked for.
pub fn redact_known(text: &str) -> String {
    KNOWN
        .read()
        .iter()
        .filter(|secret| text.contains(*secret))
        .fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
}

/// For a text that is still being written, and so may end in the first part of a secret.
pub fn redact_unfinished(text: &str) -> String {
    const HARMLESS: usize = 3;
    let mut text = redact_known(text);
    let begun = |secret: &String| {
        (HARMLESS + 1..secret.len()).rfind(|end| text.as_bytes().ends_with(&secret.as_bytes()[..*end]))
    };
    let longest = KNOWN.read().iter().filter_map(begun).max().unwrap_or(0);
    text.truncate(text.len() - longest);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removes_known_values_and_what_looks_like_a_key() {
        remember(&Secret::new("remembered-value"));
        let text = "401 for remembered-value, sk-0123456789abcdefghij and Bearer abcdefghijklmnop in task-list";
        assert_eq!(redact(text), "401 for ***, *** and *** in task-list");
        assert_eq!(redact_unfinished("remembered-value 和 remembered-v"), "*** 和 ");
    }
}
