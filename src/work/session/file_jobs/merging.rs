//! Merges a worktree's work into the folder that it was made from.
//!
//! What merges cleanly is written there, and can be undone. A file that conflicts stays as it is on both sides, and the
//! worktree stays with it.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::leaving::Left;
use super::{Failure, Job, Outcome, for_agent};
use crate::base::model::{
    Base, Cause, ChangeSet, Direction, Edits, FileEdit, FileType, Journal, OnConflict, Request, Resolution, Subject,
    Thread, Time, TurnState, Worktree, WorktreeId, WorktreeKind,
};
use crate::base::paths::tidy_path;
use crate::store::{self, NewTurn};
use crate::workspace::checkpoint::{Conflict, Result, blocking};
use crate::workspace::worktree::{Branch, Commits, Opened};

/// The labels of the two sides in conflict markers.
const SIDES: [&str; 2] = ["the project", "the worktree"];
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
            let (origin, spared) = (self.open(&worktree)?.origin, self.rewrite(&mut journal).await?);
            let head = blocking(move || Ok(origin.repository().and_then(|repository| repository.head()))).await?;
            let unmerged: HashSet<_> = spared.iter().map(|one| &*one.path).collect();
            worktree.base.iter_mut().for_each(|base| advance(base, &journal, &unmerged));
            journal.left.extend(spared.iter().map(|one| one.path.to_string_lossy().into_owned()));
            journal.left.sort();
            journal.left.dedup();
            journal.is_done = true;
            lines.extend(self.spared_lines(&spared));
            self.commit(|| self.store_merged(&worktree, &journal, head.clone())).await;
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
    fn store_merged(&self, worktree: &Worktree, journal: &Journal, head: Option<String>) -> store::Result<()> {
        let (store, task, now) = (self.store(), self.stored.order.task, Time::now());
        let root = task.map(|task| store.latest_turn_of(task)).transpose()?.flatten().map(|turn| turn.root());
        let owners = store.chain_of_givers(self.session.id, task)?;
        if let Some(edits) = journal.rewrites.first().filter(|edits| edits.files.iter().any(|it| !it.is_of_folder())) {
            let files = edits.files.iter().map(|edit| FileEdit { is_doubtful: false, ..edit.clone() }).collect();
            let edits = Edits { files, ..edits.clone() };
            store.add_change_set(
                &ChangeSet { edits, owners, root, head, unrecorded: Vec::new(), began_at: now },
                Direction::Undo,
                now,
            )?;
        }
        // What was done there is now a part of that set. Undoing it in the worktree too would count as new work.
        store.forget_change_sets_in(&worktree.folder)?;
        let marked = marked(journal);
        if !marked.is_empty() {
            let note =
                format!("Merging your work gave conflicts. In your worktree, {} now {RESOLVE}.", for_agent(marked));
            store.add_file_note(worktree.session, &note)?;
        }
        store.set_base(worktree.id, worktree.base.as_ref())?;
        store.mark_journal_done(self.stored.id, journal)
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
        let merged: Vec<_> =
            journal.rewrites.iter().take(1).flat_map(|it| &it.files).filter(|it| !it.is_of_folder()).collect();
        let mut lines = more.to_vec();
        match (&merged[..], left) {
            ([], None) => {}
            ([], Some(_)) => lines.push(lang.nothing_to_merge()),
            _ => {
                lines.push(lang.merged_into(&lang.file_count(merged.len()), &origin));
                lines.push(lang.bullets(merged.iter().map(|edit| lang.merged_file(edit))));
            }
        }
        lines.extend(left.map(|left| self.left_lines(worktree, left)).unwrap_or_default());
        let outcome = self.stored.order.task.map(|_| for_giver(worktree, journal, left));
        if left.is_some() {
            // A hub's task is no business of the chat's unless something is left to do.
            if outcome.is_none() || matches!(left, Some(Left::Kept(_))) {
                self.tell(crate::base::model::Purpose::Reply, &lines.join("\n"))?;
            }
        } else if conflicts == OnConflict::Mark && !marked(journal).is_empty() && self.have_resolved(worktree)? {
            lines.push(lang.agent_resolves(&lang.names(&marked(journal)), &worktree.name));
            self.tell(crate::base::model::Purpose::Reply, &lines.join("\n"))?;
        } else {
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

/// Plans a merge. The journal's first rewrite is for the origin, and its second for the worktree.
fn plan(opened: &Opened, base: &Base, only: Option<&[PathBuf]>, conflicts: OnConflict) -> Result<Journal> {
    let Opened { tree, origin, .. } = opened;
    let mut work = opened.work(base)?;
    work.edits.retain(|edit| only.is_none_or(|only| only.iter().any(|path| edit.path.starts_with(path))));
    let (mut blobs, marker) = (tree.blobs(), format!("<<<<<<< {}", SIDES[0]));
    let was_marked: HashSet<_> = base.merged.iter().filter(|edit| edit.is_doubtful).map(|edit| &edit.path).collect();
    let mut has_markers = |edit: &FileEdit| {
        let version = edit.new.filter(|version| was_marked.contains(&edit.path) && version.is(FileType::File));
        version.is_some_and(|version| {
            blobs.read(version.id).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(&marker))
        })
    };
    let (unresolved, wanted): (Vec<_>, Vec<_>) = work.edits.into_iter().partition(|edit| has_markers(edit));
    let resolution = if let OnConflict::Resolve(resolution) = conflicts { resolution } else { Resolution::Keep };
    let mut plan = origin.plan(&wanted, resolution, SIDES)?;
    plan.edits.commits.push(work.snapshot.commit.id);

    let (mut advanced, mut marks, mut left) = (Vec::new(), Vec::new(), Vec::new());
    let unresolved = unresolved.into_iter().map(|edit| (Some(Conflict::Whole), edit));
    for (conflict, edit) in
        wanted.into_iter().map(|edit| (plan.conflicts.get(&edit.path).copied(), edit)).chain(unresolved)
    {
        match (conflict, conflicts) {
            (None, _) | (_, OnConflict::Resolve(Resolution::Keep)) => advanced.push(edit),
            (Some(Conflict::Lines { ours, marked }), OnConflict::Mark) => {
                left.push(edit.name());
                marks.push(FileEdit::new(edit.path.clone(), edit.new, Some(marked)));
                advanced.push(FileEdit { new: ours, is_doubtful: true, ..edit });
            }
            (Some(_), _) => left.push(edit.name()),
        }
    }
    let commits = plan.edits.commits.clone();
    let (marks, base) = (tree.edits(marks, commits.clone()), Some(tree.edits(advanced, commits)));
    Ok(Journal { rewrites: vec![plan.edits, marks], base, left, ..Journal::default() })
}

/// Moves a worktree's base on, for the files that have been merged or marked.
fn advance(base: &mut Base, journal: &Journal, unmerged: &HashSet<&Path>) {
    let Some(Edits { files, commits, .. }) = &journal.base else { return };
    let later = files.iter().filter(|edit| !unmerged.contains(&*edit.path));
    let merged: BTreeMap<_, _> =
        base.merged.iter().chain(later).map(|edit| (edit.path.clone(), edit.clone())).collect();
    (base.merged, base.is_reported) = (merged.into_values().collect(), false);
    base.commits.extend(commits);
}

fn marked(journal: &Journal) -> Vec<String> {
    journal.rewrites.iter().skip(1).flat_map(|marks| &marks.files).map(FileEdit::name).collect()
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
            let next = match marked(journal).is_empty() {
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
