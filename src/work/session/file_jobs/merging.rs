//! Merges a worktree's work into the folder that it was made from.
//!
//! What merges cleanly is written there, and can be undone. A file that conflicts stays as it is on both sides, and the
//! worktree stays with it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::leaving::Left;
use super::{Failure, Job, Outcome, for_agent};
use crate::base::model::{
    Base, Cause, ChangeSet, Direction, Edits, FileEdit, Head, Heads, Journal, OnConflict, Purpose, Request, Resolution,
    Subject, Thread, Time, TurnState, Worktree, WorktreeId, WorktreeKind,
};
use crate::base::paths::tidy_path;
use crate::store::{self, NewTurn};
use crate::workspace::checkpoint::{Conflict, Result, blocking};
use crate::workspace::worktree::{Branch, Commits, Opened, SIDES};

const RESOLVE: &str =
    "have both versions between conflict markers. Edit each so that both changes hold and no marker is left";

impl Job {
    pub(super) async fn merge(&self, id: WorktreeId, conflicts: OnConflict) -> Outcome {
        let _alone = self.lock().await;
        let Some(mut worktree) = self.store().worktree(id)? else {
            return Err(Failure::Said(self.lang.worktree_is_gone()));
        };
        let mut journal = match (&self.stored.journal, &worktree.base) {
            (Some(journal), _) => journal.clone(),
            (None, None) => return Err(Failure::Said(self.lang.worktree_is_gone())),
            (None, Some(base)) => {
                if self.stored.order.task.is_none() {
                    self.check_deserted(&worktree)?;
                }
                let (opened, base, only) = (self.open(&worktree)?, base.clone(), self.promised_by_reviewer(&worktree)?);
                let journal = blocking(move || plan(&opened, &base, only.as_deref(), conflicts)).await?;
                self.journal(&journal).await.map(|()| journal)?
            }
        };
        let mut lines = Vec::from_iter(self.stored.journal.is_some().then(|| self.lang.finished_after_restart()));
        if !journal.is_done {
            let (opened, spared) = (self.open(&worktree)?, self.rewrite(&mut journal).await?);
            let heads = blocking(move || Ok(heads_of(&opened))).await?;
            let unmerged: HashSet<_> = spared.iter().map(|one| &*one.path).collect();
            worktree.base.iter_mut().for_each(|base| advance(base, &journal, &unmerged));
            journal.left.extend(spared.iter().map(|one| one.path.to_string_lossy().into_owned()));
            journal.left.sort();
            journal.left.dedup();
            journal.is_done = true;
            lines.extend(self.spared_lines(&spared));
            self.commit(|| self.store_merged(&worktree, &journal, &heads)).await;
        }
        let left = match journal.left.is_empty() {
            true => Some(self.leave(&worktree, Commits::Forward).await?),
            false => None,
        };
        self.commit(|| {
            if let Some(Left::Removed { .. }) = left {
                self.store().remove_worktree(&worktree)?;
            }
            match self.stored.order.task.filter(|_| worktree.kind != WorktreeKind::Hub) {
                Some(_) => self.end(Some(&for_giver(&worktree, &journal, left.as_ref()))),
                None => self.tell_of_merge(&worktree, &journal, left.as_ref(), conflicts, &lines),
            }
        })
        .await;
        Ok(())
    }

    /// Returns the only files that may come out of a reviewer's worktree.
    fn promised_by_reviewer(&self, worktree: &Worktree) -> store::Result<Option<Vec<PathBuf>>> {
        (worktree.kind == WorktreeKind::Reviewer).then(|| self.promised(worktree)).transpose()
    }

    /// Returns the deliverables of the job's task, by their paths from the worktree's top.
    pub(super) fn promised(&self, worktree: &Worktree) -> store::Result<Vec<PathBuf>> {
        let task = self.stored.order.task.map(|task| self.store().task(task)).transpose()?;
        let workspace = self.sessions.workspace(&self.session);
        let inside =
            |path: String| Some(workspace.join(path).strip_prefix(&worktree.folder).ok()?.components().collect());
        Ok(task.into_iter().flat_map(|task| task.deliverables).filter_map(inside).collect())
    }

