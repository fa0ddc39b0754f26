//! Decodes picture files, for OCR and for cutting into strips.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageReader, Rgb, RgbImage, RgbaImage};

use super::{ExtractError, Limit, limits};

/// The grey level put behind what is transparent. Both black and white letters show on it.
const BACKDROP: u32 = 150;

/// Returns the width and height as stored. It reads only the header.
pub fn size(bytes: &[u8]) -> Result<(u32, u32), ExtractError> {
    open(bytes).map(|decoder| decoder.dimensions())
}

/// Decodes a picture and turns it upright, as a phone would show it.
pub fn decode(bytes: &[u8]) -> Result<RgbImage, ExtractError> {
    let mut decoder = open(bytes)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut picture = DynamicImage::from_decoder(decoder).map_err(|_| ExtractError::Damaged)?;
    picture.apply_orientation(orientation);
    Ok(if picture.has_alpha() { flatten(&picture.into_rgba8()) } else { picture.into_rgb8() })
}

/// Puts the header of a BMP file before a device-independent bitmap.
pub fn bmp_file(bitmap: &[u8]) -> Option<Vec<u8>> {
    const BIT_FIELDS: u32 = 3;
    let field = |at: usize| Some(u32::from_le_bytes(*bitmap.get(at..)?.first_chunk()?));
    let (header, bits) = (field(0)?, field(14)? & 0xffff);
    let masks = if header == 40 && field(16)? == BIT_FIELDS { 3 } else { 0 };
    let colours = if field(32)? == 0 && bits <= 8 { 1 << bits } else { field(32)? };
    let pixels_at = u32::try_from(14 + u64::from(header) + 4 * (masks + u64::from(colours))).ok()?;
    let length = u32::try_from(14 + bitmap.len()).ok()?;
    Some([b"BM", &length.to_le_bytes()[..], &[0; 4], &pixels_at.to_le_bytes(), bitmap].concat())
}

fn open(bytes: &[u8]) -> Result<impl ImageDecoder, ExtractError> {
    let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    reader.no_limits();
    let decoder = reader.into_decoder().map_err(|_| ExtractError::Damaged)?;
    let (width, height) = decoder.dimensions();
    Limit::Pixels.check(u64::from(width) * u64::from(height) <= limits::PIXELS)?;
    Ok(decoder)
}

fn flatten(picture: &RgbaImage) -> RgbImage {
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [red, green, blue, alpha] = picture.get_pixel(x, y).0;
        let blend = |value: u8| ((value as u32 * alpha as u32 + BACKDROP * (255 - alpha as u32)) / 255) as u8;
        Rgb([blend(red), blend(green), blend(blue)])
    })
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, ImageFormat};

    use super::*;

    #[test]
    fn a_bare_bitmap_gets_its_header_back() {
        for picture in [DynamicImage::from(RgbImage::new(3, 2)), GrayImage::new(3, 2).into()] {
            let mut file = Cursor::new(Vec::new());
            picture.write_to(&mut file, ImageFormat::Bmp).unwrap();
            assert_eq!(bmp_file(&file.get_ref()[14..]).as_ref(), Some(file.get_ref()));
        }
        assert_eq!(bmp_file(&[0xff; 40]), None);
    }
}
