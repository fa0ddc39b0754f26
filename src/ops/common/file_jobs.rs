//! Orders file jobs for people: undoing, redoing, and the life of worktrees.

use std::sync::Arc;

use crate::base::model::{
    Caller, ChangeSetId, Choice, Direction, FileAction, FileOrder, OnConflict, Resolution, SessionId, Worktree,
    WorktreeId, fold,
};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, excerpt, inline_code};
use crate::ops::{OpResult, refuse, say};
use crate::store::Store;
use crate::work::session::Sessions;

uses! {
    /// Queues a file job on a caller's session. The job itself tells the chat how it went.
    pub struct FileJobs {
        store: Store,
        sessions: Arc<Sessions>,
        lang: Lang,
    }
}

impl FileJobs {
    pub fn order(&self, caller: &Caller, action: FileAction) -> OpResult {
        let session = caller.session;
        if self.store.is_pull_worker(session)? {
            return refuse(self.lang.worker_is_elsewhere());
        }
        self.sessions.order_file_job(&FileOrder {
            session,
            person: caller.person.id,
            chat: caller.chat.id,
            action,
            task: None,
        })?;
        let waits = self.store.running_turn(session)?.is_some()
            || action.waits_for_queue() && self.store.queued_count(session)? > 0;
        say(if waits && !matches!(action, FileAction::Turn { .. }) {
            self.lang.after_this_turn()
        } else {
            String::new()
        })
    }

    /// Finds the worktree of this name, or else the one that the session works in.
    pub fn worktree_meant(&self, caller: &Caller, name: Option<&str>) -> OpResult<Worktree> {
        let session = self.store.session(caller.session)?;
        let found = match name.map(|name| fold(name.trim_start_matches("wecrew/").trim_start_matches('.'))) {
            Some(name) => self.store.worktrees_of(session.crew)?.into_iter().find(|it| fold(&it.name) == name),
            None => self.store.worktree_at(&self.sessions.workspace(&session))?.filter(|it| it.crew == session.crew),
        };
        let why = name.map_or_else(|| self.lang.not_in_worktree(), |name| self.lang.no_such_worktree(&excerpt(name)));
        found.map_or_else(|| refuse([vec![why], self.listing(caller)?].concat().join("\n")), Ok)
    }

    /// Returns the lines that list the worktrees of the session's crew, or none if there are none.
    pub fn listing(&self, caller: &Caller) -> OpResult<Vec<String>> {
        let worktrees = self.store.worktrees_of(self.store.session(caller.session)?.crew)?;
        let line = |it: &Worktree| format!("· {}", self.lang.labelled(&it.name, &inline_code(&tidy_path(&it.folder))));
        let heading = (!worktrees.is_empty()).then(|| self.lang.worktrees_heading());
        Ok(heading.into_iter().chain(worktrees.iter().map(line)).collect())
    }

    pub fn answer_turning(
        &self,
        caller: &Caller,
        session: SessionId,
        direction: Direction,
        set: ChangeSetId,
        choice: &Choice,
    ) -> OpResult {
        let resolution = match choice {
            Choice::Option(0) => Resolution::Keep,
            Choice::Option(1) => Resolution::Overwrite,
            _ => return say(self.lang.left_as_it_is()),
        };
        self.order(
            &Caller { session, ..caller.clone() },
            FileAction::Turn { direction, answer: Some((set, resolution)) },
        )
    }

    pub fn answer_merging(
        &self,
        caller: &Caller,
        session: SessionId,
        worktree: WorktreeId,
        choice: &Choice,
    ) -> OpResult {
        let conflicts = match choice {
            Choice::Option(0) => OnConflict::Mark,
            Choice::Option(1) => OnConflict::Resolve(Resolution::Overwrite),
            Choice::Option(2) => OnConflict::Resolve(Resolution::Keep),
            _ => return say(self.lang.left_as_it_is()),
        };
        self.order(&Caller { session, ..caller.clone() }, FileAction::Merge { worktree, conflicts })
    }
}
