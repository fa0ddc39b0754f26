//! Reads words and numbers off the front of normalised text.

use chinese_number::{ChineseCountMethod, ChineseToNumber};

const DIGITS: &str = "零一二三四五六七八九";
const CARDINALS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety";
const MOST_DIGITS: usize = 5;

/// The text still to be read. A method that finds nothing leaves it as it was.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    /// Runs `rule`, and moves on only if it matches.
    pub fn attempt<T>(&mut self, rule: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = rule(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    /// Reads the longest word of the table that stands here, and returns its value. Words are separated by `|`.
    pub fn pick<T: Clone>(&mut self, table: &[(&str, T)]) -> Option<T> {
        let text = self.0.trim_start();
        let is_letter = |c: char| c.is_ascii_alphabetic();
        let words = table.iter().flat_map(|(words, value)| words.split('|').map(move |word| (word, value)));
        let found = words.filter_map(|(word, value)| {
            let rest = text.strip_prefix(word)?;
            (!(word.ends_with(is_letter) && rest.starts_with(|c| is_letter(c) || c == '\''))).then_some((rest, value))
        });
        let (rest, value) = found.min_by_key(|(rest, _)| rest.len())?;
        self.0 = rest;
        Some(value.clone())
    }

    pub fn need(&mut self, words: &str) -> Option<()> {
        self.pick(&[(words, ())])
    }

    pub fn take(&mut self, words: &str) -> bool {
        self.need(words).is_some()
    }

    pub fn skip(&mut self, words: &str) {
        while self.take(words) {}
    }

    pub fn sees(mut self, words: &str) -> bool {
        self.take(words)
    }

    /// Whether the text ends here, or goes on only after a space or a mark.
    pub(super) fn is_at_break(self) -> bool {
        !self.0.starts_with(char::is_alphanumeric)
    }

    /// Which of these lists has the word that stands here, counted from 1.
    pub(super) fn place_in(&mut self, lists: &[&str]) -> Option<i8> {
        self.pick(&lists.iter().copied().zip(1..).collect::<Vec<_>>())
    }

    /// What was read since `earlier`.
    pub fn since(self, earlier: Cursor<'a>) -> &'a str {
        earlier.0[..earlier.0.len() - self.0.len()].trim_start()
    }

    pub fn number(&mut self) -> Option<i64> {
        self.digits().and_then(|digits| digits.parse().ok()).or_else(|| self.chinese()).or_else(|| self.english())
    }

    pub fn digits(&mut self) -> Option<&'a str> {
        self.attempt(|text| text.run(|c| c.is_ascii_digit()).filter(|digits| digits.len() <= MOST_DIGITS))
    }

    /// Digits right after a mark, as in `:30`.
    pub(super) fn digits_after(&mut self, marks: &[char]) -> Option<&'a str> {
        self.attempt(|text| {
            text.0 = text.0.strip_prefix(marks).filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))?;
            text.digits()
        })
    }

    fn run(&mut self, belongs: impl Fn(char) -> bool) -> Option<&'a str> {
        let text = self.0.trim_start();
        let (run, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
        self.0 = rest;
        Some(run).filter(|run| !run.is_empty())
    }

    fn chinese(&mut self) -> Option<i64> {
        self.attempt(|text| {
            let run = text.run(|c| DIGITS.contains(c) || "〇两十廿卅百千".contains(c))?;
            let run = run.replace('两', "二").replace('〇', "零").replace('廿', "二十").replace('卅', "三十");
            let digits: Vec<_> = run.chars().map(|c| DIGITS.chars().position(|digit| digit == c)).collect();
            // A year is spelt out digit by digit. Elsewhere, 两三 is "two or three".
            if digits.len() == 4 && digits.iter().all(Option::is_some) {
                return Some(digits.iter().flatten().fold(0, |sum, digit| sum * 10 + *digit as i64));
            }
            if digits.len() > 7 || digits.windows(2).any(|pair| matches!(pair, [Some(1..), Some(_)])) {
                return None;
            }
            match run.trim_start_matches('零') {
                "" => Some(0),
                run => run.to_number(ChineseCountMethod::TenThousand).ok().map(|value: u16| value.into()),
            }
        })
    }

    fn english(&mut self) -> Option<i64> {
        let table: Vec<_> = CARDINALS.split(' ').zip((0..20).chain((20..100).step_by(10))).collect();
        let value = self.pick(&table)?;
        let ones = self.attempt(|text| {
            text.take("-");
            text.pick(&table[1..10]).filter(|_| value >= 20)
        });
        Some(value + ones.unwrap_or(0))
    }
}
