//! Makes and removes git worktrees, and finds the work that has been done in one.
//!
//! git adds the worktree and its branch, and wecrew copies the files, so uncommitted work comes along and no filter
//! runs. A worktree's work is whatever differs from the checkpoint that was taken when it was ready. Every call blocks.

mod copy;
mod leftovers;
mod markers;
pub mod setup;

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::leftovers::Leftovers;
pub use self::markers::SIDES;
use super::checkpoint::{Error, Result, Snapshot, State, Tracked, Workspace};
use super::repository::Repository;
use crate::base::model::{Base, FileEdit, FileType, ObjectId, Version, Worktree};

/// A worktree, opened together with the working tree that it was made from.
#[derive(Clone)]
pub struct Opened {
    pub worktree: Worktree,
    pub tree: Workspace,
    pub origin: Workspace,
}

/// What has been done in a worktree and is not merged.
#[derive(Clone)]
pub struct Work {
    pub edits: Vec<FileEdit>,
    /// The worktree as it is now.
    pub snapshot: Arc<Snapshot>,
    /// The commits that hold the versions in `edits`.
    pub commits: Vec<ObjectId>,
}

/// What is to become of the commits on a worktree's branch.
#[derive(Clone, Copy, PartialEq)]
pub enum Commits {
    /// The origin's branch moves forward to them if it can. Otherwise they stay on their branch.
    Forward,
    Drop,
}

/// What has become of the commits on a worktree's branch.
#[derive(Clone, Debug, PartialEq)]
pub enum Branch {
    /// There were none that the origin lacked.
    Empty,
    Forwarded,
    Kept,
    /// The branch is deleted. This was its last commit.
    Dropped(String),
}

impl Work {
    pub fn files(&self) -> impl Iterator<Item = &FileEdit> {
        self.edits.iter().filter(|edit| !edit.is_of_folder())
    }
}

impl Opened {
    /// Adds the worktree to the repository, with the origin's index and files. Returns the untracked files that were too
    /// large to copy.
    pub fn add(&self) -> Result<Vec<PathBuf>> {
        let Opened { worktree: Worktree { branch, folder, start, .. }, tree, origin } = self;
        let (snapshot, source) = (origin.checkpoint()?, tree.git.at(&origin.root).without_filters());
        // The lock keeps git from forgetting the worktree while its folder is elsewhere, as after a move of the home.
        let add = ["worktree", "add", "--quiet", "--no-checkout", "--lock", "-b", branch].map(OsStr::new);
        source.run(add.into_iter().chain([folder.as_os_str(), start.as_ref()]))?;
        copy_index(&source, &tree.git.at(&tree.root).without_filters())?;

        let (from, to, tracked, mut left_out) = (origin.open()?, tree.open()?, Tracked::of(&source), Vec::new());
        for (folder, entry) in snapshot.entries() {
            let path = folder.join(&entry.name);
            match entry.state {
                State::Unread if !(entry.stamp.is(FileType::File) && tracked.has(&path)) => left_out.push(path),
                State::Recorded(_) | State::Unread => copy::entry(&from, &to, &path)?,
                State::Ignored | State::Foreign => {}
            }
        }
        Ok(left_out)
    }

