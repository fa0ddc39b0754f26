//! The places that a confined tree may use, by their real paths, and the links that lead to them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

const MOST_LINKS: usize = 40;

/// What a confined tree may do with a place, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Access {
    /// The names in a folder can be seen, and no more.
    List,
    /// It is read with no more rights than any user has, even when the daemon runs as root.
    System,
    /// It is read with its owner's rights.
    Read,
    Connect,
    WritePlainly,
    Write,
}

/// The files and folders that a confined tree may use, each with its access, and the symlinks that lead to them.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Wire", into = "Wire")]
pub struct Places {
    /// In the order of their paths, so a folder comes before what it holds.
    pub real: BTreeSet<(PathBuf, Access)>,
    /// Each link's path and its target.
    pub links: BTreeMap<PathBuf, PathBuf>,
}

impl Places {
    /// Returns the real path. A place that does not exist is left out.
    pub fn add(&mut self, place: &Path, access: Access) -> Option<PathBuf> {
        let real = self.follow(place)?;
        self.insert(real.clone(), access);
        Some(real)
    }

    /// Adds all of a place but the `hidden` folders in it.
    pub(super) fn add_around(&mut self, place: &Path, hidden: &[PathBuf], access: Access) {
        let parts = self.follow(place).map_or(Vec::new(), |real| around(real, hidden));
        parts.into_iter().for_each(|part| self.insert(part, access));
    }

    /// Notes the links of a path that leads to a place that is here already.
    pub(super) fn add_links_of(&mut self, path: &Path) {
        if path.canonicalize().is_ok_and(|real| self.shows(&real)) {
            self.follow(path);
        }
    }

    /// Returns the real path, and notes each link on the way there.
    pub fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let mut path = Some(path.to_owned()).filter(|path| path.is_absolute() && path.exists())?;
        for _ in 0..MOST_LINKS {
            let (mut real, mut parts) = (PathBuf::new(), path.components());
            let target = loop {
                match parts.next() {
                    None => return Some(real),
                    Some(Component::ParentDir) => drop(real.pop()),
                    Some(part) => real.push(part),
                }
                if let Ok(target) = real.read_link() {
                    break target;
                }
            };
            let next = real.with_file_name(&target).join(parts.as_path());
            self.links.insert(real, target);
            path = next.components().collect();
        }
        None
    }

    /// Whether the path lies in a place that can be read.
    pub fn shows(&self, real: &Path) -> bool {
        self.real.iter().any(|(place, access)| *access != Access::List && real.starts_with(place))
    }

    fn insert(&mut self, real: PathBuf, access: Access) {
        if access != Access::Read || !self.shows(&real) {
            self.real.insert((real, access));
        }
    }
}

/// Returns the fewest paths that cover `place` but none of the `hidden` folders in it.
fn around(place: PathBuf, hidden: &[PathBuf]) -> Vec<PathBuf> {
    if hidden.contains(&place) {
        return Vec::new();
    }
    if !hidden.iter().any(|folder| folder.starts_with(&place)) {
        return vec![place];
    }
    let entries = std::fs::read_dir(place).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(|entry| !entry.is_symlink()).flat_map(|entry| around(entry, hidden)).collect()
}

/// `Places` as it is sent to a guardian, since serde takes a path only if it is UTF-8.
#[derive(Serialize, Deserialize)]
struct Wire(Vec<(AnyPath, Access)>, Vec<(AnyPath, AnyPath)>);

/// A path as text if it is UTF-8, and else as bytes. The bytes form is four times as long, and a variable holds only
/// 128 KiB.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum AnyPath {
    Text(String),
    Bytes(OsString),
}

impl From<Places> for Wire {
    fn from(Places { real, links }: Places) -> Wire {
        let any = |path: PathBuf| path.into_os_string().into_string().map_or_else(AnyPath::Bytes, AnyPath::Text);
        let real = real.into_iter().map(|(place, access)| (any(place), access));
        Wire(real.collect(), links.into_iter().map(|(link, target)| (any(link), any(target))).collect())
    }
}

impl From<Wire> for Places {
    fn from(Wire(real, links): Wire) -> Places {
        let path = |any| match any {
            AnyPath::Text(text) => PathBuf::from(text),
            AnyPath::Bytes(bytes) => PathBuf::from(bytes),
        };
        Places {
            real: real.into_iter().map(|(place, access)| (path(place), access)).collect(),
            links: links.into_iter().map(|(link, target)| (path(link), path(target))).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_home_beneath_a_place_is_left_out_and_the_links_on_the_way_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().canonicalize().unwrap().join(name);
        let made = ["opt/tools", "opt/apps/node", "opt/apps/wecrew/run", "bin"];
        made.iter().for_each(|name| std::fs::create_dir_all(at(name)).unwrap());
        let links = [("opt/shortcut", "apps"), ("bin/first", "../second"), ("second", "opt"), ("loop", "loop")];
        links.iter().for_each(|(link, target)| symlink(target, at(link)).unwrap());

        let mut places = Places::default();
        places.add_around(&at("bin/first"), &[at("opt/apps/wecrew")], Access::Read);
        assert_eq!(places.add(&at("loop"), Access::Read), None);
        let places: Places = serde_json::from_str(&serde_json::to_string(&places).unwrap()).unwrap();
        assert_eq!(places.real, [(at("opt/apps/node"), Access::Read), (at("opt/tools"), Access::Read)].into());
        assert_eq!(places.links, [(at("bin/first"), "../second".into()), (at("second"), "opt".into())].into());
    }
}
