//! Resolves the paths that a command touches, and raises the concerns that follow from each access.

use std::path::{Component, Path, PathBuf};

use super::expand::{DOWNLOADED, HOLES, UNKNOWN};
use super::places::{Zone, is_sink};
use super::walk::{Machine, Walk};
use crate::base::model::{Concern, Pattern, Recovery, Touch};
use crate::base::redact::credential_files;

/// The longest path that is resolved. No system takes a longer one.
const LONGEST_PATH: usize = 4096;
const LOOKUP_COST: usize = 500;
/// The name given to what `mktemp` makes.
pub const TEMPORARY: &str = "tmp.XXXXXXXXXX";

/// What a command does to a path.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Only its name, size and the like are seen.
    List,
    Read,
    /// Reads all that is beneath it, hidden files too.
    Sweep,
    /// Creates it, appends to it or changes its mode, which destroys nothing.
    Write,
    /// Replaces its contents from a shell.
    Overwrite,
    /// Replaces its contents with what a program prints.
    Capture,
    /// Changes its contents with an agent's own tool for that.
    Edit,
    /// Writes inside it, as it is a folder.
    Fill,
    Delete,
}

impl Access {
    fn replaces(self) -> bool {
        matches!(self, Access::Overwrite | Access::Capture | Access::Edit)
    }
}

