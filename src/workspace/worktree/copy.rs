//! Copies files between a worktree and its origin, with their modes and times. Links are copied, never followed.

use std::io::{self, ErrorKind};
use std::path::Path;

use cap_std::fs::{Dir, MetadataExt, OpenOptions, OpenOptionsExt};

use crate::base::model::{FileType, ObjectId, Version};
use crate::workspace::checkpoint::{open_plain, permissions};

/// Copies one file, link or empty folder to the same path in `to`, where no file may be. One that has vanished is
/// passed over.
pub fn entry(from: &Dir, to: &Dir, path: &Path) -> io::Result<()> {
    match copy(from, to, path) {
        Err(error) if error.kind() == ErrorKind::NotFound && from.symlink_metadata(path).is_err() => Ok(()),
        copied => copied.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))),
    }
}

/// Copies a file or a whole folder, less what is there already.
pub fn tree(from: &Dir, to: &Dir, path: &Path) -> io::Result<()> {
    to.create_dir_all(path.parent().unwrap_or(path))?;
    if to.symlink_metadata(path).is_err() {
        entry(from, to, path)?;
    }
    if from.symlink_metadata(path)?.is_dir() {
        from.read_dir(path)?.try_for_each(|inner| tree(from, to, &path.join(inner?.file_name())))?;
    }
    Ok(())
}

fn copy(from: &Dir, to: &Dir, path: &Path) -> io::Result<()> {
    let about = from.symlink_metadata(path)?;
    let with_mode = |mode| permissions(Version { id: ObjectId::default(), mode });
    match FileType::of(about.mode()) {
        // Its files have yet to be written.
        FileType::Folder => {
            to.create_dir(path).and_then(|()| to.set_permissions(path, with_mode(about.mode() | 0o700)))
        }
        FileType::Link => to.symlink_contents(from.read_link_contents(path)?, path),
        FileType::File => {
            let mut original = open_plain(from, path)?.into_std();
            let copy = to.open_with(path, OpenOptions::new().write(true).create_new(true).mode(0o600))?;
            copy.set_permissions(with_mode(about.mode()))?;
            let mut copy = copy.into_std();
            io::copy(&mut original, &mut copy).and_then(|_| copy.set_modified(about.modified()?.into_std()))
        }
        FileType::Special => Ok(()),
    }
}
