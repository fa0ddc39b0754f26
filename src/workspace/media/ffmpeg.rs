//! Runs the system's ffmpeg and ffprobe, under the supervisor.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use ffmpeg_sidecar::event::{FfmpegEvent, LogLevel};
use ffmpeg_sidecar::log_parser::{FfmpegLogParser, parse_time_str};

use super::clip::{Clip, Report};
use super::{EditError, command};
use crate::base::process::{Captured, Confinement, SpawnError, Spec, Supervisor, find_program};

const READ_PATIENCE: Duration = Duration::from_secs(120);
const ENCODE_PATIENCE: Duration = Duration::from_secs(3600);
const MOST_OUTPUT: u64 = 1 << 20;
/// What ffmpeg logs about an input that it could read only in part. It still succeeds.
const SIGNS_OF_DAMAGE: [&str; 4] = ["partial file", "ended prematurely", "error while decoding", "Invalid data found"];

/// Runs ffmpeg and ffprobe for one job, confined if its crew is.
pub struct Ffmpeg {
    pub supervisor: Arc<Supervisor>,
    pub confinement: Option<Confinement>,
}

pub fn missing_program() -> Option<&'static str> {
    ["ffmpeg", "ffprobe"].into_iter().find(|program| find_program(program).is_none())
}

impl Ffmpeg {
    /// Returns what is in a file, or `None` if it is no usable video or audio.
    pub(super) async fn probe(&self, path: &Path) -> Result<Option<Clip>, EditError> {
        let ran = self.run("ffprobe", command::probe(path), READ_PATIENCE).await?;
        let Some(report) = serde_json::from_str::<Report>(&ran.stdout).ok().filter(|_| ran.succeeded()) else {
            return Ok(None);
        };
        let seconds = match report.seconds() {
            Some(seconds) => Some(seconds),
            None => self.measure(path).await?,
        };
        Ok(seconds.and_then(|seconds| report.into_clip(path, seconds)))
    }

    /// Runs ffmpeg, and returns whether an input turned out to be damaged in places.
    pub(super) async fn encode(&self, args: Vec<OsString>, encoders: &[&'static str]) -> Result<bool, EditError> {
        let ran = self.run("ffmpeg", args, ENCODE_PATIENCE).await?;
        let complaint = |event| match event {
            FfmpegEvent::Log(LogLevel::Error | LogLevel::Fatal, line) => Some(line),
            _ => None,
        };
        let complaints: Vec<_> = events(&ran.stderr).filter_map(complaint).collect();
        if ran.succeeded() {
            return Ok(complaints.iter().any(|line| SIGNS_OF_DAMAGE.iter().any(|sign| line.contains(sign))));
        }
        if let Some(encoder) = self.missing_encoder(encoders).await? {
            return Err(EditError::NoEncoder(encoder));
        }
        let said = complaints.first().and_then(|line| line.rsplit("] ").next()).map(str::to_owned);
        Err(EditError::Failed(said.or(ran.status.map(|status| status.to_string())).unwrap_or_default()))
    }

    async fn missing_encoder(&self, needed: &[&'static str]) -> Result<Option<&'static str>, EditError> {
        let ran = self.run("ffmpeg", vec!["-encoders".into()], READ_PATIENCE).await?;
        let is_listed = |name: &str| ran.stdout.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
        Ok(needed.iter().copied().find(|name| ran.succeeded() && !is_listed(name)))
    }

    async fn measure(&self, path: &Path) -> Result<Option<f64>, EditError> {
        let ran = self.run("ffmpeg", command::measure(path), READ_PATIENCE).await?;
        let reached = |event| if let FfmpegEvent::Progress(at) = event { parse_time_str(&at.time) } else { None };
        Ok(events(&ran.stderr).filter_map(reached).last().filter(|_| ran.succeeded()))
    }

    async fn run(&self, program: &'static str, args: Vec<OsString>, patience: Duration) -> Result<Captured, EditError> {
        let spec = Spec { args, confinement: self.confinement.clone(), ..Spec::new(program) };
        match self.supervisor.capture(spec, patience, MOST_OUTPUT).await {
            Ok(Captured { status: None, .. }) => Err(EditError::TimedOut),
            Ok(ran) => Ok(ran),
            Err(SpawnError::NotFound(_)) => Err(EditError::NoProgram(program)),
            Err(error) => Err(EditError::Failed(error.to_string())),
        }
    }
}

fn events(log: &str) -> impl Iterator<Item = FfmpegEvent> {
    let mut parser = FfmpegLogParser::new(log.as_bytes());
    std::iter::from_fn(move || parser.parse_next_event().ok().filter(|event| *event != FfmpegEvent::LogEOF))
}
