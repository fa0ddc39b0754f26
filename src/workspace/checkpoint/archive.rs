//! One crew's checkpoints: its object store, and the last snapshot of each workspace, from which the next one starts.
//!
//! A last snapshot is a cache. It is in memory while its workspace is in use and in a file between times, and losing it
//! costs only the time to read every file again.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use parking_lot::Mutex;

use super::ignore::Repositories;
use super::objects::{Commit, Objects, id_of};
use super::scan::Scan;
use super::snapshot::Snapshot;
use super::{Error, Result, Workspace};
use crate::base::model::CrewId;

/// How long a workspace that took too long is not tried again.
const RESPITE: Duration = Duration::from_secs(3600);

/// The checkpoints of one crew.
pub struct Archive {
    pub crew: CrewId,
    pub objects: Objects,
    /// Held by whoever rewrites files in one of the crew's folders, so that such work is done in order.
    pub rewriting: Arc<tokio::sync::Mutex<()>>,
    caches: Mutex<HashMap<PathBuf, Arc<Mutex<Cache>>>>,
}

#[derive(Default)]
struct Cache {
    last: Option<Arc<Snapshot>>,
    repositories: Repositories,
    too_slow_at: Option<Instant>,
}

impl Archive {
    pub fn new(crew: CrewId, folder: PathBuf) -> Archive {
        Archive { crew, objects: Objects::new(folder), rewriting: Arc::default(), caches: Mutex::default() }
    }

    pub(super) fn take(&self, workspace: &Workspace, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Arc<Snapshot>> {
        let (_held, root) = (self.objects.hold(), &workspace.root);
        let cache = self.caches.lock().entry(root.clone()).or_default().clone();
        let Cache { last, repositories, too_slow_at } = &mut *cache.lock();
        if too_slow_at.is_some_and(|at| at.elapsed() < RESPITE) {
            return Err(Error::TooSlow);
        }
        let before = last.take().or_else(|| self.load(root)).unwrap_or_default();
        let mut scan = |before: &Snapshot| Scan::new(workspace, before, repositories, is_wanted).record();
        let taken = match scan(&before) {
            // Somebody may have deleted the store that the last snapshot refers to.
            Err(Error::Failed(_)) if !before.folders.is_empty() => scan(&Snapshot::default()),
            taken => taken,
        };
        let taken = taken.inspect_err(|error| *too_slow_at = (*error == Error::TooSlow).then(Instant::now))?;
        if before.folders.is_empty() {
            self.save(root, &taken);
        }
        Ok(last.insert(Arc::new(taken)).clone())
    }

    pub(super) fn is_warm(&self, root: &Path) -> bool {
        self.caches.lock().contains_key(root) || self.cache_file(root).exists()
    }

    /// Moves the last snapshots of some workspaces from memory to their files.
    pub fn rest(&self, is_meant: impl Fn(&Path) -> bool) {
        let meant: Vec<_> = self.caches.lock().extract_if(|root, _| is_meant(root)).collect();
        for (root, cache) in meant {
            match cache.lock().last.take().filter(|_| root.exists()) {
                Some(last) => self.save(&root, &last),
                None => drop(fs::remove_file(self.cache_file(&root))),
            }
        }
    }

    /// Lists the files of last snapshots, each with its commit.
    pub(super) fn cache_files(&self) -> Vec<(PathBuf, Commit)> {
        let commit_of = |path: &Path| {
            let mut opening = Vec::new();
            fs::File::open(path).ok()?.take(256).read_to_end(&mut opening).ok()?;
            postcard::take_from_bytes(&opening).ok().map(|(commit, _)| commit)
        };
        let files = self.cache_folder().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        files.map(|path| (commit_of(&path).unwrap_or_default(), path)).map(|(commit, path)| (path, commit)).collect()
    }

    fn load(&self, root: &Path) -> Option<Arc<Snapshot>> {
        let snapshot: Snapshot = postcard::from_bytes(&fs::read(self.cache_file(root)).ok()?).ok()?;
        self.objects.run(&["cat-file", "-e", &snapshot.commit.id.to_string()]).ok().map(|_| Arc::new(snapshot))
    }

    fn save(&self, root: &Path, snapshot: &Snapshot) {
        let write = || {
            fs::create_dir_all(self.cache_folder())?;
            let mut draft = tempfile::NamedTempFile::new_in(self.cache_folder())?;
            draft.write_all(&postcard::to_stdvec(snapshot).map_err(io::Error::other)?)?;
            io::Result::Ok(draft.persist(self.cache_file(root))?)
        };
        if let Err(error) = write() {
            tracing::warn!("cannot save the list of {}: {error}", root.display());
        }
    }

    /// Returns the folder of last snapshots. Its number rises when their layout changes.
    fn cache_folder(&self) -> PathBuf {
        self.objects.folder.join("wecrew-cache-1")
    }

    fn cache_file(&self, root: &Path) -> PathBuf {
        self.cache_folder().join(id_of(root.as_os_str().as_bytes()).to_string())
    }
}
