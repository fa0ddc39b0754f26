//! Tells which paths belong to the system, on Linux and macOS alike.
//!
//! On macOS one file has several paths: `/etc`, `/tmp` and `/var` are links into `/private`, all of the user's disk shows
//! again under `/System/Volumes/Data`, and letter case is ignored. The same rules hold on Linux, where they are only cautious.

use std::path::{Path, PathBuf};

/// The folders of the system's programs and settings.
const INSTALLED: [&str; 10] =
    ["/etc", "/usr", "/bin", "/sbin", "/lib", "/lib64", "/boot", "/System", "/Library", "/Applications"];
/// The folders of devices and of the kernel's settings.
const KERNELS: [&str; 3] = ["/dev", "/proc", "/sys"];

/// Returns a path as people write it, without what macOS puts before it when links are followed.
pub fn usual_form(path: &Path) -> PathBuf {
    let from_root = |rest: &Path| Path::new("/").join(rest).components().collect::<PathBuf>();
    let path = beneath(path, "/System/Volumes/Data".as_ref()).map_or_else(|| path.to_owned(), from_root);
    let is_linked = |rest: &&Path| ["etc", "tmp", "var"].iter().any(|name| beneath(rest, name.as_ref()).is_some());
    beneath(&path, "/private".as_ref()).filter(is_linked).map_or_else(|| path.clone(), from_root)
}

/// Whether a path is a folder or lies in it, however either is spelt.
pub fn lies_in(path: &Path, folder: impl AsRef<Path>) -> bool {
    beneath(&usual_form(path), &usual_form(folder.as_ref())).is_some()
}

pub fn is_installed(path: &Path) -> bool {
    INSTALLED.iter().any(|folder| lies_in(path, folder))
}

pub fn is_kernels(path: &Path) -> bool {
    KERNELS.iter().any(|folder| lies_in(path, folder))
}

/// Returns the rest of a path that begins with these parts, in any letter case.
pub fn beneath<'a>(path: &'a Path, start: &Path) -> Option<&'a Path> {
    let mut parts = path.iter();
    start.iter().all(|name| parts.next().is_some_and(|part| part.eq_ignore_ascii_case(name))).then_some(parts.as_path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_system_folder_is_known() {
        for path in
            ["/private/etc/hosts", "/ETC", "/System/Volumes/Data/private/etc", "/library/LaunchDaemons", "/System"]
        {
            assert!(is_installed(path.as_ref()), "{path}");
        }
        for path in
            ["/System/Volumes/Data/Users/u/shop", "/private/tmp/a", "/private/usr", "/etcetera", "/Users/u/Library"]
        {
            assert!(!is_installed(path.as_ref()), "{path}");
        }
        assert!(lies_in("/tmp/a".as_ref(), "/private/tmp") && !lies_in("/tmp".as_ref(), "/tmp/a"));
    }
}
