//! Matches the words of a search against a text, whatever their case, accents, width and Unicode normal form.

use std::ops::Range;

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::base::text::clip;

const CHARS_BEFORE: usize = 20;
const EXCERPT_CHARS: usize = 140;
/// What each ASCII character folds to.
const ASCII: [Option<u8>; 128] = ascii_table(true);
const ASCII_WITHOUT_PUNCTUATION: [Option<u8>; 128] = ascii_table(false);

/// A text in pieces, of which the second, the fourth and so on are matches.
#[derive(Debug, PartialEq, Serialize)]
pub struct Marked(Vec<String>);

/// The folded words of a search. A text matches if it has them all.
pub struct Words {
    words: Vec<String>,
    /// The same words without their punctuation.
    bare: Vec<String>,
}

impl Words {
    /// Returns `None` for a query that has no word.
    pub fn parse(query: &str) -> Option<Words> {
        let words: Vec<String> = fold(query).split_whitespace().map(str::to_owned).collect();
        let bare = words.iter().map(|word| word.replace(|letter: char| letter.is_ascii_punctuation(), "")).collect();
        (!words.is_empty()).then_some(Words { words, bare })
    }

    pub fn are_in(&self, text: &str) -> bool {
        let folded = fold(text);
        self.words.iter().all(|word| folded.contains(word))
    }

    /// Returns false if the words are neither in a stored text nor in what its Markdown shows. It parses nothing.
    ///
    /// Markdown's marks and JSON's escapes are ASCII punctuation, so that is ignored. Only a link's target and an
    /// entity put other characters into the middle of a phrase.
    pub fn may_be_in(&self, stored: &str) -> bool {
        let folded = fold_with(stored, &ASCII_WITHOUT_PUNCTUATION);
        self.bare.iter().all(|word| folded.contains(word))
            || (stored.contains("](") || stored.contains("][") || stored.contains('&') && stored.contains(';'))
                && self.bare.iter().all(|word| word.chars().all(|letter| !is_han(letter) || folded.contains(letter)))
    }

    /// Returns an excerpt on one line that begins shortly before the first match.
    pub fn excerpt(&self, text: &str) -> Marked {
        let first = self.places_in(text).first().map_or(0, |place| place.start);
        let start = text[..first].grapheme_indices(true).nth_back(CHARS_BEFORE).map_or(0, |(at, _)| at);
        self.mark(&format!("{}{}", if start > 0 { "…" } else { "" }, clip(&text[start..], EXCERPT_CHARS)))
    }

    pub fn mark(&self, text: &str) -> Marked {
        let inner = self.places_in(text).into_iter().flat_map(|place| [place.start, place.end]);
        let cuts: Vec<usize> = [0].into_iter().chain(inner).chain([text.len()]).collect();
        Marked(cuts.windows(2).map(|cut| text[cut[0]..cut[1]].to_owned()).collect())
    }

    /// Returns where the words are, in order and apart. A place never splits a letter from its accents.
    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        // Each byte of the folded text has the place of the letter that it came from.
        let (mut folded, mut origins) = (String::new(), Vec::new());
        for (at, letter) in text.grapheme_indices(true) {
            folded += &fold(letter);
            origins.resize(folded.len(), at..at + letter.len());
        }
        let matches = self.words.iter().flat_map(|word| folded.match_indices(word));
        let mut places: Vec<_> =
            matches.map(|(at, word)| origins[at].start..origins[at + word.len() - 1].end).collect();
        places.sort_by_key(|place| place.start);
        places.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        places
    }
}

/// Returns the text decomposed, in one case, and without the accents of European scripts.
fn fold(text: &str) -> String {
    fold_with(text, &ASCII)
}

