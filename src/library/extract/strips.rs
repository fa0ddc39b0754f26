//! Cuts a very long or wide picture into strips. Models shrink a picture to about 2,000 pixels, which makes a long
//! screenshot illegible.
//!
//! A worker cuts them, and they are kept in a folder beside the picture, which has its own folder as an attachment.

use std::fs;
use std::io::{self, Cursor};
use std::ops::Range;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use image::DynamicImage;
use image::codecs::jpeg::JpegEncoder;
use image::imageops::crop_imm;

use super::{ExtractError, picture};

/// The name of the strips' folder. It cannot clash, as no attachment's name begins with a dot.
const FOLDER: &str = ".strips";
/// The longest side that every model takes, and the one that none shrinks much.
const LONGEST_SIDE: u32 = 2000;
const SAFE_SIDE: u32 = 1500;
/// Beyond this many, strips grow longer and are shrunk.
const MOST: u32 = 99;
const QUALITY: u8 = 90;

/// Returns the strips that were cut from a picture, in order. Most pictures have none.
pub fn strips_of(picture: &Path) -> Vec<PathBuf> {
    (1..=MOST).map(|number| path_of(picture, number)).take_while(|path| path.is_file()).collect()
}

/// Cuts a picture, in the worker. Returns JPEG files in base64, or none if the picture is legible whole.
pub(super) fn cut(file: &[u8]) -> Result<Vec<String>, ExtractError> {
    let (width, height) = picture::size(file)?;
    let spans = spans(width.min(height), width.max(height));
    if spans.is_empty() {
        return Ok(Vec::new());
    }
    let picture = picture::decode(file)?;
    let (width, height) = picture.dimensions();
    let strip = |span: Range<u32>| {
        let (start, length) = (span.start, span.len() as u32);
        let (x, y, width, height) = if height > width { (0, start, width, length) } else { (start, 0, length, height) };
        let mut strip = DynamicImage::from(crop_imm(&picture, x, y, width, height).to_image());
        if length > LONGEST_SIDE {
            strip = strip.thumbnail(LONGEST_SIDE, LONGEST_SIDE);
        }
        let mut jpeg = Cursor::new(Vec::new());
        strip
            .write_with_encoder(JpegEncoder::new_with_quality(&mut jpeg, QUALITY))
            .map_err(|_| ExtractError::Damaged)?;
        Ok(BASE64_STANDARD.encode(jpeg.into_inner()))
    };
    spans.into_iter().map(strip).collect()
}

/// Writes what `cut` returned. The first strip is written last, so that `strips_of` finds all or none.
pub(super) fn keep(picture: &Path, strips: &[String]) -> io::Result<()> {
    for (index, strip) in strips.iter().enumerate().take(MOST as usize).rev() {
        fs::create_dir_all(picture.with_file_name(FOLDER))?;
        fs::write(path_of(picture, index as u32 + 1), BASE64_STANDARD.decode(strip).map_err(io::Error::other)?)?;
    }
    Ok(())
}

fn path_of(picture: &Path, number: u32) -> PathBuf {
    picture.with_file_name(FOLDER).join(format!("{number:02}.jpg"))
}

/// Returns stretches of the long side, each about a phone's screen. They overlap, so every line is whole in one.
fn spans(short_side: u32, long_side: u32) -> Vec<Range<u32>> {
    if long_side <= LONGEST_SIDE * 5 / 4 || long_side / 5 <= short_side / 2 {
        return Vec::new();
    }
    let longest = (short_side * 16 / 9).max(SAFE_SIDE);
    let overlap = longest / 16;
    let count = (long_side - overlap).div_ceil(longest - overlap).min(MOST);
    let step = (long_side - overlap).div_ceil(count);
    (0..count).map(|index| index * step..((index + 1) * step + overlap).min(long_side)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn photos_and_single_screens_stay_whole() {
        for (short, long) in [(3024, 4032), (1080, 2400), (1290, 2796), (1440, 3440), (100, 2500), (1, 1)] {
            assert_eq!(spans(short, long), [], "{short} by {long}");
        }
    }

    #[test]
    fn strips_cover_a_long_picture_and_overlap() {
        for (short, long, count) in [(1080, 20_000, 12), (750, 2600, 2), (1080, 2800, 2), (10, 12_000_000, 99)] {
            let spans = spans(short, long);
            assert_eq!((spans.len(), spans[0].start, spans[spans.len() - 1].end), (count, 0, long));
            assert!(spans.windows(2).all(|pair| pair[0].end >= pair[1].start + 90), "{spans:?}");
        }
    }
}
