//! Parses the arguments of `/cron`: a time, and then what is to be done. It does no I/O.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::time_phrase;
use crate::base::model::{Unclear, UseSchedule};
use crate::language::names;
use crate::language::slash::Fit;

/// Matches the flag `--check`, also where a phone has turned the two hyphens into a dash.
static CHECK: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[\s　])(?:--|—+|–|－－)check[\s　]+"));
static ONLY_IF_WRONG: LazyLock<Regex> = LazyLock::new(|| {
    let trouble = "(?:问题|問題|异常|異常|错误|錯誤|错|錯|情况|情況|状况|狀況|故障|毛病|事)";
    let wrong =
        format!("(?:(?:有|出|出现|出現|发现|發現|遇到)了?{trouble}|失败|失敗|报错|報錯|异常|異常|不正常|挂|掛)");
    let well = format!("(?:[没沒无無]有?(?:什么|什麼|啥)?{trouble}|(?:一切|都)?正常)");
    let tell = "(?:(?:告诉|告訴|通知|提醒|叫|喊|找|打扰|打擾|烦|煩|汇报|匯報|报告|報告|回复|回覆)我?|\
        (?:[跟和给給]我)?(?:[发發]消息|[说說][话話]?|[讲講]|[吱出吭][声聲])|[发發][给給]?我)";
    let (given, then) = ("(?:只有|只在|[仅僅]在?|如果|要是|若)?", "了?(?:的?[时時]候?|的[话話])?[,， ]?");
    let chinese = format!(
        "{given}(?:{wrong}{then}[才再]|{well}{then}就?(?:[别別]|不要|不用|不必|[无無]需|不)){tell}(?:一[声聲下])?(?:了|吧|就行|就好|即可)?"
    );
    let wrong = "(?:(?:some|any)thing(?:['’]s| is| goes| looks) wrong|(?:it|something|anything) (?:fails|breaks)|\
        there(?:['’]s| is| are) (?:an? |any )?(?:problem|issue|error|failure)s?)";
    let well = "(?:all|everything|it)(?:['’]s| is) (?:fine|ok|okay|well|good)";
    let tell = "(?:(?:tell|notify|ping|alert|message|bother) me|let me know|report)";
    let hush = format!("(?:(?:stay|keep|be) (?:quiet|silent)|say nothing|(?:don['’]?t|do not) {tell})");
    let english = format!(
        "(?:and |but )?(?:(?:only {tell}|{tell} only) (?:if|when) {wrong}|only if something is wrong|\
         {hush} (?:if {well}|unless {wrong})|if {well},? {hush})"
    );
    regex(&format!(r"(?i)[\s　,，;；。]*(?:{chinese}|{english})[。.!！]?"))
});
static QUIET: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)[\s　,，;；]*(?:--|—+|–|－－)quiet\b"));
static REMIND: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[\s　])(?:--|—+|–|－－)remind[\s　]+"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are fixed, and each is used in a test")
}

pub fn read(words: &str, is_session: impl Fn(&str) -> bool, fit: fn(&str) -> Fit) -> Result<UseSchedule, Unclear> {
    let owned = |text: &str| Some(text.trim().to_owned());
    if let Some(reminder) = time_phrase::reminder(words) {
        return Ok(UseSchedule { when: owned(reminder.when), remind: owned(reminder.what), ..Default::default() });
    }
    let (when, rest) = time_phrase::split(words)?;
    let mut order = UseSchedule { when: owned(when), ..Default::default() };
    if let Some(flag) = REMIND.find(rest).filter(|flag| flag.start() == 0) {
        return Ok(UseSchedule { remind: owned(&rest[flag.end()..]), ..order });
    }
    // The time phrase takes the punctuation after it, but a `!` right before a word begins a shell command.
    let before = words.rfind(rest).map_or("", |at| &words[..at]);
    if before.strip_suffix(['!', '！']).is_some_and(|it| it.ends_with(char::is_whitespace))
        && rest.starts_with(|c: char| c.is_ascii_graphic())
    {
        return Ok(UseSchedule { prompt: Some(format!("/sh {rest}")), ..order });
    }
    let mut task = rest;
    if let Some(flag) = CHECK.find(rest) {
        (task, order.check) = (&rest[..flag.start()], owned(&rest[flag.end()..]));
    }
    let call = names::call(task, is_session, fit);
    let task = call.as_ref().map_or(task, |call| &call.rest);
    order.session = call.as_ref().map(|call| call.name.as_str().to_owned());
    let (task, is_quiet) = without_quiet(task);
    time_phrase::check_task(when, &task)?;
    Ok(UseSchedule { prompt: owned(&task), only_if_wrong: is_quiet.then_some(true), ..order })
}

