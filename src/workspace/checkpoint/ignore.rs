//! Decides which of a workspace's files are ignored, by git's rules and whether or not there is a repository.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use gix_ignore::glob::pattern::Case;

use super::Workspace;
use crate::base::generated::is_cache;
use crate::base::paths::{path_variable, user_home};
use crate::workspace::outbox;
use crate::workspace::repository::{Repository, is_top, top_of};

const CASE: Case = if cfg!(target_os = "macos") { Case::Fold } else { Case::Sensitive };
const LARGEST_IGNORE_FILE: u64 = 1 << 20;

/// The ignore rules that hold in one folder.
#[derive(Clone, Default)]
pub struct Rules {
    /// The folder's path from the top of its repository, or else from the workspace.
    place: PathBuf,
    /// The ignore files, with the one that counts most at the end.
    files: Vec<Arc<gix_ignore::Search>>,
    /// Absent outside a repository.
    tracked: Option<Arc<Tracked>>,
    /// The folder itself is ignored, and so is all that it holds.
    is_ignored: bool,
    /// It changes whenever a verdict of `ignores` may.
    pub fingerprint: u64,
}

/// The paths in a repository's index, in its order.
#[derive(Default)]
pub struct Tracked(Vec<Box<[u8]>>);

/// What git has said about a workspace's repositories, by their top folders. It saves asking at each checkpoint.
#[derive(Default)]
pub struct Repositories(HashMap<PathBuf, Known>);

struct Known {
    index: Option<PathBuf>,
    /// The user's own ignore file, and the repository's `info/exclude`.
    excludes: Vec<PathBuf>,
    /// The index's inode, size and time when it was listed, and what it held.
    listed: Option<([i64; 4], Arc<Tracked>)>,
}

impl Rules {
    /// Returns the rules that a workspace inherits from the folders above it.
    pub fn above(workspace: &Workspace, repositories: &mut Repositories) -> Rules {
        let Workspace { root, home, git, .. } = workspace;
        let Some(top) = top_of(root, home).filter(|top| top != root && git.may_read(top)) else {
            return Rules::default();
        };
        let (mut rules, mut folder) = (repositories.rules_of(workspace, top), top.to_owned());
        for name in root.iter().skip(top.iter().count()) {
            rules.add(&git.read_settings(&folder.join(".gitignore")));
            // A workspace that its repository ignores altogether is a plain folder.
            if rules.matches(name.as_ref(), true) {
                return Rules::default();
            }
            rules = rules.beneath(name.as_ref(), false);
            folder.push(name);
        }
        rules
    }

    /// Takes in what a folder itself holds: a repository, and a `.gitignore`.
    pub fn enter(&mut self, workspace: &Workspace, repositories: &mut Repositories, folder: Folder) {
        if (folder.has)(".git") && is_top(&workspace.root.join(folder.path)) {
            *self = repositories.rules_of(workspace, &workspace.root.join(folder.path));
        }
        if (folder.has)(".gitignore") {
            self.add(&ignore_file(folder.root, folder.path));
        }
    }

    /// Returns the rules that a folder within this one inherits.
    pub fn beneath(&self, name: &Path, is_ignored: bool) -> Rules {
        let fingerprint = hash((self.fingerprint, is_ignored));
        Rules { place: self.place.join(name), is_ignored, fingerprint, ..self.clone() }
    }

    /// Whether an entry of this folder is ignored. `path` leads to it from the workspace.
    pub fn ignores(&self, workspace: &Workspace, path: &Path, is_folder: bool) -> bool {
        let name = path.file_name().unwrap_or_default();
        // What programs keep in the user's home is no project's, and holds credentials.
        let is_of_programs = || {
            (name.as_bytes().starts_with(b".") || name == "Library")
                && workspace.root.join(path).parent() == Some(&user_home())
        };
        self.is_ignored
            || self.matches(name.as_ref(), is_folder)
            || self.tracked.is_none() && is_cache(name)
            || is_folder && is_of_programs()
            || outbox::holds(&workspace.root, path)
    }

    /// Whether git tracks an entry of this folder, or anything beneath it.
    pub fn tracks(&self, name: &Path) -> bool {
        self.tracked.as_ref().is_some_and(|tracked| tracked.has(&self.place.join(name)))
    }

