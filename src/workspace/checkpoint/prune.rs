//! Deletes old checkpoints from a crew's object store.

use std::collections::HashSet;
use std::fs;
use std::io::{Seek, Write};
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::limits::{KEPT_FOR, LARGEST_STORE};
use super::objects::{REFERENCES, finish};
use super::{Archive, Result};
use crate::base::model::{ObjectId, Time};
use crate::store::Store;

/// A checkpoint is kept at least this long, as the database may not name it yet.
const YOUNG: Duration = Duration::from_secs(600);
/// With more packs than this, they are joined even if nothing has been deleted.
const MOST_PACKS: usize = 100;

impl Archive {
    /// Deletes what is older than `KEPT_FOR`, and then ever younger checkpoints until the store is small enough. Those
    /// of running turns and of worktrees always stay.
    pub fn prune(&self, store: &Store, now: Time) -> Result<()> {
        self.prune_to(LARGEST_STORE, store, now)
    }

    pub(super) fn prune_to(&self, most_bytes: u64, store: &Store, now: Time) -> Result<()> {
        let _alone = self.objects.hold_alone();
        self.objects.growth.store(0, Ordering::Relaxed);
        self.rest(|_| true);
        for age in std::iter::successors(Some(KEPT_FOR), |age| Some(*age / 2)).take_while(|age| *age >= YOUNG) {
            store.forget_change_sets_before(self.crew, now - age)?;
            let mut kept: HashSet<_> = store.commits_in_use(self.crew)?.into_iter().collect();
            for (file, commit) in self.cache_files() {
                match Time::from(file.metadata()?.modified()?) < now - age {
                    true => fs::remove_file(file)?,
                    false => drop(kept.insert(commit.id)),
                }
            }
            if self.delete_references(&kept, now - YOUNG)? > 0 || self.pack_sizes().len() > MOST_PACKS {
                self.objects.run(&["repack", "-a", "-d", "-q", "--window=0", "--no-write-bitmap-index"])?;
                // This removes what imports left that were cut off.
                self.objects.run(&["prune"])?;
            }
            if self.pack_sizes().iter().sum::<u64>() <= most_bytes {
                break;
            }
        }
        Ok(())
    }

    /// Whether so much has been stored since the last pruning that the next should not wait for its time.
    pub fn has_grown(&self) -> bool {
        self.objects.growth.load(Ordering::Relaxed) > LARGEST_STORE / 4
    }

    /// Deletes the references that are older than `cutoff` and lead to no kept commit. Returns their number.
    fn delete_references(&self, kept: &HashSet<ObjectId>, cutoff: Time) -> Result<usize> {
        let format = "--format=%(objectname) %(committerdate:unix) %(refname)";
        let (listing, mut orders, mut count) =
            (self.objects.run(&["for-each-ref", format, REFERENCES])?, String::new(), 0);
        for line in String::from_utf8_lossy(&listing).lines() {
            if let [id, seconds, name] = line.split(' ').collect::<Vec<_>>()[..]
                && seconds.parse().is_ok_and(|seconds| Time::of_file(seconds, 0) < cutoff)
                && id.to_owned().try_into().is_ok_and(|id| !kept.contains(&id))
            {
                (orders, count) = (orders + &format!("delete {name}\n"), count + 1);
            }
        }
        let mut input = tempfile::tempfile()?;
        input.write_all(orders.as_bytes()).and_then(|()| input.rewind())?;
        finish(self.objects.command(&["update-ref", "--stdin"]).stdin(input)).map(|_| count)
    }

    fn pack_sizes(&self) -> Vec<u64> {
        let files = self.objects.folder.join("objects/pack").read_dir().into_iter().flatten().flatten();
        let packs = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "pack"));
        packs.filter_map(|file| file.metadata().ok()).map(|about| about.len()).collect()
    }
}
