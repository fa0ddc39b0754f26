//! Sends the files that agents put in a workspace's `outbox/` to the chat.
//!
//! Everything is opened relative to the workspace, so that no link or `..` leads out of it.

mod authorship;
mod folder;
mod scan;
mod tracked;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, File, OpenOptions, OpenOptionsExt};

pub use folder::{holds, is_own_file, prepare};
pub use scan::{EntryKind, scan};

use self::authorship::Findings;
use self::scan::Entry;
use crate::base::config::LiveConfig;
use crate::base::model::{
    Deliverable, FileKind, OUTBOX_FOLDER, Origin, OutFile, Outbound, Post, Purpose, SessionId, Time, Turn, TurnId,
};
use crate::base::process::Supervisor;
use crate::base::text::{Lang, file_size};
use crate::chat::spool::Spool;
use crate::policy::guest::Guests;
use crate::store::{self, Store};

/// The service that finds the files a turn has left in its outbox, and copies them into posts.
#[derive(Clone)]
pub struct Outbox {
    pub store: Store,
    pub spool: Spool,
    pub lang: Lang,
    pub config: LiveConfig,
    pub supervisor: Arc<Supervisor>,
    pub guests: Guests,
}

/// What comes of the outbox at the end of a turn. It is committed with the turn, by [`Outbox::note_end`].
#[derive(Default)]
pub struct Collected {
    /// The files that are due to the chat, and a report of those that cannot go.
    pub posts: Vec<Post>,
    /// The files that the turn has left for the caller of a hub task, from the workspace.
    pub for_hub: Vec<PathBuf>,
    workspace: PathBuf,
    files: Vec<Deliverable>,
}

/// Returns the session's outbox folder for that day, relative to the workspace.
pub fn folder_of(session: SessionId, now: Time) -> PathBuf {
    format!("{OUTBOX_FOLDER}/{}/session-{session}", now.local().date()).into()
}

fn open(workspace: &Path) -> io::Result<Dir> {
    Dir::open_ambient_dir(workspace, cap_std::ambient_authority())
}

/// Opens a file without waiting, as it may have been swapped for a pipe.
fn open_file(workspace: &Path, path: &Path) -> io::Result<File> {
    open(workspace)?.open_with(path, OpenOptions::new().read(true).custom_flags(nix::libc::O_NONBLOCK))
}

/// Runs work on the disk. A panic in it is logged by the hook, and must not cost the turn its answer.
async fn blocking<T: Default + Send + 'static>(
    work: impl FnOnce() -> store::Result<T> + Send + 'static,
) -> store::Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| Ok(T::default()))
}

impl Outbox {
    /// Mends the `.gitignore` of every outbox that an earlier release wrote, also where no agent is started again.
    pub async fn mend_all(self) {
        let mend = move || {
            for workspace in self.store.all_workspaces()? {
                // One that is gone or read-only has nothing that could be mended.
                let _ = folder::mend(&workspace);
            }
            Ok(())
        };
        if let Err(error) = blocking(mend).await {
            tracing::warn!("the workspaces could not be listed: {error}");
        }
    }

    /// Collects the files that an ending turn has written. If it broke off, they may be half done, and
    /// are left for the next turn.
    pub async fn collect(&self, turn: &Turn, broke_off: bool) -> store::Result<Collected> {
        let conversation = self.store.conversation(turn.conversation)?;
        let findings = self.examine(turn, &conversation).await?;
        if findings.written.is_empty() && findings.overwritten.is_empty() {
            return Ok(Collected::default());
        }
        let (outbox, turn) = (self.clone(), turn.clone());
        blocking(move || outbox.take(findings, &turn, conversation.workspace, broke_off)).await
    }

    pub fn note_end(&self, collected: &Collected) -> store::Result<()> {
        collected.files.iter().try_for_each(|file| self.store.save_deliverable(&collected.workspace, file))
    }

