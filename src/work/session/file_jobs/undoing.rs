//! Undoes and redoes a session's latest work.
//!
//! What an undo has really done is stored in place of the work, and a redo reverses that. So a redo gives the same bytes
//! even where the undo merged or overwrote somebody's later edit.

use std::collections::{BTreeSet, HashSet};

use super::{Failure, Job, Outcome, for_agent};
use crate::base::model::{
    ChangeSet, ChangeSetId, Direction, Edits, FileEdit, Heads, Journal, OWNER_CREW, Resolution, StoredChangeSet,
    Subject, Time,
};
use crate::base::paths::tidy_path;
use crate::base::text::{excerpt, inline_code};
use crate::store;
use crate::work::task::is_under_way;
use crate::workspace::checkpoint::{Conflict, Spared, blocking};
use crate::workspace::history;

impl Job {
    pub(super) async fn turn(&self, direction: Direction, answer: Option<(ChangeSetId, Resolution)>) -> Outcome {
        let _alone = self.lock().await;
        let mut journal = match &self.stored.journal {
            Some(journal) => journal.clone(),
            None => {
                let Some(journal) = self.plan_turn(direction, answer).await? else { return Ok(()) };
                self.journal(&journal).await.map(|()| journal)?
            }
        };
        let spared = self.rewrite(&mut journal).await?;
        let sets = self.store().change_sets(&journal.sets)?;
        let mut lines = self.report(direction, &journal, &sets, &spared)?;
        if direction == Direction::Undo {
            lines.extend(self.what_stays(&journal, &sets).await?);
        }
        let has_turned = journal.rewrites.iter().flat_map(Edits::of_files).next().is_some();
        lines.push(if has_turned { self.lang.after_turning(direction) } else { self.lang.after_passing(direction) });
        self.commit(|| self.store_turned(direction, &journal, &sets).and_then(|()| self.end_with(&lines.join("\n"))))
            .await;
        Ok(())
    }

    /// Returns the journal, or `None` if the job has ended with a question.
    async fn plan_turn(
        &self,
        direction: Direction,
        answer: Option<(ChangeSetId, Resolution)>,
    ) -> Outcome<Option<Journal>> {
        let (store, lang) = (self.store(), self.lang);
        if store.open_tasks_given_by(self.session.id)?.iter().any(|task| is_under_way(task) && task.state.is_active()) {
            return Err(Failure::Said(lang.still_at_work()));
        }
        if store.open_shell_runs()?.iter().any(|run| run.session == self.session.id && run.began_at.is_some()) {
            return Err(Failure::Said(lang.still_at_work()));
        }
        let sets = store.next_change_sets(&self.session, direction)?;
        let Some((latest, _)) = sets.last() else { return Err(Failure::Said(lang.nothing_to_turn(direction))) };
        if answer.is_some_and(|(asked_about, _)| asked_about != *latest) {
            return Err(Failure::Said(lang.turned_meanwhile()));
        }
        if let Some((_, gone)) = sets.iter().find(|(_, set)| !set.edits.folder.is_dir()) {
            return Err(Failure::Said(lang.undo_folder_gone(&tidy_path(&gone.edits.folder))));
        }
        let mut journal = Journal { sets: sets.iter().map(|(id, _)| *id).collect(), ..Journal::default() };
        let mut disputed = Vec::new();
        for wanted in wanted(&sets, direction) {
            let (workspace, resolution) = (
                self.workspace(&wanted)?,
                answer.map(|(_, chosen)| chosen).filter(|chosen| *chosen == Resolution::Overwrite),
            );
            let mut plan = blocking(move || workspace.plan(&wanted.files, resolution, ["", ""])).await?;
            plan.edits.commits.extend(wanted.commits);
            journal.rewrites.push(plan.edits);
            journal.merged.extend(plan.merged.iter().map(|path| path.to_string_lossy().into_owned()));
            for (path, conflict) in plan.conflicts {
                journal.left.push(path.to_string_lossy().into_owned());
                disputed.extend(
                    (conflict != Conflict::Unrecorded).then(|| (path.to_string_lossy().into_owned(), conflict)),
                );
            }
        }
        if disputed.is_empty() || answer.is_some() {
            return Ok(Some(journal));
        }
        let line = |(name, conflict): &(String, Conflict)| match conflict {
            Conflict::Doubtful => lang.may_be_anothers(&inline_code(name)),
            _ => lang.edited_since(&inline_code(name)),
        };
        let title = format!("{}\n{}", lang.turning_asks(direction), lang.bullets(disputed.iter().map(line)));
        let subject = Subject::Turning { session: self.session.id, direction, set: *latest };
        store
            .atomically(|| self.ask(subject, &title, lang.turning_options(direction)).and_then(|()| self.end(None)))?;
        Ok(None)
    }