    fn matches(&self, name: &Path, is_folder: bool) -> bool {
        let path = self.place.join(name);
        let path = path.as_os_str().as_bytes().into();
        let mut found =
            self.files.iter().rev().map(|file| file.pattern_matching_relative_path(path, Some(is_folder), CASE));
        found.find_map(|found| found).is_some_and(|found| !found.pattern.is_negative())
    }

    fn add(&mut self, text: &[u8]) {
        let (mut file, source) = (gix_ignore::Search::default(), self.place.join(".gitignore"));
        if !text.is_empty() && file.add_patterns_buffer(text, source, Some("".as_ref()), Default::default()).is_ok() {
            self.files.push(Arc::new(file));
            self.fingerprint = hash((self.fingerprint, text));
        }
    }
}

/// Whether the `.gitignore` files from the workspace down would ignore a folder at this absolute path.
pub fn would_ignore(root: &Path, path: &Path) -> bool {
    let (Ok(inside), Ok(handle)) = (path.strip_prefix(root), Dir::open_ambient_dir(root, cap_std::ambient_authority()))
    else {
        return false;
    };
    let mut rules = Rules::default();
    inside.iter().map(Path::new).any(|name| {
        rules.add(&ignore_file(&handle, &rules.place));
        let is_ignored = rules.matches(name, true);
        rules.place.push(name);
        is_ignored
    })
}

fn ignore_file(handle: &Dir, folder: &Path) -> Vec<u8> {
    let mut text = Vec::new();
    if let Ok(file) = super::open_plain(handle, &folder.join(".gitignore")) {
        let _ = file.take(LARGEST_IGNORE_FILE).read_to_end(&mut text);
    }
    text
}

/// A folder, by its path from the open workspace.
pub struct Folder<'a> {
    pub path: &'a Path,
    pub root: &'a Dir,
    /// Says whether the folder holds an entry of this name.
    pub has: &'a dyn Fn(&str) -> bool,
}

impl Tracked {
    pub fn of(repository: &Repository) -> Tracked {
        let listing = repository.run(["ls-files", "-z", "--cached"]).unwrap_or_default();
        Tracked(listing.split(|byte| *byte == 0).filter(|path| !path.is_empty()).map(Box::from).collect())
    }

    /// Whether the index has this path, or any beneath it.
    pub fn has(&self, path: &Path) -> bool {
        let first_from = |start: &[u8]| self.0.get(self.0.partition_point(|known| **known < *start));
        let (path, folder) = (path.as_os_str().as_bytes(), [path.as_os_str().as_bytes(), b"/"].concat());
        first_from(path).is_some_and(|known| **known == *path)
            || first_from(&folder).is_some_and(|it| it.starts_with(&folder))
    }
}

impl Repositories {
    fn rules_of(&mut self, workspace: &Workspace, top: &Path) -> Rules {
        let repository = workspace.git.at(top);
        let known = self.0.entry(top.to_owned()).or_insert_with(|| Known::of(&repository));
        let about = known.index.as_ref().and_then(|index| index.metadata().ok());
        let stamp = about.map(|about| [about.ino() as i64, about.len() as i64, about.ctime(), about.ctime_nsec()]);
        if known.listed.as_ref().map(|(listed, _)| *listed) != stamp {
            known.listed = stamp.map(|stamp| (stamp, Arc::new(Tracked::of(&repository))));
        }
        let tracked = known.listed.as_ref().map(|(_, tracked)| tracked.clone()).unwrap_or_default();
        let mut rules = Rules { tracked: Some(tracked), fingerprint: 1, ..Rules::default() };
        known.excludes.iter().for_each(|file| rules.add(&workspace.git.read_settings(file)));
        rules
    }
}

impl Known {
    fn of(repository: &Repository) -> Known {
        let usual =
            || path_variable("XDG_CONFIG_HOME").unwrap_or_else(|| user_home().join(".config")).join("git/ignore");
        let users = repository.text(["config", "--path", "core.excludesFile"]).map_or_else(|_| usual(), PathBuf::from);
        let excludes = [repository.top.join(users)].into_iter().chain(repository.path_of("info/exclude")).collect();
        Known { index: repository.path_of("index").ok(), excludes, listed: None }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
