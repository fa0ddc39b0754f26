//! Tests the parsing of time phrases and reminders, partly against the table in `cases.txt`.

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use super::reminder::Reminder;
use super::*;

/// Returns the tests' present time, which is on a Wednesday.
fn now() -> ZonedDateTime {
    at("2027-03-10T14:20:00", "CST-8")
}

fn at(civil: &str, zone: &str) -> ZonedDateTime {
    TimeZone::posix(zone).unwrap().to_zoned_datetime(civil.parse().unwrap()).unwrap()
}

/// The next three times, without this year's number and without a date that the one before has.
fn outcome(text: &str, now: &ZonedDateTime) -> String {
    let timing = match parse(text, now) {
        Ok(timing) => timing,
        Err(Unclear::Cron(_)) => return "Cron".into(),
        Err(unclear) => return format!("{unclear:?}"),
    };
    let mut last = None;
    let show = |time: ZonedDateTime| {
        let date = match last.replace(time.date()) {
            Some(date) if date == time.date() => "",
            _ if time.year() == now.year() => "%m-%d ",
            _ => "%Y-%m-%d ",
        };
        time.strftime(&format!("{date}%H:%M{}", if time.second() == 0 { "" } else { ":%S" })).to_string()
    };
    timing.after(now).take(3).map(show).collect::<Vec<_>>().join(", ")
}

fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.flat_map(|line| {
        let (expected, phrases) = line.split_once(" <- ").unwrap();
        phrases.split(" | ").map(move |phrase| (phrase, expected))
    })
}

#[test]
fn phrases_mean_what_the_table_says() {
    let wrong = cases().filter_map(|(phrase, expected)| {
        let got = outcome(phrase, &now());
        (got != expected).then(|| format!("{phrase}: {got}, not {expected}"))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), cases().count(), wrong.join("\n"));
}

#[test]
fn a_task_after_any_good_phrase_is_cut_off_whole() {
    for (phrase, _) in cases().filter(|(_, expected)| expected.starts_with(|c: char| c.is_ascii_digit())) {
        let text = format!("{phrase} 检查 CI");
        let (when, task) = split(&text).unwrap_or_else(|unclear| panic!("{text}: {unclear:?}"));
        assert_eq!((outcome(when, &now()), task), (outcome(phrase, &now()), "检查 CI"), "{text}");
    }
}

#[test]
fn a_task_keeps_its_own_words_for_time() {
    for (when, task) in [
        ("每天9点", "今日新闻"),
        ("每天九点", "一起看看周报"),
        ("每週五下午５點", "週報"),
        ("明天9点", "每日站会"),
        ("每小时", " ./check.sh"),
        ("每小时", "今天的订单数"),
        ("20分钟后", "明天的会议材料"),
        ("明早8点", "到公司打卡"),
        ("每天9点", "后端日志"),
        ("每天10:00", "分析日志"),
        ("每天早上8点", " 中午吃什么"),
        ("每天早上8点", "中午吃什么"),
        ("每天", " 中午吃什么"),
        ("每天8点和中午", "吃药"),
        ("每天8点", " 下午3点的会议材料"),
        ("每天9点", " 半导体新闻"),
        ("每天9点", " 整理日志"),
        ("每天9点", " 30天内的订单"),
        ("每天9点", " 一次性任务"),
        ("每天9点半", "看新闻"),
        ("每天9点半", "开会"),
        ("每天9点20分", "开会"),
        ("每天9点半", "天气预报"),
        ("每天9点", " 明天起床的时间"),
        ("每天9点", " 前后对比一下"),
        ("每天9点", "前后端联调"),
        ("每天9点", " 左右分屏"),
        ("每天9点左右", "看日志"),
        ("每天9点", "许可证检查"),
        ("每天9点", "上下文整理"),
        ("每天9点", " 大概看一下日志"),
        ("每天9点", " 约3点的会"),
        ("明天9点", "约客户吃饭"),
        ("明天中午", "约老王吃饭"),
        ("每天9点", " 当天的订单"),
        ("每小时", " 当天的订单"),
        ("明天9点", " 次日留存"),
        ("每天9点", " 9/1 以来的提交"),
        ("每天9点", " /usage today"),
        ("0 9 * * *", " /status"),
        ("0 9 * * 1", " 3 things to do"),
        ("every day at 9", " tomorrow's weather"),
    ] {
        assert_eq!(split(&format!("{when}{task}")), Ok((when, task.trim())));
    }
    for text in [
        "检查 CI",
        "明天9点或10点 开会",
        "明天9点前交",
        "每天9点 节假日除外 打卡",
        "at 9am UTC ping",
        "明天9点开始每小时看",
    ] {
        assert_eq!(split(text), Err(Unclear::NotUnderstood), "{text}");
    }
}

