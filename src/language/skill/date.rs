//! Finds past days and periods in a message, and turns them into the arguments that `/usage` takes.

use std::sync::LazyLock;

use chinese_number::{ChineseCountMethod, ChineseToNumber};
use jiff::ToSpan;
use jiff::civil::Date;
use regex_lite::{Captures, Regex};

use super::message::Message;
use super::slot::{Filling, regex};

#[rustfmt::skip]
const PERIODS: &[(&str, &str)] = &[
    ("today", "今天|今日|今儿|今儿个|本日|当天|今早|今晚|today|today's|todays|tonight|this morning"),
    ("yesterday", "昨天|昨日|昨儿|昨儿个|昨晚|yesterday|yesterday's|yesterdays|last night"),
    ("week", "本周|这周|这一周|一周|这星期|这个星期|本星期|一个星期|这礼拜|这个礼拜|这几天|几天|这两天|week|week's|weekly"),
    ("month", "本月|这月|这个月|当月|一个月|月度|month|month's|monthly"),
    ("last-week", "上周|上一周|上星期|上个星期|上礼拜|上个礼拜|last week|last week's"),
    ("last-month", "上月|上个月|last month|last month's"),
];
const DAYS_AGO: &[(&str, i64)] = &[("前天", 2), ("大前天", 3), ("day before yesterday", 2)];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["一|mon", "二|tues", "三|wednes", "四|thurs", "五|fri", "六|satur", "日|天|sun"];

type Reader = fn(&Captures, Date) -> Option<String>;

static FORMS: LazyLock<[(Regex, Reader); 8]> = LazyLock::new(|| {
    const N: &str = r"\d{1,2}|[一二两三四五六七八九十]{1,3}";
    let months = MONTHS.join("|");
    let forms: [(String, Reader); 8] = [
        (r"(?:(?<year>\d{4})[-/.])?(?<month>\d\d?)[-/.](?<day>\d\d?)".into(), day),
        (format!(r"(?:(?<year>\d{{4}}) ?年 ?)?(?:(?<month>{N}) ?月 ?)?(?<day>{N}) ?[日号]"), day),
        (format!(r"(?<month>{months})[a-z]*\.? (?<day>\d\d?)(?:st|nd|rd|th)?"), day),
        (format!(r"(?<count>{N}) ?(?:天前|days ago)"), |found, today| {
            days_ago(number(found, "count")?.into(), today)
        }),
        (format!(r"(?<count>{N}) ?(?:天|days)"), recent_days),
        (format!(r"(?<month>{N}) ?月份?"), month),
        (r"(?:(?<last>上)|这|本)?个?(?:周|星期|礼拜)(?<weekday>[一二三四五六日天])".into(), weekday),
        (r"(?<weekday>mon|tues|wednes|thurs|fri|satur|sun)day".into(), weekday),
    ];
    forms.map(|(pattern, reader)| (regex(&pattern), reader))
});

pub fn periods(message: &Message, today: Date) -> Vec<Filling> {
    let mut found = Vec::new();
    for (period, words) in PERIODS {
        found.extend(words.split('|').flat_map(|word| message.find(word)).map(|atoms| (atoms, (*period).to_owned())));
    }
    for (word, count) in DAYS_AGO {
        found.extend(message.find(word).filter_map(|atoms| Some((atoms, days_ago(*count, today)?))));
    }
    for (pattern, read) in FORMS.iter() {
        let filling = |form: Captures| Some((message.atoms_at(form.get(0)?.range())?, read(&form, today)?));
        found.extend(pattern.captures_iter(&message.simple).filter_map(filling));
    }
    found
}

/// Reads a date. With no year or month, it is the latest such day that has begun.
fn day(found: &Captures, today: Date) -> Option<String> {
    let (month, day) = (number(found, "month"), number(found, "day")?);
    if let Some(year) = found.name("year") {
        return Some(Date::new(year.as_str().parse().ok()?, month?, day).ok()?.to_string());
    }
    let months = (0..=12).filter_map(|back| today.first_of_month().checked_sub(back.months()).ok());
    let months = months.filter(|first| month.is_none_or(|month| first.month() == month));
    let mut days = months.filter_map(|first| Date::new(first.year(), first.month(), day).ok());
    days.find(|date| *date <= today).map(|date| date.to_string())
}

fn days_ago(count: i64, today: Date) -> Option<String> {
    Some(today.checked_sub(count.days()).ok()?.to_string())
}

fn recent_days(found: &Captures, _: Date) -> Option<String> {
    number(found, "count").filter(|count| *count > 0).map(|count| format!("{count}d"))
}

fn month(found: &Captures, today: Date) -> Option<String> {
    match (today.month() - number(found, "month").filter(|month| (1..=12).contains(month))?).rem_euclid(12) {
        0 => Some("month".to_owned()),
        1 => Some("last-month".to_owned()),
        _ => None,
    }
}

fn weekday(found: &Captures, today: Date) -> Option<String> {
    let wanted = WEEKDAYS.iter().position(|names| names.split('|').any(|name| name == &found["weekday"]))?;
    let back = i64::from(today.weekday().to_monday_zero_offset()) - wanted as i64;
    days_ago(if found.name("last").is_some() { back + 7 } else { back.rem_euclid(7) }, today)
}

fn number(found: &Captures, name: &str) -> Option<i8> {
    let text = found.name(name)?.as_str();
    let month = MONTHS.iter().zip(1..).find(|(month, _)| **month == text).map(|(_, number)| number);
    month.or(text.parse().ok()).or_else(|| text.to_number(ChineseCountMethod::TenThousand).ok())
}
