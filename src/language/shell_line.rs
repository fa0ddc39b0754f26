//! Reads a shell command as it is typed on a phone: after a `!`, and with the keyboard's curly quotes.

/// The shell's own words that a command may begin with. No program has their names.
const BUILTINS: &str =
    "cd export for if while until type command time ulimit umask source . set echo printf pwd test [ [[ {";
/// Programs whose names are more often the whole of a remark, as in `!yes`.
const REMARKS: &str = "yes wait look more true false";
/// Programs whose first argument is any text or a file's name, and so may well be Chinese.
const TAKE_ANY_WORD: &str =
    "cat cd cp du file find grep head less ls mkdir mv open rg rm rmdir stat tail touch tree wc";
/// As the second word, these show a sentence, as in `!make it blue`.
const ENGLISH: &str = "are did does failed fails is it me my not please that the this to was why you";

/// Returns the command in a message such as `!git status`, or `None` if the `!` is only an exclamation mark.
///
/// `is_program` says whether a name or a path is that of a program on this computer. In doubt, the words are for the agent.
pub fn after_bang(text: &str, is_program: impl Fn(&str) -> bool) -> Option<&str> {
    let line = text.strip_prefix(['!', '！'])?.trim_start_matches([' ', '\u{3000}']);
    let (name, rest) =
        line.split_at(line.find(|c: char| c.is_whitespace() || ";|&<>".contains(c)).unwrap_or(line.len()));
    if name.is_empty() || name.len() > 1000 {
        return None;
    }
    let is_assignment = name.split_once('=').is_some_and(|(variable, _)| is_identifier(variable));
    let is_known =
        is_assignment || name.starts_with("./") || name.starts_with("../") || is_program(name) || among(name, BUILTINS);
    // A program that is missing is reported by the shell, if the rest leaves no doubt that it was meant as one.
    let has_option =
        rest.split_whitespace().any(|word| is_identifier(word.trim_start_matches('-')) && word.starts_with('-'));
    let is_command = match is_known {
        true if among(name, REMARKS) => rest.contains(['|', '>', ';', '&']) || has_option || rest.contains('.'),
        true => matches!(name, "echo" | "printf") || !reads_as_a_sentence(name, rest),
        false => line.is_ascii() && is_identifier(name) && has_option && !reads_as_a_sentence(name, rest),
    };
    is_command.then_some(line)
}

fn reads_as_a_sentence(name: &str, rest: &str) -> bool {
    let unquoted = rest.split(['"', '\'', '“', '‘', '#']).next().unwrap_or_default();
    let words: Vec<_> = unquoted.split_whitespace().collect();
    let is_chinese = |word: &&str| !word.is_ascii() && !word.contains(['.', '/', '=', '*']) && !word.starts_with('—');
    let ends_a_sentence = |word: &&str| is_chinese(word) && word.ends_with(['了', '吗', '呢', '吧', '啊']);
    let has_syntax = unquoted.contains(['|', '>']) || words.iter().any(|word| word.starts_with('-'));
    let opens_as_one = words.first().is_some_and(|word| is_chinese(word) || among(word, ENGLISH));
    let ends_as_one = unquoted.contains(['，', '。', '？', '！']) || words.last().is_some_and(ends_a_sentence);
    opens_as_one && !among(name, TAKE_ANY_WORD) || ends_as_one && !has_syntax
}

