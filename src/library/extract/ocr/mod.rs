//! Finds and reads the words in a picture with PP-OCR, whichever way up it is.
//!
//! The shapes of the lines show whether the text lies across or down. Which of the two ways it then runs is settled by
//! reading a few lines both ways, as the model is far less sure of a line that is upside down.

mod layout;
mod line;
mod models;
mod pixels;
mod tiles;

use image::RgbImage;
use image::imageops::crop_imm;

use self::layout::in_reading_order;
use self::line::{Direction, Line};
use self::models::{Models, Reading};
use super::ExtractError;
use super::worker::{OcrFiles, OcrText};

/// Below this confidence, a line is mostly an icon or a texture taken for letters.
const LEGIBLE: f32 = 0.6;
/// Below this confidence, a line often has a wrong letter.
const LIKELY: f32 = 0.85;
/// A line that is upside down hardly ever reaches this confidence.
const SURE: f32 = 0.95;
/// A picture's words are unsure if this share of its text is below `LIKELY`, or twice this share below `SURE`.
const UNSURE_SHARE: f32 = 0.1;
/// If this share of the text is below `LIKELY`, only the lines that are beyond doubt are kept.
const JUNK_SHARE: f32 = 0.4;
/// A box that is nearer to a square than this is often an icon, so doubts about it do not count.
const WORD_SHAPE: f32 = 1.3;

/// How many lines are read both ways, and how much of each, in multiples of its height.
const SAMPLE_LINES: usize = 4;
const SAMPLE_LENGTH: u32 = 7;
/// The lead in confidence that a later direction needs over an earlier one. It spares most upright pictures the second
/// try.
const CLEAR_LEAD: f32 = 0.01;

/// The most letters in a vertical label.
const LONGEST_LABEL: usize = 4;

/// The loaded OCR engine, which turns a picture into text in reading order.
pub struct Ocr(Models);

/// A line, the way that it runs, and what it says.
struct ReadLine {
    line: Line,
    direction: Direction,
    reading: Reading,
}

impl Ocr {
    pub fn load(files: &OcrFiles) -> Result<Ocr, ExtractError> {
        Models::load(files).map(Ocr).map_err(broken)
    }

    pub fn read(&self, picture: &RgbImage) -> Result<OcrText, ExtractError> {
        self.words(picture).map_err(broken)
    }

    fn words(&self, picture: &RgbImage) -> anyhow::Result<OcrText> {
        let mut lines = self.find(picture)?;
        let direction = self.direction(&lines)?;
        if direction != Direction::Right {
            // Small things, such as a lone 1 in a table, are found more surely once the page is upright.
            lines = self.find(&direction.turn(picture))?;
        }
        let mut lines = self.read_lines(lines)?;

        let doubt = share_below(LIKELY, &lines);
        let is_unsure = doubt >= UNSURE_SHARE
            || share_below(SURE, &lines) >= UNSURE_SHARE * 2.0
            || lines.iter().any(ReadLine::is_doubtful_figure);
        lines.retain(|read| if doubt >= JUNK_SHARE { read.is_beyond_doubt() } else { read.is_legible() });
        Ok(OcrText { text: arrange(lines, direction), is_unsure })
    }

    /// Returns the lines, longest first.
    fn find(&self, picture: &RgbImage) -> anyhow::Result<Vec<Line>> {
        let found = tiles::find_lines(&self.0, picture)?;
        let mut lines: Vec<Line> = found.into_iter().filter_map(|corners| Line::cut_from(picture, corners)).collect();
        lines.sort_by(|a, b| b.length().total_cmp(&a.length()));
        Ok(lines)
    }

    /// Returns the way that most of the text runs.
    fn direction(&self, lines: &[Line]) -> anyhow::Result<Direction> {
        let along = |axis| lines.iter().filter(move |line| line.axis() == Some(axis));
        let length = |axis| along(axis).map(Line::length).sum::<f32>();
        let axis = if length(Direction::Down) > length(Direction::Right) { Direction::Down } else { Direction::Right };
        // In a table of short cells, the only long lines may be labels that run another way.
        let is_plain = length(axis) * 2.0 > lines.iter().map(Line::length).sum();
        let (sample, candidates): (Vec<&Line>, &[Direction]) = match is_plain {
            true => (along(axis).take(SAMPLE_LINES).collect(), &[axis, axis.reversed()]),
            false => (lines.iter().step_by((lines.len() / 16).max(1)).take(SAMPLE_LINES).collect(), &Direction::ALL),
        };
        let (mut best, mut to_beat) = (Direction::Right, 0.0);
        for &direction in candidates {
            let readings = self.0.read(sample.iter().map(|line| opening(&line.facing(direction))))?;
            let confidence = readings.iter().map(|read| read.confidence).sum::<f32>() / sample.len().max(1) as f32;
            // An upside-down 6 reads as a good 9, so a lone character is no reason to turn a picture.
            let has_word = readings.iter().any(|read| read.text.chars().count() > 1);
            if direction == Direction::Right || (has_word && confidence > to_beat) {
                (best, to_beat) = (direction, confidence + CLEAR_LEAD);
            }
            if to_beat >= 1.0 {
                break;
            }
        }
        Ok(best)
    }

