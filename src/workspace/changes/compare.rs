//! Compares a turn's two checkpoints, and keeps what is the turn's own work.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::authors::{Author, Authors};
use super::detail::{Contents, Details, LARGEST_TEXT, MOST_COMPARED};
use crate::base::generated::is_generated;
use crate::base::model::{ChangeKind, Changes, Detail, Evidence, FileChange, FileEdit, FileType, Patch, Version};
use crate::workspace::checkpoint::{Entry, Snapshot, State, Workspace};
use crate::workspace::outbox;

/// The most unrecorded files that are remembered.
const MOST_UNRECORDED: usize = 50;

/// A turn's work on its workspace.
pub struct Compared {
    /// As much of it as a chat can show.
    pub changes: Option<Changes>,
    /// All its files, if `changes` lacks some of them or their diffs.
    abridged: Option<OwnFiles>,
    pub edits: Vec<FileEdit>,
    /// The files that it changed and that no checkpoint has.
    pub unrecorded: Vec<String>,
    /// One of those was named by a call, and so is more than a log that grew meanwhile.
    names_unrecorded: bool,
}

/// The changed files that count as the turn's.
struct OwnFiles {
    recorded: Vec<Change>,
    /// Those that are too large for a checkpoint.
    large: Vec<FileChange>,
}

/// One changed file, or the two paths of one that has moved.
struct Change {
    edit: FileEdit,
    moved_from: Option<FileEdit>,
    author: Author,
}

impl Compared {
    /// Returns every changed file with its diff, or none if `changes` has them all. `sides` are the two checkpoints.
    pub fn whole_list(&self, workspace: &Workspace, sides: [&Snapshot; 2]) -> Vec<FileChange> {
        let mut details = Details::for_whole_list(&workspace.root);
        self.abridged.as_ref().map(|own| own.describe(workspace, sides, &mut details).collect()).unwrap_or_default()
    }

    pub fn is_worth_undoing(&self) -> bool {
        self.names_unrecorded || self.edits.iter().any(|edit| !edit.is_of_folder())
    }
}

pub fn compare(workspace: &Workspace, before: &Snapshot, after: &Snapshot, authors: &Authors) -> Compared {
    let author_of = |path: &Path| authors.of(path, before.entry(path).map(|entry| entry.stamp));
    let (folders, files): (Vec<_>, Vec<_>) = before.edits_to(after).into_iter().partition(FileEdit::is_of_folder);
    let change = |(edit, moved_from): (FileEdit, _)| Change { author: author_of(&edit.path), edit, moved_from };
    let mut own: Vec<_> = pair_moves(files).into_iter().map(change).filter(|it| it.author != Author::Other).collect();

    let gone: HashSet<_> = own.iter().filter_map(|it| Some(before.entry(&it.edit.path)?.stamp.inode)).collect();
    for Change { edit, moved_from, author } in &mut own {
        // A file that was moved here from where no checkpoint reaches has no other copy.
        let is_brought_in = || {
            let is_renamed = after.entry(&edit.path).is_some_and(|entry| gone.contains(&entry.stamp.inode));
            edit.new.is_some()
                && moved_from.is_none()
                && !is_renamed
                && edit.old.is_none()
                && authors.is_older(&edit.path)
        };
        edit.is_doubtful = !authors.is_sure(&edit.path, author) || is_brought_in();
    }
    let mut edits: Vec<_> = own.iter().flat_map(|it| it.moved_from.iter().chain([&it.edit])).cloned().collect();
    let above: HashSet<_> = edits.iter().flat_map(|edit| edit.path.ancestors()).map(Path::to_owned).collect();
    edits.extend(
        folders.into_iter().filter(|it| above.contains(&it.path) || matches!(author_of(&it.path), Author::Turn(_))),
    );
    edits.sort_by(|one, other| one.path.cmp(&other.path));

    let evidence = |path: PathBuf| match author_of(&path) {
        Author::Turn(evidence) => Some((path, evidence)),
        Author::Both => Some((path, Evidence::Likely)),
        Author::Undecided | Author::Other => None,
    };
    let unrecorded: Vec<_> = unrecorded(workspace, before, after, authors).into_iter().filter_map(evidence).collect();
    let large = unrecorded.iter().filter_map(|(path, evidence)| too_large(path, evidence, before, after)).collect();
    let (undecided, recorded): (Vec<_>, Vec<_>) = own.into_iter().partition(|it| it.author == Author::Undecided);
    let (own, mut details) = (OwnFiles { recorded, large }, Details::new(&workspace.root));
    let files: Vec<_> = own.describe(workspace, [before, after], &mut details).take(MOST_COMPARED).collect();
    let (unlisted, undecided) = (own.recorded.len() + own.large.len() - files.len(), undecided.len());
    Compared {
        changes: (files.len() + undecided > 0).then_some(Changes { files, unlisted, undecided }),
        abridged: (unlisted > 0 || details.is_spent()).then_some(own),
        edits,
        names_unrecorded: unrecorded.iter().any(|(_, evidence)| *evidence != Evidence::Likely),
        unrecorded: unrecorded.iter().take(MOST_UNRECORDED).map(|(path, _)| path.to_string_lossy().into()).collect(),
    }
}

