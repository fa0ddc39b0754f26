//! Makes the line diff of one file, bounded in size and without secrets.
//!
//! `texts` turns the two versions into texts that can be compared. `lines` decides what is shown of each line, and asks
//! `places` where a long one has changed.

mod lines;
mod places;
mod texts;

use std::time::{Duration, Instant};

use similar::{ChangeTag, DiffOp, DiffTag, TextDiff};

pub(super) use self::lines::code_point;
use self::texts::Texts;
use crate::base::model::{Hunk, Patch, Sign};

/// The most bytes of diff that are kept of all files together.
pub const MOST_BYTES_SHOWN: usize = 200_000;
const MOST_LINES_OF_A_FILE: usize = 600;
const CONTEXT_LINES: usize = 2;

/// Returns the diff of two texts, such as those of an edit. Lines beyond the limits are counted but not kept.
pub fn patch_between(old: &str, new: &str) -> Patch {
    // An edit's texts mostly stop before the end of a line, which is not the end of their file.
    let ending = if old.contains("\r\n") || new.contains("\r\n") { "\r\n" } else { "\n" };
    let ending = if old.ends_with('\n') || new.ends_with('\n') { "" } else { ending };
    let [old, new] = [old, new].map(|text| if text.is_empty() { String::new() } else { format!("{text}{ending}") });
    patch(old.as_bytes(), new.as_bytes(), &mut { MOST_BYTES_SHOWN }, Instant::now() + Duration::from_millis(50))
}

/// Returns the diff of two files. The lines that it keeps are taken from `room`, which counts bytes.
pub fn patch(old: &[u8], new: &[u8], room: &mut usize, deadline: Instant) -> Patch {
    let Texts { old, new, conversion } = Texts::of(old, new);
    let diff = TextDiff::configure().deadline(deadline).diff_lines(&old, &new);
    let signed = |operation: &DiffOp| diff.iter_changes(operation).map(|line| (sign_of(line.tag()), line.value()));
    let show = |operations: Vec<&DiffOp>| {
        // This leaves room for the new versions of as many lines as can be kept.
        let block: Vec<_> = operations.into_iter().flat_map(signed).take(2 * MOST_LINES_OF_A_FILE).collect();
        lines::shown(&block, deadline).into_iter()
    };
    let (mut patch, mut kept) = (Patch { conversion, ..Patch::default() }, 0);
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let mut hunk = Hunk { line: group.first().map_or(0, |first| first.new_range().start) + 1, lines: Vec::new() };
        // Unchanged lines may stand between the two versions of a line, so all that is only removed or only added is
        // compared as one block.
        let is_lone = |operation: &&DiffOp| matches!(operation.tag(), DiffTag::Delete | DiffTag::Insert);
        let mut lone = None;
        for operation in &group {
            let mut own = None;
            for (sign, _) in signed(operation) {
                patch.added += usize::from(sign == Sign::Added);
                patch.removed += usize::from(sign == Sign::Removed);
                if kept == MOST_LINES_OF_A_FILE || *room == 0 {
                    patch.cut += usize::from(sign != Sign::Kept);
                    continue;
                }
                let shown = match is_lone(&operation) {
                    true => lone.get_or_insert_with(|| show(group.iter().filter(is_lone).collect())),
                    false => own.get_or_insert_with(|| show(vec![operation])),
                };
                let text = shown.next().unwrap_or_default();
                (kept, *room) = (kept + 1, room.saturating_sub(text.len() + 1));
                hunk.lines.push((sign, text));
            }
        }
        patch.hunks.extend((!hunk.lines.is_empty()).then_some(hunk));
    }
    patch
}

