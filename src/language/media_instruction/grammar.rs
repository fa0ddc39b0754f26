//! Parses a chain of steps, and every kind of step but cuts and stills.

use super::words::Word::{self, *};
use super::words::{Cursor, Sentence};
use super::{Format, Point, Step, cut, still};

/// The speeds for 加速一下 and 慢放, which name none.
const DEFAULT_FAST: f64 = 1.5;
const DEFAULT_SLOW: f64 = 0.5;

/// The steps that one grammar rule has read from a part of the instruction.
pub struct Clause {
    pub steps: Vec<Step>,
    /// Whether the words are surely about a clip. Those such as 快一点 or "merge it" are not, and count only beside the
    /// clip's name or a sure clause.
    pub sure: bool,
}

impl Clause {
    fn of(step: Step, sure: bool) -> Option<Clause> {
        Some(Clause { steps: vec![step], sure })
    }
}

pub fn steps(sentence: &Sentence) -> Option<Vec<Step>> {
    let rules: [fn(&mut Cursor) -> Option<Clause>; 8] =
        [still::clause, cut::clause, mute, extract, convert, compress, speed, join];
    let mut words = Cursor(&sentence.words);
    let mut steps = Vec::new();
    let mut sure = sentence.names_clip;
    while !words.0.is_empty() {
        if let Some(clause) = rules.iter().find_map(|rule| words.attempt(rule)) {
            // 压缩截图 and 合并封面 are about pictures, so only a still with a time can follow another step.
            if let [Step::Still(at, _)] = clause.steps[..]
                && !steps.is_empty()
                && (!clause.sure || at == Point::START && !sentence.words.contains(&Frame))
            {
                return None;
            }
            steps.extend(clause.steps);
            sure |= clause.sure;
        } else if !words.skip(&[And, Comma, Then]) {
            // Between steps these mean "first", "finally", "then", or the clip itself: 把这个 mp4…
            match words.next()? {
                Target(format) if format.is_still() => return None,
                Audio | Target(_) => sure = true,
                First | Last | After | Later | Dash
                    if !steps.is_empty() || words.sees(&[Speed, Trim, Keep, Join, Make]) => {}
                _ => return None,
            }
        }
    }
    // 提取音频，转成 wav is one conversion, and a lossy file in between would only harm it.
    steps.dedup_by(|next, previous| {
        let replaces = matches!((*previous, *next), (Step::Convert(Format::Mp3), Step::Convert(_)));
        if replaces {
            *previous = *next;
        }
        replaces
    });
    // Several stills, or more work on one, are for the agent.
    let goes_on_from_a_still = steps.iter().rev().skip(1).any(|step| matches!(step, Step::Still(..)));
    (sure && !steps.is_empty() && !goes_on_from_a_still).then_some(steps)
}

fn mute(words: &mut Cursor) -> Option<Clause> {
    words.skip(&[Make, To]);
    words.0 = match words.0 {
        [Mute, Audio | Sound, rest @ ..]
        | [Audio | Sound, Mute, rest @ ..]
        | [Drop, Audio | Sound, rest @ ..]
        | [Keep, Picture, Drop, Audio | Sound, rest @ ..]
        | [Keep, Picture, rest @ ..]
        | [Mute, rest @ ..] => rest,
        [Audio | Sound, Drop | Off, rest @ ..] if Cursor(rest).at_clause_end() => rest,
        _ => return None,
    };
    words.attempt(source);
    // Silencing only a part is work for the agent.
    if !words.at_clause_end() && cut::span(&mut { *words }).is_some() {
        return None;
    }
    Clause::of(Step::Mute, true)
}

/// Skips the "from" that is left of "from this video" once the words for the clip have been dropped.
fn source(words: &mut Cursor) -> Option<()> {
    words.take(&[From])?;
    (words.at_clause_end() || words.sees(&[To])).then_some(())
}

fn extract(words: &mut Cursor) -> Option<Clause> {
    words.skip(&[From]);
    match words.0 {
        [Extract | Keep, Audio | Sound, rest @ ..] => words.0 = rest,
        [Audio | Sound, Extract, rest @ ..] => words.0 = rest,
        [Audio | Sound, Keep, rest @ ..] | [Drop, Picture, rest @ ..] | [Picture, Drop, rest @ ..]
            if Cursor(rest).at_clause_end() =>
        {
            words.0 = rest
        }
        _ => return None,
    }
    words.skip(&[Off]);
    words.attempt(source);
    Clause::of(Step::Convert(Format::Mp3), true)
}

fn convert(words: &mut Cursor) -> Option<Clause> {
    let has_verb = words.skip(&[Make, Extract, Keep]);
    if matches!(words.0, [Target(format), ..] if format.is_still()) {
        return None;
    }
    if let [Target(_) | Audio | Sound, rest @ ..] | [From, Target(_), rest @ ..] | [From, rest @ ..] = words.0
        && Cursor(rest).sees(&[Make, To, Dash])
    {
        words.0 = rest;
    }
    let has_verb = words.skip(&[Make, To, Dash]) || has_verb;
    let format = match words.next()? {
        Target(format) if !format.is_still() => format,
        Audio if has_verb => Format::Mp3,
        _ => return None,
    };
    // mp3 音频, gif 动图
    words.skip(&[Audio, Target(format)]);
    words.attempt(source);
    (has_verb || words.0.is_empty()).then_some(())?;
    Clause::of(Step::Convert(format), true)
}

