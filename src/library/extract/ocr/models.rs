//! PP-OCR's two models: one finds the lines of text in a picture, and one reads a line.

use anyhow::Context;
use image::RgbImage;
use oar_ocr_core::core::config::OrtSessionConfig;
use oar_ocr_core::core::traits::{AdapterBuilder, ImageTaskInput, ModelAdapter, OrtConfigurable};
use oar_ocr_core::domain::adapters::{
    TextDetectionAdapter, TextDetectionAdapterBuilder, TextRecognitionAdapter, TextRecognitionAdapterBuilder,
};
use oar_ocr_core::domain::tasks::TextDetectionConfig;
use oar_ocr_core::processors::{BoundingBox, LimitType};
use ort::session::Session;

use crate::library::extract::limits;
use crate::library::extract::worker::OcrFiles;

/// A picture is shrunk to this while its lines are looked for. They are then read at full size.
pub const SEARCH_SIDE: u32 = 1280;
/// Larger batches are slower on a CPU.
const BATCH: usize = 4;

/// The detection and recognition models, loaded into ONNX Runtime.
pub struct Models {
    detection: TextDetectionAdapter,
    recognition: TextRecognitionAdapter,
}

/// What the model made of one line.
#[derive(Clone, Default)]
pub struct Reading {
    pub text: String,
    /// The mean probability of its letters, from 0 to 1.
    pub confidence: f32,
}

impl Models {
    pub fn load(files: &OcrFiles) -> anyhow::Result<Models> {
        ort::init_from(&files.runtime)?.commit();
        let letters = Session::builder()?.commit_from_file(&files.recognition)?.metadata()?.custom("character");
        let letters = letters.context("the model has no dictionary")?.lines().map(str::to_owned).collect();
        let session = OrtSessionConfig::new()
            .with_intra_threads(limits::threads())
            .add_config_entry("session.intra_op.allow_spinning", "0");
        let search = TextDetectionConfig {
            score_threshold: 0.3,
            box_threshold: 0.5,
            unclip_ratio: 1.8,
            limit_side_len: Some(SEARCH_SIDE),
            limit_type: Some(LimitType::Max),
            ..TextDetectionConfig::default()
        };
        let detection = TextDetectionAdapterBuilder::new().with_ort_config(session.clone()).with_config(search);
        let recognition = TextRecognitionAdapterBuilder::new().with_ort_config(session).character_dict(letters);
        Ok(Models {
            detection: detection.build(files.detection.clone())?,
            recognition: recognition.build(files.recognition.clone())?,
        })
    }

    /// Returns the four corners of each line, whichever way it runs.
    pub fn find(&self, picture: RgbImage) -> anyhow::Result<Vec<BoundingBox>> {
        let found = self.detection.execute(ImageTaskInput::new(vec![picture]), None)?;
        Ok(found.detections.into_iter().flatten().map(|line| line.bbox).collect())
    }

    /// Reads each of these lines from left to right.
    pub fn read(&self, lines: impl IntoIterator<Item = RgbImage>) -> anyhow::Result<Vec<Reading>> {
        let mut lines: Vec<(usize, RgbImage)> = lines.into_iter().enumerate().collect();
        let mut readings = vec![Reading::default(); lines.len()];
        // A batch is padded to its longest line.
        lines.sort_by_key(|(_, line)| u64::from(line.width()) * 100 / u64::from(line.height().max(1)));
        while !lines.is_empty() {
            let (indices, batch): (Vec<_>, Vec<_>) = lines.drain(lines.len().saturating_sub(BATCH)..).unzip();
            let read = self.recognition.execute(ImageTaskInput::new(batch), None)?;
            for ((index, text), confidence) in indices.into_iter().zip(read.texts).zip(read.scores) {
                readings[index] = Reading { text: text.trim().to_owned(), confidence };
            }
        }
        Ok(readings)
    }
}
