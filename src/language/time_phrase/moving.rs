//! Works out a schedule's new time phrase from its old one and the words of a move, which may give only a time of day
//! or only a day.

use jiff::civil::{Date, Time};
use jiff::{SignedDuration, ZonedDateTime};

use super::clock::Clock;
use super::cursor::Cursor;
use super::grammar::{self, Said};
use super::length::Length;
use super::meaning::DAY;
use super::{Folded, Unclear, cron, parse, pinned};
use crate::language::timing::{Cycle, Days, Rule, Timing};

const HOUR: i64 = 3600;
const HALF_DAY: i64 = DAY / 2;
const DAWN: i64 = 5 * HOUR;
const EVENING: i64 = 18 * HOUR;
/// A bare hour is taken for one of the small hours only if the old time is nearer to it than this.
const NEAR: i64 = 3 * HOUR;
/// When a bare hour's nearer reading has passed, the other is taken only if it is this close to the old time.
const MOST_LEAP: i64 = 8 * HOUR;
/// The most runs that are written out date by date, which keeps the phrase within what is parsed.
const MOST_DATES: usize = 10;
/// Words that may lead in the new time.
const LEADS: &str = "到|至|改到|改成|改为|挪到|to";

/// A time phrase, with the time from which its relative words count.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase {
    pub text: String,
    pub said_at: ZonedDateTime,
}

/// Returns the phrase of a schedule that is moved to `words`. A time of day alone keeps its days, a day alone keeps
/// its time of day, and anything else replaces it.
pub fn moved(old: &Phrase, words: &str, now: &ZonedDateTime) -> Result<Phrase, Unclear> {
    let (old, folded) = (Old::read(old)?, Folded::new(words));
    let mut text = Cursor(&folded.simple);
    text.take(LEADS);
    let words = folded.typed_from(text).trim_end_matches(['。', '.', '!', '！', '吧']).trim_end();
    let mut words = words.to_owned();
    if words.parse::<u8>().is_ok() {
        words.push('点');
    }
    let words = match (parse(&words, now).map(drop), &groups_of(&words)[..]) {
        (Err(Unclear::NotUnderstood), _) if !is_date_in_digits(&words) => return Err(Unclear::NotUnderstood),
        (_, [said]) if is_only_clocks(said) => match old.at_clocks(said, now) {
            // A reminder that has been given is set anew, on whichever day that time comes next.
            Err(Unclear::Past) if old.timing.next(now).is_none() => words,
            phrase => return phrase,
        },
        (Err(Unclear::WhichHalf), [said]) => {
            with_clocks(&words, &old.new_times(said, |_| true).map_err(|_| Unclear::WhichHalf)?)
        }
        (Err(Unclear::NotUnderstood), _) => old.on_days(&words, now)?,
        (_, [said]) if is_only_days(said) => old.on_days(&words, now)?,
        _ => words,
    };
    let repeated = old.repeating(&words).filter(|words| parse(words, now).is_ok());
    Ok(Phrase { text: pinned(&repeated.unwrap_or(words), now)?, said_at: now.clone() })
}

/// The phrase that is being replaced, with what it means.
struct Old<'a> {
    phrase: &'a Phrase,
    timing: Timing,
    /// Its groups of clauses. A cron line has none.
    groups: Vec<Said>,
}

