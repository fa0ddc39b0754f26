//! Lists all that is not committed in a workspace: staged, unstaged and untracked alike, against the last commit.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, MetadataExt};

use super::detail::{Contents, Details, LARGEST_TEXT, MOST_COMPARED};
use crate::base::model::{ChangeKind, Changes, Detail, Evidence, FileChange, FileType};
use crate::workspace::checkpoint::{Result, Workspace, read_batched, read_contents};
use crate::workspace::repository::{Repository, is_top};

const MOST_REPOSITORIES: usize = 32;
const STATUS: [&str; 5] = ["status", "--porcelain=v2", "-z", "--untracked-files=all", "--ignore-submodules=dirty"];

/// One line of `git status`.
struct Pending {
    path: PathBuf,
    moved_from: Option<String>,
    /// The file's blob and mode in the last commit, and in the index.
    committed: Option<(String, u32)>,
    staged: Option<(String, u32)>,
    /// The change is in the index, and the file has not been touched since.
    is_as_staged: bool,
}

/// Returns the uncommitted changes of the workspace's repository and of those inside it, or `None` if there is no
/// repository. It blocks.
pub fn uncommitted(workspace: &Workspace, is_wanted: impl Fn(&Path) -> bool) -> Result<Option<Changes>> {
    let (own, snapshot) = (workspace.repository(), workspace.checkpoint().unwrap_or_default());
    let inner = snapshot.entries().filter(|(folder, entry)| entry.name == ".git" && !folder.as_os_str().is_empty());
    let inner = inner.map(|(folder, _)| workspace.root.join(folder)).filter(|top| is_top(top));
    let repositories: Vec<_> = own.clone().into_iter().chain(inner.map(|top| workspace.git.at(&top))).collect();
    let root = own.map_or(workspace.root.clone(), |own| own.top);
    let folder = if root == workspace.root {
        workspace.open()?
    } else {
        Dir::open_ambient_dir(&root, cap_std::ambient_authority())?
    };
    let (mut changes, mut details) = (Changes { files: Vec::new(), unlisted: 0, undecided: 0 }, Details::new(&root));
    for repository in repositories.iter().take(MOST_REPOSITORIES) {
        let mut pending = parse(&repository.clone().without_filters().run(STATUS)?);
        // A repository inside is one line here, and is listed by itself.
        pending.retain(|one| {
            one.staged.is_some() || !repositories.iter().any(|it| it.top == repository.top.join(&one.path))
        });
        let place = repository.top.strip_prefix(&root).unwrap_or(&root);
        pending.retain(|one| is_wanted(&place.join(&one.path)));
        changes.unlisted += pending.split_off(pending.len().min(MOST_COMPARED - changes.files.len())).len();
        let blobs = blobs(repository, &pending)?;
        changes
            .files
            .extend(pending.iter().map(|one| describe(one, &place.join(&one.path), &folder, &blobs, &mut details)));
    }
    Ok((!repositories.is_empty()).then_some(changes))
}

fn describe(
    one: &Pending,
    path: &Path,
    folder: &Dir,
    blobs: &HashMap<&str, Vec<u8>>,
    details: &mut Details,
) -> FileChange {
    let stored = |side: &Option<(String, u32)>| match side {
        Some((id, mode)) => Some(Contents { bytes: blobs.get(id.as_str())?.clone(), mode: *mode }),
        None => Some(Contents::default()),
    };
    let about = folder.symlink_metadata(path).ok();
    let on_disk = || match &about {
        Some(about) if about.len() > LARGEST_TEXT as u64 => None,
        Some(about) => {
            Some(Contents { bytes: read_contents(folder, path, FileType::of(about.mode())).ok()?, mode: about.mode() })
        }
        None => Some(Contents::default()),
    };
    let detail = details.of(path, || {
        let (old, new) = (stored(&one.committed)?, on_disk()?);
        // A change that is only in the index would be committed all the same.
        let is_only_staged = old.bytes == new.bytes && one.staged != one.committed;
        Some([old, if is_only_staged { stored(&one.staged)? } else { new }])
    });
    let is_there = if one.is_as_staged { one.staged.is_some() } else { about.is_some() };
    let (kind, detail) = match (&one.moved_from, detail) {
        (Some(from), _) if one.is_as_staged && one.staged == one.committed => {
            (ChangeKind::Moved { from: from.clone() }, Detail::Lines(Default::default()))
        }
        (Some(from), detail) => (ChangeKind::Moved { from: from.clone() }, detail),
        (None, detail) => (ChangeKind::between(one.committed.is_some(), is_there), detail),
    };
    FileChange { path: path.to_string_lossy().into_owned(), kind, detail, evidence: Evidence::Unrecorded }
}

fn parse(status: &[u8]) -> Vec<Pending> {
    let (mut records, mut pending) = (status.split(|byte| *byte == 0), Vec::new());
    while let Some(record) = records.next() {
        // For each kind of line: how many fields precede the path, and which hold the two sides' modes and blobs.
        let (count, committed, staged) = match record.first() {
            Some(b'1') => (8, Some((3, 6)), Some((4, 7))),
            Some(b'2') => (9, Some((3, 6)), Some((4, 7))),
            Some(b'u') => (10, Some((4, 8)), Some((4, 8))),
            Some(b'?') => (1, None, None),
            _ => continue,
        };
        let fields: Vec<_> = record.splitn(count + 1, |byte| *byte == b' ').collect();
        let Some(path) = fields.get(count) else { continue };
        let text = |at: usize| String::from_utf8_lossy(fields[at]).into_owned();
        let side = |(mode, id)| Some((text(id), u32::from_str_radix(&text(mode), 8).ok().filter(|mode| *mode != 0)?));
        pending.push(Pending {
            path: OsStr::from_bytes(path).into(),
            moved_from: (count == 9).then(|| String::from_utf8_lossy(records.next().unwrap_or_default()).into_owned()),
            committed: committed.and_then(side),
            staged: staged.and_then(side),
            is_as_staged: count > 1 && fields[1].ends_with(b"."),
        });
    }
    pending
}

/// Reads the blobs that these files have in the repository, less the large ones.
fn blobs<'a>(repository: &Repository, pending: &'a [Pending]) -> Result<HashMap<&'a str, Vec<u8>>> {
    let ids = pending.iter().flat_map(|one| one.committed.iter().chain(&one.staged)).map(|(id, _)| id.as_str());
    let lines = |ids: &[&str]| ids.iter().map(|id| format!("{id}\n")).collect::<String>().into_bytes();
    let all: Vec<_> = ids.collect();
    let sizes = repository.feed(["cat-file", "--batch-check=%(objectsize)"], &lines(&all))?;
    let is_small = |size: &str| size.parse().is_ok_and(|size: usize| size <= LARGEST_TEXT);
    let sizes = String::from_utf8_lossy(&sizes);
    let small: Vec<_> =
        all.into_iter().zip(sizes.lines()).filter(|(_, size)| is_small(size)).map(|(id, _)| id).collect();
    let mut output = &repository.feed(["cat-file", "--batch"], &lines(&small))?[..];
    Ok(small.into_iter().filter_map(|id| Some((id, read_batched(&mut output).ok()??))).collect())
}
