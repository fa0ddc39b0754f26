//! Cuts a document into overlapping chunks, and puts them together again.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::base::text::Lang;
use crate::library::extract::Section;
use crate::store::Chunk;

const MOST_CHARS: usize = 450;
const OVERLAP_CHARS: usize = 64;

/// Returns the chunks, and the document's length in characters. No chunk spans two sections.
pub fn split(sections: &[Section]) -> (Vec<Chunk>, usize) {
    let (mut chunks, mut start) = (Vec::new(), 0);
    for section in sections {
        let (mut rest, mut overlap) = (section.text.trim(), 0);
        while overlap < rest.len() {
            let text = &rest[..end_of_chunk(rest)];
            chunks.push(Chunk { start, overlap, place: section.place.clone(), text: text.to_owned() });
            start += text[overlap..].chars().count();
            let next = start_of_overlap(text);
            (rest, overlap) = (&rest[next..], text.len() - next);
        }
    }
    (chunks, start)
}

/// Returns where the first chunk ends: after the last line, else sentence, else clause or word that ends in the chunk's
/// second half.
fn end_of_chunk(text: &str) -> usize {
    let Some(most) = offset_of(text, MOST_CHARS) else { return text.len() };
    let half = offset_of(text, MOST_CHARS / 2).unwrap_or_default();
    let after_last = |is_mark: fn(char) -> bool| {
        text[half..most].rmatch_indices(is_mark).next().map(|(at, mark)| half + at + mark.len())
    };
    let after_sentence =
        || text[..most].split_sentence_bound_indices().last().map(|(at, _)| at).filter(|at| *at > half);
    after_last(|letter| letter == '\n')
        .or_else(after_sentence)
        .or_else(|| after_last(|letter| letter.is_whitespace() || "，；、".contains(letter)))
        .unwrap_or(most)
}

/// Returns where the overlap with the next chunk begins. It splits no word of Latin letters and no number, unless that
/// is very long.
fn start_of_overlap(chunk: &str) -> usize {
    let start = chunk.char_indices().nth_back(OVERLAP_CHARS - 1).map_or(0, |(at, _)| at);
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric();
    let rest_of_word = chunk[start..].find(|letter| !is_in_word(letter)).filter(|length| *length < OVERLAP_CHARS / 2);
    start + rest_of_word.filter(|_| chunk[..start].ends_with(is_in_word)).unwrap_or(0)
}

fn offset_of(text: &str, chars: usize) -> Option<usize> {
    text.char_indices().nth(chars).map(|(at, _)| at)
}

/// Returns the document's characters in the range `chars`, with a label such as `[page 3]` before each place.
pub fn join(chunks: &[Chunk], chars: Range<usize>, lang: Lang) -> String {
    let mut text = String::new();
    for chunk in chunks {
        let new = (chunk.start..).zip(chunk.text.get(chunk.overlap..).unwrap_or_default().chars());
        let part: String = new.filter(|(at, _)| chars.contains(at)).map(|(_, letter)| letter).collect();
        if !part.is_empty() && (text.is_empty() || chunk.overlap == 0) {
            text += if text.is_empty() { "" } else { "\n\n" };
            text.extend(chunk.place.describe(lang).map(|place| format!("[{place}]\n")));
        }
        text += &part;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::extract::Place;

    fn split_text(text: &str) -> Vec<Chunk> {
        split(&[Section { place: Place::Whole, text: text.to_owned() }]).0
    }

    #[test]
    fn a_chunk_ends_at_the_best_break_in_its_second_half() {
        for (mark, worse) in [("\n", "。"), ("。", "，"), ("，", "字")] {
            let first = "字".repeat(300) + mark;
            let chunks = split_text(&format!("{first}{}{worse}{}", "文".repeat(99), "本".repeat(99)));
            assert_eq!(chunks[0].text, first);
            assert_eq!(chunks[1].text[..chunks[1].overlap], "字".repeat(63) + mark);
        }
        assert_eq!(split_text(&format!("标题\n{}", "字".repeat(600)))[0].text.chars().count(), MOST_CHARS);
    }

    #[test]
    fn an_overlap_begins_between_words() {
        let chunks = split_text(&"extraordinary ".repeat(99));
        assert!(chunks.iter().all(|chunk| chunk.text.split_whitespace().all(|word| word == "extraordinary")));
    }

    #[test]
    fn any_text_comes_back_whole_from_chunks_of_bounded_size() {
        let mut random = fastrand::Rng::with_seed(1);
        let parts = ["字", "word ", "。", ". ", "\n", "\r\n", "👨‍👩‍👧", &"x".repeat(700), &" ".repeat(500)];
        for length in 0..120 {
            let text: String = (0..length).map(|_| parts[random.usize(..parts.len())]).collect();
            let (chunks, chars) = split(&[Section { place: Place::Whole, text: text.clone() }]);
            assert!(chunks.iter().all(|chunk| chunk.text.chars().count() <= MOST_CHARS));
            assert_eq!((&*join(&chunks, 0..chars, Lang::En), chars), (text.trim(), text.trim().chars().count()));
        }
    }

    #[test]
    fn a_stretch_names_its_pages() {
        let page = |number, text: &str| Section { place: Place::Page(number), text: text.to_owned() };
        let (chunks, _) = split(&[page(1, "一二三"), page(2, " \n"), page(3, "四五六"), page(4, "七")]);
        assert_eq!(join(&chunks, 1..5, Lang::En), "[page 1]\n二三\n\n[page 3]\n四五");
    }
}
