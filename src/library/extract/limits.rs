//! The limits on size and time for reading a file. `docs/reference/formats.md` states the same numbers.

use std::time::Duration;

pub const FILE_BYTES: u64 = 100 << 20;
/// The most pages, slides or sheets in a file.
pub const PAGES: usize = 2000;
pub const UNPACKED_BYTES: u64 = 500 << 20;
/// An archive or a mail is opened if it lies within at most this many others.
pub const NESTING: usize = 3;
pub const PIXELS: u64 = 120_000_000;
/// The most pictures in one file that go through OCR. Any more are only counted.
pub const PICTURES: usize = 300;
/// The most text that a file may give, as UTF-8.
pub const TEXT_BYTES: usize = 32 << 20;

pub const WORKER_BYTES: u64 = 2 << 30;
pub const PARSE_TIME: Duration = Duration::from_secs(60);
/// The time for one OCR job: one picture, which may be many screens long, or a few pages.
pub const OCR_TIME: Duration = Duration::from_secs(300);

/// Returns how many threads one worker may use.
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4))
}
