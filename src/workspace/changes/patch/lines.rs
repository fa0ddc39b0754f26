//! Decides what is shown of a diff's lines: no secrets, the changed places of a long line, and marks for what cannot be
//! seen.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

use super::places::places;
use crate::base::model::Sign;
use crate::base::redact::{MASK, redact};

/// The longest line that is shown whole. All lengths here count characters.
const LONGEST_LINE: usize = 300;
/// How much is shown of a longer line that has not changed.
const OPENING_OF_CONTEXT: usize = 100;
/// How much is shown on each side of a changed place.
const MARGIN: usize = 30;
const MOST_PLACES: usize = 8;
const DEEPEST_INDENT: usize = 40;

/// Returns what is shown of each line of a block, whose added lines take the place of its removed ones. The lines come
/// with their endings. They are masked before they are cut, as half of a secret would not be recognised.
pub fn shown(block: &[(Sign, &str)], deadline: Instant) -> Vec<String> {
    let masked = masked_and_marked(block);
    let side = |wanted: Sign| -> String {
        let lines = block.iter().zip(&masked).filter(|((sign, _), _)| *sign == wanted);
        lines.flat_map(|(_, line)| [line, "\n"]).collect()
    };
    let is_long = |line: &String| line.chars().nth(LONGEST_LINE).is_some();
    let found = match masked.iter().any(is_long) {
        true => places(side(Sign::Removed).as_bytes(), side(Sign::Added).as_bytes(), deadline),
        false => Default::default(),
    };
    let mut starts = [0, 0];
    let show = |((sign, _), line): (&(Sign, &str), &String)| {
        let side = usize::from(*sign == Sign::Added);
        let start = starts[side];
        starts[side] += if *sign == Sign::Kept { 0 } else { line.len() + 1 };
        spelled_out(&match sign {
            _ if !is_long(line) => line.clone(),
            Sign::Kept => opening(line, OPENING_OF_CONTEXT),
            Sign::Added | Sign::Removed => excerpt(line, within(line, start, &found[side])),
        })
    };
    block.iter().zip(&masked).map(show).collect()
}

/// Returns the mark that stands for a character which cannot be seen or drawn.
pub fn code_point(letter: char) -> String {
    format!("‹U+{:04X}›", u32::from(letter))
}

/// Returns the lines masked and without the white space at their ends. Where that is all that tells a line from one on
/// the other side, it is written in marks.
fn masked_and_marked(block: &[(Sign, &str)]) -> Vec<String> {
    let mut tails: HashMap<&str, [Vec<&str>; 2]> = HashMap::new();
    for (sign, line) in block.iter().filter(|(sign, _)| *sign != Sign::Kept) {
        let (text, tail) = line.split_at(line.trim_end().len());
        tails.entry(text).or_default()[usize::from(*sign == Sign::Added)].push(tail);
    }
    let mut counts: HashMap<(&str, usize), usize> = HashMap::new();
    let mark = |(sign, line): &(Sign, &'_ str)| -> String {
        let (text, tail) = line.split_at(line.trim_end().len());
        let side = usize::from(*sign == Sign::Added);
        // A text that comes several times is compared with its twins in their order.
        let twin = tails.get_key_value(text).and_then(|(text, tails)| {
            let count = counts.entry((text, side)).or_default();
            *count += 1;
            tails[1 - side].get(*count - 1)
        });
        redact(text) + &twin.map(|twin| marks(tail, twin)).unwrap_or_default()
    };
    block.iter().map(mark).collect()
}

/// Returns the marks for a line's trailing white space and its ending, each only if the twin's is different.
fn marks(tail: &str, twin: &str) -> String {
    let [(blanks, ending), (twins_blanks, twins_ending)] =
        [tail, twin].map(|tail| tail.split_at(tail.trim_end_matches(['\r', '\n']).len()));
    let blank = |letter| match letter {
        ' ' => "·".to_owned(),
        '\t' => "→".to_owned(),
        _ => code_point(letter),
    };
    let blanks: String = if blanks == twins_blanks { String::new() } else { blanks.chars().map(blank).collect() };
    let ending = match ending {
        _ if ending == twins_ending => "",
        "" => "‹EOF›",
        "\n" => "‹LF›",
        "\r" => "‹CR›",
        _ => "‹CRLF›",
    };
    blanks + ending
}

/// Returns the changed places of the line that begins at `start` of its side, as ranges of that line. Where none
/// shows, it is a secret that has changed, so they are the masks.
fn within(line: &str, start: usize, places: &[Range<usize>]) -> Vec<Range<usize>> {
    let from_here = &places[places.partition_point(|place| place.end < start)..];
    let own = from_here.iter().take_while(|place| place.start <= start + line.len()).map(|place| {
        line.floor_char_boundary(place.start.saturating_sub(start))..line.ceil_char_boundary(place.end - start)
    });
    let own: Vec<_> = own.collect();
    if own.is_empty() { line.match_indices(MASK).map(|(at, _)| at..at + MASK.len()).collect() } else { own }
}

/// Returns a long line's indentation and its changed places, with `…` for each part that is left out. The number of
/// further places follows, as in `‹+3›`.
fn excerpt(line: &str, places: Vec<Range<usize>>) -> String {
    if places.first().is_none_or(|place| place.len() == line.len()) {
        return opening(line, LONGEST_LINE);
    }
    let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
    let (first, further) = places.split_at(places.len().min(MOST_PLACES));
    // A place that is longer than its share loses its middle.
    let reach = LONGEST_LINE / first.len() / 2;
    let ends = first.iter().flat_map(|place| {
        [
            before(line, place.start, MARGIN)..after(line, place.start, reach).min(place.end),
            before(line, place.end, reach).max(place.start)..after(line, place.end, MARGIN),
        ]
    });
    let mut parts: Vec<_> = ends.collect();
    parts.sort_by_key(|part| part.start);
    let mut copied = indent.min(DEEPEST_INDENT);
    let mut shown = line[..copied].to_owned();
    for part in parts {
        if part.start > copied {
            shown.push('…');
        }
        shown += line.get(part.start.max(copied)..part.end).unwrap_or_default();
        copied = copied.max(part.end);
    }
    if copied < line.len() {
        shown.push('…');
    }
    match further.iter().filter(|place| place.end > copied).count() {
        0 => shown,
        count => format!("{shown} ‹+{count}›"),
    }
}

fn opening(line: &str, length: usize) -> String {
    format!("{}…", &line[..after(line, 0, length)])
}

/// Returns the position that is `count` characters before `at`, or the line's start.
fn before(line: &str, at: usize, count: usize) -> usize {
    line[..at].char_indices().rev().take(count).last().map_or(at, |(at, _)| at)
}

/// Returns the position that is `count` characters after `at`, or the line's end.
fn after(line: &str, at: usize, count: usize) -> usize {
    line[at..].char_indices().nth(count).map_or(line.len(), |(length, _)| at + length)
}

/// Writes a mark for each character that draws nothing, looks like a space, or turns the text round.
fn spelled_out(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for letter in line.chars() {
        let is_hidden = letter.is_control() && letter != '\t'
            || matches!(letter, '\u{a0}' | '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
            || matches!(letter, '\u{2028}'..='\u{202f}' | '\u{2060}'..='\u{2069}');
        if is_hidden { shown += &code_point(letter) } else { shown.push(letter) }
    }
    shown
}