    /// Returns the work, with these ignored files counted as a part of it.
    pub fn work(&self, base: &Base, ignored: &[PathBuf]) -> Result<Work> {
        let first = base.commits.first().ok_or(Error::Failed("the worktree has no checkpoint".into()))?;
        let start = self.tree.load(*first)?;
        let merged: BTreeMap<&Path, Option<Version>> = base.merged.iter().map(|edit| (&*edit.path, edit.new)).collect();
        let wanted: HashSet<_> =
            ignored.iter().flat_map(|path| path.ancestors()).chain(merged.keys().copied()).collect();
        let snapshot = self.tree.checkpoint_with(&|path| start.version(path).is_some() || wanted.contains(path))?;
        let (mut edits, extra) = (start.edits_to(&snapshot), ignored.iter().collect::<HashSet<_>>());
        edits.retain(|edit| !merged.contains_key(&*edit.path) && !extra.contains(&edit.path));
        edits.extend(
            ignored.iter().filter_map(|path| Some(FileEdit::new(path.clone(), None, Some(snapshot.version(path)?)))),
        );
        for (path, old) in merged.into_iter().filter(|(path, _)| snapshot.left_out(path).is_none()) {
            edits.extend(
                Some(FileEdit::new(path.into(), old, snapshot.version(path))).filter(|edit| edit.old != edit.new),
            );
        }
        edits.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(Work { edits, commits: base.commits.iter().copied().chain([snapshot.commit.id]).collect(), snapshot })
    }

    /// Returns the last commit of its branch, if that has any that the origin's lacks.
    pub fn own_tip(&self) -> Option<String> {
        own_tip(&self.origin.git.at(&self.origin.root), &self.worktree)
    }
}

/// Deletes a worktree's folder and takes it off the repository's list, however much of it there is. Without its
/// `origin`, only the folder goes.
pub fn remove(worktree: &Worktree, origin: Option<Repository>, commits: Commits) -> Result<Branch> {
    let Worktree { folder, branch, .. } = worktree;
    let git =
        |words: &[&str]| origin.as_ref().map(|it| it.run(words.iter().map(OsStr::new).chain([folder.as_os_str()])));
    // After a move of the home, git knows the worktree under its old path.
    git(&["worktree", "repair"]);
    match std::fs::remove_dir_all(folder.parent().unwrap_or(folder)) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
        _ => git(&["worktree", "remove", "--force", "--force"]),
    };
    let Some(origin) = origin.map(Repository::without_filters) else { return Ok(Branch::Empty) };
    let outcome = match (own_tip(&origin, worktree), commits) {
        (None, _) => Branch::Empty,
        (Some(tip), Commits::Drop) => Branch::Dropped(tip),
        (Some(tip), Commits::Forward) if fast_forward(&origin, &tip, branch).is_some() => Branch::Forwarded,
        (Some(_), Commits::Forward) => return Ok(Branch::Kept),
    };
    // This fails if the branch was never made, or somebody has it checked out.
    let _ = origin.run(["branch", "-D", branch]);
    Ok(outcome)
}

/// Returns the last commit of the worktree's branch, if it has any that the origin lacks.
fn own_tip(origin: &Repository, worktree: &Worktree) -> Option<String> {
    let tip = origin.commit_of(&format!("refs/heads/{}", worktree.branch))?;
    (tip != worktree.start && !origin.is_ancestor(&tip, "HEAD")).then_some(tip)
}

/// Moves the checked-out branch and the index forward to `tip`. The files have been merged already.
fn fast_forward(origin: &Repository, tip: &str, branch: &str) -> Option<()> {
    let head = origin.commit_of("HEAD").filter(|head| origin.is_ancestor(head, tip))?;
    origin.run(["read-tree", "-m", "-i", &head, tip]).ok()?;
    origin.run(["update-ref", "-m", &format!("merge {branch}: Fast-forward"), "HEAD", tip, &head]).ok().map(drop)
}

/// Gives a new worktree the same staged files, and the same ones left out by a sparse checkout.
fn copy_index(from: &Repository, to: &Repository) -> Result<()> {
    to.feed(["update-index", "-z", "--index-info"], &from.run(["ls-files", "-z", "--stage"])?)?;
    let tagged = from.run(["ls-files", "-z", "-t"])?;
    let skipped: Vec<_> =
        tagged.split_inclusive(|byte| *byte == 0).filter_map(|line| line.strip_prefix(b"S ")).collect();
    if !skipped.is_empty() {
        to.feed(["update-index", "--skip-worktree", "-z", "--stdin"], &skipped.concat())?;
    }
    Ok(())
}
