//! Formats a turn's changes as text or Markdown, for a narrow screen.

use crate::base::model::{ChangeKind, Changes, Detail, Evidence, FileChange, Hunk, Sign};
use crate::base::redact::redact_known;
use crate::base::text::{Lang, escape_markdown, excerpt};

const MOST_NAMED: usize = 5;
const LONGEST_PATH: usize = 32;

/// Returns the one-line summary that is shown at the end of a turn.
pub fn summary(changes: &Changes, lang: Lang) -> String {
    if changes.count() == 0 {
        return lang.files_undecided(&lang.file_count(changes.undecided));
    }
    lang.files_changed(&first_names(changes, lang), &totals(changes, lang))
}

/// Returns the one-line summary for a turn that still runs.
pub fn so_far(changes: &Changes, lang: Lang) -> String {
    lang.changed_so_far(&totals(changes, lang), &first_names(changes, lang))
}

fn first_names(changes: &Changes, lang: Lang) -> String {
    let names: Vec<String> = changes
        .files
        .iter()
        .take(MOST_NAMED)
        .map(|file| marked(&excerpt(short(&file.path)), &file.kind, lang))
        .collect();
    let more = if changes.count() > names.len() { "…" } else { "" };
    lang.list_of_files(&names) + more
}

/// Returns the names of the changed files, for an agent.
pub fn names(changes: &Changes, lang: Lang) -> String {
    const MOST_FOR_AGENT: usize = 40;
    let mut names: Vec<_> =
        changes.files.iter().take(MOST_FOR_AGENT).map(|file| marked(&file.path, &file.kind, lang)).collect();
    names
        .extend(Some(changes.count() - names.len()).filter(|more| *more > 0).map(|more| lang.files_not_compared(more)));
    names.extend((changes.undecided > 0).then(|| lang.files_undecided(&lang.file_count(changes.undecided))));
    lang.list_of_files(&names)
}

pub fn totals(changes: &Changes, lang: Lang) -> String {
    let patches = || changes.files.iter().filter_map(FileChange::patch);
    let lines = counts(patches().map(|patch| patch.added).sum(), patches().map(|patch| patch.removed).sum());
    // The lines of unlisted files have not been counted.
    lang.file_count(changes.count()) + if changes.unlisted == 0 { &lines } else { "" }
}

/// Returns the diffs as plain text. It is not Markdown, so a chat must be given it as a literal.
pub fn text(heading: &str, changes: &Changes, lang: Lang) -> String {
    let file =
        |file: &FileChange| [title(file, lang)].into_iter().chain(body(file, lang)).collect::<Vec<_>>().join("\n");
    sections(heading.to_owned(), changes.files.iter().map(file), changes, lang)
}

