//! Where a session works, and the repositories that it could work in.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::{OpResult, Ops, Reply, blocking, refuse, say};
use crate::base::model::{Caller, OWNER_CREW, Subject, fold};
use crate::base::paths::{expand_tilde, tidy_path, user_home};
use crate::base::text::excerpt;

const MOST_OFFERED: usize = 9;
const DEEPEST: usize = 3;
/// `/cd NAME` must take effect before the next message, so it searches on the daemon's own thread.
const SEARCH_TIME: Duration = Duration::from_millis(150);
const NO_PROJECTS_IN: [&str; 7] = ["node_modules", "target", "Library", "Applications", "Pictures", "Music", "Movies"];

impl Ops {
    pub(super) fn pwd(&self, caller: &Caller) -> OpResult {
        say(self.sessions.workspace(&self.store.session(caller.session)?).display().to_string())
    }

    pub(super) fn cd(&self, caller: &Caller, target: &str) -> OpResult {
        let target = target.trim_matches(['"', '\'', '“', '”']);
        let here = self.sessions.workspace(&self.store.session(caller.session)?);
        let typed = [target.to_owned(), target.replace('／', "/").replace('～', "~")];
        let folder = match typed.iter().map(|path| here.join(expand_tilde(Path::new(path)))).find(|path| path.is_dir())
        {
            Some(folder) => folder,
            None => {
                let mut found = repositories(self.places_to_search(caller)?);
                found.retain(|folder| {
                    folder.file_name().is_some_and(|name| fold(&name.to_string_lossy()) == fold(target))
                });
                match found.len() {
                    0 => return refuse(self.lang.no_such_folder(&excerpt(target))),
                    1 => found.remove(0),
                    _ if !caller.sees(OWNER_CREW) => return refuse(self.lang.several_projects(&excerpt(target))),
                    _ => return Ok(super::Outcome::Now(self.offer_of(found))),
                }
            }
        };
        let folder =
            folder.canonicalize().or_else(|error| refuse(self.lang.cannot_read(target, &error.to_string())))?;
        let crew = self.store.session(caller.session)?.crew;
        if crew != OWNER_CREW && self.outbox.guests.is_too_wide(crew, &folder) {
            return refuse(self.lang.workspace_too_wide());
        }
        let default = self.sessions.default_workspace(crew);
        let is_default = default.canonicalize().is_ok_and(|default| default == folder);
        self.store.set_workspace(caller.session, Some(&*folder).filter(|_| !is_default))?;

        let resumed = self.store.has_history(&self.sessions.conversation(caller.session)?)?;
        let shown = folder.display().to_string();
        let mut lines = vec![if resumed { self.lang.moved_back(&shown) } else { self.lang.moved(&shown) }];
        lines.extend(self.earlier_work_note(caller.session)?);
        self.sessions.warm(caller.session);
        say(lines.join("\n"))
    }

    pub(super) fn projects(&self, caller: &Caller) -> OpResult {
        let places = self.places_to_search(caller)?;
        self.later(|ops| async move {
            let found = blocking(ops.lang, || repositories(places)).await?;
            if found.is_empty() { refuse(ops.lang.no_projects()) } else { Ok(ops.offer_of(found)) }
        })
    }

    fn offer_of(&self, mut folders: Vec<PathBuf>) -> Reply {
        folders.truncate(MOST_OFFERED);
        let options = folders.iter().map(|folder| tidy_path(folder)).collect();
        Reply { offer: Some((Subject::Projects(folders), options)), ..self.lang.projects_heading().into() }
    }

    fn places_to_search(&self, caller: &Caller) -> OpResult<Vec<PathBuf>> {
        let here = self.sessions.workspace(&self.store.session(caller.session)?);
        Ok([vec![here, user_home()], self.store.recent_workspaces(caller.chat.crew)?].concat())
    }
}

/// The git repositories in and near those places, the one that was worked on last first.
fn repositories(places: Vec<PathBuf>) -> Vec<PathBuf> {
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
        // People keep their dotfiles in a repository that is the home directory itself.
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
