//! Tells which parts of a text an agent could take for a file.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::signs::{is_space, mentions};
use crate::base::paths::{expand_tilde, without_dots};

const LONGEST_NAME: usize = 255;
/// How many of the owner's mentions are resolved. Each costs disk accesses, so the rest stay text.
const MOST_MENTIONS: usize = 50;

/// The folders from which an agent follows a path. A backslash before `@Override` or `@scope/pkg` could end up in
/// somebody's code, so a mention is left alone where it is certain to lead nowhere.
pub struct Folders {
    relative: Vec<Listing>,
    root: Listing,
}

/// The names in a folder by their lower case, read when first needed. They are absent if it cannot be listed.
struct Listing(PathBuf, OnceCell<Option<HashMap<String, Vec<String>>>>);

impl Folders {
    pub fn new(folders: &[&Path]) -> Folders {
        let listing = |folder: &&Path| Listing(folder.to_path_buf(), OnceCell::new());
        Folders { relative: folders.iter().map(listing).collect(), root: listing(&Path::new("/")) }
    }

    /// Returns the offset of each `@` that may name something.
    pub fn mentions(&self, text: &str) -> impl Iterator<Item = usize> {
        mentions(text).filter(|at| self.may_hold(&text[*at..]))
    }

    /// Whether the mention with which `text` begins may name a file, a subagent or an MCP resource. In doubt it may.
    pub fn may_hold(&self, text: &str) -> bool {
        let text = &text[1..];
        // `@scope/pkg@1` has one more. Stopping at a third keeps the cost linear.
        let mut signs = 0;
        let end = text.find(|letter: char| {
            signs += usize::from(letter == '@');
            signs > 1 || letter.is_ascii_whitespace()
        });
        let word = &text[..end.unwrap_or(text.len())];
        let quoted = text.chars().next().filter(|first| matches!(first, '"' | '\'')).map(|quote| {
            text[1..].split_once(quote).is_none_or(|(path, _)| path.contains("(agent)") || self.may_be_path(path))
        });
        signs > 1 || quoted == Some(true) || word.ends_with('\\') || self.may_be_path(word)
    }

    fn may_be_path(&self, text: &str) -> bool {
        // Agents drop or normalise some of the other characters before they look.
        let is_stable =
            |letter| matches!(letter, ' '..='~' | '\u{3001}'..='\u{3011}' | '\u{3400}'..='\u{9fff}' | '！'..='～');
        let plain = text.trim().replace('\\', "");
        let bare = plain.trim_start_matches(['`', '"', '\'', '(', '[', '{', '<', '@', ':']);
        let is_resource = bare.split_once(':').is_some_and(|(server, uri)| {
            !uri.is_empty() && !server.contains(['(', '"', '\'', '=', ' ']) || server.eq_ignore_ascii_case("file")
        });
        let leaves = bare.starts_with('~') || bare.contains("../") || bare.contains("/..");
        let is_there = |path: &str| match path.strip_prefix('/') {
            Some(path) => self.root.may_begin(path.trim_start_matches('/')),
            None => !path.is_empty() && self.relative.iter().any(|folder| folder.may_begin(path)),
        };
        !text.chars().all(is_stable)
            || is_resource
            || leaves
            || bare.starts_with("agent-")
            || is_there(&plain)
            || is_there(bare)
    }
}

impl Listing {
    /// Whether `path` begins with a name in the folder. Agents cut off line numbers and punctuation after one.
    fn may_begin(&self, path: &str) -> bool {
        let Some(names) = self.1.get_or_init(|| self.read()) else { return true };
        let is_of_word = |letter: char| letter.is_ascii_alphanumeric();
        let ends = path.char_indices().map(|(at, _)| at).chain([path.len()]).take_while(|end| *end <= LONGEST_NAME);
        let may_end_name = |end: &usize| {
            let rest = &path[*end..];
            !rest.strip_prefix(['.', '-', '_']).unwrap_or(rest).starts_with(is_of_word)
        };
        // Only the disk knows whether `@Test` would find `test`.
        let is_there = |name: &str| {
            let spellings = names.get(&name.to_lowercase());
            spellings.is_some_and(|all| all.iter().any(|known| known == name) || self.0.join(name).exists())
        };
        !path.contains(char::is_alphanumeric) || ends.filter(may_end_name).any(|end| is_there(&path[..end]))
    }

    fn read(&self) -> Option<HashMap<String, Vec<String>>> {
        let mut names = HashMap::from([".", ".."].map(|name| (name.to_owned(), vec![name.to_owned()])));
        for entry in self.0.read_dir().ok()? {
            // omp finds these characters, which macOS puts into the names of screenshots, by their plain forms.
            let name = entry.ok()?.file_name().to_string_lossy().replace('’', "'").replace('\u{202f}', " ");
            let name = name.replace('\\', "");
            names.entry(name.to_lowercase()).or_default().push(name);
        }
        Some(names)
    }
}

/// Finds each `@file` and `@"a file"` in a text, with all the existing paths that an agent could take it for. One that
/// agents would read in ways of their own, such as with a backslash, is left out.
pub fn mentioned(text: &str, workspace: &Path) -> Vec<(Range<usize>, Vec<PathBuf>)> {
    let opens = |letter: char| is_space(letter) || "([{<\"'`。、？！".contains(letter);
    let starts = mentions(text).filter(|at| text[..*at].chars().next_back().is_none_or(opens));
    let mention = |at: usize| {
        let rest = &text[at + 1..];
        let (written, length) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"').map(|(path, _)| (path, path.len() + 2))?,
            None => rest.split(is_space).next().map(|word| (word, word.len()))?,
        };
        let is_odd = |letter: char| "@\\".contains(letter) || letter != ' ' && is_space(letter);
        let has_odd_start = written.starts_with([' ', ':', '`', '\'', '(', '[', '{', '<'])
            || written.starts_with('~') && !written.starts_with("~/");
        let is_clear = !has_odd_start && !written.contains(is_odd) && super::as_pasted(written) == written;
        let files =
            if is_clear && written.len() <= 4 * LONGEST_NAME { readings(written, workspace) } else { Vec::new() };
        (!files.is_empty()).then_some((at..at + 1 + length, files))
    };
    starts.take(MOST_MENTIONS).filter_map(mention).collect()
}

/// Returns the existing paths that a mention could mean. Agents differ in how much they cut off: a line range after
/// `#`, punctuation, or Chinese that follows without a space.
fn readings(written: &str, workspace: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for mut path in [written, written.split('#').next().unwrap_or(written)] {
        while path.contains(char::is_alphanumeric) {
            let file = without_dots(&workspace.join(expand_tilde(Path::new(path))));
            files.extend((!files.contains(&file) && file.exists()).then_some(file));
            let Some(shorter) = path.strip_suffix(|last: char| !last.is_ascii_alphanumeric()) else { break };
            path = shorter;
        }
    }
    files
}

/// Whether Claude Code would take a pasted line for images that were dropped on its window, and attach them.
pub fn drops_image(line: &str) -> bool {
    let line = line.replace(['\\', '"', '\''], "").trim().to_ascii_lowercase();
    let begins_with_path = ["/", "~/", "./", "../", "file:"].iter().any(|start| line.starts_with(start));
    let is_image = |word: &str| [".png", ".jpg", ".jpeg", ".gif", ".webp"].iter().any(|end| word.ends_with(end));
    begins_with_path && (line.starts_with('/') || line.contains(" /")) && line.split(is_space).any(is_image)
}