/// Folds the text, taking the folded form of ASCII from `ascii`. A search folds all of history, so the commonest
/// characters skip Unicode's tables.
fn fold_with(text: &str, ascii: &[Option<u8>; 128]) -> String {
    let (mut folded, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    let push_ascii = |folded: &mut Vec<u8>, byte: u8| {
        if let Some(byte) = ascii[usize::from(byte)] {
            folded.push(byte);
        }
    };
    loop {
        rest = match rest {
            [] => return String::from_utf8(folded).unwrap_or_default(),
            [byte @ 0..=0x7F, after @ ..] => {
                push_ascii(&mut folded, *byte);
                after
            }
            // These are the Chinese characters, 、 and 。, which stay as they are.
            [0xE4..=0xE9, _, _, after @ ..] | [0xE3, 0x80, 0x81 | 0x82, after @ ..] => {
                folded.extend_from_slice(&rest[..3]);
                after
            }
            // These are the full-width forms from ！ to ＿.
            [0xEF, 0xBC, last @ 0x81..=0xBF, after @ ..] => {
                push_ascii(&mut folded, last - 0x60);
                after
            }
            _ => {
                let others = text[text.len() - rest.len()..].split(|it: char| it.is_ascii() || is_han(it)).next();
                let others = others.unwrap_or_default();
                // The way through the capital joins ß with ss, and ς with σ.
                let capitals = others.nfkd().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
                for letter in capitals.flat_map(char::to_lowercase) {
                    match letter {
                        '\0'..='\x7F' => push_ascii(&mut folded, letter as u8),
                        '\u{300}'..='\u{36F}' => {}
                        _ => folded.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
                    }
                }
                &rest[others.len()..]
            }
        };
    }
}

const fn ascii_table(keeps_punctuation: bool) -> [Option<u8>; 128] {
    let (mut table, mut byte) = ([None; 128], 0_u8);
    while byte < 128 {
        if keeps_punctuation || !byte.is_ascii_punctuation() {
            table[byte as usize] = Some(byte.to_ascii_lowercase());
        }
        byte += 1;
    }
    table
}

fn is_han(letter: char) -> bool {
    matches!(letter, '\u{4E00}'..='\u{9FFF}')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::front::http::view::markdown::plain;

    fn words(query: &str) -> Words {
        Words::parse(query).unwrap()
    }

    #[test]
    fn case_accents_width_and_normal_form_do_not_count() {
        for (query, text, marked) in [
            ("école", "L'École", "L'|École|"),
            ("ÉCOLE", "e\u{301}cole!", "|e\u{301}cole|!"),
            ("cafe", "cafe\u{301}s", "|cafe\u{301}|s"),
            ("STRASSE", "Straße", "|Straße|"),
            ("οδος", "ΟΔΌΣ", "|ΟΔΌΣ|"),
            ("привет", "ПРИВЕТ мир", "|ПРИВЕТ| мир"),
            ("api,", "İ ＡＰＩ，好", "İ |ＡＰＩ，|好"),
            ("한", "\u{1112}\u{1161}\u{11AB}글", "|\u{1112}\u{1161}\u{11AB}|글"),
            ("ab bc e", "abcde", "|abc|d|e|"),
        ] {
            assert!(words(query).are_in(text) && words(query).may_be_in(text), "{query}");
            assert_eq!(words(query).mark(text).0.join("|"), marked);
        }
        assert!(!words("api 登").are_in("只有 api"));
        assert!(Words::parse(" \u{301} ").is_none());
    }

    #[test]
    fn the_quick_test_passes_whatever_markdown_shows() {
        for (query, markdown) in [
            ("立刻失效", "会**立刻**失效"),
            ("见文档第", "见[文档](https://a.test/b)第三节"),
            ("r&d", "R&amp;D"),
            ("\"c:\\tmp\"", "\"`C:\\tmp`\""),
        ] {
            assert!(words(query).are_in(&plain(markdown)), "{query}");
            assert!(words(query).may_be_in(&serde_json::to_string(markdown).unwrap()), "{query}");
        }
        assert!(!words("立刻生效").may_be_in("会**立刻**[失效](https://a.test)"));
    }

    #[test]
    fn an_excerpt_begins_shortly_before_the_first_word() {
        let excerpt = words("api 登").excerpt(&format!("{}登录 API\n超时", "字".repeat(30)));
        assert_eq!(excerpt.0.join("|"), format!("…{}|登|录 |API| 超时", "字".repeat(21)));
    }
}