#[test]
fn a_word_is_not_cut_in_two() {
    for (text, word) in [("每天9点半导体新闻", "半导体"), ("每天九点整理日志", "整理"), ("明天9点30分析日志", "分析")]
    {
        assert_eq!(split(text), Err(Unclear::CutsWord(word.into())));
    }
}

#[test]
fn just_after_midnight_the_night_is_not_over() {
    let (night, two_dates) = (at("2027-03-10T00:20:00", "CST-8"), "TwoDates(2027-03-10, 2027-03-11)");
    for (phrases, expected) in [
        ("明早9点|今天9点|tomorrow morning at 9|at 9 tomorrow morning", "03-10 09:00"),
        ("今晚1点|今天晚上1点|今晚凌晨1点|tonight at 1|tonight at 1am", "03-10 01:00"),
        ("今晚12点半", "03-10 00:30"),
        ("今晚12点10分", "Past"),
        ("今晚8点", "03-10 20:00"),
        ("今晚12点|明天0点", "03-11 00:00"),
        ("明天早上8点|明天下午3点|明晚8点|tomorrow at 9am|下个工作日9点|从明天开始每天9点", two_dates),
        ("下周一9点", "03-15 09:00"),
    ] {
        for phrase in phrases.split('|') {
            assert_eq!(outcome(phrase, &night), expected, "{phrase}");
        }
    }
    assert_eq!(outcome("下周一9点", &at("2027-03-15T01:00:00", "CST-8")), "TwoDates(2027-03-15, 2027-03-22)");
    assert_eq!(outcome("明早9点", &at("2027-03-10T05:00:00", "CST-8")), "03-11 09:00");
    assert_eq!(outcome("下个工作日9点", &at("2027-03-12T08:00:00", "CST-8")), "03-15 09:00");
}

#[test]
fn changes_of_the_clocks_neither_drop_nor_double_a_run() {
    const NEW_YORK: &str = "EST5EDT,M3.2.0,M11.1.0";
    let (spring, autumn) = (at("2027-03-13T23:00:00", NEW_YORK), at("2027-11-06T23:00:00", NEW_YORK));
    assert_eq!(outcome("每天2:30", &spring), "03-14 03:30, 03-15 02:30, 03-16 02:30");
    assert_eq!(outcome("30 2 * * *", &spring), "03-14 03:00, 03-15 02:30, 03-16 02:30");
    assert_eq!(outcome("every 2 hours", &spring), "03-14 01:00, 04:00, 06:00");
    assert_eq!(outcome("1天后", &spring), "03-14 23:00");
    for daily in ["每天1:30", "30 1 * * *"] {
        assert_eq!(outcome(daily, &autumn), "11-07 01:30, 11-08 01:30, 11-09 01:30");
    }
    assert_eq!(outcome("每小时", &autumn), "11-07 00:00, 01:00, 01:00");
}

