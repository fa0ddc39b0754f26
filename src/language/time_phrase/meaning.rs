//! Turns the parsed clauses of a phrase into a timing rule, given the present time.

use jiff::civil::Date;
use jiff::{SignedDuration, Span, ZonedDateTime};

use super::Unclear;
use super::clock::{Clock, Part};
use super::grammar::{Said, Scope};
use super::length::Length;
use crate::language::timing::{Calendar, Cycle, Days, Rule};

const LEAST_STEP: i64 = 60;
pub const DAY: i64 = 86_400;
/// Up to this hour a bare time is ambiguous, as people rarely mean the small hours by "3点".
const LAST_DOUBTFUL_HOUR: i64 = 5;
/// Until this hour, whoever is still up may not have begun the new day.
const DAWN: i8 = 5;

pub fn rule(said: &Said, now: &ZonedDateTime) -> Result<Rule, Unclear> {
    if said.is_disputed {
        return Err(Unclear::TwoReadings);
    }
    if said.step.is_some_and(|step| step < LEAST_STEP) {
        return Err(Unclear::TooOften);
    }
    let names_days = said.days.is_some() || said.scope.is_some() || said.month.is_some() || !said.except.is_empty();
    let names_times = !said.clocks.is_empty() || said.part.is_some() || said.minute_of_hour.is_some();
    let is_alone = !names_days && !names_times && said.lasts.is_none();
    if (said.from.is_some() || said.lasts.is_some()) && (!said.recurs() || said.scope.is_some()) {
        return Err(Unclear::NotUnderstood);
    }
    let start = said.from.as_deref().map(|day| first_day(day, now)).transpose()?.filter(|date| *date > now.date());
    match (said.delay, said.step) {
        (Some(delay), None) if is_alone && !said.repeats => {
            Ok(Rule::At(now.checked_add(span(delay)?).map_err(|_| Unclear::NoSuchTime)?.timestamp()))
        }
        (Some(_), _) if names_days || said.repeats => Err(Unclear::NotUnderstood),
        (None, Some(seconds)) if is_alone && matches!(said.cycle, None | Some(Cycle::Days(1))) => {
            // The first run is one step on, which on a later day is as that begins.
            let from = start.map_or(Ok(now.timestamp()), |date| {
                let midnight = now.time_zone().to_timestamp(date.at(0, 0, 0, 0))?;
                midnight.checked_sub(SignedDuration::from_secs(seconds))
            });
            Ok(Rule::Every { from: from.map_err(|_| Unclear::NoSuchTime)?, seconds })
        }
        _ if is_alone && let Some(calendar) = from_now(said, now) => {
            Ok(Rule::Calendar(Calendar { first: start.unwrap_or(calendar.first), ..calendar }))
        }
        _ => calendar(said, start, now).map(Rule::Calendar),
    }
}

fn span(length: Length) -> Result<Span, Unclear> {
    match length {
        Length::Seconds(count) => Span::new().try_seconds(count),
        Length::Days(count) => Span::new().try_days(count),
        Length::Weeks(count) => Span::new().try_weeks(count),
        Length::Months(count) => Span::new().try_months(count),
    }
    .map_err(|_| Unclear::NoSuchTime)
}

/// Returns the calendar for a cycle that counts from now, such as 每三天. 每天 does not, as it needs a time of day.
fn from_now(said: &Said, now: &ZonedDateTime) -> Option<Calendar> {
    let cycle = match said.cycle.filter(|_| said.step.is_none())? {
        Cycle::Days(count @ 2..) => Cycle::Days(count),
        Cycle::Weeks(count @ 2..) => Cycle::Days(count * 7),
        _ => return None,
    };
    let times = vec![now.time().duration_since(jiff::civil::Time::midnight()).as_secs()];
    Some(Calendar { first: now.date(), last: Date::MAX, cycle, months: Vec::new(), days: Days::All, times })
}