    fn report(
        &self,
        direction: Direction,
        journal: &Journal,
        sets: &[StoredChangeSet],
        spared: &[Spared],
    ) -> Outcome<Vec<String>> {
        let (lang, here) = (self.lang, self.sessions.workspace(&self.session).canonicalize().ok());
        let count = journal.rewrites.iter().flat_map(Edits::of_files).count();
        let mut lines = Vec::from_iter(self.stored.journal.is_some().then(|| lang.finished_after_restart()));
        lines.push(lang.turned(direction, &self.title_of(sets)?, count));
        for edits in journal.rewrites.iter().filter(|edits| edits.of_files().next().is_some()) {
            lines.extend((Some(&edits.folder) != here.as_ref()).then(|| lang.in_folder(&tidy_path(&edits.folder))));
            let line = |edit: &FileEdit| lang.turned_file(direction, edit, journal.merged.contains(&edit.name()));
            lines.push(lang.bullets(edits.of_files().map(line)));
        }
        lines.extend((!journal.left.is_empty()).then(|| lang.files_left_alone(&lang.names(&journal.left))));
        lines.extend(self.spared_lines(spared));
        Ok(lines)
    }

    pub(super) fn spared_lines(&self, spared: &[Spared]) -> Option<String> {
        let line = |Spared { path, error }: &Spared| match (inline_code(&path.to_string_lossy()), error) {
            (name, Some(error)) => self.lang.labelled(&name, &error.to_string()),
            (name, None) => self.lang.edited_since(&name),
        };
        (!spared.is_empty())
            .then(|| format!("{}\n{}", self.lang.files_not_written(), self.lang.bullets(spared.iter().map(line))))
    }

    /// Names the work by its time, and by its request if that was made where the chat may read it.
    fn title_of(&self, sets: &[StoredChangeSet]) -> store::Result<String> {
        let Some((_, first)) = sets.first() else { return Ok(String::new()) };
        if let Some(command) = &first.command
            && self.store().chat(self.stored.order.chat)?.crew == OWNER_CREW
        {
            return Ok(self.lang.work_of_command(&inline_code(&excerpt(command))));
        }
        let Some(root) = first.root.map(|root| self.store().turn(root)).transpose()? else {
            return Ok(self.lang.merge_at(&first.began_at.short()));
        };
        let crews = [self.store().chat(self.stored.order.chat)?.crew, self.store().chat(root.reply_to)?.crew];
        let is_seen = (crews[0] == OWNER_CREW || crews[0] == crews[1]) && !root.request.text.is_empty();
        Ok(match is_seen {
            true => self.lang.turn_with_words(&inline_code(&excerpt(&root.request.text))),
            false => self.lang.turn_at(&first.began_at.short()),
        })
    }

