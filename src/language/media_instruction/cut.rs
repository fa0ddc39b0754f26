//! Parses cuts, and the times in them.

use super::grammar::Clause;
use super::words::Cursor;
use super::words::Word::*;
use super::{Format, Point, Span, Step};

pub fn clause(words: &mut Cursor) -> Option<Clause> {
    if let Some(steps) = words.attempt(both_ends) {
        return Some(Clause { steps, sure: true });
    }
    let mut verb = words.take(&[Keep, Extract, Drop, Trim, Make]);
    if verb.is_some() {
        if words.skip(&[Off]) && verb != Some(Extract) {
            verb = Some(Drop);
        }
        words.skip(&[Keep, Audio, Comma]);
    }
    if verb == Some(Trim) && words.sees(&[To]) {
        verb = Some(Keep);
    }
    let names_edge = edge(&mut { *words }).is_some();
    let (first, needs_verb) = words.attempt(span).or_else(|| match verb? {
        // 截取30秒, "trim to the first 30 seconds"
        Keep | Extract => {
            words.skip(&[To]);
            words.attempt(span).or_else(|| Some((head(duration(words)?), true)))
        }
        _ => None,
    })?;
    let second = words.attempt(|words| {
        words.skip(&[And, Comma]);
        span(words).map(|(span, _)| span)
    });
    // 把前5秒去掉, "cut the first 5 seconds off"
    let closing = words.attempt(|words| {
        let closing = words.take(&[Drop, Off, Keep, Extract])?;
        (words.at_clause_end() || closing != Drop && words.sees(&[Make])).then_some(closing)
    });
    let removes = match (verb, closing) {
        (Some(Keep | Extract), Some(Drop)) | (Some(Drop), Some(Keep | Extract)) => return None,
        (Some(Drop), _) | (_, Some(Drop | Off)) => true,
        (Some(Trim), _) => names_edge,
        // Alone, 10分钟后 is a time of day, and 前10秒静音 does not ask for a cut.
        (None | Some(Make), None) if needs_verb || words.sees(&[Mute, Drop, Sound]) => return None,
        _ => false,
    };
    let mut steps = match (removes, second) {
        (false, None) => vec![Step::Keep(first)],
        (true, None) => vec![Step::Remove(first)],
        // Only opposite edges leave each other's times as they were.
        (true, Some(second)) if is_head(first) && is_tail(second) || is_tail(first) && is_head(second) => {
            vec![Step::Remove(first), Step::Remove(second)]
        }
        (_, Some(_)) => return None,
    };
    // 提取前10秒的音频
    if !removes && words.skip(&[Audio, Sound]) {
        steps.push(Step::Convert(Format::Mp3));
        words.skip(&[Extract]);
    } else if removes && words.sees(&[Audio, Sound]) {
        return None;
    }
    Some(Clause { steps, sure: true })
}

/// Reads a cut at both ends: 前后各去掉5秒, "trim 5 seconds off both ends".
fn both_ends(words: &mut Cursor) -> Option<Vec<Step>> {
    let named_first = words.skip(&[BothEnds]);
    words.take(&[Drop, Trim])?;
    let named_second = words.skip(&[BothEnds]);
    let seconds = duration(words)?;
    words.skip(&[Off, From]);
    (named_first || named_second || words.skip(&[BothEnds]))
        .then(|| vec![Step::Remove(head(seconds)), Step::Remove(tail(seconds))])
}

/// Reads a span, and returns whether it needs a verb beside it to be about a clip.
pub fn span(words: &mut Cursor) -> Option<(Span, bool)> {
    words.attempt(range).or_else(|| words.attempt(edge).map(|span| (span, false))).or_else(|| words.attempt(open_range))
}

/// Reads a span with both its ends: 10-20秒, 从1分20秒截到结尾, "between 0:10 and 0:20".
fn range(words: &mut Cursor) -> Option<(Span, bool)> {
    let from = words.skip(&[From]);
    let start = mark(words)?;
    if words.skip(&[Start]) {
        words.skip(&[Comma]);
    }
    words.skip(&[Keep]);
    words.take(if from { &[To, Dash, And] } else { &[To, Dash] })?;
    let end = mark(words)?;
    if end.unit.is_some() && words.sees(&[Last]) && Cursor(&words.0[1..]).at_clause_end() {
        words.next();
    }
    // The 1 of 1到2分钟 borrows its unit, but the 30 of 30到1分钟 cannot.
    let point = match (start, end.point) {
        (Mark { point: Point::FromStart(count), unit: None }, Point::FromStart(limit)) => {
            Point::FromStart(end.unit.map(|unit| count * unit).filter(|&seconds| seconds < limit).unwrap_or(count))
        }
        _ => start.point,
    };
    Some((Span { start: point, end: end.point }, start.unit.is_none() && end.unit.is_none()))
}

