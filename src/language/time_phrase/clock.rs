//! Parses times of day: 晚上九点半, 18:30, "quarter past 9 pm".

use super::cursor::Cursor;
use super::grammar::NEXT_DAY;
use super::{AND, ROUGHLY, THROUGH, Unclear};

/// A part of the day, which tells how to read an hour of the 12-hour clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    /// 凌晨 and "am", in which 12 begins the day.
    Early,
    Morning,
    Noon,
    /// 下午 and "pm".
    Afternoon,
    /// The evening and the night, which runs on into the next day's small hours.
    Night,
    Midnight,
}

const PARTS: &[(&str, Part)] = &[
    ("凌晨", Part::Early),
    ("早|早上|早晨|早间|清晨|清早|一早|一大早|大早上|黎明|上午|morning|mornings|in the morning", Part::Morning),
    ("中午|正午|晌午|午间|noon|midday", Part::Noon),
    ("下午|午后|傍晚|黄昏|afternoon|afternoons|in the afternoon", Part::Afternoon),
    (
        "晚|晚上|晚间|夜|夜里|夜间|夜晚|深夜|半夜|后半夜|evening|evenings|in the evening|night|nights|at night",
        Part::Night,
    ),
    ("午夜|midnight", Part::Midnight),
];
const SUFFIXES: &[(&str, Part)] = &[("am|a.m.|a.m", Part::Early), ("pm|p.m.|p.m", Part::Afternoon)];

/// A time of day as it was said, before it is checked and converted to 24 hours.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clock {
    pub hour: i64,
    minute: i64,
    second: i64,
    /// The minutes of 差五分 and "ten to".
    short_by: i64,
    pub part: Option<Part>,
    /// Written as a 24-hour clock shows it.
    is_digital: bool,
    /// The hour has a leading zero.
    is_padded: bool,
}

impl Clock {
    pub(super) fn twelve(part: Part) -> Option<Clock> {
        matches!(part, Part::Noon | Part::Midnight).then(|| Clock { hour: 12, part: Some(part), ..Clock::default() })
    }

    /// Whether nothing says which half of the day the time is in.
    pub fn is_bare(&self) -> bool {
        self.part.is_none() && !self.is_digital && (1..12).contains(&self.hour)
    }

    /// Whether the hour may be in either half of the day when it replaces another. 4:30 may, since few mean the small
    /// hours by it, but 04:30 and 10:00 are read as they are written.
    pub fn fits_either_half(&self) -> bool {
        self.part.is_none() && !self.is_padded && (1..=if self.is_digital { 5 } else { 12 }).contains(&self.hour)
    }

    /// Returns the seconds since midnight. A night's small hours lie beyond 24 hours.
    pub fn seconds(&self) -> Result<i64, Unclear> {
        use Part::*;
        let hour = match (self.part, self.hour) {
            (Some(Early), 12) => 0,
            (None, hour @ 0..=24)
            | (Some(Early | Morning), hour @ 0..=12)
            | (Some(Noon), hour @ 11..=14)
            | (Some(Afternoon), hour @ 12..=23)
            | (Some(Night), hour @ 17..=24)
            | (Some(Midnight), hour @ 23..=24) => hour,
            (Some(Noon), hour @ 1..=2)
            | (Some(Afternoon), hour @ 1..=11)
            | (Some(Night), hour @ 5..=12)
            | (Some(Midnight), hour @ 11..=12) => hour + 12,
            (Some(Night | Midnight), hour @ 0..=4) => hour + 24,
            _ => return Err(Unclear::NoSuchTime),
        };
        if self.minute > 59 || self.second > 59 || self.short_by > 30 {
            return Err(Unclear::NoSuchTime);
        }
        let seconds = hour * 3600 + (self.minute - self.short_by) * 60 + self.second;
        Ok(if seconds < 0 { seconds + 86_400 } else { seconds })
    }
}

