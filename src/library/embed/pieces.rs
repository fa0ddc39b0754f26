//! Chooses where to cut a passage that is too long for the embedding model.

use unicode_segmentation::UnicodeSegmentation;

/// The length in bytes of the first piece of a text whose first `fits` bytes fit the model. It ends with a sentence,
/// else a clause, else a word, unless that would waste over half of the room.
pub fn first_piece(text: &str, fits: usize) -> usize {
    let fits = text.floor_char_boundary(fits).max(text.ceil_char_boundary(1));
    let (text_that_fits, is_late) = (&text[..fits], |end: &usize| *end > fits / 2);
    let after_last = |is_mark: fn(char) -> bool| {
        text_that_fits.rmatch_indices(is_mark).next().map(|(at, mark)| at + mark.len()).filter(is_late)
    };
    let sentence_starts = text.split_sentence_bound_indices().map(|(start, _)| start);
    let sentence_end = sentence_starts.take_while(|start| *start <= fits).last().filter(is_late);
    sentence_end
        .or_else(|| after_last(|letter| "，；：、;".contains(letter)))
        .or_else(|| after_last(char::is_whitespace))
        .unwrap_or(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_at_the_best_break_before_the_bar() {
        for (marked, expected) in [
            ("今天下雨了。明天，会|放晴。", "今天下雨了。"),
            ("今天下雨了。|明天会放晴。", "今天下雨了。"),
            ("好。今天下了一天雨，明天|会放晴。", "好。今天下了一天雨，"),
            ("It costs 3.5 dollars. That is ch|eap.", "It costs 3.5 dollars. "),
            ("It costs about 3.5 dol|lars", "It costs about 3.5 "),
            ("没有任何标点|的一句话", "没有任何标点"),
            ("|字字", "字"),
        ] {
            let text = marked.replace('|', "");
            assert_eq!(&text[..first_piece(&text, marked.find('|').unwrap())], expected);
        }
    }
}