    /// Reads the lines of an upright page, and tries another way for a line that reads badly.
    fn read_lines(&self, lines: Vec<Line>) -> anyhow::Result<Vec<ReadLine>> {
        let way = |line: &Line| line.axis().unwrap_or(Direction::Right);
        let readings = self.0.read(lines.iter().map(|line| line.facing(way(line))))?;
        let read = |(line, reading)| ReadLine { direction: way(&line), line, reading };
        let mut lines: Vec<ReadLine> = lines.into_iter().zip(readings).map(read).collect();

        let doubtful = lines.iter_mut().filter(|read| read.reading.confidence < SURE);
        let retried: Vec<_> = doubtful.filter_map(|read| Some((read.other_way()?, read))).collect();
        let second = self.0.read(retried.iter().map(|(direction, read)| read.line.facing(*direction)))?;
        for ((direction, read), reading) in retried.into_iter().zip(second) {
            // Figures alone prove nothing, as a blurred 66 may be a surer 99.
            let has_word = reading.text.chars().filter(|letter| letter.is_alphabetic()).count() > 1;
            let is_as_long = reading.text.chars().count() >= read.reading.text.chars().count();
            if reading.confidence >= SURE && has_word && is_as_long {
                (read.direction, read.reading) = (direction, reading);
            }
        }
        Ok(lines)
    }
}

impl ReadLine {
    fn other_way(&self) -> Option<Direction> {
        match self.line.axis() {
            Some(axis) => Some(axis.reversed()),
            None => self.line.is_tall().then_some(Direction::Down),
        }
    }

    fn is_legible(&self) -> bool {
        self.reading.confidence >= LEGIBLE && !self.reading.text.is_empty()
    }

    /// Whether the model is sure of the line and read enough letters for its length. It skips what it cannot read, and
    /// may be sure of the few letters that are left.
    fn is_beyond_doubt(&self) -> bool {
        self.reading.confidence >= SURE && self.reading.text.chars().count() as f32 * 2.0 >= self.line.length()
    }

    fn is_doubtful_figure(&self) -> bool {
        self.reading.confidence < LIKELY && self.reading.text.chars().filter(char::is_ascii_digit).count() >= 3
    }
}

fn opening(line: &RgbImage) -> RgbImage {
    crop_imm(line, 0, 0, line.height() * SAMPLE_LENGTH, line.height()).to_image()
}

/// Returns how much of the text, by length, was read with less than this confidence.
fn share_below(confidence: f32, lines: &[ReadLine]) -> f32 {
    let words = || lines.iter().filter(|read| read.line.length() >= WORD_SHAPE);
    let below: f32 = words().filter(|read| read.reading.confidence < confidence).map(|read| read.line.length()).sum();
    below / words().map(|read| read.line.length()).sum::<f32>().max(1.0)
}

/// Puts the lines in reading order. Those that run another way than the page stand apart, in their own order.
/// `page` is the way that it ran before it was turned.
fn arrange(mut lines: Vec<ReadLine>, page: Direction) -> String {
    let mut tilts: Vec<f32> = lines.iter().take(lines.len().div_ceil(2)).map(|read| read.line.tilt()).collect();
    tilts.sort_by(f32::total_cmp);
    let tilt = tilts.get(tilts.len() / 2).copied().unwrap_or_default();
    // A short vertical line is a label, such as the heading of a table's column, and belongs where it stands.
    for read in &mut lines {
        if read.direction == Direction::Down && read.reading.text.chars().count() <= LONGEST_LABEL {
            read.direction = Direction::Right;
        }
    }
    let mut order = Direction::ALL;
    if page == Direction::Down {
        // What now runs up is the level heading above vertical text.
        order.rotate_right(1);
    }
    let block = |direction: Direction| {
        let phrase = |read: ReadLine| read.line.phrase(read.reading.text, direction.angle() + tilt);
        in_reading_order(lines.extract_if(.., |read| read.direction == direction).map(phrase).collect())
    };
    order.map(block).concat()
}

fn broken(error: anyhow::Error) -> ExtractError {
    ExtractError::OcrBroken(format!("{error:#}"))
}
