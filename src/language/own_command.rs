//! The syntax of a call of an agent's own command: `//review`, or `/deploy prod` where wecrew has no such command.

use super::slash::SlashLine;
use crate::base::model::fold;

const MOST_NAME_CHARS: usize = 100;

/// A message that has the form of a call of an agent's command.
#[derive(Debug, PartialEq)]
pub struct OwnCommandLine<'a> {
    /// The name after the slashes, folded.
    pub name: String,
    pub arguments: &'a str,
    /// It has two slashes, so it can mean nothing of wecrew's.
    pub is_explicit: bool,
}

impl OwnCommandLine<'_> {
    /// Returns nothing for other messages, among them comments and addresses: `// 注释`, `//cdn.example.com/a.js`.
    pub fn parse(text: &str) -> Option<OwnCommandLine<'_>> {
        let Some(body) = text.strip_prefix(['/', '／'])?.strip_prefix(['/', '／']) else {
            let SlashLine { name, arguments } = SlashLine::parse(text)?;
            return Some(OwnCommandLine { name, arguments, is_explicit: false });
        };
        // A skill may have a Chinese name, but after an English one Chinese is typed without a space.
        let is_english = body.starts_with(|c: char| c.is_ascii());
        let is_name = |c: char| (c.is_alphanumeric() && (c.is_ascii() || !is_english)) || "_-:".contains(c);
        let (name, rest) = body.split_at(body.find(|c| !is_name(c)).unwrap_or(body.len()));
        let is_whole = !rest.starts_with(|c: char| c.is_ascii_punctuation()) && !name.ends_with(':');
        (is_whole && (1..=MOST_NAME_CHARS).contains(&name.chars().count())).then(|| OwnCommandLine {
            name: fold(name),
            arguments: rest.trim().trim_start_matches('。'),
            is_explicit: true,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_is_told_from_a_comment_and_an_address() {
        let read = |text| {
            OwnCommandLine::parse(text).map(|line| format!("{}|{}|{}", line.name, line.arguments, line.is_explicit))
        };
        assert_eq!(read("／／Review 只看 src").as_deref(), Some("review|只看 src|true"));
        assert_eq!(read("//ops:ship到线上").as_deref(), Some("ops:ship|到线上|true"));
        assert_eq!(read("//周报").as_deref(), Some("周报||true"));
        assert_eq!(read("/deploy prod").as_deref(), Some("deploy|prod|false"));
        for text in
            ["// 注释", "//", "///doc", "//cdn.example.com/a.js", "//TODO: 改这里", "//a/b", "/etc/hosts", "review"]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
