//! Tells the marks that an agent meant as Markdown from those that belong to a name, a formula or a path.
//!
//! CommonMark takes `__init__.py` and `2*3*4` for emphasis, and `**注意：**这里` for none, and pulldown-cmark has no option
//! for either. So `disguise` changes what the parser sees, and `restore` changes its output back. The disguises are
//! Unicode noncharacters, which the parser takes for letters. As they are undone everywhere, code keeps its exact text.

use pulldown_cmark::CowStr;

/// Each mark, and what stands in for it where it is only text.
const STAND_INS: [(char, char); 4] = [('*', '\u{FDD0}'), ('_', '\u{FDD1}'), ('~', '\u{FDD2}'), ('\\', '\u{FDD3}')];
/// This goes between a mark and punctuation, which would keep the mark from opening or closing.
const SPACER: char = '\u{FDD4}';

pub fn disguise(markdown: &str) -> String {
    let mut disguised = String::with_capacity(markdown.len());
    for line in markdown.replace(is_disguise, "\u{FFFD}").split_inclusive('\n') {
        disguise_line(line, &mut disguised);
    }
    disguised
}

pub fn restore(text: CowStr) -> CowStr {
    if !text.contains(is_disguise) {
        return text;
    }
    let original =
        |letter| STAND_INS.iter().find(|(_, stand_in)| *stand_in == letter).map_or(letter, |(mark, _)| *mark);
    text.chars().filter(|letter| *letter != SPACER).map(original).collect::<String>().into()
}

/// Returns whether the character is a letter or a punctuation mark of Chinese, Japanese or Korean.
pub fn is_cjk(letter: char) -> bool {
    matches!(letter, '\u{1100}'..='\u{11FF}' | '\u{2E80}'..='\u{A4CF}' | '\u{AC00}'..='\u{D7FF}' | '\u{F900}'..='\u{FAFF}'
        | '\u{FE10}'..='\u{FE6F}' | '\u{FF00}'..='\u{FFEF}' | '\u{20000}'..='\u{3FFFF}')
}

fn is_disguise(letter: char) -> bool {
    ('\u{FDD0}'..=SPACER).contains(&letter)
}

fn stand_in(letter: char) -> char {
    STAND_INS.iter().find(|(mark, _)| *mark == letter).map_or(letter, |(_, stand_in)| *stand_in)
}

fn disguise_line(line: &str, disguised: &mut String) {
    // The stars that are open: 1 for italics, 2 for bold and 3 for both.
    let mut open = 0;
    // A path ends with its word, unless it began with a drive, as the names in those often have spaces.
    let (mut path_end, mut word_end) = (0, 0);
    let mut at = 0;
    while let Some(letter) = line[at..].chars().next() {
        let (before, rest) = line.split_at(at);
        let run = || &rest[..rest.len() - rest.trim_start_matches(letter).len()];
        if letter == '\\' && at >= word_end {
            word_end = at + rest.find(|it: char| it.is_whitespace() || it == '`').unwrap_or(rest.len());
            if is_drive(before) {
                path_end = line.len();
            } else if is_path(before, &line[at..word_end]) {
                path_end = path_end.max(word_end);
            }
        }
        let (piece, is_text) = match letter {
            '`' => (rest[run().len()..].find(run()).map_or(run(), |inner| &rest[..inner + 2 * run().len()]), false),
            // A table needs this escape even in a path.
            '\\' if rest.starts_with("\\|") => (&rest[..2], false),
            '\\' if at >= path_end && is_escape(before, &rest[1..]) => (&rest[..2], false),
            '\\' => (&rest[..1], true),
            '_' if !before.ends_with(char::is_alphanumeric) => {
                let name =
                    &rest[..rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(rest.len())];
                (name, is_name(before, name, &rest[name.len()..]))
            }
            '~' => (run(), run().len() == 1),
            '*' if run().len() <= 3 => {
                let (stars, after) = (run().len(), &rest[run().len()..]);
                let is_text = are_stars_text(before, stars, after, open & stars != 0);
                if !is_text && (open & stars != 0 || after.starts_with(|it: char| !it.is_whitespace())) {
                    open ^= stars;
                }
                (run(), is_text)
            }
            '*' => (run(), false),
            _ => (&rest[..letter.len_utf8()], false),
        };
        at += piece.len();
        if is_text {
            disguised.extend(piece.chars().map(stand_in));
        } else if matches!(piece, "*" | "**" | "***" | "~~") {
            push_mark(disguised, before, piece, &line[at..]);
        } else {
            disguised.push_str(piece);
        }
    }
}