/// Reads a span at the clip's start or end: 前30秒, 最后一分钟, 后半段, "5 seconds off the end".
fn edge(words: &mut Cursor) -> Option<Span> {
    let (side, seconds) = match words.take(&[First, Start, Last, After]) {
        Some(side) => {
            let unit_alone = |words: &mut Cursor| if let TimeUnit(unit) = words.next()? { Some(unit) } else { None };
            (side, words.attempt(duration).or_else(|| words.attempt(unit_alone)))
        }
        None => {
            let seconds = duration(words)?;
            words.take(&[Off, From])?;
            (words.take(&[First, Start, Last])?, Some(seconds))
        }
    };
    match (side, seconds) {
        (First | Start, Some(seconds)) => Some(head(seconds)),
        (_, Some(seconds)) => Some(tail(seconds)),
        (First | Start, None) => words.take(&[Half]).map(|_| Span { start: Point::START, end: Point::Middle }),
        (_, None) => words.take(&[Half]).map(|_| Span { start: Point::Middle, end: Point::END }),
    }
}

/// Reads a span that is given from or up to one point: 从第10秒开始, 从10秒起截取5秒, 30秒以后, 20秒之前.
fn open_range(words: &mut Cursor) -> Option<(Span, bool)> {
    if words.skip(&[Before]) {
        return Some((head(duration(words)?), true));
    }
    if words.skip(&[Later]) {
        return Some((Span { start: Point::FromStart(duration(words)?), end: Point::END }, true));
    }
    let from = words.attempt(|words| words.take(&[Start]).and_then(|_| words.take(&[To, From]))).is_some()
        || words.skip(&[From]);
    let start = mark(words).filter(|mark| mark.unit.is_some())?.point;
    let side = words.take(&[First, Start, After, Later, Before]);
    if matches!(side, Some(First | Before)) {
        return Some((Span { start: Point::START, end: start }, true));
    }
    (from || side.is_some()).then_some(())?;
    let length = words.attempt(|words| {
        words.skip(&[Comma, After, Later, Keep, Extract, For]);
        duration(words)
    });
    let end = match (start, length) {
        (Point::FromStart(at), Some(length)) => Point::FromStart(at + length),
        (Point::FromEnd(at), Some(length)) => Point::FromEnd(at - length),
        _ => Point::END,
    };
    Some((Span { start, end }, !from && side != Some(Start)))
}

#[derive(Clone, Copy)]
struct Mark {
    point: Point,
    /// The first unit named, in seconds.
    unit: Option<f64>,
}

fn mark(words: &mut Cursor) -> Option<Mark> {
    let side = words.take(&[First, Start, Last]);
    words.skip(&[Nth]);
    let (point, unit) = match (side, words.attempt(time)) {
        (None, Some((seconds, unit))) => (Point::FromStart(seconds), Some(unit)),
        (None, None) => (Point::FromStart(words.number()?), None),
        (Some(First | Start), None) => (Point::START, None),
        (Some(First | Start), Some(_)) => return None,
        (Some(_), None) => (Point::END, None),
        (Some(_), Some((seconds, unit))) => (Point::FromEnd(seconds), Some(unit)),
    };
    Some(Mark { point, unit })
}

pub fn duration(words: &mut Cursor) -> Option<f64> {
    time(words).map(|(seconds, _)| seconds)
}

/// Reads a time such as 1:20, 1分20秒, 1分20, 一分半 or 半分钟. Returns the seconds, and the first unit.
fn time(words: &mut Cursor) -> Option<(f64, f64)> {
    if let [Clock(seconds), rest @ ..] = words.0 {
        words.0 = rest;
        words.take(&[TimeUnit(1.0)]);
        return Some((*seconds, 1.0));
    }
    let (mut seconds, first_unit) = quantity(words)?;
    let mut unit = first_unit;
    while let Some((more, smaller)) = words.attempt(|words| {
        words.take(&[And]);
        quantity(words).filter(|&(more, smaller)| smaller < unit && more < unit)
    }) {
        seconds += more;
        unit = smaller;
    }
    let (more, rest) = match words.0 {
        [Half, rest @ ..] => (unit / 2.0, rest),
        [Number(count), rest @ ..] if unit >= 60.0 => (count * unit / 60.0, rest),
        rest => (0.0, rest),
    };
    // In 前一分钟两倍速 the number belongs to the next step.
    if !Cursor(rest).sees(&[Times, LetterX, Percent, Speed]) {
        words.0 = rest;
        seconds += more;
    }
    Some((seconds, first_unit))
}

fn quantity(words: &mut Cursor) -> Option<(f64, f64)> {
    let count = match (words.number(), words.take(&[Half])) {
        (None, None) => return None,
        (whole, half) => whole.unwrap_or(0.0) + half.map_or(0.0, |_| 0.5),
    };
    let unit = match words.next()? {
        TimeUnit(seconds) => seconds,
        LetterM => 60.0,
        _ => return None,
    };
    Some((count * unit, unit))
}

fn head(seconds: f64) -> Span {
    Span { start: Point::START, end: Point::FromStart(seconds) }
}

fn tail(seconds: f64) -> Span {
    Span { start: Point::FromEnd(seconds), end: Point::END }
}

fn is_head(span: Span) -> bool {
    span.start == Point::START
}

fn is_tail(span: Span) -> bool {
    matches!(span.start, Point::FromEnd(_)) && span.end == Point::END
}
