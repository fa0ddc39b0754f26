//! What follows `/cron`: a time, and then what is to be done. Pure.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::phrase;
use crate::model::{Unclear, UseSchedule};
use crate::router::names;

/// A phone turns two hyphens into a dash.
static CHECK: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[\s　])(?:--|—+|–|－－)check[\s　]+"));
static ONLY_IF_WRONG: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?i)[\s　,，;；]*(?:(?:--|—+|–|－－)quiet\b|(?:只有|只在)?(?:有|出)(?:问题|問題|异常|異常|错|錯)了?(?:时|時)?(?:才|再)",
        r"(?:告诉|告訴|通知|提醒|叫)我|(?:(?:and )?tell me )?only if something is wrong)[。.]?",
    ))
});
static REMIND: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:^|[\s　])(?:--|—+|–|－－)remind[\s　]+"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are fixed, and each is used in a test")
}

pub fn read(words: &str, is_session: impl Fn(&str) -> bool) -> Result<UseSchedule, Unclear> {
    let owned = |text: &str| Some(text.trim().to_owned());
    if let Some(reminder) = phrase::reminder(words) {
        return Ok(UseSchedule { when: owned(reminder.when), remind: owned(reminder.what), ..Default::default() });
    }
    let (when, rest) = phrase::split(words)?;
    let mut order = UseSchedule { when: owned(when), ..Default::default() };
    if let Some(flag) = REMIND.find(rest).filter(|flag| flag.start() == 0) {
        return Ok(UseSchedule { remind: owned(&rest[flag.end()..]), ..order });
    }
    let mut task = rest;
    if let Some(flag) = CHECK.find(rest) {
        (task, order.check) = (&rest[..flag.start()], owned(&rest[flag.end()..]));
    }
    let call = names::call(task, is_session);
    let task = call.as_ref().map_or(task, |call| &call.rest);
    order.session = call.as_ref().map(|call| call.name.as_str().to_owned());
    order.only_if_wrong = ONLY_IF_WRONG.is_match(task).then_some(true);
    order.prompt = owned(&ONLY_IF_WRONG.replace(task, ""));
    Ok(order)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_of_an_order_are_told_apart() {
        let read = |words| read(words, |name| name == "ops");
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
        assert_eq!(read("每天9点提醒我喝水"), Ok(UseSchedule { remind: said("喝水"), ..daily.clone() }));
        assert_eq!(read("每天9点 --remind 吃药了吗？"), Ok(UseSchedule { remind: said("吃药了吗？"), ..daily }));
    }
}
