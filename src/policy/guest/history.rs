//! Copies a conversation's history between the owner's home and a crew's HOME, when its agent moves from one to the other.
//!
//! Agents keep histories in their own folders, in files that are named after the conversation's id. The crew's agent may
//! have changed the id that we have on record, so only one that cannot be guessed is used.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cap_std::ambient_authority;
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use regex_lite::Regex;

use crate::agent::{claude, codex, omp};
use crate::base::config::{Program, Protocol};
use crate::base::model::RunsAs;
use crate::base::paths::user_home;

const DEEPEST: usize = 6;

static UUID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("a fixed pattern"));
static BLOB: LazyLock<Regex> = LazyLock::new(|| Regex::new("blob:sha256:([0-9a-f]{64})").expect("a fixed pattern"));

/// `history` is what the agent's backend calls it. The copy replaces any older one, and the original stays.
pub fn carry(program: &Program, history: &str, crews_home: &Path, to: RunsAs) -> io::Result<()> {
    let ids: Vec<_> = UUID.find_iter(history).map(|id| id.as_str().to_owned()).collect();
    let copy = |owners: PathBuf, in_home: &str, names: &[String]| {
        let crews = Dir::open_ambient_dir(crews_home, ambient_authority())?;
        if names.is_empty() || !(if to == RunsAs::Crew { owners.is_dir() } else { crews.is_dir(in_home) }) {
            return Ok(());
        }
        crews.create_dir_all(in_home).and_then(|()| std::fs::create_dir_all(&owners))?;
        let (crews, owners) = (crews.open_dir(in_home)?, Dir::open_ambient_dir(owners, ambient_authority())?);
        let (source, destination) = if to == RunsAs::Crew { (owners, crews) } else { (crews, owners) };
        copy_named(&source, &destination, Path::new("."), names)
    };
    let omps = omp::cli::agent_folder();
    match program.protocol {
        // The transcript is in the conversation's folder, and only its pictures are not.
        Protocol::Omp => copy(omps.join("blobs"), ".omp/agent/blobs", &blobs_of(history.as_ref())?),
        Protocol::Claude => copy(claude::history::home().join("projects"), ".claude/projects", &ids),
        Protocol::Codex => copy(codex::history::home().join("sessions"), ".codex/sessions", &ids),
        Protocol::Acp => {
            let binary = program.path().file_name().unwrap_or_default().to_string_lossy().into_owned();
            let own_folders = [&program.name, &binary].map(|name| format!(".{name}"));
            own_folders.iter().try_for_each(|folder| copy(user_home().join(folder), folder, &ids))
        }
    }
}

fn blobs_of(transcript: &Path) -> io::Result<Vec<String>> {
    let mut blobs = Vec::new();
    for line in io::BufRead::split(io::BufReader::new(std::fs::File::open(transcript)?), b'\n') {
        blobs.extend(BLOB.captures_iter(&String::from_utf8_lossy(&line?)).map(|found| found[1].to_owned()));
    }
    Ok(blobs)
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
