//! Recognises a message that asks for a reminder and nothing else, so that no agent is needed.

use super::cursor::Cursor;
use super::{Folded, TRAILERS, grammar, seam};
use crate::base::segment::simplify;

const POLITE: &str = "请|请你|麻烦|麻烦你|帮我|记得|到时|到时候|please|pls|,";
const REMIND: &str = "提醒我|提醒一下我|提醒下我|叫我|喊我|remind me";
const THANKS: [&str; 5] = ["谢谢", "謝謝", "多谢", " thanks", " please"];
const MOST_CHARS: usize = 60;
/// Words that show a condition, a question or a second request, so that something has to be found out or done.
const NEEDS_AN_AGENT: &str = "如果|要是|假如|若|的话|一旦|除非|哪|什么|啥|多少|几个|是否|有没有|是不是|怎么|为何|吗|呢|?|,|;|。|\
    顺便|然后|并|同时|另外|帮我|给我|告诉我|附上|带上|天气|新闻|最新|结果|进度|情况|状态|今天的|当天的|的功能|的脚本|这个|那个|这件|上面|刚才|\
    if|when|whether|unless|what|which|how|why|who|where|then|also|and|weather|news|latest|status|today's|this|that|it";

/// The time phrase and the text of a plain reminder, both as they were typed.
#[derive(Debug, PartialEq)]
pub struct Reminder<'a> {
    pub when: &'a str,
    pub what: &'a str,
}

/// Reads a reminder such as 20分钟后提醒我喝水, 提醒我明早9点开会 or "remind me to stretch in an hour".
pub fn reminder(text: &str) -> Option<Reminder<'_>> {
    let text = text.trim().trim_end_matches(['。', '.', '!', '！', '~', '～']);
    let text = THANKS.iter().find_map(|thanks| text.strip_suffix(thanks)).unwrap_or(text);
    let text = text.trim_end_matches([' ', ',', '，', '吧']);
    if text.chars().nth(super::MOST_CHARS / 2).is_some() || text.contains('\n') {
        return None;
    }
    let folded = Folded::new(text);
    let time = |cursor: &mut Cursor| {
        let start = *cursor;
        let groups = seam::time_before_task(cursor).ok()?;
        let when = folded.typed_between(start, *cursor);
        groups.iter().all(grammar::Said::has_time).then_some(when)
    };
    let mut cursor = Cursor(&folded.simple);
    cursor.skip(POLITE);
    let before = cursor.attempt(time);
    cursor.skip(TRAILERS);
    cursor.skip(POLITE);
    cursor.need(REMIND)?;
    cursor.skip("一下|一次|一声");
    // The 约 of 提醒我约中午吃饭 may be "arrange" as well as "about".
    let is_sure = |when: &&str| !simplify(when).replace("大约", "").contains('约');
    let between = before.or_else(|| cursor.attempt(|cursor| time(cursor).filter(is_sure)));
    seam::skip_trailers(&mut cursor);
    let is_announced = cursor.take("to|about|that");
    let (when, end) = match between {
        Some(when) => (when, Cursor("")),
        None if is_announced => cursor.0.match_indices(' ').find_map(|(at, _)| {
            let mut rest = Cursor(&cursor.0[at..]);
            time(&mut rest).filter(|_| rest.0.is_empty()).map(|when| (when, Cursor(&cursor.0[at..])))
        })?,
        None => return None,
    };
    let (what, simple) = (folded.typed_between(cursor, end), end.since(cursor));
    let is_plain = !what.is_empty() && what.chars().count() <= MOST_CHARS && !cursor.sees("们|的|of");
    (is_plain && !needs_an_agent(simple) && seam::check_task(when, what).is_ok()).then_some(Reminder { when, what })
}

fn needs_an_agent(what: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let mut starts = what.char_indices().filter(|&(at, c)| !(is_letter(c) && what[..at].ends_with(is_letter)));
    starts.any(|(at, _)| Cursor(&what[at..]).sees(NEEDS_AN_AGENT))
}
