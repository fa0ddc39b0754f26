//! Says what is wrong with settings, in the user's language and without their values.

use anyhow::anyhow;

use crate::base::model::fold;
use crate::base::redact::redact;
use crate::base::text::{Lang, line_of};

/// Returns the language that a file asks for, however broken the rest of it is.
pub fn language_of(text: &str) -> Lang {
    let asks_for_english = |line: &str| {
        line.parse::<toml::Table>().is_ok_and(|it| it.get("language").and_then(toml::Value::as_str) == Some("en"))
    };
    if text.split(['\r', '\n']).any(asks_for_english) { Lang::En } else { Lang::default() }
}

pub fn in_file(text: &str, error: &toml::de::Error) -> anyhow::Error {
    let (lang, line) = (language_of(text), line_of(text, error.span().unwrap_or_default().start));
    // Only the key is shown, as the value may be a secret in the wrong file.
    let key = text.lines().nth(line - 1).and_then(|line| line.split_once('=')).map(|(key, _)| key.trim());
    let key = key.filter(|key| key.chars().all(|c| c.is_alphanumeric() || "._".contains(c)));
    let problem = match key {
        _ if let Some(hint) = lang.toml_hint(text, error) => hint,
        _ if text.parse::<toml::Table>().is_err() => lang.not_toml(error.message()),
        Some(key) if key.ends_with("secret") => lang.secret_is_misplaced(),
        _ => problem(error, lang),
    };
    anyhow!(lang.fault_at(line, &key.map(|key| format!(" ({key})")).unwrap_or_default(), &problem))
}

pub fn problem(error: &toml::de::Error, lang: Lang) -> String {
    let message = without_value(error.message());
    let said = message.replace("unknown field", "unknown key").replace("unknown variant", "unknown value");
    let said = lang.parser_words(&redact(&said));
    nearest(message).map_or(said.clone(), |nearest| lang.did_you_mean_name(&said, nearest))
}

/// Drops the value from a type error. serde quotes a value of the wrong type before it says what it wanted.
fn without_value(message: &str) -> &str {
    message.rfind("expected").filter(|_| message.starts_with("invalid type")).map_or(message, |at| &message[at..])
}

/// Returns the valid name that is closest to the unknown one in an error. serde lists the valid names in backquotes,
/// after the one that it does not know.
fn nearest(message: &str) -> Option<&str> {
    let mut names = message.split('`').skip(1).step_by(2);
    let unknown = fold(names.next().filter(|name| message.starts_with("unknown") && !name.is_empty())?);
    names.min_by_key(|name| strsim::damerau_levenshtein(&unknown, name))
}
