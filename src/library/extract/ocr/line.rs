//! A line of text as it lies in a picture, and the ways in which it may run.

use image::RgbImage;
use image::imageops::{rotate90, rotate180, rotate270};
use oar_ocr_core::processors::BoundingBox;
use oar_ocr_core::utils::get_rotate_crop_image;

use super::layout::Phrase;

/// A box that is this many times as long as it is thick holds several letters, and so shows how its text lies.
const LONG_SHAPE: f32 = 2.2;

/// The way that text runs in a picture.
///
/// Vertical Chinese runs `Down`, as a page does that was turned clockwise. Both have their first line on the right,
/// and the model reads a line whose letters lie on their sides, so the two need not be told apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Right,
    Down,
    Left,
    Up,
}

/// A line of text that was detected in a picture: its corners and its pixels.
pub struct Line {
    corners: BoundingBox,
    /// The line's pixels, cut out and straightened, but not turned.
    pixels: RgbImage,
}

impl Direction {
    pub const ALL: [Direction; 4] = [Direction::Right, Direction::Down, Direction::Left, Direction::Up];

    pub fn reversed(self) -> Direction {
        match self {
            Direction::Right => Direction::Left,
            Direction::Down => Direction::Up,
            Direction::Left => Direction::Right,
            Direction::Up => Direction::Down,
        }
    }

    /// Returns a picture turned so that text which ran this way runs to the right.
    pub fn turn(self, picture: &RgbImage) -> RgbImage {
        match self {
            Direction::Right => picture.clone(),
            Direction::Down => rotate270(picture),
            Direction::Left => rotate180(picture),
            Direction::Up => rotate90(picture),
        }
    }

    /// Returns its angle in radians, clockwise from `Right`.
    pub fn angle(self) -> f32 {
        f32::from(self as u8) * std::f32::consts::FRAC_PI_2
    }
}

impl Line {
    pub(super) fn cut_from(picture: &RgbImage, corners: BoundingBox) -> Option<Line> {
        let pixels = get_rotate_crop_image(picture, &corners.points).ok()?;
        // That function lays a tall box on its side.
        let (left, top, right, bottom) = corners.aabb();
        let was_turned = bottom - top > right - left && pixels.width() * 2 >= pixels.height() * 3;
        Some(Line { pixels: if was_turned { rotate90(&pixels) } else { pixels }, corners })
    }

    /// How many times as long as it is thick. That is about the number of Chinese characters that it could hold.
    pub fn length(&self) -> f32 {
        let (width, height) = self.pixels.dimensions();
        width.max(height) as f32 / width.min(height).max(1) as f32
    }

    /// Returns `Right` or `Down` if its shape shows that it runs that way or the reverse.
    pub(super) fn axis(&self) -> Option<Direction> {
        (self.length() >= LONG_SHAPE).then_some(if self.is_tall() { Direction::Down } else { Direction::Right })
    }

    pub(super) fn is_tall(&self) -> bool {
        self.pixels.height() > self.pixels.width()
    }

    pub(super) fn facing(&self, direction: Direction) -> RgbImage {
        direction.turn(&self.pixels)
    }

    /// Returns by how many radians it is turned clockwise from the nearest axis.
    pub(super) fn tilt(&self) -> f32 {
        use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
        let edges = self.corners.points.windows(2).map(|ends| (ends[1].x - ends[0].x, ends[1].y - ends[0].y));
        let (x, y) = edges.max_by(|a, b| a.0.hypot(a.1).total_cmp(&b.0.hypot(b.1))).unwrap_or((1.0, 0.0));
        (y.atan2(x) + FRAC_PI_4).rem_euclid(FRAC_PI_2) - FRAC_PI_4
    }

    /// Returns where it stands once a page whose text runs at this angle has been turned upright.
    pub fn phrase(&self, text: String, angle: f32) -> Phrase {
        let (sin, cos) = angle.sin_cos();
        let mut upright = self.corners.clone();
        for point in &mut upright.points {
            (point.x, point.y) = (point.x * cos + point.y * sin, point.y * cos - point.x * sin);
        }
        let (left, top, right, bottom) = upright.aabb();
        Phrase { text, left, right, top, bottom }
    }
}
