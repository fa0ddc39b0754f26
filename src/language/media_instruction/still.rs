//! Parses a request for a still frame.

use super::grammar::Clause;
use super::words::Cursor;
use super::words::Word::{self, *};
use super::{Format, Point, Step, cut};

/// Reads 第8秒截个图, 截一张1分20秒的图, 最后一帧, 封面 or "screenshot at 0:08". The parts come in any order.
///
/// Developers also ask the agent for screenshots and covers, and speak of pictures that they sent. So the clause is
/// sure only with a time, or with a word that belongs to video.
pub fn clause(words: &mut Cursor) -> Option<Clause> {
    let (mut said, mut moment, mut format) = (Vec::new(), None, Format::Jpg);
    loop {
        if let Some(found) = words.attempt(|words| self::moment(words).filter(|_| moment.is_none())) {
            moment = Some(found);
        } else if let [Target(picture @ (Format::Jpg | Format::Png)), rest @ ..] = words.0 {
            (format, words.0) = (*picture, rest);
            said.push(Image);
        } else if let Some(word) = words.take(&[Keep, Extract, Make, To, From, At, Image, Frame, Cover, Picture]) {
            said.push(word);
        } else if !matches!(words.0, [Comma, Make | To | Target(Format::Jpg | Format::Png) | Keep, ..]) {
            break;
        } else {
            words.next();
        }
    }
    let has = |any: &[Word]| said.iter().any(|word| any.contains(word));
    let (at, sure) = match moment {
        Some(Moment::Exact(at)) if has(&[Image, Frame, Cover, Picture]) => (at, true),
        // 截取10秒画面 asks for ten seconds.
        Some(Moment::Time(at)) if has(&[Image, Frame, Cover]) => (at, true),
        Some(Moment::Edge(at)) if has(&[Frame, Cover]) => (at, true),
        Some(Moment::Edge(at)) if has(&[Image]) && has(&[Keep, Extract]) => (at, at == Point::Middle),
        // 做个封面 asks for a design.
        None if has(&[Cover]) && (has(&[Keep, Extract]) || !has(&[Make, To, At])) => (Point::START, true),
        None if has(&[Image, Frame]) && has(&[Keep]) => (Point::START, false),
        _ => return None,
    };
    Some(Clause { steps: vec![Step::Still(at, format)], sure })
}

enum Moment {
    /// 第8秒 or 0:08, which cannot be a length.
    Exact(Point),
    Time(Point),
    Edge(Point),
}

fn moment(words: &mut Cursor) -> Option<Moment> {
    let side = words.take(&[First, Start, Last, Middle]);
    let is_exact = words.skip(&[Nth]) || matches!(words.0, [Clock(_), ..]);
    Some(match (side, words.attempt(cut::duration), is_exact) {
        (None, Some(seconds), true) => Moment::Exact(Point::FromStart(seconds)),
        (None, Some(seconds), false) => Moment::Time(Point::FromStart(seconds)),
        (Some(Last), Some(seconds), true) => Moment::Exact(Point::FromEnd(seconds)),
        (Some(First | Start), None, false) => Moment::Edge(Point::START),
        (Some(Last), None, false) => Moment::Edge(Point::END),
        (Some(Middle), None, false) => Moment::Edge(Point::Middle),
        _ => return None,
    })
}