impl Cursor<'_> {
    pub fn part(&mut self) -> Option<Part> {
        self.pick(PARTS)
    }

    /// Skips a word that makes the time before it approximate, unless it begins the task: 9点 前后对比, 9点许可证到期.
    pub(super) fn hedge(&mut self) {
        self.attempt(|text| {
            let is_attached = !text.0.starts_with(' ') && !text.sees("前后端|前后台|左右手");
            let is_sure = text.pick(&[("左右|前后|的样子", is_attached), ("许|上下|光景|or so|ish|-ish", false)])?;
            (is_sure || text.is_at_break() || text.sees("提醒|叫我|喊我|的时候")).then_some(())
        });
    }

    /// Whether a word for noon or midnight begins the task, as in 每天 中午吃什么, where the space ends the time.
    pub(super) fn sees_task_about_noon(mut self) -> bool {
        let is_noon = self.0.starts_with(' ') && self.take("中午|正午|午间|午夜");
        is_noon && !self.is_at_break() && !self.sees(AND) && !self.sees("提醒|叫我|喊我|的时候") && {
            self.take("的");
            self.dial().is_none_or(|(_, is_marked)| !is_marked)
        }
    }

    /// Reads one or more times of day, and returns whether they are the two ends of a range.
    pub fn clocks(&mut self) -> Option<(Vec<Clock>, bool)> {
        self.attempt(|text| {
            let is_between = text.take("between");
            let is_announced = is_between || text.take("at|from|@|at around|at about|at roughly");
            text.take("约|约在");
            let mut clocks = vec![text.clock(is_announced)?];
            let end = text.attempt(|text| {
                text.need(if is_between { "and" } else { THROUGH })?;
                let is_next_day = text.take(NEXT_DAY);
                let end = text.clock(is_announced)?;
                Some(Clock { part: end.part.or((is_next_day && end.hour < 12).then_some(Part::Early)), ..end })
            });
            if let Some(end) = end {
                text.take("之间|期间");
                return Some((vec![clocks[0], end], true));
            }
            while let Some(clock) = text.attempt(|text| {
                let is_after_comma = text.sees(",");
                let is_joined = text.take(AND);
                let is_surely_joined = text.take("and") || is_joined && !is_after_comma;
                text.take("at");
                // "at 9, 3 things to do"
                let ends_here = |text: &Cursor| text.0.is_empty() || text.sees(AND);
                let start = *text;
                let clock =
                    text.clock(false).or_else(|| text.clock(is_announced && is_joined).filter(|_| ends_here(text)))?;
                // 8点 中午吃什么, and 8点 下午3点的会
                let mut word = Cursor(text.since(start));
                let is_bare_noon = word.part().is_some() && word.0.is_empty();
                let begins_task =
                    is_bare_noon && !(is_joined && ends_here(text)) || text.sees("的") && !text.sees("的时候");
                (is_surely_joined || !begins_task).then_some(clock)
            }) {
                clocks.push(clock);
            }
            Some((clocks, false))
        })
    }

    /// Reads one time of day. A number alone is an hour only where a word such as "at" has announced one.
    fn clock(&mut self, is_announced: bool) -> Option<Clock> {
        self.attempt(|text| {
            let before = text.part();
            text.take("的");
            text.attempt(|text| {
                (before.is_some() && (text.take(ROUGHLY) || text.take("约"))).then_some(())?;
                { *text }.dial().filter(|(_, is_marked)| *is_marked)
            });
            let start = *text;
            let Some((clock, is_marked)) =
                text.attempt(Cursor::relative_to_hour).or_else(|| text.attempt(Cursor::dial))
            else {
                text.hedge();
                return Clock::twelve(before?);
            };
            // 下午3.30
            let is_marked = is_marked || before.is_some() && text.since(start).contains('.');
            let after = text.pick(SUFFIXES).or_else(|| {
                text.attempt(|text| text.sees("in the|at night|noon|midnight").then(|| text.part()).flatten())
            });
            text.take("整|正|钟|sharp");
            text.hedge();
            (is_marked || is_announced || after.is_some()).then_some(Clock { part: after.or(before), ..clock })
        })
    }

    /// Reads a time such as "half past nine", "ten to five" or 差五分九点.
    fn relative_to_hour(&mut self) -> Option<(Clock, bool)> {
        if let Some(short_by) = self.short_by() {
            return self.dial().map(|(clock, is_marked)| (Clock { short_by, ..clock }, is_marked));
        }
        let start = *self;
        let minutes = self.pick(&[("half", 30), ("quarter|a quarter", 15)]).or_else(|| self.number())?;
        // "9 to 5" is a stretch.
        let is_spelt = self.since(start).starts_with(|c: char| c.is_ascii_alphabetic()) && minutes % 5 == 0;
        let (minute, short_by) = self.pick(&[("past", (minutes, 0)), ("to", (0, minutes))])?;
        (short_by == 0 || is_spelt)
            .then_some((Clock { hour: self.number()?, minute, short_by, ..Clock::default() }, true))
    }

    fn short_by(&mut self) -> Option<i64> {
        self.attempt(|text| {
            text.need("差")?;
            text.pick(&[("一刻", 15)]).or_else(|| text.number().filter(|_| text.take("分|分钟")))
        })
    }

    /// Reads an hour with any minutes and seconds, and returns whether something such as 点 or `:` marks it as a time.
    fn dial(&mut self) -> Option<(Clock, bool)> {
        let start = *self;
        let hour = self.number()?;
        let is_padded = self.since(start).starts_with('0');
        let mut clock = Clock { hour, is_digital: is_padded, is_padded, ..Clock::default() };
        let two_digits = |digits: &str| digits.parse().ok().filter(|_| digits.len() == 2);
        if let Some(minute) = self.digits_after(&[':']) {
            clock.minute = two_digits(minute)?;
            clock.second = self.digits_after(&[':']).map_or(Some(0), two_digits)?;
            self.attempt(|text| text.need("分").filter(|()| text.0.is_empty()));
            return Some((Clock { is_digital: true, ..clock }, true));
        }
        if let Some(minute) = self.digits_after(&['.']) {
            return Some((Clock { minute: two_digits(minute)?, ..clock }, false));
        }
        if self.take("点|点钟|时") {
            clock.short_by = self.short_by().unwrap_or(0);
            clock.minute = self.attempt(Cursor::minutes_past).unwrap_or(0);
            clock.second = self.attempt(|text| text.number().filter(|_| text.take("秒"))).unwrap_or(0);
            return Some((clock, true));
        }
        if self.since(start).starts_with(|c: char| c.is_ascii_alphabetic()) {
            clock.minute = self.attempt(|text| text.number().filter(|minute| *minute >= 10)).unwrap_or(0);
        }
        Some((clock, self.take("o'clock|oclock")))
    }

    fn minutes_past(&mut self) -> Option<i64> {
        self.take("过");
        if let Some(minutes) = self.pick(&[("半|半钟", 30), ("一刻|1刻|一刻钟", 15), ("三刻|3刻", 45)]) {
            return Some(minutes);
        }
        let start = *self;
        let minutes = self.number()?;
        // Not the 一 of 九点一起开会, nor a count that begins the task.
        let is_plainly_minutes = (minutes >= 10 || self.since(start).starts_with(['0', '零', '〇']))
            && !self.sees("点|时|:|个|条|次|份|号|楼|秒")
            && !(start.0.starts_with(' ') && !self.is_at_break() && self.sees("天|日|周|月|年|小时|位|名|篇|项"));
        (!self.sees("分钟") && self.take("分") || is_plainly_minutes && !self.sees("分钟")).then_some(minutes)
    }
}