impl Walk<'_> {
    /// Expands `~` in a path from a tool's input, where no shell has done so.
    pub fn named(&self, path: &Path) -> String {
        let path = path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.context.user_home.join(rest));
        path.to_string_lossy().into_owned()
    }

    /// Joins `text` to the current folder if it is relative. The result begins with a hole if the place is unknown.
    pub fn absolute(&self, text: &str) -> String {
        if text.starts_with(['/', UNKNOWN, DOWNLOADED]) {
            text.to_owned()
        } else {
            format!("{}/{text}", self.shell.cwd)
        }
    }

    /// Resolves `text` to an absolute path with its links followed, and with `*` for the parts that are unknown.
    pub fn locate(&mut self, text: &str) -> Option<PathBuf> {
        let text = self.absolute(text);
        if !text.starts_with('/') || text.len() > LONGEST_PATH {
            return None;
        }
        let mut path = PathBuf::new();
        for part in Path::new(&text.replace(HOLES, "*")).components() {
            if part == Component::ParentDir {
                path = self.follow(path)?;
                path.pop();
            } else {
                path.push(part);
            }
        }
        self.follow(path)
    }

    /// Like `locate`, but a link that is the last part is not followed, as `rm` and `mv` do not follow it.
    pub fn locate_entry(&mut self, text: &str) -> Option<PathBuf> {
        match self.absolute(text).rsplit_once('/') {
            Some((folder, name)) if !matches!(name, "" | "." | "..") && name.len() <= LONGEST_PATH => {
                Some(self.locate(&format!("{folder}/"))?.join(name.replace(HOLES, "*")))
            }
            _ => self.locate(text),
        }
    }

    fn follow(&mut self, mut path: PathBuf) -> Option<PathBuf> {
        self.spend(LOOKUP_COST + 4 * path.as_os_str().len() + 20 * self.links.len())?;
        // `/dev/stdout` is a link to wherever our own output goes.
        if is_sink(&path) || self.shell.machine != Machine::This {
            return Some(path);
        }
        for (link, target) in &self.links {
            if let Ok(rest) = path.strip_prefix(link) {
                path = target.join(rest);
            }
        }
        Some(self.context.disk.resolve(&path))
    }

    /// Records a write that no program accounts for: an edit tool's, or a redirection.
    pub fn edit(&mut self, text: &str, access: Access) {
        self.touch(text, access);
        let path = self.locate(text);
        if !path.as_deref().is_some_and(is_sink) {
            self.found.written.push(path.filter(|path| !path.to_string_lossy().contains(super::places::WILDCARDS)));
            let proposal = (self.shell.machine == Machine::This).then_some(Pattern::Edits);
            self.found.change(proposal, Vec::new());
        }
    }

    /// Counts as read any file that an argument may name: alone, or as in `--file=PATH`, `@PATH` and `file://PATH`.
    pub fn mention(&mut self, text: &str) {
        if text.contains('\n') || text.contains("://") && !text.starts_with("file:") && !text.contains(":///") {
            return;
        }
        let tail = text.rsplit(['=', '@']).next().unwrap_or(text);
        // A sentence that ends in a file's name is not that file.
        if tail.starts_with('-') || tail.contains(' ') && !tail.starts_with(['/', '.']) {
            return;
        }
        for path in tail.split(':').take(4) {
            // Many programs expand it themselves.
            self.touch(&self.named(Path::new(path)), Access::Read);
        }
    }

    pub fn touch(&mut self, text: &str, access: Access) {
        if text.is_empty() {
            return;
        }
        let path = if access == Access::Delete { self.locate_entry(text) } else { self.locate(text) };
        let raised = self.found.remedies.len();
        self.folders.extend(path.clone().filter(|_| access == Access::Fill));
        self.weigh_touch(text, path.clone(), access);
        let touch = match access {
            _ if text.chars().all(|letter| HOLES.contains(&letter)) || path.as_deref().is_some_and(is_sink) => return,
            Access::Fill if path.as_deref() == Some(self.context.workspace) => return,
            Access::Delete => Touch::Delete,
            Access::Write | Access::Overwrite | Access::Capture | Access::Edit | Access::Fill => Touch::Write,
            // Any argument of an unknown program counts as read, so most reads are no paths at all.
            _ if self.found.remedies.len() == raised => return,
            Access::List | Access::Read | Access::Sweep => Touch::Read,
        };
        let path =
            path.filter(|_| self.shell.machine == Machine::This).unwrap_or_else(|| self.shell.machine.path(text));
        self.found.steps.note(|step| step.paths.push((touch, path)));
    }

    fn weigh_touch(&mut self, text: &str, path: Option<PathBuf>, access: Access) {
        let writes = !matches!(access, Access::List | Access::Read | Access::Sweep);
        let Some(path) = path else {
            if access != Access::List && credential_files::named_like_one(Path::new(text)) {
                self.raise(Concern::Credentials(text.replace(HOLES, "*")));
            }
            match access {
                Access::Delete => self.raise_deletion(Recovery::Unknown),
                _ if writes => self.raise(Concern::Unreadable),
                _ => {}
            }
            return;
        };
        if access == Access::Delete {
            self.weigh_deletion(text, &path);
        }
        if self.is_guarded(text, &path, access, writes) {
            return;
        }
        if !writes {
            if self.shell.machine == Machine::This && self.places.is_private(&path) {
                self.raise(Concern::ReadsOutside(path));
            }
            return;
        }
        match (&self.shell.machine, self.places.zone(&path)) {
            (Machine::Container, _) | (_, Zone::Sink | Zone::Scratch) => {}
            (host @ Machine::Host(_), _) => self.raise(Concern::WritesOutside(host.path(text))),
            (_, Zone::Workspace) => {
                self.found.edits = true;
                if access.replaces() {
                    self.weigh_overwriting(text, access);
                }
            }
            (_, Zone::System) => self.raise(Concern::ChangesSystem),
            (_, Zone::Trusted(rule)) => self.found.trusted = Some(rule.clone()),
            (_, Zone::Outside) => {
                let is_folder = access == Access::Fill || text.ends_with(['/', '.']);
                let folder = if is_folder { &path } else { path.parent().unwrap_or(&path) };
                let remedy = self.places.trust(folder);
                self.found.raise(Concern::WritesOutside(path), remedy);
            }
        }
    }

    /// Raises a concern if the path is in wecrew's home or is a credential, and returns whether it is.
    fn is_guarded(&mut self, text: &str, path: &Path, access: Access, writes: bool) -> bool {
        if !writes && self.places.is_readable(path) {
            return false;
        }
        if self.shell.machine == Machine::This && self.places.is_own_home(path) {
            self.raise(Concern::OwnHome);
            return true;
        }
        // A credential may itself be a link, into a folder of dotfiles for one.
        let written = PathBuf::from(self.absolute(text));
        let names = if text.contains("..") { vec![path] } else { vec![path, &written] };
        let secret = names.into_iter().any(|name| {
            self.places.is_among_credentials(name) && (writes || !credential_files::is_public(name))
                || !matches!(access, Access::List | Access::Fill) && credential_files::named_like_one(name)
        });
        let swept =
            access == Access::Sweep && !path.starts_with(&self.places.workspace) && self.places.holds_credentials(path);
        if secret || swept {
            self.raise(Concern::Credentials(path.to_string_lossy().into_owned()));
        }
        secret
    }

    /// What the command itself has put in a file.
    pub fn content(&mut self, text: &str) -> Option<String> {
        if self.written.is_empty() {
            return None;
        }
        let path = self.locate(text)?;
        let content = self.written.get(&path)?.clone();
        self.spend(content.len())?;
        self.found.steps.note(|step| step.substitute(text, &content));
        Some(content)
    }

    pub fn store(&mut self, text: &str, content: &str) {
        if let Some(path) = self.locate(text).filter(|path| path != Path::new("/dev/null"))
            && self.spend(content.len()).is_some()
        {
            self.found.steps.note(|step| step.downloads |= content.contains(DOWNLOADED));
            // Appending and replacing are not told apart, which errs towards asking.
            self.written.entry(path).or_default().push_str(content);
        }
    }
}
