//! File jobs: undoing, redoing, and making, merging and removing worktrees.
//!
//! An operation or a task stores a job, and the session's runner does it between two turns, so no turn starts on files
//! that are half put back. A job that writes files first stores a journal of its edits. After a crash it is simply run
//! again, and then follows that journal.

mod entering;
mod leaving;
mod merging;
mod moving;
mod setup;
mod undoing;

use std::path::Path;
use std::sync::Arc;

use tokio::sync::Notify;

use super::{SessionParts, Sessions};
use crate::base::model::{
    Edits, FileAction, FileJob, FileOrder, Journal, Post, Purpose, Role, Session, Subject, Time, Worktree, WorktreeKind,
};
use crate::base::text::Lang;
use crate::chat::question::Menu;
use crate::store::{self, Store, persist};
use crate::workspace::checkpoint::{Error, Spared, Workspace, blocking};
use crate::workspace::worktree::Opened;

/// A file job with all that it needs to run.
pub struct Job {
    sessions: Arc<Sessions>,
    stored: FileJob,
    session: Session,
    lang: Lang,
    /// It is notified by `/stop`, which ends a set-up command or the wait for its confirmation.
    pub stop: Arc<Notify>,
}

/// Why a job did not do what was asked.
enum Failure {
    /// The cause and the remedy, in the user's language.
    Said(String),
    Files(Error),
}

type Outcome<T = ()> = Result<T, Failure>;

impl<T: Into<Error>> From<T> for Failure {
    fn from(error: T) -> Failure {
        Failure::Files(error.into())
    }
}

impl Sessions {
    /// Queues a file job, as a part of the caller's transaction.
    pub fn order_file_job(self: &Arc<Self>, order: &FileOrder) -> store::Result<()> {
        self.look(order.session);
        self.parts.store.add_file_job(order)
    }

    /// Returns the worktree that was made for a session, if the session still works there.
    pub fn own_worktree(&self, session: &Session) -> store::Result<Option<Worktree>> {
        Ok(self.parts.store.worktree_at(&self.workspace(session))?.filter(|worktree| worktree.session == session.id))
    }

    /// Returns the top of the repository that a session works in.
    pub fn repository_of(&self, session: &Session) -> Option<std::path::PathBuf> {
        let workspace = self.parts.checkpoints.workspace(session.crew, &self.workspace(session)).ok()?;
        // A confined crew has been lent its workspace, and nothing around it.
        workspace.repository().map(|it| it.top).filter(|top| !workspace.git.is_confined() || *top == workspace.root)
    }
}

impl Job {
    pub fn new(sessions: &Arc<Sessions>, stored: FileJob) -> store::Result<Job> {
        let (session, lang) =
            (sessions.parts.store.session(stored.order.session)?, sessions.parts.config.get().language);
        Ok(Job { sessions: sessions.clone(), stored, session, lang, stop: Arc::default() })
    }

    /// Ends the job at once if there is nothing for it to do, and returns whether it did.
    pub fn end_if_needless(&self) -> store::Result<bool> {
        let FileOrder { action: FileAction::Enter(kind), task: Some(task), .. } = self.stored.order else {
            return Ok(false);
        };
        let can_share = matches!(kind, WorktreeKind::Member | WorktreeKind::Reviewer);
        let is_needless = self.sessions.own_worktree(&self.session)?.is_some()
            || !self.stored.was_begun && !self.store().task(task)?.state.is_active()
            || can_share && self.sessions.repository_of(&self.session).is_none();
        if is_needless {
            self.end(None)?;
        }
        Ok(is_needless)
    }

    /// Whether the session's agent has to end first, as the job changes or removes the folder that it runs in.
    pub fn moves_session(&self) -> store::Result<bool> {
        let here = self.store().worktree_at(&self.sessions.workspace(&self.session))?.map(|worktree| worktree.id);
        Ok(match self.stored.order.action {
            FileAction::Turn { .. } => false,
            FileAction::Enter(_) => true,
            FileAction::Merge { worktree, .. } | FileAction::Discard(worktree) | FileAction::Tidy(worktree) => {
                here == Some(worktree)
            }
        })
    }

    /// Refuses an undo or a redo that was asked for while a turn runs, as it is unclear which turn is meant.
    pub fn refuse_while_working(&self) -> store::Result<()> {
        match (self.stored.order.action, self.stored.was_begun) {
            (FileAction::Turn { .. }, false) => self.end_with(&self.lang.still_at_work()),
            _ => Ok(()),
        }
    }

    pub async fn run(self) {
        let _counted = self.parts().workload.count();
        persist(|| self.store().begin_file_job(self.stored.id)).await;
        let outcome = match self.stored.order.action {
            FileAction::Turn { direction, answer } => self.turn(direction, answer).await,
            FileAction::Enter(kind) => self.enter(kind).await,
            FileAction::Merge { worktree, conflicts } => self.merge(worktree, conflicts).await,
            FileAction::Discard(worktree) => self.discard(worktree).await,
            FileAction::Tidy(worktree) => self.tidy(worktree).await,
        };
        let cause = match outcome {
            Ok(()) => return,
            Err(Failure::Said(cause)) => cause,
            Err(Failure::Files(error)) => error.explain(self.lang),
        };
        tracing::info!("session {}: {:?} failed: {cause}", self.session.id, self.stored.order.action);
        self.commit(|| self.fail(&cause)).await;
    }

