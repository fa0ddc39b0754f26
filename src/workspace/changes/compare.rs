//! Compares two surveys of a workspace, and makes a diff of each file that the turn changed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::authors::{Author, Authors, Before};
use super::patch::{MOST_BYTES_SHOWN, patch};
use super::survey::{LARGEST_TEXT, Reader, Stamp, Survey, Text};
use super::{Workspace, blocking, git};
use crate::base::model::{ChangeKind, Changes, Detail, Evidence, FileChange, Patch};

/// The most files that are compared. Further ones are only counted.
const MOST_COMPARED: usize = 200;

/// A file that may have changed.
struct Candidate {
    path: PathBuf,
    kind: ChangeKind,
    now: Option<Stamp>,
}

pub async fn changes(
    workspace: Workspace,
    before: Arc<Survey>,
    after: Survey,
    authors: Authors,
    deadline: Instant,
) -> Option<Changes> {
    let (root, earlier) = (workspace.root.clone(), before.clone());
    let (mut suspects, undecided) =
        blocking(move || own(suspects(&root, &earlier, &after), &earlier, &authors)).await?;
    let unlisted = suspects.len().saturating_sub(MOST_COMPARED);
    suspects.truncate(MOST_COMPARED);

    let mut wanted: HashMap<&Path, Vec<&str>> = HashMap::new();
    for file in suspects.iter().filter_map(|(suspect, _)| before.0.get(&suspect.path)) {
        if let (Text::Object { repository, id }, ..=LARGEST_TEXT) = (&file.text, file.stamp.size) {
            wanted.entry(repository).or_default().push(id);
        }
    }
    let mut objects = HashMap::new();
    for (repository, ids) in wanted {
        objects.extend(git::objects(&workspace, repository, &ids).await);
    }

    let files = blocking(move || {
        let (reader, mut room) = (Reader::new(&workspace), MOST_BYTES_SHOWN);
        let examine = |(Candidate { path, kind, now }, evidence): (_, Option<Evidence>)| {
            let old = before.0.get(&path).map_or(Some(&[][..]), |file| match &file.text {
                Text::Object { id, .. } => objects.get(id).map(Vec::as_slice),
                Text::Held(bytes) => Some(bytes.as_slice()),
                Text::Nowhere | Text::Overtaken => None,
            });
            let new = now.map_or(Some(Vec::new()), |stamp| reader.read(&path, stamp));
            let detail = match (old, new.as_deref()) {
                _ if matches!(kind, ChangeKind::Moved { .. }) => Detail::Lines(Patch::default()),
                _ if reader.is_secret(&path) => Detail::Secret,
                (Some(old), Some(new)) if kind == ChangeKind::Edited && old == new => return None,
                _ if evidence.is_none() => Detail::Mixed,
                (Some(old), Some(new)) if old.contains(&0) || new.contains(&0) => Detail::Binary,
                (Some(old), Some(new)) if Instant::now() < deadline => {
                    Detail::Lines(patch(old, new, &mut room, deadline))
                }
                _ => Detail::Unknown,
            };
            let evidence = evidence.unwrap_or(Evidence::Likely);
            Some(FileChange { path: path.to_string_lossy().into_owned(), kind, detail, evidence })
        };
        suspects.into_iter().filter_map(examine).collect::<Vec<_>>()
    })
    .await?;
    (files.len() + unlisted + undecided > 0).then_some(Changes { files, unlisted, undecided })
}

/// Keeps the files that the turn changed, each with its evidence unless someone else changed it too. Also counts those
/// whose author is undecided.
fn own(suspects: Vec<Candidate>, before: &Survey, authors: &Authors) -> (Vec<(Candidate, Option<Evidence>)>, usize) {
    let (mut own, mut undecided) = (Vec::new(), 0);
    for suspect in suspects {
        let earlier = match before.0.get(&suspect.path) {
            Some(file) if matches!(file.text, Text::Overtaken) => Before::Overtaken,
            file => Before::Known(file.map(|file| file.stamp)),
        };
        match authors.of(&suspect.path, earlier) {
            Author::Turn(evidence) => own.push((suspect, Some(evidence))),
            Author::Both => own.push((suspect, None)),
            Author::Undecided => undecided += 1,
            Author::Other => {}
        }
    }
    (own, undecided)
}

/// Returns the files that differ between the surveys. Edits come first, as a flood of new files is more likely
/// generated than written.
fn suspects(root: &Path, before: &Survey, after: &Survey) -> Vec<Candidate> {
    let (mut suspects, mut gone) = (Vec::new(), Vec::new());
    for (path, old) in &before.0 {
        // One that has only come to be ignored is still there.
        let on_disk = || Stamp::of(&root.join(path).symlink_metadata().ok()?);
        match after.0.get(path).map(|file| file.stamp).or_else(on_disk) {
            Some(now) if now == old.stamp && !matches!(old.text, Text::Overtaken) => {}
            Some(now) => suspects.push(Candidate { path: path.clone(), kind: ChangeKind::Edited, now: Some(now) }),
            None => gone.push((old.stamp, path)),
        }
    }
    let mut unclaimed: HashMap<Stamp, usize> = gone.iter().enumerate().map(|(at, (stamp, _))| (*stamp, at)).collect();
    let mut gone: Vec<Option<&PathBuf>> = gone.into_iter().map(|(_, path)| Some(path)).collect();
    let mut added = Vec::new();
    for (path, new) in after.0.iter().filter(|(path, _)| !before.0.contains_key(*path)) {
        let from = unclaimed.remove(&new.stamp).and_then(|at| gone[at].take());
        let kind =
            from.map_or(ChangeKind::Added, |from| ChangeKind::Moved { from: from.to_string_lossy().into_owned() });
        added.push(Candidate { path: path.clone(), kind, now: Some(new.stamp) });
    }
    let deleted =
        gone.into_iter().flatten().map(|path| Candidate { path: path.clone(), kind: ChangeKind::Deleted, now: None });
    suspects.into_iter().chain(deleted).chain(added).collect()
}
