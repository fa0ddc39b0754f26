//! Parses a time phrase as a row of clauses, each of which fills a field of `Said`. `meaning` then interprets them.

use super::clock::{Clock, Part};
use super::cursor::Cursor;
use super::length::Length;
use super::{AND, ROUGHLY};
use crate::language::timing::{Cycle, Days};

/// Filler words that are skipped between clauses.
const FILLERS: &str = ",|的|在|于|从|on|the|of|of the|in the month|once";
/// Words that come before the days that are left out. Those of `EXCEPTED` come after them.
pub const EXCEPT: &str =
    "除|除了|除去|不含|不包括|跳过|except|except on|except for|but not|but not on|not on|excluding|skip";
pub const EXCEPTED: &str =
    "除外|以外|之外|不用|不要|不必|不需要|不跑|不发|不提醒|不执行|不运行|不算|跳过|休息|暂停|excluded";
pub const ONLY: &str = "仅|仅在|仅限|只|只在|只限|限|only|only on";

/// A stretch of the calendar, counted from the one that holds today.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Day(i64),
    NextWorkday,
    Week(i64),
    /// The "next" of "next Friday", which some take for the coming one.
    Next,
    Month(i64),
    Year(i64),
    InYear(i64),
}

const DAYS: &[(&str, (i64, Option<Part>))] = &[
    ("今天|今日|今儿|今儿个|今个|今个儿|本日|today", (0, None)),
    ("今早|今早上|今晨|今上午|this morning", (0, Some(Part::Morning))),
    ("今中午", (0, Some(Part::Noon))),
    ("今下午|this afternoon", (0, Some(Part::Afternoon))),
    ("今晚|今晚上|今夜|今夜里|tonight|this evening", (0, Some(Part::Night))),
    ("明天|明日|明儿|明儿个|明个|明个儿|tomorrow|tmr|tmrw", (1, None)),
    ("明早|明早上|明晨|明上午", (1, Some(Part::Morning))),
    ("明中午", (1, Some(Part::Noon))),
    ("明下午", (1, Some(Part::Afternoon))),
    ("明晚|明晚上|明夜", (1, Some(Part::Night))),
    ("后天|后日|后儿|后儿个|day after tomorrow", (2, None)),
    ("后晚", (2, Some(Part::Night))),
    ("大后天|大后日", (3, None)),
    ("大大后天", (4, None)),
    ("大大大后天", (5, None)),
    ("昨天|昨日|昨晚|yesterday", (-1, None)),
    ("前天", (-2, None)),
    ("大前天", (-3, None)),
];
/// Words for the day that has just been named, or else today, and for the day after that.
const SAME_OR_NEXT_DAY: &[(&str, (i64, Option<Part>))] = &[
    ("当天|当日", (0, None)),
    ("当晚|当晚上|当夜", (0, Some(Part::Night))),
    (NEXT_DAY, (1, None)),
    ("次晨|翌晨|次早", (1, Some(Part::Morning))),
    ("次晚|翌晚", (1, Some(Part::Night))),
];
pub const NEXT_DAY: &str = "次日|翌日|第二天|第2天|转天";
const SCOPES: &[(&str, Scope)] = &[
    ("下个工作日|下一个工作日|下一工作日", Scope::NextWorkday),
    ("next workday|next work day|next working day|next business day|next weekday", Scope::NextWorkday),
    ("this week", Scope::Week(0)),
    ("next week", Scope::Week(1)),
    ("当月|this month", Scope::Month(0)),
    ("次月|next month", Scope::Month(1)),
    ("今年|this year", Scope::Year(0)),
    ("明年|来年|次年|next year", Scope::Year(1)),
    ("后年", Scope::Year(2)),
];
const ADVERBS: &[(&str, Length)] = &[
    ("hourly", Length::Seconds(3600)),
    ("天天|daily|everyday", Length::Days(1)),
    ("weekly", Length::Weeks(1)),
    ("每双周|fortnightly", Length::Weeks(2)),
    ("monthly", Length::Months(1)),
    ("yearly|annually", Length::Months(12)),
];