/// Joins each new file with a deleted one of the same bytes, if there is one.
fn pair_moves(edits: Vec<FileEdit>) -> Vec<(FileEdit, Option<FileEdit>)> {
    let (deleted, others): (Vec<_>, Vec<_>) = edits.into_iter().partition(|edit| edit.new.is_none());
    let mut unclaimed = HashMap::<_, Vec<_>>::new();
    deleted.into_iter().rev().for_each(|edit| unclaimed.entry(edit.old).or_default().push(edit));
    let mut pair = |edit: FileEdit| {
        let source = unclaimed.get_mut(&edit.new).filter(|_| edit.old.is_none()).and_then(Vec::pop);
        (edit, source)
    };
    let mut paired: Vec<_> = others.into_iter().map(&mut pair).collect();
    paired.extend(unclaimed.into_values().flatten().map(|edit| (edit, None)));
    // Edits come first, as a flood of new files is more likely generated than written.
    paired.sort_by_key(|(edit, _)| (edit.old.is_none(), edit.new.is_none(), edit.path.clone()));
    paired
}

/// Lists the changed files that one of the checkpoints leaves out, less what tools generate.
fn unrecorded(workspace: &Workspace, before: &Snapshot, after: &Snapshot, authors: &Authors) -> BTreeSet<PathBuf> {
    let is_left_out = |entry: &Entry| matches!(entry.state, State::Ignored | State::Unread);
    let differences = before.differences(after).into_iter().filter(|one| {
        // A snapshot that was loaded after a crash has no stamps.
        let is_unchanged =
            one.old.zip(one.new).is_some_and(|(old, new)| old.stamp == new.stamp || old.stamp.inode == 0);
        one.old.into_iter().chain(one.new).any(is_left_out) && !is_unchanged
    });
    let named = authors.named_and_changed().filter(|path| before.left_out(path) == Some(State::Ignored));
    let mut paths: BTreeSet<_> = differences.map(|one| one.path).chain(named.map(Path::to_owned)).collect();
    paths.retain(|path| !path.iter().any(is_generated) && !outbox::holds(&workspace.root, path));
    paths
}

/// Describes an unrecorded file for showing, unless it is an ignored one.
fn too_large(path: &Path, evidence: &Evidence, before: &Snapshot, after: &Snapshot) -> Option<FileChange> {
    let sides = [before, after].map(|snapshot| snapshot.entry(path));
    let is_large = sides.iter().flatten().any(|entry| entry.state == State::Unread && entry.stamp.is(FileType::File));
    let (path, kind) =
        (path.to_string_lossy().into_owned(), ChangeKind::between(sides[0].is_some(), sides[1].is_some()));
    is_large.then(|| FileChange { path, kind, detail: Detail::Unknown, evidence: evidence.clone() })
}

impl OwnFiles {
    /// Describes the files one by one, as they are asked for.
    fn describe<'a>(
        &'a self,
        workspace: &'a Workspace,
        sides: [&'a Snapshot; 2],
        details: &'a mut Details,
    ) -> impl Iterator<Item = FileChange> + 'a {
        let mut blobs = workspace.blobs();
        let mut read = move |version: Option<Version>| match version.filter(|version| !version.is(FileType::Folder)) {
            Some(Version { id, mode }) => Some(Contents { bytes: blobs.read(id).ok()?, mode }),
            None => Some(Contents::default()),
        };
        let describe = move |Change { edit, moved_from, author }: &Change| {
            let is_small =
                sides.iter().filter_map(|side| side.entry(&edit.path)).all(|it| it.stamp.size <= LARGEST_TEXT as u64);
            let detail = match (moved_from, author) {
                (Some(_), _) => Detail::Lines(Patch::default()),
                (None, Author::Both) => Detail::Mixed,
                _ => details.of(&edit.path, || is_small.then(|| Some([read(edit.old)?, read(edit.new)?]))?),
            };
            let kind =
                moved_from.as_ref().map_or(ChangeKind::between(edit.old.is_some(), edit.new.is_some()), |from| {
                    ChangeKind::Moved { from: from.name() }
                });
            let evidence = if let Author::Turn(evidence) = author { evidence.clone() } else { Evidence::Likely };
            FileChange { path: edit.name(), kind, detail, evidence }
        };
        self.recorded.iter().map(describe).chain(self.large.iter().cloned())
    }
}