fn first_day(said: &Said, now: &ZonedDateTime) -> Result<Date, Unclear> {
    let calendar = named_dates(said, said.days.clone().unwrap_or(Days::All), vec![DAY - 1], now)?;
    soonest(&calendar, now).ok_or_else(|| why_never(&calendar, now))
}

fn soonest(calendar: &Calendar, now: &ZonedDateTime) -> Option<Date> {
    calendar.dates_after(now).next().map(|(date, _)| date)
}

fn why_never(calendar: &Calendar, now: &ZonedDateTime) -> Unclear {
    let long_ago = now.checked_sub(Span::new().years(8)).ok();
    long_ago.and_then(|long_ago| soonest(calendar, &long_ago)).map_or(Unclear::NoSuchTime, |_| Unclear::Past)
}

fn calendar(said: &Said, start: Option<Date>, now: &ZonedDateTime) -> Result<Calendar, Unclear> {
    let mut calendar = named_dates(said, days(said)?, times(said, now)?, now)?;
    calendar.first = start.unwrap_or(calendar.first);
    if let Some(length) = said.lasts {
        // Today counts if one of the times is still to come.
        let first = soonest(&Calendar { days: Days::All, months: Vec::new(), ..calendar.clone() }, now);
        let end = first.ok_or(Unclear::NoSuchTime)?.checked_add(span(length)?).and_then(|end| end.yesterday());
        calendar.last = end.map_err(|_| Unclear::NoSuchTime)?;
    }
    let wanted = if let Days::OfMonth(days) | Days::OfWeek(days) = &calendar.days { days.len() } else { 1 };
    let coming: Vec<Date> = calendar.dates_after(now).map(|(date, _)| date).take(wanted).collect();
    let (Some(&soonest), Some(&latest)) = (coming.first(), coming.last()) else {
        return Err(why_never(&calendar, now));
    };
    if said.recurs() {
        (calendar.first, calendar.cycle) = (soonest, said.cycle.unwrap_or(Cycle::Days(1)));
    } else if calendar.last == Date::MAX {
        calendar.last = latest;
    }
    Ok(calendar)
}

/// Every date that fits the words, however often it is to run.
fn named_dates(said: &Said, days: Days, times: Vec<i64>, now: &ZonedDateTime) -> Result<Calendar, Unclear> {
    let is_from_end = match &days {
        Days::OfMonth(places) => places.iter().all(|place| *place < 0),
        Days::Nth { place, .. } => *place < 0,
        _ => false,
    };
    let months = match (said.is_quarterly, is_from_end) {
        (true, true) => vec![3, 6, 9, 12],
        (true, false) => vec![1, 4, 7, 10],
        (false, _) => said.month.into_iter().collect(),
    };
    let yesterday = now.date().yesterday().unwrap_or(Date::MIN);
    let (first, last) = bounds(said, now.date())?.unwrap_or((yesterday, Date::MAX));
    let by_the_clock = Calendar { first, last, cycle: Cycle::Days(1), months, days, times };
    let is_still_up = now.hour() < DAWN && said.scope.is_some();
    let Some((first, last)) = bounds(said, yesterday).ok().flatten().filter(|_| is_still_up) else {
        return Ok(by_the_clock);
    };
    let before_sleep = Calendar { first, last, ..by_the_clock.clone() };
    match (said.scope, soonest(&before_sleep, now), soonest(&by_the_clock, now)) {
        // 今晚1点 is in this night, and 明早 is the morning that ends it.
        (Some(Scope::Day(0)), ..) if before_sleep.times.iter().all(|time| *time > DAY) => Ok(before_sleep),
        (Some(Scope::Day(1)), Some(_), _) if said.part == Some(Part::Morning) => Ok(before_sleep),
        (_, Some(earlier), Some(later)) if earlier != later => Err(Unclear::TwoDates(earlier, later)),
        _ => Ok(by_the_clock),
    }
}