/// Returns the task without any request to be told only of trouble, and whether it had one. Such words stay where they
/// are part of a longer clause, as they say what trouble is.
fn without_quiet(task: &str) -> (String, bool) {
    let mut is_quiet = QUIET.is_match(task);
    let task = QUIET.replace_all(task, "");
    let rest = ONLY_IF_WRONG.replace_all(&task, |found: &Captures| {
        let (words, place) = (&found[0], found.get(0).map_or(0..0, |whole| whole.range()));
        let begins = place.start == 0 || !words.starts_with(char::is_alphanumeric);
        let is_followed = task[place.end..].starts_with(char::is_alphanumeric);
        let ends = !is_followed || !words.ends_with(char::is_alphanumeric);
        // Not the 再说 of 有问题再说明原因.
        is_quiet |= ends || words.ends_with('我');
        let gap = if is_followed { " " } else { "" };
        String::from(if begins && ends { gap } else { words })
    });
    (rest.trim_start_matches([',', '，', ';', '；', '。', ' ']).to_owned(), is_quiet)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_an_order_are_told_apart() {
        let read = |words| read(words, |name| name == "ops", |_| Fit::NoCommand);
        let said = |text: &str| Some(text.to_owned());
        let daily = UseSchedule { when: said("每天9点"), ..Default::default() };
        let quiet = UseSchedule { prompt: said("看看 CI"), only_if_wrong: Some(true), ..daily.clone() };
        for words in
            ["每天9点看看 CI，有问题才告诉我", "每天9点 —quiet 看看 CI", "每天9点 看看 CI, only if something is wrong"]
        {
            assert_eq!(read(words), Ok(quiet.clone()), "{words}");
        }
        let checked = UseSchedule { session: said("ops"), check: said("grep --quiet ok  log"), ..daily.clone() };
        assert_eq!(
            read("每天9点 .ops 查原因 --check grep --quiet ok  log"),
            Ok(UseSchedule { prompt: said("查原因"), ..checked })
        );
        assert_eq!(read("每天9点 .env 变了吗"), Ok(UseSchedule { prompt: said(".env 变了吗"), ..daily.clone() }));
        assert_eq!(read("每天9点 !git pull"), Ok(UseSchedule { prompt: said("/sh git pull"), ..daily.clone() }));
        assert_eq!(read("每天9点提醒我喝水"), Ok(UseSchedule { remind: said("喝水"), ..daily.clone() }));
        assert_eq!(read("每天9点 --remind 吃药了吗？"), Ok(UseSchedule { remind: said("吃药了吗？"), ..daily }));
    }

    #[test]
    fn a_wish_to_hear_only_of_trouble_is_known_in_many_forms() {
        for wish in [
            "有问题再说",
            "没问题就别告诉我",
            "沒問題就不用說了",
            "一切正常的话不用通知我。",
            "失败了再叫我",
            "如果发现异常再跟我说一声",
            "有问题再说，没事别烦我",
            "only tell me if it fails",
            "and stay quiet if all is well",
            "don't bother me unless there's a problem",
        ] {
            assert_eq!(without_quiet(&format!("看看 CI，{wish}")), ("看看 CI".into(), true), "{wish}");
        }
        for (task, is_quiet) in [
            ("跑一遍，单元测试失败再告诉我", true),
            ("看日志，有问题才告诉我原因", true),
            ("看日志，有问题再说明原因", false),
            ("看日志，没问题就告诉我", false),
            ("run the tests, and restart only if it fails", false),
        ] {
            assert_eq!(without_quiet(task), (task.into(), is_quiet));
        }
    }

    #[test]
    fn days_that_are_left_in_the_task_are_refused() {
        for (words, left) in [
            ("每天9点 看新闻，周末不用", "周末不用"),
            ("每天9点提醒我看新闻 周末就不用了", "周末就不用"),
            ("每小时 看新闻周日除外 --check true", "周日除外"),
            ("每天9点 周一到周五看CI", "周一到周五"),
            ("每天9点 看CI（仅工作日）", "仅工作日"),
            ("工作日9点 打卡，节假日不用", "节假日不用"),
            ("每天9点 看CI，从明天开始", "从明天开始"),
            ("0 9 * * * read the news except on Sundays", "except on sundays"),
            ("daily at 9 check CI on weekdays", "weekdays"),
        ] {
            assert_eq!(read(words, |_| false, |_| Fit::NoCommand), Err(Unclear::TimeInTask(left.into())), "{words}");
        }
        for words in [
            "每天9点 周末的订单汇总",
            "每周五17点 告诉大家周末不要发版",
            "明天9点 周末计划",
            "daily at 9 plan my weekend",
            "每天9点 --remind 周末不用",
        ] {
            assert!(read(words, |_| false, |_| Fit::NoCommand).is_ok(), "{words}");
        }
    }
}
