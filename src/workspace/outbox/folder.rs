//! Manages the `outbox/` folder itself: makes it, tells whether wecrew made it, and hides our files from git.
//!
//! Its `.gitignore` is the record of who made it. That hides only the sessions' folders and wecrew's own two files, as
//! a project may come to keep files there too.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::Duration;

use cap_std::fs::{Dir, OpenOptions};

use super::scan::is_date;
use crate::base::model::{OUTBOX_FOLDER, outbox_session};

const README: &str = include_str!("../../../outbox/README.md");
/// How the README of every release begins.
const README_OPENING: &str = "# Outbox\n\nwecrew sends the files in this folder";
const MADE_BY_US: &str = "# wecrew made this folder, for files that agents send to the chat.\n";
const SHARED: &str = "# wecrew uses only the session-N folders here, for files that agents send to the chat.\n";
const DATE: &str = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]";

/// Makes the folder if there is none, and keeps its `.gitignore` in order.
pub fn prepare(workspace: &Path) -> io::Result<()> {
    let is_new = match super::open(workspace)?.create_dir(OUTBOX_FOLDER) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
        made => made.map(|()| true)?,
    };
    let outbox = open(workspace)?;
    if is_new {
        create(&outbox, "README.md", README)?;
    }
    match create(&outbox, ".gitignore", &ignore_file(is_new, is_new)) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => mend(workspace),
        created => created,
    }
}

/// Rewrites a `.gitignore` of ours that hides more than it should. One that anybody else wrote or edited is left alone.
pub fn mend(workspace: &Path) -> io::Result<()> {
    let outbox = open(workspace)?;
    let text = opening_of(&outbox, ".gitignore");
    let has_readme = opening_of(&outbox, "README.md").starts_with(README_OPENING);
    let is_ours = match text.starts_with(MADE_BY_US) {
        is_ours if [true, false].iter().any(|had_readme| text == ignore_file(is_ours, *had_readme)) => is_ours,
        // Version 0.1.0 wrote this, into projects' own folders as well.
        _ if text == format!("/.gitignore\n/README.md\n/{DATE}/\n") => has_readme && seems_ours(&outbox),
        _ => return Ok(()),
    };
    let wanted = ignore_file(is_ours, has_readme);
    if wanted == text { Ok(()) } else { outbox.write(".gitignore", wanted) }
}

/// Returns whether wecrew made the workspace's outbox.
pub fn is_ours(workspace: &Path) -> bool {
    open(workspace).is_ok_and(|outbox| opening_of(&outbox, ".gitignore").starts_with(MADE_BY_US))
}

/// Returns whether a path from the workspace is for the outbox's use, rather than part of the project.
pub fn holds(workspace: &Path, path: &Path) -> bool {
    let name = path.strip_prefix(OUTBOX_FOLDER).ok().and_then(|inside| inside.iter().next()?.to_str());
    match name {
        Some(".gitignore" | "README.md") => true,
        Some(name) if is_date(name) => outbox_session(path).is_some() || is_ours(workspace),
        _ => false,
    }
}

/// Returns whether a path is one of the two files that wecrew itself puts into an outbox.
pub fn is_own_file(path: &Path) -> bool {
    [".gitignore", "README.md"].iter().any(|name| path.ends_with(Path::new(OUTBOX_FOLDER).join(name)))
}

/// Opens the outbox, unless it is a link.
fn open(workspace: &Path) -> io::Result<Dir> {
    let workspace = super::open(workspace)?;
    if workspace.symlink_metadata(OUTBOX_FOLDER)?.is_dir() {
        workspace.open_dir(OUTBOX_FOLDER)
    } else {
        Err(ErrorKind::NotADirectory.into())
    }
}

fn ignore_file(is_ours: bool, has_readme: bool) -> String {
    let (heading, readme) = (if is_ours { MADE_BY_US } else { SHARED }, if has_readme { "/README.md\n" } else { "" });
    format!("{heading}/.gitignore\n{readme}/{DATE}/session-[0-9]*/\n")
}

/// Returns whether the folder is as old as its `.gitignore`, and holds only what wecrew would have put there.
fn seems_ours(outbox: &Dir) -> bool {
    let names = |folder: &str| {
        let entries = outbox.read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
    };
    let is_usual = |name: String| {
        matches!(&*name, ".gitignore" | "README.md" | ".DS_Store")
            || is_date(&name) && names(&name).all(|inner| inner.starts_with("session-") || inner == ".DS_Store")
    };
    let age_gap = || {
        outbox
            .metadata(".gitignore")
            .ok()?
            .created()
            .ok()?
            .duration_since(outbox.dir_metadata().ok()?.created().ok()?)
            .ok()
    };
    age_gap().is_none_or(|gap| gap < Duration::from_secs(2)) && names(".").all(is_usual)
}

fn create(outbox: &Dir, name: &str, text: &str) -> io::Result<()> {
    outbox.open_with(name, OpenOptions::new().write(true).create_new(true))?.write_all(text.as_bytes())
}

/// Returns the first kilobyte of a file, or nothing unless it is an ordinary one.
fn opening_of(outbox: &Dir, name: &str) -> String {
    let mut bytes = Vec::new();
    if outbox.symlink_metadata(name).is_ok_and(|about| about.is_file()) {
        let _ = outbox.open(name).and_then(|file| file.take(1024).read_to_end(&mut bytes));
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// Prepares an outbox that has these files, and returns whether it is ours, with its `.gitignore`.
    fn check(files: &[(&str, &str)]) -> (bool, String) {
        let workspace = tempfile::tempdir().unwrap();
        let outbox = workspace.path().join(OUTBOX_FOLDER);
        for (name, text) in files {
            fs::create_dir_all(outbox.join(name).parent().unwrap()).unwrap();
            fs::write(outbox.join(name), text).unwrap();
        }
        (0..2).for_each(|_| prepare(workspace.path()).unwrap());
        (is_ours(workspace.path()), fs::read_to_string(outbox.join(".gitignore")).unwrap())
    }

    #[test]
    fn only_a_folder_that_we_made_is_ours_and_only_our_files_are_ignored() {
        let released = format!("/.gitignore\n/README.md\n/{DATE}/\n");
        let (old, readme, mail) = ((".gitignore", &*released), ("README.md", README), ("2026-03-01/a.eml", "x"));
        assert_eq!(check(&[]), (true, ignore_file(true, true)));
        assert_eq!(check(&[mail]), (false, ignore_file(false, false)));
        assert_eq!(check(&[(".gitignore", "*.tmp\n")]), (false, "*.tmp\n".into()));
        assert_eq!(check(&[old, readme, ("2026-03-01/session-1/big", "x")]), (true, ignore_file(true, true)));
        assert_eq!(check(&[old, readme, mail]), (false, ignore_file(false, true)));
        assert_eq!(check(&[old, ("README.md", "# Mail")]), (false, ignore_file(false, false)));
    }
}
