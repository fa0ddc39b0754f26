//! Cuts a long text into pieces that each read well alone.
//!
//! Lengths are in UTF-16 units, the strictest way to count characters.

use unicode_segmentation::UnicodeSegmentation;

/// The first piece of a text, and what remains. `text` followed by `rest` is the whole, but for the fence lines added
/// at a cut in a code block, and for blank space that would have made a piece by itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub text: String,
    pub rest: String,
}

/// Cuts off the longest opening of at most `max_chars` that ends at a natural pause.
pub fn take_piece(text: &str, max_chars: usize) -> Piece {
    if reach(text, max_chars) == text.len() {
        return Piece { text: text.to_owned(), rest: String::new() };
    }
    let opens_blank = text[..reach(text, max_chars / 2)].trim().is_empty();
    let text = if opens_blank { text.trim_start() } else { text };
    if reach(text, max_chars) >= text.trim_end().len() {
        return Piece { text: text.trim_end().to_owned(), rest: String::new() };
    }

    let mut room = max_chars;
    loop {
        let cut = best_cut(text, room);
        let Some(block) = block_around(text, cut, max_chars) else { return cut_at(text, cut) };
        if cut <= block.body {
            // None of its code would be in this piece, so the whole block moves to the next.
            return cut_at(text, if text[..block.start].trim().is_empty() { cut } else { block.start });
        }
        let piece = block.cut_at(text, cut, max_chars);
        if units(&piece.text) <= max_chars {
            return piece;
        }
        room = (room - 1).min(max_chars - block.fence.len() - 1);
    }
}

fn cut_at(text: &str, cut: usize) -> Piece {
    Piece { text: text[..cut].to_owned(), rest: text[cut..].to_owned() }
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// The byte length of the longest opening that fits in `room`.
fn reach(text: &str, room: usize) -> usize {
    let mut used = 0;
    let overflows = |(_, letter): &(usize, char)| {
        used += letter.len_utf16();
        used > room
    };
    text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at)
}

/// The kinds of boundary in a text, from the worst place to cut to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pause {
    Grapheme,
    Clause,
    Sentence,
    Line,
    Paragraph,
}

/// Returns the byte offset of the best cut within `room`. It is never zero, so that every piece makes progress.
fn best_cut(text: &str, room: usize) -> usize {
    let (earliest, latest) = (reach(text, room / 2), reach(text, room));
    // Whether a grapheme ends at `latest` depends on the character after it.
    let window = &text[..text.ceil_char_boundary(latest + 1)];
    // Half of a span of code would be read as Markdown, so a cut within one is the last resort.
    let mut is_in_code = false;
    let cuts = window.grapheme_indices(true).map(|(at, letter)| {
        let cut = (at, is_in_code);
        is_in_code = !letter.ends_with('\n') && is_in_code != (letter == "`");
        cut
    });
    let cuts = cuts.filter(|&(at, _)| at > 0 && at >= earliest && at <= latest);
    let best = cuts.max_by_key(|&(at, is_in_code)| (!is_in_code, pause(&text[..at], &text[at..]), at)).map(|cut| cut.0);
    best.unwrap_or_else(|| latest.max(text.ceil_char_boundary(1)))
}

fn pause(before: &str, after: &str) -> Pause {
    const CLOSERS: [char; 11] = ['”', '’', '」', '』', '）', '》', '】', '"', '\'', ')', '*'];
    const FULL_STOPS: [char; 4] = ['。', '！', '？', '…'];

    if let Some(line) = before.strip_suffix('\n') {
        let is_blank = line.trim_end_matches([' ', '\t', '\r']).ends_with('\n');
        return if is_blank { Pause::Paragraph } else { Pause::Line };
    }
    if after.starts_with(CLOSERS) || after.starts_with(FULL_STOPS) {
        return Pause::Grapheme;
    }
    let spaced = before.ends_with([' ', '\t', '\u{3000}']);
    let words = before.strip_suffix(' ').unwrap_or(before).trim_end_matches(CLOSERS);
    // A Western stop needs the space after it, which sets it apart from the dot in 3.14 or a.rs.
    if words.ends_with(FULL_STOPS) || (spaced && words.ends_with(['.', '!', '?'])) {
        Pause::Sentence
    } else if spaced || words.ends_with(['，', '；', '：', '、']) {
        Pause::Clause
    } else {
        Pause::Grapheme
    }
}

/// A fenced code block.
struct Block<'a> {
    /// The backticks or tildes, with their indentation.
    fence: &'a str,
    language: &'a str,
    start: usize,
    body: usize,
}

