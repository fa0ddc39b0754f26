//! Writes into a checkpoint's commit message what a git tree cannot hold, and reads a snapshot back from its commit.
//!
//! After the subject, `usual A B C` gives the modes of most files, programs and folders. Each further line is about
//! one path: its mode in octal if that is unusual or it is a folder without files, or else why it is left out.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Result;
use super::objects::{Commit, Objects, git_mode};
use super::snapshot::{Entry, Folder, Snapshot, Stamp, State, WITHOUT_BLOB};
use crate::base::model::{FileType, ObjectId, any_path};

/// git's modes for a file, a program and a folder.
const KINDS: [u32; 3] = [0o100_644, 0o100_755, FileType::Folder as u32];
const LEFT_OUT: [(State, &str); 3] =
    [(State::Ignored, "ignored"), (State::Unread, "unread"), (State::Foreign, "foreign")];

pub fn describe(root: &Path, snapshot: &Snapshot) -> String {
    let mut counts = BTreeMap::<u32, usize>::new();
    snapshot.entries().for_each(|(_, entry)| *counts.entry(entry.stamp.mode).or_default() += 1);
    let usual = KINDS.map(|kind| {
        let of_kind = counts.iter().filter(|(mode, _)| git_mode(**mode) == kind);
        of_kind.max_by_key(|(_, count)| **count).map_or(kind, |(mode, _)| *mode)
    });
    let mut text = format!("{}\n\nusual {:o} {:o} {:o}\n", any_path::encode(root), usual[0], usual[1], usual[2]);
    for (folder, entry) in snapshot.entries() {
        let is_bare = || {
            let inside = snapshot.folders.get(folder.join(&entry.name).as_os_str());
            inside.is_none_or(|inside| inside.entries.is_empty())
        };
        let what = match LEFT_OUT.iter().find(|(state, _)| *state == entry.state) {
            Some((_, word)) => (*word).to_owned(),
            None if entry.stamp.is(FileType::Link) => continue,
            None if usual.contains(&entry.stamp.mode) && !(entry.stamp.is(FileType::Folder) && is_bare()) => continue,
            None => format!("{:o}", entry.stamp.mode),
        };
        text += &format!("{what} {}\n", any_path::encode(&folder.join(&entry.name)));
    }
    text
}

pub fn load(objects: &Objects, commit: ObjectId) -> Result<Snapshot> {
    let name = commit.to_string();
    let (raw, listing) = (objects.run(&["cat-file", "commit", &name])?, objects.run(&["ls-tree", "-r", "-z", &name])?);
    let raw = String::from_utf8_lossy(&raw);
    // The headers and the subject each end with an empty line.
    let mut lines = raw.splitn(3, "\n\n").nth(2).unwrap_or_default().lines().filter_map(|line| line.split_once(' '));
    let octal = |word: &str| u32::from_str_radix(word, 8).unwrap_or_default();
    let usual: HashMap<u32, u32> =
        KINDS.into_iter().zip(lines.next().unwrap_or_default().1.split(' ').map(octal)).collect();
    let usual = |kind: u32| usual.get(&kind).copied().unwrap_or(kind);

    let mut entries = HashMap::<PathBuf, (u32, State)>::new();
    for record in listing.split(|byte| *byte == 0) {
        // `MODE blob ID\tPATH`
        let Some(tab) = record.iter().position(|byte| *byte == b'\t') else { continue };
        if let [mode, _, id] = String::from_utf8_lossy(&record[..tab]).split(' ').collect::<Vec<_>>()[..]
            && let Ok(id) = id.to_owned().try_into()
        {
            entries.insert(OsStr::from_bytes(&record[tab + 1..]).into(), (usual(octal(mode)), State::Recorded(id)));
        }
    }
    let a_folder = (usual(FileType::Folder as u32), WITHOUT_BLOB);
    for (what, path) in lines {
        let (mode, state) = entries.entry(any_path::decode(path)).or_insert(a_folder);
        *mode = octal(what);
        *state = LEFT_OUT.iter().find(|(_, word)| *word == what).map_or(*state, |(state, _)| *state);
    }
    let above: Vec<_> = entries.keys().flat_map(|path| path.ancestors().skip(1)).map(Path::to_owned).collect();
    above.into_iter().for_each(|folder| _ = entries.entry(folder).or_insert(a_folder));
    Ok(Snapshot { commit: Commit { id: commit, tree: None }, folders: by_folder(entries) })
}

fn by_folder(entries: HashMap<PathBuf, (u32, State)>) -> BTreeMap<OsString, Arc<Folder>> {
    let mut folders = BTreeMap::<OsString, Folder>::new();
    for (path, (mode, state)) in entries {
        let Some((folder, name)) = path.parent().zip(path.file_name()) else { continue };
        let stamp = Stamp::of_mode(mode);
        let entry = Entry { name: name.into(), stamp, state, is_ignored: false, is_fresh: true };
        folders.entry(folder.into()).or_default().entries.push(entry);
    }
    folders.values_mut().for_each(|folder| folder.entries.sort_by(|one, other| one.name.cmp(&other.name)));
    folders.into_iter().map(|(path, folder)| (path, Arc::new(folder))).collect()
}
