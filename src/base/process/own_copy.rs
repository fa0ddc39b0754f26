//! Keeps a copy of wecrew's binary in the home, for all that must find it later: the service, hooks and workers' prompts.
//!
//! The installed file may move with an upgrade, or vanish with the cache of `npx` or `uvx`. A link beside the copy says
//! where it was, so that an upgrade in place is still noticed.

use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, io};

use super::find_program;
use crate::base::config::Home;

/// The copy that this process has made of itself.
static KEPT: OnceLock<PathBuf> = OnceLock::new();

/// One home's copy, which may not have been made yet.
pub struct OwnCopy {
    file: PathBuf,
    /// The link to the installed file.
    origin: PathBuf,
}

/// Returns this process's copy if it has made one, and else its installed file.
pub fn of_this_process() -> io::Result<PathBuf> {
    KEPT.get().cloned().map_or_else(env::current_exe, Ok)
}

impl OwnCopy {
    pub fn of(home: &Home) -> OwnCopy {
        OwnCopy { file: home.programs().join("wecrew"), origin: home.programs().join("installed") }
    }

    /// Makes the copy one of this binary, and returns its path. Where no copy can be made or run, as on a full disk, it
    /// returns the installed file.
    pub fn refresh(&self) -> io::Result<PathBuf> {
        let own = env::current_exe()?;
        if let Err(error) = self.replace_with(&own) {
            tracing::warn!("cannot keep a copy of wecrew at {}: {error}", self.file.display());
            return Ok(own);
        }
        Ok(KEPT.get_or_init(|| find_program(&self.file).unwrap_or(own)).clone())
    }

    /// Gives a backup the same copy, so that the service and the hooks work as soon as it is restored.
    pub fn share_with(&self, backup: &OwnCopy) -> io::Result<()> {
        if self.exists() {
            backup.replace_with(&self.file)?;
            backup.note_origin(&self.installed().map_or_else(env::current_exe, Ok)?)?;
        }
        Ok(())
    }

    /// Returns the path to record. It changes nothing, so a daemon keeps the copy that matches it.
    pub fn path(&self) -> io::Result<PathBuf> {
        find_program(&self.file).map_or_else(env::current_exe, Ok)
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    /// Makes this binary the one that the daemon's next start or reload runs.
    pub fn choose_this(&self) -> io::Result<()> {
        self.note_origin(&env::current_exe()?)
    }

    /// Returns the installed file if that is no longer what the copy is.
    pub fn upgrade(&self) -> Option<PathBuf> {
        self.installed().filter(|installed| !is_alike(installed, &self.file))
    }

    pub fn installed(&self) -> Option<PathBuf> {
        find_program(self.origin.read_link().ok()?)
    }

    /// Whether this process was started from the copy.
    pub fn is_running(&self) -> bool {
        env::current_exe().is_ok_and(|own| self.is_at(&own))
    }

    fn is_at(&self, path: &Path) -> bool {
        self.file.canonicalize().is_ok_and(|copy| path.canonicalize().is_ok_and(|path| path == copy))
    }

    fn replace_with(&self, binary: &Path) -> io::Result<()> {
        self.note_origin(binary)?;
        if is_alike(binary, &self.file) {
            return Ok(());
        }
        // A hard link takes no time and no room. It fails across disks, and for a file of another user's.
        put(&self.file, |partial| fs::hard_link(binary, partial).or_else(|_| copy(binary, partial)))
    }

    fn note_origin(&self, binary: &Path) -> io::Result<()> {
        // macOS gives the path by which it was started, which may be a link that outlasts the file.
        match self.is_at(binary) || self.origin.read_link().is_ok_and(|known| known == binary) {
            true => Ok(()),
            false => put(&self.origin, |partial| symlink(binary, partial)),
        }
    }
}

/// Makes a file under another name, and then renames it, so that nobody finds it half made.
fn put(file: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let partial = file.with_extension("partial");
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    let _ = fs::remove_file(&partial);
    make(&partial).and_then(|()| fs::rename(&partial, file)).inspect_err(|_| drop(fs::remove_file(&partial)))
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    let copy = fs::File::open(to)?;
    copy.set_modified(from.metadata()?.modified()?)?;
    copy.sync_all()
}

fn is_alike(one: &Path, other: &Path) -> bool {
    let stamp = |file: &Path| file.metadata().ok().map(|about| (about.len(), about.mtime(), about.mtime_nsec()));
    stamp(one).is_some_and(|one| stamp(other) == Some(one))
}