/// The block that is open at `cut`, unless its fences would take up most of a piece.
fn block_around(text: &str, cut: usize, max_chars: usize) -> Option<Block<'_>> {
    let mut open: Option<Block> = None;
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if start >= cut {
            break;
        }
        match &open {
            None => open = Block::opened_by(line, start),
            Some(block) if start + line.trim_end().len() <= cut && block.is_closed_by(line) => open = None,
            Some(_) => {}
        }
        start += line.len();
    }
    open.filter(|block| block.fence.len() <= max_chars / 4)
}

impl<'a> Block<'a> {
    fn opened_by(line: &'a str, start: usize) -> Option<Self> {
        let marks = line.trim_start_matches([' ', '\t']);
        let mark = marks.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let info = marks.trim_start_matches(mark);
        (marks.len() - info.len() >= 3 && !info.contains('`')).then(|| Block {
            fence: &line[..line.len() - info.len()],
            language: info.split_whitespace().next().unwrap_or_default(),
            start,
            body: start + line.len(),
        })
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let (marks, line) = (self.fence.trim_start(), line.trim());
        line.starts_with(marks) && line.chars().all(|mark| marks.starts_with(mark))
    }

    fn cut_at(&self, text: &str, cut: usize, max_chars: usize) -> Piece {
        let (head, tail) = text.split_at(cut);
        let fence = self.fence;
        let line_break = if head.ends_with('\n') { "" } else { "\n" };
        let language = if units(self.language) <= max_chars / 4 { self.language } else { "" };
        Piece { text: format!("{head}{line_break}{fence}"), rest: format!("{fence}{language}\n{tail}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &str, max_chars: usize) -> Vec<String> {
        let (mut pieces, mut rest) = (Vec::new(), text.to_owned());
        while !rest.is_empty() {
            let piece = take_piece(&rest, max_chars);
            assert!(piece.rest.len() < rest.len(), "no progress in {rest:?} at {max_chars}");
            assert!(units(&piece.text) <= max_chars, "{:?} is over {max_chars}", piece.text);
            pieces.push(piece.text);
            rest = piece.rest;
        }
        pieces
    }

    #[test]
    fn prefers_the_strongest_pause_in_the_later_half() {
        for (text, first) in [
            ("fits", "fits"),
            ("one two three\n\nab\ncd. ef gh ij", "one two three\n\n"),
            ("one two three\nab. cd ef gh ij", "one two three\n"),
            ("a\n\nb two three. Ab cd ef gh", "a\n\nb two three. "),
            ("it holds if `a < b or c` does", "it holds if "),
            ("It is in a.rs 3.14159265", "It is in a.rs "),
            ("他说：“这一句话已经说完了。”然后，又说了很多别的话", "他说：“这一句话已经说完了。”"),
            ("一二三四五六七八九十一二，三四五六七八九十", "一二三四五六七八九十一二，"),
            ("abcdefghijklmnop👨‍👩‍👧q", "abcdefghijklmnop"),
        ] {
            assert_eq!(take_piece(text, 20).text, first);
        }
    }

    #[test]
    fn closes_and_reopens_a_code_block() {
        let text = "```rs\nlet a = 1;\n  let b = 2;\nlet c = 3;\n```\ndone";
        assert_eq!(pieces(text, 34), ["```rs\nlet a = 1;\n  let b = 2;\n```", "```rs\nlet c = 3;\n```\ndone"]);
        assert_eq!(pieces("some words\n```rs\nlet a = 1;\n```", 20), ["some words\n", "```rs\nlet a = 1;\n```"]);
    }

    #[test]
    fn blank_space_makes_no_piece() {
        assert_eq!(
            pieces(&format!("a{0}b{0}", "\n".repeat(100)), 20).iter().map(|p| p.trim()).collect::<Vec<_>>(),
            ["a", "b"]
        );
    }

    #[test]
    fn any_text_is_cut_within_the_limit_and_loses_nothing() {
        let prose = ["word ", "3.14", "句子。", "，", "\n", "\n\n", "\r\n", "👨‍👩‍👧", "e\u{301}", "\u{301}", "End. ", "𠮷"];
        // Fence lines are the only thing added, so they are made of characters that the prose lacks.
        let fences = ["\n```\n", "\n```zz\n", "\n  ~~~~\n", "`", "\n````````````\n", "\n```zzzzzzzzzzzzzzzzzzzzzzzz\n"];
        let kept = |text: &str| text.replace(|c: char| c.is_whitespace() || "`~z".contains(c), "");
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let parts = if seed % 2 == 0 { prose.to_vec() } else { [&prose[..], &fences[..]].concat() };
            let text: String = (0..random.usize(1..120)).map(|_| parts[random.usize(..parts.len())]).collect();
            let pieces = pieces(&text, random.usize(20..90));
            assert_eq!(kept(&pieces.concat()), kept(&text), "seed {seed}");
            if seed % 2 == 0 {
                assert!(!pieces.concat().contains('`'), "seed {seed}");
            }
        }
    }
}
