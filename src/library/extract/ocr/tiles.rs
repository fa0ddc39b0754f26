//! Finds the lines of a picture tile by tile. Shrunk as a whole, a long screenshot would be illegible.

use std::ops::Range;

use image::RgbImage;
use image::imageops::crop_imm;
use oar_ocr_core::processors::BoundingBox;

use super::models::{Models, SEARCH_SIDE};

/// Part of a long picture, as a stretch of its longer side.
struct Tile {
    span: Range<u32>,
    /// The part in which a line's middle must lie for the line to count as whole. Neighbours overlap even in this, as
    /// each sees a line a little differently.
    trusted: Range<u32>,
}

/// Where a box lies along the picture's longer side, and across it.
struct Extent {
    along: Range<f32>,
    across: Range<f32>,
}

pub fn find_lines(models: &Models, picture: &RgbImage) -> anyhow::Result<Vec<BoundingBox>> {
    let (width, height) = picture.dimensions();
    let is_tall = height >= width;
    let extent = |line: &BoundingBox| Extent::of(line, is_tall);
    let (mut lines, mut previous) = (Vec::new(), Vec::<BoundingBox>::new());
    for Tile { span, trusted } in tiles(width.min(height), width.max(height)) {
        let (start, length) = (span.start, span.len() as u32);
        let (x, y, width, height) = if is_tall { (0, start, width, length) } else { (start, 0, length, height) };
        let mut current = Vec::new();
        for line in models.find(crop_imm(picture, x, y, width, height).to_image())? {
            let line = line.translate(x as f32, y as f32);
            let here = extent(&line);
            if here.is_lengthwise() {
                // Such a line may run on through any number of tiles.
                let begun = previous.extract_if(.., |known| extent(known).is_continued_by(&here));
                current.push(begun.fold(line, |line, known| line.union(&known)));
            } else if trusted.contains(&(middle(&here.along) as u32))
                && !previous.iter().any(|known| extent(known).covers_centre_of(&here))
            {
                current.push(line);
            }
        }
        lines.append(&mut previous);
        previous = current;
    }
    lines.append(&mut previous);
    Ok(lines)
}

fn tiles(short_side: u32, long_side: u32) -> Vec<Tile> {
    let step = short_side.saturating_mul(2).max(SEARCH_SIDE);
    let count = ((long_side + step / 2) / step).max(1);
    let (step, margin) = (long_side.div_ceil(count), step / 16);
    let widened = |index: u32, by: u32| (index * step).saturating_sub(by)..((index + 1) * step + by).min(long_side);
    (0..count).map(|index| Tile { span: widened(index, margin), trusted: widened(index, margin / 4) }).collect()
}

impl Extent {
    fn of(line: &BoundingBox, is_picture_tall: bool) -> Extent {
        let (left, top, right, bottom) = line.aabb();
        match is_picture_tall {
            true => Extent { along: top..bottom, across: left..right },
            false => Extent { along: left..right, across: top..bottom },
        }
    }

    fn is_lengthwise(&self) -> bool {
        self.along.end - self.along.start > (self.across.end - self.across.start) * 1.5
    }

    fn is_continued_by(&self, next: &Extent) -> bool {
        let shared = self.along.end.min(next.along.end) - self.along.start.max(next.along.start);
        shared > (next.across.end - next.across.start) / 2.0 && next.across.contains(&middle(&self.across))
    }

    fn covers_centre_of(&self, other: &Extent) -> bool {
        self.along.contains(&middle(&other.along)) && self.across.contains(&middle(&other.across))
    }
}

fn middle(range: &Range<f32>) -> f32 {
    (range.start + range.end) / 2.0
}
