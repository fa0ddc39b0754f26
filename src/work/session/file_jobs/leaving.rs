//! Removes a worktree: after its merge, on request, or when nobody needs it and it holds no work.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Failure, Job, Outcome, for_agent};
use crate::base::model::{
    Base, ChangeSet, ChatId, Direction, FileAction, FileOrder, Heads, OWNER, Purpose, Resolution, Session, Time,
    Worktree, WorktreeId, WorktreeKind,
};
use crate::base::paths::tidy_path;
use crate::base::text::inline_code;
use crate::store;
use crate::work::session::Sessions;
use crate::workspace::checkpoint::blocking;
use crate::workspace::worktree::{self, Branch, Commits, Leftovers, Work};

/// The most new files of build output that are copied. A few may be what was asked for; more are a build's own business.
const MOST_OUTPUT_BROUGHT: usize = 100;

/// What has become of a worktree whose work is merged.
pub enum Left {
    /// `brought` are the files without a checkpoint that were copied to the origin. `dropped` counts those of
    /// build output that were not.
    Removed {
        branch: Branch,
        brought: Vec<String>,
        dropped: usize,
    },
    Kept(Kept),
}

/// Why a worktree stays.
pub enum Kept {
    /// It has been edited again, or somebody works there.
    InUse,
    /// These files have no checkpoint, and the origin has other versions of them.
    Clashing(Vec<String>),
}

impl Kept {
    pub fn for_agent(&self) -> String {
        match self {
            Kept::InUse => "it is still in use.".to_owned(),
            Kept::Clashing(names) => {
                format!("its versions of {} are ignored or very large, and were not merged.", for_agent(names.clone()))
            }
        }
    }
}

impl Sessions {
    /// Has the worktrees of a session removed, unless they hold work. Those that do are reported to that chat.
    pub fn tidy_worktrees_of(self: &Arc<Self>, session: &Session, chat: ChatId) -> store::Result<()> {
        let worktrees = self.parts.store.worktrees_of(session.crew)?;
        worktrees.into_iter().filter(|worktree| worktree.session == session.id).try_for_each(|worktree| {
            let action = FileAction::Tidy(worktree.id);
            self.order_file_job(&FileOrder { session: session.id, person: OWNER, chat, action, task: None })
        })
    }
}

impl Job {
    /// Removes a worktree whose work is merged, and brings along the files that no checkpoint has.
    pub(super) async fn leave(&self, worktree: &Worktree, commits: Commits) -> Outcome<Left> {
        let (mut brought, mut dropped) = (Vec::new(), 0);
        if let Some(base) = &worktree.base {
            let (work, mut leftovers) = self.unmerged(worktree, base).await?;
            let is_scratch = worktree.kind == WorktreeKind::Reviewer;
            if is_scratch {
                let promised = self.promised(worktree)?;
                leftovers.new.retain(|path| promised.iter().any(|one| path.starts_with(one)));
                (leftovers.clashing, leftovers.output) = (Vec::new(), Vec::new());
            }
            if leftovers.output.len() <= MOST_OUTPUT_BROUGHT {
                leftovers.new.append(&mut leftovers.output);
            }
            dropped = leftovers.output.len();
            brought = names(&leftovers.new);
            let opened = self.open(worktree)?;
            blocking(move || opened.bring(&leftovers.new)).await?;
            if !leftovers.clashing.is_empty() {
                return Ok(Left::Kept(Kept::Clashing(names(&leftovers.clashing))));
            } else if !is_scratch && work.files().next().is_some() || self.check_deserted(worktree).is_err() {
                return Ok(Left::Kept(Kept::InUse));
            }
            self.store().atomically(|| self.vacate(worktree, "Its work has been merged there."))?;
        }
        let commits = if worktree.kind == WorktreeKind::Reviewer { Commits::Drop } else { commits };
        Ok(Left::Removed { branch: self.remove(worktree, commits).await?, brought, dropped })
    }

