//! Chinese text as the router and the document search compare it.

use std::sync::OnceLock;

use jieba_rs::Jieba;

use crate::model::fold;

static JIEBA: OnceLock<Jieba> = OnceLock::new();

/// Width, letter case and traditional characters make no difference in the result.
pub fn simplify(text: &str) -> String {
    // NFKC is the slow part, and changes neither ASCII nor the common Chinese characters.
    let is_plain = text.chars().all(|c| matches!(c, '\0'..='\x7f' | '一'..='鿿'));
    fast2s::convert(&if is_plain { text.to_ascii_lowercase() } else { fold(text) })
}

/// The first call takes about 0.3 s and keeps 12 MB.
pub fn jieba() -> &'static Jieba {
    JIEBA.get_or_init(Jieba::new)
}

/// Whether [`jieba`] would return at once.
pub fn is_loaded() -> bool {
    JIEBA.get().is_some()
}
