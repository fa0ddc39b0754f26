//! Lists folders with each entry's stamp. This is nearly all that a checkpoint costs.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::Dir;

use super::snapshot::{Entry, Folder, Snapshot, Stamp, WITHOUT_BLOB};
use crate::base::model::Time;

const MOST_THREADS: usize = 4;
/// The fewest folders that are worth a thread.
const FOLDERS_FOR_A_THREAD: usize = 200;

/// Lists again, side by side, the folders that the last snapshot has. One that cannot be listed is left out.
pub fn relist<'a>(root: &Dir, last: &'a Snapshot, now: Time) -> HashMap<&'a OsStr, Folder> {
    let folders: Vec<_> = last.folders.iter().collect();
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut shares = folders.chunks(folders.len().div_ceil(threads).max(FOLDERS_FOR_A_THREAD));
    let list_all = |share: &[(&'a OsString, &'a Arc<Folder>)]| -> Vec<_> {
        let listed = share
            .iter()
            .map(|(path, known)| Some((path.as_os_str(), list(root, path.as_ref(), Some(known), now).ok()?)));
        listed.flatten().collect()
    };
    std::thread::scope(|scope| {
        let own = shares.next().unwrap_or_default();
        let others: Vec<_> = shares
            .filter_map(|share| std::thread::Builder::new().spawn_scoped(scope, move || list_all(share)).ok())
            .collect();
        list_all(own)
            .into_iter()
            .chain(others.into_iter().flat_map(|thread| thread.join().unwrap_or_default()))
            .collect()
    })
}

/// Lists a folder by name. If its own stamp is as `known` has it, so are its names, and only their stamps are fetched.
/// An entry that vanishes meanwhile is passed over.
pub fn list(root: &Dir, path: &Path, known: Option<&Folder>, now: Time) -> io::Result<Folder> {
    let handle = root.open_dir(if path.as_os_str().is_empty() { Path::new(".") } else { path })?;
    let stamp = Some(Stamp::of(&handle.dir_metadata()?)).filter(|stamp| stamp.vouches_for_names(now));
    let names: Vec<_> = match known.filter(|known| stamp.is_some() && known.stamp == stamp) {
        Some(known) => known.entries.iter().map(|entry| entry.name.clone()).collect(),
        None => {
            let mut names = handle.entries()?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
            names.sort_unstable();
            names
        }
    };
    let mut entries = Vec::with_capacity(names.len());
    for name in names {
        let stamp = match handle.symlink_metadata(&name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            about => Stamp::of(&about?),
        };
        entries.push(Entry { name, stamp, state: WITHOUT_BLOB, is_ignored: false, is_fresh: false });
    }
    Ok(Folder { stamp, rules: 0, entries })
}