#[test]
fn only_a_plain_reminder_is_one() {
    for (text, when, what) in [
        ("20分钟后提醒我喝水", "20分钟后", "喝水"),
        ("请明早9点，提醒我一下给 Bob 回电话。", "明早9点", "给 Bob 回电话"),
        ("提醒我下午3点开会", "下午3点", "开会"),
        ("每個工作日晚上6點記得提醒我寫日報", "每個工作日晚上6點", "寫日報"),
        ("大约晚上十点提醒我关空调", "大约晚上十点", "关空调"),
        ("提醒我大大后天9点左右交房租", "大大后天9点左右", "交房租"),
        ("09-01 20:01 提醒我续费", "09-01 20:01", "续费"),
        ("十月31上午9点提醒我约牙医", "十月31上午9点", "约牙医"),
        ("每隔3天提醒我浇花", "每隔3天", "浇花"),
        ("下午3点提醒我吃药吧，谢谢！", "下午3点", "吃药"),
        ("每天晚上8点 周一到周五 提醒我看CI", "每天晚上8点 周一到周五", "看CI"),
        ("提醒我明天9点 整理房间", "明天9点", "整理房间"),
        ("明天7点叫我起床", "明天7点", "起床"),
        ("明天9点提醒我下午3点开会", "明天9点", "下午3点开会"),
        ("Remind me in 20 minutes to drink water", "in 20 minutes", "drink water"),
        ("remind me to call Mum tomorrow at 9am", "tomorrow at 9am", "call Mum"),
        ("at 5pm remind me about the demo", "at 5pm", "the demo"),
    ] {
        assert_eq!(reminder(text), Some(Reminder { when, what }), "{text}");
    }
    for text in [
        "提醒我喝水",
        "明天提醒我买菜",
        "提醒我约周五10点开会",
        "提醒我约中午吃饭",
        "提醒我明天约3点的会",
        "提醒我大概看一下",
        "remind me about 5pm meetings",
        "每天9点提醒我看新闻 周末不用",
        "提醒我明天9点整理房间",
        "20分钟后提醒我",
        "每天9点提醒我今天的天气",
        "每天9点提醒我有哪些 PR 没合",
        "10分钟后提醒我开会，顺便把测试跑一下",
        "每小时提醒我如果构建失败",
        "写一个20分钟后提醒我喝水的脚本",
        "20分钟后提醒我喝水的功能",
        "明天9点提醒我们组交周报",
        "明天9点提醒我这件事",
        "20分钟后检查部署",
        "remind me what we did yesterday at 5pm",
        "remind me in an hour if the build fails",
        "remind me to fix it tomorrow at 9",
    ] {
        assert_eq!(reminder(text), None, "{text}");
    }
}

/// Moves a schedule that was made at `said_at`, and returns its new phrase and its next times.
fn moved_at(old: &str, said_at: &ZonedDateTime, words: &str) -> Result<(String, String), Unclear> {
    let old = Phrase { text: pinned(old, said_at).unwrap(), said_at: said_at.clone() };
    let new = moved(&old, words, &now())?;
    let times = parse(&new.text, &new.said_at).unwrap().after(&now()).take(2).collect::<Vec<_>>();
    Ok((new.text, times.iter().map(|time| time.strftime("%m-%d %H:%M").to_string()).collect::<Vec<_>>().join(", ")))
}

