//! Puts a file's scans through OCR in rounds of a few seconds, so that a photo never waits long behind a book.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use super::ocr_text::{Outcome, has_own_text};
use super::runner::Runner;
use super::scan::{Kind, ScanId};
use super::worker::Job;
use super::worker::{OcrFiles, OcrText};
use super::{ExtractError, Pace, Parsed, limits};

/// A worker is offered this many scans, and reads as many of them as it has time for.
const MOST_IN_A_ROUND: usize = 64;
/// A prompt reading gives a document's pictures this long, and does not begin on more than it could finish.
const PROMPT_TIME: Duration = Duration::from_secs(30);
const PROMPT_PICTURES: usize = 12;

/// Returns what became of each scan that is worth reading.
pub async fn read_scans(
    runner: &Runner,
    path: &Path,
    files: OcrFiles,
    parsed: &Parsed,
    pace: Pace,
) -> Result<HashMap<ScanId, Outcome>, ExtractError> {
    let (mut pages, mut pictures, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for scan in parsed.scans.iter().filter(|scan| seen.insert(scan.id)) {
        match scan.kind {
            Kind::Page { .. } => pages.push(scan.id),
            Kind::Icon if !parsed.extracted.is_image => {}
            Kind::Icon | Kind::Picture => pictures.push(scan.id),
            Kind::Undecodable => {}
        }
    }
    let mut rounds = Rounds { runner, path, files, has_text: has_own_text(parsed), outcomes: HashMap::new() };
    rounds.settle(&pages.split_off(pages.len().min(limits::PAGES)), Outcome::PastTheLimit);
    rounds.settle(&pictures.split_off(pictures.len().min(limits::PICTURES)), Outcome::PastTheLimit);
    rounds.read(&pages).await?;
    if pace == Pace::Thorough || !rounds.has_text {
        rounds.read(&pictures).await?;
    } else {
        if pictures.len() <= PROMPT_PICTURES {
            // Whatever goes wrong here is met again by the thorough reading, and must not cost the text.
            let _ = tokio::time::timeout(PROMPT_TIME, rounds.read(&pictures)).await;
        }
        rounds.settle(&pictures, Outcome::Postponed);
    }
    Ok(rounds.outcomes)
}

struct Rounds<'a> {
    runner: &'a Runner,
    path: &'a Path,
    files: OcrFiles,
    /// Something of the file has been read, which is worth keeping if the rest fails.
    has_text: bool,
    outcomes: HashMap<ScanId, Outcome>,
}

impl Rounds<'_> {
    async fn read(&mut self, mut left: &[ScanId]) -> Result<(), ExtractError> {
        while !left.is_empty() {
            let job = Job::Recognise(self.files.clone(), left[..left.len().min(MOST_IN_A_ROUND)].into());
            let readings: Vec<Option<OcrText>> = match self.runner.run(self.path, job).await {
                Ok(readings) => readings,
                // The OCR component is at fault. Once it is repaired, the whole file can be read.
                Err(error @ ExtractError::OcrBroken(_)) => return Err(error),
                Err(error) if !self.has_text => return Err(error),
                Err(error) => {
                    tracing::warn!(
                        "OCR stopped {} scans from the end of {}: {error:?}",
                        left.len(),
                        self.path.display()
                    );
                    Vec::new()
                }
            };
            if readings.is_empty() {
                self.settle(left, Outcome::Failed);
                break;
            }
            let (done, rest) = left.split_at(readings.len().min(left.len()));
            self.has_text |= readings.iter().flatten().any(|words| !words.text.is_empty());
            let outcomes = readings.into_iter().map(|words| words.map_or(Outcome::Failed, Outcome::Read));
            self.outcomes.extend(done.iter().copied().zip(outcomes));
            left = rest;
        }
        Ok(())
    }

    /// Gives this outcome to those of the scans that have none yet.
    fn settle(&mut self, scans: &[ScanId], outcome: Outcome) {
        for id in scans {
            self.outcomes.entry(*id).or_insert_with(|| outcome.clone());
        }
    }
}
