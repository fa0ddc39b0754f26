//! Parses lengths of time: 一个半小时, 1h30m, "two days".

use super::cursor::Cursor;

/// A length of time. Days, weeks and months are kept apart from seconds, as they follow the calendar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    Seconds(i64),
    Days(i64),
    Weeks(i64),
    Months(i64),
}

use Length::*;

const UNITS: &[(&str, Length)] = &[
    ("秒|秒钟|s|sec|secs|second|seconds", Seconds(1)),
    ("分|分钟|m|min|mins|minute|minutes", Seconds(60)),
    ("刻钟", Seconds(900)),
    ("小时|钟头|h|hr|hrs|hour|hours", Seconds(3600)),
    ("天|日|d|day|days", Days(1)),
    ("周|星期|礼拜|w|week|weeks", Weeks(1)),
    ("fortnight", Weeks(2)),
    ("月|month|months", Months(1)),
    ("年|year|years", Months(12)),
];

impl Length {
    fn seconds(self) -> Option<i64> {
        match self {
            Seconds(count) => Some(count),
            Days(count) => Some(count * 86_400),
            Weeks(count) => Some(count * 7 * 86_400),
            Months(_) => None,
        }
    }

    pub fn times(self, hundredths: i64) -> Option<Length> {
        let whole = |count: i64| (count * hundredths % 100 == 0).then_some(count * hundredths / 100);
        match self {
            Days(count) if let Some(days) = whole(count) => Some(Days(days)),
            Weeks(count) if let Some(weeks) = whole(count) => Some(Weeks(weeks)),
            Months(count) => whole(count).map(Months),
            _ => whole(self.seconds()?).map(Seconds),
        }
    }
}

impl Cursor<'_> {
    pub fn unit(&mut self) -> Option<Length> {
        self.pick(UNITS)
    }

    pub fn length(&mut self) -> Option<Length> {
        let (mut sum, mut last_unit) = self.counted_unit()?;
        while let Some((total, unit)) = self.attempt(|text| {
            text.take("又|and");
            let (more, unit) = text.counted_unit()?;
            (unit.seconds()? < last_unit.seconds()?).then_some((sum.seconds()? + more.seconds()?, unit))
        }) {
            (sum, last_unit) = (Seconds(total), unit);
        }
        Some(sum)
    }

    fn counted_unit(&mut self) -> Option<(Length, Length)> {
        const FRACTIONS: &[(&str, i64)] =
            &[("半|half|half a|half an|a half", 50), ("a quarter of an|quarter of an|quarter", 25), ("a|an", 100)];
        self.attempt(|text| {
            let mut hundredths = text.pick(FRACTIONS).or_else(|| text.decimal())?;
            let has_counter = text.take("个");
            hundredths += if text.take("半|and a half") { 50 } else { 0 };
            // 3月 is March.
            if text.sees("月") && !has_counter {
                return None;
            }
            text.take("-");
            let unit = text.unit()?;
            hundredths += if text.take("半钟|半|and a half") { 50 } else { 0 };
            Some((unit.times(hundredths).filter(|_| hundredths > 0)?, unit))
        })
    }

    /// Reads a number with up to two decimals, and returns it in hundredths.
    fn decimal(&mut self) -> Option<i64> {
        let whole = self.number()? * 100;
        match self.digits_after(&['.']) {
            Some(digits) if digits.len() <= 2 => Some(whole + format!("{digits:0<2}").parse::<i64>().ok()?),
            Some(_) => None,
            None => Some(whole),
        }
    }
}
