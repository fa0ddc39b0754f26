//! Copies a home, also while its daemon runs. The copy is itself a home.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::base::config::Home;
use crate::base::process::own_copy::OwnCopy;
use crate::store;

/// Copies the home to the folder `to`, which appears whole or not at all. Returns its size in bytes.
pub fn make(home: &Home, to: &Path) -> anyhow::Result<u64> {
    let parent = to.parent().unwrap_or(to);
    fs::create_dir_all(parent)?;
    let mut partial = tempfile::Builder::new();
    let partial = partial.prefix(".partial-").permissions(PermissionsExt::from_mode(0o700)).tempdir_in(parent)?;
    let (home, copy) = (Home::at(&home.root().canonicalize()?), Home::at(&partial.path().canonicalize()?));
    // The database comes first: files are written before the rows that name them.
    store::snapshot(&home.database(), &copy.database())?;
    let mut bytes = copy.database().metadata()?.len();
    // They may be links into the user's dotfiles.
    let followed = [(home.config_file(), copy.config_file()), (home.secrets_file(), copy.secrets_file())];
    for (from, to) in followed.iter().filter(|(from, _)| from.exists()) {
        bytes += fs::copy(from, to)?;
    }

    let passing = [home.process_records(), home.panes(), home.media_scratch(), home.lock_file(), home.service_log()];
    let replaceable =
        [home.indexes(), home.root().join("components"), home.programs(), home.backups(), copy.root().to_owned()];
    let is_beside = |path: &Path, file: PathBuf| path.to_string_lossy().starts_with(&*file.to_string_lossy());
    let is_left_out = |path: &Path| {
        passing.iter().chain(&replaceable).chain(followed.iter().map(|(from, _)| from)).any(|it| it == path)
            || is_beside(path, home.database())
            || is_beside(path, home.log_file())
    };
    bytes += copy_folder(home.root(), copy.root(), &is_left_out)?;
    OwnCopy::of(&home).share_with(&OwnCopy::of(&copy))?;
    fs::rename(partial.path(), to)?;
    Ok(bytes)
}

/// Copies a folder and returns the bytes copied. Links stay links, as a guest's may lead anywhere.
fn copy_folder(from: &Path, to: &Path, is_left_out: &dyn Fn(&Path) -> bool) -> anyhow::Result<u64> {
    let mut bytes = 0;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        let copy = || match entry.file_type()? {
            _ if is_left_out(&from) => Ok(0),
            kind if kind.is_dir() => fs::create_dir(&to).map(|()| copy_folder(&from, &to, is_left_out))?,
            kind if kind.is_symlink() => Ok(symlink(from.read_link()?, &to).map(|()| 0)?),
            kind if kind.is_file() => Ok(copy_file(&from, &to)?),
            _ => Ok(0),
        };
        bytes += match copy() {
            Err(error) if error.downcast_ref().is_some_and(|it: &io::Error| it.kind() == ErrorKind::NotFound) => 0,
            copied => copied.with_context(|| entry.file_name().display().to_string())?,
        };
    }
    Ok(bytes)
}

fn copy_file(from: &Path, to: &Path) -> io::Result<u64> {
    // It may have been swapped for a link or a pipe since it was listed.
    let mut from = File::options().read(true).custom_flags(nix::libc::O_NOFOLLOW | nix::libc::O_NONBLOCK).open(from)?;
    let (about, mut to) = (from.metadata()?, File::create_new(to)?);
    to.set_permissions(PermissionsExt::from_mode(about.permissions().mode() & 0o777))?;
    let bytes = io::copy(&mut io::Read::take(&mut from, about.len()), &mut to)?;
    to.set_modified(about.modified()?).map(|()| bytes)
}
