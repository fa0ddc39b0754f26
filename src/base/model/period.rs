//! Ranges of calendar days that a user can name, such as "yesterday" or "this week".

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::{Time, fold};

/// A range of whole days in the user's time zone, most often relative to today.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Period {
    Today,
    Yesterday,
    Day(Date),
    /// So many days, of which today is the last.
    Recent(i16),
    /// Since Monday.
    Week,
    /// Since the first of this month.
    Month,
    LastWeek,
    LastMonth,
    All,
}

impl Period {
    pub fn parse(text: &str) -> Option<Period> {
        Some(match fold(text).as_str() {
            "today" | "今天" | "今日" => Period::Today,
            "yesterday" | "昨天" | "昨日" => Period::Yesterday,
            "week" | "本周" | "这周" => Period::Week,
            "month" | "本月" | "这个月" => Period::Month,
            "last-week" | "上周" => Period::LastWeek,
            "last-month" | "上月" | "上个月" => Period::LastMonth,
            "all" | "全部" => Period::All,
            count if let Some(days) = count.strip_suffix(['d', '天']).and_then(|days| days.parse().ok()) => {
                (1..=3660).contains(&days).then_some(Period::Recent(days))?
            }
            date => {
                let [year, month, day] = date.split(['-', '/', '.']).collect::<Vec<_>>()[..] else { return None };
                let year = year.parse().ok().filter(|year| (2000..3000).contains(year))?;
                Period::Day(Date::new(year, month.parse().ok()?, day.parse().ok()?).ok()?)
            }
        })
    }

    /// Returns its first and last day, or `None` for `All`.
    pub fn days(self, today: Date) -> Option<(Date, Date)> {
        let days_ago = |days: i8| today.saturating_sub(days.days());
        Some(match self {
            Period::Today => (today, today),
            Period::Yesterday => (days_ago(1), days_ago(1)),
            Period::Day(day) => (day, day),
            Period::Recent(days) => (today.saturating_sub((days - 1).days()), today),
            Period::Week => (days_ago(today.weekday().to_monday_zero_offset()), today),
            Period::Month => (today.first_of_month(), today),
            Period::LastWeek => return Period::Week.days(days_ago(today.weekday().to_monday_one_offset())),
            Period::LastMonth => return Period::Month.days(days_ago(today.day())),
            Period::All => return None,
        })
    }

    /// Returns its start and its exclusive end, in the user's time zone.
    pub fn bounds(self, now: Time) -> (Time, Time) {
        self.bounds_in(now.local().date(), TimeZone::system())
    }

    fn bounds_in(self, today: Date, zone: TimeZone) -> (Time, Time) {
        let dawn = |day: Date| {
            day.to_zoned_datetime(zone.clone()).map_or(Time(0), |start| Time(start.timestamp().as_millisecond()))
        };
        self.days(today)
            .map_or((Time(0), Time(i64::MAX)), |(first, last)| (dawn(first), dawn(last.saturating_add(1.day()))))
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_week_starts_on_monday_and_a_day_at_local_midnight() {
        let friday = date(2026, 12, 25);
        assert_eq!(Period::Week.days(friday), Some((date(2026, 12, 21), friday)));
        assert_eq!(Period::LastWeek.days(friday), Some((date(2026, 12, 14), date(2026, 12, 20))));
        assert_eq!(Period::LastMonth.days(friday), Some((date(2026, 11, 1), date(2026, 11, 30))));
        let (from, to) = Period::Yesterday.bounds_in(friday, TimeZone::fixed(jiff::tz::offset(8)));
        let in_utc = [from, to].map(|time| jiff::Timestamp::from_millisecond(time.0).unwrap().to_string());
        assert_eq!(in_utc, ["2026-12-23T16:00:00Z", "2026-12-24T16:00:00Z"]);
    }

    #[test]
    fn a_date_is_read_as_people_type_it_or_not_at_all() {
        for text in ["2026-03-05", "2026/3/5", "２０２６－０３－０５"] {
            assert_eq!(Period::parse(text), Some(Period::Day(date(2026, 3, 5))), "{text}");
        }
        assert_eq!(["2026-02-30", "03-05-2026", "soon"].map(Period::parse), [None; 3]);
    }
}
