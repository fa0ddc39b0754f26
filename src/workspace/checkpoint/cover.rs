//! Tells the approval policy whether a checkpoint could bring a path back.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ignore::{Repositories, would_ignore};
use super::scan::Scan;
use super::snapshot::{Snapshot, State};
use super::{Archive, Workspace};
use crate::base::generated::{is_cache, is_generated};
use crate::base::model::{Coverage, OWNER_CREW, Time};
use crate::base::process::find_program;
use crate::workspace::repository::Git;

/// The most entries that are looked at beneath one folder. A larger one counts as `Unrecorded`.
const MOST_ENTRIES: usize = 20_000;

/// A workspace's checkpoint, held against what is on the disk now.
pub struct Cover<'a> {
    root: PathBuf,
    snapshot: OnceCell<Option<Arc<Snapshot>>>,
    /// The workspace to list when first needed, if no snapshot was given.
    unlisted: Option<Workspace>,
    is_made: IsMade<'a>,
}

/// Says whether the running turn made the file at this path, which was born at that time.
type IsMade<'a> = Box<dyn Fn(&Path, Time) -> bool + 'a>;

impl<'a> Cover<'a> {
    /// Judges by a checkpoint, or by the lack of one.
    pub fn new(root: &Path, snapshot: Option<Arc<Snapshot>>, is_made: impl Fn(&Path, Time) -> bool + 'a) -> Cover<'a> {
        let root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Cover { root, snapshot: snapshot.into(), unlisted: None, is_made: Box::new(is_made) }
    }

    /// Judges as if a checkpoint of one of the owner's folders had just been taken. It stores nothing.
    pub fn of_folder(folder: &Path, wecrew_home: &Path) -> Cover<'static> {
        let archive = Arc::new(Archive::new(OWNER_CREW, PathBuf::new()));
        let unlisted =
            find_program("git").and_then(|_| Workspace::new(archive, folder, wecrew_home, Git::default()).ok());
        Cover { snapshot: OnceCell::new(), unlisted, ..Cover::new(folder, None, |_, _| false) }
    }

    /// Judges an absolute path. A link at its end is not followed.
    pub fn of(&self, path: &Path) -> Coverage {
        self.of_tree(path, &mut { MOST_ENTRIES })
    }

    fn of_tree(&self, path: &Path, room: &mut usize) -> Coverage {
        let Ok(about) = path.symlink_metadata() else {
            let is_output = path.file_name().is_some_and(is_generated) && would_ignore(&self.root, path);
            return if is_output { Coverage::Ignored } else { Coverage::Absent };
        };
        let own =
            self.of_entry(path, about.created().or_else(|_| about.modified()).map(Time::from).unwrap_or_default());
        if !about.is_dir() || !matches!(own, Coverage::Made | Coverage::Recorded) {
            return own;
        }
        let Ok(entries) = path.read_dir() else { return Coverage::Unrecorded };
        let mut whole = own;
        for entry in entries {
            let (Ok(entry), Some(left)) = (entry, room.checked_sub(1)) else { return Coverage::Unrecorded };
            *room = left;
            match self.of_tree(&entry.path(), room) {
                Coverage::Absent | Coverage::Made => {}
                Coverage::Recorded => whole = Coverage::Recorded,
                Coverage::Ignored if is_cache(&entry.file_name()) => {}
                _ => return Coverage::Unrecorded,
            }
        }
        whole
    }

    fn of_entry(&self, path: &Path, born: Time) -> Coverage {
        let made_or = |other| if (self.is_made)(path, born) { Coverage::Made } else { other };
        let Ok(inside) = path.strip_prefix(&self.root) else { return made_or(Coverage::Unrecorded) };
        let Some(snapshot) = self.snapshot.get_or_init(|| self.list()) else {
            let is_gits = inside.iter().any(|name| name == ".git");
            return made_or(if is_gits { Coverage::Unrecorded } else { Coverage::Unwatched });
        };
        match (snapshot.entry(inside), snapshot.left_out(inside)) {
            (Some(_), None) => Coverage::Recorded,
            // An editor saves a file by making a new one, so its age says nothing once the checkpoint has seen its name.
            (Some(_), Some(State::Ignored)) => Coverage::Ignored,
            (Some(_), Some(_)) => Coverage::Unrecorded,
            (None, Some(State::Ignored)) => made_or(Coverage::Ignored),
            (None, _) if inside.as_os_str().is_empty() => Coverage::Recorded,
            (None, _) => made_or(Coverage::Unrecorded),
        }
    }

    fn list(&self) -> Option<Arc<Snapshot>> {
        let (nothing, mut repositories) = (Snapshot::default(), Repositories::default());
        Scan::new(self.unlisted.as_ref()?, &nothing, &mut repositories, &|_| false).list().ok().map(Arc::new)
    }
}