/// Returns the days on which to run. It refuses a week, month or year in which no day is named.
fn days(said: &Said) -> Result<Days, Unclear> {
    let days = said.days.clone().unwrap_or(Days::All);
    let is_in_month = matches!(days, Days::OfMonth(_) | Days::Nth { .. });
    let is_daily = said.cycle == Some(Cycle::Days(1));
    let fits_cycle = match said.cycle {
        None | Some(Cycle::Days(1)) => true,
        Some(Cycle::Days(_)) => days == Days::All,
        Some(Cycle::Weeks(_)) => matches!(days, Days::OfWeek(_)),
        Some(Cycle::Months(count)) => is_in_month && (count % 12 != 0 || said.month.is_some()),
    };
    let fits_scope = match (said.scope, &days) {
        (None | Some(Scope::Day(_) | Scope::NextWorkday), _) => true,
        // 这周末 is either of two days.
        (Some(Scope::Week(_) | Scope::Next), Days::OfWeek(days)) => days != &[6, 7] || is_daily,
        (Some(Scope::Year(_) | Scope::InYear(_)), _) => said.month.is_some() || said.repeats,
        _ => is_in_month || said.repeats,
    };
    if !fits_cycle || !fits_scope || said.month.is_some() && !is_in_month && !said.repeats {
        return Err(Unclear::WhichDay);
    }
    if days == Days::OfWeek(vec![6, 7]) && said.is_habit && !said.repeats && said.step.is_none() && said.from.is_none()
    {
        return Err(Unclear::OnceOrWeekly);
    }
    let without = |days: Vec<i8>| Days::OfWeek(days.into_iter().filter(|day| !said.except.contains(day)).collect());
    match days {
        days if said.except.is_empty() => Ok(days),
        Days::All if said.repeats || said.step.is_some() => Ok(without((1..=7).collect())),
        Days::OfWeek(days) => Ok(without(days)),
        _ => Err(Unclear::NotUnderstood),
    }
}

/// The first and the last date that were named, if any were.
fn bounds(said: &Said, today: Date) -> Result<Option<(Date, Date)>, Unclear> {
    let ahead = |date: Date, length| date.checked_add(span(length)?).map_err(|_| Unclear::NoSuchTime);
    let weekday = today.weekday().to_monday_one_offset();
    let week = |count: i64| {
        let monday = ahead(today, Length::Days(count * 7 + 1 - i64::from(weekday)))?;
        Ok((monday, ahead(monday, Length::Days(6))?))
    };
    let year = |year: i64| {
        let first = i16::try_from(year).ok().and_then(|year| Date::new(year, 1, 1).ok());
        first.map(|first| (first, first.last_of_year())).ok_or(Unclear::NoSuchTime)
    };
    let one_day = |length| ahead(today, length).map(|date| (date, date));
    match (said.delay, said.scope) {
        (Some(delay), _) => one_day(delay),
        (None, None) => return Ok(None),
        (None, Some(Scope::Day(count))) => one_day(Length::Days(count)),
        (None, Some(Scope::NextWorkday)) => one_day(Length::Days(if weekday < 5 { 1 } else { 8 - i64::from(weekday) })),
        (None, Some(Scope::Next)) if matches!(&said.days, Some(Days::OfWeek(days)) if days[0] > weekday) => {
            Err(Unclear::TwoReadings)
        }
        (None, Some(Scope::Next)) => week(1),
        (None, Some(Scope::Week(count))) => week(count),
        (None, Some(Scope::Month(count))) => {
            ahead(today, Length::Months(count)).map(|date| (date.first_of_month(), date.last_of_month()))
        }
        (None, Some(Scope::Year(count))) => year(i64::from(today.year()) + count),
        (None, Some(Scope::InYear(number))) => year(number),
    }
    .map(Some)
}

