//! Finds where a time phrase ends and the task begins.

use super::cursor::Cursor;
use super::grammar::{self, EXCEPT, EXCEPTED, ONLY, Said};
use super::{AND, Folded, THROUGH, TRAILERS, Unclear};
use crate::base::segment::{jieba, simplify};

/// How far into a word of the task a phrase may have read.
const MOST_OVERLAP: usize = 3;

pub fn time_before_task(text: &mut Cursor) -> Result<Vec<Said>, Unclear> {
    let start = *text;
    let mut groups = grammar::groups(text);
    if let Some((shorter, word)) = word_cut(start, *text) {
        if !shorter.ends_with(' ') {
            return Err(Unclear::CutsWord(word.to_owned()));
        }
        groups = grammar::groups(&mut Cursor(shorter));
        text.0 = &start.0[shorter.trim_end().len()..];
    }
    if groups.is_empty() || goes_on(*text) { Err(Unclear::NotUnderstood) } else { Ok(groups) }
}

pub fn skip_trailers(text: &mut Cursor) {
    while !text.sees("一次性") && text.take(TRAILERS) {}
}

/// Detects a phrase that ends inside a word of the task. Returns the shorter phrase and that word: 9点 and 半导体.
fn word_cut<'a>(start: Cursor<'a>, end: Cursor<'a>) -> Option<(&'a str, &'a str)> {
    let phrase = &start.0[..start.0.len() - end.0.len()];
    if end.is_at_break() {
        return None;
    }
    let last_letters = phrase.char_indices().rev().take(MOST_OVERLAP).take_while(|(_, letter)| !letter.is_ascii());
    last_letters.map(|(at, _)| start.0.split_at(at)).find_map(|(shorter, rest)| {
        let mut text = Cursor(shorter);
        let groups = grammar::groups(&mut text);
        (text.0.trim().is_empty() && groups.last()?.has_time()).then_some(())?;
        let first_word = |text: &'a str| jieba().cut(text, false).first().map(|token| token.word);
        let word = first_word(rest)?;
        // In 20分开会, the 开会 outlasts the 分开.
        let least = if shorter.ends_with(' ') { 1 } else { first_word(end.0)?.len() };
        (shorter.len() + word.len() >= phrase.len() + least).then_some((shorter, word))
    })
}

/// Whether what follows a phrase qualifies it in a way that the grammar does not know. Cutting there would be a guess.
fn goes_on(mut rest: Cursor) -> bool {
    const QUALIFIERS: &str = "前|之前|以前|后|之后|以后|多|除|直到|持续|连续|节假日|法定|北京时间|except|unless|until|starting|\
        utc|gmt|est|edt|pst|pdt|cst|cet|jst";
    const OTHER_WORDS: &str = "前往|前后|前端|前台|后端|后台|多喝|多吃|多看";
    if rest.0.starts_with(|c: char| c.is_ascii_digit()) {
        return true;
    }
    rest.skip(",|(");
    if rest.sees(QUALIFIERS) && !rest.sees(OTHER_WORDS) {
        return true;
    }
    let is_joined = rest.take(AND) || rest.take(THROUGH) || rest.take("或|或者|开始|起|or|for|from");
    let is_a_number = { rest }.digits().is_some() || { rest }.length().is_some();
    let groups = grammar::groups(&mut rest);
    is_joined && (is_a_number || !groups.is_empty()) || groups.iter().any(|said| said.step.is_some())
}

/// Refuses a task that narrows the days of a schedule that repeats, since it would run on all of them.
pub fn check_task(when: &str, task: &str) -> Result<(), Unclear> {
    let groups = grammar::groups(&mut Cursor(&Folded::new(when).simple));
    // A line of cron has no groups.
    if !groups.is_empty() && !groups.iter().any(Said::recurs) {
        return Ok(());
    }
    let has_days = groups.iter().any(|said| said.days.is_some());
    let (task, is_letter) = (simplify(task), |c: char| c.is_ascii_alphabetic());
    for (at, letter) in task.char_indices().filter(|(_, letter)| letter.is_alphanumeric()) {
        let (before, start) = (&task[..at], Cursor(&task[at..]));
        if is_letter(letter) && before.ends_with(is_letter) {
            continue;
        }
        // A space parts clauses in Chinese, but only words in English.
        let before = if letter.is_ascii() { before.trim_end_matches(' ') } else { before };
        let begins_clause = before.is_empty() || before.ends_with(|c| c == ' ' || is_mark(c));
        let mut text = start;
        if text.attempt(|text| days_narrowed(text, begins_clause, has_days)).is_some()
            || begins_clause && text.attempt(dates_narrowed).is_some()
        {
            return Err(Unclear::TimeInTask(text.since(start).to_owned()));
        }
    }
    Ok(())
}

fn is_mark(letter: char) -> bool {
    ",;。!?()\n".contains(letter)
}

fn ends_clause(text: Cursor) -> bool {
    let rest = text.0.trim_start_matches([' ', '.', '了', '吧', '哦']);
    rest.is_empty() || rest.starts_with(is_mark)
}

/// Reads words that restrict the weekdays: 周末不用, 仅工作日, 周一到周五, "except on Sundays".
fn days_narrowed(text: &mut Cursor, begins_clause: bool, has_days: bool) -> Option<()> {
    let is_announced = text.take(EXCEPT) || text.take(ONLY);
    let start = *text;
    let count = text.weekdays().map(|days| days.len()).or_else(|| text.pick(&[("节假日|假日|假期|holidays", 1)]))?;
    let days = text.since(start);
    if text.sees("的|'s") {
        return None;
    }
    text.skip("就|都|也|则");
    let is_closed = !text.sees("别忘|不要忘") && (text.take(EXCEPTED) || text.take("别|不看|不做|才|only|off"));
    if is_closed {
        text.skip("跑|发|看|做|管|提醒|通知|执行|运行|我");
    }
    let is_a_range = !has_days && (count > 1 || days.ends_with("days"));
    // "Plan my weekend" is a task.
    let is_a_noun = matches!(days, "周末" | "weekend");
    let ends = ends_clause(*text);
    ((is_announced || is_closed) && (begins_clause || ends) || is_a_range && (begins_clause || ends && !is_a_noun))
        .then_some(())
}

/// Reads words that restrict the dates: 从明天开始, 连续三天.
fn dates_narrowed(text: &mut Cursor) -> Option<()> {
    let is_announced = text.sees("从|自|starting");
    let groups = grammar::groups(text);
    let said = groups.first()?;
    (said.from.is_some() && is_announced || (said.from.is_some() || said.lasts.is_some()) && ends_clause(*text))
        .then_some(())
}
