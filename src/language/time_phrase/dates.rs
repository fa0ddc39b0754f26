//! Parses weekdays and dates: 周一到周五, 1号和15号, 最后一个周五, "Jan 5th".

use super::cursor::Cursor;
use super::grammar::NEXT_DAY;
use super::{AND, ROUGHLY, THROUGH};
use crate::language::timing::Days;

const WEEK: &str = "周|星期|礼拜";
const WEEKDAYS_ZH: [&str; 7] = ["一|1", "二|2", "三|3", "四|4", "五|5", "六|6", "日|天|7"];
const WEEKDAYS_EN: [&str; 7] = [
    "mon|monday|mondays",
    "tue|tues|tuesday|tuesdays",
    "wed|weds|wednesday|wednesdays",
    "thu|thur|thurs|thursday|thursdays",
    "fri|friday|fridays",
    "sat|saturday|saturdays",
    "sun|sunday|sundays",
];
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "jan|january", "feb|february", "mar|march", "apr|april", "may", "jun|june", "jul|july", "aug|august",
    "sep|sept|september", "oct|october", "nov|november", "dec|december",
];
const SETS: &[(&str, &[i8])] = &[
    ("工作日|工作天|平日|weekday|weekdays|workday|workdays|work day|working day|working days", &[1, 2, 3, 4, 5]),
    ("business day|business days|week day|week days", &[1, 2, 3, 4, 5]),
    ("周末|双休日|weekend|weekends", &[6, 7]),
];
const HOLIDAYS: &[(&str, (i8, i8))] = &[
    ("元旦|new year's day", (1, 1)),
    ("劳动节", (5, 1)),
    ("国庆|国庆节", (10, 1)),
    ("圣诞节|christmas|christmas day", (12, 25)),
];

/// As much of a date as was said.
#[derive(Default)]
pub struct Dated {
    pub year: Option<i64>,
    pub month: Option<i8>,
    pub days: Option<Days>,
}

/// Narrows a number to `i8`, so that one too large for a date stays too large.
fn small(number: i64) -> i8 {
    i8::try_from(number).unwrap_or(i8::MAX)
}

