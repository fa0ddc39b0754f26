//! Makes a worktree from the present state of a session's repository, and moves the session into it.

use std::path::Path;

use super::{Failure, Job, Outcome};
use crate::base::model::{Base, Purpose, TaskId, Time, Trouble, TurnState, Worktree, WorktreeId, WorktreeKind, fold};
use crate::base::paths::tidy_path;
use crate::base::text::inline_code;
use crate::store;
use crate::workspace::checkpoint::{Workspace, blocking};
use crate::workspace::worktree::{Commits, Opened};

impl Job {
    pub(super) async fn enter(&self, kind: WorktreeKind) -> Outcome {
        let (lang, checkpoints, session) = (self.lang, &self.parts().checkpoints, &self.session);
        self.remove_unfinished().await?;
        if let Some(own) = self.sessions.own_worktree(session)? {
            return Err(Failure::Said(lang.already_in_worktree(&inline_code(&own.branch))));
        }
        let here = self.sessions.workspace(session);
        let Some(top) = self.sessions.repository_of(session) else {
            return Err(Failure::Said(lang.worktree_needs_repository(&tidy_path(&here))));
        };
        let origin = checkpoints.workspace(session.crew, &top)?;
        let (setup, mut lines) = self.confirmed_setup(&origin).await?;
        let made = async {
            let (opened, left_out) = self.add_worktree(kind, &origin).await?;
            lines.extend((!left_out.is_empty()).then(|| lang.too_large_to_copy(&lang.names(&left_out))));
            lines.extend(self.set_up(&opened, setup).await?);
            let inside = here.canonicalize()?.strip_prefix(&top).unwrap_or(Path::new("")).to_owned();
            let tree = opened.tree.clone();
            let workspace: std::path::PathBuf = tree.root.iter().chain(&inside).collect();
            let commit = blocking(move || {
                tree.open()?.create_dir_all(inside).map_err(Into::into).and_then(|()| tree.checkpoint())
            });
            let base = Base {
                commits: vec![commit.await?.commit.id],
                ready_at: Time::now(),
                merged: Vec::new(),
                is_reported: false,
            };
            Ok((opened.worktree, workspace, base))
        };
        let (worktree, workspace, base) = match made.await {
            Ok(made) => made,
            Err(failure) => return self.remove_unfinished().await.and(Err(failure)),
        };
        let note = note(&worktree, &workspace, &lines);
        self.commit(|| {
            self.store().set_base(worktree.id, Some(&base))?;
            // The person may have moved the session on meanwhile.
            let session = self.store().session(session.id)?;
            if session.workspace == worktree.came_from {
                self.move_session(&session, Some(&workspace), &note)?;
            }
            if self.store().is_removed(session.id)? {
                self.sessions.tidy_worktrees_of(&session, self.stored.order.chat)?;
            }
            match kind {
                WorktreeKind::Own => {
                    let entered =
                        lang.entered_worktree(&inline_code(&worktree.branch), &inline_code(&tidy_path(&workspace)));
                    self.end_with(&[&[entered], &lines[..]].concat().join("\n"))
                }
                _ => self.end(None),
            }
        })
        .await;
        Ok(())
    }

    /// Lets a ticket's member work in the shared folder after all. A task that asked for a worktree fails instead.
    pub(super) fn go_on_without_worktree(&self, kind: WorktreeKind, task: TaskId, cause: &str) -> store::Result<()> {
        if let WorktreeKind::Member | WorktreeKind::Reviewer = kind {
            self.tell(Purpose::Notice, &self.lang.works_without_worktree(cause))?;
            return self.end(None);
        }
        for mut turn in self.store().turns_to_come(task)? {
            if matches!(turn.state, TurnState::Queued | TurnState::Urgent) {
                turn.work.trouble = Some(Trouble::Failed(cause.to_owned()));
                self.store().end_turn(&turn, TurnState::Failed, Time::now())?;
            }
        }
        self.end(None)
    }

    /// Returns the new worktree, and the names of the files that were too large to copy.
    async fn add_worktree(&self, kind: WorktreeKind, origin: &Workspace) -> Outcome<(Opened, Vec<String>)> {
        let (_alone, session, repository) = (self.lock().await, &self.session, origin.git.at(&origin.root));
        let taken: Vec<_> =
            self.store().worktrees_of(session.crew)?.into_iter().map(|other| fold(&other.name)).collect();
        let (folders, wanted) = (self.parts().home.worktrees(session.crew), session.name.clone());
        let chosen = blocking(move || {
            std::fs::create_dir_all(&folders)?;
            let folders = folders.canonicalize()?;
            let is_free = |name: &String| {
                let has_branch = repository.commit_of(&format!("refs/heads/{}", branch_of(name))).is_some();
                !has_branch && !taken.contains(&fold(name)) && !folders.join(name).exists()
            };
            let name =
                [wanted.clone()].into_iter().chain((2..).map(|number| format!("{wanted}-{number}"))).find(is_free);
            Ok((name.unwrap_or_default(), folders, repository.commit_of("HEAD")))
        });
        let (name, folders, Some(start)) = chosen.await? else {
            return Err(Failure::Said(self.lang.worktree_needs_commit()));
        };
        let mut worktree = Worktree {
            id: WorktreeId(0),
            crew: session.crew,
            session: session.id,
            kind,
            // Tools name things after a project's folder, so that keeps its name.
            folder: folders.join(&name).join(origin.root.file_name().unwrap_or("project".as_ref())),
            origin: origin.root.clone(),
            came_from: session.workspace.clone(),
            branch: branch_of(&name),
            base: None,
            name,
            start,
        };
        worktree.id = self.store().add_worktree(&worktree)?;
        std::fs::create_dir_all(&worktree.folder)?;
        let opened = self.open(&worktree)?;
        Ok(blocking(move || {
            let left_out = opened.add()?.iter().map(|path| path.to_string_lossy().into_owned()).collect();
            Ok((opened, left_out))
        })
        .await?)
    }

    /// Removes what a failure or a crash has left of a worktree that the session never worked in.
    async fn remove_unfinished(&self) -> Outcome {
        for worktree in self.store().worktrees_of(self.session.crew)? {
            if worktree.session == self.session.id && worktree.base.is_none() {
                self.remove(&worktree, Commits::Forward).await?;
                self.store().remove_worktree(&worktree)?;
            }
        }
        Ok(())
    }
}

fn branch_of(name: &str) -> String {
    format!("wecrew/{name}")
}

fn note(worktree: &Worktree, workspace: &Path, remarks: &[String]) -> String {
    let Worktree { kind, origin, branch, .. } = worktree;
    let what_follows = match kind {
        WorktreeKind::Own => "The user brings your changes back with /merge.",
        WorktreeKind::Member | WorktreeKind::Helper => {
            "Your changes are merged back when you report. You need not commit them."
        }
        WorktreeKind::Hub => "Your changes are merged back when your work is accepted.",
        WorktreeKind::Reviewer => {
            "It has the finished work. You may run anything here, but it is thrown away when you report."
        }
    };
    let (workspace, origin, remarks) = (workspace.display(), origin.display(), remarks.join("\n"));
    format!(
        "You now work in {workspace}, a git worktree on the branch {branch}. It is a copy of {origin}, uncommitted changes \
         included. Use its paths, and leave that folder alone. {what_follows}\n{remarks}"
    )
}
