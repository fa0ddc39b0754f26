//! Reads Word's EQ field, such as `\f(1,3)`. Chinese Word also makes circled characters and pinyin guides with it.

use std::iter::Peekable;
use std::str::Chars;

use super::{fraction, matrix, root, scripts, series};

/// Switches that lie deeper in others are written as they stand.
const MAX_DEPTH: usize = 30;

/// Reads what follows `EQ`.
pub fn read(instruction: &str) -> String {
    let mut parser = Parser { letters: instruction.chars().peekable(), depth: 0 };
    parser.term().trim().to_owned()
}

struct Parser<'a> {
    letters: Peekable<Chars<'a>>,
    depth: usize,
}

impl Parser<'_> {
    /// Reads up to the end of an argument.
    fn term(&mut self) -> String {
        let mut term = String::new();
        let mut brackets = 0_usize;
        let is_argument = self.depth > 0;
        while let Some(letter) = self.letters.next_if(|next| !is_argument || brackets > 0 || !",;)".contains(*next)) {
            match letter {
                '\\' if self.letters.next_if_eq(&'*').is_some() => self.skip_formatting(),
                '\\' if self.depth < MAX_DEPTH && self.letters.peek().is_some_and(char::is_ascii_alphabetic) => {
                    term += &self.switch();
                }
                '\\' => term.extend(self.letters.next()),
                _ => {
                    brackets = (brackets + usize::from(letter == '(')).saturating_sub(usize::from(letter == ')'));
                    term.push(letter);
                }
            }
        }
        term
    }

    /// Skips the word after `\*`, which may be in quotes.
    fn skip_formatting(&mut self) {
        self.take(|letter| letter == ' ');
        if self.letters.next_if_eq(&'"').is_some() {
            self.take(|letter| letter != '"');
            self.letters.next();
        } else {
            self.take(|letter| letter != ' ' && letter != '\\');
        }
    }

    fn take(&mut self, is_taken: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.letters.next_if(|next| is_taken(*next))).collect()
    }

    /// Reads a switch with its options, each of which may have a number or a character, and its arguments.
    fn switch(&mut self) -> String {
        let mut options: Vec<(String, String)> = Vec::new();
        loop {
            let name = self.take(|letter| letter.is_ascii_alphabetic()).to_lowercase();
            let value = if matches!(&*name, "lc" | "rc" | "bc" | "fc" | "vc") {
                self.letters.next_if_eq(&'\\');
                self.letters.next().map(String::from).unwrap_or_default()
            } else {
                self.take(|letter| letter.is_ascii_digit() || " -".contains(letter))
            };
            options.push((name, value));
            self.take(|letter| letter == ' ');
            if self.letters.next_if_eq(&'\\').is_none() {
                break;
            }
        }
        let mut arguments = Vec::new();
        if self.letters.next_if_eq(&'(').is_some() {
            self.depth += 1;
            arguments.push(self.term());
            while self.letters.next().is_some_and(|letter| letter != ')') {
                arguments.push(self.term());
            }
            self.depth -= 1;
        }
        write(&options, &arguments)
    }
}

fn write(options: &[(String, String)], arguments: &[String]) -> String {
    let option = |name: &str| options.iter().find(|option| option.0 == name).map(|option| option.1.trim());
    let arguments: Vec<&str> = arguments.iter().map(|argument| argument.trim()).collect();
    match (options.first().map_or("", |switch| &switch.0), &arguments[..]) {
        ("f", [above, below]) => fraction(above, below),
        ("r", [of]) => root("", of),
        ("r", [degree, of]) => root(degree, of),
        ("s", [above, below]) => scripts("", below, above),
        ("s" | "do", [below]) if option("do").is_some() => scripts("", below, ""),
        ("s" | "up", [above]) if option("up").is_some() => scripts("", "", above),
        ("i", [from, to, of]) => {
            let sign = option("su").map(|_| "∑").or(option("pr").map(|_| "∏")).or(option("fc")).or(option("vc"));
            series(sign.unwrap_or("∫"), from, to, of)
        }
        ("b", _) => {
            let (open, close) = match (option("bc"), option("lc"), option("rc")) {
                (Some("["), ..) => ("[", "]"),
                (Some("{"), ..) => ("{", "}"),
                (Some("("), ..) | (None, None, None) => ("(", ")"),
                (Some(both), ..) => (both, both),
                (None, left, right) => (left.unwrap_or_default(), right.unwrap_or_default()),
            };
            format!("{open}{}{close}", arguments.join(", "))
        }
        ("a", _) => {
            let columns = option("co").and_then(|count| count.parse().ok()).unwrap_or(1_usize).max(1);
            matrix(arguments.chunks(columns).map(|row| row.iter().map(|cell| cell.to_string()).collect()))
        }
        ("o", _) => overstruck(&arguments),
        _ => arguments.join(", "),
    }
}

/// Writes characters that are drawn on top of each other.
fn overstruck(layers: &[&str]) -> String {
    let [first, second] = layers else { return layers.concat() };
    let inner = second.strip_prefix("^(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(second);
    match (*first, inner) {
        ("□" | "☐", "√" | "✓" | "✔") => "☑".to_owned(),
        ("□" | "☐", "×" | "x" | "X" | "✗") => "☒".to_owned(),
        ("○" | "□" | "△" | "◇", _) => match inner.parse::<usize>() {
            Ok(number @ 1..=20) if *first == "○" => ('①'..).skip(number - 1).take(1).collect(),
            _ => format!("({inner})"),
        },
        // The first is a pinyin guide over the second.
        _ if first.starts_with("^(") && second.starts_with(char::is_alphabetic) => second.to_string(),
        _ => layers.concat(),
    }
}
