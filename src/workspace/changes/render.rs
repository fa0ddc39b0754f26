//! Formats a turn's changes as text or Markdown, for a narrow screen.

use crate::base::model::{ChangeKind, Changes, Detail, Evidence, FileChange, Hunk, Sign};
use crate::base::text::escape_markdown;
use crate::base::text::{Lang, excerpt};

const MOST_NAMED: usize = 5;
const LONGEST_PATH: usize = 32;

/// Returns the one-line summary that is shown at the end of a turn.
pub fn summary(changes: &Changes, lang: Lang) -> String {
    if changes.count() == 0 {
        return lang.files_undecided(&lang.file_count(changes.undecided));
    }
    let names: Vec<String> = changes
        .files
        .iter()
        .take(MOST_NAMED)
        .map(|file| marked(&excerpt(short(&file.path)), &file.kind, lang))
        .collect();
    let more = if changes.count() > names.len() { "…" } else { "" };
    lang.files_changed(&(lang.list_of_files(&names) + more), &totals(changes, lang))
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
    lang.file_count(changes.count()) + &lines
}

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
    let last = (changes.unlisted > 0).then(|| lang.files_not_compared(changes.unlisted));
    let is_likely = |file: &&FileChange| file.evidence == Evidence::Likely && file.detail != Detail::Mixed;
    let likely = Some(changes.files.iter().filter(is_likely).count()).filter(|count| *count > 0);
    let likely = likely.map(|count| lang.files_likely(&lang.file_count(count)));
    let undecided = (changes.undecided > 0).then(|| lang.files_undecided(&lang.file_count(changes.undecided)));
    [first].into_iter().chain(files).chain(last).chain(likely).chain(undecided).collect::<Vec<_>>().join("\n\n")
}

fn title(file: &FileChange, lang: Lang) -> String {
    let name = match &file.kind {
        ChangeKind::Moved { from } => printable(&format!("{from} → {}", file.path)),
        kind => marked(&file.path, kind, lang),
    };
    name + &file.patch().map(|patch| counts(patch.added, patch.removed)).unwrap_or_default()
}

fn body(file: &FileChange, lang: Lang) -> Vec<String> {
    match &file.detail {
        Detail::Secret => vec![lang.secret_not_shown()],
        Detail::Binary => vec![lang.binary_not_shown()],
        Detail::Mixed => vec![lang.mixed_not_shown()],
        Detail::Unknown => vec![lang.not_compared()],
        Detail::Lines(patch) => {
            let place = |hunk: &Hunk| (file.kind == ChangeKind::Edited).then(|| lang.at_line(hunk.line));
            let hunks = patch.hunks.iter().flat_map(|hunk| place(hunk).into_iter().chain(lines(hunk)));
            hunks.chain((patch.cut > 0).then(|| lang.lines_not_shown(patch.cut))).collect()
        }
    }
}

/// Returns a hunk's lines with their signs, less the indentation that they all share, which would only make them wrap.
fn lines(hunk: &Hunk) -> Vec<String> {
    let texts: Vec<String> = hunk.lines.iter().map(|(_, text)| printable(&text.replace('\t', "  "))).collect();
    let indents =
        texts.iter().filter(|text| !text.is_empty()).map(|text| text.len() - text.trim_start_matches(' ').len());
    let shared = indents.min().unwrap_or(0);
    let line = |((sign, _), text): (&(Sign, String), &String)| {
        let sign = match sign {
            Sign::Kept => ' ',
            Sign::Added => '+',
            Sign::Removed => '-',
        };
        format!("{sign} {}", text.get(shared..).unwrap_or_default()).trim_end().to_owned()
    };
    hunk.lines.iter().zip(&texts).map(line).collect()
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

fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{FFFD}")
}
