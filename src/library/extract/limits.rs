//! What is refused. `docs/documents.md` states the same numbers.

use std::time::Duration;

pub const FILE_BYTES: u64 = 100 << 20;
/// Also slides and sheets.
pub const PAGES: usize = 2000;
pub const UNPACKED_BYTES: u64 = 500 << 20;
/// An archive or a mail is opened if it lies within at most this many others.
pub const NESTING: usize = 3;
pub const PIXELS: u64 = 120_000_000;
/// The pictures in one file that go through OCR. Any more are counted.
pub const PICTURES: usize = 300;
/// Of the whole text, as UTF-8.
pub const TEXT_BYTES: usize = 32 << 20;

pub const WORKER_BYTES: u64 = 2 << 30;
pub const PARSE_TIME: Duration = Duration::from_secs(60);
/// For one picture, which may be many screens long, or a few pages.
pub const OCR_TIME: Duration = Duration::from_secs(300);

/// For one worker.
pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4))
}
