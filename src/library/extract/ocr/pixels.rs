//! The pixels of a scan, from its picture file or by drawing its page of a PDF.

use std::sync::Arc;

use hayro::hayro_syntax::Pdf;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache};
use image::{DynamicImage, RgbImage, RgbaImage};

use crate::library::extract::picture;
use crate::library::extract::scan::{Kind, Scan};

/// The pixels on a drawn page's shorter side, which is 170 dots an inch on A4.
const PAGE_SHORT_SIDE: f32 = 1400.0;
const PAGE_LONGEST_SIDE: f32 = 30_000.0;

impl Scan {
    pub fn pixels(&self) -> Option<RgbImage> {
        match self.kind {
            Kind::Page { number, .. } => draw_page(self.file.clone(), number),
            _ => picture::decode(&self.file).ok(),
        }
    }
}

/// Draws a page of a PDF. Pages are numbered from 1.
fn draw_page(pdf: Arc<Vec<u8>>, number: u32) -> Option<RgbImage> {
    let pdf = Pdf::new(pdf).ok()?;
    let page = pdf.pages().get(number as usize - 1)?;
    let (width, height) = page.render_dimensions();
    let scale = (PAGE_SHORT_SIDE / width.min(height)).min(PAGE_LONGEST_SIDE / width.max(height));
    let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    let drawn = hayro::render(page, &RenderCache::new(), &Default::default(), &Default::default(), &size);
    let pixels = drawn.data_as_u8_slice().to_vec();
    Some(DynamicImage::from(RgbaImage::from_raw(drawn.width().into(), drawn.height().into(), pixels)?).into_rgb8())
}