#[test]
fn a_move_keeps_what_its_words_leave_out() {
    let mut wrong = Vec::new();
    for (old, words, expected) in [
        ("15:00", "4点", "2027-03-10 16:00"),
        ("15:00", "4:30", "2027-03-10 16:30"),
        ("15:00", "10点", "2027-03-10 22:00"),
        ("明天15:00", "10点", "2027-03-11 10:00"),
        ("明天15:00", "到8点半吧", "2027-03-11 20:30"),
        ("明天15:00", "04:30", "2027-03-11 04:30"),
        ("明天15:00", "中午", "2027-03-11 12:00"),
        ("明天9点", "4点", "2027-03-11 16:00"),
        ("明天11点", "2", "2027-03-11 14:00"),
        ("明天7点", "5点半", "2027-03-11 05:30"),
        ("今晚11点", "12点", "2027-03-11 00:00"),
        ("今晚11点", "凌晨1点", "2027-03-11 01:00"),
        ("今晚12点", "晚上11点", "2027-03-10 23:00"),
        ("明天和后天9点", "10点", "2027-03-11 10:00; 2027-03-12 10:00"),
        ("每个工作日早上9:30", "10点", "每个工作日 10:00"),
        ("每個工作日 9:30", "下午两点左右", "每個工作日 14:00"),
        ("每晚10点", "11点", "每天 23:00"),
        ("每周五晚上11点", "1点", "每周五 夜里1:00"),
        ("每天8点 周一到周五", "9点", "每天 09:00 周一到周五"),
        ("每天9点和18点", "10点和7点", "每天 10:00、19:00"),
        ("every friday evening at 8", "to 9", "every friday 21:00"),
        ("30 9 * * MON-FRI", "10点", "0 10 * * MON-FRI"),
        ("15:00", "明天", "2027-03-11 15:00"),
        ("15:00", "明天下午", "2027-03-11 15:00"),
        ("15:00", "三天后", "2027-03-13 15:00"),
        ("15:00", "周五", "2027-03-12 15:00"),
        ("15:00", "9/1", "2027-09-01 15:00"),
        ("每天9点和18点", "工作日", "工作日 09:00、18:00"),
        ("每天9点", "每周三", "每周三 09:00"),
        ("每周三9点", "周五", "每周五 09:00"),
        ("每周三9点", "周五10点", "每周五10点"),
        ("每周三9点", "这周五", "2027-03-12 09:00"),
        ("every monday at 9", "friday", "every friday 09:00"),
        ("每月1号9点", "5号", "每月5号 09:00"),
        ("每天9点到18点每两小时", "工作日", "工作日 9点到18点每两小时"),
        ("0 9 * * *", "每周三", "每周三 09:00"),
        ("15:00", "明天4点", "2027-03-11 16:00"),
        ("15:00", "半小时后", "2027-03-10 14:50"),
        ("每天9点", "每两小时", "每两小时"),
        ("每天9点", "0 10 * * 1", "0 10 * * 1"),
        ("15:00", "上午9点", "Past"),
        ("15:00", "1点", "Past"),
        ("明天15:00", "9点", "WhichHalf"),
        ("每晚10点", "1点", "WhichHalf"),
        ("每天9点", "明天下午", "WhatTime"),
        ("每天9点", "下周", "WhichDay"),
        ("每天9点", "25点", "NoSuchTime"),
        ("每天9点", "9.30", "NotUnderstood"),
        ("每天9点", "10点 开会", "NotUnderstood"),
        ("每天9点和18点", "10点", "NeedsWholePhrase"),
        ("每两小时", "10点", "NeedsWholePhrase"),
        ("*/5 * * * *", "明天", "NeedsWholePhrase"),
    ] {
        let got = moved_at(old, &now(), words).map_or_else(|unclear| format!("{unclear:?}"), |(text, _)| text);
        wrong.extend((got != expected).then(|| format!("{old} to {words}: {got}, not {expected}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_move_of_the_clock_keeps_the_dates_that_were_counted_from_an_earlier_day() {
    let monday = at("2027-03-08T09:30:00", "CST-8");
    for (old, words, expected) in [
        ("每两天9点", "10点", "03-11 10:00, 03-13 10:00"),
        ("每三天", "8点", "03-11 08:00, 03-14 08:00"),
        ("隔周一9点", "10点", "03-15 10:00, 03-29 10:00"),
        ("接下来三天每天9点", "10点", "03-11 10:00"),
        ("从下周一起每天9点", "10点", "03-15 10:00, 03-16 10:00"),
        ("15:00", "4点", "03-10 16:00"),
        ("10:00", "上午11点", "03-11 11:00"),
    ] {
        assert_eq!(moved_at(old, &monday, words).unwrap().1, expected, "{old}");
    }
}

#[test]
fn no_text_panics_and_times_only_go_forward() {
    let mut random = fastrand::Rng::with_seed(7);
    let phrases: Vec<Vec<char>> = cases().map(|(phrase, _)| phrase.chars().collect()).collect();
    let oddities = ["99999", "0", "零", "千", "㍿", "İ", "\u{200b}", "\n", "½", "-", "提醒我", "remind me to "];
    let mut understood = 0;
    for _ in 0..4000 {
        let mut text = String::new();
        for _ in 0..random.usize(1..4) {
            let phrase = &phrases[random.usize(..phrases.len())];
            let (head, tail) = phrase.split_at(random.usize(..=phrase.len()));
            text.extend([head, tail, &phrase[..]][random.usize(..3)]);
            text.push_str(oddities.get(random.usize(..oddities.len() * 4)).unwrap_or(&""));
        }
        let old = Phrase { text: phrases[random.usize(..phrases.len())].iter().collect(), said_at: now() };
        let _ = (split(&text), reminder(&text), moved(&old, &text, &now()));
        if let Ok(timing) = parse(&text, &now()) {
            let times: Vec<_> = [now()].into_iter().chain(timing.after(&now()).take(3)).collect();
            assert!(times.len() > 1 && times.is_sorted_by(|a, b| a < b), "{text}");
            understood += 1;
        }
    }
    assert!(understood > 300, "{understood}");
}
