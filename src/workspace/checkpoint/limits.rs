//! The limits on what checkpoints hold, and for how long. `docs/guides/undo.md` states them.

use std::time::Duration;

pub const LARGEST_FILE: u64 = 20 << 20;
/// The most files and folders in a workspace. An ignored folder counts as one.
pub const MOST_FILES: usize = 200_000;
/// The most bytes in one checkpoint. To stay within it, the largest files are left out.
pub const LARGEST_WORKSPACE: u64 = 1 << 30;
/// The size up to which a file is never left out. If such files alone are too much, there is no checkpoint.
pub const ALWAYS_KEPT: u64 = 256 << 10;
/// The most levels of folders.
pub const DEEPEST: usize = 100;
/// The time limit for one checkpoint.
pub const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// The size of a crew's object store past which its oldest checkpoints go.
pub const LARGEST_STORE: u64 = 2 << 30;
pub const KEPT_FOR: Duration = Duration::from_secs(14 * 24 * 3600);
