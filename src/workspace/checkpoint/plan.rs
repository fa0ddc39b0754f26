//! Works out how edits apply to a folder that may have changed since: as they are, merged, or not at all.
//!
//! Undoing, redoing and merging a worktree are all this one thing. Nothing in the folder is written here.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::objects::{Blobs, id_of};
use super::{Result, Snapshot, Workspace};
use crate::base::model::{Edits, FileEdit, FileType, ObjectId, Resolution, Version};

/// What applying some edits would do.
pub struct Plan {
    /// The edits to make, from the files as they are now.
    pub edits: Edits,
    /// The files in which a later edit is kept by a clean merge.
    pub merged: Vec<PathBuf>,
    /// The files whose conflicts the choice has settled.
    pub settled: BTreeSet<PathBuf>,
    /// The files that stay as they are.
    pub conflicts: BTreeMap<PathBuf, Conflict>,
}

/// Why an edit cannot be applied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conflict {
    /// Both sides changed the same lines. This version has both, between conflict markers.
    Lines { ours: Option<Version>, marked: Version },
    /// Both sides changed it, and it is no text or one side deleted it.
    Whole,
    /// The edit may hold someone else's work.
    Doubtful,
    /// What is there now cannot be recorded, so it may not be replaced even on request.
    Unrecorded,
}

struct Planner<'a> {
    workspace: &'a Workspace,
    now: Arc<Snapshot>,
    choice: Option<Resolution>,
    labels: [&'a str; 2],
    blobs: Blobs<'a>,
    /// The blobs that merges have made.
    made: HashMap<ObjectId, Vec<u8>>,
    planned: BTreeMap<PathBuf, FileEdit>,
    merged: BTreeSet<PathBuf>,
    settled: BTreeSet<PathBuf>,
    conflicts: BTreeMap<PathBuf, Conflict>,
}

impl Workspace {
    /// Takes a checkpoint, and plans these edits in their order. `labels` name the folder's side and the edits' side in
    /// conflict markers. A `choice` settles what conflicts: in a text only those lines, and otherwise the whole file.
    pub fn plan(&self, wanted: &[FileEdit], choice: Option<Resolution>, labels: [&str; 2]) -> Result<Plan> {
        let paths: HashSet<_> = wanted.iter().flat_map(|edit| edit.path.ancestors()).collect();
        let mut planner = Planner {
            workspace: self,
            now: self.checkpoint_with(&|path| paths.contains(path))?,
            choice,
            labels,
            blobs: self.archive.objects.blobs(),
            made: HashMap::new(),
            planned: BTreeMap::new(),
            merged: BTreeSet::new(),
            settled: BTreeSet::new(),
            conflicts: BTreeMap::new(),
        };
        wanted.iter().try_for_each(|edit| planner.add(edit))?;
        let Planner { now, made, planned, merged, settled, conflicts, .. } = planner;
        let kept =
            (!made.is_empty()).then(|| self.archive.objects.keep(made.values().map(Vec::as_slice))).transpose()?;
        let is_due = |edit: &FileEdit| edit.old != edit.new && !conflicts.contains_key(&edit.path);
        let edits = self.edits(planned.into_values().filter(is_due).collect(), [now.commit.id].into_iter().chain(kept));
        Ok(Plan {
            edits,
            merged: merged.into_iter().filter(|path| !conflicts.contains_key(path)).collect(),
            settled,
            conflicts,
        })
    }
}

impl Planner<'_> {
    fn add(&mut self, edit: &FileEdit) -> Result<()> {
        let path = &edit.path;
        let present = self.planned.get(path).map_or_else(|| self.now.version(path), |planned| planned.new);
        let is_recorded = self.now.left_out(path).is_none();
        let outcome = match present {
            _ if self.conflicts.contains_key(path) || is_recorded && present == edit.new => return Ok(()),
            _ if edit.is_of_folder() && (present != edit.old || !is_recorded) => return Ok(()),
            _ if !is_recorded => Err(Conflict::Unrecorded),
            _ if edit.is_doubtful && !edit.is_of_folder() => Err(Conflict::Doubtful),
            _ if present == edit.old => Ok(edit.new),
            _ => self.merge(present, edit, None)?.inspect(|_| _ = self.merged.insert(path.clone())).map(Some),
        };
        let (new, is_forced) = match (outcome, self.choice) {
            (Ok(new), _) => (new, false),
            (Err(conflict), Some(choice)) if conflict != Conflict::Unrecorded => {
                let whole = if choice == Resolution::Keep { present } else { edit.new };
                self.settled.insert(path.clone());
                (self.merge(present, edit, Some(choice))?.map_or(whole, Some), true)
            }
            (Err(conflict), _) => {
                self.conflicts.insert(path.clone(), conflict);
                return Ok(());
            }
        };
        let planned = self.planned.entry(path.clone()).or_insert_with(|| FileEdit::new(path.clone(), present, None));
        (planned.new, planned.is_doubtful) = (new, planned.is_doubtful || is_forced);
        Ok(())
    }

    fn merge(
        &mut self,
        present: Option<Version>,
        edit: &FileEdit,
        choice: Option<Resolution>,
    ) -> Result<std::result::Result<Version, Conflict>> {
        let file = |version: Option<Version>| version.filter(|version| version.is(FileType::File));
        let (Some(ours), base, Some(theirs)) = (file(present), file(edit.old), file(edit.new)) else {
            return Ok(Err(Conflict::Whole));
        };
        let mode = if base.is_some_and(|base| base.mode == ours.mode) { theirs.mode } else { ours.mode };
        let (id, is_clean) = match base.map(|base| base.id) {
            base if base == Some(ours.id) => (theirs.id, true),
            base if base == Some(theirs.id) || ours.id == theirs.id => (ours.id, true),
            base => {
                let base = base.map(|id| self.read(id)).transpose()?.unwrap_or_default();
                let texts = [&self.read(ours.id)?[..], &base, &self.read(theirs.id)?];
                let Some((bytes, is_clean)) = self.workspace.archive.objects.merge_texts(texts, self.labels, choice)?
                else {
                    return Ok(Err(Conflict::Whole));
                };
                let id = id_of(&bytes);
                self.made.insert(id, bytes);
                (id, is_clean)
            }
        };
        if !is_clean {
            return Ok(Err(Conflict::Lines { ours: present, marked: Version { id, mode } }));
        }
        Ok(Ok(Version { id, mode }))
    }

    fn read(&mut self, id: ObjectId) -> Result<Vec<u8>> {
        self.made.get(&id).cloned().map_or_else(|| self.blobs.read(id), Ok)
    }
}