    pub(super) fn left_lines(&self, worktree: &Worktree, left: &Left) -> Vec<String> {
        let (lang, name) = (self.lang, &worktree.name);
        match left {
            Left::Kept(Kept::InUse) => vec![lang.worktree_stays_in_use(name)],
            Left::Kept(Kept::Clashing(files)) => {
                vec![lang.worktree_stays_for(&lang.names(files), &tidy_path(&worktree.folder), name)]
            }
            Left::Removed { branch, brought, dropped } => {
                let commits = match branch {
                    Branch::Empty => None,
                    Branch::Forwarded => Some(lang.commits_came_along()),
                    Branch::Kept => Some(lang.commits_stay_on(&inline_code(&worktree.branch))),
                    Branch::Dropped(tip) => {
                        Some(lang.commits_dropped(&format!("`git branch {} {tip:.10}`", worktree.branch)))
                    }
                };
                let brought = (!brought.is_empty()).then(|| lang.unrecorded_brought(&lang.names(brought)));
                brought
                    .into_iter()
                    .chain((*dropped > 0).then(|| lang.output_dropped(&lang.file_count(*dropped))))
                    .chain(commits)
                    .chain([lang.worktree_removed(&tidy_path(&worktree.origin))])
                    .collect()
            }
        }
    }

    /// Drops a worktree. Its work is kept as a change set that has been undone, so `/redo` can still bring it.
    pub(super) async fn discard(&self, id: WorktreeId) -> Outcome {
        let (_alone, lang, store, now) = (self.lock().await, self.lang, self.store(), Time::now());
        let Some(worktree) = store.worktree(id)? else { return Err(Failure::Said(lang.worktree_is_gone())) };
        let mut lines = Vec::new();
        if let Some(base) = &worktree.base {
            // Where the files cannot be compared, the person has asked all the same.
            let mut set = None;
            if let Ok((_, Leftovers { new, clashing, output })) = self.unmerged(&worktree, base).await {
                let (opened, base, unrecorded) = (self.open(&worktree)?, base.clone(), [new, clashing].concat());
                let (edits, count, lost) = blocking(move || {
                    let mut work = opened.work(&base, &unrecorded)?;
                    opened.settle_markers(&base, &mut work, Some(Resolution::Overwrite))?;
                    let lost: Vec<_> = unrecorded
                        .into_iter()
                        .filter(|path| work.snapshot.version(path).is_none())
                        .chain(output)
                        .collect();
                    let count = work.files().count();
                    Ok((opened.origin.edits(work.edits, work.commits), count, lost))
                })
                .await?;
                lines.extend((count > 0).then(|| lang.work_discarded(&lang.file_count(count))));
                lines.extend((!lost.is_empty()).then(|| lang.unrecorded_discarded(&lang.names(&names(&lost)))));
                let (owners, heads, unrecorded) = (vec![self.session.id], Heads::default(), Vec::new());
                set = (count > 0).then_some(ChangeSet {
                    edits,
                    owners,
                    root: None,
                    command: None,
                    heads,
                    unrecorded,
                    began_at: now,
                    ended_at: now,
                });
            }
            self.check_deserted(&worktree)?;
            store.atomically(|| {
                set.map(|set| store.add_change_set(&set, Direction::Redo, now)).transpose()?;
                self.vacate(&worktree, "The user discarded all that was changed in it.")
            })?;
        }
        let branch = self.remove(&worktree, Commits::Drop).await?;
        lines.extend(self.left_lines(&worktree, &Left::Removed { branch, brought: Vec::new(), dropped: 0 }));
        self.commit(|| store.remove_worktree(&worktree).and_then(|()| self.end_with(&lines.join("\n")))).await;
        Ok(())
    }

