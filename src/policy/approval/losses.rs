//! Weighs what deleting, overwriting or moving a file would lose, given what the turn's checkpoint covers.

use std::path::{Path, PathBuf};

use super::args::among;
use super::disk::Packing;
use super::expand::UNKNOWN;
use super::paths::Access;
use super::places::{WILDCARDS, Zone};
use super::walk::{Machine, Walk};
use crate::base::generated::{is_cache, is_generated};
use crate::base::model::{Concern, Coverage, Pattern, Recovery, Rule, Touch, outbox_session};
use crate::base::redact::credential_files;

/// The most times that one call may have the checkpoint consulted.
const MOST_LOOKS: usize = 5000;
/// The endings of files that hold what a program printed when it last ran.
const LOGS: &str = "log out err pid tmp";
/// The most files that a question names for one word with wildcards.
const MOST_NAMED: usize = 5;

/// What a command unpacks, and where to.
pub struct Unpacking<'a> {
    pub archive: &'a str,
    pub format: Packing,
    /// The members that it asks for. An empty list means all.
    pub wanted: &'a [&'a str],
    pub folder: &'a str,
    /// How many of each member's leading folders are dropped.
    pub stripped: usize,
}

impl Walk<'_> {
    /// Raises `Deletes`, unless all that `text` stands for is made by this turn, or generated.
    pub fn weigh_deletion(&mut self, text: &str, path: &Path) {
        if self.shell.machine != Machine::This {
            return self.raise_deletion(Recovery::None);
        }
        // What the command has moved there is not on the disk yet.
        let fixed = path.ancestors().find(|part| !part.to_string_lossy().contains(WILDCARDS)).unwrap_or(path);
        if self.moved.iter().any(|moved| moved.starts_with(fixed) || fixed.starts_with(moved)) {
            return self.raise_deletion(Recovery::Unknown);
        }
        let is_placed = !self.absolute(text).contains(UNKNOWN);
        if self.temporaries.iter().any(|made| path.starts_with(made)) || is_placed && self.is_in_cache(path) {
            return;
        }
        let Some(paths) = self.matches(text).filter(|_| !self.shell.is_doubtful) else {
            // Which files it takes does not matter in a folder that could go as a whole.
            let is_within = is_placed && !self.shell.is_doubtful && fixed != path && self.context.disk.is_folder(fixed);
            if !is_within || self.at_stake(fixed).is_some() {
                self.raise_deletion(Recovery::Unknown);
            }
            return;
        };
        // An agent that deletes what is not there has another picture of the folder than we have.
        if paths.iter().all(|path| self.coverage(path) == Coverage::Absent) && !self.was_named_before(path) {
            return self.raise_deletion(Recovery::Absent);
        }
        for (at, path) in paths.iter().enumerate() {
            let recovery = match self.at_stake(path) {
                // Deleting in a folder that is not ours asks for that reason, unless a wildcard hid that it leads there.
                None if at > 0 && matches!(self.places.zone(path), Zone::Outside) => Recovery::None,
                None => continue,
                Some(Coverage::Recorded) => Recovery::All,
                Some(Coverage::Unrecorded) if self.is_mixed_folder(path) => Recovery::Part,
                Some(_) => Recovery::None,
            };
            self.raise_deletion(recovery);
        }
    }

    pub fn raise_deletion(&mut self, recovery: Recovery) {
        self.raise(Concern::Deletes);
        self.found.steps.note(|step| step.recovery = Recovery::of_both(step.recovery, Some(recovery)));
    }

    /// Raises `Overwrites` for each file of the workspace that `text` stands for and that no checkpoint has.
    pub fn weigh_overwriting(&mut self, text: &str, access: Access) {
        if self.shell.machine != Machine::This {
            return;
        }
        let paths = self.matches(text).unwrap_or_default().into_iter().map(|path| self.context.disk.resolve(&path));
        let paths: Vec<_> = paths.collect();
        let lost: Vec<_> = paths.into_iter().filter(|path| self.is_lost_if_replaced(path, access)).collect();
        lost.into_iter().take(MOST_NAMED).for_each(|path| self.raise_overwriting(path));
    }

    /// Weighs copying or moving `source` to exactly `target`. A folder is merged into one that is there.
    pub fn weigh_replacing(&mut self, source: &Path, target: &Path) {
        let disk = self.context.disk;
        if disk.is_folder(source) && disk.is_folder(target) {
            let is_safe = !target.starts_with(&self.places.workspace) || self.is_in_cache(target);
            for name in if is_safe { Vec::new() } else { self.names_in(source).unwrap_or_default() } {
                self.weigh_replacing(&source.join(&name), &target.join(name));
            }
        } else if self.is_lost_if_replaced(target, Access::Overwrite) {
            self.raise_overwriting(target.to_owned());
        }
    }

    /// Raises `Overwrites` for the files that an archive's members replace and that no checkpoint has.
    pub fn weigh_unpacking(&mut self, Unpacking { archive, format, wanted, folder, stripped }: &Unpacking) {
        let places = self.locate(archive).zip(self.locate(folder));
        let Some((archive, folder)) = places.filter(|_| self.shell.machine == Machine::This) else { return };
        let mut lost = Vec::new();
        for member in self.context.disk.members(&archive, *format, self.names_left) {
            self.names_left -= 1;
            let is_meant = |name: &&str| name.contains(WILDCARDS) || member.starts_with(name);
            let inside: PathBuf =
                member.iter().skip(*stripped).filter(|part| !among(&part.to_string_lossy(), ". /")).collect();
            let Some(top) = inside.iter().next().filter(|_| wanted.is_empty() || wanted.iter().any(is_meant)) else {
                continue;
            };
            // One look at a member's topmost folder usually settles it for thousands.
            let is_safe = matches!(self.at_stake(&folder.join(top)), None | Some(Coverage::Recorded));
            if !is_safe && lost.len() < MOST_NAMED && self.is_lost_if_replaced(&folder.join(&inside), Access::Overwrite)
            {
                lost.push(folder.join(inside));
            }
        }
        lost.into_iter().for_each(|path| self.raise_overwriting(path));
    }

    /// Weighs moving what `text` stands for to `target`. It asks if no checkpoint could put it back.
    pub fn weigh_move(&mut self, text: &str, target: &str) {
        if self.shell.machine != Machine::This {
            return;
        }
        let paths = self.matches(text);
        let mut is_precious = paths.is_none() || self.shell.is_doubtful;
        for path in paths.unwrap_or_default() {
            let coverage = self.at_stake(&path);
            is_precious |= coverage.is_some() || self.moved.iter().any(|moved| path.starts_with(moved));
            let is_lost = matches!(coverage, Some(Coverage::Ignored | Coverage::Unrecorded))
                || coverage.is_some() && path.ends_with(".git");
            if is_lost && path.starts_with(&self.places.workspace) {
                self.raise(Concern::Moves(path));
            }
        }
        if is_precious && let Some(target) = self.locate(target) {
            let fixed = target.ancestors().find(|part| !part.to_string_lossy().contains(WILDCARDS));
            self.moved.extend(fixed.map(Path::to_owned));
        }
    }

    /// Raises `Credentials` for those among the files that `git add --force` would take from `text`.
    pub fn weigh_forced_adding(&mut self, text: &str) {
        if self.shell.machine != Machine::This {
            return;
        }
        let Some(paths) = self.matches(text) else { return };
        for path in paths {
            let inside = if self.context.disk.is_folder(&path) { self.beneath(&path) } else { Some(Vec::new()) };
            // A folder that is too large to search counts as holding one.
            let suspects = inside.map_or(vec![path.clone()], |inside| {
                inside.into_iter().chain([path]).filter(|file| credential_files::named_like_one(file)).collect()
            });
            for file in suspects.into_iter().take(MOST_NAMED) {
                self.raise(Concern::Credentials(file.to_string_lossy().into_owned()));
                self.found.steps.note(|step| step.paths.push((Touch::Read, file)));
            }
        }
    }

    fn raise_overwriting(&mut self, path: PathBuf) {
        let remedy = Rule::Allow(Pattern::Overwrite(path.clone()));
        self.found.steps.note(|step| step.paths.push((Touch::Write, path.clone())));
        self.found.raise_unless_allowed(Concern::Overwrites(path), remedy, self.context.rules);
    }

    fn is_lost_if_replaced(&mut self, path: &Path, access: Access) -> bool {
        let is_log = path.extension().is_some_and(|ending| among(&ending.to_string_lossy(), LOGS));
        let Ok(inside) = path.strip_prefix(&self.places.workspace) else { return false };
        // An agent revises what it hands over by writing the same file in its outbox again.
        if outbox_session(inside).is_some() || self.context.disk.is_folder(path) || access == Access::Capture && is_log
        {
            return false;
        }
        match self.at_stake(path) {
            Some(Coverage::Ignored | Coverage::Unrecorded) => true,
            Some(Coverage::Unwatched) => access != Access::Edit,
            _ => false,
        }
    }

    /// Returns how the checkpoint covers a path, or `None` if nothing of worth is there.
    fn at_stake(&mut self, path: &Path) -> Option<Coverage> {
        if self.is_in_cache(path) {
            return None;
        }
        match self.coverage(path) {
            // A worktree that the turn began in, or a folder around it, is never the turn's to throw away.
            Coverage::Made if self.places.workspace.starts_with(path) => Some(Coverage::Unrecorded),
            Coverage::Absent | Coverage::Made => None,
            Coverage::Ignored if self.is_in_output(path) => None,
            coverage => Some(coverage),
        }
    }

    /// Whether an earlier part of the same call has written or named the path, and so has probably made it.
    fn was_named_before(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.places.workspace).unwrap_or(path);
        let is_about_it = |word: &String| {
            let named = Path::new(word.rsplit('=').next().unwrap_or(word).trim_start_matches("./"));
            named.file_name().is_some()
                && (path.ends_with(named)
                    || path.with_extension("").ends_with(named)
                    || inside.starts_with(named)
                    || named.starts_with(inside))
        };
        // The deleting command is the last, and is listed once more for each wrapper around it.
        let last = self.found.commands.last().map_or(&[][..], Vec::as_slice);
        let mut earlier =
            self.found.commands.iter().filter(|words| !words.ends_with(last)).flat_map(|words| &words[1..]);
        self.written.keys().any(|file| file.starts_with(path)) || earlier.any(is_about_it)
    }

    fn is_in_cache(&self, path: &Path) -> bool {
        path.strip_prefix(&self.places.workspace).is_ok_and(|inside| inside.iter().any(is_cache))
    }

    /// Whether an ignored path lies in a build's output. The name must be what is ignored: neither `src/bin/app.db` nor
    /// the `out` in an ignored `data` is.
    fn is_in_output(&mut self, path: &Path) -> bool {
        let workspace = self.places.workspace.clone();
        let inside = path.ancestors().take_while(|part| part.starts_with(&workspace) && *part != workspace);
        let named: Vec<&Path> = inside.filter(|part| part.file_name().is_some_and(is_generated)).collect();
        named.into_iter().rev().any(|output| {
            self.coverage(output) == Coverage::Ignored
                && output.parent().is_some_and(|it| it == workspace || self.coverage(it) != Coverage::Ignored)
        })
    }

    fn is_mixed_folder(&self, path: &Path) -> bool {
        let is_of_git = path.iter().any(|name| name == ".git");
        self.context.disk.is_folder(path) && path.starts_with(&self.places.workspace) && !is_of_git
    }

    /// Asks the checkpoint about a path, once.
    fn coverage(&mut self, path: &Path) -> Coverage {
        if self.covered.len() >= MOST_LOOKS && !self.covered.contains_key(path) {
            return Coverage::Unrecorded;
        }
        *self.covered.entry(path.to_owned()).or_insert_with(|| (self.context.coverage)(path))
    }
}
