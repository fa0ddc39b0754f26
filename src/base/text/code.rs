//! Shows commands and other code so that no character of theirs is hidden or taken for Markdown.

/// Characters that count as letters or symbols, but draw nothing.
const BLANKS: [char; 5] = ['\u{115f}', '\u{1160}', '\u{2800}', '\u{3164}', '\u{ffa0}'];
/// The longest run of spaces that is shown as it is. A longer one could push what follows off a phone's screen.
const MOST_SPACES: usize = 40;

/// Writes each character that cannot be seen, or that changes how others look, as an escape such as `\u{202e}`.
pub fn visible(text: &str) -> String {
    let (mut shown, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(letter) = rest.chars().next() {
        let spaces = rest.len() - rest.trim_start_matches([' ', '\t']).len();
        let (taken, after) = rest.split_at(spaces.max(letter.len_utf8()));
        match letter {
            ' ' | '\t' if spaces > MOST_SPACES => shown += &format!(" ‹␣×{spaces}› "),
            ' '..='~' | '\t' | '\n' => shown += taken,
            _ if BLANKS.contains(&letter) => shown.extend(letter.escape_unicode()),
            _ => shown.extend(letter.escape_debug()),
        }
        rest = after;
    }
    shown
}

/// Puts the text in a fenced block. A fence within it is escaped, since a phone may not tell a long fence from a short
/// one.
pub fn code_block(text: &str) -> String {
    let escaped = |line: &str| if line.contains("```") { line.replace('`', r"\`") } else { line.to_owned() };
    format!("```\n{}\n```", text.split_inclusive('\n').map(escaped).collect::<String>())
}

/// Puts a few words of code on one line, and in backticks if Markdown could read something into them.
pub fn inline_code(text: &str) -> String {
    let text = visible(text).replace('\n', r"\n");
    match text.contains(['*', '_', '<', '[', '`', '\\', '&']) || text.contains("~~") {
        true => format!("`{}`", text.replace('`', r"\u{60}")),
        false => text,
    }
}

/// Returns Markdown that shows `text` as it is.
pub fn escape_markdown(text: &str) -> String {
    text.chars().flat_map(|c| c.is_ascii_punctuation().then_some('\\').into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_command_can_hide_a_part_of_it() {
        let hidden = "rm\u{a0}a\r\u{1b}[2K\u{202e}\u{200b}\u{3164}\u{e0041} '中\\文'\n\tb";
        assert_eq!(visible(hidden), "rm\\u{a0}a\\r\\u{1b}[2K\\u{202e}\\u{200b}\\u{3164}\\u{e0041} '中\\文'\n\tb");
        assert_eq!(visible(&format!("ls{}; rm a", " ".repeat(300))), "ls ‹␣×300› ; rm a");
        assert_eq!(code_block("a\n`````\nb").matches("```").count(), 2);
        assert_eq!(["git push", "rm *a*", "a `b`"].map(inline_code), ["git push", "`rm *a*`", r"`a \u{60}b\u{60}`"]);
    }
}
