//! Makes the line diff of one file, bounded in size and without secrets.

use std::time::Instant;

use similar::{ChangeTag, TextDiff};

use crate::base::model::{Hunk, Patch, Sign};
use crate::base::redact::redact;

/// The most bytes of diff that are kept of all files together.
pub const MOST_BYTES_SHOWN: usize = 200_000;
const MOST_LINES_OF_A_FILE: usize = 600;
const LONGEST_LINE: usize = 300;
const CONTEXT_LINES: usize = 2;

/// Returns the diff of two texts, such as those of an edit. Lines beyond the limits are counted but not kept.
pub fn patch_between(old: &str, new: &str) -> Patch {
    patch(
        old.as_bytes(),
        new.as_bytes(),
        &mut { MOST_BYTES_SHOWN },
        Instant::now() + std::time::Duration::from_millis(50),
    )
}

/// Returns the diff of two files. The lines that it keeps are taken from `room`, which counts bytes.
pub fn patch(old: &[u8], new: &[u8], room: &mut usize, deadline: Instant) -> Patch {
    // git may keep other line endings than the working copy has.
    let [old, new] = [old, new].map(|bytes| String::from_utf8_lossy(bytes).replace("\r\n", "\n"));
    let diff = TextDiff::configure().deadline(deadline).diff_lines(&old, &new);
    let (mut patch, mut kept) = (Patch::default(), 0);
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let mut hunk = Hunk { line: group.first().map_or(0, |first| first.new_range().start) + 1, lines: Vec::new() };
        for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
            let sign = match change.tag() {
                ChangeTag::Equal => Sign::Kept,
                ChangeTag::Insert => Sign::Added,
                ChangeTag::Delete => Sign::Removed,
            };
            patch.added += usize::from(sign == Sign::Added);
            patch.removed += usize::from(sign == Sign::Removed);
            if kept < MOST_LINES_OF_A_FILE && *room > 0 {
                let text = shortened(change.value().trim_end());
                (kept, *room) = (kept + 1, room.saturating_sub(text.len() + 1));
                hunk.lines.push((sign, text));
            } else {
                patch.cut += usize::from(sign != Sign::Kept);
            }
        }
        patch.hunks.extend((!hunk.lines.is_empty()).then_some(hunk));
    }
    patch
}

/// Redacts a line and cuts it to length. Redacting comes first, as half of a secret would not be recognised.
fn shortened(line: &str) -> String {
    let line = redact(&line[..line.floor_char_boundary(8 * LONGEST_LINE)]);
    line.char_indices().nth(LONGEST_LINE).map(|(at, _)| format!("{}…", &line[..at])).unwrap_or(line)
}
