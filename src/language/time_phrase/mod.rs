//! Parses when a schedule runs, from plain Chinese or English or from a cron expression. It does no I/O. What is
//! unclear is refused, not guessed.

mod clock;
mod cron;
mod cursor;
mod dates;
mod grammar;
mod length;
mod meaning;
mod moving;
mod reminder;
mod seam;
#[cfg(test)]
mod tests;

use jiff::ZonedDateTime;

use self::cursor::Cursor;
pub use self::moving::{Phrase, moved};
pub use self::reminder::reminder;
pub use self::seam::check_task;
use super::timing::{Rule, Timing};
use crate::base::model::Unclear;
use crate::base::segment::simplify;

const AND: &str = "和|与|及|以及|跟|还有|、|,|/|&|and";
const THROUGH: &str = "到|至|-|~|–|—|to|through|thru|till|until";
/// Words before a time that make it approximate. A schedule runs at the time itself.
const ROUGHLY: &str = "大约|大概|大致|差不多|约莫|大约是|大概是|around|roughly|approximately";
/// Filler words and marks that are skipped after a time.
const TRAILERS: &str = "的时候|各一次|一次|准时|,|. |。|!|:|;";
/// No phrase is longer, so the rest of a task need not be simplified.
const MOST_CHARS: usize = 200;

/// Parses a text, all of which must be about time.
pub fn parse(text: &str, now: &ZonedDateTime) -> Result<Timing, Unclear> {
    let folded = Folded::new(text);
    let mut cursor = Cursor(&folded.simple);
    let timing = read(&mut cursor, now);
    cursor.take("吧");
    cursor.skip(TRAILERS);
    cursor.take(".");
    if folded.typed_from(cursor).is_empty() { timing } else { Err(Unclear::NotUnderstood) }
}

/// Returns a phrase that fires only once as its date and time, and any other as it is. "In 20 minutes" would mean
/// something else each time that it is read afresh.
pub fn pinned(text: &str, now: &ZonedDateTime) -> Result<String, Unclear> {
    let [only] = &parse(text, now)?.after(now).take(2).collect::<Vec<_>>()[..] else { return Ok(text.to_owned()) };
    let exact = only.strftime(if only.second() == 0 { "%Y-%m-%d %H:%M" } else { "%Y-%m-%d %H:%M:%S" }).to_string();
    // An hour that a change of the clocks repeats has no such name.
    let first = parse(&exact, now).ok().and_then(|timing| timing.next(now));
    let is_same = first.is_some_and(|first| first.timestamp().as_second() == only.timestamp().as_second());
    Ok(if is_same { exact } else { text.to_owned() })
}

/// Splits a text into the words for a time and the task that follows them.
pub fn split(text: &str) -> Result<(&str, &str), Unclear> {
    let folded = Folded::new(text);
    let mut cursor = Cursor(&folded.simple);
    if cron::read(&mut cursor).is_none() {
        seam::time_before_task(&mut cursor)?;
    }
    let when = folded.typed_between(Cursor(&folded.simple), cursor);
    seam::skip_trailers(&mut cursor);
    Ok((when, folded.typed_from(cursor)))
}

fn read(text: &mut Cursor, now: &ZonedDateTime) -> Result<Timing, Unclear> {
    let rules = match cron::read(text) {
        Some(cron) => vec![Rule::Cron(Box::new(cron?))],
        None => grammar::groups(text).iter().map(|said| meaning::rule(said, now)).collect::<Result<_, _>>()?,
    };
    match &rules[..] {
        [] => Err(Unclear::NotUnderstood),
        rules if rules.iter().any(|rule| rule.next(now).is_none()) => Err(Unclear::NoSuchTime),
        _ => Ok(Timing(rules)),
    }
}

/// The start of a text in simplified form, which remembers how it was typed.
struct Folded<'a> {
    typed: &'a str,
    simple: String,
    /// For each byte of `simple` and for its end, the place in `typed`.
    origins: Vec<usize>,
}

impl<'a> Folded<'a> {
    fn new(typed: &'a str) -> Folded<'a> {
        let (mut simple, mut origins, mut end) = (String::new(), Vec::new(), 0);
        for (at, letter) in typed.char_indices().take(MOST_CHARS) {
            end = at + letter.len_utf8();
            match letter {
                '’' => simple.push('\''),
                '\u{feff}' | '\u{200b}' => {}
                _ if letter.is_whitespace() && simple.ends_with(' ') => {}
                _ if letter.is_whitespace() => simple.push(' '),
                _ => simple.push_str(&simplify(&typed[at..end])),
            }
            origins.resize(simple.len(), at);
        }
        origins.push(end);
        Folded { typed, simple, origins }
    }

    fn origin(&self, cursor: Cursor) -> usize {
        self.origins[self.simple.len() - cursor.0.len()]
    }

    fn typed_from(&self, cursor: Cursor) -> &'a str {
        self.typed[self.origin(cursor)..].trim()
    }

    fn typed_between(&self, from: Cursor, to: Cursor) -> &'a str {
        self.typed[self.origin(from)..self.origin(to)].trim()
    }
}
