//! Copies a conversation's history between the owner's home and a crew's HOME, when its agent moves from one to the other.
//!
//! Agents keep histories in their own folders, in files that are named after the conversation's id. The crew's agent may
//! have changed the id that we have on record, so only one that cannot be guessed is used.

use std::io;
use std::path::Path;
use std::sync::LazyLock;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use regex_lite::Regex;

use super::kind::HistoryFiles;
use super::kind_of;
use crate::base::config::Program;
use crate::base::model::RunsAs;

const DEEPEST: usize = 6;

static UUID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("a fixed pattern"));

/// Copies a history, which is named as its backend names it. The copy replaces any older one, and the original stays.
pub fn copy_history(program: &Program, history: &str, crews_home: &Path, to: RunsAs) -> io::Result<()> {
    for HistoryFiles { owners_folder, crews_folder, names } in
        kind_of(program.protocol).history_files(program, history)?
    {
        let crews = Dir::open_ambient_dir(crews_home, ambient_authority())?;
        let has_source = if to == RunsAs::Crew { owners_folder.is_dir() } else { crews.is_dir(&crews_folder) };
        if names.is_empty() || !has_source {
            continue;
        }
        crews.create_dir_all(&crews_folder).and_then(|()| std::fs::create_dir_all(&owners_folder))?;
        let (crews, owners) =
            (crews.open_dir(crews_folder)?, Dir::open_ambient_dir(owners_folder, ambient_authority())?);
        let (source, destination) = if to == RunsAs::Crew { (owners, crews) } else { (crews, owners) };
        copy_named(&source, &destination, Path::new("."), &names)?;
    }
    Ok(())
}

/// Returns the UUIDs in a history's name.
pub(super) fn ids_in(history: &str) -> Vec<String> {
    UUID.find_iter(history).map(|id| id.as_str().to_owned()).collect()
}

/// Copies the plain files beneath `folder` that have one of these names in their path. No link is followed.
fn copy_named(source: &Dir, destination: &Dir, folder: &Path, names: &[String]) -> io::Result<()> {
    for entry in source.read_dir(folder)? {
        let entry = entry?;
        let (path, kind) = (folder.join(entry.file_name()), entry.file_type()?);
        if kind.is_dir() && path.iter().count() <= DEEPEST {
            copy_named(source, destination, &path, names)?;
        } else if kind.is_file() && names.iter().any(|name| path.to_string_lossy().contains(name)) {
            let draft = folder.join(format!(".copy-{}", fastrand::u64(..)));
            destination.create_dir_all(folder)?;
            let mut original = entry.open_with(OpenOptions::new().read(true).custom_flags(nix::libc::O_NONBLOCK))?;
            let mut copy =
                destination.open_with(&draft, OpenOptions::new().write(true).create_new(true).mode(0o600))?;
            io::copy(&mut original, &mut copy).and_then(|_| copy.sync_all())?;
            destination.rename(&draft, destination, &path)?;
        }
    }
    Ok(())
}
