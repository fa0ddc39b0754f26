//! The values that are known to be secret, in each form in which a program may print them.

use std::ops::Range;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::names::{is_secret_name, is_secret_variable};
use super::patterns;
use crate::base::text::last_bytes;

/// Values that are never masked, as they only say whether there is a secret, or of what kind.
const NOTHING: &str = "true false yes no on off none null nil empty 0 1 apikey api-key oauth bearer basic";
/// These passwords are also words or numbers that turn up in any project.
const COMMON: &str = "postgres postgresql password passwd root admin administrator mysql mariadb redis mongodb rabbitmq \
    minioadmin elastic clickhouse changeme example default localhost development production database username \
    placeholder anything required optional disabled not-needed lm-studio 123456 1234567 12345678 123456789 1234567890";
/// A line of a key that spans several is masked by itself if it is this long.
const SHORTEST_LINE: usize = 16;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// The set of secret values that are masked, taken from the environment, the settings and `remember`.
#[derive(Default)]
pub struct Known {
    forms: Vec<(String, Reach)>,
    /// The name and the value of each variable that has a secret in it, with the longest value first.
    variables: Vec<(String, String)>,
}

/// Where a value is masked. The likelier it is to be an ordinary word too, the fewer the places.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Anywhere,
    AsAWord,
    /// Only where a password stands: after a secret's name, after `-p`, or in an address.
    AsAPassword,
}

impl Known {
    pub fn add(&mut self, value: &str) {
        let value = value.trim();
        if value.is_empty() || is_among(value, NOTHING) || value.contains(super::MASK) {
            return;
        }
        let quoted = serde_json::Value::from(value).to_string();
        let for_shell = value.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$").replace('`', r"\`");
        let (encoded, reach) = (utf8_percent_encode(value, RESERVED).to_string(), reach_of(value));
        let lines = value.lines().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE && !line.contains(' '));
        for form in [value, &quoted[1..quoted.len() - 1], &for_shell, &encoded].into_iter().chain(lines) {
            if !self.forms.iter().any(|(old, _)| old == form) {
                self.forms.push((form.to_owned(), reach));
            }
        }
    }

    /// Adds a variable's whole value if its name marks a secret, and from any value the passwords and keys within it.
    pub(super) fn add_variable(&mut self, name: &str, value: &str) {
        let is_file = || value.starts_with("~/") || value.starts_with('/') && std::path::Path::new(value).exists();
        let is_whole = is_secret_variable(name) && is_secret_name(name) && !is_file();
        if is_whole {
            self.add(value);
        }
        if (self.add_within(value) || is_whole) && reach_of(value) == Reach::Anywhere {
            let at = self.variables.partition_point(|(_, old)| old.len() >= value.len());
            self.variables.insert(at, (name.to_owned(), value.to_owned()));
        }
    }

    /// Adds the secrets that are in a variable's value or a file of settings, and returns whether it had any.
    pub(super) fn add_within(&mut self, text: &str) -> bool {
        let labelled = patterns::labelled(text).into_iter().map(|word| whole_value(text, word));
        let mut values: Vec<String> = labelled.filter(|value| !is_reference(value)).collect();
        let shaped = [patterns::logins(text), patterns::certain(text)].concat();
        values.extend(shaped.into_iter().map(|place| text[place].to_owned()).filter(|it| !it.starts_with("${")));
        for value in &values {
            self.add(value);
            self.add(&percent_decode_str(value).decode_utf8_lossy());
        }
        !values.is_empty()
    }

    pub fn variables(&self) -> &[(String, String)] {
        &self.variables
    }

    pub(super) fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = Vec::new();
        for (form, reach) in self.forms.iter().filter(|(form, _)| text.contains(form)) {
            let found = text.match_indices(form).map(|(at, _)| at..at + form.len());
            places.extend(found.filter(|place| reach.covers(&text[..place.start], &text[place.end..])));
        }
        places
    }

    /// Returns the length of the longest beginning of a secret that the text ends in.
    pub(super) fn begun_at_end_of(&self, text: &str) -> usize {
        const HARMLESS: usize = 3;
        let begun = |(form, _): &(String, Reach)| {
            (HARMLESS + 1..form.len()).rfind(|end| text.as_bytes().ends_with(&form.as_bytes()[..*end]))
        };
        self.forms.iter().filter(|(_, reach)| *reach != Reach::AsAPassword).filter_map(begun).max().unwrap_or(0)
    }
}

impl Reach {
    fn covers(self, before: &str, after: &str) -> bool {
        let is_in_word = |letter: char| letter.is_ascii_alphanumeric();
        let is_word = !before.ends_with(is_in_word) && !after.starts_with(is_in_word);
        let follows_flag = before.ends_with(" -p") && !after.starts_with(is_in_word);
        match self {
            Reach::Anywhere => true,
            Reach::AsAWord => is_word || follows_flag || before.ends_with(r"\n"),
            Reach::AsAPassword => {
                follows_flag || before.ends_with(':') && after.starts_with('@') || is_word && ends_in_label(before)
            }
        }
    }
}

fn reach_of(value: &str) -> Reach {
    let is_number = value.bytes().all(|byte| byte.is_ascii_digit());
    let is_word = value.chars().skip(1).all(|letter| letter.is_ascii_lowercase());
    let is_monotonous = value.bytes().collect::<std::collections::BTreeSet<_>>().len() < 3;
    match value.len() {
        _ if is_among(value, COMMON) || is_monotonous => Reach::AsAPassword,
        8.. => Reach::Anywhere,
        6.. if is_number => Reach::AsAWord,
        4.. if !is_number && !is_word => Reach::AsAWord,
        _ => Reach::AsAPassword,
    }
}

/// Whether the text ends in something like `DB_PASS=`, `"password": "` or `--password `.
fn ends_in_label(text: &str) -> bool {
    const LONGEST_LABEL: usize = 80;
    let tail = last_bytes(text, LONGEST_LABEL).trim_end_matches([' ', '"', '\'', '`', '\\']);
    let assigned = tail.strip_suffix(['=', ':', '：']).map(|rest| rest.trim_end_matches([' ', '"', '\'', '`', '\\']));
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let name = assigned.unwrap_or(tail).rsplit(|letter| !is_in_name(letter)).next().unwrap_or_default();
    (assigned.is_some() || name.starts_with("--")) && is_secret_name(name)
        || assigned.is_some_and(|label| label.ends_with("密码"))
}

/// Returns the word, or all of the quoted string that it begins.
fn whole_value(text: &str, word: Range<usize>) -> String {
    let (before, rest) = text.split_at(word.start);
    let quoted = match before.chars().next_back() {
        Some('"') => {
            serde_json::Deserializer::from_str(&text[word.start - 1..]).into_iter().next().and_then(Result::ok)
        }
        Some('\'') => rest.split_once('\'').map(|(value, _)| value.to_owned()),
        _ => None,
    };
    quoted.unwrap_or_else(|| text[word].to_owned())
}

/// Whether a setting only says where its secret is to be had: in a variable, a file or a command's output.
fn is_reference(value: &str) -> bool {
    let is_variable =
        value.contains('_') && value.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_');
    is_variable
        || ["$", "!", "{", "[", "~/", "./"].iter().any(|start| value.starts_with(start))
        || value.starts_with('/') && std::path::Path::new(value).exists()
}

fn is_among(value: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(value))
}