    /// Returns a post for a file anywhere in the workspace, or why there can be none.
    pub async fn fetch(
        &self,
        workspace: PathBuf,
        path: PathBuf,
        kind: Option<FileKind>,
        turn: Option<TurnId>,
    ) -> store::Result<Result<Post, String>> {
        let real = async |whole: &Path| tokio::fs::canonicalize(whole).await;
        let inside = match (real(&workspace).await, real(&workspace.join(&path)).await) {
            (Err(error), _) | (_, Err(error)) => return Ok(Err(self.unreadable(&path, &error))),
            (Ok(root), Ok(file)) => match file.strip_prefix(root) {
                Ok(inside) => inside.to_owned(),
                Err(_) => return Ok(Err(self.lang.outside_workspace(&path.to_string_lossy()))),
            },
        };
        let origin = match turn {
            Some(turn) if inside.starts_with(OUTBOX_FOLDER) => self.origin_of(&inside, &self.store.turn(turn)?).await?,
            _ => None,
        };
        let outbox = self.clone();
        let copied = tokio::task::spawn_blocking(move || outbox.copy(&workspace, &inside, kind)).await;
        Ok(copied.unwrap_or_else(|_| Err(self.lang.internal_error())).map(|file| file_post(file, turn, origin)))
    }

    /// Returns a file's origin, if the turn's end would take it. With one, it is removed once sent, and
    /// is not sent twice.
    async fn origin_of(&self, path: &Path, turn: &Turn) -> store::Result<Option<Origin>> {
        if self.store.hub_task_of(turn)?.is_some() {
            return Ok(None);
        }
        let conversation = self.store.conversation(turn.conversation)?;
        let found = self.examine(turn, &conversation).await?.written.into_iter().find(|(entry, _)| entry.path == path);
        Ok(found.map(|(entry, _)| origin(&conversation.workspace, &entry)))
    }

    fn take(&self, findings: Findings, turn: &Turn, workspace: PathBuf, broke_off: bool) -> store::Result<Collected> {
        let (store, task) = (&self.store, self.store.hub_task_of(turn)?);
        let (mut taken, mut problems) =
            (Collected { workspace: workspace.clone(), ..Collected::default() }, Vec::new());
        for (entry, mut file) in findings.written {
            let (writer, origin) = (store.turn(file.writer)?, origin(&workspace, &entry));
            if let Some(writers_task) = store.hub_task_of(&writer)? {
                // It stays, since the task's caller is told the path.
                taken.for_hub.extend((task == Some(writers_task)).then_some(entry.path));
                file.is_due = false;
            } else if store.has_queued(&origin)? {
                file.is_due = false;
            } else if !broke_off && writer.reply_to == turn.reply_to {
                let copied = match entry.kind {
                    EntryKind::File => self.copy(&workspace, &entry.path, None),
                    EntryKind::Link => Err(self.lang.link_not_followed(&file.path)),
                };
                file.is_due = copied.is_err();
                match copied {
                    Ok(copy) => taken.posts.push(file_post(copy, Some(turn.id), Some(origin))),
                    // It is tried again after each turn, but reported only once.
                    Err(problem) => {
                        problems.extend((!std::mem::replace(&mut file.is_reported, true)).then_some(problem))
                    }
                }
            }
            taken.files.push(file);
        }
        if task.is_none() {
            problems.extend(findings.overwritten.iter().map(|entry| self.lang.was_there_before(&entry.key())));
        }
        taken.posts.extend((!problems.is_empty()).then(|| Post::text(Purpose::Reply, problems.join("\n"))));
        Ok(taken)
    }

    fn copy(&self, workspace: &Path, path: &Path, kind: Option<FileKind>) -> Result<OutFile, String> {
        let unreadable = |error: io::Error| self.unreadable(path, &error);
        let shown = path.to_string_lossy();
        let about = open(workspace).and_then(|workspace| workspace.metadata(path)).map_err(unreadable)?;
        if !about.is_file() || about.len() == 0 {
            return Err(self.lang.nothing_in_file(&shown));
        }
        if about.len() > self.config.get().files.max_bytes() {
            return Err(self.lang.too_large_to_send(
                &shown,
                &file_size(about.len()),
                &file_size(self.config.get().files.max_bytes()),
            ));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let content =
            io::Read::take(open_file(workspace, path).map_err(unreadable)?, self.config.get().files.max_bytes());
        self.spool.keep(content, name, kind).map_err(unreadable)
    }

    fn unreadable(&self, path: &Path, error: &io::Error) -> String {
        self.lang.cannot_read(&path.to_string_lossy(), &error.to_string())
    }
}

fn origin(workspace: &Path, entry: &Entry) -> Origin {
    Origin { path: workspace.join(&entry.path), changed_at: entry.changed_at }
}

fn file_post(file: OutFile, turn: Option<TurnId>, origin: Option<Origin>) -> Post {
    Post { purpose: Purpose::Answer, content: Outbound::File(file), footer: None, turn, origin }
}
