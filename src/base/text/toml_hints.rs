//! Hints for TOML files that do not parse because of a character that only looks right.
//!
//! The parser names the line of `a＝1`, but as its cause only "expected `=`", which the person believes they have typed.

use super::Lang;

/// What a Chinese keyboard, a word processor or a web page puts in place of TOML's own characters.
const LOOKALIKES: [(&str, char); 9] = [
    ("“”＂", '"'),
    ("‘’", '\''),
    ("＝：", '='),
    ("，、", ','),
    ("［【", '['),
    ("］】", ']'),
    ("｛", '{'),
    ("｝", '}'),
    ("＃", '#'),
];

/// Returns the number, from 1, of the line that has this byte.
pub fn line_of(text: &str, byte: usize) -> usize {
    text.bytes().take(byte).filter(|byte| *byte == b'\n').count() + 1
}

impl Lang {
    /// Returns the hint if there is one, and else the parser's own words.
    pub fn toml_fault(self, text: &str, error: &toml::de::Error) -> String {
        self.toml_hint(text, error).unwrap_or_else(|| error.message().replace("field", "key"))
    }

    /// Returns a hint about the line of the error. It quotes nothing but one character, as the line may hold a secret.
    pub(in crate::base) fn toml_hint(self, text: &str, error: &toml::de::Error) -> Option<String> {
        text.parse::<toml::Table>().err()?;
        let line = text.lines().nth(line_of(text, error.span()?.start) - 1)?;
        if line.trim_start().starts_with("```") {
            return Some(self.hint_fence());
        } else if line.contains('\r') {
            return Some(self.hint_line_ends());
        }
        // A text with a bad escape is matched only up to its backslash.
        let texts_and_comments = regex_lite::Regex::new(r#"'[^']*'?|"(?:\\["\\nt]|[^"\\])*"?|#.*"#).ok()?;
        texts_and_comments.replace_all(line, "").chars().find_map(|letter| match letter {
            '\\' if line.contains('"') => Some(self.hint_backslash()),
            ..='\x7f' => None,
            _ if letter.is_whitespace() || letter == '\u{200b}' => Some(self.hint_space(letter.into())),
            _ => LOOKALIKES
                .iter()
                .find(|(typed, _)| typed.contains(letter))
                .map(|(_, plain)| self.hint_lookalike(letter, *plain)),
        })
    }
}

messages! {
    hint_fence() => "``` 是从网页或聊天里一起复制来的，请删掉开头和结尾的这两行", "the ``` was copied along from a page or a chat; remove that line, and the one at the end";
    hint_line_ends() => "换行符是单独的 CR，请另存为 LF 或 CRLF", "its lines end in a lone CR; save it with LF or CRLF";
    hint_backslash() => "双引号里的反斜杠是转义符。路径请用 /，或者改用单引号", "a backslash in double quotes begins an escape; write a path with /, or use single quotes";
    hint_space(code: u32) => "有全角或看不见的空格（U+{code:04X}），请换成普通空格", "there is a wide or invisible space (U+{code:04X}); replace it with a plain one";
    hint_lookalike(typed: char, plain: char) => "{typed} 要换成英文半角的 {plain}", "the {typed} must be a plain {plain}";
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hint(text: &str) -> Option<String> {
        Lang::En.toml_hint(text, &text.parse::<toml::Table>().unwrap_err())
    }

    #[test]
    fn what_was_typed_or_pasted_in_place_of_toml_is_named() {
        for (text, cause) in [
            ("```toml\na = 1\n```", "```"),
            ("a = 1\rb = 2\r", "lone CR"),
            ("a = 1\r\nb =\u{a0}'x'\r\n", "U+00A0"),
            ("a\u{3000}= 1", "U+3000"),
            ("a = “会议”", "the “ must be a plain \""),
            ("a＝1", "a plain ="),
            ("a = ['一，二'，'三']", "the ， must"),
            ("【wecom】", "a plain ["),
            (r#"a = "C:\Users\me""#, "backslash"),
        ] {
            assert!(hint(text).is_some_and(|said| said.contains(cause)), "{text}: {:?}", hint(text));
        }
    }

    #[test]
    fn the_same_characters_in_a_text_or_a_comment_are_not_blamed() {
        for text in ["a = '“，”' b", "a = True # 是，否", r#"a = "\"，\\" b"#, "a = 会议"] {
            assert_eq!(hint(text), None, "{text}");
        }
    }
}