fn times(said: &Said, now: &ZonedDateTime) -> Result<Vec<i64>, Unclear> {
    let later = if said.is_day_after { DAY } else { 0 };
    let named: Vec<i64> = named_times(said, now)?.into_iter().map(|time| time + later).collect();
    if named.iter().any(|time| *time >= 2 * DAY) || said.is_day_after && said.step.is_some() {
        return Err(Unclear::NotUnderstood);
    }
    let Some(step) = said.step else {
        return match (said.is_stretch, named.is_empty()) {
            (true, _) => Err(Unclear::NotUnderstood),
            (_, true) => Err(Unclear::WhatTime),
            _ => Ok(named),
        };
    };
    let (from, to) = match named[..] {
        [from, to] => (from, if to > from { to } else { to + DAY }),
        [] if said.part.is_none() && step < DAY => (0, DAY - 1),
        _ => return Err(Unclear::WhatTime),
    };
    let from = match said.minute_of_hour {
        Some(60..) => return Err(Unclear::NoSuchTime),
        Some(minute) => from + (minute * 60 - from).rem_euclid(3600),
        None => from,
    };
    Ok((from..=to).step_by(step as usize).collect())
}

fn named_times(said: &Said, now: &ZonedDateTime) -> Result<Vec<i64>, Unclear> {
    let implied = said.part.and_then(Clock::twelve).filter(|_| said.clocks.is_empty());
    let (mut times, mut carried) = (Vec::<i64>::new(), None);
    for (index, &(mut clock)) in said.clocks.iter().chain(&implied).enumerate() {
        // In 下午3点和5点 and in "3 and 5 pm", one word serves both.
        let following = said.clocks.get(index + 1).filter(|next| clock.is_bare() && clock.hour < next.hour % 12);
        let borrowed = carried.or(said.part).or(following.and_then(|next| next.part)).filter(|_| clock.hour <= 12);
        let is_carried = clock.part.is_none() && carried.is_some();
        // 早晚8点
        if index == 0 && (said.part, clock.part) == (Some(Part::Morning), Some(Part::Night)) {
            let mut morning = clock;
            morning.part = said.part;
            times.push(morning.seconds()?);
        }
        clock.part = clock.part.or(borrowed);
        carried = clock.part;
        let seconds = if clock.is_bare() { bare_hour(said, clock, times.last(), now)? } else { clock.seconds()? };
        // 今晚凌晨1点
        let seconds = seconds + if (said.part, clock.part) == (Some(Part::Night), Some(Part::Early)) { DAY } else { 0 };
        if is_carried && times.last().is_some_and(|last| seconds <= *last) {
            return Err(Unclear::WhichHalf);
        }
        times.push(seconds);
    }
    Ok(times)
}

/// Returns the seconds since midnight for an hour such as 9点, which names no half of the day. It is read off the
/// 24-hour clock, unless the afternoon's is as likely.
fn bare_hour(said: &Said, clock: Clock, previous: Option<&i64>, now: &ZonedDateTime) -> Result<i64, Unclear> {
    let (early, is_doubtful) = (clock.seconds()?, clock.hour <= LAST_DOUBTFUL_HOUR);
    let (late, passed) = (early + DAY / 2, i64::from(now.hour()) * 3600 + i64::from(now.minute()) * 60);
    let is_undated = !said.repeats && said.days.is_none() && said.delay.is_none() && said.step.is_none();
    let may_be_today = is_undated && matches!(said.scope, None | Some(Scope::Day(0)));
    match previous {
        // "from 9 to 5"
        Some(&from) if said.is_stretch && early <= from && from < late => Ok(late),
        Some(&previous) if early <= previous => Err(Unclear::WhichHalf),
        _ if may_be_today && (early..late).contains(&passed) => is_doubtful.then_some(late).ok_or(Unclear::WhichHalf),
        _ if is_doubtful => Err(Unclear::WhichHalf),
        _ => Ok(early),
    }
}
