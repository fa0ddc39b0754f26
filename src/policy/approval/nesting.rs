//! Rejects input that would overflow the shell parser's stack, make it backtrack without end, or make it panic.

use brush_parser::Token;

use super::args::among;

const MOST_TOKENS: usize = 20_000;
const DEEPEST: usize = 16;
const LONGEST_TEST: usize = 100;
/// Limits how many tokens the parser reads in all. It reads the inside of `(…)` or `case` up to four times per level.
const MOST_READINGS: usize = 200_000;

pub fn is_tame(tokens: &[Token]) -> bool {
    if tokens.len() > MOST_TOKENS {
        return false;
    }
    // What would close each open construct. In doubt one counts as open.
    let mut open: Vec<&str> = Vec::new();
    let (mut readings, mut in_test) = (0, 0);
    let (mut at_command, mut previous) = (true, "\n");
    for (at, token) in tokens.iter().enumerate() {
        let (text, next) = (token.to_str(), tokens.get(at + 1).map_or("", Token::to_str));
        let closes = match text {
            ")" | "]]" => true,
            "esac" if matches!(next, ")" | "|") => false,
            _ => matches!(previous, "\n" | ";" | "&" | ";;" | ")" | "}" | "]]" | "fi" | "done" | "esac") && at_command,
        };
        match text {
            _ if closes && open.last() == Some(&text) => drop(open.pop()),
            "(" => open.push(")"),
            "{" => open.push("}"),
            "[[" if at_command => open.push("]]"),
            "if" if at_command => open.push("fi"),
            "case" if at_command => open.push("esac"),
            "for" | "while" | "until" if at_command => open.push("done"),
            "coproc" if at_command => open.push(""),
            _ => {}
        }
        at_command = match token {
            Token::Operator(..) => !text.contains(['<', '>']),
            Token::Word(..) => {
                matches!(previous, "function" | "for")
                    || matches!(text, "{" | "]]")
                    || at_command && among(text, "if then elif else fi while until do done esac } ! time -p coproc")
            }
        };
        previous = text;
        in_test = if open.contains(&"]]") { in_test + 1 } else { 0 };
        readings += 1usize << (2 * open.iter().filter(|closer| matches!(**closer, ")" | "esac")).count()).min(20);
        let huge_descriptor =
            text.len() > 9 && next.starts_with(['<', '>']) && text.bytes().all(|byte| byte.is_ascii_digit());
        if open.len() > DEEPEST || in_test > LONGEST_TEST || readings > MOST_READINGS || huge_descriptor {
            return false;
        }
    }
    true
}