impl Old<'_> {
    fn read(phrase: &Phrase) -> Result<Old<'_>, Unclear> {
        Ok(Old { timing: parse(&phrase.text, &phrase.said_at)?, groups: groups_of(&phrase.text), phrase })
    }

    /// Returns its times of day, in seconds. An interval has none.
    fn times(&self) -> Result<Vec<i64>, Unclear> {
        let zone = self.phrase.said_at.time_zone();
        let mut times = Vec::new();
        for rule in &self.timing.0 {
            match rule {
                Rule::At(at) => times.push(seconds_of(at.to_zoned_datetime(zone.clone()).time()) / 60 * 60),
                Rule::Calendar(calendar) if self.interval().is_none() => times.extend(&calendar.times),
                Rule::Cron(_) => times.push(CronLine::read(&self.phrase.text).ok_or(Unclear::NeedsWholePhrase)?.time),
                Rule::Calendar(_) | Rule::Every { .. } => return Err(Unclear::NeedsWholePhrase),
            }
        }
        times.sort_unstable();
        times.dedup();
        Ok(times)
    }

    fn interval(&self) -> Option<i64> {
        self.groups.iter().find_map(|said| said.step)
    }

    /// Returns the times of day that `said` puts in place of the old ones, one for one.
    fn new_times(&self, said: &Said, is_ahead: impl Fn(i64) -> bool) -> Result<Vec<i64>, Unclear> {
        let old = self.times()?;
        if said.is_stretch || said.clocks.len() < old.len() || said.clocks.is_empty() {
            return Err(Unclear::NeedsWholePhrase);
        }
        let mut part = said.part;
        let time = |(index, &(mut clock)): (usize, &Clock)| {
            clock.part = clock.part.or(part.filter(|_| clock.hour <= 12));
            part = clock.part;
            reading(clock, old[index.min(old.len() - 1)], &is_ahead)
        };
        said.clocks.iter().enumerate().map(time).collect()
    }

    fn at_clocks(&self, said: &Said, now: &ZonedDateTime) -> Result<Phrase, Unclear> {
        if !self.groups.is_empty() && !self.groups.iter().any(Said::recurs) {
            return self.dates_at(said, now);
        }
        let times: Vec<i64> =
            self.new_times(said, |_| true)?.into_iter().map(|time| if time < 0 { time + DAY } else { time }).collect();
        match (&self.groups[..], CronLine::read(&self.phrase.text), &times[..]) {
            ([], Some(CronLine { days, .. }), [time]) => {
                Ok(Phrase { text: format!("{} {} {days}", time / 60 % 60, time / HOUR % 24), said_at: now.clone() })
            }
            ([old], ..) if old.is_day_after => Err(Unclear::NeedsWholePhrase),
            ([old], ..) => self.in_step(old, with_clocks(&self.phrase.text, &times)),
            _ => Err(Unclear::NeedsWholePhrase),
        }
    }

    /// Moves the runs that are left of a schedule that does not repeat. If none is left, it moves today's.
    fn dates_at(&self, said: &Said, now: &ZonedDateTime) -> Result<Phrase, Unclear> {
        let old = self.times()?[0];
        // 今晚1点 belongs to the day before its date.
        let day_of =
            |run: ZonedDateTime| if old >= DAY { run.date().yesterday().unwrap_or(Date::MIN) } else { run.date() };
        let mut dates: Vec<Date> = self.timing.after(now).take(MOST_DATES + 1).map(day_of).collect();
        dates.dedup();
        let at = |date: Date, time| date.at(0, 0, 0, 0).saturating_add(SignedDuration::from_secs(time));
        let last = dates.last().copied().unwrap_or(now.date());
        let times = self.new_times(said, |time| at(last, time) > now.datetime())?;
        let dates = if dates.is_empty() { vec![last] } else { dates };
        let runs = dates.iter().flat_map(|date| times.iter().map(|time| at(*date, *time)));
        let runs: Vec<_> =
            runs.filter(|run| *run > now.datetime()).map(|run| run.strftime("%Y-%m-%d %H:%M").to_string()).collect();
        match runs.len() {
            0 => Err(Unclear::Past),
            1..=MOST_DATES => Ok(Phrase { text: runs.join("; "), said_at: now.clone() }),
            _ => Err(Unclear::NeedsWholePhrase),
        }
    }

    /// Returns `text` with a time to count from by which it keeps the old dates. Every other day at 9, said at 9:30,
    /// began the next day; at 10 it would begin a day sooner.
    fn in_step(&self, old: &Said, text: String) -> Result<Phrase, Unclear> {
        let said_at = &self.phrase.said_at;
        let skips = matches!(old.cycle, Some(Cycle::Days(2..) | Cycle::Weeks(2..) | Cycle::Months(2..)));
        if !skips && old.lasts.is_none() {
            return parse(&text, said_at).map(|_| Phrase { text, said_at: said_at.clone() });
        }
        let first_date = |timing: &Timing, from: &ZonedDateTime| match &timing.0[..] {
            [Rule::Calendar(calendar)] => calendar.dates_after(from).next().map(|(date, _)| date),
            _ => None,
        };
        let first = first_date(&self.timing, said_at).ok_or(Unclear::NeedsWholePhrase)?;
        let others = [said_at.date().at(5, 0, 0, 0), said_at.date().at(23, 59, 59, 0), first.at(0, 0, 0, 0)];
        let others = others.into_iter().filter_map(|time| said_at.time_zone().to_zoned_datetime(time).ok());
        let keeps_dates =
            |from: &ZonedDateTime| parse(&text, from).is_ok_and(|new| first_date(&new, from) == Some(first));
        let said_at = [said_at.clone()].into_iter().chain(others).find(keeps_dates);
        Ok(Phrase { said_at: said_at.ok_or(Unclear::NeedsWholePhrase)?, text })
    }

    /// Returns `days` with the old times of day, or the old interval.
    fn on_days(&self, days: &str, now: &ZonedDateTime) -> Result<String, Unclear> {
        if let ([_], Some(_)) = (&self.groups[..], self.interval()) {
            let times = clauses_of(&self.phrase.text).into_iter().filter(|clause| clause.kind != Kind::Day);
            return Ok(format!("{days} {}", times.map(|clause| clause.typed).collect::<String>().trim()));
        }
        let times = self.times()?;
        if times.len() > 1 && self.groups.len() > 1 {
            return Err(Unclear::NeedsWholePhrase);
        }
        let text = format!("{days} {}", written(&times, days));
        // 明天下午 keeps 15:00, but says too little to replace 9:30.
        let has_part = groups_of(days).iter().any(|said| said.part.is_some());
        match (parse(&text, now), has_part) {
            (Ok(Timing(rules)), _) if matches!(&rules[..], [Rule::Calendar(new), ..] if new.times == times) => Ok(text),
            (Ok(_), _) | (Err(Unclear::NoSuchTime), true) => Err(Unclear::WhatTime),
            (Err(unclear), _) => Err(unclear),
        }
    }

    /// Returns `words` with the old cycle before them, if they name only a day within it. A weekly schedule that is
    /// moved to 周五 stays weekly.
    fn repeating(&self, words: &str) -> Option<String> {
        let ([old], [new]) = (&self.groups[..], &groups_of(words)[..]) else { return None };
        (!new.recurs() && new.scope.is_none() && new.month.is_none() && !old.is_quarterly).then_some(())?;
        let (zh, en) = match (old.cycle?, new.days.as_ref()?) {
            (Cycle::Weeks(1), Days::OfWeek(_)) => ("每".into(), "every ".into()),
            (Cycle::Weeks(count), Days::OfWeek(_)) => (format!("每{count}周的"), format!("every {count} weeks on ")),
            (Cycle::Months(1), Days::OfMonth(_) | Days::Nth { .. }) => ("每月".into(), "monthly ".into()),
            _ => return None,
        };
        Some(if is_english(words) { en } else { zh } + words)
    }
}