/// What one group of clauses says. 周一9点和周五17点 is two groups.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Said {
    pub repeats: bool,
    pub cycle: Option<Cycle>,
    pub is_quarterly: bool,
    /// Whether the interval is ambiguous: 每隔一天 is every day to some and every other day to others.
    pub is_disputed: bool,
    /// Seconds between runs.
    pub step: Option<i64>,
    pub minute_of_hour: Option<i64>,
    pub delay: Option<Length>,
    pub scope: Option<Scope>,
    /// The 后天 of 明天和后天.
    other_days: Vec<i64>,
    /// Whether the times are on the day after the one that is named, as in 周五次日2点.
    pub is_day_after: bool,
    /// The day of 从明天开始.
    pub from: Option<Box<Said>>,
    /// The length of 接下来三天.
    pub lasts: Option<Length>,
    pub month: Option<i8>,
    pub days: Option<Days>,
    /// Whether the weekdays repeat without a 每, as 工作日, 周一到周五 and 周一三五 do.
    pub is_habit: bool,
    pub except: Vec<i8>,
    pub part: Option<Part>,
    pub clocks: Vec<Clock>,
    /// The two clocks are the ends of a stretch.
    pub is_stretch: bool,
    /// The days came before the time, so a day that follows belongs to the task: 每天9点 今日新闻.
    is_dated: bool,
}

/// Reads groups of clauses for as long as the text is about time.
pub fn groups(text: &mut Cursor) -> Vec<Said> {
    let mut groups: Vec<Said> = group(text).into_iter().collect();
    while let Some(last) = groups.last().filter(|last| last.is_dated) {
        let Some(mut next) = text.attempt(|text| {
            text.need(AND).or_else(|| text.need(";"))?;
            text.take("and");
            group(text).filter(|next| next.is_dated)
        }) else {
            break;
        };
        if !next.repeats && next.scope.is_none() && !matches!(last.scope, Some(Scope::Day(_))) {
            (next.repeats, next.cycle, next.scope) = (last.repeats, last.cycle, last.scope);
        }
        groups.push(next);
    }
    // A beginning or an end that is said once holds for all.
    let from = groups.iter().find_map(|said| said.from.clone());
    let lasts = groups.iter().find_map(|said| said.lasts);
    let mut by_day = Vec::new();
    for said in groups {
        let said = Said { from: said.from.or(from.clone()), lasts: said.lasts.or(lasts), ..said };
        by_day.extend(said.other_days.iter().map(|day| Said { scope: Some(Scope::Day(*day)), ..said.clone() }));
        by_day.push(said);
    }
    by_day
}

fn group(text: &mut Cursor) -> Option<Said> {
    clauses(text).pop().map(|(said, _)| said)
}

/// Reads the clauses of one group. For each, it returns all that has been said so far, and the text that is left.
pub fn clauses<'a>(text: &mut Cursor<'a>) -> Vec<(Said, Cursor<'a>)> {
    let (nothing, mut read) = (Said::default(), Vec::<(Said, Cursor)>::new());
    while let Some(more) = text.attempt(|text| {
        let said = read.last().map_or(&nothing, |(said, _)| said);
        text.skip(FILLERS);
        // After the time, 大概 begins the task.
        if !said.has_time() && text.take(ROUGHLY) {
            text.skip(FILLERS);
        }
        said.with_clause(text)
    }) {
        read.push((more, *text));
    }
    read
}

type Clause = fn(&mut Said, &mut Cursor) -> Option<()>;

fn fill<T>(blank: &mut Option<T>, value: T) -> Option<()> {
    blank.replace(value).is_none().then_some(())
}

impl Said {
    pub(super) fn has_time(&self) -> bool {
        let is_twelve = self.part.and_then(Clock::twelve).is_some();
        let counts_from_now = matches!(self.cycle, Some(Cycle::Days(2..) | Cycle::Weeks(2..))) && self.days.is_none();
        !self.clocks.is_empty() || self.step.is_some() || self.delay.is_some() || is_twelve || counts_from_now
    }

    pub(super) fn recurs(&self) -> bool {
        self.repeats || self.is_habit || self.step.is_some() && self.days.is_none()
    }

