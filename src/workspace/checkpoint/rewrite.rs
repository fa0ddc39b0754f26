//! Writes planned edits into a folder.
//!
//! Each file is replaced in one step, and only if it still is as the plan found it. So doing it all again after a crash
//! finishes the rest, and spares whatever has been edited meanwhile.

use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt};

use super::objects::{Blobs, id_of};
use super::{Error, Result, Workspace, read_contents};
use crate::base::model::{FileEdit, FileType, ObjectId, Version};

/// The name of a file while it is being written.
const DRAFT: &str = ".wecrew-draft";

/// A file that was not rewritten.
pub struct Spared {
    pub path: PathBuf,
    /// What the system said. It is absent if the file has been changed since the plan.
    pub error: Option<Error>,
}

impl Workspace {
    /// Makes the edits, which are in the order of their paths. Returns the files that stay as they are.
    pub fn rewrite(&self, edits: &[FileEdit]) -> Result<Vec<Spared>> {
        let (root, mut blobs, mut spared) = (self.open()?, self.archive.objects.blobs(), Vec::<Spared>::new());
        let mut note = |edit: &FileEdit, outcome: Result<bool>| {
            if !edit.is_of_folder() && outcome != Ok(true) {
                spared.push(Spared { path: edit.path.clone(), error: outcome.err() });
            }
        };
        for edit in edits.iter().rev().filter(|edit| removes(edit)) {
            // If something takes its place, that step reports the failure.
            let outcome = remove(&root, edit);
            note(edit, if edit.new.is_some() { Ok(true) } else { outcome });
        }
        for (edit, new) in edits.iter().filter_map(|edit| Some((edit, edit.new?))) {
            note(edit, write(&root, edit, new, &mut blobs));
        }
        // A folder gets its mode last, as that may forbid writing in it.
        for (edit, new) in edits.iter().rev().filter_map(|edit| Some((edit, edit.new?))) {
            if new.is(FileType::Folder) && root.symlink_metadata(&edit.path).is_ok_and(|about| about.is_dir()) {
                note(edit, root.set_permissions(&edit.path, permissions(new)).map(|()| true).map_err(Error::from));
            }
        }
        Ok(spared)
    }
}

/// Whether the old version has to go first. A file or a link is simply replaced by another.
fn removes(edit: &FileEdit) -> bool {
    let is_folder = |version: Version| version.is(FileType::Folder);
    edit.old.is_some() && edit.old.map(is_folder) != edit.new.map(is_folder)
}

fn remove(root: &Dir, edit: &FileEdit) -> Result<bool> {
    match present(root, &edit.path)? {
        None => {}
        other if other != edit.old => return Ok(false),
        Some(old) if old.is(FileType::Folder) => root.remove_dir(&edit.path)?,
        Some(_) => root.remove_file(&edit.path)?,
    }
    Ok(true)
}

fn write(root: &Dir, edit: &FileEdit, new: Version, blobs: &mut Blobs) -> Result<bool> {
    let (path, draft) = (&edit.path, edit.path.with_file_name(DRAFT));
    let is_as_planned = |present: Option<Version>| present == edit.old.filter(|_| !removes(edit));
    let found = present(root, path)?;
    let _ = root.remove_file(&draft);
    if found == Some(new) || new.is(FileType::Folder) && found.is_some_and(|found| found.is(FileType::Folder)) {
        return Ok(true);
    } else if !is_as_planned(found) {
        return Ok(false);
    }
    root.create_dir_all(if new.is(FileType::Folder) { path } else { draft.parent().unwrap_or(path) })?;
    if new.is(FileType::Folder) {
        return Ok(true);
    }
    let mut replace = || {
        write_draft(root, &draft, new, &blobs.read(new.id)?)?;
        // Syncing takes long enough for somebody to save the file.
        let is_unchanged = is_as_planned(present(root, path)?);
        Ok(is_unchanged && root.rename(&draft, root, path).map(|()| true)?)
    };
    let outcome = replace();
    if outcome != Ok(true) {
        let _ = root.remove_file(&draft);
    }
    outcome
}

fn write_draft(root: &Dir, draft: &Path, version: Version, bytes: &[u8]) -> io::Result<()> {
    if version.is(FileType::Link) {
        return root.symlink_contents(std::ffi::OsStr::from_bytes(bytes), draft);
    }
    let mut file = root.open_with(draft, OpenOptions::new().write(true).create_new(true).mode(0o600))?;
    file.write_all(bytes)?;
    file.set_permissions(permissions(version))?;
    file.sync_data()
}

/// Returns the version that is on the disk. It fails if a link stands where a folder above it was.
fn present(root: &Dir, path: &Path) -> io::Result<Option<Version>> {
    let is_link = |above: &Path| root.symlink_metadata(above).is_ok_and(|about| about.is_symlink());
    if path.ancestors().skip(1).any(is_link) {
        return Err(ErrorKind::NotADirectory.into());
    }
    let mode = match root.symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
        about => about?.mode(),
    };
    Ok(Some(match FileType::of(mode) {
        FileType::File => Version { id: id_of(&read_contents(root, path, FileType::File)?), mode },
        FileType::Link => {
            Version { id: id_of(&read_contents(root, path, FileType::Link)?), mode: FileType::Link as u32 }
        }
        FileType::Folder | FileType::Special => Version { id: ObjectId::default(), mode },
    }))
}

/// Returns a version's permissions. A file never gets its set-id bits back, as it may now belong to another user.
pub fn permissions(version: Version) -> Permissions {
    Permissions::from_mode(version.mode & if version.is(FileType::Folder) { 0o3777 } else { 0o777 })
}