/// Returns the seconds since midnight that `clock` means in place of `old`. It may lie in the night before or after.
/// `is_ahead` says whether a time is still to come.
fn reading(clock: Clock, old: i64, is_ahead: impl Fn(i64) -> bool) -> Result<i64, Unclear> {
    let said = clock.seconds()?;
    if !clock.fits_either_half() {
        return Ok(match () {
            () if old >= EVENING && said < DAWN => said + DAY,
            () if old < DAWN && said >= EVENING && is_ahead(said - DAY) => said - DAY,
            () => said,
        });
    }
    let before = old - (old - said).rem_euclid(HALF_DAY);
    let mut readings = [before, before + HALF_DAY];
    let distance = |time: i64| (time - old).abs();
    readings.sort_by_key(|time| distance(*time));
    let is_small = |time: i64| (HOUR..DAWN + HOUR).contains(&time.rem_euclid(DAY));
    let is_unlikely = |time: i64| is_small(time) && !is_small(old) && distance(time) >= NEAR;
    let [nearer, further] = readings;
    match readings.map(|time| is_ahead(time) && !is_unlikely(time)) {
        [true, true] if distance(nearer) == distance(further) => Err(Unclear::WhichHalf),
        [true, _] => Ok(nearer),
        [false, true] if is_unlikely(nearer) && nearer >= DAY => Err(Unclear::WhichHalf),
        [false, true] if is_unlikely(nearer) || distance(further) <= MOST_LEAP => Ok(further),
        [false, _] => Err(Unclear::Past),
    }
}

fn groups_of(phrase: &str) -> Vec<Said> {
    let folded = Folded::new(phrase);
    let mut text = Cursor(&folded.simple);
    if cron::read(&mut text).is_some() { Vec::new() } else { grammar::groups(&mut text) }
}

