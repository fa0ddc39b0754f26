//! Finds the folder that a message names, by its path or as a project.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::message::Message;
use super::slot::{Filling, regex};

/// Patterns for a folder, surest first: whatever follows `cd`, a path that can only be on the disk, and a name beside a
/// word such as 项目. A bare `feature/login` may be a branch, and `/login` a page.
static FOLDERS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    const PATH: &str = r"[\w./~-]";
    const ROOTS: &str = "home|users|root|tmp|opt|var|srv|mnt|data|work|workspace|volumes|usr|etc";
    const VERB: &str = "切|换(?:成)?|到|进入|进|去|回|改成|改为|设为|设成|打开";
    const NOUN: &str = "项目|专案|工程|仓库|目录|文件夹|资料夹";
    [
        format!(r"\bcd(?: +(?:over +)?to +| +into +| *[到进] *| +|\b)({PATH}+)"),
        format!(r"(?:^|[^\w./~-])((?:~/|\.\.?/|/(?:{ROOTS})\b)(?:{PATH}|[一-鿿]+/)*(?:[一-鿿]+$)?)"),
        format!(r"(?:(?:{VERB}) *)+({PATH}+|[一-鿿]{{1,8}}?) *(?:那个|这个)?的?(?:{NOUN})|({PATH}+) (?:project|repo|folder|directory|dir)\b"),
        format!(r"(?:(?:{NOUN}) *(?:[切换改设]+[到成为回])|\b(?:project|repo|folder|directory|dir) to\b) *({PATH}+)"),
    ]
    .map(|pattern| regex(&pattern))
});

/// Matches words that stand where a name would, and point to a folder without naming it.
static NO_NAME: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"[这那哪别个的我你]|其[他它]|^(?:新|旧|老|根|子|父|主|家|上|下|本|该|当前|之前|原来|刚才|工作|项目|一下)",
        r"|^(?:the|a|an|this|that|my|our|your|another|other|new|which|what|to|in|into|working|current|parent|home|root",
        r"|switch|change|open|enter|next|previous|same|last|is|back)$",
    ))
});

/// Matches the ending of a file's name. A project may well be called `next.js`, but so may a script.
static FILE: LazyLock<Regex> = LazyLock::new(|| regex(r"[^./]\.[a-z][a-z0-9]{0,3}$"));

#[rustfmt::skip]
const IN_WORDS: &[(&str, &str)] = &[
    ("上级目录", ".."), ("上一级目录", ".."), ("上层目录", ".."), ("上一层目录", ".."), ("父目录", ".."), ("家目录", "~"),
    ("parent folder", ".."), ("parent directory", ".."), ("home folder", "~"), ("home directory", "~"),
];

pub fn folders(message: &Message) -> Vec<Filling> {
    let in_words = |(words, path): &(&str, &str)| Some((message.find(words).next()?, (*path).to_owned()));
    let found = IN_WORDS.iter().find_map(in_words).or_else(|| FOLDERS.iter().find_map(|it| named(message, it)));
    found.into_iter().collect()
}

fn named(message: &Message, pattern: &Regex) -> Option<Filling> {
    let found = pattern.captures(&message.simple)?.iter().skip(1).flatten().next()?;
    let is_path = found.as_str().contains('/');
    if FILE.is_match(found.as_str()) || !is_path && NO_NAME.is_match(found.as_str()) {
        return None;
    }
    let before = message.atoms.partition_point(|atom| atom.simple.end <= found.start());
    let through = message.atoms.partition_point(|atom| atom.simple.start < found.end());
    if before == through {
        // `..` and `~` are no atoms, so the `cd` before them carries the value.
        return Some((before.checked_sub(1)?..before, found.as_str().to_owned()));
    }
    // The marks at either end are no atoms either, and have no letter case to keep.
    let start = message.simple.get(found.start()..message.atoms[before].simple.start)?;
    let end = message.simple.get(message.atoms[through - 1].simple.end..found.end())?;
    let end = if is_path && end != "." { end } else { "" };
    Some((before..through, format!("{start}{}{end}", message.typed_text(&(before..through)))))
}