    fn with_clause(&self, text: &mut Cursor) -> Option<Said> {
        if matches!(self.delay, Some(Length::Seconds(_))) || text.sees_task_about_noon() {
            return None;
        }
        // English may put the day after the time.
        let is_english = text.0.trim_start().starts_with(|c: char| c.is_ascii());
        let takes_days = !self.is_dated && (self.clocks.is_empty() || is_english);
        let takes_date = takes_days && (self.step.is_none() || is_english);
        let clauses: [(bool, Clause); 15] = [
            (true, Said::beginning),
            (true, Said::duration),
            (*self == Said::default(), Said::delay),
            (true, Said::interval),
            (true, Said::minute_of_hour),
            (takes_days, Said::every),
            (takes_date, Said::named_day),
            (takes_date, Said::same_or_next_day),
            (takes_date, Said::scope),
            (true, Said::except),
            (takes_days, Said::weekdays),
            (!self.clocks.is_empty() && self.scope.is_none(), Said::weekdays_after_time),
            (takes_date, Said::date),
            (self.clocks.is_empty(), Said::clocks),
            (self.clocks.is_empty() && self.step.is_none() || takes_days && is_english, Said::part),
        ];
        clauses.into_iter().filter(|(is_open, _)| *is_open).find_map(|(_, clause)| self.with(clause, text))
    }

    fn with(&self, clause: Clause, text: &mut Cursor) -> Option<Said> {
        let mut said = self.clone();
        text.attempt(|text| clause(&mut said, text)).map(|()| said)
    }

    /// Reads the day on which a schedule begins: 从下周一起, "starting tomorrow".
    fn beginning(&mut self, text: &mut Cursor) -> Option<()> {
        let is_announced = text.take("starting|starting from|beginning|from");
        text.take("自");
        let mut day = Said::default();
        let clauses: [Clause; 4] = [Said::named_day, Said::scope, Said::weekdays, Said::date];
        while let Some(more) = text.attempt(|text| {
            text.skip("的|on|the");
            clauses.into_iter().find_map(|clause| day.with(clause, text))
        }) {
            day = more;
        }
        let is_one_day = day != Said::default() && !day.recurs() && day.part.is_none() && day.other_days.is_empty();
        (is_one_day && (text.take("开始|起|onwards") || is_announced)).then_some(())?;
        // Not the 起 of 每天9点 明天起床.
        (*self == Said::default() || text.is_at_break()).then_some(())?;
        fill(&mut self.from, Box::new(day))
    }

    /// Reads how long a schedule lasts: 接下来三天, "for two weeks".
    fn duration(&mut self, text: &mut Cursor) -> Option<()> {
        let is_first = self.clocks.is_empty() && self.step.is_none();
        (text.take("连续|持续|for|for the next") || is_first && text.take("接下来|接下来的|未来|今后")).then_some(())?;
        let length = text.length().filter(|length| !matches!(length, Length::Seconds(_)))?;
        self.repeats = true;
        (is_first || text.is_at_break()).then_some(())?;
        fill(&mut self.lasts, length)
    }

    fn delay(&mut self, text: &mut Cursor) -> Option<()> {
        let is_announced = text.take("过|再过|等|in|after");
        let _ = text.take(ROUGHLY) || text.take("约|about");
        self.delay = Some(text.length()?);
        let is_hedged = text.attempt(|text| text.need("左右").filter(|()| text.sees("后|以后|之后"))).is_some();
        (text.take("后|以后|之后|过后|later|from now") || is_announced).then_some(())?;
        if !is_hedged {
            text.hedge();
        }
        Some(())
    }

    /// Reads an interval between runs that is shorter than a day, or not in whole days.
    fn interval(&mut self, text: &mut Cursor) -> Option<()> {
        let Length::Seconds(seconds) = text.period()? else { return None };
        (self.clocks.is_empty() || self.is_stretch).then_some(())?;
        text.hedge();
        fill(&mut self.step, seconds)
    }

    fn minute_of_hour(&mut self, text: &mut Cursor) -> Option<()> {
        (self.clocks.is_empty() || self.is_stretch).then_some(())?;
        let is_every = text.take("每|每个|每逢|逢|每到");
        let is_hourly = self.step == Some(3600);
        let minute = text.pick(&[("整点|准点", 0), ("半点", 30)]).filter(|_| is_every || is_hourly).or_else(|| {
            is_hourly.then_some(())?;
            text.pick(&[("hour", 0), ("half hour|at half past", 30)]).or_else(|| {
                let is_marked = text.take("at :|at minute|:");
                text.take("第|过|at");
                text.number().filter(|_| text.take("分|分钟|past|minutes past|past the hour") || is_marked)
            })
        })?;
        self.step = self.step.or(Some(3600)).filter(|step| *step == 3600);
        self.step.and(fill(&mut self.minute_of_hour, minute))
    }