/// Returns the diffs as Markdown. A list of the files comes first, as a document has no other way to see them all.
pub fn markdown(heading: &str, changes: &Changes, lang: Lang) -> String {
    let list: String =
        changes.files.iter().map(|file| format!("\n- {}", escape_markdown(&title(file, lang)))).collect();
    let file = |file: &FileChange| {
        let body = body(file, lang).join("\n");
        let fence = "`".repeat(body.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        let block = if body.is_empty() { body } else { format!("\n{fence}diff\n{body}\n{fence}") };
        format!("### {}{block}", escape_markdown(&title(file, lang)))
    };
    sections(format!("## {}\n{list}", escape_markdown(heading)), changes.files.iter().map(file), changes, lang)
}

fn sections(first: String, files: impl Iterator<Item = String>, changes: &Changes, lang: Lang) -> String {
    [first].into_iter().chain(files).chain(closing_notes(changes, lang)).collect::<Vec<_>>().join("\n\n")
}

/// Returns the sentences that follow the last file: what is not listed, and what is not certain.
pub(super) fn closing_notes(changes: &Changes, lang: Lang) -> Vec<String> {
    let last = (changes.unlisted > 0).then(|| lang.files_not_compared(changes.unlisted));
    let is_likely = |file: &&FileChange| file.evidence == Evidence::Likely && file.detail != Detail::Mixed;
    let likely = Some(changes.files.iter().filter(is_likely).count()).filter(|count| *count > 0);
    let likely = likely.map(|count| lang.files_likely(&lang.file_count(count)));
    let undecided = (changes.undecided > 0).then(|| lang.files_undecided(&lang.file_count(changes.undecided)));
    [last, likely, undecided].into_iter().flatten().collect()
}

/// Returns a file's heading: its path, what happened to it, and its counts of lines.
pub(super) fn title(file: &FileChange, lang: Lang) -> String {
    let name = match &file.kind {
        ChangeKind::Moved { from } => printable(&format!("{from} → {}", file.path)),
        kind => marked(&file.path, kind, lang),
    };
    name + &file.patch().map(|patch| counts(patch.added, patch.removed)).unwrap_or_default()
}

/// Returns the sentences that follow a file's lines, or that say why it has none.
pub(super) fn notes(file: &FileChange, lang: Lang) -> Vec<String> {
    match &file.detail {
        Detail::Secret => vec![lang.secret_not_shown()],
        Detail::Binary => vec![lang.binary_not_shown()],
        Detail::Mixed => vec![lang.mixed_not_shown()],
        Detail::Unknown => vec![lang.not_compared()],
        Detail::Lines(patch) => {
            let cut = (patch.cut > 0).then(|| lang.lines_not_shown(patch.cut));
            cut.into_iter().chain(patch.conversion.as_deref().map(|how| lang.file_converted(how))).collect()
        }
    }
}

fn body(file: &FileChange, lang: Lang) -> Vec<String> {
    let place = |hunk: &Hunk| (file.kind == ChangeKind::Edited).then(|| lang.at_line(hunk.line));
    let line = |(sign, text): &(Sign, String)| format!("{} {}", symbol(*sign), code(text)).trim_end().to_owned();
    let hunks = file.patch().into_iter().flat_map(|patch| &patch.hunks);
    let lines = hunks.flat_map(|hunk| place(hunk).into_iter().chain(hunk.lines.iter().map(line)));
    lines.chain(notes(file, lang)).collect()
}

pub(super) fn symbol(sign: Sign) -> char {
    match sign {
        Sign::Kept => ' ',
        Sign::Added => '+',
        Sign::Removed => '-',
    }
}

/// Returns a line of a file as it is shown, with its tabs and without other control characters.
pub(super) fn code(line: &str) -> String {
    redact_known(line).replace(|letter: char| letter.is_control() && letter != '\t', "\u{FFFD}")
}

fn marked(path: &str, kind: &ChangeKind, lang: Lang) -> String {
    let path = printable(path);
    match kind {
        ChangeKind::Edited => path,
        ChangeKind::Added => lang.file_added(&path),
        ChangeKind::Deleted => lang.file_deleted(&path),
        ChangeKind::Moved { .. } => lang.file_moved(&path),
    }
}

fn counts(added: usize, removed: usize) -> String {
    [('+', added), ('-', removed)]
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(sign, count)| format!(" {sign}{count}"))
        .collect()
}

fn short(path: &str) -> &str {
    if path.chars().count() > LONGEST_PATH { path.rsplit('/').next().unwrap_or(path) } else { path }
}

/// Returns a path as it is shown. It is masked here because the send queue cannot mask a picture or a Word file.
fn printable(text: &str) -> String {
    redact_known(text).replace(char::is_control, "\u{FFFD}")
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::workspace::changes::patch_between;

    pub fn edit(old: &str, new: &str) -> Changes {
        let (detail, evidence) = (Detail::Lines(patch_between(old, new)), Evidence::Calls);
        let file = FileChange { path: "a".into(), kind: ChangeKind::Edited, detail, evidence };
        Changes { files: vec![file], unlisted: 0, undecided: 0 }
    }

    #[test]
    fn spaces_and_tabs_stay_as_they_are() {
        let changes = edit("    if a:\n\t\tb\n", "    if a:\n        b\n");
        let lines = "@ line 1\n      if a:\n- \t\tb\n+         b";
        assert_eq!(text("All", &changes, Lang::En), format!("All\n\na +1 -1\n{lines}"));
        assert!(markdown("All", &changes, Lang::En).ends_with(&format!("```diff\n{lines}\n```")));
    }

    #[test]
    fn a_conversion_is_named() {
        let shown = text("All", &edit("a\r\nb\r\n", "a\nb\n"), Lang::En);
        assert_eq!(shown, "All\n\na\n(line endings or encoding changed: CRLF → LF)");
    }

    #[test]
    fn a_patch_of_an_earlier_release_is_read_and_shown() {
        let stored = r#"{"files": [{"path": "a", "kind": "added", "detail": {"lines": {"added": 2, "removed": 0,
            "hunks": [{"line": 1, "lines": [["added", "\tb\u001b"]]}], "cut": 1}}}], "unlisted": 0}"#;
        let shown = text("All", &serde_json::from_str(stored).unwrap(), Lang::En);
        assert_eq!(shown, "All\n\na (new) +2\n+ \tb\u{FFFD}\n(1 more changed lines not shown)");
    }
}