    /// Stores what has been written, so that it can be undone and is not merged again.
    fn store_merged(&self, worktree: &Worktree, journal: &Journal, heads: &Heads) -> store::Result<()> {
        let (store, task, now) = (self.store(), self.stored.order.task, Time::now());
        let root = task.map(|task| store.latest_turn_of(task)).transpose()?.flatten().map(|turn| turn.root());
        let owners = store.chain_of_givers(self.session.id, task)?;
        let set_of = |edits: &Edits| {
            let files = edits.files.iter().map(|edit| FileEdit { is_doubtful: false, ..edit.clone() }).collect();
            let (edits, owners, heads) = (Edits { files, ..edits.clone() }, owners.clone(), heads.clone());
            ChangeSet {
                edits,
                owners,
                root,
                command: None,
                heads,
                unrecorded: Vec::new(),
                began_at: now,
                ended_at: now,
            }
        };
        if let Some(edits) = journal.rewrites.first().filter(|edits| edits.of_files().next().is_some()) {
            store.add_change_set(&set_of(edits), Direction::Undo, now)?;
        }
        journal.dropped.as_ref().map(|edits| store.add_change_set(&set_of(edits), Direction::Redo, now)).transpose()?;
        // What was done there is now a part of that set. Undoing it in the worktree too would count as new work.
        store.forget_change_sets_in(&worktree.folder)?;
        if !journal.marked.is_empty() {
            let note = format!(
                "Merging your work gave conflicts. In your worktree, {} now {RESOLVE}.",
                for_agent(journal.marked.clone())
            );
            store.add_file_note(worktree.session, &note)?;
        }
        store.set_base(worktree.id, worktree.base.as_ref())?;
        store.mark_journal_done(self.stored.id, journal)
    }

    /// Makes files that an undo has just put back count as unmerged again, in the worktrees that are still there.
    pub(super) fn reopen_merges(&self, undone: &Edits) -> store::Result<()> {
        let paths: HashSet<_> = undone.files.iter().map(|edit| &edit.path).collect();
        for Worktree { id, origin, base, .. } in self.store().worktrees_of(undone.crew)? {
            if let Some(mut base) = base.filter(|_| origin == undone.folder) {
                base.merged.retain(|edit| edit.is_doubtful || !paths.contains(&edit.path));
                self.store().set_base(id, Some(&base))?;
            }
        }
        Ok(())
    }

    fn tell_of_merge(
        &self,
        worktree: &Worktree,
        journal: &Journal,
        left: Option<&Left>,
        conflicts: OnConflict,
        more: &[String],
    ) -> store::Result<()> {
        let (lang, origin) = (self.lang, tidy_path(&worktree.origin));
        let merged: Vec<_> = journal.rewrites.iter().take(1).flat_map(Edits::of_files).collect();
        let mut lines = more.to_vec();
        match (&merged[..], left) {
            ([], _) if left.is_none() || journal.dropped.is_some() => {}
            ([], _) => lines.push(lang.nothing_to_merge()),
            _ => {
                lines.push(lang.merged_into(&lang.file_count(merged.len()), &origin));
                lines.push(lang.bullets(merged.iter().map(|edit| lang.merged_file(edit))));
            }
        }
        let dropped =
            journal.dropped.as_ref().map(|dropped| dropped.files.iter().map(FileEdit::name).collect::<Vec<_>>());
        lines.extend(dropped.map(|names| lang.projects_side_kept(&lang.names(&names))));
        lines.extend(left.map(|left| self.left_lines(worktree, left)).unwrap_or_default());
        let outcome = self.stored.order.task.map(|_| for_giver(worktree, journal, left));
        if left.is_some() {
            // A hub's task is no business of the chat's unless something is left to do.
            if outcome.is_none() || matches!(left, Some(Left::Kept(_))) {
                self.tell(Purpose::Reply, &lines.join("\n"))?;
            }
        } else if conflicts == OnConflict::Mark && !journal.marked.is_empty() && self.have_resolved(worktree)? {
            lines.push(lang.agent_resolves(&lang.names(&journal.marked), &worktree.name));
            self.tell(Purpose::Reply, &lines.join("\n"))?;
        } else {
            lines.extend((conflicts == OnConflict::Mark).then(|| lang.agent_cannot_resolve()));
            lines.push(lang.merge_conflicts(&lang.names(&journal.left)));
            let subject = Subject::Merging { session: self.session.id, worktree: worktree.id };
            self.ask(subject, &lines.join("\n"), lang.merging_options())?;
        }
        self.end(outcome.as_deref())
    }

    /// Gives the worktree's agent a turn to resolve the marked conflicts. Returns false if that session has gone.
    fn have_resolved(&self, worktree: &Worktree) -> store::Result<bool> {
        let (store, chat) = (self.store(), self.stored.order.chat);
        let conversation =
            (!store.is_removed(worktree.session)?).then(|| self.sessions.conversation(worktree.session)).transpose()?;
        let Some(conversation) = conversation.filter(|it| it.workspace.starts_with(&worktree.folder)) else {
            return Ok(false);
        };
        let new = NewTurn {
            conversation: &conversation,
            person: self.stored.order.person,
            reply_to: chat,
            cause: Cause::Message,
            request: &Request::of(self.lang.prompt_resolve_conflicts()),
            state: TurnState::Queued,
            thread: Thread::default(),
        };
        self.sessions.enqueue(new).map(|_| true)
    }
}

