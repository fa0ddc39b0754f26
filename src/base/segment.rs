//! Normalises Chinese text and splits it into words, for recognising commands and times and for document search.

use std::sync::OnceLock;

use jieba_rs::Jieba;

use crate::base::model::fold;

static JIEBA: OnceLock<Jieba> = OnceLock::new();

/// Normalises a text for comparison: half-width, lower case, and simplified characters.
pub fn simplify(text: &str) -> String {
    // NFKC is the slow part, and everyday Chinese and English can do without it.
    fast2s::convert(&text.chars().map(fold_plain).collect::<Option<String>>().unwrap_or_else(|| fold(text)))
}

/// A fast path for `fold`. Folds one of the common characters that never combine with their neighbours, and returns
/// `None` for any other.
fn fold_plain(letter: char) -> Option<char> {
    match letter {
        '一'..='鿿' | '、' | '。' | '〈'..='】' | '‘' | '’' | '“' | '”' | '—' | '·' => Some(letter),
        '\0'..='\x7f' => Some(letter.to_ascii_lowercase()),
        '！'..='～' => Some(char::from((letter as u32 - 0xfee0) as u8).to_ascii_lowercase()),
        _ => None,
    }
}

/// Returns the shared word segmenter. The first call takes about 0.3 s and keeps 12 MB.
pub fn jieba() -> &'static Jieba {
    JIEBA.get_or_init(Jieba::new)
}

/// Whether [`jieba`] would return at once.
pub fn is_loaded() -> bool {
    JIEBA.get().is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_folding_agrees_with_the_full_one() {
        let (plain, folded): (String, String) =
            ('\0'..='\u{ffff}').filter_map(|letter| Some((letter, fold_plain(letter)?))).unzip();
        assert!(folded == fold(&plain) && plain.contains('Ａ'));
    }
}
