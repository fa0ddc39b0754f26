//! Finds the files on the disk that a word with wildcards, or a result of `find`, may stand for.
//!
//! It errs towards more files: letter case is ignored, and a word also stands for itself, as it may have been quoted.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use super::expand::HOLES;
use super::places::WILDCARDS;
use super::walk::Walk;

/// The most names that one call may have read from folders.
pub const MOST_NAMES: usize = 20_000;

impl Walk<'_> {
    /// Returns the paths that `text` may stand for, or `None` if that cannot be told. The links in their folders are
    /// followed, but a path that is itself a link is left as it is.
    pub fn matches(&mut self, text: &str) -> Option<Vec<PathBuf>> {
        let search = self.searches.iter().find(|(root, name)| text.starts_with(&format!("{root}/{name}")));
        let (pattern, sees_hidden) = match search {
            Some((root, _)) => (format!("{root}/**{}", &text[root.len()..]), true),
            None => (text.to_owned(), false),
        };
        let is_derived = search.is_none() && !self.searches.is_empty() && text.contains(WILDCARDS);
        let is_exotic = ["!(", "@(", "+(", "?(", "*("].iter().any(|sign| text.contains(sign))
            || text.split_once('{').is_some_and(|(_, rest)| rest.contains("..") || rest.contains(','));
        if is_derived || is_exotic || self.absolute(text).contains(HOLES) {
            return None;
        }
        let mut found = vec![self.locate_entry(text)?];
        if !pattern.contains(WILDCARDS) {
            return Some(found);
        }
        let mut reached = vec![PathBuf::from(if pattern.starts_with('/') { "/" } else { &self.shell.cwd })];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            let mut next = Vec::new();
            for folder in reached {
                let folder = self.context.disk.resolve(&folder);
                match part {
                    "." => next.push(folder),
                    ".." => next.push(folder.parent().unwrap_or(&folder).to_owned()),
                    "**" => next.extend([vec![folder.clone()], self.beneath(&folder)?].concat()),
                    _ => {
                        let pattern = regex_of(part)?;
                        let is_seen = |name: &str| sees_hidden || !name.starts_with('.') || part.starts_with('.');
                        let is_meant = |name: &String| name == part || is_seen(name) && pattern.is_match(name);
                        next.extend(self.names_in(&folder)?.into_iter().filter(is_meant).map(|name| folder.join(name)));
                    }
                }
            }
            if part == "**" && !pattern.ends_with("**") {
                next.retain(|path| self.context.disk.is_folder(path));
            }
            reached = next;
        }
        let follow = |path: PathBuf| if pattern.ends_with('/') { self.context.disk.resolve(&path) } else { path };
        found.extend(reached.into_iter().map(follow));
        Some(found)
    }

    /// Returns all that is beneath a folder, without following links or entering `.git`.
    pub fn beneath(&mut self, folder: &Path) -> Option<Vec<PathBuf>> {
        let (mut found, mut unread) = (Vec::new(), vec![folder.to_owned()]);
        while let Some(folder) = unread.pop() {
            for name in self.names_in(&folder)? {
                let path = folder.join(&name);
                unread.extend((name != ".git" && self.context.disk.is_folder(&path)).then(|| path.clone()));
                found.push(path);
            }
        }
        Some(found)
    }

    pub fn names_in(&mut self, folder: &Path) -> Option<Vec<String>> {
        let names = self.names_left.checked_sub(1).and_then(|most| self.context.disk.names(folder, most));
        self.names_left = names.as_ref().map_or(0, |names| self.names_left - 1 - names.len());
        names
    }
}

/// Translates one part of a path. A class such as `[a-z]` is taken for any character.
fn regex_of(part: &str) -> Option<Regex> {
    let (mut source, mut rest) = (String::from("(?is)^"), part);
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        match letter {
            '*' => source += ".*",
            '?' => source += ".",
            // Classes may nest, so all up to the last bracket is taken for one or more.
            '[' if let Some((inside, after)) = rest.rsplit_once(']') => {
                source += if inside.contains(']') { ".+" } else { "." };
                rest = after;
            }
            _ => source += &regex_lite::escape(letter.encode_utf8(&mut [0; 4])),
        }
    }
    Regex::new(&(source + "$")).ok()
}