    /// Says what an undo cannot take back.
    async fn what_stays(&self, journal: &Journal, sets: &[StoredChangeSet]) -> Outcome<Vec<String>> {
        let unrecorded: BTreeSet<_> = sets.iter().flat_map(|(_, set)| set.unrecorded.clone()).collect();
        let (lang, unrecorded) = (self.lang, Vec::from_iter(unrecorded));
        let mut lines =
            Vec::from_iter((!unrecorded.is_empty()).then(|| lang.unrecorded_stay(&lang.names(&unrecorded))));
        for edits in &journal.rewrites {
            let mut here = sets.iter().map(|(_, set)| set).filter(|set| set.edits.folder == edits.folder);
            let Some(first) = here.next().cloned() else { continue };
            let (repository, last) = (self.workspace(edits)?.repository(), here.next_back().unwrap_or(&first).clone());
            let find = move || Ok(repository.map(|it| history::aftermath(&it, &first, &last, lang)));
            lines.extend(blocking(find).await?.unwrap_or_default());
        }
        Ok(lines)
    }

    /// Replaces the change sets by one for each folder, which holds what has just been done, and tells the agents.
    fn store_turned(&self, direction: Direction, journal: &Journal, sets: &[StoredChangeSet]) -> store::Result<()> {
        let (store, mut everyone) = (self.store(), BTreeSet::new());
        for (id, set) in sets {
            store.remove_change_set(*id)?;
            everyone.extend(set.owners.iter().copied());
        }
        for done in &journal.rewrites {
            let here: Vec<_> = sets.iter().map(|(_, set)| set).filter(|set| set.edits.folder == done.folder).collect();
            let Some((first, last)) = here.first().zip(here.last()) else { continue };
            let doubtful: HashSet<_> =
                here.iter().flat_map(|set| &set.edits.files).filter(|it| it.is_doubtful).map(|it| &it.path).collect();
            let forwards = |edit: &FileEdit| {
                let is_doubtful = doubtful.contains(&edit.path) || edit.is_doubtful && direction == Direction::Undo;
                FileEdit { is_doubtful, ..if direction == Direction::Undo { edit.reversed() } else { edit.clone() } }
            };
            let set = ChangeSet {
                edits: Edits { files: done.files.iter().map(forwards).collect(), ..done.clone() },
                owners: everyone
                    .iter()
                    .copied()
                    .filter(|one| here.iter().all(|set| set.owners.contains(one)))
                    .collect(),
                unrecorded: here.iter().flat_map(|set| set.unrecorded.clone()).collect(),
                heads: Heads { before: first.heads.before.clone(), after: last.heads.after.clone() },
                ended_at: last.ended_at,
                ..(*first).clone()
            };
            store.add_change_set(&set, direction.opposite(), Time::now())?;
            if direction == Direction::Undo {
                self.reopen_merges(done)?;
            }
            if let Some(note) = note(direction, done) {
                everyone.iter().try_for_each(|session| store.add_file_note(*session, &note))?;
            }
        }
        Ok(())
    }
}

/// Returns the edits that turn these sets, for each folder in the order in which they apply.
fn wanted(sets: &[StoredChangeSet], direction: Direction) -> Vec<Edits> {
    let mut by_folder = Vec::<Edits>::new();
    for Edits { crew, folder, files, commits } in sets.iter().map(|(_, set)| set.edits.clone()) {
        match by_folder.iter_mut().find(|known| known.folder == folder) {
            Some(known) => {
                known.files.extend(files);
                known.commits.extend(commits);
            }
            None => by_folder.push(Edits { crew, folder, files, commits }),
        }
    }
    for Edits { files, .. } in &mut by_folder {
        *files = match direction {
            Direction::Undo => files.iter().rev().map(FileEdit::reversed).collect(),
            Direction::Redo => files.iter().map(|edit| FileEdit { is_doubtful: false, ..edit.clone() }).collect(),
        };
    }
    by_folder
}

fn note(direction: Direction, done: &Edits) -> Option<String> {
    let (folder, names) = (done.folder.display(), for_agent(done.of_files().map(FileEdit::name)));
    (!names.is_empty()).then(|| match direction {
        Direction::Undo => format!(
            "The user undid earlier work in {folder}, so these files are as they were before it: {names}. Read them again \
             before you edit them, and do not repeat that work unasked."
        ),
        Direction::Redo => format!("The user redid work that had been undone in {folder}, which changed these files again: {names}."),
    })
}