fn compress(words: &mut Cursor) -> Option<Clause> {
    words.skip(&[Make]);
    let verb = words.take(&[Compress, Smaller])?;
    words.skip(&[Smaller, Audio]);
    let max_bytes = words.attempt(|words| {
        words.skip(&[Comma, To, Under]);
        let count = words.number()?;
        let unit = match words.next()? {
            SizeUnit(bytes) => bytes,
            LetterM => 1e6,
            _ => return None,
        };
        words.skip(&[Under]);
        Some((count * unit).round() as u64)
    });
    Clause::of(Step::Compress { max_bytes }, verb == Compress || max_bytes.is_some())
}

fn join(words: &mut Cursor) -> Option<Clause> {
    let verb = words.take(&[Join, Merge])?;
    let names_audio = words.skip(&[Audio]);
    let together = words.skip(&[Together]);
    if !matches!(words.0, [To, Target(_), ..]) && words.skip(&[To]) {
        words.take(&[Number(1.0)]);
    }
    Clause::of(Step::Join, verb == Join || together || names_audio)
}

#[derive(Clone, Copy)]
enum Amount {
    Factor(f64),
    /// 20% or 一半, as a fraction.
    Share(f64),
}

fn speed(words: &mut Cursor) -> Option<Clause> {
    const FAST: &[Word] = &[SpeedUp, Faster];
    const SLOW: &[Word] = &[SlowDown, Slower];
    let start = words.0;
    let (mut fast, mut slow, mut absolute) = (false, false, false);
    // The parts come in any order: 速度调到两倍, 两倍速, 放慢到一半, "2x faster", "twice as fast".
    loop {
        if words.skip(FAST) {
            fast = true;
        } else if words.skip(SLOW) {
            slow = true;
        } else if words.sees(&[To]) && !matches!(words.0, [To, Target(_), ..]) {
            absolute = words.skip(&[To]);
        } else if (fast || slow) && convert(&mut { *words }).is_some()
            || !words.skip(&[Make]) && !words.skip(&[Speed, Audio])
        {
            break;
        }
    }
    let amount = words.attempt(amount);
    if amount.is_some() {
        absolute |= words.skip(&[Speed]);
        if let [To, rest @ ..] = words.0
            && Cursor(rest).sees(&[Faster, Slower])
        {
            words.0 = rest;
        }
        if !fast && !slow {
            fast = words.skip(FAST);
            slow = words.skip(SLOW);
        }
    }
    let said = |any: &[Word]| start[..start.len() - words.0.len()].iter().any(|word| any.contains(word));
    let speed = match (amount, fast, slow) {
        (_, true, true) | (None, false, false) => return None,
        (None, ..) if absolute || !words.at_clause_end() && !words.sees(&[Make]) => return None,
        (None, true, _) => DEFAULT_FAST,
        (None, ..) => DEFAULT_SLOW,
        // 快一倍 is twice as fast, although 快两倍 is too.
        (Some(Amount::Factor(1.0)), true, _) if !absolute => 2.0,
        (Some(Amount::Factor(1.0)), _, true) if !absolute => 0.5,
        (Some(Amount::Factor(factor)), _, true) if factor > 1.0 => 1.0 / factor,
        (Some(Amount::Share(share)), true, _) if !absolute && share <= 1.0 => 1.0 + share,
        (Some(Amount::Share(share)), _, true) if !absolute => 1.0 - share,
        // 把视频变成一半 may be about length or size.
        (Some(_), false, false) if !said(&[Speed, LetterX]) => return None,
        (Some(Amount::Factor(speed) | Amount::Share(speed)), ..) => speed,
    };
    Clause::of(Step::Speed(speed), amount.is_some() || said(&[SpeedUp, SlowDown]))
}

fn amount(words: &mut Cursor) -> Option<Amount> {
    let (amount, rest) = match *words.0 {
        [Double, ref rest @ ..] => (Amount::Factor(2.0), rest),
        [Half, Times, ref rest @ ..] | [Half, ref rest @ ..] => (Amount::Share(0.5), rest),
        [Number(whole), PartsOf, Number(parts), ref rest @ ..] => (Amount::Share(parts / whole), rest),
        [Number(percent), Percent, ref rest @ ..] => (Amount::Share(percent / 100.0), rest),
        [Number(whole), Times, Half, ref rest @ ..] | [Number(whole), Half, Times, ref rest @ ..] => {
            (Amount::Factor(whole + 0.5), rest)
        }
        [Number(factor), LetterX, Times, ref rest @ ..]
        | [Number(factor), Times | LetterX, ref rest @ ..]
        | [LetterX, Number(factor), ref rest @ ..]
        | [Number(factor), ref rest @ ..] => (Amount::Factor(factor), rest),
        _ => return None,
    };
    words.0 = rest;
    Some(amount)
}
