//! The worker process that opens the file. It is wecrew itself, started with a flag, a job and a path. The last line of
//! its output is the answer, in JSON.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use nix::sys::resource::{Resource, setrlimit};
use serde::{Deserialize, Serialize};

use super::scan::ScanId;
use super::{ExtractError, Limit, dispatch, limits, strips};

pub const FLAG: &str = "--reading-worker";
/// The time after which an OCR job begins no further scan. It is long enough to be worth loading the models for.
const ROUND_TIME: Duration = Duration::from_secs(10);

/// What a worker is started to do with its file.
#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Reads the file without OCR. The answer is a `Parsed`.
    Parse,
    /// Cuts a long picture. The answer is its strips.
    Cut,
    /// Runs OCR on as many of these scans as there is time for. The answer is an `OcrText` for each, or `None` for one
    /// that cannot be decoded.
    Recognise(OcrFiles, Vec<ScanId>),
}

/// The paths of ONNX Runtime and of the two OCR models.
#[derive(Clone, Serialize, Deserialize)]
pub struct OcrFiles {
    pub runtime: PathBuf,
    pub detection: PathBuf,
    pub recognition: PathBuf,
}

/// What OCR read in one picture.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OcrText {
    pub text: String,
    /// Some of it may be wrong, or was left out as illegible.
    pub is_unsure: bool,
}

/// Does the job and returns its exit code, if this process was started as a worker.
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
        Job::Cut => answer(load(path).and_then(|bytes| strips::cut(&bytes))),
        Job::Recognise(files, wanted) => answer(recognise(path, &files, &wanted)),
    };
    Some(if answered.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn answer(outcome: Result<impl Serialize, ExtractError>) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    writeln!(output)?;
    serde_json::to_writer(&mut output, &outcome)?;
    output.flush()
}

#[cfg(not(feature = "ocr"))]
fn recognise(_: &Path, _: &OcrFiles, _: &[ScanId]) -> Result<Vec<Option<OcrText>>, ExtractError> {
    Err(ExtractError::NeedsOcr)
}

/// Reads the wanted scans. The file is parsed again to find them, so that their bytes need not pass through the daemon.
#[cfg(feature = "ocr")]
fn recognise(path: &Path, files: &OcrFiles, wanted: &[ScanId]) -> Result<Vec<Option<OcrText>>, ExtractError> {
    let start = std::time::Instant::now();
    let mut scans = dispatch::parse(path, load(path)?)?.scans;
    scans.retain(|scan| wanted.contains(&scan.id));
    // A file that is slow to parse gets longer rounds, or parsing would take most of the time.
    let time = (start.elapsed() * 5).clamp(ROUND_TIME, limits::OCR_TIME / 2);
    let (ocr, mut readings) = (super::ocr::Ocr::load(files)?, Vec::new());
    for id in wanted {
        let scan = scans.iter().find(|scan| scan.id == *id);
        let picture = scan.and_then(|scan| std::panic::catch_unwind(|| scan.pixels()).ok()?);
        readings.push(picture.map(|picture| ocr.read(&picture)).transpose()?);
        if start.elapsed() > time {
            break;
        }
    }
    Ok(readings)
}

fn load(path: &Path) -> Result<Vec<u8>, ExtractError> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(ExtractError::NotAFile);
    }
    Limit::File.check(metadata.len() <= limits::FILE_BYTES)?;
    Ok(fs::read(path)?)
}
