//! Writes a count of days as a date, a time of day or a duration.

use jiff::Span;
use jiff::civil::{Date, date};

use super::Shown;
use super::code::{self, Section, Token};

const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const CHINESE_WEEKDAYS: [&str; 7] = ["日", "一", "二", "三", "四", "五", "六"];
/// The day after 31 December 9999.
const END_OF_DAYS: f64 = 2_958_466.0;

/// The year from which a workbook counts its days.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Epoch {
    #[default]
    Of1900,
    Of1904,
}

struct Day {
    year: i64,
    month: i8,
    day: i64,
    /// Sunday is 0.
    weekday: usize,
}

pub fn is_date(section: &Section) -> bool {
    section.tokens.iter().any(|token| matches!(token, Token::Date(..) | Token::Elapsed(..) | Token::Noon(..)))
}

/// Writes a value in a date section. Returns `None` if the value is no date, or the section mixes a date with digits.
pub fn write(section: &Section, value: f64, needs_minus: bool, epoch: Epoch) -> Option<Shown> {
    let tokens = &section.tokens[..];
    let is_subsecond =
        |at: usize| tokens[..at].iter().rfind(|token| **token != Token::Digit('0')) == Some(&Token::Point);
    let digits = || (0..tokens.len()).filter(|at| matches!(tokens[*at], Token::Digit(_) | Token::General));
    let has_seconds = tokens.iter().any(|token| matches!(token, Token::Date('s', _) | Token::Elapsed('s', _)));
    let places = digits().count();
    if value.abs() >= END_OF_DAYS || places > 3 || !digits().all(|at| has_seconds && is_subsecond(at)) {
        return None;
    }
    // Eras and other calendars are given as the same day in ours.
    let is_foreign = |token: &Token| matches!(token, Token::Date('e' | 'g' | 'b', _) | Token::Exponent { .. });
    if tokens.iter().any(is_foreign) || (section.locale >> 16) & 0xff > 2 {
        let iso = if value.fract() == 0.0 { "yyyy-mm-dd" } else { "yyyy-mm-dd h:mm:ss" };
        return write(code::parse(iso)?.first()?, value, needs_minus, epoch);
    }
    let per_second = 10i64.pow(places as u32);
    let ticks = (value.abs() * 86_400.0 * per_second as f64).round() as i64;
    let (seconds, subsecond) = (ticks / per_second, format!("{:0places$}", ticks % per_second));
    let mut subsecond = subsecond.chars();
    let day = Day::new(seconds / 86_400, epoch).filter(|_| value >= 0.0);
    let hour = seconds / 3600 % 24;
    let has_noon = tokens.iter().any(|token| matches!(token, Token::Noon(..)));
    let is_duration = tokens.iter().any(|token| matches!(token, Token::Elapsed(..)));
    let is_chinese = section.locale & 0x3ff == 4;
    let figure = |number: i64, width: usize| section.numerals.spelled(format!("{number:00$}", width.min(2)));

    let mut text = String::from(if needs_minus && ticks > 0 { "-" } else { "" });
    for (at, token) in tokens.iter().enumerate() {
        text += &match *token {
            Token::Elapsed('h', width) => figure(seconds / 3600, width),
            Token::Elapsed('m', width) => figure(seconds / 60, width),
            Token::Elapsed(_, width) => figure(seconds, width),
            Token::Date('h', width) => figure(if has_noon { (hour + 11) % 12 + 1 } else { hour }, width),
            Token::Date('m', width @ ..=2) if is_minute(tokens, at) => figure(seconds / 60 % 60, width),
            Token::Date('s', width) => figure(seconds % 60, width),
            Token::Digit(_) => subsecond.next()?.into(),
            Token::Noon("AM", _) if is_chinese => if hour < 12 { "上午" } else { "下午" }.to_owned(),
            Token::Noon(before, after) => if hour < 12 { before } else { after }.to_owned(),
            Token::Date('y', ..=2) => section.numerals.digits(format!("{:02}", day.as_ref()?.year % 100)),
            Token::Date('y', _) => section.numerals.digits(day.as_ref()?.year.to_string()),
            Token::Date('m', width @ ..=2) => figure(day.as_ref()?.month.into(), width),
            Token::Date('d', width @ ..=2) => figure(day.as_ref()?.day, width),
            Token::Date(letter, width) => day.as_ref()?.name(letter, width, is_chinese),
            ref other => other.literal().to_owned(),
        };
    }
    Some(if is_duration { Shown::Figure(text) } else { Shown::Moment(text) })
}

/// Returns whether the `m` at this position follows hours or comes before seconds. Any other is the month.
fn is_minute(tokens: &[Token], at: usize) -> bool {
    let letter = |token: &Token| match token {
        Token::Date(letter, _) | Token::Elapsed(letter, _) => Some(*letter),
        _ => None,
    };
    tokens[..at].iter().rev().find_map(letter) == Some('h') || tokens[at + 1..].iter().find_map(letter) == Some('s')
}

impl Day {
    fn new(count: i64, epoch: Epoch) -> Option<Day> {
        // Excel has a 0 January and a 29 February in 1900.
        let (start, weekday) = match (epoch, count) {
            (Epoch::Of1900, 0) => return Some(Day { year: 1900, month: 1, day: 0, weekday: 6 }),
            (Epoch::Of1900, 60) => return Some(Day { year: 1900, month: 2, day: 29, weekday: 3 }),
            (Epoch::Of1900, ..60) => (date(1899, 12, 31), count + 6),
            (Epoch::Of1900, _) => (date(1899, 12, 30), count + 6),
            (Epoch::Of1904, _) => (date(1904, 1, 1), count + 5),
        };
        let day: Date = start.checked_add(Span::new().try_days(count).ok()?).ok()?;
        Some(Day {
            year: day.year().into(),
            month: day.month(),
            day: day.day().into(),
            weekday: (weekday % 7) as usize,
        })
    }

    /// Returns the name of the month (`m`) or of the weekday (`d`, and `a` for the Chinese one).
    fn name(&self, letter: char, width: usize, is_chinese: bool) -> String {
        let month = || date(2000, self.month, 1).strftime("%B").to_string();
        let weekday = CHINESE_WEEKDAYS[self.weekday];
        match (letter, width) {
            ('m', _) if is_chinese => format!("{}月", self.month),
            ('m', 3) => month()[..3].to_owned(),
            ('m', 5) => month()[..1].to_owned(),
            ('m', _) => month(),
            ('a', 3) => weekday.to_owned(),
            ('d', 3) if is_chinese => format!("周{weekday}"),
            ('d', 3) => WEEKDAYS[self.weekday][..3].to_owned(),
            ('d', _) if !is_chinese => WEEKDAYS[self.weekday].to_owned(),
            _ => format!("星期{weekday}"),
        }
    }
}
