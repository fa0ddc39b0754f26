//! Keeps secrets out of text that came from elsewhere, such as a tool's output or a server's error.
//!
//! `names` says which names mark a secret. `known` holds the values that the environment and the settings have under
//! such names, and `patterns` finds other secrets by their shape. `records` masks the types that are stored.

pub mod credential_files;
mod known;
mod names;
mod patterns;
mod records;

use std::ops::Range;
use std::sync::LazyLock;

use parking_lot::RwLock;

use self::known::Known;
pub use self::names::{is_secret_name, is_secret_variable};
pub use self::records::Redact;
use crate::base::model::Secret;

pub const MASK: &str = "***";

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(|| {
    let mut known = Known::default();
    for (name, value) in std::env::vars_os() {
        known.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    RwLock::new(known)
});

/// Registers a secret, so that `redact` masks it from then on.
pub fn remember(secret: &Secret) {
    KNOWN.write().add(secret.expose());
}

/// Remembers each secret in a text of settings, be that JSON, TOML, YAML or a list of variables.
pub fn remember_within(settings: &str) {
    KNOWN.write().add_within(settings);
}

/// Masks the known secrets, and whatever has the shape of one.
pub fn redact(text: &str) -> String {
    let known = KNOWN.read().places_in(text);
    mask(text, [known, patterns::certain(text)].concat())
}

/// Masks only the known secrets. This is for an agent's answer, where something that only looks like a key may be the
/// very thing asked for.
pub fn redact_known(text: &str) -> String {
    mask(text, KNOWN.read().places_in(text))
}

/// Masks a text that is still being written, and so may end in the first part of a secret.
pub fn redact_unfinished(text: &str) -> String {
    let mut text = redact_known(text);
    text.truncate(text.len() - KNOWN.read().begun_at_end_of(&text));
    text
}

/// Masks a text that another agent is to act on. A variable's value becomes `${NAME}`, which that agent can still use.
pub fn redact_to_names(text: &str) -> String {
    let name = |text: String, (name, value): &(String, String)| text.replace(value, &format!("${{{name}}}"));
    let named = KNOWN.read().variables().iter().fold(text.to_owned(), name);
    redact_known(&named)
}

/// Returns where the secrets are in a setting's value, in order. There, a name before a word is proof enough.
pub fn secrets_in_setting(text: &str) -> Vec<Range<usize>> {
    let known = KNOWN.read().places_in(text);
    joined([known, patterns::certain(text), patterns::labelled(text), patterns::logins(text)].concat())
}

/// Puts the mask in each of these places.
pub fn mask(text: &str, places: Vec<Range<usize>>) -> String {
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for place in joined(places) {
        masked.extend([&text[copied..place.start], MASK]);
        copied = place.end;
    }
    masked + &text[copied..]
}

/// Sorts the places, and makes one of those that overlap.
pub fn joined(mut places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    places.sort_by_key(|place| place.start);
    places.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(variables: &[(&str, &str)], text: &str, expected: &str) {
        let mut known = Known::default();
        variables.iter().for_each(|(name, value)| known.add_variable(name, value));
        assert_eq!(mask(text, known.places_in(text)), expected);
    }

    #[test]
    fn removes_known_values_and_what_looks_like_a_key() {
        remember(&Secret::new("remembered-value"));
        let text = "401 for remembered-value, sk-0123456789abcdefghij and Bearer abcdefghijklmnop in task-list";
        assert_eq!(redact(text), "401 for ***, *** and Bearer *** in task-list");
        assert_eq!(redact_unfinished("remembered-value 和 remembered-v"), "*** 和 ");
        for (text, expected) in [
            ("mysql://app:p@ss@db/x redis://:pw@r", "mysql://app:***@db/x redis://:***@r"),
            ("SMTP_PASS='hunter2hunter2'; PWD=home/of/someone", "SMTP_PASS='***'; PWD=home/of/someone"),
            ("-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nrm x", "-----BEGIN PRIVATE KEY-----***\nrm x"),
        ] {
            assert_eq!(redact(text), expected);
        }
        for text in ["rm Bearer /home/me/important", "A_TOKEN=$(cat file-of-tokens)", "a://b:c;rm${IFS}x;@d"] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn the_password_in_any_variables_address_is_masked_in_each_form() {
        let variables = [
            ("DATABASE_URL", "postgres://app:p%40ss%2Fw0rd@db/shop"),
            ("https_proxy", "http://me:Tunnel99@proxy:8080"),
            ("GO_DB", "root:Gopher#123@tcp(db:3306)/shop"),
            ("JAVA_OPTS", "-Xmx1g -Dspring.datasource.password=Spring2024"),
            ("ROBOT", "https://oapi.example.test/robot/send?access_token=0a1b2c3d4e5f"),
        ];
        check(&variables, variables[0].1, "postgres://app:***@db/shop");
        check(&variables, "p@ss/w0rd Tunnel99 Gopher#123 Spring2024 0a1b2c3d4e5f app", "*** *** *** *** *** app");
    }

    #[test]
    fn a_value_is_masked_when_escaped_and_line_by_line() {
        let key = "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG\n9w0BAQEFAASCBKcwggSj\n-----END KEY-----";
        let variables = [("DB_PASSWD", r#"a"b\c$d e1"#), ("SIGNING_KEY", key), ("A_TOKEN", "MIIEvQIBAD")];
        check(&variables, r#"{"p": "a\"b\\c$d e1"} a%22b%5Cc%24d%20e1 "a\"b\\c\$d e1""#, r#"{"p": "***"} *** "***""#);
        check(&variables, &format!("{key:?}\n2: MIIEvQIBADANBgkqhkiG\n-----END"), "\"***\"\n2: ***\n-----END");
    }

    #[test]
    fn a_short_or_ordinary_password_is_masked_only_where_it_is_one() {
        let variables = [("PGPASSWORD", "postgres"), ("MYSQL_PWD", "root"), ("SMTP_PASS", "Ab3x9"), ("A_KEY", "true")];
        let ordinary = "postgres is up; /root, USER=root, the root cause; xAb3x9y; key: true";
        check(&variables, ordinary, ordinary);
        check(
            &variables,
            r#"PGPASSWORD=postgres postgres://postgres:postgres@db mysql -uroot -proot {"password": "root"} Ab3x9"#,
            r#"PGPASSWORD=*** postgres://postgres:***@db mysql -uroot -p*** {"password": "***"} ***"#,
        );
        check(
            &[("PWD", "/home/someone"), ("SSH_KEY", "/etc/hosts")],
            "/home/someone /etc/hosts",
            "/home/someone /etc/hosts",
        );
    }

    #[test]
    fn settings_give_up_their_secrets_but_not_the_names_of_variables() {
        let mut known = Known::default();
        known.add_within(
            "{\"env\": {\"ANTHROPIC_AUTH_TOKEN\": \"json&value(1\", \"X_KEY\": \"${FROM_ELSEWHERE}\"}}\n\
             apiKey: yaml-value-2\napiKey: DEEPSEEK_API_KEY\nargs = [\"--api-key\", \"flag-value-3\", \"--model\", \"some-model\"]\n\
             Authorization = 'Bearer header-value-4'",
        );
        let text =
            "json&value(1 yaml-value-2 flag-value-3 header-value-4 DEEPSEEK_API_KEY ${FROM_ELSEWHERE} some-model";
        assert_eq!(mask(text, known.places_in(text)), "*** *** *** *** DEEPSEEK_API_KEY ${FROM_ELSEWHERE} some-model");
    }
}
