//! Gathers a page's words into lines, in the order in which a person reads them.

use std::mem::take;

use super::piece::Piece;

/// A gap of more than this share of the font's size is one between cells or columns.
pub const CELL_GAP: f32 = 0.9;
/// Columns of prose have lines of at least this many times the font's size.
const PROSE_WIDTH: f32 = 12.0;

/// Returns the lines, each from left to right. Columns of prose come one after the other, and all else is read across.
pub fn lines(words: Vec<Piece>) -> Vec<Vec<Piece>> {
    let across = across(words);
    let Some(gutter) = gutter(&across) else { return across };
    let (mut ordered, mut left, mut right) = (Vec::new(), Vec::new(), Vec::new());
    for line in across {
        if spans(&line, gutter) {
            ordered.extend(lines(take(&mut left)).into_iter().chain(lines(take(&mut right))).chain([line]));
            continue;
        }
        for word in line {
            if word.left < gutter { &mut left } else { &mut right }.push(word);
        }
    }
    ordered.into_iter().chain(lines(left)).chain(lines(right)).collect()
}

fn across(mut words: Vec<Piece>) -> Vec<Vec<Piece>> {
    words.sort_by(|one, other| other.middle().total_cmp(&one.middle()));
    let mut lines: Vec<Vec<Piece>> = Vec::new();
    for word in words {
        match lines.last_mut() {
            Some(line) if line[0].middle() - word.middle() < word.size.max(line[0].size) * 0.55 => line.push(word),
            _ => lines.push(vec![word]),
        }
    }
    lines.iter_mut().for_each(|line| line.sort_by(|one, other| one.left.total_cmp(&other.left)));
    lines
}

/// Words with no wide gap between them.
struct Stretch {
    left: f32,
    right: f32,
    is_prose: bool,
}

fn stretches(line: &[Piece]) -> Vec<Stretch> {
    let stretch = |words: &[Piece]| {
        let (left, right) = (words[0].left, words[words.len() - 1].right());
        Stretch { left, right, is_prose: right - left > PROSE_WIDTH * words[0].size }
    };
    line.chunk_by(|one, next| next.left - one.right() < CELL_GAP * next.size).map(stretch).collect()
}

/// Returns the x just before the second column, if enough lines are nothing but prose side by side.
fn gutter(lines: &[Vec<Piece>]) -> Option<f32> {
    let gap = |line: &Vec<Piece>| {
        let stretches = stretches(line);
        let second = stretches.get(1).filter(|_| stretches.iter().all(|stretch| stretch.is_prose))?;
        Some(second.left - CELL_GAP * line[0].size / 2.0).filter(|gutter| stretches[0].right < *gutter)
    };
    let mut gaps: Vec<f32> = lines.iter().filter_map(gap).collect();
    gaps.sort_by(f32::total_cmp);
    // The first line of a paragraph begins further right.
    (gaps.len() >= (lines.len() / 8).max(3)).then(|| gaps[gaps.len() / 8])
}

/// Tells whether a line is a heading or a table's row across the columns, which ends them.
fn spans(line: &[Piece], gutter: f32) -> bool {
    let stretches = stretches(line);
    let before = stretches.iter().filter(|stretch| stretch.left < gutter).count();
    let is_row = before > 1 && before < stretches.len() && !stretches.iter().any(|stretch| stretch.is_prose);
    is_row || stretches.iter().any(|stretch| stretch.left < gutter && gutter < stretch.right)
}