    fn fail(&self, cause: &str) -> store::Result<()> {
        match (self.stored.order.action, self.stored.order.task) {
            (FileAction::Enter(kind), Some(task)) => self.go_on_without_worktree(kind, task, cause),
            (FileAction::Merge { .. }, Some(_)) => {
                self.end(Some(&format!("Its work could not be merged, and is kept in its worktree: {cause}")))
            }
            _ => self.end_with(cause),
        }
    }

    fn parts(&self) -> &SessionParts {
        &self.sessions.parts
    }

    fn store(&self) -> &Store {
        &self.sessions.parts.store
    }

    /// Waits until no other job rewrites the crew's files.
    async fn lock(&self) -> tokio::sync::OwnedMutexGuard<()> {
        self.parts().checkpoints.archive(self.session.crew).rewriting.clone().lock_owned().await
    }

    fn workspace(&self, edits: &Edits) -> Outcome<Workspace> {
        Ok(self.parts().checkpoints.workspace(edits.crew, &edits.folder)?)
    }

    fn open(&self, worktree: &Worktree) -> Outcome<Opened> {
        let open = |folder: &Path| match folder.is_dir() {
            true => Ok(self.parts().checkpoints.workspace(worktree.crew, folder)?),
            false => Err(Failure::Said(self.lang.worktree_folder_gone(&folder.to_string_lossy(), &worktree.name))),
        };
        Ok(Opened { worktree: worktree.clone(), tree: open(&worktree.folder)?, origin: open(&worktree.origin)? })
    }

    /// Stores a journal, and waits until it is on the disk.
    async fn journal(&self, journal: &Journal) -> Outcome {
        self.store().save_journal(self.stored.id, journal, Time::now())?;
        self.store().synced().await;
        Ok(())
    }

    /// Makes a journal's edits. Those that could not be made are taken out of it, and returned.
    async fn rewrite(&self, journal: &mut Journal) -> Outcome<Vec<Spared>> {
        let mut all = Vec::new();
        for edits in &mut journal.rewrites {
            let (workspace, files) = (self.workspace(edits)?, edits.files.clone());
            let spared = blocking(move || workspace.rewrite(&files)).await?;
            let paths: std::collections::HashSet<_> = spared.iter().map(|one| &one.path).collect();
            edits.files.retain(|edit| !paths.contains(&edit.path));
            all.extend(spared);
        }
        Ok(all)
    }

    /// Runs a transaction until it succeeds. Files have been changed by now, so the record must follow.
    async fn commit(&self, work: impl Fn() -> store::Result<()>) {
        persist(|| self.store().atomically(&work)).await;
    }

    fn end(&self, outcome: Option<&str>) -> store::Result<()> {
        self.parts().send_queue.wake(self.stored.order.chat);
        self.store().end_file_job(self.stored.id, outcome, Time::now())
    }

    fn end_with(&self, text: &str) -> store::Result<()> {
        self.store().atomically(|| self.tell(Purpose::Reply, text).and_then(|()| self.end(None)))
    }

    fn tell(&self, purpose: Purpose, text: &str) -> store::Result<()> {
        let (text, footer) = self.signed(text)?;
        let post = Post::text(purpose, text).with_footer(footer.filter(|_| purpose == Purpose::Reply));
        self.parts().send_queue.post(self.stored.order.chat, &post).map(drop)
    }

    fn ask(&self, subject: Subject, title: &str, options: Vec<String>) -> store::Result<()> {
        let (title, footer) = self.signed(title)?;
        self.parts().questions.ask(self.stored.order.chat, Menu { subject, title, options }, footer).map(drop)
    }

    /// Heads a text with the session's name unless that is the chat's own, and returns it with its footer.
    fn signed(&self, text: &str) -> store::Result<(String, Option<String>)> {
        let chat = self.store().chat(self.stored.order.chat)?;
        let heading =
            if chat.session == self.session.id { String::new() } else { format!(".{}:\n", self.session.name) };
        let footer = self.parts().config.get().footer.style.local(self.lang);
        Ok((heading + text, footer.filter(|_| chat.person.role != Role::Guest)))
    }
}

/// Lists paths for an agent, which is told in English.
pub(super) fn for_agent(names: impl IntoIterator<Item = String>) -> String {
    const MOST_NAMED: usize = 40;
    let names: Vec<_> = names.into_iter().collect();
    let more = names.len().checked_sub(MOST_NAMED).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    names.iter().take(MOST_NAMED).map(|name| format!("{name:?}")).chain(more).collect::<Vec<_>>().join(", ")
}