fn is_identifier(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// Undoes a phone's smart punctuation where a shell would take it for syntax: curly quotes around a whole word, and the
/// dash that `--` has become. Within straight quotes, within a word and in a here-document, they are text and stay.
pub fn with_plain_punctuation(command: &str) -> String {
    let (mut plain, mut rest) = (String::new(), command);
    while let Some(letter) = rest.chars().next().filter(|_| !rest.starts_with("<<")) {
        let after = &rest[letter.len_utf8()..];
        let begins_word = plain.is_empty() || plain.ends_with([' ', '\t', '\n', '=', '(', '|', ';', '&', '>']);
        let (written, next) = match letter {
            '“' | '‘' if begins_word && let Some((inside, next)) = curly_quoted(letter, after) => {
                let quote = if letter == '“' { '"' } else { '\'' };
                (format!("{quote}{inside}{quote}"), next)
            }
            '\u{3000}' => (" ".to_owned(), after),
            '—' if begins_word && after.starts_with(|c: char| c.is_ascii_lowercase()) => ("--".to_owned(), after),
            _ => {
                let (kept, next) = rest.split_at(rest.len() - after_token(letter, after).len());
                (kept.to_owned(), next)
            }
        };
        plain += &written;
        rest = next;
    }
    plain + rest
}

/// Splits what follows an opening curly quote at the closing one that ends a word, unless a straight one is in between.
fn curly_quoted(opening: char, text: &str) -> Option<(&str, &str)> {
    let (closing, straight) = if opening == '“' { ('”', '"') } else { ('’', '\'') };
    let mut splits = text.match_indices(closing).map(|(at, quote)| (&text[..at], &text[at + quote.len()..]));
    let ends_word = |next: &str| next.chars().next().is_none_or(|c| c.is_whitespace() || ";|&)<>".contains(c));
    splits.find(|(_, next)| ends_word(next)).filter(|(inside, _)| !inside.contains(straight))
}

/// Returns what is left after the escape or the straight quotation that `first` opens, if it opens one.
fn after_token(first: char, text: &str) -> &str {
    let mut letters = text.chars();
    match first {
        '\\' => drop(letters.next()),
        '"' | '\'' => {
            while let Some(letter) = letters.next().filter(|letter| *letter != first) {
                if (first, letter) == ('"', '\\') {
                    letters.next();
                }
            }
        }
        _ => {}
    }
    letters.as_str()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(text: &str) -> Option<&str> {
        after_bang(text, |name| among(name, "git ls make npm cat grep yes rm touch mkdir /bin/ls"))
    }

    #[test]
    fn a_program_after_the_mark_is_a_command() {
        for line in [
            "git status",
            "ls;pwd",
            "cd web && npm test",
            "./build.sh",
            "/bin/ls",
            "CI=1 npm test",
            "echo 好了，谢谢",
            "cat 报告.md",
            "mkdir 文档",
            "grep 失败了 log",
            "git commit -m 修好了",
            "git commit -m “修好了，谢谢”",
            "git add 文档",
            "yes | head",
            "rm a",
            "pnpm -v",
            "for f in *; do echo $f; done",
        ] {
            for mark in ["!", "！", "! "] {
                assert_eq!(command(&format!("{mark}{line}")), Some(line));
            }
        }
    }

    #[test]
    fn an_exclamation_is_no_command() {
        for text in [
            "！！！报错了",
            "!!",
            "!",
            "!!ls",
            "！这个不对",
            "!important 不生效",
            "!important",
            "!important is ignored",
            "!= 和 !== 有什么区别",
            "![图](a.png)",
            "!(a && b) 对吗",
            "！git 提交失败",
            "！npm install 报错了",
            "！ls 没输出，怎么回事",
            "!make it blue",
            "!test failed",
            "!yes",
            "!/help",
            "git status!",
        ] {
            assert_eq!(command(text), None, "{text}");
        }
    }

    #[test]
    fn smart_punctuation_is_undone_only_where_it_is_syntax() {
        for (typed, meant) in [
            ("git commit -m “fix the bug” —amend", r#"git commit -m "fix the bug" --amend"#),
            ("grep ‘it’s $5’ a;A=“b c”", r#"grep 'it’s $5' a;A="b c""#),
        ] {
            assert_eq!(with_plain_punctuation(typed), meant);
        }
        for text in [
            "echo 他说“好” —— Ａ",
            r#"echo "a \" “b” —c" ' ‘d’ '"#,
            "grep “ a",
            "cat <<E\n“a” —b\nE",
            r"echo \“a”",
            "echo '",
        ] {
            assert_eq!(with_plain_punctuation(text), text);
        }
    }
}
