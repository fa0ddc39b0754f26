//! Decides whether a changed file is the turn's work. Other sessions and the owner's editor write in the same folder.
//!
//! The system does not say who wrote a file, only when. So each change is matched with the calls that ran at that time.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::calls::{Call, Calls, Reach, STORING, Sighting, Step};
use crate::base::model::{Evidence, ShellRunId, Time, ToolEffect, Turn};
use crate::store::{self, PastCall, ShellRun, Store};
use crate::workspace::checkpoint::{Stamp, TICK};

/// How long an edit and a command are taken to run, where their ends are not reported.
const USUAL_EDIT: Duration = Duration::from_secs(5);
const USUAL_COMMAND: Duration = Duration::from_secs(120);

/// During a command that takes longer, such as a run of tests, a person may well go on working.
const SHORT_COMMAND: Duration = Duration::from_secs(15);

/// What the store knows about the time in which a turn ran.
#[derive(Default)]
pub struct Circumstances {
    /// The calls that were put to a person or a rule: each one's key, and when it was allowed if it was.
    pub decisions: Vec<(String, Option<Time>)>,
    /// Other sessions' calls, the owner's shell commands, and wecrew's own writes, such as a merge's.
    pub others: Vec<PastCall>,
    /// One of the turn's commands runs on in the background.
    pub left_job: bool,
}

impl Circumstances {
    pub fn of(store: &Store, turn: &Turn) -> store::Result<Circumstances> {
        let started_at = turn.started_at.unwrap_or_default();
        let mut others = store.calls_since(started_at, Some(turn.session))?;
        others.extend(writes_outside_turns(store, started_at, None)?);
        Ok(Circumstances { decisions: store.decisions_on_calls(turn.id)?, others, left_job: turn.work.left_job })
    }

    /// Returns the circumstances of one of the owner's shell commands, to which every agent is somebody else.
    pub fn of_command(store: &Store, run: ShellRunId, began_at: Time) -> store::Result<Circumstances> {
        let mut others = store.calls_since(began_at, None)?;
        others.extend(writes_outside_turns(store, began_at, Some(run))?);
        Ok(Circumstances { others, ..Circumstances::default() })
    }
}

/// Returns what file jobs and the owner's shell commands may have written since then.
fn writes_outside_turns(store: &Store, from: Time, except: Option<ShellRunId>) -> store::Result<Vec<PastCall>> {
    let runs = store.shell_runs_since(from)?;
    let mut writes: Vec<_> = runs.iter().filter(|run| Some(run.id) != except).filter_map(ShellRun::as_call).collect();
    // Unlike a call, a command is stored before it begins.
    writes.iter_mut().for_each(|call| call.began = call.began + STORING);
    // A job that ended as the work began cannot have overlapped its calls.
    for (journal, began, ended) in store.journals_since(from + TICK)? {
        writes.extend(journal.rewrites.into_iter().map(|edits| {
            let effects = edits.of_files().map(|edit| ToolEffect::Write(edit.path.clone())).collect();
            PastCall { key: String::new(), workspace: edits.folder, effects, began: began + STORING, ended }
        }));
    }
    Ok(writes)
}

/// Who changed a file: this turn, someone else or both, as far as that can be told.
#[derive(Debug, PartialEq)]
pub enum Author {
    Turn(Evidence),
    /// The turn changed it, and so did someone else.
    Both,
    /// It may be the turn's, or just as well someone else's.
    Undecided,
    Other,
}

/// Attributes changed files, from the turn's tool calls and those that other sessions made meanwhile.
pub struct Authors {
    /// The workspace's real path.
    root: PathBuf,
    calls: Calls,
    /// Since when a command of the turn's may have been running in the background.
    job: Option<Time>,
    /// Each call of another session's, with its start and its end.
    others: Vec<(Reach, Time, Time)>,
}