/// Returns what the origin has checked out, and what it will have if the worktree's commits come along.
fn heads_of(opened: &Opened) -> Heads {
    let before = opened.origin.head();
    Heads { after: before.clone().map(|head| Head { commit: opened.own_tip().unwrap_or(head.commit), ..head }), before }
}

/// Plans a merge. The journal's first rewrite is for the origin, and its second for the worktree.
fn plan(opened: &Opened, base: &Base, only: Option<&[PathBuf]>, conflicts: OnConflict) -> Result<Journal> {
    let Opened { tree, origin, .. } = opened;
    let choice = if let OnConflict::Resolve(choice) = conflicts { Some(choice) } else { None };
    let whole = opened.work(base, &[])?;
    let mut work = whole.clone();
    work.edits.retain(|edit| only.is_none_or(|only| only.iter().any(|path| edit.path.starts_with(path))));
    let as_they_are = work.edits.clone();
    let unresolved = opened.settle_markers(base, &mut work, choice)?;
    let is_held = |edit: &FileEdit| choice.is_none() && unresolved.contains(&edit.path);
    work.edits.retain(|edit| !is_held(edit));
    let mut plan = origin.plan(&work.edits, choice, SIDES)?;
    plan.edits.commits.extend(work.commits);

    let (mut journal, mut advanced, mut marks) = (Journal::default(), Vec::new(), Vec::new());
    for edit in as_they_are {
        match (plan.conflicts.get(&edit.path), conflicts) {
            (None, _) if is_held(&edit) => {
                journal.left.push(edit.name());
                journal.marked.push(edit.name());
            }
            (Some(&Conflict::Lines { ours, marked }), OnConflict::Mark) => {
                journal.left.push(edit.name());
                journal.marked.push(edit.name());
                marks.push(FileEdit::new(edit.path.clone(), edit.new, Some(marked)));
                advanced.push(FileEdit { new: ours, is_doubtful: true, ..edit });
            }
            (None, _) | (_, OnConflict::Resolve(Resolution::Keep)) => advanced.push(edit),
            (Some(_), _) => journal.left.push(edit.name()),
        }
    }
    if choice == Some(Resolution::Keep) {
        let has_lost = |edit: &FileEdit| {
            plan.settled.contains(&edit.path)
                || plan.conflicts.contains_key(&edit.path)
                || unresolved.contains(&edit.path)
        };
        let mut lost = whole;
        opened.settle_markers(base, &mut lost, Some(Resolution::Overwrite))?;
        lost.edits.retain(has_lost);
        journal.dropped = Some(origin.edits(lost.edits, lost.commits)).filter(|dropped| !dropped.files.is_empty());
    }
    let commits = plan.edits.commits.clone();
    let (marks, base) = (tree.edits(marks, commits.clone()), Some(tree.edits(advanced, commits)));
    Ok(Journal { rewrites: vec![plan.edits, marks], base, ..journal })
}

/// Moves a worktree's base on, for the files that have been merged or marked.
fn advance(base: &mut Base, journal: &Journal, unmerged: &HashSet<&Path>) {
    let Some(Edits { files, commits, .. }) = &journal.base else { return };
    let later = files.iter().filter(|edit| !unmerged.contains(&*edit.path));
    let merged: BTreeMap<_, _> =
        base.merged.iter().chain(later).map(|edit| (edit.path.clone(), edit.clone())).collect();
    (base.merged, base.is_reported) = (merged.into_values().collect(), false);
    let later: Vec<_> = commits.iter().filter(|commit| !base.commits.contains(commit)).collect();
    base.commits.extend(later);
}

/// Says how a merge went, for the receipt of its task.
fn for_giver(worktree: &Worktree, journal: &Journal, left: Option<&Left>) -> String {
    let (origin, folder, branch) = (worktree.origin.display(), worktree.folder.display(), &worktree.branch);
    match left {
        Some(Left::Removed { .. }) if worktree.kind == WorktreeKind::Reviewer => String::new(),
        Some(Left::Removed { branch: Branch::Kept, .. }) => {
            format!(
                "Its work is merged into {origin}, as uncommitted changes. Its own commits stay on the branch {branch}."
            )
        }
        Some(Left::Removed { .. }) => format!("Its work is merged into {origin}."),
        Some(Left::Kept(kept)) => {
            format!("Its work is merged into {origin}. Its worktree {folder} stays: {}", kept.for_agent())
        }
        None => {
            let next = match journal.marked.is_empty() {
                true => format!("Settle it with that session, or have the user send /merge {}.", worktree.name),
                false => "There they have conflict markers: hand that session the task of resolving them, and its next report is merged.".to_owned(),
            };
            format!(
                "MERGE CONFLICT in {}. Those files are unchanged in {origin}; the rest of its work is merged. Its versions are \
                 kept in its worktree {folder}. {next}",
                for_agent(journal.left.clone())
            )
        }
    }
}