    fn every(&mut self, text: &mut Cursor) -> Option<()> {
        self.repeats = true;
        if text.take("每季度|每个季度|每季|every quarter|each quarter|quarterly") {
            self.is_quarterly = true;
            return fill(&mut self.cycle, Cycle::Months(1));
        }
        let by_weekday = text.attempt(|text| {
            let weeks = text.pick(&[("每|每个|每一个|每逢|逢|every|each", 1), ("every other|隔", 2)])?;
            Some((weeks, text.weekdays()?))
        });
        let by_weekday = by_weekday.or_else(|| {
            text.attempt(|text| text.need("隔周|隔周的|每隔周").and_then(|()| Some((2, text.weekdays()?))))
        });
        if let Some((weeks, days)) = by_weekday {
            self.cycle = self.cycle.or(Some(Cycle::Weeks(weeks)));
            return fill(&mut self.days, Days::OfWeek(days));
        }
        let by_part = text.attempt(|text| text.need("每|每个|every|each").and_then(|()| text.part()));
        if let Some(part) = by_part.or_else(|| text.pick(&[("nightly", Part::Night)])) {
            self.cycle = self.cycle.or(Some(Cycle::Days(1)));
            return fill(&mut self.part, part);
        }
        let is_apart = text.sees("每隔|每间隔|隔");
        let cycle = match text.period()? {
            Length::Seconds(_) => return None,
            Length::Days(count) => Cycle::Days(count),
            Length::Weeks(count) => Cycle::Weeks(count),
            Length::Months(count) => Cycle::Months(count),
        };
        self.is_disputed |= is_apart && matches!(cycle, Cycle::Days(1) | Cycle::Weeks(1) | Cycle::Months(1));
        // The 每天 of 每周一到周五每天 adds nothing.
        if cycle == Cycle::Days(1) && self.days.is_some() { Some(()) } else { fill(&mut self.cycle, cycle) }
    }

    fn named_day(&mut self, text: &mut Cursor) -> Option<()> {
        let (ahead, part) = text.pick(DAYS)?;
        self.part = part.or(self.part);
        while let Some((other, _)) =
            text.attempt(|text| text.need(AND).and_then(|()| text.pick(DAYS)).filter(|(_, other)| *other == part))
        {
            self.other_days.push(other);
        }
        fill(&mut self.scope, Scope::Day(ahead))
    }

    fn same_or_next_day(&mut self, text: &mut Cursor) -> Option<()> {
        let (ahead, part) = text.pick(SAME_OR_NEXT_DAY)?;
        (self.part.is_none() && !self.is_day_after).then_some(())?;
        let names_a_day = self.days.is_some() || self.delay.is_some() || matches!(self.scope, Some(Scope::Day(_)));
        if names_a_day {
            self.is_day_after = ahead > 0;
        } else {
            // The 第二天 of 每月第二天 is a date.
            (*self == Said::default()).then_some(())?;
            self.scope = Some(Scope::Day(ahead));
        }
        self.part = part;
        Some(())
    }

    fn scope(&mut self, text: &mut Cursor) -> Option<()> {
        if let Some(scope) = text.pick(SCOPES) {
            return fill(&mut self.scope, scope);
        }
        if let Some(scope) = text.pick(&[("next", Some(Scope::Next)), ("this|this coming|coming", None)]) {
            self.weekdays(text)?;
            return scope.map_or(Some(()), |scope| fill(&mut self.scope, scope));
        }
        // "the last day of the month" comes every month.
        if self.days.is_some() && text.take("month") {
            self.repeats = true;
            return fill(&mut self.cycle, Cycle::Months(1));
        }
        let ahead = text.pick(&[
            ("这|本|这个|这一", 0),
            ("下|下个|下一个|下一", 1),
            ("下下|下下个", 2),
            ("下下下|下下下个", 3),
            ("上|上个", -1),
        ])?;
        if text.take("月") {
            return fill(&mut self.scope, Scope::Month(ahead));
        }
        text.sees("周|星期|礼拜").then_some(())?;
        text.attempt(|text| self.weekdays(text)).or_else(|| text.need("周|星期|礼拜"))?;
        fill(&mut self.scope, Scope::Week(ahead))
    }