fn sign_of(tag: ChangeTag) -> Sign {
    match tag {
        ChangeTag::Equal => Sign::Kept,
        ChangeTag::Insert => Sign::Added,
        ChangeTag::Delete => Sign::Removed,
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::GBK;

    use super::*;
    use crate::workspace::changes::render::symbol;

    /// Returns the diff's lines with their signs, followed by its conversion if it has one.
    fn diff(old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Vec<String> {
        let deadline = Instant::now() + Duration::from_secs(600);
        let Patch { hunks, conversion, .. } = patch(old.as_ref(), new.as_ref(), &mut { MOST_BYTES_SHOWN }, deadline);
        let lines = hunks.into_iter().flat_map(|hunk| hunk.lines);
        lines.map(|(sign, text)| format!("{}{text}", symbol(sign))).chain(conversion).collect()
    }

    /// Returns a line like minified code, in which no statement comes twice.
    fn minified(statements: usize) -> String {
        (0..statements).map(|number| format!("v{number}=f({number});")).collect::<String>() + "\n"
    }

    #[test]
    fn a_change_late_in_a_long_line_is_shown_with_its_indentation() {
        for (filler, column) in [("x", 900), ("长", 900), ("x", 50_000)] {
            let line = |word| format!("\t  {}{word}{}\n", filler.repeat(column), filler.repeat(500));
            let shown = |sign, word| format!("{sign}\t  …{0}{word}{0}…", filler.repeat(30));
            assert_eq!(diff(line("旧"), line("早上")), [shown('-', "旧"), shown('+', "早上")]);
        }
    }

    #[test]
    fn each_of_several_places_is_shown_on_both_sides() {
        let old = minified(9000);
        let new = old.replace("f(70)", "g(70)").replace("v4000=f(4000);", "").replace("f(8999);", "f(8999);end()");
        let lines = diff(&old, &new);
        let has_all = |line: &str, parts: [&str; 3]| parts.iter().all(|part| line.contains(part));
        assert!(has_all(&lines[0], ["v70=f(70)", "f(3999);v4000=f(4000);v4001", "v8999=f(8999);"]), "{lines:?}");
        assert!(has_all(&lines[1], ["v70=g(70)", "f(3999);v4001", "v8999=f(8999);end()"]), "{lines:?}");
        assert!(lines.iter().all(|line| line.matches('…').count() == 3 && line.len() < 220), "{lines:?}");
    }

    #[test]
    fn places_beyond_the_eighth_are_counted() {
        let old = minified(2001);
        let lines = diff(&old, old.replace("00);", "00)!"));
        assert!(lines[1].ends_with("… ‹+12›") && lines[1].matches('!').count() == 8, "{lines:?}");
    }

    #[test]
    fn a_long_line_is_found_again_among_other_changes() {
        let (long, other) = (minified(200), "other ".repeat(200) + "\n");
        let changed = long.replace("f(150)", "g(150)");
        for (old, new) in [
            (long.clone(), format!("// note\n{other}{changed}")),
            (format!("{other}{long}"), changed.clone()),
            (format!("{long}a\nb\n"), format!("a\nb\n{changed}")),
        ] {
            let shown = diff(old, new).join("\n");
            assert!(shown.contains("v150=f(150)") && shown.contains("v150=g(150)"), "{shown}");
        }
    }

    #[test]
    fn a_long_line_that_is_new_or_unchanged_shows_its_beginning() {
        let (kept, added) = ("k".repeat(400) + "\n", "a".repeat(400) + "\n");
        let expected = [format!(" {}…", "k".repeat(100)), format!("+{}…", "a".repeat(300))];
        assert_eq!(diff(&kept, kept.clone() + &added), expected);
    }

    #[test]
    fn no_cut_shows_a_part_of_a_secret() {
        let key = format!("sk-{}", "Q".repeat(60));
        for gap in [0, 10, 29, 31] {
            let line = |word| format!("{0} {key} {1}{word}{1} {key} {0}\n", "x".repeat(5000), ".".repeat(gap));
            let shown = diff(line("old"), line("new")).join("\n");
            assert!(shown.contains("new") && !shown.contains('Q'), "{shown}");
        }
        let line = |key: &str| format!("{} key={key}\n", "x".repeat(5000));
        let lines = diff(line(&key), line(&key.replace('Q', "R")));
        assert!(lines.len() == 2 && lines.iter().all(|line| line.ends_with("x key=***")), "{lines:?}");
    }

    #[test]
    fn a_change_that_cannot_be_seen_is_spelled_out() {
        assert_eq!(diff("a \t\nb  \n", "a\nc  \n"), ["-a·→", "-b", "+a", "+c"]);
        assert_eq!(diff("a\n\nb\n", "a\n  \nb\n"), [" a", "-", "+··", " b"]);
        assert_eq!(diff("a", "a\n"), ["-a‹EOF›", "+a‹LF›"]);
        assert_eq!(diff("a\nb\nc\n", "a\nb\r\nc\n"), [" a", "-b‹LF›", "+b‹CRLF›", " c"]);
        assert_eq!(diff("a b\n", "a\u{a0}\u{202e}b\x1b\n"), ["-a b", "+a‹U+00A0›‹U+202E›b‹U+001B›"]);
        let long = "x".repeat(900);
        let end = &long[..30];
        assert_eq!(diff(format!("{long}\n"), format!("{long} \n")), [format!("-…{end}"), format!("+…{end}·")]);
        assert_eq!(patch_between("a", "a\nb").hunks[0].lines, [(Sign::Kept, "a".into()), (Sign::Added, "b".into())]);
    }

    #[test]
    fn a_whole_files_line_endings_are_named_only_if_nothing_else_changed() {
        assert_eq!(diff("a\r\nb\r\n", "a\nb\n"), ["CRLF → LF"]);
        assert_eq!(diff("a\nb\n", "a\r\nc\r\n"), [" a", "-b", "+c"]);
        assert_eq!(diff("a\r\nb\r\n", "a\r\nc\r\n"), [" a", "-b", "+c"]);
    }

    #[test]
    fn other_encodings_are_read_and_a_conversion_is_named() {
        let (old, new) = ("// 计算订单的总价\n", "// 计算订单的折扣\n");
        let gbk = |text| GBK.encode(text).0;
        assert_eq!(diff(gbk(old), gbk(new)), ["-// 计算订单的总价", "+// 计算订单的折扣"]);
        assert_eq!(diff("", gbk(new)), ["+// 计算订单的折扣"]);
        assert_eq!(diff(gbk(old), old), ["GBK → UTF-8"]);
        assert_eq!(diff("a\n", "\u{feff}a\n"), ["UTF-8 → UTF-8 BOM"]);
        assert_eq!(diff("", "\u{feff}a\n"), ["+a"]);
    }

    #[test]
    fn any_two_texts_give_lines_of_bounded_length() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["a", "旧", "早", "🎉", " ", "\t", "\u{3000}", "\n", "\r", "\r\n", "***"];
        let mut piece = || pieces[random.usize(..pieces.len())].repeat([1, 1, 2, 40, 400][random.usize(..5)]);
        for round in 0..200 {
            let old: Vec<String> = (0..12).map(|_| piece()).collect();
            let mut new = old.clone();
            (new[round % 12], new[round % 7]) = (piece(), piece());
            assert!(diff(old.concat(), new.concat()).iter().all(|line| line.chars().count() < 1200));
        }
    }
}
