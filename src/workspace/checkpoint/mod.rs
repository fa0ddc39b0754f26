//! Checkpoints: copies of a workspace at one moment, from which its files can be put back.
//!
//! A checkpoint is a commit in a bare git repository in wecrew's home, of which each crew has one. `scan` lists the
//! workspace and hands git only the files whose stamps have changed. `plan` works out how some edits apply to the files
//! as they are now, and `rewrite` makes them. The project's own repository is only asked which files it tracks.
//!
//! All of it blocks, so the daemon calls it through [`blocking`].

mod archive;
mod cover;
mod error;
mod ignore;
pub mod limits;
mod listing;
mod manifest;
mod objects;
mod plan;
mod prune;
mod rewrite;
mod scan;
mod snapshot;
#[cfg(test)]
pub mod tests;

use std::collections::HashMap;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, File, OpenOptions, OpenOptionsExt};
use parking_lot::Mutex;
use tokio::sync::Notify;

pub use self::archive::Archive;
pub use self::cover::Cover;
pub use self::error::{Error, Result};
pub use self::ignore::Tracked;
pub use self::objects::{Blobs, id_of, read_batched};
pub use self::plan::Conflict;
pub use self::rewrite::{Spared, permissions};
pub use self::snapshot::{Entry, Snapshot, Stamp, State, TICK};
use crate::base::model::{CrewId, Edits, FileEdit, FileType, Head, ObjectId};
use crate::base::process::Supervisor;
use crate::policy::guest::Guests;
use crate::workspace::repository::{Git, Repository, top_of};

/// The service that opens crews' folders for checkpoints.
#[derive(Clone)]
pub struct Checkpoints {
    guests: Guests,
    supervisor: Arc<Supervisor>,
    archives: Arc<Mutex<HashMap<CrewId, Arc<Archive>>>>,
    /// It is notified when a store has grown so much that it should be pruned soon.
    pub grown: Arc<Notify>,
}

/// A folder of which checkpoints are taken.
#[derive(Clone)]
pub struct Workspace {
    /// Its real path.
    pub root: PathBuf,
    /// The real path of wecrew's home, which is left out if it lies inside.
    home: PathBuf,
    pub archive: Arc<Archive>,
    pub git: Git,
}

impl Checkpoints {
    pub fn new(guests: Guests, supervisor: Arc<Supervisor>) -> Checkpoints {
        Checkpoints { guests, supervisor, archives: Arc::default(), grown: Arc::default() }
    }

    pub fn archive(&self, crew: CrewId) -> Arc<Archive> {
        let make = || Arc::new(Archive::new(crew, self.guests.home.checkpoints().join(format!("{crew}.git"))));
        self.archives.lock().entry(crew).or_insert_with(make).clone()
    }

    /// Returns the archives that exist on the disk.
    pub fn archives(&self) -> Vec<Arc<Archive>> {
        let folders = self.guests.home.checkpoints().read_dir().into_iter().flatten().flatten();
        let crews = folders.filter_map(|folder| folder.file_name().to_str()?.strip_suffix(".git")?.parse().ok());
        crews.map(|crew| self.archive(CrewId(crew))).collect()
    }

    pub fn prune_soon_if_grown(&self) {
        if self.archives.lock().values().any(|archive| archive.has_grown()) {
            self.grown.notify_one();
        }
    }

    /// Opens one of a crew's folders.
    pub fn workspace(&self, crew: CrewId, folder: &Path) -> Result<Workspace> {
        let confinement = self.guests.for_git(crew, folder).map_err(|unfit| Error::Failed(unfit.to_string()))?;
        let git = confinement.map(|confinement| Git::confined(self.supervisor.clone(), confinement));
        Workspace::new(self.archive(crew), folder, self.guests.home.root(), git.unwrap_or_default())
    }
}

impl Workspace {
    pub fn new(archive: Arc<Archive>, folder: &Path, home: &Path, git: Git) -> Result<Workspace> {
        let root = folder.canonicalize().map_err(|error| Error::Failed(format!("{}: {error}", folder.display())))?;
        Ok(Workspace { root, home: home.canonicalize().unwrap_or_else(|_| home.to_owned()), archive, git })
    }

    pub fn checkpoint(&self) -> Result<Arc<Snapshot>> {
        self.checkpoint_with(&|_| false)
    }

    /// Takes a checkpoint that has all that an earlier one had, even if it is ignored by now.
    pub fn checkpoint_after(&self, earlier: &Snapshot) -> Result<Arc<Snapshot>> {
        self.checkpoint_with(&|path| earlier.version(path).is_some())
    }

    /// Takes a checkpoint that also has the ignored paths for which `is_wanted` holds.
    pub fn checkpoint_with(&self, is_wanted: &dyn Fn(&Path) -> bool) -> Result<Arc<Snapshot>> {
        self.archive.take(self, is_wanted)
    }

    /// Whether a checkpoint would be quick, as it has an earlier one to start from.
    pub fn is_warm(&self) -> bool {
        self.archive.is_warm(&self.root)
    }

    pub fn load(&self, commit: ObjectId) -> Result<Snapshot> {
        manifest::load(&self.archive.objects, commit)
    }

    pub fn blobs(&self) -> Blobs<'_> {
        self.archive.objects.blobs()
    }

    pub fn edits(&self, files: Vec<FileEdit>, commits: impl IntoIterator<Item = ObjectId>) -> Edits {
        Edits { crew: self.archive.crew, folder: self.root.clone(), files, commits: commits.into_iter().collect() }
    }

    /// Returns the repository that the folder is in, if its crew can reach that.
    pub fn repository(&self) -> Option<Repository> {
        top_of(&self.root, &self.home).filter(|top| self.git.may_read(top)).map(|top| self.git.at(top))
    }

    pub fn head(&self) -> Option<Head> {
        self.repository()?.head()
    }

    /// Opens the folder. It fails if a link has taken its place, which could lead to anybody's files.
    pub fn open(&self) -> io::Result<Dir> {
        let folder = Dir::open_ambient_dir(&self.root, cap_std::ambient_authority())?;
        if self.root.canonicalize()? == self.root { Ok(folder) } else { Err(io::ErrorKind::NotADirectory.into()) }
    }
}

/// Runs work on checkpoints off the daemon's thread.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Failed(error.to_string()))?
}

/// Opens an ordinary file. Whatever else has taken its place is refused, without waiting on it.
pub fn open_plain(folder: &Dir, path: &Path) -> io::Result<File> {
    let flags = nix::libc::O_NOFOLLOW | nix::libc::O_NONBLOCK;
    let file = folder.open_with(path, OpenOptions::new().read(true).custom_flags(flags))?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

/// Reads what a blob holds of a file or a link: its bytes, or its target.
pub fn read_contents(folder: &Dir, path: &Path, kind: FileType) -> io::Result<Vec<u8>> {
    if kind == FileType::Link {
        return Ok(folder.read_link_contents(path)?.into_os_string().into_vec());
    }
    let mut bytes = Vec::new();
    open_plain(folder, path)?.take(limits::LARGEST_FILE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::LARGEST_FILE { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
}