    fn weekdays(&mut self, text: &mut Cursor) -> Option<()> {
        let (start, is_beside_date) = (*text, matches!(self.days, Some(Days::OfMonth(_))) && !self.repeats);
        let is_bracketed = is_beside_date && text.take("(");
        let (days, is_one_by_one) = text.weekday_list()?;
        // The weekday that is said beside a date, as in 1月5日周二, is not checked.
        if is_beside_date && days.len() == 1 {
            return (!is_bracketed || text.take(")")).then_some(());
        }
        self.repeats |= ["days", "weekends"].iter().any(|plural| text.since(start).ends_with(plural));
        self.is_habit = !is_one_by_one;
        fill(&mut self.days, Days::OfWeek(days))
    }

    /// Reads weekdays after the time, as in 每天8点 周一到周五, if they stand apart from the task and have no time of
    /// their own.
    fn weekdays_after_time(&mut self, text: &mut Cursor) -> Option<()> {
        (self.days.is_none() && self.delay.is_none()).then_some(())?;
        let is_bracketed = text.take("(");
        let is_announced = text.take(ONLY) | text.take("每|每个|every");
        self.weekdays(text)?;
        let is_announced = text.take("only") || is_announced;
        (!is_bracketed || text.take(")")).then_some(())?;
        let is_apart = (is_bracketed || text.is_at_break()) && !text.sees("的") && { *text }.clocks().is_none();
        let are_several = matches!(&self.days, Some(Days::OfWeek(days)) if days.len() > 1);
        self.repeats |= is_announced;
        (is_apart && (is_announced || are_several) && !text.sees(EXCEPTED)).then_some(())
    }

    fn except(&mut self, text: &mut Cursor) -> Option<()> {
        text.take("(");
        let is_announced = text.take(EXCEPT);
        self.except.extend(text.weekdays()?);
        // Not the 不要 of 周末不要发版.
        let is_closed = text.take("除外|以外|之外|外")
            || text.attempt(|text| text.need(EXCEPTED).filter(|()| text.is_at_break())).is_some();
        text.take(")");
        (is_announced || is_closed).then_some(())
    }

    fn date(&mut self, text: &mut Cursor) -> Option<()> {
        let is_monthly = matches!(self.cycle, Some(Cycle::Months(count)) if count % 12 != 0);
        let has_month = self.month.is_some() || is_monthly || matches!(self.scope, Some(Scope::Month(_)));
        let dated = if has_month { text.day_in_month() } else { text.date() }?;
        // The 9.10 of 每天9.10 10点 is no date.
        (dated.month.is_none()
            || dated.days.is_none()
            || !matches!(self.cycle, Some(Cycle::Days(_) | Cycle::Weeks(_))))
        .then_some(())?;
        dated.year.map_or(Some(()), |year| fill(&mut self.scope, Scope::InYear(year)))?;
        dated.month.map_or(Some(()), |month| fill(&mut self.month, month))?;
        dated.days.map_or(Some(()), |days| fill(&mut self.days, days))
    }

    fn clocks(&mut self, text: &mut Cursor) -> Option<()> {
        (self.clocks, self.is_stretch) = text.clocks()?;
        self.is_dated = self.repeats || self.scope.is_some() || self.days.is_some() || self.delay.is_some();
        (self.step.is_none() || self.is_stretch).then_some(())
    }

    fn part(&mut self, text: &mut Cursor) -> Option<()> {
        fill(&mut self.part, text.part()?)
    }
}

impl Cursor<'_> {
    /// Reads how often something repeats: 每隔两小时, 每天, "every other week", "hourly".
    fn period(&mut self) -> Option<Length> {
        if let Some(length) = self.pick(ADVERBS) {
            return Some(length);
        }
        if self.take("every other") {
            return self.unit()?.times(200);
        }
        if self.take("每|每隔|每过|每间隔|every|each") {
            let _ = self.take(ROUGHLY) || self.take("约");
            return self.length().or_else(|| {
                self.take("个");
                self.unit()
            });
        }
        self.length().filter(|_| self.take("一次"))
    }
}
