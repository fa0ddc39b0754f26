//! Splits a message into atoms: Chinese characters, and runs of letters and digits.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

/// A message prepared for matching: its text as typed, its normalised text, and its atoms.
pub struct Message<'a> {
    pub typed: &'a str,
    /// The normalised text, as `segment::simplify` gives it.
    pub simple: String,
    pub atoms: Vec<Atom>,
    /// Whether its words may be taken for others that sound or look like them.
    pub is_loose: bool,
}

/// The smallest unit of matching, such as a Chinese character or an English word, with its bytes in both texts.
pub struct Atom {
    pub simple: Range<usize>,
    pub typed: Range<usize>,
    /// Punctuation comes before it, so no word runs on into it.
    pub after_pause: bool,
}

/// Symbols that suggest code or arithmetic. They are atoms, which no skill knows, while other marks are pauses.
const SYMBOLS: &str = "`={}<>|\\$#@%&*+_/";

impl<'a> Message<'a> {
    pub fn new(typed: &'a str) -> Message<'a> {
        // Folded a character at a time, so that each knows where in the typed text it came from.
        let (mut simple, mut origins) = (String::new(), Vec::new());
        for (at, original) in typed.char_indices() {
            let mut push = |c: char| {
                simple.push(if c == '’' { '\'' } else { c });
                origins.push(at..at + original.len_utf8());
            };
            match original {
                '\0'..='\x7f' | '一'..='鿿' => push(original.to_ascii_lowercase()),
                _ => [original].into_iter().nfkc().flat_map(char::to_lowercase).for_each(push),
            }
        }
        if !simple.is_ascii() {
            simple = fast2s::convert(&simple);
        }

        let (mut atoms, mut in_run, mut after_pause) = (Vec::<Atom>::new(), false, false);
        for ((at, c), origin) in simple.char_indices().zip(origins) {
            let end = at + c.len_utf8();
            // `status.py` and `gpt-5` stay whole.
            let joins = in_run && ".-_/'".contains(c) && simple[end..].starts_with(|c: char| c.is_ascii_alphanumeric());
            let runs = c.is_ascii_alphanumeric() || joins;
            match atoms.last_mut() {
                Some(last) if runs && in_run => (last.simple.end, last.typed.end) = (end, origin.end),
                _ if c.is_alphanumeric() || SYMBOLS.contains(c) => {
                    atoms.push(Atom { simple: at..end, typed: origin, after_pause: std::mem::take(&mut after_pause) });
                }
                _ => after_pause |= c != ' ',
            }
            in_run = runs;
        }
        Message { typed, simple, atoms, is_loose: false }
    }

    pub fn loose(typed: &'a str) -> Message<'a> {
        Message { is_loose: true, ..Message::new(typed) }
    }

    pub(super) fn simple_text(&self, atoms: &Range<usize>) -> &str {
        &self.simple[self.atoms[atoms.start].simple.start..self.atoms[atoms.end - 1].simple.end]
    }

    pub(super) fn typed_text(&self, atoms: &Range<usize>) -> &'a str {
        &self.typed[self.atoms[atoms.start].typed.start..self.atoms[atoms.end - 1].typed.end]
    }

    pub(super) fn atom(&self, index: usize) -> &str {
        &self.simple[self.atoms[index].simple.clone()]
    }

    /// The atoms that make up exactly these bytes of the simple text.
    pub(super) fn atoms_at(&self, bytes: Range<usize>) -> Option<Range<usize>> {
        let first = self.atoms.binary_search_by_key(&bytes.start, |atom| atom.simple.start).ok()?;
        let last = self.atoms.binary_search_by_key(&bytes.end, |atom| atom.simple.end).ok()?;
        (first <= last).then_some(first..last + 1)
    }

    /// Whether these atoms are part of a path, a file's name or an address: `./docs`, `周报.docx`, `docs:8080`.
    pub(super) fn is_in_path(&self, atoms: &Range<usize>) -> bool {
        // Chinese has no spaces, so a name may run on to the slash or the dot.
        let is_chinese = |c: char| c.is_alphabetic() && !c.is_ascii();
        let before = &self.simple[..self.atoms[atoms.start].simple.start];
        let after = &self.simple[self.atoms[atoms.end - 1].simple.end..];
        let follows =
            |text: &str, mark, next: fn(char) -> bool| text.strip_prefix(mark).is_some_and(|it| it.starts_with(next));
        let further = after.trim_start_matches(is_chinese);
        before.trim_end_matches(is_chinese).ends_with(['/', '\\'])
            || before.strip_suffix('@').is_some_and(|user| user.ends_with(|c: char| c.is_ascii_alphanumeric()))
            || further.starts_with(['/', '\\'])
            || follows(further, '.', |c| c.is_ascii_alphanumeric() || c == '*')
            || follows(after, '@', |c| c.is_ascii_alphanumeric())
            || follows(after, ':', |c| c.is_ascii_digit() || c == '/')
    }

    /// Where a simplified word stands, other than inside a longer run of letters.
    pub fn find<'s>(&'s self, word: &'s str) -> impl Iterator<Item = Range<usize>> + 's {
        self.simple.match_indices(word).filter_map(|(at, _)| self.atoms_at(at..at + word.len()))
    }
}

/// At most the first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(at, _)| &text[..at])
}
