//! Why a TOML file does not parse, where the cause is one that the parser's own words hide.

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

/// The number, from 1, of the line that has this byte.
pub fn line_of(text: &str, byte: usize) -> usize {
    text.bytes().take(byte).filter(|byte| *byte == b'\n').count() + 1
}

impl Lang {
    /// The slip if there is one, and else the parser's own words.
    pub fn toml_fault(self, text: &str, error: &toml::de::Error) -> String {
        self.toml_slip(text, error).unwrap_or_else(|| error.message().replace("field", "key"))
    }

    /// It quotes nothing but one character, as the line may hold a secret.
    pub fn toml_slip(self, text: &str, error: &toml::de::Error) -> Option<String> {
        text.parse::<toml::Table>().err()?;
        let line = text.lines().nth(line_of(text, error.span()?.start) - 1)?;
        if line.trim_start().starts_with("```") {
            return Some(self.slip_fence());
        } else if line.contains('\r') {
            return Some(self.slip_line_ends());
        }
        let mut quote = None;
        let mut letters = line.chars();
        while let Some(letter) = letters.next() {
            match (quote, letter) {
                (None, '#') => break,
                (None, '"' | '\'') => quote = Some(letter),
                (Some('"'), '\\') if !letters.next().is_some_and(|next| "\"\\nt".contains(next)) => {
                    return Some(self.slip_backslash());
                }
                (Some(open), _) if open == letter => quote = None,
                (None, ..='\x7f') | (Some(_), _) => {}
                (None, _) if letter.is_whitespace() || letter == '\u{200b}' => {
                    return Some(self.slip_space(letter.into()));
                }
                (None, _) => {
                    if let Some((_, plain)) = LOOKALIKES.iter().find(|(typed, _)| typed.contains(letter)) {
                        return Some(self.slip_lookalike(letter, *plain));
                    }
                }
            }
        }
        None
    }
}

messages! {
    slip_fence() => "``` 是从网页或聊天里一起复制来的，请删掉开头和结尾的这两行", "the ``` was copied along from a page or a chat; remove that line, and the one at the end";
    slip_line_ends() => "换行符是单独的 CR，请另存为 LF 或 CRLF", "its lines end in a lone CR; save it with LF or CRLF";
    slip_backslash() => "双引号里的反斜杠是转义符。路径请用 /，或者改用单引号", "a backslash in double quotes begins an escape; write a path with /, or use single quotes";
    slip_space(code: u32) => "有全角或看不见的空格（U+{code:04X}），请换成普通空格", "there is a wide or invisible space (U+{code:04X}); replace it with a plain one";
    slip_lookalike(typed: char, plain: char) => "{typed} 要换成英文半角的 {plain}", "the {typed} must be a plain {plain}";
}

#[cfg(test)]
mod tests {
    use super::*;

    fn slip(text: &str) -> Option<String> {
        Lang::En.toml_slip(text, &text.parse::<toml::Table>().unwrap_err())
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
            assert!(slip(text).is_some_and(|said| said.contains(cause)), "{text}: {:?}", slip(text));
        }
    }

    #[test]
    fn the_same_characters_in_a_text_or_a_comment_are_not_blamed() {
        for text in ["a = '“，”' b", "a = True # 是，否", r#"a = "\"，\\" b"#, "a = 会议"] {
            assert_eq!(slip(text), None, "{text}");
        }
    }
}
