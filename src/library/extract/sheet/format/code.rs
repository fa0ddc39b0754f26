//! Splits a format code into its sections and their tokens.

use super::numerals::Numerals;

/// The longest format code. Excel refuses a longer one, and each cell costs as much as its code is long.
const MAX_CHARS: usize = 255;

/// One of the up to four parts of a format code, which semicolons separate.
#[derive(Debug, Default)]
pub struct Section {
    pub tokens: Vec<Token>,
    pub condition: Option<Condition>,
    pub numerals: Numerals,
    /// A Windows locale id. Its third byte may name a calendar.
    pub locale: u32,
}

/// One element of a format code: a placeholder, a part of a date, or literal text.
#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Literal(String),
    /// `0`, `#` or `?`.
    Digit(char),
    Point,
    Comma,
    Percent,
    Slash,
    /// `E+` or `E-`, with the letter as it was written.
    Exponent {
        letter: char,
        has_plus: bool,
    },
    General,
    /// `@`, the cell's text.
    Text,
    /// A letter of a date or time in lower case, and how often it is repeated.
    Date(char, usize),
    /// `[h]`, `[mm]` and the like, which count past a day or an hour.
    Elapsed(char, usize),
    /// The words for before and after noon.
    Noon(&'static str, &'static str),
}

/// A comparison such as `[>=10000]`, which picks the values that a section applies to.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    below: bool,
    equal: bool,
    above: bool,
    bound: f64,
}

/// Splits a code into its sections. Returns `None` if it is not understood.
pub fn parse(code: &str) -> Option<Vec<Section>> {
    if code.trim().is_empty() || code.chars().count() > MAX_CHARS {
        return None;
    }
    let (mut sections, mut section, mut rest) = (Vec::new(), Section::default(), code);
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(';') {
            sections.push(std::mem::take(&mut section));
            rest = after;
        } else if let Some(after) = rest.strip_prefix('[') {
            let (inside, after) = after.split_once(']')?;
            section.take_brackets(inside)?;
            rest = after;
        } else {
            let (token, after) = next_token(rest)?;
            section.tokens.push(token);
            rest = after;
        }
    }
    sections.push(section);
    (sections.len() <= 4).then_some(sections)
}

fn next_token(code: &str) -> Option<(Token, &str)> {
    let words = [
        ("General", Token::General),
        ("G/通用格式", Token::General),
        ("AM/PM", Token::Noon("AM", "PM")),
        ("A/P", Token::Noon("A", "P")),
        ("上午/下午", Token::Noon("上午", "下午")),
    ];
    let begins_with = |word: &str| code.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    if let Some((word, token)) = words.into_iter().find(|(word, _)| begins_with(word)) {
        return Some((token, &code[word.len()..]));
    }
    let mut letters = code.chars();
    let letter = letters.next()?;
    let rest = letters.as_str();
    let token = match letter {
        '"' => return rest.split_once('"').map(|(text, after)| (Token::Literal(text.to_owned()), after)),
        // The Chinese Excel has its users type `!` for `\`, and scripts copy their codes into files.
        '\\' | '!' => Token::Literal(letters.next().unwrap_or(letter).into()),
        // These pad the cell with the width of the next character, or fill it with that character.
        '_' | '*' => {
            letters.next();
            Token::Literal(String::new())
        }
        '0' | '#' | '?' => Token::Digit(letter),
        '.' => Token::Point,
        ',' => Token::Comma,
        '%' => Token::Percent,
        '/' => Token::Slash,
        '@' => Token::Text,
        'E' | 'e' if rest.starts_with(['+', '-']) => Token::Exponent { letter, has_plus: letters.next() == Some('+') },
        _ if "ymdhsegb".contains(letter.to_ascii_lowercase()) || begins_with("aaa") => {
            let after = code.trim_start_matches(|next: char| next.eq_ignore_ascii_case(&letter));
            return Some((Token::Date(letter.to_ascii_lowercase(), code.len() - after.len()), after));
        }
        _ => Token::Literal(letter.into()),
    };
    Some((token, letters.as_str()))
}

impl Section {
    /// Returns the characters that it adds to a number, less spaces.
    pub(super) fn literals(&self) -> String {
        let literals = self.tokens.iter().filter(|token| matches!(token, Token::Literal(_)));
        literals.flat_map(|token| token.literal().split_whitespace()).collect()
    }

    /// Takes in a currency and locale, a condition, an elapsed time or a kind of numerals. The rest are colours.
    fn take_brackets(&mut self, inside: &str) -> Option<()> {
        let lower = inside.to_ascii_lowercase();
        let first = lower.chars().next()?;
        if let Some(money) = inside.strip_prefix('$') {
            let (sign, locale) = money.split_once('-').unwrap_or((money, ""));
            self.tokens.push(Token::Literal(sign.to_owned()));
            let named = if locale.starts_with("zh") { 0x804 } else { 0 };
            self.locale = u32::from_str_radix(locale, 16).unwrap_or(named);
        } else if "<=>".contains(first) {
            let bound = inside.trim_start_matches(['<', '=', '>']);
            let has = |sign| inside.contains(sign);
            let bound = bound.trim().parse().ok()?;
            self.condition = Some(Condition { below: has('<'), equal: has('='), above: has('>'), bound });
        } else if "hms".contains(first) && lower.chars().all(|letter| letter == first) {
            self.tokens.push(Token::Elapsed(first, lower.len()));
        } else if lower == "dbnum1" {
            self.numerals = Numerals::Chinese;
        } else if lower == "dbnum2" {
            self.numerals = Numerals::Financial;
        }
        Some(())
    }
}

impl Token {
    /// Returns what it shows where it has no part in writing the value.
    pub fn literal(&self) -> &str {
        match self {
            Token::Literal(text) => text,
            Token::Digit('0') => "0",
            Token::Point => ".",
            Token::Comma => ",",
            Token::Percent => "%",
            Token::Slash => "/",
            _ => "",
        }
    }
}

impl Condition {
    pub fn holds(self, value: f64) -> bool {
        self.below && value < self.bound || self.equal && value == self.bound || self.above && value > self.bound
    }

    pub fn is_only_for_negatives(self) -> bool {
        !self.above && self.bound <= 0.0
    }

    /// Returns whether it takes every positive number and no negative one.
    pub fn is_at_zero(self) -> bool {
        self.above && !self.below && self.bound == 0.0
    }
}
