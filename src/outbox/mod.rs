//! A workspace's `outbox/`, where agents put files for the chat.
//!
//! Everything is opened relative to the workspace, so that no link or `..` leads out of it.

mod scan;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};

pub use scan::{Entry, EntryKind, scan};

use crate::config::LiveConfig;
use crate::model::*;
use crate::spool::Spool;
use crate::store::{self, Store};
use crate::text::{Lang, file_size};

const FOLDER: &str = "outbox";
const README: &str = include_str!("../../outbox/README.md");
/// Only what is ours, in case the project has an `outbox` of its own.
const IGNORED: &str = "/.gitignore\n/README.md\n/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]/\n";

#[derive(Clone)]
pub struct Outbox {
    pub store: Store,
    pub spool: Spool,
    pub lang: Lang,
    pub config: LiveConfig,
}

/// Relative to the workspace.
pub fn folder_of(session: SessionId, now: Time) -> PathBuf {
    format!("{FOLDER}/{}/session-{session}", now.local().date()).into()
}

/// Whether a path from the workspace is ours, rather than part of a project's own `outbox`.
pub fn holds(path: &Path) -> bool {
    let name = path.strip_prefix(FOLDER).ok().and_then(|inside| inside.iter().next()?.to_str());
    name.is_some_and(|name| matches!(name, ".gitignore" | "README.md") || scan::is_date(name))
}

/// Makes the folder, unseen by git. Files that are already there are left as they are.
pub fn prepare(workspace: &Path) -> io::Result<()> {
    let workspace = open(workspace)?;
    workspace.create_dir_all(FOLDER)?;
    for (name, text) in [(".gitignore", IGNORED), ("README.md", README)] {
        match workspace.open_with(Path::new(FOLDER).join(name), OpenOptions::new().write(true).create_new(true)) {
            Ok(mut file) => file.write_all(text.as_bytes())?,
            // The project's own .gitignore would not hide a README of ours.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => break,
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Removes a file that has been sent, unless it has changed since, and the folders that this leaves empty.
pub fn remove(origin: &Origin) {
    let unchanged = std::fs::symlink_metadata(&origin.path).is_ok_and(|file| {
        use std::os::unix::fs::MetadataExt;
        scan::changed_at(file.ctime(), file.ctime_nsec()) == origin.changed_at
    });
    if unchanged && std::fs::remove_file(&origin.path).is_ok() {
        let mut folders = origin.path.ancestors().skip(1).take_while(|folder| !folder.ends_with(FOLDER));
        let _ = folders.try_for_each(std::fs::remove_dir);
    }
}

fn open(workspace: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(workspace, cap_std::ambient_authority())
}

impl Outbox {
    /// Posts for the files that are due to the chat of a turn that is ending, and for those that cannot go. Blocks.
    pub fn collect(&self, turn: &Turn, workspace: &Path) -> store::Result<Vec<Post>> {
        let (mut posts, mut problems) = (Vec::new(), Vec::new());
        for entry in scan(workspace) {
            let origin = Origin { path: workspace.join(&entry.path), changed_at: entry.changed_at };
            if !self.is_due(&entry, turn, workspace)? || self.store.has_queued(&origin)? {
                continue;
            }
            let copied = match entry.kind {
                EntryKind::File => self.copy(workspace, &entry.path, None),
                EntryKind::Link => Err(self.lang.link_not_followed(&entry.path.to_string_lossy())),
            };
            match copied {
                Ok(file) => posts.push(file_post(file, Some(turn.id), Some(origin))),
                // What an earlier turn left here was reported then.
                Err(_) if Some(entry.changed_at) < turn.started_at => {}
                Err(problem) => problems.push(problem),
            }
        }
        posts.extend((!problems.is_empty()).then(|| Post::text(Purpose::Reply, problems.join("\n"))));
        Ok(posts)
    }

    /// A post for a file anywhere in the workspace, or why there can be none. Blocks.
    pub fn fetch(
        &self,
        workspace: &Path,
        path: &Path,
        kind: Option<FileKind>,
        turn: Option<TurnId>,
    ) -> Result<Post, String> {
        let real = |whole: &Path| whole.canonicalize().map_err(|error| self.unreadable(path, &error));
        let (root, file) = (real(workspace)?, real(&workspace.join(path))?);
        let inside = file.strip_prefix(&root).map_err(|_| self.lang.outside_workspace(&path.to_string_lossy()))?;
        // Known as coming from the outbox, it is not sent a second time when the turn ends.
        let entry = scan(workspace).into_iter().find(|entry| entry.path == inside);
        let origin = entry.map(|entry| Origin { path: workspace.join(inside), changed_at: entry.changed_at });
        Ok(file_post(self.copy(workspace, inside, kind)?, turn, origin))
    }

    fn is_due(&self, entry: &Entry, turn: &Turn, workspace: &Path) -> store::Result<bool> {
        // What is written for the hub stays, since its caller is told the path.
        let is_for_hub = |writer: &Turn| self.store.hub_task_of(writer) != Ok(None);
        let for_this_chat = |writer: &Turn| writer.reply_to == turn.reply_to && !is_for_hub(writer);
        Ok(match entry.session {
            Some(session) if session != turn.session => false,
            Some(session) => {
                self.store.latest_turn(session, entry.changed_at)?.is_some_and(|writer| for_this_chat(&writer))
            }
            None => {
                let writers = self.store.turns_running_at(workspace, entry.changed_at)?;
                let at_work = |writer: &Turn| {
                    writer.id != turn.id && matches!(writer.state, TurnState::Running | TurnState::Asking)
                };
                !writers.is_empty() && writers.iter().all(|writer| for_this_chat(writer) && !at_work(writer))
            }
        })
    }

    fn copy(&self, workspace: &Path, path: &Path, kind: Option<FileKind>) -> Result<OutFile, String> {
        let unreadable = |error: io::Error| self.unreadable(path, &error);
        let (workspace, shown) = (open(workspace).map_err(unreadable)?, path.to_string_lossy());
        // Looked at before it is opened, since opening a pipe would wait for ever.
        let about = workspace.metadata(path).map_err(unreadable)?;
        if !about.is_file() || about.len() == 0 {
            return Err(self.lang.nothing_in_file(&shown));
        }
        if about.len() > self.config.files.max_bytes() {
            return Err(self.lang.too_large_to_send(
                &shown,
                &file_size(about.len()),
                &file_size(self.config.files.max_bytes()),
            ));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let content = io::Read::take(workspace.open(path).map_err(unreadable)?, self.config.files.max_bytes());
        self.spool.keep(content, name, kind).map_err(unreadable)
    }

    fn unreadable(&self, path: &Path, error: &io::Error) -> String {
        self.lang.cannot_read(&path.to_string_lossy(), &error.to_string())
    }
}

fn file_post(file: OutFile, turn: Option<TurnId>, origin: Option<Origin>) -> Post {
    Post { purpose: Purpose::Answer, content: Outbound::File(file), footer: None, turn, origin }
}
