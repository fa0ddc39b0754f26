//! Draws a QR code, with half blocks or as a picture.

use qrcode::render::unicode::Dense1x2;
use qrcode::{Color, EcLevel, QrCode};

use crate::base::text::Lang;

pub fn invitation(heading: String, url: &str, in_colour: bool, lang: Lang) -> String {
    let code = if in_colour { coloured(url) } else { plain(url) };
    [heading, code, lang.scan_address(url), lang.scan_notes()].join("\n")
}

pub fn png(url: &str) -> anyhow::Result<Vec<u8>> {
    const MARGIN: usize = 4;
    const PIXELS: usize = 10;
    let code = QrCode::new(url).map_err(anyhow::Error::msg)?;
    let module = |pixel: u32| (pixel as usize / PIXELS).checked_sub(MARGIN).filter(|at| *at < code.width());
    let is_dark = |x, y| module(x).zip(module(y)).is_some_and(|at| code[at] == Color::Dark);
    let side = ((code.width() + 2 * MARGIN) * PIXELS) as u32;
    let mut file = Vec::new();
    image::GrayImage::from_fn(side, side, |x, y| image::Luma([if is_dark(x, y) { 0 } else { 255 }]))
        .write_with_encoder(image::codecs::png::PngEncoder::new(&mut file))?;
    Ok(file)
}

/// Draws a code in half blocks, or nothing if the address is too long for one. The blocks are the light modules, which
/// is right on a dark background.
fn plain(url: &str) -> String {
    let Ok(code) = QrCode::with_error_correction_level(url, EcLevel::L) else { return String::new() };
    code.render::<Dense1x2>().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build()
}

/// Draws a code with its own white and black, so that it scans whatever the terminal's theme.
fn coloured(url: &str) -> String {
    plain(url).lines().map(|line| format!("\x1b[38;5;231;48;5;16m{line}\x1b[0m")).collect::<Vec<_>>().join("\n")
}
