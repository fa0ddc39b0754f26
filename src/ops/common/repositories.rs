//! Finds the git repositories that a session could work in.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use crate::base::model::{Caller, Subject};
use crate::base::paths::{tidy_path, user_home};
use crate::base::text::Lang;
use crate::ops::{OpResult, Reply};
use crate::store::Store;
use crate::work::session::Sessions;

const MOST_OFFERED: usize = 9;
const DEEPEST: usize = 3;
/// The time limit of a search. `/cd NAME` must take effect before the next message, so it searches on the daemon's own
/// thread.
const SEARCH_TIME: Duration = Duration::from_millis(150);
const NO_PROJECTS_IN: [&str; 7] = ["node_modules", "target", "Library", "Applications", "Pictures", "Music", "Movies"];

uses! {
    /// Chooses where to search for repositories, and offers those found as a menu.
    pub struct Repositories {
        store: Store,
        sessions: Arc<Sessions>,
        lang: Lang,
    }
}

impl Repositories {
    pub fn offer_of(&self, mut folders: Vec<PathBuf>) -> Reply {
        folders.truncate(MOST_OFFERED);
        let options = folders.iter().map(|folder| tidy_path(folder)).collect();
        Reply { offer: Some((Subject::Projects(folders), options)), ..self.lang.projects_heading().into() }
    }

    pub fn places_to_search(&self, caller: &Caller) -> OpResult<Vec<PathBuf>> {
        let here = self.sessions.workspace(&self.store.session(caller.session)?);
        Ok([vec![here, user_home()], self.store.recent_workspaces(caller.chat.crew)?].concat())
    }
}

/// Returns the git repositories in and below those folders, the most recently used first.
pub fn find_repositories(places: Vec<PathBuf>) -> Vec<PathBuf> {
    let (began, mut found) = (Instant::now(), Vec::new());
    let mut to_visit: VecDeque<_> =
        places.into_iter().filter_map(|place| Some((place.canonicalize().ok()?, 0))).collect();
    while let Some((folder, depth)) = to_visit.pop_front().filter(|_| began.elapsed() < SEARCH_TIME) {
        let git = folder.join(".git");
        if git.exists() {
            let touched = |name| git.join(name).metadata().and_then(|file| file.modified()).ok();
            let last = ["HEAD", "index", "logs/HEAD"].map(touched).into_iter().max().flatten();
            found.push((last.unwrap_or(SystemTime::UNIX_EPOCH), folder.clone()));
        }
        // A starting folder is searched even if it is a repository, as people keep their dotfiles in one that is the
        // home directory itself.
        if depth == 0 || (depth < DEEPEST && !git.exists()) {
            let worth_a_look = |name: &str| !name.starts_with('.') && !NO_PROJECTS_IN.contains(&name);
            let children = folder.read_dir().into_iter().flatten().flatten().take(2000);
            let folders = children.filter(|child| child.file_type().is_ok_and(|kind| kind.is_dir()));
            to_visit.extend(
                folders
                    .filter(|child| child.file_name().to_str().is_some_and(worth_a_look))
                    .map(|child| (child.path(), depth + 1)),
            );
        }
    }
    found.sort_by(|a, b| b.cmp(a));
    found.dedup();
    found.into_iter().map(|(_, folder)| folder).collect()
}
