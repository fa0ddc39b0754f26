//! The process that opens the file: wecrew again, with a flag, a job and a path. Its last line is the answer, in JSON.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

use nix::sys::resource::{Resource, setrlimit};
use serde::{Deserialize, Serialize};

use super::ocr::{Ocr, OcrFiles};
use super::{ExtractError, Limit, dispatch, limits, picture};

pub const FLAG: &str = "--reading-worker";

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Answers a `Parsed`.
    Parse,
    /// Answers the text.
    ReadPicture(OcrFiles),
    /// Answers a text for each of these pages of a PDF, or `None` for one that cannot be drawn.
    ReadPages(OcrFiles, Vec<u32>),
}

/// `Some`: this process was a worker, and is done.
pub fn run_worker_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == FLAG)?;
    let job = serde_json::from_slice(arguments.next()?.as_encoded_bytes()).ok()?;
    let path = arguments.next()?;
    let path = Path::new(&path);

    // These fail where the limit is lower already, or the system has none. The time limit holds either way.
    let _ = setrlimit(Resource::RLIMIT_DATA, limits::WORKER_BYTES, limits::WORKER_BYTES);
    let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
    let answered = match job {
        Job::Parse => answer(load(path).and_then(|bytes| dispatch::parse(path, bytes))),
        Job::ReadPicture(files) => answer(read_picture(path, &files)),
        Job::ReadPages(files, numbers) => answer(read_pages(path, &files, &numbers)),
    };
    Some(if answered.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn answer(outcome: Result<impl Serialize, ExtractError>) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    writeln!(output)?;
    serde_json::to_writer(&mut output, &outcome)?;
    output.flush()
}

fn read_picture(path: &Path, files: &OcrFiles) -> Result<String, ExtractError> {
    let picture = picture::decode(&load(path)?)?;
    Ocr::load(files)?.read(&picture)
}

fn read_pages(path: &Path, files: &OcrFiles, numbers: &[u32]) -> Result<Vec<Option<String>>, ExtractError> {
    let ocr = Ocr::load(files)?;
    let pages = picture::Pages::open(load(path)?)?;
    numbers.iter().map(|number| pages.draw(*number).map(|picture| ocr.read(&picture)).transpose()).collect()
}

fn load(path: &Path) -> Result<Vec<u8>, ExtractError> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(ExtractError::NotAFile);
    }
    Limit::File.check(metadata.len() <= limits::FILE_BYTES)?;
    Ok(fs::read(path)?)
}
