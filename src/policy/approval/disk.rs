//! What the policy may see of the disk: links, the names in a folder or an archive, and small files.

use std::fs;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::GzDecoder;
use zip::ZipArchive;

/// How much of a tar archive is read for its members' names, which are spread all through it.
const MOST_TAR_BYTES: u64 = 32 << 20;

/// The format of an archive.
#[derive(Clone, Copy)]
pub enum Packing {
    Zip,
    Tar,
    TarGz,
}

/// Read-only access to the disk. Every path is absolute.
pub trait Disk {
    /// Follows the symbolic links in a path, as far as it exists.
    fn resolve(&self, path: &Path) -> PathBuf;

    /// Whether a folder is there. A link to one does not count.
    fn is_folder(&self, path: &Path) -> bool;

    /// Returns the names in a folder, or `None` if there are more than `most` or one is not text. What is no folder has
    /// none.
    fn names(&self, folder: &Path, most: usize) -> Option<Vec<String>>;

    /// Returns the number that is all that a file holds.
    fn number_in(&self, file: &Path) -> Option<u32>;

    /// Returns the paths of an archive's first `most` members, as far as it can be read.
    fn members(&self, archive: &Path, format: Packing, most: usize) -> Vec<PathBuf>;
}

/// The `Disk` of this computer.
pub struct RealDisk;

impl Disk for RealDisk {
    /// A dangling link is followed too, since writing to it creates its target.
    fn resolve(&self, path: &Path) -> PathBuf {
        const MOST_LINKS: usize = 40;
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let Some(known) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else { break };
            let rest = path.strip_prefix(known).unwrap_or(Path::new(""));
            match (known.canonicalize(), known.read_link()) {
                (Ok(real), _) => return real.join(rest).components().collect(),
                (_, Ok(target)) => path = known.with_file_name("").join(target).join(rest).components().collect(),
                _ => break,
            }
        }
        path
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok_and(|about| about.is_dir())
    }

    fn names(&self, folder: &Path, most: usize) -> Option<Vec<String>> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(most + 1);
        let mut names: Vec<String> =
            entries.map(|entry| entry.file_name().into_string().ok()).collect::<Option<_>>()?;
        names.sort();
        (names.len() <= most).then_some(names)
    }

    fn number_in(&self, file: &Path) -> Option<u32> {
        // Opening a pipe would block.
        file.metadata().ok().filter(|about| about.is_file() && about.len() <= 32)?;
        let mut text = String::new();
        fs::File::open(file).ok()?.take(32).read_to_string(&mut text).ok()?;
        text.trim().parse().ok()
    }

    fn members(&self, archive: &Path, format: Packing, most: usize) -> Vec<PathBuf> {
        let Some(Ok(file)) = archive.is_file().then(|| fs::File::open(archive)) else { return Vec::new() };
        let of_tar = |bytes: &mut dyn Read| {
            let mut tar = tar::Archive::new(bytes.take(MOST_TAR_BYTES));
            let entries = tar.entries().into_iter().flatten().map_while(Result::ok);
            entries.filter_map(|entry| Some(entry.path().ok()?.into_owned())).take(most).collect()
        };
        let mut file = BufReader::new(file);
        match format {
            Packing::Zip => ZipArchive::new(file)
                .map(|zip| zip.file_names().take(most).map(PathBuf::from).collect())
                .unwrap_or_default(),
            Packing::Tar => of_tar(&mut file),
            Packing::TarGz => of_tar(&mut GzDecoder::new(file)),
        }
    }
}

/// A `Disk` with nothing on it, for judging a command apart from any workspace.
pub struct BlankDisk;

impl Disk for BlankDisk {
    fn resolve(&self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    fn is_folder(&self, _: &Path) -> bool {
        false
    }

    fn names(&self, _: &Path, _: usize) -> Option<Vec<String>> {
        Some(Vec::new())
    }

    fn number_in(&self, _: &Path) -> Option<u32> {
        None
    }

    fn members(&self, _: &Path, _: Packing, _: usize) -> Vec<PathBuf> {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_whether_or_not_their_target_exists() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        for (link, target) in [("near", "real"), ("dangling", "near/new.txt"), ("loop", "loop")] {
            symlink(target, root.join(link)).unwrap();
        }
        assert_eq!(RealDisk.resolve(&root.join("near/a/b")), root.join("real/a/b"));
        assert_eq!(RealDisk.resolve(&root.join("dangling")), root.join("real/new.txt"));
        assert_eq!(RealDisk.resolve(&root.join("loop")), root.join("loop"));
    }

    #[test]
    fn an_archives_members_are_listed_and_a_damaged_one_has_none() {
        let folder = tempfile::tempdir().unwrap();
        let script = "mkdir data; echo a >data/行.csv; tar cf a.tar data/*; tar czf a.tgz data/*; python3 -m zipfile -c a.zip data
            echo text >damaged";
        assert!(
            std::process::Command::new("sh").args(["-ec", script]).current_dir(&folder).status().unwrap().success()
        );
        for (name, format) in [("a.tar", Packing::Tar), ("a.tgz", Packing::TarGz), ("a.zip", Packing::Zip)] {
            let members = |name: &str, most| RealDisk.members(&folder.path().join(name), format, most);
            assert!(members(name, 9).contains(&"data/行.csv".into()), "{name}");
            assert!([members(name, 0), members("damaged", 9), members("data", 9)].concat().is_empty(), "{name}");
        }
    }
}
