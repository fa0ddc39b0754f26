//! Finds secrets that nobody has told us of, by their own shape or by the name before them.
//!
//! No match takes in a space or a shell's operator, so masking one cannot hide a second command.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::names::{is_secret_name, is_secret_variable};

/// The one group that takes part in a match is the secret.
static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"(?-u:\b)((?:sk|pk|gh[pousr]|github_pat|glpat|xai|xox[bp]|wcr)[-_][A-Za-z0-9_-]{16,})",
        r"(?-u:\b)((?:AKID|AKIA|AKLT|LTAI)[A-Za-z0-9]{12,})",
        r"(?-u:\b)Bearer ([A-Za-z0-9][A-Za-z0-9._~+/=:@-]{11,})",
        r#"://[A-Za-z0-9._~%+-]*:([^[:space:]/"'`;&|()<>$]+)@"#,
        r"(?:/bot/v2/hook/|hooks\.slack\.com/services/|/webhook/send\?key=|[?&]access_token=)([A-Za-z0-9/_-]{16,})",
    ];
    pattern(&shapes.join("|"))
});
static PRIVATE_KEY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"PRIVATE KEY-----((?:(?:\r?\n|\\n)[A-Za-z0-9+/=]{16,})+)"));
/// A line of `env` or of `.env`. A value that begins like a path is left to be seen.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u:\b)([A-Z][A-Z0-9_]*)=["']?([A-Za-z0-9][A-Za-z0-9!#%*+,./:=?@^_~-]{7,})"#));
/// A name, and what leads from it to its value in JSON, TOML, YAML, an address or a command line.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(--[A-Za-z0-9_-]+)(?:[ \t]+|["'],[[:space:]]*)|([A-Za-z0-9_-]+)\\?["']?[ \t]*[=:][ \t]*"#)
});
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\\?["']?(?:[Bb]earer |[Bb]asic |[Tt]oken )?(-?[^[:space:]"'`;&|()<>\\-][^[:space:]"'`;&|()<>\\]*)"#)
});
/// What stands between `://` and `@` in an address, or before the host in the `user:password@tcp(…)` of Go's MySQL.
static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"://([^[:space:]/"']+)@|^([^[:space:]/:]+:[^[:space:]]+)@(?:tcp|unix)\("#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

/// Returns where the text has something that is hardly ever anything but a secret.
pub fn certain(text: &str) -> Vec<Range<usize>> {
    let shaped = SHAPED.captures_iter(text).chain(PRIVATE_KEY.captures_iter(text));
    let assigned = VARIABLE.captures_iter(text).filter(|it| is_secret_variable(&it[1]) && is_secret_name(&it[1]));
    shaped.chain(assigned).filter_map(|found| Some(found.iter().flatten().last()?.range())).collect()
}

/// Returns where the text has a word that follows a secret's name. This suits settings, but not prose or source code.
pub fn labelled(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for label in LABEL.captures_iter(text) {
        let (Some(name), end) = (label.get(1).or(label.get(2)), label.get_match().end()) else { continue };
        if found.last().is_none_or(|last| last.end <= name.start()) && is_secret_name(name.as_str()) {
            let word = WORD.captures(&text[end..]).and_then(|word| word.get(1));
            found.extend(word.map(|word| end + word.start()..end + word.end()));
        }
    }
    found
}

/// Returns where the text has the password of an address, or a key that stands in the place of its user.
pub fn logins(text: &str) -> Vec<Range<usize>> {
    const SHORTEST_KEY: usize = 16;
    let logins = LOGIN.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    let secret = logins.filter_map(|login| match login.as_str().find(':') {
        Some(colon) => Some(login.start() + colon + 1..login.end()),
        None => (login.len() >= SHORTEST_KEY).then(|| login.range()),
    });
    secret.filter(|range| !range.is_empty()).collect()
}