/// Copies a mark of emphasis. Chinese puts no space beside one, so there it must work whatever it touches.
fn push_mark(disguised: &mut String, before: &str, mark: &str, after: &str) {
    let sides = [before.chars().next_back(), after.chars().next()].map(|side| side.unwrap_or(' '));
    // The colon of `**注意:**text` is ASCII, and so is what follows it.
    let is_in_cjk = sides.into_iter().any(is_cjk) || before.chars().nth_back(1).is_some_and(is_cjk);
    let needs_spacer = is_in_cjk
        && !sides.into_iter().any(char::is_whitespace)
        && sides.into_iter().filter(|side| side.is_alphanumeric()).count() == 1;
    let [ahead, behind] = sides.map(|side| (needs_spacer && !side.is_alphanumeric()).then_some(SPACER));
    disguised.extend(ahead.into_iter().chain(mark.chars()).chain(behind));
}

/// Returns whether the stars belong to a formula, a pattern or a pointer. `would_close` says that such stars are open.
fn are_stars_text(before: &str, stars: usize, after: &str, would_close: bool) -> bool {
    let [left, right] = [before.chars().next_back(), after.chars().next()].map(|side| side.unwrap_or(' '));
    let follows_operand = left.is_ascii_alphanumeric() || ")]".contains(left);
    let is_operator = follows_operand && (right.is_ascii_alphanumeric() || "(-".contains(right));
    match (stars, would_close) {
        _ if left == '/' && right == '/' => true,
        _ if right.is_whitespace() => false,
        (1, true) => is_operator || right.is_ascii_digit() && left.is_alphabetic() || "([/".contains(left),
        (1, false) => {
            follows_operand
                || "/\\_.".contains(left)
                || "./),".contains(right)
                || left == right && "\"'".contains(left)
                || left == '“' && right == '”'
        }
        (_, true) => false,
        (_, false) => is_operator || "/\\".contains(left) || after.starts_with("/*"),
    }
}

/// Returns whether a word that begins with an underscore is a name, such as `__init__`, `_config.yml` or `a._b_`.
fn is_name(before: &str, word: &str, after: &str) -> bool {
    let has_extension =
        after.strip_prefix('.').is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_alphanumeric()));
    word.contains(|letter| letter != '_')
        && (word.starts_with("__") && word.ends_with("__")
            || has_extension
            || after.starts_with(['(', '/', '\\'])
            || before.ends_with(['.', '/', '\\']))
}

fn is_drive(before: &str) -> bool {
    let rest = before.strip_suffix(':').and_then(|it| it.strip_suffix(|letter: char| letter.is_ascii_alphabetic()));
    rest.is_some_and(|rest| !rest.ends_with(|letter: char| letter.is_ascii_alphanumeric()))
}

/// Returns whether a word, from its first backslash on, reads as a Windows path or a regular expression.
fn is_path(before: &str, word: &str) -> bool {
    let begins_name =
        |part: &str| part.starts_with(char::is_alphanumeric) || part.starts_with("__") || part.starts_with("*.");
    before.ends_with(['.', '%']) || word.split('\\').any(begins_name)
}

/// Returns whether a backslash keeps the next character from being Markdown. Before any other, it is text.
fn is_escape(before: &str, after: &str) -> bool {
    let follows_number = before.trim().parse::<u32>().is_ok();
    after.starts_with(['*', '_', '`', '[', ']', '#', '<', '>', '~', '$', '!', '+', '-', '&'])
        || follows_number && after.starts_with(['.', ')'])
}
