//! Finds the web addresses that stand bare in a text.
//!
//! The rules are GitHub's, except that an address also ends at Chinese text or punctuation, before which nobody puts a
//! space. Letters of other scripts are part of it, as in `/wiki/Köln`.

use std::ops::Range;

use super::marks::is_cjk;

const BEGINNINGS: [&str; 3] = ["https://", "http://", "www."];

/// Returns the places of the addresses, in order.
pub fn addresses_in(text: &str) -> Vec<Range<usize>> {
    let mut places: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices(['h', 'H', 'w']) {
        let (before, rest) = text.split_at(at);
        let begins = |it: &&str| rest.get(..it.len()).is_some_and(|start| start.eq_ignore_ascii_case(it));
        let Some(beginning) = BEGINNINGS.into_iter().find(begins) else { continue };
        let is_in_word = before.ends_with(|it: char| it.is_ascii_alphanumeric())
            || beginning == "www." && before.ends_with(['/', '.', '@', '-', '_']);
        let has_host = rest[beginning.len()..].starts_with(|it: char| it.is_ascii_alphanumeric() || it == '[');
        if has_host && !is_in_word && places.last().is_none_or(|last| last.end <= at) {
            let address = address_at_start_of(rest);
            places.extend((address.len() > beginning.len()).then_some(at..at + address.len()));
        }
    }
    places
}

/// Returns the address without the punctuation of the sentence around it. It keeps the brackets that it has opened.
fn address_at_start_of(text: &str) -> &str {
    let mut depth = 0;
    let end = text.find(|letter: char| {
        match letter {
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ => {}
        }
        let belongs =
            letter.is_ascii_graphic() && !"<>\"`|".contains(letter) || letter.is_alphanumeric() && !is_cjk(letter);
        depth < 0 || !belongs
    });
    text[..end.unwrap_or(text.len())].trim_end_matches(['.', ',', ':', ';', '!', '?', '\'', '*', '(', '['])
}
