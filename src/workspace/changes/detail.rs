//! Decides what is shown of each changed file: its diff, or the reason why there is none.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::patch::{MOST_BYTES_SHOWN, patch};
use crate::base::model::Detail;
use crate::base::paths::user_home;
use crate::base::redact::credential_files::holds_credentials;

/// The most files that are compared for a chat. Further ones are only counted there.
pub const MOST_COMPARED: usize = 200;
pub const LARGEST_TEXT: usize = 512 << 10;
/// The time for all diffs together.
const PATIENCE: Duration = Duration::from_secs(2);
/// The bytes and the time for the diffs of the whole list, which the web page shows.
const ROOM_FOR_ALL: usize = 16 << 20;
const PATIENCE_FOR_ALL: Duration = Duration::from_secs(8);

/// A file's bytes and its mode. A file that is not there has no bytes and the mode 0.
#[derive(Default, PartialEq)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub mode: u32,
}

/// Makes the details of one folder's changed files, within common limits on size and time.
pub struct Details {
    root: PathBuf,
    room: usize,
    deadline: Instant,
}

impl Details {
    pub fn new(root: &Path) -> Details {
        Details { root: root.to_owned(), room: MOST_BYTES_SHOWN, deadline: Instant::now() + PATIENCE }
    }

    pub fn for_whole_list(root: &Path) -> Details {
        Details { root: root.to_owned(), room: ROOM_FOR_ALL, deadline: Instant::now() + PATIENCE_FOR_ALL }
    }

    /// Returns whether the bytes or the time have run out, so that some file may lack its diff.
    pub fn is_spent(&self) -> bool {
        self.room == 0 || Instant::now() >= self.deadline
    }

    /// `read` gives the file's old and new contents, if both can be had. It is not called for credentials.
    pub fn of(&mut self, path: &Path, read: impl FnOnce() -> Option<[Contents; 2]>) -> Detail {
        if holds_credentials(&self.root.join(path), &user_home()) {
            return Detail::Secret;
        }
        let fits = |sides: &[Contents; 2]| sides.iter().all(|side| side.bytes.len() <= LARGEST_TEXT);
        let Some([old, new]) = (Instant::now() < self.deadline).then(read).flatten().filter(fits) else {
            return Detail::Unknown;
        };
        let [old, new] = match old.bytes == new.bytes && old.mode != 0 && new.mode != 0 {
            true => [old, new].map(|side| format!("chmod {:o}\n", side.mode & 0o777).into_bytes()),
            false => [old.bytes, new.bytes],
        };
        if old.contains(&0) || new.contains(&0) {
            return Detail::Binary;
        }
        Detail::Lines(patch(&old, &new, &mut self.room, self.deadline))
    }
}
