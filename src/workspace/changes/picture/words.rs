//! Finds the words in which an added line differs from the removed line that it replaces.

use similar::{ChangeTag, TextDiff};

use crate::base::model::Sign;

/// How many added lines are tried as a removed line's new version.
const MOST_TRIED: usize = 8;
/// The share of their characters that two lines must have in common to count as versions of one line, in percent.
const LEAST_LIKENESS: usize = 45;

/// A line's characters, each with whether it is highlighted.
pub type Letters = Vec<(char, bool)>;

pub fn plain(text: &str) -> Letters {
    text.chars().map(|letter| (letter, false)).collect()
}

/// Returns the letters of each of a hunk's lines. A line that is new or gone as a whole has no highlights.
pub fn highlighted(lines: &[(Sign, String)]) -> Vec<Letters> {
    let mut letters: Vec<Letters> = lines.iter().map(|(_, text)| plain(text)).collect();
    let mut unpaired = 0;
    for (old, (_, text)) in lines.iter().enumerate().filter(|(_, (sign, _))| *sign == Sign::Removed) {
        let run = (unpaired.max(old)..lines.len()).skip_while(|at| lines[*at].0 == Sign::Removed);
        let added = run.take_while(|at| lines[*at].0 == Sign::Added).take(MOST_TRIED);
        let pairs = added.map(|new| (new, compare(text, &lines[new].1)));
        let best = pairs.min_by_key(|(_, pair)| 100 - likeness(pair));
        if let Some((new, pair)) = best.filter(|(_, pair)| likeness(pair) >= LEAST_LIKENESS) {
            [letters[old], letters[new]] = pair.map(bridged);
            unpaired = new + 1;
        }
    }
    letters
}

fn compare(old: &str, new: &str) -> [Letters; 2] {
    let (old, new) = (words(old), words(new));
    let mut pair = [Letters::new(), Letters::new()];
    for change in TextDiff::configure().diff_slices(&old, &new).iter_all_changes() {
        let (sides, is_changed) = match change.tag() {
            ChangeTag::Equal => (0..2, false),
            ChangeTag::Delete => (0..1, true),
            ChangeTag::Insert => (1..2, true),
        };
        sides.for_each(|side| pair[side].extend(change.value().chars().map(|letter| (letter, is_changed))));
    }
    pair
}

/// Splits a line into names, numbers and marks such as `‹CRLF›`. Every other character is a word by itself, as Chinese
/// has no spaces.
fn words(mut line: &str) -> Vec<&str> {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut words = Vec::new();
    while let Some(first) = line.chars().next() {
        let mark = line.strip_prefix('‹').map(|rest| rest.trim_start_matches(|it| is_in_name(it) || it == '+'));
        let rest = mark.and_then(|rest| rest.strip_prefix('›')).unwrap_or_else(|| line.trim_start_matches(is_in_name));
        let (word, rest) = line.split_at((line.len() - rest.len()).max(first.len_utf8()));
        words.push(word);
        line = rest;
    }
    words
}

/// Returns the percentage of the two lines' characters that have not changed, leaving out white space.
fn likeness(pair: &[Letters; 2]) -> usize {
    let inked = || pair.iter().flatten().filter(|(letter, _)| !letter.is_whitespace());
    (inked().filter(|(_, is_changed)| !is_changed).count() * 100).checked_div(inked().count()).unwrap_or(100)
}

/// Highlights each single space between two highlighted words too.
fn bridged(mut letters: Letters) -> Letters {
    for at in 2..letters.len() {
        letters[at - 1].1 |= letters[at - 1].0 == ' ' && letters[at - 2].1 && letters[at].1;
    }
    letters
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes lines with their signs and with brackets round what must be highlighted.
    #[track_caller]
    fn check(expected: &[&str]) {
        let sign = |line: &str| if line.starts_with('+') { Sign::Added } else { Sign::Removed };
        let lines: Vec<_> = expected.iter().map(|line| (sign(line), line[1..].replace(['[', ']'], ""))).collect();
        let bracketed = |(letters, line): (Letters, &&str)| {
            let shown = letters.iter().map(|(it, is_lit)| if *is_lit { format!("[{it}]") } else { it.to_string() });
            line[..1].to_owned() + &shown.collect::<String>().replace("][", "")
        };
        assert_eq!(highlighted(&lines).into_iter().zip(expected).map(bracketed).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn whole_names_and_single_chinese_characters_are_highlighted() {
        check(&["-let total = [price] * 2; // 计算[总]价", "+let total = [net_price] * 2; // 计算[净]价"]);
        check(&["-return value[‹LF›]", "+return value[‹CRLF›]"]);
    }

    #[test]
    fn a_line_is_compared_with_its_own_new_version() {
        check(&["-gone", "-send(a, [1])", "-wait([2])", "+// note", "+send(a, [3])", "+other thing", "+wait([4])"]);
    }
}