fn is_only_clocks(said: &Said) -> bool {
    let names_days = said.days.is_some() || said.scope.is_some() || said.month.is_some() || said.delay.is_some();
    !said.clocks.is_empty() && !names_days && !said.recurs() && said.from.is_none() && said.except.is_empty()
}

fn is_only_days(said: &Said) -> bool {
    let is_noon = said.part.and_then(Clock::twelve).is_some();
    said.clocks.is_empty() && said.step.is_none() && !is_noon && !matches!(said.delay, Some(Length::Seconds(_)))
}

/// Whether the words are a date such as 9/1, which is parsed as one only with a time after it. 9.30 may be a time.
fn is_date_in_digits(words: &str) -> bool {
    words.split_once(['/', '-']).is_some_and(|(month, day)| [month, day].iter().all(|it| it.parse::<u8>().is_ok()))
}

fn is_english(words: &str) -> bool {
    words.is_ascii() && words.contains(char::is_alphabetic)
}

fn seconds_of(time: Time) -> i64 {
    time.duration_since(Time::midnight()).as_secs()
}

/// Writes times of day as they are parsed, in the language of `phrase`.
fn written(times: &[i64], phrase: &str) -> String {
    let write = |time: &i64| {
        let (hour, minute, second) = (time / HOUR, time / 60 % 60, time % 60);
        let rest = if second == 0 { format!("{minute:02}") } else { format!("{minute:02}:{second:02}") };
        match hour {
            ..=24 => format!("{hour:02}:{rest}"),
            _ if is_english(phrase) => format!("{}:{rest} at night", hour - 24),
            _ => format!("夜里{}:{rest}", hour - 24),
        }
    };
    times.iter().map(write).collect::<Vec<_>>().join(if is_english(phrase) { " and " } else { "、" })
}

/// Returns a phrase with these times of day in place of its own.
fn with_clocks(phrase: &str, times: &[i64]) -> String {
    let (mut clocks, mut text) = (Some(format!(" {}", written(times, phrase))), String::new());
    for Clause { kind, typed } in clauses_of(phrase) {
        match kind {
            Kind::Day => text += typed,
            Kind::Time => text.extend(clocks.take()),
            Kind::Part => {}
            Kind::EveryPart => text += if is_english(phrase) { " every day" } else { "每天" },
        }
    }
    text.extend(clocks);
    text.trim().to_owned()
}

/// One clause of a phrase as it was typed, with the spaces before it.
struct Clause<'a> {
    kind: Kind,
    typed: &'a str,
}

/// What a clause is about.
#[derive(PartialEq)]
enum Kind {
    Day,
    /// A time of day, a stretch or an interval.
    Time,
    /// A part of the day: 晚上.
    Part,
    /// A part of every day: 每晚.
    EveryPart,
}

fn clauses_of(phrase: &str) -> Vec<Clause<'_>> {
    let folded = Folded::new(phrase);
    let (mut before, mut start, mut clauses) = (Said::default(), 0, Vec::new());
    for (said, rest) in grammar::clauses(&mut Cursor(&folded.simple)) {
        let times = |said: &Said| (said.clocks.len(), said.step, said.minute_of_hour);
        let kind = match () {
            () if times(&said) != times(&before) => Kind::Time,
            () if said.part == before.part || said.scope != before.scope => Kind::Day,
            () if said.cycle != before.cycle => Kind::EveryPart,
            () => Kind::Part,
        };
        let end = folded.origin(rest);
        clauses.push(Clause { kind, typed: &phrase[start..end] });
        (before, start) = (said, end);
    }
    clauses
}

/// A cron line that runs at one time of day.
struct CronLine {
    time: i64,
    /// Its fields for the day, the month and the weekday.
    days: String,
}

impl CronLine {
    fn read(line: &str) -> Option<CronLine> {
        let folded = Folded::new(line);
        let line = folded.simple.trim().trim_start_matches("cron").trim_matches([':', ' ', '"', '\'', '`']);
        let [.., minute, hour, day, month, weekday] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let time = hour.parse::<i64>().ok()? * HOUR + minute.parse::<i64>().ok()? * 60;
        Some(CronLine { time, days: format!("{day} {month} {weekday}").to_uppercase() })
    }
}
