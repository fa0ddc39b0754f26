//! Turns a file into text. It has never heard of chats, chunks or SQL.
//!
//! Every parser runs in a worker, a child that does one job under limits and exits. The first job reads what is
//! there as text, and names what is only a picture. Further jobs put those pictures through OCR, a few pages each.

mod dispatch;
mod error;
mod format;
mod layout;
mod limits;
mod ocr;
mod office;
mod pdf;
mod picture;
mod plain;
mod runner;
pub mod script;
mod sheet;
mod worker;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::error::{ExtractError, Limit};
pub use self::limits::FILE_BYTES;
use self::ocr::OcrFiles;
use self::runner::Runner;
use self::worker::Job;
pub use self::worker::run_worker_if_asked;
use crate::component::{Component, Components};
pub use crate::model::{Caveat, Place};
use crate::process::Supervisor;
use crate::text::Lang;

/// Enough to be worth loading the models for, and few enough that a photo does not wait long behind a book.
const PAGES_PER_JOB: usize = 6;

/// Clones share the places for workers.
#[derive(Clone)]
pub struct Extractor {
    runner: Arc<Runner>,
    components: Components,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extracted {
    /// None is blank. Only a picture without words has none at all.
    pub sections: Vec<Section>,
    pub is_image: bool,
    /// Scanned pages left unread, for want of OCR.
    pub pages_without_text: u32,
    /// The file is damaged or cut short, so only part was read.
    pub incomplete: bool,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub place: Place,
    /// Paragraphs are separated by line breaks, the cells of a row by tabs.
    pub text: String,
}

/// What a file gives without OCR.
#[derive(Default, Serialize, Deserialize)]
struct Parsed {
    extracted: Extracted,
    scanned_pages: Vec<u32>,
}

impl Extractor {
    pub fn new(supervisor: Arc<Supervisor>, components: Components) -> Extractor {
        Extractor { runner: Arc::new(Runner::new(supervisor)), components }
    }

    pub fn has_ocr(&self) -> bool {
        self.components.is_installed(Component::Ocr)
    }

    /// Dropping the future ends the work.
    pub async fn read(&self, path: &Path) -> Result<Extracted, ExtractError> {
        let Parsed { mut extracted, scanned_pages } = self.runner.run(path, Job::Parse).await?;
        if extracted.is_image {
            let files = self.ocr_files().ok_or(ExtractError::NeedsOcr)?;
            let text: String = self.runner.run(path, Job::ReadPicture(files)).await?;
            extracted.sections.extend(Section::new(Place::Whole, &text));
            return Ok(extracted);
        }
        match self.ocr_files() {
            Some(files) if !scanned_pages.is_empty() => {
                self.read_scanned_pages(path, &scanned_pages, files, &mut extracted).await?;
            }
            _ => extracted.pages_without_text = scanned_pages.len() as u32,
        }
        match extracted {
            _ if !extracted.sections.is_empty() => Ok(extracted),
            Extracted { pages_without_text: 1.., .. } => Err(ExtractError::NeedsOcr),
            Extracted { incomplete: true, .. } => Err(ExtractError::Damaged),
            _ => Err(ExtractError::Empty),
        }
    }

    async fn read_scanned_pages(
        &self,
        path: &Path,
        numbers: &[u32],
        files: OcrFiles,
        extracted: &mut Extracted,
    ) -> Result<(), ExtractError> {
        let numbered = extracted.sections.drain(..).filter_map(|section| match section.place {
            Place::Page(number) => Some((number, section.text)),
            _ => None,
        });
        let mut pages: BTreeMap<u32, String> = numbered.collect();
        for batch in numbers.chunks(PAGES_PER_JOB) {
            let texts: Vec<Option<String>> =
                match self.runner.run(path, Job::ReadPages(files.clone(), batch.into())).await {
                    Ok(texts) => texts,
                    // The component's fault: once it is mended, the whole file can be read.
                    Err(error @ ExtractError::OcrBroken(_)) => return Err(error),
                    Err(error) if pages.is_empty() => return Err(error),
                    Err(error) => {
                        tracing::warn!("OCR stopped at page {} of {}: {error:?}", batch[0], path.display());
                        extracted.incomplete = true;
                        break;
                    }
                };
            for (number, text) in batch.iter().zip(texts) {
                extracted.incomplete |= text.is_none();
                let page = pages.entry(*number).or_default();
                *page = with_missed_lines(text.unwrap_or_default(), page);
            }
        }
        extracted.sections.extend(pages.iter().filter_map(|(number, text)| Section::new(Place::Page(*number), text)));
        Ok(())
    }

    fn ocr_files(&self) -> Option<OcrFiles> {
        let (runtime, models) = self.components.onnx_runtime().zip(self.components.ocr_models())?;
        Some(OcrFiles { runtime, detection: models.detection, recognition: models.recognition })
    }
}

/// A scanned page may carry a little real text too, in a font that was not drawn for OCR to see.
fn with_missed_lines(mut recognised: String, real_text: &str) -> String {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let seen = squeezed(&recognised);
    for line in real_text.lines().filter(|line| !seen.contains(&squeezed(line))) {
        recognised.extend(["\n", line]);
    }
    recognised
}

impl Section {
    /// Evens out line breaks and drops what cannot be seen. `None` if nothing is left.
    fn new(place: Place, raw: &str) -> Option<Section> {
        let is_break = |letter| matches!(letter, '\r' | '\u{b}' | '\u{c}' | '\u{2028}' | '\u{2029}');
        let is_kept = |letter: &char| *letter == '\t' || !(letter.is_control() || *letter == '\u{feff}');
        let mut text = String::with_capacity(raw.len());
        for line in raw.lines().flat_map(|line| line.trim_end().split(is_break)) {
            let start = text.len();
            text.extend(line.chars().filter(is_kept));
            text.truncate(start + text[start..].trim_end().len());
            if !(text.is_empty() || text.ends_with("\n\n")) {
                text.push('\n');
            }
        }
        text.truncate(text.trim_end().len());
        (!text.is_empty()).then_some(Section { place, text })
    }
}

impl Place {
    pub fn describe(&self, lang: Lang) -> Option<String> {
        match self {
            Place::Whole => None,
            Place::Page(number) => Some(lang.place_page(*number)),
            Place::Slide(number) => Some(lang.place_slide(*number)),
            Place::Sheet(name) => Some(lang.place_sheet(name)),
        }
    }
}

impl Caveat {
    /// A sentence for the person who sent the file. It does not name the file.
    pub fn explain(&self, lang: Lang) -> String {
        match self {
            Caveat::Encoding(name) => lang.document_read_as(name),
            Caveat::UncomputedFormulas(count) => lang.document_uncomputed_formulas(*count),
        }
    }
}

impl Parsed {
    fn new(sections: impl IntoIterator<Item = Section>, incomplete: bool) -> Parsed {
        let extracted = Extracted { sections: sections.into_iter().collect(), incomplete, ..Extracted::default() };
        Parsed { extracted, scanned_pages: Vec::new() }
    }
}