impl Authors {
    /// Combines the turn's calls with what the store knows. It looks at the disk, and so blocks.
    pub fn new(mut calls: Calls, Circumstances { decisions, others, left_job }: Circumstances) -> Authors {
        for (key, allowed_at) in decisions {
            // An agent may use a key again, and then a decision cannot be matched to its call.
            let mut meant = calls.all.iter_mut().filter(|call| call.key == key);
            match (meant.next(), meant.next(), allowed_at) {
                (Some(call), None, Some(at)) => call.began.1 = call.began.1.max(at),
                (Some(call), None, None) => call.reach = Reach::default(),
                _ => {}
            }
        }
        for call in calls.all.iter_mut().filter(|call| calls.lacks_ends && call.ended.is_none()) {
            call.ended = Some((Step::MAX, call.began.1 + if call.reach.is_open { USUAL_COMMAND } else { USUAL_EDIT }));
        }
        let root = calls.root.canonicalize().unwrap_or_else(|_| calls.root.clone());
        let reach = |PastCall { workspace, effects, began, ended, .. }| {
            let workspace = workspace.canonicalize().unwrap_or(workspace);
            let mut reach = Reach::of(&effects, &workspace, &calls.root);
            reach.is_open &= workspace.starts_with(&root) || root.starts_with(&workspace);
            (reach, began - STORING, ended.unwrap_or(Time(i64::MAX)))
        };
        let job = calls.all.iter().find(|call| left_job && call.reach.is_open).map(|call| call.began.1);
        let others = others.into_iter().map(reach).collect();
        Authors { root, calls, job, others }
    }

    /// Whether a file that was born at that time is the turn's alone. The path is absolute, and may lie anywhere.
    pub fn made(&self, path: &Path, born: Time) -> bool {
        let inside = path.strip_prefix(&self.root).ok();
        let may_make = |reach: &Reach| {
            reach.is_open || inside.is_some_and(|inside| reach.named.iter().any(|named| named.starts_with(inside)))
        };
        let overlaps = |began: Time, ended: Time| began <= born + TICK && born <= ended;
        let is_own = |call: &Call| {
            overlaps(call.began.1.max(self.calls.began), call.ended.map_or(Time::now(), |(_, at)| at))
                && (may_make(&call.reach) || inside.is_none() && call.reach.writes)
        };
        let is_others = |(reach, began, ended): &(Reach, Time, Time)| overlaps(*began, *ended) && may_make(reach);
        self.calls.all.iter().any(is_own)
            && !self.others.iter().any(is_others)
            && inside.is_none_or(|inside| path.is_dir() || matches!(self.of(inside, None), Author::Turn(_)))
    }

    /// Whether a file's change is surely the turn's. If only its time says so, that must be within a short command.
    pub fn is_sure(&self, path: &Path, author: &Author) -> bool {
        let is_in_short_call = || {
            let (earliest, latest) = Sighting::of(&self.root, path, self.calls.began, Step::MAX).changed;
            self.calls.all.iter().filter(|call| call.may_write(path)).any(|call| {
                let ended = call.ended.map(|(_, at)| at).or(self.calls.died_at).unwrap_or_else(Time::now);
                call.began.1 <= latest && earliest <= ended && ended.since(call.began.1) <= SHORT_COMMAND
            })
        };
        matches!(author, Author::Turn(evidence) if *evidence != Evidence::Likely || is_in_short_call())
    }

    /// Whether a file was there before the turn began, though perhaps in another place.
    pub fn is_older(&self, path: &Path) -> bool {
        let born = self.root.join(path).symlink_metadata().and_then(|about| about.created());
        born.is_ok_and(|born| Time::from(born) + TICK < self.calls.began)
    }

    /// Lists the files that were seen to change after a call had named them.
    pub fn named_and_changed(&self) -> impl Iterator<Item = &Path> {
        self.calls.sightings.iter().filter(|(_, seen)| seen.len() > 1).map(|(path, _)| path.as_path())
    }

