//! Finds and reads the words in a picture with PP-OCR.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Context;
use image::RgbImage;
use image::imageops::crop_imm;
use oar_ocr::core::config::OrtSessionConfig;
use oar_ocr::domain::tasks::TextDetectionConfig;
use oar_ocr::oarocr::{OAROCR, OAROCRBuilder};
use oar_ocr::processors::LimitType;
use ort::session::Session;
use serde::{Deserialize, Serialize};

use super::layout::{Phrase, in_reading_order};
use super::{ExtractError, limits};

/// A picture is shrunk to this while its lines are looked for. They are then read at full size.
const SEARCH_SIDE: u32 = 1280;
/// Below this, it is mostly icons and textures taken for letters.
const LEAST_CONFIDENCE: f32 = 0.6;

#[derive(Clone, Serialize, Deserialize)]
pub struct OcrFiles {
    pub runtime: PathBuf,
    pub detection: PathBuf,
    pub recognition: PathBuf,
}

pub struct Ocr(OAROCR);

/// Part of a long picture.
struct Strip {
    rows: Range<u32>,
    /// Lines with their middle here are whole. Neighbours overlap even in this, as each sees a line a little differently.
    trusted: Range<u32>,
}

impl Ocr {
    pub fn load(files: &OcrFiles) -> Result<Ocr, ExtractError> {
        build(files).map(Ocr).map_err(broken)
    }

    pub fn read(&self, picture: &RgbImage) -> Result<String, ExtractError> {
        let (mut phrases, mut previous_start) = (Vec::<Phrase>::new(), 0);
        for Strip { rows, trusted } in strips(picture.width(), picture.height()) {
            let part = crop_imm(picture, 0, rows.start, picture.width(), rows.len() as u32).to_image();
            let results = self.0.predict(vec![part]).map_err(|error| broken(error.into()))?;
            let regions = results.into_iter().flat_map(|result| result.text_regions);
            let found = regions.filter(|region| region.confidence >= Some(LEAST_CONFIDENCE)).filter_map(|region| {
                let (frame, offset) = (region.bounding_box, rows.start as f32);
                Some(Phrase {
                    text: region.text?.trim().to_owned(),
                    left: frame.x_min(),
                    right: frame.x_max(),
                    top: frame.y_min() + offset,
                    bottom: frame.y_max() + offset,
                })
            });
            let new: Vec<Phrase> = found
                .filter(|phrase| !phrase.text.is_empty() && trusted.contains(&(phrase.middle() as u32)))
                .filter(|phrase| !phrases[previous_start..].iter().any(|known| known.covers_centre_of(phrase)))
                .collect();
            previous_start = phrases.len();
            phrases.extend(new);
        }
        Ok(in_reading_order(phrases))
    }
}

fn build(files: &OcrFiles) -> anyhow::Result<OAROCR> {
    ort::init_from(&files.runtime)?.commit();
    let letters = Session::builder()?.commit_from_file(&files.recognition)?.metadata()?.custom("character");
    let session = OrtSessionConfig::new()
        .with_intra_threads(limits::threads())
        .add_config_entry("session.intra_op.allow_spinning", "0");
    let detection = TextDetectionConfig {
        score_threshold: 0.3,
        box_threshold: 0.5,
        unclip_ratio: 1.8,
        limit_side_len: Some(SEARCH_SIDE),
        limit_type: Some(LimitType::Max),
        ..TextDetectionConfig::default()
    };
    Ok(OAROCRBuilder::new(files.detection.clone(), files.recognition.clone(), "")
        .character_dict_content(letters.context("the model has no dictionary")?)
        .ort_session(session)
        .text_detection_config(detection)
        .build()?)
}

fn broken(error: anyhow::Error) -> ExtractError {
    ExtractError::OcrBroken(format!("{error:#}"))
}

/// Shrunk as a whole, a long screenshot would have no letters left.
fn strips(width: u32, height: u32) -> Vec<Strip> {
    let step = width.saturating_mul(2).max(SEARCH_SIDE);
    let count = ((height + step / 2) / step).max(1);
    let (step, margin) = (height.div_ceil(count), step / 16);
    let widened = |index: u32, by: u32| (index * step).saturating_sub(by)..((index + 1) * step + by).min(height);
    (0..count).map(|index| Strip { rows: widened(index, margin), trusted: widened(index, margin / 4) }).collect()
}