    pub(super) async fn tidy(&self, id: WorktreeId) -> Outcome {
        let (_alone, store) = (self.lock().await, self.store());
        let Some(worktree) = store.worktree(id)? else { return Ok(self.end(None)?) };
        if let Some(base) = &worktree.base {
            let has_work = worktree.kind != WorktreeKind::Reviewer && worktree.folder.is_dir() && {
                let ((work, leftovers), opened) = (self.unmerged(&worktree, base).await?, self.open(&worktree)?);
                let has_files =
                    work.files().next().is_some() || !leftovers.new.is_empty() || !leftovers.clashing.is_empty();
                has_files || blocking(move || Ok(opened.own_tip().is_some())).await?
            };
            let is_wanted = |session: &Session| session.id != worktree.session;
            if has_work || self.dwellers(&worktree)?.iter().any(is_wanted) || self.check_deserted(&worktree).is_err() {
                return Ok(store.atomically(|| {
                    if has_work && !base.is_reported {
                        store.set_base(id, Some(&Base { is_reported: true, ..base.clone() }))?;
                        self.tell(
                            Purpose::Notice,
                            &self.lang.worktree_has_work(&worktree.name, &tidy_path(&worktree.folder)),
                        )?;
                    }
                    self.end(None)
                })?);
            }
            store.atomically(|| self.vacate(&worktree, "It had no changes."))?;
        }
        let commits = if worktree.kind == WorktreeKind::Reviewer { Commits::Drop } else { Commits::Forward };
        self.remove(&worktree, commits).await?;
        self.commit(|| store.remove_worktree(&worktree).and_then(|()| self.end(None))).await;
        Ok(())
    }

    /// Fails if a session is in the middle of a turn there.
    pub(super) fn check_deserted(&self, worktree: &Worktree) -> Outcome {
        match self.store().folders_at_work()?.into_iter().find(|(_, folder)| folder.starts_with(&worktree.folder)) {
            Some((session, _)) => Err(Failure::Said(self.lang.worktree_in_use(&self.store().session(session)?.name))),
            None => Ok(()),
        }
    }

    /// Deletes the folder of a worktree that holds no work.
    pub(super) async fn remove(&self, worktree: &Worktree, commits: Commits) -> Outcome<Branch> {
        let checkpoints = &self.parts().checkpoints;
        let origin =
            checkpoints.workspace(worktree.crew, &worktree.origin).ok().map(|origin| origin.git.at(&origin.root));
        let (archive, worktree) = (checkpoints.archive(worktree.crew), worktree.clone());
        Ok(blocking(move || {
            let branch = worktree::remove(&worktree, origin, commits)?;
            archive.rest(|root| root.starts_with(&worktree.folder));
            Ok(branch)
        })
        .await?)
    }

    async fn unmerged(&self, worktree: &Worktree, base: &Base) -> Outcome<(Work, Leftovers)> {
        let (opened, base, promised) = (self.open(worktree)?, base.clone(), self.promised(worktree)?);
        let (work, mut leftovers) = blocking(move || {
            let work = opened.work(&base, &[])?;
            opened.leftovers(&work.snapshot, base.ready_at, &promised).map(|leftovers| (work, leftovers))
        })
        .await?;
        // A file in the outbox that is on its way to a chat has a copy in the spool.
        leftovers.new.retain(|path| !self.store().is_sent_from(&worktree.folder.join(path)).unwrap_or_default());
        Ok((work, leftovers))
    }

    fn dwellers(&self, worktree: &Worktree) -> store::Result<Vec<Session>> {
        let is_inside =
            |session: &Session| session.workspace.as_ref().is_some_and(|it| it.starts_with(&worktree.folder));
        Ok(self.store().all_sessions()?.into_iter().map(|summary| summary.session).filter(is_inside).collect())
    }

    /// Moves every session out of a worktree, and marks it as holding no work.
    fn vacate(&self, worktree: &Worktree, why: &str) -> store::Result<()> {
        let (mut sessions, first) = (self.dwellers(worktree)?, self.store().session(worktree.session)?);
        let is_inside = first.workspace.as_ref().is_some_and(|it| it.starts_with(&worktree.folder));
        // One that has been removed may yet be restored.
        sessions.extend((is_inside && !sessions.contains(&first)).then_some(first));
        for session in sessions {
            let there = worktree.in_origin(session.workspace.as_deref().unwrap_or(Path::new("")));
            let before = worktree.came_from.clone().unwrap_or_else(|| self.sessions.default_workspace(worktree.crew));
            let is_as_before = before.canonicalize().is_ok_and(|before| before == there);
            let (folder, back) = (worktree.folder.display(), there.display());
            let note = format!("The worktree {folder} is gone, and you work in {back} again. {why}");
            self.move_session(
                &session,
                if is_as_before { worktree.came_from.as_deref() } else { Some(&there) },
                &note,
            )?;
        }
        self.store().set_base(worktree.id, None)
    }
}

fn names(paths: &[PathBuf]) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}