    /// Returns who changed a file, judging each change that it is known to have gone through. `before` is its stamp at the first
    /// checkpoint.
    pub fn of(&self, path: &Path, before: Option<Stamp>) -> Author {
        let now = Sighting::of(&self.root, path, self.calls.began, Step::MAX);
        let (mut earlier, mut since, mut authors) = (before, 0, Vec::new());
        for seen in self.calls.sightings.get(path).into_iter().flatten().chain([&now]) {
            // A file that is being emptied gets its new size before its new times, so that sighting cannot be dated.
            let is_torn = earlier.zip(seen.stamp).is_some_and(|(a, b)| a.changed == b.changed && a.size != b.size);
            if is_torn && seen.last != now.last {
                continue;
            }
            if earlier != seen.stamp {
                authors.push(self.of_one_change(path, since, seen));
            }
            (earlier, since) = (seen.stamp, seen.last);
        }
        authors.into_iter().reduce(Author::and).unwrap_or(Author::Other)
    }

    /// Judges the change that came after the step `since`, and led to `seen`.
    fn of_one_change(&self, path: &Path, since: Step, seen: &Sighting) -> Author {
        let (earliest, latest) = seen.changed;
        if self.calls.died_at.is_some_and(|died_at| earliest > died_at) {
            return self.of_change_after_crash(path);
        }
        let had_begun = |call: &&Call| call.began.0 < seen.first && call.began.1 <= latest;
        let ran = |call: &&Call| had_begun(call) && call.ended.is_none_or(|(step, at)| step > since && at >= earliest);
        let own: Vec<_> = self.calls.all.iter().filter(ran).collect();
        let naming: Vec<_> = own.iter().filter(|call| call.names(path)).collect();
        let others = || self.others.iter().filter(|(_, began, ended)| *began <= latest && *ended >= earliest);
        let (other_names_it, other_may_have) =
            (others().any(|other| other.0.named.contains(path)), others().any(|other| other.0.is_open));
        let may_have = own.iter().any(|call| call.may_write(path)) || self.job.is_some_and(|began| began <= latest);
        match naming[..] {
            [] if other_names_it => Author::Other,
            [] if may_have && other_may_have => Author::Undecided,
            [] if may_have => Author::Turn(Evidence::Likely),
            // A deleted file has only its folder's time, which any later change there moves on.
            [] if seen.stamp.is_none() && self.calls.all.iter().filter(had_begun).any(|call| call.may_write(path)) => {
                Author::Undecided
            }
            [] => Author::Other,
            _ if other_names_it => Author::Both,
            // A command also names files that it only reads.
            _ if other_may_have && naming.iter().all(|call| call.reach.is_open) => Author::Turn(Evidence::Likely),
            [only] if self.calls.all.iter().filter(|call| call.key == only.key).count() == 1 => {
                Author::Turn(Evidence::Call(only.key.clone()))
            }
            _ => Author::Turn(Evidence::Calls),
        }
    }

    /// Judges a file that was last changed after the turn had died, which hides whatever the turn did to it.
    fn of_change_after_crash(&self, path: &Path) -> Author {
        let reaches = || self.calls.all.iter().map(|call| (&call.reach, call.ended));
        match reaches().any(|(reach, _)| reach.named.contains(path)) {
            true => Author::Both,
            false if reaches().any(|(reach, ended)| reach.is_open && ended.is_none()) => Author::Undecided,
            false => Author::Other,
        }
    }
}

impl Author {
    /// Returns the author of two changes to one file.
    fn and(self, next: Author) -> Author {
        use Author::*;
        match (self, next) {
            (one, other) if one == other => one,
            (Turn(Evidence::Likely), Turn(_)) | (Turn(_), Turn(Evidence::Likely)) => Turn(Evidence::Likely),
            (Turn(_), Turn(_)) => Turn(Evidence::Calls),
            (Turn(_) | Both, _) | (_, Turn(_) | Both) => Both,
            (Undecided | Other, Undecided | Other) => Undecided,
        }
    }
}
