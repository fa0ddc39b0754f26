//! Decides whether a changed file is the turn's work. Other sessions and the owner's editor write in the same folder.
//!
//! The system does not say who wrote a file, only when. So each change is matched with the calls that ran at that time.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::calls::{Call, Calls, Reach, Sighting, Step};
use super::survey::Stamp;
use crate::base::model::{Evidence, Time, Turn};
use crate::store::{self, OtherCall, Store};

/// How long before it was stored another session's call may have begun.
const STORING: Duration = Duration::from_millis(300);

/// What the store knows about the time in which a turn ran.
#[derive(Default)]
pub struct Circumstances {
    /// The calls that were put to a person or a rule: each one's key, and when it was allowed if it was.
    pub decisions: Vec<(String, Option<Time>)>,
    pub others: Vec<OtherCall>,
    /// One of the turn's commands runs on in the background.
    pub left_job: bool,
}

impl Circumstances {
    pub fn of(store: &Store, turn: &Turn) -> store::Result<Circumstances> {
        let (decisions, others) = (store.decisions_on_calls(turn.id)?, store.calls_beside(turn)?);
        Ok(Circumstances { decisions, others, left_job: turn.work.left_job })
    }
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
    root: PathBuf,
    calls: Calls,
    /// Since when a command of the turn's may have been running in the background.
    job: Option<Time>,
    /// Each call of another session's, with its start and its end.
    others: Vec<(Reach, Time, Time)>,
}

impl Authors {
    /// Combines the turn's calls with what the store knows. It looks at the disk, and so blocks.
    pub fn new(root: &Path, mut calls: Calls, Circumstances { decisions, others, left_job }: Circumstances) -> Authors {
        for (key, allowed_at) in decisions {
            // An agent may use a key again, and then a decision cannot be matched to its call.
            let mut meant = calls.all.iter_mut().filter(|call| call.key == key);
            match (meant.next(), meant.next(), allowed_at) {
                (Some(call), None, Some(at)) => call.began.1 = call.began.1.max(at),
                (Some(call), None, None) => call.reach = Reach::default(),
                _ => {}
            }
        }
        let reach = |OtherCall { workspace, effects, began, ended }| {
            let mut reach = Reach::of(&effects, &workspace, root);
            reach.is_open &= workspace.starts_with(root) || root.starts_with(&workspace);
            (reach, began - STORING, ended.unwrap_or(Time(i64::MAX)))
        };
        let job = calls.all.iter().find(|call| left_job && call.reach.is_open).map(|call| call.began.1);
        Authors { root: root.to_owned(), calls, job, others: others.into_iter().map(reach).collect() }
    }

    /// Returns who changed a file, judging each change that it is known to have gone through.
    pub fn of(&self, path: &Path, before: Before) -> Author {
        let now = Sighting::of(&self.root, path, self.calls.began, Step::MAX);
        let (mut earlier, mut since, mut authors) = (before, 0, Vec::new());
        for seen in self.calls.sightings.get(path).into_iter().flatten().chain([&now]) {
            if earlier != Before::Known(seen.stamp) {
                authors.push(self.of_one_change(path, since, seen));
            }
            (earlier, since) = (Before::Known(seen.stamp), seen.last);
        }
        authors.into_iter().reduce(Author::and).unwrap_or(Author::Other)
    }

    /// Judges the change that came after the step `since`, and led to `seen`.
    fn of_one_change(&self, path: &Path, since: Step, seen: &Sighting) -> Author {
        let (earliest, latest) = seen.changed;
        let had_begun = |call: &&Call| call.began.0 < seen.first && call.began.1 <= latest;
        let ran = |call: &&Call| had_begun(call) && call.ended.is_none_or(|(step, at)| step > since && at >= earliest);
        let own: Vec<_> = self.calls.all.iter().filter(ran).collect();
        let naming: Vec<_> = own.iter().filter(|call| call.reach.named.contains(path)).collect();
        let others = || self.others.iter().filter(|(_, began, ended)| *began <= latest && *ended >= earliest);
        let (other_names_it, other_may_have) =
            (others().any(|other| other.0.named.contains(path)), others().any(|other| other.0.is_open));
        let may_have = own.iter().any(|call| call.reach.is_open) || self.job.is_some_and(|began| began <= latest);
        match naming[..] {
            [] if other_names_it => Author::Other,
            [] if may_have && other_may_have => Author::Undecided,
            [] if may_have => Author::Turn(Evidence::Likely),
            // A deleted file has only its folder's time, which any later change there moves on.
            [] if seen.stamp.is_none() && self.calls.all.iter().filter(had_begun).any(|call| call.reach.is_open) => {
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
}

/// How a file was when the turn began.
#[derive(Clone, Copy, PartialEq)]
pub enum Before {
    /// Its stamp, or `None` if there was no such file.
    Known(Option<Stamp>),
    /// It was written before the first survey came to it.
    Overtaken,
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