impl Cursor<'_> {
    pub(in crate::language) fn weekdays(&mut self) -> Option<Vec<i8>> {
        self.weekday_list().map(|(days, _)| days)
    }

    /// Reads weekdays, and returns whether they are named one by one, as in 周一和周三, and not as a range or a
    /// pattern.
    pub(super) fn weekday_list(&mut self) -> Option<(Vec<i8>, bool)> {
        let mut days = self.attempt(Cursor::weekdays_in_digits).or_else(|| self.weekday_run(None))?;
        let mut is_one_by_one = days.len() == 1;
        while let Some((more, is_joined)) = self.attempt(|text| {
            let is_joined = text.take(AND);
            text.take("and");
            let is_new = text.take("每|every");
            // Run together, they ascend: 周五二十点 is Friday at 20.
            let more = text.weekday_run(days.last().filter(|_| !is_new).map(|last| if is_joined { 0 } else { *last }));
            Some((more?, is_joined))
        }) {
            is_one_by_one &= is_joined && more.len() == 1;
            days.extend(more);
        }
        Some((days, is_one_by_one))
    }

    /// Reads weekdays as a run of digits: 周135, but not 每周17点.
    fn weekdays_in_digits(&mut self) -> Option<Vec<i8>> {
        self.need(WEEK)?;
        let days: Vec<i8> = self.digits()?.bytes().map(|digit| (digit - b'0') as i8).collect();
        let are_days =
            days.len() > 1 && days.is_sorted_by(|a, b| a < b) && days.iter().all(|day| (1..=7).contains(day));
        (are_days && !self.sees("点|时|:|.|次|号|日|am|pm")).then_some(days)
    }

    fn weekday_run(&mut self, bare_above: Option<i8>) -> Option<Vec<i8>> {
        if let Some(set) = self.pick(SETS) {
            return Some(set.to_vec());
        }
        let first = self.weekday(bare_above)?;
        let last = self.attempt(|text| text.need(THROUGH).and_then(|()| text.weekday(Some(0)))).unwrap_or(first);
        Some((0..=(last - first).rem_euclid(7)).map(|ahead| (first - 1 + ahead) % 7 + 1).collect())
    }

    /// Reads one weekday. Within a list, 周 may be left out before a day above `bare_above`.
    fn weekday(&mut self, bare_above: Option<i8>) -> Option<i8> {
        self.place_in(&WEEKDAYS_EN).or_else(|| {
            self.attempt(|text| {
                let above = if text.take(WEEK) { 0 } else { bare_above? };
                let start = *text;
                let day = text.place_in(&WEEKDAYS_ZH).filter(|day| *day > above)?;
                let is_a_longer_number =
                    text.since(start).is_ascii() && text.0.starts_with(|c: char| c.is_ascii_digit());
                let is_a_count = (day < 7 || text.since(start) == "7")
                    && text.sees("点|时|:|次|am|pm|a.m|p.m|.")
                    && !text.sees("次日|次晨|次早|次晚");
                (!is_a_longer_number && !is_a_count).then_some(day)
            })
        })
    }

    pub fn date(&mut self) -> Option<Dated> {
        let rules = [Cursor::date_in_digits, Cursor::holiday, Cursor::date_by_month_name, Cursor::date_in_chinese];
        rules.into_iter().find_map(|rule| self.attempt(rule)).or_else(|| self.marked_days())
    }

    /// Reads the day where the month is known. There it needs no 日 or 号 if a time of day follows: 十月31上午9点.
    pub fn day_in_month(&mut self) -> Option<Dated> {
        self.marked_days().or_else(|| {
            let day = self.attempt(|text| text.number().filter(|_| text.0.is_empty() || text.sees_time_of_day()))?;
            Some(Dated { days: Some(Days::OfMonth(vec![small(day)])), ..Dated::default() })
        })
    }

    fn marked_days(&mut self) -> Option<Dated> {
        let days = self.attempt(Cursor::nth_weekday).or_else(|| self.days_of_month().map(Days::OfMonth))?;
        Some(Dated { days: Some(days), ..Dated::default() })
    }

    /// Whether a time of day follows, which shows that the numbers before it are a date. A weekday may stand between.
    fn sees_time_of_day(mut self) -> bool {
        self.take("(");
        self.weekday(None);
        self.skip(")|的|,|当天|当日");
        self.take(ROUGHLY);
        // In "12 noon" and "9 at night", the number is itself the time.
        let is_english = self.0.trim_start().starts_with(char::is_lowercase);
        if { self }.part().is_some() { !is_english } else { self.sees("当晚|当夜") || self.clocks().is_some() }
    }

    /// Reads a date in digits, with the month before the day: 2027-09-01, 09-01, 9/1, 9.1号.
    fn date_in_digits(&mut self) -> Option<Dated> {
        const MARKS: &[char] = &['-', '/', '.'];
        let digits = self.digits()?;
        let (first, is_dotted) = (digits.parse::<i64>().ok()?, self.0.starts_with('.'));
        let second: i64 = self.digits_after(MARKS)?.parse().ok()?;
        let has_year = first > 999;
        let (month, day) = if has_year { (second, self.digits_after(MARKS)?.parse().ok()?) } else { (first, second) };
        // 9-10号 and 1/15号 are days of any month.
        let may_be_marked = has_year || is_dotted || digits.starts_with('0');
        let is_marked = may_be_marked && !self.0.starts_with(' ') && self.take("号|日");
        self.take("t");
        let is_a_date = match () {
            () if has_year => true,
            () if month > 12 => false,
            () if is_marked => true,
            // 9-17点 is a stretch of hours.
            () if self.sees("点|时|:|号|日|/|-|am|pm") => false,
            // 12.28 could be a time of day, unless one follows.
            () if is_dotted && !self.sees_time_of_day() => false,
            () if day > 12 || day == month => true,
            // To some who write in English, 3/4 is in April.
            () => self.sees_time_of_day() && !self.sees_english_clock(),
        };
        let days = Some(Days::OfMonth(vec![small(day)]));
        is_a_date.then_some(Dated { year: has_year.then_some(first), month: Some(small(month)), days })
    }

    fn sees_english_clock(self) -> bool {
        let mut ahead = self;
        ahead.take(",");
        ahead.clocks().is_some() && ahead.since(self).contains(|letter: char| letter.is_ascii_alphabetic())
    }

    fn holiday(&mut self) -> Option<Dated> {
        let (month, day) = self.pick(HOLIDAYS)?;
        Some(Dated { year: None, month: Some(month), days: Some(Days::OfMonth(vec![day])) })
    }

    fn date_by_month_name(&mut self) -> Option<Dated> {
        let day = |text: &mut Self| text.ordinal().or_else(|| text.number().map(small));
        let (month, day) = match self.place_in(&MONTHS) {
            Some(month) => {
                self.skip(".|the");
                (month, day(self).filter(|_| !self.sees(":|am|pm"))?)
            }
            None => {
                let day = day(self)?;
                self.take("of");
                (self.place_in(&MONTHS)?, day)
            }
        };
        let year = self.attempt(|text| {
            text.take(",");
            text.number().filter(|year| *year > 999)
        });
        Some(Dated { year, month: Some(month), days: Some(Days::OfMonth(vec![day])) })
    }

    /// Reads the year and the month of a Chinese date. The day is a clause of its own.
    fn date_in_chinese(&mut self) -> Option<Dated> {
        let year = self.attempt(|text| text.number().filter(|year| *year > 999 && text.take("年")));
        let month = self.attempt(|text| text.number().filter(|_| text.take("月|月份"))).map(small);
        let month = month.or_else(|| self.pick(&[("元月", 1)]));
        year.or(month.map(i64::from)).map(|_| Dated { year, month, days: None })
    }

    fn nth_weekday(&mut self) -> Option<Days> {
        let place = self.ordinal()?;
        self.take("个");
        Some(Days::Nth { place, among: self.weekday_run(None)? })
    }

    fn days_of_month(&mut self) -> Option<Vec<i8>> {
        let (mut ahead, mut days, mut found) = (*self, Vec::new(), None);
        let mut is_range = false;
        // In 1、15号 only the last is marked as a day.
        while let Some((day, is_marked)) = ahead.day_of_month() {
            match days.last() {
                Some(&from) if is_range && 0 < from && from < day => days.extend(from + 1..=day),
                _ if is_range => break,
                _ => days.push(day),
            }
            if is_marked {
                (*self, found) = (ahead, Some(days.clone()));
            }
            is_range = ahead.take(THROUGH);
            if !is_range && !ahead.take(AND) && (!is_marked || ahead.sees(NEXT_DAY)) {
                break;
            }
            ahead.take("the");
        }
        found
    }

    fn day_of_month(&mut self) -> Option<(i8, bool)> {
        if self.take("月底|月末|底|末|end") {
            return Some((-1, true));
        }
        let by_place = self.attempt(|text| {
            let start = *text;
            let place = text.ordinal()?;
            (text.take("天|日|day") || text.since(start).is_ascii() && place > 0).then_some((place, true))
        });
        by_place.or_else(|| self.number().map(|day| (small(day), self.take("号|日"))))
    }

    /// Reads an ordinal number. One that counts from the end, such as "last", is negative.
    fn ordinal(&mut self) -> Option<i8> {
        self.attempt(|text| {
            if text.take("最后一|最后1|last") {
                return Some(-1);
            }
            if let Some(sign) = text.pick(&[("第", 1), ("倒数第", -1)]) {
                return Some(sign * small(text.number()?));
            }
            text.place_in(&["first|首", "second", "third", "fourth", "fifth"])
                .or_else(|| text.digits()?.parse().ok().filter(|_| text.take("st|nd|rd|th")))
        })
    }
}
