//! The syntax of slash commands: where the name ends and the arguments begin. Which commands exist is for `ops`.

use crate::base::model::fold;

/// No command's name, nor any word that one gives a meaning to, is nearly so long.
const MOST_WORD_CHARS: usize = 64;

/// A message that starts with one of these is about a path, however like a command it looks.
#[rustfmt::skip]
const ROOT_FOLDERS: &[&str] = &[
    "app", "applications", "bin", "boot", "data", "dev", "etc", "home", "lib", "library", "media", "mnt", "opt",
    "private", "proc", "root", "run", "sbin", "snap", "src", "srv", "sys", "tmp", "users", "usr", "var", "volumes", "www",
];

/// A message that has the form of a command.
#[derive(Debug, PartialEq)]
pub struct SlashLine<'a> {
    /// The name after the slash, folded.
    pub name: String,
    pub arguments: &'a str,
}

/// How a text fits the commands that exist. Callers from `ops` supply this.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    NoCommand,
    /// It names a command, with arguments that the command does not take.
    Misused,
    Command,
}

impl SlashLine<'_> {
    /// Returns nothing for a message that does not begin with a slash, or that begins with a path.
    pub fn parse(text: &str) -> Option<SlashLine<'_>> {
        let body = text.strip_prefix(['/', '／'])?;
        // Chinese is typed without a space: `/now改成蓝色`.
        let is_name = |at: usize, c: char| {
            let fits = |b: u8| b.is_ascii_alphanumeric() || b"_-".contains(&b) || (b == b'?' && at == 0);
            fold(c.encode_utf8(&mut [0; 4])).bytes().all(fits)
        };
        let places = body.char_indices().chain([(body.len(), ' ')]);
        let (name, rest) = body.split_at(places.take(MOST_WORD_CHARS).find(|&(at, c)| !is_name(at, c))?.0);
        let goes_on_as_a_path = rest.starts_with(['/', '\\', ':']) || (rest.starts_with('.') && rest.len() > 1);
        let name = fold(name);
        if name.is_empty() || goes_on_as_a_path || ROOT_FOLDERS.contains(&name.as_str()) {
            return None;
        }
        let rest = Some(rest.trim())
            .filter(|rest| !matches!(*rest, "。" | "." | "！" | "!" | "？" | "?"))
            .or(body.ends_with(" .").then_some("."));
        Some(SlashLine { name, arguments: rest.unwrap_or_default() })
    }
}

/// Returns the folded word, for comparing with a known one. Of a very long word only the beginning is folded.
pub fn keyword(word: &str) -> String {
    fold(word.char_indices().nth(MOST_WORD_CHARS).map_or(word, |(at, _)| &word[..at]))
}

/// Splits a text into its first word and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

pub fn non_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// Removes the spaces around a message, also those that cannot be seen.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}
