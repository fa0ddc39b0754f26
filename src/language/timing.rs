//! Computes when a schedule fires. It reads no clock: the time and its zone are arguments.

use croner::Cron;
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

/// How far ahead to search for a date. From one 29 February to the next may be eight years.
const MOST_DAYS_AHEAD: usize = 366 * 9;

/// All the times at which a schedule fires, as the union of its rules.
#[derive(Clone, Debug)]
pub struct Timing(pub(super) Vec<Rule>);

/// One source of firing times: a single moment, a fixed interval, a calendar pattern or a cron expression.
#[derive(Clone, Debug)]
pub(super) enum Rule {
    At(Timestamp),
    /// A fixed interval in elapsed time, so a change of the clocks does not stretch it.
    Every {
        from: Timestamp,
        seconds: i64,
    },
    Calendar(Calendar),
    Cron(Box<Cron>),
}

/// A pattern of dates, with times on the wall clock. A time that a change of the clocks skips comes that much later;
/// one that it repeats comes once.
#[derive(Clone, Debug)]
pub(super) struct Calendar {
    pub first: Date,
    pub last: Date,
    /// Which days, weeks or months count, starting from `first`.
    pub cycle: Cycle,
    /// The months in which it fires, or empty for all.
    pub months: Vec<i8>,
    pub days: Days,
    /// Seconds into the day. A night's small hours lie beyond 24 hours.
    pub times: Vec<i64>,
}

/// How often a calendar pattern repeats: every so many days, weeks or months.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cycle {
    Days(i64),
    Weeks(i64),
    Months(i64),
}

/// The days of a week or month on which to fire. Monday is 1, and a negative place counts from the month's end.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Days {
    All,
    OfWeek(Vec<i8>),
    OfMonth(Vec<i8>),
    Nth { place: i8, among: Vec<i8> },
}

impl Timing {
    /// Returns the first firing strictly after `time`, in that time's zone.
    pub fn next(&self, time: &ZonedDateTime) -> Option<ZonedDateTime> {
        let next = self.0.iter().filter_map(|rule| rule.next(time)).min()?;
        Some(next.to_zoned_datetime(time.time_zone().clone()))
    }

    pub fn after(&self, time: &ZonedDateTime) -> impl Iterator<Item = ZonedDateTime> {
        std::iter::successors(self.next(time), |time| self.next(time))
    }
}

impl Rule {
    pub fn next(&self, time: &ZonedDateTime) -> Option<Timestamp> {
        let next = match self {
            Rule::At(at) => *at,
            Rule::Every { from, seconds } => {
                let done = time.timestamp().duration_since(*from).as_secs().max(0) / seconds;
                from.checked_add(SignedDuration::from_secs((done + 1) * seconds)).ok()?
            }
            Rule::Calendar(calendar) => calendar.dates_after(time).take(2).map(|(_, at)| at).min()?,
            Rule::Cron(cron) => {
                let whole = Timestamp::from_second(time.timestamp().as_second()).ok()?;
                cron.find_next_occurrence(&whole.to_zoned_datetime(time.time_zone().clone()), false).ok()?.timestamp()
            }
        };
        (next > time.timestamp()).then_some(next)
    }
}

impl Calendar {
    /// The dates that still have a time to come, each with its earliest.
    pub fn dates_after(&self, time: &ZonedDateTime) -> impl Iterator<Item = (Date, Timestamp)> {
        let start = time.date().yesterday().unwrap_or(Date::MIN).max(self.first);
        let dates = std::iter::successors(Some(start), |date| date.tomorrow().ok()).take(MOST_DAYS_AHEAD);
        dates.take_while(|date| *date <= self.last).filter(|date| self.has(*date)).filter_map(|date| {
            let instants = self.times.iter().filter_map(|seconds| {
                let civil = date.at(0, 0, 0, 0).checked_add(SignedDuration::from_secs(*seconds)).ok()?;
                time.time_zone().to_timestamp(civil).ok()
            });
            Some((date, instants.filter(|at| *at > time.timestamp()).min()?))
        })
    }

    fn has(&self, date: Date) -> bool {
        let days = date.duration_since(self.first).as_hours() / 24;
        let month = |date: Date| i64::from(date.year()) * 12 + i64::from(date.month());
        let is_in_cycle = match self.cycle {
            Cycle::Days(count) => days % count == 0,
            Cycle::Weeks(count) => (days + i64::from(self.first.weekday().to_monday_zero_offset())) / 7 % count == 0,
            Cycle::Months(count) => (month(date) - month(self.first)) % count == 0,
        };
        is_in_cycle && (self.months.is_empty() || self.months.contains(&date.month())) && self.days.has(date)
    }
}

impl Days {
    fn has(&self, date: Date) -> bool {
        let (day, length, weekday) = (date.day(), date.days_in_month(), date.weekday().to_monday_one_offset());
        match self {
            Days::All => true,
            Days::OfWeek(weekdays) => weekdays.contains(&weekday),
            Days::OfMonth(places) => places.contains(&day) || places.contains(&(day - length - 1)),
            Days::Nth { place, among } => {
                let counts = |other: &i8| among.contains(&((weekday - 1 + other - day).rem_euclid(7) + 1));
                let passed = if *place > 0 { 1..=day } else { day..=length };
                among.contains(&weekday) && passed.filter(counts).count() == usize::from(place.unsigned_abs())
            }
        }
    }
}
